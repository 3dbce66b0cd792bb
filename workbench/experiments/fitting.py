"""Fitting and querying any multi-label estimator through a Dataset."""

import pickle
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from workbench.data.dataset import Dataset
from workbench.data.one_hot import one_hot
from workbench.learners.estimator import MultiLabelClassifier
from workbench.measures import scores_of


def fit(model: Any, train: Dataset) -> None:
    """Fit in place. Weights are passed on, so an estimator that cannot take them fails."""
    if isinstance(model, MultiLabelClassifier):
        model.fit(train)
    elif (train.weights == 1).all():
        model.fit(inputs(model, train), train.Y.astype(int))
    else:
        keyword = f"{model.steps[-1][0]}__sample_weight" if isinstance(model, Pipeline) else "sample_weight"
        model.fit(inputs(model, train), train.Y.astype(int), **{keyword: train.weights})


def inputs(model: Any, data: Dataset) -> Any:
    """Return the features in the form that the model takes, with the true labels out of its sight."""
    if isinstance(model, MultiLabelClassifier):
        return replace(data, Y=np.broadcast_to(np.nan, data.Y.shape))
    X = one_hot(data.X, data.categories)
    return sparse.csr_matrix(X) if sparse.issparse(X) else X  # older estimators refuse sparse arrays


def checked_predictions(predictions: Any, shape: tuple[int, ...]) -> np.ndarray:
    predictions = _shaped(predictions, shape, "predictions")
    if not ((predictions == 0) | (predictions == 1)).all():
        raise ValueError("The learner predicted values other than 0 and 1.")
    return predictions.astype(np.int8)


def checked_scores(model: Any, X: Any, shape: tuple[int, ...]) -> np.ndarray | None:
    """Return a score per example and label, or None if the model gives none."""
    try:
        scores = scores_of(model, X)
    except NotImplementedError:
        return None
    if scores is None:
        return None
    classes = np.asarray(getattr(model, "classes_", [])) if shape[1] == 1 else np.empty(0)
    if classes.ndim == 1 and scores.shape[1:] == classes.shape:
        scores = scores[:, classes == 1].sum(axis=1)  # a single label is taken for a choice of classes
    scores = _shaped(scores, shape, "scores")
    if np.isnan(scores).any():
        raise ValueError("The learner's scores contain NaN.")
    return scores


def are_probabilities(model: Any, scores: np.ndarray | None) -> bool:
    return (
        scores is not None and hasattr(model, "predict_proba") and bool(((scores >= 0) & (scores <= 1)).all())
    )


def sizes(model: Any) -> dict[str, Any]:
    """Return the fields of a `Fold` that say how large the model is."""
    inner = getattr(model, "best_estimator_", model)
    rules: Any = getattr(inner[-1] if isinstance(inner, Pipeline) else inner, "rules_", None)
    counts = {}
    if hasattr(rules, "n_conditions"):
        counts = {"n_rules": len(rules), "n_conditions": int(rules.n_conditions)}
    counter = _ByteCounter()
    try:
        pickle.dump(inner, counter, protocol=5)
    except (pickle.PicklingError, AttributeError, TypeError):
        return counts
    return counts | {"model_bytes": counter.total}


class _ByteCounter:
    total = 0

    def write(self, chunk: Any) -> None:
        self.total += memoryview(chunk).nbytes


def _shaped(values: Any, shape: tuple[int, ...], what: str) -> np.ndarray:
    values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    values = values[:, None] if values.ndim == 1 else values
    if values.shape != shape:
        raise ValueError(f"The learner's {what} have shape {values.shape}, but the test labels {shape}.")
    return values
