import base64
import os
import re
from html import escape
from xml.etree import ElementTree

import pytest
from matplotlib import pyplot
from sklearn.dummy import DummyClassifier

import workbench as wb
from workbench import plots
from workbench.evaluation.fold import Fold
from workbench.experiments.results import Results


def figures(html):
    return re.findall(r'<img alt="([^"]*)"', html)


def test_report_is_self_contained_and_keeps_names_as_text(hostile_results, hostile, tmp_path):
    results, open_figures = hostile_results.select(datasets=hostile[:2]), pyplot.get_fignums()
    plots.write_report(results, tmp_path / "report.html", "micro_f1", title=hostile[0])
    html = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in html
    assert all(escape(name) in html for name in hostile)
    assert escape(wb.friedman(results.table("micro_f1"), False, title="Micro F1").verdict()) in html
    assert "Wilcoxon" in html
    sources = re.findall(r'(?:src|href)="([^#][^"]*)"', html)
    assert len(sources) == 6  # scores, fit time, ranks, and curves for two datasets with their key
    for source in sources:
        svg = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert ElementTree.fromstring(svg).tag.endswith("svg")
    assert pyplot.get_fignums() == open_figures


@pytest.mark.slow
def test_report_states_seed_and_stratification_also_from_a_store(tmp_path):
    data = wb.data.make_synthetic("independent", 40)
    results = wb.compare(
        {"prior": DummyClassifier()}, data, 2, stratify="labelset", random_state=7, store=tmp_path, n_jobs=1
    )
    assert results.scores["fit_cpu_time"].notna().all() or os.name == "nt"
    assert "stratification: labelset, seed: 7" in plots.report_html(wb.load_results(tmp_path), "micro_f1")


@pytest.mark.slow
def test_one_dataset_has_curves_but_no_tests(make_results):
    html = plots.report_html(make_results())
    assert "One dataset is too few" in html
    assert figures(html)[-2] == "Polynomial and binomial loss on one"


@pytest.mark.slow
def test_a_failed_learner_is_named_wherever_it_is_left_out(make_results):
    html = plots.report_html(make_results(datasets=["one", "two"], failing=[("two", "b")]), "hamming_loss")
    assert html.index("MemoryError: &lt;no room&gt;") < html.index("<table")
    assert re.findall(r"Left out, because [^:]*: (.*?)\.", html) == ["b", "b"]
    assert "to tell 2 learners apart" in html


@pytest.mark.slow
def test_results_without_predictions_or_any_success():
    recorded = Results(Fold(d, name, recorded={"hamming_loss": 0.1}) for d in "xy" for name in "ab")
    assert figures(plots.report_html(recorded))[1:] == ["Critical-difference diagram of Hamming loss"]
    failed = plots.report_html(Results(Fold(d, "a", error="Broken") for d in "xy"), "hamming_loss")
    assert "Broken" in failed and "too few for any test" in failed
    with pytest.raises(ValueError, match="no results"):
        plots.report_html(Results([]))
