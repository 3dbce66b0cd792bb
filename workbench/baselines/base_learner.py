"""The base learner as scikit-multilearn sees it."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches, get_tags
from sklearn.utils.validation import has_fit_parameter

from workbench.common.cancelling import raise_if_cancelled
from workbench.learners.estimator import MultiLabelClassifier

_MAX_DENSE_CELLS = 2**28
_BLOCK_CELLS = 2**24


class BaseLearner:
    """Fits a fresh clone of the user's learner, with the weights and in the format of the training data.

    scikit-multilearn passes no weights on and fails on constant labels. It holds X as a sparse matrix and
    gives every sub-problem all rows in their order, so the weights can travel here.
    """

    def __init__(self, base: Any, weights: np.ndarray, dense: bool, on_fit: Callable[[], object]) -> None:
        self.base = base
        self.weights = None if (weights == 1).all() else weights
        self.came_dense = dense
        self.dense = dense or not get_tags(base).input_tags.sparse
        self.on_fit: Callable[[], object] | None = on_fit

    def __deepcopy__(self, memo: dict[int, Any]) -> "BaseLearner":
        # scikit-multilearn copies this once per label. `fit` replaces what it learns, so sharing is safe.
        twin = copy.copy(self)
        twin.on_fit = self.on_fit
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "on_fit": None}

    def fit(self, X: Any, y: np.ndarray) -> "BaseLearner":
        raise_if_cancelled()
        self.classes = np.unique(y)
        self.model = None
        if len(self.classes) > 1:
            self._check(X)
            weights = {} if self.weights is None else {_weight_parameter(self.base): self.weights}
            self.model = clone(self.base).fit(self._formatted(X), y, **weights)
        if self.on_fit:
            self.on_fit()
        return self

    def predict(self, X: Any) -> np.ndarray:
        if self.model is None:
            return np.full(X.shape[0], self.classes[0])
        return self._in_blocks(self.model.predict, X).ravel().astype(np.int64)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a column for each class from 0 on, and at least two."""
        shares = np.zeros((X.shape[0], max(2, self.classes[-1] + 1)))
        found = 1.0 if self.model is None else self._in_blocks(self.model.predict_proba, X)
        if isinstance(self.model, MultiLabelClassifier):
            found = np.hstack([1 - found, found])
        shares[:, self.classes] = found
        return shares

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
        return X.toarray() if self.dense else sparse.csr_matrix(X, copy=True)

    def _in_blocks(self, method: Callable[[Any], np.ndarray], X: Any) -> np.ndarray:
        if not self.dense or X.shape[0] * X.shape[1] <= _BLOCK_CELLS:
            return method(self._formatted(X))
        by_row, size = X.tocsr(), max(1, _BLOCK_CELLS // X.shape[1])
        return np.concatenate([method(by_row[rows].toarray()) for rows in gen_batches(X.shape[0], size)])


def _weight_parameter(base: Any) -> str:
    if isinstance(base, Pipeline):
        name, last = base.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if not has_fit_parameter(base, "sample_weight"):
        raise ValueError(
            f"The examples are weighted, but {type(base).__name__} takes no sample_weight. "
            "Choose another base learner, or pass sample_weight=1 to ignore the weights."
        )
    return "sample_weight"
