"""Learners that choose another learner's parameters or thresholds on its training data."""
