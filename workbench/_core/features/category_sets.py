"""Conditions on sets of categories, as they are stored and as the search holds them.

Stored, a set is a run of `CONDITION` rows in ascending order of their categories: IN or NOT_IN for the
first, and ALSO for each other. So a body needs nothing beside its rows. In the search a set is one row,
whose `code` finds its members among the `CodedFeatures`.
"""

from itertools import pairwise

import numpy as np

from workbench._core.features.coded import CONDITION, CodedFeatures, Operator

SETS = (Operator.IN, Operator.NOT_IN)
_ON_CATEGORIES = (Operator.EQUAL, Operator.UNEQUAL, *SETS)


def split_conditions(rows: np.ndarray) -> list[np.ndarray]:
    """Return the stored rows of each condition."""
    firsts = np.flatnonzero(rows["comparison"] != Operator.ALSO).tolist()
    return [rows[first:end] for first, end in pairwise([*firsts, len(rows)])]


def set_rows(feature: int, comparison: int, categories: set[int]) -> np.ndarray:
    rows = np.zeros(len(categories), CONDITION)
    rows["feature"], rows["comparison"] = feature, [comparison] + [Operator.ALSO] * (len(rows) - 1)
    rows["value"] = rows["below"] = rows["above"] = sorted(categories)
    return rows


def searched_body(rows: np.ndarray, features: CodedFeatures) -> np.ndarray:
    """Return a stored body with one row per condition."""
    body = rows[rows["comparison"] != Operator.ALSO]
    for at, run in enumerate(split_conditions(rows)):
        if body["comparison"][at] in SETS:
            body["code"][at] = features.number_set(int(run["feature"][0]), run["value"].astype(int).tolist())
    return body


def stored_body(body: np.ndarray, features: CodedFeatures) -> np.ndarray:
    """Undo `searched_body`. A set takes in the body's other tests of its feature's categories."""
    if not features.has_sets:
        return body
    tests = body[["feature", "comparison"]].tolist()
    with_sets = {feature for feature, comparison in tests if comparison in SETS}
    parts: dict[tuple[str, int], np.ndarray] = {}
    for at, (feature, comparison) in enumerate(tests):
        if feature in with_sets and comparison in _ON_CATEGORIES:
            on_feature = (body["feature"] == feature) & np.isin(body["comparison"], _ON_CATEGORIES)
            parts["feature", feature] = _joined(body[on_feature], features)
        else:
            parts["position", at] = body[at : at + 1]
    return np.concatenate([body[:0], *parts.values()], dtype=CONDITION)


def stored_bodies(
    conditions: np.ndarray, starts: np.ndarray, features: CodedFeatures
) -> tuple[np.ndarray, np.ndarray]:
    """`stored_body` for the bodies that begin at `starts`."""
    if not features.has_sets:
        return conditions, starts
    lengths, pieces, done = np.diff(starts), [], 0
    sets_at = np.flatnonzero(np.isin(conditions["comparison"], SETS))
    for rule in np.unique(np.searchsorted(starts, sets_at, side="right") - 1):  # the others stay as they are
        body = stored_body(conditions[starts[rule] : starts[rule + 1]], features)
        pieces += [conditions[done : starts[rule]], body]
        lengths[rule], done = len(body), starts[rule + 1]
    return np.concatenate([*pieces, conditions[done:]], dtype=CONDITION), np.append(0, lengths.cumsum())


def _joined(tests: np.ndarray, features: CodedFeatures) -> np.ndarray:
    """Return one condition that says what several say of the categories of one feature."""
    feature, wanted, barred = int(tests["feature"][0]), [], set()
    for comparison, value, code in tests[["comparison", "value", "code"]].tolist():
        named = set(features.members_of(code)) if comparison in SETS else {int(value)}
        if comparison in (Operator.EQUAL, Operator.IN):
            wanted.append(named)
        else:
            barred |= named
    if not wanted:
        return set_rows(feature, Operator.NOT_IN if len(barred) > 1 else Operator.UNEQUAL, barred)
    if left := set.intersection(*wanted) - barred:
        return set_rows(feature, Operator.IN if len(left) > 1 else Operator.EQUAL, left)
    return np.concatenate(
        [set_rows(feature, test, wanted[0]) for test in SETS], dtype=CONDITION
    )  # never true
