"""Applies rules to examples."""
