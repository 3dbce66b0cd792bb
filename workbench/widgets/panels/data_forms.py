"""The three ways to add a dataset: from the catalogue, from a file, or from a generator."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as w

from workbench.common.listing import counted
from workbench.data import list_datasets
from workbench.data.matrix_files import libsvm
from workbench.data.named.synthetic import NAMES
from workbench.data.tables.reader import TABLE_SUFFIXES
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.state.job import Job
from workbench.widgets.state.sources import Source, Uploads, offline_suite, suggest_labels

_MARKS: dict[str, tuple[str, dict[str, Any]]] = {
    "separator": ("Cell separator", {"Comma": ",", "Semicolon": ";", "Tab": "\t", "Bar": "|"}),
    "decimal": ("Decimal mark", {"Point": ".", "Comma": ","}),
    "tag_separator": ("Tag separator", {"Comma": ",", "Semicolon": ";", "Bar": "|", "Space": " "}),
    "day_first": ("03/04/2024 is in", {"April": True, "March": False}),
}
_ROLES = {
    "ids": "Identifiers",
    "features": "Features that look like identifiers",
    "nominal": "Categories",
    "text": "Free text",
}
_ACCEPTED = ",".join([".arff", ".xml", *TABLE_SUFFIXES, ".mat", *libsvm.SUFFIXES, ".gz", ".bz2"])


class AddingPanel(Panel):
    """What the forms need of the panel that shows them: a job on which to read data."""

    job: Job
    _just_added: str | None

    def add_in_background(self, add: Callable[[], str]) -> None:
        """Call `add`, which returns the name of a new dataset, and then show that dataset."""
        self.job.start(lambda: setattr(self, "_just_added", add()))


class CatalogueForm(w.VBox):
    def __init__(self, panel: AddingPanel) -> None:
        self._panel, self._table = (
            panel,
            list_datasets().sort_values("at_hand", ascending=False, kind="stable"),
        )
        self.name = parts.field(w.Select, "✓ at hand, ↓ to download", rows=7, layout={"width": "220px"})
        self.about = w.HTML()
        self.add = panel.button("Add", self._add, button_style="primary")
        self._list("yeast")
        panel.on_change(self.name, self._describe)
        super().__init__(
            [parts.split(self.name, parts.styled(parts.column(self.about, parts.row(self.add)), "grow"))]
        )

    def _list(self, chosen: str) -> None:
        marks = self._table["at_hand"].map({True: "✓", False: "↓"})
        self._describe(
            parts.offer(self.name, {f"{mark}  {name}": name for name, mark in marks.items()}, chosen)
        )

    def _describe(self, name: str | None) -> None:
        if name is None:
            return
        entry = self._table.loc[name]
        sizes = parts.sizes(entry.examples, entry.features, entry.labels)
        self.about.value = "".join(
            [
                parts.text(f"{name} ({entry.domain})", "heading"),
                parts.text(sizes, "name"),
                parts.text(entry.credit, "help"),
            ]
        )
        self.add.description = (
            "Add dataset" if entry.at_hand else f"Download {entry.megabytes:.1f} MB and add"
        )

    def _add(self) -> None:
        name = self.name.value

        def add() -> str:
            added = self._panel.study.add_dataset(name)
            self._table.loc[name, "at_hand"] = True
            self._list(self.name.value)
            return added

        self._panel.add_in_background(add)


class FileForm(w.VBox):
    def __init__(self, panel: AddingPanel) -> None:
        self._panel, self._file, self._opened = panel, Path(), ""
        self._declared: tuple[str, ...] = ()
        self._uploads = panel.study.store and Uploads(panel.study.store)
        self.upload = w.FileUpload(description="Upload", multiple=True, accept=_ACCEPTED)
        self.path = parts.field(w.Text, "Path of a data file", "grow", placeholder="data/mine.csv")
        self.read = panel.button("Open", lambda: self._inspect(self.path.value))
        self.labels = parts.field(
            w.SelectMultiple, "Label columns (Ctrl or Shift selects several)", "wide", rows=7
        )
        self.roles = {
            name: parts.field(w.SelectMultiple, label, "wide", rows=4) for name, label in _ROLES.items()
        }
        self.marks = {
            name: parts.field(w.Dropdown, label, "wide", options={"Detect": "", **choices})
            for name, (label, choices) in _MARKS.items()
        }
        self.add = panel.button("Add this file", self._add, button_style="primary")
        self._found = w.HTML()
        self._choice = parts.column(self._found, self.labels, parts.row(self.add))
        rare = parts.styled(w.Box([*self.marks.values(), *self.roles.values()]), "form")
        hint = "Upload a Mulan XML together with its ARFF file. For a large file, give its path."
        super().__init__(
            [
                parts.row(self.path, self.read, self.upload),
                w.HTML(parts.text(hint, "help")),
                self._choice,
                parts.folded("Options for tables", rare),
            ]
        )
        parts.styled(self, "column")
        parts.show(False, self._choice)
        panel.on_change(self.upload, self._receive)
        panel.on_change(self.path, self._forget)
        panel.on_change(self.marks["separator"], self._reopen)
        self.path.on_msg(lambda *_: self.read.click())  # its only message says that Enter was pressed

    def _reopen(self, _: object) -> None:
        if self._opened:
            self._inspect(self._opened)

    def _forget(self, _: object = None) -> None:
        """Neither the last file nor its options may pass for the next one's."""
        parts.show(False, self._choice)
        if self._opened:
            self._opened = ""
            for control in self.marks.values():
                control.value = ""
            for control in (self.labels, *self.roles.values()):
                control.value, control.options = (), ()

    def _receive(self, files: Any) -> None:
        if not files:
            return
        self.upload.value = ()  # frees the bytes, and lets the same file be sent again
        self._forget()
        if not self._uploads:
            raise ValueError("This study has no store to keep uploads in. Give the file's path instead.")
        self.path.value = str(self._uploads.receive({file["name"]: bytes(file["content"]) for file in files}))
        self._inspect(self.path.value)

    def _inspect(self, typed: str) -> None:
        parts.show(False, self._choice)
        path = typed.strip().strip("\"'")  # file managers copy a path in quotes
        if not path:
            raise ValueError("Type the path of a file, or press Upload.")
        self._opened = typed

        def inspect() -> None:
            columns, labels, declared = suggest_labels(path, self.marks["separator"].value or None)
            if self._opened != typed:  # another path was typed meanwhile
                return
            self._file, self._declared = Path(path), tuple(labels) if declared else ()
            for control in (self.labels, *self.roles.values()):
                control.value, control.options = (), columns
            self.labels.value = labels
            advice = "Select its labels, or its one column of tags."
            if labels:
                count = counted(len(labels), "label")
                advice = (
                    f"It declares {count}." if declared else f"The guess is {count}: check the selection."
                )
            self._found.value = parts.text(
                f"{self._file.name} has {len(columns):,} columns. {advice}", "name"
            )
            parts.show(True, self._choice)

        self._panel.job.start(inspect)

    def _add(self) -> None:
        if not self.labels.value:
            raise ValueError("Select the columns that hold the labels first.")
        given = {name: control.value for name, control in self.marks.items() if control.value != ""}
        given |= {name: list(control.value) for name, control in self.roles.items() if control.value}
        if self.labels.value != self._declared:
            given["labels"] = list(self.labels.value)
        self._panel.add_in_background(lambda: self._panel.study.add_file(self._file, **given))


class GeneratorForm(w.VBox):
    def __init__(self, panel: AddingPanel) -> None:
        self._panel = panel
        self.kind = parts.field(
            w.Dropdown,
            "Label dependence",
            options=list(NAMES.values()),
            value="conditional",
            layout={"width": "130px"},
        )
        self.sizes = {
            "n_examples": parts.field(w.BoundedIntText, "Examples", "tiny", value=1000, min=10, max=10**6),
            "n_labels": parts.field(w.BoundedIntText, "Labels", "tiny", value=6, min=2, max=1000),
            "noise": parts.field(w.BoundedFloatText, "Noise", "tiny", value=0.1, max=0.5, step=0.05),
            "random_state": parts.field(w.BoundedIntText, "Seed", "tiny", max=2**31 - 1),
        }
        self.add = panel.button("Generate and add", self._add, button_style="primary")
        self.suite = panel.button("Add the offline suite", lambda: panel.add_in_background(self._add_suite))
        hint = (
            "The suite is yeast and nine small generated datasets: enough to try the tests of significance."
        )
        super().__init__(
            [
                parts.row(self.kind, *self.sizes.values()),
                parts.row(self.add, self.suite),
                w.HTML(parts.text(hint, "help")),
            ]
        )
        parts.styled(self, "column")

    def _add(self) -> None:
        kind, options = self.kind.value, {name: control.value for name, control in self.sizes.items()}
        self._panel.add_in_background(lambda: self._panel.study.add_dataset(Source.generate(kind, **options)))

    def _add_suite(self) -> str:
        return [self._panel.study.add_dataset(source, name) for name, source in offline_suite().items()][-1]
