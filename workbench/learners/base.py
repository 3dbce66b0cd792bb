"""What all rule learners share: fitting, explaining and saving."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from workbench import measures
from workbench._core.induction.search import available_threads
from workbench.common.files import StrPath, write_text
from workbench.common.parameters import check_parameters
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset, in_label_order
from workbench.data.matrices import weight_vector
from workbench.data.weights import counting_weights
from workbench.learners.estimator import MultiLabelClassifier
from workbench.learners.model_file import model_to_json
from workbench.learners.registry import RULE_LEARNERS
from workbench.rules import RuleSet, display, editing, explanation
from workbench.rules.export.python import python_source
from workbench.rules.export.sql import sql_query
from workbench.rules.judging.quality import RuleQuality, quality_table
from workbench.rules.summaries import true_labels


class RuleLearner(MultiLabelClassifier):
    """A learner whose model is `rules_`. Subclasses implement `_learn`.

    Ctrl-C during `fit` raises KeyboardInterrupt, and leaves the rules learned so far as a usable model.
    """

    _rules: RuleSet
    n_jobs: int | None
    progress: bool
    random_state: Any

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        self._check_parameters()
        supervisor = self._supervisor()
        with self._fitting(X, y, sample_weight, groups) as data:
            self._learn(data, supervisor)
        if supervisor.interruption:  # only now, so that the rules learned so far stay a usable model
            raise supervisor.interruption
        return self

    @property
    def rules_(self) -> RuleSet:
        """The model's rules. `with_rules` makes a model that has others."""
        if "_rules" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet, so it has no rules_.")
        return self._rules

    @rules_.setter
    def rules_(self, rules: RuleSet) -> None:
        raise AttributeError("rules_ cannot be assigned. Write model = model.with_rules(rules).")

    def explain(self, data: Any, row: int = 0) -> explanation.ListExplanation | explanation.ScoreExplanation:
        """Say why the example at position `row` of `data` gets its labels.

        For a decision list the answer names the rule that decided each label. For additive rules it has
        the `contributions` of the covering rules, also `by_feature()`, and `plot(label)` draws them.
        """
        check_is_fitted(self)
        return explanation.explain(self, data, row)

    def rule_quality(
        self, train: Dataset, test: Dataset, measure: str | measures.Measure = "hamming_loss"
    ) -> RuleQuality:
        """Show each rule's figures on the training data beside those on examples that it has not seen.

        They are its coverage, its precision with an interval, its lift, and what `measure` loses without it.
        """
        measure, sides = measures.get(measure), {"train": self._encoded(train), "test": self._encoded(test)}
        table = quality_table(self.rules_, sides)
        for side, data in sides.items():
            outcomes = self._outcomes_without(data, measure)
            without = np.array([np.nan if o is None else measure.of(o, data.weights) for o in outcomes])
            whole = measure.of(self._outcome(data, measure), data.weights)
            worth = without - whole if measure.lower_is_better else whole - without
            table.insert(list(table).index(f"{side}_lift") + 1, f"{side}_worth", worth)
        return RuleQuality(table, measure.title)

    def with_rules(self, rules: editing.Given, data: Dataset | None = None) -> Self:
        """Return a new model that has these rules, and leave this one as it is.

        Parameters
        ----------
        rules : list of Rule, RuleSet or str, or one text with a rule per line
            A text is in the printed notation or its ASCII form. A decision list that lacks a default rule
            gets this model's.
        data : Dataset, optional
            As for `renewed`. Without it, each rule keeps its probabilities, a new rule of a list has 2/3,
            and the counts that the edit may have changed are unknown.

        Examples
        --------
        >>> import workbench as wb
        >>> model = wb.SeCo().fit(wb.load("weather"))
        >>> print(model.with_rules(["play <- outlook != sunny", *model.rules_]).rules_[0])
        play ← outlook ≠ sunny
        """
        check_is_fitted(self)
        model = self._with(*editing.edited(self.rules_, rules))
        self._check_constraints(model.rules_)
        return model if data is None else model.renewed(data)

    def renewed(self, data: Dataset) -> Self:
        """Return a model of the same rules, with the figures and probabilities that they have in `data`.

        A list's probabilities are its rules' precisions. Boosted rules keep their scores, and a calibrated
        `Boomer` is calibrated anew, on the share of `data` that `fit` would hold out.
        """
        return self._renewed(self._encoded(data))

    def learn_around(self, rules: editing.Given, data: Dataset) -> Self:
        """Return a new model that has these rules, unchanged, and after them new ones learned from `data`.

        `rules` are as for `with_rules`, and count towards `n_rules`. A list learns from the labels that they
        leave undecided; its default rule is new, and its new rules test no labels. Boosting starts from their
        scores. The features stay those of this model, and gain the categories that are new in `data`.
        """
        check_is_fitted(self)
        self._check_parameters()
        schema = self.schema_.with_categories_of(_labelled(data), ordered_too=False)
        model = self._with(replace(self.rules_, schema=schema), np.arange(len(self.rules_)))
        model.schema_ = schema
        fixed, supervisor = editing.edited(model.rules_, rules)[0], self._supervisor()
        self._check_constraints(fixed)
        data = model._encoded(data, all_features=True)
        _refuse_unseen(data)
        model._learn_around(fixed, data, supervisor)
        if supervisor.interruption:
            raise supervisor.interruption
        return model._renewed(data)

    def to_sql(
        self, table: str | Sequence[str], *, keep: str | Sequence[str] = (), scores: bool = False
    ) -> str:
        """Return a query for SQLite or DuckDB that predicts as the model does, in the table's row order.

        Parameters
        ----------
        table : str, or (schema, table)
            A table or view with the columns that the rules test, under their names in training.
        keep : str or list of str, optional
            Columns to put before the 0/1 column of each label, such as a key.
        scores : bool, default=False
            For boosted rules, give `decision_function` instead.
        """
        check_is_fitted(self)
        self._check_parameters()
        return sql_query(self.rules_, table, [keep] if isinstance(keep, str) else keep, self._cuts(scores))

    def to_python(self) -> str:
        """Return the source of a module that predicts as the model does, with the standard library alone.

        Its `predict(row)` takes a dict by column, in which None is missing, and returns 0 or 1 by label.
        """
        check_is_fitted(self)
        self._check_parameters()
        return python_source(self.rules_, **self._python_decision())

    def needed_features(self) -> np.ndarray:
        return self.rules_.tested_features()

    def save(self, path: StrPath) -> None:
        """Write the model as JSON, which `workbench.load_model` reads."""
        write_text(path, self._to_json())

    def _to_json(self) -> str:
        check_is_fitted(self)
        self._check_parameters()
        learner = next(kind for kind in type(self).__mro__ if kind.__name__ in RULE_LEARNERS)
        parameters = {name: getattr(self, name) for name in learner().get_params(deep=False)}
        state = self._state() | {"flat_target": self._flat_target}
        return model_to_json(learner.__name__, parameters, self.schema_, self.rules_, state)

    def _repr_html_(self) -> str:
        return display.model_html(self) if self.__sklearn_is_fitted__() else estimator_html_repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _check_parameters(self) -> None:
        """Subclasses add the combinations that have no meaning."""
        check_parameters(self)

    def _learn(self, data: Dataset, supervisor: Supervisor) -> None:
        """Set `_rules` from what `_training_data` returns."""
        raise NotImplementedError

    def _learn_around(self, fixed: RuleSet, data: Dataset, supervisor: Supervisor) -> None:
        """Like `_learn`, on a copy of a fitted model. A `fixed` list ends in a default rule."""
        raise NotImplementedError

    def _cuts(self, scores: bool) -> Sequence[float] | None:
        """Return the argument of `sql_query`."""
        if scores:
            raise ValueError("A decision list has no scores.")
        return None

    def _python_decision(self) -> dict[str, Any]:
        """Return the further arguments of `python_source`."""
        return {}

    def _supervisor(self) -> Supervisor:
        return Supervisor(type(self).__name__, self.progress, getattr(self, "time_limit", None))

    def _with(self, rules: RuleSet, origins: np.ndarray) -> Self:
        """Return a copy with whole `rules`. `origins` has each one's position in `rules_`, or `NEW`."""
        model = copy.copy(self)
        model.set_params(**clone(self).get_params(deep=False))  # groups of options must not be shared
        model._rules = rules
        if not np.array_equal(origins, np.arange(len(self.rules_))):
            model._follow_edit(origins)
        return model

    def _check_constraints(self, rules: RuleSet) -> None:
        """Raise a ValueError if rules that this learner has not just learned break its constraints."""

    def _follow_edit(self, origins: np.ndarray) -> None:
        """Replace, and do not change in place, whatever describes the rules that the model had before."""

    def _renewed(self, data: Dataset) -> Self:
        """Like `renewed`, for what `_encoded` returns."""
        return self._with(editing.recounted(self.rules_, data), np.arange(len(self.rules_)))

    def _aligned(self, data: Dataset, all_features: bool = False) -> Dataset:
        """Return the same rows with the model's own features, categories and labels."""
        check_is_fitted(self)
        data = _labelled(data)
        parts = ("feature_names", "label_names", "categories", "decisions")
        own = {part: getattr(self.schema_, part) for part in parts}
        X = (
            self.schema_.encode(data)
            if all_features
            else self._features(in_label_order(data, own["label_names"]))
        )
        return replace(data, X=X, Y=true_labels(self.rules_, data), **own)

    def _encoded(self, data: Dataset, all_features: bool = False) -> Dataset:
        """Like `_aligned`, with the rows and weights that `fit` would use."""
        data = self._aligned(data, all_features)
        weights = weight_vector(data.weights, data.n_examples)
        if not (is_used := (weights > 0) & ~np.isnan(data.Y).all(axis=1)).any():
            raise ValueError("No example with a positive weight has a known label.")
        data = data if is_used.all() else data.subset(is_used)
        return replace(data, weights=counting_weights(weights[is_used]))

    def _outcome(self, data: Dataset, measure: measures.Measure) -> measures.Outcome:
        """Return what the measure needs to know of the answers for `_aligned` data."""
        answer = self.predict if measure.needs == "predictions" else self.predict_proba
        return outcome_of(data.Y, measure, answer(data.X))

    def _outcomes_without(
        self, data: Dataset, measure: measures.Measure
    ) -> Iterator[measures.Outcome | None]:
        """Yield `_outcome` without each rule in turn; None for the default rule, which a list needs."""
        model, positions = copy.copy(self), np.arange(len(self.rules_))
        for position in positions[:-1]:
            model._rules = self.rules_.take(np.delete(positions, position))
            yield model._outcome(data, measure)
        yield None

    def _state(self) -> dict[str, Any]:
        """Return, as JSON values, what the fitted model holds besides its schema and rules."""
        return {}

    def _restore(self, state: dict[str, Any]) -> None:
        """Undo `_state`, once `schema_` and `rules_` are set; raise a ValueError if they do not suit it."""

    def _n_threads(self) -> int:
        return 1 if self.n_jobs is None else max(1, min(effective_n_jobs(self.n_jobs), available_threads()))

    def _draw_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))


def outcome_of(Y: np.ndarray, measure: measures.Measure, said: np.ndarray) -> measures.Outcome:
    said = said.reshape(len(Y), -1)[:, -Y.shape[1] :]  # a 1-D target has other shapes
    return measures.Outcome(Y, said) if measure.needs == "predictions" else measures.Outcome(Y, scores=said)


def _labelled(data: Any) -> Dataset:
    if not isinstance(data, Dataset):
        raise ValueError("This needs a Dataset with labels. Make one with wb.load(table, labels=...).")
    return data


def _refuse_unseen(data: Dataset) -> None:
    """The search has no code for a value that the model could not take among its categories."""
    if (has_unseen := nominal_flags(data) & ((data.X < 0).sum(axis=0) > 0)).any():
        raise ValueError(
            f"Feature {data.feature_names[has_unseen.argmax()]!r} has a value that is not among the model's "
            "categories. If they are ordered, fit a new model; if not, load the data with like=model."
        )


def nominal_flags(data: Dataset) -> np.ndarray:
    return np.array([categories is not None for categories in data.categories])


def weight_unit(weights: np.ndarray) -> float:
    """Return the power of two nearest below the mean weight: dividing by it is exact, and suits float32."""
    largest = weights.max()
    return float(np.ldexp(0.5, np.frexp((weights / largest).mean() * largest)[1]))
