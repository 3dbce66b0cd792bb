"""Learners two at a time: the matrix of all pairs, and the Bayesian posterior of one."""

import numpy as np
from matplotlib.axes import Axes

from workbench.common.listing import keys_for
from workbench.evaluation.fold_table import FoldTable
from workbench.evaluation.quantities import Wanted, quantity
from workbench.evaluation.significance.pairwise import wilcoxon
from workbench.evaluation.significance.statements import in_sentence
from workbench.plots import style

_CELL_WIDTH, _CELL_HEIGHT = 0.66, 0.52  # inches
_HEADING_LETTERS = 8
_CORNERS = np.array([[0, 0], [0.5, np.sqrt(0.75)], [1, 0]])


def plot_pairwise(
    results: FoldTable, measure: Wanted = "hamming_loss", alpha: float = 0.05, ax: Axes | None = None
) -> Axes:
    """Draw each learner against each: the mean difference, wins, ties and losses, and Holm's p-value.

    The learners stand in the order of their mean ranks. Blue favours the row, and significant cells are bold.
    """
    shown, test = quantity(measure), wilcoxon(results.table(measure))
    texts, differences, significant = test.matrix(shown, alpha)
    labels = test.scope.labels(test.order)
    rows = columns = style.plain_names(labels)
    if max(map(len, labels)) > _HEADING_LETTERS:
        columns = keys_for(len(labels))
        rows = style.plain_names(f"{key}: {label}" for key, label in zip(columns, labels, strict=True))
    cell = max(_CELL_WIDTH, 0.1 + style.text_width(texts.ravel().tolist()))
    width = max(cell * len(rows), 3.2)
    content = f"Mean difference in {in_sentence(shown.heading)}, wins/ties/losses, and p."
    below = style.caption(
        [f"{content} {test.matrix_caption(shown, alpha)}", *test.scope.left_out], width / 0.85
    )
    height = style.row_height(rows, _CELL_HEIGHT) * len(rows)
    ax = style.axes(ax, 0.4 + style.text_width(rows) + width, 0.4 + height + style.text_height(below))
    limit = 2 * np.nanmax(np.abs(differences)) or 1  # pale enough for black text
    leads = -differences if shown.lower_is_better else differences
    ax.pcolormesh(leads, cmap="RdBu", vmin=-limit, vmax=limit, edgecolors="white", linewidth=1)
    for row, column in np.argwhere(~np.isnan(differences)):
        look = {"size": "small", "weight": "bold" if significant[row, column] else "normal"}
        text = "\n".join(style.plain_names(texts[:, row, column]))
        ax.text(column + 0.5, row + 0.5, text, look, ha="center", va="center")
    middles = np.arange(len(rows)) + 0.5
    ax.set_xticks(middles, columns)
    ax.set_yticks(middles, rows)
    ax.invert_yaxis()
    ax.xaxis.tick_top()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_xlabel(below, size="small")
    return ax


def draw_posterior(
    samples: np.ndarray, outcomes: list[tuple[str, float]], caption: list[str], ax: Axes | None
) -> Axes:
    """Draw the density of three chances that sum to 1, with each outcome and its probability at a corner."""
    texts = [f"{style.plain(outcome, 26)}\n{chance:.3f}" for outcome, chance in outcomes]
    below, room = style.caption(caption, 4.8), max(map(style.text_height, texts))
    ax = style.axes(ax, 5, 4.3 + room + style.text_height(below))
    ax.hexbin(*(samples @ _CORNERS).T, gridsize=60, extent=(0, 1, 0, 1), mincnt=1, bins="log", cmap="Blues")
    ax.plot(*_CORNERS[[0, 1, 2, 0]].T, color="black", linewidth=1)
    for middle in (_CORNERS + np.roll(_CORNERS, 1, axis=0)) / 2:  # where the largest chance changes
        ax.plot(*np.transpose([middle, _CORNERS.mean(axis=0)]), ":", color=style.GREY, linewidth=1)
    ax.text(0, -0.03, texts[0], ha="left", va="top")
    ax.text(0.5, _CORNERS[1, 1] + 0.02, texts[1], ha="center", va="bottom")
    ax.text(1, -0.03, texts[2], ha="right", va="top")
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.06 - room / 4.2, 0.98), xticks=[], yticks=[], aspect="equal")
    ax.spines[:].set_visible(False)
    ax.set_xlabel(below)
    return ax
