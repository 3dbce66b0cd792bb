"""Section 6.6: dependence-awareness, from Hamming loss to subset 0/1 loss."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone

import workbench as wb
from workbench.data import Dataset
from workbench.data.splits.folds import Split
from workbench.experiments.results import Results
from workbench.thesis.claims import Claim, SideBySide, always, listed, mostly, printed
from workbench.thesis.drawing import drop_legend, panels
from workbench.thesis.estimating import Part
from workbench.thesis.procedures import pooled_errors
from workbench.thesis.procedures.published_folds import DEPENDENCE_SEED, published_folds
from workbench.thesis.studies.synthetic import boomer_variants
from workbench.thesis.study import Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LABEL_WISE, EXAMPLE_WISE = "BOOMER l.w.", "BOOMER ex.w."
RAKELS = {"RAkEL-2": 2, "RAkEL-5": 5}
BASELINES = ("BR", "LP", "CC", *RAKELS, "EPCT")
MEDICAL = "medical-mulan"
_NINE = ("birds", "emotions", "enron", "flags", "genbase-mulan", "langlog", MEDICAL, "scene", "yeast")
# The published runs learned these features of flags as five more labels, and scored the true seven.
_FLAGS_FEATURES = ("crescent", "triangle", "icon", "animate", "text")
PUBLISHED = printed("figures-6.3-to-6.6", "measure", "dataset")
_LOSSES = ["hamming_loss", "subset_01_loss"]
_ENDS = [1, 1000]
_ERROR = "one standard error"
# Otherwise J48 refuses a subset of labels that never occur in the training rows.
_J48_FOR_ANY_SUBSET = ("-W", "weka.classifiers.trees.J48", "--", "-do-not-check-capabilities")
_NOMINAL_COST = 0.04  # of a feature to J48, which need not sort it


class Dependence(Reproduction):
    """Figures 6.3 to 6.6."""

    name = "dependence"
    title = "Section 6.6: dependence-awareness"
    saved_tables = ("errors",)
    setups: ClassVar = {
        "full": {
            "datasets": _NINE,
            "shown": "scene",
            "examples": "all",
            "folds": 10,
            "rules": 1000,
            "our_trees_for_j48_on": (),
        },
        "laptop": {"our_trees_for_j48_on": ("enron", "langlog")},  # where J48 takes hours
        "smoke": {
            "datasets": ("synthetic-marginal", "synthetic-conditional"),
            "shown": "synthetic-conditional",
            "examples": 60,
            "folds": 2,
            "rules": 10,
            "our_trees_for_j48_on": ("synthetic-marginal", "synthetic-conditional"),
        },
    }
    departures = (
        "The folds, and Mulan's forms of medical and genbase, are those of the published runs.",
        "As there, five binary features of flags are learned as labels, and only the true seven are scored.",
        "RAkEL has K − k + 1 models, and one vote makes a label relevant. We add the majority vote.",
        "BOOMER ex.w. bins no labels, though the text says so: the version that it cites could not.",
        "Ten bagged multi-label trees stand in for Clus's ensembles of predictive clustering trees (EPCT).",
    )

    def not_run(self) -> list[str]:
        wanted = set(self.setup["datasets"]) - set(self.setup["our_trees_for_j48_on"])
        if self.is_saved or not wanted or not self.lacks_java("meka"):
            return super().not_run()
        remedy = "MEKA needs Java, and the jars that `workbench jars` fetches. Our trees stand in for J48."
        return [*super().not_run(), remedy]

    def load(self, name: str, part: Any = None) -> Dataset:
        data = super().load(name, part)
        return pooled_errors.with_features_as_labels(data, _FLAGS_FEATURES) if name == "flags" else data

    def folds(self, data: Dataset) -> list[Split]:
        return published_folds(data.n_examples, DEPENDENCE_SEED, self.setup["folds"])

    def learners(self, data: Dataset) -> dict[str, Any]:
        """Return the learners that need no Java: with our trees, those include BR, LP, CC and RAkEL."""
        boomers = boomer_variants(n_rules=self.setup["rules"])
        learners = {
            LABEL_WISE: boomers["l.w. single"],
            EXAMPLE_WISE: boomers["ex.w. multi"],
            "EPCT": wb.baselines.RandomForest(10, max_features=None, min_leaf=2, progress=False),
        }
        if self._uses_meka(data.name):
            return learners
        return learners | {
            "BR": wb.baselines.BinaryRelevance(progress=False),
            "LP": wb.baselines.LabelPowerset(progress=False),
            "CC": wb.baselines.ClassifierChain(progress=False),
            **{
                name: wb.baselines.RAkEL(k=k, n_models=data.n_labels - k + 1, progress=False)
                for name, k in RAKELS.items()
            },
        }

    @cached_property
    def errors(self) -> pd.DataFrame:
        """By dataset and learner, how many `examples` have so many of their `labels` `wrong`.

        `stand_in` is true where our trees or our forest took the published learner's place.
        """
        own, tables = self.compare(self.learners), []
        for name in self.dataset_names():
            data = self.load(name)
            n_scored = data.n_labels - len(_FLAGS_FEATURES) * (name == "flags")
            for learner in self.learners(data):
                truth, predictions, scores = (
                    np.concatenate([getattr(fold, field) for fold in own.folds(name, learner)])
                    for field in ("truth", "predictions", "scores")
                )
                said = pooled_errors.by_votes(scores) if learner in RAKELS else {"": predictions}
                table = pooled_errors.count_errors(learner, truth, said, n_scored)
                tables.append(table.assign(dataset=name, stand_in=learner in BASELINES))
            if self._uses_meka(name):
                table = self.tabulate(self._meka_runs(data, self.setup["folds"], n_scored), ["run"])
                tables.append(table.drop(columns="run").assign(dataset=name, stand_in=False))
        return pd.concat(tables).set_index(["dataset", "learner", "wrong"])

    @cached_property
    def results(self) -> Results:
        """The pooled errors as one fold per dataset and learner, for any dependence-aware loss."""
        return pooled_errors.as_results(self.errors)

    def parts(self) -> Iterator[Part]:
        n_folds, few = self.setup["folds"], min(self.setup["rules"], 50)
        j48_work = 0.0
        for data in map(self.load, self.dataset_names()):
            train = data.subset(self.folds(data)[0].train)
            for name, learner in self.learners(data).items():
                if isinstance(learner, wb.Boomer):
                    probe = partial(clone(learner).set_params(n_rules=few).fit, train)
                    yield Part(name, probe, n_folds * self.setup["rules"] / few)
                elif name == "EPCT":
                    probe = partial(clone(learner).set_params(n_trees=1).fit, train)
                    yield Part(name, probe, n_folds * learner.n_trees)
                elif name == "BR":
                    yield Part("Our trees", partial(clone(learner).fit, train), 5 * n_folds)
            if self._uses_meka(data.name):
                j48_work += 5 * _j48_work(data, n_folds)
        if j48_work:  # Java starts too slowly for a probe per dataset
            sample = wb.load("yeast").subset(range(300))
            yield Part("MEKA", self._meka_runs(sample, 3, 1)["BR"], j48_work / _j48_work(sample, 3))

    def figure_6_3(self) -> "Figure":
        figure, axes = panels(1, 2, 5.6, 4)
        shown = self.results.select([self._shown()], [LABEL_WISE, EXAMPLE_WISE, *BASELINES])
        drop_legend(shown.plot_dependence(family="polynomial", ax=axes[0]))
        shown.plot_dependence(family="binomial", ax=axes[1])
        return figure

    def figure_6_4(self) -> "Figure":
        return self._ratio_panels([(LABEL_WISE, EXAMPLE_WISE)])

    def figure_6_5(self) -> "Figure":
        return self._ratio_panels([(LABEL_WISE, baseline) for baseline in BASELINES])

    def figure_6_6(self) -> "Figure":
        return self._ratio_panels([(EXAMPLE_WISE, baseline) for baseline in BASELINES])

    def figure_votes(self) -> "Figure":
        """Draw RAkEL's majority vote against the published single vote."""
        return self._ratio_panels([(name + pooled_errors.MAJORITY, name) for name in RAKELS])

    def against_published(self) -> list[SideBySide]:
        """Return the ends of the curves: over J48, of BOOMER, and of what stands in for Java's learners."""
        losses, errors = self._ends()
        uses_j48 = ~self._stand_ins()["BR"][losses.index.get_level_values("dataset")].to_numpy()
        # Where published folds are missing, their mean differs from that of all ten by chance.
        lacking = (10 / PUBLISHED.loc["folds"] - 1).reindex(losses.index, level="dataset")

        def beside(title: str, rows: Any, columns: Any, deviation: Any, yardstick: str) -> SideBySide:
            return SideBySide(title, PUBLISHED, losses.loc[rows, columns].round(3), deviation, yardstick, 3)

        votes = [name + ending for name in RAKELS for ending in ("", pooled_errors.MAJORITY)]
        by_folds = f"rounding, or {_ERROR} where published folds are missing"
        tables = [
            beside("BR, LP and CC over J48", uses_j48, ["BR", "LP", "CC"], 0 * errors, "rounding"),
            beside("RAkEL over J48", uses_j48, votes, errors * np.sqrt(lacking), by_folds),
            beside("BOOMER", slice(None), [LABEL_WISE, EXAMPLE_WISE], errors, _ERROR),
            beside("Our trees in place of J48", ~uses_j48, ["BR", "LP", "CC", *votes], errors, _ERROR),
            beside("Our forest in place of EPCT", slice(None), ["EPCT"], errors, _ERROR),
        ]
        return [table for table in tables if len(table.measured)]

    def _uses_meka(self, name: str) -> bool:
        return name not in self.setup["our_trees_for_j48_on"] and not self.lacks_java("meka")

    def _meka_runs(self, data: Dataset, n_folds: int, n_scored: int) -> dict[str, Any]:
        commands: dict[str, Any] = {"BR": ("BR", ()), "LP": ("LC", ()), "CC": ("CC", ())}
        for name, k in RAKELS.items():
            commands[name] = "RAkEL", ("-k", k, "-M", data.n_labels - k + 1, *_J48_FOR_ANY_SUBSET)
        return {
            name: partial(pooled_errors.meka_errors, data, name, classifier, options, n_folds, n_scored)
            for name, (classifier, options) in commands.items()
        }

    def _shown(self) -> str:
        run = self.results.datasets
        return self.setup["shown"] if self.setup["shown"] in run else run[0]

    def _ratio_panels(self, pairs: list[tuple[str, str]]) -> "Figure":
        columns = min(len(pairs), 2)
        figure, axes = panels(len(pairs) // columns, columns, *((5.4, 3.3) if columns > 1 else (7, 4)))
        for pair, ax in zip(pairs, axes, strict=True):
            self.results.plot_ratios(*pair, ax=ax)
            if ax is not axes[columns - 1]:
                drop_legend(ax)
        return figure

    def _ends(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the Hamming and subset 0/1 losses in percent, and their standard errors."""
        rows = self.errors.reset_index()
        rows = rows.loc[rows.index.repeat(rows.examples)]
        rows = rows.assign(hamming_loss=100 * rows.wrong / rows.labels, subset_01_loss=100 * (rows.wrong > 0))
        groups = rows.groupby(["dataset", "learner"])
        means, errors = (
            pd.concat({name: groups[name].agg(how).unstack() for name in _LOSSES}, names=["measure"])
            for how in ("mean", "sem")
        )
        return means, errors

    def _stand_ins(self) -> pd.DataFrame:
        return self.errors.stand_in.groupby(["dataset", "learner"]).any().unstack()

    def _claims(self) -> Iterator[Claim]:
        yield from self._claims_on_one_dataset()
        stand_ins = self._stand_ins()

        def decided(by: Callable[..., Claim], statement: str, boomer: str, cases: pd.Series) -> Claim:
            """Decide by cases for each rival and dataset, and see if stand-ins alone could have failed it."""
            excused = [stand_ins.loc[dataset, [boomer, rival]].any() for rival, dataset in cases.index]
            has_one_rival = len(cases.index.unique(0)) == 1
            unit = "datasets" if has_one_rival else "pairs of baseline and dataset"
            claim = by(statement, cases.droplevel(0) if has_one_rival else cases, unit)
            is_excused = by(statement, cases | np.array(excused)).holds
            return self._if_broad(replace(claim, our_difference="Stand-ins ran there." if is_excused else ""))

        pair = self._ratios(LABEL_WISE, [EXAMPLE_WISE])
        statement = f"{EXAMPLE_WISE} beats {LABEL_WISE} on every dataset already at α = 1."
        yield decided(always, statement, LABEL_WISE, pair[1] < 1)
        yield decided(mostly, "Its advantage usually grows with α.", LABEL_WISE, pair[1000] < pair[1])
        ratios = self._ratios(LABEL_WISE, BASELINES)
        statement = f"At α = 1, {LABEL_WISE} tends to beat the baselines."
        yield decided(mostly, statement, LABEL_WISE, ratios[1] > 1)
        aware = ratios.drop(index="BR")
        statement = "Its lead over those that model dependence tends to shrink with α."
        yield decided(mostly, statement, LABEL_WISE, aware[1000] < aware[1])
        everywhere = (self._ratios(EXAMPLE_WISE, BASELINES, None) > 1).all(axis="columns")
        statement = f"{EXAMPLE_WISE} generally beats the baselines at every α."
        yield decided(mostly, statement, EXAMPLE_WISE, everywhere)
        yield from self._claims_on_votes()

    def _ratios(self, first: str, others: Any, alphas: Any = _ENDS) -> pd.DataFrame:
        """Return loss(other) / loss(first) by other learner and dataset, with a column per alpha."""
        return pd.concat({name: self.results.loss_ratios(first, name, values=alphas).T for name in others})

    def _claims_on_one_dataset(self) -> Iterator[Claim]:
        losses, stand_ins = self._ends()[0], self._stand_ins()

        def on(dataset: str, statement: str, *orders: tuple[str, str, str]) -> Claim:
            """Each order is a loss, and two learners of which the first must be better."""
            if dataset not in stand_ins.index:
                return Claim(statement, None, f"{dataset} was not run")
            own = losses.xs(dataset, level="dataset")
            names = list(dict.fromkeys(name for order in orders for name in order[1:]))
            holds = all(own.loc[loss, first] < own.loc[loss, second] for loss, first, second in orders)
            ends = (
                f"α = {alpha}: {listed(own.loc[loss, names])}"
                for alpha, loss in zip(_ENDS, _LOSSES, strict=True)
            )
            failed = {name for loss, *pair in orders if not np.less(*own.loc[loss, pair]) for name in pair}
            replaced = sorted(name for name in failed if stand_ins.loc[dataset, name])
            difference = f"We ran a stand-in for {' and '.join(replaced)}." if replaced else ""
            return Claim(statement, holds, "; ".join(ends), difference)

        low, high = _LOSSES
        statement = "On scene, BR is ahead of LP at first, and LP overtakes it."
        yield on("scene", statement, (low, "BR", "LP"), (high, "LP", "BR"))
        for pair in (("RAkEL-5", "RAkEL-2"), (EXAMPLE_WISE, LABEL_WISE)):
            yield on("scene", f"On scene, {pair[0]} beats {pair[1]} at large α.", (high, *pair))
        statement = f"On medical, {LABEL_WISE} loses to RAkEL-5, CC and EPCT at α = 1."
        yield on(MEDICAL, statement, *((low, name, LABEL_WISE) for name in ("RAkEL-5", "CC", "EPCT")))

    def _claims_on_votes(self) -> Iterator[Claim]:
        losses, unit = self._ends()[0], "pairs of dataset and k"
        one = losses[list(RAKELS)]
        majority = losses[[name + pooled_errors.MAJORITY for name in RAKELS]].set_axis(one.columns, axis=1)
        is_published = (one - PUBLISHED.reindex_like(one)).abs().lt(0.002).groupby("dataset").all()
        is_comparable = (PUBLISHED.loc["folds"].reindex_like(is_published) == 10) & ~self._stand_ins()[
            one.columns
        ]
        statement = "Over J48 and on all ten folds, RAkEL with a single vote gives the published losses."
        yield replace(always(statement, is_published.stack()[is_comparable.stack()], unit), beyond=True)
        is_lower = (majority < one).loc["hamming_loss"].stack()
        yield replace(
            mostly("The majority vote mostly has a lower Hamming loss.", is_lower, unit), beyond=True
        )


def _j48_work(data: Dataset, n_folds: int) -> float:
    """Count the values that BR reads."""
    width = sum(1 if categories is None else _NOMINAL_COST for categories in data.categories)
    return (n_folds - 1) * data.n_examples * width * data.n_labels
