"""A model's rules, stored as flat arrays and read as a sequence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from workbench._core.features.category_sets import split_conditions
from workbench._core.features.coded import Operator
from workbench.common.listing import first_lines
from workbench.common.segments import gather
from workbench.data.matrices import Matrix
from workbench.data.schema import Schema
from workbench.rules.conditions import named_condition
from workbench.rules.rule import Rule

SHOWN_RULES = 20
UNCOUNTED = -1  # the coverage of a rule that has met no data


@dataclass(frozen=True, eq=False, repr=False)
class RuleArrays(Sequence[Rule]):
    """The plain data of a `RuleSet`, which is all that applying, summarising or showing it takes.

    Attributes
    ----------
    conditions : structured array
        Those of rule i are `conditions[body_starts[i]:body_starts[i + 1]]`. A feature index past the last
        feature names a label. A set of categories takes a row for each.
    labels, scores : arrays
        The heads, divided likewise by `head_starts`.
    coverage, true_positives, false_positives : arrays
        A value per rule, as in `Rule`; `UNCOUNTED` or NaN where it is unknown.
    precisions : array or None
        In a decision list, the probability that each of the `scores` is right where it decides.
    stops : array or None
        Flags the stopping rules of a decision list; None if it has none.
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
    precisions: np.ndarray | None = None
    stops: np.ndarray | None = None

    @property
    def n_conditions(self) -> int:
        """The number of conditions in all bodies."""
        return int((self.conditions["comparison"] != Operator.ALSO).sum())

    def body_lengths(self) -> np.ndarray:
        """Return the number of conditions in each body."""
        return np.diff(
            np.append(0, (self.conditions["comparison"] != Operator.ALSO).cumsum())[self.body_starts]
        )

    def heads(self) -> np.ndarray:
        """Return a row per rule and a column per label, with NaN where the rule abstains."""
        heads = np.full((len(self), len(self.schema.label_names)), np.nan)
        heads[np.repeat(np.arange(len(self)), np.diff(self.head_starts)), self.labels] = self.scores
        return heads

    def take(self, positions: ArrayLike) -> Self:
        """Return the rules at these positions, in this order."""
        positions = np.asarray(positions, dtype=np.intp)
        body_starts, in_bodies = gather(self.body_starts[:-1][positions], self.body_starts[1:][positions])
        head_starts, in_heads = gather(self.head_starts[:-1][positions], self.head_starts[1:][positions])
        counts: dict[str, Any] = {
            name: getattr(self, name)[positions]
            for name in ("coverage", "true_positives", "false_positives", "stops")
            if getattr(self, name) is not None
        }
        return replace(
            self,
            body_starts=body_starts,
            conditions=self.conditions[in_bodies],
            head_starts=head_starts,
            labels=self.labels[in_heads],
            scores=self.scores[in_heads],
            precisions=None if self.precisions is None else self.precisions[in_heads],
            **counts,
        )

    def __len__(self) -> int:
        return len(self.coverage)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Rule | Self:
        if isinstance(index, slice):
            return self.take(np.arange(*index.indices(len(self))))
        at = range(len(self))[index]
        head = slice(self.head_starts[at], self.head_starts[at + 1])
        values = self.scores[head] if self.additive else self.scores[head].astype(int)
        body = self.conditions[self.body_starts[at] : self.body_starts[at + 1]]
        right, wrong = (
            None if count is None or np.isnan(count[at]) else float(count[at])
            for count in (self.true_positives, self.false_positives)
        )
        return Rule(
            tuple(named_condition(rows, self.schema) for rows in split_conditions(body)),
            {self.schema.label_names[k]: v for k, v in zip(self.labels[head], values.tolist(), strict=True)},
            None if self.coverage[at] == UNCOUNTED else int(self.coverage[at]),
            right,
            wrong,
            stops=self.stops is not None and bool(self.stops[at]),
        )

    @property
    def has_default_rule(self) -> bool:
        """Whether the last rule has no body, and speaks of all labels."""
        return (
            len(self) > 0
            and self.body_starts[-2] == self.body_starts[-1]
            and self.head_starts[-1] - self.head_starts[-2] == len(self.schema.label_names)
        )

    def speakers(self, label: int) -> np.ndarray:
        """Return the positions of the rules whose heads have this label."""
        return np.searchsorted(self.head_starts, np.flatnonzero(self.labels == label), "right") - 1

    def tests_labels(self) -> np.ndarray:
        """Return a flag per rule: whether its body has a label condition."""
        on_labels = np.append(0, (self.conditions["feature"] >= len(self.schema.feature_names)).cumsum())
        return np.diff(on_labels[self.body_starts]) > 0

    def tested_features(self) -> np.ndarray:
        features = np.unique(self.conditions["feature"])
        return features[features < len(self.schema.feature_names)]

    def encode(self, X: Any) -> Matrix:
        """Return the features of X as the rules take them. X may lack columns that no rule tests."""
        return self.schema.encode(X, needed=self.tested_features())

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def __repr__(self) -> str:
        title = f"{len(self):,} rules with {self.n_conditions:,} conditions"
        advice = "; print() shows all" if len(self) > SHOWN_RULES else ""
        return "\n".join([title, *map(str, first_lines(self, SHOWN_RULES))]) + advice
