"""Examples that have the same features as others. A learner can answer those from memory."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.data.matrices import Matrix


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
