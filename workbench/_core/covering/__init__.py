"""Separate-and-conquer's heuristics, heads and statistics (chapter 5)."""
