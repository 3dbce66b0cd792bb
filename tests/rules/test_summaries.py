import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import workbench as wb
from workbench.rules.rule import shortest_threshold


def test_coverage_and_precision_of_scores_match_a_count_by_rows(boosted, mixed, holds):
    table, rows = boosted.rules_.to_frame(mixed), mixed.to_frame().to_dict("records")
    for at, rule in enumerate(boosted.rules_):
        covered = [row for row, values in enumerate(rows) if holds(rule, values)]
        votes = [
            (mixed.weights[row] * abs(score), (score > 0) == rows[row][label])
            for row in covered
            for label, score in rule.head.items()
        ]
        weights, right = zip(*votes, strict=True)
        assert boosted.rules_.covered(mixed, at).tolist() == covered
        assert table.loc[at, "coverage"] == len(covered) == rule.coverage
        assert table.loc[at, "precision"] == pytest.approx(np.average(right, weights=weights))
        assert f"{table.loc[at, 'head']} ← {table.loc[at, 'body']}" == str(rule)


def test_a_list_measured_on_its_training_data_has_the_figures_of_training(listed, mixed):
    recorded, measured = listed.rules_.to_frame(), listed.rules_.to_frame(mixed)
    assert measured["coverage"].tolist() == recorded["coverage"].tolist()
    np.testing.assert_allclose(measured["precision"], recorded["precision"])


def test_missing_labels_do_not_count_towards_precision(boosted, listed, mixed):
    partly = replace(mixed, Y=np.where(np.arange(200)[:, None] < 120, mixed.Y, np.nan))
    for rules in (boosted.rules_, listed.rules_):
        known = rules.to_frame(mixed.subset(range(120)))
        np.testing.assert_allclose(rules.to_frame(partly)["precision"], known["precision"])


def test_a_label_condition_covers_by_what_earlier_rules_predicted(written_list):
    X = np.array([[2.0, 0], [2, 9], [0, 0]])
    assert [written_list.covered(X, at).tolist() for at in range(4)] == [[0, 1], [0], [0, 1], [0, 1, 2]]
    with pytest.raises(ValueError, match="numbered 0 to 3"):
        written_list.covered(X, 4)


def test_importance_and_dependencies_of_a_written_list(written_list):
    assert written_list.feature_importance().to_dict() == {
        "a": {"x": 1, "y": 0},
        "b": {"x": 1, "y": 0},
        "c": {"x": 0, "y": 1},
    }
    np.testing.assert_allclose(written_list.label_dependencies(), [[0, -1, 0], [-1, 0, 0], [0, 0, 0]])
    # Of the 8 examples for which rules decide c, a brings it about in 6, and ¬b brings ¬c in 2.
    assert written_list.label_dependencies("conditions")["c"].tolist() == [0.75, 0.25, 0]
    ax = wb.plots.plot_label_dependencies(written_list, "conditions", ax=Figure().add_subplot())
    assert ax.images[0].get_array()[0, 2] == 0.75


def test_importance_of_scores_matches_a_sum_by_rules(boosted):
    expected = dict.fromkeys(boosted.schema_.feature_names, 0)
    for rule in boosted.rules_:
        share, features = rule.coverage / 200, {condition.feature for condition in rule.body}
        for name in features:
            expected[name] += share * (1 - share) * abs(rule.head.get("band", 0)) / len(features)
    found = boosted.rules_.feature_importance()["band"]
    assert found.to_dict() == pytest.approx({k: v / sum(expected.values()) for k, v in expected.items()})
    assert found.idxmax() == "<x>"
    ax = wb.plots.plot_feature_importance(boosted.rules_, "band", ax=Figure().add_subplot())
    assert ax.patches[0].get_width() == pytest.approx(100 * found.max())


def test_complete_heads_reveal_opposite_labels_and_single_ones_nothing(boosted):
    tie = boosted.rules_.label_dependencies().loc["band", "not <band>"]
    assert tie == pytest.approx(-1 if boosted.head == "complete" else 0, abs=1e-3)


@pytest.mark.parametrize(
    "learner",
    [wb.Boomer(n_rules=60, random_state=0), wb.Boomer(n_rules=30, search="exact", random_state=0), wb.SeCo()],
    ids=repr,
)
def test_printed_bodies_have_no_redundant_bound_and_cover_what_the_rules_do(learner):
    data = wb.data.make_synthetic("marginal", 300, 3)
    rules, columns, n_intervals = learner.fit(data).rules_, data.to_frame(), 0
    for at, rule in enumerate(rules):
        covered, tested = np.ones(300, bool), []
        for part in rule.body_text.split(" ∧ ") if rule.body else []:
            low, name, operator, value = re.fullmatch(r"(?:(\S+) < )?(\S+) ([≤>]) (\S+)", part).groups()
            covered &= (columns[name] <= float(value)) == (operator == "≤")
            covered &= columns[name] > float(low or "-inf")
            tested.append(name)
            n_intervals += low is not None
        assert len(tested) == len(set(tested))
        assert np.flatnonzero(covered).tolist() == rules.covered(data, at).tolist()
    assert n_intervals or not rules.additive


@given(st.lists(st.floats(-1e12, 1e12), min_size=2, max_size=2, unique=True).map(sorted))
def test_a_printed_threshold_separates_its_neighbours(neighbours):
    below, above = neighbours
    middle = (below + above) / 2
    assert below <= float(shortest_threshold(middle if middle < above else below, below, above)) < above
