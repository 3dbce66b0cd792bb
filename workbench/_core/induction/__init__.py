"""The search for rules that all learners share (chapter 4)."""
