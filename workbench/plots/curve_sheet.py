"""The report's dependence curves."""

from typing import get_args

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.evaluation.dependence import Family, dependence_curves
from workbench.evaluation.fold_table import FoldTable
from workbench.plots import style
from workbench.plots.curves import draw_curves


class CurveSheet:
    """One figure for the curves of every dataset, since building axes costs more than drawing them."""

    def __init__(self, learners: list[str]) -> None:
        self._learners, self._figure = learners, Figure((8, 3.4))
        margins = {"left": 0.08, "right": 0.98, "bottom": 0.15, "top": 0.97, "wspace": 0.1}
        self._panels: dict[Family, Axes] = dict(
            zip(get_args(Family), self._figure.subplots(1, 2, gridspec_kw=margins), strict=True)
        )
        self._grids: dict[Family, pd.Index] = {}

    def show(self, results: FoldTable) -> Axes:
        curves = {
            f: 100 * dependence_curves(results, None, f).reindex(columns=self._learners) for f in self._panels
        }
        low, high = np.nanpercentile(np.concatenate(list(curves.values())), [0, 100])
        margin = max(0.05 * (high - low), 0.01)
        for family, ax in self._panels.items():
            if curves[family].index.equals(self._grids.get(family)):
                for line, values in zip(ax.lines, curves[family].to_numpy().T, strict=True):
                    line.set_ydata(values)
            else:
                for line in ax.lines:
                    line.remove()
                ax.set_xscale("linear")
                ax.relim()
                draw_curves(ax, curves[family], family, None)
                self._fix_labels(ax, family)
                self._grids[family] = curves[family].index
            ax.set_ylim(low - margin, high + margin)
        return ax

    def key(self) -> Axes:
        names = style.plain_names(self._learners)
        size = style.legend_width(names), 0.35 + style.legend_height(names)
        ax = Figure(size).add_axes((0, 0, 1, 1))
        ax.set_axis_off()
        style.legend(ax, self._panels["polynomial"].lines, names)
        return ax

    @staticmethod
    def _fix_labels(ax: Axes, family: Family) -> None:
        """Whatever has no fixed place, matplotlib places anew by measuring all the ticks."""
        ax.set_title("", y=1)
        ax.set_xlabel(f"{family.capitalize()}: {ax.get_xlabel()}")
        ax.xaxis.set_label_coords(0.5, -0.11)
        ax.yaxis.set_label_coords(-0.12, 0.5)
        ax.minorticks_off()
        ax.locator_params(axis="y", nbins=5)
        ax.tick_params(left=False, bottom=False, labelleft=family == "polynomial")
        ax.set_ylabel("Loss (%)" * (family == "polynomial"))
