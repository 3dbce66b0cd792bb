"""What the Significance panel asks of the results: as a test, as a figure, and as code."""

from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes

from workbench.experiments.results import Results

TITLES = {
    "friedman": "Friedman",
    "wilcoxon": "Wilcoxon",
    "pairwise": "Wins and losses",
    "posterior": "Bayesian",
    "t_test": "One dataset",
}


@dataclass(frozen=True)
class Question:
    """One of `TITLES`, with the names that it needs. `rope` is in the measure's own units."""

    kind: str
    measure: str
    alpha: float
    first: str = ""
    second: str = ""
    control: str | None = None
    dataset: str = ""
    rope: float = 0.0

    def answer(self, results: Results) -> Any:
        method, arguments, options = self._call()
        return getattr(results, method)(self.measure, *arguments, **options)

    def draw(self, results: Results, ax: Axes, answer: Any = None) -> Axes:
        measure, alpha = self.measure, self.alpha
        if self.kind == "pairwise":
            return results.plot_pairwise(measure, alpha=alpha, ax=ax)
        if self.kind == "t_test":
            pair = results.select(learners=[self.first, self.second])
            return pair.plot_scores(measure, self.dataset, ax=ax)
        answer = answer or self.answer(results)
        return answer.plot(ax) if self.kind == "posterior" else answer.plot(alpha, ax)

    def code(self) -> str:
        """Friedman's test is in every script already."""
        measure, alpha = self.measure, self.alpha
        if self.kind == "friedman":
            return ""
        if self.kind == "pairwise":
            return f"results.plot_pairwise({measure!r}, alpha={alpha!r})"
        method, arguments, options = self._call()
        given = [*map(repr, [measure, *arguments]), *(f"{name}={value!r}" for name, value in options.items())]
        plot = {"wilcoxon": f"\ntest.plot({alpha!r})", "posterior": "\ntest.plot()"}.get(self.kind, "")
        return f"test = results.{method}({', '.join(given)})\nprint(test.verdict(alpha={alpha!r})){plot}"

    def _call(self) -> tuple[str, list[str], dict[str, Any]]:
        if self.kind == "t_test":
            return "t_test", [self.first, self.second, self.dataset], {}
        if self.kind == "posterior":
            return "bayesian_signed_rank", [self.first, self.second], {"rope": self.rope}
        if self.kind == "friedman":
            return "friedman", [], {}
        return "wilcoxon", [], {"control": self.control} if self.control else {}
