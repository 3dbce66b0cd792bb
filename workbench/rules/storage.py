"""Rules as JSON values. This reads the columns, and the builder checks what they say."""

from typing import Any

import numpy as np
from scipy import sparse

from workbench._core.features.coded import CONDITION
from workbench.data.schema import Schema
from workbench.rules.arrays import UNCOUNTED
from workbench.rules.building import build_rules
from workbench.rules.rule_set import RuleSet

OPERATOR_NAMES = ("<=", ">", "==", "!=", "known", "missing", "in", "not in", "also")


def rules_to_json(rules: RuleSet) -> dict[str, Any]:
    """Return the rules as columns of plain values; floats survive JSON exactly."""
    counts = {name: getattr(rules, name) for name in ("true_positives", "false_positives", "precisions")}
    return {
        "additive": rules.additive,
        "body_lengths": np.diff(rules.body_starts).tolist(),
        "head_lengths": np.diff(rules.head_starts).tolist(),
        "coverage": [None if count == UNCOUNTED else count for count in rules.coverage.tolist()],
        **{name: with_nulls(values) for name, values in counts.items() if values is not None},
        **({} if rules.stops is None else {"stops": rules.stops.astype(int).tolist()}),
        "features": rules.conditions["feature"].tolist(),
        "operators": [OPERATOR_NAMES[comparison] for comparison in rules.conditions["comparison"]],
        **{name: rules.conditions[name].tolist() for name in ("value", "below", "above")},
        "labels": rules.labels.tolist(),
        "scores": rules.scores.tolist(),
    }


def rules_from_json(fields: Any, schema: Schema) -> RuleSet:
    """Undo `rules_to_json`; anything inconsistent is a ValueError."""
    additive = fields.get("additive") if isinstance(fields, dict) else None
    if not isinstance(additive, bool):
        raise ValueError("the rules do not say whether they are additive")
    n_labels = len(schema.label_names)
    coverage = whole_numbers(fields, "coverage", null=UNCOUNTED)
    body_starts = np.append(0, whole_numbers(fields, "body_lengths", len(coverage)).cumsum())
    head_lengths = whole_numbers(fields, "head_lengths", len(coverage), below=n_labels + 1)
    head_starts = np.append(0, head_lengths.cumsum())
    labels = whole_numbers(fields, "labels", head_starts[-1], below=n_labels)
    scores = numbers(fields, "scores", len(labels))
    heads = sparse.csr_array((scores, labels, head_starts), shape=(len(coverage), n_labels))
    conditions = _conditions(
        fields, int(body_starts[-1]), len(schema.feature_names) + n_labels * (not additive)
    )
    counts = {}
    if not additive:
        counts = {
            name: numbers(fields, name, len(coverage), np.nan)
            for name in ("true_positives", "false_positives")
        }
        counts["precisions"] = numbers(fields, "precisions", len(labels))
    if "stops" in fields:
        counts["stops"] = whole_numbers(fields, "stops", len(coverage), below=2)
    return build_rules(schema, conditions, body_starts, heads, coverage, additive=additive, **counts)


def _conditions(fields: dict[str, Any], size: int, n_features: int) -> np.ndarray:
    features = whole_numbers(fields, "features", size, below=n_features)
    operators = fields.get("operators")
    if (
        not isinstance(operators, list)
        or len(operators) != size
        or any(o not in OPERATOR_NAMES for o in operators)
    ):
        raise ValueError(f"'operators' must be {size} of {', '.join(OPERATOR_NAMES)}")
    conditions = np.zeros(size, dtype=CONDITION)
    conditions["feature"], conditions["comparison"] = features, [OPERATOR_NAMES.index(o) for o in operators]
    for name in ("value", "below", "above"):
        conditions[name] = numbers(fields, name, size)
    return conditions


def with_nulls(values: np.ndarray) -> list[float | None]:
    """JSON has no NaN."""
    return [None if np.isnan(value) else value for value in values.tolist()]


def numbers(fields: Any, name: str, size: int | None = None, null: float | None = None) -> np.ndarray:
    """Return the list `fields[name]` as `size` finite floats. `null` stands in for None, if allowed."""
    values = fields.get(name) if isinstance(fields, dict) else None
    kinds = {int, float} if null is None else {int, float, type(None)}
    if not isinstance(values, list) or not set(map(type, values)) <= kinds:
        raise ValueError(f"{name!r} must be a list of numbers")
    if size is not None and len(values) != size:
        raise ValueError(f"{name!r} has {len(values)} items where {size} are needed")
    array = np.array(values, dtype=np.float64)
    if (is_odd := ~np.isfinite(array)).any():
        if is_odd.sum() > values.count(None):
            raise ValueError(f"{name!r} holds a number that is not finite")
        array[is_odd] = null
    return array


def whole_numbers(
    fields: Any, name: str, size: int | None = None, below: int = 2**31, null: int | None = None
) -> np.ndarray:
    """Like `numbers`, for counts and indices."""
    array = numbers(fields, name, size, None if null is None else np.nan)
    if (wrong := (array % 1 > 0) | (array < 0) | (array >= below)).any():
        raise ValueError(f"{name!r} holds {array[wrong][0]:g}, which is out of the range 0 to {below - 1}")
    return np.nan_to_num(array, nan=null or 0).astype(np.int64)
