from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from workbench.evaluation.fold import Fold
from workbench.evaluation.significance import corrected_t_test, holm, t_test, wilcoxon, wins_ties_losses
from workbench.evaluation.significance.statements import p_text
from workbench.experiments.results import Results


@pytest.mark.parametrize(("n_datasets", "method"), [(6, "exact"), (29, "exact"), (120, "asymptotic")])
def test_wilcoxon_matches_scipy_without_ties(n_datasets, method):
    table = pd.DataFrame(np.random.default_rng(0).random((n_datasets, 3)))
    for pair in wilcoxon(table, True).pairs.itertuples():
        expected = stats.wilcoxon(table[pair.first], table[pair.second], method=method)
        assert pair.p_value == pytest.approx(expected.pvalue)
        assert min(pair.rank_sum_first, pair.rank_sum_second) == expected.statistic


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=9))
def test_wilcoxon_with_ties_counts_every_choice_of_signs(leads):
    base = np.linspace(0.3, 0.7, len(leads))
    test = wilcoxon(pd.DataFrame({"a": base, "b": base + np.array(leads) / 10}), True)
    leads = np.array([lead for lead in leads if lead])
    ranked = stats.rankdata(abs(leads))
    sums = [abs(np.dot(signs, ranked)) for signs in product([-1, 1], repeat=len(leads))]
    assert test.pairs["p_value"][0] == pytest.approx(np.mean(sums >= abs(np.sign(leads) @ ranked)))


def test_holm():
    np.testing.assert_allclose(holm([0.04, 0.01, 0.03, 0.005, 0.6]), [0.09, 0.04, 0.09, 0.025, 0.6])
    np.testing.assert_allclose(holm([0.7, 0.8]), [1, 1])


def test_direction_control_and_too_few_datasets():
    table = pd.DataFrame(np.random.default_rng(0).random((7, 4)) + np.arange(4), columns=list("abcd"))
    assert "7 datasets are too few" in wilcoxon(table, True).verdict()
    assert "it takes 8" in wilcoxon(table, True).verdict()
    assert wilcoxon(table, True, control="b").significant() == [("a", "b"), ("b", "c"), ("b", "d")]
    assert (
        wilcoxon(table, False, control="b").verdict().startswith("b beats a, c beats b and d beats b over 7")
    )
    with pytest.raises(ValueError, match="not among the learners"):
        wilcoxon(table, True, control="e")


def test_wins_ties_losses():
    table = pd.DataFrame({"a": [1, 1, 1, 5], "b": [2, 2, 1, 4]})
    assert wins_ties_losses(table, True).iloc[0].tolist() == ["a", "b", 2, 1, 1]
    assert wins_ties_losses(table, lower_is_better=False).iloc[0].tolist() == ["a", "b", 1, 1, 2]


def test_correction_shrinks_the_paired_t_statistic():
    a, b = np.random.default_rng(0).random((2, 30)) + np.array([[0], [0.4]])
    test = corrected_t_test(a, b, 1 / 9, True, names=("A", "<B>"))
    expected = stats.ttest_rel(a, b).statistic / np.sqrt(1 + 30 / 9)
    assert (test.statistic, test.p_value) == pytest.approx((expected, 2 * stats.t.sf(abs(expected), 29)))
    assert test.interval(test.p_value)[1] == pytest.approx(0, abs=1e-9)
    assert "A beats &lt;B&gt;" in test._repr_html_()
    assert "A has lower values than B" in corrected_t_test(a, b, 1 / 9, names=("A", "B")).verdict()
    assert "<B> beats A" in corrected_t_test(a, b, 1 / 9, False, names=("A", "<B>")).verdict()


def test_t_test_without_variance():
    assert corrected_t_test([0.3, 0.5], [0.1 + 0.2, 0.5], 1).p_value == 1
    assert "the same on each" in corrected_t_test([0.3, 0.5], [0.4, 0.6], 1).verdict()
    with pytest.raises(ValueError, match="too few"):
        corrected_t_test([0.3], [0.4], 1)


def test_t_test_reads_folds_and_their_sizes():
    values = {"a": [0.8, 0.9, 0.7], "b": [0.6, 0.65, 0.5]}
    results = Results(
        Fold("d", name, fold=i, split_id=str(i), n_train=20, n_test=10, recorded={"micro_f1": v, "Other": v})
        for name in values
        for i, v in enumerate(values[name], 1)
    )
    test = t_test(results, "micro_f1", "a", "b")
    assert test.p_value == corrected_t_test(*values.values(), 0.5).p_value
    assert "a beats b in micro F1 on d" in test.verdict()
    assert "b beats a" in t_test(results, "Other", "a", "b", lower_is_better=True).verdict()


def test_a_rounded_p_value_stays_on_its_side_of_alpha():
    assert (p_text(0.04996), p_text(0.0504), p_text(0.0123)) == ("0.04996", "0.05", "0.012")
