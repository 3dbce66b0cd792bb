"""Which rows train and which rows test: folds, holdout sets and strata, also those inside a learner."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from numpy.typing import ArrayLike
from sklearn import model_selection

from workbench.common.seeding import derive_seed
from workbench.data.dataset import Dataset

STRATIFICATIONS = ("iterative", "labelset", None)
# These take one class per row, so they are given each row's labelset.
_SINGLE_LABEL_SPLITTERS = (
    model_selection.StratifiedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.StratifiedGroupKFold,
    model_selection.StratifiedShuffleSplit,
)

Pairs = Iterable[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Split:
    """Positions of the training and test rows of one fold. Runs and folds count from 1."""

    run: int
    fold: int
    train: np.ndarray
    test: np.ndarray


def split(
    data: Dataset,
    folds: Any = 10,
    stratify: str | None = "iterative",
    repeats: int = 1,
    groups: ArrayLike | None = None,
    random_state: int = 0,
) -> list[Split]:
    """Return the folds that `compare` uses for the same arguments, which are described there."""
    if stratify not in STRATIFICATIONS:
        raise ValueError(f"stratify must be one of {STRATIFICATIONS}, not {stratify!r}.")
    if not is_count(repeats, 1):
        raise ValueError(f"repeats must be a whole number of at least 1, not {repeats!r}.")
    group_ids = None if groups is None else _group_ids(groups, data)
    folds = reusable(folds)
    splits = []
    for run in range(1, repeats + 1):
        pairs = _pairs(data, folds, stratify, group_ids, derive_seed(random_state, "split", run))
        for fold, (train, test) in enumerate(pairs, start=1):
            splits.append(Split(run, fold, _positions(train, data), _positions(test, data)))
            _check_independent(splits[-1], data, group_ids)
    if not splits:
        raise ValueError(f"folds gives no split of {data.name!r}.")
    return splits


def hold_out(data: Dataset, share: float, kind: str, seed: int) -> np.ndarray:
    """Flag a share of the examples, spread evenly over the `strata` of this kind."""
    n = data.n_examples
    if n < 2:
        raise ValueError("A holdout set needs at least 2 examples, but there is 1 sample.")
    rng = np.random.default_rng(seed)
    order, size = _by_stratum(data.Y, kind, rng), min(max(round(share * n), 1), n - 1)
    is_held_out = np.zeros(n, dtype=bool)
    is_held_out[order[(np.arange(size) * n + rng.integers(n)) // size]] = True
    return is_held_out


def inner_folds(data: Dataset, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Return each example's fold, with every labelset spread evenly."""
    return _dealt(_by_stratum(data.Y, "stratified-labelsets", rng), n_folds)


def strata(Y: np.ndarray, kind: str | None) -> np.ndarray:
    """Number each example's stratum: its labelset, or its rarest relevant label, or the same for all."""
    if kind == "stratified-labelsets":
        return distinct_labelsets(Y)[1]
    if kind == "stratified-labels":
        rarest_first = Y[:, np.argsort(Y.sum(axis=0), kind="stable")]
        return np.where(rarest_first.any(axis=1), rarest_first.argmax(axis=1), -1)
    return np.zeros(len(Y), dtype=int)


def distinct_labelsets(Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows of Y, and which of them each example has."""
    packed = np.ascontiguousarray(np.packbits(Y != 0, axis=1))
    keys = packed.view(np.dtype((np.void, packed.shape[1]))).ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return Y[first].astype(np.int8), which


def is_count(value: Any, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def reusable(folds: Any) -> Any:
    """Turn a generator of splits, which could be read only once, into a list."""
    return list(folds) if hasattr(folds, "__next__") else folds


def _pairs(data: Dataset, folds: Any, stratify: str | None, groups: np.ndarray | None, seed: int) -> Pairs:
    if isinstance(folds, list | tuple):
        return folds
    if hasattr(folds, "get_n_splits"):
        return _from_splitter(folds, data, groups, seed)
    if not is_count(folds, 2):
        raise ValueError(
            "folds must be a whole number of at least 2, 'predefined', a scikit-learn splitter or a list of "
            f"(training rows, test rows), not {folds!r}."
        )
    units, available = ("examples", len(data.Y)) if groups is None else ("groups", groups.max() + 1)
    if folds > available:
        raise ValueError(f"{data.name!r} has {available} {units}, too few for {folds} folds.")
    if groups is not None:
        return _from_splitter(model_selection.GroupKFold(folds, shuffle=True), data, groups, seed)
    assigned = _assign(data.Y == 1, folds, stratify, seed)
    return [(np.flatnonzero(assigned != fold), np.flatnonzero(assigned == fold)) for fold in range(folds)]


def _assign(relevant: np.ndarray, n_folds: int, stratify: str | None, seed: int) -> np.ndarray:
    """Return each row's test fold."""
    assigned = np.empty(len(relevant), dtype=int)
    if stratify == "iterative" and relevant.shape[1] > 1:
        stratifier = MultilabelStratifiedKFold(n_folds, shuffle=True, random_state=seed)
        for fold, (_, test) in enumerate(stratifier.split(relevant, relevant)):
            assigned[test] = fold
        # With few rows, balancing the labels can leave a fold empty.
        for empty in np.setdiff1d(np.arange(n_folds), assigned):
            assigned[np.argmax(assigned == np.bincount(assigned).argmax())] = empty
        return assigned
    order = np.random.default_rng(seed).permutation(len(relevant))
    if stratify is not None:
        # Numbered by first appearance, the labelsets too are in random order.
        order = order[np.argsort(pd.factorize(distinct_labelsets(relevant)[1][order])[0], kind="stable")]
    return _dealt(order, n_folds)


def _by_stratum(Y: np.ndarray, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Return the rows stratum by stratum, each in random order."""
    return np.lexsort((rng.random(len(Y)), strata(Y, kind)))


def _dealt(order: np.ndarray, n_folds: int) -> np.ndarray:
    """Deal the rows out like cards, and return each row's fold."""
    return np.argsort(order) % n_folds


def _from_splitter(splitter: Any, data: Dataset, groups: np.ndarray | None, seed: int) -> Pairs:
    splitter = copy.deepcopy(splitter)
    if getattr(splitter, "random_state", 0) is None:
        splitter.random_state = seed
    relevant = data.Y == 1
    target = (
        distinct_labelsets(relevant)[1]
        if isinstance(splitter, _SINGLE_LABEL_SPLITTERS)
        else relevant.astype(int)
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # rare labelsets are the rule
        return list(splitter.split(data.X, target, groups))


def _group_ids(groups: ArrayLike, data: Dataset) -> np.ndarray:
    if np.shape(groups) != (len(data.Y),):
        raise ValueError(f"groups must hold one value for each of the {len(data.Y)} rows of {data.name!r}.")
    ids = pd.factorize(pd.Series(groups))[0]
    if (ids < 0).any():
        raise ValueError(f"Row {np.argmax(ids < 0)} of {data.name!r} has no group.")
    return ids


def _positions(rows: ArrayLike, data: Dataset) -> np.ndarray:
    try:
        positions = np.arange(len(data.Y))[np.asarray(rows)]
    except IndexError as error:
        raise ValueError(f"A split does not fit the {len(data.Y)} rows of {data.name!r}: {error}") from None
    if positions.ndim != 1 or not len(positions):
        raise ValueError(f"A split of {data.name!r} has no list of training rows or of test rows.")
    return positions


def _check_independent(part: Split, data: Dataset, groups: np.ndarray | None) -> None:
    where = f"Fold {part.fold} of {data.name!r}"
    if np.isin(part.test, part.train).any():
        raise ValueError(f"{where} tests on rows that it trains on.")
    if groups is not None and np.isin(groups[part.test], groups[part.train]).any():
        raise ValueError(
            f"{where} has one group among both its training and its test rows. "
            "Use a splitter that respects groups, such as GroupKFold, or give folds as a number."
        )
