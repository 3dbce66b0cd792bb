import numpy as np
import pytest
from numpy.testing import assert_array_equal

import workbench as wb
from workbench._core.features.coded import CONDITION, Operator
from workbench.data.schema import Schema
from workbench.rules.building import build_rules


@pytest.fixture(scope="module")
def yeast():
    return wb.load("yeast", split="train").subset(range(300))


def test_probabilities_follow_their_rules_when_these_are_reordered(yeast):
    model = wb.SeCo().fit(yeast)
    rules, expected = model.rules_, model.predict_proba(yeast)
    # Rules that speak of different labels may change places without changing what any of them decides.
    first_labels = rules.labels[rules.head_starts[:-2]]
    order = np.argsort(-first_labels, kind="stable")
    assert (np.diff(rules.head_starts)[:-1] == 1).all() and len(set(first_labels)) > 1
    reordered = model.with_rules(rules.take([*order, len(order)]))
    assert_array_equal(reordered.predict_proba(yeast), expected)


def test_rules_cannot_be_assigned(yeast):
    model = wb.SeCo().fit(yeast)
    with pytest.raises(AttributeError, match="with_rules"):
        model.rules_ = model.rules_[:-1]
    assert list(model.with_rules(model.rules_[:-1]).rules_) == list(model.rules_)


def built(feature=0, comparison=Operator.ABOVE, value=1.0, starts=(0, 1), head=(1.0,), additive=False):
    conditions = np.zeros(1, CONDITION)
    conditions[["feature", "comparison", "value", "above"]] = feature, comparison, value, 9
    schema = Schema(["size", "colour"], [None, ("red", "blue")], ["ripe"])
    return build_rules(schema, conditions, np.array(starts), np.array([head]), np.ones(1), additive=additive)


def test_sound_rules_are_built():
    assert str(built(1, Operator.UNEQUAL)) == "ripe ← colour ≠ blue"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"feature": 3}, "does not have"),
        ({"feature": -1}, "does not have"),
        ({"feature": 2, "comparison": Operator.EQUAL, "additive": True}, "does not have"),
        ({"feature": 2, "comparison": Operator.UNEQUAL}, "does not suit"),
        ({"feature": 1}, "does not suit"),
        ({"feature": 1, "comparison": Operator.EQUAL, "value": 2}, "does not suit"),
        ({"comparison": Operator.EQUAL}, "does not suit"),
        ({"value": np.nan}, "does not suit"),
        ({"starts": (0, 2)}, "needs a body"),
        ({"head": (1.0, 0.0)}, "needs a head"),
        ({"head": (0.5,)}, "no rule can predict"),
        ({"head": (np.inf,), "additive": True}, "no rule can predict"),
    ],
)
def test_unsound_rules_are_refused(fault, message):
    with pytest.raises(ValueError, match=message):
        built(**fault)
