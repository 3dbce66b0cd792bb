"""Predictions that are restricted to, or derived from, the labelsets of the training data."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from workbench._core.boosting.gradients import SurrogateLoss
from workbench.data.splits.folds import distinct_labelsets

CHUNK_CELLS = 2**21  # bounds the memory for examples times labelsets
MOST_ADOPTED = 256  # labelsets that incomplete rows are held against; each costs a pass over the rows


def known_labelsets(Y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the distinct rows of Y, the commonest first, so that it wins ties."""
    labelsets, which = distinct_labelsets(Y)
    return labelsets[np.argsort(-np.bincount(which, weights), kind="stable")]


def completed(Y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Fill in the missing labels, so that every row is a labelset.

    The signs of the scores alone would make up labelsets that never occur. So the labelsets of complete rows,
    and then the commonest guesses, are adopted by all the rows whose known labels agree with them.
    """
    is_missing = np.isnan(Y)
    guesses, which = distinct_labelsets(np.where(is_missing, scores > 0, Y))
    # A row that shows no relevant label may only have lost them, so it waits for the others.
    waits = ~(Y == 1).any(axis=1) & (not _has_empty_labelsets(Y))
    rows = np.lexsort([-np.bincount(which)[which], waits, is_missing.any(axis=1)])
    guess_bits, known_bits = np.packbits(guesses, axis=1), np.packbits(~is_missing, axis=1)
    for _ in range(MOST_ADOPTED):
        if not len(rows):
            break
        first = which[rows[0]]
        differs = ((guess_bits[which[rows]] ^ guess_bits[first]) & known_bits[rows]).any(axis=1)
        which[rows[~differs]], rows = first, rows[differs]
    return guesses[which]


def _has_empty_labelsets(Y: np.ndarray) -> bool:
    """Whether more rows show no relevant label than labels that go missing at random explain."""
    n_missing = np.isnan(Y).sum(axis=0)
    odds = n_missing / np.maximum(len(Y) - n_missing, 1)
    # A relevant label's factor is 1 if it is missing and -odds if not, which is 0 on average. So the mean of
    # a row's product is 1 for the empty labelset, and 0 for any other.
    products = np.where(Y == 1, -odds, 1).prod(axis=1)
    return bool(products.sum() > 2 * np.linalg.norm(products))  # by two standard errors


def in_chunks(
    function: Callable[[np.ndarray], np.ndarray], scores: np.ndarray, n_labelsets: int
) -> np.ndarray:
    """Apply a function of the scores to a few examples at a time."""
    step = max(64, CHUNK_CELLS // n_labelsets)
    return np.concatenate([function(scores[at : at + step]) for at in range(0, max(len(scores), 1), step)])


def closest_labelsets(scores: np.ndarray, labelsets: np.ndarray, loss: SurrogateLoss) -> np.ndarray:
    """Return the labelset of least loss for each row of scores (6.32)."""
    members, others = sparse.csr_array(labelsets.astype(np.float64)), np.ascontiguousarray(1.0 - labelsets.T)

    def closest(chunk: np.ndarray) -> np.ndarray:
        # Only what a labelset costs beyond the best value of each label is summed: nothing cancels.
        extra_if_relevant = loss.terms(chunk) - loss.terms(-chunk)
        for_members = members @ np.maximum(extra_if_relevant, 0).T
        for_others = sparse.csr_array(np.maximum(-extra_if_relevant, 0)) @ others
        for_others += for_members.T
        return for_others.argmin(axis=1)

    return labelsets[in_chunks(closest, scores, len(labelsets))]


def labelset_sums(scores: np.ndarray, labelsets: np.ndarray) -> np.ndarray:
    """Return, for each row of scores and each labelset, the sum over the labelset's members."""
    return np.ascontiguousarray((sparse.csr_array(labelsets.astype(np.float64)) @ scores.T).T)


def matches(labelsets: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Return a flag per row of Y and labelset: whether they agree on all labels that the row knows."""
    return labelset_sums(np.nan_to_num(2.0 * Y - 1), labelsets) == (Y == 1).sum(axis=1, keepdims=True)


def marginals(probabilities: np.ndarray, labelsets: np.ndarray) -> np.ndarray:
    """Return each label's probability under distributions over the labelsets."""
    return np.minimum(probabilities @ sparse.csr_array(labelsets.astype(np.float64)), 1)


def maximise_f1(probabilities: np.ndarray, labelsets: np.ndarray) -> np.ndarray:
    """Return the predictions of highest expected example-wise F1: the general F-measure maximiser.

    An empty prediction scores 1 against an empty labelset.
    """
    sizes = labelsets.sum(axis=1, dtype=np.float64)
    members = sparse.csr_array(labelsets.astype(np.float64))
    predictions = np.zeros((len(probabilities), labelsets.shape[1]), dtype=np.int8)
    best = probabilities[:, sizes == 0].sum(axis=1)
    rows = np.arange(len(probabilities))
    for size in range(1, labelsets.shape[1] + 1):
        worth = (probabilities * (2 / (sizes + size))) @ members  # what each label adds to the expected F1
        top = np.argsort(-worth, axis=1, kind="stable")[:, :size]
        expected = np.take_along_axis(worth, top, axis=1).sum(axis=1)
        wins = expected > best[rows]
        best[rows[wins]], predictions[rows[wins]] = expected[wins], 0
        predictions[rows[wins, None], top[wins]] = 1
        # No longer prediction can be worth more than all labels together are now.
        is_open = worth.sum(axis=1) > best[rows]
        if not is_open.any():
            break
        rows, probabilities = rows[is_open], probabilities[is_open]
    return predictions
