"""The base class of every estimator in this package."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from workbench import measures
from workbench.data.dataset import Dataset, Matrix, in_label_order
from workbench.data.matrices import weight_vector
from workbench.data.schema import Schema, as_dataset, has_names, named_labels
from workbench.data.splits.folds import in_row_order, with_groups
from workbench.data.tables.columns import column_names
from workbench.data.tables.words import with_training_words
from workbench.data.weights import counting_weights, refuse_weightless


class MultiLabelClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that takes Datasets, arrays, sparse matrices and DataFrames.

    A subclass implements `_train`. Its `predict` and `predict_proba` start with `_features`, and end with
    `_like_target` and `_like_target_proba`.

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
        After a fit on a 1-D `y` it is `[0, 1]`, and the model answers as a binary classifier does.
    """

    # Under metadata routing these are wanted without asking: dropping them would give wrong numbers.
    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_label = True
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from a Dataset, or from X and y.

        Parameters
        ----------
        X : Dataset, array, sparse matrix, DataFrame or list of texts
        y : array, sparse matrix or DataFrame of 0 and 1, optional
            Needed unless X is a Dataset. NaN is a missing label.
        sample_weight : array, optional
            A weight of 2 counts an example twice; weights whose mean is below 1 are scaled to a mean of 1.
            The default is a Dataset's own weights.
        groups : array, or the name of a column of `X.ids`, optional
            No split inside the learner divides a group, such as one patient's rows. A Series, here and as
            `sample_weight`, is matched to a DataFrame by its index. The default is a Dataset's own groups.
        """
        self._check_parameters()
        with self._fitting(X, y, sample_weight, groups) as data:
            self._train(data)
        return self

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the subset accuracy: the weighted share of examples whose labels are all predicted right.

        Missing labels are left out.
        """
        check_is_fitted(self, "schema_")
        learned = self.schema_.label_names
        predictions = self.predict(in_label_order(X, learned)).reshape(-1, len(learned))
        truth, names = named_labels(X, y)
        if names and learned != column_names(range(predictions.shape[1]), "y"):
            truth = self.schema_.align_labels(truth, names)
        if truth.shape != predictions.shape:
            raise ValueError(f"Y has shape {truth.shape}, but the predictions have {predictions.shape}.")
        if sample_weight is None and isinstance(X, Dataset):
            sample_weight = X.weights
        weights = weight_vector(in_row_order(sample_weight, _index(X, y)), len(truth))
        refuse_weightless(weights)
        return 1 - measures.subset_01_loss(truth, predictions, sample_weight=weights)

    def needed_features(self) -> np.ndarray | None:
        """Return the positions of the features that predictions depend on; None stands for all."""
        return None

    def _check_parameters(self) -> None:
        """Raise a ValueError for parameters that have no meaning."""

    def _learns_from_missing_labels(self) -> bool:
        """Whether `_train` may be given NaN among the labels."""
        return False

    def _train(self, data: Dataset) -> None:
        """Fit the model to what `_training_data` returns."""
        raise NotImplementedError

    def _training_data(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Dataset:
        """Check the arguments of `fit` and record their schema. The result may share the caller's memory.

        Each of its rows has a known label and a positive weight, which counts examples.
        """
        index = _index(X, y)
        data = with_groups(as_dataset(X, y, in_row_order(sample_weight, index)), groups, index)
        refuse_weightless(data.weights)
        is_used = (data.weights > 0) & ~np.isnan(data.Y).all(axis=1)
        if not is_used.any():
            raise ValueError("No example with a positive weight has a known label: all are missing (NaN).")
        if not self._learns_from_missing_labels():
            _refuse_missing(np.isnan(data.Y) & is_used[:, None], data.label_names, type(self).__name__)
        data = with_training_words(data if is_used.all() else data.subset(is_used))
        if data.Y.dtype.kind == "f" and not np.isnan(data.Y).any():
            data = replace(data, Y=data.Y.astype(np.int32))
        is_flat = (y if hasattr(y, "ndim") else np.asarray(y)).ndim == 1
        self._adopt(Schema.of(data, named=has_names(X)), is_flat)
        return replace(data, weights=counting_weights(data.weights))

    @contextmanager
    def _fitting(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Iterator[Dataset]:
        """Like `_training_data`; but after a failure an earlier model cannot pass for one of the new data."""
        data = self._training_data(X, y, sample_weight, groups)
        try:
            yield data
        except BaseException:
            del self.schema_
            raise

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "schema_")

    def _adopt(self, schema: Schema, flat_target: bool = False) -> None:
        self.schema_, self._flat_target = schema, flat_target
        self.n_features_in_ = len(schema.feature_names)
        n_labels = len(schema.label_names)
        self.classes_ = np.arange(n_labels) if n_labels > 2 else np.tile([0, 1], (n_labels, 1))
        if flat_target:
            self.classes_ = self.classes_[0]
        if schema.named:
            self.feature_names_in_ = np.array(schema.feature_names, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)

    def _features(self, X: Any) -> Matrix:
        """Check the argument of `predict`, and code it as the training data was."""
        check_is_fitted(self, "schema_")
        if in_label_order(X, self.schema_.label_names) is not X:
            raise ValueError(
                f"{X.name!r} lists its labels in another order than the training data, so predictions would "
                "not line up with its Y. Reorder it with wb.load(data, like=model)."
            )
        return self.schema_.encode(X, type(self).__name__, self.needed_features())

    def _like_target(self, values: np.ndarray) -> np.ndarray:
        """Return predictions or scores, given with a column per label, in the shape that `y` had."""
        return values[:, 0] if self._flat_target else values

    def _like_target_proba(self, relevant: np.ndarray) -> np.ndarray:
        """Return the labels' probabilities; for a 1-D `y`, those of its two classes."""
        return np.hstack([1 - relevant, relevant]) if self._flat_target else relevant


def _index(X: Any, y: Any) -> pd.Index | None:
    indexes = (getattr(part, "index", None) for part in (X, y))
    return next((index for index in indexes if isinstance(index, pd.Index)), None)


def _refuse_missing(missing: np.ndarray, names: list[str], learner: str) -> None:
    if missing.any():
        row, label = np.argwhere(missing)[0]
        raise ValueError(
            f"Label {names[label]!r} is missing (NaN) in row {row}, and {missing.any(axis=1).sum()} of "
            f"{len(missing)} rows have missing labels. {learner} cannot learn from these: drop them "
            "or fill them in."
        )
