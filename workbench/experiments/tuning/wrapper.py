"""The base class of our learners that hold another, which may be any estimator or pipeline."""

from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from workbench.data.dataset import Dataset
from workbench.experiments import fitting
from workbench.experiments.pipelines import as_table, fitted_to, reads_tables, table_for, table_of, with_table
from workbench.learners.estimator import MultiLabelClassifier


def _inner_has(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


class Wrapper(MultiLabelClassifier):
    """Hands data to `estimator_` in the form that it takes. A subclass ends `_train` with `_fit_inner`."""

    estimator: Any
    random_state: int | None

    def _learns_from_missing_labels(self) -> bool:
        return True  # the inner learner gets the rows that it can use

    def _training_data(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Dataset:
        if as_table(X) is not None and reads_tables(self.estimator):
            X = with_table(X, y, [self.estimator], groups)
            y = X.Y[:, 0] if np.ndim(y) == 1 else None
        return super()._training_data(X, y, sample_weight, groups)

    def _seed(self) -> int:
        return np.random.randint(2**31 - 1) if self.random_state is None else self.random_state

    def _fit_inner(self, model: Any, data: Dataset) -> None:
        fitting.fit(model, data)
        self.estimator_ = model
        self._reads_table, self._ids = table_for(model, data) is not None, list(data.ids)

    def predict(self, X: Any) -> np.ndarray:
        features, shape = self._inputs(X)
        return self._like_target(
            fitting.checked_predictions(self.estimator_.predict(features), shape).astype(int)
        )

    @_inner_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray | None:
        features, shape = self._inputs(X)
        scores = fitting.checked_scores(self.estimator_, features, shape)
        return None if scores is None else self._like_target_proba(scores)

    @_inner_has("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        features, shape = self._inputs(X)
        return self._like_target(self.estimator_.decision_function(features).reshape(shape))

    def _inputs(self, X: Any) -> tuple[Any, tuple[int, ...]]:
        check_is_fitted(self)
        if self._reads_table:
            if (table := table_of(X) if isinstance(X, Dataset) else as_table(X)) is None:
                raise ValueError(
                    "The pipeline was fitted on a table or on texts, so it predicts only for those."
                )
            return fitted_to(self.estimator_, table, self._ids), (
                len(table),
                len(self.schema_.label_names),
            )
        matrix, schema = self._features(X), self.schema_
        Y = np.zeros((matrix.shape[0], len(schema.label_names)), dtype=int)
        data = Dataset(
            matrix, Y, schema.feature_names, schema.label_names, schema.categories, np.ones(len(Y))
        )
        return fitting.inputs(self.estimator_, data), Y.shape
