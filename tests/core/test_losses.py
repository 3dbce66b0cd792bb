import numpy as np
import pytest

from workbench._core.boosting.gradients import LOSS_NAMES, Gradients, SurrogateLoss
from workbench._core.boosting.statistics import BoostingStatistics
from workbench._core.features.coded import CONDITION
from workbench._core.features.coding import code_features
from workbench._core.induction.growing import Grower
from workbench._core.induction.inducer import Inducer
from workbench._core.induction.sampling import Sampler
from workbench._core.induction.search import Search

# Each loss as a function of one example's margins. A new loss needs a line here and nothing else.
FORMULAS = {
    "label-wise": lambda m: np.log1p(np.exp(-m)).sum(),
    "example-wise": lambda m: np.log1p(np.exp(-m).sum()),
    "label-wise-squared-hinge": lambda m: (np.maximum(1 - m, 0) ** 2).sum() / 2,
    "example-wise-squared-hinge": lambda m: np.sqrt(1 + (np.maximum(1 - m, 0) ** 2).sum()) - 1,
    "label-wise-squared-error": lambda m: ((1 - m) ** 2).sum() / 2,
    "example-wise-squared-error": lambda m: np.sqrt(1 + ((1 - m) ** 2).sum()) - 1,
}


def derivatives_at(name, y, scores, weight=1.0):
    """The core's gradient and Hessian for one example."""
    Y, weights = y[None], np.array([weight])
    gradients = Gradients(SurrogateLoss(name), Y, weights)
    features = code_features(np.zeros((1, 1)), np.array([False]), weights)
    search = Search(features, BoostingStatistics(gradients, Y, weights))
    Inducer(Grower(search, Sampler(features, len(y)))).add(np.empty(0, dtype=CONDITION), scores)
    g, h, factor = (array[0].astype(float) for array in gradients.derivatives())
    hessian = -factor * np.outer(g, g)
    np.fill_diagonal(hessian, h)
    return g, hessian


@pytest.mark.parametrize("name", LOSS_NAMES)
@pytest.mark.parametrize(("n_labels", "missing"), [(1, []), (7, []), (8, []), (17, []), (9, [0, 3, 8])])
def test_values_and_derivatives_match_the_formula(name, n_labels, missing):
    rng = np.random.default_rng(n_labels)
    y, scores = rng.integers(2, size=n_labels) * 1.0, rng.normal(0, 2, n_labels)
    y[missing] = np.nan
    steps = 1e-4 * np.eye(n_labels)

    def loss(at):
        return FORMULAS[name](np.delete((2 * y - 1) * at, missing))

    def slope(at):
        return np.array([loss(at + step) - loss(at - step) for step in steps]) / 2e-4

    gradient, hessian = derivatives_at(name, y, scores, weight=3.0)
    assert SurrogateLoss(name).values(y[None], scores[None])[0] == pytest.approx(loss(scores))
    np.testing.assert_allclose(gradient / 3, slope(scores), atol=2e-6)
    curvature = np.array([slope(scores + step) - slope(scores - step) for step in steps]) / 2e-4
    np.testing.assert_allclose(hessian / 3, curvature, atol=5e-6)


@pytest.mark.parametrize("name", LOSS_NAMES)
def test_extreme_scores_leave_everything_finite(name):
    y, scores = np.array([1, 0, 1, 0]), np.array([-1e5, -1e5, 900.0, 900.0])
    gradient, hessian = derivatives_at(name, y, scores)
    assert np.isfinite(hessian).all()
    assert gradient[0] < -0.1
    assert np.isfinite(SurrogateLoss(name).values(y[None], scores[None])).all()
