"""Between a `Condition`, which has names, and the core's `CONDITION`, which has indices."""

import math
import sys
from contextlib import suppress
from datetime import datetime, timedelta
from numbers import Real

import numpy as np
import pandas as pd

from workbench._core.features.category_sets import set_rows
from workbench._core.features.coded import CONDITION, Operator
from workbench.common.listing import listing
from workbench.data.labels import hint
from workbench.data.schema import Schema
from workbench.rules.notation import written
from workbench.rules.rule import OPERATORS, Condition, shortest_threshold

_BOUNDS = ("≤", "<", ">", "≥")
_STRICT = {"≤": "<", ">": "≥"}  # the same test, with the least value above the threshold as its operand
_ROUND_TIMES = (86_400_000, 3_600_000, 60_000, 1000, 1)  # a day, an hour and so on, in milliseconds
_STRICT_MARK = (
    -sys.float_info.max
)  # as `below`, tells a written < or ≥ from a threshold learned between floats


class Names:
    """Finds the positions of a schema's features and labels."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._features, self._labels = pd.Index(schema.feature_names), pd.Index(schema.label_names)

    def feature(self, name: str) -> int:
        return _position(name, self._features, "feature")

    def label(self, name: str) -> int:
        return _position(name, self._labels, "label")


def named_condition(rows: np.ndarray, schema: Schema) -> Condition:
    """Name one stored condition, which has several rows only if it tests a set."""
    stored = rows[0]
    feature, operator, value = int(stored["feature"]), OPERATORS[stored["comparison"]], float(stored["value"])
    names = schema.feature_names
    if feature >= len(names):
        label = schema.label_names[feature - len(names)]
        return Condition(label, operator, int(value), str(int(value)), on_label=True)
    if stored["comparison"] in (Operator.KNOWN, Operator.MISSING):
        return Condition(names[feature], operator, None)
    if operator in ("=", "≠") and (word := schema.word(feature)):
        answer = "yes" if bool(value) == (operator == "=") else "no"
        return Condition(names[feature], "=", answer, answer, word=word)
    if (categories := schema.categories[feature]) is not None:
        return Condition(names[feature], *_on_categories(operator, rows["value"].tolist(), categories))
    below, above = float(stored["below"]), float(stored["above"])
    if is_strict := below == _STRICT_MARK and above == math.nextafter(value, math.inf):
        below = value
    if schema.feature_type(feature) == "date":
        with suppress(OverflowError):  # outside the years 1 to 9999
            return Condition(names[feature], *_on_dates(operator, value, below, above))
    if is_strict:
        operator, value = _STRICT[operator], above
    return Condition(names[feature], operator, value, shortest_threshold(value, below, above))


def _on_categories(
    operator: str, values: list[float], categories: tuple[str, ...]
) -> tuple[str, object, str]:
    """Return the operator, the value and its text. A bound names the last category that it lets pass."""
    if operator in ("∈", "∉"):
        members = tuple(categories[int(value)] for value in values)
        return operator, members, "{" + ", ".join(map(written, members)) + "}"
    at = math.floor(values[0])
    if at < 0 or (operator == ">" and at + 1 < len(categories)):
        operator, at = _STRICT[operator], at + 1
    return operator, categories[at], written(categories[at])


def _on_dates(operator: str, value: float, below: float, above: float) -> tuple[str, float, str]:
    """Show the roundest moment that splits the training data alike.

    It comes with < or ≥, since "≤ 2025-03-01" would seem to take in all of that day.
    """
    for unit in _ROUND_TIMES:
        for moment in ((value // unit + 1) * unit, value // unit * unit):
            if below < moment <= above:
                return _STRICT[operator], math.nextafter(value, math.inf), moment_text(moment)
    return operator, value, moment_text(value)


def moment_text(milliseconds: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(milliseconds=milliseconds)
    text = moment.isoformat(" ")
    return text.rstrip("0") if moment.microsecond else text.removesuffix(":00").removesuffix(" 00:00")


def stored_conditions(condition: Condition, names: Names) -> np.ndarray:
    """Undo `named_condition`. What the core has no operator for becomes several conditions."""
    schema, operator, value = names.schema, condition.operator, condition.value
    if condition.on_label:
        if operator != "=" or value not in (0, 1):
            raise ValueError(f"a condition on the label {condition.feature!r} says that it is 0 or 1")
        return _stored(len(schema.feature_names) + names.label(condition.feature), Operator.EQUAL, value)
    feature = names.feature(condition.feature)
    if operator in ("is known", "is missing"):
        return _stored(feature, OPERATORS.index(operator), 0)
    if (categories := schema.categories[feature]) is None:
        bounds = ("≥", "≤") if operator == "=" else (operator,)
        if not set(bounds) <= set(_BOUNDS):
            raise ValueError(f"{condition.feature!r} is a number, which takes ≤, <, >, ≥ or =")
        if not isinstance(value, Real) or not math.isfinite(value):
            raise ValueError(f"{condition.feature!r} is compared with finite numbers, not with {value!r}")
        return np.concatenate([_threshold(feature, b, float(value)) for b in bounds], dtype=CONDITION)
    if operator not in ("=", "≠", "∈", "∉") and not (operator in _BOUNDS and schema.is_ordered[feature]):
        raise ValueError(f"{condition.feature!r} is a category, which takes = or ≠, or ∈ or ∉ with a set")
    is_set = operator in ("∈", "∉")
    if is_set and not (isinstance(value, tuple) and value):
        raise ValueError(f"{operator} takes a tuple of categories, not {value!r}")
    for member in value if is_set else [value]:
        if member not in categories:
            raise ValueError(f"{condition.feature!r} has no category {member!r}, only {listing(categories)}")
    if is_set:
        return set_rows(feature, OPERATORS.index(operator), set(map(categories.index, value)))
    if operator in _BOUNDS:
        between = categories.index(value) + (0.5 if operator in ("≤", ">") else -0.5)
        return _stored(feature, Operator.AT_MOST if operator in ("≤", "<") else Operator.ABOVE, between)
    return _stored(feature, OPERATORS.index(operator), categories.index(value))


def _threshold(feature: int, operator: str, value: float) -> np.ndarray:
    """`x < 5` is stored as `x ≤ v`, for the last float v before 5."""
    last = value if operator in ("≤", ">") else math.nextafter(value, -math.inf)
    stored = _stored(feature, Operator.AT_MOST if operator in ("≤", "<") else Operator.ABOVE, last)
    if last != value:
        stored[["below", "above"]] = _STRICT_MARK, value
    return stored


def _stored(feature: int, comparison: int, value: object) -> np.ndarray:
    stored = np.zeros(1, CONDITION)
    stored[["feature", "comparison", "value", "below", "above"]] = feature, comparison, value, value, value
    return stored


def _position(name: str, names: pd.Index, what: str) -> int:
    if name not in names:
        raise ValueError(f"the model has no {what} {name!r}.{hint(name, list(names))}")
    return int(names.get_loc(name))  # type: ignore[arg-type]
