"""Measures of scores. The definitions are scikit-learn's, extended to missing true labels."""

import numpy as np
from sklearn.metrics import roc_auc_score

from workbench.measures.outcome import Outcome, defined_mean, ratio


def ranking_loss(outcome: Outcome, weights: np.ndarray) -> float:
    (wrongly_ahead,) = _mass_at_or_above(outcome.scores, outcome.irrelevant)
    pairs = outcome.relevant.sum(axis=1) * outcome.irrelevant.sum(axis=1)
    losses = ratio(wrongly_ahead.sum(axis=1, where=outcome.relevant), pairs, 0.0)
    return _example_mean(losses, outcome, weights)


def one_error(outcome: Outcome, weights: np.ndarray) -> float:
    best = outcome.scores.max(axis=1, where=outcome.known, initial=-np.inf, keepdims=True)
    top = (outcome.scores == best) & outcome.known
    # Tied labels share the first place, so that the order of the columns does not matter.
    errors = ratio((top & outcome.irrelevant).sum(axis=1), top.sum(axis=1))
    return defined_mean(errors, weights * outcome.relevant.any(axis=1))


def coverage(outcome: Outcome, weights: np.ndarray) -> float:
    lowest = outcome.scores.min(axis=1, where=outcome.relevant, initial=np.inf, keepdims=True)
    depths = ((outcome.scores >= lowest) & outcome.known).sum(axis=1) * outcome.relevant.any(axis=1)
    return _example_mean(depths, outcome, weights)


def average_precision(outcome: Outcome, weights: np.ndarray) -> float:
    hits, ranks = _mass_at_or_above(outcome.scores, outcome.relevant, outcome.known)
    sums = ratio(hits, ranks).sum(axis=1, where=outcome.relevant)
    return _example_mean(ratio(sums, outcome.relevant.sum(axis=1), 1.0), outcome, weights)


def micro_auroc(outcome: Outcome, weights: np.ndarray) -> float:
    if not (weights @ outcome.relevant.any(axis=1) and weights @ outcome.irrelevant.any(axis=1)):
        return np.nan
    known = outcome.known
    cell_weights = np.broadcast_to(weights[:, np.newaxis], known.shape)[known]
    finite = np.nan_to_num(outcome.scores[known], posinf=1e300, neginf=-1e300)
    return float(roc_auc_score(outcome.relevant[known], finite, sample_weight=cell_weights))


def macro_auroc(outcome: Outcome, weights: np.ndarray) -> float:
    areas = auroc_per_label(outcome, weights)
    return defined_mean(areas, np.ones(len(areas)))


def auroc_per_label(outcome: Outcome, weights: np.ndarray) -> np.ndarray:
    """Return NaN for a label that lacks relevant or irrelevant examples."""
    positive, negative = outcome.relevant.T * weights, outcome.irrelevant.T * weights
    # A tied pair counts in one of the two sums only, and so as a half.
    (not_below,) = _mass_at_or_above(outcome.scores.T, negative)
    (not_above,) = _mass_at_or_above(-outcome.scores.T, negative)
    lead = ratio(
        (positive * (not_above - not_below)).sum(axis=1), positive.sum(axis=1) * negative.sum(axis=1)
    )
    return np.clip((1 + lead) / 2, 0, 1)


def log_loss(outcome: Outcome, weights: np.ndarray) -> float:
    likelihood = np.where(outcome.relevant, outcome.probabilities, 1 - outcome.probabilities)
    sums = -np.log(np.maximum(likelihood, np.finfo(np.float64).eps)).sum(axis=1, where=outcome.known)
    cells = outcome.known.sum(axis=1)
    return defined_mean(ratio(sums, cells), weights * cells)


def _example_mean(values: np.ndarray, outcome: Outcome, weights: np.ndarray) -> float:
    return defined_mean(values, weights * outcome.known.any(axis=1))


def _mass_at_or_above(scores: np.ndarray, *masses: np.ndarray) -> list[np.ndarray]:
    """For each cell, sum each mass over the cells of its row that score at least as high."""
    order = np.argsort(scores, axis=1)
    ascending = np.take_along_axis(scores, order, axis=1)
    first_tied = np.zeros(scores.shape, dtype=np.intp)
    first_tied[:, 1:] = np.where(ascending[:, 1:] > ascending[:, :-1], np.arange(1, scores.shape[1]), 0)
    start = np.empty_like(first_tied)
    np.put_along_axis(start, order, np.maximum.accumulate(first_tied, axis=1), axis=1)
    tails = (np.take_along_axis(mass, order[:, ::-1], axis=1).cumsum(axis=1)[:, ::-1] for mass in masses)
    return [np.take_along_axis(tail, start, axis=1) for tail in tails]
