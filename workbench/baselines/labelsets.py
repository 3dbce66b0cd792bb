"""Subsets of the labels: RAkEL's random ones, and the common ones of pruned sets."""

from dataclasses import replace
from itertools import combinations
from math import ceil, comb

import numpy as np
from scipy import sparse

from workbench.data.dataset import Dataset
from workbench.data.splits.folds import distinct_labelsets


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


def with_common_labelsets(data: Dataset, min_count: float, n_subsets: int) -> Dataset:
    """Replace each row that has a rare labelset by copies with its best common subsets, if it has any."""
    labelsets, kinds = distinct_labelsets(data.Y)
    counts, sizes = np.bincount(kinds, data.weights).round(9), labelsets.sum(axis=1)
    is_common = counts >= min(min_count, np.sort(counts)[-2:][0])
    ranked = np.lexsort((-counts, -sizes))
    ranked = ranked[is_common[ranked] & (sizes[ranked] > 0)]
    offered = sparse.csr_array(labelsets[ranked], dtype=np.int64)
    stand_ins = [
        [kind] if is_common[kind] else ranked[offered @ labelset == sizes[ranked]][:n_subsets]
        for kind, labelset in enumerate(labelsets)
    ]
    rows, chosen = np.array([(row, new) for row, kind in enumerate(kinds) for new in stand_ins[kind]]).T
    return replace(data.subset(rows), Y=labelsets[chosen])
