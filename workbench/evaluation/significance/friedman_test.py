"""The Friedman test and Nemenyi's post-hoc test (section 3.4)."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from scipy import stats

from workbench.evaluation.origin import described
from workbench.evaluation.scope import Scope
from workbench.evaluation.significance.null_distribution import (
    N_SHUFFLES,
    chance_of_agreement,
    counted_p_value,
)
from workbench.evaluation.significance.ranking import ranks, testable
from workbench.evaluation.significance.statements import (
    Verdict,
    check_alpha,
    in_words,
    p_text,
    rank_text,
    regarding,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MANY_TIES = 0.75  # the share of the ranks' variance that ties have left
_SOURCES = {
    "exact": "exact",
    "permutation": f"from {N_SHUFFLES:,} random permutations",
    "iman-davenport": "from Iman and Davenport's F approximation",
}


def friedman(
    table: pd.DataFrame,
    lower_is_better: bool | None = None,
    *,
    method: Literal["auto", "iman-davenport", "permutation"] = "auto",
    correct_ties: bool = True,
    title: str = "",
) -> "FriedmanTest":
    """Test whether several learners differ over several datasets.

    Parameters
    ----------
    table : DataFrame
        A row per dataset and a column per learner, as from `results.table(measure)`.
    lower_is_better : bool, optional
        True for a loss, False for a score such as F1. Only a table from `results.table` knows it itself.
    method : {"auto", "iman-davenport", "permutation"}, default="auto"
        Where the p-value comes from. "permutation" counts all rankings, or a seeded sample when there are
        too many. "auto" does that where the F approximation is poor: for fewer than 8 datasets, and on up to
        50 for up to 5 learners or many ties. Choose "iman-davenport" to match a paper that always used it.
    correct_ties : bool, default=True
        False gives (3.21) as the thesis prints it, which understates the evidence when ranks are tied.
    title : str, optional
        The measure's name, for the verdict and the diagram.
    """
    if method not in ("auto", "iman-davenport", "permutation"):
        raise ValueError(f"method must be 'auto', 'iman-davenport' or 'permutation', not {method!r}.")
    table = testable(table)
    shown = described(table, lower_is_better, title)
    ranked = ranks(table, shown.lower_is_better)
    n_datasets, n_learners = ranked.shape
    # (3.21) is the share of the ranks' variance that lies between learners, which is 1 if all datasets agree.
    # Tied ranks vary less than 1, 2, ..., I do, and the correction divides by the variance that there is.
    centred = ranked.to_numpy() - (n_learners + 1) / 2
    untied = (n_learners**3 - n_learners) / 12
    variance = float(np.square(centred).sum()) / n_datasets if correct_ties else untied
    agreement = float(np.square(centred.mean(axis=0)).sum()) / variance if variance else 0.0
    f_statistic = (n_datasets - 1) * agreement / (1 - agreement) if agreement < 1 else np.inf
    degrees = (n_learners - 1, (n_learners - 1) * (n_datasets - 1))

    n_telling = centred.any(axis=1).sum()  # a dataset on which all learners tie tells nothing
    is_coarse = n_learners <= 5 or variance < _MANY_TIES * untied
    few = n_telling < 8 or (is_coarse and n_telling <= 50)
    if agreement == 1 and method != "iman-davenport":
        p_value, source = chance_of_agreement(n_datasets, centred[0]), "exact"
    elif method == "permutation" or (method == "auto" and few):
        p_value, source = counted_p_value(ranked.to_numpy())
    else:
        p_value, source = float(stats.f.sf(f_statistic, *degrees)), "iman-davenport"
    chi2 = n_datasets * (n_learners - 1) * agreement
    scope = Scope.of(table)
    return FriedmanTest(ranked, chi2, f_statistic, degrees, p_value, source, shown.title, correct_ties, scope)


@dataclass(frozen=True, eq=False, repr=False)
class FriedmanTest(Verdict):
    """The outcome of `friedman`.

    Attributes
    ----------
    ranks : DataFrame
        Each learner's rank on each dataset.
    chi2, f_statistic : float
        Friedman's statistic (3.21) and Iman and Davenport's (3.22), corrected for ties if `correct_ties`.
    degrees_of_freedom : tuple of int
        Those of `f_statistic`.
    p_value : float
    method : {"exact", "permutation", "iman-davenport"}
        Where `p_value` came from.
    scope : Scope
        Which learners are reported, and what was left out.
    """

    ranks: pd.DataFrame
    chi2: float
    f_statistic: float
    degrees_of_freedom: tuple[int, int]
    p_value: float
    method: str
    title: str
    correct_ties: bool
    scope: Scope

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """Each learner's mean rank, in the order of the table's columns. The best possible is 1."""
        return self.ranks.mean().rename("mean_rank")

    def is_significant(self, alpha: float = 0.05) -> bool:
        check_alpha(alpha)
        return self.p_value < alpha

    def critical_distance(self, alpha: float = 0.05) -> float:
        """Return the least difference in mean rank that Nemenyi's test finds significant (3.23)."""
        check_alpha(alpha)
        return _range_quantile(alpha, len(self.mean_ranks)) * self._rank_unit

    def nemenyi(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return a row per pair of learners, the widest gap first.

        It is a post-hoc test: no pair is `significant` unless the Friedman test is.
        """
        pairs = self._pairs(alpha)
        gaps, position = np.unique(pairs["rank_difference"], return_inverse=True)
        p_values = stats.studentized_range.sf(gaps / self._rank_unit, len(self.mean_ranks), np.inf)
        pairs.insert(3, "p_value", p_values[position])
        return pairs

    def groups(self, alpha: float = 0.05) -> list[list[str]]:
        """Return the largest sets of learners that cannot be told apart: the bars of the diagram."""
        order = self.mean_ranks.sort_values(kind="stable")
        ends = np.searchsorted(order, order + self._distance_needed(alpha))
        return [
            order.index[start:end].tolist()
            for start, end in enumerate(ends)
            if start == 0 or end > ends[start - 1]
        ]

    def plot(self, alpha: float = 0.05, ax: "Axes | None" = None) -> "Axes":
        """Draw the critical-difference diagram."""
        from workbench.plots.ranks import draw_diagram

        outcome = "" if self.is_significant(alpha) else ", not significant"
        caption = [
            f"Mean rank{regarding(self.title)} over {len(self.ranks)} datasets",
            f"Friedman p = {p_text(self.p_value, alpha)}{outcome}",
        ]
        distance = self.critical_distance(alpha)
        title = f"Critical distance {distance:.3f} at α = {alpha:g}"
        return draw_diagram(self.mean_ranks, self.groups(alpha), self.scope, title, caption, ax, distance)

    def verdict(self, alpha: float = 0.05) -> str:
        return self._scoped(self._finding(alpha))

    def _finding(self, alpha: float) -> str:
        n_datasets, n_learners = self.ranks.shape
        test = f"(Friedman test, p = {p_text(self.p_value, alpha)}, {_SOURCES[self.method]})"
        where = f"{regarding(self.title)} over {n_datasets} datasets at α = {alpha:g}"
        if self.is_significant(alpha):
            return f"The {n_learners} learners differ{where} {test}. {self._post_hoc(alpha)}"
        if chance_of_agreement(n_datasets, np.arange(n_learners)) >= alpha:
            return (
                f"{n_datasets} datasets are too few to tell {n_learners} learners apart at α = {alpha:g}, "
                f"whatever their scores {test}."
            )
        return f"The {n_learners} learners do not differ significantly{where} {test}."

    def _post_hoc(self, alpha: float) -> str:
        best = self.scope.labels(self.mean_ranks.index[self.mean_ranks == self.mean_ranks.min()])
        lead = f"{in_words(best)} {'ranks' if len(best) == 1 else 'rank'} best"
        behind = self.mean_ranks.sort_values(kind="stable") - self.mean_ranks.min()
        beaten = self.scope.labels(behind.index[behind >= self.critical_distance(alpha)])
        if not beaten:
            return f"{lead}, but Nemenyi's test separates no pair."
        return f"{lead}, by Nemenyi's test significantly ahead of {in_words(beaten)}."

    def _details(self, alpha: float) -> tuple[pd.DataFrame, str]:
        order = self.mean_ranks.sort_values(kind="stable")
        pairs = self._pairs(alpha).query("significant").sort_values("rank_difference", kind="stable")
        beaten = {name: in_words(self.scope.labels(rows["worse"])) for name, rows in pairs.groupby("better")}
        columns = {
            "Learner": self.scope.labels(order.index),
            "Mean rank": order.map(rank_text).to_numpy(),
            "Significantly ahead of": [beaten.get(name, "–") for name in order.index],
        }
        note = (
            f"χ² = {self.chi2:.3f}; F{self.degrees_of_freedom} = {self.f_statistic:.3f}, "
            f"{'corrected' if self.correct_ties else 'not corrected'} for ties; "
            f"critical distance {self.critical_distance(alpha):.3f}."
        )
        return pd.DataFrame(columns), note

    def _pairs(self, alpha: float) -> pd.DataFrame:
        order = self.mean_ranks.sort_values(kind="stable")
        rows = [(a, b, rank_b - rank_a) for (a, rank_a), (b, rank_b) in combinations(order.items(), 2)]
        pairs = pd.DataFrame(rows, columns=["better", "worse", "rank_difference"])
        pairs["significant"] = pairs["rank_difference"] >= self._distance_needed(alpha)
        return pairs.sort_values("rank_difference", ascending=False, kind="stable", ignore_index=True)

    def _distance_needed(self, alpha: float) -> float:
        return self.critical_distance(alpha) if self.is_significant(alpha) else np.inf

    @property
    def _rank_unit(self) -> float:
        """The difference in mean rank that makes a studentized range of 1."""
        n_datasets, n_learners = self.ranks.shape
        return float(np.sqrt(n_learners * (n_learners + 1) / (12 * n_datasets)))


@lru_cache(maxsize=256)
def _range_quantile(alpha: float, n_learners: int) -> float:
    return float(stats.studentized_range.isf(alpha, n_learners, np.inf))
