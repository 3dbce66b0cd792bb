"""Predictions beside the truth, checked once, with the counts that several measures share."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from workbench.common.listing import listing

Average = Literal["micro", "macro", "example"]
Shared = TypeVar("Shared")


class Counts(NamedTuple):
    """Confusion matrices without their true negatives, and the number of cells that each one counts."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    cells: np.ndarray


class Outcome:
    """What a learner said about some examples, and the truth.

    Build one to evaluate many measures, or one measure under many weightings such as bootstrap counts:
    the checks and the counting are then done once. Labels that are named on both sides are matched by name.

    Parameters
    ----------
    truth : array-like of shape (n_examples, n_labels), or Dataset
        0 or 1, and NaN where the true label is missing.
    predictions : array-like of the same shape, optional
        0 or 1.
    scores : array-like of the same shape, optional
        Probabilities, or any numbers that are higher for labels more likely to be relevant.
    """

    def __init__(self, truth: Any, predictions: Any = None, scores: Any = None) -> None:
        labels = _matrix(truth, "true labels")
        self.relevant, self.irrelevant = labels == 1, labels == 0
        self.known = self.relevant | self.irrelevant
        self._is_whole = bool(self.known.all())
        self._shared: dict[Callable[..., Any], tuple[tuple[np.ndarray, ...], Any]] = {}
        if not (self._is_whole or np.isnan(labels[~self.known]).all()):
            raise ValueError("The true labels must be 0 or 1, or NaN where they are missing.")
        self._predictions = self._beside_truth(predictions, "predictions", truth)
        self._scores = self._beside_truth(scores, "scores", truth)

    def _beside_truth(self, values: Any, what: str, truth: Any) -> np.ndarray | None:
        if values is None:
            return None
        matrix = _matrix(values, what)
        if (order := label_order(label_names_of(values), label_names_of(truth))) is not None:
            matrix = matrix[:, order]
        if matrix.shape != self.known.shape:
            raise ValueError(f"The {what} have shape {matrix.shape}, but the true labels {self.known.shape}.")
        matrix = matrix if self._is_whole else np.where(self.known, matrix, 0)
        if matrix.dtype.kind == "f" and np.isnan(matrix.min()):
            raise ValueError(f"The {what} contain NaN.")
        return matrix

    @cached_property
    def predicted(self) -> np.ndarray:
        if self._predictions is None:
            raise ValueError("This measure needs predictions, and there are none.")
        predicted = self._predictions == 1
        if not (predicted | (self._predictions == 0)).all():
            raise ValueError("The predictions must be 0 or 1. Threshold scores first: `scores > 0.5`.")
        return predicted

    @cached_property
    def scores(self) -> np.ndarray:
        if self._scores is None:
            raise ValueError("This measure needs scores, and the learner gave none.")
        return self._scores.astype(np.float64, copy=False)

    @property
    def probabilities(self) -> np.ndarray:
        if not self.has("probabilities"):
            raise ValueError(
                f"This measure needs values in [0, 1], but they run from {self.scores.min():g} "
                f"to {self.scores.max():g}."
            )
        return self.scores

    def has(self, what: str) -> bool:
        """Tell whether there are "predictions", "scores" or "probabilities"."""
        if what == "predictions":
            return self._predictions is not None
        if self._scores is None:
            return False
        return what == "scores" or self._in_unit_interval

    @cached_property
    def _in_unit_interval(self) -> bool:
        return bool(self.scores.min() >= 0 and self.scores.max() <= 1)

    def weights(self, sample_weight: ArrayLike | None) -> np.ndarray:
        """Return one checked weight per example."""
        if sample_weight is None:
            return self._ones
        weights = np.array(sample_weight, dtype=np.float64)
        if weights.shape != (len(self.known),) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(f"sample_weight must hold {len(self.known)} finite numbers, none negative.")
        return _frozen(weights)

    @cached_property
    def _ones(self) -> np.ndarray:
        return _frozen(np.ones(len(self.known)))

    def shared(self, work: Callable[..., Shared], *weights: np.ndarray) -> Shared:
        """Return `work(self)` or `work(self, weights)`, done once for all measures under those weights."""
        used, result = self._shared.get(work) or (None, cast(Any, None))
        if used is None or any(
            new is not old or new.flags.writeable for new, old in zip(weights, used, strict=True)
        ):
            result = work(self, *weights)
            self._shared[work] = weights, result
        return result

    @cached_property
    def n_known(self) -> np.ndarray:
        """The number of known labels of each example."""
        if self._is_whole:
            return np.full(len(self.known), float(self.known.shape[1]))
        return self.known.sum(axis=1, dtype=np.float64)

    @cached_property
    def _positives(self) -> list[np.ndarray]:
        """The flat positions of TP, FP and FN. They are the rare cells, so only they are visited."""
        predicted = self.predicted
        kinds = self.relevant & predicted, self.irrelevant & predicted, self.relevant & ~predicted
        return [np.flatnonzero(cells) for cells in kinds]

    @cached_property
    def per_example(self) -> Counts:
        n_examples, n_labels = self.known.shape
        tp, fp, fn = (np.bincount(cells // n_labels, minlength=n_examples) * 1.0 for cells in self._positives)
        return Counts(tp, fp, fn, self.n_known)

    def counts(self, average: Average, weights: np.ndarray) -> tuple[Counts, np.ndarray]:
        """Aggregate as in (3.11) to (3.13). Also returns what each confusion matrix weighs in the mean."""
        return self.shared(_AGGREGATIONS[average], weights)

    def _by_example(self, weights: np.ndarray) -> tuple[Counts, np.ndarray]:
        return self.per_example, weights if self._is_whole else weights * (self.n_known > 0)

    def _pooled(self, weights: np.ndarray) -> tuple[Counts, np.ndarray]:
        counts = Counts(*np.array([[weights @ count] for count in self.per_example]))
        return counts, (counts.cells > 0) * 1.0

    def _by_label(self, weights: np.ndarray) -> tuple[Counts, np.ndarray]:
        n_labels, sums = self.known.shape[1], []
        for cells in self._positives:
            rows = cells // n_labels
            sums.append(np.bincount(cells - rows * n_labels, weights[rows], n_labels) * 1.0)
        known = np.full(n_labels, weights.sum()) if self._is_whole else weights @ self.known
        return Counts._make([*sums, known]), (known > 0) * 1.0


_AGGREGATIONS = {"example": Outcome._by_example, "micro": Outcome._pooled, "macro": Outcome._by_label}


def _frozen(weights: np.ndarray) -> np.ndarray:
    weights.flags.writeable = False
    return weights


def defined_mean(values: np.ndarray, weights: np.ndarray) -> float:
    """Return the weighted mean of the values that are not NaN, and NaN if there are none."""
    weighted = (weights * values).sum()
    if math.isnan(weighted):
        defined = ~np.isnan(values)
        weights = weights[defined]
        weighted = (weights * values[defined]).sum()
    total = weights.sum()
    return float(weighted / total) if total > 0 else np.nan


def ratio(numerator: np.ndarray, denominator: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    quotients = np.empty(numerator.shape)
    quotients.fill(otherwise)
    return np.divide(numerator, denominator, out=quotients, where=denominator > 0)


def label_names_of(values: Any) -> list[str] | None:
    """Return the label names of a Dataset or DataFrame, and None for an array."""
    names = getattr(values, "label_names", getattr(values, "columns", None))
    return None if names is None else list(map(str, names))


def label_order(given: list[str] | None, wanted: list[str] | None) -> list[int] | None:
    """Return where each wanted label is among the given ones, or None if only positions can match them."""
    if given is None or wanted is None or given == wanted:
        return None
    position = {name: index for index, name in enumerate(given)}
    if len(position) == len(given) == len(wanted) and position.keys() == set(wanted):
        return [position[name] for name in wanted]
    if position.keys().isdisjoint(wanted) or _are_numbered(given) or _are_numbered(wanted):
        return None
    unmatched = sorted(position.keys() ^ set(wanted)) or [name for name in position if given.count(name) > 1]
    raise ValueError(
        f"The true and the predicted labels do not match by name: {listing(map(repr, unmatched))}."
    )


def _are_numbered(names: list[str]) -> bool:
    """Tell whether these are the names that pandas or a model makes up for unnamed columns."""
    return [name.removeprefix("y") for name in names] == list(map(str, range(len(names))))


def _matrix(values: Any, what: str) -> np.ndarray:
    values = values.Y if hasattr(values, "label_names") and hasattr(values, "Y") else values
    try:
        if sparse.issparse(values):
            values = values.toarray()
        elif hasattr(values, "to_numpy"):
            values = values.astype(np.float64)  # turns pandas' NA into NaN
        matrix = np.asarray(values)
        if matrix.dtype.kind not in "biuf":
            matrix = matrix.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The {what} must be a matrix of numbers: {error}") from error
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(
            f"The {what} must have a row per example and a column per label, not shape {matrix.shape}."
        )
    return matrix
