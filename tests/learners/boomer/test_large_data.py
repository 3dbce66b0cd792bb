"""What the fast search does for many rows, many words and many labels."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import workbench as wb
from workbench._core.boosting.gradients import Gradients, SurrogateLoss
from workbench.data.schema import as_dataset
from workbench.learners.boomer.defaults import Plan
from workbench.rules.application import covered_examples


def documents(n_words, n=1500, n_telling=10, seed=0):
    """Each document has 20 random words, and each of its labels comes with one telling word."""
    rng = np.random.default_rng(seed)
    Y = rng.random((n, n_telling)) < 0.1
    cells = np.repeat(np.arange(n), 20), rng.integers(n_telling, n_words, size=20 * n)
    X = sparse.coo_array((np.ones(20 * n), cells), (n, n_words)).tocsr().sign()
    return as_dataset(X + sparse.hstack([sparse.csr_array(Y), sparse.csr_array((n, n_words - n_telling))]), Y)


def test_a_few_telling_words_are_found_among_very_many():
    train, test = documents(100_000), documents(100_000, seed=1)
    model = wb.Boomer(n_rules=80, random_state=0).fit(train)
    assert wb.measures.hamming_loss(test.Y, model.predict(test)) < 0.002
    assert np.diff(model.rules_.body_starts).max() <= 4


def test_a_named_number_of_features_is_drawn_blindly():
    model = wb.Boomer(n_rules=30, max_features="log2", random_state=0).fit(documents(20_000))
    first_conditions = model.rules_.conditions[model.rules_.body_starts[1:-1]]
    assert (first_conditions["feature"] < 10).sum() < 5


@pytest.mark.parametrize("default_rule", [True, False])
@pytest.mark.parametrize("earlier", [1, 21, 40, 51, 76, 100])
def test_a_warm_start_on_text_goes_on_as_one_fit_would(assert_same_rules, earlier, default_rule):
    data = documents(600, n=400)
    model = wb.Boomer(n_rules=earlier, default_rule=default_rule, warm_start=True, random_state=0).fit(data)
    whole = wb.Boomer(n_rules=160, default_rule=default_rule, random_state=0).fit(data)
    assert_same_rules(model.set_params(n_rules=160).fit(data), whole)


def test_dense_and_sparse_text_give_the_same_model(assert_same_rules):
    data = documents(300, n=300)
    assert_same_rules(
        *(wb.Boomer(random_state=0).fit(replace(data, X=X)) for X in (data.X, data.X.toarray()))
    )


@pytest.mark.parametrize("n_labels", [72, 96, 131])
def test_a_sketch_adds_up_the_labels_of_each_bucket(n_labels):
    rng = np.random.default_rng(0)
    Y, factors = rng.integers(2, size=(9, n_labels)), rng.normal(size=n_labels)
    gradients = Gradients(SurrogateLoss("label-wise"), Y, rng.random(9), n_buckets=32)
    sketch, (first, second, _) = gradients.sketch_with(factors), gradients.derivatives()
    in_bucket = np.arange(n_labels)[:, None] % 32 % 31 == np.arange(32)
    np.testing.assert_allclose(sketch[:, :32], first * factors @ in_bucket, atol=1e-5)
    np.testing.assert_allclose(sketch[:, 32:63], second * factors**2 @ in_bucket[:, :31], atol=1e-5)
    assert (sketch[:, -1] == 1).all()


@pytest.mark.parametrize("loss", ["label-wise", "example-wise"])
def test_a_sketch_of_many_labels_loses_little(monkeypatch, loss):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 8))
    Y = X[:, rng.integers(8, size=150)] * rng.choice([-1, 1], 150) > rng.uniform(0.5, 1.5, 150)

    def mean_loss():
        models = (wb.Boomer(loss, n_rules=150, predictor="label-wise", random_state=s) for s in range(3))
        return np.mean(
            [wb.measures.hamming_loss(Y[800:], m.fit(X[:800], Y[:800]).predict(X[800:])) for m in models]
        )

    sketched = mean_loss()
    monkeypatch.setattr("workbench.learners.boomer.defaults.SKETCHED_LABELS", 1000)
    whole = mean_loss()
    assert whole != sketched < min(1.25 * whole + 0.003, Y.mean() / 2)


def test_rules_from_a_glimpse_of_sorted_rows_hold_for_all():
    rng = np.random.default_rng(0)
    X = rng.random((50_000, 4))
    X = X[np.argsort(X[:, 0])]
    Y = np.column_stack([(X[:, 0] > 0.9) & (X[:, 1] < 0.5), X[:, 2] > X[:, 0], rng.random(len(X)) < 0.3])
    model = wb.Boomer(n_rules=150, random_state=0).fit(X, Y)
    assert (model.predict(X) != Y)[:, :2].mean(axis=0).max() < 0.03
    np.testing.assert_array_equal(covered_examples(model.rules_, X).sum(axis=1), model.rules_.coverage)
    assert (model.rules_.heads()[:, 2] == 0).mean() > 0.5  # the label of pure noise


def test_the_exact_search_keeps_the_values_of_the_thesis(assert_same_rules):
    data = documents(300, n=300)
    named = {"shrinkage": 0.3, "l2": 1.0, "max_features": "log2", "min_gain": 0.0, "n_rules": 1000}
    assert_same_rules(*(wb.Boomer(search="exact", random_state=0, **s).fit(data) for s in ({}, named)))


@pytest.mark.parametrize(("discount", "covers_most"), [(1, True), (0.25, False)])
def test_an_absent_word_must_gain_much_more_than_a_present_one(monkeypatch, discount, covers_most):
    """With no default rule, the 90 rows without the word gain 2.6 times what the 10 with it do."""
    plan = Plan(n_rules=1, max_features=None, broad_discount=discount)
    monkeypatch.setattr("workbench.learners.boomer.training.choose_plan", lambda *_: plan)
    X, Y = np.repeat([1.0, 0], [10, 90])[:, None], np.repeat([1, 0], [34, 66])[:, None]
    (rule,) = rules = wb.Boomer(default_rule=False).fit(X, Y).rules_
    assert rule.coverage == covered_examples(rules, X).sum() == (90 if covers_most else 10)


@pytest.fixture
def needles(monkeypatch):
    """Returns a function that fits a plan to two labels, each of which needs its own three of 40 features."""
    X = np.random.default_rng(0).normal(size=(3000, 40))
    Y = np.column_stack([X[:, :3].sum(axis=1) > 0, X[:, 3:6].sum(axis=1) > 0])

    def fit(model, **plan):
        chosen = lambda settings, *_: Plan(n_rules=settings.n_rules, max_features=3, min_gain=0.05, **plan)  # noqa: E731
        monkeypatch.setattr("workbench.learners.boomer.training.choose_plan", chosen)
        return model.fit(X, Y)

    return fit


def test_favourites_keep_the_search_on_the_features_that_matter(needles):
    def share_of_noise(n_favoured):
        rules = needles(wb.Boomer(n_rules=100, random_state=0), n_favoured=n_favoured).rules_
        return (rules.conditions["feature"][rules.body_starts[30] :] >= 6).mean()

    assert share_of_noise(3) < 0.2 < 0.4 < share_of_noise(0)


def test_a_warm_start_recalls_the_favourites(needles, assert_same_rules):
    plan = {"n_favoured": 2, "glimpse_size": 256}
    model = needles(wb.Boomer(n_rules=25, warm_start=True, random_state=0), **plan)
    whole = needles(wb.Boomer(n_rules=50, random_state=0), **plan)
    assert_same_rules(needles(model.set_params(n_rules=50), **plan), whole)


@pytest.mark.parametrize("seed", range(3))
def test_covers_that_are_only_glimpsed_are_right_for_every_kind_of_condition(monkeypatch, seed):
    rng, n = np.random.default_rng(seed), 17_000 + seed
    X = np.column_stack(
        [rng.random(n), rng.integers(3, size=n), rng.integers(9, size=n), rng.random(n) < 0.03]
    )
    X[rng.random(X.shape) < 0.05] = np.nan
    signal = np.nan_to_num(np.sin(7 * X), nan=2) @ rng.normal(size=(4, 2))
    data = as_dataset(X, signal > rng.normal(size=(n, 2)))
    data = replace(data, categories=[None, list("abc"), list("rstuvwxyz"), None])
    plan = Plan(n_rules=60, max_features=2, glimpse_size=128, min_gain=0.05)
    monkeypatch.setattr("workbench.learners.boomer.training.choose_plan", lambda *_: plan)
    rules = wb.Boomer(random_state=seed).fit(data).rules_
    assert set(rules.conditions["comparison"]) >= {0, 1, 2, 3}
    np.testing.assert_array_equal(covered_examples(rules, data.X).sum(axis=1), rules.coverage)


def test_labels_that_cancel_in_one_sketch_are_learned_from_the_next():
    """Each label has a twin in its bucket, with the opposite sign in half of the sketches."""
    data = documents(300, n=400, n_telling=8)
    Y = np.tile(data.Y, 2)
    assert (wb.Boomer(n_rules=500, random_state=0).fit(data.X, Y).predict(data.X) == Y).all()


def test_the_same_holds_for_a_table_with_many_labels():
    X = np.random.default_rng(0).integers(2, size=(300, 8))
    Y = np.zeros((300, 80), dtype=int)
    Y[:, :8] = Y[:, 16:24] = X
    model = wb.Boomer(n_rules=1000, random_state=0).fit(X, Y)
    assert np.abs(model.predict_proba(X) - Y).max() < 0.05


def common_words(n, seed):
    return (np.random.default_rng(seed).random((n, 400)) < 0.3 / np.arange(1, 401) ** 0.6).astype(int)


def test_words_that_matter_only_together_are_paired():
    def labels(X):
        return np.column_stack([X[:, 0] != X[:, 1], X[:, 2] & X[:, 9], X[:, 5] > X[:, 3], X[:, 30] == 0])

    X, unseen = common_words(3000, 0), common_words(3000, 1)
    model = wb.Boomer(random_state=0).fit(X, labels(X))
    assert (model.predict(unseen) != labels(unseen)).mean(axis=0).max() < 0.005


@pytest.mark.parametrize(
    "settings",
    [{}, {"head": "single"}, {"beam_width": 2}, {"max_labels": 3}, {"min_coverage": 20}, {"shrinkage": 1.0}],
    ids=str,
)
def test_every_way_of_searching_finds_the_telling_words(settings):
    train, test = documents(3000, n=600), documents(3000, n=600, seed=1)
    model = wb.Boomer(n_rules=1000, random_state=0, **settings).fit(train)
    assert len(model.rules_) == 1000
    assert wb.measures.hamming_loss(test.Y, model.predict(test)) < 0.002


@pytest.mark.parametrize("settings", [{}, {"head": "partial"}, {"max_conditions": 2}], ids=str)
@pytest.mark.parametrize("has_entries", [False, True])
def test_totals_from_histograms_give_the_same_rules(monkeypatch, assert_same_rules, settings, has_entries):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, 6))
    X[:, 5] *= rng.random(len(X)) < (0.1 if has_entries else 1)
    X[rng.random(X.shape) < 0.1] = np.nan
    Y = np.nan_to_num(np.sin(2 * X), nan=1) @ rng.normal(size=(6, 20)) > rng.normal(size=(len(X), 20))

    def fit(glimpse_size, n_jobs=1):
        plan = Plan(8, max_features=4, max_conditions=settings.get("max_conditions"), min_gain=0.05)
        plan = replace(plan, glimpse_size=glimpse_size)
        monkeypatch.setattr("workbench.learners.boomer.training.choose_plan", lambda *_: plan)
        return wb.Boomer(random_state=0, n_jobs=n_jobs, **settings).fit(X, Y)

    for n_jobs in (1, 2):  # no cover is large enough for a glimpse
        assert_same_rules(fit(len(X), n_jobs), fit(0))


def test_learning_ends_once_rules_say_nothing(assert_same_rules):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(40_000, 4))
    chances = np.column_stack([0.2 + 0.5 * X[:, 0] * X[:, 1], 0.3 + 0.4 * (X[:, 2] != X[:, 3])])
    Y = rng.random(chances.shape) < chances
    model = wb.Boomer(random_state=0).fit(X, Y)
    assert len(model.rules_) < 1000
    assert model.rules_.heads().any(axis=1).all()
    np.testing.assert_allclose(model.predict_proba(X), chances, atol=0.03)
    continued = wb.Boomer(n_rules=10, warm_start=True, random_state=0).fit(X, Y)
    assert_same_rules(continued.set_params(n_rules=None).fit(X, Y), model)


def test_label_bins_on_text_draw_their_words_blindly(assert_same_rules):
    data, binned = documents(300, n=300), {"n_rules": 30, "label_bins": 2, "random_state": 0}
    assert_same_rules(
        *(wb.Boomer("example-wise", max_features=f, **binned).fit(data) for f in ("auto", "log2"))
    )
