"""The book-keeping of a comparison: what is to be done, and what has been."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from workbench.common.seeding import derive_seed, parameters_named
from workbench.common.study_file import StudyFile
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import Split
from workbench.evaluation.fold import Fold
from workbench.experiments.identity import Description, digest
from workbench.experiments.inputs import SplitDataset
from workbench.experiments.results import Results
from workbench.experiments.reuse import Reuse
from workbench.experiments.store import Entry, Store
from workbench.experiments.task import Task, failed
from workbench.experiments.tuning import bootstrap
from workbench.experiments.tuning.tuned import Tuned
from workbench.learners.base import RuleLearner


@dataclass(eq=False)
class Run:
    """One learner's pass over one set of folds."""

    source: SplitDataset
    tasks: list[Task]
    keys: list[str]  # of the folds it will report: those of its tasks, or its bootstrap iterations
    seed: int
    grids: dict[Task, Fold] = field(default_factory=dict)  # finished, and waiting for the bootstrap


class Experiment:
    """Plans the tasks, and collects their folds as they finish. `reuse` deals with the store."""

    def __init__(
        self,
        learners: dict[str, Any],
        sources: list[SplitDataset],
        random_state: int,
        store: Store | None,
        stated_versions: Mapping[str, str],
        study: StudyFile,
        keep_models: bool,
    ) -> None:
        self._random_state, self._study, self._keep_models = random_state, study, keep_models
        self._folds: list[Fold] = []
        self._planned: dict[tuple[str, str], int] = {}
        self.runs: dict[Task, Run] = {}
        self.reuse = Reuse(store)
        began, study_name = time.time_ns(), store.write_study(study) if store else None
        descriptions = {name: Description(learner) for name, learner in learners.items()}
        marks = _marks(learners, descriptions, stated_versions)
        for source in sources:
            for name, learner in learners.items():
                described, dataset = descriptions[name], source.data.name
                runs = list(self._plan(source, name, learner, described, marks[name]))
                tasks = {task: run for run in runs for task in run.tasks}
                self.runs |= tasks
                keys = [(r, f, key) for r, run in enumerate(runs, 1) for f, key in enumerate(run.keys, 1)]
                self._planned[dataset, name] = len(keys)
                learner_id, order = digest(described.json, marks[name]), (began, len(self._planned))
                entry = Entry(
                    dataset, name, source.data_id, learner_id, keys, order, source.protocol, study_name
                )
                self.reuse.plan(
                    entry, list(tasks), described.holds_outside_code and name not in stated_versions
                )

    def results(self) -> Results:
        return Results(self._folds, self._planned)

    def data(self, task: Task) -> Dataset:
        return self.runs[task].source.data

    def record(self, task: Task, fold: Fold) -> Iterator[Fold]:
        """Take a finished task, and yield each fold that it adds to the results."""
        run, folds = self.runs[task], [fold]
        if isinstance(task.blank, bootstrap.GridFold):
            run.grids[task] = fold
            folds = self._bootstrap(run) if len(run.grids) == len(run.tasks) else []
        for added in (replace(own, study=self._study) for own in folds):
            self._folds.append(added)
            yield added

    def _plan(
        self, source: SplitDataset, name: str, learner: Any, described: Description, mark: dict[str, str]
    ) -> Iterator[Run]:
        by_bootstrap = isinstance(learner, Tuned) and learner.method == "bbc"
        fitted = described.json
        if by_bootstrap:
            # The grid's predictions serve any measure and any number of iterations.
            neutral = {
                "measure": "hamming_loss",
                "n_bootstraps": 1,
                "keep_scores": bootstrap.keeps_scores(learner),
            }
            fitted = Description(clone(learner).set_params(**neutral)).json
        identity = digest(
            source.data_id, source.data.groups, source.table_id(learner), fitted, described.versions, mark
        )
        blank = (bootstrap.GridFold if by_bootstrap else Fold)(
            source.data.name,
            name,
            label_names=tuple(source.data.label_names),
            parameters=described.parameters,
            versions=described.versions | ({name: mark["version"]} if "version" in mark else {}),
            data_id=source.data_id,
            protocol=source.protocol,
            random_state=self._random_state,
            stratification=source.stratification,
        )
        for number in range(1, source.splits[-1].run + 1):
            parts = [part for part in source.splits if part.run == number]
            # The bootstrap pools a candidate's predictions over the folds, so all must try the same ones.
            own = learner.drawn(derive_seed(self._random_state, "draw", number)) if by_bootstrap else learner
            tasks = [self._task(identity, blank, own, part, source) for part in parts]
            keys, seed = [task.key for task in tasks], derive_seed(self._random_state, "bootstrap", number)
            if by_bootstrap:
                whole = digest(keys, described.json, seed)
                keys = [digest(whole, iteration) for iteration in range(learner.n_bootstraps)]
            yield Run(source, tasks, keys, seed)

    def _task(self, identity: str, blank: Fold, learner: Any, part: Split, source: SplitDataset) -> Task:
        # No name enters the seed, so adding, renaming or reordering learners changes nobody's numbers.
        seed = derive_seed(self._random_state, "fit", part.run, part.fold)
        blank = replace(
            blank,
            run=part.run,
            fold=part.fold,
            test_rows=part.test,
            n_train=len(part.train),
            n_test=len(part.test),
            seed=seed,
            split_id=digest(np.sort(part.train), np.sort(part.test)),
            duplicate_share=source.duplicate_share(part),
        )
        key = digest(identity, part.train, part.test, seed)
        refits = isinstance(learner, Tuned) and learner.method == "nested"
        has_rules = isinstance(learner.estimator if refits else learner, RuleLearner)
        return Task(key, blank, learner, part, seed, sklearn.get_config(), self._keep_models and has_rules)

    def _bootstrap(self, run: Run) -> list[Fold]:
        grids, first = [run.grids.pop(task) for task in run.tasks], run.tasks[0]
        blank = bootstrap.plain(grids[0])
        blanks = [replace(blank, fold=number) for number in range(1, len(run.keys) + 1)]
        if stored := self.reuse.iterations(first, run.keys, blanks):
            return stored
        if broken := next((grid for grid in grids if grid.error), None):
            folds = [replace(own, error=broken.error, traceback=broken.traceback) for own in blanks]
        else:
            try:
                folds = bootstrap.iterations(first.estimator, grids, run.source.data.groups, run.seed)
            except ValueError as error:
                folds = [failed(own, error) for own in blanks]
        self.reuse.keep_iterations(run.keys, folds)
        return folds


def _marks(
    learners: dict[str, Any], descriptions: dict[str, Description], versions: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    """Return what tells learners apart besides their descriptions."""
    marks, seen = {}, set()
    threads = {name: repr(parameters_named(learner, "n_jobs")) for name, learner in learners.items()}
    for name, described in descriptions.items():
        marks[name] = {"version": str(versions[name])} if name in versions else {}
        # Two lambdas on one line, or two classes from one factory, read the same but may differ.
        if described.holds_outside_code and digest(described.json) in seen:
            marks[name]["name"] = name
        seen.add(digest(described.json))
        # Learners that differ only in their threads are compared for their times, so they share no fold.
        if len({threads[other] for other, own in descriptions.items() if own.json == described.json}) > 1:
            marks[name]["n_jobs"] = threads[name]
    return marks
