"""Section 5.3."""

from dataclasses import replace
from threading import Event

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

import workbench as wb
from workbench._core.covering.selection import Candidates
from workbench.learners.selection import forests
from workbench.learners.selection.selecting import Selected, Selection

SMALL = {"n_candidates": 1, "n_trees": 3, "max_depth": 2, "random_state": 0}


@given(st.integers(0, 10**6), st.sampled_from(["precision", "m-estimate", "f-measure", "recall"]))
@settings(derandomize=True, max_examples=25, deadline=None)
def test_selection_is_greedy_covering_with_the_stated_tie_breaking(reference, seed, name):
    rng, heuristic = np.random.default_rng(seed), wb.Heuristic(name)
    covers, lengths = rng.random((70, 128)) < 0.06, rng.integers(1, 4, 70)
    is_positive, weights = rng.random(128) < 0.4, rng.integers(1, 3, 128) * 1.0
    left, expected = weights.copy(), []

    def rank(rule):
        tp, fp, fn, tn = (
            left[c & y].sum() for c in (covers[rule], ~covers[rule]) for y in (is_positive, ~is_positive)
        )
        return tp > 0, round(reference.formula(heuristic, tp, fp, fn, tn), 12), tp, -lengths[rule]

    while rank(best := max(range(70), key=rank))[0]:
        expected.append(best)
        left[covers[best]] = 0
    words = np.packbits(covers, axis=1, bitorder="little").view(np.uint64)
    assert (
        Candidates(words, lengths, is_positive, weights).select(name, heuristic.parameter, Event()).tolist()
        == expected
    )


@pytest.mark.parametrize("unknown", [0, 0.3])
def test_filtering_keeps_the_best_share_by_quality_on_all_examples(reference, unknown):
    data, heuristic = (
        reference.make_data(0, weights="whole", unknown=unknown),
        wb.Heuristic("m-estimate", m=4),
    )
    full, part = (wb.RuleSelection(heuristic, phi=phi, **SMALL).fit(data) for phi in (1.0, 0.3))
    weights = np.ones(data.Y.shape) * data.weights[:, None]
    steps = list(reference.walk(full.rules_[:-1], data))
    qualities = np.array(
        [reference.head_quality(heuristic, head, data.Y, c, weights) for _, head, c, _ in steps]
    )
    assert full.qualities_ == pytest.approx(qualities)
    threshold = np.sort(full.qualities_)[-int(np.ceil(0.3 * len(qualities)))]
    assert set(map(str, part.rules_)) <= set(map(str, full.rules_)) and part.qualities_.min() == threshold
    assert (part.qualities_ > threshold).sum() == (full.qualities_ > threshold).sum()
    expected = [str(rule) for rule, q in zip(full.rules_, full.qualities_, strict=False) if q >= threshold]
    assert (
        list(map(str, wb.RuleSelection(heuristic, threshold=threshold, **SMALL).fit(data).rules_[:-1]))
        == expected
    )
    assert all(
        full.rules_[-1].head[name] != value for rule in full.rules_[:-1] for name, value in rule.head.items()
    )


def test_the_filter_ranks_equally_good_rules_by_true_positives_and_length_and_keeps_full_ties():
    ratings = [(1, 0.9, 50), (1, 1.0, 2), (2, 1.0, 7), (1, 1.0, 7), (2, 1.0, 7)]
    selection = Selection([[Selected(0, np.zeros(length), *rating) for length, *rating in ratings]])
    kept = [np.flatnonzero(selection.best_share(phi)).tolist() for phi in (0.2, 0.21, 0.8, 1)]
    assert kept == [[3], [2, 3, 4], [1, 2, 3, 4], [0, 1, 2, 3, 4]]


@pytest.mark.parametrize("pool", ["paths", "published"])
def test_a_published_pool_has_no_interval_and_no_inequality(pool):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(200), "kind": pd.Categorical(rng.choice(list("abcd"), 200))})
    y = X.x.between(0.3, 0.6) & (X.kind != "a")
    rules = wb.RuleSelection(phi=1.0, pool=pool, **SMALL).fit(X, y).rules_
    assert (
        ("≠" in str(rules))
        == any(str(rule).count(" x ") > 1 or "< x ≤" in str(rule) for rule in rules)
        == (pool == "paths")
    )


def test_the_forests_and_the_selection_see_only_the_known_labels():
    x = np.arange(200.0) % 20
    Y = np.column_stack([x < 5, x >= 5, np.full(200, np.nan)])
    Y[40:][x[40:] < 5, 0] = Y[40:][x[40:] >= 10, 1] = np.nan
    for features in (x[:, None], sparse.csr_array(np.column_stack([x, np.zeros((200, 30))]))):
        model = wb.RuleSelection("precision", phi=1.0, **SMALL).fit(features, Y)
        assert_array_equal(model.predict(features), np.column_stack([x < 5, x >= 5, x < 0]))
        assert model.qualities_.tolist() == [1, 1]


def test_a_grid_grows_one_pool_and_gives_the_models_of_fit(reference, monkeypatch):
    data, fills, fill = reference.make_data(1), [], forests.CandidatePool.fill
    monkeypatch.setattr(forests.CandidatePool, "fill", lambda *arguments: fills.append(fill(*arguments)))
    learner, heuristics = wb.RuleSelection(**SMALL), [wb.Heuristic(m=0), wb.Heuristic(m=2**19), "laplace"]
    grid = learner.fit_grid(data, heuristics=heuristics, phis=[1.0, 0.5])
    assert len(fills) == 1 and not hasattr(learner, "rules_")
    assert len(grid[0][0].rules_) > len(grid[1][0].rules_) > len(grid[1][1].rules_)
    alone = wb.RuleSelection("laplace", phi=0.5, **SMALL).fit(data)
    assert str(grid[2][1].rules_) == str(alone.rules_)
    assert_array_equal(grid[2][1].predict_proba(data), alone.predict_proba(data))


def test_the_pool_grows_to_its_size_or_until_the_data_has_no_more(reference):
    options = {**SMALL, "n_candidates": 600}
    assert wb.RuleSelection(**SMALL).fit(reference.make_data(2)).n_candidates_ < 600
    assert wb.RuleSelection(**options).fit(reference.make_data(2)).n_candidates_ >= 600
    assert 0 < wb.RuleSelection(**options).fit(wb.load("weather")).n_candidates_ < 600


def test_neither_threads_nor_the_storage_of_x_change_the_rules(reference):
    data = reference.make_data(3)
    expected = str(wb.RuleSelection(**SMALL).fit(data).rules_)
    assert (
        str(wb.RuleSelection(n_jobs=2, **SMALL).fit(replace(data, X=sparse.csr_array(data.X))).rules_)
        == expected
    )


def test_a_heuristic_for_several_labels_is_refused():
    with pytest.raises(ValueError, match="one label each"):
        wb.RuleSelection("subset-accuracy").fit(wb.load("weather"))
