"""Section 6.6: boosted rules against BR, LP and CC over XGBoost, all tuned by BBC-CV."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

import workbench as wb
from workbench.data import Dataset
from workbench.data.one_hot import one_hot, one_hot_names
from workbench.data.splits.folds import Split
from workbench.evaluation.fold import Fold
from workbench.evaluation.tables import FormattedTable
from workbench.experiments.results import Results
from workbench.thesis.claims import Claim, SideBySide, always, listed, printed
from workbench.thesis.drawing import panels
from workbench.thesis.estimating import Part
from workbench.thesis.procedures.boosted_trees import INSTALL, BoostedTrees, has_xgboost
from workbench.thesis.procedures.published_bootstrap import TunedAsPublished, n_left_out, shuffled_folds
from workbench.thesis.studies.synthetic import boomer_variants
from workbench.thesis.study import Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PUBLISHED = printed("table-6.1", "measure", "dataset")
MEASURES = {"subset_01_loss": "subset 0/1 loss", "hamming_loss": "Hamming loss", "example_f1": "F1"}
FOR_HAMMING = ["l.w. single", "l.w. multi", "BR"]
_YARDSTICK = "one standard deviation between bootstrap samples"
_SHRINKAGE, _L2, _RULES = (0.1, 0.3, 0.5), (0.0, 0.25, 1.0, 4.0, 16.0, 64.0), tuple(range(50, 10_001, 50))


class Benchmarks(Reproduction):
    """Table 6.1, with the Friedman and Nemenyi tests."""

    name = "benchmarks"
    title = "Section 6.6: benchmark data"
    saved_tables = ("scores",)
    setups: ClassVar = {
        "full": {
            "datasets": tuple(PUBLISHED.index.unique("dataset")),
            "examples": "all",
            "folds": 10,
            "three_folds_on": (),
            "search": "exact",
            "single_label_rules": _RULES,
            "multi_label_rules": _RULES,
            "shrinkage": _SHRINKAGE,
            "l2": _L2,
            "l2_of_example_wise_multi": _L2,
            "shrinkage_of_trees_on_text": _SHRINKAGE,
            "l2_of_trees_on_text": _L2,
            "trees": 100,
            "chain_orders": 10,
            "bootstraps": 100,
        },
        "laptop": {
            "three_folds_on": ("enron", "langlog", "yeast"),  # where XGBoost is slowest
            "search": "fast",
            "single_label_rules": tuple(range(250, 10_001, 250)),
            "multi_label_rules": tuple(range(100, 3001, 100)),
            "shrinkage": (0.3,),
            "l2": (1.0,),
            "l2_of_example_wise_multi": (16.0,),  # with less, its default rule overshoots under many labels
            # A hundred trees that each see a few dozen words underfit, so they take the longest steps.
            "shrinkage_of_trees_on_text": (0.5,),
            "l2_of_trees_on_text": (0.0,),
            "chain_orders": 1,
        },
        "smoke": {
            "datasets": ("yeast", "synthetic-conditional"),
            "examples": 40,
            "folds": 2,
            "single_label_rules": (4, 8),
            "multi_label_rules": (4, 8),
            "shrinkage": (0.3,),
            "l2": (1.0,),
            "l2_of_example_wise_multi": (1.0,),
            "trees": 2,
            "chain_orders": 2,
            "bootstraps": 5,
        },
    }
    departures = (
        "The folds, the bootstrap samples and XGBoost's 100 trees are those of the author's code.",
        "Each of BOOMER's variants is tuned for the loss that its objective aims at.",
        "Our chain orders are other random ones than his. The best is chosen first, on the rows of the last "
        "sample, and the grid is then tried with it. That slightly flatters CC's mean over all samples.",
        "XGBoost gets text as a sparse matrix, which is faster, and treats an absent word as missing.",
    )

    def not_run(self) -> list[str]:
        lacks_xgboost = not (self.is_saved or has_xgboost())
        return super().not_run() + [f"BR, LP and CC need XGBoost: `{INSTALL}`."] * lacks_xgboost

    def load(self, name: str, part: Any = None) -> Dataset:
        """Load a dataset with its nominal features one-hot, as every learner got them."""
        data = super().load(name, part)
        names = one_hot_names(data.feature_names, data.categories)
        return replace(
            data, X=one_hot(data.X, data.categories), feature_names=names, categories=[None] * len(names)
        )

    def folds(self, data: Dataset) -> list[Split]:
        return shuffled_folds(data, 3 if data.name in self.setup["three_folds_on"] else self.setup["folds"])

    def learners(self, data: Dataset, order: list[int] | None = None) -> dict[str, Any]:
        """Return the seven tuned learners. `order` is that of the chain, by default the first random one."""
        setup, learners = self.setup, {}
        for name, rules in boomer_variants(search=setup["search"]).items():
            n_rules = setup["single_label_rules" if rules.head == "single" else "multi_label_rules"]
            l2 = setup["l2_of_example_wise_multi" if name == "ex.w. multi" else "l2"]
            grid = {"shrinkage": setup["shrinkage"], "l2": l2, "n_rules": n_rules}
            learners[name] = self._tuned(name, rules, grid)
        if has_xgboost():
            trees, kind = BoostedTrees(n_trees=setup["trees"]), "_of_trees_on_text" * sparse.issparse(data.X)
            grid = {f"base__{name}": setup[name + kind] for name in ("shrinkage", "l2")}
            baselines = {
                "BR": wb.baselines.BinaryRelevance(trees, progress=False),
                "LP": wb.baselines.LabelPowerset(trees, progress=False),
                "CC": wb.baselines.ClassifierChain(
                    trees, order=order or self._orders(data)[0], progress=False
                ),
            }
            learners |= {name: self._tuned(name, baseline, grid) for name, baseline in baselines.items()}
        return learners

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Percentages by measure, dataset and learner: on the `last` sample, and their `mean` over all.

        Beside the samples' `deviation` stands what tuning chose on the last one.
        """
        orders = self._best_orders()
        results = self.compare(lambda data: self.learners(data, orders.get(data.name)))
        keys, samples = ["dataset", "learner"], results.scores
        chosen = pd.DataFrame(
            {"dataset": dataset, "learner": learner}
            | {k.removeprefix("base__"): v for k, v in results.folds(dataset, learner)[-1].chosen.items()}
            for dataset in results.datasets
            for learner in results.learners
        ).set_index(keys)
        statistics = {"last": "last", "mean": "mean", "deviation": "std"}
        tables = {
            measure: (100 * samples.groupby(keys, sort=False)[measure].agg(**statistics)).join(chosen)
            for measure in MEASURES
        }
        return pd.concat(tables, names=["measure"])

    def parts(self) -> Iterator[Part]:
        setup = self.setup
        for data in map(self.load, self.dataset_names()):
            folds = self.folds(data)
            train = data.subset(folds[0].train)
            for name, tuned in self.learners(data).items():
                n_rules = tuned.grid.get("n_rules", [0])
                fits = len(folds) * len(tuned.candidates()) / len(n_rules)
                if isinstance(tuned.estimator, wb.Boomer):
                    few = min(
                        max(n_rules), 20 if (name, setup["search"]) == ("ex.w. multi", "exact") else 200
                    )
                    probe = partial(clone(tuned.estimator).set_params(n_rules=few).fit, train)
                    yield Part(name, probe, fits * max(n_rules) / few)
                elif name == "LP":
                    probe = partial(clone(tuned.estimator).set_params(base__n_trees=2).fit, train)
                    yield Part(name, probe, fits * setup["trees"] / 2)
                else:
                    if name == "CC" and setup["chain_orders"] > 1:
                        fits += len(folds) * setup["chain_orders"]
                    middling = np.argsort(train.Y.sum(axis=0))[data.n_labels // 2]
                    probe = partial(clone(tuned.estimator.base).fit, train.X, train.Y[:, middling])
                    yield Part(name, probe, fits * data.n_labels)

    def table_6_1(self) -> FormattedTable:
        """Return the table as it was published: on the last bootstrap sample alone."""
        return _as_results(self._table("last")).score_table(list(MEASURES))

    def table_6_1_means(self) -> FormattedTable:
        """Return the table as the text describes it: averaged over the bootstrap samples."""
        return _as_results(self._table("mean")).score_table(list(MEASURES))

    def table_last_sample(self) -> pd.DataFrame:
        """Turn the printed subset 0/1 losses into numbers of wrong rows, of those the last sample leaves."""
        losses = PUBLISHED.loc["subset_01_loss"]
        rows = printed("table-3.1").examples[losses.index].map(n_left_out)
        wrong = losses.mul(rows / 100, axis="index").round(2)
        return pd.concat([rows.rename("rows left out"), wrong], axis="columns")

    def figure_critical_differences(self) -> "Figure":
        figure, axes = panels(len(MEASURES), 1, 7.5, 2.6)
        results = _as_results(self._table("mean"))
        for measure, ax in zip(MEASURES, axes, strict=True):
            results.friedman(measure, correct_ties=False).plot(alpha=0.1, ax=ax)
        return figure

    def against_published(self) -> list[SideBySide]:
        last, mean, deviation = map(self._table, ("last", "mean", "deviation"))
        shared = last.index.intersection(PUBLISHED.index)
        ranks = (_mean_ranks(table.loc[shared, last.columns]) for table in (PUBLISHED, last))
        return [
            SideBySide("Table 6.1, on its bootstrap sample", PUBLISHED, last, deviation, _YARDSTICK),
            SideBySide("Table 6.1, against the mean of all samples", PUBLISHED, mean, deviation, _YARDSTICK),
            SideBySide("Mean ranks on that sample", *ranks),
        ]

    def _table(self, column: str) -> pd.DataFrame:
        """Return a column of `scores` in the shape of the printed table."""
        values = self.scores[column]
        rows = values.index.droplevel("learner").unique()
        return values.unstack("learner").reindex(index=rows, columns=values.index.unique("learner"))

    def _claims(self) -> Iterator[Claim]:
        """Decide by the means, which are the better estimate, and say where the last sample disagrees."""
        is_reduced = any(name != "datasets" for name, _, _ in self.reductions())
        difference = "This run has less than the published protocol." if is_reduced else ""
        for claim, on_last in zip(
            *(_decided(self._table(column)) for column in ("mean", "last")), strict=True
        ):
            evidence = claim.evidence
            if on_last.holds != claim.holds:
                evidence += f"; on the last sample alone it {'holds' if on_last.holds else 'fails'}"
            yield self._if_broad(replace(claim, evidence=evidence, our_difference=difference))
        counts = self.table_last_sample()
        wrong, rounding = counts[PUBLISHED.columns], 0.005 + 0.00005 * counts["rows left out"]
        statement = "All printed subset 0/1 losses are whole counts of the rows that one sample leaves out."
        are_whole = (wrong - wrong.round()).abs().le(rounding, axis="index").all(axis="columns")
        yield replace(always(statement, are_whole), beyond=True)

    def _tuned(self, name: str, learner: Any, grid: dict[str, Any]) -> TunedAsPublished:
        measure = "hamming_loss" if name in FOR_HAMMING else "subset_01_loss"
        return TunedAsPublished(learner, grid, measure, "bbc", n_bootstraps=self.setup["bootstraps"])

    def _orders(self, data: Dataset) -> list[list[int]]:
        generator = np.random.default_rng(0)
        return [generator.permutation(data.n_labels).tolist() for _ in range(self.setup["chain_orders"])]

    def _best_orders(self) -> dict[str, list[int]]:
        if self.setup["chain_orders"] == 1 or not has_xgboost():
            return {}
        name = "CC's order"
        results = self.compare(
            lambda data: {name: self.learners(data)["CC"].set_params(grid={"order": self._orders(data)})}
        )
        return {dataset: results.folds(dataset, name)[-1].chosen["order"] for dataset in results.datasets}


def _as_results(table: pd.DataFrame) -> Results:
    return Results(
        [
            Fold(dataset, str(learner), recorded=(values / 100).to_dict())
            for dataset in table.index.unique("dataset")
            for learner, values in table.xs(dataset, level="dataset").items()
        ]
    )


def _mean_ranks(table: pd.DataFrame) -> pd.DataFrame:
    """Return a row per measure."""
    signs = [1 if wb.measures.get(measure).lower_is_better else -1 for measure, _ in table.index]
    ranks = table.round(10).mul(signs, axis="index").rank(axis="columns")
    return ranks.groupby("measure", sort=False).mean()


def _decided(table: pd.DataFrame) -> Iterator[Claim]:
    """Yield the thesis's claims, decided by a table like the printed one."""
    ranks, has_all_learners = _mean_ranks(table), "BR" in table
    subset, hamming = ranks.loc["subset_01_loss"], ranks.loc["hamming_loss"]

    def by_ranks(statement: str, holds: Any, shown: pd.Series) -> Claim:
        return Claim(statement, bool(holds) if has_all_learners else None, f"mean ranks: {listed(shown)}")

    results = _as_results(table)
    p_values = pd.Series({MEASURES[m]: results.friedman(m, correct_ties=False).p_value for m in MEASURES})
    # With fewer datasets a test has less power, and its outcome says nothing about the thesis's.
    has_power = has_all_learners and len(table) >= len(PUBLISHED)
    yield Claim(
        "The learners differ significantly in subset 0/1 loss and F1, but not in Hamming loss.",
        (p_values < 0.05).tolist() == [True, False, True] if has_power else None,
        f"Friedman's p: {listed(p_values, 4)}",
    )
    statement = "ex.w. multi ranks first in subset 0/1 loss."
    yield by_ranks(statement, subset["ex.w. multi"] == subset.min(), subset.nsmallest(3))
    next_three = subset.reindex(["LP", "ex.w. single", "CC"])
    statement = "LP, ex.w. single and CC follow in that order."
    yield by_ranks(statement, next_three.is_monotonic_increasing, next_three)
    for_hamming = subset.index.isin(FOR_HAMMING)
    statement = "All learners that aim at subset 0/1 loss rank ahead of those that aim at Hamming loss."
    yield by_ranks(statement, subset[~for_hamming].max() < subset[for_hamming].min(), subset.sort_values())
    losses = table.loc["subset_01_loss"]
    statement = "ex.w. multi has a lower subset 0/1 loss than ex.w. single on every dataset."
    yield always(statement, losses["ex.w. multi"] < losses["ex.w. single"])
    single, multi, br = label_wise = hamming.reindex(FOR_HAMMING)
    statement = "In Hamming loss, label-wise rules keep up with BR (at most one rank behind)."
    yield by_ranks(statement, max(single, multi) - br <= 1, label_wise)
    statement = "There, neither single- nor multi-label rules are clearly better (within one rank)."
    yield by_ranks(statement, abs(single - multi) <= 1, label_wise[:2])
    statement = "ex.w. multi ranks first in Hamming loss too."
    yield by_ranks(statement, hamming["ex.w. multi"] == hamming.min(), hamming.sort_values())
