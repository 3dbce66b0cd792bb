"""The rule that was picked in the Rules panel."""

from collections.abc import Callable
from contextlib import suppress

import ipywidgets as w
import pandas as pd

from workbench.common import html
from workbench.common.listing import counted
from workbench.experiments.predictions import HEADLINE_MEASURES
from workbench.rules.judging.tally import CONFIDENCE
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.panels.score_tiles import percent
from workbench.widgets.state.models.revision import Revision
from workbench.widgets.state.models.rules import RuleBrowser
from workbench.widgets.table import SortableTable

_WORTH = HEADLINE_MEASURES[0].title
_NOTATION = (
    "Type <- for ←, & for ∧, ! for ¬, <= and >= for ≤ and ≥, in {a, b} for ∈. "
    'Also: x is missing, text has "word". A new rule goes first.'
)


class RuleCard(w.VBox):
    """Its figures, its examples, and the controls that change it."""

    def __init__(self, panel: Panel, browser: RuleBrowser) -> None:
        self._panel, self._browser = panel, browser
        self._shown: tuple[Revision, int] | None = None
        self._offered = ""
        self.title, self.figures = parts.styled(w.HTML(), "grow"), parts.styled(w.HTML(), "stack")
        self.covering, self.complaint, self.examples = w.HTML(), w.HTML(), SortableTable(5)
        self.switch = panel.button("Switch off", lambda: self._edit(Revision.switched))
        self.text = parts.field(w.Textarea, "Text of the rule", "wide", rows=2)
        self.apply = panel.button(
            "Change this rule", lambda: self._edit(lambda old, at: old.rewritten(at, self.text.value))
        )
        self.add = panel.button(
            "Add as a new rule", lambda: self._edit(lambda old, _: old.added(self.text.value))
        )
        editor = parts.column(self.text, parts.hint(_NOTATION), parts.row(self.apply, self.add))
        editing = parts.folded("Edit it, or write a new rule", editor)
        self._examples = parts.folded("Examples that it covers", parts.column(self.covering, self.examples))
        top = parts.row(self.title, self.switch)
        super().__init__([top, self.figures, editing, self.complaint, self._examples])
        parts.styled(self, "card")

    def show(self, revision: Revision, at: int) -> None:
        line = revision.lines[at]
        if (revision, at) != self._shown:
            number = revision.table["number"][at]
            name = f"Rule {number:.0f}" if line.is_on else "Switched off"
            self.title.value = parts.text(f"{name}:  {line.rule}", "heading")
            self.switch.description = "Switch off" if line.is_on else "Switch on"
            parts.show(not revision.is_default(at), self.switch)
            self.figures.value, self.complaint.value = _figures(revision, at), ""
            if line.full_text != self._offered:  # else what the user is typing stays
                self.text.value = self._offered = line.full_text
            self._shown = revision, at
        parts.show(line.is_on, self._examples)
        if line.is_on:
            examples, count = self._browser.examples(revision, at), int(revision.table["train_coverage"][at])
            cut = f"; the first {len(examples)} are listed" if len(examples) < count else ""
            kind = f"{revision.rows.titles['train'].lower()} row"
            self.covering.value = parts.text(f"It covers {counted(count, kind)}{cut}.", "help")
            formats = ["{:g}" if pd.api.types.is_numeric_dtype(kind) else "{}" for kind in examples.dtypes]
            self.examples.show(examples, formats, widths=[0.6, *[1] * len(formats)])

    def _edit(self, change: Callable[[Revision, int], Revision]) -> None:
        if self._shown is None or self._shown[0] is not self._browser.current(self._panel.study):
            self._panel.update()
            return
        old, at = self._shown
        try:
            new = change(old, at)
        except ValueError as error:  # said here, since the top of the panel may be out of sight
            self.complaint.value = parts.error(str(error))
        else:
            self._browser.adopt(self._panel.study, new, at if len(new.lines) == len(old.lines) else 0)


def _figures(revision: Revision, at: int) -> str:
    """Return a row per side: the rule's figures unless it is off, and what switching it would do."""
    is_on, figures, switched = revision.lines[at].is_on, revision.table.loc[at], None
    with suppress(ValueError):  # the default rule cannot be switched
        switched = revision.switched(at)
    rows = []
    for side, title in revision.rows.titles.items():
        row = [parts.unbroken(f"{revision.rows.sides[side].n_examples:,} {title.lower()}", ",")]
        if is_on:
            low, high = figures[f"{side}_low"], figures[f"{side}_high"]
            row.append(f"{figures[f'{side}_coverage']:,.0f}")
            row.append(parts.formatted(figures[f"{side}_precision"], "{:.0%}"))
            row.append("–" if pd.isna(low) else f"{100 * low:.0f}–{high:.0%}")
            row.append(parts.formatted(figures[f"{side}_lift"], "{:.1f}"))
        change = [percent(own.scores[side][_WORTH]) for own in (revision, switched)] if switched else ["–"]
        rows.append([*row, " → ".join(change)])
    if not is_on:
        return html.table(["Rows", f"{_WORTH} if on"], rows, [1])
    header = ["Rows", "Covers", "Precision", "Interval", "Lift", f"{_WORTH} if off"]
    legend = f"The precision's interval is for {CONFIDENCE:.0%}. Lift is precision over the label's rate."
    return html.table(header, rows, range(1, len(header))) + parts.text(legend, "help")
