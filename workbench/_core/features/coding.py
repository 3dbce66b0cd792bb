"""Codes a feature matrix once, a few columns at a time, for the search."""

from collections.abc import Iterator
from typing import NamedTuple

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
MANY_ROWS = 2**15  # with fewer, the columns stay in the cache
CHUNK_VALUES = 2**21  # that a thread holds as float64 at once
# With fewer categories, any set is one of them or all but one. More would take too much memory.
FEWEST_FOR_SETS, MOST_FOR_SETS = 4, 4096


class Chunk(NamedTuple):
    """Some columns in CSC form."""

    values: np.ndarray
    rows: np.ndarray | None  # None if every row has a value
    starts: np.ndarray
    ascending: np.ndarray  # each column sorted
    weights: np.ndarray | None  # of the sorted values; None if all are alike


def code_features(
    X: np.ndarray | sparse.csr_array,
    nominal: np.ndarray,
    weights: np.ndarray,
    *,
    ordered: np.ndarray | None = None,
    expressive: bool = False,
    bins: float | None = None,
    binning: str = "quantile",
    allow_columns: bool = True,
    is_dense: bool = False,
    cuts: tuple[np.ndarray, np.ndarray] | None = None,
    n_label_features: int = 0,
    n_threads: int = 1,
) -> CodedFeatures:
    """Replace each value by its rank among the feature's values, or by its bin.

    Parameters
    ----------
    X, nominal, weights
        The matrix, a flag per feature, and a positive weight per example.
    ordered : array, optional
        Flags the nominal features that are to be split at thresholds. They are never binned.
    expressive : bool
        Whether conditions may test for a missing value, and for a set of categories.
    bins : int, float or None
        A count, a share of the distinct values, or None to keep all of them apart.
    allow_columns : bool
        False for statistics whose sums are wider than their rows: those cannot fill histograms.
    is_dense : bool
        Store every value, the commonest too, as a search that knows nothing of sparsity does.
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
    unequal_weights = whole_weights if np.ptp(whole_weights) else None
    n_bins, is_share = min(bins or 0, MAX_EXAMPLES), isinstance(bins, float)
    settings = n_rows, whole_weights.sum(), method, n_bins, is_share, allow_columns, is_dense
    cut_features, cut_values = cuts or (np.empty(0, dtype=int), np.empty(0))
    by_feature = np.lexsort((cut_values, cut_features))
    cut_starts = np.searchsorted(cut_features[by_feature], range(n_features + 1))
    cut_values, flags = cut_values[by_feature], np.asarray(nominal, dtype=np.uint8)
    if is_dense and not isinstance(X, np.ndarray):
        X = X.toarray()
    elif sparse.issparse(X):
        X = sparse.csc_array(X, copy=True)
        X.eliminate_zeros()

    def code(span: slice) -> tuple[np.ndarray, ...]:
        chunk = (_dense_chunk if isinstance(X, np.ndarray) else _sparse_chunk)(X, span, unequal_weights)
        return Coder(*settings).code(*chunk, flags[span], cut_values, cut_starts[span.start :])

    parts = list(map_in_threads(code, _spans(X), n_threads=n_threads))
    parts.append(_label_features(n_rows, n_label_features))
    features, *arrays = _joined(parts)
    if ordered is not None:
        features["nominal"][np.flatnonzero(ordered)] = 0
    if expressive:
        suits_sets = (features["n_codes"] >= FEWEST_FOR_SETS) & (features["n_codes"] <= MOST_FOR_SETS)
        features["tests_sets"] = features["nominal"] & suits_sets
        features["can_split"] |= features["tests_missing"]
    else:
        features["tests_missing"] = 0
    coded = CodedFeatures(n_rows, bins is not None, features, *arrays)
    if n_rows >= MANY_ROWS and not n_label_features:  # whose cells change
        coded.keep_by_row()
    return coded


def _spans(X: np.ndarray | sparse.csc_array) -> Iterator[slice]:
    """Cut the columns into runs of at most `CHUNK_VALUES` stored values, or of one column."""
    n_rows, n_features = X.shape
    bounds = n_rows * np.arange(n_features + 1) if isinstance(X, np.ndarray) else X.indptr.astype(np.int64)
    first = 0
    while first < n_features:
        end = max(first + 1, int(np.searchsorted(bounds, bounds[first] + CHUNK_VALUES, side="right")) - 1)
        yield slice(first, end)
        first = end


def _dense_chunk(X: np.ndarray, span: slice, weights: np.ndarray | None) -> Chunk:
    columns = np.ascontiguousarray(X[:, span].T, dtype=np.float64)
    starts = np.arange(len(columns) + 1, dtype=np.int64) * len(X)
    if weights is None:  # sorting values is much faster than sorting their positions
        return Chunk(columns.ravel(), None, starts, np.sort(columns).ravel(), None)
    order = np.argsort(columns)
    ascending = np.take_along_axis(columns, order, axis=1)
    return Chunk(columns.ravel(), None, starts, ascending.ravel(), weights[order].ravel())


def _sparse_chunk(columns: sparse.csc_array, span: slice, weights: np.ndarray | None) -> Chunk:
    bounds = columns.indptr[span.start : span.stop + 1].astype(np.int64)
    entries, starts = slice(bounds[0], bounds[-1]), bounds - bounds[0]
    values = columns.data[entries].astype(np.float64)
    order: slice | np.ndarray = slice(None)  # a bag of words needs no sorting
    if (values != values[:1]).any():
        # By value and then, stably, by column; NumPy sorts short integers by radix.
        sizes = np.diff(starts)
        column = np.repeat(np.arange(len(sizes), dtype=np.min_scalar_type(len(sizes))), sizes)
        order = np.argsort(values)
        order = order[np.argsort(column[order], kind="stable")]
    rows = columns.indices[entries].astype(np.int32)
    return Chunk(values, rows, starts, values[order], None if weights is None else weights[rows[order]])


def _label_features(n_rows: int, count: int) -> tuple[np.ndarray, ...]:
    """Return what a `Coder` would for columns with the codes 0 and 1, whose cells are all 2, for missing."""
    features = np.zeros(count, dtype=FEATURE)
    features["first_code"], features["first_item"] = 2 * np.arange(count), n_rows * np.arange(count)
    features["n_codes"], features["n_items"], features["default_code"] = 2, n_rows, -1
    features["nominal"] = features["is_column"] = features["can_split"] = 1
    values, no_entries = np.tile([0.0, 1.0], count), np.empty(0, dtype=np.int32)
    return features, values, values, np.full(n_rows * count, 2, dtype=np.uint8), no_entries, no_entries


def _joined(parts: list[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    """Concatenate what the coders return, and make its offsets count from the first chunk."""
    n_codes = n_cells = n_entries = 0
    for features, low, _, cells, rows, _ in parts:
        features["first_code"] += n_codes
        features["first_item"] += np.where(features["is_column"], n_cells, n_entries)
        n_codes, n_cells, n_entries = n_codes + len(low), n_cells + len(cells), n_entries + len(rows)
    return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]
