"""Expected values are from baycomp 1.0, scikit-posthocs 0.20 and multi-comp-matrix 0.0.4 on SCORES."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import workbench as wb
from workbench.evaluation.fold import Fold
from workbench.evaluation.significance import bayesian_signed_rank, holm
from workbench.evaluation.tables import ranked_table

_rng = np.random.default_rng(3)
_values = _rng.uniform(0.6, 0.9, (14, 1)) + _rng.normal(
    [0, 0.004, 0.02, 0.035, 0.04], [0.012] * 4 + [0.05], (14, 5)
)
SCORES = pd.DataFrame(_values.round(5), columns=list("abcde")).rename(index=str)
RESULTS = wb.Results(Fold(d, name, recorded={"micro_f1": v}) for (d, name), v in SCORES.stack().items())


@pytest.mark.parametrize(
    ("first", "second", "rope", "expected"),
    [
        ("a", "b", 0.01, (0.003, 0.734, 0.263)),
        ("b", "c", 0.01, (0.000, 0.006, 0.994)),
        ("c", "e", 0.005, (0.172, 0.000, 0.828)),
        ("a", "b", 0, (0.153, 0, 0.847)),
    ],
)
def test_bayesian_signed_rank_matches_baycomp(first, second, rope, expected):
    test = RESULTS.bayesian_signed_rank("micro_f1", first, second, rope=rope)
    assert (test.p_first, test.p_equivalent, test.p_second) == pytest.approx(expected, abs=0.008)
    as_loss = bayesian_signed_rank(1 - SCORES[::-1], first, second, True, rope=rope)
    assert as_loss.p_second == pytest.approx(test.p_second, abs=1e-4)
    assert test.verdict().startswith("c is better than b" if first == "b" else "No outcome is 95% probable")


def test_equal_learners_are_equivalent_and_a_rope_in_percent_is_refused():
    twins = SCORES.assign(b=SCORES["a"])
    assert bayesian_signed_rank(twins, "a", "b", False, rope=0.001).p_equivalent == 1
    assert bayesian_signed_rank(twins, "a", "b", False, rope=0).p_first == 0.5
    with pytest.raises(ValueError, match=r"1% is 0\.01"):
        RESULTS.bayesian_signed_rank("micro_f1", "a", "b", rope=1)


def test_wilcoxon_holm_diagram_matches_scikit_posthocs():
    test = RESULTS.wilcoxon("micro_f1")
    expected = [1, 0.00976562, 0.0012207, 0.0512695, 0.0119629, 0.0012207, 0.16748, 0.147705, 1, 1]
    np.testing.assert_allclose(test.pairs["p_holm"], expected, rtol=1e-5)
    # Its cliques are {d, e, c} and {e, b, a}. A bar from e to a would also cover c, which differs from both.
    assert test.groups() == [["d", "e", "c"], ["b", "a"]]
    ax = RESULTS.plot_ranks("micro_f1", ax=wb.plots.blank_axes(), test="wilcoxon")
    bars = [line.get_xdata() for line in ax.lines if line.get_gid() == "group"]
    np.testing.assert_allclose(bars, [(1.714286, 2.571429), (4, 4.285714)], rtol=1e-6)
    dotted = [line.get_xdata() for line in ax.lines if line.get_gid() == "pair"]
    np.testing.assert_allclose(dotted, [(2.428571, 4), (2.428571, 4.285714)], rtol=1e-6)


def test_pairwise_matrix_matches_multi_comp_matrix():
    table = RESULTS.pairwise_table("micro_f1")
    pair = table.frame.set_index(["first", "second"]).loc["a", "c"]
    assert pair[["wins", "ties", "losses", "p_value", "difference"]].tolist() == pytest.approx(
        [2, 0, 12, 0.001220703125, -0.0277692857]
    )
    assert table.header[1:] == list("decba")
    assert [own.rows[4].cells[2].text for own in table.sections] == ["−2.78", "2/0/12", "0.0098"]
    assert [own.rows[2].cells[4].text for own in table.sections] == ["+2.78", "12/0/2", "0.0098"]
    texts = RESULTS.plot_pairwise("micro_f1", ax=wb.plots.blank_axes()).texts
    drawn = {text.get_position(): (text.get_text(), text.get_weight()) for text in texts}
    assert drawn[2.5, 4.5] == ("−2.78\n2/0/12\n0.0098", "bold")
    assert drawn[1.5, 2.5][0].startswith("−1.03\n6/0/8") and drawn[1.5, 2.5][1] == "normal"


def test_marks_over_datasets_stand_in_every_format():
    table = ranked_table(SCORES, False, control="c")
    p_values = holm([stats.wilcoxon(SCORES["c"], SCORES[name]).pvalue for name in "abde"])
    np.testing.assert_allclose(table.frame.iloc[-1][[f"{name} p" for name in "abde"]].astype(float), p_values)
    assert table.sections[0].rows[-1].cells[0].mark == "•"
    assert "| 4.29 • | 4.00 • | 2.57 |" in table.to_markdown()
    assert "4.29 •" in str(table) and ">•</span>" in table.to_html()
    assert r"4.29 & \,$\bullet$" in table.to_latex() and "worse" in table.to_csv()
    assert ranked_table(SCORES, True, control="c").sections[0].rows[-1].cells[0].mark == "◦"


@pytest.mark.parametrize(
    ("measure", "marks"), [("hamming_loss", ["", "◦", "•", ""]), ("micro_f1", ["", "•", "◦", ""])]
)
def test_marks_on_a_dataset_follow_the_corrected_t_test(measure, marks):
    values = np.random.default_rng(0).normal([0.3, 0.2, 0.4, 0.301], 0.01, (10, 4))
    results = wb.Results(
        Fold("x", name, fold=at, recorded={measure: value}, split_id=str(at), n_train=90, n_test=10)
        for at, row in enumerate(values)
        for name, value in zip("abcd", row, strict=True)
    )
    table = results.score_table(measure, control="a")
    assert [cell.mark for cell in table.sections[0].rows[0].cells] == marks
    assert [
        row.cells[0].mark for row in results.summary(measures=[measure], control="a").sections[0].rows
    ] == marks
    t = stats.ttest_rel(values[:, 1:], values[:, :1]).statistic * np.sqrt(0.1 / (0.1 + 1 / 9))
    np.testing.assert_allclose(table.frame[["b p", "c p", "d p"]].iloc[0], holm(2 * stats.t.sf(abs(t), 9)))
    elsewhere = wb.Results(
        replace(f, learner="e", split_id=f"other {f.fold}") for f in results.folds("x", "b")
    )
    assert "Not tested, for lack of several folds shared with it: e" in str(
        (results + elsewhere).summary(control="a")
    )


def test_a_learner_without_the_measure_is_left_out_by_name():
    sizes = {"big": 50, "BR": None, "small": 5}
    results = wb.Results(Fold(d, name, n_rules=n) for d in "wxyz" for name, n in sizes.items())
    for test in (
        results.friedman("n_rules"),
        results.wilcoxon("n_rules"),
        wb.friedman(results.table("n_rules")),
    ):
        assert test.mean_ranks.to_dict() == {"big": 2, "small": 1}
        assert "for lack of values: BR." in test.verdict()
    with pytest.warns(UserWarning, match="BR"):
        assert results.mean_ranks("n_rules").index.tolist() == ["big", "small"]
    assert "| Mean rank | 2.00 | – | **1.00** |" in results.score_table("n_rules").to_markdown()
    assert "BR" in results.plot_ranks("n_rules", ax=wb.plots.blank_axes()).get_xlabel()
    with pytest.raises(ValueError, match="failed"):
        (results + wb.Results(Fold(d, "broken", error="No") for d in "wxyz")).friedman("n_rules")
