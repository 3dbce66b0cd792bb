"""Missing values, sets, ordered categories and dates, from learning to printing and saving."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import workbench as wb
from workbench.data.named.tickets import make_tickets

STUMP = {"n_rules": 2, "max_conditions": 1, "max_features": None, "shrinkage": 1.0}
LEARNERS = {
    "seco": wb.SeCo(),
    "seco beam": wb.SeCo(beam_width=3),
    "boomer": wb.Boomer(n_rules=40, random_state=0),
    "boomer beam": wb.Boomer(
        n_rules=15, beam_width=3, post_optimization=wb.PostOptimization(rounds=1), random_state=0
    ),
    "boomer pruned": wb.Boomer(
        n_rules=30, head="single", instance_sampling="with-replacement", pruning="irep", random_state=0
    ),
    "auto": wb.AutoBoomer(max_rules=40, random_state=0),
}


@pytest.fixture(scope="module")
def table():
    return make_tickets(1500).drop(columns=["ticket_id", "note", "billing"])


@pytest.fixture(scope="module")
def tickets(table):
    return wb.load(table, labels=-3)


@pytest.fixture(scope="module")
def seco(tickets):
    return wb.SeCo(feature_bins=None).fit(tickets)


def operators(model):
    return {condition.operator for rule in model.rules_ for condition in rule.body}


@pytest.mark.parametrize("answers", [[1.0], [1.0, 2.0, 3.0], ["good", "bad"]])
@pytest.mark.parametrize("learner", [wb.SeCo(), wb.Boomer(**STUMP)])
def test_an_unanswered_survey_predicts_the_label(learner, answers):
    rng = np.random.default_rng(0)
    left = rng.random(600) < 0.3
    X = pd.DataFrame({"survey": pd.Series(rng.choice(answers, 600)).mask(left), "age": rng.random(600)})
    model = learner.fit(X, pd.DataFrame({"left": left}))
    assert "← survey is missing" in str(model.rules_)
    assert_array_equal(model.predict(X).ravel(), left)


def test_rules_that_would_differ_in_one_value_are_one_rule(seco):
    bodies = {frozenset(map(str, rule.body)) for rule in seco.rules_}
    days = pd.date_range("2025-02-22", "2025-03-08")  # the planted day, give or take a week
    assert any({"product ∈ {P05, P10, P15}", f"opened ≥ {day.date()}"} in bodies for day in days)
    assert len(seco.rules_) == 5
    assert {"plan ≥ pro", "wait > 15.5"} in bodies
    assert {"survey is missing", "wait > 24.5"} in bodies


@pytest.mark.parametrize("learner", [wb.SeCo("m-estimate"), wb.Boomer(search="exact", n_rules=40)])
def test_the_thesis_algorithms_keep_their_conditions(learner, tickets):
    model = learner.fit(tickets.with_features([1, 2, 6]))
    on_plan = {c.operator for rule in model.rules_ for c in rule.body if c.feature == "plan"}
    assert operators(model) == {"≤", ">", "=", "≠"} and on_plan <= {"=", "≠"}


@pytest.mark.parametrize("name", LEARNERS)
def test_learned_conditions_are_whole_everywhere(name, tickets, tmp_path):
    model = LEARNERS[name].fit(tickets)
    rules, frame = model.rules_, model.rules_.to_frame(tickets)
    assert {"∈", "is missing", "≥"} <= operators(model)
    assert frame["coverage"].tolist() == rules.coverage.tolist()  # as matched, and as counted while learning
    assert frame["conditions"].tolist() == [len(rule.body) for rule in rules]
    assert rules.n_conditions == frame["conditions"].sum()
    assert rules.feature_importance()["bug"].idxmax() in ("product", "opened")
    assert "∈" in rules._repr_html_() and len(model.explain(tickets, 0).to_frame()) == 3
    for rule in rules:
        on_product = [c.operator for c in rule.body if c.feature == "product"]
        assert len(on_product) == 1 or not {"∈", "∉"} & set(on_product)
    model.save(tmp_path / "model.json")
    loaded = wb.load_model(tmp_path / "model.json")
    assert list(loaded.rules_) == list(rules)
    assert_array_equal(loaded.predict_proba(tickets), model.predict_proba(tickets))


def test_a_warm_start_threads_and_sparse_input_give_the_same_rules(tickets):
    whole = wb.Boomer(n_rules=40, random_state=0).fit(tickets)
    parts = wb.Boomer(n_rules=25, warm_start=True, n_jobs=2, random_state=0).fit(tickets)
    assert {"∈", "is missing"} <= operators(parts)
    parts.set_params(n_rules=40).fit(replace(tickets, X=sparse.csr_array(tickets.X)))
    assert list(parts.rules_) == list(whole.rules_)


@pytest.mark.parametrize("search", ["fast", "exact"])
def test_boosting_around_written_conditions_covers_what_they_match(search, tickets):
    bodies = ["product ∉ {P01, P18}", "product ∈ {P01, P02}", "plan ≥ basic", "plan = pro", "survey is known"]
    model = wb.Boomer(n_rules=8, search=search).fit(tickets)
    part = tickets.subset(tickets.X[:, 1] > 0)  # without one of the categories
    rules = model.learn_around([f"bug +1 ← {body}" for body in bodies], part).rules_
    assert [rule.body_text for rule in rules[1:6]] == bodies
    again = model.with_rules(rules).set_params(warm_start=True, n_rules=9).fit(part).rules_
    assert_array_equal(again.coverage, again.to_frame(part)["coverage"])


@pytest.mark.parametrize(
    ("body", "printed", "rows"),
    [
        ("product in {P09, p02, P03}", "product ∈ {P02, P03, P09}", [0, 1]),
        ("product not in {P09, P02}", "product ∉ {P02, P09}", [2, 3]),
        ("product is missing", None, [4]),
        ("product is known", None, [0, 1, 2, 3]),
        ("plan ≤ basic", None, [0, 1]),
        ("plan < pro", "plan ≤ basic", [0, 1]),
        ("plan > free", "plan ≥ basic", [1, 2]),
        ("plan ≥ free", None, [0, 1, 2]),
        ("plan < free", None, []),
        ("plan > enterprise", None, []),
        ("basic ≤ plan ≤ basic", "plan = basic", [1]),
        ("opened < 2025-03-01", None, [0]),
        ("opened ≤ 2025-03-01", None, [0, 1]),
        ("2025-03-01 ≤ opened < 2025-03-01 18:30", None, [1, 2]),
        ("opened > 2025-03-01 12:00:00.25", None, [3]),
        ("opened is missing", None, [4]),
    ],
)
def test_what_a_condition_prints_and_covers(seco, body, printed, rows):
    moments = ["2025-02-28 23:59", "2025-03-01 00:00", "2025-03-01 12:00", "2025-03-02 00:00", None]
    new = pd.DataFrame(
        {
            "product": ["P02", "P09", "P05", "unseen", None],
            "plan": ["free", "basic", "enterprise", "unseen", None],
            "opened": pd.to_datetime(moments),
        }
    )
    rules = seco.with_rules([f"bug ← {body}"]).rules_
    assert rules[0].body_text == (printed or body)
    assert rules.covered(new, 0).tolist() == rows


@pytest.mark.parametrize(
    "damage",
    [
        {"operators": ["also", "also"]},
        {"operators": ["==", "also"]},
        {"value": [2, 1]},
        {"value": [1, 18]},
        {"features": [0, 0]},
        {"body_lengths": [1, 2]},
        {"operators": ["<=", ">"]},
    ],
)
def test_a_damaged_set_is_refused(seco, damage, tmp_path):
    seco.with_rules(["bug ← product ∈ {P02, P03}", "urgent ← product = P01"]).save(tmp_path / "model.json")
    document = json.loads((tmp_path / "model.json").read_text())
    for name, values in damage.items():
        document["rules"][name][:2] = values
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match="does not suit"):
        wb.load_model(tmp_path / "model.json")


@pytest.mark.parametrize("n_levels", [20, 200, 1000])
def test_noise_of_many_levels_makes_no_sets(n_levels):
    rng = np.random.default_rng(n_levels)
    X = pd.DataFrame({f"code {i}": pd.Categorical(rng.integers(n_levels, size=2000)) for i in range(4)})
    X["x"] = rng.normal(size=2000)
    Y = X[["x"]].to_numpy() + rng.normal(size=(2000, 3)) > [0, 1, 2]
    assert not {"∈", "∉"} & operators(wb.SeCo().fit(X, Y))
    boosted = wb.Boomer(n_rules=100, random_state=0).fit(X, Y).rules_
    assert len(boosted.conditions) < 1.05 * boosted.n_conditions
