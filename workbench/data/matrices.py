"""Checks and conversions of the arrays that users hand in. The caller's data is never changed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array

LARGEST_EXACT = 2**53  # beyond it, float64 lacks some whole numbers
BLOCK_VALUES = 2**16  # checked at a time, which keeps the scratch memory small


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def float_matrix(X: Any) -> Matrix:
    """Return a table of numbers as a float32 or float64 array, or as canonical CSR; copy only if need be."""
    check_shape(X.shape)
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported: features must be real numbers.")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X holds values of type {X.dtype}; convert them to numbers or categories.")
    dtype = np.float32 if X.dtype.kind == "f" and X.dtype.itemsize <= 4 else np.float64
    check_integers(X)
    if sparse.issparse(X):
        return _canonical(X, dtype)
    if np.ma.isMaskedArray(X):
        return np.ma.filled(X.astype(dtype), np.nan)
    return np.asarray(X, dtype=dtype)


def check_integers(X: Any) -> None:
    """Apply `check_whole_numbers` to each column of a matrix."""
    if X.dtype.kind not in "iu" or X.dtype.itemsize < 8:
        return
    stored = X.tocoo().data if sparse.issparse(X) else np.ma.filled(X, 0)
    if is_huge(stored):
        cells = sparse.coo_array(X if sparse.issparse(X) else stored)
        for feature, values in pd.Series(cells.data).groupby(cells.col):
            check_whole_numbers(f"x{feature}", values)


def is_huge(values: np.ndarray) -> bool:
    """Whether any of these numbers is so large that float64 cannot tell it from the next whole one."""
    return bool(np.fmax.reduce(values, None, initial=0) >= LARGEST_EXACT) or bool(
        values.dtype.kind != "u" and np.fmin.reduce(values, None, initial=0) <= -LARGEST_EXACT
    )


def check_whole_numbers(name: str, values: Iterable[Any]) -> None:
    """Refuse different whole numbers that become one float: no rule could tell them apart."""
    if isinstance(values, pd.Series) and values.dtype != object:
        if not pd.api.types.is_integer_dtype(values.dtype) or not is_huge(values.dropna().to_numpy()):
            return
        values = values.dropna().tolist()
    seen: dict[float, int] = {}
    whole = (int(v) for v in values if isinstance(v, Integral) or (isinstance(v, Decimal) and v.is_finite()))
    for number in whole:
        if abs(number) >= LARGEST_EXACT and seen.setdefault(float(number), number) != number:
            raise ValueError(
                f"Feature {name!r} holds {seen[float(number)]} and {number}, which are beyond 2^53 and "
                "would become the same float64. Subtract an offset or, if they are codes, list the column in "
                "ids= or nominal=."
            )


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must have a row per example and a column per feature, but its shape is {shape}. Reshape your "
            "data with X.reshape(-1, 1) for a single feature, or X.reshape(1, -1) for a single example."
        )


def _canonical(X: Any, dtype: type) -> sparse.csr_array:
    # A new wrapper shares the caller's buffers, so that flags and checks touch ours alone.
    if X.format in ("csr", "csc"):
        X = (sparse.csr_array if X.format == "csr" else sparse.csc_array)(X)
        X.check_format(full_check=True)
    X = sparse.csr_array(X)
    if not X.has_canonical_format or not X.data.all():
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    index = np.int32 if max(X.nnz, *X.shape) < 2**31 else np.int64
    parts = ((X.data, dtype), (X.indices, index), (X.indptr, index))
    return sparse.csr_array(tuple(np.ascontiguousarray(part, kind) for part, kind in parts), shape=X.shape)


def check_values(X: Matrix, names: Sequence[str], categories: Sequence[tuple[str, ...] | None]) -> None:
    """Refuse infinities, and nominal values that are neither an index, -1 (unseen) nor NaN (missing)."""
    with np.errstate(over="ignore", invalid="ignore"):
        is_finite = np.isfinite((X.data if isinstance(X, sparse.csr_array) else X).sum())  # the quickest pass
    if not is_finite:
        _refuse_infinities(X, names)
    if categories.count(None) < len(categories):
        _refuse_bad_indices(X, names, categories)


def _refuse_infinities(X: Matrix, names: Sequence[str]) -> None:
    for values, features in _blocks(X, np.arange(X.shape[1])):
        if (infinite := np.isinf(values)).any():
            raise ValueError(
                f"Feature {names[features[infinite].min()]!r} contains infinity. "
                "Replace it with a large number, or with NaN if the value is missing."
            )


def _refuse_bad_indices(
    X: Matrix, names: Sequence[str], categories: Sequence[tuple[str, ...] | None]
) -> None:
    sizes = np.array([np.inf if values is None else len(values) for values in categories])
    limits = np.maximum(sizes, 1)
    for values, features in _blocks(X, np.flatnonzero(np.isfinite(sizes))):
        if (wrong := (values < -1) | (values >= limits.take(features)) | (np.floor(values) < values)).any():
            feature = features[wrong].min()
            raise ValueError(
                f"Feature {names[feature]!r} is nominal, so an array must hold the index of its value, a "
                f"whole number below {sizes[feature]:.0f}. Pass a DataFrame or a Dataset to match values "
                "by name."
            )


def _blocks(X: Matrix, wanted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the stored values of the wanted features, a few at a time, and beside each its feature."""
    if isinstance(X, np.ndarray):
        step = max(1, BLOCK_VALUES // len(wanted))
        for start in range(0, len(X), step):
            block = X[start : start + step, wanted]
            yield block, np.broadcast_to(wanted, block.shape)
        return
    is_wanted = np.bincount(wanted, minlength=X.shape[1]) > 0
    for start in range(0, X.nnz, BLOCK_VALUES):
        values, features = (part[start : start + BLOCK_VALUES] for part in (X.data, X.indices))
        kept = slice(None) if len(wanted) == X.shape[1] else is_wanted[features]
        yield values[kept], features[kept]


def sparse_from_columns(columns: Iterable[np.ndarray], n_rows: int) -> sparse.csr_array:
    """Stack dense columns, of which only one is held at a time."""
    rows, values = [], []
    for column in columns:
        rows.append(np.flatnonzero(column))
        values.append(column[rows[-1]])
    starts = np.cumsum([0, *map(len, rows)])
    stacked = sparse.csc_array((np.concatenate(values), np.concatenate(rows), starts), (n_rows, len(rows)))
    return _canonical(stacked, np.float64)


def joined_columns(parts: Sequence[Any], n_rows: int) -> Matrix:
    """Put vectors and sparse matrices side by side. The result is sparse if any part is."""
    if any(map(sparse.issparse, parts)):
        blocks = (p if sparse.issparse(p) else p[:, None].astype(float) for p in parts)
        return _canonical(sparse.hstack(list(map(sparse.csr_array, blocks)), "csr", np.float64), np.float64)
    X = np.empty((n_rows, len(parts)))
    step = max(512, BLOCK_VALUES // max(len(parts), 1))  # rows that are turned within the cache
    for start in range(0, n_rows if parts else 0, step):
        X[start : start + step] = np.array([part[start : start + step] for part in parts], dtype=float).T
    return X


def take_columns(X: Matrix, positions: Sequence[int] | np.ndarray) -> Matrix:
    """Return these columns of X. Position -1 gives zeros, and -2 missing values."""
    if min(positions, default=0) < 0:
        fillers = np.tile(np.array([np.nan if -2 in positions else 0, 0], X.dtype), (X.shape[0], 1))
        X = (
            np.hstack([X, fillers])
            if isinstance(X, np.ndarray)
            else sparse.hstack([X, sparse.csr_array(fillers)], "csr")
        )
    return float_matrix(X[:, np.asarray(positions, dtype=np.intp)])


def map_columns(X: Matrix, functions: Mapping[int, Callable[[np.ndarray], np.ndarray]]) -> Matrix:
    """Return X with some columns passed through a function each."""
    if not functions:
        return X
    if isinstance(X, np.ndarray):
        X = X.astype(np.float64)
        for feature, function in functions.items():
            X[:, feature] = function(X[:, feature])
        return X
    by_column = X.tocsc()
    mapped = (function(by_column[:, [feature]].toarray().ravel()) for feature, function in functions.items())
    kept = np.setdiff1d(np.arange(X.shape[1]), list(functions))
    stacked = sparse.hstack([X[:, kept], sparse_from_columns(mapped, X.shape[0])], format="csr")
    return _canonical(stacked[:, np.argsort([*kept, *functions])], np.float64)


def labels_with_gaps(values: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """Return `Dataset.Y` for 0/1 values. It is 32 bits wide, so that `Y.T @ Y` does not overflow."""
    if missing.any():
        return np.ascontiguousarray(np.where(missing, np.nan, values), dtype=float)
    return np.ascontiguousarray(values, dtype=np.int32)


def checked_labels(Y: Any, names: Sequence[str]) -> np.ndarray:
    """Return a table of labels as 0/1 integers, or as floats if NaN marks missing ones."""
    valid = (Y == 0) | (Y == 1)
    if valid.all():
        return Y if Y.dtype.kind == "i" else Y.astype(np.int32)
    if (wrong := ~valid & ~np.isnan(Y)).any():
        row, label = np.argwhere(wrong)[0]
        raise ValueError(
            f"Unknown label type: label {names[label]!r} is {Y[row, label]} in row {row}, but Y must hold 0 "
            "or 1, with a column per label. "
            + (
                "Convert -1/+1 with Y > 0."
                if Y[row, label] == -1
                else "MultiLabelBinarizer converts classes or sets of labels."
            )
        )
    return Y


def weight_vector(weights: Any, n_rows: int) -> np.ndarray:
    weights = np.asarray(1.0 if weights is None else weights, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_rows} examples.")
    if not (valid := np.isfinite(weights) & (weights >= 0)).all():
        row = valid.argmin()
        raise ValueError(f"Weights must be finite and not negative, but row {row} has {weights[row]}.")
    return weights
