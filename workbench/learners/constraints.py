"""Constraints on the features behind a label, from the user's names to the core's positions."""

from typing import Literal

import numpy as np
from scipy import sparse

from workbench._core.boosting.constraints import Constraints, Direction
from workbench.data.labels import hint
from workbench.data.schema import Schema
from workbench.rules import RuleSet

Forbidden = dict[str, list[str]]
Monotonic = dict[str, dict[str, Literal["rising", "falling"]]]


def directions(
    schema: Schema, forbidden: Forbidden | None, monotonic: Monotonic | None
) -> sparse.csr_array | None:
    """Return a `Direction` by feature and label wherever there is a constraint, or None if there is none."""
    if not (forbidden or monotonic):
        return None
    found = sparse.dok_array((len(schema.feature_names), len(schema.label_names)), dtype=np.int8)
    for label, names in (forbidden or {}).items():
        column = _label(schema, label, "forbidden_features")
        for name in names:
            for feature in _features(schema, name, "forbidden_features"):
                found[feature, column] = Direction.FORBIDDEN
    for label, trends in (monotonic or {}).items():
        column = _label(schema, label, "monotonic")
        for name, trend in trends.items():
            features = _features(schema, name, "monotonic")
            if not features or schema.feature_type(features[0]) not in ("number", "date", "ordered"):
                raise ValueError(
                    f"monotonic names {name!r}, whose values have no order. It takes numbers, dates and "
                    "ordered categories, such as those of pd.Categorical(..., ordered=True)."
                )
            if found[features[0], column]:
                raise ValueError(f"{label!r} is to be {trend} with {name!r}, which it is forbidden to use.")
            found[features[0], column] = Direction[trend.upper()]
    return sparse.csr_array(found) if found.nnz else None


def check_kept(rules: RuleSet, forbidden: Forbidden | None, monotonic: Monotonic | None = None) -> None:
    """Refuse rules that were edited, or learned earlier, and break a constraint."""
    if (trends := directions(rules.schema, forbidden, monotonic)) is None:
        return
    heads = rules.heads()
    signs = np.sign(np.nan_to_num(heads)) if rules.additive else ~np.isnan(heads)
    constraints = Constraints(trends)
    if breach := constraints.find_breach(rules.conditions, rules.body_starts, signs.astype(np.float32)):
        rule, label = str(rules[breach[0]]), rules.schema.label_names[breach[1]]
        raise ValueError(
            f"The rule {rule!r} breaks a constraint on {label!r}. "
            f"Leave it out, or lift the constraint in forbidden_features{' or monotonic' * bool(monotonic)}."
        )


def _label(schema: Schema, name: str, parameter: str) -> int:
    if name not in schema.label_names:
        raise ValueError(f"{parameter} names {name!r}, which is not a label.{hint(name, schema.label_names)}")
    return schema.label_names.index(name)


def _features(schema: Schema, name: str, parameter: str) -> list[int]:
    """A text column stands for all of its words, and an identifier for nothing."""
    pairs = enumerate(zip(schema.feature_names, schema.sources, strict=True))
    features = [at for at, names in pairs if name in names]
    if not features and not any(c.name == name and c.role != "label" for c in schema.decisions):
        raise ValueError(
            f"{parameter} names {name!r}, which is not a feature.{hint(name, list(schema.inputs))}"
        )
    return features
