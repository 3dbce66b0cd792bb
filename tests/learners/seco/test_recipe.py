"""The default learner."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench._core.covering.body_editor import BodyEditor
from workbench._core.features.coding import code_features
from workbench.learners.base import nominal_flags

WEIGHTS = st.sampled_from([None, "whole", "real"])


def satisfying(condition, data):
    x, value = data.X[:, condition["feature"]], condition["value"]
    return [x <= value, x > value, x == value, (x != value) & ~np.isnan(x)][condition["comparison"]]


@given(st.integers(0, 10**6), st.sampled_from([20, 64, 65, 200]), WEIGHTS, st.sampled_from([1, 5]))
@settings(derandomize=True, max_examples=40, deadline=None)
def test_growing_takes_the_best_condition_at_each_step(reference, seed, n, weights, min_coverage):
    data = reference.make_data(seed, n, weights=weights)
    features = code_features(data.X, nominal_flags(data), data.weights)
    editor = BodyEditor(features, data.weights, max_conditions=n)
    for is_positive in data.Y.T == 1:
        editor.start(is_positive, ~is_positive, gain=1, cost=1, min_coverage=min_coverage)
        examples = np.random.default_rng(seed).random(n) < 0.8
        bits = np.packbits(examples, bitorder="little").tobytes().ljust(len(editor.everything), b"\0")
        prior = np.average(is_positive[examples], weights=data.weights[examples])

        def quality(cover, is_positive=is_positive, prior=prior):
            hits = data.weights[cover & is_positive].sum()
            return (hits + 8 * prior) / (data.weights[cover].sum() + 8) if hits else 0

        for condition in [*editor.spell_out(editor.grow((), bits, 8)), None]:
            splits = [split for split in reference.all_splits(data, examples) if split.sum() >= min_coverage]
            best = max(map(quality, [examples, *splits]))
            if condition is not None:
                examples &= satisfying(condition, data)
            assert quality(examples) == pytest.approx(best, 1e-4)


@pytest.mark.parametrize("most_bytes", [2**27, 64])  # the latter holds two conditions
def test_a_given_body_is_continued_as_if_it_had_been_found(reference, monkeypatch, most_bytes):
    monkeypatch.setattr("workbench._core.features.bitsets.MOST_BYTES", most_bytes)
    data = reference.make_data(3, 250, weights="real")
    features = code_features(data.X, nominal_flags(data), data.weights)
    editor = BodyEditor(features, data.weights, max_conditions=12)
    editor.start(data.Y[:, 2] == 1, data.Y[:, 2] == 0, gain=1, cost=1)
    body = editor.grow((), editor.everything, 64)
    assert len(body) > 2
    for length in range(1, len(body) + 1):
        assert editor.grow(body[:length], editor.everything, 64) == body
    covered = np.logical_and.reduce([satisfying(condition, data) for condition in editor.spell_out(body)])
    expected = [data.weights[covered & (data.Y[:, 2] == value)].sum() for value in (1, 0)]
    assert editor.count(body, editor.everything) == pytest.approx(expected)


@given(st.integers(0, 10**6), WEIGHTS, st.sampled_from([1, 3]))
@settings(derandomize=True, max_examples=25, deadline=None)
def test_no_rule_and_no_condition_could_be_deleted_at_a_profit(reference, seed, weights, beam_width):
    data, recipe = reference.make_data(seed, 250, weights=weights), wb.Recipe(base_cost=3, cost_growth=0)
    *rules, default = wb.SeCo(recipe=recipe, beam_width=beam_width).fit(data).rules_
    assert rules and not default.body
    for name, y in zip(data.label_names, data.Y.T, strict=True):
        is_positive = y != default.head[name]
        assert data.weights[is_positive].sum() <= data.weights.sum() / 2
        assert all(rule.head[name] != default.head[name] for rule in rules if name in rule.head)
        gains = data.weights * np.where(is_positive, recipe.gain ** (-1 if default.head[name] else 1), -1)

        def value(bodies, gains=gains):
            covered = sum((reference.satisfying(body, data) for body in bodies), np.zeros(250)) > 0
            sizes = [len(c.value) if isinstance(c.value, tuple) else 1 for body in bodies for c in body]
            return gains[covered].sum() - recipe.base_cost * sum((1 + size) / 2 for size in sizes)

        bodies = [rule.body for rule in rules if name in rule.head]
        for i, body in enumerate(bodies):
            others = bodies[:i] + bodies[i + 1 :]
            shorter = [[body[:j] + body[j + 1 :]] for j in range(len(body)) if len(body) > 1]
            assert value(bodies) > max(value(others + change) for change in [[], *shorter])


def with_missing_labels(data, seed=0):
    return replace(data, Y=np.where(np.random.default_rng(seed).random(data.Y.shape) < 0.3, np.nan, data.Y))


@pytest.mark.parametrize("weights", [None, "whole", "real"])
@pytest.mark.parametrize("limits", [{}, {"min_coverage": 0.1}, {"beam_width": 2}, {"predicts": "relevant"}])
def test_a_label_with_missing_cells_is_learned_as_from_its_known_rows_alone(reference, weights, limits):
    data = with_missing_labels(reference.make_data(1, 400, weights=weights))
    learner = wb.SeCo(feature_bins=None, **limits)
    together = learner.fit(data).predict(data)
    for label, y in enumerate(data.Y.T):
        rows = np.flatnonzero(~np.isnan(y))
        alone = replace(data, Y=y[:, None], label_names=["y"]).subset(rows)
        assert len(learner.fit(alone).rules_) > 1
        assert (together[rows, label] == learner.predict(alone)[:, 0]).all()


def test_a_label_that_is_never_known_gets_no_rule(reference):
    data = reference.make_data(0, 200)
    *rules, default = wb.SeCo().fit(replace(data, Y=data.Y * [np.nan, 1, 1, 1])).rules_
    assert rules and all("y0" not in rule.head for rule in rules) and default.head["y0"] == 0


def test_with_three_in_ten_cells_missing_the_hamming_loss_rises_by_under_a_tenth():
    train, test = wb.load("yeast", split="train"), wb.load("yeast", split="test")
    whole, holed = (wb.SeCo().fit(data).predict(test) for data in (train, with_missing_labels(train)))
    assert (holed != test.Y).mean() < 1.1 * (whole != test.Y).mean()


def test_a_small_rule_is_kept_only_if_the_label_has_little_noise():
    X = np.repeat([[1, 0], [0, 1], [0, 0]], [300, 4, 1000], axis=0)
    clean = X.any(axis=1)
    noisy = clean | (np.arange(len(X)) >= len(X) - 200)
    rules = wb.SeCo().fit(X, np.column_stack([clean, noisy])).rules_
    assert [rule.head for rule in rules[:-1]] == [{"y0": 1, "y1": 1}, {"y0": 1}]


def test_rules_that_share_a_body_are_one_rule():
    X = np.random.default_rng(0).integers(4, size=(300, 3))
    rare = (X[:, 0] == 3) & (X[:, 1] < 2)
    rules = wb.SeCo().fit(X, np.column_stack([rare, X[:, 2] == 0, ~rare])).rules_
    assert [rule.head for rule in rules] == [{"y0": 1, "y2": 0}, {"y1": 1}, {"y0": 0, "y1": 0, "y2": 1}]
    assert set(map(str, rules[0].body)) == {"x0 > 2.5", "x1 ≤ 1.5"}
    assert (rules[0].true_positives, rules[0].false_positives) == (2 * rare.sum(), 0)


def test_the_number_of_rules_is_not_capped():
    category = np.repeat(np.arange(200), 40)
    model = wb.SeCo().fit(np.eye(200)[category], category[:, None] < 70)
    assert len(model.rules_) == 71 and model.rules_.n_conditions == 70


def test_searching_samples_of_large_data_still_finds_the_exact_rules():
    X = np.random.default_rng(0).integers(10, size=(60_000, 4))
    y = (X[:, 0] > 4) & (X[:, 1] > 1) | (X[:, 2] == 9) & (X[:, 3] == 0)
    model = wb.SeCo().fit(X, y[:, None])
    assert (model.predict(X)[:, 0] == y).all() and model.rules_.n_conditions == 4


def test_limits_hold(reference):
    data = reference.make_data(0, 600)
    full = wb.SeCo().fit(data).rules_
    assert len(full) > 4 and max(len(rule.body) for rule in full) > 2
    assert set(map(str, wb.SeCo(n_rules=4).fit(data).rules_)) < set(map(str, full))
    assert [len(wb.SeCo(n_rules=n).fit(data).rules_) for n in (1, 4)] == [1, 4]
    assert max(len(rule.body) for rule in wb.SeCo(max_conditions=2).fit(data).rules_) == 2
    assert min(rule.coverage for rule in wb.SeCo(min_coverage=0.15).fit(data).rules_) >= 90
    assert wb.SeCo(recipe=wb.Recipe(base_cost=60)).fit(data).rules_.n_conditions < full.n_conditions
    assert all(set(rule.head.values()) == {1} for rule in wb.SeCo(predicts="relevant").fit(data).rules_[:-1])


def test_yeast_gets_a_short_list_that_beats_the_default_rule():
    train, test = wb.load("yeast", split="train"), wb.load("yeast", split="test")
    model = wb.SeCo().fit(train)
    assert model.rules_.n_conditions < 100
    assert (model.predict(test) != test.Y).mean() < 0.22 < ((train.Y.mean(axis=0) > 0.5) != test.Y).mean()
    assert wb.measures.get("ranking_loss")(test.Y, model.predict_proba(test)) < 0.2


def test_recall_grows_with_a_labels_gain_and_the_others_stay():
    train, test = wb.load("yeast", split="train"), wb.load("yeast", split="test")
    recipes = [None, *(wb.Recipe(label_gains={train.label_names[4]: gain}) for gain in (2, 10))]
    plain, *favoured = (wb.SeCo(recipe=recipe).fit(train).predict(test) for recipe in recipes)
    recalls = [predictions[test.Y[:, 4] == 1, 4].mean() for predictions in (plain, *favoured)]
    assert recalls[0] < recalls[1] < 0.9 < recalls[2]
    assert not any(np.delete(predictions != plain, 4, axis=1).any() for predictions in favoured)


@pytest.mark.parametrize(
    ("gains", "message"), [({"rain": 2}, "names 'rain', but the labels are"), ({"play": 0}, "must be a dict")]
)
def test_bad_gains_of_labels_are_named(gains, message):
    with pytest.raises(ValueError, match=message):
        wb.SeCo(recipe=wb.Recipe(label_gains=gains)).fit(wb.load("weather"))


def test_gains_of_labels_survive_the_model_file(tmp_path):
    data = wb.load("weather")
    model = wb.SeCo(recipe=wb.Recipe(label_gains={data.label_names[0]: 9})).fit(data)
    model.save(tmp_path / "model.json")
    again = wb.load_model(tmp_path / "model.json")
    assert again.recipe == model.recipe and (again.predict(data) == model.predict(data)).all()


def test_one_search_of_large_data_finds_both_broad_rules_and_rare_pure_ones(monkeypatch):
    monkeypatch.setattr("workbench.learners.seco.recipe.LARGE_DATA", 10_000)
    rng = np.random.default_rng(0)
    x, words = rng.random((20_000, 2)), rng.random((20_000, 10)) < 0.003
    is_relevant = words.any(axis=1) | (x[:, 0] > 0.8)
    is_tempting = (x[:, 1] > 0.5) & (rng.random(20_000) < 0.3)  # common, but not worth a rule
    X = np.column_stack([x, words])
    model = wb.SeCo().fit(X, (is_relevant | is_tempting)[:, None])
    assert model.rules_.n_conditions == 11
    assert (model.predict(X)[:, 0] == is_relevant).mean() > 0.99
