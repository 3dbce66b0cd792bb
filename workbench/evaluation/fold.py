"""What is kept of one learner on one test fold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from workbench.common.study_file import StudyFile

# Columns of `Results.scores` that describe a fit rather than the quality of its predictions.
COSTS = (
    "fit_time",
    "predict_time",
    "fit_cpu_time",
    "predict_cpu_time",
    "n_rules",
    "n_conditions",
    "model_bytes",
)


class Reported(NamedTuple):
    """Where a score was published.

    Attributes
    ----------
    source : str
    deviations : mapping of str to float
        The standard deviations that it prints, by measure.
    assumptions : mapping of str to tuple of str
        By measure, what was taken for granted in reading it, and is checked when it joins other results.
    """

    source: str
    deviations: Mapping[str, float]
    assumptions: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False, repr=False)
class Fold:
    """One learner's outcome on one test fold. Whatever is unknown is None.

    Attributes
    ----------
    dataset, learner : str
    run, fold : int
        Both count from 1.
    test_rows : ndarray of shape (n_test,)
        Positions of the test examples in the dataset.
    truth, predictions : ndarray of shape (n_test, n_labels)
        0 or 1; a missing true label is NaN.
    scores : ndarray of shape (n_test, n_labels)
        Higher means more likely relevant.
    scores_are_probabilities : bool
        False for margins and vote counts, which rank labels but have no log loss.
    n_train, n_test : int
    fit_time, predict_time : float
        Seconds of wall-clock time.
    fit_cpu_time, predict_cpu_time : float
        Seconds of processor time, summed over threads and child processes such as Java.
    n_rules, n_conditions, model_bytes : int
        The size of the model: the first two for rule learners, the last as pickled.
    model_json : str
        A rule learner's model as the text of a model file, with `keep_models`. `Results.models` reads it.
    first_rules : mapping of str to list
        On the first fold, some columns of `RuleQuality.to_frame` for a rule learner's first rules.
    recorded : mapping of str to float
        Measures that another program computed. They are used when there are no predictions.
    reported : Reported
        Set if this is no fold, but a paper's result on the whole dataset. It is never paired with a fold.
    parameters, versions : mapping
        The learner's parameters as plain data, and the versions of the packages behind it.
    chosen : mapping
        The values that tuning picked from a grid.
    seed : int
        What the learner's unset `random_state` parameters were derived from.
    random_state : int
        The seed of the whole comparison, from which the folds and `seed` were derived.
    stratification : str
        How the folds were balanced: "iterative", "labelset" or "none". None for folds that were given.
    data_id : str
        A digest of the whole dataset.
    split_id : str
        Equal only for equal training and test rows. It lets folds be paired when `test_rows` is unknown.
    protocol : str
        How the dataset was split, in words such as "10 folds". Only equal protocols are ranked together.
    duplicate_share : float
        The share of test examples whose features also occur in the training set.
    missing_labels : str
        What the learner did about missing training labels, in words. None if none were missing.
    bootstrap : bool
        Whether this is an iteration of bootstrap bias corrected cross-validation, not a fold.
    tested_in : ndarray of shape (n_test,)
        For such an iteration, the fold whose model scored each example.
    study : StudyFile
        The description of the comparison that asked for this fold.
    error, traceback : str
        Why the learner failed.
    """

    dataset: str
    learner: str
    run: int = 1
    fold: int = 1
    test_rows: np.ndarray | None = None
    truth: np.ndarray | None = None
    predictions: np.ndarray | None = None
    scores: np.ndarray | None = None
    scores_are_probabilities: bool = True
    label_names: tuple[str, ...] | None = None
    n_train: int | None = None
    n_test: int | None = None
    fit_time: float | None = None
    predict_time: float | None = None
    fit_cpu_time: float | None = None
    predict_cpu_time: float | None = None
    n_rules: int | None = None
    n_conditions: int | None = None
    model_bytes: int | None = None
    model_json: str | None = None
    first_rules: Mapping[str, list[Any]] | None = None
    recorded: Mapping[str, float] = field(default_factory=dict)
    reported: Reported | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    chosen: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    random_state: int | None = None
    stratification: str | None = None
    data_id: str | None = None
    split_id: str | None = None
    protocol: str | None = None
    duplicate_share: float | None = None
    missing_labels: str | None = None
    bootstrap: bool = False
    tested_in: np.ndarray | None = None
    error: str | None = None
    traceback: str | None = None
    study: StudyFile | None = None

    def __post_init__(self) -> None:
        shapes = {np.shape(part) for part in (self.truth, self.predictions, self.scores) if part is not None}
        if len(shapes) > 1 or any(len(shape) != 2 for shape in shapes):
            raise ValueError(f"{self}: truth, predictions and scores must be matrices of one shape.")
        if self.n_test is None and self.truth is not None:
            object.__setattr__(self, "n_test", len(self.truth))

    @cached_property
    def test_set(self) -> bytes | str | None:
        """Equal for folds that test on the same rows, in any order; None if that is not known."""
        return self.split_id if self.test_rows is None else np.sort(self.test_rows).astype(np.int64).tobytes()

    def __str__(self) -> str:
        return f"{self.learner!r} on {self.dataset!r}, run {self.run}, fold {self.fold}"

    def __repr__(self) -> str:
        return f"<Fold: {self}{', failed' if self.error else ''}>"
