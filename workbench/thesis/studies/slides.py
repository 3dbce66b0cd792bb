"""The 2017 talk on multi-label head rules: its worked examples, and its comparison of strategies."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

import workbench as wb
from workbench.thesis.claims import Claim, SideBySide, listed, mostly, printed
from workbench.thesis.drawing import panels
from workbench.thesis.procedures import weather
from workbench.thesis.procedures.decision_lists import PREDICTS, describe_fit
from workbench.thesis.procedures.lattices import draw_lattice
from workbench.thesis.study import Reproduction
from workbench.thesis.tabulation import Tabulation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEURISTICS = {
    "F-measure": "f-measure",
    "Hamming accuracy": "hamming-accuracy",
    "precision": "precision",
    "subset accuracy": "subset-accuracy",
}
AVERAGINGS = ("micro", "label-based", "example-based", "macro")
DEPENDENT, INDEPENDENT = "rule-dependent", "rule-independent"
KEYS = ["evaluation", "heuristic", "heads", "predicts", "averaging"]
MEASURES = ["hamming_accuracy", "subset_accuracy", "example_f1"]
_SEARCHES = {INDEPENDENT: ("anti-monotonic", "Slide 3.10"), DEPENDENT: ("decomposable", "Slide 3.11")}


class Slides(Reproduction):
    """The weather walk-through, the head lattice, and the averaging and evaluation strategies."""

    name = "slides"
    title = "The slides: multi-label head rules"
    full_core_hours = 8
    setups: ClassVar = {
        "full": {
            "datasets": ("birds", "emotions", "genbase-mulan", "medical-mulan", "scene"),
            "examples": "all",
            "heuristics": tuple(HEURISTICS),
            "feature_bins": "auto",
        },
        "laptop": {"datasets": ("birds", "emotions", "genbase-mulan"), "feature_bins": 8},
        "smoke": {"datasets": ("yeast",), "examples": 8, "heuristics": ("F-measure",), "feature_bins": 2},
    }
    departures = (
        "The slides do not name their five datasets. Slide 4.1's weakest rows score what predicting no label "
        "scores on birds, so it is set beside birds; the others are our choice.",
        "We have no stopping rules, so slide 4.1's rows that use them are left out.",
    )

    def learners(self) -> dict[tuple[str, ...], Any]:
        """Return each learner under its evaluation, heuristic, heads, kind of prediction and averaging."""
        shared = {"feature_bins": self.setup["feature_bins"], "random_state": 0, "progress": False}
        learners: dict[tuple[str, ...], Any] = {}
        for title in self.setup["heuristics"]:
            heuristic = partial(wb.Heuristic, HEURISTICS[title], counting="slides")
            strategies = [(DEPENDENT, "example-based")]
            if title != "subset accuracy":
                strategies = list(product([DEPENDENT, INDEPENDENT], AVERAGINGS))
                single = partial(wb.SeCo.preset, "slides-single", heuristic=heuristic(), **shared)
                learners[DEPENDENT, title, "BR", "", ""] = wb.baselines.BinaryRelevance(
                    single(label_conditions=False), progress=False
                )
                learners |= {
                    (DEPENDENT, title, "single", sign, ""): single(predicts=p) for sign, p in PREDICTS.items()
                }
            for (evaluation, averaging), (sign, predicts) in product(strategies, PREDICTS.items()):
                own = {
                    "heuristic": heuristic(averaging=averaging, evaluation=evaluation),
                    "predicts": predicts,
                }
                learners[evaluation, title, "multi", sign, averaging] = wb.SeCo.preset(
                    "slides-multi", **own, **shared
                )
        return learners

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row per dataset and learner. `rank` is the mean of its ranks there in three measures."""
        jobs: dict[tuple[str, ...], Tabulation] = {}
        for name in self.dataset_names():
            parts = self.load(name, "train"), self.load(name, "test")
            jobs |= {
                (name, *key): partial(describe_fit, learner, *parts)
                for key, learner in self.learners().items()
            }
        models = self.tabulate(jobs, ["dataset", *KEYS]).drop(columns="texts").set_index(["dataset", *KEYS])
        models["hamming_accuracy"], models["subset_accuracy"] = (
            1 - models.hamming_loss,
            1 - models.subset_01_loss,
        )
        models[MEASURES] = (100 * models[MEASURES]).round(8)
        models["rank"] = models[MEASURES].groupby("dataset").rank(ascending=False).mean(axis="columns")
        return models.sort_index()

    def table_walk_through(self) -> pd.DataFrame:
        return weather.walk_through()

    def figure_lattices(self) -> "Figure":
        figure, axes = panels(2, 1, 9.5, 4.3)
        for (evaluation, (search, slide)), ax in zip(_SEARCHES.items(), axes, strict=True):
            draw_lattice(ax, weather.lattice(evaluation, search), f"{slide}, {evaluation} and {search}")
        return figure

    def table_lattices(self) -> SideBySide:
        measured = pd.DataFrame({name: weather.lattice(name, "exhaustive").quality for name in _SEARCHES})
        published = pd.DataFrame(weather.PRINTED_QUALITIES, measured.index)
        return SideBySide("Slides 3.9 and 3.11", published, measured, 0 * measured, "rounding")

    def table_strategies(self) -> pd.DataFrame:
        """Return means over datasets and heuristics, but not subset accuracy, which has one averaging."""
        groups = self._comparable().groupby(["heads", "evaluation", "averaging", "predicts"])
        return groups[[*MEASURES, "rank", "rules", "multi_label_heads", "label_conditions"]].mean().round(1)

    def table_slide_4_1(self) -> SideBySide:
        name = "birds" if "birds" in self.setup["datasets"] else self.dataset_names()[0]
        table = printed("slide-4.1", *KEYS[1:], "stopping_rules")
        published = table.drop(index="yes", level="stopping_rules").droplevel("stopping_rules")
        measured = self.models.loc[name, DEPENDENT][MEASURES]
        return SideBySide(f"Slide 4.1, on {name}", published if name == "birds" else published[:0], measured)

    def against_published(self) -> list[SideBySide]:
        return [self.table_lattices(), self.table_slide_4_1()]

    def _comparable(self) -> pd.DataFrame:
        return self.models.drop(index="subset accuracy", level="heuristic", errors="ignore")

    def _claims(self) -> Iterator[Claim]:
        labels = ", ".join(weather.walk_through().iloc[-1])
        yield Claim(
            "The six rules give (rainy, 71, 91, TRUE) the labels 1, 1, 0, 1.", labels == "1, 1, 0, 1", labels
        )
        for evaluation, (search, slide) in _SEARCHES.items():
            heads = weather.lattice(evaluation, search)
            holds = heads.quality[heads.best].item() == heads.quality.max() and not heads.rated.all()
            evidence = (
                f"{heads.index[heads.best].item()}, after rating {heads.rated.sum()} of {len(heads)} heads"
            )
            yield Claim(
                f"{slide}: the {search} search prunes, and still finds the best head.", holds, evidence
            )
        models = self._comparable()
        multi = models.xs((DEPENDENT, "multi"), level=("evaluation", "heads"))
        first, last = list(AVERAGINGS[:2]), list(AVERAGINGS[2:])
        ranks, rules = (
            multi[column].groupby("averaging").mean()[list(AVERAGINGS)] for column in ("rank", "rules")
        )
        statement = "Micro and label-based averaging predict best."
        yield Claim(statement, ranks[first].max() < ranks[last].min(), f"mean ranks: {listed(ranks, 1)}")
        statement = "Example-based and macro averaging give fewer rules."
        yield Claim(statement, rules[last].max() < rules[first].min(), f"mean rules: {listed(rules, 1)}")
        unit = "pairs of models that differ in it"
        ranked = multi["rank"].drop(index=last, level="averaging")
        yield mostly(
            "Under the first two, predicting irrelevant labels tends to help.",
            _below(ranked, "predicts", "±", "+"),
            unit,
        )
        dependent = multi.fully_label_dependent_rules + multi.partially_label_dependent_rules
        yield mostly(
            "Predicting them gives more label-dependent rules.", _below(dependent, "predicts", "+", "±"), unit
        )
        ranked = models["rank"].xs("multi", level="heads")
        yield mostly(
            "Rule-dependent evaluation is usually better.",
            _below(ranked, "evaluation", DEPENDENT, INDEPENDENT),
            unit,
        )
        best = (
            models["rank"].xs(DEPENDENT, level="evaluation").groupby(["dataset", "heuristic", "heads"]).min()
        )
        for rival, text in (("BR", "binary relevance"), ("single", "single-label heads")):
            statement = f"The best multi-label variant mostly does as well as {text}, or better."
            by_heads = best.unstack("heads")
            yield mostly(statement, by_heads.multi <= by_heads[rival], "pairs of dataset and heuristic")
        heads = multi.multi_label_heads.groupby("heuristic").mean()
        statement = "Precision gives the most multi-label heads."
        yield Claim(
            statement, heads.idxmax() == "precision" if len(heads) > 1 else None, f"means: {listed(heads, 1)}"
        )


def _below(values: pd.Series, level: str, first: str, second: str) -> pd.Series:
    """Say of each pair that differs only in this level whether the first is lower. Ties are left out."""
    pairs = values.unstack(level)[[first, second]].dropna()
    return (pairs[first] < pairs[second])[pairs[first] != pairs[second]]
