"""The critical-difference diagram."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from workbench.evaluation.significance.statements import rank_text
from workbench.plots import style

_BAR_SPACING = 0.4  # in rows of text


def draw_diagram(
    mean_ranks: pd.Series,
    groups: list[list[str]],
    distance: float,
    alpha: float,
    caption: list[str],
    ax: Axes | None,
) -> Axes:
    """Draw learners at their mean ranks, with a bar across each group that cannot be told apart."""
    bars, first_row, depth = _layout(mean_ranks, groups)
    ax = style.axes(ax, *diagram_size(mean_ranks, groups))
    _draw_learners(ax, mean_ranks, first_row)
    for level, group in enumerate(bars, 1):
        ends = [group.min(), group.max()]
        look = {"color": "black", "linewidth": 3.5, "clip_on": False, "gid": "group"}
        if ends[0] == ends[1]:  # tied learners would get a bar without length
            look |= {"marker": "_", "markersize": 8, "markeredgewidth": 3.5}
        ax.plot(ends, [_BAR_SPACING * level + 0.1] * 2, **look)
    _draw_scale(ax, len(mean_ranks), distance, alpha)
    ax.set_ylim(depth, 0)
    ax.set_xlabel("\n".join(style.plain(line, 90) for line in caption))
    return ax


def diagram_size(mean_ranks: pd.Series, groups: list[list[str]]) -> tuple[float, float]:
    """Return the width and height in inches at which the diagram's names do not overlap."""
    _, _, depth = _layout(mean_ranks, groups)
    return 6 + 2 * style.text_width(style.plain_names(mean_ranks.index)), 1.3 + 0.25 * depth


def _layout(mean_ranks: pd.Series, groups: list[list[str]]) -> tuple[list[pd.Series], float, float]:
    """Return the mean ranks under each bar, the row of the first name, and the total number of rows."""
    bars = [mean_ranks.loc[group] for group in groups if len(group) > 1]
    first_row = _BAR_SPACING * len(bars) + 0.9
    return bars, first_row, first_row + (len(mean_ranks) + 1) // 2 - 0.5


def _draw_learners(ax: Axes, mean_ranks: pd.Series, first_row: float) -> None:
    """The better half is named on the left and the rest on the right, so that no lines cross."""
    means, n_learners = mean_ranks.to_numpy(), len(mean_ranks)
    names = style.plain_names(mean_ranks.index)
    for place, learner in enumerate(np.argsort(means, kind="stable")):
        left, rank = 2 * place < n_learners, means[learner]
        row, edge = (first_row + place, 1) if left else (first_row + n_learners - 1 - place, n_learners)
        ax.plot([rank, rank, edge], [0, row, row], color=style.GREY, linewidth=0.9, clip_on=False)
        ax.plot(rank, 0, "o", color=style.COLOURS[0], markersize=4.5, clip_on=False, zorder=3)
        ax.annotate(
            f"{names[learner]}  {rank_text(rank)}" if left else f"{rank_text(rank)}  {names[learner]}",
            (edge, row),
            xytext=(-5 if left else 5, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
            annotation_clip=False,
        )


def _draw_scale(ax: Axes, n_learners: int, distance: float, alpha: float) -> None:
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.set_yticks([])
    ax.xaxis.tick_top()
    ticks = MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]).tick_values(1, n_learners)
    ax.set_xticks([1, *(tick for tick in ticks if 1 < tick <= n_learners)])
    ax.set_xlim(1, n_learners)
    # With few datasets the distance can exceed the whole axis, and its ruler then ends in an arrow.
    fits = distance <= n_learners - 1
    above = ax.get_xaxis_transform() + ScaledTranslation(0, 0.35, ax.figure.dpi_scale_trans)
    ends = [1, min(1 + distance, n_learners)]
    ax.plot(ends, [1, 1], "|-" if fits else "-", color="black", transform=above, clip_on=False)
    if not fits:
        ax.plot(n_learners, 1, ">", color="black", transform=above, clip_on=False)
    ax.set_title(
        f"Critical distance {distance:.3f} at α = {alpha:g}", loc="left", fontsize="medium", y=1, pad=33
    )
