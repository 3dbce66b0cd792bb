"""Section 5.3: how the heuristic and the filter trade consistency against coverage."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

import workbench as wb
from workbench.data import Dataset
from workbench.data.splits.folds import split
from workbench.experiments.tuning.tuned import best
from workbench.thesis.claims import Claim, SideBySide, listed, printed
from workbench.thesis.drawing import draw_map, panels
from workbench.thesis.procedures.selection_grid import grid_scores, held_out_scores, rules_of_label
from workbench.thesis.study import Reproduction
from workbench.thesis.tabulation import Tabulation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PUBLISHED = printed("table-5.1", "measure", "dataset")
TARGETS = list(PUBLISHED.index.unique("measure"))
TITLES = {
    "hamming_loss": "Hamming loss",
    "subset_01_loss": "Subset 0/1 loss",
    "micro_precision": "Micro precision",
    "micro_recall": "Micro recall",
    "micro_f1": "Micro F1",
    "rules": "Rules",
    "conditions": "Conditions per rule",
}
JRIP = ("R1", "R2", "R3")
_NINE = tuple(PUBLISHED.index.unique("dataset"))


class RuleSelection(Reproduction):
    """Figures 5.1 to 5.4, and Tables 5.1 and 5.2."""

    name = "rule-selection"
    title = "Section 5.3: rule selection"
    setups: ClassVar = {
        "full": {
            "datasets": _NINE,
            "table_datasets": _NINE,
            "example": ("medical-mulan", "786.2"),
            "examples": "all",
            "folds": 10,
            "inner_folds": 5,
            "inner_folds_run": 5,
            "candidates": 300_000,
            "trees": 10,
            "m": (0, *(2**power for power in range(1, 20))),
            "beta": (0, *(2 ** (power / 2) for power in range(-9, 10))),
            "phi": tuple(step / 20 for step in range(1, 21)),
        },
        "laptop": {
            "datasets": ("birds", "emotions", "flags", "genbase"),
            "table_datasets": ("emotions", "flags", "genbase"),
            "folds": 3,
            "inner_folds_run": 1,
            "candidates": 5000,
            "beta": (0, *(2.0**power for power in range(-4, 5))),
        },
        "smoke": {
            "datasets": ("weather", "synthetic-conditional"),
            "table_datasets": ("weather",),
            "example": ("weather", "dontplay"),
            "examples": 30,
            "folds": 2,
            "inner_folds": 2,
            "inner_folds_run": 1,
            "candidates": 1,
            "trees": 1,
            "m": (0, 16, 1024),
            "beta": (0.5, 1),
            "phi": (0.5, 1.0),
        },
    }
    departures = (
        "The candidates come from our own binary trees; the thesis used Weka's.",
        "The thesis does not list its values of β.",
        "Table 5.2 is learned and measured on Mulan's split of medical; the thesis names no split.",
    )

    def not_run(self) -> list[str]:
        return super().not_run() + self.lacks_java("meka")

    @cached_property
    def grids(self) -> pd.DataFrame:
        """A row per dataset, fold, heuristic, value of its parameter, and phi."""
        jobs = {}
        for name in dict.fromkeys([*self.dataset_names(), *self.dataset_names("table_datasets")]):
            data = self.load(name)
            for fold in self.folds(data):
                jobs[name, fold.fold] = self._grid(
                    data.subset(fold.train), data.subset(fold.test), ["m", "beta"]
                )
        return self.tabulate(jobs, ["dataset", "fold"])

    def ranks(self, measure: str, parameter: str = "m") -> pd.DataFrame:
        """Rank all settings on each dataset, with labels inverted where most examples have them.

        The rows are phi and the parameter's value. Rank 1 is the best score, or the largest model.
        """
        means = self._means(measure, parameter).round(10)
        return means.rank(ascending=measure.endswith("loss"))

    def figure_5_1(self) -> "Figure":
        return self._maps(["hamming_loss", "subset_01_loss"])

    def figure_5_2(self) -> "Figure":
        return self._maps(["micro_precision", "micro_recall", "micro_f1"])

    def figure_5_3(self) -> "Figure":
        return self._maps(["micro_f1"], "beta")

    def figure_5_4(self) -> "Figure":
        return self._maps(["rules", "conditions"], mark_best=False)

    def table_5_1(self) -> SideBySide:
        """M is rule selection, with m and phi tuned for the row's measure."""
        by_fold = self._table_folds.groupby(["measure", "dataset"], sort=False)
        return SideBySide("Table 5.1", PUBLISHED, by_fold.mean(), by_fold.std())

    def table_5_2(self) -> pd.DataFrame:
        """Return one label's rules under two settings, with the precision and recall of the whole model."""
        name, label = self.setup["example"]
        parts = self.load(name, "train"), self.load(name, "train" if name == "weather" else "test")
        job = partial(rules_of_label, self._learner(), *parts, label, [(16, 0.3), (262_144, 1.0)])
        rules = self.tabulate({name: job}, ["dataset"]).drop(columns="dataset")
        return rules.round(2).set_index(list(rules.columns[:-1]))

    def against_published(self) -> list[SideBySide]:
        return [self.table_5_1()]

    def _learner(self) -> Any:
        sizes = {"n_candidates": self.setup["candidates"], "n_trees": self.setup["trees"]}
        return wb.RuleSelection(**sizes, random_state=0, progress=False)

    def _grid(self, train: Dataset, test: Dataset, parameters: Sequence[str]) -> Tabulation:
        values = {parameter: list(self.setup[parameter]) for parameter in parameters}
        return partial(grid_scores, self._learner(), train, test, values, list(self.setup["phi"]))

    def _means(self, measure: str, parameter: str = "m") -> pd.DataFrame:
        rows = self.grids[
            (self.grids.parameter == parameter) & self.grids.dataset.isin(self.setup["datasets"])
        ]
        column = f"inverted_{measure}" if measure.startswith("micro") else measure
        return rows.pivot_table(column, index=["phi", "value"], columns="dataset")

    def _maps(self, measures: Sequence[str], parameter: str = "m", mark_best: bool = True) -> "Figure":
        figure, axes = panels(len(measures), 2, 5.2, 3.1)
        for measure, left, right in zip(measures, axes[::2], axes[1::2], strict=True):
            ranks = self.ranks(measure, parameter).rename_axis(["φ", {"beta": "β"}.get(parameter, parameter)])
            mean, deviation = ranks.mean(axis="columns"), ranks.std(axis="columns", ddof=0)
            marks = list(ranks.idxmin()) if mark_best else []
            draw_map(left, mean.unstack(), f"{TITLES[measure]}: mean rank", "viridis_r", marks)
            draw_map(right, deviation.unstack(), "Standard deviation of the ranks", "Greys")
        return figure

    @cached_property
    def _table_folds(self) -> pd.DataFrame:
        """Percentages, with a row per measure, dataset and fold, and a column per learner."""
        inner: dict[tuple[str, int, int], Tabulation] = {}
        others: dict[tuple[str, int, str], Tabulation] = {}
        learners = {"our SeCo": wb.SeCo(random_state=0, progress=False)}
        if not self.lacks_java("meka"):
            # MEKA's binary relevance starts Java once, and `Weka` would start it for each label.
            for name, jrip in wb.interop.jrip_configurations().items():
                learners[name] = wb.interop.Meka("BR", "JRip", base_options=jrip.options)
        for name in self.dataset_names("table_datasets"):
            data = self.load(name)
            for fold in self.folds(data):
                train, test = data.subset(fold.train), data.subset(fold.test)
                for part in split(train, self.setup["inner_folds"])[: self.setup["inner_folds_run"]]:
                    job = self._grid(train.subset(part.train), train.subset(part.test), ["m"])
                    inner[name, fold.fold, part.fold] = job
                others |= {
                    (name, fold.fold, k): partial(held_out_scores, v, train, test)
                    for k, v in learners.items()
                }
        scores = self.tabulate(others, ["dataset", "fold", "learner"]).set_index(
            ["dataset", "fold", "learner"]
        )
        table = pd.concat({name: scores[name].unstack() for name in TARGETS}, names=["measure"])
        table["M"] = self._tuned(self.tabulate(inner, ["dataset", "fold", "inner"]))
        return 100 * table[[name for name in (*JRIP, "M", "our SeCo") if name in table]]

    def _tuned(self, inner: pd.DataFrame) -> pd.Series:
        """Return the test score of the setting that did best on the inner folds."""
        keys = ["dataset", "fold", "value", "phi"]
        outer, scores = self.grids[self.grids.parameter == "m"].set_index(keys), {}
        for (dataset, fold), rows in inner.groupby(keys[:2]):
            means = rows.groupby(keys)[TARGETS].mean()
            for measure in TARGETS:
                chosen = means.index[best(means[measure].to_numpy(), wb.measures.get(measure))]
                scores[measure, dataset, fold] = outer[measure][chosen]
        return pd.Series(scores)

    def _best(self, measure: str, parameter: str = "m") -> tuple[float, float, str]:
        """Return phi and the parameter's value of the best mean rank; of several, the smallest."""
        phi, value = self.ranks(measure, parameter).mean(axis="columns").idxmin()
        return (
            phi,
            value,
            f"{TITLES[measure]} is best at {'β' if parameter == 'beta' else 'm'} = {value:g}, φ = {phi:g}",
        )

    def _claims(self) -> Iterator[Claim]:
        phi, m, precision = self._best("micro_precision")
        yield Claim(
            "Precision wants a small m (up to 64) and strong filtering (φ up to 0.5).",
            m <= 64 and phi <= 0.5,
            precision,
        )
        yield Claim("It is not highest at m = 0, the precision heuristic.", m > 0, precision)
        phi, m, recall = self._best("micro_recall")
        yield Claim("Recall wants a large m (above 64) and no filtering.", m > 64 and phi == 1, recall)
        phi, m, f1 = self._best("micro_f1")
        yield Claim("F1 wants a small m, but not 0.", 0 < m <= 64, f1)
        _, beta, by_beta = self._best("micro_f1", "beta")
        yield Claim("F1 is not highest under the F-measure with β = 1.", beta != 1, by_beta)
        losses = [self._best(name) for name in ("hamming_loss", "subset_01_loss")]
        yield Claim(
            "Hamming and subset 0/1 loss want no larger m than F1, and stronger filtering.",
            all(own_m <= m and own_phi < phi for own_phi, own_m, _ in losses),
            "; ".join(text for *_, text in losses),
        )
        rules, conditions = (self._trends(size) for size in ("rules", "conditions"))
        statement = "Models have fewer rules at a larger m and at a smaller φ."
        yield Claim(statement, rules["m"] < 0 < rules["φ"], f"rank correlation with {listed(rules)}")
        statement = "The length of rules depends on m more than on φ."
        yield Claim(
            statement,
            abs(conditions["m"]) > abs(conditions["φ"]),
            f"rank correlation with {listed(conditions)}",
        )
        yield from self._claims_on_jrip()

    def _trends(self, size: str) -> pd.Series:
        larger = -self.ranks(size).mean(axis="columns")
        settings = larger.index.to_frame().set_axis(["φ", "m"], axis="columns")
        return settings.corrwith(larger, method="spearman")

    def _claims_on_jrip(self) -> Iterator[Claim]:
        table = self.table_5_1().measured
        for rival, text in (("R1", "without pruning"), ("R2", "with IREP but no post-optimisation")):
            statement = f"Tuned for a measure, rule selection ranks ahead of JRip {text} in it."
            if rival not in table:
                yield Claim(statement, None, "JRip was not run")
                continue
            ranks = pd.DataFrame(
                {
                    TITLES[name]: table.loc[name][[*JRIP, "M"]]
                    .rank(axis="columns", ascending=name != "micro_f1")
                    .mean()
                    for name in TARGETS
                }
            )
            evidence = f"mean ranks of M: {listed(ranks.loc['M'])}; of {rival}: {listed(ranks.loc[rival])}"
            yield Claim(statement, (ranks.loc["M"] < ranks.loc[rival]).all(), evidence)
