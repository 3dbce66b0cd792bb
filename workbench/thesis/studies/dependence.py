"""Section 6.6: dependence-awareness, from Hamming loss to subset 0/1 loss."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import workbench as wb
from workbench.experiments.results import Results
from workbench.thesis.claims import Claim, SideBySide, always, listed, mostly, printed
from workbench.thesis.drawing import drop_legend, panels
from workbench.thesis.studies.synthetic import boomer_variants
from workbench.thesis.study import Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LABEL_WISE, EXAMPLE_WISE, FOREST = "BOOMER l.w.", "BOOMER ex.w.", "Forest (for EPCT)"
BASELINES = ("BR", "LP", "CC", "RAkEL-2", "RAkEL-5", FOREST)
_ENDS = [1, 1000]


class Dependence(Reproduction):
    """Figures 6.3 to 6.6."""

    name = "dependence"
    title = "Section 6.6: dependence-awareness"
    full_core_hours = 0.3
    setups: ClassVar = {
        "full": {
            "datasets": (
                *("birds", "emotions", "enron", "flags", "genbase"),
                *("langlog", "medical", "scene", "yeast"),
            ),
            "shown": "scene",
            "examples": "all",
            "folds": 10,
            "rules": 1000,
            "trees": 100,
        },
        "laptop": {"datasets": ("birds", "emotions", "flags", "genbase", "medical", "scene"), "folds": 3},
        "smoke": {
            "datasets": ("synthetic-marginal", "synthetic-conditional"),
            "shown": "synthetic-conditional",
            "examples": 60,
            "folds": 2,
            "rules": 10,
            "trees": 3,
        },
    }
    departures = (
        "scikit-learn's multi-output random forest stands in for CLUS's ensembles of predictive clustering "
        "trees (EPCT).",
        "BR, LP, CC and RAkEL are ours, over `PrunedTree`; the thesis used MEKA's, over Weka's trees.",
        "Of its nine datasets the thesis's text names only scene and medical. The others are our choice.",
        "BOOMER ex.w. bins labels at 4%; the thesis does not give the share.",
    )

    def learners(self) -> dict[str, Any]:
        boomers = boomer_variants(n_rules=self.setup["rules"])
        return {
            LABEL_WISE: boomers["l.w. single"],
            EXAMPLE_WISE: boomers["ex.w. multi"].set_params(label_bins=0.04),
            "BR": wb.baselines.BinaryRelevance(),
            "LP": wb.baselines.LabelPowerset(),
            "CC": wb.baselines.ClassifierChain(),
            "RAkEL-2": wb.baselines.RAkEL(k=2),
            "RAkEL-5": wb.baselines.RAkEL(k=5),
            FOREST: RandomForestClassifier(self.setup["trees"]),
            "our default, ex.w.": wb.Boomer("example-wise", n_rules=self.setup["rules"]),
        }

    @cached_property
    def results(self) -> Results:
        return self.compare(lambda _: self.learners())

    def figure_6_3(self) -> "Figure":
        figure, axes = panels(1, 2, 5.6, 4)
        drop_legend(self.results.plot_dependence(self._shown(), "polynomial", ax=axes[0]))
        self.results.plot_dependence(self._shown(), "binomial", ax=axes[1])
        return figure

    def figure_6_4(self) -> "Figure":
        figure, (ax,) = panels(1, 1, 7, 4)
        self.results.plot_ratios(LABEL_WISE, EXAMPLE_WISE, ax=ax)
        return figure

    def figure_6_5(self) -> "Figure":
        return self._against_baselines(LABEL_WISE)

    def figure_6_6(self) -> "Figure":
        return self._against_baselines(EXAMPLE_WISE)

    def against_published(self) -> list[SideBySide]:
        """This experiment has no printed table, but Table 8.2 has its example-wise learner at 5000 rules."""
        table = printed("table-8.2", "measure", "dataset")
        published = table["4%"].fillna(table["2 bins"]).unstack("measure")
        measured, deviation = (
            100 * pd.DataFrame({measure: statistic(measure)[EXAMPLE_WISE] for measure in published.columns})
            for statistic in (self.results.table, self.results.deviations)
        )
        return [SideBySide(f"{EXAMPLE_WISE} against Table 8.2's 5000 rules", published, measured, deviation)]

    def _shown(self) -> str:
        return (
            self.setup["shown"] if self.setup["shown"] in self.results.datasets else self.results.datasets[0]
        )

    def _against_baselines(self, boomer: str) -> "Figure":
        figure, axes = panels(3, 2, 5.2, 3.1)
        for baseline, ax in zip(BASELINES, axes, strict=True):
            self.results.plot_ratios(boomer, baseline, ax=ax)
            if ax is not axes[1]:
                drop_legend(ax)
        return figure

    def _ratios(self, boomer: str, values: Any = _ENDS) -> pd.DataFrame:
        """Return loss(baseline) / loss(boomer) by baseline and dataset, with a column per alpha."""
        return pd.concat(
            {name: self.results.loss_ratios(boomer, name, values=values).T for name in BASELINES}
        )

    def _claims(self) -> Iterator[Claim]:
        shown = self._shown()
        ends = 100 * self.results.dependence_curves(shown, values=_ENDS)
        low, high = ends.iloc[0], ends.iloc[1]

        def at_ends(statement: str, holds: Any, *names: str) -> Claim:
            evidence = f"α = 1: {listed(low[list(names)])}; α = 1000: {listed(high[list(names)])}"
            return Claim(f"On {shown}, {statement}", bool(holds), evidence)

        overtakes = low["BR"] < low["LP"] and high["LP"] < high["BR"]
        yield at_ends("BR is ahead of LP at first, and LP overtakes it.", overtakes, "BR", "LP")
        for first, second in (("RAkEL-5", "RAkEL-2"), (EXAMPLE_WISE, LABEL_WISE)):
            yield at_ends(f"{first} beats {second} at large α.", high[first] < high[second], first, second)
        pair = self.results.loss_ratios(LABEL_WISE, EXAMPLE_WISE, values=_ENDS).T
        yield always(f"{EXAMPLE_WISE} beats {LABEL_WISE} already at α = 1.", pair[1] < 1)
        yield mostly("Its advantage usually grows with α.", pair[1000] < pair[1])
        ratios, pairs = self._ratios(LABEL_WISE), "pairs of baseline and dataset"
        yield mostly(f"At α = 1, {LABEL_WISE} tends to beat the baselines.", ratios[1] > 1, pairs)
        aware = ratios.drop(index="BR")
        yield mostly(
            "Its lead over those that model dependence shrinks with α.", aware[1000] < aware[1], pairs
        )
        everywhere = (self._ratios(EXAMPLE_WISE, None) > 1).all(axis="columns")
        yield mostly(f"{EXAMPLE_WISE} generally beats the baselines at every α.", everywhere, pairs)
