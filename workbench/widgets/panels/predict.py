"""The Predict panel."""

from collections.abc import Callable
from functools import partial

import ipywidgets as w

from workbench.common.listing import counted, listing
from workbench.widgets import parts
from workbench.widgets.forms.path_input import PathInput
from workbench.widgets.panel import Panel
from workbench.widgets.panels.score_tiles import score_tiles
from workbench.widgets.saved_files import SavedFiles
from workbench.widgets.state.models.answer import Answer
from workbench.widgets.state.models.predicting import EDITED, FILE, Predicting
from workbench.widgets.state.wording import CONTROLS, MARKS
from workbench.widgets.table import SortableTable

_SHOWN_ROWS, _SHOWN_LABELS = 500, 6
_PREDICTION_FILES = {"Save CSV": ".csv", "Save ARFF": ".arff"}
_MODEL_FILES = {"Save model": ".json", "Export Python": ".py", "Export SQL": ".sql"}


class PredictPanel(Panel):
    """Label new rows, and save or export the model."""

    title = "Predict"
    purpose = "Label new rows, and take the model with you. A file that exists is never replaced."
    follows_outside = True

    def _build(self) -> list[w.Widget]:
        self.state = state = Predicting(self.study)
        self.origin = parts.field(w.Dropdown, "Model", "grow")
        self.dataset = parts.field(w.Dropdown, "From the dataset")
        self.model_file = PathInput(self, "Path of the model file", placeholder="results/model.json")
        self.rows_file = PathInput(self, "Path of the new rows", placeholder="data/new.csv")
        self.predict = self.button("Predict", state.predict, button_style="primary")
        self.cancel = self.button("Cancel", state.job.cancel)
        self.status, self.summary = w.HTML(), parts.styled(w.HTML(), "stack")
        self.files, self.remark = SavedFiles(self), w.HTML()
        self.table = SortableTable(8)
        self.folder = parts.field(w.Text, "Folder for the files", "grow", value="results")
        self.buttons = self._buttons(_PREDICTION_FILES, self._save_predictions)
        self._saving = parts.row(*self.buttons.values())
        self._bind(self.origin, state, "chosen")
        self._bind(self.dataset, state, "dataset")
        self._bind(self.model_file.text, state, "model_path")
        self._bind(self.rows_file.text, state, "rows_path")
        self.rows_file.on_enter(self.predict)
        self._watch(state, "options")
        self._watch(state.browser, "revision", "learner", "dataset", "holds_out")
        self._watch(self.study, "datasets", "learners", "random_state")
        self._watch_job(state.job)
        self._listed: object = None
        reading = parts.folded("Options for tables", self._reading_options())
        choices, actions = parts.row(self.origin, self.dataset), parts.row(self.predict, self.cancel)
        asking = parts.card(choices, self.model_file, self.rows_file, reading, actions)
        saving = parts.row(self.folder, self._saving)
        exporting = parts.folded("Save or export the model", self._model_options())
        return [asking, self.status, self.summary, self.table, saving, exporting, self.files, self.remark]

    def _reading_options(self) -> w.Widget:
        self.options = {
            name: parts.field(w.Dropdown, CONTROLS[name], "wide", options={"Detect": "", **choices})
            for name, choices in MARKS.items()
        } | {"sheet": parts.field(w.Text, CONTROLS["sheet"], "wide")}
        for control in self.options.values():
            self.on_change(control, self._take_options)
        return parts.form(self.options.values())

    def _take_options(self, _: object) -> None:
        self.state.options = {name: own.value for name, own in self.options.items() if own.value != ""}

    def _model_options(self) -> w.Widget:
        self.sql_table = parts.field(w.Text, "Table that the SQL reads", value="new_rows")
        self.keeps_ids = w.Checkbox(True, description="Pass identifiers on", indent=False)
        self.sql_scores = w.Checkbox(False, description="Scores of boosted rules, not 0 and 1", indent=False)
        buttons = self._buttons(_MODEL_FILES, self._save_model)
        self.buttons |= buttons
        sql = parts.row(self.sql_table, self.keeps_ids, self.sql_scores)
        return parts.column(parts.row(*buttons.values()), sql)

    def _buttons(self, suffixes: dict[str, str], save: Callable[[str], None]) -> dict[str, w.Button]:
        return {label: self.button(label, partial(save, suffix)) for label, suffix in suffixes.items()}

    def _save_predictions(self, suffix: str) -> None:
        self.state.save_predictions(self.folder.value, suffix)

    def _save_model(self, suffix: str) -> None:
        options = self.sql_table.value, self.keeps_ids.value, self.sql_scores.value
        self.state.save_model(self.folder.value, suffix, *options)

    def _refresh(self) -> None:
        state, busy = self.state, self.state.job.busy
        origin = parts.offer(self.origin, state.origins(), state.origin)
        state.dataset = parts.offer(self.dataset, list(self.study.datasets), state.dataset)
        for name, control in self.options.items():
            control.value = state.options.get(name, "")
        parts.show(origin not in (EDITED, FILE), self.dataset)
        parts.show(origin == FILE, self.model_file)
        parts.show(busy, self.cancel)
        for button in (self.predict, *self.buttons.values()):
            button.disabled = busy
        answer = state.answer
        parts.show(answer, self.summary, self.table, self._saving)
        idle = "" if answer else state.invitation()
        self.status.value = parts.note("Working…" if busy else idle)
        if (saved := state.saved) is not self._listed:
            self._listed = saved
            self.files.show([saved.path] if saved else [])
        taken = saved.wanted.name if saved and saved.wanted != saved.path else ""
        self.remark.value = parts.text(taken and f"{taken} exists, and was left as it is.")
        if answer:
            self._show(answer)

    def _show(self, answer: Answer) -> None:
        n_rows = len(answer.table)
        counts = sorted(answer.label_counts.items(), key=lambda item: -item[1])
        found = listing((f"{name} ({count:,})" for name, count in counts), 8)
        shown = answer.preview(_SHOWN_ROWS, _SHOWN_LABELS)
        cut = f"The first {_SHOWN_ROWS} rows are listed. " if n_rows > _SHOWN_ROWS else ""
        self.summary.value = (
            parts.text(f"{counted(n_rows, 'row')} of {answer.file.name}", "heading")
            + parts.text(f"Model: {answer.fitted.title}. Rows per predicted label: {found}.")
            + score_tiles(answer.scores)
            + _caution(answer)
            + parts.text(f"{cut}A saved file has every identifier, label and score.", "help")
        )
        self.table.show(shown, widths=[0.9, *[2.4] * (shown.shape[1] - 1), 5])


def _caution(answer: Answer) -> str:
    if not answer.scores:
        return ""
    source = f"The scores are from the {counted(answer.n_labelled, 'row')} whose true labels the file has."
    if answer.n_seen is None:
        return parts.text(f"{source} They are too good if the model learned from these.", "help")
    if not answer.n_seen:
        return parts.text(source, "help")
    return parts.note(
        f"{source} They may be optimistic: {answer.n_seen:,} of these share their features or their group "
        "with a row that the model was learned from or edited on."
    )
