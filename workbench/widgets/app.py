"""`wb.Workbench()`: all panels, as tabs."""

from pathlib import Path
from typing import Any

import ipywidgets as w

from workbench.common.files import StrPath
from workbench.common.html import tag
from workbench.common.listing import counted
from workbench.experiments.results import Results
from workbench.widgets import parts
from workbench.widgets.panel import stylesheet
from workbench.widgets.panels.data import DataPanel
from workbench.widgets.panels.dependence import DependencePanel
from workbench.widgets.panels.export import ExportPanel
from workbench.widgets.panels.learners import LearnersPanel
from workbench.widgets.panels.predict import PredictPanel
from workbench.widgets.panels.results import ResultsPanel
from workbench.widgets.panels.rules import RulesPanel
from workbench.widgets.panels.run import RunPanel
from workbench.widgets.panels.significance import SignificancePanel
from workbench.widgets.state.saving import last_run_file
from workbench.widgets.state.study import DEFAULT_STORE, Study

PANELS = (
    DataPanel,
    LearnersPanel,
    RunPanel,
    ResultsPanel,
    SignificancePanel,
    DependencePanel,
    RulesPanel,
    ExportPanel,
    PredictPanel,
)


class Workbench(w.VBox):
    """A whole study by pointing and clicking: data, learners, the run, results, tests, rules and export.

    What is not given is taken from the last run in `store`, or else is a small study of yeast.

    Parameters
    ----------
    datasets : list of datasets, or dict of {name: dataset}, optional
        Names, paths, Datasets or `(X, Y)` pairs. Or the path of a study file, to open all of it.
        An empty list starts without yeast, and still takes up the datasets of the last run.
    learners : dict of {name: estimator}, optional
        Any scikit-learn multi-label estimators, such as your own.
    store : path or None, default="workbench-runs"
        The folder through which results survive a restart of the kernel. Give each study its own.
    **settings
        `folds`, `stratify`, `repeats`, `random_state` and `n_jobs`, as in `compare`; `measure` and `alpha`.

    Attributes
    ----------
    study : Study
        The state behind the panels.
    panels : dict
        The panels by title.
    """

    def __init__(
        self,
        datasets: Any = None,
        learners: Any = None,
        store: StrPath | None = DEFAULT_STORE,
        **settings: Any,
    ) -> None:
        super().__init__()
        if isinstance(datasets, list | dict) and not datasets:
            datasets = None if store and last_run_file(Path(store).expanduser()) else []
        self.study = Study(datasets, learners, store, **settings)
        self.panels = {kind.title: kind(study=self.study, hidden=True) for kind in PANELS}
        self.tabs = w.Tab(list(self.panels.values()), titles=tuple(self.panels))
        self._header, self._next = w.HTML(), w.Button()
        self._footer = parts.styled(w.HBox([self._next]), "footer")
        self.children = [stylesheet(), self._header, self.tabs, self._footer]
        self.add_class("wb")
        self._next.on_click(lambda _: self.go_to(self._following() or self.tabs.titles[-1]))
        self.tabs.observe(self._switch, "selected_index")
        self.study.observe(self._summarise, ["datasets", "learners", "results"])
        self.study.job.observe(self._summarise, "busy")
        self._summarise()
        self.go_to("Data" if self.study.results is None else "Results")
        self._switch()

    @property
    def results(self) -> Results | None:
        """The results of the last run, for use in code."""
        return self.study.results

    def go_to(self, title: str) -> None:
        """Show the panel with this title."""
        if title not in self.panels:
            raise ValueError(f"There is no panel {title!r}. Choose from {', '.join(self.panels)}.")
        self.tabs.selected_index = list(self.panels).index(title)

    def _following(self) -> str | None:
        return next(iter(self.tabs.titles[self.tabs.selected_index + 1 :]), None)

    def _switch(self, _: object = None) -> None:
        self._next.description = f"Next: {self._following()} ›"
        parts.show(self._following(), self._footer)
        for position, panel in enumerate(self.panels.values()):
            panel.set_hidden(position != self.tabs.selected_index)

    def _summarise(self, _: object = None) -> None:
        study = self.study
        facts = [counted(len(study.datasets), "dataset"), counted(len(study.learners), "learner")]
        if study.job.busy:
            facts.append("running…")
        elif (results := study.computed) is not None:
            facts.append(f"{len(results.folds()):,} of {results.progress[1]:,} folds done")
        title, about = tag("b", "Multi-label workbench"), parts.text(" · ".join(facts))
        self._header.value = tag("div", title, about, class_="wb-header")
