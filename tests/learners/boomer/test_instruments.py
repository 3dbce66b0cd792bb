from dataclasses import replace
from time import perf_counter

import numpy as np
import pytest
from scipy import sparse

import workbench as wb
from workbench.learners.boomer import training
from workbench.learners.boomer.instruments import Instruments


def exact(loss="example-wise", **settings):
    return wb.Boomer(loss, search="exact", n_rules=6, random_state=0, **settings)


@pytest.mark.parametrize("loss", ["label-wise", "example-wise"])
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_the_dense_search_visits_all_examples_and_finds_the_same_rules(monkeypatch, loss, stored):
    rng, coded = np.random.default_rng(0), []
    X = rng.normal(size=(400, 5)) * (rng.random((400, 5)) < [0.05, 0.1, 0.3, 0.7, 0.8])
    Y = (X[:, :3] + X[:, 2:] + rng.normal(size=(400, 3)) > 0.5).astype(int)
    code = training.code_features
    monkeypatch.setattr(training, "code_features", lambda *a, **k: coded.append(code(*a, **k)) or coded[-1])
    with Instruments(dense_search=True).in_use():
        dense = exact(loss).fit(stored(X), Y)
    usual = exact(loss).fit(stored(X), Y)
    assert (coded[0].descriptions["n_items"] == 400).all() and (coded[1].descriptions["n_items"] < 400).all()
    np.testing.assert_allclose(dense.decision_function(X), usual.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("loss", ["label-wise", "example-wise"])
def test_the_phases_are_part_of_the_fit_and_leave_its_rules_alone(mixed, loss):
    data, start = mixed(n=300, n_labels=9), perf_counter()
    with Instruments(times_phases=True).in_use() as instruments:
        timed = exact(loss).fit(data)
    seconds = dict(instruments.seconds)
    assert seconds.keys() == {"evaluation", "summing"}
    assert min(seconds.values()) > 0 and sum(seconds.values()) < perf_counter() - start
    assert str(exact(loss).fit(data).rules_) == str(timed.rules_)
    assert instruments.seconds == seconds


def test_a_share_of_label_bins_counts_all_labels_unless_it_is_taken_by_sign(mixed):
    data = replace(mixed(n=100, n_labels=20), weights=np.random.default_rng(0).uniform(0.5, 2, 100))

    def most_scores():
        return max(len(set(rule.head.values())) for rule in exact(label_bins=0.2).fit(data).rules_[1:])

    with Instruments(bins_by_sign=True).in_use():
        assert 4 <= most_scores() <= 5
    assert 5 < most_scores() <= 8
