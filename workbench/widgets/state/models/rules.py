"""The model in the Rules panel: learning it, filtering and editing its rules, and its size curve."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted
from traitlets import Bool, Float, HasTraits, Instance, Int, Unicode

from workbench.common.listing import shortened
from workbench.data import Dataset
from workbench.data.splits.folds import count_units
from workbench.experiments.curves.size_curve import SizeCurve, size_curve
from workbench.learners.base import RuleLearner
from workbench.rules.rule import Rule
from workbench.widgets.state.job import Job
from workbench.widgets.state.models.revision import Revision
from workbench.widgets.state.models.training import N_PARTS, Rows, Training, has_test_set
from workbench.widgets.state.study import Study

FILTERS = ["label", "feature", "min_coverage", "min_precision"]
MAX_EXAMPLES = 500
_MAX_LABELS = 4
_MAX_SCORES = 2
_MAX_HEAD = 80
_OF_STUDIES: "WeakKeyDictionary[Study, RuleBrowser]" = WeakKeyDictionary()


class RuleBrowser(HasTraits):
    """The state of the Rules panel.

    Attributes
    ----------
    revision : Revision or None
        The last model that was learned or handed in, with its edits.
    learner, dataset, holds_out
        What is chosen now, which need not be what the revision comes from.
    label, feature : str or None
        Keep only the rules that predict this label, or test this feature.
    picked : int or None
        The position among the revision's lines of the one that was clicked.
    curves : dict of {measure: SizeCurve}
    """

    revision = Instance(Revision, allow_none=True)
    learner = Unicode(None, allow_none=True)
    dataset = Unicode(None, allow_none=True)
    holds_out = Bool(True)
    label = Unicode(None, allow_none=True)
    feature = Unicode(None, allow_none=True)
    min_coverage = Int(0, min=0)
    min_precision = Float(0, min=0, max=1)
    picked = Int(None, allow_none=True)

    def __init__(self) -> None:
        super().__init__()
        self.job, self.sizing, self.title = Job(), Job(), ""
        self.curves: dict[str, SizeCurve] = {}
        self._training: Training | None = None
        self._held_out = True
        self._code: list[str] = []
        self.observe(lambda _: setattr(self, "picked", None), FILTERS)

    @classmethod
    def of(cls, study: Study) -> "RuleBrowser":
        """Return the one that this study's panels share."""
        return _OF_STUDIES.setdefault(study, cls())

    @property
    def model(self) -> Any:
        return self.revision and self.revision.model

    def show(self, model: Any, data: Dataset, test: Dataset | None = None) -> None:
        """Take a fitted model. With `test`, `data` is what it learned from."""
        if not isinstance(model, RuleLearner):
            kind = type(model).__name__
            raise ValueError(f"A {kind} has no rules. Give a fitted Boomer, SeCo or RuleSelection.")
        check_is_fitted(model)
        revision = Revision.of(model, Rows.handed_in(data, test))
        self._take(revision, f"{type(model).__name__} on {revision.rows.data.name}", None)

    def learn(self, study: Study, learner: str | None, dataset: str | None) -> None:
        """Fit one of the study's learners in the background."""
        if learner is None or dataset is None:
            raise ValueError("Add a dataset, and BOOMER, SeCo or rule selection as a learner, first.")
        training, holds_out = Training(study, learner, dataset), self.holds_out
        self.learner, self.dataset = learner, dataset

        def fit() -> None:
            rows = training.rows(holds_out)
            revision = Revision.of(training.fit(rows.sides["train"]), rows)
            self._held_out = holds_out
            self._take(revision, str(training), training)
            self._note_code(study)

        self.job.start(fit)

    def current(self, study: Study) -> Revision | None:
        """Return the revision, unless it comes from another learner or other data than are chosen now."""
        if self.job.busy:
            return None
        if (training := self._training) is None:
            return self.revision
        is_chosen = (training.learner_name, training.dataset_name) == (self.learner, self.dataset)
        is_split_alike = self._held_out == self.holds_out or has_test_set(study, self.dataset)
        return self.revision if is_chosen and is_split_alike and training.stands(study) else None

    def adopt(self, study: Study, revision: Revision, picked: int | None = None) -> None:
        """Go on to an edited revision, or back to an earlier one."""
        is_in_place = self.revision is not None and len(revision.lines) == len(self.revision.lines)
        with self.hold_trait_notifications():
            if not is_in_place:  # a rule was added, and no filter may hide it
                self._reset_filter()
            self.revision = revision
        self.picked = self.picked if picked is None else picked
        self._note_code(study)

    def measure_sizes(self, revision: Revision, measure: str) -> None:
        """Cross-validate every size in the background, within the training rows."""
        train, curves = revision.rows.sides["train"], self.curves
        seed, n_folds = self._training.seed if self._training else 0, min(N_PARTS, count_units(train))

        def trace() -> None:
            learner = clone(revision.learned)
            curves[measure] = size_curve(learner, train, measure, n_folds, random_state=seed, progress=False)

        self.sizing.start(trace)

    def visible(self, revision: Revision) -> pd.DataFrame:
        """Return the figures of the lines that pass the filter. A rule that is off has none to fail by."""
        table, rules = revision.table, [line.rule for line in revision.lines]
        is_precise = table["train_precision"].fillna(0) >= self.min_precision
        keep = table["number"].isna() | (is_precise & (table["train_coverage"] >= self.min_coverage))
        if self.label is not None:
            keep &= np.array([self.label in rule.head for rule in rules], dtype=bool)
        if self.feature is not None:
            keep &= np.array([self.feature in tested_features(rule) for rule in rules], dtype=bool)
        return table[keep]

    def examples(self, revision: Revision, at: int) -> pd.DataFrame:
        """Return the first examples that a line covers, with the features and main labels it speaks of."""
        data, rule = revision.rows.data, revision.lines[at].rule
        rows = revision.model.rules_.covered(data, int(revision.table["number"][at]))
        rows = rows[np.isin(rows, revision.rows.training)][:MAX_EXAMPLES]
        tested = {condition.feature for condition in rule.body}
        # Text data has too many features for a dense table.
        part = data.subset(rows).with_features([at for at, f in enumerate(data.feature_names) if f in tested])
        frame = part.to_frame().set_axis(pd.Index(rows, name="Row"))
        sources = [c.word[0] if c.word and c.word[0] in part.texts else c.feature for c in rule.body]
        wanted = [*list(part.ids)[:1], *sources, *self._main_labels(rule, _MAX_LABELS)]
        return frame[[name for name in dict.fromkeys(wanted) if name in frame]]

    def short_head(self, rule: Rule) -> str:
        """Return the start of a list's head; of scores, that of the chosen label, or else the largest."""
        if all(isinstance(value, int) for value in rule.head.values()):
            return shortened(rule.head_text, _MAX_HEAD)
        kept = self._main_labels(rule, _MAX_SCORES)
        scores = ", ".join(f"{name} {rule.head[name]:+.2g}" for name in kept)
        return f"{scores} …" if len(kept) < len(rule.head) else scores

    def _main_labels(self, rule: Rule, limit: int) -> list[str]:
        if self.label in rule.head:
            return [self.label]
        return sorted(rule.head, key=lambda name: -abs(rule.head[name]))[:limit]

    def _take(self, revision: Revision, title: str, training: Training | None) -> None:
        _ = revision.table  # on this thread, so that the kernel stays free
        self.sizing.cancel()
        self.title, self._training, self.curves = title, training, {}
        self._code = training.code(revision.rows) if training else []
        self._reset_filter()
        self.revision = revision

    def _note_code(self, study: Study) -> None:
        study.calls.pop("rules", None)
        if self._code and self.revision:
            study.calls["rules"] = "\n".join([*self._code, *self.revision.code(), "print(model.rules_[:20])"])

    def _reset_filter(self) -> None:
        self.label = self.feature = self.picked = None
        self.min_coverage, self.min_precision = 0, 0


def tested_features(rule: Rule) -> set[str]:
    return {condition.feature for condition in rule.body if not condition.on_label}


def rule_learners(study: Study) -> list[str]:
    """Return the study's learners that make rules, decision lists first: they are the easiest to read."""
    names = [name for name, learner in study.learners.items() if isinstance(learner, RuleLearner)]
    return sorted(names, key=lambda name: hasattr(study.learners[name], "shrinkage"))
