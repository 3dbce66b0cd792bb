"""Ranks of learners over datasets (3.20)."""

import warnings

import numpy as np
import pandas as pd

from workbench.evaluation.origin import described, repeated_data
from workbench.evaluation.scope import Scope, rankable

# Means of equal scores differ in their last bits when summed in another order. They are still ties.
TIE_TOLERANCE = 1e-12


def ranks(table: pd.DataFrame, lower_is_better: bool | None = None) -> pd.DataFrame:
    """Rank the learners (columns) on each dataset (row). The best is 1; ties share their mean rank."""
    table = checked(table)
    places = row_ranks(table.to_numpy(), described(table, lower_is_better).lower_is_better)
    return pd.DataFrame(places, index=table.index, columns=table.columns)


def row_ranks(scores: np.ndarray, lower_is_better: bool) -> np.ndarray:
    return tied_ranks(scores if lower_is_better else -scores, TIE_TOLERANCE * np.abs(scores))


def mean_ranks(table: pd.DataFrame, lower_is_better: bool | None = None) -> pd.Series:
    """Return each learner's mean rank, from a table with a row per dataset and a column per learner."""
    return ranks(independent(table), lower_is_better).mean().rename("mean_rank")


def tied_ranks(values: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """Rank each row upwards, tying each value with the one below if it is within its tolerance."""
    order = np.argsort(values)
    ascending, tolerance = (np.take_along_axis(part, order, -1) for part in (values, tolerance))
    is_first = np.diff(ascending, prepend=-np.inf) > tolerance
    is_last, places = np.roll(is_first, -1, axis=-1), np.arange(1.0, values.shape[-1] + 1)
    lowest = np.maximum.accumulate(is_first * places, axis=-1)
    highest = np.minimum.accumulate(np.where(is_last, places, np.inf)[..., ::-1], axis=-1)[..., ::-1]
    return np.take_along_axis((lowest + highest) / 2, np.argsort(order), -1)


def check_learner(table: pd.DataFrame, name: str) -> None:
    if name not in table.columns:
        problem = f"{name!r} is not among the learners {table.columns.tolist()}."
        raise ValueError(" ".join([problem, *Scope.of(table).left_out]))


def checked(table: pd.DataFrame, warn: bool = True) -> pd.DataFrame:
    """Return the table as floats, refusing one whose ranks would mislead.

    Excused gaps are removed. A caller that does not name them in its result must `warn` of them.
    """
    table = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
    if table.empty:
        raise ValueError("The table is empty: it needs a row per dataset and a column per learner.")
    lists_folds = "fold" in table.columns and table.columns.name != "learner"
    if lists_folds or {"fold", "run"} & {*table.index.names} or not table.index.is_unique:
        raise ValueError(
            "Learners are ranked over datasets, never over folds, which are not independent. "
            "Give one row per dataset, as `results.table(measure)` does."
        )
    if not table.columns.is_unique:
        raise ValueError(f"The learner {table.columns[table.columns.duplicated()][0]!r} has two columns.")
    try:
        table = table.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The table must hold only scores, with dataset names as its index: {error}"
        ) from error
    shape, table = table.shape, rankable(table)
    if table.empty:
        raise ValueError(" ".join(["Nothing is left to rank.", *Scope.of(table).left_out]))
    if warn and table.shape != shape:
        warnings.warn(" ".join(Scope.of(table).left_out), stacklevel=4)
    if len(gaps := np.argwhere(~np.isfinite(table.to_numpy()))):
        dataset, learner = table.index[gaps[0, 0]], table.columns[gaps[0, 1]]
        raise ValueError(f"Cannot rank: {learner!r} has no score on {dataset!r}. Leave out one of the two.")
    return table


def independent(table: pd.DataFrame, warn: bool = True) -> pd.DataFrame:
    table = checked(table, warn)
    if problem := repeated_data(table):
        raise ValueError(problem)
    return table


def testable(table: pd.DataFrame) -> pd.DataFrame:
    table = independent(table, warn=False)
    left_out = "".join(f" {note}" for note in Scope.of(table).left_out)
    if table.shape[1] < 2:
        raise ValueError(f"One learner is too few for any test: compare at least two.{left_out}")
    if len(table) < 2:
        raise ValueError(
            "One dataset is too few for a test over datasets. "
            f"Add datasets, or compare two learners with the corrected resampled t-test (`t_test`).{left_out}"
        )
    return table
