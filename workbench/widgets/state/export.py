"""Writing a study's results as files. An existing file is never replaced."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from workbench import plots
from workbench.common.files import StrPath, file_stems, numbered, write_text, writing
from workbench.evaluation.dependence import learners_with_curves
from workbench.evaluation.fold_table import chosen_measures
from workbench.evaluation.quantities import Wanted
from workbench.evaluation.tables import FormattedTable, escaping
from workbench.experiments.results import Results
from workbench.widgets.state.study import Study
from workbench.widgets.state.views import complete_part

Files = Iterator[tuple[str, Callable[[Path], object]]]


def export(study: Study, kind: str, folder: StrPath) -> list[Path]:
    """Write the files of one of `KINDS`, and return their paths."""
    if not str(folder).strip():
        raise ValueError("Name a folder for the files, such as results.")
    results = study.results
    if results is None or not results.folds():
        raise ValueError("There are no results to export yet. Press Run in the Run panel.")
    names, writers = zip(*KINDS[kind](study, results), strict=True)
    choices = zip(*(numbered(Path(folder).expanduser().resolve() / name) for name in names), strict=True)
    paths = next(paths for paths in choices if not any(map(Path.exists, paths)))  # one number for them all
    with writing(force=False):
        for write, path in zip(writers, paths, strict=True):
            write(path)
    return list(paths)


def _arff(study: Study, results: Results) -> Files:
    if problems := results.problems():
        raise ValueError(
            f"Weka needs every fold. {problems[0]} Finish the run, or remove that learner and run."
        )
    yield "results.arff", results.to_arff


def _csv(study: Study, results: Results) -> Files:
    yield "scores.csv", _table(study, results).to_csv
    text = results.scores.map(escaping.spreadsheet).to_csv(index=False, lineterminator="\r\n")
    yield "folds.csv", lambda path: write_text(path, text)


def _latex(study: Study, results: Results) -> Files:
    yield "scores.tex", _table(study, results).to_latex


def _figures(study: Study, results: Results) -> Files:
    drawn = {"overview": results.plot_overview(figure=Figure())[0]}
    complete, _ = complete_part(results)
    if all(fold.fit_time is not None for fold in complete.folds()):
        drawn["tradeoff"] = results.plot_tradeoff(study.measure, ax=plots.blank_axes())
    if len(results.datasets) > 1 and len(results.learners) > 1 and not results.problems():
        drawn["ranks"] = results.plot_ranks(study.measure, study.alpha, plots.blank_axes())
    for dataset, stem in zip(results.datasets, file_stems(results.datasets), strict=True):
        if learners_with_curves(results, dataset):
            drawn[f"dependence-{stem}"] = results.plot_dependence(dataset, ax=plots.blank_axes())
    for name, ax in drawn.items():
        for suffix in ("pdf", "png"):
            yield f"{name}.{suffix}", partial(plots.save_figure, ax)


def _report(study: Study, results: Results) -> Files:
    yield "report.html", partial(results.report, measures=_measures(study, results), alpha=study.alpha)


def _script(study: Study, results: Results) -> Files:
    yield "study.py", partial(write_text, text=study.script())


def _measures(study: Study, results: Results) -> list[Wanted]:
    return list(dict.fromkeys([study.measure, *chosen_measures(results, None)]))


def _table(study: Study, results: Results) -> FormattedTable:
    return results.score_table(_measures(study, results), deviations=True)


KINDS = {
    "report": _report,
    "ARFF": _arff,
    "CSV": _csv,
    "LaTeX": _latex,
    "figures": _figures,
    "script": _script,
}
