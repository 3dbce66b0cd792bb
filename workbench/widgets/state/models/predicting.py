"""Labelling new rows with a learner, the edited rules or a model file, and saving the outcome."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from traitlets import Any as AnyTrait
from traitlets import Dict, HasTraits, Unicode

from workbench.common.cancelling import raise_if_cancelled
from workbench.common.files import file_stems, write_finished, write_text
from workbench.experiments.predictions import write_table
from workbench.learners.base import RuleLearner
from workbench.learners.model_file import load_model
from workbench.widgets.state.job import Job
from workbench.widgets.state.learners import Unimported
from workbench.widgets.state.models.answer import Answer, Fitted, answer_for
from workbench.widgets.state.models.revision import Revision
from workbench.widgets.state.models.rules import RuleBrowser
from workbench.widgets.state.models.training import Training
from workbench.widgets.state.study import Study
from workbench.widgets.state.user_files import output_folder, stamp, typed_path

Origin = tuple[str, str]  # the kind of model, and a learner's name
EDITED: Origin = ("rules", "")
FILE: Origin = ("file", "")
_NO_RULES = "The Rules panel shows no model. Learn rules there first."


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
            answer = answer_for(
                get_model(), path, options, lambda: is_same_file() and self.options == options
            )
            raise_if_cancelled()
            self._answer = answer

        self.job.start(work)

    def save_predictions(self, folder: str, suffix: str) -> None:
        if (answer := self.answer) is None:
            raise ValueError("The model or the file has changed. Press Predict again.")
        wanted = output_folder(folder) / f"{file_stems([answer.file.stem])[0]}-predictions{suffix}"
        self.job.start(lambda: self._save(wanted, partial(write_table, answer.table), answer))

    def save_model(
        self, folder: str, suffix: str, table: str = "", keeps_ids: bool = True, scores: bool = False
    ) -> None:
        """Write the model as ".json", ".py" or ".sql". The other arguments are for the last."""
        if suffix == ".sql" and not table.strip():
            raise ValueError("Name the table that the SQL is to read.")
        wanted, get_model = output_folder(folder) / f"model{suffix}", self._model_getter()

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
        make = {EDITED: self._edited, FILE: self._opened}.get(self.origin, self._learned)()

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
            train, n = rows.sides["train"], len(rows.training)
            which = f"its {n:,} training" if len(rows.held_out) else f"all {n:,}"
            title = f"{training}, learned from {which} rows"
            return Fitted(training.fit(train), title, stands, train, rows.group_column)

        return fit

    def _edited(self) -> Callable[[], Fitted]:
        if (revision := self.browser.current(self.study)) is None:
            raise ValueError(_NO_RULES)

        def stands() -> bool:
            return self.origin == EDITED and self.browser.current(self.study) is revision

        rows, title, seen = revision.rows, self._title(revision), None
        if rows.are_training:
            seen = rows.data if revision.is_optimistic else rows.sides["train"]
        return lambda: Fitted(revision.model, title, stands, seen, rows.group_column)

    def _title(self, revision: Revision) -> str:
        rows, title = revision.rows, self.browser.title
        if rows.are_training:
            title += f", learned from {len(rows.training):,} of its {rows.data.n_examples:,} rows"
        return f"{title} and then edited" if revision.is_edited else title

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
        if (path := typed_path(typed)) is None:
            raise ValueError(complaint)
        before = stamp(path)
        return path, lambda: getattr(self, trait) == typed and path.exists() and stamp(path) == before


def _sql(model: RuleLearner, table: str, keeps_ids: bool, scores: bool) -> str:
    ids = [name for name, column in model.schema_.inputs.items() if column.role == "id" and keeps_ids]
    try:
        return model.to_sql(table, keep=ids, scores=scores) + ";\n"
    except ValueError as error:
        advice = "Export Python, or the scores, or learn with the predictor label-wise."
        raise ValueError(re.sub(r"(?<=which the SQL cannot\. ).*", advice, str(error))) from None
