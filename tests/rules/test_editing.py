from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import workbench as wb
from workbench.common.symbols import in_ascii
from workbench.rules.application import covered_examples
from workbench.rules.parsing import Parser

LEARNERS = {
    "seco": wb.SeCo(),
    "label conditions": wb.SeCo.preset("slides-single"),
    "selection": wb.RuleSelection(n_trees=2, n_candidates=100, random_state=0),
    "boomer": wb.Boomer(n_rules=12, random_state=0),
    "calibrated": wb.Boomer(n_rules=12, calibration="labels", random_state=0),
    "auto": wb.AutoBoomer(max_rules=5, random_state=0),
}


@pytest.fixture(scope="module", params=LEARNERS)
def model(request, mixed):
    return LEARNERS[request.param].fit(mixed)


@pytest.fixture(scope="module")
def seco(mixed):
    return wb.SeCo().fit(mixed)


@settings(max_examples=25, phases=[Phase.generate])
@given(
    draws=st.data(),
    learner=st.sampled_from(["seco", "label conditions", "boomer"]),
)
def test_every_printed_rule_parses_back_to_one_that_covers_the_same_examples(hostile, draws, learner):
    data = draws.draw(hostile)
    model = wb.Boomer(n_rules=8, max_features=None) if learner == "boomer" else LEARNERS[learner]
    model = type(model)(**model.get_params(deep=False)).fit(data)
    rules, X = model.rules_, model.rules_.encode(data)
    parser, blank = Parser(rules.schema, rules.additive), model.with_rules([])  # which recognises no rule
    for spelling in (str, in_ascii):
        back = blank.with_rules([parser.rule(spelling(str(rule))) for rule in rules]).rules_
        assert_array_equal(covered_examples(back, X), covered_examples(rules, X))
        np.testing.assert_allclose(back.heads(), rules.heads(), rtol=0.006)


def test_the_printed_text_of_a_model_is_the_model(model, mixed):
    for text in (str(model.rules_), in_ascii(str(model.rules_))):
        same = model.with_rules(text)
        assert list(same.rules_) == list(model.rules_)
        assert_array_equal(same.predict_proba(mixed), model.predict_proba(mixed))


def test_an_abridged_head_stands_for_the_whole():
    rng = np.random.default_rng(0)
    model = wb.Boomer(n_rules=3, random_state=0).fit(rng.random((40, 2)), rng.integers(2, size=(40, 12)))
    text = f"{model.rules_[1].head_text} <- x0 > 0.5"
    assert "4 more" in text and model.with_rules([text]).rules_[0].head == model.rules_[1].head
    with pytest.raises(ValueError, match="cut short"):
        model.with_rules([]).with_rules([text])


@pytest.mark.parametrize("with_data", [False, True])
def test_an_edited_model_is_whole(model, mixed, with_data, tmp_path):
    before = model.predict_proba(mixed)
    head = "band +50" if model.rules_.additive else "band"
    rules = [f"{head} ← noise ≥ 1", *list(model.rules_[:-1])[::-2]]
    edited = model.with_rules(rules, mixed if with_data else None)
    is_covered = mixed.X[:, 3] >= 1
    assert edited.predict(mixed)[is_covered, 0].all() and not edited.predict(mixed).all()
    assert edited.rules_[0].coverage == (is_covered.sum() if with_data else None)
    edited.save(tmp_path / "model.json")
    loaded = wb.load_model(tmp_path / "model.json")
    assert list(loaded.rules_) == list(edited.rules_)
    assert_array_equal(loaded.predict_proba(mixed), edited.predict_proba(mixed))
    assert "noise ≥ 1" in edited._repr_html_() and len(edited.explain(mixed, 0).to_frame()) == 3
    assert_array_equal(model.predict_proba(mixed), before)


def test_renewing_on_the_training_data_changes_nothing(model, mixed):
    np.testing.assert_allclose(model.renewed(mixed).predict_proba(mixed), model.predict_proba(mixed))


@settings(max_examples=15)
@given(order=st.lists(st.integers(0, 30), max_size=8))
def test_a_figure_that_an_edit_keeps_is_still_true(listed, mixed, order):
    edited = listed.with_rules([listed.rules_[at % (len(listed.rules_) - 1)] for at in order])
    for kept, counted in zip(edited.rules_, edited.renewed(mixed).rules_, strict=True):
        for name in ("coverage", "true_positives", "false_positives"):
            assert getattr(kept, name) in (None, getattr(counted, name))


def test_renewed_probabilities_are_the_smoothed_precisions(seco, mixed):
    edited = seco.with_rules(["band <- noise > 0"])
    covered = mixed.X[:, 3] > 0
    assert (edited.predict_proba(mixed)[covered, 0] == 2 / 3).all()
    with pytest.raises(ValueError, match="renewed"):
        edited.rules_.feature_importance()
    weights = mixed.weights[covered]
    expected = (weights @ mixed.Y[covered, 0] + 1) / (weights.sum() + 2)
    np.testing.assert_allclose(edited.renewed(mixed).predict_proba(mixed)[covered, 0], expected)


@pytest.mark.parametrize(
    ("body", "printed", "query"),
    [
        ("$n$<3", "$n$ < 3", "n < 3"),
        ("3 <= $n$", "$n$ ≥ 3", "n >= 3"),
        ("$n$ == 3", "3 ≤ $n$ ≤ 3", "n == 3"),
        ("noise<-1", "noise < -1", "noise < -1"),
        ("2 <= $n$ < 5 & COLOUR != Red", "2 ≤ $n$ < 5 ∧ colour ≠ red", "2 <= n < 5 and colour != 'red'"),
        ("$n$ > 1 & $n$ > 4 & $n$ <= 6", "$n$ > 1 ∧ $n$ > 4 ∧ $n$ ≤ 6", "4 < n <= 6"),
        ('colour = "<blue>"', 'colour = "<blue>"', "colour == '<blue>'"),
    ],
)
def test_rules_as_people_type_them(seco, mixed, body, printed, query):
    rules = seco.with_rules([f"band <- {body}"]).rules_
    assert rules[0].body_text == printed
    expected = mixed.to_frame().rename(columns={"$n$": "n"}).query(query).index
    assert_array_equal(rules.covered(mixed, 0), expected)


def test_a_changed_condition_takes_its_new_value(seco):
    rule = seco.with_rules(["band <- noise > 0"]).rules_[0]
    changed = replace(rule, body=[replace(rule.body[0], value=2)])
    assert str(seco.with_rules([changed]).rules_[0]) == "band ← noise > 2"


def test_a_last_rule_without_a_body_changes_the_default(seco, mixed):
    edited = seco.with_rules(["band <- {}"])
    assert len(edited.rules_) == 1 and edited.rules_[0].head == seco.rules_[-1].head | {"band": 1}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("band", "head ← body"),
        ("band <-", "no condition"),
        ("band <- colour", "'colour' is no condition such as a > 1.5"),
        ("band <- colour has red", 'no condition such as .* has "word"'),
        ("band <- noise in {1, 2}", "is a number, which takes"),
        ("bnad <- noise > 0", "no label 'bnad'. Did you mean 'band'"),
        ("band <- nosie > 0", "no feature 'nosie'. Did you mean 'noise'"),
        ("band <- colour = gren", "Did you mean 'green'"),
        ("band <- colour > red", "category"),
        ("band <- noise > high", "not a number"),
        ("band <- noise > nan", "finite"),
        ("band <- noise != 1", "is a number"),
        ("band <- noise > 0 and colour = red", "∧ or &"),
        ('band <- colour has "red"', "not free text"),
        ("band, !band <- noise > 0", "twice"),
        ("<- noise > 0", "at least one label"),
        (3, "Rule"),
    ],
)
def test_a_faulty_rule_is_named_with_its_fault(seco, rule, message):
    with pytest.raises(ValueError, match=f"Rule 1, .*{message}"):
        seco.with_rules([seco.rules_[0], rule])


def test_rules_that_do_not_suit_the_model_are_refused(seco, boosted):
    with pytest.raises(ValueError, match="follows the default rule"):
        seco.with_rules([*seco.rules_, "band <- noise > 0"])
    with pytest.raises(ValueError, match="score with its sign"):
        boosted.with_rules(["band <- noise > 0"])
    with pytest.raises(ValueError, match="0 or 1"):
        seco.with_rules(boosted.rules_[1:])


def test_a_stopping_rule_can_be_written(seco, mixed):
    edited = seco.with_rules(["band <- noise > 0 [stop]", '"red & big" <- noise > -9'])
    assert_array_equal(edited.predict(mixed)[:, 2], mixed.X[:, 3] <= 0)


def test_learning_goes_on_around_fixed_rules(model, mixed, tmp_path):
    fixed = "band +0.75 ← noise > 1.25" if model.rules_.additive else "band ← noise > 1.25"
    before = str(model.rules_)
    grown = model.learn_around([fixed], mixed)
    own = grown.rules_[int(model.rules_.additive)]
    assert str(own) == fixed and own.coverage == (mixed.X[:, 3] > 1.25).sum()
    assert grown.score(mixed) > model.with_rules([fixed]).score(mixed) + 0.1
    assert grown.get_params() == model.get_params() and str(model.rules_) == before
    grown.save(tmp_path / "model.json")
    assert_array_equal(wb.load_model(tmp_path / "model.json").predict(mixed), grown.predict(mixed))


def test_a_list_does_not_learn_again_what_a_fixed_rule_decides(seco, mixed):
    (first,) = (rule for rule in seco.rules_[:-1] if "band" in rule.head)
    grown = seco.learn_around([first], mixed)
    assert [rule for rule in grown.rules_[:-1] if "band" in rule.head] == [first]
    everything = seco.learn_around(['band, "not <band>", "red & big" <- noise > -9'], mixed)
    assert len(everything.rules_) == 2 and everything.predict(mixed).all()


def test_boosting_corrects_a_fixed_rule_and_never_relearns_it(mixed):
    model = wb.Boomer(n_rules=30, max_features=None, post_optimization=wb.PostOptimization(1)).fit(mixed)
    wrong = '"red & big" +3 ← colour = green'
    grown = model.learn_around([wrong], mixed)
    assert str(grown.rules_[1]) == wrong and len(grown.rules_) == 30
    assert grown.predict(mixed)[mixed.to_frame()["colour"] == "green", 2].mean() < 0.15


def test_learning_around_rules_takes_unseen_categories(model, mixed):
    table = mixed.to_frame().astype({"colour": object})
    table.loc[::3, "colour"] = "mauve"
    grown = model.learn_around(model.rules_[:2], wb.load(table, labels=-3))
    assert grown.schema_.categories[2] == (*model.schema_.categories[2], "mauve") and grown.score(mixed) > 0.5
    assert grown.rules_.schema == grown.schema_ and "mauve" not in model.schema_.categories[2]


def test_a_new_category_is_not_missing_to_the_rules_learned_around_others():
    table = pd.DataFrame({"soil": ["sand", "clay", None, "peat"] * 10, "wet": [0, 0, 0, 1] * 10})
    model = wb.SeCo().fit(wb.load(table[table.soil != "peat"], labels=["wet"]))
    grown = model.learn_around([], wb.load(table, labels=["wet"]))
    assert_array_equal(grown.predict(table)[:, 0], table.wet)

    table["soil"] = pd.Categorical(table.soil, ["sand", "peat", "clay"], ordered=True)
    model.fit(wb.load(table.assign(soil=table.soil.cat.remove_categories("peat")), labels=["wet"]))
    with pytest.raises(ValueError, match="'soil' has a value that is not among"):
        model.learn_around([], wb.load(table, labels=["wet"]))


def test_a_threshold_between_neighbouring_floats_keeps_its_operator():
    model = wb.SeCo().fit([[-0.30000000000000004]] * 9 + [[-0.3]] * 5, [0] * 9 + [1] * 5)
    assert model.rules_[0].body[0].operator == ">"
