"""The thesis's figures that `workbench.plots` has no general form of. matplotlib loads on first use."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SPARSITY_GROUPS = {"low (under 30%)": 0, "medium": 30, "high (80% and more)": 80}


def panels(rows: int, columns: int, width: float = 5.5, height: float = 3.6) -> tuple["Figure", list["Axes"]]:
    """Return a figure and its axes, row by row, each of this size in inches."""
    from matplotlib import pyplot

    from workbench.plots.style import new_figure

    figure = new_figure(columns * width, rows * height)
    pyplot.close(figure)  # a notebook shows the returned figure, and pyplot would show it a second time
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def drop_legend(ax: "Axes") -> None:
    if legend := ax.get_legend():
        legend.remove()


def draw_curves(ax: "Axes", curves: pd.DataFrame, **labels: Any) -> None:
    """Draw each column against the index."""
    from workbench.plots import style

    for position, (name, values) in enumerate(curves.items()):
        every = max(1, len(curves) // 12)
        ax.plot(curves.index, values, label=name, markevery=every, **style.series_style(position))
    style.frame(ax)
    ax.set(**labels)
    if curves.shape[1] > 1:
        ax.legend(fontsize="small")


def draw_points(
    ax: "Axes",
    groups: Mapping[str, pd.DataFrame],
    neutral: float,
    log: Literal["x", "y", "xy"],
    **labels: Any,
) -> None:
    """Draw the two columns of each group against each other, with a line at the y of no change."""
    from workbench.plots import style

    for position, (name, points) in enumerate(groups.items()):
        if len(points):
            ax.plot(*points.to_numpy(float).T, label=name, alpha=0.85, **style.marker_style(position, 7))
    ax.axhline(neutral, color="black", linewidth=1)
    points = pd.concat(groups.values()).to_numpy(float)
    for axis, column in ((ax.xaxis, 0), (ax.yaxis, 1)):
        if "xy"[column] in log:
            style.log_scale(ax, axis, [*points[:, column], *[neutral] * column])
            if np.ptp(np.log10([*points[:, column], *[neutral] * column])) < 0.5:
                (ax.set_yscale if column else ax.set_xscale)("linear")  # a logarithmic axis would lack ticks
    style.frame(ax)
    ax.set(**labels)
    if len(groups) > 1:
        ax.legend(fontsize="small")


def by_sparsity(speedups: pd.Series, sparsity: pd.Series) -> dict[str, pd.DataFrame]:
    """Pair feature sparsities with speed-ups, in the three groups of Figures 7.12 and 7.13."""
    points = pd.concat([sparsity, speedups], axis="columns", keys=["sparsity", "speed-up"]).dropna()
    group = pd.cut(points.sparsity, [*SPARSITY_GROUPS.values(), 101], right=False, labels=[*SPARSITY_GROUPS])
    return {name: points[group == name] for name in SPARSITY_GROUPS}


def draw_map(ax: "Axes", values: pd.DataFrame, title: str, colours: str, marks: Any = ()) -> None:
    """Draw a matrix as in Figures 5.1 to 5.4, with a cross on each (row, column) of `marks`."""
    image = ax.imshow(values.to_numpy(float), cmap=colours, origin="lower", aspect="auto")
    ax.figure.colorbar(image, ax=ax)
    for set_ticks, keys in ((ax.set_xticks, values.columns), (ax.set_yticks, values.index)):
        step = -(-len(keys) // 7)
        set_ticks(range(len(keys))[::step], [f"{key:g}" for key in keys[::step]], fontsize="small")
    for row, column in marks:
        place = values.columns.get_loc(column), values.index.get_loc(row)
        ax.plot(*place, "P", color="#D55E00", markeredgecolor="white", markersize=9)
    ax.set(xlabel=values.columns.name, ylabel=values.index.name)
    ax.set_title(title, fontsize="medium")
