"""Ranks of learners over datasets (3.20)."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from workbench.evaluation.origin import described, repeated_data

# Means of equal scores differ in their last bits when summed in another order. They are still ties.
TIE_TOLERANCE = 1e-12


def ranks(table: pd.DataFrame, lower_is_better: bool | None = None) -> pd.DataFrame:
    """Rank the learners (columns) on each dataset (row). The best is 1; ties share their mean rank."""
    table = checked(table)
    signed = table.to_numpy() * (1 if described(table, lower_is_better).lower_is_better else -1)
    rows = [tied_ranks(row, TIE_TOLERANCE * np.abs(row)) for row in signed]
    return pd.DataFrame(rows, index=table.index, columns=table.columns)


def mean_ranks(table: pd.DataFrame, lower_is_better: bool | None = None) -> pd.Series:
    """Return each learner's mean rank, from a table with a row per dataset and a column per learner."""
    return ranks(independent(table), lower_is_better).mean().rename("mean_rank")


def tied_ranks(values: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """Rank upwards, tying each value with the one below if it is within its tolerance."""
    order = np.argsort(values)
    levels = np.empty(len(values))
    levels[order] = np.cumsum(np.diff(values[order], prepend=-np.inf) > tolerance[order])
    return rankdata(levels)


def checked(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table as floats, refusing one whose ranks would mislead."""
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
    if len(gaps := np.argwhere(~np.isfinite(table.to_numpy()))):
        dataset, learner = table.index[gaps[0, 0]], table.columns[gaps[0, 1]]
        raise ValueError(f"Cannot rank: {learner!r} has no score on {dataset!r}. Leave out one of the two.")
    return table


def independent(table: pd.DataFrame) -> pd.DataFrame:
    table = checked(table)
    if problem := repeated_data(table):
        raise ValueError(problem)
    return table


def testable(table: pd.DataFrame) -> pd.DataFrame:
    table = independent(table)
    if table.shape[1] < 2:
        raise ValueError("One learner is too few for any test: compare at least two.")
    if len(table) < 2:
        raise ValueError(
            "One dataset is too few for a test over datasets. "
            "Add datasets, or compare two learners with the corrected resampled t-test (`t_test`)."
        )
    return table
