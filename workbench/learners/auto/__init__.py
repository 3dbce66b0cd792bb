"""Boosted rules that tune themselves."""
