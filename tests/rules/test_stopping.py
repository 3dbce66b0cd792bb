from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import workbench as wb


def stopping(model, flags):
    return model.with_rules(
        [replace(rule, stops=bool(flag)) for rule, flag in zip(model.rules_, flags, strict=True)]
    )


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 4))
    return wb.Dataset(
        X,
        (X + rng.normal(size=X.shape) > 0.5).astype(int),
        list("abcd"),
        list("wxyz"),
        [None] * 4,
        np.ones(150),
    )


@pytest.fixture(scope="module")
def model(data):
    plain = wb.SeCo("f-measure", predicts="either", label_conditions=True, n_rules=30).fit(data)
    return stopping(plain, np.arange(30) % 4 == 2)


def one_by_one(rules, x):
    """Return the labels of one example, and the rule that ended the list for it."""
    values, labels, end = dict(zip("abcd", x, strict=True)), {}, None
    for at, rule in enumerate(rules[:-1]):
        if all(
            labels.get(c.feature) == c.value
            if c.on_label
            else (values[c.feature] > c.value) == (c.operator == ">")
            for c in rule.body
        ):
            is_news, labels = rule.head.keys() - labels.keys(), rule.head | labels
            if is_news and rule.stops:
                end = at
                break
    return [(rules[-1].head | labels)[name] for name in "wxyz"], end


def test_a_stopping_rule_ends_the_list_where_it_sets_a_label(model, data):
    expected = [one_by_one(model.rules_, x)[0] for x in data.X]
    assert_array_equal(model.predict(data), expected)
    assert (stopping(model, [False] * 30).predict(data) != expected).any()


def test_stopping_rules_print_and_explain(model, data):
    assert [str(rule).endswith(" [stop]") for rule in model.rules_[1:4]] == [False, True, False]
    assert "[stop]" in model.rules_._repr_html_()
    ends = [one_by_one(model.rules_, x)[1] for x in data.X[:12]]
    reasons = [" ".join(model.explain(data, row).to_frame().because) for row in range(12)]
    assert ["[stop]" in reason for reason in reasons] == [end is not None for end in ends]
    assert any(f"as rule {end} ends the list" in reason for end, reason in zip(ends, reasons, strict=True))


def test_stopping_rules_save_and_load(model, data, tmp_path):
    model.save(path := tmp_path / "model.json")
    loaded = wb.load_model(path)
    assert list(loaded.rules_) == list(model.rules_)
    assert_array_equal(loaded.predict(data), model.predict(data))
    path.write_text(path.read_text().replace('"stops": [0', '"stops": [2'))
    with pytest.raises(ValueError, match="'stops' holds 2"):
        wb.load_model(path)


def test_additive_rules_cannot_stop(data):
    with pytest.raises(ValueError, match="only a decision list"):
        stopping(wb.Boomer(n_rules=2).fit(data), [False, True])
