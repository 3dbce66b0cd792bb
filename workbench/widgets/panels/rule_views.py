"""The parts of the Rules panel that judge and change a model: its scores, one rule, and its size."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import ipywidgets as w
import pandas as pd
from matplotlib.axes import Axes

from workbench.common import html
from workbench.common.listing import counted
from workbench.experiments.curves.size_curve import SizeCurve
from workbench.experiments.predictions import HEADLINE_MEASURES
from workbench.plots.style import GREY
from workbench.rules.judging.tally import CONFIDENCE
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.state.revision import Revision
from workbench.widgets.state.rules import RuleBrowser
from workbench.widgets.table import SortableTable

_WORTH = HEADLINE_MEASURES[0].title
_NOTATION = (
    "Type <- for ←, & for ∧, ! for ¬, <= and >= for ≤ and ≥, in {a, b} for ∈. "
    'Also: x is missing, text has "word". A new rule goes first.'
)


def score_tiles(scores: Mapping[str, float], notes: Mapping[str, str] | None = None) -> str:
    tiles = (
        html.tag(
            "div", title, html.tag("b", _percent(value)), html.tag("small", (notes or {}).get(title, ""))
        )
        for title, value in scores.items()
    )
    return html.tag("div", *tiles, class_="wb-facts wb-scores") if scores else ""


def scores_of(revision: Revision) -> str:
    """Return the model's scores, the rows that they come from, and how far they can be trusted."""
    side = list(revision.scores)[-1]
    name, learned = revision.rows.titles[side], revision.history[0].scores[side]
    titles = {
        title: f"{name} {title[0].lower() + title[1:] if title != _WORTH else title}" for title in learned
    }
    notes = {}
    for title, value in learned.items():
        lines = [f"as learned {_percent(value)}"] * revision.is_edited
        lines += [f"training {_percent(revision.scores['train'][title])}"] if side == "test" else []
        notes[titles[title]] = "\n".join(lines)
    warning = (
        f"You made {counted(len(revision.history) - 1, 'edit')} with these figures in view, "
        "so they are now optimistic. For a fair score, give fresh labelled rows to Predict."
    )
    return (
        score_tiles({titles[title]: value for title, value in revision.scores[side].items()}, notes)
        + parts.text(str(revision.rows), "help")
        + parts.note(warning * revision.is_optimistic)
    )


class RuleCard(w.VBox):
    """The rule that was picked: its figures, its examples, and the controls that change it."""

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
        editor = parts.column(
            self.text, w.HTML(parts.text(_NOTATION, "help")), parts.row(self.apply, self.add)
        )
        self._examples = parts.folded("Examples that it covers", parts.column(self.covering, self.examples))
        super().__init__(
            [
                parts.row(self.title, self.switch),
                self.figures,
                parts.folded("Edit it, or write a new rule", editor),
                self.complaint,
                self._examples,
            ]
        )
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
            return self._panel.update()
        old, at = self._shown
        try:
            new = change(old, at)
        except ValueError as error:  # said here, since the top of the panel may be out of sight
            self.complaint.value = parts.error(str(error))
            return None
        return self._browser.adopt(self._panel.study, new, at if len(new.lines) == len(old.lines) else 0)


def _figures(revision: Revision, at: int) -> str:
    is_on, figures, other = revision.lines[at].is_on, revision.table.loc[at], None
    with suppress(ValueError):  # the default rule cannot be switched
        other = revision.switched(at).scores
    rows = []
    for side, title in revision.rows.titles.items():
        own = figures.filter(like=f"{side}_").rename(lambda name: name.partition("_")[2])
        cells = [
            f"{own['coverage']:,.0f}",
            _percent(own["precision"], 0),
            "–" if pd.isna(own["low"]) else f"{100 * own['low']:.0f}–{own['high']:.0%}",
            "–" if pd.isna(own["lift"]) else f"{own['lift']:.1f}",
        ]
        change = other and f"{_percent(revision.scores[side][_WORTH])} → {_percent(other[side][_WORTH])}"
        size = f"{revision.rows.sides[side].n_examples:,} {title.lower()}"
        rows.append([parts.unbroken(size, ","), *cells * is_on, change or "–"])
    header = ["Rows", *["Covers", "Precision", "Interval", "Lift"] * is_on]
    header.append(f"{_WORTH} if {'off' if is_on else 'on'}")
    legend = f"The precision's interval is for {CONFIDENCE:.0%}. Lift is precision over the label's rate."
    return html.table(header, rows, range(1, len(header))) + parts.text(legend * is_on, "help")


class SizeView(w.VBox):
    """The size curve, and a slider that cuts the model to a point on it."""

    def __init__(self, panel: Panel, browser: RuleBrowser) -> None:
        self._panel, self._browser = panel, browser
        self._drawn: tuple[object, ...] = ()
        self.measure = parts.field(
            w.Dropdown, "Measure", options={m.title: m.name for m in HEADLINE_MEASURES}
        )
        self.start = panel.button("Measure every size", self._start, button_style="primary")
        self.cancel = panel.button("Cancel", browser.sizing.cancel)
        self.suggest = panel.button(
            "Take the suggested size", lambda: self._cut(browser.curves[self.measure.value].suggested)
        )
        self.size = w.SelectionSlider(options=[0])
        self._slider, self.figure, self.text = w.VBox([self.size]), w.HTML(), w.HTML()
        panel.on_change(self.measure, panel.update)
        super().__init__(
            [
                parts.row(self.measure, self.start, self.cancel, self.suggest),
                self._slider,
                self.figure,
                self.text,
            ]
        )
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
        then = "The slider switches those on and off." if curve else "It costs six more fits."
        self.text.value = parts.note("Measuring…") if busy else parts.text(meaning + then, "help")
        if curve is None:
            return
        sizes = curve.table.index.tolist()
        size = sizes[-1] if revision.size is None else min(sizes, key=lambda own: abs(own - revision.size))
        if tuple(sizes) != self.size.options:
            # A new slider, since the browser keeps the old range if options and index change together.
            self.size = w.SelectionSlider(
                options=sizes, value=size, description="Conditions", continuous_update=False
            )
            self._panel.on_change(self.size, self._cut)
            parts.replace_children(self._slider, [self.size])
        self.size.value = size
        if (drawn := (curve, revision.model.rules_.n_conditions)) != self._drawn:
            self.figure.value = parts.picture(lambda ax: _draw(ax, *drawn), 8, 3.2, "Size curve")
            self._drawn = drawn

    def _start(self) -> None:
        if revision := self._browser.current(self._panel.study):
            self._browser.measure_sizes(revision, self.measure.value)

    def _cut(self, size: int) -> None:
        if revision := self._browser.current(self._panel.study):
            self._browser.adopt(self._panel.study, revision.cut(size))


def _draw(ax: Axes, curve: SizeCurve, n_conditions: int) -> None:
    curve.plot(ax).axvline(n_conditions, color=GREY, linewidth=1)
    for legend in filter(None, [ax.get_legend(), *ax.figure.legends]):
        label = legend.get_texts()[0]  # here "held-out" means the rows that the curve never sees
        label.set_text(label.get_text().replace("Held-out, ", "Cross-validated,\n").replace("one\n", "one "))


def _percent(share: float, digits: int = 2) -> str:
    return "–" if pd.isna(share) else f"{share:.{digits}%}"
