import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss

import workbench as wb
from workbench._core.boosting.gradients import LOSS_NAMES, SurrogateLoss
from workbench.learners.boomer.labelsets import closest_labelsets, maximise_f1


def random_labelsets(rng, n_labels):
    return np.unique(rng.integers(2, size=(rng.integers(1, 12), n_labels), dtype=np.int8), axis=0)


@given(st.integers(0, 10**6), st.sampled_from(LOSS_NAMES), st.sampled_from([0.1, 3, 40]))
def test_the_closest_labelset_has_the_least_loss(seed, name, scale):
    rng, loss = np.random.default_rng(seed), SurrogateLoss(name)
    labelsets, scores = random_labelsets(rng, 6), rng.normal(0, scale, (10, 6))
    least = np.min([loss.values(labelset, scores) for labelset in labelsets], axis=0)
    np.testing.assert_allclose(loss.values(closest_labelsets(scores, labelsets, loss), scores), least)


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_the_f1_maximiser_beats_every_other_prediction(seed, n_labels):
    rng = np.random.default_rng(seed)
    labelsets = random_labelsets(rng, n_labels)
    distributions = rng.dirichlet(np.full(len(labelsets), 0.5), size=4)

    def expected_f1(prediction, distribution):
        sizes = labelsets.sum(axis=1) + sum(prediction)
        return distribution @ np.where(sizes, 2 * (labelsets @ prediction) / np.maximum(sizes, 1), 1)

    for found, distribution in zip(maximise_f1(distributions, labelsets), distributions, strict=True):
        best = max(expected_f1(other, distribution) for other in itertools.product((0, 1), repeat=n_labels))
        assert expected_f1(found, distribution) == pytest.approx(best)


@pytest.mark.parametrize("loss", LOSS_NAMES)
@pytest.mark.parametrize("calibration", [None, "both"])
def test_every_loss_gives_informative_probabilities(mixed, loss, calibration):
    data = mixed(n=900)
    train, test = data.subset(range(600)), data.subset(range(600, 900))
    model = wb.Boomer(loss, n_rules=60, calibration=calibration, random_state=0).fit(train)
    marginals, joint = model.predict_proba(test), model.predict_labelset_proba(test)
    assert ((marginals >= 0) & (marginals <= 1)).all()
    np.testing.assert_allclose(joint.sum(axis=1), 1)
    for estimate in (marginals, joint @ model.labelsets_):
        assert np.mean((estimate - test.Y) ** 2) < 0.8 * test.Y.var(axis=0).mean()


@pytest.mark.parametrize("calibration", ["labels", "labelsets"])
def test_calibration_mends_an_underfitted_model(mixed, calibration):
    data = mixed(n=3000)
    train, test = data.subset(range(2000)), data.subset(range(2000, 3000))
    parameters = {"n_rules": 60, "shrinkage": 0.02, "probabilities": "labelsets", "random_state": 0}
    raw, calibrated = (
        brier_score_loss(
            test.Y.ravel(), wb.Boomer(calibration=c, **parameters).fit(train).predict_proba(test).ravel()
        )
        for c in (None, calibration)
    )
    assert calibrated < 0.95 * raw


def test_each_predictor_follows_its_definition(mixed):
    data = mixed(n_labels=6)
    model = wb.Boomer("example-wise", n_rules=20, random_state=0).fit(data)
    scores, joint = model.decision_function(data), model.predict_labelset_proba(data)
    assert {tuple(row) for row in model.predict(data)} <= {tuple(row) for row in data.Y}
    np.testing.assert_allclose(model.predict_proba(data), joint @ model.labelsets_)
    expected = {
        "label-wise": scores > 0,
        "mode": model.labelsets_[joint.argmax(axis=1)],
        "f1": maximise_f1(joint, model.labelsets_),
    }
    for predictor, predictions in expected.items():
        np.testing.assert_array_equal(model.set_params(predictor=predictor).predict(data), predictions)
    model.set_params(predictor="marginals", threshold=0.2, probabilities="label-wise")
    np.testing.assert_array_equal(model.predict(data), 1 / (1 + np.exp(-scores)) > 0.2)


@pytest.mark.parametrize("loss", ["label-wise", "example-wise"])
def test_stages_equal_smaller_models(mixed, loss):
    data, stages = mixed(), [1, 7, 7, 20]
    model = wb.Boomer(loss, n_rules=20, random_state=0).fit(data)
    staged = zip(
        stages, model.staged_predict(data, stages), model.staged_predict_proba(data, stages), strict=True
    )
    for n_rules, predictions, probabilities in staged:
        smaller = wb.Boomer(loss, n_rules=n_rules, random_state=0).fit(data)
        np.testing.assert_array_equal(predictions, smaller.predict(data))
        np.testing.assert_array_equal(probabilities, smaller.predict_proba(data))
    assert len(list(model.staged_predict(data))) == 20
    with pytest.raises(ValueError, match="ascending"):
        list(model.staged_predict(data, [5, 2]))
