"""The folds of the published runs that used Weka: its seeded shuffle, cut into consecutive blocks."""

import numpy as np

from workbench.data.splits.folds import Split

RULE_SELECTION_SEED = 1  # section 5.3
DEPENDENCE_SEED = 42  # Figures 6.3 to 6.6
_MULTIPLIER, _INCREMENT = 0x5DEECE66D, 11


def published_folds(n_examples: int, seed: int, n_folds: int = 10) -> list[Split]:
    """Return the folds, with their rows in shuffled order. The first ones take the spare rows."""
    if not 2 <= n_folds <= n_examples:
        raise ValueError(f"{n_examples} examples cannot be divided into {n_folds} folds.")
    blocks = np.array_split(_shuffled(n_examples, seed), n_folds)
    return [
        Split(1, place + 1, np.concatenate(blocks[:place] + blocks[place + 1 :]), test)
        for place, test in enumerate(blocks)
    ]


def _shuffled(n: int, seed: int) -> np.ndarray:
    rows, random = list(range(n)), _JavaRandom(seed)
    for last in range(n - 1, 0, -1):
        other = random.below(last + 1)
        rows[last], rows[other] = rows[other], rows[last]
    return np.array(rows)


class _JavaRandom:
    """The linear congruential generator that the specification of java.util.Random prescribes."""

    def __init__(self, seed: int) -> None:
        self._state = seed ^ _MULTIPLIER

    def below(self, bound: int) -> int:
        while True:
            self._state = (self._state * _MULTIPLIER + _INCREMENT) % 2**48
            bits = self._state >> 17
            if bound.bit_count() == 1:
                return bound * bits >> 31
            if bits < 2**31 - 2**31 % bound:  # larger ones would favour small results
                return bits % bound
