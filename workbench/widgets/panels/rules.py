"""The Rules panel."""

from functools import partial
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench import plots
from workbench.common.listing import counted
from workbench.experiments.inputs import as_loaded
from workbench.rules.explanation import ScoreExplanation
from workbench.rules.rule import STOP_MARK
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.panels.rule_card import RuleCard
from workbench.widgets.panels.score_tiles import scores_of
from workbench.widgets.panels.size_view import SizeView
from workbench.widgets.picking_table import PickingTable
from workbench.widgets.state.models.revision import Revision
from workbench.widgets.state.models.rules import FILTERS, RuleBrowser, rule_learners, tested_features
from workbench.widgets.state.models.training import has_test_set
from workbench.widgets.state.study import Study

_LIST, _SIZE, _IMPORTANCE = "Rule list", "Size", "Importance"
_DEPENDENCIES, _EXPLAIN = "Dependencies", "Explain an example"
_PRECISIONS = {f"{n}%": n / 100 for n in (0, *range(50, 101, 5))}
_SOURCES = {"Shared heads": "heads", "Label conditions": "conditions"}


class RulesPanel(Panel):
    """Read, judge and edit a model's rules, and see why an example gets its labels.

    Parameters
    ----------
    model : fitted Boomer, SeCo or RuleSelection, optional
    data : dataset, optional
        The examples on which the model's rules are measured and explained.
    test : dataset, optional
        Held-out examples. With these, `data` must be what the model learned from.
    study : Study, optional
        Without a model, the panel fits one of this study's learners. It may also stand first.
    """

    title = "Rules"
    purpose = "Read, judge and edit the rules, and see why an example gets its labels."
    follows_outside = True

    def __init__(
        self,
        model: Any = None,
        data: Any = None,
        test: Any = None,
        *,
        study: Study | None = None,
        hidden: bool = False,
    ) -> None:
        if isinstance(model, Study):
            model, study = None, model
        if model is not None and data is None:
            raise ValueError("Give the data too, as in RulesPanel(model, data).")
        self._fits = model is None or study is not None
        study = Study.of(study) if self._fits else Study([], {}, store=None)
        self.browser = RuleBrowser.of(study)
        if model is not None:
            self.browser.show(model, as_loaded(data), None if test is None else as_loaded(test))
        super().__init__(study, hidden=hidden)

    @property
    def model(self) -> Any:
        """The last model with its edits, for use in code."""
        return self.browser.model

    def _build(self) -> list[w.Widget]:
        browser = self.browser
        self.learner, self.dataset = (parts.field(w.Dropdown, label) for label in ("Learner", "Dataset"))
        self.label = parts.field(w.Dropdown, "Label", "filter")
        self.feature = parts.field(w.Dropdown, "Feature", "filter")
        self.holds_out = w.Checkbox(description="Hold rows out for testing", indent=False)
        self.learn = self.button("Learn rules", self._learn, button_style="primary")
        self.cancel = self.button("Cancel", browser.job.cancel)
        self.undo = self.button("Undo", partial(self._go_back, -2), "quiet")
        self.undo_all = self.button("Undo all", partial(self._go_back, 0), "quiet")
        self.min_coverage = parts.field(w.BoundedIntText, "Covers at least", "narrow", max=10**9)
        self.min_precision = parts.field(w.Dropdown, "Precision from", "narrow", options=_PRECISIONS)
        self.rule = parts.field(w.Text, "Go to rule", "tiny", continuous_update=False)
        self.example = parts.field(w.BoundedIntText, "Example (row)", "narrow")
        self.source = parts.field(w.Dropdown, "Revealed by", options=_SOURCES)
        self._views = {_LIST: self._list, _SIZE: self._size, _IMPORTANCE: self._importance}
        self._views |= {_DEPENDENCIES: self._dependencies, _EXPLAIN: self._explain}
        self.view = w.ToggleButtons(options=list(self._views))
        self.table = PickingTable(8, partial(setattr, browser, "picked"))
        self.card, self.sizes = RuleCard(self, browser), SizeView(self, browser)
        self.status, self.scores = parts.styled(w.HTML(), "grow"), parts.styled(w.HTML(), "stack")
        self.text, self.figure = w.HTML(), w.HTML()
        for name in ("learner", "dataset", "holds_out", *FILTERS):
            self._bind(getattr(self, name), browser, name)
        self._redraw_on(self.view, self.example, self.source)
        self.on_change(self.rule, self._go_to)
        self._watch(browser, "revision", "picked")
        self._watch(self.study, "datasets", "learners", "random_state")
        self._watch_job(browser.job)
        self._watch_job(browser.sizing)
        choices = parts.row(self.learner, self.dataset, self.learn, self.cancel, self.holds_out)
        self._chooser = parts.card(choices)
        filters = self.label, self.feature, self.min_coverage, self.min_precision
        self._filters = parts.row(self.example, *filters, self.rule, self.source)
        self._content = parts.column(
            self.scores, self.view, self._filters, self.table, self.figure, self.text, self.card, self.sizes
        )
        return [self._chooser, parts.row(self.status, self.undo, self.undo_all), self._content]

    def _refresh(self) -> None:
        browser, busy = self.browser, self.browser.job.busy
        browser.learner = parts.offer(self.learner, rule_learners(self.study), browser.learner)
        browser.dataset = parts.offer(self.dataset, list(self.study.datasets), browser.dataset)
        self.holds_out.value, revision = browser.holds_out, browser.current(self.study)
        drops_edits = browser.revision is not None and browser.revision.is_edited
        self.learn.description = "Drop edits, learn" if drops_edits else "Learn rules"
        self.learn.disabled = busy
        parts.show(busy, self.cancel)
        parts.show(self._fits, self._chooser)
        parts.show(not has_test_set(self.study, browser.dataset), self.holds_out)
        parts.show(revision, self._content)
        parts.show(revision and revision.earlier, self.undo, self.undo_all)
        if revision is None:
            self.status.value = parts.note("Learning…" if busy else self._invitation())
            return
        rules, view = revision.model.rules_, self.view.value
        sizes = f"{counted(len(rules), 'rule')} with {counted(rules.n_conditions, 'condition')}"
        title = f"{browser.title}, edited" if revision.is_edited else browser.title
        self.status.value = parts.text(f"{title}: {sizes}", "heading")
        self.scores.value = scores_of(revision)
        self._fill_controls(revision, view)
        text = figure = ""
        try:
            text, figure = self._views[view](revision)
        finally:
            self.text.value, self.figure.value = text, figure

    def _invitation(self) -> str:
        if self.browser.revision is None:
            return "Press Learn rules to fit the learner to the dataset."
        return (
            f"The last rules, of {self.browser.title}, are from another choice of learner or data. "
            "Learn anew, or go back to that choice."
        )

    def _fill_controls(self, revision: Revision, view: str) -> None:
        browser, rules = self.browser, revision.model.rules_
        tested = {browser.feature}.union(*(tested_features(line.rule) for line in revision.lines))
        features = [name for name in rules.schema.feature_names if name in tested]
        for name, names in (("label", rules.schema.label_names), ("feature", features)):
            control = getattr(self, name)
            unset = "(highest score)" if view == _EXPLAIN else "(all)"
            parts.offer(control, {unset: ""} | {own: own for own in names}, getattr(browser, name) or "")
        self.min_coverage.value, self.min_precision.value = browser.min_coverage, browser.min_precision
        self.example.max, self.rule.value = revision.rows.data.n_examples - 1, ""
        parts.show(view == _LIST, self.feature, self.min_coverage, self.min_precision, self.table, self.card)
        parts.show(view == _LIST and len(revision.lines) > len(self.table.lines), self.rule)
        parts.show(view == _SIZE, self.sizes)
        parts.show(view != _SIZE, self._filters)
        parts.show(view == _DEPENDENCIES, self.source)
        parts.show(view == _EXPLAIN, self.example)
        parts.show(view in (_LIST, _IMPORTANCE) or (view == _EXPLAIN and rules.additive), self.label)

    def _learn(self) -> None:
        self.browser.learn(self.study, self.learner.value, self.dataset.value)

    def _go_back(self, step: int) -> None:
        if (revision := self.browser.current(self.study)) and revision.earlier:
            self.browser.adopt(self.study, revision.history[step])

    def _go_to(self, typed: str) -> None:
        if not typed or not (revision := self.browser.current(self.study)):
            return
        lines = revision.table["number"].dropna().index
        if not typed.strip().isdecimal() or int(typed) >= len(lines):
            raise ValueError(f"The rules are numbered from 0 to {len(lines) - 1}.")
        self.browser.picked = int(lines[int(typed)])
        self.table.turn_to(self.browser.picked)

    def _list(self, revision: Revision) -> tuple[str, str]:
        browser, visible = self.browser, self.browser.visible(revision)
        parts.show(len(visible), self.table, self.card)
        if visible.empty:
            return parts.note("No rule passes this filter. Loosen it."), ""
        with_body = [at for at in visible.index if revision.lines[at].rule.body]
        picked = [*with_body, *visible.index][0] if browser.picked is None else browser.picked
        self._fill_table(revision, visible, picked)
        self.card.show(revision, picked)
        meaning = (
            "The scores of all covering rules add up. "
            "Precision is the share of a rule's scores that point the right way."
            if revision.model.rules_.additive
            else "The first covering rule that speaks of a label decides it. "
            "Precision counts the labels that a rule decides."
        )
        n_off = visible["number"].isna().sum()
        off = f", {n_off:,} switched off" if n_off else ""
        count = f"{len(visible):,} of {len(revision.lines):,} rules{off}. Click one to inspect it."
        return parts.text(f"{count} Read ¬ as not, ∧ as and, ∅ as always. {meaning}", "help"), ""

    def _fill_table(self, revision: Revision, visible: pd.DataFrame, picked: int) -> None:
        lines, titles = [revision.lines[at] for at in visible.index], revision.rows.titles
        columns = {
            "Head": [parts.unbroken(self.browser.short_head(line.rule), ", ") for line in lines],
            "Body": [line.rule.body_text + STOP_MARK * line.rule.stops for line in lines],
            f"{titles['train']} covers": visible["train_coverage"],
            **{f"{title} precision": visible[f"{side}_precision"] for side, title in titles.items()},
        }
        shown, table = pd.DataFrame(columns, visible.index).rename_axis("Rule"), self.table
        numbers = ("" if pd.isna(number) else f"{number:.0f}" for number in visible["number"])
        names = (f"{number} {line.status}".strip() for number, line in zip(numbers, lines, strict=True))
        table.picked, table.names = picked, dict(zip(visible.index, names, strict=True))
        table.dimmed = set(visible.index[visible["number"].isna()])
        longest = max(len(name) for line in lines for name in ("", *line.rule.head))
        text_widths = (3.6, 4.6) if longest > 8 or shown["Head"].str.len().median() > 20 else (2.4, 5.8)
        formats = ["{}", "← {}", "{:,.0f}", *["{:.0%}"] * len(titles)]
        table.show(shown, formats, widths=[1.7, *text_widths, 2.2, *[2.4] * len(titles)])

    def _size(self, revision: Revision) -> tuple[str, str]:
        parts.show(revision.rows.are_training, self.sizes)
        if not revision.rows.are_training:
            return parts.note("This needs the training data: RulesPanel(model, train, test)."), ""
        self.sizes.show(revision)
        return "", ""

    def _importance(self, revision: Revision) -> tuple[str, str]:
        draw = partial(plots.plot_feature_importance, revision.model.rules_, self.browser.label, 15)
        height = 1.2 + 0.2 * min(len(self.feature.options) - 1, 15)
        meaning = "Each rule's effect on the training examples is divided equally among what its body tests."
        return parts.text(meaning, "help"), parts.picture(draw, 8, height, "Feature importance")

    def _dependencies(self, revision: Revision) -> tuple[str, str]:
        rules, source = revision.model.rules_, self.source.value
        if not rules.label_dependencies(source).any(axis=None):
            advice = {
                "heads": "No rule speaks of several labels. Learn a model with complete or partial heads.",
                "conditions": "No rule tests a label. The preset SeCo slides-single allows that.",
            }
            return parts.note(advice[source]), ""
        side = 3.6 + 0.08 * min(len(rules.schema.label_names), 25)
        draw = partial(plots.plot_label_dependencies, rules, source, 25)
        figure = parts.picture(draw, side + 1.6, side, "Label dependencies")
        meaning = "Blue: the rules predict the two labels alike. Red, with a dash: opposite."
        return parts.text(meaning, "help"), figure

    def _explain(self, revision: Revision) -> tuple[str, str]:
        rows, row = revision.rows, self.example.value
        explanation, figure = revision.model.explain(rows.data, row), ""
        if isinstance(explanation, ScoreExplanation):
            figure = parts.picture(partial(explanation.plot, self.browser.label, 10), 8, 3.9, "Waterfall")
        return parts.text(rows.role_of(row)) + explanation._repr_html_(), figure
