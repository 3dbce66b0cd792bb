"""Section 6.6: boosted rules against BR, LP and CC over XGBoost, all tuned by BBC-CV."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

import workbench as wb
from workbench.data import Dataset
from workbench.evaluation.significance import FriedmanTest
from workbench.evaluation.tables import FormattedTable
from workbench.experiments.results import Results
from workbench.thesis.claims import Claim, SideBySide, always, listed, printed, scores_beside
from workbench.thesis.drawing import panels
from workbench.thesis.procedures.boosted_trees import INSTALL, BoostedTrees, has_xgboost
from workbench.thesis.studies.synthetic import VARIANTS, boomer_variants
from workbench.thesis.study import Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PUBLISHED = printed("table-6.1", "measure", "dataset")
MEASURES = {"subset_01_loss": "subset 0/1 loss", "hamming_loss": "Hamming loss", "example_f1": "F1"}
DEFAULT = "our default"
_YARDSTICK = "one standard deviation between bootstrap iterations"


class Benchmarks(Reproduction):
    """Table 6.1, with the Friedman and Nemenyi tests."""

    name = "benchmarks"
    title = "Section 6.6: benchmark data"
    full_core_hours = 500
    setups: ClassVar = {
        "full": {
            "datasets": tuple(PUBLISHED.index.unique("dataset")),
            "examples": "all",
            "folds": 10,
            "shrinkage": (0.1, 0.3, 0.5),
            "l2": (0.0, 0.25, 1.0, 4.0, 16.0, 64.0),
            "rules": tuple(range(50, 10_001, 50)),
            "trees": 10_000,
            "early_stopping_patience": 50,
            "chain_orders": 10,
            "bootstraps": 100,
            "follow_up_datasets": ("medical", "slashdot"),
            "follow_up_rules": (1000, 2000, 5000, 10_000),
        },
        "laptop": {
            "datasets": ("birds", "emotions", "medical", "scene", "slashdot"),
            "folds": 3,
            "shrinkage": (0.3,),
            "l2": (1.0,),
            "rules": tuple(range(50, 1001, 50)),
            "trees": 100,
            "early_stopping_patience": None,
            "chain_orders": 1,
        },
        "smoke": {
            "datasets": ("yeast", "synthetic-conditional"),
            "examples": 40,
            "folds": 2,
            "shrinkage": (0.3,),
            "l2": (1.0,),
            "rules": (4, 8),
            "trees": 2,
            "early_stopping_patience": None,
            "chain_orders": 2,
            "bootstraps": 5,
            "follow_up_datasets": ("yeast",),
            "follow_up_rules": (8, 16),
        },
    }
    departures = (
        "The thesis leaves open how XGBoost chose its number of trees. At full scale it stops early.",
        "Each of BOOMER's variants is tuned for the loss that its objective aims at.",
        f'"{DEFAULT}" is an untuned `wb.Boomer(loss="example-wise")`. It takes no part in ranks and tests.',
    )

    def not_run(self) -> list[str]:
        return super().not_run() + ([] if has_xgboost() else [f"BR, LP and CC need XGBoost: `{INSTALL}`."])

    def learners(self, data: Dataset) -> dict[str, Any]:
        setup = self.setup
        grid = {"shrinkage": setup["shrinkage"], "l2": setup["l2"]}
        grids = {
            name: (rules, grid | {"n_rules": setup["rules"]}) for name, rules in boomer_variants().items()
        }
        if has_xgboost():
            trees = BoostedTrees(n_trees=setup["trees"], patience=setup["early_stopping_patience"])
            grid = {f"base__{name}": values for name, values in grid.items()}
            generator = np.random.default_rng(0)
            orders = [generator.permutation(data.n_labels).tolist() for _ in range(setup["chain_orders"])]
            grids["BR"] = wb.baselines.BinaryRelevance(trees), grid
            grids["LP"] = wb.baselines.LabelPowerset(trees), grid
            grids["CC"] = wb.baselines.ClassifierChain(trees), grid | {"order": orders}
        grids[DEFAULT] = wb.Boomer("example-wise"), {"n_rules": [min(max(setup["rules"]), 1000)]}
        targets = {name: "hamming_loss" for name in ("l.w. single", "l.w. multi", "BR")}
        return {
            name: wb.Tuned(*own, targets.get(name, "subset_01_loss"), "bbc", n_bootstraps=setup["bootstraps"])
            for name, own in grids.items()
        }

    @cached_property
    def results(self) -> Results:
        return self.compare(self.learners)

    @cached_property
    def tests(self) -> dict[str, FriedmanTest]:
        """The Friedman test of each measure, over the thesis's learners."""
        return {measure: self._compared().friedman(measure, correct_ties=False) for measure in MEASURES}

    def table_6_1(self) -> FormattedTable:
        return self._compared().score_table(list(MEASURES))

    def figure_critical_differences(self) -> "Figure":
        figure, axes = panels(len(MEASURES), 1, 7.5, 2.6)
        for test, ax in zip(self.tests.values(), axes, strict=True):
            test.plot(alpha=0.1, ax=ax)
        return figure

    def table_more_rules(self) -> SideBySide:
        """Return the single-label learners with as many rules as the thesis allows them."""

        def learners(data: Dataset) -> dict[str, Any]:
            singles = {name: tuned for name, tuned in self.learners(data).items() if name.endswith("single")}
            grid = {"shrinkage": [0.3], "l2": [1.0], "n_rules": self.setup["follow_up_rules"]}
            return {f"{name}, more rules": tuned.set_params(grid=grid) for name, tuned in singles.items()}

        results = self.compare(learners, "follow_up_datasets")
        results = results.rename(learners={name: name.partition(",")[0] for name in results.learners})
        title = f"Table 6.1 with up to {max(self.setup['follow_up_rules']):,} single-label rules"
        return scores_beside(title, "table-6.1", results, yardstick=_YARDSTICK)

    def table_printed_test_sizes(self) -> pd.DataFrame:
        """Find the smallest test set on which all of a dataset's printed subset 0/1 losses can occur."""
        losses = PUBLISHED.loc["subset_01_loss"]
        sizes = losses.apply(smallest_test_set, axis="columns")
        examples = printed("table-3.1").examples[losses.index]
        left_out = (examples / np.e).round().astype(int)
        columns = {
            "examples": examples,
            "left out by one bootstrap sample": left_out,
            "smallest test set": sizes,
        }
        return pd.DataFrame(columns)

    def against_published(self) -> list[SideBySide]:
        scores = scores_beside("Table 6.1", "table-6.1", self.results, yardstick=_YARDSTICK)
        learners, datasets = self._compared().learners, PUBLISHED.index.unique("dataset")
        shared = datasets.intersection(self.results.datasets)
        theirs, ours = (
            pd.DataFrame({m: _mean_ranks(table.loc[m].loc[shared, learners], m) for m in MEASURES}).T
            for table in (PUBLISHED, scores.measured)
        )
        return [
            scores,
            SideBySide("Mean ranks on the datasets that were run", theirs, ours),
            self.table_more_rules(),
        ]

    def _compared(self) -> Results:
        return self.results.select(learners=[name for name in self.results.learners if name != DEFAULT])

    def _claims(self) -> Iterator[Claim]:
        subset, hamming = (self.tests[name].mean_ranks for name in ("subset_01_loss", "hamming_loss"))
        # With fewer datasets a test has less power, and its outcome says nothing about the thesis's.
        complete = has_xgboost() and len(self.results.datasets) >= len(self.setups["full"]["datasets"])

        def by_ranks(statement: str, holds: Any, ranks: pd.Series) -> Claim:
            return Claim(statement, bool(holds) if has_xgboost() else None, f"mean ranks: {listed(ranks)}")

        p_values = pd.Series({title: self.tests[name].p_value for name, title in MEASURES.items()})
        yield Claim(
            "The learners differ significantly in subset 0/1 loss and F1, but not in Hamming loss.",
            (p_values < 0.05).tolist() == [True, False, True] if complete else None,
            f"Friedman's p: {listed(p_values, 4)}",
        )
        yield by_ranks(
            "ex.w. multi ranks first in subset 0/1 loss.", subset["ex.w. multi"] == subset.min(), subset
        )
        for_hamming = subset.index.isin(["l.w. single", "l.w. multi", "BR"])
        yield by_ranks(
            "All learners that aim at subset 0/1 loss rank ahead of those that aim at Hamming loss.",
            subset[~for_hamming].max() < subset[for_hamming].min(),
            subset,
        )
        losses = self.results.table("subset_01_loss")
        statement = "ex.w. multi has a lower subset 0/1 loss than ex.w. single on every dataset."
        yield always(statement, losses["ex.w. multi"] < losses["ex.w. single"])
        label_wise = hamming.reindex([*list(VARIANTS)[:2], "BR"])
        yield by_ranks(
            "In Hamming loss, label-wise rules keep up with BR (at most one rank behind).",
            label_wise.max() - label_wise["BR"] <= 1,
            label_wise,
        )
        yield by_ranks(
            "ex.w. multi ranks first in Hamming loss too.", hamming["ex.w. multi"] == hamming.min(), hamming
        )


def smallest_test_set(percentages: pd.Series, most: int = 10_000) -> int:
    """Return the least n for which every value is a count out of n, to two decimals."""
    sizes = np.arange(1, most + 1)[:, None]
    nearest = 100 * np.round(percentages.to_numpy() * sizes / 100) / sizes
    return int(np.argmax((abs(nearest - percentages.to_numpy()) < 0.00501).all(axis=1))) + 1


def _mean_ranks(table: pd.DataFrame, measure: str) -> pd.Series:
    return table.round(10).rank(axis="columns", ascending=wb.measures.get(measure).lower_is_better).mean()
