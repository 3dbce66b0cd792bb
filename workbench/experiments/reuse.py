"""Which stored folds may stand in for a fit, and why the others may not.

A key cannot cover all that outside code depends on: its imports, its globals, the files it reads. So one
stored fold of such a learner is fitted again on each dataset, and the others stand only if the two agree.
"""

import uuid
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from workbench.common.listing import counted, listing
from workbench.evaluation.fold import Fold
from workbench.experiments.store import OUTDATED, Entry, Store, Stored
from workbench.experiments.task import Task

NEW = "not stored before"
CONFIRMED = "a refitted fold agreed with the stored one"
REFUTED = (
    "a refitted fold differed from the stored one: the learner's code or files have changed, or it cannot "
    "be seeded (then state its version with versions=)"
)
UNCHECKED = "refitting a stored fold failed, so none was reused"
_NOT_IN_THE_KEY = (
    "dataset",
    "learner",
    "run",
    "fold",
    "parameters",
    "versions",
    "protocol",
    "random_state",
    "stratification",
)
_ROUNDING = 1e-9  # threads may add up scores in any order


@dataclass(eq=False)
class Cell:
    """One learner on one dataset."""

    entry: Entry
    tasks: list[Task]
    is_checked: bool
    reason: str
    stamp: str = field(default_factory=lambda: uuid.uuid4().hex)  # for the folds that are computed now
    confirmed: set[str] = field(default_factory=set)
    doubted: set[str] = field(default_factory=set)  # stamps whose folds go once a fit succeeds
    reused: int = 0
    computed: int = 0

    def trusts(self, stored: Stored) -> bool:
        return not self.is_checked or stored.stamp in {self.stamp, *self.confirmed}


class Reuse:
    """The dealings of one call of `compare` with its store. Without a store, everything is computed."""

    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._earlier = {(e.dataset, e.learner): e for e in store.entries(skip_damaged=True)} if store else {}
        self._cells: list[Cell] = []
        self._cell_of: dict[Task, Cell] = {}
        self._found: dict[Task, Stored] = {}

    def plan(self, entry: Entry, tasks: list[Task], is_checked: bool) -> None:
        earlier = self._earlier.pop((entry.dataset, entry.learner), None)
        self._cells.append(
            cell := Cell(entry, tasks, is_checked, self._change(earlier, entry, tasks[0].blank))
        )
        self._cell_of |= dict.fromkeys(tasks, cell)
        if self._store:
            self._found |= {task: stored for task in tasks if (stored := self._read(task))}
            self._store.announce(entry)

    def checks(self) -> list[Task]:
        """Return the stored tasks that must run again before any other is reused: one for each stamp."""
        firsts: dict[tuple[Cell, str], Task] = {}
        for task, stored in self._found.items():
            if not self._cell_of[task].trusts(stored):
                firsts.setdefault((self._cell_of[task], stored.stamp), task)
        return list(firsts.values())

    def confirms(self, task: Task, fold: Fold) -> bool:
        """Judge one of the `checks`. If it disagrees, the folds that it speaks for are not reused."""
        cell, (before, stamp) = self._cell_of[task], self._found[task]
        if _agree(fold, before):
            cell.confirmed.add(stamp)
            cell.stamp = stamp
            return True
        cell.reason = UNCHECKED if fold.error else REFUTED
        cell.doubted.add(stamp)
        return False

    def _set_aside(self, cell: Cell) -> None:
        """Only a new result replaces old ones. An error may pass, as when Java or memory is lacking."""
        assert self._store
        refuted = [own for own in cell.tasks if (old := self._read(own)) and old.stamp in cell.doubted]
        cell.doubted.clear()
        iterations = {key for _, _, key in cell.entry.folds} - {own.key for own in cell.tasks}
        for key in [*iterations, *(own.key for own in refuted)]:
            self._store.set_aside(key)
        # Results of the old code on other datasets, or under other names, must not load beside the new.
        for other in self._earlier.values():
            if other.learner_id == cell.entry.learner_id:
                self._store.announce(replace(other, learner_id=OUTDATED))

    def take(self, task: Task) -> Fold | None:
        """Return the task's stored fold, if it stands."""
        cell = self._cell_of[task]
        stored = self._found.pop(task, None) or self._read(task)
        if stored is None or not cell.trusts(stored):
            return None
        cell.reused += 1
        return _renamed(stored.fold, task.blank)

    def keep(self, task: Task, fold: Fold) -> None:
        cell = self._cell_of[task]
        cell.computed += 1
        if cell.doubted and not fold.error:
            self._set_aside(cell)
        if self._store:
            self._store.write(task.key, fold, cell.stamp)

    def iterations(self, task: Task, keys: list[str], blanks: list[Fold]) -> list[Fold] | None:
        """Return a run's stored bootstrap iterations. Outside code, such as a measure, makes them anew."""
        if not self._store or self._cell_of[task].is_checked:
            return None
        found = map(self._store.read, keys)
        folds = [_renamed(stored.fold, blank) for stored, blank in zip(found, blanks, strict=True) if stored]
        return folds if len(folds) == len(keys) else None

    def keep_iterations(self, keys: list[str], folds: list[Fold]) -> None:
        for key, fold in zip(keys, folds, strict=True):
            if self._store:
                self._store.write(key, fold)

    def table(self) -> pd.DataFrame:
        rows = [(c.entry.dataset, c.entry.learner, c.reused, c.computed, _why(c)) for c in self._cells]
        return pd.DataFrame(rows, columns=["dataset", "learner", "reused", "computed", "reason"])

    def summary(self) -> str:
        """Say what was reused and computed; nothing if the store held nothing of all this."""
        table = self.table()
        if not self._store or not (table["reused"].any() or (table["reason"] != NEW).any()):
            return ""
        cells = defaultdict(list)
        for row in table[table["reason"] != ""].itertuples():
            verb = "Computed" if row.computed else "Reused"
            cells[verb, row.reason].append(f"{row.learner!r} on {row.dataset!r}")
        reused, computed = counted(table["reused"].sum(), "fold"), table["computed"].sum()
        lines = (f"  {verb} {listing(names)}: {reason}." for (verb, reason), names in cells.items())
        return "\n".join([f"Reused {reused} from {self._store.folder}, and computed {computed}.", *lines])

    def _read(self, task: Task) -> Stored | None:
        stored = self._store.read(task.key) if self._store else None
        if stored and task.keeps_model and stored.fold.model_json is None:
            self._cell_of[task].reason = "the stored folds lacked their models"
            return None
        return stored

    def _change(self, earlier: Entry | None, entry: Entry, blank: Fold) -> str:
        """Say why folds may be lacking, from what the last call planned under the same names."""
        if earlier is None or self._store is None:
            return NEW
        if earlier.data_id != entry.data_id:
            return "the data has changed"
        if earlier.learner_id == OUTDATED:
            return "the learner's behaviour has changed"
        if earlier.folds == entry.folds:
            return "folds were unfinished, failed or damaged"
        sample = next(filter(None, (self._store.read(key) for _, _, key in earlier.folds)), None)
        before = sample.fold.versions if sample else {}
        if changed := [
            name for name, version in blank.versions.items() if before.get(name, version) != version
        ]:
            return f"the version of {listing(changed)} has changed"
        if earlier.learner_id != entry.learner_id:
            return "the learner's parameters or source have changed"
        return "the folds, groups or seed have changed"


def _why(cell: Cell) -> str:
    return cell.reason if cell.computed else CONFIRMED if cell.confirmed else ""


def _renamed(fold: Fold, blank: Fold) -> Fold:
    return replace(fold, **{name: getattr(blank, name) for name in _NOT_IN_THE_KEY})


def _agree(fresh: Fold, stored: Fold) -> bool:
    def same(name: str, tolerance: float) -> bool:
        ours, theirs = getattr(fresh, name, None), getattr(stored, name, None)
        if ours is None or theirs is None:
            return ours is theirs
        return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=tolerance, atol=0)

    predictions = same("predictions", 0) and same("grid_predictions", 0)
    return not fresh.error and predictions and same("scores", _ROUNDING) and same("grid_scores", _ROUNDING)
