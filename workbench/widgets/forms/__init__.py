"""The forms within the panels."""
