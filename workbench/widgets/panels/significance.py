"""The Significance panel."""

from functools import partial

import ipywidgets as w

from workbench.common.listing import listing
from workbench.evaluation.quantities import quantity
from workbench.evaluation.scope import rankable
from workbench.experiments.results import Results
from workbench.widgets import parts
from workbench.widgets.results_view import ResultsView
from workbench.widgets.state.questions import TITLES, Question
from workbench.widgets.state.views import complete_part

_LEVELS = (0.001, 0.01, 0.05, 0.1, 0.2)
_REMARKS = {
    "friedman": "Rank 1 is best. A bar joins learners that the data cannot tell apart.",
    "wilcoxon": "Each pair is tested on its own scores, with Holm's correction.",
    "posterior": "Choose the difference that does not matter before you look at the scores. A point is 0.01.",
    "t_test": "The corrected resampled t-test allows for the overlap of the folds' training sets.",
}
_ONLY_ONE = (
    "Friedman's test ranks the learners over several datasets, and this run has one. To try it, "
    "choose Generate in the Data panel, press Add the offline suite, and run again."
)


class SignificancePanel(ResultsView):
    """Friedman's, Wilcoxon's and the Bayesian test over datasets, and the corrected t-test on one."""

    title = "Significance"
    purpose = "Do the learners really differ, or could chance explain their ranks?"

    def _build_view(self) -> list[w.Widget]:
        self.test = w.ToggleButtons(options={title: kind for kind, title in TITLES.items()})
        self.alpha = parts.field(w.Dropdown, "Level α", "tiny")
        self.first, self.second, self.control = (
            parts.field(w.Dropdown, label, "grow") for label in ("Compare", "With", "Pairs")
        )
        self.dataset, self._pair = parts.field(w.Dropdown, "Dataset"), parts.row(self.first, self.second)
        self.rope = parts.field(w.BoundedFloatText, "Alike within", "medium", value=1, max=1e12, step=0.1)
        self.verdict, self.figure, self.remark = parts.styled(w.HTML(), "verdict"), w.HTML(), w.HTML()
        self.details = w.HTML()
        self._details = parts.folded("The test's numbers", self.details)
        self._bind(self.alpha, self.study, "alpha")
        choices = self.control, self.dataset, self.rope
        self._redraw_on(self.test, self.first, self.second, *choices)
        controls = parts.row(self._measure_control(), self.alpha, *choices)
        return [self.test, controls, self._pair, self.verdict, self.figure, self.remark, self._details]

    def _show(self, results: Results) -> None:
        measure = self._chosen_measure(results)
        levels = {f"{level:g}": level for level in sorted({*_LEVELS, self.study.alpha})}
        alpha = parts.offer(self.alpha, levels, self.study.alpha)
        self.study.question = None
        self.study.calls.pop("test", None)
        verdict = figure = remark = details = ""
        try:
            complete, lacking = complete_part(results)
            if len(complete.learners) < 2:
                raise ValueError(
                    "A test needs two learners that have all their folds. Add one, and press Run."
                )
            run = [name for name in complete.learners if name not in complete.reported]
            datasets = complete.select(learners=run or None).datasets
            question = self._question(complete, measure, datasets)
            answer = question.answer(complete)
            verdict = parts.text(answer.verdict(alpha), "lead")
            verdict += parts.text(lacking and f"Left out, for lack of folds: {listing(lacking)}.")
            details = answer.details_html(alpha)
            size = (5, 4) if question.kind in ("posterior", "pairwise") else (8, 2)
            draw, scrolls = partial(question.draw, complete, answer=answer), question.kind == "pairwise"
            figure = parts.picture(draw, *size, TITLES[question.kind], scrolls)
            remark = parts.text(_REMARKS.get(question.kind), "help")
            remark = remark if len(datasets) > 1 else parts.note(_ONLY_ONE)
            self.study.question = question
            if code := question.code():
                self.study.calls["test"] = code
        finally:
            self.verdict.value, self.figure.value, self.remark.value = verdict, figure, remark
            self.details.value = details
            parts.show(details, self._details)

    def _question(self, results: Results, measure: str, datasets: list[str]) -> Question:
        """Show the controls that the chosen test needs, and return what they say."""
        kind, shown = self.test.value if len(datasets) > 1 else "t_test", quantity(measure)
        parts.show(len(datasets) > 1, self.test)
        parts.show(kind == "t_test" and len(datasets) > 1, self.dataset)
        parts.show(kind in ("t_test", "posterior"), self._pair)
        parts.show(kind == "wilcoxon", self.control)
        parts.show(kind == "posterior", self.rope)
        ask = partial(Question, kind, measure, self.study.alpha)
        learners = list(rankable(results.table(measure, strict=False)).columns)
        if kind == "wilcoxon":
            pairs = {"All": ""} | {f"{name} against each": name for name in learners}
            return ask(control=parts.offer(self.control, pairs) or None)
        if kind not in ("t_test", "posterior"):
            return ask()
        learners = [name for name in learners if kind == "posterior" or name not in results.reported]
        first = parts.offer(self.first, learners)
        if (second := parts.offer(self.second, [name for name in learners if name != first])) is None:
            raise ValueError(f"This test needs two learners that were run and have a value of {shown.title}.")
        if kind == "posterior":
            unit = {"%": " (points)", "": ""}.get(shown.unit, f" ({shown.unit})")
            self.rope.description = f"Alike within{unit}"
            return ask(first, second, rope=float(f"{self.rope.value / shown.scale:.12g}"))
        dataset = parts.offer(self.dataset, datasets)
        return ask(first, second, dataset=dataset)
