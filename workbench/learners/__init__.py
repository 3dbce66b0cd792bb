"""The rule learners: their parameters, and the loop that assembles a model."""
