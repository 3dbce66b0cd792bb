"""The results that a study takes from papers and other programs."""

from pathlib import Path

from workbench import measures
from workbench.common.study_file import StudyFile, Table
from workbench.experiments.results import Results
from workbench.experiments.study_file.building import Builder
from workbench.study.datasets import READERS, as_list, outside_results
from workbench.widgets.state.learners import offered

_ACCURACIES = {"Subset accuracy": "subset_accuracy", "Hamming accuracy": "hamming_accuracy"}
_COVERAGES = {"Coverage, counted from 0": "coverage_from_0", "Coverage, counted from 1": "coverage_from_1"}


def published_measures() -> dict[str, str]:
    """Return {title: name} of what a paper's table may print, with the conventions that papers differ in."""
    variants = [own for name, own in measures.BY_NAME.items() if name.endswith(("_empty_0", "_empty_1"))]
    usual, rare = (
        {own.title: own.name for own in group if own.name != "coverage"}
        for group in ([*measures.MAIN, *measures.ALL], variants)
    )
    return usual | _ACCURACIES | _COVERAGES | rare


def entries(content: Table) -> list[tuple[str, Table]]:
    """Return the kind and the table of each that a study names."""
    return [
        (kind, {"path": table} if isinstance(table, str) else table)
        for kind in READERS
        for table in as_list(content.get(kind, []))
    ]


def with_entries(content: Table, wanted: list[tuple[str, Table]]) -> Table:
    kept = {key: value for key, value in content.items() if key not in READERS}
    return kept | {kind: [table for own, table in wanted if own == kind] for kind, _ in wanted}


def file_name(table: Table) -> str:
    return ", ".join(Path(str(path)).name for path in as_list(table.get("path", "")))


def read(study: StudyFile) -> list[Results]:
    return [results for _, results, _ in outside_results(study, Builder(offered))]


def read_one(entry: tuple[str, Table], folder: Path) -> Results:
    return read(StudyFile.of(with_entries({}, [entry]), folder))[0]
