from functools import partial
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import workbench as wb
from workbench.evaluation.significance import mean_ranks, null_distribution, ranks

friedman = partial(wb.friedman, lower_is_better=True)
TABLE_6_1 = pd.DataFrame(
    [
        [38.72, 40.43, 39.57, 39.15, 39.57, 40.85, 38.30],
        [73.33, 73.33, 70.48, 65.24, 70.48, 60.00, 71.43],
        [87.81, 86.82, 84.35, 83.53, 85.34, 82.70, 83.86],
        [78.85, 78.85, 78.27, 76.35, 80.96, 70.38, 78.85],
        [28.45, 30.16, 23.90, 23.04, 56.90, 41.11, 44.95],
        [39.33, 33.93, 25.17, 23.26, 34.72, 24.16, 30.11],
        [65.29, 62.89, 53.30, 49.75, 72.04, 52.94, 66.96],
        [83.72, 82.27, 78.60, 75.81, 82.72, 75.70, 76.59],
    ],
    columns=["lw single", "lw multi", "ew single", "ew multi", "BR", "LP", "CC"],
)


def random_table(seed, n_datasets, n_learners):
    return pd.DataFrame(np.random.default_rng(seed).random((n_datasets, n_learners)))


def test_subset_loss_of_table_6_1():
    test = friedman(TABLE_6_1, correct_ties=False)
    assert test.mean_ranks.tolist() == [5.3125, 5.1875, 3.375, 1.75, 5.75, 2.5, 4.125]
    assert (test.chi2, test.f_statistic) == pytest.approx((23.853, 6.915), abs=5e-4)
    assert test.p_value == pytest.approx(3.7e-5, abs=5e-7)
    assert (test.method, test.degrees_of_freedom) == ("iman-davenport", (6, 42))
    assert (test.critical_distance(0.1), test.critical_distance()) == pytest.approx((2.908, 3.185), abs=5e-4)
    assert "ew multi ranks best, by Nemenyi's test significantly ahead of lw multi, lw single and BR" in str(
        test
    )
    assert friedman(-TABLE_6_1, lower_is_better=False).mean_ranks.equals(test.mean_ranks)


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.123])
def test_nemenyi_table_distance_and_groups_agree(alpha):
    test = friedman(TABLE_6_1)
    pairs = test.nemenyi(alpha)
    assert len(pairs) == 21
    assert pairs["significant"].any()
    for pair in pairs.itertuples():
        joined = any({pair.better, pair.worse} <= set(group) for group in test.groups(alpha))
        assert pair.significant == (pair.p_value < alpha) == (not joined)
        assert pair.rank_difference == test.mean_ranks[pair.worse] - test.mean_ranks[pair.better]


def test_critical_distance_of_two_learners_is_the_normal_quantile():
    assert friedman(random_table(0, 9, 2)).critical_distance(0.07) == pytest.approx(stats.norm.isf(0.035) / 3)


def test_nemenyi_separates_nothing_unless_friedman_rejects():
    test = friedman(pd.DataFrame([[1, 2]] * 5))
    assert test.p_value == pytest.approx(1 / 16)
    assert test.critical_distance() < 1
    assert not test.nemenyi()["significant"].any()
    assert test.groups() == [[0, 1]]
    assert "5 datasets are too few" in test.verdict()


@given(st.integers(0, 10**6), st.sampled_from([(2, 4), (4, 3), (7, 2)]))
def test_exact_p_value_counts_every_arrangement(seed, shape):
    table = (4 * random_table(seed, *shape)).round()
    ranked = stats.rankdata(table, axis=1)
    sums = np.array(list(product(*map(permutations, ranked)))).sum(axis=1)
    expected = np.mean((sums**2).sum(axis=1) >= (ranked.sum(axis=0) ** 2).sum())
    test = friedman(table)
    assert (test.method, test.p_value) == ("exact", pytest.approx(expected))


def test_sampled_p_value_is_near_the_exact_one_in_any_order(monkeypatch):
    table = random_table(1, 4, 6)
    test = friedman(table)
    assert test.method == "permutation"
    assert "49,999 random permutations" in test.verdict()
    null_distribution._p_value.cache_clear()
    assert friedman(table.iloc[::-1, ::-1]).p_value == test.p_value
    monkeypatch.setattr(null_distribution, "_MAX_ENUMERATED", 10**7)
    null_distribution._p_value.cache_clear()
    exact = friedman(table)
    null_distribution._p_value.cache_clear()
    assert (exact.method, exact.p_value) == ("exact", pytest.approx(test.p_value, abs=0.01))


def test_f_approximation_holds_its_level_where_it_is_first_used():
    rng = np.random.default_rng(0)
    means = stats.rankdata(rng.random((50_000, 8, 6)), axis=2).mean(axis=1)
    chi2 = 12 * 8 / (6 * 7) * ((means**2).sum(axis=1) - 6 * 7**2 / 4)
    assert friedman(random_table(0, 8, 6)).method == "iman-davenport"
    assert np.mean(stats.f.sf(7 * chi2 / (8 * 5 - chi2), 5, 35) < 0.05) == pytest.approx(0.05, abs=0.005)


def test_statistic_matches_scipy_without_ties():
    table = random_table(2, 12, 6)
    assert friedman(table).chi2 == pytest.approx(stats.friedmanchisquare(*table.to_numpy().T).statistic)


def test_full_agreement_and_full_ties():
    agreed = friedman(pd.DataFrame([range(6)] * 9))
    assert (agreed.method, agreed.p_value) == ("exact", pytest.approx(720.0**-8, rel=1e-9, abs=0))
    for shape in [(3, 3), (12, 7), (3, 9)]:
        assert friedman(pd.DataFrame(np.ones(shape))).p_value == 1


def test_rounding_noise_is_a_tie():
    assert ranks(pd.DataFrame([[0.1 + 0.2, 0.3, 0.3 + 1e-9, 0, 0]]), True).iloc[0].tolist() == [
        3.5,
        3.5,
        5,
        1.5,
        1.5,
    ]
    assert mean_ranks(pd.DataFrame([[1, 2], [1, 1]]), lower_is_better=False).tolist() == [1.75, 1.25]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE_6_1.head(1), "One dataset is too few"),
        (TABLE_6_1[["BR"]], "One learner is too few"),
        (TABLE_6_1.replace(72.04, np.nan), "'BR' has no score on 6"),
        (TABLE_6_1.rename_axis("fold"), "never over folds"),
        (TABLE_6_1.set_axis(["yeast"] * 8), "never over folds"),
        (TABLE_6_1.assign(dataset="yeast"), "only scores"),
        (pd.DataFrame(), "empty"),
    ],
)
def test_tables_that_would_mislead_are_refused(table, message):
    with pytest.raises(ValueError, match=message):
        friedman(table)


def test_alpha_in_percent_is_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        friedman(TABLE_6_1).critical_distance(5)


def test_display_is_short_and_keeps_names_as_text():
    html = friedman(random_table(0, 9, 200).add_prefix("<i>"), title="<b>")._repr_html_()
    assert "<i>" not in html and "<b>" not in html
    assert "&lt;i&gt;" in html
    assert len(html) < 5000


def tied_table(seed, n_datasets=10, n_learners=6):
    chances = np.linspace(0.05, 0.4, n_learners)
    return (random_table(seed, n_datasets, n_learners) < chances).astype(float)


@pytest.mark.parametrize("table", [TABLE_6_1, *map(tied_table, range(5)), tied_table(5, 60, 9)])
def test_the_correction_for_ties_is_scipys(table):
    expected = stats.friedmanchisquare(*table.T.to_numpy()).statistic
    test = friedman(table, method="iman-davenport")
    assert test.chi2 == pytest.approx(expected)
    assert test.chi2 > friedman(table, method="iman-davenport", correct_ties=False).chi2


@pytest.mark.parametrize("table", [tied_table(6), tied_table(35), tied_table(1, 60, 6).iloc[:, ::-1]])
def test_with_ties_the_p_value_is_that_of_a_permutation_test(table):
    ranked, rng = stats.rankdata(table, axis=1), np.random.default_rng(1)
    shuffled = rng.permuted(np.tile(ranked, (10_000, 1, 1)), axis=2)
    expected = np.mean(np.square(shuffled.sum(axis=1)).sum(axis=1) >= np.square(ranked.sum(axis=0)).sum())
    assert friedman(table).p_value == pytest.approx(expected, abs=0.006)


def test_agreement_on_an_order_with_ties():
    assert friedman(pd.DataFrame([[0, 1, 1, 1, 1, 1]] * 9)).p_value == pytest.approx(6.0**-8)
