"""The critical-difference diagram."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from workbench.evaluation.scope import Scope
from workbench.evaluation.significance.statements import rank_text
from workbench.plots import style

_BAR_SPACING = 0.1  # inches, as are all heights here
_AXIS_WIDTH = 3.2


def draw_diagram(
    mean_ranks: pd.Series,
    groups: list[list[str]],
    scope: Scope,
    title: str,
    caption: list[str],
    ax: Axes | None,
    distance: float | None = None,
    pairs: Sequence[list[str]] = (),
) -> Axes:
    """Draw learners at their mean ranks, with a bar across each group that cannot be told apart."""
    bars = [mean_ranks.loc[group] for group in groups if len(group) > 1]
    names = style.plain_names(scope.labels(mean_ranks.index), 26)
    row = style.row_height(names)
    rows = _BAR_SPACING * (len(bars) + len(pairs) + 1) + row * (np.arange((len(names) + 1) // 2) + 0.5)
    width, depth = _AXIS_WIDTH + 2 * (0.55 + style.text_width(names)), rows[-1] + row / 2
    below = style.caption([*caption, *scope.left_out], width - 0.4)
    ax = style.axes(ax, width, (0.65 if distance is None else 0.85) + depth + style.text_height(below))
    _draw_learners(ax, mean_ranks.to_numpy(), names, rows)
    for level, group in enumerate(bars, 1):
        ends = [group.min(), group.max()]
        look: dict[str, Any] = {"color": "black", "linewidth": 3.5, "clip_on": False, "gid": "group"}
        if ends[1] - ends[0] < 0.02 * len(names):  # the bar would have no visible length
            look |= {"marker": "_", "markersize": 8, "markeredgewidth": 3.5}
        ax.plot(ends, [_BAR_SPACING * level + 0.03] * 2, **look)
    for level, span in enumerate(sorted(sorted(mean_ranks.loc[pair]) for pair in pairs), len(bars) + 1):
        ax.plot(span, [_BAR_SPACING * level + 0.03] * 2, "k.:", linewidth=1, clip_on=False, gid="pair")
    _draw_scale(ax, len(names), distance)
    ax.set_title(title, loc="left", fontsize="medium", y=1, pad=22 if distance is None else 33)
    ax.set_ylim(depth, 0)
    ax.set_xlabel(below)
    return ax


def _draw_learners(ax: Axes, means: np.ndarray, names: list[str], rows: np.ndarray) -> None:
    """The better half is named on the left and the rest on the right, so that no lines cross."""
    n_learners = len(means)
    ax.plot(means, np.zeros(n_learners), "o", color=style.COLOURS[0], markersize=4.5, clip_on=False, zorder=3)
    for place, learner in enumerate(np.argsort(means, kind="stable")):
        left, rank = 2 * place < n_learners, means[learner]
        row, edge = (rows[place], 1) if left else (rows[n_learners - 1 - place], n_learners)
        ax.plot([rank, rank, edge], [0, row, row], color=style.GREY, linewidth=0.9, clip_on=False)
        for text, offset in ((rank_text(rank), 4), (names[learner], 38 if n_learners > 9 else 32)):
            shift = ScaledTranslation((-offset if left else offset) / 72, 0, ax.figure.dpi_scale_trans)
            ax.text(
                edge, row, text, transform=ax.transData + shift, ha="right" if left else "left", va="center"
            )


def _draw_scale(ax: Axes, n_learners: int, distance: float | None) -> None:
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.set_yticks([])
    ax.xaxis.tick_top()
    ticks = MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]).tick_values(1, n_learners)
    ax.set_xticks([1, *(tick for tick in ticks if 1 < tick <= n_learners)])
    ax.set_xlim(1, n_learners)
    if distance is None:
        return
    # With few datasets the distance can exceed the whole axis, and its ruler then ends in an arrow.
    fits = distance <= n_learners - 1
    above = ax.get_xaxis_transform() + ScaledTranslation(0, 0.35, ax.figure.dpi_scale_trans)
    ends = [1, min(1 + distance, n_learners)]
    ax.plot(ends, [1, 1], "|-" if fits else "-", color="black", transform=above, clip_on=False)
    if not fits:
        ax.plot(n_learners, 1, ">", color="black", transform=above, clip_on=False)
