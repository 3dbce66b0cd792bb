"""ML-kNN."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from workbench.baselines.baseline import Baseline
from workbench.common.cancelling import raise_if_cancelled
from workbench.common.parameters import Positive, Range
from workbench.data.dataset import Dataset, Matrix
from workbench.data.one_hot import one_hot_widths

_BLOCK_CELLS = 2**21  # distances that are held at once
_ROUNDING = 1e-12  # of a squared distance, relative to the squared norms that it was computed from
_FARTHEST = 1e100  # its square is still finite


@dataclass(eq=False, repr=False)
class MLkNN(Baseline):
    """ML-kNN: Bayes' rule on how many of an example's nearest neighbours have a label (Zhang and Zhou, 2007).

    Distances are Euclidean. Two categories lie 1 apart, and a missing value stands at its feature's mean.
    Examples that tie for the last place share it, so the order of the rows does not matter. The count is `k`
    times the weighted share of the label among the neighbours for which it is known. In training, no example
    is a neighbour of itself or of its group.

    Parameters
    ----------
    k : int, default=10
        The number of neighbours.
    smoothing : float, default=1.0
        Added to every count from which a probability is estimated.
    scale : bool, default=True
        Whether each feature is divided by its range, as in Mulan. The original paper does not scale.
    progress : bool, default=True
        Whether a long fit shows a progress bar.

    Attributes
    ----------
    posteriors_ : ndarray of shape (k + 1, n_labels)
        The probability of each label, given that so many neighbours have it.
    """

    k: Annotated[int, Range(1, 10_000)] = 10
    _: KW_ONLY
    smoothing: Positive = 1.0
    scale: bool = True
    progress: bool = True

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        X = self._inputs(data.X)
        self._measure(X, data.weights)
        self._points, self._weights, self._k = self._scaled(X), data.weights, self.k
        self._relevant, self._missing = (sparse.csr_array(cells) for cells in (data.Y == 1, np.isnan(data.Y)))
        by_value = np.array([data.weights @ (value == data.Y) for value in (0, 1)])
        self._frequencies = by_value[1] / by_value.sum(axis=0)
        groups = np.arange(data.n_examples) if data.groups is None else data.groups
        histograms, blocks = np.zeros((2, self.k + 1, data.n_labels)), list(self._blocks(data.n_examples))
        with self._steps(len(blocks)) as step:
            for rows in blocks:
                counts = self._counts(self._points[rows], is_barred=groups[rows, None] == groups)
                row, label = np.nonzero(~np.isnan(Y := data.Y[rows]))
                cells = Y[row, label].astype(int), counts[row, label], label
                np.add.at(histograms, cells, data.weights[rows][row])
                step()
        likelihoods = (histograms + self.smoothing) / (by_value[:, None] + self.smoothing * (self.k + 1))
        joint = likelihoods * (by_value[:, None] + self.smoothing)
        self.posteriors_ = joint[1] / joint.sum(axis=0)

    def _probabilities(self, X: Matrix) -> np.ndarray:
        counts = np.vstack([self._counts(self._scaled(X[rows])) for rows in self._blocks(X.shape[0])])
        return np.take_along_axis(self.posteriors_, counts, axis=0)

    def _blocks(self, n_rows: int) -> Iterator[slice]:
        return gen_batches(n_rows, max(1, _BLOCK_CELLS // len(self._weights)))

    def _counts(self, points: Matrix, is_barred: np.ndarray | bool = False) -> np.ndarray:
        """Return for each point and label how many of its neighbours have the label, as a whole number."""
        raise_if_cancelled()
        distances = euclidean_distances(points, self._points, squared=True)
        np.copyto(distances, np.finfo(np.float64).max / 2, where=is_barred)
        place = min(self._k, distances.shape[1]) - 1
        last = np.partition(distances, place, axis=1)[:, place]
        tolerance = _ROUNDING * (row_norms(points, squared=True) + last)
        row, other = np.nonzero((distances <= (last + tolerance)[:, None]) & np.logical_not(is_barred))
        is_tied = distances[row, other] >= (last - tolerance)[row]
        n_tied, n_closer = (np.bincount(row, flags, len(last))[row] for flags in (is_tied, ~is_tied))
        shares = np.where(is_tied, np.minimum(1, (self._k - n_closer) / np.maximum(n_tied, 1)), 1)
        votes = sparse.csr_array((shares * self._weights[other], (row, other)), distances.shape)
        relevant, everything = (votes @ self._relevant).toarray(), votes.sum(axis=1)[:, None]
        known = everything - (votes @ self._missing).toarray()
        frequencies = np.tile(self._frequencies, (len(last), 1))  # for when no neighbour knows the label
        np.divide(relevant, known, out=frequencies, where=known > _ROUNDING * everything)
        return np.minimum(self._k * frequencies + 0.5 + 1e-9, self._k).astype(np.intp)

    def _measure(self, X: Matrix, weights: np.ndarray) -> None:
        """Find each column's origin, unit and mean. Only one without zeros is moved, so none fills up."""
        X = sparse.csr_array(X, dtype=np.float64)
        low, high = np.nan_to_num(min_max_axis(X, axis=0, ignore_nan=True))
        self._origins = np.clip(0, low, high)
        widths = one_hot_widths(self.schema_.categories)
        # Two categories differ in two of their indicators, unless they share a single one.
        self._units = np.repeat(np.where(widths > 1, np.sqrt(2), 1), widths)
        self._units *= np.where(high > low, high - low if self.scale else (high - low).max(), np.inf)
        moved = self._moved(X)
        self._means = np.nan_to_num(mean_variance_axis(moved, axis=0, weights=weights)[0])

    def _moved(self, X: Matrix) -> Matrix:
        with np.errstate(over="ignore"):
            if isinstance(X, np.ndarray):
                return np.clip((X - self._origins) / self._units, -_FARTHEST, _FARTHEST)
            X = X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(self._origins[None])
            X.data = np.clip(X.data / self._units[X.indices], -_FARTHEST, _FARTHEST)
        return X

    def _scaled(self, X: Matrix) -> Matrix:
        X = self._moved(X)
        if isinstance(X, np.ndarray):
            return np.where(np.isnan(X), self._means, X)
        X.data = np.where(np.isnan(X.data), self._means[X.indices], X.data)
        return X
