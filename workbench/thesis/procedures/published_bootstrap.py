"""The bootstrap samples behind Table 6.1, and its folds, which chapters 7 and 8 share."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from workbench import measures
from workbench.data import Dataset
from workbench.data.splits.folds import Split, split
from workbench.experiments.tuning.bootstrap import draw_counts
from workbench.experiments.tuning.tuned import Tuned
from workbench.measures import Outcome

SEED = 1


def shuffled_folds(data: Dataset, n_folds: int) -> list[Split]:
    return split(data, KFold(n_folds, shuffle=True, random_state=SEED))


def is_drawn(n_examples: int) -> np.ndarray:
    """Return which rows the hundredth sample tunes on. It tests on the others."""
    return draw_counts(np.arange(n_examples), 100, np.random.RandomState(SEED).randint)[-1] > 0


def n_left_out(n_examples: int) -> int:
    return int((~is_drawn(n_examples)).sum())


def screen(tuned: Tuned, data: Dataset) -> pd.DataFrame:
    """Fit each candidate once, and return its `loss` on half of the rows that the last sample tunes on."""
    rated = np.flatnonzero(is_drawn(data.n_examples))[::2]
    train, test = data.subset(np.delete(np.arange(data.n_examples), rated)), data.subset(rated)
    measure = measures.get(tuned.measure)
    losses = {
        place: measure.of(Outcome(test.Y, said)) for place, said, *_ in tuned.try_grid(train, test, False)
    }
    return pd.DataFrame(tuned.candidates()).assign(loss=pd.Series(losses))


class TunedAsPublished(Tuned):
    """Draws the author's bootstrap samples. The table holds the results of the hundredth alone."""

    def _bootstrap_draws(self, seed: int) -> Callable[..., np.ndarray]:
        return np.random.RandomState(SEED).randint
