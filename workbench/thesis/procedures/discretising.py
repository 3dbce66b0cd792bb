"""The discretised datasets of section 5.4, as their author made them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from workbench.data import Dataset

DISCRETISED = ("cal500", "scene", "yeast")
N_BINS = 10


def cut_points(values: np.ndarray, n_bins: int = N_BINS) -> np.ndarray:
    """Cut upwards, each time at the boundary nearest to an equal share of the rows that are left."""
    distinct, counts = np.unique(values, return_counts=True)
    rows_below, cuts = counts.cumsum()[:-1], []
    first = done = 0  # the first boundary that is still free, and the rows below the last cut
    for bins_left in range(n_bins, 1, -1):
        if first == len(rows_below):
            break
        distances = np.abs((rows_below[first:] - done) * bins_left - (len(values) - done))
        at = len(rows_below) - 1 - int(distances[::-1].argmin())  # the upper one on a tie
        cuts.append((distinct[at] + distinct[at + 1]) / 2)
        first, done = at + 1, rows_below[at]
    return np.array(cuts)


def discretised(train: Dataset, test: Dataset) -> tuple[Dataset, Dataset]:
    """Make each feature nominal. The test rows help to place the cuts, so this suits no new experiment."""
    parts = np.asarray(train.X), np.asarray(test.X)
    cuts = [cut_points(column) for column in np.vstack(parts).T]
    categories: list[tuple[str, ...] | None] = [
        tuple(f"({low:.7g}, {high:.7g}]" for low, high in pairwise([-np.inf, *own, np.inf])) for own in cuts
    ]
    first, second = (np.column_stack(list(map(np.searchsorted, cuts, X.T))).astype(float) for X in parts)
    return replace(train, X=first, categories=categories), replace(test, X=second, categories=categories)
