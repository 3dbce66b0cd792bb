"""The Results panel."""

import ipywidgets as w
import numpy as np

from workbench.common.listing import listing
from workbench.evaluation.protocols import same_folds
from workbench.evaluation.quantities import quantity
from workbench.evaluation.scope import Scope
from workbench.evaluation.tables.notes import table_notes
from workbench.experiments.results import Results
from workbench.widgets import parts
from workbench.widgets.results_view import ResultsView
from workbench.widgets.state import views
from workbench.widgets.table import SortableTable

_MOST_FOLDS_ACROSS = 20
_ALL = ("(all datasets)", "")
_COST_FORMATS = {"Fit time (s)": "{:.2f}", "Rules": "{:,.0f}", "Conditions": "{:,.0f}", "Rank": "{:g}"}


class ResultsPanel(ResultsView):
    """Rank the learners by any measure, and look at folds, labels and fit times."""

    title = "Results"
    purpose = "Which learner is best? Click a column's heading to sort by it."

    def _build_view(self) -> list[w.Widget]:
        self.view = w.ToggleButtons(options=["Ranking", "Folds", "Labels", "Against fit time"])
        self.dataset, self.learner = (parts.field(w.Dropdown, label) for label in ("Dataset", "Learner"))
        self.table, self.caption, self.figure = parts.styled(SortableTable(), "named"), w.HTML(), w.HTML()
        self._datasets: list[str] = []
        self._of_several = ""  # the choice in the views that also offer all datasets
        self.on_change(self.dataset, self._choose)
        self._redraw_on(self.view, self.learner)
        controls = parts.row(self._measure_control(), self.learner, self.dataset, self.view)
        return [controls, self.table, self.caption, self.figure]

    def _choose(self, dataset: str) -> None:
        if _ALL in self.dataset.options:
            self._of_several = dataset
        self.update()

    def _show(self, results: Results) -> None:
        view, measure = self.view.value, self._chosen_measure(results)
        takes_all = len(results.datasets) > 1 and view in ("Ranking", "Against fit time")
        choices = dict([_ALL] if takes_all else []) | {name: name for name in results.datasets}
        if results.datasets != self._datasets:
            self._datasets, self._of_several = results.datasets, ""
        dataset = parts.offer(self.dataset, choices, self._of_several if takes_all else None) or None
        parts.show(view == "Labels", self.learner)
        parts.show(view != "Labels", self.measure)
        caption = figure = ""
        try:
            if view == "Ranking":
                caption, figure = self._ranking(results, measure, dataset)
            elif view == "Folds":
                caption = self._folds(results, measure, self.dataset.value)
            elif view == "Labels":
                learner = parts.offer(self.learner, results.learners)
                caption = self._labels(results, learner, self.dataset.value)
            else:
                figure = parts.picture(
                    lambda ax: results.plot_tradeoff(measure, dataset, ax=ax), 8, 4.2, view
                )
        finally:  # after an error, nothing of the previous view may pass for this one
            parts.show(caption, self.table)
            self.caption.value, self.figure.value = parts.text(caption, "help"), figure

    def _ranking(self, results: Results, measure: str, dataset: str | None) -> tuple[str, str]:
        shown, board = quantity(measure), views.leaderboard(results, measure, dataset)
        board = board.iloc[np.argsort(board.iloc[:, 0].to_numpy(), kind="stable")].rename_axis("Learner")
        number, best = f"{{:,.{shown.digits}f}}", np.zeros(board.shape, bool)
        best[:, 0] = board.iloc[:, 0] == board.iloc[:, 0].min()
        direction = "lower" if shown.lower_is_better else "higher"
        caption = f"{shown.heading}, mean over the folds; {direction} is better."
        caption = " ".join([caption, *table_notes(results.select(dataset), [measure])])
        labelled = board.rename(index=Scope(results.reported).label)
        if dataset is not None:
            best[:, 1] = best[:, 0]
            self.table.show(labelled, [_COST_FORMATS.get(name, number) for name in board], best=best)
            height = 1.0 + 0.27 * len(board)
            return caption, parts.picture(
                lambda ax: results.plot_scores(measure, dataset, ax=ax), 8, height, "Scores"
            )
        places = views.row_ranks(results.table(measure, strict=False), measure).T.loc[board.index]
        places.insert(0, "", np.nan)
        best |= (places == places.min()).to_numpy()
        places.index = labelled.index
        self.table.show(labelled, ["{:.2f}", *[number] * len(results.datasets)], ranks=places, best=best)
        return f"{caption} Ranks are in brackets.", ""

    def _folds(self, results: Results, measure: str, dataset: str) -> str:
        folds = {name: results.folds(dataset, name) for name in results.learners}
        others = [
            name for name, own in folds.items() if name in results.reported or any(f.bootstrap for f in own)
        ]
        if not (learners := [name for name in folds if name not in others and folds[name]]):
            raise ValueError(f"No learner has folds of {dataset!r} to show.")
        shown = quantity(measure)
        scores = views.fold_scores(results.select(dataset, learners), measure, dataset)
        places = views.row_ranks(scores, measure)
        are_paired = all(same_folds(folds[learners[0]], folds[name]) for name in learners)
        best = places.eq(places.min(axis="columns"), axis="index").to_numpy() & are_paired
        if len(scores) <= _MOST_FOLDS_ACROSS:  # long names read better as rows
            scores, best = scores.T.rename_axis("Learner"), best.T
        self.table.show(scores, [f"{{:,.{shown.digits}f}}"] * scores.shape[1], best=best)
        bold = "; the best of a fold is in bold" if are_paired else ""
        without = f" Without folds: {listing(others)}." if others else ""
        return f"{shown.heading} on each fold of {dataset}{bold}. {shown.convention}{without}"

    def _labels(self, results: Results, learner: str, dataset: str) -> str:
        if problems := results.select([dataset], [learner]).problems():
            raise ValueError(f"{problems[0]} Choose another learner, or finish the run.")
        scores = views.label_scores(results, learner, dataset)
        self.table.show(scores, ["{:,.0f}", *["{:.1f}"] * (scores.shape[1] - 1)])
        return f"{learner} on {dataset}, from the predictions of all folds together; AUROC is their mean."
