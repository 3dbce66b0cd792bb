"""The Learners panel."""

from contextlib import suppress
from functools import partial
from typing import Any

import ipywidgets as w

from workbench.experiments.study_file.describing import describe
from workbench.widgets import parts
from workbench.widgets.forms.parameters import ParameterForm
from workbench.widgets.forms.tuning import TuningForm
from workbench.widgets.panel import Panel
from workbench.widgets.state.forms.fields import checked
from workbench.widgets.state.forms.tuning import is_editable
from workbench.widgets.state.learners import Unimported, has_meka, is_automatic, layers_of, name_of, presets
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
        self._original: Any = None
        self.preset = parts.field(w.Dropdown, "Preset", "grow", options=list(self._presets))
        self.name = parts.field(w.Text, "Name in tables", "grow", placeholder="Follows the settings")
        self.add = self.button("Add learner", self._add, button_style="primary")
        self.discard = self.button("Discard", self._start_from_preset)
        self.chosen, self._about, self._holder = w.VBox(), w.HTML(), w.VBox()
        self.on_change(self.preset, lambda _: self._start_from_preset())
        self._watch(self.study, "learners")
        self.study.observe(self._drop_orphaned_edit, "learners")
        self.study.before_run.append(self._require_saved)
        hint = 'For an estimator of your own: wb.Workbench(learners={"mine": estimator}).'
        if not has_meka():
            hint += " For MEKA's learners, install Java and run `workbench jars`."
        naming, actions = parts.row(self.preset, self.name), parts.row(self.add, self.discard)
        editor = parts.card(naming, self._about, self._holder, self.message, actions)
        listing = parts.column(parts.heading("In this study"), self.chosen, parts.hint(hint))
        return [parts.split(parts.styled(editor, "main"), parts.styled(listing, "side"))]

    def _refresh(self) -> None:
        if not self._holder.children:
            self._start_from_preset()
        if (learners := self.study.learners) is not self._listed:
            self._listed = learners
            items = [self._item(name, learner) for name, learner in learners.items()]
            parts.replace_children(self.chosen, items or [w.HTML(parts.text("No learner yet. Add one."))])

    def _item(self, name: str, learner: Any) -> w.HBox:
        call = str(learner) if isinstance(learner, Unimported) else code_of(learner, set())
        call = call.replace("wb.baselines.", "").replace("wb.", "").replace("(random_state=None)", "()")
        edit = [self.button("Edit", partial(self._edit, name), "quiet")] if is_editable(learner) else []
        remove = self.button("Remove", partial(self.study.remove_learner, name), "quiet")
        return parts.item(name, call, *edit, remove)

    def _start_from_preset(self) -> None:
        preset = self._presets[self.preset.value]
        self._open("", preset.make(), preset.purpose, None)

    def _edit(self, name: str) -> None:
        learner = self.study.learners[name]
        self._open("" if is_automatic(name, learner) else name, learner, f"You are changing {name}.", name)

    def _drop_orphaned_edit(self, _: object) -> None:
        if self._editing and self.study.learners.get(self._editing) is not self._original:
            self._start_from_preset()

    def _require_saved(self) -> None:
        if not self._editing:
            return
        with suppress(ValueError):
            is_unchanged = describe(self._entered()) == describe(self._original)
            if is_unchanged and self.name.value in ("", self._editing):
                return
        raise ValueError(
            f"Your changes to {self._editing} are not saved. Save or discard them in the Learners panel."
        )

    def _open(self, name: str, learner: Any, about: str, editing: str | None) -> None:
        self._editing, self._original = editing, learner
        self.form, self.tuning = ParameterForm(layers_of(learner)[0]), TuningForm(learner)
        parts.replace_children(self._holder, [self.form, self.tuning])
        self.name.value, self._about.value = name, parts.text(about, "name")
        self.add.description = "Save changes" if editing else "Add learner"
        parts.show(editing, self.discard)
        parts.show(not editing, self.preset)

    def _entered(self) -> Any:
        return self.tuning.around(self.form.estimator())

    def _add(self) -> None:
        learner = checked(self._entered())
        name = self.name.value.strip() or name_of(learner)
        if name != self._editing and describe(self.study.learners.get(name)) == describe(learner):
            raise ValueError(f"{name} is in the study already. Change a setting, or give it another name.")
        self.study.add_learner(name, learner, self._editing)
        self.name.value = ""
