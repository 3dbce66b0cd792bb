"""The default base learner: a scikit-learn decision tree that is pruned without tuning, as J48 is."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from workbench.data.dataset import Matrix
from workbench.data.matrices import weight_vector

_OWN_COPY = {
    "copy": True,
    "dtype": np.float64,
    "order": "F",
    "accept_sparse": "csc",
    "ensure_all_finite": "allow-nan",
}


class PrunedTree(ClassifierMixin, BaseEstimator):
    """A decision tree grown by information gain and cut back by C4.5's pessimistic error estimate.

    An unpruned tree learns the noise of its training data, which makes it a poor yardstick.

    Parameters
    ----------
    confidence : float, default=0.25
        C4.5's confidence factor, at most 0.5. Lower it for smaller trees.
    min_leaf : float, default=2
        The least number of examples in a leaf.
    split_cost : float, default=1
        A split must gain this many times the bits that it takes to name it among all candidates.
        Raise it for smaller trees and faster fits; 0 grows the whole tree before pruning.
    n_bins : int, default=64
        A numeric feature is split at no more than about this many of its quantiles.
    random_state : int or None, default=0
        Breaks ties between splits.
    """

    def __init__(
        self,
        confidence: float = 0.25,
        min_leaf: float = 2,
        split_cost: float = 1,
        n_bins: int = 64,
        random_state: int | None = 0,
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.split_cost = split_cost
        self.n_bins = n_bins
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "PrunedTree":
        """Grow and prune the tree. A weight counts as that many examples, once the mean is at least 1."""
        if not (0 < self.confidence <= 0.5 and min(self.min_leaf, self.split_cost) >= 0 and self.n_bins >= 2):
            raise ValueError("Choose 0 < confidence <= 0.5, min_leaf >= 0, split_cost >= 0 and n_bins >= 2.")
        X, y = validate_data(self, X, y, **_OWN_COPY)
        weights = weight_vector(sample_weight, X.shape[0])
        if not weights.any():
            raise ValueError("All weights are zero: at least one example needs a positive weight.")
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        weights = weights / min(1, weights.mean())
        self.edges_ = {feature: _edges(values, self.n_bins) for feature, values in _numeric_columns(X)}
        n_splits = X.shape[1] + sum(len(edges) - 1 for edges in self.edges_.values() if len(edges))
        self.grown_ = DecisionTreeClassifier(
            criterion="entropy",
            min_weight_fraction_leaf=min(0.5, (self.min_leaf - 1e-9) / weights.sum()) if self.min_leaf else 0,
            min_impurity_decrease=self.split_cost * np.log2(n_splits) / weights.sum(),
            random_state=self.random_state,
        ).fit(self._binned(X), y, sample_weight=weights)
        self.classes_ = self.grown_.classes_
        self.deciding_node_ = _prune(self.grown_.tree_, self.confidence)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class shares in each example's leaf."""
        check_is_fitted(self)
        leaves = self.grown_.apply(self._binned(validate_data(self, X, reset=False, **_OWN_COPY)))
        return self.grown_.tree_.value[self.deciding_node_[leaves], 0]

    def predict(self, X: Any) -> np.ndarray:
        """Return the commonest class in each example's leaf."""
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]

    def _binned(self, X: Matrix) -> Matrix:
        """Overwrite values with bin numbers, which sort much faster. 0 stays 0, so sparse data stays so."""
        for feature, edges in self.edges_.items():
            values = _column(X, feature)
            bins = np.searchsorted(edges, values) - np.searchsorted(edges, 0)
            values[:] = np.where(np.isnan(values), np.nan, bins)
        # scikit-learn takes no NaN in sparse data, so a missing value gets a bin below all others.
        stored = X if isinstance(X, np.ndarray) else X.data
        lowest = -self.n_bins - 4.0
        np.clip(np.nan_to_num(stored, copy=False, nan=lowest), lowest, -lowest, out=stored)
        return X


def _column(X: Any, feature: int) -> np.ndarray:
    return X.data[X.indptr[feature] : X.indptr[feature + 1]] if sparse.issparse(X) else X[:, feature]


def _numeric_columns(X: Any) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the columns that hold anything but 0 and 1."""
    if sparse.issparse(X):
        positions = np.flatnonzero((X.data != 0) & (X.data != 1))
        features = np.unique(np.searchsorted(X.indptr, positions, side="right") - 1)
    else:
        features = np.flatnonzero(((X != 0) & (X != 1)).any(axis=0))
    return ((feature, _column(X, feature)) for feature in features.tolist())


def _edges(values: np.ndarray, n_bins: int) -> np.ndarray:
    """Return midpoints between distinct values, spread evenly over them and on both sides of 0."""
    distinct = np.unique(np.append(values[~np.isnan(values)], 0))
    gaps = np.arange(len(distinct) - 1)
    if len(distinct) > n_bins:
        beside_zero = gaps[(distinct[:-1] == 0) | (distinct[1:] == 0)]
        gaps = np.union1d(np.arange(1, n_bins) * len(gaps) // n_bins, beside_zero)
    return distinct[gaps] / 2 + distinct[gaps + 1] / 2


def _prune(tree: Any, confidence: float) -> np.ndarray:
    """Return for each node the highest ancestor that errs no more as a leaf than its subtree does."""
    total = tree.weighted_n_node_samples
    wrong = total * (1 - tree.value[:, 0].max(axis=1))
    # The upper confidence limit of a binomial error rate (Quinlan, 1993, chapter 4).
    as_leaf = total * special.betaincinv(wrong + 1, total - wrong, 1 - confidence)
    children = np.column_stack([tree.children_left, tree.children_right])
    inner = np.flatnonzero(tree.children_left >= 0)  # a parent precedes its children
    errors = as_leaf.copy()
    for node in inner[::-1]:
        errors[node] = min(as_leaf[node], errors[children[node]].sum())
    deciding = np.arange(tree.node_count)
    for node in inner:
        if deciding[node] != node or errors[node] == as_leaf[node]:
            deciding[children[node]] = deciding[node]
    return deciding
