"""Binning, as seen in the thresholds that rules may use."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse

import workbench as wb


def thresholds(x, **parameters):
    """Labels that each step up at another value make the learner use every threshold that it has."""
    Y = x[:, None] > np.unique(x)[:-1]
    model = wb.Boomer(n_rules=300, head="single", max_conditions=1, **parameters).fit(x[:, None], Y)
    return np.unique(model.rules_.conditions["value"])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_coding_in_chunks_and_on_threads_changes_no_rule(form, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 9)) * (rng.random((80, 9)) < np.linspace(0.1, 1, 9))
    Y = X[:, [1, 4, 8]] > 0
    whole = wb.Boomer(n_rules=30, random_state=0).fit(X, Y)
    monkeypatch.setattr("workbench._core.features.coding.CHUNK_VALUES", 160)
    monkeypatch.setattr("workbench.learners.base.available_threads", lambda: 3)
    assert list(wb.Boomer(n_rules=30, random_state=0, n_jobs=3).fit(form(X), Y).rules_) == list(whole.rules_)


def between_bins(x, bins):
    numbers = np.unique(bins)
    return [(x[bins == a].max() + x[bins == b].min()) / 2 for a, b in pairwise(numbers)]


@pytest.fixture
def x():
    return np.sort(np.random.default_rng(0).exponential(size=60).round(1) - 0.5)


@pytest.mark.parametrize("n_bins", [2, 5, 9])
def test_equal_width_follows_7_4(x, n_bins):
    bins = np.minimum((x - x.min()) // (np.ptp(x) / n_bins), n_bins - 1)
    found = thresholds(x, feature_bins=n_bins, feature_binning="equal-width")
    np.testing.assert_allclose(found, between_bins(x, bins), atol=1e-12)


@pytest.mark.parametrize("n_bins", [2, 5, 9])
def test_equal_frequency_follows_7_5_and_keeps_ties_together(x, n_bins):
    bins = np.searchsorted(x, x) * n_bins // len(x)
    found = thresholds(x, feature_bins=n_bins, feature_binning="equal-frequency", search="exact")
    np.testing.assert_allclose(found, between_bins(x, bins), atol=1e-12)


def test_a_share_counts_the_distinct_values():
    x = np.repeat(np.arange(20.0), 3)
    assert thresholds(x, feature_bins=0.2, feature_binning="equal-frequency").tolist() == [4.5, 9.5, 14.5]


def test_a_common_value_takes_up_one_quantile_bin():
    x = np.concatenate([np.zeros(200), np.arange(1.0, 13)])
    assert thresholds(x, feature_bins=4).tolist() == [0.5, 4.5, 8.5]


def test_neighbouring_floats_are_told_apart():
    x = np.repeat([1.0, np.nextafter(1.0, 2), np.nextafter(np.nextafter(1.0, 2), 2)], 10)
    Y = (x == x[10])[:, None]
    np.testing.assert_array_equal(wb.Boomer(n_rules=20).fit(x[:, None], Y).predict(x[:, None]), Y)
