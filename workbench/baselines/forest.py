"""Random forests: of multi-label trees, which scikit-learn grows, or one per label, grown by the core."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from workbench._core.features.coded import CONDITION, Operator
from workbench._core.trees.features import tree_features
from workbench._core.trees.growing import Grower
from workbench._core.trees.paths import find_leaves
from workbench._core.trees.tree import Tree
from workbench.baselines.baseline import Baseline
from workbench.common.cancelling import raise_if_cancelled
from workbench.common.parameters import Count, Seed, Share, count_of
from workbench.common.threads import map_in_threads
from workbench.data.dataset import Dataset, Matrix
from workbench.data.matrices import float_matrix

N_BINS = 255  # the most for which a feature's codes fit into a byte

# Grows a tree for some labels, given how often each example was drawn. Also returns each example's leaf.
Grow = Callable[[slice, np.ndarray, np.random.Generator], tuple[Tree, np.ndarray]]


class Voter(NamedTuple):
    """A tree, with the shares of each leaf's examples in which each of its labels is relevant or missing."""

    labels: slice
    tree: Tree
    relevant: sparse.csr_array
    missing: sparse.csr_array


@dataclass(eq=False, repr=False)
class RandomForest(Baseline):
    """A random forest of trees that predict all labels at once (RF-PCT), or a forest per label (RF-BR).

    A multi-label tree takes the split that most reduces the variance of the labels, and a tree for one label
    that with the most information gain. Examples are drawn by their weights. Nominal features are one-hot.
    A label's probability is its share among the examples in the leaves for which it is known.

    Parameters
    ----------
    n_trees : int, default=100
        In each forest. Time and memory grow in proportion.
    per_label : bool, default=False
        Grow a forest for each label. It is slower, and often better on rare labels.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        Features drawn for each split: a count, a share, or None for all. Raise it if few are of use.
    min_leaf : int, default=1
        The fewest drawn examples in a leaf. Raise it for noisy labels, or a smaller model.
    max_depth : int or None, default=None
        The most splits on a path.
    n_jobs : int or None, default=None
        Threads; None is one and -1 is all. They never change the model.
    random_state : int or None, default=0
        Seeds the examples and features that are drawn.
    progress : bool, default=True
        Whether a long fit shows a progress bar.
    """

    n_trees: Count = 100
    _: KW_ONLY
    per_label: bool = False
    max_features: Literal["sqrt", "log2"] | Count | Share | None = "sqrt"
    min_leaf: Count = 1
    max_depth: Count | None = None
    n_jobs: int | None = None
    random_state: Seed = 0
    progress: bool = True

    def _inputs(self, X: Matrix) -> Matrix:
        return float_matrix(super()._inputs(X))

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        is_missing, is_relevant = np.isnan(data.Y), data.Y == 1
        self._frequencies = (data.weights @ is_relevant) / (data.weights @ ~is_missing)
        X, cells = self._inputs(data.X), [sparse.csc_array(flags) for flags in (is_relevant, is_missing)]
        if self.per_label:
            grow, forests = self._for_one_label(X, data), [slice(at, at + 1) for at in range(data.n_labels)]
        else:
            filled = np.where(is_missing, self._frequencies, data.Y)  # which favours no split
            grow, forests = self._for_all_labels(X, filled), [slice(None)]

        def voter(labels: slice, seed: int) -> Voter:
            raise_if_cancelled()
            own_rng, weights = np.random.default_rng(seed), data.weights * ~is_missing[:, labels].all(axis=1)
            drawn = own_rng.choice(len(weights), np.count_nonzero(weights), p=weights / weights.sum())
            tree, leaves = grow(labels, np.bincount(drawn, minlength=len(weights)).astype(float), own_rng)
            shares = 1 / np.bincount(leaves[drawn])[leaves[drawn]]
            means = sparse.csr_array((shares, (leaves[drawn], drawn)), (len(tree.parents), len(weights)))
            return Voter(labels, tree, *(means @ flags[:, labels] for flags in cells))

        jobs = [labels for labels in forests for _ in range(self.n_trees)]
        seeds, self._voters = rng.randint(2**31 - 1, size=len(jobs)), []
        with self._steps(len(jobs)) as step:
            for grown in map_in_threads(voter, jobs, seeds, n_threads=effective_n_jobs(self.n_jobs or 1)):
                self._voters.append(grown)
                step()

    def _probabilities(self, X: Matrix) -> np.ndarray:
        relevant, known = np.zeros((2, X.shape[0], len(self._frequencies)))
        for voter in self._voters:
            raise_if_cancelled()
            leaves = find_leaves(voter.tree, X)
            relevant[:, voter.labels] += voter.relevant[leaves].toarray()
            known[:, voter.labels] += 1 - voter.missing[leaves].toarray() if voter.missing.nnz else 1
        shares = np.tile(self._frequencies, (len(known), 1))  # for when no leaf knows the label
        return np.divide(relevant, known, out=shares, where=known > 1e-9).round(12).clip(0, 1)

    def _n_drawn(self, n_features: int) -> int:
        if isinstance(self.max_features, str):
            return max(1, int({"sqrt": math.sqrt, "log2": math.log2}[self.max_features](n_features)))
        return min(count_of(self.max_features or n_features, n_features), n_features)

    def _for_one_label(self, X: Matrix, data: Dataset) -> Grow:
        features = tree_features(X, np.zeros(X.shape[1], dtype=bool), data.weights, N_BINS)
        limits: dict[str, Any] = {"min_leaf": self.min_leaf, "max_depth": self.max_depth}

        def grow(labels: slice, counts: np.ndarray, rng: np.random.Generator) -> tuple[Tree, np.ndarray]:
            classes = data.Y[:, labels.start] == 1
            return Grower(features, classes, n_drawn=self._n_drawn(X.shape[1]), **limits).grow(counts, rng)

        return grow

    def _for_all_labels(self, X: Matrix, Y: np.ndarray) -> Grow:
        ranks = Ranks.of(X)

        def grow(labels: slice, counts: np.ndarray, rng: np.random.Generator) -> tuple[Tree, np.ndarray]:
            grown = DecisionTreeRegressor(
                max_features=self._n_drawn(X.shape[1]),
                min_samples_leaf=self.min_leaf,
                max_depth=self.max_depth,
                random_state=rng.integers(2**31 - 1),
            ).fit(ranks.matrix, Y, counts)
            tree = ranks.tree(grown.tree_)
            return tree, find_leaves(tree, X)

        return grow


class Ranks(NamedTuple):
    """Features as scikit-learn's trees can take them: those round to float32, and refuse NaN if sparse.

    A value becomes its rank in its column, counted from that of 0. A missing value ranks above all.
    """

    matrix: np.ndarray | sparse.csc_array
    values: np.ndarray  # the distinct ones of each column in turn, with infinity for a missing one
    zeros: np.ndarray  # where each column has its 0 among them
    has_missing: np.ndarray  # of each column

    @classmethod
    def of(cls, X: Matrix) -> "Ranks":
        stored = sparse.csc_array(X)
        ranks, distinct, zeros, done = np.empty(stored.nnz, dtype=np.float32), [], [], 0
        for first, end in pairwise(stored.indptr):
            column = np.nan_to_num(np.append(0.0, stored.data[first:end]), nan=np.inf)
            values, positions = np.unique(column, return_inverse=True)
            ranks[first:end] = positions[1:] - positions[0]
            distinct.append(values)
            zeros.append(done + positions[0])
            done += len(values)
        structure = stored.indices.astype(np.int32), stored.indptr.astype(np.int32)
        matrix = sparse.csc_array((ranks, *structure), X.shape)
        matrix = matrix.toarray() if isinstance(X, np.ndarray) else matrix
        has_missing = np.isinf([values[-1] for values in distinct])
        return cls(matrix, np.concatenate(distinct), np.array(zeros), has_missing)

    def tree(self, grown: Any) -> Tree:
        """Return scikit-learn's tree as one that tests the values, less its number per node and label."""
        splits = np.flatnonzero(grown.children_left >= 0)
        order = np.append(0, np.column_stack([grown.children_left, grown.children_right])[splits])
        parents = np.append(0, np.repeat(np.argsort(order)[splits], 2)).astype(np.int32)
        first_children = np.zeros(len(order), dtype=np.int32)
        first_children[parents[1::2]] = np.arange(1, len(order), 2)

        features, cuts = grown.feature[splits], self.zeros[grown.feature[splits]] + grown.threshold[splits]
        below, above = self.values[np.floor(cuts).astype(int)], self.values[np.ceil(cuts).astype(int)]
        middle = below / 2 + above / 2
        conditions = np.zeros(len(order), dtype=CONDITION)
        first = conditions[1::2]  # the second child takes what the first leaves
        first["feature"], first["comparison"] = features, Operator.AT_MOST
        first["value"] = np.where((middle < above) | np.isinf(above), middle, below)

        # In a column that had no missing value, one follows the heavier branch.
        weights, takes_missing = grown.weighted_n_node_samples[order], np.zeros(len(order), dtype=np.uint8)
        takes_missing[1::2] = (weights[1::2] >= weights[2::2]) & ~self.has_missing[features]
        return Tree(conditions, takes_missing, parents, first_children, weights, *np.empty((2, 0)))
