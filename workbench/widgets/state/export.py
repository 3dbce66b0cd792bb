"""Writing a study's results as files. An existing file is never replaced."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from workbench import plots
from workbench.common.files import StrPath, free_place, numbered, write_text, writing
from workbench.common.listing import listing
from workbench.common.study_file import FILE_NAME
from workbench.evaluation.fold_table import chosen_measures
from workbench.evaluation.scope import Scope, rankable
from workbench.experiments.results import Results
from workbench.study.outputs import Files, Output
from workbench.widgets.state.study import Study
from workbench.widgets.state.user_files import output_folder
from workbench.widgets.state.views import complete_part


def export(study: Study, kind: str, folder: StrPath) -> list[Path]:
    """Write the files of one of `KINDS`, with the study that made them, and return their paths."""
    place = output_folder(folder)
    results = study.results
    if results is None or not results.folds():
        raise ValueError("There are no results to export yet. Press Run in the Run panel.")
    names, writers = zip(*KINDS[kind](study, results), strict=True)
    choices = zip(*(numbered(place / name) for name in names), strict=True)
    paths = next(paths for paths in choices if not any(map(Path.exists, paths)))  # one number for them all
    with writing(force=False):
        for write, path in zip(writers, paths, strict=True):
            write(path)
    copies = []
    for made_by in results.studies:
        copy = free_place(place / FILE_NAME, made_by.text_in(place).encode())
        if not copy.exists():
            made_by.save(copy)
            copies.append(copy)
    return [*paths, *copies]


def _arff(study: Study, results: Results) -> Files:
    if problems := results.problems():
        raise ValueError(
            f"Weka needs every fold. {problems[0]} Finish the run, or remove that learner and run."
        )
    return Output(tables=["arff"]).table_files(results)


def _tables(tables: list[str], suffix: str, study: Study, results: Results) -> Files:
    return _output(study, results, tables=tables, table_formats=[suffix]).table_files(results)


def _figures(study: Study, results: Results) -> Files:
    complete = complete_part(results)[0]
    ranked = rankable(complete.table(study.measure, strict=False))
    is_timed = all(fold.fit_time is not None for fold in complete.folds())
    can_draw = {"tradeoff": is_timed and not ranked.empty, "ranks": min(ranked.shape) > 1}
    kinds = [kind for kind, can in can_draw.items() if can]
    yield from Output(figures=["overview", "dependence"]).figure_files(results)
    yield from Output(measures=[study.measure], alpha=study.alpha, figures=kinds).figure_files(complete)
    if (question := study.question) and question.kind != "friedman":  # whose diagram is among those above
        drawn = cache(lambda: question.draw(complete, plots.blank_axes()))
        for suffix in Output.figure_formats:
            yield f"{question.kind}.{suffix}", lambda path: plots.save_figure(drawn(), path)


def omissions(study: Study, kind: str) -> str:
    """Say what the files of this kind leave out."""
    if kind != "figures" or study.results is None:
        return ""
    complete, lacking = complete_part(study.results)
    ranked = rankable(complete.table(study.measure, strict=False))
    notes = list(Scope.of(ranked).left_out)
    if lacking:
        notes.insert(0, f"Left out of the ranks and the fit times, for lack of folds: {listing(lacking)}.")
    if min(ranked.shape) < 2:
        notes.append("There is no critical-difference diagram: it needs two datasets and two learners.")
    return " ".join(notes)


def _report(study: Study, results: Results) -> Files:
    return _output(study, results).report_files(results)


def _script(study: Study, results: Results) -> Files:
    yield "study.py", partial(write_text, text=study.script())


def _output(study: Study, results: Results, **options: Any) -> Output:
    measures = list(dict.fromkeys([study.measure, *chosen_measures(results, None)]))
    control = study.control if study.control in results.learners else None
    return Output(measures=measures, alpha=study.alpha, control=control, **options)


KINDS: dict[str, Callable[[Study, Results], Files]] = {
    "report": _report,
    "ARFF": _arff,
    "CSV": partial(_tables, ["scores", "folds"], "csv"),
    "LaTeX": partial(_tables, ["scores"], "tex"),
    "figures": _figures,
    "script": _script,
}
