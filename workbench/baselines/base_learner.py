"""The base learner as scikit-multilearn sees it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import gen_batches, get_tags

from workbench.common.cancelling import raise_if_cancelled
from workbench.learners.estimator import MultiLabelClassifier
from workbench.learners.routing import fit_estimator

_MAX_DENSE_CELLS = 2**28
_BLOCK_CELLS = 2**24
_CERTAIN = 1e9  # a constant label's margin: beyond those of other labels, but finite for the measures


@dataclass
class Training:
    """What scikit-multilearn does not pass on. It gives every sub-problem all rows, in their order."""

    weights: np.ndarray
    groups: np.ndarray | None
    on_fit: Callable[[], object]
    chained_labels: list[np.ndarray] = field(default_factory=list)


class BaseLearner:
    """Fits a clone of the user's learner to the rows whose class is known, in the format of the data.

    scikit-multilearn holds X as a sparse matrix, knows no weights, and fails on constant labels.
    """

    def __init__(self, base: Any, dense: bool, training: Training) -> None:
        self.base = base
        self.came_dense = dense
        self.dense = dense or not get_tags(base).input_tags.sparse
        self.training = training

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # scikit-multilearn copies this once per label. `fit` replaces what it learns, so sharing is safe.
        twin = copy.copy(self)
        twin.training = self.training
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "training": None}

    def fit(self, X: Any, y: np.ndarray) -> Self:
        raise_if_cancelled()
        known, weights, groups = ~np.isnan(y), self.training.weights, self.training.groups
        if not known.all():
            X, weights, groups = X[known], weights[known], None if groups is None else groups[known]
        y = y[known].astype(np.int64)
        self.classes = np.unique(y)
        self.model = None
        if len(self.classes) > 1:
            self._check(X)
            self.model = fit_estimator(clone(self.base), self._formatted(X), y, weights, groups)
        self.training.on_fit()
        return self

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


class CompletingLink(BaseLearner):
    """A link of a chain that passes on its prediction wherever its label is missing.

    It has not learned from those rows, so later links see there just what they will see for a new example.
    """

    def fit(self, X: Any, y: np.ndarray) -> Self:
        earlier, missing = self.training.chained_labels, np.isnan(y)
        if earlier:  # they stand in the last columns, with their gaps
            X = sparse.hstack([X[:, : -len(earlier)], np.column_stack(earlier)], format="csr")
        super().fit(X, y)
        earlier.append(y.copy())
        if missing.any():
            earlier[-1][missing] = self.predict(X[missing])
        return self
