"""Nominal features as indicators, for estimators that would take their indices for ordered numbers."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from workbench.data.dataset import Matrix
from workbench.data.matrices import float_matrix

_MAX_DENSE_INDICATORS = 2000


def one_hot(X: Matrix, categories: Sequence[tuple[str, ...] | None]) -> Matrix:
    """Replace each nominal feature, where it stands, with a 0/1 column per category.

    A feature with two categories needs only the column of its second one, so sparse text data stays as it
    is. A missing value is NaN in all of its feature's columns and an unseen one is 0. The columns depend on
    `categories` alone, so they agree between folds. The result is CSR if X is, or if over 2000 columns are
    added; it is X itself if nothing changes.
    """
    nominal = np.array([values is not None for values in categories])
    widths = np.array([len(values) if values and len(values) > 2 else 1 for values in categories])
    if not nominal.any():
        return X
    X = _unseen_as_zero(X, nominal & (widths == 1))
    if (widths == 1).all():
        return X
    if isinstance(X, np.ndarray) and (widths - 1).sum() <= _MAX_DENSE_INDICATORS:
        blocks = (_indicators(X[:, [f]], width) if width > 1 else X[:, [f]] for f, width in enumerate(widths))
        return np.hstack(list(blocks))
    return _sparse_one_hot(sparse.csc_array(X), widths)


def _unseen_as_zero(X: Matrix, binary: np.ndarray) -> Matrix:
    if isinstance(X, np.ndarray):
        unseen = (X < 0) & binary
        return np.where(unseen, 0, X) if unseen.any() else X
    unseen = (X.data < 0) & binary[X.indices]
    if not unseen.any():
        return X
    return float_matrix(sparse.csr_array((np.where(unseen, 0, X.data), X.indices, X.indptr), X.shape))


def _indicators(column: np.ndarray, width: int) -> np.ndarray:
    return np.where(np.isnan(column), column, column == np.arange(width))


def _sparse_one_hot(X: sparse.csc_array, widths: np.ndarray) -> Matrix:
    blocks, done = [], 0
    for feature in np.flatnonzero(widths > 1).tolist():
        column, width = X[:, [feature]].toarray().ravel(), widths[feature]
        known, missing = np.flatnonzero(column >= 0), np.flatnonzero(np.isnan(column))
        rows = np.concatenate([known, np.repeat(missing, width)])
        columns = np.concatenate([column[known].astype(np.intp), np.tile(np.arange(width), len(missing))])
        values = np.where(np.isnan(column[rows]), column[rows], 1)
        blocks += [X[:, done:feature], sparse.csc_array((values, (rows, columns)), (len(column), width))]
        done = feature + 1
    return float_matrix(sparse.hstack([*blocks, X[:, done:]]))
