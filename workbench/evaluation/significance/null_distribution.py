"""The Friedman test's p-value by counting: under the null hypothesis, each dataset's ranks are shuffled."""

import math
from functools import lru_cache
from itertools import permutations

import numpy as np

N_SHUFFLES = 49_999
_MAX_ENUMERATED = 300_000  # vectors of rank sums; beyond this, shuffling is quicker

Rows = tuple[tuple[int, ...], ...]


def counted_p_value(ranks: np.ndarray) -> tuple[float, str]:
    """Return the chance of rank sums at least as uneven as these, and "exact" or "permutation"."""
    doubled = np.rint(2 * ranks).astype(np.int64)  # tied ranks are multiples of a half
    doubled = doubled[np.ptp(doubled, axis=1) > 0]  # shuffling a dataset on which all tie changes nothing
    if not len(doubled):
        return 1.0, "exact"
    # Sorted, so that the result does not depend on the order of datasets or learners.
    rows = tuple(sorted(map(tuple, np.sort(doubled).tolist())))
    return _p_value(rows, int(_unevenness(doubled.sum(axis=0))))


def chance_of_agreement(n_datasets: int, ranks: np.ndarray) -> float:
    """Return the chance that all datasets arrange these ranks in the same way."""
    _, tied = np.unique(ranks, return_counts=True)
    log_arrangements = math.lgamma(len(ranks) + 1) - sum(math.lgamma(count + 1) for count in tied)
    return math.exp(-(n_datasets - 1) * log_arrangements)


@lru_cache(maxsize=256)
def _p_value(rows: Rows, observed: int) -> tuple[float, str]:
    exact = _enumerate(rows, observed)
    return (_shuffle(rows, observed), "permutation") if exact is None else (exact, "exact")


def _unevenness(sums: np.ndarray) -> np.ndarray:
    """Rises with both (3.21) and (3.22)."""
    return np.square(sums).sum(axis=-1)


def _enumerate(rows: Rows, observed: int) -> float | None:
    """Add one dataset at a time, merging rank sums that differ only in their order. None if too many."""
    n_learners = len(rows[0])
    sums = np.array(rows[:1])
    chances: np.ndarray = np.ones(1)
    budget = _MAX_ENUMERATED
    for row in rows[1:]:
        budget -= len(sums) * math.factorial(n_learners)
        if budget < 0:
            return None
        orders = np.array(list(permutations(row)))
        sums = np.sort((sums[:, np.newaxis] + orders).reshape(-1, n_learners))
        keys = np.ravel_multi_index(tuple(sums.T), sums.max(axis=0) + 1)
        _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
        sums, chances = sums[first], np.bincount(merged, np.repeat(chances / len(orders), len(orders)))
    return float(chances[_unevenness(sums) >= observed].sum() / chances.sum())


def _shuffle(rows: Rows, observed: int) -> float:
    rng = np.random.default_rng(0)
    sums = np.zeros((N_SHUFFLES, len(rows[0])), dtype=np.int64)
    for row in rows:
        sums += rng.permuted(np.tile(row, (N_SHUFFLES, 1)), axis=1)
    return (int((_unevenness(sums) >= observed).sum()) + 1) / (N_SHUFFLES + 1)
