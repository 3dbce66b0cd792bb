"""Boosting on the known cells of Y. The losses' and the transcription's own tests cover the derivatives."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import workbench as wb
from workbench._core.boosting.gradients import LOSS_NAMES, SurrogateLoss
from workbench.data.splits.folds import hold_out
from workbench.learners.boomer import labelsets as sets

pytestmark = pytest.mark.filterwarnings("ignore:.*missing labels")


def hidden(Y, share=0.3, seed=0):
    return np.where(np.random.default_rng(seed).random(Y.shape) < share, np.nan, Y)


def with_gaps(data):
    """Hide labels, and leave out the rows that lose all of them, as `fit` would."""
    Y = hidden(data.Y)
    return replace(data, Y=Y).subset(~np.isnan(Y).all(axis=1))


@pytest.mark.parametrize("loss", LOSS_NAMES)
@pytest.mark.parametrize("search", ["fast", "exact"])
def test_a_label_that_is_never_known_changes_nothing(mixed, loss, search):
    data = with_gaps(mixed())
    Y = np.column_stack([data.Y, np.full(len(data.Y), np.nan)])
    model = wb.Boomer(loss=loss, search=search, n_rules=25, shrinkage=1.0, l2=0.1, random_state=0)
    expected = model.fit(data.X, data.Y).decision_function(data.X)
    scores = model.fit(data.X, Y).decision_function(data.X)
    assert_allclose(scores[:, :-1], expected, atol=1e-3)
    assert not scores[:, -1].any()


@pytest.mark.parametrize("loss", LOSS_NAMES)
@pytest.mark.parametrize("search", ["fast", "exact"])
def test_no_damped_rule_raises_the_loss_of_the_known_labels(mixed, loss, search):
    data = with_gaps(mixed(n=60, n_labels=9))
    model = wb.Boomer(loss=loss, search=search, n_rules=30, shrinkage=1.0, l2=0.0, random_state=0).fit(data)
    stages = model.staged_decision_function(data, range(31))
    losses = [SurrogateLoss(loss).values(data.Y, scores).mean() for scores in stages]
    assert np.diff(losses).max() < 1e-5 and losses[-1] < losses[0] / 2


def test_the_damped_default_rule_has_the_odds_of_the_known_labels(mixed):
    data = with_gaps(mixed())
    model = wb.Boomer(loss="example-wise", n_rules=1).fit(data)
    odds = ((data.Y == 1).sum(axis=0) + 0.5) / ((data.Y == 0).sum(axis=0) + 0.5)
    assert_allclose(model.rules_.heads()[0], np.log(odds) / 2, rtol=1e-6)


def test_early_stopping_watches_the_known_labels(mixed):
    data = with_gaps(mixed(n=200))
    model = wb.Boomer(early_stopping=wb.EarlyStopping(patience=20), random_state=0).fit(data)
    held = data.subset(hold_out(data, model.holdout, model.holdout_sampling, model.seed_))
    terms = np.log1p(np.exp((1 - 2 * held.Y) * model.decision_function(held)))
    assert 1 < len(model.rules_) < 1000
    assert min(model.holdout_losses_.values()) == pytest.approx(np.nansum(terms, axis=1).mean(), rel=1e-4)


@pytest.mark.parametrize("calibration", ["labels", "labelsets", "both"])
def test_calibration_mends_an_underfitted_model(mixed, calibration):
    data = mixed(n=1500)
    model = wb.Boomer(loss="example-wise", n_rules=12, shrinkage=0.1, random_state=0)

    def errors(**options):
        return model.set_params(**options).fit(with_gaps(data)).predict_proba(data) - data.Y

    raw, calibrated = errors(), errors(calibration=calibration)
    assert np.square(calibrated).mean() < 0.9 * np.square(raw).mean()
    assert np.abs(calibrated.mean(axis=0)).max() < 0.05


def test_a_label_with_nothing_to_calibrate_on_keeps_its_probability(mixed, tmp_path):
    data = mixed()
    model = wb.Boomer(n_rules=5, calibration="labels").fit(replace(data, Y=data.Y * [1, 1, np.nan]))
    model.save(tmp_path / "model.json")
    assert_allclose(wb.load_model(tmp_path / "model.json").predict_proba(data)[:, 2], 0.5)


@given(st.integers(0, 10**6), st.integers(1, 20), st.floats(0, 1))
def test_completing_keeps_the_known_labels_and_matching_ignores_the_others(seed, n_labels, share):
    rng = np.random.default_rng(seed)
    Y = hidden(rng.random((30, n_labels)) < 0.3, share, seed + 1)
    labelsets = sets.completed(Y, rng.normal(size=Y.shape))
    agree = ((Y[:, None] == labelsets) | np.isnan(Y[:, None])).all(axis=2)
    assert agree.diagonal().all() and np.isin(labelsets, (0, 1)).all()
    assert_array_equal(sets.matches(labelsets, Y), agree)


@pytest.mark.parametrize("n_empty", [0, 200])
def test_completing_finds_the_true_labelsets_though_no_row_is_complete(n_empty):
    """The scores miss every hidden label, so their signs alone would always give the empty labelset."""
    truth = np.vstack([np.tile(np.eye(40), (20, 1)), np.zeros((n_empty, 40))])
    Y = hidden(truth)
    assert np.isnan(Y).any(axis=1).all()
    assert_array_equal(np.unique(sets.completed(Y, -np.ones(Y.shape)), axis=0), np.unique(truth, axis=0))


@pytest.mark.filterwarnings("error")
def test_a_model_that_uses_labelsets_says_that_it_completed_them(mixed, tmp_path):
    data = with_gaps(mixed())
    n_incomplete = np.isnan(data.Y).any(axis=1).sum()
    wb.Boomer(n_rules=5, loss="example-wise").fit(mixed())
    wb.Boomer(n_rules=5).fit(data).save(tmp_path / "model.json")
    assert wb.load_model(tmp_path / "model.json").n_completed_ == n_incomplete
    for options in ({"loss": "example-wise"}, {"predictor": "f1"}, {"probabilities": "labelsets"}):
        with pytest.warns(UserWarning, match=f"{n_incomplete} of {len(data.Y)} rows have missing labels"):
            model = wb.Boomer(n_rules=5, **options).fit(data)
        assert sets.matches(model.labelsets_, data.Y).any(axis=1).all()
