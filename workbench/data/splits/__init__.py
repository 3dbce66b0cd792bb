"""Which rows train and which test, and which test rows the training rows repeat."""
