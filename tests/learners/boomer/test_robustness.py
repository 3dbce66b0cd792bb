import signal
import threading

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import workbench as wb
from workbench._core.boosting.gradients import LOSS_NAMES

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(40, 3)), RNG.integers(2, size=(40, 3))


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unsorted_64_bit(array):
    matrix = sparse.csr_array(array[:, ::-1])
    indices = (array.shape[1] - 1 - matrix.indices).astype(np.int64)
    return sparse.csr_array((matrix.data, indices, matrix.indptr.astype(np.int64)), shape=array.shape)


DEGENERATE = {
    "one example": (X[:1], Y[:1], None),
    "one feature": (X[:, :1], Y, None),
    "one label": (X, Y[:, :1], None),
    "no relevant label": (X, 0 * Y, None),
    "all labels relevant": (X, 0 * Y + 1, None),
    "constant features": (0 * X, Y, None),
    "an empty sparse matrix": (sparse.csr_array(0 * X), Y, None),
    "all values missing": (np.nan * X, Y, None),
    "a missing column": (X * [1, np.nan, 1], Y, None),
    "huge values": (np.sign(X) * 1.7e308 * RNG.random(X.shape), Y, None),
    "tiny values": (X * 1e-320, Y, None),
    "zero weights": (X, Y, np.arange(40) % 3),
    "huge weights": (X, Y, np.full(40, 1e300)),
    "tiny weights": (X, Y, np.full(40, 1e-300)),
    "weights far apart": (X, Y, np.logspace(-200, 200, 40)),
    "read-only": (read_only(X), read_only(Y), read_only(np.ones(40))),
    "not contiguous": (np.asfortranarray(X)[::-2], Y[::-2], None),
    "unsorted 64-bit indices": (unsorted_64_bit(X), Y, None),
}
SETTINGS = [
    {},
    {"l2": 0.0, "shrinkage": 1.0, "damping": False, "search": "exact"},
    {
        "head": "partial",
        "instance_sampling": "with-replacement",
        "pruning": "irep",
        "feature_binning": "equal-width",
    },
    {"head": "single", "beam_width": 2, "max_labels": 2, "default_rule": False, "predictor": "f1"},
]


@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_input_trains(case):
    features, labels, weights = DEGENERATE[case]
    for loss in LOSS_NAMES:
        for parameters in SETTINGS:
            model = wb.Boomer(loss, n_rules=30, random_state=0, **parameters).fit(features, labels, weights)
            assert np.isfinite(model.decision_function(features)).all(), (loss, parameters)
            assert np.isfinite(model.predict_proba(features)).all(), (loss, parameters)
            predictions = model.predict(features)
            if np.ptp(labels) == 0 and not parameters:
                np.testing.assert_array_equal(predictions, labels)


def test_the_scale_of_the_features_does_not_matter():
    plain, huge, tiny = (
        wb.Boomer(n_rules=20, random_state=0).fit(X * s, Y).predict_proba(X * s)
        for s in (1, 2.0**1000, 2.0**-1000)
    )
    np.testing.assert_array_equal(plain, huge)
    np.testing.assert_array_equal(plain, tiny)


def test_infinities_are_refused():
    with pytest.raises(ValueError, match="inf"):
        wb.Boomer().fit(X * [1, np.inf, 1], Y)


def test_an_unseen_category_equals_none_of_the_known():
    frame = pd.DataFrame({"colour": ["red", "green", "blue"] * 20})
    model = wb.Boomer(n_rules=20, random_state=0).fit(frame, pd.DataFrame({"warm": frame.colour == "red"}))
    assert model.predict(pd.DataFrame({"colour": ["red", "violet"]})).tolist() == [[1], [0]]
    assert model.decision_function(pd.DataFrame({"colour": [None]}))[0, 0] == model.rules_[0].head["warm"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"loss": "hinge"}, "loss must be one of 'label-wise'"),
        ({"n_rules": 0}, "n_rules must be a whole number at least 1"),
        ({"n_rules": 10.5}, "n_rules"),
        ({"shrinkage": np.nan}, "shrinkage"),
        ({"l2": -1}, "l2"),
        ({"l2": np.inf}, "l2"),
        ({"max_features": True}, "max_features"),
        ({"early_stopping": True}, "EarlyStopping"),
        ({"early_stopping": wb.EarlyStopping(interval=0)}, "interval"),
        ({"label_bins": 4}, "example-wise loss"),
        ({"pruning": "irep"}, "needs instance_sampling"),
        ({"head_size": 2}, "partial"),
        ({"retained_features": ["nope"]}, "'nope'"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        wb.Boomer(**parameters).fit(X, Y)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_keeps_the_rules_so_far(mixed, assert_same_rules, monkeypatch):
    from workbench.learners.boomer import training as boosting

    def press_ctrl_c_after_ten_rules(inducer, n_rules, *rest):
        inducer.learn(10)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return assemble(inducer, n_rules, *rest)

    assemble, data = boosting.assemble, mixed(n=2000)
    model = wb.Boomer(n_rules=10**8, random_state=0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(boosting, "assemble", press_ctrl_c_after_ten_rules)
        model.fit(data)
    assert len(model.rules_) > 10
    whole = wb.Boomer(n_rules=len(model.rules_), random_state=0).fit(data)
    assert_same_rules(model, whole)
    np.testing.assert_array_equal(model.predict(data), whole.predict(data))


def test_a_time_limit_ends_the_fit_and_a_long_fit_shows_progress(mixed, monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("workbench.common.supervisor.QUIET_SECONDS", 0)
    model = wb.Boomer(n_rules=10**8, time_limit=0.3).fit(mixed())
    assert 0 < len(model.rules_) < 10**8
    assert "rules" in capsys.readouterr().err
