"""Show code: the script that repeats what was clicked."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from workbench.widgets.state.learners import code_of
from workbench.widgets.state.sources import Source

if TYPE_CHECKING:
    from workbench.widgets.state.study import Study

_LOADED = "import workbench as wb\n\n# These results were handed in.\nresults = ..."


@dataclass(frozen=True)
class Setup:
    """All that determines the numbers of one run."""

    datasets: dict[str, Source]
    learners: dict[str, Any]
    settings: dict[str, Any]

    def code(self) -> str:
        preamble: set[str] = set()
        learners = {name: code_of(learner, preamble) for name, learner in self.learners.items()}
        datasets = {name: source.code if source.maker else "..." for name, source in self.datasets.items()}
        if "..." in datasets.values():
            preamble.add("# Put your own data in place of the three dots below, or press Run first.")
        settings = "".join(f", {name}={value!r}" for name, value in self.settings.items())
        lines = ["import workbench as wb", *sorted(preamble, reverse=True), ""]
        for variable, items in (("datasets", datasets), ("learners", learners)):
            lines += [f"{variable} = {{", *(f"    {name!r}: {code}," for name, code in items.items()), "}"]
        return "\n".join([*lines, f"results = wb.compare(learners, datasets{settings})"])


def script(study: "Study") -> str:
    """Return the code behind the results on show, or before any run that of the present choices."""
    results, measure = study.results, study.measure
    blocks = [study.setup().code() if results is None else study.results_code or _LOADED]
    datasets = list(study.datasets) if results is None else results.datasets
    learners = list(study.learners) if results is None else results.learners
    lines = [f"print(results.score_table({measure!r}, deviations=True))"]
    if results is not None and (failing := set(results.failures["learner"])):
        learners = [name for name in learners if name not in failing]
        lines.append(f"results = results.select(learners={learners!r})  # the others fail")
    if len(datasets) > 1 and len(learners) > 1:
        lines.append(f"print(results.friedman({measure!r}).verdict(alpha={study.alpha!r}))")
        lines.append(f"results.plot_ranks({measure!r}, alpha={study.alpha!r})")
    blocks.append("\n".join([*lines, *study.calls.values()]))
    return "\n\n".join(blocks) + "\n"
