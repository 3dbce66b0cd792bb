"""Slow and obvious references, which share no code with the core."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from workbench.data import Dataset


def ratio(a, b):
    return a / b if b else 0.0


def formula(heuristic, tp, fp, fn, tn):
    total, value = tp + fp + fn + tn, heuristic.parameter
    precision, recall, prior = ratio(tp, tp + fp), ratio(tp, tp + fn), ratio(tp + fn, total)
    return {
        "precision": precision,
        "recall": recall,
        "hamming-accuracy": ratio(tp + tn, total),
        "f-measure": ratio((1 + value**2) * precision * recall, value**2 * precision + recall),
        "m-estimate": ratio(tp + value * prior, tp + fp + value),
        "laplace": (tp + 1) / (tp + fp + 2),
        "weighted-relative-accuracy": ratio(tp + fp, total) * (precision - prior),
        "subset-accuracy": float(fp + fn == 0),
    }[heuristic.name]


def head_quality(heuristic, head, Y, covered, label_weights):
    """Rate `head`, a dict from label to value, from one confusion matrix per example and label."""
    if heuristic.is_independent:
        head = dict.fromkeys(range(Y.shape[1]), 0) | head
    labels = list(head)
    truth, weights, inside = Y[:, labels], label_weights[:, labels], covered[:, None]
    weights = weights * ~np.isnan(truth)
    right = truth == list(head.values())
    missed = truth == 1 if heuristic.is_independent or heuristic.counting == "slides" else right
    cells = np.stack([inside & right, inside & ~right, ~inside & missed, ~inside & ~missed], axis=-1)
    cells = cells * (weights > 0)[..., None]
    if heuristic.effective_averaging == "micro":
        return formula(heuristic, *(cells * weights[..., None]).sum(axis=(0, 1)))
    if heuristic.effective_averaging == "label-based":
        return np.mean([formula(heuristic, *c) for c in (cells * weights[..., None]).sum(axis=0)])
    if heuristic.effective_averaging == "example-based":
        cells, weights = cells.sum(axis=1), weights.max(axis=1)
    return ratio(
        np.dot([formula(heuristic, *c) for c in cells.reshape(-1, 4)], weights.ravel()), weights.sum()
    )


def all_heads(n_labels, values):
    for choice in itertools.product([None, *values], repeat=n_labels):
        if head := {label: value for label, value in enumerate(choice) if value is not None}:
            yield head


def satisfying(body, data, predicted=None):
    """Flag the examples that satisfy the conditions of a `Rule`; `predicted` is NaN for an unset label."""
    covered = np.ones(len(data.Y), dtype=bool)
    for condition in body:
        if condition.on_label:
            covered &= predicted[:, data.label_names.index(condition.feature)] == condition.value
            continue
        feature = data.feature_names.index(condition.feature)
        x, categories = data.X[:, feature], data.categories[feature]
        if condition.value is None:
            covered &= np.isnan(x) == (condition.operator == "is missing")
            continue
        if isinstance(condition.value, tuple):
            is_member = np.isin(x, list(map(categories.index, condition.value)))
            covered &= ~np.isnan(x) & (is_member == (condition.operator == "∈"))
            continue
        value = categories.index(condition.value) if categories else condition.value
        covered &= (
            ~np.isnan(x)
            & {"≤": x <= value, ">": x > value, "=": x == value, "≠": x != value}[condition.operator]
        )
    return covered


def walk(rules, data):
    """Algorithm 3. Yield each rule, its head by index, its cover, and the predictions before it."""
    predicted, stopped = np.full(data.Y.shape, np.nan), np.zeros(len(data.Y), dtype=bool)
    for rule in rules:
        head = {data.label_names.index(name): value for name, value in rule.head.items()}
        covered = satisfying(rule.body, data, predicted)
        yield rule, head, covered, predicted.copy()
        applies = covered & ~stopped
        stopped |= rule.stops & applies & np.isnan(predicted[:, list(head)]).any(axis=1)
        for label, value in head.items():
            predicted[applies & np.isnan(predicted[:, label]), label] = value


def all_splits(data, covered, predicted=None):
    """Yield the cover of each refinement."""
    columns = [(x, categories is not None) for x, categories in zip(data.X.T, data.categories, strict=True)]
    for x, is_nominal in columns + ([] if predicted is None else [(x, True) for x in predicted.T]):
        present = covered & ~np.isnan(x)
        for value in np.unique(x[present])[: None if is_nominal else -1]:
            inside = x == value if is_nominal else x <= value
            for split in (present & inside, present & ~inside):
                if 0 < split.sum() < covered.sum():
                    yield split


def make_data(seed, n=120, n_labels=4, weights=None, missing=0.05, unknown=0):
    """Numeric, nominal and word-like features, and noisy labels that depend on them and on each other.

    `missing` is a share of the feature values, and `unknown` of the labels; each row keeps a label.
    """
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [
            rng.integers(-4, 8, (n, 2)) / 2,
            rng.integers(3, size=n),
            rng.random((n, 4)) < [0.15, 0.25, 0.3, 0.8],
        ]
    ).astype(float)
    X[:, 5] *= rng.integers(1, 4, n)
    scores = (X - X.mean(axis=0)) / (X.std(axis=0) + 0.1) @ rng.normal(size=(7, n_labels))
    scores += scores[:, :1] * 0.7 + rng.normal(size=(n, n_labels)) * 0.7
    X[:, [0, 2, 3]] = np.where(rng.random((n, 3)) < missing, np.nan, X[:, [0, 2, 3]])
    weights = {None: np.ones(n), "whole": rng.integers(1, 4, n) * 1.0, "real": 1 + 2 * rng.random(n)}[weights]
    Y = (scores > np.resize([1.5, -1.5, 0.7], n_labels)).astype(np.int32)
    is_hidden = rng.random(Y.shape) < unknown
    return Dataset(
        X,
        np.where(is_hidden & ~is_hidden.all(axis=1, keepdims=True), np.nan, Y) if unknown else Y,
        [f"x{i}" for i in range(7)],
        [f"y{k}" for k in range(n_labels)],
        [None, None, ("a", "b", "c"), None, ("no", "yes"), None, None],
        weights,
    )


@pytest.fixture(scope="session")
def reference():
    functions = (formula, head_quality, all_heads, satisfying, walk, all_splits, make_data)
    return SimpleNamespace(**{function.__name__: function for function in functions})
