"""The tables and figures that a study asks for, each with the name of its file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, Self

import pandas as pd
from matplotlib.figure import Figure

from workbench import plots
from workbench.common.files import file_stems, write_text
from workbench.common.study_file import at
from workbench.data.splits.folds import is_count
from workbench.evaluation.dependence import learners_with_curves
from workbench.evaluation.fold_table import chosen_measures
from workbench.evaluation.protocols import same_folds
from workbench.evaluation.quantities import Wanted, quantity
from workbench.evaluation.significance.statements import check_alpha
from workbench.evaluation.tables import escaping
from workbench.experiments.curves.sweeps import Curve
from workbench.experiments.results import Results
from workbench.experiments.study_file.building import Builder, check_keys, suggestion
from workbench.plots.report import TITLE

Files = Iterator[tuple[str, Callable[[Path], object]]]

_CHOICES = {
    "tables": ("scores", "summary", "pairwise", "folds", "arff"),
    "figures": ("overview", "scores", "ranks", "pairwise", "tradeoff", "dependence"),
    "table_formats": ("tex", "csv", "md", "html"),
    "figure_formats": ("pdf", "png", "svg"),
}
_OVER_DATASETS = ("ranks", "pairwise")


@dataclass(frozen=True)
class Output:
    """The `[output]` table. Its methods yield names at once, and draw nothing until a file is written."""

    title: str = TITLE
    measures: Sequence[Wanted] | None = None
    alpha: float = 0.05
    control: str | None = None
    test: str = "nemenyi"
    digits: int | None = None
    deviations: bool = True
    tables: Sequence[str] = ("scores", "folds", "arff")
    figures: Sequence[str] = ("overview", "ranks")
    table_formats: Sequence[str] = ("tex", "csv")
    figure_formats: Sequence[str] = ("pdf", "png")

    @classmethod
    def read(cls, table: Any, builder: Builder, learners: list[str], n_datasets: int) -> Self:
        checked = {}
        for key, raw in check_keys(table, [field.name for field in fields(cls)], "output").items():
            with at(key):
                checked[key] = _checked(key, raw, builder, learners, n_datasets)
        return cls(**checked)

    def files(self, results: Results) -> Files:
        yield from self.table_files(results)
        yield from self.figure_files(results)
        yield from self.report_files(results)

    def report_files(self, results: Results) -> Files:
        yield (
            "report.html",
            partial(results.report, measures=self.measures, title=self.title, alpha=self.alpha),
        )

    def table_files(self, results: Results) -> Files:
        options: dict[str, Any] = {"alpha": self.alpha, "digits": self.digits}
        marked: dict[str, Any] = options | {"control": self.control, "deviations": self.deviations}
        makers: dict[str, Callable[[], Any]] = {}
        if "scores" in self.tables:
            makers["scores"] = partial(results.score_table, self.measures, **marked)
        for dataset, suffix in _by_dataset(results) if "summary" in self.tables else ():
            makers[f"summary{suffix}"] = partial(results.summary, dataset, self.measures, **marked)
        for measure, suffix in self._by_measure(results) if "pairwise" in self.tables else ():
            makers[f"pairwise{suffix}"] = partial(results.pairwise_table, measure, **options)
        yield from _in_formats(makers, self.table_formats, lambda table, path: table.save(path))
        if "folds" in self.tables:
            yield "folds.csv", lambda path: _write_csv(results.scores, path)
        if "arff" in self.tables:
            yield "results.arff", lambda path: _paired_part(results).to_arff(path)

    def figure_files(self, results: Results) -> Files:
        makers: dict[str, Callable[[], Any]] = {}
        if "overview" in self.figures:
            makers["overview"] = lambda: results.plot_overview(self.measures, figure=Figure())
        by_measure: dict[str, Callable[..., Any]] = {"scores": results.plot_scores}
        by_measure["tradeoff"] = results.plot_tradeoff
        if len(results.datasets) > 1 and len(results.learners) > 1:
            by_measure["ranks"] = partial(results.plot_ranks, alpha=self.alpha, test=self.test)  # type: ignore[arg-type]
            by_measure["pairwise"] = partial(results.plot_pairwise, alpha=self.alpha)
        for kind, (measure, suffix) in product(self.figures, self._by_measure(results)):
            if kind in by_measure:
                makers[kind + suffix] = partial(_drawn, by_measure[kind], measure)
        for dataset, suffix in _by_dataset(results) if "dependence" in self.figures else ():
            if not results.folds() or learners_with_curves(results, dataset):
                makers[f"dependence{suffix}"] = partial(_drawn, results.plot_dependence, dataset)
        yield from _in_formats(makers, self.figure_formats, plots.save_figure)

    def curve_files(self, curve: Curve, stem: str) -> Files:
        first = curve.results[0]
        makers: dict[str, Callable[[], Any]] = {}
        for measure, suffix in self._by_measure(first):
            yield f"{stem}{suffix}.csv", partial(_write_curve, curve, measure)
            for dataset, own in _by_dataset(first):
                makers[stem + suffix + own] = partial(_drawn, curve.plot, measure, dataset)
        yield from _in_formats(makers, self.figure_formats, plots.save_figure)

    def _by_measure(self, results: Results) -> list[tuple[Wanted, str]]:
        wanted = chosen_measures(results, self.measures)
        stems = file_stems(quantity(measure).name for measure in wanted)
        return [
            (measure, f"-{stem}" * (len(wanted) > 1)) for measure, stem in zip(wanted, stems, strict=True)
        ]


def _checked(key: str, raw: Any, builder: Builder, learners: list[str], n_datasets: int) -> Any:
    items = raw if isinstance(raw, list) else [raw]
    if key == "measures":
        wanted = builder.value(items)
        if not [quantity(measure) for measure in wanted]:
            raise ValueError("Give at least one, or leave the key out for the main ones.")
        return wanted
    choices = _CHOICES.get(key) or {"control": learners, "test": ["nemenyi", "wilcoxon"]}.get(key)
    for item in (items if key in _CHOICES else [raw]) if choices else ():
        if item not in (choices or ()):
            raise ValueError(f"There is no {item!r}.{suggestion(str(item), choices or ())}")
        if key in _CHOICES and item in _OVER_DATASETS and min(n_datasets, len(learners)) < 2:
            raise ValueError(f"{item!r} needs at least two datasets and two learners.")
    kinds = {"title": (str, "text"), "digits": (int, "a whole number"), "deviations": (bool, "true or false")}
    if key in kinds and (type(raw) is not kinds[key][0] or (key == "digits" and not is_count(raw, 0))):
        raise ValueError(f"This must be {kinds[key][1]}, not {raw!r}.")
    if key == "alpha":
        check_alpha(raw)
    return list(dict.fromkeys(items)) if key in _CHOICES else raw


def _by_dataset(results: Results) -> list[tuple[str, str]]:
    stems = file_stems(results.datasets)
    return [(dataset, f"-{stem}") for dataset, stem in zip(results.datasets, stems, strict=True)]


def _in_formats(
    makers: dict[str, Callable[[], Any]], formats: Sequence[str], save: Callable[[Any, Path], object]
) -> Files:
    def write(make: Callable[[], Any], path: Path) -> None:
        save(make(), path)

    for stem, make in makers.items():
        once = cache(make)
        yield from ((f"{stem}.{suffix}", partial(write, once)) for suffix in formats)


def _drawn(plot: Callable[..., Any], *arguments: Any) -> Any:
    return plot(*arguments, ax=plots.blank_axes())


def _paired_part(results: Results) -> Results:
    """Weka tests fold against fold. Papers and the bootstrap have none, and other programs their own."""
    unpaired = {fold.learner for fold in results.folds() if fold.reported or fold.bootstrap}
    ran = list(dict.fromkeys(f.learner for f in results.folds() if f.data_id and f.learner not in unpaired))
    others = {fold.learner for fold in results.folds() if not fold.data_id} if ran else set()
    for name, dataset in product(others, results.datasets):
        if not same_folds(results.folds(dataset, ran[0]), results.folds(dataset, name)):
            unpaired.add(name)
    return results.select(learners=[name for name in results.learners if name not in unpaired] or None)


def _write_curve(curve: Curve, measure: Wanted, path: Path) -> None:
    _write_csv(curve.table(measure).assign(value=lambda table: table["value"].map(_shown)), path)


def _shown(value: Any) -> Any:
    return value if isinstance(value, int | float) else str(value)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    write_text(path, table.map(escaping.spreadsheet).to_csv(index=False, lineterminator="\r\n"))
