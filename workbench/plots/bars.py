"""Horizontal bars with a name each, drawn from plain numbers."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from workbench.common.listing import counted
from workbench.plots import style


def draw_waterfall(default: float, parts: pd.Series, max_features: int, ax: Axes | None) -> Axes:
    """Draw the steps from the default rule's score over the features' `parts` to their sum."""
    style.check_count(max_features, "max_features")
    parts = parts[parts != 0].sort_values(key=abs, ascending=False, kind="stable")
    shown, rest = parts.iloc[:max_features], parts.iloc[max_features:]
    if len(rest):
        shown = pd.concat([shown, pd.Series({counted(len(rest), "other feature"): rest.sum()})])
    names, steps = ["Default rule", *shown.index], np.append(default, shown)
    ends, rows = steps.cumsum(), np.arange(len(steps) + 1)
    names = style.plain_names([*names, "Score"], 40)
    ax = style.axes(ax, 7.5, 1.2 + style.row_height(names, 0.3) * len(rows))
    colours = [style.GREY, *np.where(steps[1:] > 0, *style.COLOURS[:2]), style.GREY]
    widths, starts = np.append(steps, ends[-1]), np.append(ends - steps, 0)
    ax.barh(rows, widths, 0.66, left=starts, color=colours)
    ax.vlines(ends, rows[:-1] + 0.33, rows[1:] - 0.33, color=style.GREY, linewidth=0.8)
    for row, width, start in zip(rows, widths, starts, strict=True):
        place = max(start, start + width), row
        text = ax.annotate(
            f"{width:+.2f}", place, (4, 0), textcoords="offset points", va="center", size="small"
        )
        text.set_bbox({"facecolor": ax.get_facecolor(), "linewidth": 0, "pad": 1})
    ax.axvline(0, color="black", linewidth=0.8, zorder=0.9)
    ax.use_sticky_edges = False
    ax.margins(x=0.12)
    name_rows(ax, names)
    ax.set_xlabel("Score")
    return ax


def name_rows(ax: Axes, names: list[str]) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    style.frame(ax, "x")
