"""Chapter 8: gradient-based label binning (GBLB), and whether it only makes up for steps that overshoot."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

import workbench as wb
from workbench.data import Dataset
from workbench.experiments.results import Results
from workbench.thesis.claims import Claim, SideBySide, always, listed, mostly, printed, scores_beside
from workbench.thesis.drawing import draw_points, panels
from workbench.thesis.study import AS_PUBLISHED, Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHARES = {"32%": 0.32, "16%": 0.16, "8%": 0.08, "4%": 0.04}
BINNED = [*SHARES, "2 bins"]
PLAIN, DAMPED, DIAGONAL, DEFAULT = "No GBLB", "No GBLB, damped", "diagonal rating", "our default"
# Where the thesis finds that the learner without GBLB does badly.
POOR = ("eurlex-sm", "reuters-k500", "bibtex", "yahoo-social", "yahoo-science", "yahoo-reference", "medical")


class LabelBinning(Reproduction):
    """Tables 8.1 and 8.2, and Figures 8.2 and 8.3. Run it on an idle machine."""

    name = "label-binning"
    title = "Chapter 8: label binning"
    full_core_hours = 100
    setups: ClassVar = {
        "full": {
            "datasets": tuple(printed("table-8.1").index),
            "examples": "all",
            "folds": 10,
            "folds_run": 10,
            "rules": 5000,
        },
        "laptop": {"datasets": ("birds", "enron", "medical", "slashdot"), "folds_run": 3, "rules": 1500},
        "smoke": {"datasets": ("yeast",), "examples": 60, "folds_run": 2, "rules": 4},
    }
    departures = (
        "Seconds depend on the machine, so Table 8.1 is compared by its speed-ups.",
        f'"{DAMPED}", "{DIAGONAL}" and "{DEFAULT}" (`wb.Boomer(loss="example-wise")`) are our additions.',
        "The core has no timers, so Figure 8.3 is an estimate. The time for all else is that of a search "
        "that rates the same thresholds by the Hessian's diagonal, scaled to as many conditions. The rest "
        "counts as evaluation, and includes summing the Hessians.",
    )

    def learners(self, data: Dataset) -> dict[str, Any]:
        """Shares that come to one bin per sign are left out, as in the thesis."""

        def boomer(loss: str = "example-wise", **settings: Any) -> Any:
            shared = {"n_rules": self.setup["rules"], "instance_sampling": "with-replacement"}
            return wb.Boomer(loss, **AS_PUBLISHED | shared | settings)

        shares = {name: share for name, share in SHARES.items() if share * data.n_labels > 1}
        return {
            "Label-wise": boomer("label-wise"),
            PLAIN: boomer(),
            **{name: boomer(label_bins=share) for name, share in shares.items()},
            "2 bins": boomer(label_bins=2),
            DAMPED: boomer(damping=True),
            DIAGONAL: boomer(search="fast", feature_bins=10**9, min_gain=0, damping=True),
            DEFAULT: wb.Boomer("example-wise", n_rules=self.setup["rules"]),
        }

    @cached_property
    def results(self) -> Results:
        return self.compare(self.learners, timed=True)

    def table_8_1(self) -> SideBySide:
        published, seconds = printed("table-8.1"), self._means("fit_time")
        theirs = published[BINNED].rdiv(published[PLAIN], axis="index")
        ours = seconds[[*BINNED, DEFAULT]].rdiv(seconds[PLAIN], axis="index")
        ours.insert(0, f"{PLAIN}, seconds", seconds[PLAIN])
        return SideBySide("Table 8.1, speed-up", theirs, ours)

    def table_8_2(self) -> SideBySide:
        return scores_beside(
            "Table 8.2", "table-8.2", self.results, columns=["Label-wise", PLAIN, *BINNED, DAMPED, DEFAULT]
        )

    def figure_8_2(self) -> "Figure":
        sources = {
            "Published": (
                printed("table-8.1"),
                printed("table-8.2", "measure", "dataset").loc["subset_01_loss"],
            ),
            "Measured": (self._means("fit_time"), self._means("subset_01_loss")),
        }
        figure, axes = panels(1, 2, 5.4, 4.2)
        for (title, tables), ax in zip(sources.items(), axes, strict=True):
            points = pd.concat([table[PLAIN] / _at_4_percent(table) for table in tables], axis="columns")
            labels = {"xlabel": "Time without GBLB / at 4%", "ylabel": "Subset 0/1 loss without GBLB / at 4%"}
            draw_points(ax, {title: points}, 1, "x", title=title, **labels)
            ax.axvline(1, color="black", linewidth=1)
            ax.margins(0.15, 0.35)
            for place, (name, point) in enumerate(points.iloc[points.iloc[:, 0].argsort()].iterrows()):
                side = "top" if place % 2 else "bottom"
                ax.text(
                    point.iloc[0], point.iloc[1], f"  {name}  ", size=7, rotation=90, ha="center", va=side
                )
        return figure

    def figure_8_3(self) -> "Figure":
        parts = self._time_by_part()
        figure, (ax,) = panels(1, 1, 7.5, 1.2 + 0.3 * len(parts))
        names = [f"{dataset}, {learner}" for dataset, learner in parts.index]
        ax.barh(names, parts.other, color="#BBBBBB", label="All else")
        ax.barh(names, parts.evaluation, left=parts.other, color="#0072B2", label="Evaluating candidates")
        ax.set(xlabel="Estimated share of the time without GBLB (%)", yinverted=True)
        figure.legend(loc="outside upper right", ncols=2, frameon=False)
        return figure

    def against_published(self) -> list[SideBySide]:
        return [self.table_8_1(), self.table_8_2()]

    def _means(self, measure: str) -> pd.DataFrame:
        table = self.results.table(measure, strict=False)
        return table.reindex(columns=table.columns.union(BINNED, sort=False))

    def _time_by_part(self) -> pd.DataFrame:
        seconds, searches = self._means("fit_time"), self._means("n_conditions") + self._means("n_rules")
        rows = {}
        for name, pick in {PLAIN: lambda table: table[PLAIN], "4%": _at_4_percent}.items():
            other = np.minimum(pick(seconds), seconds[DIAGONAL] * pick(searches) / searches[DIAGONAL])
            parts = pd.DataFrame({"other": other, "evaluation": pick(seconds) - other})
            rows[name] = 100 * parts.div(seconds[PLAIN], axis="index")
        return pd.concat(rows).swaplevel().sort_index(ascending=[True, False])

    def _claims(self) -> Iterator[Claim]:
        speedups, losses = self.table_8_1().measured[BINNED], 100 * self._means("subset_01_loss")
        yield always("Some number of bins always shortens training.", speedups.max(axis="columns") > 1)
        yield mostly("Fewer bins tend to be faster: 2 bins beat 32%.", speedups["2 bins"] > speedups["32%"])
        at_4 = _at_4_percent(speedups)
        statement = "At 4%, training is about five times faster on average (at least four)."
        yield Claim(statement, bool(at_4.mean() >= 4), f"mean {at_4.mean():.2f}: {listed(at_4)}")
        evaluation = self._time_by_part().evaluation.unstack()
        yield always("GBLB shortens the evaluation of candidates.", evaluation["4%"] < evaluation[PLAIN])
        poor, others = losses[losses.index.isin(POOR)], losses[~losses.index.isin(POOR)]
        worst, unit = losses[BINNED].max(axis="columns"), "of those datasets"
        yield always(
            "On the seven datasets where the thesis's No GBLB does badly, every number of bins beats it.",
            worst[poor.index] < poor[PLAIN],
            unit,
        )
        yield always("Elsewhere GBLB keeps up (within 2 points).", worst[others.index] < others[PLAIN] + 2)
        complete = len(losses) >= len(self.setups["full"]["datasets"])
        for part, alpha, differs, text in (
            (poor, 0.01, True, "On the seven"),
            (others, 0.1, False, "Elsewhere"),
        ):
            statement = f"{text}, Friedman's test finds {'a' if differs else 'no'} difference at {alpha}."
            table = part[[PLAIN, *BINNED]].apply(lambda column, part=part: column.fillna(part["2 bins"]))
            p = wb.friedman(table, lower_is_better=True, correct_ties=False).p_value if complete else None
            evidence = "it needs all fifteen datasets" if p is None else f"p = {p:.4f}"
            yield Claim(statement, None if p is None else bool(p < alpha) == differs, evidence)
        yield self._claim_on_damping(poor.assign(binned=_at_4_percent(poor)))

    def _claim_on_damping(self, poor: pd.DataFrame) -> Claim:
        statement = "Beyond the thesis: damping the step closes at least half of No GBLB's gap there."
        behind = poor[poor[PLAIN] > poor.binned]
        if behind.empty:
            return Claim(statement, None, "No GBLB is not behind on any of those datasets that were run")
        closes = behind[PLAIN] - behind[DAMPED] >= (behind[PLAIN] - behind.binned) / 2
        rows = behind[[PLAIN, DAMPED, "binned"]].set_axis(["undamped", "damped", "4%"], axis="columns")
        evidence = "; ".join(f"{name}: {listed(row)}" for name, row in rows.iterrows())
        return Claim(statement, bool(closes.all()), f"subset 0/1 loss on {evidence}")


def _at_4_percent(table: pd.DataFrame) -> pd.Series:
    """With up to 25 labels, 4% is two bins."""
    return table["4%"].fillna(table["2 bins"])
