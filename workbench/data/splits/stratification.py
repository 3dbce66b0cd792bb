"""Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011), of rows and of whole groups.

The label with the fewest examples left is shared out first, since it is the easiest to leave a part without.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

MOST_SWEEPS = 10
MOST_MOVES = 20_000  # groups that are placed a second time; many groups even out without that


def stratify_rows(has_label: sparse.csr_array, n_parts: int, seed: int) -> np.ndarray:
    """Give each row the part that has least of its rarest label, then the smallest, and then any."""
    rng = np.random.RandomState(seed)
    held, sizes = np.zeros((has_label.shape[1], n_parts), dtype=int), np.zeros(n_parts, dtype=int)
    parts = np.empty(has_label.shape[0], dtype=int)
    for row, label in _rarest_first(has_label, rng):
        load = sizes if label is None else held[label] * len(parts) + sizes
        parts[row] = part = _any_least(load, rng)
        held[_stored(has_label, row)[0], part] += 1
        sizes[part] += 1
    return _none_empty(parts, n_parts)


def stratify_groups(
    has_label: sparse.csr_array, groups: np.ndarray, shares: np.ndarray, seed: int
) -> np.ndarray:
    """Give each row a part, so that groups stay whole and the parts get their `shares` of rows and labels.

    A group brings many labels at once, so it goes where it adds least to the chi-square between what the
    parts hold and what they should. The rows count as one more label, which weighs as much as the others.
    """
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    counts = sparse.csr_array(sparse.hstack([members @ has_label, sparse.csr_array(sizes[:, None])]))
    importance = 1 / np.maximum(counts.sum(axis=0), 1)
    importance[-1] *= max(1, has_label.nnz / len(groups))
    held, parts = np.zeros((counts.shape[1], len(shares))), np.full(len(sizes), -1)
    order = [group for group, _ in _rarest_first(counts, np.random.RandomState(seed))]
    # Later sweeps let the early groups make room for large ones that came late.
    for _ in range(1 + min(MOST_SWEEPS, MOST_MOVES // len(order))):
        before = parts.copy()
        for group in order:
            labels, brought = _stored(counts, group)
            if parts[group] >= 0:
                held[labels, parts[group]] -= brought
            growth = (importance[labels] * brought)[:, None] * (held[labels] + brought[:, None] / 2)
            parts[group] = (growth.sum(axis=0) / shares).argmin()
            held[labels, parts[group]] += brought
        if (parts == before).all():
            break
    return _none_empty(parts, len(shares))[groups]


def _rarest_first(counts: sparse.csr_array, rng: np.random.RandomState) -> Iterator[tuple[int, int | None]]:
    """Yield each row once, with the label for whose sake it comes now; those without labels come last."""
    shuffled = rng.permutation(counts.shape[0])
    by_label = sparse.csr_array(counts[shuffled].T)
    left, is_waiting = counts.sum(axis=0).astype(float), np.ones(len(shuffled), dtype=bool)
    while left.any():
        label = _any_least(np.where(left > 0, left, np.inf), rng)
        rows = shuffled[_stored(by_label, label)[0]]
        for row in rows[is_waiting[rows]].tolist():
            labels, values = _stored(counts, row)
            left[labels] -= values
            is_waiting[row] = False
            yield row, label
    yield from ((row, None) for row in shuffled[is_waiting[shuffled]].tolist())


def _stored(matrix: sparse.csr_array, row: int) -> tuple[np.ndarray, np.ndarray]:
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]


def _any_least(values: np.ndarray, rng: np.random.RandomState) -> int:
    least = np.flatnonzero(values == values.min())
    return least[rng.randint(len(least)) if len(least) > 1 else 0]


def _none_empty(parts: np.ndarray, n_parts: int) -> np.ndarray:
    """With few rows or groups, balancing the labels can leave a part empty; the fullest one helps out."""
    for empty in np.setdiff1d(np.arange(n_parts), parts):
        parts[np.argmax(parts == np.bincount(parts).argmax())] = empty
    return parts
