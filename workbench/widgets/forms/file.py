"""Adding a file: open it, check its columns, and add it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as w

from workbench.common.listing import counted, listing
from workbench.common.study_file import Table
from workbench.widgets import parts
from workbench.widgets.forms.column_table import ColumnTable
from workbench.widgets.forms.datasets import AddingPanel
from workbench.widgets.forms.path_input import PathInput
from workbench.widgets.state.forms.draft import Draft
from workbench.widgets.state.user_files import Uploads
from workbench.widgets.state.wording import CONTROLS, MARKS

_FEW_COLUMNS = 10
_NAMES = {"sheet": "sheet", "features": "feature_matrix", "labels": "label_matrix"}
_FORMATS = "CSV, TSV, Excel, Parquet, ARFF, MATLAB or LIBSVM. Upload a Mulan XML together with its ARFF file."
_SPLITTING = (
    "With a test file, each learner is fitted once and tested there, instead of being cross-validated. "
    "To keep all rows of a patient or customer on one side of every split, give that column the Role group."
)


class FileForm(w.VBox):
    """The path. Its `editor` needs the panel's whole width, and so is placed apart."""

    def __init__(self, panel: AddingPanel) -> None:
        self._panel, self.job = panel, panel.new_job()
        self._drafts: list[Draft] = []  # the choices, and then what reading made of them
        self._replacing: str | None = None
        self._is_changed = False
        self.file = PathInput(
            panel, "Path of a data file", Uploads.receive, True, placeholder="data/mine.csv"
        )
        self.read = panel.button("Open", self._open)
        self.file.children = [self.file.text, self.read, self.file.upload]
        self.file.after_upload = self._open
        self.file.on_enter(self.read)
        panel.on_change(self.file.text, lambda _: self.close_file())
        super().__init__([self.file, parts.hint(_FORMATS)])
        parts.styled(self, "column")
        panel.study.observe(self._drop_orphaned_edit, "datasets")
        panel.study.before_run.append(self._require_saved)
        self.columns = ColumnTable(panel, self._change)
        self._found, self.remarks = w.HTML(), w.HTML()
        self.add = panel.button("Add this file", self._add, button_style="primary")
        self.editor = parts.column(
            parts.row(parts.styled(self._found, "grow"), self.add, panel.button("Close", self.close_file)),
            self.remarks,
            self.columns,
            w.VBox([self._many_labels(), self._splitting(), self._reading()]),
        )

    @property
    def draft(self) -> Draft | None:
        return self._drafts[-1] if self._drafts else None

    def edit(self, table: Table, replacing: str | None = None) -> None:
        """Open a file with these choices, and with none of the last file's."""
        if replacing:
            self.file.text.value = table["source"]
        self.close_file()
        self._replacing = replacing
        self.columns.reset()
        self._take(Draft.of(table))
        self._is_changed = False

    def close_file(self) -> None:
        self._drafts, self.job = [], self._panel.new_job(self.job)
        self._panel.update()

    def refresh(self) -> None:
        if (draft := self.draft) is None:
            return
        self._found.value = parts.text(draft.path.name, "heading") + parts.text(self._summary(draft), "name")
        self.remarks.value = parts.error(draft.problem) + parts.note("\n".join(draft.notes))
        self.add.description = "Save changes" if self._replacing else "Add this file"
        self.add.disabled = self._panel.job.busy
        self.columns.show(draft)
        self._show_options(draft)

    def _drop_orphaned_edit(self, _: object) -> None:
        if self._replacing and self._replacing not in self._panel.study.datasets:
            self._replacing = None
            self.close_file()

    def _require_saved(self) -> None:
        if self.draft and self._replacing and self._is_changed:
            raise ValueError(
                f"Your changes to {self._replacing} are not saved. Save or close them in the Data panel."
            )

    def _many_labels(self) -> w.Accordion:
        title = "Label columns (Ctrl or Shift selects several)"
        self.labels = parts.field(w.SelectMultiple, title, "wide", rows=8)
        self._panel.on_change(self.labels, lambda names: self._change(lambda d: d.with_labels(list(names))))
        self._labels_fold = parts.folded("Choose many labels at once", self.labels)
        return self._labels_fold

    def _splitting(self) -> w.Accordion:
        self.test, self.test_labels = (
            PathInput(self._panel, label, continuous_update=False)
            for label in ("Test file", "Labels of the test file")
        )
        self._panel.on_change(self.test.text, self._set_test)
        self._panel.on_change(self.test_labels.text, self._set_test)
        about = parts.hint(_SPLITTING)
        return parts.folded("Test file and groups", parts.column(self.test, self.test_labels, about))

    def _reading(self) -> w.Accordion:
        self.options = {key: parts.field(w.Dropdown, CONTROLS[key], "wide") for key in MARKS} | {
            key: parts.field(w.Text, CONTROLS[name], "wide", placeholder="Detect", continuous_update=False)
            for key, name in _NAMES.items()
        }
        for key, control in self.options.items():
            self._panel.on_change(control, partial(self._set_option, key))
        self.label_file = PathInput(self._panel, CONTROLS["label_file"], continuous_update=False)
        self._panel.on_change(
            self.label_file.text, lambda _: self._set_option("labels", self.label_file.path)
        )
        grid = parts.form(self.options.values())
        self.reading = parts.folded("How the file is read", parts.column(grid, self.label_file))
        return self.reading

    def _show_options(self, draft: Draft) -> None:
        table, is_workbook = draft.table, draft.path.suffix.lower() in (".xlsx", ".xlsm")
        offered = {"table": [*MARKS, "sheet"] if is_workbook else [*MARKS], "MATLAB": ["features", "labels"]}
        for key, control in self.options.items():
            is_offered = key in offered.get(draft.form, ())
            parts.show(is_offered, control)
            value = table.get(key, "") if is_offered else ""
            if key in MARKS:
                choices = {"Detect": "", **MARKS[key]}
                parts.offer(control, choices | ({} if value in choices.values() else {value: value}), value)
            else:
                control.value = value if isinstance(value, str) else ", ".join(value)
        test = table.get("test", {})
        for entry, path in (
            (self.label_file, draft.label_file),
            (self.test, test.get("source", "")),
            (self.test_labels, test.get("labels", "")),
        ):
            if isinstance(path, str) and entry.path != path:
                entry.text.value = path
        parts.show(draft.form in ("table", "ARFF"), self.label_file)
        parts.show(draft.form != "LIBSVM", self.reading)
        parts.show(draft.form == "table" and draft.label_file and test, self.test_labels)
        if any(f"“{name}”" in draft.problem for name in CONTROLS.values()):
            self.reading.selected_index = 0
        names = tuple(draft.listed.index) if draft.takes_labels and draft.listed is not None else ()
        if self.labels.options != names:
            self.labels.value, self.labels.options = (), names
        self.labels.value = draft.labels if names else ()
        parts.show(len(names) > _FEW_COLUMNS, self._labels_fold)

    def _summary(self, draft: Draft) -> str:
        if self.job.busy:
            return "Reading…"
        if draft.source is None:
            return "It cannot be read like this."
        data, test = draft.source.data, draft.source.test
        if not data.n_labels:
            return "Give the Role label to its labels, or to its one column of tags."
        sizes = parts.sizes(data.n_examples, data.n_features, data.n_labels)
        tested = f" The test file has {counted(test.n_examples, 'example')}." if test else ""
        guess = " The labels are a guess." if draft.is_guess else ""
        return f"{sizes}: {listing(data.label_names)}.{guess}{tested}"

    def _open(self) -> None:
        if not self.file.path:
            raise ValueError("Type the path of a file, or press Upload.")
        self.edit({"source": self.file.path})

    def _set_test(self, _: object) -> None:
        self._change(lambda draft: draft.with_test(self.test.path, self.test_labels.path))

    def _set_option(self, key: str, value: Any) -> None:
        self._change(lambda draft: draft.with_option(key, value))

    def _change(self, change: Callable[[Draft], Draft]) -> None:
        if self.draft:
            self._take(change(self.draft))
            self._is_changed = True

    def _take(self, draft: Draft) -> None:
        self._drafts = drafts = [draft]
        self.job = self._panel.new_job(self.job)
        self.job.start(lambda: drafts.append(draft.read()))

    def _add(self) -> None:
        drafts, reading, replacing = self._drafts, self.job, self._replacing
        if not drafts:
            return

        def add() -> str:
            reading.wait()  # leaving a text box for this button has only just begun it
            draft = drafts[-1]
            if draft.source is None:
                raise ValueError(f"{draft.path.name} was not added. Mend what is said below first.")
            if not draft.source.data.n_labels:
                raise ValueError("Give the Role label to the columns that hold the labels first.")
            name = self._panel.study.put_dataset(draft.source.current(), replacing)
            if self._drafts is drafts:
                self._drafts = []
            return name

        self._panel.add_in_background(add)
