"""The learners and datasets that `compare` accepts, named and checked before anything is fitted."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from workbench.data import load
from workbench.data.dataset import Dataset
from workbench.data.schema import Schema, as_dataset
from workbench.data.splits import Split, reusable, split
from workbench.experiments.identity import data_digest
from workbench.experiments.tuning import Tuned

_SOURCES = (str, os.PathLike, Dataset)


@dataclass(frozen=True, eq=False)
class SplitDataset:
    """A dataset with the folds that every learner gets."""

    data: Dataset
    splits: list[Split]
    groups: np.ndarray | None

    @cached_property
    def data_id(self) -> str:
        return data_digest(self.data)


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
    datasets: Any, folds: Any, stratify: str | None, repeats: int, groups: Any, random_state: int
) -> list[SplitDataset]:
    """Load, name and split each dataset."""
    predefined, folds = isinstance(folds, str) and folds == "predefined", reusable(folds)
    if isinstance(datasets, Mapping):
        loaded = {name: _load(item, predefined) for name, item in datasets.items()}
    else:
        items = [_load(item, predefined) for item in _listed(datasets)]
        loaded = _by_name([(item[0].name, item) for item in items], "dataset")
    _check_names(loaded, "dataset")
    groups_of = _groups_by_name(groups, list(loaded))
    prepared = []
    for name, (data, n_train) in loaded.items():
        data, own_groups = replace(data, name=name), groups_of.get(name)
        own_folds = folds if n_train is None else [np.split(np.arange(len(data.Y)), [n_train])]
        splits = split(data, own_folds, stratify, repeats, own_groups, random_state)
        _check_labelled(data, splits)
        group_ids = None if own_groups is None else pd.factorize(pd.Series(own_groups))[0]
        prepared.append(SplitDataset(data, splits, group_ids))
    return prepared


def as_loaded(source: Any) -> Dataset:
    """Return the checked Dataset for a name, a path, a Dataset or an (X, Y) pair."""
    if _is_arrays(source):
        return as_dataset(*source)
    if not isinstance(source, _SOURCES):
        raise ValueError(
            "A dataset is a name, a path, a Dataset, a tuple (X, Y) or a tuple (training set, test set), "
            f"not a {type(source).__name__}."
        )
    return as_dataset(source if isinstance(source, Dataset) else load(source))


def aligned(test: Dataset, train: Dataset) -> Dataset:
    """Return the test set with its features, categories and labels in the order of the training set's."""
    schema = Schema.of(train)
    return replace(
        train,
        X=schema.encode(test),
        Y=schema.align_labels(test.Y, test.label_names),
        weights=test.weights,
        ids={},
    )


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


def _load(item: Any, predefined: bool) -> tuple[Dataset, int | None]:
    """Return the dataset, and how many of its first rows train if its split is fixed."""
    if _is_pair(item) and not _is_arrays(item):
        train, test = map(as_loaded, item)
    elif not predefined:
        return as_loaded(item), None
    elif isinstance(item, str | os.PathLike):
        train, test = (as_dataset(load(item, split=part)) for part in ("train", "test"))
    else:
        raise ValueError("With folds='predefined' give each dataset by name, or as a tuple (train, test).")
    test = aligned(test, train)
    parts = [train.X, test.X]
    X = sparse.vstack(list(map(sparse.csr_array, parts))) if sparse.issparse(train.X) else _dense_stack(parts)
    Y, weights = np.vstack([train.Y, test.Y]), np.concatenate([train.weights, test.weights])
    name = train.name.removesuffix("-train") or train.name
    return as_dataset(replace(test, X=X, Y=Y, weights=weights, name=name)), len(train.Y)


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
    if not isinstance(groups, Mapping):
        if len(names) > 1:
            raise ValueError("With several datasets, give groups as a dict of {dataset name: groups}.")
        return {names[0]: groups}
    if unknown := [name for name in groups if name not in names]:
        raise ValueError(f"groups names {unknown}, but the datasets are {names}.")
    return groups


def _check_labelled(data: Dataset, splits: list[Split]) -> None:
    missing = np.isnan(data.Y)
    for part in splits if missing.any() else ():
        if missing[part.train].any():
            row, label = np.argwhere(missing[part.train])[0]
            raise ValueError(
                f"Label {data.label_names[label]!r} is missing in row {part.train[row]} of {data.name!r}. "
                "Rows with missing labels cannot be trained on: drop them, or put them in a test set."
            )
        if missing[part.test].all():
            raise ValueError(f"The test rows of {data.name!r} have no true labels to be scored against.")
