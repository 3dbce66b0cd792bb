"""Curves: dependence-aware losses (Figures 6.3 to 6.6), and losses by number of rules (Figure 6.2)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from workbench.common.listing import counted
from workbench.evaluation.dependence import (
    Family,
    dependence_curves,
    dependence_ranking,
    learners_with_curves,
    loss_ratios,
)
from workbench.evaluation.fold_table import FoldTable, one_dataset
from workbench.evaluation.quantities import Wanted, quantity
from workbench.measures.owa import On
from workbench.plots import style

_SYMBOLS = {"polynomial": "α", "binomial": "k"}
_HELD_OUT = "Held-out, ± one\nstandard error"


def plot_dependence(
    results: FoldTable,
    dataset: str | None = None,
    family: Family = "polynomial",
    at: float | None = None,
    on: On = "predictions",
    ax: Axes | None = None,
) -> Axes:
    """Draw each learner's loss as alpha or k grows. A flatter curve means more awareness of dependence.

    With `at`, that value of alpha or k is marked, and the legend becomes the ranking there. The other
    parameters are those of `dependence_curves`. A learner that lacks folds is only named in the legend.
    """
    dataset = one_dataset(results, dataset)
    # With no learner to draw, all are passed on, so that the error says what they lack.
    drawn = results.select([dataset], learners_with_curves(results, dataset, on) or None)
    curves = 100 * dependence_curves(drawn, dataset, family, on=on).reindex(columns=results.learners)
    names = dict(zip(results.learners, style.learner_names(results), strict=True))
    labels, heading = {name: names[name] for name in drawn.learners}, None
    if at is not None:
        ranking = dependence_ranking(drawn, dataset, family, at, on).itertuples()
        labels = {name: f"{rank:g}) {names[name]}: {100 * loss:.2f}" for name, rank, loss in ranking}
        heading = f"Ranking at {_SYMBOLS[family]} = {at:.4g}"
    labels |= {name: f"{names[name]} (missing)" for name in names if name not in labels}
    ax = style.axes_with_legend(ax, list(labels.values()))
    lines = dict(zip(curves.columns, draw_curves(ax, curves, family, at), strict=True))
    style.legend(ax, [lines[name] for name in labels], list(labels.values()), heading)
    ax.set_ylabel(style.plain(f"{family.capitalize()} loss{'' if on == 'predictions' else f' of {on}'} (%)"))
    ax.set_title(style.plain(dataset, 40))
    return ax


def plot_ratios(
    results: FoldTable,
    first: str,
    second: str,
    family: Family = "polynomial",
    at: float | None = None,
    on: On = "predictions",
    ax: Axes | None = None,
) -> Axes:
    """Draw loss(second) / loss(first) as alpha or k grows, a curve per dataset. Above 1, `first` is better.

    With `at`, that value of alpha or k is marked, and the legend gives the ratios there.
    """
    ratios = loss_ratios(results, first, second, family, on=on)
    names = style.plain_names(ratios.columns)
    if at is not None:
        there = loss_ratios(results, first, second, family, [at], on).iloc[0]
        labels = [name if np.isnan(r) else f"{name}: {r:.3f}" for name, r in zip(names, there, strict=True)]
    else:
        endless = np.isinf(ratios).any()
        labels = [f"{name} (infinite)" if off else name for name, off in zip(names, endless, strict=True)]
    ax = style.axes_with_legend(ax, labels)
    lines = draw_curves(ax, ratios, family, at)
    ax.axhline(1, color="black", linewidth=1)
    style.legend(ax, lines, labels, None if at is None else f"Ratio at {_SYMBOLS[family]} = {at:.4g}")

    ours, theirs = style.plain_names([first, second], 40)
    ax.set_ylabel(f"Ratio of {family} losses")
    ax.set_title(style.plain(f"{second} / {first}", 52), fontsize="medium")
    low, high = ax.get_ylim()
    room = 0.08 * (high - low) * (1 + max(ours.count("\n"), theirs.count("\n")))  # for the two remarks
    ax.set_ylim(low - room, high + room)
    for height, align, text in ((0.99, "top", f"↑ {ours}"), (0.01, "bottom", f"↓ {theirs}")):
        ax.text(
            0.99, height, f"{text} is better", ha="right", va=align, color=style.GREY, transform=ax.transAxes
        )
    return ax


def plot_trajectories(
    trajectories: pd.DataFrame,
    x: Wanted = "hamming_loss",
    y: Wanted = "subset_01_loss",
    optimum: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the path of two measures as rules are added, a curve per learner.

    Parameters
    ----------
    trajectories : DataFrame
        With the columns `learner`, `n_rules` and one per measure, as from `loss_trajectories`.
    x, y : str or Measure
        What each axis shows. With `x="n_rules"` this is an ordinary learning curve.
    optimum : (float, float), optional
        The Bayes-optimal values of `x` and `y`, as fractions, to be marked.
    ax : Axes, optional
    """
    across, up = quantity(x), quantity(y)
    if missing := {"learner", "n_rules", across.name, up.name} - set(trajectories.columns):
        raise ValueError(f"The trajectories lack the columns {sorted(missing)}.")
    paths = dict(list(trajectories.groupby("learner", sort=False)))
    lines, labels = [], style.plain_names(paths)
    ax = style.axes_with_legend(ax, [*labels, "Bayes-optimal"])
    for position, path in enumerate(paths.values()):
        means = path.groupby("n_rules")[list({across.name, up.name})].mean()
        xs, ys = means[across.name] * across.scale, means[up.name] * up.scale
        look = style.series_style(position)
        lines += ax.plot(
            xs, ys, markevery=_doublings(means.index.to_numpy()), markerfacecolor="white", **look
        )
        ax.plot(xs.iloc[-1], ys.iloc[-1], zorder=3, **style.marker_style(position, 8))
    if across.name == "n_rules":
        style.log_scale(ax, ax.xaxis, trajectories["n_rules"])
    if optimum is not None:
        point = optimum[0] * across.scale, optimum[1] * up.scale
        lines += ax.plot(*point, "+", color="black", markersize=16, markeredgewidth=1.5, zorder=4)
        labels.append("Bayes-optimal")
    style.frame(ax)
    if across.unit == up.unit == "%":
        _draw_isometrics(ax)
    style.legend(ax, lines, labels, "Open: 1, 2, 4, … rules\nFilled: the whole model")
    ax.set(xlabel=style.plain(across.heading), ylabel=style.plain(up.heading))
    return ax


def draw_size_curve(
    table: pd.DataFrame, measure: Wanted, suggested: int, ax: Axes | None = None, label: str = _HELD_OUT
) -> Axes:
    """Draw a `SizeCurve`'s table."""
    shown, chosen = quantity(measure), table.loc[suggested]
    size = f"{counted(int(chosen['n_rules']), 'rule')}, {counted(suggested, 'condition')}"
    labels = [label, "Training", f"Suggested:\n{size}"]
    ax = style.axes_with_legend(ax, labels)
    mean, error, training = (table[name] * shown.scale for name in ("held_out", "standard_error", "training"))
    ax.fill_between(table.index, mean - error, mean + error, color=style.COLOURS[0], alpha=0.18, linewidth=0)
    lines = ax.plot(table.index, mean, **style.series_style(0))
    lines += ax.plot(table.index, training, "--", color=style.GREY)
    lines += ax.plot(suggested, mean[suggested], zorder=3, **style.marker_style(1, 9))
    if table.index.max() > 300:
        ax.set_xscale("symlog", linthresh=10)  # which has room for 0
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.set_xlim(left=-0.5)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.frame(ax)
    style.legend(ax, lines, labels)
    ax.set(xlabel="Conditions", ylabel=style.axis_title(shown))
    return ax


def draw_curves(ax: Axes, curves: pd.DataFrame, family: Family, at: float | None) -> list[Line2D]:
    lines = []
    every = max(1, len(curves) // 8)
    for position, (_, values) in enumerate(curves.items()):
        # Staggered markers keep curves that coincide visible.
        marks = (3 * position % every, every)
        lines += ax.plot(curves.index, values, markevery=marks, **style.series_style(position))
    if family == "polynomial" or curves.index.max() > 30:
        style.log_scale(ax, ax.xaxis, curves.index)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if at is not None:
        ax.axvline(at, color=style.GREY, linewidth=1.2)
    style.frame(ax)
    ax.set_xlabel(f"{_SYMBOLS[family]}, from Hamming loss to subset 0/1 loss")
    return lines


def _doublings(n_rules: np.ndarray) -> list[int]:
    """Return the position of the first stage at or after 1, 2, 4, ... rules."""
    return np.unique(np.floor(np.log2(np.maximum(n_rules, 1))), return_index=True)[1].tolist()


def _draw_isometrics(ax: Axes) -> None:
    """Along these lines both measures change by the same number of points."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    ax.grid(False)
    for offset in np.linspace(bottom - right, top - left, 14):
        ax.plot([left, right], [left + offset, right + offset], color="#E3E3E3", linewidth=0.7, zorder=0)
    ax.set(xlim=(left, right), ylim=(bottom, top))
