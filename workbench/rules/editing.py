"""Makes a whole rule set from a user's rules, and counts its figures anew."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from scipy import sparse

from workbench._core.features.category_sets import split_conditions
from workbench._core.features.coded import CONDITION
from workbench.common.listing import shortened
from workbench.common.symbols import in_ascii
from workbench.data.dataset import Dataset
from workbench.rules.application import covered_in_chunks
from workbench.rules.arrays import UNCOUNTED
from workbench.rules.building import LARGEST_SCORE, build_rules, counted_on
from workbench.rules.conditions import Names, stored_conditions
from workbench.rules.parsing import Parser
from workbench.rules.rule import Condition, Rule
from workbench.rules.rule_set import RuleSet

NEW = -1  # in place of the position that a rule had before
UNTRIED_PRECISION = 2 / 3  # the smoothed precision of a rule that has been right once

Given = str | Iterable[str | Rule | RuleSet]


class _Stored(NamedTuple):
    conditions: np.ndarray
    labels: list[int]
    scores: list[float]
    origin: int
    coverage: int
    stops: bool


def edited(old: RuleSet, given: Given) -> tuple[RuleSet, np.ndarray]:
    """Return the given rules in the terms of the `old` ones, and the position that each had among those."""
    editor = _Editor(old)
    stored: list[_Stored] = []
    for number, item in enumerate(_items(given)):
        try:
            if not old.additive and stored and editor.is_default(stored[-1]):
                raise ValueError("it follows the default rule, so it would never apply. Put it before")
            stored.append(editor.stored(item))
        except ValueError as error:
            reason = str(error) + "." * (not str(error).endswith((".", "?")))
            raise ValueError(f"Rule {number}, {shortened(str(item), 120)!r}: {reason}") from None
    if not old.additive:
        stored = editor.closed(stored)
    head_starts = np.cumsum([0, *(len(rule.labels) for rule in stored)])
    labels = np.array([label for rule in stored for label in rule.labels], dtype=np.int32)
    scores = np.array([score for rule in stored for score in rule.scores], dtype=float)
    rules = build_rules(
        old.schema,
        np.concatenate([np.empty(0, CONDITION), *(rule.conditions for rule in stored)], dtype=CONDITION),
        np.cumsum([0, *(len(rule.conditions) for rule in stored)]),
        sparse.csr_array((scores, labels, head_starts), (len(stored), len(old.schema.label_names))),
        np.array([rule.coverage for rule in stored], dtype=np.int64),
        additive=old.additive,
        stops=np.array([rule.stops for rule in stored], dtype=bool),
    )
    origins = np.array([rule.origin for rule in stored], dtype=np.intp)
    return rules if old.additive else _with_standing_figures(rules, old, origins), origins


def recounted(rules: RuleSet, data: Dataset) -> RuleSet:
    """Return the rules with the figures that they have in `data`, which their schema has encoded."""
    if not rules.additive:
        return counted_on(rules, data)
    coverage = [covered.sum(axis=1) for _, covered in covered_in_chunks(rules, data.X)]
    return replace(rules, coverage=np.concatenate([np.empty(0, np.int64), *coverage]))


def _items(given: Given) -> list[str | Rule]:
    if isinstance(given, str):
        return [line for line in map(str.strip, given.split("\n")) if line and not line.startswith("# ")]
    items = [given] if isinstance(given, Rule) else given
    return [rule for item in items for rule in (item if isinstance(item, RuleSet) else [item])]


class _Editor:
    """Recognises the model's own rules and conditions, which keep their exact values and their figures."""

    def __init__(self, old: RuleSet) -> None:
        self._old, self._rules, self._names = old, list(old), Names(old.schema)
        self._parser = Parser(old.schema, old.additive, self._rules)
        self._origins = {_identity(rule): at for at, rule in reversed(list(enumerate(self._rules)))}
        self._coverage = {rule.body: count for rule, count in zip(self._rules, old.coverage, strict=True)}
        self._bodies = {
            rule.body: old.conditions[old.body_starts[at] : old.body_starts[at + 1]]
            for at, rule in enumerate(self._rules)
        }
        conditions = (condition for rule in self._rules for condition in rule.body)
        self._conditions = dict(zip(conditions, split_conditions(old.conditions), strict=True))
        self._printed: dict[str, list[Rule]] = {}

    def stored(self, item: str | Rule) -> _Stored:
        if not isinstance(item, str | Rule):
            raise ValueError("a rule is a Rule, such as model.rules_[0], or a text")
        rule = self._read(item) if isinstance(item, str) else replace(item, body=tuple(item.body))
        if not all(isinstance(condition, Condition) for condition in rule.body):
            raise ValueError("a body holds Conditions. Write the whole rule as text instead")
        if self._old.additive and (rule.stops or any(condition.on_label for condition in rule.body)):
            raise ValueError("only a decision list can test labels, or stop")
        origin = self._origins.get(_identity(rule), NEW)
        entries = sorted((self._names.label(name), value) for name, value in rule.head.items())
        labels, scores = [label for label, _ in entries], [value for _, value in entries]
        scores = self._checked(scores) if origin == NEW else scores
        return _Stored(
            self._body(rule), labels, scores, origin, self._coverage.get(rule.body, UNCOUNTED), rule.stops
        )

    def is_default(self, rule: _Stored) -> bool:
        return self._may_close(rule) and len(rule.labels) == len(self._old.schema.label_names)

    def _may_close(self, rule: _Stored) -> bool:
        """Covering may learn a rule without a body in the midst of a list."""
        return not len(rule.conditions) and not rule.stops and rule.origin in (NEW, len(self._rules) - 1)

    def closed(self, stored: list[_Stored]) -> list[_Stored]:
        """End a list in a default rule: the model's own, changed by what a last rule without a body says."""
        default = self._rules[-1]
        if stored and self._may_close(stored[-1]):
            *stored, last = stored
            names = (self._old.schema.label_names[label] for label in last.labels)
            default = Rule((), default.head | dict(zip(names, last.scores, strict=True)))
        return [*stored, self.stored(default)]

    def _read(self, text: str) -> Rule:
        """A rule prints with rounded numbers, so the text of one of the model's own stands for that rule."""
        if not self._printed:
            for rule in self._rules:
                self._printed.setdefault(str(rule).strip(), []).append(rule)
            self._printed = {
                in_ascii(own): list(alike) for own, alike in self._printed.items()
            } | self._printed
        if alike := self._printed.get(text.strip()):
            alike.append(alike.pop(0))  # rules that print alike take turns
            return alike[-1]
        return self._parser.rule(text)

    def _body(self, rule: Rule) -> np.ndarray:
        if rule.body in self._bodies:
            return self._bodies[rule.body]
        parts = (
            self._conditions[c] if c in self._conditions else stored_conditions(c, self._names)
            for c in rule.body
        )
        return np.concatenate([np.empty(0, CONDITION), *parts], dtype=CONDITION)

    def _checked(self, scores: list[float]) -> list[float]:
        if not self._old.additive:
            if not scores or not set(scores) <= {0, 1}:
                raise ValueError("a rule of a decision list sets at least one label, to 0 or 1")
            return scores
        if not all(abs(score) < LARGEST_SCORE for score in scores):
            raise ValueError(f"a score must be a number below {LARGEST_SCORE:g} in size")
        # As learned ones are. Sums of these are exact in float64, so a tie at 0 is one in any order.
        return np.float32(scores).tolist()  # type: ignore[arg-type, return-value]


def _identity(rule: Rule) -> tuple[object, ...]:
    return rule.body, frozenset(rule.head.items()), rule.stops


def _with_standing_figures(rules: RuleSet, old: RuleSet, origins: np.ndarray) -> RuleSet:
    """Let each rule keep its probabilities, and the counts that the edit cannot have changed."""
    assert old.precisions is not None and old.true_positives is not None and old.false_positives is not None
    sizes, is_kept = np.diff(rules.head_starts), origins != NEW
    precisions = np.full(len(rules.scores), UNTRIED_PRECISION)
    precisions[np.repeat(is_kept, sizes)] = old.take(origins[is_kept]).precisions
    default = slice(-sizes[-1], None)
    is_same = rules.scores[default] == old.scores[default]
    precisions[default] = np.where(is_same, old.precisions[default], UNTRIED_PRECISION)

    is_unmoved = np.arange(len(rules)) < _shared_start(origins, range(len(old)))
    stands = is_unmoved.copy()
    if all(each.stops is None and not each.tests_labels().any() for each in (rules, old)):
        stands[:] = True  # unless other rules than before have the first say on one of its labels
        for label in range(len(rules.schema.label_names)):
            speakers = rules.speakers(label)
            stands[speakers[_shared_start(origins[speakers], old.speakers(label)) :]] = False
    return replace(
        rules,
        coverage=np.where(rules.tests_labels() & ~is_unmoved, UNCOUNTED, rules.coverage),
        true_positives=np.where(stands, old.true_positives[origins], np.nan),
        false_positives=np.where(stands, old.false_positives[origins], np.nan),
        precisions=precisions,
    )


def _shared_start(first: Iterable[int], second: Sequence[int] | np.ndarray) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
