"""Two learners at a time, over datasets: wins, ties and losses, and Wilcoxon's signed-rank test."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from workbench.evaluation.origin import described
from workbench.evaluation.quantities import Quantity
from workbench.evaluation.scope import Scope
from workbench.evaluation.significance.ranking import (
    TIE_TOLERANCE,
    check_learner,
    independent,
    mean_ranks,
    ranks,
    testable,
    tied_ranks,
)
from workbench.evaluation.significance.statements import Verdict, check_alpha, in_words, p_text, regarding

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_EXACT = 100  # datasets


def wins_ties_losses(
    table: pd.DataFrame, lower_is_better: bool | None = None, *, control: str | None = None
) -> pd.DataFrame:
    """Count the datasets on which `first` beats, ties with and loses to `second`, for each pair.

    With a `control`, only that learner is held against each of the others.
    """
    table = independent(table)
    ranked, rows = _columns(ranks(table, lower_is_better)), []
    for first, second in _pairs(table, control):
        lead = ranked[second] - ranked[first]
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
    pairs, scores = wins_ties_losses(table, shown.lower_is_better, control=control), _columns(table)
    sign, compared = 1 if shown.lower_is_better else -1, _pairs(table, control)
    outcomes = [_signed_rank_test(sign * scores[first], sign * scores[second]) for first, second in compared]
    pairs[["rank_sum_first", "rank_sum_second", "p_value"]] = outcomes
    pairs["p_holm"] = holm(pairs["p_value"])
    pairs["difference"] = [np.mean(scores[first] - scores[second]) for first, second in compared]
    method, overall = (
        "exact" if len(table) <= _MAX_EXACT else "normal",
        mean_ranks(table, shown.lower_is_better),
    )
    return WilcoxonTest(pairs, len(table), method, shown.title, overall, Scope.of(table))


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
        favour of each; `p_value`; `p_holm`, the one to report; and the mean `difference`, first minus second.
    method : {"exact", "normal"}
        Where the p-values came from. They are exact for up to 100 datasets.
    mean_ranks : Series
    scope : Scope
        Which learners are reported, and what was left out.
    """

    pairs: pd.DataFrame
    n_datasets: int
    method: str
    title: str
    mean_ranks: pd.Series
    scope: Scope

    @property
    def order(self) -> list[str]:
        """The learners by mean rank, the best first."""
        return list(self.mean_ranks.sort_values(kind="stable").index)

    def significant(self, alpha: float = 0.05) -> list[tuple[str, str]]:
        """Return the pairs that differ, each as (better, worse), the clearest first."""
        check_alpha(alpha)
        found = self.pairs[self.pairs["p_holm"] < alpha].sort_values("p_value", kind="stable")
        return [
            (row.first, row.second) if row.rank_sum_first > row.rank_sum_second else (row.second, row.first)
            for row in found.itertuples()
        ]

    def groups(self, alpha: float = 0.05) -> list[list[str]]:
        """Return the diagram's bars: the longest runs of learners in `order` among which no pair differs."""
        check_alpha(alpha)
        differs, order, groups, last_end = self._square("p_holm", "p_holm") < alpha, self.order, [], 0
        for start in range(len(order)):
            end = max(last_end, start + 1)
            while end < len(order) and not differs[start:end, end].any():
                end += 1
            if end > last_end:
                groups.append(order[start:end])
            last_end = end
        return groups

    def plot(self, alpha: float = 0.05, ax: "Axes | None" = None) -> "Axes":
        """Draw the critical-difference diagram. Dotted lines join alike pairs that no bar can."""
        from workbench.plots.ranks import draw_diagram

        groups, caption = (
            self.groups(alpha),
            [f"Mean rank{regarding(self.title)} over {self.n_datasets} datasets"],
        )
        alike = self.pairs.loc[self.pairs["p_holm"] >= alpha, ["first", "second"]].to_numpy().tolist()
        if unjoined := [pair for pair in alike if not any({*pair} <= {*group} for group in groups)]:
            caption.append("The two ends of a dotted line do not differ significantly either.")
        overall = self.mean_ranks
        if odd := [pair for pair in self.significant(alpha) if overall[pair[0]] >= overall[pair[1]]]:
            pairs = "; ".join(" beats ".join(self.scope.labels(pair)) for pair in odd)
            caption.append(f"Despite the mean ranks, {pairs}.")
        title = f"Wilcoxon–Holm at α = {alpha:g}"
        return draw_diagram(self.mean_ranks, groups, self.scope, title, caption, ax, pairs=unjoined)

    def matrix(self, shown: Quantity, alpha: float = 0.05) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Hold each row's learner against each column's, both in `order`.

        Returns three matrices of text (difference; wins, ties and losses; p), the differences as shown, and
        where they are significant.
        """
        check_alpha(alpha)
        differences = shown.scale * self._square("difference", "difference", -1)
        p_values, wins, ties = (
            self._square("p_holm", "p_holm"),
            self._square("wins", "losses"),
            self._square("ties", "ties"),
        )
        texts = np.full((3, *differences.shape), "", dtype=object)
        for i, j in np.argwhere(~np.isnan(differences)):
            texts[:, i, j] = (
                f"{differences[i, j] + 0.0:+.{shown.digits}f}".replace("-", "−"),
                f"{wins[i, j]:g}/{ties[i, j]:g}/{wins[j, i]:g}",
                "<0.001" if p_values[i, j] < 0.001 <= alpha else p_text(p_values[i, j], alpha),
            )
        return texts, differences, p_values < alpha

    def matrix_caption(self, shown: Quantity, alpha: float) -> str:
        return (
            f"Row against column over {self.n_datasets} datasets; a "
            f"{'negative' if shown.lower_is_better else 'positive'} difference favours the row. "
            f"Bold: significant at α = {alpha:g}, by Wilcoxon's test with Holm's correction."
        )

    def _square(self, own: str, mirrored: str, sign: int = 1) -> np.ndarray:
        order = pd.Index(self.order)
        if len(self.pairs) < len(order) * (len(order) - 1) // 2:
            raise ValueError("This needs the tests of all pairs: leave out `control`.")
        first, second = (order.get_indexer(self.pairs[side]) for side in ("first", "second"))
        square = np.full((len(order), len(order)), np.nan)
        square[first, second], square[second, first] = self.pairs[own], sign * self.pairs[mirrored]
        return square

    def verdict(self, alpha: float = 0.05) -> str:
        return self._scoped(self._finding(alpha))

    def _finding(self, alpha: float) -> str:
        source = "exact p-values" if self.method == "exact" else "normal approximation"
        test = f"at α = {alpha:g} (Wilcoxon signed-rank test with Holm's correction, {source})"
        where = f"{regarding(self.title)} over {self.n_datasets} datasets {test}"
        if found := [" beats ".join(self.scope.labels(pair)) for pair in self.significant(alpha)]:
            return f"{in_words(found)}{where}."
        needed = int(np.log2(len(self.pairs) / alpha)) + 2  # winning on all of n datasets gives p = 2 / 2^n
        if self.n_datasets < needed:
            return f"{self.n_datasets} datasets are too few for any pair to differ {test}: it takes {needed}."
        return f"No pair of learners differs significantly{where}."

    def _details(self, alpha: float) -> tuple[pd.DataFrame, str]:
        pairs = self.pairs.sort_values("p_value", kind="stable")
        shown = pairs[["first", "second", "wins", "ties", "losses"]].rename(columns=str.capitalize)
        shown[["First", "Second"]] = shown[["First", "Second"]].map(self.scope.label)
        shown["p"] = [p_text(p, alpha) for p in pairs["p_value"]]
        shown["p (Holm)"] = [p_text(p, alpha) for p in pairs["p_holm"]]
        return shown, "Wins and losses are those of the first learner."


def _columns(table: pd.DataFrame) -> dict[str, np.ndarray]:
    return dict(zip(table.columns, table.to_numpy().T, strict=True))


def _pairs(table: pd.DataFrame, control: str | None) -> list[tuple[str, str]]:
    if control is None:
        return list(combinations(table.columns, 2))
    check_learner(table, control)
    return [(control, other) for other in table.columns if other != control]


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
        chances[rank:] += chances[:-rank]
        chances /= 2
    return won, lost, min(1.0, 2 * float(chances[: round(2 * min(won, lost)) + 1].sum()))
