"""HOMER, and the balanced clustering that gives it its tree of labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from workbench.baselines.base_learner import BaseLearner
from workbench.baselines.baseline import Transformation
from workbench.common.cancelling import raise_if_cancelled
from workbench.common.parameters import Range
from workbench.data.dataset import Dataset, Matrix

_STARTS, _MOST_ROUNDS = 3, 10  # of the clustering


@dataclass(eq=False, repr=False)
class HOMER(Transformation):
    """A tree of classifiers for many labels (Tsoumakas, Katakis and Vlahavas, 2008).

    Labels that occur together are clustered, level by level, into `k` equally large groups. A binary
    classifier tells whether any label of a group is relevant, and learns only from the examples that reach
    the group above it. A label is predicted if all classifiers on its path agree; its probability is the
    product of theirs. A missing label is first filled in by a classifier for that label alone.

    Parameters
    ----------
    base : scikit-learn classifier, optional
        Cloned for each group and label; by default a `PrunedTree`. Nominal features reach it one-hot.
    k : int, default=3
        Groups per level. More give a flatter tree; as many as labels give binary relevance.
    random_state : int or None, default=0
        Seeds the clustering, and the base learner unless that has a seed of its own.
    progress : bool, default=True
        Whether a long fit shows a progress bar.

    Attributes
    ----------
    nodes_ : list of tuples
        The positions of each classifier's labels. A group comes before the groups within it.
    """

    k: Annotated[int, Range(2, 10**9)] = 3

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        nodes = list(self._nodes(np.arange(data.n_labels), _co_occurrences(data), rng))
        is_missing, relevant = np.isnan(data.Y), data.Y == 1
        holed = np.flatnonzero(is_missing.any(axis=0))
        self.nodes_: list[tuple[int, ...]] = []
        with self._base_learner(data, rng, len(holed) + len(nodes)) as base:
            for label in holed:
                rows = is_missing[:, label]
                relevant[rows, label] = base.fitted_to(data.Y[:, label]).predict(base.training.X[rows])
            reaches = np.ones_like(relevant)  # whether an example has reached the label's latest node
            for labels in nodes:
                y = np.where(reaches[:, labels[0]], relevant[:, labels].any(axis=1), np.nan)
                if not np.isnan(y).all():  # else the node above never says yes
                    self.nodes_.append(tuple(labels.tolist()))
                    self._members.append(base.fitted_to(y))
                reaches[:, labels] = (y == 1)[:, None]

    def _nodes(
        self, labels: np.ndarray, together: np.ndarray, rng: np.random.RandomState
    ) -> Iterator[np.ndarray]:
        clusters = np.arange(len(labels))
        if len(labels) > self.k:
            clusters = balanced_clusters(together[np.ix_(labels, labels)], self.k, rng)
        for cluster in np.unique(clusters):
            yield (members := labels[clusters == cluster])
            if len(members) > 1:
                yield from self._nodes(members, together, rng)

    def _predict(self, X: Matrix) -> np.ndarray:
        return self._along_paths(X, lambda member, rows: member.predict(rows))

    def _probabilities(self, X: Matrix) -> np.ndarray:
        return self._along_paths(X, lambda member, rows: member.predict_proba(rows)[:, 1])

    def _along_paths(self, X: Matrix, ask: Callable[[BaseLearner, Matrix], np.ndarray]) -> np.ndarray:
        """Multiply the answers on each label's path. No node is asked about an example that is ruled out."""
        products = np.ones((X.shape[0], len(self.schema_.label_names)))
        for labels, member in zip(self.nodes_, self._members, strict=True):
            if len(rows := np.flatnonzero(products[:, labels[0]])):
                products[rows[:, None], labels] *= ask(member, X[rows])[:, None]
        return products


def _co_occurrences(data: Dataset) -> np.ndarray:
    relevant = sparse.csr_array(data.Y == 1, dtype=np.float64)
    return (relevant.T @ relevant.multiply(data.weights[:, None])).toarray()


def balanced_clusters(products: np.ndarray, k: int, rng: np.random.RandomState) -> np.ndarray:
    """Return each point's cluster by k-means with sizes that differ by at most one, given the dot products.

    With fixed sizes all squared norms add up to a constant, so only the products with the centres count.
    """
    points = np.arange(len(products))
    seats, found = points % k, []
    for _ in range(_STARTS):
        closeness, clusters = products[:, rng.choice(points, k, replace=False)], np.full(len(points), -1)
        for _ in range(_MOST_ROUNDS):
            raise_if_cancelled()
            before, clusters = clusters, seats[linear_sum_assignment(closeness[:, seats], maximize=True)[1]]
            closeness = np.column_stack([products[:, clusters == c].mean(axis=1) for c in range(k)])
            if (clusters == before).all():
                break
        found.append((closeness[points, clusters].sum().round(6), clusters))
    return max(found, key=lambda result: result[0])[1]
