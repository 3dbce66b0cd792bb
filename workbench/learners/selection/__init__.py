"""Rules selected from random forests (section 5.3)."""
