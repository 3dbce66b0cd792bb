"""The base learner as scikit-multilearn and our own transformations see it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import gen_batches, get_tags

from workbench._core.trees.features import TreeFeatures
from workbench.data.dataset import Matrix
from workbench.learners.estimator import MultiLabelClassifier
from workbench.learners.routing import fit_estimator

_MAX_DENSE_CELLS = 2**28
_BLOCK_CELLS = 2**24
_CERTAIN = 1e9  # a constant label's margin: beyond those of other labels, but finite for the measures


@dataclass
class Training:
    """What goes past scikit-multilearn, which gives every sub-problem all rows, in their order.

    It knows no weights, and would convert the features to and from sparse formats for each label. So it gets
    a matrix without columns, to which a chain appends its labels.
    """

    X: Matrix
    weights: np.ndarray
    groups: np.ndarray | None
    on_fit: Callable[[], object]
    # A chain's labels in its order, whose gaps the links fill in. Other methods have none.
    chain: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    tree_features: TreeFeatures | None = None

    def inputs(self, n_labels: int) -> Matrix:
        """Return the features, followed by the first labels of the chain."""
        return with_columns(self.X, self.chain[:, :n_labels]) if n_labels else self.X


def with_columns(X: Matrix, columns: np.ndarray) -> Matrix:
    if isinstance(X, np.ndarray):
        return np.hstack([X, columns])
    return sparse.hstack([X, sparse.csr_array(columns)], format="csr")


class BaseLearner:
    """Fits a clone of the user's learner to the rows whose class is known, in the format of the data."""

    def __init__(self, base: Any, training: Training) -> None:
        self.base = base
        self.came_dense = isinstance(training.X, np.ndarray)
        self.dense = self.came_dense or not get_tags(base).input_tags.sparse
        self.training = training

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # scikit-multilearn copies this once per label. `fit` replaces what it learns, so sharing is safe.
        twin = copy.copy(self)
        twin.training = self.training
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "training": None}

    def fit(self, earlier_labels: Any, y: np.ndarray) -> Self:
        known, n_earlier = ~np.isnan(y), earlier_labels.shape[1]
        y = np.where(known, y, 0).astype(np.int64)
        self.classes = np.unique(y[known])
        self.model = self._fitted(n_earlier, y, known) if len(self.classes) > 1 else None
        if self.training.chain.size and not known.all():
            # It has not learned from these rows, so later links see what they will for a new example.
            self.training.chain[~known, n_earlier] = self.predict(self.training.inputs(n_earlier)[~known])
        self.training.on_fit()
        return self

    def fitted_to(self, y: np.ndarray) -> Self:
        """Return a copy that has learned y, which is NaN in the rows to leave out, but not in all."""
        return copy.deepcopy(self).fit(np.empty((0, 0)), y)

    def predict(self, X: Any) -> np.ndarray:
        if self.model is None:
            return np.full(X.shape[0], self.classes[0])
        return self._in_blocks(self.model.predict, X).ravel().astype(np.int64)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a column for each class from 0 on, and at least two."""
        shares = np.zeros((X.shape[0], max(2, self.classes[-1] + 1)))
        shares[:, self.classes] = 1.0 if self.model is None else self._in_blocks(self.model.predict_proba, X)
        return shares

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the margins of a single label."""
        if self.model is None:
            return np.full(X.shape[0], _CERTAIN if self.classes[0] else -_CERTAIN)
        return self._in_blocks(self.model.decision_function, X)

    def expected(self, X: Any, values: sparse.csr_matrix) -> np.ndarray:
        """Return the mean of the classes' rows of values, weighted by their probabilities."""
        return self.predict_proba(X)[:, : values.shape[0]] @ values

    def _fitted(self, n_earlier: int, y: np.ndarray, known: np.ndarray) -> Any:
        X, weights, groups = self.training.inputs(n_earlier), self.training.weights, self.training.groups
        if not known.all():
            X, y, weights = X[known], y[known], weights[known]
            groups = None if groups is None else groups[known]
        self._check(X)
        return fit_estimator(clone(self.base), self._formatted(X), y, weights, groups)

    def _check(self, X: Any) -> None:
        name = type(self.base).__name__
        if isinstance(self.base, MultiLabelClassifier) and len(self.classes) > 2:
            raise ValueError(f"{name} cannot tell more than two classes apart, as a label powerset needs.")
        if self.dense and not self.came_dense and X.shape[0] * X.shape[1] > _MAX_DENSE_CELLS:
            raise ValueError(
                f"{name} takes no sparse data, and {X.shape[0]:,} by {X.shape[1]:,} values are too many to "
                "make dense. Choose another base learner, or pass X.toarray() if memory allows."
            )

    def _formatted(self, X: Any) -> Any:
        # A copy, since a base learner may work in place, and the next label needs the same X.
        if not self.dense:
            return sparse.csr_matrix(X, copy=True)
        return X.copy() if isinstance(X, np.ndarray) else X.toarray()

    def _in_blocks(self, method: Callable[[Any], np.ndarray], X: Any) -> np.ndarray:
        if not self.dense or X.shape[0] * X.shape[1] <= _BLOCK_CELLS:
            return method(self._formatted(X))
        blocks = gen_batches(X.shape[0], max(1, _BLOCK_CELLS // X.shape[1]))
        return np.concatenate([method(self._formatted(X[rows])) for rows in blocks])
