"""The Run panel."""

import ipywidgets as w
import joblib
import pandas as pd

from workbench.common import html
from workbench.common.listing import counted, listing
from workbench.common.study_file import FILE_NAME
from workbench.evaluation.quantities import quantity
from workbench.experiments.results import Results
from workbench.study.datasets import READERS
from workbench.widgets import parts
from workbench.widgets.forms.outside import OutsideForm
from workbench.widgets.panel import Panel
from workbench.widgets.state.setup import Setup
from workbench.widgets.state.views import cell_progress
from workbench.widgets.table import column_pixels

_STRATIFICATIONS = [("By label", "iterative"), ("By labelset", "labelset"), ("None", "")]


class RunPanel(Panel):
    """Cross-validate in the background, with progress and Cancel."""

    title = "Run"
    purpose = "Cross-validate every learner on every dataset. The notebook stays usable meanwhile."
    places_message = follows_outside = True

    def _build(self) -> list[w.Widget]:
        study = self.study
        self.settings = {
            "folds": parts.field(w.BoundedIntText, "Folds", "narrow", value=2, min=2, max=10**6),
            "stratify": parts.field(w.Dropdown, "Stratification", "medium", options=_STRATIFICATIONS),
            "repeats": parts.field(w.BoundedIntText, "Repeats", "narrow", value=1, min=1, max=1000),
            "random_state": parts.field(w.BoundedIntText, "Seed", "narrow", max=2**53),
            "n_jobs": parts.field(w.Dropdown, "Processes", "narrow"),
        }
        for name, control in self.settings.items():
            self._bind(control, study, name)
        self.start = self.button("Run", study.run, button_style="primary", icon="play")
        self.cancel = self.button("Cancel", self._cancel, icon="stop")
        self.status, self.grid, self.notes = w.HTML(), parts.styled(w.HTML(), "named"), w.HTML()
        self._watch(study, "datasets", "learners", "results", "cancelling", "notice", "measure")
        self._watch_job(study.job)
        self.opening = self.new_job()
        kept = f"Finished folds are kept in {study.store}, and a later run reuses them."
        controls = parts.card(parts.row(*self.settings.values(), parts.row(self.start, self.cancel)))
        self.path = parts.field(w.Text, "Path of the study file", "grow", value=FILE_NAME)
        self.open = self.button("Open study", self._open)
        self.save, self._about_file = self.button("Save study", self._save), w.HTML()
        file = parts.card(parts.row(self.path, self.open, self.save), self._about_file)
        self.outside = OutsideForm(self)
        folds = [parts.folded("Study file", file), parts.folded("Results from elsewhere", self.outside)]
        kept_in = parts.hint(kept if study.store else "")
        return [controls, self.status, self.notes, self.message, w.VBox(folds), self.grid, kept_in]

    def _open(self) -> None:
        path = self.path.value.strip() or FILE_NAME

        def open_study() -> None:
            self.study.open(path)
            self.study.notice = f"Opened {path}. {self.study.notice}".strip()

        self.opening.start(open_study)

    def _cancel(self) -> None:
        self.opening = self.new_job(self.opening)
        self.study.cancel()
        self.update()

    def _save(self) -> None:
        path = self.study.save(self.path.value.strip() or FILE_NAME)
        self.study.notice = f"Saved {path}. `workbench run` runs it from the shell."

    def _refresh(self) -> None:
        study, busy = self.study, self.study.job.busy or self.opening.busy
        counts = sorted({*range(1, joblib.cpu_count() + 1), study.n_jobs} - {-1})
        parts.offer(self.settings["n_jobs"], {"All cores": -1} | {str(n): n for n in counts}, study.n_jobs)
        are_split = bool(study.datasets) and all(source.test for source in study.datasets.values())
        idle = {"folds": are_split or "folds" in study.others, "stratify": are_split}
        for name, control in self.settings.items():
            control.disabled = busy or idle.get(name, False)
            value = getattr(study, name)
            control.value = "" if value is None else value
        self.start.disabled, self.cancel.disabled = busy, not busy or study.cancelling
        self.open.disabled = busy
        about = "The datasets, learners and settings of these panels, as `workbench run` takes them."
        kept = [key for key in study.others if key not in READERS]
        others = f" From the opened file it also keeps: {listing(kept, None)}." if kept else ""
        self._about_file.value = parts.text(about + others, "help")
        self.outside.refresh()
        results = study.computed
        self.status.value = self._status(results)
        self.notes.value = parts.note(study.notice) + ("" if results is None else _failures(results))
        self.grid.value = "" if results is None or not results.datasets else _grid(results, study.measure)

    def _status(self, results: Results | None) -> str:
        study = self.study
        finished, (ended, planned) = (len(results.folds()), results.progress) if results else (0, (0, 0))
        if self.opening.busy:
            return parts.text("Opening the study, and loading its datasets…", "lead")
        if study.cancelling:
            words = "Stopping…"
        elif study.job.busy:
            words = f"Running: {ended:,} of {planned:,} folds"
        elif results is None or study.is_outdated:
            words = f"Ready: {_extent(study.setup())}. Press Run."
            return parts.text(words, "lead") + parts.text("Below is the previous run." if results else "")
        elif ended < planned:
            words = f"Stopped after {ended:,} of {planned:,} folds. Press Run to resume."
        elif ended > finished:
            words = f"Finished: {finished:,} folds, and {ended - finished:,} failed."
        else:
            words = f"Finished: {finished:,} folds."
        return f"{parts.text(words, 'lead')}<p></p>{parts.bar(finished, ended - finished, planned)}"


def _extent(setup: Setup) -> str:
    counts = {"dataset": len(setup.datasets), "learner": len(setup.learners)}
    folds = set(map(setup.n_folds, setup.datasets))
    if len(folds) == 1 and (n_folds := folds.pop()):
        counts["fold"] = n_folds
    fixed = [name for name, source in setup.datasets.items() if source.test]
    words = " × ".join(counted(n, noun) for noun, n in counts.items())
    return f"{words}, with the given split of {listing(fixed, 3, ' and ')}" if fixed else words


def _failures(results: Results) -> str:
    first = results.failures.drop_duplicates("learner")
    lines = [f"{row.learner} failed on {row.dataset}: {row.error}" for row in first.itertuples()]
    return parts.error("\n".join([*lines, "Change or remove the learner, and run again."]) if lines else "")


def _grid(results: Results, measure: str) -> str:
    """Return a cell per learner and dataset: its progress, and its score once it is complete."""
    shown, counts = quantity(measure), cell_progress(results)
    means = results.table(measure, strict=False).T
    if len(results.datasets) > len(results.learners):
        counts, means = counts.T, means.T

    def cell(progress: tuple[int, int, int], mean: float) -> str:
        so_far = html.tag("small", f"{progress[0]} of {progress[2]}")
        score = so_far if pd.isna(mean) else f"{mean * shown.scale:.{shown.digits}f}"
        return html.join(score, parts.bar(*progress))

    rows = [[name, *map(cell, row, means.loc[name])] for name, row in counts.iterrows()]
    pixels = column_pixels([shown.heading, *counts.index], counts.columns, least=72)
    widths, style = [f"{own}px" for own in pixels], f"table-layout:fixed;min-width:{sum(pixels)}px"
    return html.display(html.table([shown.heading, *counts.columns], rows, widths=widths, style=style))
