"""Codes a feature matrix once, a few columns at a time, for the search."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse

from workbench._core.features.binning import Binning, Coder
from workbench._core.features.coded import FEATURE, CodedFeatures
from workbench.common.threads import map_in_threads

BINNINGS = {
    "quantile": Binning.QUANTILE,
    "equal-frequency": Binning.EQUAL_FREQUENCY,
    "equal-width": Binning.EQUAL_WIDTH,
}
MAX_EXAMPLES = 2**24  # float32 counts examples exactly up to here
CHUNK_VALUES = 2**21

Chunk = tuple[slice, np.ndarray, np.ndarray | None, np.ndarray, np.ndarray]


def code_features(
    X: np.ndarray | sparse.csr_array,
    nominal: np.ndarray,
    weights: np.ndarray,
    *,
    bins: float | None = None,
    binning: str = "quantile",
    allow_columns: bool = True,
    cuts: tuple[np.ndarray, np.ndarray] | None = None,
    n_label_features: int = 0,
    n_threads: int = 1,
) -> CodedFeatures:
    """Replace each value by its rank among the feature's values, or by its bin.

    Parameters
    ----------
    X, nominal, weights
        The matrix, a flag per feature, and a positive weight per example.
    bins : int, float or None
        A count, a share of the distinct values, or None to keep all of them apart.
    allow_columns : bool
        False for statistics whose sums are wider than their rows: those cannot fill histograms.
    cuts : (features, thresholds)
        Thresholds that must not fall inside a bin, because earlier rules use them.
    n_label_features : int
        Nominal 0/1 features to append, all missing until the covering statistics write to their cells.
    """
    n_rows, n_features = X.shape
    if n_rows > MAX_EXAMPLES:
        raise ValueError(f"Cannot learn from {n_rows:,} examples: the limit is {MAX_EXAMPLES:,}.")
    # Whole numbers add up exactly, so the bins do not depend on whether the zeros are stored.
    whole_weights = np.ceil(np.ldexp(weights, 24 - np.frexp(weights.max())[1])).astype(np.int64)
    method = Binning.RANKS if bins is None else BINNINGS[binning]
    settings = whole_weights, method, min(bins or 0, MAX_EXAMPLES), isinstance(bins, float), allow_columns
    cut_features, cut_values = cuts or (np.empty(0, dtype=int), np.empty(0))
    by_feature = np.lexsort((cut_values, cut_features))
    cut_values, cut_starts = (
        cut_values[by_feature],
        np.searchsorted(cut_features[by_feature], range(n_features + 1)),
    )
    flags = np.asarray(nominal, dtype=np.uint8)

    def code(read: Callable[[], Chunk]) -> tuple[np.ndarray, ...]:
        span, values, rows, starts, order = read()
        coder = Coder(*settings)
        return coder.code(values, rows, starts, order, flags[span], cut_values, cut_starts[span.start :])

    readers = (_sparse_readers if sparse.issparse(X) else _dense_readers)(X)
    parts = list(map_in_threads(code, readers, n_threads=n_threads))
    parts.append(_label_features(n_rows, n_label_features))
    return CodedFeatures(n_rows, bins is not None, *_joined(parts))


def _dense_readers(X: np.ndarray) -> Iterator[Callable[[], Chunk]]:
    step = max(1, CHUNK_VALUES // len(X))
    return (partial(_dense_chunk, X, slice(first, first + step)) for first in range(0, X.shape[1], step))


def _dense_chunk(X: np.ndarray, span: slice) -> Chunk:
    columns = np.ascontiguousarray(X[:, span].T, dtype=np.float64)
    starts = np.arange(len(columns) + 1, dtype=np.int64) * len(X)
    return span, columns.ravel(), None, starts, np.argsort(columns, axis=1).ravel()


def _sparse_readers(X: sparse.csr_array) -> Iterator[Callable[[], Chunk]]:
    columns = X.tocsc(copy=True)
    columns.eliminate_zeros()
    bounds = columns.indptr.astype(np.int64)
    first = 0
    while first < X.shape[1]:
        end = max(first + 1, int(np.searchsorted(bounds, bounds[first] + CHUNK_VALUES, side="right")) - 1)
        yield partial(_sparse_chunk, columns, slice(first, end), bounds[first : end + 1])
        first = end


def _sparse_chunk(columns: sparse.csc_array, span: slice, bounds: np.ndarray) -> Chunk:
    entries, starts = slice(bounds[0], bounds[-1]), bounds - bounds[0]
    values = columns.data[entries].astype(np.float64)
    sizes = np.diff(starts)
    if (values == values[:1]).all():  # as in a bag of words, which needs no sorting
        order = np.arange(len(values))
    else:  # by value and then, stably, by column; NumPy sorts short integers by radix
        column = np.repeat(np.arange(len(sizes), dtype=np.min_scalar_type(len(sizes))), sizes)
        order = np.argsort(values)
        order = order[np.argsort(column[order], kind="stable")]
    rows = columns.indices[entries].astype(np.int32)
    return span, values, rows, starts, order - np.repeat(starts[:-1], sizes)


def _label_features(n_rows: int, count: int) -> tuple[np.ndarray, ...]:
    features = np.zeros(count, dtype=FEATURE)
    features["first_code"], features["first_item"] = 2 * np.arange(count), n_rows * np.arange(count)
    features["n_codes"], features["n_items"], features["default_code"] = 2, n_rows, -1
    features["nominal"] = features["is_column"] = features["can_split"] = 1
    values, no_entries = np.tile([0.0, 1.0], count), np.empty(0, dtype=np.int32)
    return features, values, values, np.full(n_rows * count, 2, dtype=np.uint8), no_entries, no_entries


def _joined(parts: list[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    n_codes = n_cells = n_entries = 0
    for features, low, _, cells, rows, _ in parts:
        features["first_code"] += n_codes
        features["first_item"] += np.where(features["is_column"], n_cells, n_entries)
        n_codes, n_cells, n_entries = n_codes + len(low), n_cells + len(cells), n_entries + len(rows)
    return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]
