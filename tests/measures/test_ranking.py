import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from workbench import measures

PER_EXAMPLE = {
    "ranking_loss": metrics.label_ranking_loss,
    "coverage": metrics.coverage_error,
    "average_precision": metrics.label_ranking_average_precision_score,
}


@pytest.mark.parametrize("seed", range(3))
def test_match_scikit_learn_with_ties_and_weights(make_outcome, seed):
    Y, P, S, weights = make_outcome(seed, 40, 4)
    Y[0], Y[1], weights[:2] = 0, 1, 2
    ours = measures.evaluate(Y, P, S, sample_weight=weights)
    for name, reference in PER_EXAMPLE.items():
        assert ours[name] == pytest.approx(reference(Y, S, sample_weight=weights))
    for average in ("micro", "macro"):
        expected = metrics.roc_auc_score(Y, S, average=average, sample_weight=weights)
        assert ours[f"{average}_auroc"] == pytest.approx(expected)
        expected = metrics.average_precision_score(Y, S, average=average, sample_weight=weights)
        assert ours[f"{average}_average_precision"] == pytest.approx(expected)
    assert ours["log_loss"] == pytest.approx(
        metrics.log_loss(Y.ravel(), S.ravel(), sample_weight=weights.repeat(4))
    )


@given(st.integers(0, 10**6))
def test_a_label_that_is_always_missing_changes_nothing(make_outcome, seed):
    Y, P, S, _ = make_outcome(seed, 6, 4, missing=0.2)
    S = 4 * S - 3 if seed % 2 else S
    expected = measures.evaluate(Y[1:, 1:], P[1:, 1:], S[1:, 1:])
    Y[:, 0] = Y[0] = np.nan
    assert measures.evaluate(Y, P, S) == pytest.approx(expected, nan_ok=True)


def test_scattered_missing_cells(make_outcome):
    Y, P, S, _ = make_outcome(0, 20, 9, missing=0.25)
    known, ours = ~np.isnan(Y), measures.evaluate(Y, P, S)
    for name, reference in PER_EXAMPLE.items():
        rows = [reference([y[k]] * 2, [s[k]] * 2) for y, s, k in zip(Y, S, known, strict=True)]
        assert ours[name] == pytest.approx(np.mean(rows))
    areas = [metrics.roc_auc_score(y[k], s[k]) for y, s, k in zip(Y.T, S.T, known.T, strict=True)]
    assert ours["macro_auroc"] == pytest.approx(np.mean(areas))
    assert ours["log_loss"] == pytest.approx(metrics.log_loss(Y[known], S[known]))


@given(st.integers(0, 10**6))
def test_weights_act_as_repeated_examples(make_outcome, seed):
    Y, P, S, counts = make_outcome(seed, 8, 3, missing=0.2)
    counts[0] += 1
    outcome = measures.Outcome(Y, P, S)
    repeated = measures.Outcome(*(part.repeat(counts, axis=0) for part in (Y, P, S)))
    for measure in (*measures.ALL, measures.polynomial(3), measures.binomial(2, on="probabilities")):
        assert measure.of(outcome, counts) == pytest.approx(measure.of(repeated), nan_ok=True), measure


def test_long_rows_in_several_blocks_match_scikit_learn(make_outcome, monkeypatch):
    monkeypatch.setattr(measures.ranking, "_BLOCK", 200)
    Y, P, S, _ = make_outcome(1, 23, 37)
    ours = measures.evaluate(Y, P, np.asfortranarray(S))
    for name, reference in PER_EXAMPLE.items():
        assert ours[name] == pytest.approx(reference(Y, S))
    assert ours["macro_average_precision"] == pytest.approx(metrics.average_precision_score(Y, S))


def test_weights_changed_in_place_are_not_taken_for_the_old_ones():
    outcome, weights = measures.Outcome([[1], [0]], [[1], [1]]), np.array([1.0, 0.0])
    assert measures.hamming_loss.of(outcome, weights) == measures.hamming_loss.formula(outcome, weights) == 0
    weights[:] = 0, 1
    assert measures.hamming_loss.formula(outcome, weights) == measures.hamming_loss.of(outcome, weights) == 1


def test_one_error_shares_ties_and_skips_examples_without_labels():
    Y = [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 0]]
    S = [[0.9, 0.1, 0.1], [0.9, 0.1, 0.1], [0.5, 0.5, 0.1], [0.9, 0.1, 0.1]]
    assert measures.one_error(Y, S) == pytest.approx((0 + 1 + 0.5) / 3)


def test_auroc_leaves_out_constant_labels():
    assert measures.macro_auroc([[1, 0], [0, 0]], [[np.inf, 0.3], [-np.inf, 0.6]]) == 1
    assert measures.macro_average_precision([[1, 0], [0, 0]], [[0.9, 0.3], [0.1, 0.6]]) == 1
    assert np.isnan(measures.micro_auroc([[0, 0]], [[0.1, 0.2]]))


def test_log_loss_needs_probabilities():
    with pytest.raises(ValueError, match=r"values in \[0, 1\]"):
        measures.log_loss([[1, 0]], [[2.0, -1.0]])
    values = measures.evaluate([[1, 0]], [[1, 0]], [[2.0, -1.0]])
    assert np.isnan(values["log_loss"])
    assert values["micro_auroc"] == 1
    assert measures.log_loss([[1]], [[0.0]]) == pytest.approx(36.04, abs=0.01)
