"""What the learners of decision lists share: the default rule, counts, probabilities and characteristics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from workbench._core.features.coded import CONDITION
from workbench.data.dataset import Dataset
from workbench.learners.base import RuleLearner
from workbench.rules.application import deciding_entries
from workbench.rules.building import check_default_rule, decision_list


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
        n_on_labels, lengths = np.diff(on_labels[rules.body_starts]), np.diff(rules.body_starts)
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
        entries = deciding_entries(self.rules_, features)
        if entries.min(initial=0) < 0:
            raise ValueError("The rules leave a label undecided: the list needs its default rule.")
        return entries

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
        self.rules_ = decision_list(
            self.schema_, bodies, heads, data, np.append(stops, False) if stops else None
        )

    def _restore(self, state: dict[str, Any]) -> None:
        check_default_rule(self.rules_)


def majority_values(data: Dataset) -> np.ndarray:
    """Return each label's commoner value by weight; 0 on a tie."""
    relevant, irrelevant = (np.einsum("n,nk->k", data.weights, value == data.Y) for value in (1, 0))
    return (relevant > irrelevant).astype(np.int32)
