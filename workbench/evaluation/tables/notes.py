"""What the reader of a table must know to read its numbers rightly."""

from collections.abc import Iterator, Sequence

from workbench.common.listing import listing
from workbench.evaluation import protocols
from workbench.evaluation.fold_table import FoldTable
from workbench.evaluation.fold_values import as_measure, computable
from workbench.evaluation.quantities import Wanted
from workbench.evaluation.scope import Scope


def table_notes(results: FoldTable, wanted: Sequence[Wanted]) -> list[str]:
    return [*_conventions(results, wanted), *_protocols(results), *Scope(results.reported).credit()]


def _conventions(results: FoldTable, wanted: Sequence[Wanted]) -> Iterator[str]:
    for measure in filter(None, map(as_measure, wanted)):
        if measure.convention:
            yield measure.convention
            quoted = [f for f in results.folds() if measure.name in f.recorded and not computable(f, measure)]
            if names := _quoted([fold.learner for fold in quoted]):
                yield f"The values of {names} were computed elsewhere, perhaps by another convention."


def _protocols(results: FoldTable) -> Iterator[str]:
    repeated, mixed, unpaired = [], [], []
    if names := _quoted([fold.learner for fold in results.folds() if fold.bootstrap]):
        yield f"The values of {names} are taken over bootstrap iterations, not folds."
    for dataset in results.datasets:
        cells = list(results.finished(dataset).values())
        if any(len(protocols.distinct_splits(folds)) < len(folds) for folds in cells):
            repeated.append(dataset)
        cells = [folds for folds in cells if not (folds[0].bootstrap or folds[0].reported)]
        if protocols.stated_protocol(results.folds(dataset)) == protocols.MIXED:
            mixed.append(dataset)
        elif not all(protocols.same_folds(cells[0], folds) for folds in cells[1:]):
            unpaired.append(dataset)
    if repeated:
        yield f"On {_quoted(repeated)}, the runs that repeat a split are averaged, and count as one."
    if mixed:
        yield f"On {_quoted(mixed)}, the learners were tested under different protocols."
    if unpaired:
        yield f"On {_quoted(unpaired)}, the learners are not known to have been tested on the same folds."


def _quoted(names: list[str]) -> str:
    return listing(map(repr, dict.fromkeys(names)), last=" and ")
