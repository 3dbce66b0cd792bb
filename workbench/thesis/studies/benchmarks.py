"""Section 6.6: boosted rules against BR, LP and CC over XGBoost, all tuned by BBC-CV."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone

import workbench as wb
from workbench.common.seeding import seeded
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
from workbench.thesis.procedures.published_bootstrap import (
    TunedAsPublished,
    n_left_out,
    screen,
    shuffled_folds,
)
from workbench.thesis.studies.synthetic import boomer_variants
from workbench.thesis.study import Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PUBLISHED = printed("table-6.1", "measure", "dataset")
MEASURES = {"subset_01_loss": "subset 0/1 loss", "hamming_loss": "Hamming loss", "example_f1": "F1"}
FOR_HAMMING = ["l.w. single", "l.w. multi", "BR"]
_YARDSTICK = "one standard deviation between bootstrap samples"


class Benchmarks(Reproduction):
    """Table 6.1, with the Friedman and Nemenyi tests.

    The setting `finalists` says how many pairs of shrinkage and L2 weight go on to all folds. On the
    datasets of `exact_too_on`, the exact search repeats the fast one's rules with the pair that tuning chose.
    """

    name = "benchmarks"
    title = "Section 6.6: benchmark data"
    saved_tables = ("scores", "exact_scores")
    setups: ClassVar = {
        "full": {
            "datasets": tuple(PUBLISHED.index.unique("dataset")),
            "examples": "all",
            "folds": 10,
            "search": "exact",
            "exact_too_on": (),
            "rules": tuple(range(50, 10_001, 50)),
            "shrinkage": (0.1, 0.3, 0.5),
            "l2": (0.0, 0.25, 1.0, 4.0, 16.0, 64.0),
            "finalists": "all",
            "trees": 100,
            "chain_orders": 10,
            "bootstraps": 100,
        },
        "laptop": {"search": "fast", "exact_too_on": ("emotions", "medical"), "finalists": 3},
        "smoke": {
            "datasets": ("yeast", "synthetic-conditional"),
            "examples": 40,
            "folds": 2,
            "rules": (4, 8),
            "shrinkage": (0.3,),
            "l2": (1.0,),
            "trees": 2,
            "chain_orders": 2,
            "bootstraps": 5,
        },
    }
    departures = (
        "The folds, the bootstrap samples and XGBoost's 100 trees are those of the author's code.",
        "Each of BOOMER's variants is tuned for the loss that its objective aims at.",
        "Our chain orders are other random ones than his. The best is chosen before the grid, as finalists "
        "are: by one fit, rated on rows that the last sample tunes on. That slightly flatters the means over "
        "all samples, but not the published sample.",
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
        return shuffled_folds(data, self.setup["folds"])

    def learners(self, data: Dataset) -> dict[str, Any]:
        """Return the seven learners with their whole grids. The chain has the first of its random orders."""
        setup, pairs = self.setup, {name: self.setup[name] for name in ("shrinkage", "l2")}
        learners = {
            name: self._tuned(name, rules, pairs | {"n_rules": setup["rules"]})
            for name, rules in boomer_variants(search=setup["search"]).items()
        }
        if has_xgboost():
            trees = BoostedTrees(n_trees=setup["trees"])
            grid = {f"base__{name}": values for name, values in pairs.items()}
            baselines = {
                "BR": wb.baselines.BinaryRelevance(trees, progress=False),
                "LP": wb.baselines.LabelPowerset(trees, progress=False),
                "CC": wb.baselines.ClassifierChain(trees, order=self._orders(data)[0], progress=False),
            }
            learners |= {name: self._tuned(name, baseline, grid) for name, baseline in baselines.items()}
        return learners

    def screened(self, data: Dataset) -> dict[str, Any]:
        """Return the learners with the best order of the chain, and their grids cut to the finalists."""
        learners = self.learners(data)
        if "CC" in learners:
            by_order = clone(learners["CC"]).set_params(grid={"order": self._orders(data)})
            learners["CC"].set_params(estimator__order=self._best_first({"CC": by_order}, data).order.iloc[0])
        if self.setup["finalists"] == "all":
            return learners
        for name, rows in self._best_first(learners, data).groupby("learner"):
            grid = learners[str(name)].grid
            pairs = rows[[key for key in grid if key != "n_rules"]].drop_duplicates()
            finalists = pairs.head(self.setup["finalists"]).sort_index().to_dict("records")
            learners[str(name)].grid = [
                grid | {k: [value] for k, value in pair.items()} for pair in finalists
            ]
        return learners

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Percentages by measure, dataset and learner: on the `last` sample, and their `mean` over all.

        Beside the samples' `deviation` stands what tuning chose on the last one.
        """
        return _summary(self.compare(self.screened))

    @cached_property
    def exact_scores(self) -> pd.DataFrame:
        """The same for the datasets of `exact_too_on`."""
        if not self._exact_too():
            return self.scores.iloc[:0]
        return _summary(self.compare(self._exact_twins, self._exact_too()))

    def parts(self) -> Iterator[Part]:
        setup, n_rules = self.setup, self.setup["rules"]
        n_pairs, finalists = len(setup["shrinkage"]) * len(setup["l2"]), setup["finalists"]
        fits = setup["folds"] * n_pairs if finalists == "all" else n_pairs + setup["folds"] * finalists
        for data in map(self.load, self.dataset_names()):
            train = data.subset(self.folds(data)[0].train)
            for name, tuned in self.learners(data).items():
                if isinstance(tuned.estimator, wb.Boomer):
                    twin = [("exact", setup["folds"])] * (data.name in self._exact_too())
                    for search, times in [(setup["search"], fits), *twin]:
                        few = min(max(n_rules), 20 if (name, search) == ("ex.w. multi", "exact") else 200)
                        rules = clone(tuned.estimator).set_params(n_rules=few, search=search)
                        yield Part(name, partial(rules.fit, train), times * max(n_rules) / few)
                elif name == "LP":
                    probe = partial(clone(tuned.estimator).set_params(base__n_trees=2).fit, train)
                    yield Part(name, probe, fits * setup["trees"] / 2)
                else:
                    middling = np.argsort(train.Y.sum(axis=0))[data.n_labels // 2]
                    probe = partial(clone(tuned.estimator.base).fit, train.X, train.Y[:, middling])
                    yield Part(name, probe, (fits + setup["chain_orders"] * (name == "CC")) * data.n_labels)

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
        exact, its_deviation = (self._table(column, self.exact_scores) for column in ("last", "deviation"))
        tables = [
            SideBySide("Table 6.1, on its bootstrap sample", PUBLISHED, last, deviation, _YARDSTICK),
            SideBySide("Table 6.1, against the mean of all samples", PUBLISHED, mean, deviation, _YARDSTICK),
            SideBySide("Mean ranks on that sample", *ranks),
            SideBySide("The exact search, on that sample", PUBLISHED, exact, its_deviation, _YARDSTICK),
        ]
        return [table for table in tables if len(table.measured)]

    def _table(self, column: str, scores: pd.DataFrame | None = None) -> pd.DataFrame:
        """Return a column of `scores` in the shape of the printed table."""
        values = (self.scores if scores is None else scores)[column]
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

    def _exact_too(self) -> list[str]:
        return [name for name in self.setup["exact_too_on"] if name in self.setup["datasets"]]

    def _exact_twins(self, data: Dataset) -> dict[str, Any]:
        chosen = self.scores.loc["hamming_loss"].loc[data.name, ["shrinkage", "l2"]]
        return {
            name: self._tuned(
                name, rules.set_params(**chosen.loc[name].to_dict()), {"n_rules": self.setup["rules"]}
            )
            for name, rules in boomer_variants().items()
        }

    def _orders(self, data: Dataset) -> list[list[int]]:
        generator = np.random.default_rng(0)
        return [generator.permutation(data.n_labels).tolist() for _ in range(self.setup["chain_orders"])]

    def _best_first(self, learners: dict[str, Any], data: Dataset) -> pd.DataFrame:
        """Return a row per learner and candidate. Of equally good ones, the first in the grid leads."""
        jobs = {name: partial(screen, seeded(tuned, 0), data) for name, tuned in learners.items()}
        return self.tabulate(jobs, ["learner"]).sort_values("loss", kind="stable")


def _summary(results: Results) -> pd.DataFrame:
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
