import io
import re
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text

import workbench as wb
from workbench import plots
from workbench.evaluation.dependence import dependence_curves, dependence_ranking, loss_ratios
from workbench.plots import style


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


def legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def labelled(Y, names):
    return replace(wb.load("weather").subset(np.arange(len(Y))), Y=np.array(Y), label_names=list(names))


def trajectories(names):
    n_rules = np.arange(1, 21)
    losses = {"n_rules": n_rules, "hamming_loss": 0.5 / n_rules, "subset_01_loss": 1 / n_rules}
    return pd.concat(pd.DataFrame({"learner": name, **losses}) for name in names)


DRAWINGS = {
    "scores": lambda r: plots.plot_scores(r, dataset=r.datasets[2]),
    "overview": lambda r: plots.plot_overview(r, "micro_f1"),
    "tradeoff": lambda r: plots.plot_tradeoff(r),
    "ranks": lambda r: wb.friedman(r.table()).plot(),
    "dependence": lambda r: plots.plot_dependence(r, r.datasets[2], at=2),
    "ratios": lambda r: plots.plot_ratios(
        r.rename({r.datasets[0]: r.learners[4]}), r.learners[0], r.learners[3]
    ),
    "trajectories": lambda r: plots.plot_trajectories(trajectories(r.learners), optimum=(0.01, 0.02)),
    "frequencies": lambda r: plots.plot_label_frequencies(labelled(np.eye(6), r.learners)),
    "cooccurrence": lambda r: plots.plot_label_cooccurrence(labelled(np.eye(6), r.learners)),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_names_are_drawn_as_they_are_and_inside_the_figure(hostile_results, hostile, name):
    figure = np.ravel(DRAWINGS[name](hostile_results))[0].figure
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg := io.StringIO(), format="svg")
    text = "".join(ElementTree.fromstring(svg.getvalue()).itertext())
    assert all(name in text for name in hostile[1:5])
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.1)
    assert page.contains(*drawn.min) and page.contains(*drawn.max)
    pyplot.close(figure)


def test_pdf_has_no_type_3_fonts(make_results, ax, tmp_path):
    plots.save_figure(plots.plot_dependence(make_results(), ax=ax), tmp_path / "new" / "curves.pdf")
    pdf = (tmp_path / "new" / "curves.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    with pytest.raises(ValueError, match="end the name in"):
        plots.save_figure(ax, tmp_path / "curves")


def test_dependence_legend_ranks_at_the_mark_and_names_the_missing(make_results, ax):
    results = make_results(failing=[("one", "a")])
    assert plots.plot_dependence(results, family="binomial", at=4, ax=ax) is ax
    rest = results.select(learners=["b", "c"])
    losses = 100 * dependence_ranking(rest, family="binomial", at=4)["loss"]
    assert legend_texts(ax) == [f"1) b: {losses['b']:.2f}", f"2) c: {losses['c']:.2f}", "a (missing)"]
    np.testing.assert_allclose(ax.lines[2].get_ydata(), 100 * dependence_curves(rest, family="binomial")["c"])
    assert ax.get_legend().legend_handles[1].get_color() == ax.lines[2].get_color()


def test_ratio_curves(make_results, ax):
    results = make_results(datasets=["one", "two"])
    plots.plot_ratios(results, "a", "c", at=1, ax=ax)
    ratios = loss_ratios(results, "a", "c")["two"]
    np.testing.assert_allclose(ax.lines[1].get_ydata(), ratios)
    assert legend_texts(ax)[1] == f"two: {ratios.iloc[0]:.3f}"
    assert ax.texts[0].get_text() == "↑ a is better"


def test_tied_learners_get_a_visible_bar():
    (bar,) = [line for line in wb.friedman([[1, 1]] * 3, True).plot().lines if line.get_gid() == "group"]
    assert bar.get_marker() == "_"


def test_bars_span_the_groups(ax):
    test = wb.friedman(pd.DataFrame([[1, 2, 3, 4]] * 12), True)
    bars = [tuple(line.get_xdata()) for line in test.plot(ax=ax).lines if line.get_gid() == "group"]
    assert bars == [(1, 2), (2, 3), (3, 4)]


def test_trajectories_mark_each_doubling(ax):
    line = plots.plot_trajectories(trajectories(["a"]), ax=ax).lines[0]
    np.testing.assert_allclose(line.get_ydata()[line.get_markevery()], 100 / np.array([1, 2, 4, 8, 16]))


def test_tradeoff_front_holds_the_unbeaten_learners(make_results, ax):
    results = make_results(learners=list("abcdefg"))
    points = list(
        zip(results.table("fit_time").iloc[0], 100 * results.table("micro_f1").iloc[0], strict=True)
    )
    unbeaten = sorted(p for p in points if not any(q[0] < p[0] and q[1] > p[1] for q in points))
    assert len(unbeaten) < len(points)
    np.testing.assert_allclose(
        plots.plot_tradeoff(results, "micro_f1", ax=ax).lines[-1].get_xydata(), unbeaten
    )


def test_scores_show_folds_means_and_gaps(make_results, ax):
    results = make_results(failing=[("one", "c")])
    mean, folds, *_ = plots.plot_scores(results, ax=ax).lines
    np.testing.assert_allclose(folds.get_xdata(), 100 * results.values("hamming_loss", "one", "a"))
    np.testing.assert_allclose(mean.get_xdata(), folds.get_xdata().mean())
    assert [(text.get_text(), text.get_position()[1]) for text in ax.texts] == [("missing", 2)]


Y = [[0, 1, 0], [1, 1, 0], [np.nan, 1, 0], [0, 1, 0], [1, 0, 0]]


def test_label_frequencies_and_imbalance(ax):
    plots.plot_label_frequencies(labelled(Y, "abc"), ax=ax)
    assert [bar.get_height() for bar in ax.patches] == [4, 2, 0]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["b", "a", "c"]
    assert ax.figure.axes[1].lines[0].get_ydata().tolist() == [1, 2]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("count", [[4, 1], [1, 2]]),
        ("conditional", [[100, 100 / 3], [50, 100]]),
        ("correlation", pd.DataFrame(Y)[[1, 0]].corr()),
    ],
)
def test_cooccurrence_counts_known_pairs(ax, kind, expected):
    plots.plot_label_cooccurrence(labelled(Y, "abc"), kind, max_labels=2, ax=ax)
    np.testing.assert_allclose(ax.images[0].get_array(), expected)


def test_series_differ_without_colour():
    looks = [style.series_style(position) for position in range(44)]
    assert len({(look["marker"], look["linestyle"]) for look in looks}) == 44


LONG = [f"BOOMER (example-wise logistic loss, l2={l2}, head=single-label)" for l2 in range(9)] + ["x" * 70]


@pytest.mark.slow
@pytest.mark.parametrize("name", [*DRAWINGS, "wilcoxon", "pairwise"])
def test_long_names_are_whole_apart_and_inside_the_figure(make_results, name):
    results = make_results(LONG, ["a long name for a dataset, as files have them", "b", "c"])
    draw = DRAWINGS | {
        "wilcoxon": lambda r: r.plot_ranks(test="wilcoxon"),
        "pairwise": lambda r: r.plot_pairwise(),
        "frequencies": lambda r: plots.plot_label_frequencies(labelled(np.eye(10), LONG)),
        "cooccurrence": lambda r: plots.plot_label_cooccurrence(labelled(np.eye(10), LONG)),
    }
    figure = np.ravel(draw[name](results))[0].figure
    figure.draw_without_rendering()
    texts = [t for t in figure.findobj(Text) if t.get_visible() and re.search("BOOMER|xxx", t.get_text())]
    written = "".join("".join(text.get_text().split()) for text in texts)
    assert all("".join(name.split()) in written for name in (LONG[0], LONG[3]))
    boxes, page = [text.get_window_extent() for text in texts], figure.bbox.padded(1)
    assert all(page.contains(*box.min) and page.contains(*box.max) for box in boxes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    pyplot.close(figure)


@pytest.mark.slow
def test_tests_load_no_matplotlib_and_own_axes_need_no_pyplot():
    script = """
import sys, workbench as wb
test = wb.friedman([[1, 2], [2, 1]], True)
assert "matplotlib" not in sys.modules
from matplotlib.figure import Figure
test.plot(ax=Figure().add_subplot())
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-P", "-c", script], check=True)
