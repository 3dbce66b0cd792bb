from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench import measures


@pytest.mark.parametrize(("alpha", "expected"), [(1, 0.25), (2, 0.4375), (1000, 1), (np.inf, 1)])
def test_one_wrong_label_of_four(alpha, expected):
    assert measures.polynomial_loss([[1, 0, 0, 1]], [[1, 0, 1, 1]], alpha) == pytest.approx(expected)


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_the_ends_are_hamming_and_subset_loss(make_outcome, seed, n_labels):
    Y, P, _, _ = make_outcome(seed, 10, n_labels)
    hamming, subset = pytest.approx(measures.hamming_loss(Y, P)), pytest.approx(measures.subset_01_loss(Y, P))
    assert measures.polynomial_loss(Y, P, 1) == hamming == measures.binomial_loss(Y, P, 1)
    assert measures.polynomial_loss(Y, P, 1000) == subset == measures.binomial_loss(Y, P, n_labels)
    assert measures.polynomial_loss(Y, Y, 3) == 0


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_binomial_loss_is_the_mean_worst_error_of_label_subsets(make_outcome, seed, k):
    Y, P, S, _ = make_outcome(seed, 8, 6, missing=0.2)
    for said in (P, S):
        rows = [errors[~np.isnan(errors)] for errors in abs(Y - said)]
        worst = [np.mean([*map(max, combinations(row, min(k, len(row))))]) for row in rows if len(row)]
        assert measures.binomial_loss(Y, said, k) == pytest.approx(np.mean(worst))


@given(st.integers(0, 10**6), st.floats(1, 50))
def test_polynomial_loss_of_probabilities_follows_the_formula(make_outcome, seed, alpha):
    Y, _, S, _ = make_outcome(seed, 8, 5)
    weights = [((5 - i + 1) / 5) ** alpha - ((5 - i) / 5) ** alpha for i in range(1, 6)]
    expected = pytest.approx(np.mean([1 - np.dot(weights, sorted(row)) for row in 1 - abs(Y - S)]))
    assert measures.polynomial_loss(Y, S, alpha) == expected
    assert measures.polynomial(alpha, on="probabilities")(Y, S) == expected
    assert measures.owa_loss(Y, S, weights) == expected
    assert measures.owa_loss(Y, S, lambda x: x**alpha) == expected


@pytest.mark.parametrize("k", [1, 2, 100, 491, 980, 983])
def test_983_labels_do_not_overflow(k):
    Y, P = np.zeros((1, 983)), np.zeros((1, 983))
    P[0, :3] = 1
    assert measures.binomial_loss(Y, P, k) == pytest.approx(1 - comb(980, k) / comb(983, k), rel=1e-10)


@pytest.mark.parametrize(
    ("loss", "parameter", "message"),
    [
        (measures.polynomial_loss, 0.5, "alpha"),
        (measures.polynomial_loss, np.nan, "alpha"),
        (measures.binomial_loss, 3, r"number of labels \(2\)"),
        (measures.binomial_loss, 1.5, "whole number"),
        (measures.owa_loss, [0.5, 0.6], "sum to 1"),
        (measures.owa_loss, lambda x: 1 - x, "must rise"),
    ],
)
def test_bad_parameters(loss, parameter, message):
    with pytest.raises(ValueError, match=message):
        loss([[1, 0]], [[1, 1]], parameter)
