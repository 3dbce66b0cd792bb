"""A fitted rule model with its data, and the filter on its rules."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted
from traitlets import Any as AnyTrait
from traitlets import Float, HasTraits, Int, Unicode

from workbench.common.seeding import seeded
from workbench.data import Dataset
from workbench.learners.base import RuleLearner
from workbench.widgets.state.job import Job
from workbench.widgets.state.script import code_of
from workbench.widgets.state.study import Study

MAX_EXAMPLES = 500
_MAX_LABELS = 4
_MAX_SCORES = 3


class RuleBrowser(HasTraits):
    """The state of the Rules panel.

    Attributes
    ----------
    model : fitted rule learner or None
    table : DataFrame
        Its `rules_.to_frame(data)`.
    label, feature : str or None
        Keep only the rules that predict this label, or test this feature.
    """

    model = AnyTrait()
    label = Unicode(None, allow_none=True)
    feature = Unicode(None, allow_none=True)
    min_coverage = Int(0, min=0)
    min_precision = Float(0, min=0, max=1)
    data: Dataset
    table: pd.DataFrame

    def __init__(self) -> None:
        super().__init__()
        self.job, self.title = Job(), ""

    def show(self, model: Any, data: Dataset, title: str = "") -> None:
        if not isinstance(model, RuleLearner):
            raise ValueError(
                f"A {type(model).__name__} has no rules. Give a fitted Boomer, SeCo or RuleSelection."
            )
        check_is_fitted(model)
        self.table, self.data = model.rules_.to_frame(data), data
        self.title = title or f"{type(model).__name__} on {data.name}"
        self.label = self.feature = None
        self.model = model

    def learn(self, study: Study, learner: str | None, dataset: str | None) -> None:
        """Fit one of the study's learners to a whole dataset, in the background."""
        if learner is None or dataset is None:
            raise ValueError("Add a dataset, and BOOMER, SeCo or rule selection as a learner, first.")
        model, source = seeded(study.learners[learner], study.random_state), study.datasets[dataset]
        preamble: set[str] = set()
        fitting = f"model = {code_of(model, preamble)}.fit({source.code})"

        def fit() -> None:
            self.show(
                model.set_params(progress=False).fit(source.data), source.data, f"{learner} on {dataset}"
            )
            study.calls["rules"] = "\n".join([*sorted(preamble), fitting, "print(model.rules_[:20])"])

        self.job.start(fit)

    def visible(self) -> pd.DataFrame:
        """Return the rows of `table` that pass the filter."""
        table = self.table
        keep = (table["coverage"] >= self.min_coverage) & (table["precision"].fillna(0) >= self.min_precision)
        for wanted, column in ((self.label, "labels"), (self.feature, "features")):
            if wanted is not None:
                keep &= np.array([wanted in names for names in table[column]], dtype=bool)
        return table[keep]

    def examples(self, position: int) -> pd.DataFrame:
        """Return the first examples that a rule covers, with the features and main labels it speaks of."""
        rows = self.model.rules_.covered(self.data, position)[:MAX_EXAMPLES]
        rule = self.model.rules_[position]
        by_size = sorted(rule.head, key=lambda name: -abs(rule.head[name]))
        labels = [self.label] if self.label in rule.head else by_size[:_MAX_LABELS]
        tested = {condition.feature for condition in rule.body}
        # Text data has too many features for a dense table.
        part = self.data.subset(rows).with_features(
            [at for at, f in enumerate(self.data.feature_names) if f in tested]
        )
        frame = part.to_frame().set_axis(pd.Index(rows, name="Row"))
        sources = [c.word[0] if c.word and c.word[0] in part.texts else c.feature for c in rule.body]
        wanted = [*list(part.ids)[:1], *sources, *labels]
        return frame[[name for name in dict.fromkeys(wanted) if name in frame]]

    def short_heads(self, positions: pd.Index) -> list[str]:
        """Return each head's score for the chosen label, or else its largest scores."""
        rules = self.model.rules_
        names, heads = rules.schema.label_names, []
        for position in positions:
            entries = slice(*rules.head_starts[position : position + 2])
            labels, scores = rules.labels[entries], rules.scores[entries]
            if self.label is None:
                kept = np.argsort(-np.abs(scores), kind="stable")[:_MAX_SCORES]
            else:
                kept = np.flatnonzero(labels == names.index(self.label))
            parts = [f"{names[labels[at]]} {scores[at]:+.2g}" for at in kept]
            heads.append(", ".join(parts) + (", …" if len(kept) < len(labels) else ""))
        return heads


def rule_learners(study: Study) -> list[str]:
    """Return the study's learners that make rules, decision lists first: they are the easiest to read."""
    names = [name for name, learner in study.learners.items() if isinstance(learner, RuleLearner)]
    return sorted(names, key=lambda name: hasattr(study.learners[name], "shrinkage"))
