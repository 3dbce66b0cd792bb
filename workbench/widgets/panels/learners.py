"""The Learners panel."""

from functools import partial
from typing import Any

import ipywidgets as w

from workbench.widgets import parts
from workbench.widgets.forms import ParameterForm
from workbench.widgets.panel import Panel
from workbench.widgets.state.fields import checked
from workbench.widgets.state.learners import Unimported, has_meka, is_editable, presets
from workbench.widgets.state.script import code_of


class LearnersPanel(Panel):
    """Add learners from presets, and change their parameters."""

    title = "Learners"
    purpose = "Choose what to compare. Every learner gets the same folds."
    places_message = True  # beside the button, since the form can be longer than the screen

    def _build(self) -> list[w.Widget]:
        self._presets = presets()
        self._editing: str | None = None
        self._listed: object = None
        self.preset = parts.field(w.Dropdown, "Preset", "grow", options=list(self._presets))
        self.name = parts.field(w.Text, "Name in tables", "grow")
        self.add = self.button("Add learner", self._add, button_style="primary")
        self.discard = self.button("Discard", self._start_from_preset)
        self.chosen, self._about, self._holder = w.VBox(), w.HTML(), w.VBox()
        self.on_change(self.preset, lambda _: self._start_from_preset())
        self._watch(self.study, "learners")
        hints = ['For an estimator of your own: wb.Workbench(learners={"mine": estimator}).']
        hints += [] if has_meka() else ["For MEKA's learners, install Java and run `workbench jars`."]
        editor = parts.card(
            parts.row(self.preset, self.name),
            self._about,
            self._holder,
            self.message,
            parts.row(self.add, self.discard),
        )
        listing = parts.column(
            parts.heading("In this study"), self.chosen, w.HTML(parts.text(" ".join(hints), "help"))
        )
        return [parts.split(parts.styled(editor, "main"), parts.styled(listing, "side"))]

    def _refresh(self) -> None:
        if not self._holder.children:
            self._start_from_preset()
        if (learners := self.study.learners) is not self._listed:
            self._listed = learners
            items = [self._item(name, learner) for name, learner in learners.items()]
            parts.replace_children(self.chosen, items or [w.HTML(parts.text("No learner yet. Add one."))])

    def _item(self, name: str, learner: Any) -> w.HBox:
        call = (
            (str(learner) if isinstance(learner, Unimported) else code_of(learner, set()))
            .removeprefix("wb.")
            .removeprefix("baselines.")
            .replace("(random_state=None)", "()")
        )
        edit = [self.button("Edit", partial(self._edit, name), "quiet")] if is_editable(learner) else []
        remove = self.button("Remove", partial(self.study.remove_learner, name), "quiet")
        about = w.HTML(parts.text(name, "name") + parts.text(call, "help"))
        return parts.styled(w.HBox([about, *edit, remove]), "item")

    def _start_from_preset(self) -> None:
        preset = self._presets[self.preset.value]
        self._open(preset.title, preset.make(), preset.purpose, None)

    def _edit(self, name: str) -> None:
        self._open(name, self.study.learners[name], f"You are changing {name}.", name)

    def _open(self, name: str, learner: Any, about: str, editing: str | None) -> None:
        self.form, self._editing = ParameterForm(learner), editing
        parts.replace_children(self._holder, [self.form])
        self.name.value, self._about.value = name, parts.text(about, "name")
        self.add.description = "Save changes" if editing else "Add learner"
        parts.show(editing, self.discard)
        parts.show(not editing, self.preset)

    def _add(self) -> None:
        self.study.add_learner(self.name.value, checked(self.form.estimator()), self._editing)
        if self._editing:
            self._start_from_preset()
