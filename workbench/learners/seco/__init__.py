"""Separate-and-conquer (chapter 5)."""

from workbench.learners.seco.learner import PRESETS

__all__ = ["PRESETS"]
