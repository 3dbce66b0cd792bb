"""The Dependence panel."""

import ipywidgets as w
import pandas as pd

from workbench.evaluation.dependence import dependence_curves, dependence_ranking, learners_with_curves
from workbench.experiments.results import Results
from workbench.widgets import parts
from workbench.widgets.results_view import ResultsView
from workbench.widgets.table import SortableTable

_FAMILIES = {"Polynomial (α)": "polynomial", "Binomial (k)": "binomial"}


class DependencePanel(ResultsView):
    """Slide from Hamming loss to subset 0/1 loss, and see how the ranking changes."""

    title = "Dependence"
    purpose = (
        "Hamming loss counts each label alone, and subset 0/1 loss wants them all right at once. "
        "Slide from one to the other: learners that capture label dependence gain on the way."
    )

    def _build_view(self) -> list[w.Widget]:
        self.view = w.ToggleButtons(options=["Curves", "Ratio of two"])
        self.family = parts.field(w.Dropdown, "Loss", "medium", options=_FAMILIES)
        self.dataset, self.first, self.second = (
            parts.field(w.Dropdown, label) for label in ("Dataset", "Compare", "With")
        )
        self.at = w.SelectionSlider(options=[1])
        self._slider = w.VBox([self.at])
        self.figure, self.table = w.HTML(), SortableTable()
        self._redraw_on(self.view, self.family, self.dataset, self.first, self.second)
        controls = parts.row(self.family, self.dataset, self.first, self.second, self.view)
        return [controls, self._slider, self.figure, self.table]

    def _show(self, results: Results) -> None:
        curves, figure = self.view.value == "Curves", ""
        parts.show(curves, self.dataset)
        parts.show(not curves, self.first, self.second)
        try:
            figure = self._curves(results) if curves else self._ratios(results)
        finally:
            self.figure.value = figure
            parts.show(figure, self._slider)
            parts.show(figure and curves, self.table)

    def _curves(self, results: Results) -> str:
        dataset, family = parts.offer(self.dataset, results.datasets), self.family.value
        if not (learners := learners_with_curves(results, dataset)):
            raise ValueError(f"No learner has predictions for every fold of {dataset!r} yet. Finish the run.")
        complete = results.select([dataset], learners)
        at = self._position(dependence_curves(complete, dataset, family).index)
        ranking = dependence_ranking(complete, dataset, family, at).rename_axis("Learner")
        ranking = ranking.assign(loss=100 * ranking["loss"]).set_axis(["Rank", "Loss (%)"], axis="columns")
        best = (ranking[["Rank", "Rank"]] == ranking["Rank"].min()).to_numpy()
        self.table.show(ranking, ["{:g}", "{:.2f}"], best=best)
        self.study.calls["dependence"] = f"results.plot_dependence({dataset!r}, {family!r}, at={at!r})"
        return parts.picture(
            lambda ax: results.plot_dependence(dataset, family, at=at, ax=ax), 8, 3.8, "Loss curves"
        )

    def _ratios(self, results: Results) -> str:
        family, first = self.family.value, parts.offer(self.first, results.learners)
        second = parts.offer(self.second, [name for name in results.learners if name != first])
        if second is None:
            raise ValueError("A ratio needs two learners. Add another, and press Run.")
        if problems := results.select(learners=[first, second]).problems():
            raise ValueError(f"{problems[0]} Choose another learner, or finish the run.")
        at = self._position(results.loss_ratios(first, second, family).index)
        self.study.calls["dependence"] = f"results.plot_ratios({first!r}, {second!r}, {family!r}, at={at!r})"
        return parts.picture(
            lambda ax: results.plot_ratios(first, second, family, at=at, ax=ax), 8, 3.8, "Loss ratios"
        )

    def _position(self, grid: pd.Index) -> float:
        """Put the curve's points on the slider, and return the chosen one."""
        polynomial = self.family.value == "polynomial"
        values = [float(f"{value:.3g}") if polynomial else int(value) for value in grid]
        options = tuple({f"{value:g}": value for value in values}.items())
        if options != self.at.options:
            share = self.at.index / max(len(self.at.options) - 1, 1)
            self.at = self.new_slider(
                self._slider,
                self.update,
                options=options,
                index=round(share * (len(options) - 1)),
                description="α" if polynomial else "k",
                style={"description_width": "16px"},
            )
        return self.at.value
