"""The form that wraps a learner in `Tuned`, `Thresholded` or both."""

from typing import Any

import ipywidgets as w

from workbench.experiments.tuning.thresholding import Thresholded
from workbench.experiments.tuning.tuned import Tuned
from workbench.widgets import parts
from workbench.widgets.forms.parameters import ParameterForm
from workbench.widgets.state.forms.tuning import grid_of, parse_values, tunable, values_text
from workbench.widgets.state.learners import layers_of

_NONE = "(choose)"
_TUNES, _CUTS = "Tune parameters on the training data", "Tune the thresholds of its scores"
_HOW = "List the values, as in 0.1, 0.3. With n_candidates, a range will do: 1 to 20, or 0.01 to 10 log."


class TuningForm(w.VBox):
    """Starts from an estimator's own wrappers; `around(learner)` returns a learner in those entered."""

    def __init__(self, estimator: Any) -> None:
        learner, tuned, thresholded = layers_of(estimator)
        self._fields = tunable(type(learner))
        self.tunes = w.Checkbox(bool(tuned), description=_TUNES, indent=False)
        self.cuts = w.Checkbox(bool(thresholded), description=_CUTS, indent=False)
        self.tuned = ParameterForm(tuned or Tuned(None, {}))
        self.thresholded = ParameterForm(thresholded or Thresholded(None))
        self.grid = parts.column()
        for name, values in grid_of(tuned).items():
            self._add_row(name, values_text(self._fields[name], values))
        self._add_row()
        tuning = parts.styled(parts.column(self.grid, parts.hint(_HOW), self.tuned), "nested")
        cutting = parts.styled(parts.column(self.thresholded), "nested")
        for box, content in ((self.tunes, tuning), (self.cuts, cutting)):
            w.dlink((box, "value"), (content.layout, "display"), lambda on: None if on else "none")
        content = parts.column(self.tunes, tuning, self.cuts, cutting)
        self.fold = parts.folded("Tuning and thresholds", content)
        self.fold.selected_index = 0 if tuned or thresholded else None
        super().__init__([self.fold])

    def around(self, learner: Any) -> Any:
        if self.tunes.value:
            learner = self.tuned.estimator().set_params(estimator=learner, grid=self._entered_grid())
        if self.cuts.value:
            if self.tunes.value and learner.method == "bbc":
                raise ValueError("Thresholds need one tuned model per fold, so set its method to nested.")
            learner = self.thresholded.estimator().set_params(estimator=learner)
        return learner

    def _entered_grid(self) -> dict[str, Any]:
        grid = {}
        for parameter, values in (row.children for row in self.grid.children):
            if (name := parameter.value) in grid:
                raise ValueError(f"{name} is to be tuned twice. Put all its values into one row.")
            if name != _NONE:
                grid[name] = parse_values(self._fields[name], values.value)
        if not grid:
            raise ValueError("Choose a parameter to tune, or switch tuning off.")
        return grid

    def _add_row(self, name: str = _NONE, text: str = "") -> None:
        parameter = parts.field(w.Dropdown, "Parameter", options=[_NONE, *self._fields], value=name)
        values = parts.field(w.Text, "Values to try", "grow", value=text)

        def chosen(_: object) -> None:
            field = self._fields.get(parameter.value)
            values.value = ", ".join(field.choices) if field and not field.types else ""
            if self.grid.children[-1].children[0].value != _NONE:
                self._add_row()

        parameter.observe(chosen, "value")
        self.grid.children = [*self.grid.children, parts.row(parameter, values)]
