"""Section 5.3: how the heuristic and the filter trade consistency against coverage."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

import workbench as wb
from workbench.data import Dataset
from workbench.data.splits.folds import Split
from workbench.thesis.claims import Claim, SideBySide, always, if_broad, listed, printed
from workbench.thesis.drawing import draw_map, panels
from workbench.thesis.estimating import Part, few_labels
from workbench.thesis.procedures import selection_grid
from workbench.thesis.procedures.published_folds import RULE_SELECTION_SEED, published_folds
from workbench.thesis.procedures.selection_grid import TARGETS, Grid
from workbench.thesis.procedures.selection_tuning import Settings, mean_of_best, read_settings
from workbench.thesis.study import Reproduction
from workbench.thesis.tabulation import Tabulation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PUBLISHED = printed("table-5.1", "measure", "dataset")
TITLES = {
    "hamming_loss": "Hamming loss",
    "subset_01_loss": "Subset 0/1 loss",
    "micro_precision": "Micro precision",
    "micro_recall": "Micro recall",
    "micro_f1": "Micro F1",
    "rules": "Rules",
    "conditions": "Conditions per rule",
}
SYMBOLS = {"m": "m", "beta": "β"}
JRIP = ["R1", "R2", "R3"]
NESTED = "nested"
TABLE_5_2 = pd.DataFrame(
    {"micro_precision": [74.07, 65.61], "micro_recall": [78.26, 89.57], "rules": [5, 4]},
    pd.MultiIndex.from_tuples([(16, 0.3), (262_144, 1.0)], names=["m", "φ"]),
)
_NINE = ("birds", "cal500", "emotions", "enron", "flags", "genbase-mulan", "medical", "scene", "yeast")
_SMALL_M = 64


class RuleSelection(Reproduction):
    """Figures 5.1 to 5.4, and Tables 5.1 and 5.2.

    The setting `tuning` is "nested", for the cross-validation that chooses m and phi in Table 5.1 and takes
    five sixths of the time, or the path of a CSV file with its outcome; see `read_settings`.
    """

    name = "rule-selection"
    title = "Section 5.3: rule selection"
    saved_tables = ("by_m", "by_beta", "fold_scores", "example_rules")
    setups: ClassVar = {
        "full": {
            "datasets": _NINE,
            "jrip_datasets": _NINE,
            "examples": "all",
            "folds": 10,
            "folds_run": 10,
            "candidates": 300_000,
            "trees": 10,
            "m": (0, *(2**power for power in range(19))),
            "beta": (0, 0.2, 0.43, 0.6, 0.72, 0.8, 0.86, 0.9, *(2**power for power in range(11)), "inf"),
            "phi": tuple(step / 20 for step in range(1, 21)),
            "tuning": NESTED,
            "tuned_m": (0, *(2**power for power in range(13))),
            "inner_folds": 5,
            "inner_folds_run": 5,
            # Only the third fold has the 230 relevant labels that both printed recalls are a share of.
            "example": ("medical", 3, "786.2:Cough"),
            "example_candidates": 300_000,
        },
        "laptop": {
            "jrip_datasets": ("emotions", "flags"),
            "folds_run": 2,
            "candidates": 10_000,
            "inner_folds_run": 1,
            "example_candidates": 10_000,
        },
        "smoke": {
            "datasets": ("weather", "synthetic-conditional"),
            "jrip_datasets": (),
            "examples": 30,
            "folds": 2,
            "folds_run": 2,
            "candidates": 1,
            "trees": 1,
            "m": (0, 16, 1024),
            "beta": (0.5, 1, "inf"),
            "phi": (0.5, 1.0),
            "tuned_m": (0, 16),
            "inner_folds": 2,
            "inner_folds_run": 1,
            "example": ("weather", 1, "dontplay"),
            "example_candidates": 1,
        },
    }
    departures = (
        "The folds, grids, pool, selecting and filtering are those of the author's code. The trees are our "
        "own, set up like Weka's, on 255 bins per feature.",
        "We select no rule that covers no further positive example.",
        "The inner folds and JRip's settings are unpublished: we take Weka's shuffle and its defaults.",
    )

    def not_run(self) -> list[str]:
        return super().not_run() + self.lacks_java("meka")

    def folds(self, data: Dataset) -> list[Split]:
        return _folds(data, self.setup["folds"])[: self.setup["folds_run"]]

    def parts(self) -> Iterator[Part]:
        n_inner = self.setup["inner_folds_run"] * (self.setup["tuning"] == NESTED)
        n_pools, grid = self.setup["folds_run"] * (1 + n_inner), self._figures_grid()
        n_heuristics = self.setup["folds_run"] * (len(grid) + n_inner * len(self.setup["tuned_m"]))
        for name in self.dataset_names():
            data = self.load(name)
            fold = self.folds(data)[0]
            train, test = data.subset(fold.train), data.subset(fold.test)
            size = self.setup["candidates"], self.setup["trees"]
            yield from selection_grid.probes(train, test, grid, *size, n_pools, n_heuristics)
            if name in self.setup["jrip_datasets"] and not self.lacks_java("meka"):
                few = few_labels(train, 6)
                times = len(JRIP) * self.setup["folds_run"] * data.n_labels / few.n_labels
                yield Part("JRip", partial(_jrips()["R2"].fit, few), times)

    @cached_property
    def by_m(self) -> pd.DataFrame:
        """Means over the folds: a row per measure, dataset and phi, and a column per m.

        Labels that most examples have are inverted.
        """
        return self._means("m", list(TITLES))

    @cached_property
    def by_beta(self) -> pd.DataFrame:
        """Like `by_m`, for the F-measure as the heuristic."""
        return self._means("beta", ["micro_f1"])

    @cached_property
    def fold_scores(self) -> pd.DataFrame:
        """Table 5.1 in percent: a row per measure, dataset and fold, and a column per learner."""
        tuned = {name: self._scores.loc[[name]].set_index(["dataset", "fold"])[name] for name in TARGETS}
        table = pd.concat(tuned, names=["measure"]).to_frame("M")
        if jobs := self._jrip_jobs():
            keys = ["dataset", "fold", "learner"]
            scores = self.tabulate(jobs, keys).set_index(keys)
            table = table.join(
                pd.concat({name: scores[name].unstack() for name in TARGETS}, names=["measure"])
            )
        return table.reindex(columns=[*JRIP, "M"]).round(4)

    @cached_property
    def example_rules(self) -> pd.DataFrame:
        """A row per rule of Table 5.2, by m and φ."""
        name, number, label = self.setup["example"]
        data = self.load(name)
        fold = _folds(data, self.setup["folds"])[number - 1]
        sizes = {"n_candidates": self.setup["example_candidates"], "n_trees": self.setup["trees"]}
        learner = wb.RuleSelection(**sizes, pool="published", random_state=0, progress=False)
        parts = data.subset(fold.train), data.subset(fold.test)
        job = partial(selection_grid.rules_of_label, learner, *parts, label, TABLE_5_2.index.tolist())
        return self.tabulate({name: job}, ["dataset"]).drop(columns="dataset").set_index(["m", "φ"]).round(2)

    def ranks(self, measure: str, parameter: str = "m") -> pd.DataFrame:
        """Rank all settings on each dataset. Rank 1 is the best score, or the largest model."""
        means = {"m": self.by_m, "beta": self.by_beta}[parameter].loc[measure].rename(columns=float)
        by_dataset = means.rename_axis(columns=SYMBOLS[parameter]).stack().unstack("dataset")
        return by_dataset.rank(ascending=measure.endswith("loss"))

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
        scores = self.fold_scores.rename(lambda name: name.removesuffix("-mulan"), level="dataset")
        by_fold = scores.groupby(["measure", "dataset"], sort=False)
        return SideBySide("Table 5.1", PUBLISHED, by_fold.mean(), by_fold.std())

    def table_5_2(self) -> pd.DataFrame:
        """Return one label's rules under a cautious and a generous setting."""
        return self.example_rules[["rule"]]

    def table_5_2_scores(self) -> SideBySide:
        """Return the whole models' precision and recall, and the number of that label's rules."""
        measured = self.example_rules.groupby(["m", "φ"])[list(TABLE_5_2)].first()
        is_printed = self.setup["example"] == self.setups["full"]["example"]
        return SideBySide("Table 5.2", TABLE_5_2 if is_printed else TABLE_5_2[:0], measured)

    def against_published(self) -> list[SideBySide]:
        table = self.table_5_1()
        return [
            replace(table, title="Table 5.1, rule selection", measured=table.measured[["M"]]),
            replace(table, title="Table 5.1, JRip", measured=table.measured[JRIP].dropna()),
            self.table_5_2_scores(),
        ]

    def _splits(self, names: Sequence[str]) -> Iterator[tuple[str, int, Dataset, Dataset]]:
        for name in names:
            data = self.load(name)
            for fold in self.folds(data):
                yield name, fold.fold, data.subset(fold.train), data.subset(fold.test)

    def _figures_grid(self) -> Grid:
        return [(name, float(value), self.setup["phi"]) for name in SYMBOLS for value in self.setup[name]]

    def _job(self, train: Dataset, test: Dataset, grid: Grid) -> Tabulation:
        size = self.setup["candidates"], self.setup["trees"]
        return partial(selection_grid.grid_scores, train, test, grid, *size)

    def _settings(self) -> Settings:
        if self.setup["tuning"] != NESTED:
            return read_settings(self.setup["tuning"], self.dataset_names(), self.setup["folds_run"])
        grid = [("m", m, self.setup["phi"]) for m in self.setup["tuned_m"]]
        jobs = {
            (name, fold, inner.fold): self._job(train.subset(inner.train), train.subset(inner.test), grid)
            for name, fold, train, _ in self._splits(self.dataset_names())
            for inner in _folds(train, self.setup["inner_folds"])[: self.setup["inner_folds_run"]]
        }
        return mean_of_best(self.tabulate(jobs, ["dataset", "fold", "inner"]))

    @cached_property
    def _scores(self) -> pd.DataFrame:
        """One pool per fold serves the figures and Table 5.1. The index is "m", "beta" or a target."""
        settings, jobs = self._settings(), {}
        for name, fold, train, test in self._splits(self.dataset_names()):
            tuned = [(target, m, [phi]) for target, (m, phi) in settings[name, fold].items()]
            jobs[name, fold] = self._job(train, test, [*self._figures_grid(), *tuned])
        return self.tabulate(jobs, ["dataset", "fold"]).set_index("parameter")

    def _means(self, parameter: str, measures: Sequence[str]) -> pd.DataFrame:
        rows = self._scores.loc[parameter].rename(columns={"phi": "φ"})
        columns = {name: f"inverted_{name}" if name.startswith("micro") else name for name in measures}
        means = {name: rows.pivot_table(own, ["dataset", "φ"], "value") for name, own in columns.items()}
        return pd.concat(means, names=["measure"]).round(3).rename(columns="{:g}".format)

    def _jrip_jobs(self) -> dict[tuple[str, int, str], Tabulation]:
        if self.lacks_java("meka"):
            return {}
        names = [name for name in self.dataset_names() if name in self.setup["jrip_datasets"]]
        return {
            (name, fold, key): partial(selection_grid.held_out_scores, jrip, train, test)
            for name, fold, train, test in self._splits(names)
            for key, jrip in _jrips().items()
        }

    def _maps(self, measures: Sequence[str], parameter: str = "m", mark_best: bool = True) -> "Figure":
        figure, axes = panels(len(measures), 2, 5.2, 3.1)
        for measure, left, right in zip(measures, axes[::2], axes[1::2], strict=True):
            ranks = self.ranks(measure, parameter)
            mean, deviation = ranks.mean(axis="columns"), ranks.std(axis="columns", ddof=0)
            marks = list(ranks.idxmin()) if mark_best else []
            draw_map(left, mean.unstack(), f"{TITLES[measure]}: mean rank", "viridis_r", marks)
            draw_map(right, deviation.unstack(), "Standard deviation of the ranks", "Greys")
        return figure

    def _best(self, measure: str, parameter: str = "m") -> tuple[float, float, str]:
        """Return phi and the parameter's value of the best mean rank; of several, the smallest."""
        phi, value = self.ranks(measure, parameter).mean(axis="columns").idxmin()
        return phi, value, f"{TITLES[measure]} ranks best at {SYMBOLS[parameter]} = {value:g}, φ = {phi:g}"

    def _claims(self) -> Iterator[Claim]:
        ours, theirs = self.setup["candidates"], self.setups["full"]["candidates"]
        difference = f"Our pool has {ours:,} candidates, not {theirs:,}" * (ours < theirs)
        for claim in (*self._claims_on_measures(), *self._claims_on_sizes()):
            yield self._if_broad(replace(claim, our_difference=difference))
        cautious, generous = (row for _, row in self.table_5_2_scores().measured.iterrows())
        statement = "In Table 5.2, the large m without filtering gives the higher recall."
        evidence = f"{generous.micro_recall:.2f} against {cautious.micro_recall:.2f}"
        yield Claim(statement, generous.micro_recall > cautious.micro_recall, evidence)
        yield from self._claims_on_jrip()

    def _claims_on_measures(self) -> Iterator[Claim]:
        phi, m, precision = self._best("micro_precision")
        statement = f"Precision wants a small m (up to {_SMALL_M}) and strong filtering (φ up to 0.5)."
        yield Claim(statement, m <= _SMALL_M and phi <= 0.5, precision)
        yield Claim("It is not highest at m = 0, the precision heuristic.", m > 0, precision)
        _, m, recall = self._best("micro_recall")  # that filtering lowers it is true by construction
        yield Claim(f"Recall wants a large m (above {_SMALL_M}).", m > _SMALL_M, recall)
        phi, m, f1 = self._best("micro_f1")
        yield Claim("F1 wants a small m, but not 0.", 0 < m <= _SMALL_M, f1)
        _, beta, by_beta = self._best("micro_f1", "beta")
        yield Claim("F1 is not highest under the F-measure with β = 1.", beta != 1, by_beta)
        losses = [self._best(name) for name in ("hamming_loss", "subset_01_loss")]
        evidence = "; ".join([*(text for *_, text in losses), f1])
        statement = "Hamming and subset 0/1 loss want a smaller m than F1."
        yield Claim(statement, all(own < m for _, own, _ in losses), evidence)
        yield Claim("They want stronger filtering than F1.", all(own < phi for own, *_ in losses), evidence)

    def _claims_on_sizes(self) -> Iterator[Claim]:
        rules, conditions = (
            self.ranks(size).mean(axis="columns").unstack() for size in ("rules", "conditions")
        )
        trends = (-rules).corrwith(rules.columns.to_series(), axis="columns", method="spearman")
        statement = "At any φ, models have fewer rules at a larger m (a rank correlation below -0.5)."
        yield always(statement, trends < -0.5, "values of φ")
        spreads = pd.Series({"m": conditions.mean().std(), "φ": conditions.mean(axis="columns").std()})
        evidence = f"standard deviation of the mean rank along {listed(spreads, 0)}"
        yield Claim("The length of rules depends mostly on m.", spreads["m"] > spreads["φ"], evidence)

    def _claims_on_jrip(self) -> Iterator[Claim]:
        table = self.table_5_1().measured
        n_run = len(table.dropna().index.unique("dataset"))
        source = ""
        if all(self.setup[name] == self.setups["full"][name] for name in ("examples", "folds", "folds_run")):
            table = table.fillna(PUBLISHED[JRIP])  # they are of the same program on the same folds
        table = table.dropna()
        n_datasets = len(table.index.unique("dataset"))
        if n_run < n_datasets:
            source = f"; JRip's values are the printed ones on {n_datasets - n_run} datasets"
        costs = table.mul(np.where(table.index.isin(["micro_f1"], level="measure"), -1, 1), axis="index")
        ranks = costs.round(2).rank(axis="columns").rename(TITLES, level="measure")
        means = ranks.groupby("measure").mean()
        wins = (ranks.M < ranks.R3).groupby("measure").sum()
        for statement, holds, evidence in (
            *(
                (
                    f"Tuned for a measure, rule selection ranks ahead of JRip {text} in it.",
                    (means[rival] > means.M).all(),
                    f"mean ranks of M: {listed(means.M)}; of {rival}: {listed(means[rival])}",
                )
                for rival, text in (("R1", "without pruning"), ("R2", "with IREP alone"))
            ),
            ("It surpasses the full JRip on some datasets.", wins.any(), f"wins: {listed(wins, 0)}"),
        ):
            yield if_broad(Claim(statement, holds, evidence + source), n_datasets, len(_NINE))


def _folds(data: Dataset, n_folds: int) -> list[Split]:
    return published_folds(data.n_examples, RULE_SELECTION_SEED, n_folds)


def _jrips() -> dict[str, Any]:
    """MEKA's binary relevance starts Java once, and `Weka` would start it for each label."""
    configurations = wb.interop.jrip_configurations()
    return {
        key: wb.interop.Meka("BR", "JRip", base_options=own.options) for key, own in configurations.items()
    }
