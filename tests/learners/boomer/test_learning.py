from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import workbench as wb
from workbench._core.boosting.gradients import LOSS_NAMES, SurrogateLoss
from workbench.data.schema import as_dataset
from workbench.data.splits.folds import hold_out
from workbench.rules.application import covered_examples

VARIANTS = [
    {},
    {"loss": "example-wise"},
    {"search": "exact"},
    {"search": "exact", "loss": "example-wise", "instance_sampling": "with-replacement"},
    {"search": "exact", "loss": "example-wise", "label_bins": 0.3, "feature_bins": 8},
    {"loss": "example-wise-squared-hinge", "head": "partial", "label_bins": 2},
    {"head": "single", "beam_width": 3, "resample_in_beam": True, "max_head_refinements": None},
    {"instance_sampling": "stratified-labels", "pruning": "irep", "max_labels": 2},
    {"loss": "example-wise", "instance_sampling": "with-replacement", "recalculate_heads": False},
    {"post_optimization": wb.PostOptimization(refine_heads=True), "head": "partial", "head_size": 2},
]


def boomer(**parameters):
    return wb.Boomer(**{"n_rules": 25, "random_state": 0, **parameters})


def training_losses(model, data, stages=None):
    loss = SurrogateLoss(model.loss)
    return np.array([loss.values(data.Y, s).mean() for s in model.staged_decision_function(data, stages)])


@pytest.mark.parametrize("parameters", VARIANTS)
def test_dense_and_sparse_input_give_the_same_model(mixed, assert_same_rules, parameters):
    data = mixed(n=300, n_labels=5)
    dense, as_sparse = boomer(**parameters).fit(data), replace(data, X=sparse.csr_array(data.X))
    assert_same_rules(dense, boomer(**parameters).fit(as_sparse))
    np.testing.assert_array_equal(dense.decision_function(data), dense.decision_function(as_sparse))
    np.testing.assert_array_equal(covered_examples(dense.rules_, data.X).sum(axis=1), dense.rules_.coverage)
    first, last = training_losses(dense, data, [1, 25])
    assert last < 0.9 * first


@pytest.mark.parametrize("parameters", VARIANTS[:4])
def test_one_seed_gives_one_model_at_any_thread_count(mixed, assert_same_rules, monkeypatch, parameters):
    monkeypatch.setattr("workbench.learners.base.available_threads", lambda: 3)
    data = mixed(n=34_000, n_labels=9)  # large enough for every step to use its threads
    one, three = (boomer(n_rules=4, max_features=None, n_jobs=n, **parameters).fit(data) for n in (1, 3))
    assert_same_rules(one, three)
    monkeypatch.setattr("workbench.rules.application.PARALLEL_WORK", 0)
    np.testing.assert_array_equal(one.decision_function(data), three.decision_function(data))


def test_seeds_differ(mixed):
    first, second = (boomer(random_state=seed).fit(mixed()) for seed in (0, 1))
    assert str(first.rules_) != str(second.rules_)


@pytest.mark.parametrize("loss", LOSS_NAMES)
@pytest.mark.parametrize("search", ["fast", "exact"])
def test_no_damped_rule_raises_the_training_loss(mixed, loss, search):
    data = mixed(n=80, n_labels=12)
    model = boomer(loss=loss, search=search, shrinkage=1.0, l2=0.0, n_rules=60).fit(data)
    losses = training_losses(model, data, range(61))
    assert (np.diff(losses) <= 1e-6).all()
    assert losses[-1] < losses[1] / 2


def test_the_undamped_default_rule_overshoots_on_many_rare_labels():
    rng = np.random.default_rng(0)
    data = wb.data.schema.as_dataset(rng.random((4000, 2)), rng.random((4000, 150)) < 0.01)
    damped, undamped = (boomer(loss="example-wise", n_rules=1, damping=d).fit(data) for d in (True, False))
    assert training_losses(damped, data)[0] < np.log(151) < training_losses(undamped, data)[0]


@pytest.mark.parametrize("loss", ["label-wise", "example-wise"])
def test_a_weight_counts_as_repetition(mixed, assert_same_rules, loss):
    data = mixed(n=200)
    counts = np.random.default_rng(0).integers(4, size=200)
    weighted = boomer(loss=loss, n_rules=8).fit(data, sample_weight=counts)
    repeated = boomer(loss=loss, n_rules=8).fit(data.subset(np.repeat(np.arange(200), counts)))
    assert_same_rules(weighted, repeated, tolerance=1e-4)


def test_the_fast_search_solves_the_system_of_the_finished_rule():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(400, 1)).astype(float)
    Y = rng.random((400, 20)) < 0.1 + 0.4 * X * rng.random(20)
    fast, exact = (boomer(loss="example-wise", n_rules=2, search=s).fit(X, Y) for s in ("fast", "exact"))
    np.testing.assert_allclose(fast.rules_.heads(), exact.rules_.heads(), atol=5e-3)


def test_sums_over_many_rows_stay_accurate():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(300_000, 1)).astype(float)
    Y = rng.random((300_000, 1)) < 0.3 + 0.01 * X
    model = boomer(n_rules=2, shrinkage=1.0, l2=1.0).fit(X, Y)
    p, covered = 1 / (1 + np.exp(-model.rules_.scores[0])), covered_examples(model.rules_, X)[1]
    newton_step = (Y[covered] - p).sum() / (covered.sum() * p * (1 - p) + 1)
    not_by_chance = 1 - 1.25 / (newton_step * (Y[covered] - p).sum())
    assert model.rules_.scores[1] == pytest.approx(newton_step * not_by_chance, abs=2e-5)


def test_limits_on_bodies_and_heads_hold(mixed):
    data = mixed(n=200, n_labels=10)
    rules = boomer(max_conditions=2, min_coverage=0.2, head="partial", head_size=0.3).fit(data).rules_[1:]
    assert max(len(rule.body) for rule in rules) == 2
    assert rules.coverage.min() >= 40
    assert {len(rule.head) for rule in rules} == {3}


def test_partial_heads_are_sized_per_rule(mixed):
    data = mixed(n_labels=10)
    wide, narrow = (
        [len(rule.head) for rule in boomer(head="partial", head_threshold=t).fit(data).rules_[1:]]
        for t in (0.05, 0.7)
    )
    assert len(set(wide)) > 1
    assert np.mean(narrow) < np.mean(wide) < 10


def test_labels_are_sampled(mixed):
    data = mixed(n_labels=4)
    in_turn = boomer(max_labels=1, label_sampling="round-robin", default_rule=False, n_rules=5).fit(data)
    assert [list(rule.head) for rule in in_turn.rules_] == [["L0"], ["L1"], ["L2"], ["L3"], ["L0"]]
    pairs = {tuple(rule.head) for rule in boomer(max_labels=0.5, n_rules=60).fit(data).rules_[1:]}
    assert len(pairs) == 6


def test_features_are_sampled_besides_the_retained_ones():
    X = np.random.default_rng(0).random((200, 30))
    parameters = {"max_features": 1, "max_conditions": 1, "shrinkage": 0.01, "n_rules": 200}
    free, kept = (boomer(retained_features=r, **parameters).fit(X, X[:, [7]] > 0.5) for r in (None, ["x7"]))
    assert len(set(free.rules_.conditions["feature"])) > 25
    assert set(kept.rules_.conditions["feature"]) == {7}


@pytest.mark.parametrize(
    "method", ["with-replacement", "without-replacement", "stratified-labels", "stratified-labelsets"]
)
def test_heads_come_from_the_sample_only_when_asked(method):
    X = np.repeat([[0.0], [1.0]], 50, axis=0)
    parameters = {"instance_sampling": method, "sample_size": 40, "default_rule": False, "n_rules": 1}

    def examples_behind_the_head(**more):
        score = abs(boomer(shrinkage=1.0, **parameters, **more).fit(X, X).rules_.scores[0])
        return score / (0.5 - score / 4)  # (6.14) solved for n, with g = n / 2 and h = n / 4

    assert examples_behind_the_head() == pytest.approx(50, abs=1e-2)
    drawn = {round(examples_behind_the_head(recalculate_heads=False, random_state=seed)) for seed in range(8)}
    assert drawn == {20} if method.startswith("stratified") else len(drawn) > 1 and 20 <= min(drawn) < 26


def test_a_beam_finds_what_greed_misses():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(2000, 3)).astype(float)
    chance = np.where(X[:, 0] == X[:, 1], 0.95, 0.05) * 0.9 + 0.1 * X[:, 2]
    Y = rng.random((2000, 1)) < chance[:, None]
    greedy, beam = (
        boomer(n_rules=2, max_features=None, max_conditions=2, beam_width=w).fit(X, Y) for w in (1, 3)
    )
    assert 2 in greedy.rules_.conditions["feature"]
    assert set(beam.rules_.conditions["feature"]) == {0, 1}


def test_irep_shortens_rules_grown_on_noise():
    rng = np.random.default_rng(0)
    X, Y = rng.random((300, 8)), rng.integers(2, size=(300, 2))
    grown, pruned = (
        boomer(instance_sampling="without-replacement", pruning=p).fit(X, Y) for p in (None, "irep")
    )
    assert pruned.rules_.n_conditions < grown.rules_.n_conditions
    assert pruned.rules_[1].coverage > grown.rules_[1].coverage  # the same sample, so the same grown body


@pytest.mark.parametrize("resample_features", [True, False])
def test_post_optimization_lowers_the_training_loss(mixed, resample_features):
    data, options = mixed(n=300), wb.PostOptimization(resample_features=resample_features)
    plain, relearned = (boomer(head="single", post_optimization=o).fit(data) for o in (None, options))
    assert training_losses(relearned, data, [25]) < training_losses(plain, data, [25])
    for before, after in zip(plain.rules_, relearned.rules_, strict=True):
        assert list(before.head) == list(after.head)
        assert resample_features or {c.feature for c in after.body} <= {c.feature for c in before.body}


def test_early_stopping_cuts_back_to_the_best_size_on_the_holdout_set(mixed):
    data = mixed(n=200)
    model = boomer(n_rules=2000, early_stopping=wb.EarlyStopping(patience=50, interval=5)).fit(data)
    losses = model.holdout_losses_
    assert len(model.rules_) == min(losses, key=losses.get) == max(losses) - 50
    held = data.subset(np.flatnonzero(hold_out(data, 0.2, "stratified-labels", model.seed_)))
    assert training_losses(model, held, [len(model.rules_)])[0] == pytest.approx(
        min(losses.values()), rel=1e-5
    )
    assert model.rules_[0].coverage == 160


def test_early_stopping_can_only_cut_back_or_only_stop(mixed):
    late = boomer(n_rules=300, early_stopping=wb.EarlyStopping(patience=None, min_rules=20)).fit(mixed())
    assert (min(late.holdout_losses_), max(late.holdout_losses_)) == (20, 300)
    assert len(late.rules_) < 300
    uncut = boomer(n_rules=300, early_stopping=wb.EarlyStopping(patience=20, cut_back=False)).fit(mixed())
    assert len(uncut.rules_) == max(uncut.holdout_losses_) < 300


def test_a_stratified_holdout_set_keeps_the_shares():
    Y = np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], [10, 20, 30, 40], axis=0)
    _, counts = np.unique(
        Y[hold_out(as_dataset(Y, Y), 0.2, "stratified-labelsets", 0)], axis=0, return_counts=True
    )
    assert counts.tolist() == [8, 4, 2, 6]


@pytest.mark.parametrize("parameters", VARIANTS[:4])
def test_a_warm_start_continues_where_the_fit_ended(mixed, assert_same_rules, parameters):
    data = mixed(n=200)
    model = boomer(n_rules=10, warm_start=True, **parameters).fit(data)
    assert_same_rules(model.set_params(n_rules=25).fit(data), boomer(**parameters).fit(data))


def test_a_refit_on_bad_input_loses_nothing(mixed):
    data = mixed()
    expected = (model := boomer().fit(data)).predict(data)
    with pytest.raises(ValueError, match="groups must hold"):
        model.fit(data, groups=[1, 2])
    np.testing.assert_array_equal(model.predict(data), expected)


def test_a_warm_start_on_new_data_keeps_the_old_rules_exactly(mixed):
    model = boomer(warm_start=True).fit(mixed(0))
    before, new = str(model.rules_), mixed(1, n=900)
    model.set_params(n_rules=30).fit(new)
    assert str(model.rules_[:25]) == before
    np.testing.assert_array_equal(covered_examples(model.rules_, new.X).sum(axis=1), model.rules_.coverage)


@pytest.mark.parametrize("change", [{"n_rules": 5}, {"loss": "example-wise"}, {"calibration": "labels"}])
def test_a_refused_warm_start_loses_nothing(mixed, change):
    model = boomer(warm_start=True).fit(mixed())
    expected = model.predict(mixed())
    with pytest.raises(ValueError, match="warm start needs"):
        model.set_params(**change).fit(mixed())
    np.testing.assert_array_equal(model.predict(mixed()), expected)


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["label-wise", "example-wise"])
@pytest.mark.parametrize(
    "name", ["emotions", "birds", "yeast", "scene", "medical-mulan", "enron", "bibtex", "cal500"]
)
def test_the_training_loss_falls_on_real_data(data_folder, name, loss):
    data = wb.load(name, split="train")
    losses = training_losses(boomer(loss=loss, n_rules=1000).fit(data), data, [0, 1, 2, 10, 100, 500, 1000])
    assert (np.diff(losses) < 0).all()


@pytest.mark.parametrize(("share_present", "is_exempt"), [(0.05, True), (0.3, False)])
def test_min_gain_spares_the_conditions_on_rare_features(share_present, is_exempt):
    rng = np.random.default_rng(0)
    X = rng.random((400, 12)) * (rng.random((400, 12)) < share_present)
    model = boomer(min_gain=1e6, max_features=None, n_rules=5).fit(
        X, X[:, :4].any(axis=1) ^ X[:, 4:].any(axis=1)
    )
    assert (max(len(rule.body) for rule in model.rules_) > 1) == is_exempt


def test_rules_for_one_label_can_be_relearned_among_complete_heads(mixed):
    data = mixed(n=300, n_labels=4)
    model = wb.Boomer(head="single", n_rules=10, warm_start=True, random_state=0).fit(data)
    model.set_params(head="complete", n_rules=12, post_optimization=wb.PostOptimization(rounds=1)).fit(data)
    assert np.diff(model.rules_.head_starts).tolist() == [4, *[1] * 9, 4, 4]
