"""One rule, in the user's own names."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from workbench.common.listing import listing
from workbench.rules.notation import KINDS, quoted, written

OPERATORS = ("≤", ">", "=", "≠", "is known", "is missing", "∈", "∉")  # in the order of the core's `Operator`
SHOWN_SCORES = 8
STOP_MARK = " [stop]"
_FROM_BELOW = {">": "<", "≥": "≤"}  # a lower bound, and how it reads with its value first


@dataclass(frozen=True)
class Condition:
    """A test of one feature, or of a label that an earlier rule has predicted.

    A missing value fails all but `is missing`. A category that is new passes only ≠, ∉ and `is known`.

    Attributes
    ----------
    feature : str
        The name of the feature or label.
    operator : {"≤", "<", ">", "≥", "=", "≠", "∈", "∉", "is missing", "is known"}
    value : float, str, tuple of str or None
        The threshold, category or categories; 0 or 1 for a label. A date is in milliseconds since 1970.
    shown : str
        The value as it is printed. A threshold has just enough digits to split the training data alike.
    word : (str, str) or None
        The text column and the word, if the feature is one. The value is then "yes" or "no".
    """

    feature: str
    operator: str
    value: Any
    shown: str = ""
    on_label: bool = False
    word: tuple[str, str] | None = None

    @property
    def kind(self) -> str:
        """The operator as it is printed, which is a key of `notation.KINDS`."""
        return ("has" if self.value == "yes" else "lacks") if self.word else self.operator

    def __str__(self) -> str:
        if self.on_label:
            return _label_text(self.feature, self.value)
        if self.word:
            return f"{written(self.word[0])} {self.kind} {quoted(self.word[1])}"
        test = f"{written(self.feature)} {self.operator}"
        takes_nothing = self.operator in KINDS and KINDS[self.operator].operand == "nothing"
        return test if takes_nothing else f"{test} {self.shown or self.value}"


@dataclass(frozen=True)
class Rule:
    """A rule `head ← body`, whose head applies to the examples that meet its conditions.

    Attributes
    ----------
    body : tuple of Condition
        All must hold for the rule to cover an example. The default rule has none.
    head : dict
        For each label that the rule speaks of: a float to add to its score, or the value 0 or 1.
    coverage : int or None
        The number of training examples that satisfy the body.
    true_positives, false_positives : float or None
        In a decision list, the weight of the training labels that this rule decides rightly and wrongly.
        Like `coverage`, they are None where an edit has made them unknown, until the model is `renewed`.
    stops : bool
        A stopping rule ends a decision list for the examples in which it sets a label. The default rule
        decides their other labels.
    """

    body: tuple[Condition, ...]
    head: dict[str, float]
    coverage: int | None = None
    true_positives: float | None = None
    false_positives: float | None = None
    stops: bool = False

    @property
    def body_text(self) -> str:
        """The conditions, with two bounds on one feature joined into an interval."""
        upper = {c.feature: c for c in self.body if c.operator in ("≤", "<")}
        lower = {c.feature: c for c in self.body if c.operator in _FROM_BELOW}
        n_tests = Counter(c.feature for c in self.body)
        intervals = {
            name: _interval(bound, upper[name])
            for name, bound in lower.items()
            if name in upper and n_tests[name] == 2
        }
        parts = (intervals.get(c.feature) or str(c) for c in self.body)
        return " ∧ ".join(dict.fromkeys(parts)) or "∅"

    @property
    def head_text(self) -> str:
        """The predictions. Of many scores only the largest are shown."""
        if all(isinstance(value, int) for value in self.head.values()):
            return listing([_label_text(name, value) for name, value in self.head.items()], 30)
        scores = list(self.head.items())
        if len(scores) > SHOWN_SCORES:
            scores.sort(key=lambda item: -abs(item[1]))
        return listing([f"{written(name)} {score:+.3g}" for name, score in scores], SHOWN_SCORES)

    def __str__(self) -> str:
        return f"{self.head_text} ← {self.body_text}{STOP_MARK * self.stops}"

    def __repr__(self) -> str:
        return f"<Rule {self}>"


def _interval(lower: Condition, upper: Condition) -> str:
    if isinstance(lower.value, str) and (lower.operator, upper.operator, upper.value) == (
        "≥",
        "≤",
        lower.value,
    ):
        return str(replace(lower, operator="="))  # one of some ordered categories
    return f"{lower.shown or lower.value} {_FROM_BELOW[lower.operator]} {upper}"


def _label_text(name: str, value: float) -> str:
    return written(name) if value else f"¬{written(name)}"


def shortest_threshold(threshold: float, below: float, above: float) -> str:
    """Round a threshold to the fewest digits that keep it between the neighbouring training values."""
    for digits in range(1, 17):
        rounded = float(f"{threshold:.{digits}g}")
        # Rounding onto `below` would be right too, but "x > 0.5" is plainer for whole numbers than "x > 0".
        if below < rounded < above:
            return _plain(rounded)
    return _plain(threshold)


def _plain(number: float) -> str:
    return repr(number).removesuffix(".0")
