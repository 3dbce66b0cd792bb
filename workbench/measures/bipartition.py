"""Measures of predicted label sets (section 3.3).

They are computed from shared counts, because scikit-learn's functions cannot leave out single cells.
"""

import math
from collections.abc import Callable

import numpy as np

from workbench.measures.outcome import Average, Counts, Outcome, defined_mean, ratio

Metric = Callable[[Counts], np.ndarray]


def hamming_loss(outcome: Outcome, weights: np.ndarray) -> float:
    counts, _ = outcome.counts("micro", weights)
    return float(error_rate(counts)[0])


def subset_01_loss(outcome: Outcome, weights: np.ndarray) -> float:
    counts, weights = outcome.counts("example", weights)
    return defined_mean((counts.fp + counts.fn > 0).astype(np.float64), weights)


def error_rate(counts: Counts) -> np.ndarray:
    return ratio(counts.fp + counts.fn, counts.cells)


def precision(counts: Counts) -> np.ndarray:
    return ratio(counts.tp, counts.tp + counts.fp, 0.0)


def recall(counts: Counts) -> np.ndarray:
    return ratio(counts.tp, counts.tp + counts.fn, 0.0)


def jaccard(counts: Counts) -> np.ndarray:
    return ratio(counts.tp, counts.tp + counts.fp + counts.fn, 0.0)


def f_beta(counts: Counts, beta: float = 1.0) -> np.ndarray:
    share = 1 / (1 + beta * beta)  # of false positives; this form also holds for an infinite beta
    return ratio(counts.tp, counts.tp + share * counts.fp + (1 - share) * counts.fn, 0.0)


def is_empty(counts: Counts) -> np.ndarray:
    """Tell where nothing is relevant and nothing is predicted."""
    return counts.tp + counts.fp + counts.fn == 0


def averaged(metric: Metric, average: Average, empty: float, outcome: Outcome, weights: np.ndarray) -> float:
    counts, weights = outcome.counts(average, weights)
    mean = defined_mean(np.where(is_empty(counts), empty, metric(counts)), weights)
    # If all are left out for being empty, then no prediction is wrong.
    return 1.0 if math.isnan(mean) and weights.any() else mean
