from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.exceptions import NotFittedError

import workbench as wb


def test_contributions_are_those_of_the_covering_rules_and_sum_to_the_score(boosted, mixed, holds):
    scores, frame, rules = boosted.decision_function(mixed), mixed.to_frame(), list(boosted.rules_)
    for row in range(0, 200, 11):
        explanation = boosted.explain(mixed, row)
        covering = [at for at, rule in enumerate(rules) if holds(rule, frame.iloc[row])]
        assert explanation.contributions.index.tolist() == covering
        np.testing.assert_allclose(explanation.scores, scores[row], atol=1e-6)
        np.testing.assert_allclose(explanation.by_feature().sum(), scores[row], atol=1e-6)
        assert explanation.predicted.tolist() == boosted.predict(mixed)[row].tolist()
        assert explanation.truth.tolist() == mixed.Y[row].tolist()


def test_a_rule_is_divided_equally_among_its_distinct_features(boosted, mixed):
    explanation, expected = boosted.explain(mixed, 1), {}
    for rule in boosted.rules_.take(explanation.contributions.index):
        features = {condition.feature for condition in rule.body} or {"(default rule)"}
        for name in features:
            expected[name] = expected.get(name, 0) + rule.head.get("band", 0) / len(features)
    assert explanation.by_feature()["band"].to_dict() == pytest.approx(expected)


def test_a_decision_list_names_the_first_covering_rule_of_each_label(listed, mixed, holds):
    frame, rules = mixed.to_frame(), list(listed.rules_)
    for row in range(0, 60, 2):
        labels, deciding, stopped = {}, {}, False
        for at, rule in enumerate(rules):
            if holds(rule, frame.iloc[row], labels) and (not stopped or rule is rules[-1]):
                stopped = rule.stops and bool(rule.head.keys() - labels.keys())
                deciding, labels = dict.fromkeys(rule.head, at) | deciding, rule.head | labels
        explanation = listed.explain(mixed, row)
        assert explanation.deciding_rules.to_dict() == deciding
        assert explanation.predicted.to_dict() == labels


def test_a_dataframe_is_explained_by_position_and_matched_by_name(boosted, mixed):
    frame = mixed.to_frame()[mixed.feature_names[::-1]].iloc[::-1]
    explanation = boosted.explain(frame, 198)
    pd.testing.assert_frame_equal(explanation.contributions, boosted.explain(mixed, 1).contributions)
    assert explanation.truth is None
    assert explanation.values["colour"] == frame.loc[1, "colour"]
    assert boosted.explain(mixed, 0).value_text("<x>") == "<x> = ?"


def test_true_labels_are_matched_by_name(boosted, mixed):
    turned = replace(mixed, Y=mixed.Y[:, ::-1], label_names=mixed.label_names[::-1])
    for row in (1, 2):
        assert boosted.explain(turned, row).truth.tolist() == mixed.Y[row].tolist()


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, sparse.coo_matrix, sparse.csc_array])
def test_any_form_of_matrix_is_explained(form):
    data = wb.data.make_synthetic("marginal", 80, 3)
    model = wb.Boomer(n_rules=8, default_rule=False, random_state=0).fit(data.X, data.Y)
    scores = model.explain(form(data.X), -2).by_feature().sum()
    np.testing.assert_allclose(scores, model.decision_function(data.X)[-2], atol=1e-6)


def test_bad_requests_are_refused_in_words(boosted, mixed):
    for row in (200, -201, 1.5):
        with pytest.raises(ValueError, match="position from 0 to 199"):
            boosted.explain(mixed, row)
    with pytest.raises(ValueError, match="Did you mean 'band'"):
        boosted.explain(mixed, 0).plot("Band")
    with pytest.raises(NotFittedError):
        wb.Boomer().explain(mixed, 0)


def test_the_waterfall_steps_from_zero_to_the_score(boosted, mixed):
    explanation = boosted.explain(mixed, 3)
    ax = explanation.plot("red & big", max_features=1, ax=Figure().add_subplot())
    *steps, total = [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in ax.patches]
    assert [start for start, _ in steps] == pytest.approx([0, *(end for _, end in steps[:-1])])
    assert steps[-1][1] == pytest.approx(total[1]) == boosted.decision_function(mixed)[3, 2]
    assert "other feature" in ax.get_yticklabels()[-2].get_text()


def test_displays_keep_names_as_text(boosted, listed, mixed):
    for model in (boosted, listed):
        for shown in (model, model.rules_, model.explain(mixed, 3)):
            html = shown._repr_html_()
            assert "not &lt;band&gt;" in html and "mathjax_ignore" in html
            assert "<x>" not in html and "<band>" not in html
    assert "rules with" in boosted._repr_mimebundle_()["text/html"]
    assert "rules with" not in wb.Boomer()._repr_mimebundle_()["text/html"]


def test_displays_stay_short_for_ten_thousand_rules_and_a_thousand_labels():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(20, 3)), rng.integers(0, 2, (20, 1000))
    wide = wb.Boomer(n_rules=25, random_state=0).fit(X, Y)
    long = wb.Boomer(n_rules=25, random_state=0).fit(X, Y[:, :3])
    long._rules = long.rules_.take(np.arange(10_000) % 25)
    for model in (wide, long):
        for shown in (model, model.rules_, model.explain(X, 0)):
            assert len(shown._repr_html_()) < 15_000
            assert len(repr(shown)) < 8_000
    assert "other 9,980 rules" in long.rules_._repr_html_()
