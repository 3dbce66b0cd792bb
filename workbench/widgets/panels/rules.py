"""The Rules panel."""

from functools import partial
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench import plots
from workbench.common.listing import counted
from workbench.experiments.inputs import as_loaded
from workbench.rules.explanation import ScoreExplanation
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.state.rules import RuleBrowser, rule_learners
from workbench.widgets.state.study import Study
from workbench.widgets.table import SortableTable

_VIEWS = ("Rule list", "Feature importance", "Label dependencies", "Explain an example")
_COLUMNS = {"head": "Head", "body": "Body", "coverage": "Covers", "precision": "Precision"}


class RulesPanel(Panel):
    """Read a model's rules, and see why an example gets its labels.

    Parameters
    ----------
    model : fitted Boomer, SeCo or RuleSelection, optional
    data : dataset, optional
        The examples on which the model's rules are measured and explained.
    study : Study, optional
        Without a model, the panel fits one of this study's learners. It may also stand first.
    """

    title = "Rules"
    purpose = "Read what a rule learner has learned, and why an example gets its labels."

    def __init__(
        self, model: Any = None, data: Any = None, *, study: Study | None = None, hidden: bool = False
    ) -> None:
        self.browser = RuleBrowser()
        if isinstance(model, Study):
            model, study = None, model
        if model is not None:
            if data is None:
                raise ValueError("Give the data too, as in RulesPanel(model, data).")
            self.browser.show(model, as_loaded(data))
        self._fits = model is None or study is not None
        super().__init__(study if self._fits else Study([], {}, store=None), hidden=hidden)

    def _build(self) -> list[w.Widget]:
        browser = self.browser
        self.learner, self.dataset, self.label, self.feature = (
            parts.field(w.Dropdown, label) for label in ("Learner", "Dataset", "Label", "Feature")
        )
        self.learn = self.button(
            "Learn rules",
            lambda: browser.learn(self.study, self.learner.value, self.dataset.value),
            button_style="primary",
        )
        self.cancel = self.button("Cancel", browser.job.cancel)
        self.min_coverage = parts.field(w.BoundedIntText, "Covers at least", "narrow", max=10**9)
        self.min_precision = parts.field(
            w.Dropdown,
            "Precision from",
            "narrow",
            options={f"{n}%": n / 100 for n in (0, *range(50, 101, 5))},
        )
        self.rule, self.example = (
            parts.field(w.BoundedIntText, label, "narrow") for label in ("Look at rule", "Example (row)")
        )
        self.source = parts.field(
            w.Dropdown, "Revealed by", options={"Shared heads": "heads", "Label conditions": "conditions"}
        )
        self.view = w.ToggleButtons(options=_VIEWS)
        self.table, self.examples = SortableTable(8), SortableTable(5)
        self.status, self.text, self.figure, self.covering = (
            w.HTML(),
            w.HTML(),
            w.HTML(),
            parts.styled(w.HTML(), "grow"),
        )
        for name in ("label", "feature", "min_coverage", "min_precision"):
            self._bind(getattr(self, name), browser, name)
        self._redraw_on(self.view, self.rule, self.example, self.source)
        self._watch(browser, "model")
        self._watch(self.study, "datasets", "learners")
        self._watch_job(browser.job)
        self._listed: tuple[object, ...] = ()
        self._chooser = parts.card(parts.row(self.learner, self.dataset, self.learn, self.cancel))
        self._covered = parts.card(parts.row(self.rule, self.covering), self.examples)
        filters = parts.row(
            self.example, self.label, self.feature, self.min_coverage, self.min_precision, self.source
        )
        self._content = parts.column(self.view, filters, self.table, self.figure, self.text, self._covered)
        return [self._chooser, self.status, self._content]

    def _refresh(self) -> None:
        browser, busy = self.browser, self.browser.job.busy
        parts.offer(self.learner, rule_learners(self.study))
        parts.offer(self.dataset, list(self.study.datasets))
        self.learn.disabled, self.cancel.disabled = busy, not busy
        parts.show(self._fits, self._chooser)
        parts.show(browser.model is not None and not busy, self._content)
        if busy or browser.model is None:
            waiting = "Press Learn rules to fit the learner to the whole dataset."
            self.status.value = parts.note("Learning…" if busy else waiting)
            return
        rules, view = browser.model.rules_, self.view.value
        sizes = f"{counted(len(rules), 'rule')} with {counted(rules.n_conditions, 'condition')}"
        self.status.value = parts.text(f"{browser.title}: {sizes}", "heading")
        self._fill_controls(view)
        text = figure = ""
        try:
            text, figure = (self._list, self._importance, self._dependencies, self._explain)[
                _VIEWS.index(view)
            ]()
        finally:
            self.text.value, self.figure.value = text, figure

    def _fill_controls(self, view: str) -> None:
        browser, rules = self.browser, self.browser.model.rules_
        tested = {name for names in browser.table["features"] for name in names}
        features = [name for name in rules.schema.feature_names if name in tested]
        for name, names in (("label", rules.schema.label_names), ("feature", features)):
            control = getattr(self, name)
            unset = "(highest score)" if view == "Explain an example" else "(all)"
            parts.offer(control, {unset: ""} | {own: own for own in names}, getattr(browser, name) or "")
        self.rule.max, self.example.max = max(len(rules) - 1, 0), browser.data.n_examples - 1
        parts.show(
            view == "Rule list",
            self.feature,
            self.min_coverage,
            self.min_precision,
            self.table,
            self._covered,
        )
        parts.show(view == "Label dependencies", self.source)
        parts.show(view == "Explain an example", self.example)
        parts.show(view in _VIEWS[:2] or (view == _VIEWS[3] and rules.additive), self.label)

    def _list(self) -> tuple[str, str]:
        browser, rules = self.browser, self.browser.model.rules_
        visible = browser.visible()
        shown = visible[list(_COLUMNS)].rename(columns=_COLUMNS).rename_axis("Rule")
        heads = browser.short_heads(visible.index) if rules.additive else shown["Head"]
        shown["Head"] = [parts.unbroken(head, ", ") for head in heads]
        shown["Body"] = [parts.unbroken(body, " ∧ ") for body in shown["Body"]]
        wide_heads = len(shown) and shown["Head"].str.len().median() > 20
        self.table.show(
            shown,
            ["{}", "← {}", "{:,}", "{:.0%}"],
            widths=[1.3, *((3.5, 5.5) if wide_heads else (2.4, 6.6)), 1.7, 2.1],
        )
        parts.show(len(visible), self.table, self._covered)
        if visible.empty:
            return parts.note("No rule passes this filter. Loosen it."), ""
        if (listed := (browser.model, tuple(visible.index))) != self._listed:
            with_body = visible.index[visible["conditions"] > 0]
            self._listed, self.rule.value = listed, int([*with_body, *visible.index][0])
        self._show_covered(self.rule.value)
        meaning = (
            "The scores of all covering rules add up. "
            "Precision is the share of a rule's scores that point the right way."
            if rules.additive
            else "The first covering rule that speaks of a label decides it. "
            "Precision counts the labels that a rule decides."
        )
        return parts.text(
            f"{len(visible):,} of {len(rules):,} rules. Read ¬ as not, ∧ as and, ∅ as always. {meaning}",
            "help",
        ), ""

    def _show_covered(self, position: int) -> None:
        browser = self.browser
        examples, count = browser.examples(position), browser.table["coverage"][position]
        cut = f"; the first {len(examples)} are listed" if len(examples) < count else ""
        self.covering.value = parts.text(browser.model.rules_[position], "name") + parts.text(
            f"It covers {counted(count, 'example')}{cut}.", "help"
        )
        formats = ["{:g}" if pd.api.types.is_numeric_dtype(kind) else "{}" for kind in examples.dtypes]
        self.examples.show(examples, formats, widths=[0.6, *[1] * len(formats)])

    def _importance(self) -> tuple[str, str]:
        draw = partial(plots.plot_feature_importance, self.browser.model.rules_, self.browser.label, 15)
        height = 1.2 + 0.2 * min(len(self.feature.options) - 1, 15)
        meaning = "Each rule's effect on the training examples is divided equally among what its body tests."
        return parts.text(meaning, "help"), parts.picture(draw, 8, height, "Feature importance")

    def _dependencies(self) -> tuple[str, str]:
        rules, source = self.browser.model.rules_, self.source.value
        if not rules.label_dependencies(source).any(axis=None):
            advice = {
                "heads": "No rule speaks of several labels. Learn a model with complete or partial heads.",
                "conditions": "No rule tests a label. The preset SeCo slides-single allows that.",
            }
            return parts.note(advice[source]), ""
        side = 3.6 + 0.08 * min(len(rules.schema.label_names), 25)
        figure = parts.picture(
            partial(plots.plot_label_dependencies, rules, source, 25), side + 1.6, side, "Label dependencies"
        )
        return parts.text(
            "Blue: the rules predict the two labels alike. Red, with a dash: opposite.", "help"
        ), figure

    def _explain(self) -> tuple[str, str]:
        explanation, figure = self.browser.model.explain(self.browser.data, self.example.value), ""
        if isinstance(explanation, ScoreExplanation):
            figure = parts.picture(partial(explanation.plot, self.browser.label, 10), 8, 3.9, "Waterfall")
        return explanation._repr_html_(), figure
