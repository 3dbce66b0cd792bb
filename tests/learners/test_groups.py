"""Each patient has near-identical rows, and labels that are noise: there is nothing to learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import workbench as wb
from workbench.measures import hamming_loss, log_loss


def patients(seed, count=120, visits=5):
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(count), visits)
    X = rng.normal(size=(count, 8))[groups] + rng.normal(scale=0.01, size=(len(groups), 8))
    return X, (rng.random((count, 4)) < 0.35).astype(int)[groups], groups


X, Y, GROUPS = patients(0)
NEW_X, NEW_Y, _ = patients(1, 2000, 1)
PRIOR = log_loss(NEW_Y, np.tile(Y.mean(axis=0), (len(NEW_Y), 1)))


@pytest.mark.parametrize(
    "model",
    [
        wb.Boomer(n_rules=300, early_stopping=wb.EarlyStopping(), random_state=0),
        wb.SeCo("m-estimate", early_stopping=wb.EarlyStopping(interval=1), random_state=0),
    ],
)
def test_early_stopping_is_not_fooled(model):
    assert len(model.fit(X, Y, groups=GROUPS).rules_) < len(model.fit(X, Y).rules_) / 4


def test_calibration_is_not_fooled():
    model = wb.Boomer(n_rules=300, calibration="labels", random_state=0)
    assert log_loss(NEW_Y, model.fit(X, Y).predict_proba(NEW_X)) > 2 * PRIOR
    assert log_loss(NEW_Y, model.fit(X, Y, groups=GROUPS).predict_proba(NEW_X)) < 1.15 * PRIOR


def test_auto_boomer_is_not_fooled():
    model = wb.AutoBoomer(max_rules=100, random_state=0).fit(X, Y, groups=GROUPS)
    assert log_loss(NEW_Y, model.predict_proba(NEW_X)) < 1.05 * PRIOR
    true_loss = hamming_loss(NEW_Y, model.predict(NEW_X))
    assert model.decisions_["hamming_loss"].validation_score == pytest.approx(true_loss, abs=0.05)


@pytest.mark.parametrize(
    "model",
    [
        wb.Boomer(n_rules=30, instance_sampling="with-replacement", pruning="irep", random_state=0),
        wb.SeCo("m-estimate", n_rules=15, pruning="irep", random_state=0),
    ],
)
def test_irep_takes_a_patient_for_one_example(model):
    def bodies(*arguments, **keywords):
        return [rule.body for rule in model.fit(*arguments, **keywords).rules_]

    copies = X[::5].repeat(5, axis=0)
    assert bodies(copies, Y, groups=GROUPS) == bodies(X[::5], Y[::5], np.full(120, 5)) != bodies(copies, Y)


def test_series_are_matched_by_index():
    weights = pd.Series(GROUPS % 3 + 1)
    frame = pd.DataFrame(X).sample(frac=1, random_state=0)
    model, rows = wb.Boomer(n_rules=20, calibration="labels", random_state=0), frame.index
    expected = model.fit(frame, Y[rows], weights.to_numpy()[rows], GROUPS[rows]).predict_proba(frame)
    assert_array_equal(model.fit(frame, Y[rows], weights, pd.Series(GROUPS)).predict_proba(frame), expected)


def test_too_few_groups():
    with pytest.raises(ValueError, match="at least 2 groups"):
        wb.Boomer(calibration="labels").fit(X, Y, groups=GROUPS * 0)
    model = wb.AutoBoomer(max_rules=5)
    assert "Nothing was tuned" in model.fit(X, Y, groups=GROUPS * 0).report()
    assert "That scored" in model.fit(X, Y, groups=GROUPS % 2).report()
