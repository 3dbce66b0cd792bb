"""The base class of every estimator in this package."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from workbench.data.dataset import Dataset, Matrix
from workbench.data.matrices import weight_vector
from workbench.data.schema import Schema, as_dataset, has_names, named_labels
from workbench.data.tables.frames import column_names


class MultiLabelClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that takes Datasets, arrays, sparse matrices and DataFrames.

    A subclass starts `fit(X, Y=None, sample_weight=None)` with `_training_data`, and `predict` and
    `predict_proba` with `_features`. Both return an array with a row per example and a column per label.

    Attributes
    ----------
    schema_ : Schema
        The names and categories of the training data.
    n_features_in_ : int
    feature_names_in_ : array of str
        Present if the training data named its features.
    classes_ : array
        The positions of the labels, as in scikit-learn. Its scorers would take one or two positions for
        the classes of a single target, so in that case each label has a row `[0, 1]` instead.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.classifier_tags.multi_label = True
        tags.classifier_tags.multi_class = False
        return tags

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the subset accuracy: the weighted share of examples whose labels are all predicted right."""
        predictions = self.predict(X)
        truth, names = named_labels(X, y)
        if names and self.schema_.label_names != column_names(range(predictions.shape[1]), "y"):
            truth = self.schema_.align_labels(truth, names)
        if truth.shape != predictions.shape:
            raise ValueError(f"Y has shape {truth.shape}, but the predictions have {predictions.shape}.")
        _refuse_missing(truth, self.schema_.label_names, "scored")
        if sample_weight is None and isinstance(X, Dataset):
            sample_weight = X.weights
        weights = weight_vector(sample_weight, len(truth))
        _refuse_weightless(weights)
        return float(np.average((truth == predictions).all(axis=1), weights=weights))

    def _training_data(self, X: Any, Y: Any = None, sample_weight: Any = None) -> Dataset:
        """Check the arguments of `fit` and record their schema. The result may share the caller's memory."""
        data = as_dataset(X, Y, sample_weight)
        _refuse_missing(data.Y, data.label_names, "trained on")
        _refuse_weightless(data.weights)
        self._adopt(Schema.of(data, named=has_names(X)))
        return data

    @contextmanager
    def _fitting(self, X: Any, Y: Any = None, sample_weight: Any = None) -> Iterator[Dataset]:
        """Like `_training_data`; but after a failure an earlier model cannot pass for one of the new data."""
        data = self._training_data(X, Y, sample_weight)
        try:
            yield data
        except BaseException:
            del self.schema_
            raise

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "schema_")

    def _adopt(self, schema: Schema) -> None:
        self.schema_ = schema
        self.n_features_in_ = len(schema.feature_names)
        n_labels = len(schema.label_names)
        self.classes_ = np.arange(n_labels) if n_labels > 2 else np.tile([0, 1], (n_labels, 1))
        if schema.named:
            self.feature_names_in_ = np.array(schema.feature_names, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)

    def _features(self, X: Any) -> Matrix:
        """Check the argument of `predict`, and code it as the training data was."""
        check_is_fitted(self, "schema_")
        return self.schema_.encode(X, type(self).__name__)


def _refuse_missing(Y: np.ndarray, names: list[str], purpose: str) -> None:
    if Y.dtype.kind == "f" and (missing := np.isnan(Y)).any():
        row, label = np.argwhere(missing)[0]
        raise ValueError(
            f"Label {names[label]!r} is missing (NaN) in row {row}, and {missing.any(axis=1).sum()} of "
            f"{len(Y)} rows have missing labels. These cannot be {purpose}: drop them or fill them in."
        )


def _refuse_weightless(weights: np.ndarray) -> None:
    if not weights.any():
        raise ValueError("All weights are zero: at least one example needs a positive weight.")
