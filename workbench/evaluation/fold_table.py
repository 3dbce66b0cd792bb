"""The folds of an experiment, and the numbers derived from them."""

import difflib
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from workbench import measures
from workbench.common.listing import first_lines
from workbench.common.study_file import StudyFile
from workbench.evaluation import origin, protocols, reported
from workbench.evaluation.fold import COSTS, Fold
from workbench.evaluation.fold_values import DESCRIPTIVE, as_measure, kind_of, supplies, values_of
from workbench.evaluation.quantities import Wanted, is_known, quantity
from workbench.evaluation.scope import Scope
from workbench.measures import Measure

Pair = tuple[str, str]  # a dataset and a learner
KEYS = ["dataset", "learner", "run", "fold"]


class FoldTable:
    """The scores of every fold. Tests, tables and figures read this; `Results` adds shortcuts to them."""

    def __init__(self, folds: Iterable[Fold], planned: Mapping[Pair, int] | None = None) -> None:
        cells: dict[Pair, list[Fold]] = {cell: [] for cell in planned or {}}
        for fold in folds:
            cells.setdefault((fold.dataset, fold.learner), []).append(fold)
        self._cells = {cell: sorted(own, key=lambda f: (f.run, f.fold)) for cell, own in cells.items()}
        self._planned = {cell: max(len(own), (planned or {}).get(cell, 0)) for cell, own in cells.items()}
        self.datasets = list(dict.fromkeys(dataset for dataset, _ in cells))
        self.learners = list(dict.fromkeys(learner for _, learner in cells))
        self.reported = {f.learner: f.reported.source for f in self._all() if f.reported}
        ran = {d for d, name in cells if name not in self.reported and self._planned[d, name]}
        self._only_reported = {fold.dataset for fold in self._all() if fold.reported} - ran
        self._sorted: dict[tuple[str, str, str], np.ndarray] = {}
        _check_consistent(self._all())

    def folds(self, dataset: str | None = None, learner: str | None = None) -> list[Fold]:
        """Return the folds that finished, with their predictions; all of them if no name is given."""
        datasets, learners = self._names(dataset, "dataset"), self._names(learner, "learner")
        cells = [self._cells.get((dataset, learner), []) for dataset in datasets for learner in learners]
        return [fold for cell in cells for fold in cell if fold.error is None]

    @property
    def scores(self) -> pd.DataFrame:
        """A row per fold: its keys, every measure, times and sizes. A failed fold has only its `error`."""
        folds = self._all()
        names = [*self._measure_names(folds), *DESCRIPTIVE]
        rows = [[f.dataset, f.learner, f.run, f.fold, *values_of(f, names), f.error] for f in folds]
        table = pd.DataFrame(rows, columns=[*KEYS, *names, "error"])
        return table.assign(reported=table["learner"].map(self.reported)) if self.reported else table

    @property
    def failures(self) -> pd.DataFrame:
        """A row per failed fold, with its error and traceback."""
        columns = [*KEYS, "error", "traceback"]
        failed = [fold for fold in self._all() if fold.error is not None]
        return pd.DataFrame([[getattr(fold, key) for key in columns] for fold in failed], columns=columns)

    @property
    def measure_names(self) -> list[str]:
        """The measures that every finished fold can supply. Reported scores count only if nothing was run."""
        folds = self.folds()
        ran = {kind_of(fold): fold for fold in folds if not fold.reported}.values()
        return [name for name in self._measure_names(folds) if all(supplies(f, name) for f in ran)]

    @property
    def studies(self) -> list[StudyFile]:
        """The studies that made these folds: one for each call of `compare`. Print one, or `save` it."""
        return list(dict.fromkeys(fold.study for fold in self._all() if fold.study))

    @property
    def progress(self) -> tuple[int, int]:
        """How many folds have finished or failed, and how many were planned."""
        return len(self._all()), sum(self._planned.values())

    def problems(self) -> list[str]:
        """Return a sentence for each learner that failed on, or lacks, folds of a dataset."""
        found = (self._problem(dataset, learner) for dataset in self.datasets for learner in self.learners)
        return [problem for problem in found if problem]

    def finished(self, dataset: str) -> dict[str, list[Fold]]:
        """Return the folds of each learner that has all of them on this dataset."""
        self._names(dataset, "dataset")
        cells = {name: self._cells.get((dataset, name)) for name in self.learners}
        return {name: list(own) for name, own in cells.items() if own and not self._problem(dataset, name)}

    def require_complete(self) -> None:
        """Raise a ValueError if any fold failed or is missing."""
        _refuse(self.problems())

    def evaluate_ahead(self, wanted: Sequence[str | Measure]) -> None:
        """Work out several measures in one pass over the predictions, ahead of the tables that need them."""
        wanted = [
            name
            for name in map(self._resolve, wanted)
            if as_measure(name) is measures.BY_NAME.get(_name(name))
        ]
        for fold in self._all():
            values_of(fold, wanted)

    def values(self, measure: str | Measure, dataset: str, learner: str) -> np.ndarray:
        """Return a measure on each fold, in order of run and fold. None of them may be missing."""
        measure = self._resolve(measure)
        self._names(dataset, "dataset"), self._names(learner, "learner")
        _refuse([self._problem(dataset, learner) or self._undefined(measure, dataset, learner)])
        return self._cell_values(measure, dataset, learner)

    def table(self, measure: str | Measure = "hamming_loss", strict: bool = True) -> pd.DataFrame:
        """Return the mean over folds, with a row per dataset and a column per learner.

        The table knows whether lower is better, so `wb.friedman` and its like need not be told.

        Parameters
        ----------
        measure : str or Measure
            A column of `scores`, or any measure such as `wb.measures.polynomial(2)`.
        strict : bool, default=True
            Refuse if a fold failed or is missing, or its value is undefined. With False such a cell is NaN.
            So it always is for a learner that has no such measure, and for a gap in reported scores.
            A mean is never taken over fewer folds than were planned.
        """
        measure = self._resolve(measure)
        means = self.means(measure)
        lacking = self._lacking(measure, means, strict)
        shown = quantity(measure) if isinstance(measure, Measure) or is_known(measure) else None
        table = origin.remember(self._framed(means), shown, [self._source(name) for name in self.datasets])
        return Scope(self.reported, lacking, sorted(self._only_reported)).attach(table)

    def deviations(self, measure: str | Measure = "hamming_loss", strict: bool = True) -> pd.DataFrame:
        """Return the sample standard deviation over distinct splits, laid out as `table`; NaN for one."""
        self._lacking(measure, self.means(measure), strict)
        return self._framed(self.spreads(measure))

    def means(self, measure: str | Measure) -> np.ndarray:
        """Return the numbers of `table(measure, strict=False)` as an array."""
        return self._aggregate(measure, lambda values, _: values.sum() / len(values))

    def spreads(self, measure: str | Measure) -> np.ndarray:
        """Return the numbers of `deviations(measure, strict=False)` as an array."""

        def deviation(values: np.ndarray, fold: Fold) -> float:
            if fold.reported:
                return fold.reported.deviations.get(_name(measure), np.nan)
            centred = values - values.sum() / len(values)
            return math.sqrt((centred * centred).sum() / (len(values) - 1)) if len(values) > 1 else np.nan

        return self._aggregate(measure, deviation)

    def paired(self, dataset: str, first: str, second: str) -> list[tuple[Fold, Fold]]:
        """Return two learners' folds side by side, or refuse if they are not known to be the same folds."""
        ours, theirs = self.folds(dataset, first), self.folds(dataset, second)
        _refuse([self._problem(dataset, learner) for learner in dict.fromkeys([first, second])])
        if quoted := [name for name in (first, second) if name in self.reported]:
            raise ValueError(
                f"The scores of {quoted[0]!r} are reported in {self.reported[quoted[0]]}, without folds to "
                "pair. Test over datasets, or `select` the learners that were run."
            )
        if any(fold.bootstrap for fold in ours + theirs):
            raise ValueError(
                "Bootstrap iterations are not folds, and a paired test over them, here or in Weka, would "
                "be wrong. Tune with method='nested', or test over several datasets."
            )
        if not protocols.same_folds(ours, theirs):
            raise ValueError(
                f"The folds of {first!r} and {second!r} on {dataset!r} differ, or are not known to be the "
                "same, so a paired test would be wrong. Run both on the same folds."
            )
        return list(zip(ours, theirs, strict=True))

    def select(
        self, datasets: str | Sequence[str] | None = None, learners: str | Sequence[str] | None = None
    ) -> Self:
        """Return the results of these datasets and learners only, in the order given."""
        wanted = [
            (d, name) for d in self._names(datasets, "dataset") for name in self._names(learners, "learner")
        ]
        if datasets is None and not any(name in self.reported for _, name in wanted):
            wanted = [cell for cell in wanted if cell[0] not in self._only_reported]
        planned = {cell: self._planned.get(cell, 0) for cell in wanted}
        part = type(self)([fold for cell in planned for fold in self._cells.get(cell, [])], planned)
        part.reported = {name: self.reported[name] for name in part.learners if name in self.reported}
        part._only_reported, part._sorted = self._only_reported, self._sorted
        return part

    def rename(
        self, datasets: Mapping[str, str] | None = None, learners: Mapping[str, str] | None = None
    ) -> Self:
        """Return the same results under other names, given as {old: new}."""
        datasets, learners = datasets or {}, learners or {}
        self._names(list(datasets), "dataset"), self._names(list(learners), "learner")
        renamed = {(d, name): (datasets.get(d, d), learners.get(name, name)) for d, name in self._cells}
        folds = [
            replace(f, dataset=d, learner=name)
            for old, (d, name) in renamed.items()
            for f in self._cells[old]
        ]
        return type(self)(folds, {new: self._planned[old] for old, new in renamed.items()})

    def mix_protocols(self) -> Self:
        """Give the protocols of a dataset, which `+` keeps apart, one name again, to rank them together."""
        sources = {dataset: self._source(dataset) for dataset in self.datasets}
        counts = Counter(sources.values())
        return self._moved({d: (name, protocols.MIXED) for d, name in sources.items() if counts[name] > 1})

    def __add__(self, other: Self) -> Self:
        """Combine the results of other learners or datasets with these.

        A dataset that was split in different ways gets a name for each, such as "flags (10 folds)".
        Reported scores join each of them, and match a dataset's name in any letter case.
        """
        if not isinstance(other, FoldTable):
            return NotImplemented
        ours, theirs = self._run_here()._kept_apart(other._run_here())
        for dataset, learner in ours._cells.keys() & theirs._cells.keys():
            if ours._cells[dataset, learner] and theirs._cells[dataset, learner]:
                raise ValueError(f"Both results hold {learner!r} on {dataset!r}: rename one of them first.")
        cells = [*ours._planned, *theirs._planned]
        planned = {cell: max(ours._planned.get(cell, 0), theirs._planned.get(cell, 0)) for cell in cells}
        both = type(self)([*ours._all(), *theirs._all()], planned)
        if not (self.reported or other.reported):
            return both
        parts = [[fold for fold in side._all() if fold.reported] for side in (self, other)]
        quoted = reported.joined(parts, {name: both._source(name) for name in both.datasets}, both.learners)
        reported.check(quoted, both._known_means)
        return type(self)([*both._all(), *quoted], planned)

    def _run_here(self) -> Self:
        if not self.reported:
            return self
        planned = {cell: count for cell, count in self._planned.items() if cell[1] not in self.reported}
        return type(self)([fold for fold in self._all() if not fold.reported], planned)

    def _known_means(self, measure: str) -> dict[str, np.ndarray]:
        rows = zip(self.datasets, self.means(measure), strict=True) if is_known(measure) else ()
        return {dataset: row[~np.isnan(row)] for dataset, row in rows if not np.isnan(row).all()}

    def _kept_apart(self, other: Self) -> tuple[Self, Self]:
        """Rename both sides' datasets so that equal names mean the same data under the same protocol."""
        our_moves: dict[str, tuple[str, str | None]] = {}
        their_moves: dict[str, tuple[str, str | None]] = {}
        for dataset in other.datasets:
            source, theirs = other._source(dataset), other._example(dataset)
            alike = [name for name in self.datasets if name.startswith(source)]
            rivals = {name: self._example(name) for name in alike if self._source(name) == source}
            matches = [name for name, ours in rivals.items() if protocols.comparable(ours, theirs)]
            if len(matches) == 1 and (dataset == source or dataset == matches[0]):
                their_moves[dataset] = matches[0], None
            elif rivals:
                for moves, examples in ((our_moves, rivals), (their_moves, {dataset: theirs})):
                    words = {name: protocols.protocol_in_words(folds) for name, folds in examples.items()}
                    moves |= {name: (f"{source} ({own})", own) for name, own in words.items()}
        return self._moved(our_moves), other._moved(their_moves)

    def _moved(self, moves: Mapping[str, tuple[str, str | None]]) -> Self:
        """Return these results with some datasets under a new name and, unless it is None, a new protocol."""
        if not moves:
            return self
        folds = []
        for fold in self._all():
            name, protocol = moves.get(fold.dataset, (fold.dataset, None))
            is_same = name == fold.dataset and protocol in (None, fold.protocol)  # then its values stay known
            folds.append(fold if is_same else replace(fold, dataset=name, protocol=protocol or fold.protocol))
        planned: Counter[Pair] = Counter()
        for (dataset, learner), count in self._planned.items():
            planned[moves.get(dataset, (dataset,))[0], learner] += count * (learner not in self.reported)
        # A reported score stood beside each protocol, and counts once when they are mixed.
        once = {(fold.dataset, fold.learner) if fold.reported else fold: fold for fold in folds}
        return type(self)(once.values(), planned)

    def _example(self, dataset: str) -> list[Fold]:
        """Return the folds of the learner that shows a dataset's protocol best."""
        cells = (self._cells.get((dataset, learner), []) for learner in self.learners)
        return max(cells, key=protocols.clarity)

    def _source(self, dataset: str) -> str:
        return protocols.source_of(dataset, self._example(dataset))

    def _all(self) -> list[Fold]:
        return [fold for cell in self._cells.values() for fold in cell]

    def _names(self, wanted: str | Sequence[str] | None, kind: str) -> list[str]:
        known = self.datasets if kind == "dataset" else self.learners
        names = known if wanted is None else [wanted] if isinstance(wanted, str) else list(wanted)
        for name in names:
            if name not in known:
                raise ValueError(f"There is no {kind} {name!r} in these results; they hold {known}.")
        return names

    @staticmethod
    def _measure_names(folds: list[Fold]) -> list[str]:
        recorded = dict.fromkeys(name for fold in folds for name in fold.recorded)
        predicted = not recorded or any(fold.truth is not None for fold in folds)
        names = [*(m.name for m in measures.ALL if predicted or m.name in recorded), *recorded]
        return [name for name in dict.fromkeys(names) if name not in COSTS]

    def _resolve(self, measure: str | Measure) -> str | Measure:
        if isinstance(measure, Measure) or is_known(measure):
            return measure
        known = [*self._measure_names(self._all()), *COSTS]
        if measure in known:
            return measure
        close = difflib.get_close_matches(str(measure), known, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(known)}."
        raise ValueError(f"There is no measure {measure!r} in these results. {hint}")

    def _problem(self, dataset: str, learner: str) -> str | None:
        own, planned = self._cells.get((dataset, learner), []), self._planned.get((dataset, learner), 0)
        if failed := [fold for fold in own if fold.error is not None]:
            return f"{learner!r} failed on {len(failed)} of {planned} folds of {dataset!r}: {failed[0].error}"
        if not own and (learner in self.reported or dataset in self._only_reported):
            return None
        if not own:
            source = self._source(dataset)
            if any(self._cells.get((d, learner)) and self._source(d) == source for d in self.datasets):
                return (
                    f"{learner!r} has no results on {dataset!r}, only under another protocol. "
                    "`mix_protocols()` ranks different protocols together."
                )
            return f"{learner!r} has no results on {dataset!r}."
        if len(own) < planned:
            return f"{learner!r} has only {len(own)} of {planned} folds of {dataset!r}."
        return None

    def _cell_values(self, measure: str | Measure, dataset: str, learner: str) -> np.ndarray:
        return np.array([values_of(fold, [measure])[0] for fold in self._cells[dataset, learner]])

    def _split_values(self, measure: str | Measure, dataset: str, learner: str) -> np.ndarray:
        """Sorted, the same values give the same mean to the last bit, and so stay a tie."""
        key = (measure, dataset, learner) if isinstance(measure, str) else None
        if key in self._sorted:
            return self._sorted[key]
        splits = protocols.distinct_splits(self._cells[dataset, learner])
        values = np.sort(protocols.split_means(self._cell_values(measure, dataset, learner), splits))
        if key:
            self._sorted[key] = values
        return values

    def _undefined(self, measure: str | Measure, dataset: str, learner: str) -> str | None:
        if not self._cells.get((dataset, learner)):
            return f"{learner!r} has no results on {dataset!r}."
        undefined = np.isnan(self._cell_values(measure, dataset, learner))
        if not undefined.any():
            return None
        fold = self._cells[dataset, learner][undefined.argmax()]
        if supplies(fold, measure):
            return f"{_name(measure)} is undefined for {fold}."
        needs = None if fold.reported else getattr(as_measure(measure), "needs", None)
        return f"{learner!r} has no {_name(measure)} on {dataset!r}" + (
            f": it needs {needs}." if needs else "."
        )

    def _aggregate(
        self, measure: str | Measure, statistic: Callable[[np.ndarray, Fold], float]
    ) -> np.ndarray:
        measure = self._resolve(measure)
        table = np.full((len(self.datasets), len(self.learners)), np.nan)
        for row, dataset in enumerate(self.datasets):
            for column, learner in enumerate(self.learners):
                if (own := self._cells.get((dataset, learner))) and not self._problem(dataset, learner):
                    table[row, column] = statistic(self._split_values(measure, dataset, learner), own[0])
        return table

    def _lacking(self, measure: str | Measure, means: np.ndarray, strict: bool) -> list[str]:
        """Return the learners that were run but have no such measure. If strict, refuse any other gap."""
        lacking, problems = {}, []
        for row, column in np.argwhere(np.isnan(means)):
            dataset, learner = self.datasets[row], self.learners[column]
            if problem := self._problem(dataset, learner):
                problems.append(problem)
            elif learner not in self.reported and (own := self._cells.get((dataset, learner))):
                if not all(supplies(fold, measure) for fold in own):
                    lacking[learner] = dataset
                elif strict:
                    problems.append(self._undefined(measure, dataset, learner) or "")
        if strict and np.isnan(means).all():
            problems += [self._undefined(measure, dataset, name) or "" for name, dataset in lacking.items()]
        if strict:
            _refuse(problems)
        return list(lacking)

    def _framed(self, values: np.ndarray) -> pd.DataFrame:
        datasets, learners = pd.Index(self.datasets, name="dataset"), pd.Index(self.learners, name="learner")
        return pd.DataFrame(values, datasets, learners)


def _name(measure: str | Measure) -> str:
    return measure if isinstance(measure, str) else measure.name


def _refuse(problems: Sequence[str | None]) -> None:
    if found := [problem for problem in problems if problem]:
        advice = "Run what is missing, or leave it out with `select(datasets=..., learners=...)`."
        raise ValueError("\n".join(["These results are incomplete.", *first_lines(found, 5), advice]))


def _check_consistent(folds: list[Fold]) -> None:
    seen: set[tuple[str, str, int, int]] = set()
    data_ids: dict[str, str] = {}
    stated: dict[str, str] = {}
    for fold in folds:
        if (key := (fold.dataset, fold.learner, fold.run, fold.fold)) in seen:
            raise ValueError(f"There are two results for {fold}: rename or leave out one of them.")
        seen.add(key)
        if fold.data_id and data_ids.setdefault(fold.dataset, fold.data_id) != fold.data_id:
            raise ValueError(f"Two different datasets are both named {fold.dataset!r}: rename one of them.")
        if fold.protocol and stated.setdefault(fold.dataset, fold.protocol) != fold.protocol:
            raise ValueError(
                f"{fold.dataset!r} would hold two protocols, {stated[fold.dataset]} and {fold.protocol}. "
                "Combine results with `+`, and call `mix_protocols()` to rank them together all the same."
            )


def chosen_measures(results: FoldTable, chosen: Wanted | Iterable[Wanted] | None) -> list[Wanted]:
    """Return the user's measures as a list, or by default the main ones that these results have."""
    if chosen is not None:
        return [chosen] if isinstance(chosen, str | measures.Measure) else list(chosen)
    available = [name for name in results.measure_names if is_known(name)]
    quoted = [name for fold in results.folds() if fold.reported for name in fold.recorded if is_known(name)]
    available = available or list(dict.fromkeys(quoted))
    main = [measure.name for measure in measures.MAIN]
    usual = [name for name in main if name in available] or available[: len(main)] or main
    return [*dict.fromkeys([*quoted, *usual])]


def one_dataset(results: FoldTable, dataset: str | None) -> str:
    """Return the named dataset, or the only one."""
    if dataset is None and len(results.datasets) == 1:
        return results.datasets[0]
    if dataset is None or dataset not in results.datasets:
        raise ValueError(f"Choose a dataset from {list(results.datasets)}; got dataset={dataset!r}.")
    return dataset
