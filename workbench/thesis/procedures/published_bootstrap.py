"""The bootstrap samples behind Table 6.1, and its folds, which chapters 7 and 8 share."""

from collections.abc import Callable

import numpy as np
from sklearn.model_selection import KFold

from workbench.data import Dataset
from workbench.data.splits.folds import Split, split
from workbench.experiments.tuning.bootstrap import draw_counts
from workbench.experiments.tuning.tuned import Tuned

SEED = 1


def shuffled_folds(data: Dataset, n_folds: int) -> list[Split]:
    return split(data, KFold(n_folds, shuffle=True, random_state=SEED))


def n_left_out(n_examples: int) -> int:
    """Return how many rows the hundredth sample leaves to test on."""
    return int((draw_counts(np.arange(n_examples), 100, np.random.RandomState(SEED).randint)[-1] == 0).sum())


class TunedAsPublished(Tuned):
    """Draws the author's bootstrap samples. The table holds the results of the hundredth alone."""

    def _bootstrap_draws(self, seed: int) -> Callable[..., np.ndarray]:
        return np.random.RandomState(SEED).randint
