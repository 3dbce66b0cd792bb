"""What a weight means, to every learner."""

import numpy as np

LARGEST_MEAN = 2.0**20  # beyond it, one example's weight is lost in the rounding of float32 sums
LEAST_WEIGHT = 1e-30  # float32 still holds it


def counting_weights(weights: np.ndarray) -> np.ndarray:
    """Return positive weights as numbers of examples, which is what penalties and minimum sizes are set in.

    Weights whose mean is at least 1, as that of whole numbers is, count examples already. Smaller ones, such
    as those that sum to 1, can only be relative, and are scaled to a mean of 1.
    """
    mean = (weights / weights.max()).mean() * weights.max()  # their sum may overflow
    one_example = mean / np.clip(mean, 1, LARGEST_MEAN)
    return weights if one_example == 1 else np.maximum(weights / one_example, LEAST_WEIGHT)


def refuse_weightless(weights: np.ndarray) -> None:
    if not weights.any():
        raise ValueError("All weights are zero: at least one example needs a positive weight.")
