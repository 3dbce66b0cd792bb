"""Nominal features as indicators, for estimators that would take their indices for ordered numbers."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from workbench.data.dataset import Matrix
from workbench.data.matrices import float_matrix

_MAX_DENSE_INDICATORS = 2000
_MAX_NAN_INDICATORS = 16


def one_hot(X: Matrix, categories: Sequence[tuple[str, ...] | None]) -> Matrix:
    """Replace each nominal feature, where it stands, with a 0/1 column per category.

    A feature with two categories needs only the column of its second one, so sparse text data stays as it
    is. An unseen value is 0 in all of its feature's columns. A missing one is NaN in all, but beyond 16
    categories it is 0 too, since it would take memory in each. The columns depend on `categories` alone, so
    they agree between folds. The result is CSR if X is, or if over 2000 columns are added; it is X itself
    if nothing changes.
    """
    nominal = np.array([values is not None for values in categories])
    widths = one_hot_widths(categories)
    if not nominal.any():
        return X
    X = _unseen_as_zero(X, nominal & (widths == 1))
    if (widths == 1).all():
        return X
    if isinstance(X, np.ndarray) and (widths - 1).sum() <= _MAX_DENSE_INDICATORS:
        return _dense_one_hot(X, widths)
    return _sparse_one_hot(sparse.csc_array(X), widths)


def one_hot_widths(categories: Sequence[tuple[str, ...] | None]) -> np.ndarray:
    """Return how many columns each feature becomes."""
    return np.array([len(values) if values and len(values) > 2 else 1 for values in categories])


def one_hot_names(names: Sequence[str], categories: Sequence[tuple[str, ...] | None]) -> list[str]:
    """Name the columns that `one_hot` returns."""
    return [
        name if value is None else f"{name}={value}"
        for name, values in zip(names, categories, strict=True)
        for value in ((None,) if not values else values if len(values) > 2 else values[-1:])
    ]


def _unseen_as_zero(X: Matrix, binary: np.ndarray) -> Matrix:
    if isinstance(X, np.ndarray):
        unseen = (X < 0) & binary
        return np.where(unseen, 0, X) if unseen.any() else X
    unseen = (X.data < 0) & binary[X.indices]
    if not unseen.any():
        return X
    return float_matrix(sparse.csr_array((np.where(unseen, 0, X.data), X.indices, X.indptr), X.shape))


def _entries(column: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the values, rows and columns of one feature's indicators that are not 0."""
    known = np.flatnonzero(column >= 0)
    missing = np.flatnonzero(np.isnan(column) & (width <= _MAX_NAN_INDICATORS))
    rows = np.concatenate([known, np.repeat(missing, width)])
    columns = np.concatenate([column[known].astype(np.intp), np.tile(np.arange(width), len(missing))])
    return np.where(np.isnan(column[rows]), column[rows], 1), rows, columns


def _dense_one_hot(X: np.ndarray, widths: np.ndarray) -> np.ndarray:
    coded, starts = np.zeros((len(X), widths.sum()), X.dtype), widths.cumsum() - widths
    coded[:, starts[widths == 1]] = X[:, widths == 1]
    for feature in np.flatnonzero(widths > 1):
        values, rows, columns = _entries(X[:, feature], widths[feature])
        coded[rows, starts[feature] + columns] = values
    return coded


def _sparse_one_hot(X: sparse.csc_array, widths: np.ndarray) -> Matrix:
    blocks, done = [], 0
    for feature in np.flatnonzero(widths > 1).tolist():
        values, rows, columns = _entries(X[:, [feature]].toarray().ravel(), widths[feature])
        indicators = sparse.csc_array((values, (rows, columns)), (X.shape[0], widths[feature]))
        blocks += [X[:, done:feature], indicators]
        done = feature + 1
    return float_matrix(sparse.hstack([*blocks, X[:, done:]]))
