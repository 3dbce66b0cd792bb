"""The size curve in the Rules panel, and a slider that cuts the model to a point on it."""

import ipywidgets as w
from matplotlib.axes import Axes

from workbench.experiments.curves.size_curve import SizeCurve
from workbench.experiments.predictions import HEADLINE_MEASURES
from workbench.plots.curves import draw_size_curve
from workbench.plots.style import GREY
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.state.models.revision import Revision
from workbench.widgets.state.models.rules import RuleBrowser


class SizeView(w.VBox):
    def __init__(self, panel: Panel, browser: RuleBrowser) -> None:
        self._panel, self._browser = panel, browser
        self._drawn: tuple[object, ...] = ()
        measures = {measure.title: measure.name for measure in HEADLINE_MEASURES}
        self.measure = parts.field(w.Dropdown, "Measure", options=measures)
        self.start = panel.button("Measure every size", self._start, button_style="primary")
        self.cancel = panel.button("Cancel", browser.sizing.cancel)
        self.suggest = panel.button(
            "Take the suggested size", lambda: self._cut(browser.curves[self.measure.value].suggested)
        )
        self.size = w.SelectionSlider(options=[0])
        self._slider, self.figure, self.text = w.VBox([self.size]), w.HTML(), w.HTML()
        panel.on_change(self.measure, panel.update)
        controls = parts.row(self.measure, self.start, self.cancel, self.suggest)
        super().__init__([controls, self._slider, self.figure, self.text])
        parts.styled(self, "column")

    def show(self, revision: Revision) -> None:
        curve, busy = self._browser.curves.get(self.measure.value), self._browser.sizing.busy
        parts.show(curve is None and not busy, self.start)
        parts.show(busy, self.cancel)
        parts.show(curve, self.suggest, self._slider, self.figure)
        meaning = (
            f"The curve is cross-validated within the {len(revision.rows.training):,} training rows, "
            "from the rules as learned. "
        )
        then = "The slider switches those on and off." if curve else "It costs up to six more fits."
        self.text.value = parts.note("Measuring…") if busy else parts.text(meaning + then, "help")
        if curve is None:
            return
        sizes, n_conditions = curve.table.index.tolist(), revision.model.rules_.n_conditions
        wanted = n_conditions if revision.size is None else revision.size
        size = min(sizes, key=lambda own: abs(own - wanted))
        if tuple(sizes) != self.size.options:
            options = {
                "options": sizes,
                "value": size,
                "description": "Conditions",
                "continuous_update": False,
            }
            self.size = self._panel.new_slider(self._slider, self._cut, **options)
        self.size.value = size
        if (curve, n_conditions) != self._drawn:
            self.figure.value = parts.picture(lambda ax: _draw(ax, curve, n_conditions), 8, 3.2, "Size curve")
            self._drawn = curve, n_conditions

    def _start(self) -> None:
        if revision := self._browser.current(self._panel.study):
            self._browser.measure_sizes(revision, self.measure.value)

    def _cut(self, size: int) -> None:
        if revision := self._browser.current(self._panel.study):
            self._browser.adopt(self._panel.study, revision.cut(size))


def _draw(ax: Axes, curve: SizeCurve, n_conditions: int) -> None:
    label = "Cross-validated,\n± one standard error"  # in this panel, held-out rows are those it never sees
    draw_size_curve(curve.table, curve.measure, curve.suggested, ax, label)
    ax.axvline(n_conditions, color=GREY, linewidth=1)
