import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.evaluation.fold import Fold

EXPECTED = pd.DataFrame(
    [[0.194, 0.205, 0.21], [0.086, np.nan, 0.079], [0.25, 0.24, 0.26]],
    ["Yeast", "Scene", "Flags"],
    ["ML-kNN", "ECC", "BR"],
)
COPIES = {
    "plain.csv": "Dataset,ML-kNN,ECC,BR\nYeast,0.194,0.205,0.21\nScene,0.086,,0.079\nFlags,0.25,0.24,0.26\n",
    "turned.tsv": "\tYeast\tScene\tFlags\tAvg. rank\nML-kNN\t.194 (1)\t.086 (2)\t.250 (2)\t1.67\n"
    "ECC\t.205 (2)\tDNF (3)\t.240 (1)\t2.00\nBR\t.210 (3)\t.079 (1)\t.260 (3)\t2.33\n",
    "german.csv": "Tabelle 3\n\n;ML-kNN;ECC;BR\nYeast;19,4 ± 1,0;20,5 ± 0,9 •;21,0 ± 1,1\n"
    "Scene;8,6 ± 0,5;–;7,9 ± 0,4\n"
    "Flags;25 ± 2;24 ± 2;26 ± 2\nAverage;17,7;22,3;18,3\n",
    "signs.csv": "Data,ML-kNN,ECC,BR\nYeast,19.4%*,20.5%,21%\nScene,8.6%,n/a,7.9%\nFlags,25%,24%,26%\n"
    "* best\n",
    "pasted.txt": "Dataset ML-kNN ECC BR\nYeast 0.194 ± 0.01 0.205 (2) 0.21\n"
    "Scene 0.086 - 0.079\nFlags .25 .24 .26",
    "sides.csv": ",#Labels,ML-kNN,ML-kNN std,ECC,ECC rank,BR\nYeast,14,.194,.01,.205,2,.21\n"
    "Scene,6,.086,.01,,,.079\nFlags,7,.25,.02,.24,1,.26\nAvg. rank (all),,1.7,,2,,2.3",
    "readme.md": "# Results\n\n| Dataset | ML-kNN | ECC | BR |\n|:--|--:|--:|--:|\n"
    "| Yeast | **0.194** +/- 0.01 | 0.205 | 0.21 |\n"
    "| Scene | 0.086 | - | _0.079_ |\n| `Flags` | 0.25 | 0.24 | 0.26 |\n\nSome words.\n",
    "paper.tex": r"""\begin{table}\caption{Loss}\begin{tabular}{l|r@{}lrr}\toprule % a & b
Dataset & \multicolumn{2}{c}{\textsc{ML-kNN}} & ECC~\cite{read} & BR \\ \midrule
Yeast & $\mathbf{.194}$ & $\pm$.010 & .205$^\dagger$ & .210 \\[2pt] \cmidrule(lr){1-2}
Scene & .086 & $\pm$.005 & --- & {\bf .079} \\ Flags & .25 & $\pm$.02 & \underline{.24} & .26 \\
\bottomrule\end{tabular}\end{table}""",
}


def written(tmp_path, text, name="table.csv"):
    (tmp_path / name).write_text(text, "utf-8")
    return tmp_path / name


def ours(datasets=("yeast", "scene", "flags"), protocol="2 folds", **recorded):
    return wb.Results(
        Fold(d, name, fold=at, protocol=protocol, n_train=9, split_id=f"{protocol} {at}", recorded=values)
        for d in datasets
        for name, loss in {"mine": 0.05, "BR": 0.3}.items()
        for values in [recorded or {"hamming_loss": loss}]
        for at in (1, 2)
    )


@pytest.mark.parametrize("name", COPIES)
def test_every_copy_gives_the_same_scores(tmp_path, name):
    results = wb.read_published(written(tmp_path, COPIES[name], name), "hamming_loss")
    pd.testing.assert_frame_equal(results.table(), EXPECTED, check_names=False, check_exact=True)
    if name in ("german.csv", "readme.md", "paper.tex", "pasted.txt", "sides.csv"):
        assert results.deviations().iloc[0, 0] == pytest.approx(0.01)


def test_workbooks_frames_accuracies_and_our_own_tables(tmp_path):
    EXPECTED.T.to_excel(tmp_path / "table.xlsx")
    first = wb.read_published(tmp_path / "table.xlsx", "Hamming loss")
    both = first + wb.read_published(EXPECTED + 0.5, "micro_f1")
    assert both.learners == first.learners
    both.score_table(["micro_f1", "hamming_loss"]).save(tmp_path / "ours.md")
    again = wb.read_published(tmp_path / "ours.md", "hamming_loss")
    for results in (first, again, wb.read_published(100 - 100 * EXPECTED, "hamming_accuracy")):
        np.testing.assert_array_equal(results.table(), EXPECTED)


def test_it_joins_ranks_and_is_marked_everywhere():
    paper = wb.read_published(
        pd.concat([EXPECTED, EXPECTED[:1].rename({"Yeast": "birds"})]), "hamming_loss", source="Lee"
    )
    both = ours(["yeast", "scene", "flags", "enron"]) + paper
    assert both.learners == ["mine", "BR", "ML-kNN", "ECC", "BR (reported)"] and not both.problems()
    test = both.friedman()
    assert test.mean_ranks.tolist() == [1, 5, 2.5, 2.5, 4]
    assert "scene, enron and birds" in test.verdict() and "Reported in Lee" in test.verdict()
    assert (paper + ours()).friedman().mean_ranks.equals(test.mean_ranks)
    assert both.select(learners=["mine", "BR"]).datasets == ["yeast", "scene", "flags", "enron"]
    assert both.bayesian_signed_rank("hamming_loss", "mine", "ML-kNN", rope=0.01).n_datasets == 3
    for table in (both.score_table(control="mine"), both.summary("yeast"), both.pairwise_table()):
        for text in (str(table), table.to_csv(), table.to_html(), table.to_markdown()):
            assert "ECC (reported)" in text and "(reported) (reported)" not in text
    assert "ECC (reported)" in [text.get_text() for text in test.plot(ax=wb.plots.blank_axes()).texts]
    with pytest.raises(ValueError, match="without folds to pair"):
        both.t_test("hamming_loss", "mine", "ECC", "yeast")


@pytest.mark.slow
def test_the_report_holds_reported_scores():
    html = wb.plots.report_html(ours() + wb.read_published(EXPECTED, "hamming_loss", source="Lee"))
    assert "reported in Lee" in html and "Critical-difference diagram" in html and "incomplete" not in html


def test_it_joins_each_protocol_and_turns_to_fit():
    paper = wb.read_published(EXPECTED, "hamming_loss")
    mixed = ours() + paper + ours(protocol="other folds").rename(learners={"mine": "c", "BR": "d"})
    assert mixed.table(strict=False)["ML-kNN"].filter(like="yeast").tolist() == [0.194, 0.194]
    assert mixed.mix_protocols().friedman().ranks.shape == (2, 7)
    unknown = wb.read_published(pd.DataFrame({"P": [0.1, 0.2], "Q": [0.2, 0.3]}, ["u", "v"]), "hamming_loss")
    assert (ours("pq") + unknown).table().loc["q", "u"] == 0.2


def test_a_learner_with_mostly_gaps_costs_no_datasets():
    paper = wb.read_published(EXPECTED.assign(ECC=[0.2, np.nan, np.nan]), "hamming_loss")
    test = (ours() + paper).friedman()
    assert test.ranks.shape == (3, 4) and "for lack of values: ECC (reported)" in test.verdict()


@pytest.mark.parametrize(
    ("text", "measure", "message"),
    [
        (",A,B\nx,19.4,0.205\ny,8.6,0.09", "hamming_loss", "mix percentages"),
        (",A,B\nx,61.4,60.5\ny,0.7,0.72", "micro_f1", "mix percentages"),
        (",A,B\nx,0.81,0.79\ny,0.9,0.92", "hamming_loss", "hamming_accuracy"),
        (",A,B\nx,0.4 (1),0.3 (2)\ny,0.5 (2),0.6 (1)", "subset_01_loss", "highest score first"),
        ("Exact match,A,B\nx,0.4,0.3\ny,0.5,0.6", "subset_01_loss", "headed 'Exact match'"),
        ("Subset accuracy\n,A,B\nx,0.4,0.3\ny,0.5,0.6", "subset_01_loss", "headed 'Subset accuracy'"),
        (",A,B\nx,1,2\ny,1.5,1.5", "hamming_loss", "holds ranks"),
        (",A,B\nx,194,205\ny,86,90", "hamming_loss", "at most 100%"),
        (",A,B\nx,0.1,0.2x3\ny,0.1,0.2", "hamming_loss", "'0.2x3', for 'x' and 'B'"),
        (",A,B\nx,0.1,0.2\nX,0.1,0.2", "hamming_loss", "stands 2 times"),
        (",A,B\nx,0.4,0.3\ny,0.5,0.6", "accuracy", "example_jaccard"),
        (",A,B\nx,6.2,6.4\ny,1.5,1.6", "coverage", "coverage_from_0"),
        (",A,B\nx,6.2,6.4\ny,1.5,1.6", "fit_time", "Another machine"),
    ],
)
def test_what_would_misrank_is_refused(tmp_path, text, measure, message):
    with pytest.raises(ValueError, match=message):
        wb.read_published(written(tmp_path, text), measure)


def test_our_own_scores_expose_a_wrong_scale_direction_or_convention():
    def paper(value, measure, **options):
        return wb.read_published(pd.DataFrame({"A": [value], "B": [value]}, ["yeast"]), measure, **options)

    with pytest.raises(ValueError, match="percent=True"):
        ours(hamming_loss=0.002) + paper(0.2, "hamming_loss")
    assert (ours(hamming_loss=0.002) + paper(0.2, "hamming_loss", percent=True)).table()["A"].iloc[0] == 0.002
    with pytest.raises(ValueError, match="subset_accuracy"):
        ours(subset_01_loss=0.8) + paper(0.19, "subset_01_loss")
    assert (ours(subset_01_loss=0.8) + paper(0.19, "subset_01_loss", check=False)).reported
    conventions = ours(macro_f1=0.5, macro_f1_empty_0=0.4)
    with pytest.raises(ValueError, match="macro_f1_empty_0"):
        conventions + paper(0.45, "macro_f1")
    assert (conventions + paper(0.6, "macro_f1")).reported
    assert paper(6.2, "coverage_from_0").table("coverage").iloc[0, 0] == 7.2


@pytest.mark.parametrize(
    ("suffix", "cell", "is_clear"),
    [
        *(
            ("tex", cell, True)
            for cell in ("19$^{2}$", r"\textbf{19}\textsuperscript{1}", "$19_2$", "$19_{.5}$")
        ),
        *(("md", cell, True) for cell in ("19<sub>2</sub>", "19₂", "19①")),
        *(("tex", cell, False) for cell in (r"1\rank{2}", r"\scalebox{1}{9}")),
        *(("md", cell, False) for cell in ("1<br>2", "**1**2")),
    ],
)
def test_a_number_beside_a_score_never_becomes_its_digit(tmp_path, suffix, cell, is_clear):
    forms = {"tex": r"Data & A & B \\ Yeast & CELL & 21", "md": "|Data|A|B|\n|-|-|-|\n|Yeast|CELL|21|"}
    (path := tmp_path / f"table.{suffix}").write_text(forms[suffix].replace("CELL", cell), encoding="utf-8")
    if is_clear:
        assert wb.read_published(path, "hamming_loss").table().loc["Yeast", "A"] == 0.19
    else:
        with pytest.raises(ValueError, match="is no score"):
            wb.read_published(path, "hamming_loss")
