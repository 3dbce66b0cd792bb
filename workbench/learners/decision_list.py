"""What the learners of decision lists share: the default rule, counts, probabilities and characteristics."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from workbench._core.features.coded import CONDITION
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset
from workbench.learners.base import RuleLearner
from workbench.rules import RuleSet
from workbench.rules.application import deciding_entries
from workbench.rules.building import check_default_rule, decision_list
from workbench.rules.editing import NEW


class DecisionListLearner(RuleLearner):
    """A learner whose model is a multi-label decision list that ends in a default rule (section 5.1)."""

    def predict(self, X: Any) -> np.ndarray:
        """Return 0 or 1 for each example and label: what the first covering rule that speaks of it says."""
        entries = self._deciding_entries(X)
        return self._like_target(self.rules_.scores.astype(np.int64).take(entries))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each label, from the smoothed precision of the rule that decides it.

        That is (right + 1) / (right + wrong + 2), over the training labels that the rule decides.
        """
        entries = self._deciding_entries(X)
        precisions = np.asarray(self.rules_.precisions)
        return self._like_target_proba(np.where(self.rules_.scores == 1, precisions, 1 - precisions)[entries])

    def characteristics(self) -> pd.Series:
        """Return the figures of Table 5.4 and the label-dependent rules, leaving out the default rule."""
        check_is_fitted(self)
        rules = self.rules_[:-1]
        on_labels = np.append(0, (rules.conditions["feature"] >= self.n_features_in_).cumsum())
        n_on_labels, lengths = np.diff(on_labels[rules.body_starts]), rules.body_lengths()
        sizes = np.diff(rules.head_starts)
        figures = {
            "rules": len(rules),
            "conditions": rules.n_conditions,
            "label_conditions": on_labels[-1],
            "multi_label_heads": (sizes > 1).sum(),
            "labels_per_multi_label_head": sizes[sizes > 1].mean() if (sizes > 1).any() else np.nan,
            "fully_label_dependent_rules": ((n_on_labels > 0) & (n_on_labels == lengths)).sum(),
            "partially_label_dependent_rules": ((n_on_labels > 0) & (n_on_labels < lengths)).sum(),
        }
        return pd.Series(figures, dtype=float)

    def _deciding_entries(self, X: Any) -> np.ndarray:
        features = self._features(X)
        return deciding_entries(self.rules_, features)

    def _set_rules(
        self,
        bodies: Sequence[np.ndarray],
        heads: np.ndarray,
        defaults: np.ndarray,
        data: Dataset,
        stops: Sequence[bool] = (),
    ) -> None:
        """Close the list with the default rule, and count what each rule decides in the training data."""
        bodies, heads = [*bodies, np.empty(0, dtype=CONDITION)], np.vstack([heads, defaults])
        self._rules = decision_list(
            self.schema_, bodies, heads, data, np.append(stops, False) if stops else None
        )

    def _learn_around(self, fixed: RuleSet, data: Dataset, supervisor: Supervisor) -> None:
        """What the fixed rules decide is hidden from the learner, as if those labels were missing."""
        n_fixed, deciding = (
            len(fixed) - 1,
            np.searchsorted(fixed.head_starts, deciding_entries(fixed, data.X), "right") - 1,
        )
        is_decided = deciding < n_fixed
        if fixed.stops is not None:
            is_decided |= (fixed.stops[deciding] & is_decided).any(axis=1, keepdims=True)
        rest = replace(data, Y=np.where(is_decided, np.nan, data.Y))
        if (has_labels := ~np.isnan(rest.Y).all(axis=1)).any():
            own = self.get_params(deep=False)
            # The learner would not see the fixed rules' labels, so a test of one would cover other examples.
            changes = {
                "label_conditions": False,
                "n_rules": own.get("n_rules") and max(own["n_rules"] - n_fixed, 1),
            }
            changes = {name: value for name, value in changes.items() if name in own}
            self.set_params(**changes)._learn(rest.subset(has_labels), supervisor)
            self.set_params(**{name: own[name] for name in changes})
            learned, origins = self.rules_, np.arange(len(self.rules_))
        else:
            learned, origins = fixed[-1:], np.array([NEW])
        self._follow_edit(np.append(np.full(n_fixed, NEW), origins))
        parts = fixed[:-1], learned[:-1]
        bodies = [body for rules in parts for body in np.split(rules.conditions, rules.body_starts[1:])[:-1]]
        heads, stops = (
            np.vstack([rules.heads() for rules in parts]),
            [r.stops for rules in parts for r in rules],
        )
        self._set_rules(bodies, heads, learned.heads()[-1], data, stops)

    def _restore(self, state: dict[str, Any]) -> None:
        check_default_rule(self.rules_)


def majority_values(data: Dataset, gains: np.ndarray | float = 1) -> np.ndarray:
    """Return each label's commoner value by weight, a relevant one counting `gains` times; 0 on a tie."""
    relevant, irrelevant = (np.einsum("n,nk->k", data.weights, value == data.Y) for value in (1, 0))
    return (gains * relevant > irrelevant).astype(np.int32)
