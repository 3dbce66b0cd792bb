import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.data.schema import Schema
from workbench.rules.storage import rules_from_json


@pytest.fixture(scope="session")
def mixed():
    """Numeric and nominal features, with missing values, weights, and names that are not plain."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"<x>": rng.normal(size=200), "$n$": rng.integers(0, 9, 200).astype(float)})
    frame["colour"] = rng.choice(["red", "green", "<blue>"], 200)
    frame["noise"] = rng.normal(size=200)
    frame["band"] = frame["<x>"].between(-0.5, 0.6)
    frame["not <band>"] = ~frame["band"]
    frame["red & big"] = ((frame["colour"] == "red") & (frame["$n$"] > 2)) ^ (rng.random(200) < 0.05)
    frame.loc[::17, "<x>"] = np.nan
    data = wb.load(frame, labels=-3)
    data.weights[:] = rng.integers(1, 4, 200)
    return data


@pytest.fixture(scope="session", params=["complete", "single"])
def boosted(request, mixed):
    return wb.Boomer(head=request.param, n_rules=40, max_features=None, random_state=0).fit(mixed)


@pytest.fixture(scope="session", params=["default", "slides-single", "relaxed-pruning"])
def listed(request, mixed):
    return wb.SeCo.preset(request.param, random_state=0).fit(mixed)


@pytest.fixture(scope="session")
def holds():
    """Whether a rule's body holds for a row of named values, given the labels predicted so far."""

    def test(condition, values, labels):
        if condition.on_label:
            return labels.get(condition.feature) == condition.value
        x, value = values[condition.feature], condition.value
        if pd.isna(x):
            return False
        if condition.operator in "≤>":
            return (x <= value) == (condition.operator == "≤")
        return (x == value) == (condition.operator == "=")

    return lambda rule, values, labels=None: all(test(c, values, labels) for c in rule.body)


@pytest.fixture(scope="session")
def written_list():
    """a, ¬b ← x > 1;  c ← a ∧ y ≤ 5;  ¬c ← ¬b;  ¬a, b ← ∅"""
    columns = {
        "additive": False,
        "body_lengths": [1, 2, 1, 0],
        "head_lengths": [2, 1, 1, 2],
        "coverage": [10, 6, 10, 30],
        "true_positives": [18, 6, 1, 30],
        "false_positives": [2, 0, 1, 10],
        "precisions": [0.9, 0.8, 0.9, 0.5, 0.7, 0.7],
        "features": [0, 2, 1, 3],
        "operators": [">", "==", "<=", "=="],
        "value": [1, 1, 5, 0],
        "below": [0, 1, 4, 0],
        "above": [2, 1, 6, 0],
        "labels": [0, 1, 2, 2, 0, 1],
        "scores": [1, 0, 1, 0, 0, 1],
    }
    return rules_from_json(columns, Schema(["x", "y"], [None, None], ["a", "b", "c"], True))
