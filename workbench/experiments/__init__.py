"""Runs learners on folds, tunes them, and stores what they predicted."""
