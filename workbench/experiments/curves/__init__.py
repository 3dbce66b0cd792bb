"""A measure over a parameter, the size of the training set, or the size of the model."""
