"""Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011), of rows and of whole groups.

The label with the fewest examples left is shared out first, since it is the easiest to leave a part without.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from workbench.common.segments import gather

MOST_SWEEPS = 10
MOST_MOVES = 20_000  # groups that are placed a second time; many groups even out without that


def stratify_rows(has_label: sparse.csr_array, n_parts: int, seed: int) -> np.ndarray:
    """Give each row the part that has least of its rarest label, then the smallest, and then any."""
    rng = np.random.RandomState(seed)
    held, sizes = np.zeros((has_label.shape[1], n_parts), dtype=int), np.zeros(n_parts, dtype=int)
    parts = np.empty(has_label.shape[0], dtype=int)
    for rows, label in _rarest_first(has_label, rng):
        loads = (sizes if label is None else held[label] * len(parts) + sizes).tolist()
        parts[rows] = _dealt(len(rows), loads, 1 if label is None else len(parts) + 1, rng)
        owners, labels, _ = _entries(has_label, rows)
        np.add.at(held, (labels, parts[owners]), 1)
        sizes += np.bincount(parts[rows], minlength=n_parts)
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
    order = [
        group for some, _ in _rarest_first(counts, np.random.RandomState(seed)) for group in some.tolist()
    ]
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


def _dealt(n_rows: int, loads: list[int], step: int, rng: np.random.RandomState) -> list[int]:
    """Give each row in turn a part of least load, which then grows by `step`."""
    parts: list[int] = []
    while len(parts) < n_rows:
        least = min(loads)
        lightest = [part for part, load in enumerate(loads) if load == least]
        while lightest and len(parts) < n_rows:
            parts.append(part := lightest.pop(_any_of(len(lightest), rng)))
            loads[part] += step
    return parts


def _rarest_first(
    counts: sparse.csr_array, rng: np.random.RandomState
) -> Iterator[tuple[np.ndarray, int | None]]:
    """Yield the rows in batches, with the label for whose sake they come now; those without any come last."""
    shuffled = rng.permutation(counts.shape[0])
    by_label = sparse.csr_array(counts[shuffled].T)
    left, is_waiting = counts.sum(axis=0).astype(float), np.ones(len(shuffled), dtype=bool)
    while left.any():
        rarest = np.flatnonzero(left == left[left > 0].min())
        label = rarest[_any_of(len(rarest), rng)]
        rows = shuffled[_stored(by_label, label)[0]]
        rows = rows[is_waiting[rows]]
        np.subtract.at(left, *_entries(counts, rows)[1:])
        is_waiting[rows] = False
        yield rows, label
    yield shuffled[is_waiting[shuffled]], None


def _entries(matrix: sparse.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row, column and value of what these rows store. SciPy's indexing is slow for a few rows."""
    starts, places = gather(matrix.indptr[rows], matrix.indptr[rows + 1])
    return np.repeat(rows, np.diff(starts)), matrix.indices[places], matrix.data[places]


def _stored(matrix: sparse.csr_array, row: int) -> tuple[np.ndarray, np.ndarray]:
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]


def _any_of(n: int, rng: np.random.RandomState) -> int:
    return rng.randint(n) if n > 1 else 0


def _none_empty(parts: np.ndarray, n_parts: int) -> np.ndarray:
    """With few rows or groups, balancing the labels can leave a part empty; the fullest one helps out."""
    for empty in np.setdiff1d(np.arange(n_parts), parts):
        parts[np.argmax(parts == np.bincount(parts).argmax())] = empty
    return parts
