"""Fits the probabilities of labelsets to blended log-odds, and to how common each labelset is."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from workbench.data.dataset import Dataset
from workbench.data.splits.folds import distinct_labelsets
from workbench.learners.boomer import labelsets as sets
from workbench.learners.boomer.predictor import Predictor

# The factors of the scores, and of a labelset's log count, size and log-odds under independent labels.
USUAL_FACTORS = np.array([1.0, 0.5, 0.0, -0.4])
UNUSUAL_PENALTY = 5.0  # in units of summed log loss


def predictor_for(data: Dataset, labelset_share: float, factors: np.ndarray = USUAL_FACTORS) -> Predictor:
    """Return a predictor for log-odds, in which the labelsets of `data` have offsets by their traits."""
    labelsets, traits = _traits(data)
    offsets = np.einsum("t,tc->c", factors[1:], traits)
    return Predictor("label-wise", labelsets, offsets, float(factors[0]), labelset_share)


def fit_factors(folds: list[tuple[Dataset, np.ndarray, np.ndarray, np.ndarray]]) -> np.ndarray:
    """Return the factors of greatest likelihood, given training parts and held-out scores, Y and weights.

    A row with missing labels is as likely as all the labelsets together that agree with it.
    """
    cases = []
    for training, scores, Y, weights in folds:
        labelsets, traits = _traits(training)
        matches = sets.matches(labelsets, Y)
        rows = matches.any(axis=1)
        cases.append(
            (sets.labelset_sums(scores[rows], labelsets), traits, np.nonzero(matches[rows]), weights[rows])
        )

    def objective(factors: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = UNUSUAL_PENALTY * (factors - USUAL_FACTORS)
        loss = (gradient * (factors - USUAL_FACTORS)).sum() / 2
        for sums, traits, (row, labelset), weights in cases:
            logs = log_softmax(factors[0] * sums + np.einsum("t,tc->c", factors[1:], traits), axis=1)
            likelihoods = np.logaddexp.reduceat(logs[row, labelset], np.searchsorted(row, range(len(logs))))
            loss -= (weights * likelihoods).sum()
            residuals = np.exp(logs)
            residuals[row, labelset] -= np.exp(logs[row, labelset] - likelihoods[row])
            residuals *= weights[:, None]
            gradient += [(residuals * sums).sum(), *(traits * residuals.sum(axis=0)).sum(axis=1)]
        return loss, gradient

    bounds = [(0.1, 10), (0, 2), (None, None), (None, None)]
    return minimize(
        objective, USUAL_FACTORS, jac=True, bounds=bounds, options={"maxiter": 25, "ftol": 1e-6}
    ).x


def _traits(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the labelsets, and a row for each trait that their offsets depend on."""
    labelsets, which = distinct_labelsets(data.Y)
    counts = np.bincount(which, data.weights)
    relevant, irrelevant = (np.einsum("c,ck->k", counts, side) + 0.5 for side in (labelsets, 1 - labelsets))
    independent = sets.labelset_sums(np.log(relevant / irrelevant)[None], labelsets)[0]
    return labelsets, np.array([np.log(np.maximum(counts, 1e-30)), labelsets.sum(axis=1), independent])
