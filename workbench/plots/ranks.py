"""The critical-difference diagram."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from workbench.evaluation.significance import FriedmanTest
from workbench.evaluation.significance.statements import p_text, rank_text, regarding
from workbench.plots import style

_BAR_SPACING = 0.4  # in rows of text


def plot_critical_difference(test: FriedmanTest, alpha: float = 0.05, ax: Axes | None = None) -> Axes:
    """Draw learners at their mean ranks, with a bar across each group that cannot be told apart.

    One bar joins all learners if the Friedman test itself is not significant.
    """
    groups, first_row, depth = _layout(test, alpha)
    ax = style.axes(ax, *diagram_size(test, alpha))
    _draw_learners(ax, test, first_row)
    for level, group in enumerate(groups, 1):
        ends = [group.min(), group.max()]
        ax.plot(
            ends, [_BAR_SPACING * level + 0.1] * 2, color="black", linewidth=3.5, clip_on=False, gid="group"
        )
    _draw_scale(ax, len(test.mean_ranks), test.critical_distance(alpha), alpha)
    ax.set_ylim(depth, 0)
    outcome = "" if test.is_significant(alpha) else ", not significant"
    caption = f"Mean rank{regarding(test.title)} over {len(test.ranks)} datasets"
    ax.set_xlabel(f"{style.plain(caption, 90)}\nFriedman p = {p_text(test.p_value, alpha)}{outcome}")
    return ax


def diagram_size(test: FriedmanTest, alpha: float = 0.05) -> tuple[float, float]:
    """Return the width and height in inches at which the diagram's names do not overlap."""
    return 6 + 2 * style.text_width(style.plain_names(test.mean_ranks.index)), 1.3 + 0.25 * _layout(
        test, alpha
    )[2]


def _layout(test: FriedmanTest, alpha: float) -> tuple[list[pd.Series], float, float]:
    """Return the mean ranks under each bar, the row of the first name, and the total number of rows."""
    groups = [test.mean_ranks.loc[group] for group in test.groups(alpha) if len(group) > 1]
    first_row = _BAR_SPACING * len(groups) + 0.9
    return groups, first_row, first_row + (len(test.mean_ranks) + 1) // 2 - 0.5


def _draw_learners(ax: Axes, test: FriedmanTest, first_row: float) -> None:
    """The better half is named on the left and the rest on the right, so that no lines cross."""
    means, n_learners = test.mean_ranks.to_numpy(), len(test.mean_ranks)
    names = style.plain_names(test.mean_ranks.index)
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
