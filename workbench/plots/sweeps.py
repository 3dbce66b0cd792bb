"""A measure over one parameter, or over the size of the training set."""

from numbers import Real

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from workbench.evaluation.quantities import Wanted, quantity
from workbench.plots import style

_MOST_TICKS = 8


def plot_curve(
    table: pd.DataFrame, measure: Wanted, parameter: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw one dataset's rows of `Curve.table`: over `parameter`, or else over the training examples."""
    shown, curves = quantity(measure), dict(list(table.groupby("learner", sort=False)))
    if table["mean"].isna().all():
        raise ValueError(f"No learner has {shown.name} at any point of the curve.")
    gaps = [" (with gaps)" * bool(curve["mean"].isna().any()) for curve in curves.values()]
    labels = style.plain_names(name + gap for name, gap in zip(curves, gaps, strict=True))
    ax, lines = style.axes_with_legend(ax, labels), []
    column = "value" if parameter else "n_train"
    is_numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in table[column])
    for position, curve in enumerate(curves.values()):
        curve = curve.sort_values(column) if is_numeric else curve
        mean, deviation = (shown.scale * curve[name].to_numpy() for name in ("mean", "deviation"))
        look = style.series_style(position)
        if is_numeric:
            x = curve[column].to_numpy(np.float64)
            lines += ax.plot(x, mean, **look)
            ax.fill_between(x, mean - deviation, mean + deviation, color=look["color"], alpha=0.13, lw=0)
        else:  # nothing lies between such values, so no line joins them
            x = np.arange(len(curve)) + 0.4 * ((position + 0.5) / len(curves) - 0.5)
            lines.append(ax.errorbar(x, mean, deviation, **style.marker_style(position, 6)).lines[0])
            ax.set_xticks(range(len(curve)), style.plain_names(curve["value"], max(8, 60 // len(curve))))
            ax.set_xlim(-0.5, len(curve) - 0.5)
    if is_numeric:
        points = table["value"] if parameter else table.groupby("value")["n_train"].mean().dropna().round()
        _scale(ax, np.unique(points.to_numpy(np.float64)))
    style.frame(ax, "both" if is_numeric else "y")
    style.legend(ax, lines, labels, "Mean ± deviation" if table["deviation"].notna().any() else None)
    ax.set(xlabel=style.plain(parameter or "Training examples"), ylabel=style.axis_title(shown))
    ax.set_title(style.plain(table["dataset"].iloc[0], 40))
    return ax


def _scale(ax: Axes, values: np.ndarray) -> None:
    """Take the scale on which the values are spaced more evenly."""

    def unevenness(points: np.ndarray) -> float:
        return float(np.diff(points).max() / np.ptp(points))

    positive = values[values > 0]
    if len(positive) > 2 and values[0] >= 0 and unevenness(np.log(positive)) < unevenness(positive):
        if values[0] > 0:
            style.log_scale(ax, ax.xaxis, values)
        else:
            ax.set_xscale("symlog", linthresh=positive[0])
        if len(values) <= _MOST_TICKS or values[0] == 0:
            ticks = values[:: -(-len(values) // _MOST_TICKS)]
            ax.set_xticks(ticks, [f"{tick:,.0f}" if tick >= 100 else f"{tick:.3g}" for tick in ticks])
            ax.minorticks_off()
    elif (values == values.round()).all():
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
