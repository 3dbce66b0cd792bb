"""Bringing a paper's, MEKA's or Weka's results into a study."""

from functools import partial
from typing import Any

import ipywidgets as w

from workbench.widgets import parts
from workbench.widgets.forms.path_input import PathInput
from workbench.widgets.panel import Panel
from workbench.widgets.state import outside
from workbench.widgets.state.wording import CONTROLS

_KINDS = {"A paper's table": "published", "MEKA": "meka", "Weka's Experimenter": "experimenter"}
_ABOUT = {
    "published": "One measure for several learners and datasets, as CSV, Excel, Markdown or a LaTeX tabular.",
    "meka": "One learner on one dataset: a file of MEKA's output, or the folder or all files of -x-out-dir.",
    "experimenter": "The Experimenter's result file, as ARFF or CSV.",
}


class OutsideForm(w.VBox):
    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._listed: object = None
        self.kind = w.ToggleButtons(options=_KINDS)
        self.file = PathInput(panel, "Path of the results", multiple=True)
        scales = {"Detect": "", "Percent": True, "Fractions": False}
        places = {"Detect": "", "Rows": "rows", "Columns": "columns"}
        thresholds = {"Fair to all learners": "", "MEKA's own": "meka"}
        self.options: dict[str, dict[str, w.Widget]] = {
            "published": {
                "measure": _choice(CONTROLS["measure"], outside.published_measures()),
                "source": parts.field(w.Text, "Cite it as", "wide", placeholder="The file's name"),
                "percent": _choice(CONTROLS["percent"], scales),
                "datasets": _choice("Datasets stand in", places),
                "sheet": parts.field(w.Text, CONTROLS["sheet"], "wide", placeholder="Detect"),
                "check": _choice(CONTROLS["check"], {"On": "", "Off": False}),
            },
            "meka": {
                "learner": parts.field(w.Text, "Name in tables", "wide", placeholder="As MEKA calls it"),
                "dataset": _choice("Dataset", {}),
                "threshold": _choice(CONTROLS["threshold"], thresholds),
            },
            "experimenter": {},
        }
        self.add = panel.button("Add results", self._add)
        self.chosen, self._about = w.VBox(), w.HTML()
        self._forms = {kind: parts.form(controls.values()) for kind, controls in self.options.items()}
        panel.on_change(self.kind, panel.update)
        forms = self._forms.values()
        super().__init__([self.chosen, self.kind, self._about, self.file, *forms, parts.row(self.add)])
        parts.styled(self, "card")

    def refresh(self) -> None:
        study = self._panel.study
        self._about.value = parts.text(_ABOUT[self.kind.value], "help")
        for kind, form in self._forms.items():
            parts.show(kind == self.kind.value and form.children, form)
        datasets = {"As MEKA calls it": ""} | {name: name for name in study.datasets}
        parts.offer(self.options["meka"]["dataset"], datasets)
        if (entries := outside.entries(study.others)) != self._listed:
            self._listed = entries
            parts.replace_children(self.chosen, (self._item(*entry) for entry in entries))
        parts.show(entries, self.chosen)

    def _item(self, kind: str, table: dict[str, Any]) -> w.HBox:
        title = next(title for title, own in _KINDS.items() if own == kind)
        facts = ", ".join([title, *(f"{key}: {value}" for key, value in table.items() if key != "path")])
        remove = self._panel.button("Remove", partial(self._panel.study.remove_results, kind, table), "quiet")
        return parts.item(outside.file_name(table), facts, remove)

    def _add(self) -> None:
        if not self.file.path:
            raise ValueError("Type the path of the results, or press Upload.")
        given = {key: control.value for key, control in self.options[self.kind.value].items()}
        options = {key: value for key, value in given.items() if value != ""}
        self._panel.study.add_results(self.kind.value, self.file.path, **options)
        self.file.text.value = ""


def _choice(label: str, options: dict[str, Any]) -> w.Dropdown:
    return parts.field(w.Dropdown, label, "wide", options=options)
