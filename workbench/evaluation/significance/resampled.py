"""Two learners on one dataset: Nadeau and Bengio's corrected resampled t-test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from workbench.evaluation.fold_table import FoldTable, one_dataset
from workbench.evaluation.protocols import distinct_splits, split_means
from workbench.evaluation.quantities import quantity
from workbench.evaluation.significance.ranking import TIE_TOLERANCE
from workbench.evaluation.significance.statements import Verdict, check_alpha, p_text, regarding
from workbench.measures import Measure


def t_test(
    results: FoldTable,
    measure: str | Measure,
    first: str,
    second: str,
    dataset: str | None = None,
    *,
    lower_is_better: bool | None = None,
) -> "ResampledTTest":
    """Run `corrected_t_test` on two learners' folds, which must be the same folds.

    A split counts once: the runs that repeat it, perhaps with other seeds, are averaged.

    `dataset` is needed if the results hold several, and `lower_is_better` only for a measure that another
    program recorded under a name of its own.
    """
    dataset = one_dataset(results, dataset)
    pairs = results.paired(dataset, first, second)
    values = [results.values(measure, dataset, learner) for learner in (first, second)]
    shown = quantity(measure, lower_is_better)
    n_test = np.array([a.n_test or b.n_test for a, b in pairs], dtype=np.float64)
    n_train = np.array([a.n_train or b.n_train for a, b in pairs], dtype=np.float64)
    if np.isnan(n_test + n_train).any():
        raise ValueError(
            "The sizes of the training and test sets are not recorded. "
            "Pass the folds' values and `test_to_train` to `corrected_t_test`."
        )
    splits = min((distinct_splits(folds) for folds in zip(*pairs, strict=True)), key=len)
    if all(fold.test_rows is None for fold in pairs[0]):
        splits = min(splits, _splits_by_scores([fold.run for fold, _ in pairs], values), key=len)
    return corrected_t_test(
        split_means(values[0], splits),
        split_means(values[1], splits),
        float(split_means(n_test, splits).mean() / split_means(n_train, splits).mean()),
        shown.lower_is_better,
        names=(first, second),
        title=f"{shown.title} on {dataset}",
    )


def _splits_by_scores(runs: list[int], values: list[np.ndarray]) -> list[list[int]]:
    """Another program's file names no rows. If all runs gave the same scores, they were the same splits."""
    positions = [np.flatnonzero(np.equal(runs, run)).tolist() for run in dict.fromkeys(runs)]
    if all(np.array_equal(own[run], own[positions[0]]) for own in values for run in positions):
        return list(map(list, zip(*positions, strict=True)))
    return [[position] for position in range(len(runs))]


def corrected_t_test(
    first: ArrayLike,
    second: ArrayLike,
    test_to_train: float,
    lower_is_better: bool | None = None,
    *,
    names: tuple[str, str] = ("the first learner", "the second learner"),
    title: str = "",
) -> "ResampledTTest":
    """Test whether two learners differ on one dataset, allowing for the overlap of training sets.

    Parameters
    ----------
    first, second : array-like of shape (n_folds,)
        Each learner's score on the same folds, of all runs. Give a split that was repeated only once.
    test_to_train : float
        The size of a test set over that of a training set: 1/9 for 10-fold cross-validation.
    lower_is_better : bool, optional
        True for a loss, False for a score such as F1. Without it, the verdict names no winner.
    names, title : optional
        The names of the learners and of the measure, for the verdict.
    """
    a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    if a.ndim != 1 or a.shape != b.shape or not np.isfinite(a + b).all():
        raise ValueError("Both learners need one finite score on each of the same folds.")
    if len(a) < 2:
        raise ValueError("One split is too few for any test, however often it is repeated: cross-validate.")
    if not 0 < test_to_train < np.inf:
        raise ValueError(f"test_to_train must be positive, not {test_to_train!r}.")
    noise = TIE_TOLERANCE * np.abs([a, b]).max()
    difference = float(np.mean(a - b))
    error = float(np.sqrt((1 / len(a) + test_to_train) * np.var(a - b, ddof=1)))
    if error > noise:
        statistic = difference / error
    else:
        statistic = float(np.copysign(np.inf, difference)) if abs(difference) > noise else 0.0
    p_value = float(2 * stats.t.sf(abs(statistic), len(a) - 1))
    return ResampledTTest(difference, error, statistic, len(a) - 1, p_value, lower_is_better, names, title)


@dataclass(frozen=True, eq=False, repr=False)
class ResampledTTest(Verdict):
    """The outcome of `t_test`. `difference` is the first learner's mean minus the second's."""

    difference: float
    standard_error: float
    statistic: float
    degrees_of_freedom: int
    p_value: float
    lower_is_better: bool | None
    names: tuple[str, str]
    title: str = ""

    def is_significant(self, alpha: float = 0.05) -> bool:
        check_alpha(alpha)
        return self.p_value < alpha

    def interval(self, alpha: float = 0.05) -> tuple[float, float]:
        """Return the confidence interval of `difference` at the level 1 - alpha."""
        check_alpha(alpha)
        margin = float(stats.t.isf(alpha / 2, self.degrees_of_freedom)) * self.standard_error
        return self.difference - margin, self.difference + margin

    def verdict(self, alpha: float = 0.05) -> str:
        p_value = f"p = {p_text(self.p_value, alpha)}"
        if np.isinf(self.statistic):
            p_value += " because the difference is the same on each"
        test = f"corrected resampled t-test over {self.degrees_of_freedom + 1} folds, {p_value}"
        where = f"{regarding(self.title)} at α = {alpha:g} ({test})."
        if not self.is_significant(alpha):
            return f"There is no significant difference between {' and '.join(self.names)}{where}"
        if self.lower_is_better is None:
            low, high = self.names if self.difference < 0 else self.names[::-1]
            return f"The difference is significant: {low} has lower values than {high}{where}"
        better, worse = self.names if (self.difference < 0) == self.lower_is_better else self.names[::-1]
        return f"The difference is significant: {better} beats {worse}{where}"

    def _details(self, alpha: float) -> tuple[pd.DataFrame, str]:
        low, high = self.interval(alpha)
        row = {
            "Difference": self.difference,
            f"{100 * (1 - alpha):g}% interval": f"{low:.3g} to {high:.3g}",
            "t": self.statistic,
            "Degrees of freedom": self.degrees_of_freedom,
        }
        return pd.DataFrame([row]), f"The difference is {' minus '.join(self.names)}."
