"""Algorithm 4: candidate rules from the paths of random forests."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

from workbench._core.features.coded import CONDITION, Operator
from workbench.common.cancelling import is_cancelled
from workbench.common.threads import map_in_threads
from workbench.data.dataset import Dataset, Matrix

DENSE_SHARE = 0.05  # of stored values, from which scikit-learn's trees are faster on a dense matrix
LONG_FOREST = 5_000  # examples from which a forest is grown tree by tree, so that Ctrl-C is answered

Body = tuple[int, ...]


class Splits:
    """The features as the trees see them, and the conditions that the trees' splits stand for.

    A numeric feature becomes its ranks, which float32 holds exactly whatever the values are, and a nominal
    one an indicator per category. A missing value counts as zero. Split `2 * i` is "at most `values[i]`", and
    split `2 * i + 1` is its opposite.
    """

    def __init__(self, data: Dataset) -> None:
        X = sparse.csc_array(data.X)
        columns = [
            (feature, *column)
            for feature, (first, end) in enumerate(itertools.pairwise(X.indptr))
            for column in _columns(
                X.indices[first:end], X.data[first:end], X.shape[0], data.categories[feature]
            )
        ]
        features, values, offsets, rows, ranks = zip(*columns, strict=True)
        sizes = [len(column) for column in values]
        self.values, self.features = np.concatenate(values).astype(float), np.repeat(features, sizes)
        self.zero_at = np.cumsum([0, *sizes[:-1]]) + offsets  # where each column's rank 0 is among `values`
        self.is_nominal = np.array([categories is not None for categories in data.categories])
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        matrix = sparse.csc_array(
            (np.concatenate(ranks, dtype=np.float32), np.concatenate(rows, dtype=np.int32), starts),
            shape=(X.shape[0], len(columns)),
        )
        matrix.eliminate_zeros()
        self.matrix = (
            matrix.toarray(order="F") if matrix.nnz > DENSE_SHARE * np.prod(matrix.shape) else matrix
        )

    def conditions(self, bodies: Sequence[Body]) -> tuple[np.ndarray, np.ndarray]:
        """Return all conditions of these bodies, and where each body starts among them."""
        at, is_above = np.divmod(np.fromiter(itertools.chain.from_iterable(bodies), dtype=np.int64), 2)
        below, above, is_nominal = self.values[at], self.values[at + 1], self.is_nominal[self.features[at]]
        middle, category = below / 2 + above / 2, np.where(is_above, above, below)
        conditions = np.zeros(len(at), dtype=CONDITION)
        conditions["feature"] = self.features[at]
        conditions["comparison"] = np.select(
            [is_nominal & (below == above) & (is_above == 0), is_nominal, is_above == 1],
            [Operator.UNEQUAL, Operator.EQUAL, Operator.ABOVE],
            Operator.AT_MOST,
        )
        threshold = np.where((below <= middle) & (middle < above), middle, below)
        for name, numeric in (("value", threshold), ("below", below), ("above", above)):
            conditions[name] = np.where(is_nominal, category, numeric)
        return conditions, np.cumsum([0, *map(len, bodies)])

    def paths(self, tree: Any) -> Iterator[Body]:
        """Yield the splits on the way to each positive leaf; of two like bounds only the tighter."""
        left, right, columns = (
            tree.children_left.tolist(),
            tree.children_right.tolist(),
            tree.feature.tolist(),
        )
        splits = (2 * (self.zero_at[tree.feature.clip(0)] + np.floor(tree.threshold).astype(int))).tolist()
        is_wanted = (tree.value[:, 0, 1] > tree.value[:, 0, 0]).tolist()
        stack: list[tuple[int, dict[int, int]]] = [(0, {})]
        while stack:
            node, path = stack.pop()
            if left[node] >= 0:
                stack.append((left[node], {**path, 2 * columns[node]: splits[node]}))
                stack.append((right[node], {**path, 2 * columns[node] + 1: splits[node] + 1}))
            elif path and is_wanted[node]:
                yield tuple(sorted(path.values()))


def _columns(
    rows: np.ndarray, stored: np.ndarray, n_examples: int, categories: tuple[str, ...] | None
) -> Iterator[tuple[np.ndarray, int, np.ndarray, np.ndarray]]:
    """Yield a feature's columns: their values, the rank that is stored as zero, and their entries."""
    is_present = ~np.isnan(stored)
    values = np.unique(np.append(stored[is_present], [0] * (len(rows) < n_examples or not is_present.any())))
    if categories is None or len(values) <= 2:
        offset = min(int(np.searchsorted(values, 0)), len(values) - 1)
        yield values, offset, rows[is_present], np.searchsorted(values, stored[is_present]) - offset
        return
    for value in values:
        members = rows[stored == value] if value else np.setdiff1d(np.arange(n_examples), rows)
        yield np.array([value, value]), 0, members, np.ones(len(members))


class CandidatePool:
    """Distinct bodies for each label's rarer value, which `fill` adds to."""

    def __init__(self, data: Dataset, defaults: np.ndarray, n_trees: int, max_depth: int) -> None:
        self.splits, self.n_trees = Splits(data), n_trees
        self.is_positive, self.is_known = 1 - defaults == data.Y, ~np.isnan(data.Y)
        self.weights, self.is_weighted = data.weights, (data.weights != 1).any()
        self.bodies: list[dict[Body, None]] = [{} for _ in defaults]
        labels = np.flatnonzero(self.is_positive.any(axis=0))
        self.forests = list(itertools.product(labels, [None, *range(1, max_depth + 1)]))

    def __len__(self) -> int:
        return sum(map(len, self.bodies))

    def known_rows(self, label: int, X: Matrix) -> tuple[Matrix, np.ndarray, np.ndarray]:
        """Return the rows of X whose label is known, which of them are positive, and their weights."""
        rows = self.is_known[:, label]
        return X if rows.all() else X[rows], self.is_positive[rows, label], self.weights[rows]

    def fill(self, size: int, seed: int, n_threads: int) -> None:
        """Add rounds of forests until there are `size` bodies, or a round finds at most one per tree."""
        rng = np.random.default_rng(seed)
        while (before := len(self)) < size:
            seeds = rng.integers(2**32, size=len(self.forests)).tolist()
            found = map_in_threads(self._grow, self.forests, seeds, n_threads=n_threads)
            for (label, _), bodies in zip(self.forests, found, strict=True):
                self.bodies[label].update(dict.fromkeys(bodies))
            if len(self) - before <= len(self.forests) * self.n_trees:
                return

    def _grow(self, job: tuple[int, int | None], seed: int) -> list[Body]:
        label, depth = job
        X, is_positive, weights = self.known_rows(label, self.splits.matrix)
        forest = RandomForestClassifier(
            max_depth=depth,
            max_features="log2",
            random_state=seed,
            n_jobs=1,
            warm_start=True,
        )
        for n_trees in range(1 if len(weights) >= LONG_FOREST else self.n_trees, self.n_trees + 1):
            if is_cancelled():
                return []
            forest.set_params(n_estimators=n_trees).fit(X, is_positive, weights if self.is_weighted else None)
        return [body for tree in forest.estimators_ for body in self.splits.paths(tree.tree_)]
