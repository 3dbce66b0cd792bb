"""How often labels occur, alone (Figure 3.1) and together."""

from typing import Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes

from workbench.data import Dataset
from workbench.plots import style

_MAX_NAMED = 60


def plot_label_frequencies(data: Dataset, ax: Axes | None = None) -> Axes:
    """Draw each label's number of examples in falling order, and its imbalance ratio (3.6) on a twin axis."""
    counts, order = _by_frequency(data)
    counts, places = counts[order], np.arange(1, len(order) + 1)
    named = len(order) <= _MAX_NAMED
    names = style.plain_names([data.label_names[label] for label in order], 40) if named else []
    width = max(7.0, 1.5 + style.row_height(names, 0.14) * len(names))
    ax = style.axes(ax, width, max(4.2, 3.2 + 0.85 * style.text_width(names)))
    colour = style.COLOURS[5]
    if named:
        ax.bar(places, counts, color=colour)
        ax.set_xticks(places, names, rotation=90, fontsize="small" if len(order) <= 30 else "x-small")
    else:
        ax.stairs(counts, np.arange(len(order) + 1) + 0.5, fill=True, color=colour)
        ax.set_xlabel("Labels, from the most to the least frequent")
    style.frame(ax, "y")
    ax.locator_params(axis="y", integer=True)
    ax.set(xlim=(0.3, len(order) + 0.7), ylabel="Examples (bars)", title=style.plain(data.name))

    twin, present = ax.twinx(), counts > 0
    twin.plot(
        places[present], counts[0] / counts[present], ".-" if named else "-", color="black", linewidth=1.2
    )
    twin.spines["top"].set_visible(False)
    twin.set(ylim=(0, None), ylabel="Imbalance ratio (line)")
    return ax


def plot_label_cooccurrence(
    data: Dataset,
    kind: Literal["conditional", "correlation", "count"] = "conditional",
    max_labels: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Draw how the most frequent labels go together. A pair counts on the examples where both are known.

    Parameters
    ----------
    data : Dataset
    kind : {"conditional", "correlation", "count"}, default="conditional"
        The share of the row's examples that also have the column's label, which reveals implications;
        the phi coefficient, which also reveals exclusions (dashes mark values below -0.1);
        or the number of examples with both.
    max_labels : int, default=30
        How many labels to show.
    ax : Axes, optional
    """
    style.check_count(max_labels, "max_labels")
    order = _by_frequency(data)[1][:max_labels]
    values, meaning, limits = _cooccurrence(data.Y[:, order], kind)
    named = len(order) <= _MAX_NAMED
    names = style.plain_names([data.label_names[label] for label in order], 40) if named else []
    side = style.matrix_side(names, 4 + 0.1 * min(len(order), _MAX_NAMED))
    ax = style.axes(ax, side + 1.2, side)
    colours = matplotlib.colormaps["PuOr" if kind == "correlation" else "Blues"].with_extremes(bad="#BBBBBB")
    style.draw_matrix(ax, values, style.plain(meaning), cmap=colours, vmin=limits[0], vmax=limits[1])
    if names:
        size = "small" if len(order) <= 20 else "x-small"
        ax.set_xticks(range(len(order)), names, rotation=90, fontsize=size)
        ax.set_yticks(range(len(order)), names, fontsize=size)
    n_labels = len(data.label_names)
    part = f": the {len(order)} most frequent of {n_labels} labels" if len(order) < n_labels else ""
    ax.set_title(style.plain(data.name + part, 50))
    return ax


def _by_frequency(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    counts = (data.Y == 1).sum(axis=0)
    return counts, np.argsort(-counts, kind="stable")


def _cooccurrence(Y: np.ndarray, kind: str) -> tuple[np.ndarray, str, tuple[float, float]]:
    """Return the matrix, what it means, and the range of its colours."""
    relevant, known = (Y == 1).astype(np.float64), (~np.isnan(Y)).astype(np.float64)
    both, rows, total = relevant.T @ relevant, relevant.T @ known, known.T @ known
    with np.errstate(invalid="ignore", divide="ignore"):
        if kind == "conditional":
            return 100 * both / rows, "Row's examples with the column's label (%)", (0, 100)
        if kind == "correlation":
            spread = rows * (total - rows)
            return (total * both - rows * rows.T) / np.sqrt(spread * spread.T), "Correlation", (-1, 1)
    if kind == "count":
        return both, "Examples with both labels", (0, max(both.max(), 1))
    raise ValueError(f"kind must be 'conditional', 'correlation' or 'count', not {kind!r}.")
