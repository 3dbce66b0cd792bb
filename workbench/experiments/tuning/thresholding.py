"""Choosing a learner's thresholds without peeking at the test rows."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

import numpy as np
from sklearn.base import clone

from workbench import measures
from workbench.common.cancelling import raise_if_cancelled
from workbench.common.seeding import seeded
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import count_units, is_count, split
from workbench.data.tables.words import with_shared_words
from workbench.experiments import fitting
from workbench.experiments.tuning.wrapper import Wrapper
from workbench.learners.thresholds import cardinality_threshold, label_thresholds, tuned_threshold
from workbench.measures import Measure

Method = Literal["single", "per-label", "cardinality"]


@dataclass(eq=False, repr=False)
class Thresholded(Wrapper):
    """A learner that predicts the labels whose scores lie above thresholds chosen on its training data.

    The training examples are scored by cross-validation, which keeps groups whole. The thresholds are chosen
    on those scores, with the examples' weights and known labels, and the learner is then fitted on all
    examples. `predict_proba` and `decision_function` stay the learner's own.

    Parameters
    ----------
    estimator : estimator
        Any that has `predict_proba`, or else `decision_function`.
    measure : str or Measure, default="micro_f1"
        What to optimise. "cardinality" has no use for it.
    method : {"single", "per-label", "cardinality"}, default="single"
        One tuned threshold; one for each label, which suits macro averages; or the one at which as many
        labels are predicted as are relevant. Under "per-label", those with fewer than five relevant examples
        keep the single one.
    folds : int or splitter, default=5
        The inner folds. Each costs a fit.
    random_state : int, optional
        Seeds the inner folds, and the learner if it is unseeded.

    Attributes
    ----------
    thresholds_ : ndarray of shape (n_labels,)
    estimator_ : estimator
        Fitted on all of the training data.

    Examples
    --------
    >>> import workbench as wb
    >>> model = wb.Thresholded(wb.baselines.MLkNN(), random_state=0).fit(wb.load("yeast", split="train"))
    >>> bool(model.thresholds_[0] < 0.5)
    True
    """

    estimator: Any
    measure: str | Measure = "micro_f1"
    _: KW_ONLY
    method: Method = "single"
    folds: Any = 5
    random_state: int | None = None

    def predict(self, X: Any) -> np.ndarray:
        """Return 1 where a label's score is above its threshold."""
        features, shape = self._inputs(X)
        scores = _scores(self.estimator_, features, shape)
        return self._like_target((scores > self.thresholds_).astype(np.int64))

    def _check_parameters(self) -> None:
        if self.method not in get_args(Method):
            raise ValueError(f"Thresholded: method must be one of {get_args(Method)}, not {self.method!r}.")
        if (measure := measures.get(self.measure)).needs != "predictions":
            raise ValueError(f"{measure.name} is a measure of {measure.needs}, which no threshold changes.")
        if isinstance(self.estimator, type) or not hasattr(self.estimator, "get_params"):
            raise ValueError(f"Thresholded needs a learner, such as wb.Boomer(), not {self.estimator!r}.")

    def _train(self, data: Dataset) -> None:
        model = self.estimator if self.random_state is None else seeded(self.estimator, self.random_state)
        usual = 0.5 if hasattr(model, "predict_proba") else 0.0
        if count_units(data) > 1:
            scores, rows = self._held_out_scores(model, data)
            thresholds = self._chosen(scores, data.Y[rows], data.weights[rows], usual)
        else:
            warnings.warn(f"One example or group cannot be split: the threshold stays {usual}.", stacklevel=3)
            thresholds = usual
        self.thresholds_ = np.full(data.n_labels, thresholds)
        self._fit_inner(clone(model), data)

    def _held_out_scores(self, model: Any, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores of each fold's held-out examples in turn, and which examples those are."""
        folds = min(self.folds, count_units(data)) if is_count(self.folds, 2) else self.folds
        parts, scores = split(data, folds, random_state=self._seed()), []
        for part in parts:
            raise_if_cancelled()
            train, held_out = with_shared_words(data.subset(part.train), data.subset(part.test))
            fitting.fit(fitted := clone(model), train)
            scores.append(_scores(fitted, fitting.inputs(fitted, held_out), held_out.Y.shape))
        return np.vstack(scores), np.concatenate([part.test for part in parts])

    def _chosen(self, scores: np.ndarray, Y: np.ndarray, weights: np.ndarray, usual: float) -> Any:
        if self.method == "cardinality":
            return cardinality_threshold(scores, Y, weights)
        measure = measures.get(self.measure)
        shared = tuned_threshold(measure, scores, Y, weights, usual)
        return shared if self.method == "single" else label_thresholds(measure, scores, Y, weights, shared)


def _scores(model: Any, X: Any, shape: tuple[int, ...]) -> np.ndarray:
    if (scores := fitting.checked_scores(model, X, shape)) is None:
        raise ValueError(
            f"Thresholded needs scores, but {type(model).__name__} has neither predict_proba nor "
            "decision_function."
        )
    return np.nan_to_num(scores, posinf=1e15, neginf=-1e15)  # a cut has to fit beyond them
