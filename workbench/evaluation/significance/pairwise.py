"""Two learners at a time, over datasets: wins, ties and losses, and Wilcoxon's signed-rank test."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from workbench.evaluation.origin import described
from workbench.evaluation.significance.ranking import TIE_TOLERANCE, independent, ranks, testable, tied_ranks
from workbench.evaluation.significance.statements import Verdict, check_alpha, in_words, p_text, regarding

_MAX_EXACT = 100  # datasets


def wins_ties_losses(
    table: pd.DataFrame, lower_is_better: bool | None = None, *, control: str | None = None
) -> pd.DataFrame:
    """Count the datasets on which `first` beats, ties with and loses to `second`, for each pair.

    With a `control`, only that learner is held against each of the others.
    """
    ranked = ranks(independent(table), lower_is_better)
    rows = []
    for first, second in _pairs(ranked.columns, control):
        lead = ranked[second].to_numpy() - ranked[first].to_numpy()
        rows.append((first, second, (lead > 0).sum(), (lead == 0).sum(), (lead < 0).sum()))
    return pd.DataFrame(rows, columns=["first", "second", "wins", "ties", "losses"])


def wilcoxon(
    table: pd.DataFrame, lower_is_better: bool | None = None, *, control: str | None = None, title: str = ""
) -> "WilcoxonTest":
    """Run the two-sided signed-rank test on pairs of learners, with Holm's correction.

    Unlike in Nemenyi's test, a pair's statistic does not depend on the other learners.

    Parameters
    ----------
    table : DataFrame
        A row per dataset and a column per learner, as from `results.table(measure)`.
    lower_is_better : bool, optional
        True for a loss, False for a score such as F1. Only a table from `results.table` knows it itself.
    control : str, optional
        Test only this learner against each of the others. Fewer tests need less correction, but the
        control must be chosen before seeing the scores.
    title : str, optional
        The measure's name, for the verdict.
    """
    table = testable(table)
    shown = described(table, lower_is_better, title)
    losses = table * (1 if shown.lower_is_better else -1)
    pairs = wins_ties_losses(losses, True, control=control)
    outcomes = [
        _signed_rank_test(losses[first].to_numpy(), losses[second].to_numpy())
        for first, second in zip(pairs["first"], pairs["second"], strict=True)
    ]
    pairs[["rank_sum_first", "rank_sum_second", "p_value"]] = outcomes
    pairs["p_holm"] = holm(pairs["p_value"])
    return WilcoxonTest(pairs, len(losses), "exact" if len(losses) <= _MAX_EXACT else "normal", shown.title)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Adjust p-values for multiple tests by Holm's step-down method."""
    raw = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)


@dataclass(frozen=True, eq=False, repr=False)
class WilcoxonTest(Verdict):
    """The outcome of `wilcoxon`.

    Attributes
    ----------
    pairs : DataFrame
        A row per pair: `first`, `second`; the first one's `wins`, `ties` and `losses`; the rank sums in
        favour of each; `p_value`; and `p_holm`, the one to report.
    method : {"exact", "normal"}
        Where the p-values came from. They are exact for up to 100 datasets.
    """

    pairs: pd.DataFrame
    n_datasets: int
    method: str
    title: str = ""

    def significant(self, alpha: float = 0.05) -> list[tuple[str, str]]:
        """Return the pairs that differ, each as (better, worse), the clearest first."""
        check_alpha(alpha)
        found = self.pairs[self.pairs["p_holm"] < alpha].sort_values("p_value", kind="stable")
        return [
            (row.first, row.second) if row.rank_sum_first > row.rank_sum_second else (row.second, row.first)
            for row in found.itertuples()
        ]

    def verdict(self, alpha: float = 0.05) -> str:
        source = "exact p-values" if self.method == "exact" else "normal approximation"
        test = f"at α = {alpha:g} (Wilcoxon signed-rank test with Holm's correction, {source})"
        where = f"{regarding(self.title)} over {self.n_datasets} datasets {test}"
        if found := [f"{better} beats {worse}" for better, worse in self.significant(alpha)]:
            return f"{in_words(found)}{where}."
        needed = int(np.log2(len(self.pairs) / alpha)) + 2  # winning on all of n datasets gives p = 2 / 2^n
        if self.n_datasets < needed:
            return f"{self.n_datasets} datasets are too few for any pair to differ {test}: it takes {needed}."
        return f"No pair of learners differs significantly{where}."

    def _details(self, alpha: float) -> tuple[pd.DataFrame, str]:
        pairs = self.pairs.sort_values("p_value", kind="stable")
        shown = pairs[["first", "second", "wins", "ties", "losses"]].rename(columns=str.capitalize)
        shown["p"] = [p_text(p, alpha) for p in pairs["p_value"]]
        shown["p (Holm)"] = [p_text(p, alpha) for p in pairs["p_holm"]]
        return shown, "Wins and losses are those of the first learner."


def _pairs(learners: pd.Index, control: str | None) -> list[tuple[str, str]]:
    if control is None:
        return list(combinations(learners, 2))
    if control not in learners:
        raise ValueError(f"The control {control!r} is not among the learners {learners.tolist()}.")
    return [(control, other) for other in learners if other != control]


def _signed_rank_test(first: np.ndarray, second: np.ndarray) -> tuple[float, float, float]:
    """Return the rank sums in favour of each, and the p-value. Datasets with equal losses are left out."""
    lead, tolerance = second - first, TIE_TOLERANCE * np.maximum(np.abs(first), np.abs(second))
    differs = np.abs(lead) > tolerance
    if not differs.any():
        return 0.0, 0.0, 1.0
    signed = np.sign(lead[differs]) * tied_ranks(np.abs(lead[differs]), tolerance[differs])
    won, lost = float(signed[signed > 0].sum()), float(abs(signed[signed < 0].sum()))
    if len(lead) > _MAX_EXACT:
        return won, lost, float(stats.wilcoxon(signed, method="asymptotic").pvalue)
    # scipy's exact distribution assumes that there are no tied ranks, so build it from the ranks at hand.
    doubled = np.rint(2 * np.abs(signed)).astype(int)
    chances = np.zeros(doubled.sum() + 1)
    chances[0] = 1
    for rank in doubled:
        chances = (chances + np.roll(chances, rank)) / 2
    return won, lost, min(1.0, 2 * float(chances[: round(2 * min(won, lost)) + 1].sum()))
