"""One of a study's learners on one of its datasets: which rows it learns from, and which are held out."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from workbench.common.seeding import parameters_named, seeded
from workbench.data import Dataset
from workbench.data.labels import listed
from workbench.data.splits.folds import count_units, split
from workbench.experiments import fitting
from workbench.experiments.inputs import SplitDataset, is_split, split_datasets
from workbench.experiments.runners import Call, run_calls
from workbench.learners.estimator import MultiLabelClassifier
from workbench.widgets.state.learners import offered
from workbench.widgets.state.script import code_of
from workbench.widgets.state.study import Study

N_PARTS = 5  # of which one is held out
_TEST_SET = "the test set"
_SPLITS = split.__module__
_OF_THE_SPLIT = ("folds", "groups")


@dataclass(frozen=True, eq=False)
class Rows:
    """A dataset, with the positions of the rows to learn from and of those that are held out."""

    data: Dataset
    training: np.ndarray
    held_out: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    origin: str = ""  # of the held-out rows, in words
    group_column: str | None = None
    are_training: bool = True  # False if nobody has said what the model learned from

    @classmethod
    def handed_in(cls, data: Dataset, test: Dataset | None) -> "Rows":
        if test is None:
            return cls(data, np.arange(data.n_examples), are_training=False)
        joined = _split((data, test), 2, None, 0)
        return cls(joined.data, joined.splits[0].train, joined.splits[0].test, _TEST_SET)

    @cached_property
    def sides(self) -> dict[str, Dataset]:
        """The rows as "train", and as "test" if any are held out."""
        sides = {"train": self.training, "test": self.held_out}
        return {
            side: self.data if len(rows) == self.data.n_examples else self.data.subset(rows)
            for side, rows in sides.items()
            if len(rows)
        }

    @property
    def titles(self) -> dict[str, str]:
        titles = {"train": "Training" if self.are_training else "Given", "test": "Held-out"}
        return {side: titles[side] for side in self.sides}

    def role_of(self, row: int) -> str:
        if not self.are_training:
            return ""
        if row in self.training:
            return f"Row {row} is a training row."
        return f"Row {row} is {'held out' if row in self.held_out else 'unused'}."

    def __str__(self) -> str:
        n, groups = len(self.training), self.data.groups
        if not self.are_training:
            return (
                f"Figures are from the {n:,} given rows of {self.data.name}. "
                "They are too good if the model learned from these."
            )
        if not len(self.held_out):
            return f"Figures are from the {n:,} training rows, so new rows will fare worse. None is held out."
        apart = "" if groups is None else " No group is on both sides."
        return f"Learned from {n:,} rows. Held out: {len(self.held_out):,} others, {self.origin}.{apart}"


class Training:
    """A choice of learner and dataset, as the study had them when it was made."""

    def __init__(self, study: Study, learner: str | None, dataset: str | None) -> None:
        if learner not in study.learners or dataset not in study.datasets or not (learner and dataset):
            raise ValueError("Add a dataset and a learner first.")
        self.learner_name, self.dataset_name, self.seed = learner, dataset, study.random_state
        self.learner = seeded(study.learners[learner], self.seed)
        self._given = self._source = study.datasets[dataset]
        self._setup, self._settings = study.setup(), self._settings_in(study)

    def __str__(self) -> str:
        return f"{self.learner_name} on {self.dataset_name}"

    def stands(self, study: Study) -> bool:
        """Say whether the learner, the data, its files and its split are still what they were."""
        now, given = study.datasets.get(self.dataset_name), self._given
        if now is None or self._settings_in(study) != self._settings or self._source.is_stale:
            return False
        # A run reads changed files again, and gives a file to data that had none.
        return now is given or (now.digest == self._source.digest and given.table in ({}, now.table))

    def rows(self, holds_out: bool) -> Rows:
        """Read the data as a run would. A test set is held out in any case, and no group is divided."""
        name, others = self.dataset_name, _split_keys(self._setup.others)
        self._source = source = self._given.current(others.get("groups"))
        alone = replace(
            self._setup,
            datasets={name: source},
            learners={self.learner_name: self.learner},
            settings=self._setup.settings | {"folds": 2, "repeats": 1},
            others=others,
        )
        plan = alone.plan(offered)
        item, folds = plan.datasets[name], plan.arguments["folds"]
        whole = _split(item, folds, plan.groups.get(name), self.seed)
        data = replace(whole.data, name=name)
        rows = partial(Rows, data, group_column=whole.group_column)
        if is_split(item):
            return rows(whole.splits[0].train, whole.splits[0].test, _TEST_SET)
        if not holds_out:
            return rows(np.arange(data.n_examples))
        if "folds" in others:  # they may follow time, so no other split will do
            return rows(whole.splits[-1].train, whole.splits[-1].test, "the study's last fold")
        n_parts = min(N_PARTS, count_units(data))
        part = split(data, n_parts, random_state=self.seed)[0]
        return rows(part.train, part.test, f"one of {n_parts} stratified parts")

    def fit(self, train: Dataset) -> Any:
        model = seeded(self.learner, self.seed)
        model.set_params(**dict.fromkeys(parameters_named(model, "progress"), False))
        if isinstance(model, MultiLabelClassifier):
            return _fitted(model, train)
        with closing(run_calls(iter([Call("fit", _fitted, model, train)]), 1)) as finished:
            _, outcome = next(finished)  # only a process of its own lets foreign code be cancelled
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def code(self, rows: Rows) -> list[str]:
        """Return the lines that make `train` and `model`; none if only a study file can say the split."""
        source, groups, preamble = self._source, self._source.groups, set[str]()
        if "folds" in self._setup.others or (rows.data.groups is not None and not isinstance(groups, str)):
            return []
        lines = [f"train = {source.code}"]
        if isinstance(groups, str):
            ids = list(dict.fromkeys([*listed(source.table.get("ids")), groups]))
            preamble.add(f"from {_SPLITS} import with_groups")
            with_ids = replace(source, table=source.table | {"ids": ids})
            lines = [f"train = with_groups({with_ids.code}, {groups!r})"]
        if len(rows.held_out) and source.test is None:
            preamble.add(f"from {_SPLITS} import split")
            parts = f"split(train, {min(N_PARTS, count_units(rows.data))}, random_state={self.seed})"
            lines.append(f"train = train.subset({parts}[0].train)")
        lines.append(f"model = {code_of(self.learner, preamble)}.fit(train)")
        return [*sorted(preamble), *lines]

    def _settings_in(self, study: Study) -> object:
        learner = code_of(study.learners.get(self.learner_name), set())
        return learner, study.random_state, _split_keys(study.others)


def has_test_set(study: Study, dataset: str | None) -> bool:
    source = study.datasets.get(dataset)
    return source is not None and source.test is not None


def _split_keys(others: dict[str, Any]) -> dict[str, Any]:
    return {key: others[key] for key in _OF_THE_SPLIT if key in others}


def _split(item: Any, folds: Any, groups: Any, seed: int) -> SplitDataset:
    name = (item[0] if is_split(item) else item).name.removesuffix("-train")
    return split_datasets({name: item}, folds, "iterative", 1, groups, seed, [])[0]


def _fitted(model: Any, train: Dataset) -> Any:
    fitting.fit(model, train)
    return model
