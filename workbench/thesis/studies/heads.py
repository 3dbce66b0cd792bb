"""Section 5.4: relaxed pruning against pruning by decomposability."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

import workbench as wb
from workbench.data import Dataset
from workbench.data.splits import split
from workbench.experiments.tuning import best
from workbench.thesis.claims import Claim, SideBySide, listed, mostly, printed
from workbench.thesis.drawing import draw_curves, draw_points, panels
from workbench.thesis.procedures.decision_lists import PREDICTS, describe_fit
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
_RULES_SHOWN = 6


class MultiLabelHeads(Reproduction):
    """Figures 5.5 to 5.8, and Tables 5.3 to 5.6."""

    name = "heads"
    title = "Section 5.4: multi-label heads"
    full_core_hours = 60
    setups: ClassVar = {
        "full": {
            "datasets": ("birds", "cal500", "emotions", "flags", "medical-mulan", "scene", "yeast"),
            "characterised": "birds",
            "varied": "flags",
            "examples": "all",
            "feature_bins": None,
            "inner_folds": 5,
            "inner_folds_run": 5,
            "kln_k": (0.5, 0.3, 0.2, 0.1, 0.05, 0.01),
            "peak": (4, 3, 2),
            "peak_lift": (1.3, 1.15, 1.05),
        },
        "laptop": {
            "datasets": ("birds", "emotions", "flags", "medical-mulan", "yeast"),
            "feature_bins": 16,
        },
        "smoke": {
            "datasets": ("yeast",),
            "characterised": "yeast",
            "varied": "yeast",
            "examples": 12,
            "feature_bins": 2,
            "inner_folds": 2,
            "inner_folds_run": 1,
            "kln_k": (0.1,),
            "peak": (2,),
            "peak_lift": (1.15,),
        },
    }
    departures = (
        "The thesis gives neither its grid of lifts nor the measure that chose among them. We tune for the "
        "measure that the heuristic stands for.",
        "The thesis drops an example once enough of its labels are covered, but gives no share. We keep all.",
        "Macro F1 counts 1 for a label that is neither relevant nor predicted, as in Table 6.1's code.",
        "Figure 5.5's labels are chosen to give the qualities of the thesis's worked example.",
        "Figure 5.8 is in processor time, without the tuning.",
    )

    def learner(self, heuristic: str, predicts: str, lift: Any = None) -> Any:
        """Return the learner with relaxed pruning, or without a lift its rival."""
        name, averaging, _ = HEURISTICS[heuristic]
        shared = {"heuristic": wb.Heuristic(name, averaging=averaging), "predicts": PREDICTS[predicts]}
        shared |= {"feature_bins": self.setup["feature_bins"], "random_state": 0, "progress": False}
        if lift is None:
            return wb.SeCo.preset("decomposability", **shared)
        return wb.SeCo.preset("relaxed-pruning", **shared, heads__lift=lift)

    @cached_property
    def lifts(self) -> dict[tuple[str, str, str], Any]:
        """The lift that cross-validation chooses, by dataset, heuristic and kind of prediction."""
        peaks = product(self.setup["peak"], self.setup["peak_lift"])
        lifts = [*map(wb.KlnLift, self.setup["kln_k"]), *(wb.PeakLift(*peak) for peak in peaks)]
        lifts.sort(key=lambda lift: -lift(4).mean())  # the first of equals wins, and is to be the greatest
        jobs = {}
        for name, (train, _) in self._splits.items():
            for fold in split(train, self.setup["inner_folds"])[: self.setup["inner_folds_run"]]:
                parts = train.subset(fold.train), train.subset(fold.test)
                for heuristic, predicts, (place, lift) in product(HEURISTICS, PREDICTS, enumerate(lifts)):
                    job = partial(describe_fit, self.learner(heuristic, predicts, lift), *parts)
                    jobs[name, heuristic, predicts, place, fold.fold] = job
        chosen = {}
        for key, rows in self.tabulate(jobs, [*KEYS, "lift", "fold"]).groupby(KEYS):
            measure = wb.measures.get(HEURISTICS[key[1]][2])
            chosen[key] = lifts[best(rows.groupby("lift")[measure.name].mean().to_numpy(), measure)]
        return chosen

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row per pruning ("strict" or "relaxed"), dataset, heuristic and kind of prediction."""
        jobs = {
            (pruning, *key): partial(describe_fit, self.learner(key[1], key[2], lift), *self._splits[key[0]])
            for key, tuned in self.lifts.items()
            for pruning, lift in (("strict", None), ("relaxed", tuned))
        }
        return self.tabulate(jobs, ["pruning", *KEYS]).set_index(["pruning", *KEYS]).sort_index()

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
            labels = {"xlabel": "k of the KLN lift", "ylabel": title, "title": self.setup["varied"]}
            draw_curves(ax, self._by_lift[column].unstack("predicts"), **labels)
        return figure

    def table_5_4(self) -> SideBySide:
        published = printed("table-5.4", "heuristic", "characteristic")
        name = (
            self.setup["characterised"]
            if self.setup["characterised"] in self._splits
            else next(iter(self._splits))
        )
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
        rows: dict[tuple[str, str, int], str] = {}
        for (name, (*key, labels)), pruning in product(EXAMPLES.items(), ("strict", "relaxed")):
            if name in self._splits:
                model = self.models.loc[pruning, name, *key]
                rules = [
                    text
                    for text, head in zip(model.texts, model.head_labels, strict=True)
                    if set(head) & set(labels)
                ]
                rows |= {(name, pruning, place): text for place, text in enumerate(rules[:_RULES_SHOWN], 1)}
        index = pd.MultiIndex.from_tuples(list(rows), names=["dataset", "pruning", ""])
        return pd.DataFrame({"rule (TP, FP)": list(rows.values())}, index)

    def against_published(self) -> list[SideBySide]:
        net = WINS.map(lambda cell: np.dot(list(map(int, cell.split("/"))), [1, -1, 0]))
        ours = self._signs().groupby(KEYS[1:]).mean().reindex(WINS.index)
        return [self.table_5_4(), SideBySide("Table 5.5, wins less losses per dataset", net / 7, ours)]

    @cached_property
    def _splits(self) -> dict[str, tuple[Dataset, Dataset]]:
        return {name: (self.load(name, "train"), self.load(name, "test")) for name in self.dataset_names()}

    @cached_property
    def _by_lift(self) -> pd.DataFrame:
        parts = [self.load(self.setup["varied"], part) for part in ("train", "test")]
        jobs = {
            (k, predicts): partial(
                describe_fit, self.learner("label-wise F", predicts, wb.KlnLift(k)), *parts
            )
            for k, predicts in product((np.arange(11) / 20).tolist(), PREDICTS)
        }
        return self.tabulate(jobs, ["k", "predicts"]).set_index(["k", "predicts"])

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
        trends = self._by_lift.reset_index()[["k", "labels_per_head", "rules"]].corr("spearman").k.drop("k")
        statement = f"On {self.setup['varied']}, a greater lift gives larger heads and fewer rules."
        yield Claim(
            statement, trends.rules < 0 < trends.labels_per_head, f"rank correlation with k: {listed(trends)}"
        )
        unit = "pairs of models that differ in it"
        for column, sign, statement in (
            ("multi_label_heads", 1, "Relaxed pruning tends to find more multi-label heads."),
            ("rules", -1, "It usually learns fewer rules."),
            ("conditions", -1, "It usually learns fewer conditions."),
            ("label_conditions", -1, "It typically learns fewer label conditions."),
            ("seconds", -1, "It is faster in most cases."),
        ):
            strict, relaxed = self._both(column)
            yield mostly(statement, (np.sign(relaxed - strict) == sign)[relaxed != strict], unit)
        wins, losses = ((self._signs() == sign).to_numpy().sum() for sign in (1, -1))
        statement = "It does not harm predictions (it wins at least 40% of the comparisons that are no tie)."
        yield Claim(statement, wins >= 0.4 * (wins + losses), f"{wins} wins, {losses} losses")
        measures = ["hamming_loss", "subset_01_loss"]
        ranks = self.models[measures].groupby("dataset").rank().groupby(["pruning", *KEYS[1:]]).mean()
        statement = "Relaxed ± rules under Hamming accuracy rank first in Hamming and subset 0/1 loss."
        own = ranks.loc["relaxed", "Hamming", "±"]
        yield Claim(
            statement,
            (own == ranks.min()).all(),
            f"their mean ranks: {listed(own)}; the best: {listed(ranks.min())}",
        )
        is_peak = pd.Series({key: isinstance(lift, wb.PeakLift) for key, lift in self.lifts.items()})
        yield mostly("Tuning mostly prefers the peak lift to the KLN lift.", is_peak, "configurations")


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
