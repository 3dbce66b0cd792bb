"""RAkEL's random label subsets."""

from itertools import combinations
from math import ceil, comb

import numpy as np


def disjoint_subsets(n_labels: int, k: int, rng: np.random.RandomState) -> list[tuple[int, ...]]:
    """Partition the labels into subsets of k; the last is smaller if k does not divide their number."""
    order = rng.permutation(n_labels).tolist()
    return [tuple(sorted(order[start : start + k])) for start in range(0, n_labels, k)]


def overlapping_subsets(
    n_labels: int, k: int, count: int, rng: np.random.RandomState
) -> list[tuple[int, ...]]:
    """Draw `count` distinct subsets of k that cover every label, or all subsets if there are no more."""
    if count >= comb(n_labels, k):
        return list(combinations(range(n_labels), k))
    if count * k < n_labels:
        raise ValueError(
            f"{count} subsets of {k} labels cannot cover {n_labels} labels: "
            f"n_models must be at least {ceil(n_labels / k)}."
        )
    *full, last = disjoint_subsets(n_labels, k, rng)
    filling = rng.choice(np.setdiff1d(range(n_labels), last), k - len(last), replace=False).tolist()
    chosen = dict.fromkeys([*full, tuple(sorted([*last, *filling]))])
    while len(chosen) < count:
        chosen[tuple(sorted(rng.choice(n_labels, k, replace=False).tolist()))] = None
    return list(chosen)
