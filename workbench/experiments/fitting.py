"""Fitting and querying any multi-label estimator through a Dataset."""

import pickle
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from workbench.data.dataset import Dataset
from workbench.data.one_hot import one_hot, one_hot_names
from workbench.data.weights import counting_weights, refuse_weightless
from workbench.experiments.pipelines import Table, name_features, table_for
from workbench.learners.estimator import MultiLabelClassifier
from workbench.learners.routing import final_step, fit_estimator
from workbench.measures import scores_of


def fit(model: Any, train: Dataset) -> None:
    """Fit in place, with the weights and groups, on every row that the model can learn from."""
    usable = _usable_rows(model, train)
    if not usable.any():
        raise ValueError(f"{type(model).__name__} needs rows whose labels are all known, and there are none.")
    train = train if usable.all() else train.subset(usable)
    if isinstance(model, MultiLabelClassifier):
        model.fit(train)
    else:
        refuse_weightless(train.weights)
        train = train if train.weights.all() else train.subset(train.weights > 0)
        Y = train.Y if np.isnan(train.Y).any() else train.Y.astype(int)
        fit_estimator(model, X := inputs(model, train), Y, counting_weights(train.weights), train.groups)
        names = None if isinstance(X, Table) else one_hot_names(train.feature_names, train.categories)
        if isinstance(pipeline := getattr(model, "best_estimator_", model), Pipeline):
            with suppress(AttributeError, ValueError):  # it has no rules, or a step names no features
                name_features(pipeline, names)


def learns_from_missing_labels(model: Any) -> bool:
    if isinstance(model, Pipeline):
        steps = [step for _, step in model.steps[:-1] if hasattr(step, "__sklearn_tags__")]
        needs_labels = any(get_tags(step).target_tags.required for step in steps)
        return not needs_labels and learns_from_missing_labels(model[-1])
    return isinstance(model, MultiLabelClassifier) and model._learns_from_missing_labels()


def missing_labels_in_words(model: Any, data: Dataset) -> str | None:
    """Say what `fit` does about the dataset's missing labels, if there are any."""
    n_lacking = np.isnan(data.Y).any(axis=1).sum()
    if not n_lacking:
        return None
    learner = model
    while _is_wrapper(learner):  # which passes on every row
        learner = learner.estimator
    if learns_from_missing_labels(learner):
        return getattr(final_step(learner)[1], "_use_of_labels", None) or "learned from the known labels"
    return f"dropped the rows that lack any ({n_lacking:,} of {data.n_examples:,})"


def _is_wrapper(model: Any) -> bool:
    return isinstance(model, MultiLabelClassifier) and hasattr(model, "estimator")


def _usable_rows(model: Any, train: Dataset) -> np.ndarray:
    known = ~np.isnan(train.Y)
    return known.any(axis=1) if learns_from_missing_labels(model) else known.all(axis=1)


def inputs(model: Any, data: Dataset) -> Any:
    """Return the features in the form that the model takes, with the true labels out of its sight."""
    if isinstance(model, MultiLabelClassifier):
        return replace(data, Y=np.broadcast_to(np.nan, data.Y.shape))
    if (table := table_for(model, data)) is not None:
        return table.copy()  # a step may change it in place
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
    while _is_wrapper(model):
        model = model.estimator_
    inner = getattr(model, "best_estimator_", model)
    found = _rule_counts(final_step(inner)[1])
    counts = dict(zip(("n_rules", "n_conditions"), found, strict=True)) if found else {}
    counter = _ByteCounter()
    try:
        pickle.dump(inner, counter, protocol=5)
    except (pickle.PicklingError, AttributeError, TypeError):
        return counts
    return counts | {"model_bytes": counter.total}


def _rule_counts(model: Any) -> tuple[int, int] | None:
    """Return the rules and conditions of a rule learner, ours or Java's, or of those within a baseline."""
    if hasattr(getattr(model, "rules_", None), "n_conditions"):
        return len(model.rules_), int(model.rules_.n_conditions)
    if getattr(model, "n_conditions_", None) is not None:
        return model.n_rules_, model.n_conditions_
    members = getattr(model, "estimators_", []) if isinstance(model, MultiLabelClassifier) else []
    counts = [own for member in members if (own := _rule_counts(final_step(member)[1]))]
    return (sum(own[0] for own in counts), sum(own[1] for own in counts)) if counts else None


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
