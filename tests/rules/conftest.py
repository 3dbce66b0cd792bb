from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

import workbench as wb
from workbench.common.symbols import in_ascii
from workbench.data.schema import Schema
from workbench.rules.storage import rules_from_json

PIECES = [
    *"←∧¬∅≤∈<>=!&,{}\"'\\ \n\t-+.1é😀#",
    "<-",
    "not",
    " in",
    " has",
    " is missing",
    " and 2 more",
    "a",
    " [stop]",
    "--",
    ";",
    "%",
    "_row",
    "true",
    "NA",
]
NAMES = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)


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


def every_kind_of_column(names, seed):
    """Columns of each type, and labels that depend on all of them, under the 14 given names."""
    rng, n = np.random.default_rng(seed), 120
    number = rng.normal(size=n) * 10.0 ** rng.integers(-8, 9)
    category, level = rng.integers(5, size=n), rng.integers(3, size=n)
    moment = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(10**7, size=n), ["ms", "s"][seed % 2])
    text = rng.choice(["pay the bill", "naïve café", "it has not come in"], n)
    columns = [
        np.where(level == category, np.nan, number),
        pd.Categorical.from_codes(category - (rng.random(n) < 0.1), names[8:13]),
        pd.Categorical.from_codes(level, names[11:14], ordered=True),
        moment,
        text,
        (level == category) | (number > np.quantile(number, 0.8)),
        (category % 2 == 1) & (level > 0),
        (text == "naïve café") & (moment > moment[0]),
    ]
    plain = list("abcdefgh")
    data = wb.load(pd.DataFrame(dict(zip(plain, columns, strict=True))), labels=-3, text=["e"])
    new = dict(zip(plain, names, strict=False))
    return replace(
        data,
        feature_names=[new[name[0]] + name[1:] for name in data.feature_names],
        label_names=names[5:8],
        texts={names[4]: data.texts["e"]},
        decisions=tuple(replace(column, name=new[column.name]) for column in data.decisions),
    )


@pytest.fixture(scope="session")
def hostile():
    """Draws datasets with every kind of column, under names that hold symbols, quotes and keywords."""
    names = st.lists(NAMES, min_size=14, max_size=14, unique_by=in_ascii)
    return st.builds(every_kind_of_column, names, st.integers(0, 1000))
