"""The slides' worked examples on the weather table."""

from dataclasses import replace

import numpy as np
import pandas as pd

import workbench as wb
from workbench._core.features.coded import CONDITION
from workbench.data.schema import Schema
from workbench.rules import RuleSet
from workbench.rules.application import deciding_entries
from workbench.rules.building import build_rules
from workbench.rules.rule import OPERATORS

# Slide 2.4: the label that each rule sets, and its conditions.
_RULES: list[tuple[str, list[tuple[str, str, float | str]]]] = [
    ("dontplay", [("humidity", ">", 82.5), ("outlook", "=", "sunny")]),
    ("eaticecream", [("dontplay", "=", 1)]),
    ("play", [("windy", "=", "FALSE")]),
    ("dontplay", [("outlook", "=", "rainy")]),
    ("drinktea", [("dontplay", "=", 1)]),
    ("play", []),
]
_SLIDE_ORDER = ["dontplay", "eaticecream", "drinktea", "play"]
# Slides 3.9 and 3.11, with the heads in depth-first order.
PRINTED_QUALITIES = {
    "rule-independent": [
        0.75,
        0.88,
        0.63,
        0.63,
        0.75,
        0.63,
        0.5,
        0.63,
        0.75,
        0.63,
        0.5,
        0.63,
        0.5,
        0.38,
        0.5,
    ],
    "rule-dependent": [1, 1, 0.83, 0.63, 0.67, 0.75, 0.5, 0.5, 1, 0.75, 0.5, 0.5, 0.5, 0.25, 0],
}


def printed_list() -> RuleSet:
    """Return the six rules of slide 2.4, and a default rule that takes the other labels for irrelevant."""
    schema = Schema.of(wb.load("weather"))
    names, stored = [*schema.feature_names, *schema.label_names], []
    for name, operator, value in (condition for _, body in _RULES for condition in body):
        feature = names.index(name)
        number = (schema.categories[feature] or ()).index(value) if isinstance(value, str) else value
        stored.append((number, number - 0.1, number + 0.1, feature, OPERATORS.index(operator), 0))
    heads = np.full((len(_RULES) + 1, len(schema.label_names)), np.nan)
    heads[range(len(_RULES)), [schema.label_names.index(label) for label, _ in _RULES]], heads[-1] = 1, 0
    starts = np.cumsum([0, *(len(body) for _, body in _RULES), 0])
    return build_rules(
        schema, np.array(stored, CONDITION), starts, heads, np.zeros(len(heads), int), additive=False
    )


def walk_through(row: int = -1) -> pd.DataFrame:
    """Return the labels of a test example after each rule of the printed list (Algorithm 3)."""
    rules, example = printed_list(), wb.load("weather", "test").X[[row]]
    states = []
    for count in range(1, len(rules) + 1):
        entries = deciding_entries(rules[:count], example)[0]
        states.append(["?" if entry < 0 else f"{rules.scores[entry]:g}" for entry in entries])
    return pd.DataFrame(states, pd.Index(map(str, rules), name="after the rule"), rules.schema.label_names)


def lattice(evaluation: str, search: str) -> pd.DataFrame:
    """Rate every head for the body `outlook = sunny` on the four examples of slide 3.8."""
    data = wb.load("weather").subset([1, 7, 2, 9])
    data = replace(
        data, Y=data.Y[:, [data.label_names.index(name) for name in _SLIDE_ORDER]], label_names=_SLIDE_ORDER
    )
    heuristic = wb.Heuristic("hamming-accuracy", evaluation=evaluation, counting="slides")
    return wb.head_lattice(data, [True, True, False, False], heuristic, wb.Heads(search))
