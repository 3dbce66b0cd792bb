"""Section 5.4: relaxed pruning against pruning by decomposability."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.stats import binomtest

import workbench as wb
from workbench.data import Dataset
from workbench.data.splits.folds import split
from workbench.thesis.claims import Claim, SideBySide, listed, mostly, printed
from workbench.thesis.drawing import draw_curves, draw_points, panels
from workbench.thesis.estimating import Part
from workbench.thesis.procedures.decision_lists import PREDICTS, describe_fit, probe, published_split
from workbench.thesis.procedures.lattices import draw_lattice
from workbench.thesis.study import Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each heuristic's name and averaging, and the measure that its lift is tuned for.
HEURISTICS = {
    "micro F": ("f-measure", "micro", "micro_f1"),
    "label-wise F": ("f-measure", "label-based", "macro_f1"),
    "Hamming": ("hamming-accuracy", "label-based", "hamming_loss"),
}
KEYS = ["dataset", "heuristic", "predicts"]
WINS = printed("table-5.5", "heuristic", "predicts")
# Table 5.6: the configuration for each dataset, and a part of the names of the labels that are shown.
EXAMPLES = {
    "yeast": ("label-wise F", "+", ["Class2", "Class3", "Class4", "Class5"]),
    "flags": ("micro F", "±", ["red"]),
    "birds": ("label-wise F", "±", ["Red-breasted Nuthatch"]),
}
KLN = 0  # in place of a peak
_RULES_SHOWN = 6
# Table 5.6 on yeast: the true and false positives of each rule, by its head and what it tests. Class5 is
# predicted for just the examples of that bin of Att61, so the two tie. "Class2 ← Class2" is a misprint.
_YEAST_RULES = {
    ("strict", "Class5 ← Att61"): (112, 50),
    ("strict", "Class4 ← (Class5|Att61)"): (118, 44),
    ("strict", "Class3 ← Att50"): (84, 50),
    ("strict", "Class2 ← Class3"): (146, 141),
    ("relaxed", "Class4, Class5 ← Att61"): (230, 94),
    ("relaxed", "Class2, Class3 ← Att50"): (174, 111),
}
_COUNTS = ["true positives", "false positives"]
_LOSSES = ["hamming_loss", "subset_01_loss"]
_SECONDS_TO_JUDGE = 1


class MultiLabelHeads(Reproduction):
    """Figures 5.5 to 5.8, and Tables 5.3 to 5.6."""

    name = "heads"
    title = "Section 5.4: multi-label heads"
    saved_tables = ("tuned", "models", "by_lift", "examples", "yeast_counts")
    setups: ClassVar = {
        "full": {
            "datasets": ("birds", "cal500", "emotions", "flags", "medical-mulan", "scene", "yeast"),
            "characterised": "birds",
            "varied": "flags",
            "examples": "all",
            "inner_folds": 5,
            "inner_folds_run": 5,
            "lifts": (1.02, 1.04, 1.08, 1.12, 1.16, 1.2, 1.24),
            "peaks": (2, 3, 5),
        },
        "laptop": {"inner_folds_run": 1},
        "smoke": {
            "datasets": ("yeast",),
            "characterised": "yeast",
            "varied": "yeast",
            "examples": 20,
            "inner_folds": 2,
            "inner_folds_run": 1,
            "lifts": (1.08,),
            "peaks": (2,),
        },
    }
    departures = (
        "The loop, counting, search, lifts and data are those of the author's code. The strict learner "
        "retains heads and has the constraints, as the text says: only then do Table 5.6's rules come out.",
        "His learner breaks the last ties by chance, and ours takes the first. Our folds are stratified.",
        "Macro F1 counts 1 for a label that is neither relevant nor predicted, as in Table 6.1's code.",
        "Figure 5.5's labels are chosen to give the qualities of the thesis's worked example.",
        "Figure 5.8 is in processor time of single fits, without the tuning.",
    )

    def learner(self, heuristic: str, predicts: str, lift: Any = None) -> Any:
        """Return the learner with relaxed pruning, or without a lift its rival."""
        name, averaging, _ = HEURISTICS[heuristic]
        shared: dict[str, Any] = {"heuristic__name": name, "heuristic__averaging": averaging}
        shared |= {"predicts": PREDICTS[predicts], "random_state": 0, "progress": False}
        if lift is None:
            return wb.SeCo.preset("decomposability", **shared)
        return wb.SeCo.preset("relaxed-pruning", **shared, heads__lift=lift)

    def grid(self) -> list[tuple[float, int]]:
        """Return the arguments of `lift_function` that tuning tries, the larger lifts first."""
        return list(product(sorted(self.setup["lifts"], reverse=True), (*self.setup["peaks"], KLN)))

    def parts(self) -> Iterator[Part]:
        n_tuning_fits = self.setup["inner_folds_run"] * len(self.grid())
        lift = lift_function(*self.grid()[len(self.grid()) // 2])
        for name, predicts in product(self.dataset_names(), PREDICTS):
            train, _ = published_split(name, self.load)
            inner = train.subset(split(train, self.setup["inner_folds"])[0].train)
            relaxed, strict = (self.learner("micro F", predicts, own) for own in (lift, None))
            yield probe("tuning the lift", relaxed, inner, len(HEURISTICS) * n_tuning_fits)
            yield probe("the final lists", strict, train, 2 * len(HEURISTICS))

    @cached_property
    def tuned(self) -> pd.DataFrame:
        """The `lift` and `peak` that tuning chooses, by dataset, heuristic and kind of prediction."""
        jobs = {}
        for name, (train, _) in self._splits.items():
            for fold in split(train, self.setup["inner_folds"])[: self.setup["inner_folds_run"]]:
                parts = train.subset(fold.train), train.subset(fold.test)
                for heuristic, predicts, setting in product(HEURISTICS, PREDICTS, self.grid()):
                    learner = self.learner(heuristic, predicts, lift_function(*setting))
                    jobs[name, heuristic, predicts, *setting, fold.fold] = partial(
                        describe_fit, learner, *parts
                    )
        inner = self.tabulate(jobs, [*KEYS, "lift", "peak", "fold"])
        rows = [(*key, *best_setting(own, HEURISTICS[key[1]][2])) for key, own in inner.groupby(KEYS)]
        return pd.DataFrame(rows, columns=[*KEYS, "lift", "peak"]).set_index(KEYS)

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row per pruning ("strict" or "relaxed"), dataset, heuristic and kind of prediction."""
        return self._fits.drop(columns=["texts", "head_labels", "counts"])

    @cached_property
    def by_lift(self) -> pd.DataFrame:
        """The ± models of Figure 5.7, by the KLN lift of three labels and the heuristic."""
        parts = published_split(self.setup["varied"], self.load)
        jobs = {
            (lift, heuristic): partial(
                describe_fit, self.learner(heuristic, "±", lift_function(lift)), *parts
            )
            for lift, heuristic in product(
                (np.arange(101, 130, 2) / 100).tolist(), ["micro F", "label-wise F"]
            )
        }
        keys = ["lift", "heuristic"]
        return self.tabulate(jobs, keys).set_index(keys)[["rules", "labels_per_head"]]

    @cached_property
    def examples(self) -> pd.DataFrame:
        """The first rules for the labels of Table 5.6, with their true and false positives."""
        rows = []
        for (name, (*key, labels)), pruning in product(EXAMPLES.items(), ("strict", "relaxed")):
            if name in self._splits:
                model = self._fits.loc[pruning, name, *key]
                pairs = zip(model.texts, model.head_labels, strict=True)
                rules = [text for text, head in pairs if set(head) & set(labels)][:_RULES_SHOWN]
                rows += [(name, pruning, place, text) for place, text in enumerate(rules, 1)]
        keys = ["dataset", "pruning", "place"]
        return pd.DataFrame(rows, columns=[*keys, "rule (TP, FP)"]).set_index(keys)

    @cached_property
    def yeast_counts(self) -> pd.DataFrame:
        """The true and false positives in our lists of the rules that Table 5.6 prints for yeast."""
        rows = []
        for pruning, rule in _YEAST_RULES if "yeast" in self._splits else ():
            model = self._fits.loc[pruning, "yeast", *EXAMPLES["yeast"][:2]]
            found = (n for text, n in zip(model.texts, model.counts, strict=True) if re.match(rule, text))
            rows.append((pruning, rule, *next(found, (np.nan, np.nan))))
        return pd.DataFrame(rows, columns=["pruning", "rule", *_COUNTS]).set_index(["pruning", "rule"])

    def figure_5_5(self) -> "Figure":
        figure, axes = panels(2, 1, 9, 3.3)
        for (title, lattice), ax in zip(_lattices().items(), axes, strict=True):
            draw_lattice(ax, lattice, title)
        return figure

    def table_5_3(self) -> pd.DataFrame:
        table = pd.DataFrame({"quality": [0.70, 0.67, 0.63], "lift": [1, 1.07, 1.12]}, [1, 2, 3])
        return table.assign(lifted=table.quality * table.lift).rename_axis("labels")

    def figure_5_6(self) -> "Figure":
        lifts = {"KLN, k = 0.2": wb.KlnLift(0.2), "Peak of 1.3 at 4, c = 2": wb.PeakLift(4, 1.3, 2)}
        figure, (ax,) = panels(1, 1, 5.5, 3.2)
        curves = pd.DataFrame({name: lift(10) for name, lift in lifts.items()}, range(1, 11))
        draw_curves(ax, curves, xlabel="Labels in the head", ylabel="Lift")
        return figure

    def figure_5_7(self) -> "Figure":
        figure, axes = panels(1, 2, 5, 3.2)
        for (column, title), ax in zip(
            {"rules": "Rules", "labels_per_head": "Labels per head"}.items(), axes, strict=True
        ):
            labels = {"xlabel": "KLN lift of three labels", "ylabel": title, "title": self.setup["varied"]}
            draw_curves(ax, self.by_lift[column].unstack("heuristic"), **labels)
        return figure

    def table_5_4(self) -> SideBySide:
        published = printed("table-5.4", "heuristic", "characteristic")
        names = self.dataset_names()
        name = self.setup["characterised"] if self.setup["characterised"] in names else names[0]
        models = self.models.xs(name, level="dataset")
        measured = pd.DataFrame(
            {
                f"{predicts} {pruning}": [
                    models[what][pruning, heuristic, predicts] for heuristic, what in published.index
                ]
                for predicts, pruning in map(str.split, published.columns)
            },
            published.index,
        )
        return SideBySide(
            f"Table 5.4, on {name}", published if name == "birds" else published[:0], measured, digits=0
        )

    def figure_5_8(self) -> "Figure":
        strict, relaxed = self._both("seconds")
        points = pd.DataFrame({"seconds": strict, "saved": 100 * (1 - relaxed / strict)})
        figure, (ax,) = panels(1, 1, 6.5, 3.6)
        groups = {name: points.xs(name, level="heuristic") for name in HEURISTICS}
        draw_points(
            ax,
            groups,
            0,
            "x",
            xlabel="Seconds with pruning by decomposability",
            ylabel="Time saved by relaxing (%)",
        )
        return figure

    def table_5_5(self) -> pd.DataFrame:
        """Return relaxed pruning's wins/losses/ties, and in brackets the published ones."""
        signs = self._signs().groupby(KEYS[1:])
        counts = signs.agg(lambda column: "/".join(str((column == sign).sum()) for sign in (1, -1, 0)))
        return counts.reindex(WINS.index) + " (" + WINS + ")"

    def table_5_6(self) -> pd.DataFrame:
        """Return the first rules for some labels, with their true and false positives."""
        return self.examples

    def table_5_6_counts(self) -> SideBySide:
        published = pd.DataFrame(_YEAST_RULES.values(), pd.MultiIndex.from_tuples(_YEAST_RULES), _COUNTS)
        measured = self.yeast_counts.astype(float)
        return SideBySide("Table 5.6, on yeast", published, measured, 0 * measured, "rounding", digits=0)

    def against_published(self) -> list[SideBySide]:
        net = WINS.map(lambda cell: np.dot(list(map(int, cell.split("/"))), [1, -1, 0]))
        ours = self._signs().groupby(KEYS[1:]).mean().reindex(WINS.index)
        balance = SideBySide("Table 5.5, wins less losses per dataset", net / 7, ours)
        return [self.table_5_4(), balance, self.table_5_6_counts()]

    @cached_property
    def _splits(self) -> dict[str, tuple[Dataset, Dataset]]:
        return {name: published_split(name, self.load) for name in self.dataset_names()}

    @cached_property
    def _fits(self) -> pd.DataFrame:
        jobs = {
            (pruning, *key): partial(describe_fit, self.learner(key[1], key[2], lift), *self._splits[key[0]])
            for key, *setting in self.tuned.itertuples()
            for pruning, lift in (("strict", None), ("relaxed", lift_function(*setting)))
        }
        return self.tabulate(jobs, ["pruning", *KEYS]).set_index(["pruning", *KEYS]).sort_index()

    def _both(self, column: str) -> tuple[pd.Series, pd.Series]:
        return self.models[column]["strict"], self.models[column]["relaxed"]

    def _signs(self) -> pd.DataFrame:
        """Return 1 where relaxed pruning wins, -1 where it loses, and 0 for a tie."""
        gains = self.models.loc["relaxed", WINS.columns] - self.models.loc["strict", WINS.columns]
        return np.sign(gains.round(10)) * [-1 if name.endswith("loss") else 1 for name in WINS.columns]

    def _claims(self) -> Iterator[Claim]:
        (found,) = _lattices()["Relaxed pruning"].query("best").itertuples()
        statement = "In the worked example, the head of two labels wins with about 0.733."
        yield Claim(
            statement,
            found.n_labels == 2 and abs(found.lifted - 0.733) < 0.005,
            f"{found.Index}: {found.lifted:.4f}",
        )
        curve = self.by_lift.xs("label-wise F", level="heuristic").reset_index()
        trends = curve.corr("spearman").lift.drop("lift")
        statement = f"On {self.setup['varied']}, a greater lift tends to give larger heads and fewer rules."
        holds = trends.rules < 0 < trends.labels_per_head
        yield Claim(statement, holds, f"rank correlation with the lift: {listed(trends)}")
        yield from map(self._if_broad, self._claims_on_all_datasets())

    def _claims_on_all_datasets(self) -> Iterator[Claim]:
        for column, sign, statement in (
            ("multi_label_heads", 1, "Relaxed pruning tends to find more multi-label heads."),
            ("rules", -1, "It usually learns fewer rules."),
            ("conditions", -1, "It usually learns fewer conditions."),
            ("label_conditions", -1, "It typically learns fewer label conditions."),
        ):
            strict, relaxed = self._both(column)
            cases = (np.sign(relaxed - strict) == sign)[relaxed != strict]
            yield mostly(statement, cases, "pairs of models that differ in it")
        wins, losses = ((self._signs() == sign).to_numpy().sum() for sign in (1, -1))
        statement = "It does not seem to harm predictions (it wins 40% of the comparisons that are no tie)."
        yield Claim(statement, wins >= 0.4 * (wins + losses), f"{wins} wins, {losses} losses")
        for key, measures, statement in (
            (("Hamming", "±"), _LOSSES, "Relaxed ± Hamming rules rank best in Hamming and subset 0/1 loss."),
            (("micro F", "+"), ["micro_f1", "macro_f1"], "Relaxed + micro-F rules rank best in both F1s."),
        ):
            by_dataset = self.models[measures].round(9).groupby("dataset")
            ranks = by_dataset.rank(ascending=measures == _LOSSES).groupby(["pruning", *KEYS[1:]]).mean()
            own = ranks.loc["relaxed", *key]
            evidence = f"their mean ranks of {len(ranks)}: {listed(own)}; the best: {listed(ranks.min())}"
            yield Claim(statement, (own == ranks.min()).all(), evidence)
        strict, relaxed = self._both("seconds")
        cases = (relaxed < strict)[np.maximum(strict, relaxed) >= _SECONDS_TO_JUDGE]
        faster = mostly("It is faster in most cases.", cases, "pairs with a fit of a second or more")
        # Each pair is timed once, so only a tally that chance hardly gives can decide.
        if len(cases) and binomtest(int(cases.sum()), len(cases)).pvalue > 0.05:
            faster = replace(faster, holds=None, evidence=f"{faster.evidence}, which may be chance")
        difference = "Our strict search rates all labels in one vector loop, and the relaxed one cannot"
        yield self._if_tuned_in_full(replace(faster, our_difference=difference))
        share = np.mean([peak != KLN for _, peak in self.grid()])
        unit = f"configurations, where peaks are {share:.0%} of the grid"
        yield self._if_tuned_in_full(
            mostly("Tuning mostly prefers the peak lift.", self.tuned.peak != KLN, unit)
        )

    def _if_tuned_in_full(self, claim: Claim) -> Claim:
        """Withhold a verdict that turns on which lifts the tuning could choose from."""
        if all(self.setup[name] == self.setups["full"][name] for name in ("lifts", "peaks")):
            return claim
        return replace(claim, holds=None, evidence=f"{claim.evidence}, with a smaller grid of lifts")


def lift_function(lift: float, peak: int = KLN) -> Any:
    """Return the function that has this lift at its peak or, for KLN, at three labels."""
    return wb.KlnLift(float((lift - 1) / np.log(3))) if peak == KLN else wb.PeakLift(peak, lift, curvature=2)


def best_setting(folds: pd.DataFrame, measure: str) -> tuple[float, int]:
    """Choose by the mean of `measure`, then by Hamming and subset accuracy, and then the larger lift."""
    means = folds.groupby(["lift", "peak"], sort=False)[list({measure, *_LOSSES})].mean().round(12)
    order = list(dict.fromkeys([measure, *_LOSSES, "lift"]))
    ranked = means.sort_values(order, ascending=[name.endswith("loss") for name in order], kind="stable")
    lift, peak = ranked.index[0]
    return float(lift), int(peak)


def _lattices() -> dict[str, pd.DataFrame]:
    """Of six examples, the body covers the last three."""
    rows = [[0, 1, 1, 0], [1, 1, 1, 1], [0, 0, 1, 0], [0, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, 0]]
    labels, covered = pd.DataFrame(rows, columns=["λ1", "λ2", "λ3", "λ4"]), np.arange(6) >= 3
    precision = wb.Heuristic("precision", averaging="label-based")
    searches = {
        "Pruning by decomposability": wb.Heads("decomposable"),
        "Relaxed pruning": wb.Heads("relaxed", wb.KlnLift(0.14)),
    }
    return {title: wb.head_lattice(labels, covered, precision, heads) for title, heads in searches.items()}
