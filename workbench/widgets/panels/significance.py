"""The Significance panel."""

from functools import partial

import ipywidgets as w

from workbench.common.listing import listing
from workbench.experiments.results import Results
from workbench.widgets import parts
from workbench.widgets.panel import ResultsView
from workbench.widgets.state.views import complete_part

_LEVELS = (0.001, 0.01, 0.05, 0.1, 0.2)


class SignificancePanel(ResultsView):
    """Friedman's test with the critical-difference diagram; for one dataset, the corrected t-test."""

    title = "Significance"
    purpose = "Do the learners really differ, or could chance explain their ranks?"

    def _build_view(self) -> list[w.Widget]:
        self.alpha = parts.field(w.Dropdown, "Level α", "narrow")
        self.first, self.second = (parts.field(w.Dropdown, label) for label in ("Compare", "With"))
        self.test = w.ToggleButtons(options=["Friedman and Nemenyi", "Wilcoxon"])
        self.verdict, self.figure, self.remark = parts.styled(w.HTML(), "verdict"), w.HTML(), w.HTML()
        self._bind(self.alpha, self.study, "alpha")
        self._redraw_on(self.first, self.second, self.test)
        controls = parts.row(self._measure_control(), self.alpha, self.first, self.second, self.test)
        return [controls, self.verdict, self.figure, self.remark]

    def _show(self, results: Results) -> None:
        measure, several = self._chosen_measure(results), len(results.datasets) > 1
        alpha = parts.offer(
            self.alpha, {f"{a:g}": a for a in sorted({*_LEVELS, self.study.alpha})}, self.study.alpha
        )
        parts.show(not several, self.first, self.second)
        parts.show(several, self.test)
        verdict = figure = remark = ""
        try:
            complete, lacking = complete_part(results)
            if len(complete.learners) < 2:
                raise ValueError(
                    "A test needs two learners that have all their folds. Add one, and press Run."
                )
            verdict, figure, remark = (self._over_datasets if several else self._on_one)(
                complete, measure, alpha
            )
            verdict += parts.text(lacking and f"Left out, for lack of folds: {listing(lacking)}.")
        finally:
            self.verdict.value, self.figure.value, self.remark.value = verdict, figure, remark

    def _over_datasets(self, results: Results, measure: str, alpha: float) -> tuple[str, str, str]:
        self.study.calls.pop("test", None)
        if self.test.value == "Wilcoxon":
            self.study.calls["test"] = f"print(results.wilcoxon({measure!r}).verdict(alpha={alpha!r}))"
            pairs = results.wilcoxon(measure)
            return pairs.to_html(alpha), parts.picture(partial(pairs.plot, alpha), 8, 2, "Mean ranks"), ""
        test = results.friedman(measure)
        figure = parts.picture(partial(test.plot, alpha), 8, 2, "Critical differences")
        remark = "Rank 1 is best. A bar joins learners that the data cannot tell apart."
        return parts.text(test.verdict(alpha), "lead"), figure, parts.text(remark, "help")

    def _on_one(self, results: Results, measure: str, alpha: float) -> tuple[str, str, str]:
        first = parts.offer(self.first, results.learners)
        second = parts.offer(self.second, [name for name in results.learners if name != first])
        call = f"results.t_test({measure!r}, {first!r}, {second!r})"
        self.study.calls["test"] = f"print({call}.verdict(alpha={alpha!r}))"
        remark = (
            "Friedman's test ranks the learners over several datasets, and this run has one. To try it, "
            "choose Generate in the Data panel, press Add the offline suite, and run again."
        )
        return (
            parts.text(results.t_test(measure, first, second).verdict(alpha), "lead"),
            "",
            parts.note(remark),
        )
