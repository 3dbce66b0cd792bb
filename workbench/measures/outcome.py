"""Predictions beside the truth, checked once, with the counts that several measures share."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from workbench.common.listing import listing

Average = Literal["micro", "macro", "example"]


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
        if not np.isnan(labels[~self.known]).all():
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
        if np.isnan(matrix).any(where=self.known):
            raise ValueError(f"The {what} contain NaN.")
        return matrix if self.known.all() else np.where(self.known, matrix, 0)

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
        return what == "scores" or bool(self._scores.min() >= 0 and self._scores.max() <= 1)

    def weights(self, sample_weight: ArrayLike | None) -> np.ndarray:
        """Return one checked weight per example."""
        if sample_weight is None:
            return np.ones(len(self.known))
        weights = np.asarray(sample_weight, dtype=np.float64)
        if weights.shape != (len(self.known),) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(f"sample_weight must hold {len(self.known)} finite numbers, none negative.")
        return weights

    @cached_property
    def _per_cell(self) -> Counts:
        predicted = self.predicted
        return Counts(
            self.relevant & predicted, self.irrelevant & predicted, self.relevant & ~predicted, self.known
        )

    @cached_property
    def per_example(self) -> Counts:
        return Counts(*(cells.sum(axis=1, dtype=np.float64) for cells in self._per_cell))

    @cached_property
    def _by_label(self) -> list[sparse.csr_array]:
        """TP, FP and FN are rare cells, so a weighted sum over sparse rows is the quick one."""
        return [sparse.csr_array(cells.T, dtype=np.float64) for cells in self._per_cell[:3]]

    def counts(self, average: Average, weights: np.ndarray) -> tuple[Counts, np.ndarray]:
        """Aggregate as in (3.11) to (3.13). Also returns what each confusion matrix weighs in the mean."""
        if average == "example":
            return self.per_example, weights * (self.per_example.cells > 0)
        if average == "micro":
            counts = Counts(*(np.atleast_1d(weights @ count) for count in self.per_example))
        else:
            tp, fp, fn = (cells @ weights for cells in self._by_label)
            cells = np.full(len(tp), weights.sum()) if self.known.all() else weights @ self.known
            counts = Counts(tp, fp, fn, cells)
        return counts, (counts.cells > 0).astype(np.float64)


def defined_mean(values: np.ndarray, weights: np.ndarray) -> float:
    """Return the weighted mean of the values that are not NaN, and NaN if there are none."""
    defined = ~np.isnan(values)
    total = weights[defined].sum()
    return float((weights[defined] * values[defined]).sum() / total) if total > 0 else np.nan


def ratio(numerator: np.ndarray, denominator: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.full(numerator.shape, otherwise), where=denominator > 0)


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
