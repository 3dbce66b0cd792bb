"""What all rule learners share: fitting, explaining and saving."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone
from sklearn.utils import check_random_state, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from workbench._core.induction.search import available_threads
from workbench.common.files import StrPath
from workbench.common.parameters import check_parameters
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset
from workbench.data.matrices import weight_vector
from workbench.data.weights import counting_weights
from workbench.learners.estimator import MultiLabelClassifier
from workbench.learners.model_file import save_model
from workbench.learners.registry import RULE_LEARNERS
from workbench.rules import RuleSet, display, editing, explanation
from workbench.rules.application import summed_scores
from workbench.rules.summaries import true_labels


class RuleLearner(MultiLabelClassifier):
    """A learner whose model is `rules_`. Subclasses implement `_learn`.

    Ctrl-C during `fit` raises KeyboardInterrupt, and leaves the rules learned so far as a usable model.
    """

    rules_: RuleSet
    n_jobs: int | None
    progress: bool
    random_state: Any

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        self._check_parameters()
        supervisor = Supervisor(type(self).__name__, self.progress, getattr(self, "time_limit", None))
        with self._fitting(X, y, sample_weight, groups) as data:
            self._learn(data, supervisor)
        if supervisor.interruption:  # only now, so that the rules learned so far stay a usable model
            raise supervisor.interruption
        return self

    def explain(self, data: Any, row: int = 0) -> explanation.ListExplanation | explanation.ScoreExplanation:
        """Say why the example at position `row` of `data` gets its labels.

        For a decision list the answer names the rule that decided each label. For additive rules it has
        the `contributions` of the covering rules, also `by_feature()`, and `plot(label)` draws them.
        """
        check_is_fitted(self)
        return explanation.explain(self, data, row)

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
        return model if data is None else model.renewed(data)

    def renewed(self, data: Dataset) -> Self:
        """Return a model of the same rules, with the figures and probabilities that they have in `data`.

        A list's probabilities are its rules' precisions. Boosted rules keep their scores, and a calibrated
        `Boomer` is calibrated anew, on the share of `data` that `fit` would hold out.
        """
        return self._renewed(self._encoded(data))

    def needed_features(self) -> np.ndarray:
        return self.rules_.tested_features()

    def save(self, path: StrPath) -> None:
        """Write the model as JSON, which `workbench.load_model` reads."""
        check_is_fitted(self)
        self._check_parameters()
        learner = next(kind for kind in type(self).__mro__ if kind.__name__ in RULE_LEARNERS)
        parameters = {name: getattr(self, name) for name in learner().get_params(deep=False)}
        state = self._state() | {"flat_target": self._flat_target}
        save_model(path, learner.__name__, parameters, self.schema_, self.rules_, state)

    def _repr_html_(self) -> str:
        return display.model_html(self) if self.__sklearn_is_fitted__() else estimator_html_repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _check_parameters(self) -> None:
        """Subclasses add the combinations that have no meaning."""
        check_parameters(self)

    def _learn(self, data: Dataset, supervisor: Supervisor) -> None:
        """Set `rules_` from what `_training_data` returns."""
        raise NotImplementedError

    def _with(self, rules: RuleSet, origins: np.ndarray) -> Self:
        """Return a copy with whole `rules`. `origins` has each one's position in `rules_`, or `NEW`."""
        model = copy.copy(self)
        vars(model).update(clone(self).get_params(deep=False))  # groups of options must not be shared
        model.rules_ = rules
        if not np.array_equal(origins, np.arange(len(self.rules_))):
            model._follow_edit(origins)
        return model

    def _follow_edit(self, origins: np.ndarray) -> None:
        """Replace, and do not change in place, whatever describes the rules that the model had before."""

    def _renewed(self, data: Dataset) -> Self:
        """Like `renewed`, for what `_encoded` returns."""
        return self._with(editing.recounted(self.rules_, data), np.arange(len(self.rules_)))

    def _encoded(self, data: Dataset) -> Dataset:
        """Return the rows that `fit` would use, with the model's own features, categories and labels."""
        check_is_fitted(self)
        if not isinstance(data, Dataset):
            raise ValueError("This needs a Dataset with labels. Make one with wb.load(table, labels=...).")
        schema, weights = self.schema_, weight_vector(data.weights, data.n_examples)
        names = {name: getattr(schema, name) for name in ("feature_names", "label_names", "categories")}
        X, Y = self._features(data), true_labels(self.rules_, data)
        data = replace(data, X=X, Y=Y, decisions=schema.decisions, **names)
        if not (is_used := (weights > 0) & ~np.isnan(Y).all(axis=1)).any():
            raise ValueError("No example with a positive weight has a known label.")
        data = data if is_used.all() else data.subset(is_used)
        return replace(data, weights=counting_weights(weights[is_used]))

    def _state(self) -> dict[str, Any]:
        """Return, as JSON values, what the fitted model holds besides its schema and rules."""
        return {}

    def _restore(self, state: dict[str, Any]) -> None:
        """Undo `_state`, once `schema_` and `rules_` are set; raise a ValueError if they do not suit it."""

    def _n_threads(self) -> int:
        return 1 if self.n_jobs is None else max(1, min(effective_n_jobs(self.n_jobs), available_threads()))

    def _draw_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))


class AdditiveLearner(RuleLearner):
    """A learner whose rules add up their scores."""

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the sum of the covering rules' scores, for each example and label."""
        return self._like_target(self._scores(X))

    def _scores(self, X: Any) -> np.ndarray:
        features = self._features(X)
        return summed_scores(self.rules_, features, self._n_threads())

    def _restore(self, state: dict[str, Any]) -> None:
        if not self.rules_.additive:
            raise ValueError("boosted rules must be additive")


def nominal_flags(data: Dataset) -> np.ndarray:
    return np.array([categories is not None for categories in data.categories])


def weight_unit(weights: np.ndarray) -> float:
    """Return the power of two nearest below the mean weight: dividing by it is exact, and suits float32."""
    largest = weights.max()
    return float(np.ldexp(0.5, np.frexp((weights / largest).mean() * largest)[1]))
