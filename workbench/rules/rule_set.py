"""A model's rules, stored as flat arrays and read as a sequence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from workbench.data.schema import Schema
from workbench.rules.rule import OPERATORS, Condition, Rule, shortest_threshold

if TYPE_CHECKING:
    import pandas as pd

SHOWN_RULES = 20


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet(Sequence[Rule]):
    """The rules of a model, in order. Indexing gives a `Rule`; slicing gives a `RuleSet`.

    Attributes
    ----------
    additive : bool
        True if the heads are scores that add up. False for a decision list, in which the first covering
        rule that speaks of a label decides it.
    conditions : structured array
        Those of rule i are `conditions[body_starts[i]:body_starts[i + 1]]`. A feature index past the last
        feature names a label.
    labels, scores : arrays
        The heads, divided likewise by `head_starts`.
    """

    schema: Schema
    additive: bool
    body_starts: np.ndarray
    conditions: np.ndarray
    head_starts: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    coverage: np.ndarray
    true_positives: np.ndarray | None = None
    false_positives: np.ndarray | None = None

    @classmethod
    def from_core(
        cls,
        schema: Schema,
        additive: bool,
        conditions: np.ndarray,
        body_starts: np.ndarray,
        heads: np.ndarray,
        coverage: np.ndarray,
    ) -> "RuleSet":
        """Take over what `Inducer.export` returns: a head is a row with NaN where the rule abstains."""
        speaks = ~np.isnan(heads)
        head_starts = np.append(0, speaks.sum(axis=1).cumsum())
        labels = np.broadcast_to(np.arange(heads.shape[1], dtype=np.int32), heads.shape)[speaks]
        scores = heads[speaks].astype(np.float64)
        return cls(schema, additive, body_starts, conditions, head_starts, labels, scores, coverage)

    @property
    def n_conditions(self) -> int:
        """The number of conditions in all bodies."""
        return len(self.conditions)

    def heads(self) -> np.ndarray:
        """Return a row per rule and a column per label, with NaN where the rule abstains."""
        heads = np.full((len(self), len(self.schema.label_names)), np.nan)
        heads[np.repeat(np.arange(len(self)), np.diff(self.head_starts)), self.labels] = self.scores
        return heads

    def take(self, positions: ArrayLike) -> "RuleSet":
        """Return the rules at these positions, in this order."""
        positions = np.asarray(positions, dtype=np.intp)
        body_starts, in_bodies = _gather(self.body_starts, positions)
        head_starts, in_heads = _gather(self.head_starts, positions)
        counts: dict[str, Any] = {
            name: getattr(self, name)[positions]
            for name in ("coverage", "true_positives", "false_positives")
            if getattr(self, name) is not None
        }
        return replace(
            self,
            body_starts=body_starts,
            conditions=self.conditions[in_bodies],
            head_starts=head_starts,
            labels=self.labels[in_heads],
            scores=self.scores[in_heads],
            **counts,
        )

    def to_frame(self, data: Any = None) -> "pd.DataFrame":
        """Return a row per rule: head, body, conditions, coverage, precision, labels and features.

        Coverage and precision are those of training, or are measured on the Dataset `data`. In a decision
        list, precision is the share of the labels a rule decides that it decides rightly. For additive
        rules it is the share of a rule's scores that point the right way, and it needs `data`.
        """
        from workbench.rules.summaries import rule_table

        return rule_table(self, data)

    def covered(self, data: Any, rule: int) -> np.ndarray:
        """Return the rows of `data` that satisfy the body of the rule at this position."""
        from workbench.rules.summaries import covered_rows

        return covered_rows(self, data, rule)

    def feature_importance(self) -> "pd.DataFrame":
        """Return a row per feature, the most important first, and a column per label that sums to 1.

        A rule of a decision list counts by the training examples that it decides. An additive rule that
        covers a share p of them counts p (1 - p) times the size of its score. That is divided equally among
        what the body tests. A label whose rules test no feature has only zeros.
        """
        from workbench.rules.summaries import feature_importance

        return feature_importance(self)

    def label_dependencies(self, source: Literal["heads", "conditions"] = "heads") -> "pd.DataFrame":
        """Return, for each pair of labels, a value from -1 (opposite) over 0 (no tie) to 1 (alike).

        Parameters
        ----------
        source : {"heads", "conditions"}, default="heads"
            "heads" is the cosine between two labels' predictions over the rules. "conditions" is the signed
            share of the column's rules that test the row's label. Rules count by their examples, as in
            `feature_importance`, and the default rule is left out.
        """
        from workbench.rules.summaries import label_dependencies

        return label_dependencies(self, source)

    def _repr_html_(self) -> str:
        from workbench.rules.display import rules_html

        return rules_html(self)

    def __len__(self) -> int:
        return len(self.coverage)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> "RuleSet": ...
    def __getitem__(self, index: int | slice) -> "Rule | RuleSet":
        if isinstance(index, slice):
            return self.take(np.arange(*index.indices(len(self))))
        at = range(len(self))[index]
        head = slice(self.head_starts[at], self.head_starts[at + 1])
        values = self.scores[head] if self.additive else self.scores[head].astype(int)
        return Rule(
            tuple(map(self._condition, self.conditions[self.body_starts[at] : self.body_starts[at + 1]])),
            {self.schema.label_names[k]: v for k, v in zip(self.labels[head], values.tolist(), strict=True)},
            int(self.coverage[at]),
            None if self.true_positives is None else float(self.true_positives[at]),
            None if self.false_positives is None else float(self.false_positives[at]),
        )

    def _condition(self, stored: np.void) -> Condition:
        feature, operator, value = (
            int(stored["feature"]),
            OPERATORS[stored["comparison"]],
            float(stored["value"]),
        )
        names = self.schema.feature_names
        if feature >= len(names):
            return Condition(
                self.schema.label_names[feature - len(names)], operator, int(value), str(int(value)), True
            )
        if (categories := self.schema.categories[feature]) is not None:
            return Condition(names[feature], operator, categories[int(value)], categories[int(value)])
        return Condition(
            names[feature], operator, value, shortest_threshold(value, stored["below"], stored["above"])
        )

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def __repr__(self) -> str:
        lines = [f"{len(self):,} rules with {self.n_conditions:,} conditions", *map(str, self[:SHOWN_RULES])]
        if len(self) > SHOWN_RULES:
            lines.append(f"… and {len(self) - SHOWN_RULES:,} more; print() shows all")
        return "\n".join(lines)


def _gather(starts: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the new starts of the chosen segments, and where their items are now."""
    first, lengths = starts[:-1][positions], starts[1:][positions] - starts[:-1][positions]
    new_starts = np.append(0, lengths.cumsum())
    return new_starts, np.arange(new_starts[-1]) + np.repeat(first - new_starts[:-1], lengths)
