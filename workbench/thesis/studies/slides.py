"""The 2017 talk on multi-label head rules: its worked examples, and its comparison of strategies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

import workbench as wb
from workbench.thesis.claims import Claim, SideBySide, always, listed, mostly, printed
from workbench.thesis.drawing import panels
from workbench.thesis.estimating import Part
from workbench.thesis.procedures import weather
from workbench.thesis.procedures.decision_lists import PREDICTS, describe_fit, probe, published_split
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
DATASETS = ("birds", "emotions", "flags", "genbase-mulan", "medical-mulan")
AVERAGINGS = ("micro", "label-based", "example-based", "macro")
DEPENDENT, INDEPENDENT = "rule-dependent", "rule-independent"
KEYS = ["evaluation", "heuristic", "heads", "predicts", "stopping_rules", "averaging"]
STOPPING = {"yes": True, "no": False}
SLIDE_4_1 = printed("slide-4.1", *KEYS[1:])
MEASURES = list(SLIDE_4_1.columns)
MAIN_MEASURES = ["hamming_accuracy", "subset_accuracy", "example_f1"]
# The slide's columns that repeat another one in most rows of a heuristic.
COPIED = {"F-measure": "micro_f1", "precision": "micro_f1", "Hamming accuracy": "micro_precision"}
# The variant that stands for "the algorithm" beside its rivals: the one that slide 4.2 recommends.
RECOMMENDED = {"evaluation": DEPENDENT, "predicts": "±", "stopping_rules": "yes"}
_SEARCHES = {INDEPENDENT: ("anti-monotonic", "Slide 3.10"), DEPENDENT: ("decomposable", "Slide 3.11")}


class Slides(Reproduction):
    """The weather walk-through, the head lattice, and the averaging and evaluation strategies."""

    name = "slides"
    title = "The slides: multi-label head rules"
    saved_tables = ("models",)
    setups: ClassVar = {
        "full": {
            "datasets": DATASETS,
            "examples": "all",
            "heuristics": tuple(HEURISTICS),
            "rule_independent_datasets": DATASETS,
            "rule_independent_averagings": AVERAGINGS,
        },
        "laptop": {},
        "smoke": {
            "datasets": ("yeast",),
            "examples": 14,
            "heuristics": ("F-measure",),
            "rule_independent_datasets": ("yeast",),
            "rule_independent_averagings": ("micro",),
        },
    }
    departures = (
        "The slides do not name their five datasets. Slide 4.1 is on birds, as the paper of 2018 shows; the "
        "others are our choice.",
        "The loop, counting and search are those of the author's code. The share of the examples that may "
        "remain is unpublished: we take slide 2.2's 5%.",
        "His learner breaks the last ties by chance, and ours takes the first.",
        "He pruned by anti-monotonicity under rule-independent evaluation, where we add labels best first, "
        "and under subset accuracy, where we keep to one label, since a second can at best tie.",
    )

    def learner(
        self, evaluation: str, heuristic: str, heads: str, predicts: str, stopping: str, averaging: str
    ) -> Any:
        """Return the learner of one row of `models`."""
        shared = {"heuristic__name": HEURISTICS[heuristic], "random_state": 0, "progress": False}
        if heads == "BR":
            covering = wb.Covering(removes="examples")
            binary = wb.SeCo.preset("slides-single", **shared, label_conditions=False, covering=covering)
            return wb.baselines.BinaryRelevance(binary, progress=False)
        shared |= {"predicts": PREDICTS[predicts], "covering__stopping_rules": STOPPING[stopping]}
        if heads == "single":
            return wb.SeCo.preset("slides-single", **shared, empty_body="last-resort")
        search = "decomposable" if evaluation == DEPENDENT else "relaxed"
        return wb.SeCo.preset(
            "slides-multi",
            **shared,
            heuristic__evaluation=evaluation,
            heuristic__averaging=averaging,
            heads__search="single" if heuristic == "subset accuracy" else search,
        )

    def variants(self, dataset: str) -> list[tuple[str, ...]]:
        """Return the arguments of `learner`: the rows of slide 4.1, and the rule-independent ones."""
        rows = [row for row in SLIDE_4_1.index if row[0] in self.setup["heuristics"]]
        is_compared = dataset in self.setup["rule_independent_datasets"]
        averagings = self.setup["rule_independent_averagings"] if is_compared else ()
        independent = [row for row in rows if row[-1] in averagings and row[0] != "subset accuracy"]
        return [(DEPENDENT, *row) for row in rows] + [(INDEPENDENT, *row) for row in independent]

    def parts(self) -> Iterator[Part]:
        for name in self.dataset_names():
            train, _ = published_split(name, self.load)
            fitted = pd.DataFrame(dict.fromkeys(map(equivalent, self.variants(name))).keys(), columns=KEYS)
            by_example = fitted.averaging.isin(AVERAGINGS[2:])
            for (evaluation, *_), alike in fitted.groupby([fitted.evaluation, fitted.heads, by_example]):
                yield probe(f"{evaluation} lists", self.learner(*alike.iloc[0]), train, len(alike))

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row per dataset and variant, with measures in percent."""
        jobs: dict[tuple[str, ...], Tabulation] = {}
        rows = {}  # the job that gives each row
        for name in self.dataset_names():
            parts = published_split(name, self.load)
            for variant in self.variants(name):
                rows[name, *variant] = key = (name, *equivalent(variant))
                jobs[key] = partial(describe_fit, self.learner(*key[1:]), *parts)
        fits = self.tabulate(jobs, ["dataset", *KEYS]).set_index(["dataset", *KEYS])
        models = fits.loc[list(rows.values())].set_axis(
            pd.MultiIndex.from_tuples(rows, names=fits.index.names)
        )
        models = models.assign(
            hamming_accuracy=1 - models.hamming_loss,
            subset_accuracy=1 - models.subset_01_loss,
            label_dependent_rules=models.fully_label_dependent_rules + models.partially_label_dependent_rules,
        )
        sizes = models[["rules", "multi_label_heads", "label_dependent_rules"]]
        return (100 * models[MEASURES]).round(6).join(sizes).sort_index()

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
        """Return means over the datasets that all variants ran on, and the heuristics but subset accuracy."""
        models = self._comparable().pipe(_only, self.setup["rule_independent_datasets"])
        groups = models.groupby(["heads", "evaluation", "averaging", "predicts", "stopping_rules"])
        columns = [*MAIN_MEASURES, "rank", "rules", "multi_label_heads", "label_dependent_rules"]
        return groups[columns].mean().round(1)

    def table_slide_4_1(self) -> SideBySide:
        name = "birds" if "birds" in self.setup["datasets"] else self.dataset_names()[0]
        published = SLIDE_4_1.copy()
        for heuristic, measure in COPIED.items():
            published.loc[published.index.get_level_values("heuristic") == heuristic, measure] = None
        measured = self.models.loc[name, DEPENDENT][MEASURES]
        measured = measured.loc[[row for row in published.index if row in measured.index]]
        return SideBySide(f"Slide 4.1, on {name}", published if name == "birds" else published[:0], measured)

    def against_published(self) -> list[SideBySide]:
        return [self.table_lattices(), self.table_slide_4_1()]

    def _comparable(self) -> pd.DataFrame:
        """Add each variant's mean `rank` over the measures, among those of its dataset and heuristic."""
        models = self.models.drop(index="subset accuracy", level="heuristic", errors="ignore")
        ranks = models[MEASURES].groupby(["dataset", "heuristic"]).rank(ascending=False)
        return models.assign(rank=ranks.mean(axis="columns"))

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
        yield from map(self._if_broad, [*self._claims_on_strategies(), *self._claims_on_rivals()])

    def _claims_on_strategies(self) -> Iterator[Claim]:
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
        dependent = multi.label_dependent_rules
        is_more = _below(dependent, "predicts", "+", "±")
        yield replace(
            mostly("Predicting them gives more label-dependent rules.", is_more, unit),
            our_difference="Where a label condition ties with one on a feature, we take the feature",
        )
        ranked = models["rank"].xs("multi", level="heads")
        is_better = _below(ranked, "evaluation", DEPENDENT, INDEPENDENT)
        claim = mostly("Rule-dependent evaluation is usually better.", is_better, unit)
        yield self._if_broad(claim, "rule_independent_datasets")
        heads = multi.multi_label_heads.groupby("heuristic").mean()
        others = heads.drop("precision", errors="ignore")
        holds = heads["precision"] > 2 * others.max() if 0 < len(others) < len(heads) else None
        statement = "Precision gives significantly more multi-label heads (twice as many as any other)."
        yield Claim(statement, holds, f"means: {listed(heads, 1)}")
        ranked = multi["rank"].xs(("+", "micro"), level=("predicts", "averaging"))
        helps = _below(ranked, "stopping_rules", "yes", "no")
        yield replace(mostly("Stopping rules mostly help + rules.", helps, unit), beyond=True)

    def _claims_on_rivals(self) -> Iterator[Claim]:
        models, unit = self._comparable(), "pairs of dataset and heuristic"
        fixed = models.xs(tuple(RECOMMENDED.values()), level=tuple(RECOMMENDED))
        multi, single = (
            fixed.xs(key, level=("heads", "averaging")) for key in (("multi", "micro"), ("single", ""))
        )
        relevance = models.xs("BR", level="heads").groupby(["dataset", "heuristic"]).first()
        depends = multi.multi_label_heads + multi.label_dependent_rules > 0
        yield always(
            "The algorithm (micro, ±, stopping rules) always outperforms BR if labels depend on each other "
            "(its list has a multi-label head or a label condition).",
            (multi["rank"] < relevance["rank"])[depends],
            unit,
        )
        gaps, ahead = (multi - single)[MAIN_MEASURES].mean(), multi["rank"] < single["rank"]
        yield Claim(
            "It competes with single-label heads (at most 2 points behind), and sometimes ranks higher.",
            gaps.min() >= -2 and ahead.any(),
            f"mean lead: {listed(gaps, 1)}; it ranks higher in {ahead.sum()} of {len(ahead)} {unit}",
        )
        counts = pd.concat([multi.label_dependent_rules, single.label_dependent_rules], axis="columns")
        fewer, more = counts.min(axis="columns"), counts.max(axis="columns")
        statement = (
            "Both usually learn about as many label-dependent rules (within a factor of 2, or 2 rules)."
        )
        yield mostly(statement, (more <= 2 * fewer) | (more <= fewer + 2), unit)


def equivalent(variant: tuple[str, ...]) -> tuple[str, ...]:
    """Return the first variant that learns the same list as this one, so that it is fitted only once.

    Pruning by decomposability rates single labels. There an average over labels changes nothing, and under
    Hamming accuracy neither does one over examples.
    """
    evaluation, heuristic, heads, *_, averaging = variant
    if (evaluation, heads) != (DEPENDENT, "multi") or heuristic == "subset accuracy":
        return variant
    is_like_micro = heuristic == "Hamming accuracy" or averaging in AVERAGINGS[:2]
    return (*variant[:-1], "micro" if is_like_micro else "macro")


def _only(models: pd.DataFrame, datasets: Sequence[str]) -> pd.DataFrame:
    return models[models.index.isin(datasets, level="dataset")]


def _below(values: pd.Series, level: str, first: str, second: str) -> pd.Series:
    """Say of each pair that differs only in this level whether the first is lower. Ties are left out."""
    pairs = values.unstack(level).reindex(columns=[first, second]).dropna()
    return (pairs[first] < pairs[second])[pairs[first] != pairs[second]]
