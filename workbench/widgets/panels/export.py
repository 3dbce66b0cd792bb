"""The Export panel."""

from functools import partial

import ipywidgets as w

from workbench.common.html import PLAIN, tag
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.saved_files import SavedFiles
from workbench.widgets.state.export import KINDS, export, omissions

_CONTENTS = {
    "report": "One HTML page with the tables, tests and figures.",
    "ARFF": "A row per fold, for Weka's Experimenter.",
    "CSV": "Means with ranks, and every measure on every fold.",
    "LaTeX": "The table of scores, with ranks and the best in bold.",
    "figures": "Scores, fit times, curves, ranks and the last test, as PDF and PNG.",
    "script": "The code that repeats this study, as a Python file.",
}


class ExportPanel(Panel):
    """Save tables, figures and the report, and show the code that repeats the study."""

    title = "Export"
    purpose = "Take the results with you. A file that exists is never replaced."
    follows_outside = True  # the script also follows what the other panels show

    def _build(self) -> list[w.Widget]:
        self.job = self.new_job()
        self._omissions = ""
        self.control = parts.field(w.Dropdown, "Mark differences from")
        self.control.tooltip = "In CSV and LaTeX, mark the learners that differ significantly from this one"
        self._bind(self.control, self.study, "control")
        self.folder = parts.field(w.Text, "Folder", "grow", value="results")
        self.buttons = {kind: self.button(f"Save {kind}", partial(self._save, kind)) for kind in KINDS}
        self.show_code = self.button("Show code", self._toggle_code, icon="code")
        self.files, self.remark, self.code, self._shows_code = SavedFiles(self), w.HTML(), w.HTML(), False
        self._watch(self.study, "results", "datasets", "learners", "measure", "alpha")
        self._watch(self.study.job, "busy")
        tiles = (parts.card(button, parts.hint(_CONTENTS[kind])) for kind, button in self.buttons.items())
        controls = parts.row(self.folder, self.control, self.show_code)
        return [controls, self.code, parts.styled(parts.form(tiles), "tiles"), self.files, self.remark]

    def _refresh(self) -> None:
        for button in self.buttons.values():
            button.disabled = self.job.busy
        self.show_code.description = "Hide code" if self._shows_code else "Show code"
        self.code.value = tag("pre", self.study.script(), class_=PLAIN) if self._shows_code else ""
        self.remark.value = parts.note("Writing…") if self.job.busy else parts.text(self._omissions)
        learners = self.study.results.learners if self.study.results else []
        choices = {"(no learner)": ""} | {name: name for name in learners}
        parts.offer(self.control, choices, self.study.control or "")

    def _toggle_code(self) -> None:
        self._shows_code = not self._shows_code
        self.update()

    def _save(self, kind: str) -> None:
        folder = self.folder.value

        def save() -> None:
            self._omissions = ""
            self.files.show([])
            self.files.show(export(self.study, kind, folder))
            self._omissions = omissions(self.study, kind)

        self.job.start(save)
