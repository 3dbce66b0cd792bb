"""Scores side by side, and against what they cost."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from workbench.evaluation.fold_table import FoldTable, chosen_measures, one_dataset
from workbench.evaluation.quantities import Quantity, Wanted, quantity
from workbench.evaluation.significance import FriedmanTest, WilcoxonTest, mean_ranks
from workbench.plots import style


def plot_scores(
    results: FoldTable, measure: Wanted = "hamming_loss", dataset: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the learners' scores in one measure.

    For one dataset there is a row per learner, with its folds and their mean. For several there is a row
    per dataset, with each learner's mean. A value that lacks folds is marked as missing.
    """
    if dataset is not None:
        results = results.select(datasets=[one_dataset(results, dataset)])
    ax = style.axes(ax, 4.5 + _names_width(results) + _legend_width(results), _panel_height(results))
    handles = _draw_scores(ax, results, measure)
    ax.set_xlabel(style.axis_title(quantity(measure)))
    if len(results.datasets) == 1:
        ax.set_title(style.plain(results.datasets[0]))
    else:
        style.legend(ax, handles, style.learner_names(results))
    return ax


def plot_overview(
    results: FoldTable, measures: Wanted | Iterable[Wanted] | None = None, figure: Figure | None = None
) -> np.ndarray:
    """Draw a panel of `plot_scores` per measure, by default the main ones and the fit time.

    Returns the array of axes. A `figure` that you pass is resized to fit them.
    """
    wanted = chosen_measures(results, measures)
    if measures is None and any(fold.fit_time is not None for fold in results.folds()):
        wanted.append("fit_time")
    n_columns = min(3, len(wanted))
    n_rows = -(-len(wanted) // n_columns)
    size = (
        _names_width(results) + 2.9 * n_columns + _legend_width(results),
        0.3 + n_rows * _panel_height(results),
    )
    figure = figure or style.new_figure(*size)
    figure.set_size_inches(size)
    figure.set_layout_engine("constrained", wspace=0.05, hspace=0.08)
    panels = np.array([figure.add_subplot(n_rows, n_columns, place + 1) for place in range(len(wanted))])
    for place, (ax, measure) in enumerate(zip(panels, wanted, strict=True)):
        handles, shown = _draw_scores(ax, results, measure, named=place % n_columns == 0), quantity(measure)
        ax.set_title(style.plain(shown.heading, 36), fontsize="medium")
        ax.set_xlabel("← better" if shown.lower_is_better else "better →", color=style.GREY, fontsize="small")
    if len(results.datasets) == 1:
        figure.suptitle(f"{style.plain(results.datasets[0])}: each fold, and the mean")
    else:
        style.legend(panels[n_columns - 1], handles, style.learner_names(results))
    return panels


def plot_tradeoff(
    results: FoldTable,
    measure: Wanted = "hamming_loss",
    dataset: str | None = None,
    cost: str = "fit_time",
    ax: Axes | None = None,
) -> Axes:
    """Draw a measure against a cost, and join the learners that no other beats in both.

    Over several datasets, the mean rank stands against the geometric mean of the cost. `cost` is
    "fit_time", "predict_time", "n_rules", "n_conditions" or "model_bytes".
    """
    if dataset is not None:
        results = results.select(datasets=[one_dataset(results, dataset)])
    points, shown, datasets = _tradeoff_points(results, measure, cost)
    handles, labels = [], style.learner_names(results)
    ax = style.axes_with_legend(ax, labels)
    for position, point in enumerate(points.reindex(results.learners).to_numpy()):
        handles += ax.plot(*point, zorder=3, **style.marker_style(position, 8))
        if np.isnan(point).any():
            labels[position] += " (missing)"
    ordered = points.sort_values(["cost", "score"], ascending=[True, shown.lower_is_better])
    best_so_far = ordered["score"].cummin() if shown.lower_is_better else ordered["score"].cummax()
    front = ordered[~best_so_far.duplicated()]
    ax.step(front["cost"], front["score"], where="post", color=style.GREY, linewidth=0.9, linestyle=":")
    if 0 < 4 * points["cost"].min() < points["cost"].max():
        style.log_scale(ax, ax.xaxis, points["cost"])
    style.frame(ax)
    style.legend(ax, handles, labels)
    ax.margins(0.08)
    several = len(datasets) > 1
    ax.set_title(style.plain(f"{len(datasets)} datasets" if several else datasets[0], 40))
    ax.set_xlabel(quantity(cost).heading + (", geometric mean" if several else ""))
    ax.set_ylabel(style.axis_title(shown))
    return ax


def plot_critical_difference(
    test: FriedmanTest | WilcoxonTest, alpha: float = 0.05, ax: Axes | None = None
) -> Axes:
    """Draw learners at their mean ranks, with a bar across each group that cannot be told apart.

    For a Friedman test that is not significant itself, one bar joins all learners.
    """
    return test.plot(alpha, ax)


def _tradeoff_points(
    results: FoldTable, measure: Wanted, cost: str
) -> tuple[pd.DataFrame, Quantity, list[str]]:
    if has_cost := results.table(cost, strict=False).dropna(axis="columns", how="all").columns.tolist():
        results = results.select(learners=has_cost)  # which also drops the datasets that are only reported
    scores, costs = results.table(measure, strict=False), results.table(cost, strict=False)
    shown, complete = quantity(measure), scores.notna().all() & costs.notna().all()
    if not complete.any():
        raise ValueError(f"No learner has both {shown.name} and {cost} on every fold.")
    scores, costs = scores.loc[:, complete], costs.loc[:, complete]
    points = pd.DataFrame({"cost": (costs ** (1 / len(costs))).prod(), "score": scores.iloc[0] * shown.scale})
    if len(scores) == 1:
        return points, shown, results.datasets
    points["score"] = mean_ranks(scores, shown.lower_is_better)
    return points, Quantity("mean_rank", f"{shown.title}: mean rank"), results.datasets


def _draw_scores(ax: Axes, results: FoldTable, measure: Wanted, named: bool = True) -> list[Line2D]:
    means, shown = results.table(measure, strict=False), quantity(measure)
    single, n_learners = len(results.datasets) == 1, len(results.learners)
    handles = []
    for position, (learner, values) in enumerate(means.items()):
        offset = 0.7 * ((position + 0.5) / n_learners - 0.5)
        rows = np.array([position]) if single else np.arange(len(values)) + offset
        look = style.marker_style(position, 7 if single else 5.5)
        handles += ax.plot(values * shown.scale, rows, zorder=3, **look)
        # Over several datasets, only a failure is worth a word in each row.
        for row in rows[values.isna() & (single or bool(results.select(learners=learner).problems()))]:
            at_edge = ax.get_yaxis_transform()
            ax.text(0.01, row, "missing", va="center", size="x-small", color=look["color"], transform=at_edge)
        if single and values.notna().all() and learner not in results.reported:
            folds = results.values(measure, results.datasets[0], learner) * shown.scale
            ax.plot(folds, np.full(len(folds), position), "|", color="#999999", markersize=7)
    names = _row_names(results)
    ax.set_yticks(range(len(names) * named), names * named)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    stripes = [[(0, r - 0.5), (1, r - 0.5), (1, r + 0.5), (0, r + 0.5)] for r in range(0, len(names), 2)]
    look = {"color": "#F4F4F4", "linewidth": 0, "zorder": 0, "transform": ax.get_yaxis_transform()}
    ax.add_collection(PolyCollection(stripes, **look), autolim=False)
    if shown.unit != "%" and 0 < 20 * means.min(axis=None) < means.max(axis=None):
        style.log_scale(ax, ax.xaxis, means.to_numpy().ravel())
    style.frame(ax, "x")
    return handles


def _legend_width(results: FoldTable) -> float:
    return style.legend_width(style.learner_names(results)) if len(results.datasets) > 1 else 0


def _row_names(results: FoldTable) -> list[str]:
    return style.plain_names(results.datasets) if len(results.datasets) > 1 else style.learner_names(results)


def _names_width(results: FoldTable) -> float:
    return max(2, 0.5 + style.text_width(_row_names(results)))


def _panel_height(results: FoldTable) -> float:
    names = _row_names(results)
    if len(results.datasets) == 1:
        return 1.1 + style.row_height(names) * len(names)
    row = style.row_height(names, min(0.15 + 0.05 * len(results.learners), 0.8))
    return 1.1 + max(len(names) * row, style.legend_height(style.learner_names(results)))
