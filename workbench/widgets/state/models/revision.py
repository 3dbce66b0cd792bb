"""A learned model with the edits made to it, and its figures. Each edit gives a new revision."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.data import Dataset
from workbench.experiments.curves.size_curve import Shortener
from workbench.experiments.predictions import headline_scores
from workbench.rules.editing import NEW
from workbench.rules.judging.quality import quality_table
from workbench.rules.rule import Rule
from workbench.widgets.state.models.training import Rows


@dataclass(frozen=True)
class Line:
    """A rule in its place, on or off. `origin` is its position as learned, and `text` what a user wrote."""

    rule: Rule
    origin: int = NEW
    text: str = ""
    is_on: bool = True

    @property
    def status(self) -> str:
        if not self.is_on:
            return "off"
        if self.origin == NEW:
            return "added"
        return "edited" if self.text else ""

    @property
    def full_text(self) -> str:
        """The rule as it prints, but with all of a long head."""
        rule = self.rule
        head = ", ".join(Rule((), {name: value}).head_text for name, value in rule.head.items())
        return head + str(rule).removeprefix(rule.head_text)


@dataclass(frozen=True, eq=False)
class Revision:
    """Held-out rows are only measured: no rule, count or probability comes from them."""

    learned: Any
    rows: Rows
    lines: tuple[Line, ...]
    earlier: "Revision | None" = None
    size: int | None = None  # the number of conditions that it was cut to, if that was the last edit

    @classmethod
    def of(cls, model: Any, rows: Rows) -> "Revision":
        return cls(model, rows, tuple(Line(rule, at) for at, rule in enumerate(model.rules_)))._measured()

    @cached_property
    def history(self) -> list["Revision"]:
        """The revisions that led to this one, from the model as learned."""
        return [*(self.earlier.history if self.earlier else []), self]

    @property
    def is_edited(self) -> bool:
        return any(line.status for line in self.lines)

    @property
    def is_optimistic(self) -> bool:
        """Whether rows that may have been held out were in view when the rules were chosen."""
        return self.is_edited and ("test" in self.rows.sides or not self.rows.are_training)

    @cached_property
    def model(self) -> Any:
        if not self.is_edited:
            return self.learned
        kept = [line.text or line.rule for line in self.lines if line.is_on]
        return self.learned.with_rules(kept, self.rows.sides["train"])

    @cached_property
    def scores(self) -> dict[str, dict[str, float]]:
        """The usual measures, by side and title."""
        return {side: headline_scores(d.Y, self.model.predict(d.X)) for side, d in self._aligned.items()}

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per line: its `number` in the model, and the figures of `rule_quality`, unless it is off."""
        table = quality_table(self.model.rules_, self._aligned).drop(columns=["head", "body"])
        are_on = np.flatnonzero([line.is_on for line in self.lines])
        return table.reset_index(names="number").set_axis(are_on).reindex(range(len(self.lines)))

    def is_default(self, at: int) -> bool:
        """Say whether this is the rule that a decision list cannot do without."""
        return not self.learned.rules_.additive and at == len(self.lines) - 1

    def switched(self, at: int) -> "Revision":
        if self.is_default(at):
            raise ValueError("A decision list needs its default rule. You can edit it.")
        return self._with_line(at, replace(self.lines[at], is_on=not self.lines[at].is_on))

    def rewritten(self, at: int, text: str) -> "Revision":
        line = self.lines[at]
        if text.strip() == line.full_text:
            raise ValueError("This is the rule as it stands. Change its text first.")
        rule = self._read(text, self.is_default(at))
        return self._with_line(at, Line(rule, line.origin, text.strip()))

    def added(self, text: str) -> "Revision":
        """Put a new rule first, where in a list it has the first say."""
        return self._next((Line(self._read(text, False), text=text.strip()), *self.lines))

    def cut(self, n_conditions: int) -> "Revision":
        """Switch on the learned rules that `size_curve` keeps at this size, and the others off."""
        shortener = Shortener(self.learned, self.rows.sides["train"])
        kept = set(shortener.kept(shortener.fitting_in(n_conditions)))
        lines = (own if own.origin == NEW else replace(own, is_on=own.origin in kept) for own in self.lines)
        return self._next(tuple(lines), n_conditions)

    def code(self) -> list[str]:
        """Return the line that makes these edits to `model`, if there are any."""
        items: list[range | str] = []  # runs of learned rules, and the user's texts
        for line in (own for own in self.lines if own.is_on):
            if line.text:
                items.append(line.text)
            elif items and isinstance(run := items[-1], range) and run.stop == line.origin:
                items[-1] = range(run.start, line.origin + 1)
            else:
                items.append(range(line.origin, line.origin + 1))
        codes = (f"model.rules_[{i.start}:{i.stop}]" if isinstance(i, range) else repr(i) for i in items)
        return [f"model = model.with_rules([{', '.join(codes)}], train)"] if self.is_edited else []

    @cached_property
    def _aligned(self) -> dict[str, Dataset]:
        if self.earlier:
            return self.earlier._aligned
        return {
            side: self.learned._aligned(data, all_features=True) for side, data in self.rows.sides.items()
        }

    def _read(self, text: str, is_default: bool) -> Rule:
        if len(text.strip().splitlines()) != 1:
            raise ValueError("Write one rule, on one line, as head <- body.")
        try:
            rules = self.learned.with_rules([text.strip()]).rules_
        except ValueError as error:
            raise ValueError(re.sub(r"^Rule 0, ", "", str(error))) from None
        if not rules.additive and is_default != (len(rules) == 1):
            raise ValueError(
                "The default rule has no conditions. Add this as a new rule instead."
                if is_default
                else "Only the default rule has no conditions. Give this one some, or edit the last rule."
            )
        return rules[0]

    def _with_line(self, at: int, line: Line) -> "Revision":
        return self._next((*self.lines[:at], line, *self.lines[at + 1 :]))

    def _next(self, lines: tuple[Line, ...], size: int | None = None) -> "Revision":
        return replace(self, lines=lines, earlier=self, size=size)._measured()

    def _measured(self) -> "Revision":
        """An edit that cannot work fails here, before it takes the place of the last revision."""
        _ = self.scores
        return self
