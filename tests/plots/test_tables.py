import csv
import io
import re
import shutil
import subprocess
from html import escape, unescape

import mistune
import numpy as np
import pandas as pd
import pytest

from workbench import measures
from workbench.evaluation.tables import ranked_table, score_table, summary_table

SCORES = pd.DataFrame({"A": [1.0, 2.0], "B": [1.0, 3.0], "C": [4.0, 1.5]}, index=["x", "y"])


def html_cells(html):
    return [unescape(cell) for cell in re.findall(r"<t[hd](?: [^>]*)?>(.*?)</t[hd]>", html)]


def test_ranks_and_the_best_in_every_format():
    table = ranked_table(SCORES, True, digits=1)
    assert table.to_markdown().splitlines()[2:] == [
        "| x | **1.0** (1.5) | **1.0** (1.5) | 4.0 (3) |",
        "| y | 2.0 (2) | 3.0 (3) | **1.5** (1) |",
        "| Mean rank | **1.75** | 2.25 | 2.00 |",
    ]
    assert re.findall("<b>(.*?)</b>", table.to_html()) == ["1.0", "1.0", "1.5", "1.75"]
    assert re.findall(r"textbf\{(.*?)\}", table.to_latex()) == ["1.0", "1.0", "1.5", "1.75"]
    assert re.findall(r"\*(\S+)", str(ranked_table(SCORES, False, digits=0))) == ["4", "3", "1.75"]


def test_measures_are_in_percent_and_csv_is_unrounded(make_results, tmp_path):
    results = make_results(datasets=["one", "two"])
    table = score_table(results, ["micro_f1", measures.polynomial(2)], deviations=True)
    means, spread = results.table("micro_f1"), results.deviations("micro_f1")
    assert f"{100 * means.loc['two', 'b']:.2f} ± {100 * spread.loc['two', 'b']:.2f}" in table.to_markdown()
    table.save(tmp_path / "table.CSV")
    read = pd.read_csv(tmp_path / "table.CSV").query("measure == 'micro_f1'")
    np.testing.assert_allclose(read[["a", "b", "c"]], means, rtol=1e-14)
    np.testing.assert_array_equal(read[["a rank", "b rank", "c rank"]], means.rank(axis=1, ascending=False))
    with pytest.raises(ValueError, match="must end in"):
        table.save(tmp_path / "table.doc")


def test_a_failure_leaves_a_gap_a_note_and_no_ranks(make_results):
    results = make_results(datasets=["one", "two"], failing=[("two", "a")])
    lines = score_table(results, "hamming_loss").to_markdown().splitlines()
    assert re.fullmatch(r"\| two \| – \| [\d.]+ \| [\d.]+ \|", lines[4])
    assert lines[5] == "| Mean rank | – | – | – |"
    assert "'a' failed on 1 of 3 folds" in lines[7]
    summary = summary_table(results, "two")
    assert {cell.text for cell in summary.sections[0].rows[0].cells} == {"–"}
    assert "'a' failed" in str(summary)


def test_summary_marks_the_best_by_each_direction(make_results):
    table = summary_table(make_results(learners=["best", "b", "worst"]).select(learners=["worst", "best"]))
    assert table.header[-1] == "Fit time (s)"
    assert [[cell.best for cell in row.cells[:-1]] for row in table.sections[0].rows] == [
        [False] * 5,
        [True] * 5,
    ]


def test_names_stay_text(hostile_results, hostile):
    table = score_table(hostile_results, "hamming_loss")
    assert all(escape(name) in table.to_html() for name in hostile)
    assert "<script>" not in table.to_html()
    rendered = mistune.create_markdown(escape=False, plugins=["table", "math", "strikethrough"])(
        table.to_markdown()
    )
    assert html_cells(rendered)[1:7] == hostile
    assert "<script>" not in rendered
    for text in (table.to_csv(), summary_table(hostile_results, hostile[0]).to_csv()):
        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
        assert "'=1+1" in cells
        assert not any(cell.startswith("=") for cell in cells)
    assert r"R\&D\_50\%" in table.to_latex()


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex")
def test_latex_compiles_and_prints_the_names(make_results, hostile, tmp_path):
    results = make_results(hostile[1:4], hostile, failing=[(hostile[0], hostile[1])])
    score_table(results, [measures.polynomial(2)], deviations=True).save(tmp_path / "table.tex")
    summary_table(results, hostile[1], "micro_f1").save(tmp_path / "summary.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}"
        r"\begin{document}\tiny\input{table}\par\input{summary}\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert all(name in text for name in [*hostile[:1], *hostile[2:4], "[a]|b*c*", "R&D"])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("size", [10, 12])
def test_latex_fits_an_article(make_results, tmp_path, size):
    long = [f"BOOMER (example-wise logistic loss, l2={l2}, head=single-label)" for l2 in range(9)] + [
        "W" * 70
    ]
    tables = []
    for learners in (long, ["ML-kNN", "HOMER", "RAkEL", "Random forest", *"ABCDEF"], ["a", "b", "c"]):
        results = make_results(learners, ["a_long_name_for_a_dataset_as_files_have_them", "yeast", "scene"])
        tables += [results.score_table(), results.summary("yeast"), results.pairwise_table()]
        tables.append(results.score_table("micro_f1", deviations=True, control=learners[0]))
    body = "\n\\clearpage\n".join(table.to_latex() for table in tables)
    start = rf"\documentclass[{size}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (tmp_path / "paper.tex").write_text(start + body + r"\end{document}", "utf-8")
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, text=True)
    assert "Overfull" not in log
    assert "A: BOOMER (example-wise logistic loss, l2=0, head=single-label);" in tables[0].to_latex()


def test_notebook_display_stays_short():
    table = ranked_table(pd.DataFrame(np.random.default_rng(0).random((1000, 2))), True)
    assert table._repr_html_().count("<tr") < 70 < 1000 < table.to_html().count("<tr")
    assert "940 more" in table._repr_html_()
