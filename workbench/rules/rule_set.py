"""A model's rules, and what users ask of them."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from workbench.rules import summaries
from workbench.rules.arrays import RuleArrays
from workbench.rules.display import rules_html


class RuleSet(RuleArrays):
    """The rules of a model, in order. Indexing gives a `Rule`; slicing gives a `RuleSet`.

    Attributes
    ----------
    additive : bool
        True if the heads are scores that add up. False for a decision list, in which the first covering
        rule that speaks of a label decides it.
    """

    def to_frame(self, data: Any = None) -> pd.DataFrame:
        """Return a row per rule: head, body, conditions, coverage, precision, labels and features.

        Coverage and precision are those of training, or are measured on the Dataset `data`. In a decision
        list, precision is the share of the labels a rule decides that it decides rightly. For additive
        rules it is the share of a rule's scores that point the right way, and it needs `data`.
        """
        return summaries.rule_table(self, data)

    def covered(self, data: Any, rule: int) -> np.ndarray:
        """Return the rows of `data` that satisfy the body of the rule at this position."""
        return summaries.covered_rows(self, data, rule)

    def feature_importance(self) -> pd.DataFrame:
        """Return a row per feature, the most important first, and a column per label that sums to 1.

        A rule of a decision list counts by the training examples that it decides. An additive rule that
        covers a share p of them counts p (1 - p) times the size of its score. That is divided equally among
        what the body tests. A label whose rules test no feature has only zeros.
        """
        return summaries.feature_importance(self)

    def label_dependencies(self, source: Literal["heads", "conditions"] = "heads") -> pd.DataFrame:
        """Return, for each pair of labels, a value from -1 (opposite) over 0 (no tie) to 1 (alike).

        Parameters
        ----------
        source : {"heads", "conditions"}, default="heads"
            "heads" is the cosine between two labels' predictions over the rules. "conditions" is the signed
            share of the column's rules that test the row's label. Rules count by their examples, as in
            `feature_importance`, and the default rule is left out.
        """
        return summaries.label_dependencies(self, source)

    def _repr_html_(self) -> str:
        return rules_html(self)
