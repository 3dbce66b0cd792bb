"""Labelling new rows with a learner, the edited rules or a model file, and saving the outcome."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from traitlets import Any as AnyTrait
from traitlets import Dict, HasTraits, Unicode

from workbench.common.cancelling import raise_if_cancelled
from workbench.common.files import file_stems, write_finished, write_text
from workbench.common.listing import listing
from workbench.data import Dataset, load
from workbench.data.schema import Schema
from workbench.data.splits.duplicates import row_ids
from workbench.experiments import fitting
from workbench.experiments.inputs import aligned
from workbench.experiments.predictions import headline_scores, prediction_table, write_table
from workbench.learners.base import RuleLearner
from workbench.learners.estimator import MultiLabelClassifier
from workbench.learners.model_file import load_model
from workbench.widgets.state.job import Job
from workbench.widgets.state.learners import Unimported
from workbench.widgets.state.revision import Revision
from workbench.widgets.state.rules import RuleBrowser
from workbench.widgets.state.study import Study
from workbench.widgets.state.training import Training
from workbench.widgets.state.wording import in_panel_words

Origin = tuple[str, str]  # the kind of model, and a learner's name
EDITED: Origin = ("rules", "")
FILE: Origin = ("file", "")
_NO_RULES = "The Rules panel shows no model. Learn rules there first."


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model that is ready. `seen` are the rows that had a say in it, if they are known."""

    model: Any
    title: str
    stands: Callable[[], bool]
    seen: Dataset | None = None
    group_column: str | None = None


@dataclass(frozen=True, eq=False)
class Answer:
    """What a model says of the rows of a file. `n_seen` labelled ones are like rows that it has seen."""

    fitted: Fitted
    file: Path
    table: pd.DataFrame
    kind: str  # of its scores
    label_counts: dict[str, int]
    scores: dict[str, float]
    n_labelled: int
    n_seen: int | None
    stands: Callable[[], bool]

    def preview(self, n_rows: int, n_labels: int) -> pd.DataFrame:
        """Return the first rows with their first identifier, and their labels with scores in one column."""
        table, names = self.table.iloc[:n_rows], list(self.label_counts)
        n_ids = list(table).index(names[0])
        labels, scores = np.split(table.iloc[:, n_ids:].to_numpy(float), [len(names)], axis=1)
        texts = []
        for row, said in enumerate(labels):
            words = (
                names[at] + (f" ({scores[row, at]:.2f})" if scores.size else "") for at in said.nonzero()[0]
            )
            texts.append(listing(words, n_labels) or "(none)")
        title = f"Labels ({self.kind})" if scores.size else "Labels"
        return table.iloc[:, : min(n_ids, 1)].assign(**{title: texts}).rename_axis("Row")


@dataclass(frozen=True, eq=False)
class Saved:
    """A file, which has a number if the name that was `wanted` is taken."""

    wanted: Path
    path: Path
    of: Fitted | Answer


class Predicting(HasTraits):
    """The state of the Predict panel. What comes from an earlier choice, or an earlier file, is None.

    Attributes
    ----------
    chosen : one of `origins().values()`, or None for the first
    dataset : str or None
        What a learner learns from.
    model_path, rows_path : str or None
    options : dict
        For `load`, in reading the new rows.
    """

    chosen = AnyTrait()
    dataset = Unicode(None, allow_none=True)
    model_path = Unicode(None, allow_none=True)
    rows_path = Unicode(None, allow_none=True)
    options = Dict()

    def __init__(self, study: Study) -> None:
        super().__init__()
        self.study, self.browser, self.job = study, RuleBrowser.of(study), Job()
        self._fitted: Fitted | None = None
        self._answer: Answer | None = None
        self._saved: Saved | None = None
        self.observe(lambda _: setattr(self, "options", {}), "rows_path")  # they were for the last file

    def origins(self) -> dict[str, Origin]:
        """Return the models on offer by title. Rules that are on show come first."""
        usable = [name for name, own in self.study.learners.items() if not isinstance(own, Unimported)]
        learners = {f"Learn {name}": ("learner", name) for name in usable}
        rules = {"The model in the Rules panel": EDITED}
        offers = rules | learners if self.browser.revision else learners | rules
        return offers | {"A model file": FILE}

    @property
    def origin(self) -> Origin:
        origins = list(self.origins().values())
        return self.chosen if self.chosen in origins else origins[0]

    @property
    def fitted(self) -> Fitted | None:
        return self._fitted if self._fitted and self._fitted.stands() else None

    @property
    def answer(self) -> Answer | None:
        answer = self._answer
        return answer if answer and answer.fitted is self.fitted and answer.stands() else None

    @property
    def saved(self) -> Saved | None:
        return self._saved if self._saved and self._saved.of in (self.fitted, self.answer) else None

    def invitation(self) -> str:
        """Say what `predict` would do."""
        if self.origin == FILE:
            return "Give a model file and new rows, and press Predict."
        if self.origin != EDITED:
            model = f"{self.origin[1]}, learned from {self.dataset or 'a dataset'}"
        elif revision := self.browser.current(self.study):
            model = self._title(revision)
        else:
            return _NO_RULES
        return f"Give new rows, and press Predict to label them with {model}."

    def predict(self) -> None:
        """Fit or open the model unless that is done, and label the new rows, in the background."""
        get_model, options = self._model_getter(), dict(self.options)
        path, is_same_file = self._watched("rows_path", "Type the path of the new rows, or upload them.")

        def work() -> None:
            self._answer = self._saved = None
            answer = _answer(get_model(), path, options, lambda: is_same_file() and self.options == options)
            raise_if_cancelled()
            self._answer = answer

        self.job.start(work)

    def save_predictions(self, folder: str, suffix: str) -> None:
        if (answer := self.answer) is None:
            raise ValueError("The model or the file has changed. Press Predict again.")
        wanted = _in(folder, f"{file_stems([answer.file.stem])[0]}-predictions{suffix}")
        self.job.start(lambda: self._save(wanted, partial(write_table, answer.table), answer))

    def save_model(
        self, folder: str, suffix: str, table: str = "", keeps_ids: bool = True, scores: bool = False
    ) -> None:
        """Write the model as ".json", ".py" or ".sql". The other arguments are for the last."""
        if suffix == ".sql" and not table.strip():
            raise ValueError("Name the table that the SQL is to read.")
        wanted, get_model = _in(folder, f"model{suffix}"), self._model_getter()

        def work() -> None:
            fitted = get_model()
            if not isinstance(model := getattr(fitted.model, "best_estimator_", fitted.model), RuleLearner):
                raise ValueError(
                    "Only rules can be saved or exported. Choose BOOMER, SeCo or rule selection."
                )
            if suffix == ".json":
                return self._save(wanted, model.save, fitted)
            code = model.to_python() if suffix == ".py" else _sql(model, table.strip(), keeps_ids, scores)
            return self._save(wanted, partial(write_text, text=code), fitted)

        self._saved = None
        self.job.start(work)

    def _save(self, wanted: Path, write: Callable[[Path], None], of: Fitted | Answer) -> None:
        self._saved = None
        self._saved = Saved(wanted, write_finished(wanted, write, False, []), of)

    def _model_getter(self) -> Callable[[], Fitted]:
        """Take the choices now, and return the slow work that gives their model."""
        if ready := self.fitted:
            return lambda: ready
        origin = self.origin
        make = self._edited() if origin == EDITED else self._opened() if origin == FILE else self._learned()

        def get() -> Fitted:
            self._fitted = fitted = make()
            return fitted

        return get

    def _learned(self) -> Callable[[], Fitted]:
        origin, dataset = self.origin, self.dataset
        training = Training(self.study, origin[1], dataset)

        def stands() -> bool:
            return (self.origin, self.dataset) == (origin, dataset) and training.stands(self.study)

        def fit() -> Fitted:
            rows = training.rows(holds_out=False)
            train, which = rows.sides["train"], "its {:,} training" if len(rows.held_out) else "all {:,}"
            title = f"{training}, learned from {which.format(train.n_examples)} rows"
            return Fitted(training.fit(train), title, stands, train, rows.group_column)

        return fit

    def _edited(self) -> Callable[[], Fitted]:
        if (revision := self.browser.current(self.study)) is None:
            raise ValueError(_NO_RULES)

        def stands() -> bool:
            return self.origin == EDITED and self.browser.current(self.study) is revision

        rows, title = revision.rows, self._title(revision)
        seen = rows.data if revision.is_optimistic else rows.sides["train"]
        return lambda: Fitted(
            revision.model, title, stands, seen if rows.are_training else None, rows.group_column
        )

    def _title(self, revision: Revision) -> str:
        rows = revision.rows
        source = f", learned from {len(rows.training):,} of its {rows.data.n_examples:,} rows"
        return self.browser.title + source * rows.are_training + " and then edited" * revision.is_edited

    def _opened(self) -> Callable[[], Fitted]:
        path, is_same_file = self._watched("model_path", "Type the path of a model file, or upload one.")

        def read() -> Fitted:
            model = load_model(path)
            title = f"the {type(model).__name__} in {path.name}"
            return Fitted(model, title, lambda: self.origin == FILE and is_same_file())

        return read

    def _watched(self, trait: str, complaint: str) -> tuple[Path, Callable[[], bool]]:
        """Return the path in a trait, and a test of whether it is still chosen and its file unchanged."""
        typed = getattr(self, trait)
        if not (text := (typed or "").strip().strip("\"'")):  # file managers copy a path in quotes
            raise ValueError(complaint)
        path = Path(text).expanduser().absolute()
        stamp = _stamp(path)
        return path, lambda: getattr(self, trait) == typed and path.exists() and _stamp(path) == stamp


def _answer(fitted: Fitted, path: Path, options: dict[str, Any], stands: Callable[[], bool]) -> Answer:
    model, seen = fitted.model, fitted.seen
    is_ours = isinstance(model, MultiLabelClassifier)
    try:
        data = load(path, like=model if is_ours else seen, progress=False, **options)
    except ValueError as error:
        raise ValueError(in_panel_words(error, [path])) from None
    if is_ours:
        schema, X = model.schema_, fitting.inputs(model, data)
    else:
        assert seen is not None
        schema, X = Schema.of(seen), fitting.inputs(model, aligned(data, seen))
    if not data.n_examples:
        raise ValueError(f"{path.name} has no rows.")
    labels = fitting.checked_predictions(model.predict(X), data.Y.shape)
    scores = fitting.checked_scores(model, X, data.Y.shape)
    kind = "probability" if fitting.are_probabilities(model, scores) else "score"
    is_labelled, n_seen = ~np.isnan(data.Y).all(axis=1), None
    if seen is not None and is_labelled.any():
        new, old = row_ids(schema.encode(data), schema.encode(seen))
        is_seen = np.isin(new, old)
        if (column := fitted.group_column) and column in data.ids:
            is_seen |= pd.Index(data.ids[column]).isin(seen.ids[column])
        n_seen = int(is_seen[is_labelled].sum())
    return Answer(
        fitted,
        path,
        prediction_table(data, labels, scores, kind),
        kind,
        dict(zip(data.label_names, labels.sum(axis=0).tolist(), strict=True)),
        headline_scores(data.Y, labels),
        int(is_labelled.sum()),
        n_seen,
        stands,
    )


def _sql(model: RuleLearner, table: str, keeps_ids: bool, scores: bool) -> str:
    ids = [name for name, column in model.schema_.inputs.items() if column.role == "id" and keeps_ids]
    try:
        return model.to_sql(table, keep=ids, scores=scores) + ";\n"
    except ValueError as error:
        advice = "Export Python, or the scores, or learn with the predictor label-wise."
        raise ValueError(re.sub(r"(?<=which the SQL cannot\. ).*", advice, str(error))) from None


def _stamp(path: Path) -> tuple[int, int, int]:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _in(folder: str, name: str) -> Path:
    if not folder.strip():
        raise ValueError("Name a folder for the files, such as results.")
    return Path(folder.strip()).expanduser().resolve() / name
