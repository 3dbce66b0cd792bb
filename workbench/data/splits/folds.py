"""Which rows train and which rows test: folds, holdout sets and strata, also those inside a learner."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import model_selection

from workbench.common.listing import listing
from workbench.common.seeding import derive_seed
from workbench.data.dataset import Dataset
from workbench.data.splits.stratification import stratify_groups, stratify_rows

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
    groups: ArrayLike | str | None = None,
    random_state: int = 0,
) -> list[Split]:
    """Return the folds that `compare` uses for the same arguments, which are described there."""
    if stratify not in STRATIFICATIONS:
        raise ValueError(f"stratify must be one of {STRATIFICATIONS}, not {stratify!r}.")
    if not is_count(repeats, 1):
        raise ValueError(f"repeats must be a whole number of at least 1, not {repeats!r}.")
    data, folds = with_groups(data, groups), reusable(folds)
    splits = []
    for run in range(1, repeats + 1):
        pairs = _pairs(data, folds, stratify, derive_seed(random_state, "split", run))
        for fold, (train, test) in enumerate(pairs, start=1):
            splits.append(Split(run, fold, _positions(train, data), _positions(test, data)))
            _check_independent(splits[-1], data)
    if not splits:
        raise ValueError(f"folds gives no split of {data.name!r}.")
    return splits


def with_less_training(data: Dataset, part: Split, size: float, stratify: str | None, seed: int) -> Split:
    """Keep a count or a float share of a fold's training rows, as nearly as whole groups allow.

    The rows are the first of one order, which no size enters, so a smaller set lies within each larger one.
    """
    check_train_size(size)
    if is_count(size, 1) and size > len(part.train):
        raise ValueError(
            f"Fold {part.fold} of {data.name!r} has {len(part.train):,} training rows, fewer than {size:,}."
        )
    owners = part.train if data.groups is None else data.groups[part.train]
    _, unit, sizes = np.unique(owners, return_inverse=True, return_counts=True)
    members = sparse.csr_array((np.ones(len(unit)), (unit, np.arange(len(unit)))))
    relevant = data.Y[part.train] == 1
    is_rich = (members @ relevant) / sizes[:, None] > relevant.mean(axis=0)  # of one row: it has the label
    rng = np.random.default_rng(derive_seed(seed, "train size", part.run, part.fold))
    order = _evenly(is_rich, rng) if stratify else rng.permutation(len(sizes))
    wanted = size if is_count(size, 1) else size * len(unit)
    kept = order[: 1 + np.abs(np.cumsum(sizes[order]) - wanted).argmin()]
    return replace(part, train=part.train[np.isin(unit, kept)])


def check_train_size(size: Any) -> None:
    is_share = isinstance(size, Real) and not isinstance(size, Integral) and 0 < float(size) <= 1
    if not (is_share or is_count(size, 2)):
        raise ValueError(
            f"A training size is a share above 0 and up to 1.0, or a number of rows from 2, not {size!r}."
        )


def _evenly(has_label: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Order the rows so that the first few, however many, hold their share of each label and labelset.

    Sorted by their labels, the rarest first, the rows are taken in the order of their bit-reversed
    positions: every fourth, say, and then those halfway between.
    """
    labelsets = distinct_labelsets(has_label[:, np.argsort(has_label.sum(axis=0), kind="stable")])[1]
    ranked = np.lexsort((rng.random(len(labelsets)), labelsets))
    positions = np.arange(len(ranked)) + rng.integers(2**31)
    return ranked[np.argsort(sum((positions >> bit & 1) / 2**bit for bit in range(32)))]


def with_groups(data: Dataset, groups: ArrayLike | str | None, index: pd.Index | None = None) -> Dataset:
    """Return the data with these groups, or with its own if there are none.

    `groups` has a value per row, or names a column of `data.ids`. `index` is that of the DataFrame that the
    rows came from, by which a Series is matched.
    """
    if groups is None:
        return data
    if isinstance(groups, str):
        if groups not in data.ids:
            raise ValueError(
                f"groups names {groups!r}, which is not among the identifiers of {data.name!r} "
                f"({listing(map(repr, data.ids)) or 'it has none'}). Load it with ids=[{groups!r}], so that "
                "no learner sees it, or pass its values."
            )
        groups = data.ids[groups]
    if np.shape(groups := in_row_order(groups, data.index if index is None else index)) != (data.n_examples,):
        raise ValueError(
            f"groups must hold one value for each of the {data.n_examples} rows of {data.name!r}."
        )
    values = pd.Series(groups)
    if (is_blank := (values.isna() | values.isin([""])).to_numpy()).any():
        raise ValueError(f"Row {is_blank.argmax()} of {data.name!r} has no group.")
    return replace(data, groups=pd.factorize(values)[0])


def in_row_order(values: Any, index: pd.Index | None) -> Any:
    """Match a Series to the rows with this index. All else, and a Series of other rows, goes by position."""
    if index is None or not isinstance(values, pd.Series) or values.index.equals(index):
        return values
    if not index.isin(values.index).all():
        return values
    if not values.index.is_unique:
        raise ValueError("A Series is matched to X by its index, but this one repeats. Pass .to_numpy().")
    return values.loc[index]


def count_units(data: Dataset) -> int:
    """Return how many parts a split has to work with: the groups, or else the examples."""
    return data.n_examples if data.groups is None else len(np.unique(data.groups))


def hold_out(data: Dataset, share: float, kind: str, seed: int) -> np.ndarray:
    """Flag a share of the examples, spread evenly over the `strata` of this kind, in whole groups."""
    n = data.n_examples
    if n < 2:
        raise ValueError("A holdout set needs at least 2 examples, but there is 1 sample.")
    if data.groups is not None:
        if count_units(data) < 2:
            raise ValueError("A holdout set needs at least 2 groups, but all examples are in one.")
        stratify = {"stratified-labels": "iterative", "stratified-labelsets": "labelset"}.get(kind)
        return (
            stratify_groups(_balanced(data.Y, stratify), data.groups, np.array([1 - share, share]), seed) == 1
        )
    rng = np.random.default_rng(seed)
    order, size = _by_stratum(data.Y, kind, rng), min(max(round(share * n), 1), n - 1)
    is_held_out = np.zeros(n, dtype=bool)
    is_held_out[order[(np.arange(size) * n + rng.integers(n)) // size]] = True
    return is_held_out


def inner_folds(data: Dataset, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Return each example's fold, with every labelset spread evenly, or every label if there are groups."""
    if data.groups is not None:
        return _assign(data, n_folds, "iterative", int(rng.integers(2**31)))
    return _dealt(_by_stratum(data.Y, "stratified-labelsets", rng), n_folds)


def strata(Y: np.ndarray, kind: str | None) -> np.ndarray:
    """Number each example's stratum: its labelset, or its rarest relevant label, or the same for all."""
    if kind == "stratified-labelsets":
        return distinct_labelsets(Y)[1]
    if kind == "stratified-labels":
        relevant = Y == 1
        rarest_first = relevant[:, np.argsort(relevant.sum(axis=0), kind="stable")]
        return np.where(rarest_first.any(axis=1), rarest_first.argmax(axis=1), -1)
    return np.zeros(len(Y), dtype=int)


def distinct_labelsets(Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct sets of relevant labels, and which of them each example has."""
    packed = np.ascontiguousarray(np.packbits(Y == 1, axis=1))
    keys = packed.view(np.dtype((np.void, packed.shape[1]))).ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return (Y[first] == 1).astype(np.int8), which


def is_count(value: Any, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def reusable(folds: Any) -> Any:
    """Turn a generator of splits, which could be read only once, into a list."""
    return list(folds) if hasattr(folds, "__next__") else folds


def _pairs(data: Dataset, folds: Any, stratify: str | None, seed: int) -> Pairs:
    if isinstance(folds, list | tuple):
        return folds
    if hasattr(folds, "get_n_splits"):
        return _from_splitter(folds, data, seed)
    if not is_count(folds, 2):
        raise ValueError(
            "folds must be a whole number of at least 2, 'predefined', a scikit-learn splitter or a list of "
            f"(training rows, test rows), not {folds!r}."
        )
    if folds > (available := count_units(data)):
        units = "examples" if data.groups is None else "groups"
        raise ValueError(f"{data.name!r} has {available} {units}, too few for {folds} folds.")
    assigned = _assign(data, folds, stratify, seed)
    return [(np.flatnonzero(assigned != fold), np.flatnonzero(assigned == fold)) for fold in range(folds)]


def _assign(data: Dataset, n_folds: int, stratify: str | None, seed: int) -> np.ndarray:
    """Return each row's test fold."""
    if data.groups is not None:
        return stratify_groups(_balanced(data.Y, stratify), data.groups, np.ones(n_folds), seed)
    if stratify == "iterative" and (labels := _balanced(data.Y, stratify)).shape[1] > 1:
        return stratify_rows(labels, n_folds, seed)
    order = np.random.default_rng(seed).permutation(data.n_examples)
    if stratify is not None:
        # Numbered by first appearance, the labelsets too are in random order.
        order = order[np.argsort(pd.factorize(distinct_labelsets(data.Y)[1][order])[0], kind="stable")]
    return _dealt(order, n_folds)


def _balanced(Y: np.ndarray, stratify: str | None) -> sparse.csr_array:
    """Return a 0/1 column for each thing of which every part is to get its share."""
    if stratify == "iterative":
        # Of a label with missing values, the known zeros do not even out by themselves.
        zeros = Y[:, np.isnan(Y).any(axis=0)] == 0
        return sparse.csr_array(np.hstack([Y == 1, zeros])).astype(int)
    kinds = strata(Y, stratify and "stratified-labelsets")
    return sparse.csr_array((np.ones(len(Y)), (np.arange(len(Y)), kinds)))


def _by_stratum(Y: np.ndarray, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Return the rows stratum by stratum, each in random order."""
    return np.lexsort((rng.random(len(Y)), strata(Y, kind)))


def _dealt(order: np.ndarray, n_folds: int) -> np.ndarray:
    """Deal the rows out like cards, and return each row's fold."""
    return np.argsort(order) % n_folds


def _from_splitter(splitter: Any, data: Dataset, seed: int) -> Pairs:
    splitter = copy.deepcopy(splitter)
    if getattr(splitter, "random_state", 0) is None:
        splitter.random_state = seed
    takes_classes = isinstance(splitter, _SINGLE_LABEL_SPLITTERS)
    target = distinct_labelsets(data.Y)[1] if takes_classes else (data.Y == 1).astype(int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # rare labelsets are the rule
        return list(splitter.split(data.X, target, data.groups))


def _positions(rows: ArrayLike, data: Dataset) -> np.ndarray:
    try:
        positions = np.arange(len(data.Y))[np.asarray(rows)]
    except IndexError as error:
        raise ValueError(f"A split does not fit the {len(data.Y)} rows of {data.name!r}: {error}") from None
    if positions.ndim != 1 or not len(positions):
        raise ValueError(f"A split of {data.name!r} has no list of training rows or of test rows.")
    return positions


def _check_independent(part: Split, data: Dataset) -> None:
    where, groups = f"Fold {part.fold} of {data.name!r}", data.groups
    if np.isin(part.test, part.train).any():
        raise ValueError(f"{where} tests on rows that it trains on.")
    if groups is not None and np.isin(groups[part.test], groups[part.train]).any():
        raise ValueError(
            f"{where} has one group among both its training and its test rows. "
            "Use a splitter that respects groups, such as GroupKFold, or give folds as a number."
        )
