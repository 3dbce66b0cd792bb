"""What the panels on results share: the measure, and a word on how far the results stand."""

import ipywidgets as w

from workbench.common.listing import first_lines, listing
from workbench.experiments.results import Results
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.state.views import measure_choices
from workbench.widgets.state.wording import in_panel_words


class ResultsView(Panel):
    """A panel that needs results. A subclass implements `_build_view` and `_show`."""

    follows_outside = True

    def _build(self) -> list[w.Widget]:
        self.status = w.HTML()
        self._content = parts.column(*self._build_view())
        self._watch(self.study, "results", "datasets", "learners")
        self._watch(self.study.job, "busy")
        return [self.status, self._content]

    def _refresh(self) -> None:
        results = self.study.results
        ready = results is not None and bool(results.folds())
        parts.show(ready, self._content)
        self.status.value = self._status(results)
        if results is not None and ready:
            self._show(results)

    def _status(self, results: Results | None) -> str:
        if self.study.job.busy:
            return parts.note("The run is going on. Each learner appears as it finishes a dataset.")
        if results is None:
            return parts.note("There are no results yet. Press Run in the Run panel.")
        if changed := self.study.changed_datasets():
            return parts.error(f"These results are from before {listing(changed)} changed. Press Run.")
        if problems := results.problems():
            advice = "Press Run to compute what is missing, or change a learner that fails."
            if (own := self.study.computed) is not None and not own.problems():
                advice = "Add what is missing to the outside results in the Run panel, or remove them."
            return parts.error(in_panel_words("\n".join([*first_lines(problems, 3), advice])))
        if self.study.is_outdated:
            return parts.note("These results are from before the study was changed. Press Run.")
        return ""

    def _measure_control(self) -> w.Dropdown:
        self.measure = parts.field(w.Dropdown, "Measure")
        self._bind(self.measure, self.study, "measure")
        return self.measure

    def _chosen_measure(self, results: Results) -> str:
        choices = measure_choices(results)
        if not choices:
            raise ValueError("These results hold no measure of known direction. Use results.table(name).")
        self.study.measure = parts.offer(self.measure, choices, self.study.measure)
        return self.study.measure

    def _build_view(self) -> list[w.Widget]:
        raise NotImplementedError

    def _show(self, results: Results) -> None:
        raise NotImplementedError
