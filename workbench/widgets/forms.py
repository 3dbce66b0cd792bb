"""A form for an estimator's parameters."""

from typing import Any

import ipywidgets as w
from sklearn.base import clone

from workbench.widgets import parts
from workbench.widgets.state.fields import Field, fields_of


class ParameterForm(w.VBox):
    """Shows an estimator's parameters; `estimator()` returns a copy with what was entered."""

    def __init__(self, estimator: Any, fold_rare: bool = True) -> None:
        self._start, fields = estimator, fields_of(type(estimator))
        self.inputs = {field.name: _Input(field, getattr(estimator, field.name)) for field in fields}
        common = [entry for entry in self.inputs.values() if entry.field.is_common or not fold_rare]
        rare = [entry for entry in self.inputs.values() if entry not in common]
        more = [parts.folded(f"More options ({len(rare)})", _grid(rare))] if rare else []
        super().__init__([_grid(common), *more])
        parts.styled(self, "column")

    def estimator(self) -> Any:
        return clone(self._start).set_params(**{name: entry.read() for name, entry in self.inputs.items()})


class _Input(w.VBox):
    def __init__(self, field: Field, value: Any) -> None:
        self.field, self._value, self.group = field, value, None
        self._choices = dict(field.choices)
        if field.group:
            self.control = w.Checkbox(value is not None, description=field.name, indent=False)
            self.group = ParameterForm(value or field.group(), fold_rare=False)
            w.dlink(
                (self.control, "value"), (self.group.layout, "display"), lambda on: None if on else "none"
            )
        elif field.types:
            names = [name for name in field.choices if name != "None"]
            hint = "None" if "None" in field.choices else ""
            self.control = parts.field(
                w.Combobox, field.name, "wide", value=field.text(value), options=names, placeholder=hint
            )
        else:
            same = (name for name, choice in field.choices.items() if repr(choice) == repr(value))
            chosen = next(same, "As given")
            self._choices[chosen] = value
            self.control = parts.field(
                w.Dropdown, field.name, "wide", options=list(self._choices), value=chosen
            )
        super().__init__([self.control, w.HTML(parts.text(field.help, "help")), *filter(None, [self.group])])
        if self.group:
            parts.styled(self, "group")

    def read(self) -> Any:
        entered = self.control.value
        if self.group:
            return self.group.estimator() if entered else None
        if self.field.types:
            return self._value if entered == self.field.text(self._value) else self.field.parse(entered)
        return clone(self._choices[entered], safe=False)


def _grid(inputs: list[_Input]) -> w.Box:
    return parts.styled(w.Box(inputs), "form")
