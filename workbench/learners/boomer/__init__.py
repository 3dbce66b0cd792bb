"""Gradient-boosted rules (chapter 6)."""
