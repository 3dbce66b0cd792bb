"""Between a `Condition`, which has names, and the core's `CONDITION`, which has indices."""

import math
from numbers import Real

import numpy as np
import pandas as pd

from workbench._core.features.coded import CONDITION, Operator
from workbench.common.listing import listing
from workbench.data.labels import hint
from workbench.data.schema import Schema
from workbench.rules.notation import written
from workbench.rules.rule import OPERATORS, Condition, shortest_threshold


class Names:
    """Finds the positions of a schema's features and labels."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._features, self._labels = pd.Index(schema.feature_names), pd.Index(schema.label_names)

    def feature(self, name: str) -> int:
        return _position(name, self._features, "feature")

    def label(self, name: str) -> int:
        return _position(name, self._labels, "label")


def named_condition(stored: np.void, schema: Schema) -> Condition:
    feature, operator, value = int(stored["feature"]), OPERATORS[stored["comparison"]], float(stored["value"])
    names = schema.feature_names
    if feature >= len(names):
        label = schema.label_names[feature - len(names)]
        return Condition(label, operator, int(value), str(int(value)), on_label=True)
    if word := schema.word(feature):
        answer = "yes" if bool(value) == (operator == "=") else "no"
        return Condition(names[feature], "=", answer, answer, word=word)
    if (categories := schema.categories[feature]) is not None:
        return Condition(names[feature], operator, categories[int(value)], written(categories[int(value)]))
    below, above = float(stored["below"]), float(stored["above"])
    if above == math.nextafter(value, math.inf) and len(repr(above)) < len(repr(value)):  # see `_threshold`
        operator, value = {"≤": "<", ">": "≥"}[operator], above
    return Condition(names[feature], operator, value, shortest_threshold(value, below, above))


def stored_conditions(condition: Condition, names: Names) -> np.ndarray:
    """Undo `named_condition`. What the core has no operator for becomes several conditions."""
    schema, operator, value = names.schema, condition.operator, condition.value
    if condition.on_label:
        if operator != "=" or value not in (0, 1):
            raise ValueError(f"a condition on the label {condition.feature!r} says that it is 0 or 1")
        return _stored(len(schema.feature_names) + names.label(condition.feature), Operator.EQUAL, value)
    feature = names.feature(condition.feature)
    if (categories := schema.categories[feature]) is None:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise ValueError(f"{condition.feature!r} is compared with finite numbers, not with {value!r}")
        bounds = ("≥", "≤") if operator == "=" else (operator,)
        if not set(bounds) <= {"≤", "<", ">", "≥"}:
            raise ValueError(f"{condition.feature!r} is a number, which takes ≤, <, >, ≥ or =")
        return np.concatenate([_threshold(feature, b, float(value)) for b in bounds], dtype=CONDITION)
    if operator not in ("=", "≠"):
        raise ValueError(f"{condition.feature!r} is a category, which takes = or ≠")
    if value not in categories:
        raise ValueError(f"{condition.feature!r} has no category {value!r}, only {listing(categories)}")
    return _stored(feature, OPERATORS.index(operator), categories.index(value))


def _threshold(feature: int, operator: str, value: float) -> np.ndarray:
    """`x < 5` is stored as `x ≤ v`, for the last float v before 5."""
    last = value if operator in ("≤", ">") else math.nextafter(value, -math.inf)
    stored = _stored(feature, Operator.AT_MOST if operator in ("≤", "<") else Operator.ABOVE, last)
    stored["above"] = value
    return stored


def _stored(feature: int, comparison: int, value: object) -> np.ndarray:
    stored = np.zeros(1, CONDITION)
    stored[["feature", "comparison", "value", "below", "above"]] = feature, comparison, value, value, value
    return stored


def _position(name: str, names: pd.Index, what: str) -> int:
    if name not in names:
        raise ValueError(f"the model has no {what} {name!r}.{hint(name, list(names))}")
    return int(names.get_loc(name))  # type: ignore[arg-type]
