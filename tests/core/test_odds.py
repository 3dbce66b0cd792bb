"""Derivatives that are moved by their odds, against those worked out from the scores in float64."""

import numpy as np
import pytest
from scipy.special import expit

import workbench as wb
from workbench._core.boosting.odds import OddsGradients
from workbench._core.boosting.statistics import BoostingStatistics
from workbench._core.features.coded import CONDITION
from workbench._core.features.coding import code_features
from workbench._core.induction.growing import Grower
from workbench._core.induction.inducer import Inducer
from workbench._core.induction.sampling import Sampler
from workbench._core.induction.search import Search
from workbench.data.schema import as_dataset


def moved(Y, weights, steps, is_new=False):
    """The derivatives and the heads, after rules with these steps have covered every example."""
    gradients = OddsGradients(Y, weights)
    features = code_features(np.zeros((len(Y), 1)), np.array([False]), weights)
    search = Search(features, BoostingStatistics(gradients, Y, weights))
    inducer = Inducer(Grower(search, Sampler(features, Y.shape[1])))
    for step in steps:
        inducer.add(np.empty(0, dtype=CONDITION), step, is_new)
    return *gradients.derivatives()[:2], inducer.export()[2]


@pytest.mark.parametrize("n_labels", [1, 7, 8, 17])
@pytest.mark.parametrize("n_steps", [0, 1, 3000])
def test_derivatives_are_those_of_the_summed_scores(n_labels, n_steps):
    rng = np.random.default_rng(n_labels)
    Y = rng.choice([0, 1, np.nan], size=(20, n_labels))
    weights = 10 ** rng.uniform(-12, 4, 20)
    path = rng.uniform(-13, 13, (n_steps, n_labels))
    gradients, hessians, heads = moved(Y, weights, np.diff(path, axis=0, prepend=0))
    margins = (2 * Y - 1) * heads.sum(axis=0, dtype=float)
    slopes = np.nan_to_num((1 - 2 * Y) * expit(-margins)) * weights[:, None]
    np.testing.assert_allclose(gradients, slopes, rtol=2e-4)
    np.testing.assert_allclose(hessians, np.abs(slopes) * np.nan_to_num(expit(margins)), rtol=2e-4)


def test_a_label_is_not_lost_however_far_it_goes():
    Y, away = np.array([[1, 0]]), np.full((40, 2), 20)
    gradients, hessians, _ = moved(Y, np.ones(1), away)
    np.testing.assert_allclose(gradients, [[0, 1]], atol=1e-6)
    assert (hessians > 0).all()
    np.testing.assert_allclose(moved(Y, np.ones(1), [*away, *-away[:3]])[0], [[-1, 0]], atol=1e-6)


@pytest.mark.parametrize(("step", "kept"), [(1.5, 1.5), (2.1, 2.1), (2.5, 1.25), (4, 1), (-1, 0)])
def test_a_step_that_would_raise_the_loss_is_shortened(step, kept):
    """Weights of 3 to 1 have their best score at 1.1, and the loss is back at its start at 2.44."""
    heads = moved(np.array([[1], [0]]), np.array([3.0, 1]), [[step]], is_new=True)[2]
    assert heads[0, 0] == pytest.approx(kept)


def test_a_weight_of_zero_is_refused():
    with pytest.raises(ValueError, match="positive weight"):
        OddsGradients(np.ones((2, 1)), np.array([1.0, 0]))


def test_a_fit_is_the_same_as_with_scores(monkeypatch):
    data = wb.load("emotions", split="train")
    by_odds = wb.Boomer(n_rules=40, random_state=0).fit(data).decision_function(data)
    monkeypatch.setattr("workbench.learners.boomer.training._suits_odds", lambda *_: False)
    by_scores = wb.Boomer(n_rules=40, random_state=0).fit(data).decision_function(data)
    assert 0 < np.abs(by_odds - by_scores).max() < 1e-4


def test_given_rules_with_long_steps_may_cancel():
    X, Y = np.repeat([[0.0], [1]], 50, axis=0), np.repeat([0, 1, 0, 1], [40, 10, 10, 40])[:, None]
    data = as_dataset(X, Y)
    model = wb.Boomer(n_rules=60, l2=0, random_state=0).fit(data)
    fixed = model.rules_.take([0, 0])
    fixed.scores[:] = 100, -100
    learned = model.learn_around(fixed, data)
    np.testing.assert_allclose(learned.predict_proba([[0], [1]]), [[0.2], [0.8]], atol=1e-3)
