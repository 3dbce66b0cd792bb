"""Examples that have the same features as others. A learner can answer those from memory."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.data.matrices import Matrix


def row_ids(X: Matrix) -> np.ndarray:
    """Number the distinct rows from 0. Missing values equal each other."""
    if isinstance(X, np.ndarray):
        hashes = [hash((row + 0.0).tobytes()) for row in X]  # the sum turns -0 into 0
    else:
        X = sparse.csr_array(X, copy=True)
        X.eliminate_zeros()
        X.sort_indices()
        hashes = [hash((X.indices[a:b].tobytes(), X.data[a:b].tobytes())) for a, b in pairwise(X.indptr)]
    return pd.factorize(np.array(hashes, dtype=np.int64))[0]


def duplicate_share(ids: np.ndarray, among: np.ndarray | None = None) -> float:
    """Return the share of rows that occur `among` other rows, or by default a second time among their own."""
    if not len(ids):
        return np.nan
    return float(np.mean(np.bincount(ids)[ids] > 1 if among is None else np.isin(ids, among)))
