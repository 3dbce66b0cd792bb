"""The book-keeping of a comparison: what is to be done, and what has been."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import sklearn
from sklearn.base import clone

from workbench.common.seeding import derive_seed
from workbench.data.dataset import Dataset
from workbench.data.splits import Split
from workbench.evaluation.fold import Fold
from workbench.experiments import bootstrap
from workbench.experiments.identity import Description, digest
from workbench.experiments.inputs import SplitDataset
from workbench.experiments.results import Results
from workbench.experiments.store import Entry, Store
from workbench.experiments.task import Task, failed
from workbench.experiments.tuning import Tuned


@dataclass(eq=False)
class Run:
    """One learner's pass over one set of folds."""

    source: SplitDataset
    tasks: list[Task]
    keys: list[str]  # of the folds it will report: those of its tasks, or its bootstrap iterations
    seed: int
    grids: dict[Task, Fold] = field(default_factory=dict)  # finished, and waiting for the bootstrap


class Experiment:
    """Plans the tasks, takes what a store already has, and collects the rest as it finishes."""

    def __init__(
        self, learners: dict[str, Any], sources: list[SplitDataset], random_state: int, store: Store | None
    ) -> None:
        self._store, self._random_state = store, random_state
        self._folds: list[Fold] = []
        self._planned: dict[tuple[str, str], int] = {}
        self.runs: dict[Task, Run] = {}
        began = time.time_ns()
        descriptions = {name: Description(learner) for name, learner in learners.items()}
        for source in sources:
            for name, learner in learners.items():
                runs = list(self._plan(source, name, learner, descriptions[name]))
                self.runs |= {task: run for run in runs for task in run.tasks}
                keys = [(r, f, key) for r, run in enumerate(runs, 1) for f, key in enumerate(run.keys, 1)]
                self._planned[source.data.name, name] = len(keys)
                if store:
                    identity, order = digest(descriptions[name].parameters), (began, len(self._planned))
                    store.announce(Entry(source.data.name, name, source.data_id, identity, keys, order))

    def results(self) -> Results:
        return Results(self._folds, self._planned)

    def data(self, task: Task) -> Dataset:
        return self.runs[task].source.data

    def stored(self, task: Task) -> Fold | None:
        return self._read(task.key, task.blank)

    def keep(self, key: str, fold: Fold) -> None:
        if self._store:
            self._store.write(key, fold)

    def record(self, task: Task, fold: Fold) -> Iterator[Fold]:
        """Take a finished task, and yield each fold that it adds to the results."""
        run, folds = self.runs[task], [fold]
        if isinstance(task.blank, bootstrap.GridFold):
            run.grids[task] = fold
            folds = self._bootstrap(run) if len(run.grids) == len(run.tasks) else []
        for added in folds:
            self._folds.append(added)
            yield added

    def _read(self, key: str, blank: Fold) -> Fold | None:
        fold = self._store.read(key) if self._store else None
        if fold is None:
            return None
        names = ("dataset", "learner", "run", "fold", "parameters")  # the key does not depend on these
        return replace(fold, **{name: getattr(blank, name) for name in names})

    def _plan(self, source: SplitDataset, name: str, learner: Any, described: Description) -> Iterator[Run]:
        by_bootstrap = isinstance(learner, Tuned) and learner.method == "bbc"
        fitted = described.parameters
        if by_bootstrap:
            # The grid's predictions serve any measure and any number of iterations.
            neutral = {
                "measure": "hamming_loss",
                "n_bootstraps": 1,
                "keep_scores": bootstrap.keeps_scores(learner),
            }
            fitted = Description(clone(learner).set_params(**neutral)).parameters
        groups = source.groups if isinstance(learner, Tuned) else None
        identity = digest(source.data_id, fitted, described.versions, groups)
        blank = (bootstrap.GridFold if by_bootstrap else Fold)(
            source.data.name,
            name,
            label_names=tuple(source.data.label_names),
            parameters=described.parameters,
            versions=described.versions,
            data_id=source.data_id,
        )
        for number in range(1, source.splits[-1].run + 1):
            parts = [part for part in source.splits if part.run == number]
            tasks = [self._task(identity, blank, learner, part, groups) for part in parts]
            keys, seed = [task.key for task in tasks], derive_seed(self._random_state, "bootstrap", number)
            if by_bootstrap:
                whole = digest(keys, described.parameters, seed)
                keys = [digest(whole, iteration) for iteration in range(learner.n_bootstraps)]
            yield Run(source, tasks, keys, seed)

    def _task(self, identity: str, blank: Fold, learner: Any, part: Split, groups: Any) -> Task:
        # No name enters the seed, so adding, renaming or reordering learners changes nobody's numbers.
        seed = derive_seed(self._random_state, "fit", part.run, part.fold)
        split_id = digest(part.train, part.test)
        blank = replace(
            blank,
            run=part.run,
            fold=part.fold,
            test_rows=part.test,
            n_train=len(part.train),
            n_test=len(part.test),
            seed=seed,
            split_id=split_id,
        )
        return Task(
            digest(identity, split_id, seed), blank, learner, part, seed, groups, sklearn.get_config()
        )

    def _bootstrap(self, run: Run) -> list[Fold]:
        grids = [run.grids.pop(task) for task in run.tasks]
        blank = bootstrap.plain(grids[0])
        blanks = [replace(blank, fold=number) for number in range(1, len(run.keys) + 1)]
        stored = [fold for key, own in zip(run.keys, blanks, strict=True) if (fold := self._read(key, own))]
        if len(stored) == len(blanks):
            return stored
        if broken := next((grid for grid in grids if grid.error), None):
            folds = [replace(own, error=broken.error, traceback=broken.traceback) for own in blanks]
        else:
            try:
                tuned = run.tasks[0].estimator
                folds = bootstrap.iterations(tuned, grids, run.source.groups, run.seed)
            except ValueError as error:
                folds = [failed(own, error) for own in blanks]
        for key, fold in zip(run.keys, folds, strict=True):
            self.keep(key, fold)
        return folds
