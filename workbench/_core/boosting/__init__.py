"""BOOMER's losses, heads and statistics (chapter 6)."""
