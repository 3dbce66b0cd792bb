"""Chapter 8: gradient-based label binning (GBLB)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

import workbench as wb
from workbench.data import Dataset
from workbench.thesis.claims import Claim, SideBySide, if_broad, listed, printed
from workbench.thesis.drawing import draw_points, panels
from workbench.thesis.estimating import Part
from workbench.thesis.speedups import (
    LEAST_SECONDS,
    RULE,
    above,
    below_on_average,
    by_run,
    in_every,
    in_most,
    means,
    times,
)
from workbench.thesis.study import AS_PUBLISHED, without_the_largest
from workbench.thesis.timed_study import TimedStudy, Variants

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHARES = {"32%": 0.32, "16%": 0.16, "8%": 0.08, "4%": 0.04}
LABEL_WISE, PLAIN, TWO = "Label-wise", "No GBLB", "2 bins"
BINNED = [*SHARES, TWO]
DATASETS = tuple(printed("table-8.1").index)
# Where the thesis finds that the learner without GBLB does badly.
POOR = ("eurlex-sm", "reuters-k500", "bibtex", "yahoo-social", "yahoo-science", "yahoo-reference", "medical")
OTHERS = tuple(name for name in DATASETS if name not in POOR)
PHASES = {"evaluation": "Evaluation (Algorithm 11)", "summing": "Summing", "other": "All else"}
_LEAST_RULES = (
    1000  # for a verdict on predictions; fewer would show how fast a model starts, and not where it ends
)
_LESS_TO_SAVE = "Our core solves eight systems at once with vector instructions, which leaves less to save"


class LabelBinning(TimedStudy):
    """Tables 8.1 and 8.2, and Figures 8.2 and 8.3. Run it on an idle machine."""

    name = "label-binning"
    title = "Chapter 8: label binning"
    saved_tables = ("runs",)
    setups: ClassVar = {
        "full": {
            "datasets": DATASETS,
            "examples": "all",
            "folds": 10,
            "folds_run": 10,
            "least_seconds": LEAST_SECONDS,
            "rules": 5000,
        },
        "laptop": {
            "datasets": without_the_largest("table-8.1"),
            "folds_run": 3,
            "rules": 1000,
        },
        "smoke": {"datasets": ("yeast",), "examples": 60, "folds_run": 2, "least_seconds": 0, "rules": 4},
    }
    departures = (
        "Seconds depend on the machine, so Table 8.1 is compared by its speed-ups. A short fit is repeated.",
        RULE,
        "As in the author's program, each sign gets the share of bins of the labels that have that sign. "
        "`wb.Boomer(label_bins=share)` takes it of all labels, which makes about twice as many bins.",
        "Figure 8.3 shows every dataset, and also sets apart the summing of gradients and Hessians. Its "
        "clocks run in the fits of Table 8.1 too.",
    )

    def variants(self, data: Dataset) -> Variants:
        """Shares that come to one bin per sign are left out, as in the thesis."""
        shared = {
            "n_rules": self.setup["rules"],
            "instance_sampling": "with-replacement",
            "random_state": 0,
            "progress": False,
        }
        shares = {name: share for name, share in SHARES.items() if share * data.n_labels > 1}
        variants: dict[str, tuple[Any, dict[str, Any]]] = {
            name: (
                wb.Boomer("example-wise", label_bins=bins, **AS_PUBLISHED, **shared),
                {"phases": True, "test": True},
            )
            for name, bins in {PLAIN: None, **shares, TWO: 2}.items()
        }
        variants[LABEL_WISE] = wb.Boomer(**AS_PUBLISHED, **shared), {"test": True, "least_seconds": 0}
        return variants

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per dataset, variant and fold."""
        return self.timed(self.loaded(), self.variants)

    def parts(self) -> Iterator[Part]:
        for data in self.loaded():
            yield from self.boosting_parts(data.name, [data], self.variants)

    def table_8_1(self) -> SideBySide:
        theirs, ours = (
            seconds[BINNED].rdiv(seconds[PLAIN], axis="index")
            for seconds in (printed("table-8.1"), self._means())
        )
        ours.insert(0, f"{PLAIN}, seconds", self._means()[PLAIN])
        return SideBySide("Table 8.1, speed-up", theirs, ours)

    def table_8_2(self) -> SideBySide:
        published = printed("table-8.2", "measure", "dataset")
        by_fold = self.runs[published.index.unique("measure")].rename_axis(columns="measure").stack()
        groups = by_fold.groupby(["measure", "dataset", "variant"])
        measured, deviation = (
            statistic.unstack().reindex(columns=published.columns)
            for statistic in (groups.mean(), groups.std())
        )
        return SideBySide(
            "Table 8.2", published, measured, deviation if self.setup["folds_run"] > 1 else None
        )

    def table_conditions(self) -> pd.DataFrame:
        """Return the conditions of each model in proportion to those without GBLB. Each takes a search."""
        conditions = self._means("conditions")
        return conditions[BINNED].div(conditions[PLAIN], axis="index").round(2)

    def figure_8_2(self) -> "Figure":
        losses = self.table_8_2()
        sources = {
            "Published": (printed("table-8.1"), losses.published.loc["subset_01_loss"]),
            "Measured": (self._means(), self._means("subset_01_loss")),
        }
        figure, axes = panels(1, 2, 5.4, 4.2)
        for (title, tables), ax in zip(sources.items(), axes, strict=True):
            ratios = [table[PLAIN] / _filled(table)["4%"] for table in tables]
            points = pd.concat(ratios, axis="columns").dropna()
            labels = {"xlabel": "Time without GBLB / at 4%", "ylabel": "Subset 0/1 loss without GBLB / at 4%"}
            if points.empty:
                continue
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
        shares = self.time_by_phase()
        figure, (ax,) = panels(1, 1, 7.5, 1.2 + 0.24 * len(shares))
        places = [place + 0.6 * (place // 2) for place in range(len(shares))]  # in pairs
        starts = shares.cumsum(axis="columns") - shares
        for (phase, label), colour in zip(PHASES.items(), ("#0072B2", "#E69F00", "#BBBBBB"), strict=True):
            ax.barh(places, shares[phase], 0.9, left=starts[phase], color=colour, label=label)
        ax.set_yticks(places, [", ".join(key) for key in shares.index])
        ax.set(xlabel="Share of the time without GBLB (%)", yinverted=True, ymargin=0.01)
        figure.legend(loc="outside upper right", ncols=3, frameon=False)
        return figure

    def time_by_phase(self) -> pd.DataFrame:
        """Return Figure 8.3's numbers: each phase without GBLB and at 4%, in percent of the time without."""
        seconds = {phase: _filled(self._means(phase))[[PLAIN, "4%"]].stack() for phase in PHASES}
        return 100 * pd.DataFrame(seconds).div(self._means()[PLAIN], axis="index", level="dataset")

    def against_published(self) -> list[SideBySide]:
        return [self.table_8_1(), self.table_8_2()]

    def _phased(self) -> pd.DataFrame:
        return self.runs.assign(other=self.runs.seconds - self.runs.evaluation - self.runs.summing)

    def _means(self, column: str = "seconds") -> pd.DataFrame:
        return means(self._phased(), column).reindex(columns=[LABEL_WISE, PLAIN, *BINNED])

    def _times(self, variant: str, column: str = "seconds") -> pd.DataFrame:
        """Where a share comes to two bins, it gets their times."""
        own, two = (times(self._phased(), name, column) for name in (variant, TWO))
        return own.mask(self._means()[variant].isna(), two, axis="index")

    def _claims(self) -> Iterator[Claim]:
        yield from map(self._if_broad, self._claims_on_time())
        yield from self._claims_on_phases()
        yield from self._claims_on_predictions()

    def _claims_on_time(self) -> Iterator[Claim]:
        ratios = {name: self._times(PLAIN) / self._times(name) for name in BINNED}
        values = _filled(self.table_8_1().measured[BINNED])
        with_any = pd.DataFrame({name: above(ratios[name]) for name in BINNED}).any(
            axis="columns", skipna=False
        )
        claim = in_every(
            "Some number of bins always shortens training.", with_any, values.max(axis="columns")
        )
        yield replace(claim, our_difference=_LESS_TO_SAVE)
        yield in_most(
            "Fewer bins tend to be faster: 2 bins beat 32%.",
            above(ratios[TWO] / ratios["32%"]),
            values[TWO] / values["32%"],
        )
        mean = pd.DataFrame({name: table.mean(skipna=False) for name, table in ratios.items()})  # by fold
        evidence = f"mean speed-ups: {listed(values.mean())}"
        yield _on_one_ratio(
            "On average, 4% is the fastest.",
            mean["4%"] / mean.drop(columns="4%").max(axis="columns"),
            1,
            evidence,
            "Our core has a kernel of its own for two bins, and solves small systems at hardly any cost",
        )
        statement = "At 4%, training is about five times faster on average (over four)."
        yield _on_one_ratio(statement, mean["4%"], 4, evidence, _LESS_TO_SAVE)

    def _claims_on_phases(self) -> Iterator[Claim]:
        shares = self.time_by_phase()
        shortened = self._times(PLAIN, "evaluation") / self._times("4%", "evaluation")
        evaluation = shares.evaluation.unstack()
        yield self._if_broad(
            in_every(
                "At 4%, GBLB always shortens the evaluation of candidates.",
                above(shortened),
                evaluation[PLAIN] / evaluation["4%"],
            )
        )
        for name, variant, phase, statement in (
            ("medical", PLAIN, "evaluation", "On medical, evaluation takes the most time without GBLB."),
            ("medical", "4%", "summing", "On medical, summing takes the most time with GBLB."),
            ("bibtex", PLAIN, "summing", "On bibtex, summing takes the most time even without GBLB."),
        ):
            if name not in evaluation.index:
                yield Claim(statement, None, f"{name} was not run")
                continue
            seconds = pd.DataFrame({each: self._times(variant, each).loc[name] for each in PHASES})
            lead = seconds[phase] / seconds.drop(columns=phase).max(axis="columns")
            own = shares.loc[name, variant]
            evidence = f"in percent: {listed(100 * own / own.sum(), 0)}"
            difference = "Our core stores no Hessian per example, and sums with vector instructions"
            yield _on_one_ratio(statement, lead, 1, evidence, difference)

    def _claims_on_predictions(self) -> Iterator[Claim]:
        losses = _filled(self._means("subset_01_loss"))
        poor, others = losses[losses.index.isin(POOR)], losses[losses.index.isin(OTHERS)]
        beats = "On seven datasets No GBLB does badly, and every number of bins beats it in subset 0/1 loss."
        for statement, table, names, limit in (
            (beats, poor, POOR, 0),
            ("On the other eight, GBLB keeps up (within 2 points).", others, OTHERS, 2),
        ):
            loss = partial(by_run, self.runs, column="subset_01_loss")
            gaps = pd.concat({name: (loss(name) - loss(PLAIN)).loc[table.index] for name in BINNED}).dropna()
            claim = in_every(statement, below_on_average(gaps, limit), gaps.mean(axis="columns"), "settings")
            yield self._if_enough(claim, table, names)
        for table, names, alpha, differs, statement in (
            (poor, POOR, 0.01, True, "On the seven, Friedman's test finds a difference at 0.01."),
            (others, OTHERS, 0.1, False, "On the eight, it finds none at 0.1."),
        ):
            if len(table) < len(names):  # with fewer, the test has less power to find a difference
                yield Claim(statement, None, f"it needs all {len(names)} datasets")
                continue
            p = wb.friedman(table[[PLAIN, *BINNED]], lower_is_better=True, correct_ties=False).p_value
            yield self._if_enough(Claim(statement, bool(p < alpha) == differs, f"p = {p:.4f}"), table, names)

    def _if_enough(self, claim: Claim, losses: pd.DataFrame, names: Sequence[str]) -> Claim:
        """Withhold a verdict on predictions unless most of its datasets were run, and with enough rules."""
        if self.setup["rules"] < _LEAST_RULES:
            evidence = f"{claim.evidence}, with only {self.setup['rules']} rules"
            claim = replace(claim, holds=None, evidence=evidence)
        return if_broad(claim, len(losses), len(names))


def _filled(table: pd.DataFrame) -> pd.DataFrame:
    """With few labels, a small share is two bins."""
    return table.assign(**{share: table[share].fillna(table[TWO]) for share in SHARES})


def _on_one_ratio(
    statement: str, ratios: pd.Series, threshold: float, evidence: str, difference: str
) -> Claim:
    """Decide a claim on one ratio, which each run gives anew."""
    (holds,) = above(ratios.to_frame().T, threshold)
    if holds is pd.NA:
        return Claim(statement, None, f"undecided by the runs; {evidence}")
    return Claim(statement, bool(holds), evidence, difference)
