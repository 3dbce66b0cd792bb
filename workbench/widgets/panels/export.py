"""The Export panel."""

import base64
from functools import partial
from pathlib import Path

import ipywidgets as w

from workbench.common.html import PLAIN, Html, join, tag
from workbench.common.listing import listing
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.state.export import KINDS, export, omissions
from workbench.widgets.state.job import Job

_DOWNLOAD_BYTES = 5 * 2**20
_CONTENTS = {
    "report": "One HTML page with the tables, tests and figures.",
    "ARFF": "A row per fold, for Weka's Experimenter.",
    "CSV": "Means with ranks, and every measure on every fold.",
    "LaTeX": "The table of scores, with ranks and the best in bold.",
    "figures": "Scores, fit times, ranks and curves, as PDF and PNG.",
    "script": "The code that repeats this study, as a Python file.",
}


class ExportPanel(Panel):
    """Save tables, figures and the report, and show the code that repeats the study."""

    title = "Export"
    purpose = "Take the results with you. A file that exists is never replaced."
    follows_outside = True  # the script also follows what the other panels show

    def _build(self) -> list[w.Widget]:
        self.job = self._watch_job(Job())
        self.written: list[Path] = []
        self._saved = ""
        self.folder = parts.field(w.Text, "Folder", "grow", value="results")
        self.buttons = {kind: self.button(f"Save {kind}", partial(self._save, kind)) for kind in KINDS}
        self.show_code = self.button("Show code", self._toggle_code, icon="code")
        self.files, self.code, self._shows_code = w.HTML(), w.HTML(), False
        self._watch(self.study, "results", "datasets", "learners", "measure", "alpha")
        self._watch(self.study.job, "busy")
        tiles = [
            parts.card(button, w.HTML(parts.text(_CONTENTS[kind], "help")))
            for kind, button in self.buttons.items()
        ]
        return [
            parts.row(self.folder, self.show_code),
            self.code,
            parts.styled(w.Box(tiles), "form", "tiles"),
            self.files,
        ]

    def _refresh(self) -> None:
        for button in self.buttons.values():
            button.disabled = self.job.busy
        self.show_code.description = "Hide code" if self._shows_code else "Show code"
        self.code.value = tag("pre", self.study.script(), class_=PLAIN) if self._shows_code else ""
        self.files.value = parts.note("Writing…") if self.job.busy else self._saved

    def _toggle_code(self) -> None:
        self._shows_code = not self._shows_code
        self.update()

    def _save(self, kind: str) -> None:
        folder = self.folder.value.strip()

        def save() -> None:
            self.written, self._saved = [], ""
            self.written = export(self.study, kind, folder)
            self._saved = _listing(self.written) + parts.text(omissions(self.study, kind))

        self.job.start(save)


def _listing(paths: list[Path]) -> str:
    """Name the files as links that download them, for those whose Jupyter runs on another machine."""
    links, large, budget = [], [], _DOWNLOAD_BYTES
    for path in paths:
        if (size := path.stat().st_size) > budget:
            links.append(join(path.name))
            large.append(path.name)
            continue
        budget -= size
        address = f"data:application/octet-stream;base64,{base64.b64encode(path.read_bytes()).decode()}"
        links.append(tag("a", path.name, download=path.name, href=address))
    saved = tag("div", "Saved ", Html(", ".join(links)), f" in {paths[0].parent}", class_=f"wb-note {PLAIN}")
    return saved + parts.text(
        large and f"Too large for a link: {listing(large)}. Use Jupyter's file browser."
    )
