"""The folds of an experiment, and the numbers derived from them."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from workbench import measures
from workbench.common.listing import first_lines
from workbench.evaluation.fold import COSTS, Fold
from workbench.measures import Measure, Outcome

Pair = tuple[str, str]  # a dataset and a learner
KEYS = ["dataset", "learner", "run", "fold"]

# Partial results share their folds with the final ones, so nothing is measured twice.
_MEASURED: WeakKeyDictionary[Fold, dict[str, float]] = WeakKeyDictionary()
_BUILT_IN = {measure.name: measure for measure in measures.ALL}
_DESCRIPTIVE = (*COSTS, "n_train", "n_test")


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
        names = [*self._measure_names(folds), *_DESCRIPTIVE]
        rows = [[f.dataset, f.learner, f.run, f.fold, *_values(f, names), f.error] for f in folds]
        return pd.DataFrame(rows, columns=[*KEYS, *names, "error"])

    @property
    def failures(self) -> pd.DataFrame:
        """A row per failed fold, with its error and traceback."""
        columns = [*KEYS, "error", "traceback"]
        failed = [fold for fold in self._all() if fold.error is not None]
        return pd.DataFrame([[getattr(fold, key) for key in columns] for fold in failed], columns=columns)

    @property
    def measure_names(self) -> list[str]:
        """The measures that every finished fold can supply."""
        folds = self.folds()
        return [name for name in self._measure_names(folds) if all(_supplies(f, name) for f in folds)]

    @property
    def progress(self) -> tuple[int, int]:
        """How many folds have finished or failed, and how many were planned."""
        return len(self._all()), sum(self._planned.values())

    def problems(self) -> list[str]:
        """Return a sentence for each learner that failed on, or lacks, folds of a dataset."""
        found = (self._problem(dataset, learner) for dataset in self.datasets for learner in self.learners)
        return [problem for problem in found if problem]

    def require_complete(self) -> None:
        """Raise a ValueError if any fold failed or is missing."""
        _refuse(self.problems())

    def values(self, measure: str | Measure, dataset: str, learner: str) -> np.ndarray:
        """Return a measure on each fold, in order of run and fold. None of them may be missing."""
        measure = self._resolve(measure)
        self._names(dataset, "dataset"), self._names(learner, "learner")
        _refuse([self._problem(dataset, learner) or self._undefined(measure, dataset, learner)])
        return self._cell_values(measure, dataset, learner)

    def table(self, measure: str | Measure = "hamming_loss", strict: bool = True) -> pd.DataFrame:
        """Return the mean over folds, with a row per dataset and a column per learner.

        Parameters
        ----------
        measure : str or Measure
            A column of `scores`, or any measure such as `wb.measures.polynomial(2)`.
        strict : bool, default=True
            Refuse if a fold failed, is missing or lacks the measure. With False such a cell is NaN.
            A mean is never taken over fewer folds than were planned.
        """
        return self._aggregate(measure, "mean", strict)

    def deviations(self, measure: str | Measure = "hamming_loss", strict: bool = True) -> pd.DataFrame:
        """Return the sample standard deviation over folds, laid out as `table`; NaN for a single fold."""
        return self._aggregate(measure, "std", strict)

    def paired(self, dataset: str, first: str, second: str) -> list[tuple[Fold, Fold]]:
        """Return two learners' folds side by side, or refuse if they are not known to be the same folds."""
        self.select(dataset, [first, second]).require_complete()
        ours, theirs = self.folds(dataset, first), self.folds(dataset, second)
        if any(fold.bootstrap for fold in ours + theirs):
            raise ValueError(
                "Bootstrap iterations are not folds, and a paired test over them, here or in Weka, would "
                "be wrong. Tune with method='nested', or test over several datasets."
            )
        if len(ours) != len(theirs) or not all(map(_same_rows, ours, theirs)):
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
        planned = {cell: self._planned.get(cell, 0) for cell in wanted}
        return type(self)([fold for cell in planned for fold in self._cells.get(cell, [])], planned)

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

    def __add__(self, other: Self) -> Self:
        """Combine the results of other learners or datasets with these."""
        if not isinstance(other, FoldTable):
            return NotImplemented
        for dataset, learner in self._cells.keys() & other._cells.keys():
            if self._cells[dataset, learner] and other._cells[dataset, learner]:
                raise ValueError(f"Both results hold {learner!r} on {dataset!r}: rename one of them first.")
        cells = [*self._planned, *other._planned]
        planned = {cell: max(self._planned.get(cell, 0), other._planned.get(cell, 0)) for cell in cells}
        return type(self)([*self._all(), *other._all()], planned)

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
        names = [*(name for name in _BUILT_IN if predicted or name in recorded), *recorded]
        return [name for name in dict.fromkeys(names) if name not in COSTS]

    def _resolve(self, measure: str | Measure) -> str | Measure:
        if isinstance(measure, Measure) or measure in (*_BUILT_IN, *COSTS):
            return measure
        known = [*self._measure_names(self._all()), *COSTS]
        if measure in known:
            return measure
        try:
            return measures.get(measure)
        except ValueError:
            close = difflib.get_close_matches(str(measure), known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(known)}."
            raise ValueError(f"There is no measure {measure!r} in these results. {hint}") from None

    def _problem(self, dataset: str, learner: str) -> str | None:
        own, planned = self._cells.get((dataset, learner), []), self._planned.get((dataset, learner), 0)
        if failed := [fold for fold in own if fold.error is not None]:
            return f"{learner!r} failed on {len(failed)} of {planned} folds of {dataset!r}: {failed[0].error}"
        if not own:
            return f"{learner!r} has no results on {dataset!r}."
        if len(own) < planned:
            return f"{learner!r} has only {len(own)} of {planned} folds of {dataset!r}."
        return None

    def _cell_values(self, measure: str | Measure, dataset: str, learner: str) -> np.ndarray:
        return np.array([_values(fold, [measure])[0] for fold in self._cells[dataset, learner]])

    def _undefined(self, measure: str | Measure, dataset: str, learner: str) -> str | None:
        undefined = np.isnan(self._cell_values(measure, dataset, learner))
        if not undefined.any():
            return None
        name = measure if isinstance(measure, str) else measure.name
        fold = self._cells[dataset, learner][undefined.argmax()]
        if _supplies(fold, measure):
            return f"{name} is undefined for {fold}."
        needs = getattr(_as_measure(measure), "needs", None)
        return f"{learner!r} has no {name} on {dataset!r}" + (f": it needs {needs}." if needs else ".")

    def _aggregate(self, measure: str | Measure, statistic: str, strict: bool) -> pd.DataFrame:
        measure = self._resolve(measure)
        table = np.full((len(self.datasets), len(self.learners)), np.nan)
        problems = []
        for row, dataset in enumerate(self.datasets):
            for column, learner in enumerate(self.learners):
                if problem := self._problem(dataset, learner) or self._undefined(measure, dataset, learner):
                    problems.append(problem)
                else:
                    # Sorted, the same values give the same mean to the last bit, and so stay a tie.
                    values = np.sort(self._cell_values(measure, dataset, learner))
                    table[row, column] = pd.Series(values).agg(statistic)
        if strict:
            _refuse(problems)
        return pd.DataFrame(
            table, pd.Index(self.datasets, name="dataset"), pd.Index(self.learners, name="learner")
        )


def _same_rows(a: Fold, b: Fold) -> bool:
    for sizes in ((a.n_train, b.n_train), (a.n_test, b.n_test)):
        if None not in sizes and sizes[0] != sizes[1]:
            return False
    if a.test_rows is not None and b.test_rows is not None:
        order_a, order_b = np.argsort(a.test_rows), np.argsort(b.test_rows)
        return np.array_equal(a.test_rows[order_a], b.test_rows[order_b]) and (
            a.truth is None
            or b.truth is None
            or np.array_equal(a.truth[order_a], b.truth[order_b], equal_nan=True)
        )
    if a.truth is not None and b.truth is not None:
        return np.array_equal(a.truth, b.truth, equal_nan=True)
    return a.split_id is not None and a.split_id == b.split_id


def _refuse(problems: Sequence[str | None]) -> None:
    if found := [problem for problem in problems if problem]:
        advice = "Run what is missing, or leave it out with `select(datasets=..., learners=...)`."
        raise ValueError("\n".join(["These results are incomplete.", *first_lines(found, 5), advice]))


def _check_consistent(folds: list[Fold]) -> None:
    seen: set[tuple[str, str, int, int]] = set()
    data_ids: dict[str, str] = {}
    for fold in folds:
        if (key := (fold.dataset, fold.learner, fold.run, fold.fold)) in seen:
            raise ValueError(f"There are two results for {fold}.")
        seen.add(key)
        if fold.data_id and data_ids.setdefault(fold.dataset, fold.data_id) != fold.data_id:
            raise ValueError(f"Two different datasets are both named {fold.dataset!r}: rename one of them.")


def _as_measure(measure: str | Measure) -> Measure | None:
    return measure if isinstance(measure, Measure) else _BUILT_IN.get(measure)


def _computable(fold: Fold, measure: Measure) -> bool:
    if fold.truth is None or (measure.needs == "probabilities" and not fold.scores_are_probabilities):
        return False
    return (fold.predictions if measure.needs == "predictions" else fold.scores) is not None


def _supplies(fold: Fold, wanted: str | Measure) -> bool:
    measure = _as_measure(wanted)
    return _computable(fold, measure) or measure.name in fold.recorded if measure else wanted in fold.recorded


def _values(fold: Fold, wanted: Sequence[str | Measure]) -> list[float]:
    if fold.error is not None:
        return [np.nan] * len(wanted)
    remembered, outcome, values = _MEASURED.setdefault(fold, {}), None, []
    for item in wanted:
        measure = _as_measure(item)
        name = measure.name if measure else str(item)
        # A user's measure may be redefined under its old name, so only ours are remembered.
        ours = measure is _BUILT_IN.get(name)
        if ours and name in remembered:
            value = remembered[name]
        elif measure and _computable(fold, measure):
            outcome = outcome or Outcome(fold.truth, fold.predictions, fold.scores)
            value = measure.of(outcome) if outcome.has(measure.needs) else np.nan
            if ours:
                remembered[name] = value
        else:
            value = getattr(fold, name) if name in _DESCRIPTIVE else fold.recorded.get(name, np.nan)
        values.append(np.nan if value is None else value)
    return values
