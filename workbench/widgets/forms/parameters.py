"""A form for an estimator's parameters."""

from typing import Any

import ipywidgets as w
from sklearn.base import clone

from workbench.widgets import parts
from workbench.widgets.state.forms.fields import Field, fields_of


class ParameterForm(w.VBox):
    """Shows an estimator's parameters; `estimator()` returns a copy with what was entered."""

    def __init__(self, estimator: Any, fold_rare: bool = True) -> None:
        self._start, fields = estimator, fields_of(type(estimator))
        self.inputs = {field.name: _Input(field, getattr(estimator, field.name)) for field in fields}
        common = [entry for entry in self.inputs.values() if entry.field.is_common or not fold_rare]
        rare = [entry for entry in self.inputs.values() if entry not in common]
        more = [parts.folded(f"More options ({len(rare)})", parts.form(rare))] if rare else []
        super().__init__([parts.form(common), *more])
        parts.styled(self, "column")

    def estimator(self) -> Any:
        return clone(self._start).set_params(**{name: entry.read() for name, entry in self.inputs.items()})


class _Input(w.VBox):
    """One parameter: a text box or a list of choices, of which a group of options opens its own form."""

    def __init__(self, field: Field, value: Any) -> None:
        self.field, self._value, self._choices = field, value, dict(field.choices)
        self.control = self._text_box() if field.types else self._dropdown()
        self.group: ParameterForm | None = None
        self._holder = parts.styled(w.VBox(), "nested")
        super().__init__([self.control, parts.hint(field.help), self._holder])
        self.control.observe(self._open_group, "value")
        self._open_group()

    def read(self) -> Any:
        entered = self.control.value
        if self.group:
            return self.group.estimator()
        if self.field.types:
            return self._value if entered == self.field.text(self._value) else self.field.parse(entered)
        return clone(self._choices[entered], safe=False)

    def _text_box(self) -> w.Combobox:
        field = self.field
        names = [*(name for name in field.choices if name != "None"), *field.groups]
        hint, text = "None" if "None" in field.choices else "", self._group_name() or field.text(self._value)
        return parts.field(w.Combobox, field.name, "wide", value=text, options=names, placeholder=hint)

    def _dropdown(self) -> w.Dropdown:
        if not (chosen := self._group_name()):
            same = (name for name, choice in self._choices.items() if repr(choice) == repr(self._value))
            chosen = next(same, "As given")
            self._choices[chosen] = self._value
        options = [*self._choices, *self.field.groups]
        return parts.field(w.Dropdown, self.field.name, "wide", options=options, value=chosen)

    def _group_name(self) -> str:
        return next((name for name, kind in self.field.groups.items() if isinstance(self._value, kind)), "")

    def _open_group(self, _: object = None) -> None:
        self.group = None
        if kind := self.field.groups.get(self.control.value):
            start = self._value if isinstance(self._value, kind) else kind()
            self.group = ParameterForm(start, fold_rare=False)
        parts.replace_children(self._holder, filter(None, [self.group]))
        parts.show(self.group, self._holder)
        parts.mark(self, "group", self.group)
