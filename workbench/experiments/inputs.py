"""The learners and datasets that `compare` accepts, named and checked before anything is fitted."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit

from workbench.common.listing import counted, listing
from workbench.data import load
from workbench.data.dataset import Dataset
from workbench.data.schema import Schema, as_dataset
from workbench.data.splits.duplicates import duplicate_share, refuse_overlap, row_ids
from workbench.data.splits.folds import Split, is_count, reusable, split, with_groups, with_less_training
from workbench.experiments.identity import data_digest, digest
from workbench.experiments.pipelines import DatasetWithTable, row_digests, table_for, with_table
from workbench.experiments.tuning.tuned import Tuned
from workbench.learners.routing import beyond_groups

_SOURCES = (str, os.PathLike, Dataset)


@dataclass(frozen=True, eq=False)
class SplitDataset:
    """A dataset with the folds that every learner gets."""

    data: Dataset
    splits: list[Split]
    protocol: str
    stratification: str | None = None
    given: Any = None  # as the caller passed it
    group_column: str | None = None

    @cached_property
    def data_id(self) -> str:
        return data_digest(self.data)

    @cached_property
    def _row_ids(self) -> np.ndarray:
        return row_ids(self.data.X)[0]

    def table_id(self, learner: Any) -> str | None:
        """Digest what a learner that reads the table itself sees beyond the dataset."""
        if (table := table_for(learner, self.data)) is None:
            return None
        frame = pd.DataFrame(table)
        return digest(row_digests(frame), list(map(str, [*frame.columns, *frame.dtypes])))

    def duplicate_share(self, part: Split) -> float:
        return duplicate_share(self._row_ids[part.test], self._row_ids[part.train])


def named_learners(learners: Any) -> dict[str, Any]:
    """Return an unfitted copy of each learner under its name."""
    if not isinstance(learners, Mapping):
        listed = list(learners) if isinstance(learners, list | tuple) else [learners]
        learners = _by_name([(type(learner).__name__, learner) for learner in listed], "learner")
    _check_names(learners, "learner")
    for name, learner in learners.items():
        if isinstance(learner, type) or not all(
            hasattr(learner, m) for m in ("fit", "predict", "get_params")
        ):
            raise ValueError(
                f"Learner {name!r} must be a scikit-learn estimator such as wb.Boomer(), not {learner!r}."
            )
        if isinstance(learner, Tuned):
            learner.candidates()
    return {name: clone(learner) for name, learner in learners.items()}


def split_datasets(
    datasets: Any,
    folds: Any,
    stratify: str | None,
    repeats: int,
    groups: Any,
    random_state: int,
    learners: Sequence[Any],
    train_size: float | None = None,
) -> list[SplitDataset]:
    """Load, name and split each dataset."""
    predefined, folds = isinstance(folds, str) and folds == "predefined", reusable(folds)
    if isinstance(datasets, Mapping):
        given = groups if isinstance(groups, Mapping) else dict.fromkeys(datasets, groups)
        loaded = {
            name: (*_load(item, predefined, learners, given.get(name)), item)
            for name, item in datasets.items()
        }
    else:
        own = groups.get("data") if isinstance(groups, Mapping) else groups
        items = [(*_load(item, predefined, learners, own), item) for item in _listed(datasets)]
        loaded = _by_name([(item[0].name, item) for item in items], "dataset")
    _check_names(loaded, "dataset")
    groups_of = _groups_by_name(groups, list(loaded))
    prepared = []
    for name, (data, n_train, item) in loaded.items():
        data = with_groups(replace(data, name=name), groups_of.get(name))
        own_folds = folds if n_train is None else [np.split(np.arange(len(data.Y)), [n_train])]
        splits = split(data, own_folds, stratify, repeats, random_state=random_state)
        if any(np.isnan(data.Y[part.test]).all() for part in splits):
            raise ValueError(f"The test rows of {name!r} have no true labels to be scored against.")
        protocol = _folds_in_words(folds, stratify, splits) if n_train is None else "predefined split"
        protocol = protocol if repeats == 1 else f"{repeats} × {protocol}"
        if data.groups is not None:
            protocol += f" of {len(np.unique(data.groups)):,} groups"
        if train_size is not None:
            splits = [with_less_training(data, part, train_size, stratify, random_state) for part in splits]
            protocol += _size_in_words(train_size)
        stratification = (stratify or "none") if n_train is None and is_count(folds, 2) else None
        column = groups_of[name] if isinstance(groups_of.get(name), str) else None
        prepared.append(SplitDataset(data, splits, protocol, stratification, item, column))
    _warn_of_divided_groups(learners, prepared)
    return prepared


def _warn_of_divided_groups(learners: Sequence[Any], sources: list[SplitDataset]) -> None:
    sizes = [len(part.train) for own in sources if own.data.groups is not None for part in own.splits]
    if sizes and (names := [name for own in learners for name in beyond_groups(own, max(sizes))]):
        warnings.warn(
            f"Groups cannot reach the inner splits of {listing(dict.fromkeys(names))}. The test folds stay "
            "clean, but what is chosen on those splits may overfit. Switch off early stopping and "
            "probability=True in favour of wb.Tuned and CalibratedClassifierCV, or give your own wrapper's "
            "fit a parameter `groups` to pass on.",
            stacklevel=4,
        )


def _folds_in_words(folds: Any, stratify: str | None, splits: list[Split]) -> str:
    """The words leave the seed out: folds drawn in the same way estimate the same thing."""
    if is_count(folds, 2):
        kinds = {"iterative": "", "labelset": "labelset-stratified ", None: "unstratified "}
        return f"{folds} {kinds[stratify]}folds"
    if type(folds).__module__.startswith("sklearn.") and not isinstance(folds, PredefinedSplit):
        return " ".join(re.sub(r"random_state=\w+(\(\w+\) at \w+)?,?", "", repr(folds)).split())
    first_run = [part for part in splits if part.run == 1]
    rows = digest(*(np.sort(rows) for part in first_run for rows in (part.train, part.test)))
    return f"{counted(len(first_run), 'given fold')} {rows[:4]}"


def _size_in_words(size: float) -> str:
    if is_count(size, 2):
        return f", training on {size:,} rows"
    return f", training on {100 * size:g}%" if size < 1 else ""


def as_loaded(source: Any, learners: Sequence[Any] = (), groups: Any = None) -> Dataset:
    """Return the checked Dataset for a name, a path, a Dataset or an (X, Y) pair."""
    if _is_arrays(source):
        return with_table(source[0], source[1], learners, groups)
    if not isinstance(source, _SOURCES):
        raise ValueError(
            "A dataset is a name, a path, a Dataset, a tuple (X, Y) or a tuple (training set, test set), "
            f"not a {type(source).__name__}."
        )
    return as_dataset(source if isinstance(source, Dataset) else load(source))


def aligned(test: Dataset, train: Dataset) -> Dataset:
    """Return the test set with its features, categories and labels in the order of the training set's."""
    schema, written = Schema.of(train), {*test.texts, *test.ids, *test.feature_names}
    fields: dict[str, Any] = {
        "X": schema.encode(test),
        "Y": schema.align_labels(test.Y, test.label_names),
        "texts": {
            name: np.asarray(test.source_column(name), dtype=object)
            for name in train.texts
            if name in written
        },
    }
    if isinstance(train, DatasetWithTable):
        fields["table"] = getattr(test, "table", None)
        if type(fields["table"]) is not type(train.table):
            raise ValueError("Give the training set and the test set in one form, such as two DataFrames.")
    return replace(train, **fields, weights=test.weights, ids=test.ids, groups=test.groups, index=test.index)


def is_split(item: Any) -> bool:
    """Whether this is a training set with its test set."""
    return _is_pair(item) and not _is_arrays(item)


def _is_pair(item: Any) -> bool:
    return isinstance(item, tuple) and len(item) == 2


def _is_arrays(item: Any) -> bool:
    return _is_pair(item) and not isinstance(item[0], (*_SOURCES, tuple))


def _listed(datasets: Any) -> list[Any]:
    if isinstance(datasets, _SOURCES) or _is_arrays(datasets) or hasattr(datasets, "shape"):
        return [datasets]
    if _is_pair(datasets):
        raise ValueError(
            "A tuple of two is ambiguous: write [(train, test)] for one predefined split, "
            "or [first, second] for two datasets."
        )
    return list(datasets) if isinstance(datasets, Iterable) else [datasets]


def _load(item: Any, predefined: bool, learners: Sequence[Any], groups: Any) -> tuple[Dataset, int | None]:
    """Return the dataset, and how many of its first rows train if its split is fixed."""
    if is_split(item):
        train, test = (as_loaded(part, learners, groups) for part in item)
    elif not predefined:
        return as_loaded(item, learners, groups), None
    elif isinstance(item, str | os.PathLike):
        train, test = (as_dataset(load(item, split=part)) for part in ("train", "test"))
    else:
        raise ValueError("With folds='predefined' give each dataset by name, or as a tuple (train, test).")
    data = _joined(train, aligned(test, train))
    ids = row_ids(data.X)[0]
    refuse_overlap(ids[: len(train.Y)], ids[len(train.Y) :], data.name)
    return data, len(train.Y)


def _joined(train: Dataset, test: Dataset) -> Dataset:
    def stacked(first: dict[str, np.ndarray], second: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {name: np.concatenate([own, second[name]]) for name, own in first.items() if name in second}

    parts = [train.X, test.X]
    X = sparse.vstack(list(map(sparse.csr_array, parts))) if sparse.issparse(train.X) else _dense_stack(parts)
    fields: dict[str, Any] = {
        "Y": np.vstack([train.Y, test.Y]),
        "weights": np.concatenate([train.weights, test.weights]),
        "ids": stacked(train.ids, test.ids),
        "texts": stacked(train.texts, test.texts),
        "index": None if train.index is None or test.index is None else train.index.append(test.index),
        "name": train.name.removesuffix("-train") or train.name,
    }
    if train.groups is not None:
        others = np.full(len(test.Y), train.groups.max() + 1) if test.groups is None else test.groups
        fields["groups"] = np.concatenate([train.groups, others])
    if isinstance(train, DatasetWithTable) and isinstance(test, DatasetWithTable):
        fields["table"] = pd.concat([train.table, test.table], join="inner")
    return as_dataset(replace(train, X=X, **fields))


def _dense_stack(parts: list[Any]) -> np.ndarray:
    return np.vstack([part.toarray() if sparse.issparse(part) else part for part in parts])


def _by_name(pairs: list[tuple[str, Any]], kind: str) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{count} {kind}s are named {name!r}. Give a dict of {{name: {kind}}} instead.")
    return dict(pairs)


def _check_names(named: Mapping[Any, Any], kind: str) -> None:
    if not named:
        raise ValueError(f"Give at least one {kind}.")
    for name in named:
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"The name of a {kind} must be text and not blank, but one is {name!r}.")


def _groups_by_name(groups: Any, names: list[str]) -> Mapping[str, Any]:
    if groups is None:
        return {}
    if isinstance(groups, str):
        return dict.fromkeys(names, groups)
    if not isinstance(groups, Mapping):
        if len(names) > 1:
            raise ValueError("With several datasets, give groups as a dict of {dataset name: groups}.")
        return {names[0]: groups}
    if unknown := [name for name in groups if name not in names]:
        raise ValueError(f"groups names {unknown}, but the datasets are {names}.")
    return groups
