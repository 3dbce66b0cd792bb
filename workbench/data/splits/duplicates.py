"""Examples that have the same features as others. A learner can answer those from memory."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.data.matrices import Matrix

_TOO_UNLIKELY = 0.01


def row_ids(*matrices: Matrix) -> list[np.ndarray]:
    """Number the distinct rows of the matrices from 0. Missing values equal each other."""
    are_dense = all(isinstance(X, np.ndarray) for X in matrices)
    hashes = [own for X in matrices for own in (_dense_hashes(X) if are_dense else _sparse_hashes(X))]
    ids = pd.factorize(np.array(hashes, dtype=np.int64))[0]
    return np.split(ids, np.cumsum([X.shape[0] for X in matrices])[:-1])


def _dense_hashes(X: Matrix) -> list[int]:
    return [hash(np.add(row, 0, dtype=float).tobytes()) for row in X]  # the sum turns -0 into 0


def _sparse_hashes(X: Matrix) -> list[int]:
    X = sparse.csr_array(X, dtype=float, copy=True)
    X.eliminate_zeros()
    X.sort_indices()
    columns = X.indices.astype(np.int64)
    return [hash((columns[a:b].tobytes(), X.data[a:b].tobytes())) for a, b in pairwise(X.indptr)]


def duplicate_share(ids: np.ndarray, among: np.ndarray | None = None) -> float:
    """Return the share of rows that occur `among` other rows, or by default a second time among their own."""
    if not len(ids):
        return np.nan
    return float(np.mean(np.bincount(ids)[ids] > 1 if among is None else np.isin(ids, among)))


def refuse_overlap(train: np.ndarray, test: np.ndarray, name: str) -> None:
    """Refuse a training set that holds its whole test set, or the reverse. Both are given as `row_ids`."""
    for whole, part, kinds, forgotten in (
        (train, test, ("training", "test"), "train"),
        (test, train, ("test", "training"), "test"),
    ):
        # Where rows repeat by nature, as with a few nominal features, all may recur by chance.
        is_no_chance = len(part) == len(whole) or duplicate_share(whole) ** len(part) < _TOO_UNLIKELY
        if is_no_chance and Counter(part.tolist()) <= Counter(whole.tolist()):
            raise ValueError(
                f"The {kinds[0]} set of {name!r} holds all {len(part):,} rows of its {kinds[1]} set, so the "
                f'scores would be those of memory. Was split="{forgotten}" forgotten?'
            )
