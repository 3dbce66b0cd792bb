"""Measures of scores. The definitions are scikit-learn's, extended to missing true labels.

All but the log loss depend only on where the relevant cells stand. So the scores are sorted once by example,
once by label and once as a whole, and only the relevant ones are looked up.
"""

from typing import NamedTuple

import numpy as np

from workbench.measures.outcome import Outcome, defined_mean, ratio

_BLOCK = 2**17  # cells that are ranked at a time, so that the temporaries stay in the cache


class Standing(NamedTuple):
    """How each example's relevant labels rank. Tied labels all take the worst of their places."""

    n_relevant: np.ndarray
    wrong_pairs: np.ndarray
    summed_precision: np.ndarray
    depth: np.ndarray  # the place of the last one
    top_error: np.ndarray  # the share of irrelevant labels among those tied for the first place


class Areas(NamedTuple):
    """Under the ROC curve, and under the steps of precision over recall. NaN where there is no curve."""

    roc: float
    precision: float


def ranking_loss(outcome: Outcome, weights: np.ndarray) -> float:
    standing = outcome.shared(_standing)
    pairs = standing.n_relevant * (outcome.n_known - standing.n_relevant)
    return _example_mean(ratio(standing.wrong_pairs, pairs, 0.0), outcome, weights)


def one_error(outcome: Outcome, weights: np.ndarray) -> float:
    standing = outcome.shared(_standing)
    return defined_mean(standing.top_error, weights * (standing.n_relevant > 0))


def coverage(outcome: Outcome, weights: np.ndarray) -> float:
    return _example_mean(outcome.shared(_standing).depth, outcome, weights)


def average_precision(outcome: Outcome, weights: np.ndarray) -> float:
    standing = outcome.shared(_standing)
    return _example_mean(ratio(standing.summed_precision, standing.n_relevant, 1.0), outcome, weights)


def micro_auroc(outcome: Outcome, weights: np.ndarray) -> float:
    return outcome.shared(_pooled_areas, weights).roc


def micro_average_precision(outcome: Outcome, weights: np.ndarray) -> float:
    return outcome.shared(_pooled_areas, weights).precision


def macro_auroc(outcome: Outcome, weights: np.ndarray) -> float:
    areas, _ = outcome.shared(areas_per_label, weights)
    return defined_mean(areas, np.ones(len(areas)))


def macro_average_precision(outcome: Outcome, weights: np.ndarray) -> float:
    _, areas = outcome.shared(areas_per_label, weights)
    return defined_mean(areas, np.ones(len(areas)))


def log_loss(outcome: Outcome, weights: np.ndarray) -> float:
    likelihood = outcome.probabilities - ~outcome.relevant  # a missing cell scores 0, and so gets 1 here
    np.abs(likelihood, out=likelihood)
    np.maximum(likelihood, np.finfo(np.float64).eps, out=likelihood)
    sums = 0.0 - np.einsum("ij->i", np.log(likelihood, out=likelihood))
    return defined_mean(ratio(sums, outcome.n_known), weights * outcome.n_known)


def areas_per_label(outcome: Outcome, weights: np.ndarray) -> np.ndarray:
    """Return the two `Areas` as rows, with a column per label."""
    columns = (np.ascontiguousarray(m.T) for m in (outcome.scores, outcome.relevant, outcome.irrelevant))
    unequal = _unless_equal(weights)
    return np.array([_areas(scores, yes, no, unequal) for scores, yes, no in zip(*columns, strict=True)]).T


def _pooled_areas(outcome: Outcome, weights: np.ndarray) -> Areas:
    unequal = _unless_equal(weights)
    per_cell = None if unequal is None else unequal.repeat(outcome.known.shape[1])
    return _areas(outcome.scores.ravel(), outcome.relevant.ravel(), outcome.irrelevant.ravel(), per_cell)


def _unless_equal(weights: np.ndarray) -> np.ndarray | None:
    return None if weights.min() == weights.max() > 0 else weights


def _areas(
    scores: np.ndarray, relevant: np.ndarray, irrelevant: np.ndarray, weights: np.ndarray | None
) -> Areas:
    if weights is None:  # then positions are masses, and sorting needs no indices
        hits, misses = scores[relevant], scores[irrelevant]
        hits.sort()
        misses.sort()
    else:
        hits, hit_weights = _ascending(scores, weights, relevant)
        misses, miss_weights = _ascending(scores, weights, irrelevant)
    if not len(hits):
        return Areas(np.nan, np.nan)
    # For each relevant cell: the relevant ones below it, the irrelevant ones below it, and those not above.
    hits_below, below = hits.searchsorted(hits), misses.searchsorted(hits)
    not_above = misses.searchsorted(hits, "right")
    if weights is None:
        found, n_hits, n_misses = len(hits) - hits_below, len(hits), len(misses)
        won, precisions = below.sum() + not_above.sum(), (found / (found + n_misses - below)).sum()
    else:
        from_top, upwards = hit_weights[::-1].cumsum()[::-1], np.append(0, miss_weights.cumsum())
        found, n_hits, n_misses = from_top[hits_below], from_top[0], upwards[-1]
        won = hit_weights @ (upwards[below] + upwards[not_above])
        precisions = hit_weights @ (found / (found + (n_misses - upwards[below])))
    roc = min(float(won / (2 * n_hits * n_misses)), 1.0) if n_misses else np.nan  # a tie counts half
    return Areas(roc, min(float(precisions / n_hits), 1.0))


def _ascending(scores: np.ndarray, weights: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cells = np.flatnonzero(chosen & (weights > 0))
    cells = cells[scores[cells].argsort()]
    return scores[cells], weights[cells]


def _example_mean(values: np.ndarray, outcome: Outcome, weights: np.ndarray) -> float:
    return defined_mean(values, weights * (outcome.n_known > 0))


def _standing(outcome: Outcome) -> Standing:
    n_examples, n_labels = outcome.known.shape
    step = max(1, _BLOCK // n_labels)
    found = np.empty((len(Standing._fields), n_examples))
    for start in range(0, n_examples, step):
        found[:, start : start + step] = _block_standing(outcome, slice(start, start + step))
    return Standing(*found)


def _block_standing(outcome: Outcome, block: slice) -> Standing:
    ascending = np.where(outcome.known[block], outcome.scores[block], -np.inf)
    n_rows, n_labels = ascending.shape
    cells = np.flatnonzero(outcome.relevant[block])
    rows, scores = cells // n_labels, ascending.take(cells)
    ascending.sort(axis=1)
    # One binary search for all relevant cells at once. Each ends at the first cell of its row that it ties.
    places, width = rows * n_labels, n_labels
    while half := width // 2:
        places += half * (ascending.take(places + (half - 1)) < scores)
        width -= half
    places.sort()
    n_relevant = np.bincount(rows, minlength=n_rows)
    ends = n_relevant.cumsum()
    depths = np.minimum((rows + 1) * n_labels - places, outcome.n_known[block][rows])
    hits = ends[rows] - places.searchsorted(places)

    depth, top_error = np.zeros(n_rows), np.ones(n_rows)
    some = np.flatnonzero(n_relevant)
    depth[some] = depths[(ends - n_relevant)[some]]
    best = ends[some] - 1
    best = best[ascending.take(places[best]) == ascending[some, -1]]
    top_error[rows[best]] = (depths[best] - hits[best]) / depths[best]
    sums = (np.bincount(rows, values, n_rows) for values in (depths - hits, hits / depths))
    return Standing(n_relevant, next(sums), next(sums), depth, top_error)
