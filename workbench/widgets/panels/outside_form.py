"""Bringing a paper's, MEKA's or Weka's results into a study."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as w

from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.path_input import PathInput
from workbench.widgets.state import outside
from workbench.widgets.state.sources import Uploads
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
        self.file = PathInput(panel, "Path of the results", _keep, multiple=True)
        self.options: dict[str, dict[str, w.Widget]] = {
            "published": {
                "measure": _choice(CONTROLS["measure"], outside.published_measures()),
                "source": parts.field(w.Text, "Cite it as", "wide", placeholder="The file's name"),
                "percent": _choice(CONTROLS["percent"], {"Detect": "", "Percent": True, "Fractions": False}),
                "datasets": _choice(
                    "Datasets stand in", {"Detect": "", "Rows": "rows", "Columns": "columns"}
                ),
                "sheet": parts.field(w.Text, CONTROLS["sheet"], "wide", placeholder="Detect"),
                "check": _choice(CONTROLS["check"], {"On": "", "Off": False}),
            },
            "meka": {
                "learner": parts.field(w.Text, "Name in tables", "wide", placeholder="As MEKA calls it"),
                "dataset": _choice("Dataset", {}),
                "threshold": _choice(
                    CONTROLS["threshold"], {"Fair to all learners": "", "MEKA's own": "meka"}
                ),
            },
            "experimenter": {},
        }
        self.add = panel.button("Add results", self._add)
        self.chosen, self._about = w.VBox(), w.HTML()
        self._forms = {
            kind: parts.styled(w.Box(list(controls.values())), "form")
            for kind, controls in self.options.items()
        }
        panel.on_change(self.kind, panel.update)
        super().__init__(
            [self.chosen, self.kind, self._about, self.file, *self._forms.values(), parts.row(self.add)]
        )
        parts.styled(self, "card")

    def refresh(self) -> None:
        study = self._panel.study
        self._about.value = parts.text(_ABOUT[self.kind.value], "help")
        for kind, form in self._forms.items():
            parts.show(kind == self.kind.value and form.children, form)
        parts.offer(
            self.options["meka"]["dataset"], {"As MEKA calls it": ""} | {n: n for n in study.datasets}
        )
        if (entries := outside.entries(study.others)) != self._listed:
            self._listed = entries
            parts.replace_children(self.chosen, (self._item(*entry) for entry in entries))
        parts.show(entries, self.chosen)

    def _item(self, kind: str, table: dict[str, Any]) -> w.HBox:
        title = next(title for title, own in _KINDS.items() if own == kind)
        facts = ", ".join([title, *(f"{key}: {value}" for key, value in table.items() if key != "path")])
        about = w.HTML(parts.text(outside.file_name(table), "name") + parts.text(facts, "help"))
        remove = self._panel.button("Remove", partial(self._panel.study.remove_results, kind, table), "quiet")
        return parts.styled(w.HBox([about, remove]), "item")

    def _add(self) -> None:
        if not self.file.path:
            raise ValueError("Type the path of the results, or press Upload.")
        given = {key: control.value for key, control in self.options[self.kind.value].items()}
        options = {key: value for key, value in given.items() if value != ""}
        self._panel.study.add_results(self.kind.value, self.file.path, **options)
        self.file.text.value = ""


def _choice(label: str, options: dict[str, Any]) -> w.Dropdown:
    return parts.field(w.Dropdown, label, "wide", options=options)


def _keep(uploads: Uploads, files: Mapping[str, bytes]) -> Path:
    """Several files are the folds in one of MEKA's folders."""
    first = uploads.keep(list(files.items()))
    return first if len(files) == 1 else first.parent
