"""Algorithm 4: candidate rules from the paths of random forests."""

import itertools
from contextlib import suppress

import numpy as np

from workbench._core.trees.features import tree_features
from workbench._core.trees.growing import Grower
from workbench._core.trees.paths import bodies_of, conditions_of
from workbench.common.cancelling import Cancelled
from workbench.common.threads import map_in_threads
from workbench.data.dataset import Dataset, Matrix

N_BINS = 255  # the most for which a feature's codes fit into a byte
PUBLISHED_LEAST_NEW = 10  # the published runs ended on a round that found no more new rules
_SOME_GAIN = 1e-5  # in bits; Weka makes no split that gains nothing


class CandidatePool:
    """Distinct bodies for each label's rarer value, which `fill` adds to.

    `as_published` is `RuleSelection(pool="published")`.
    """

    def __init__(
        self, data: Dataset, defaults: np.ndarray, n_trees: int, max_depth: int, as_published: bool = False
    ) -> None:
        is_nominal = np.array([categories is not None for categories in data.categories])
        self.features, self.n_trees = tree_features(data.X, is_nominal, data.weights, N_BINS), n_trees
        self.is_positive, self.is_known = 1 - defaults == data.Y, ~np.isnan(data.Y)
        self.weights, self.as_published = data.weights, as_published
        self.bodies: list[dict[bytes, None]] = [{} for _ in defaults]
        labels = np.flatnonzero(self.is_positive.any(axis=0))
        self.forests = list(itertools.product(labels, [None, *range(1, max_depth + 1)]))

    def __len__(self) -> int:
        return sum(map(len, self.bodies))

    def conditions(self, label: int) -> tuple[np.ndarray, np.ndarray]:
        """Return all conditions of the label's bodies, and where each body starts among them."""
        return conditions_of(self.features.coded, list(self.bodies[label]))

    def known_rows(self, label: int, X: Matrix) -> tuple[Matrix, np.ndarray, np.ndarray]:
        """Return the rows of X whose label is known, which of them are positive, and their weights."""
        rows = self.is_known[:, label]
        return X if rows.all() else X[rows], self.is_positive[rows, label], self.weights[rows]

    def fill(self, size: int, seed: int, n_threads: int) -> None:
        """Add rounds of forests until there are `size` bodies, or a round finds hardly a new one."""
        rng = np.random.default_rng(seed)
        too_few = PUBLISHED_LEAST_NEW if self.as_published else len(self.forests) * self.n_trees
        while (before := len(self)) < size:
            self.add_round(rng, n_threads)
            if len(self) - before <= too_few:
                return

    def add_round(self, rng: np.random.Generator, n_threads: int) -> None:
        """Add the bodies of one forest for each label and depth."""
        seeds = rng.integers(2**32, size=len(self.forests)).tolist()
        found = map_in_threads(self._grow, self.forests, seeds, n_threads=n_threads)
        for (label, _), bodies in zip(self.forests, found, strict=True):
            self.bodies[label].update(dict.fromkeys(bodies))

    def _grow(self, forest: tuple[int, int | None], seed: int) -> list[bytes]:
        """Return the paths to the positive leaves of a forest; if cancelled, those of its finished trees."""
        (label, depth), rng = forest, np.random.default_rng(seed)
        known, grower = np.flatnonzero(self.is_known[:, label]), self._grower(label, depth)
        bodies = []
        with suppress(Cancelled):
            for _ in range(self.n_trees):
                counts = np.bincount(rng.choice(known, len(known)), minlength=len(self.weights))
                tree, _ = grower.grow(counts * self.weights, rng)
                leaves = np.flatnonzero((tree.first_children == 0) & (tree.majorities == 1))
                leaves = leaves[leaves > 0]  # the root alone is no rule
                bodies += bodies_of(tree, leaves.tolist(), first_only=self.as_published)
        return bodies

    def _grower(self, label: int, depth: int | None) -> Grower:
        n_drawn = int(np.log2(self.features.coded.n_features))
        return Grower(
            self.features,
            self.is_positive[:, label],
            n_drawn=n_drawn + 1 if self.as_published else max(1, n_drawn),
            max_depth=depth,
            min_gain=_SOME_GAIN if self.as_published else 0,
            keeps_missing=False,
            by_value=self.as_published,
        )
