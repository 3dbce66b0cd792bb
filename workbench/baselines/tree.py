"""The default base learner: a decision tree that is pruned without tuning, as J48 is."""

from typing import Any, Self

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from workbench._core.trees.features import TreeFeatures, tree_features
from workbench._core.trees.growing import Grower
from workbench._core.trees.paths import find_leaves
from workbench._core.trees.tree import Tree
from workbench.baselines.base_learner import BaseLearner
from workbench.data.dataset import Matrix
from workbench.data.matrices import float_matrix, weight_vector
from workbench.data.weights import counting_weights

_ACCEPTED = {"dtype": [np.float64, np.float32], "accept_sparse": "csr", "ensure_all_finite": "allow-nan"}


class PrunedTree(ClassifierMixin, BaseEstimator):
    """A decision tree grown by information gain and cut back by C4.5's pessimistic error estimate.

    An unpruned tree learns the noise of its training data, which makes it a poor yardstick.

    Parameters
    ----------
    confidence : float, default=0.25
        C4.5's confidence factor, at most 0.5. Lower it for smaller trees.
    min_leaf : float, default=2
        The least number of examples in a leaf.
    split_cost : float, default=1
        A split must gain this many times the bits that it takes to name it among all candidates.
        Raise it for smaller trees and faster fits; 0 grows the whole tree before pruning.
    n_bins : int, default=64
        A numeric feature is split at no more than about this many of its quantiles.
    random_state : int or None, default=0
        Breaks ties between splits.

    Attributes
    ----------
    classes_ : array
    n_leaves_ : int
        The size of the pruned tree.
    """

    def __init__(
        self,
        confidence: float = 0.25,
        min_leaf: float = 2,
        split_cost: float = 1,
        n_bins: int = 64,
        random_state: int | None = 0,
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.split_cost = split_cost
        self.n_bins = n_bins
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow and prune the tree. A weight counts as that many examples, once the mean is at least 1."""
        X, y = validate_data(self, X, y, **_ACCEPTED)
        check_classification_targets(y)
        X, weights = float_matrix(X), weight_vector(sample_weight, X.shape[0])
        if not weights.any():
            raise ValueError("All weights are zero: at least one example needs a positive weight.")
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        return self._grow(self._code(X, weights), X.shape[1], y, weights)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class shares in each example's leaf."""
        return self._shares(self._checked(X)).toarray()

    def predict(self, X: Any) -> np.ndarray:
        """Return the commonest class in each example's leaf."""
        return self._classes(self._checked(X))

    def _checked(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return float_matrix(validate_data(self, X, reset=False, **_ACCEPTED))

    # The steps below take checked data. `SharedTree` calls them too, so that many trees share one coding.

    def _code(self, X: Matrix, weights: np.ndarray) -> TreeFeatures:
        if not (
            0 < self.confidence <= 0.5 and self.min_leaf >= 0 and self.split_cost >= 0 and self.n_bins >= 2
        ):
            raise ValueError("Choose 0 < confidence <= 0.5, min_leaf >= 0, split_cost >= 0 and n_bins >= 2.")
        return tree_features(X, np.zeros(X.shape[1], dtype=bool), weights, int(self.n_bins))

    def _grow(self, features: TreeFeatures, n_features: int, y: np.ndarray, weights: np.ndarray) -> Self:
        """Learn from the first `n_features` features, and from the examples with a positive weight."""
        used, classes = weights > 0, np.zeros(len(y), dtype=np.int32)
        weights = weights.copy()
        weights[used] = counting_weights(weights[used])
        self.n_features_in_ = n_features
        self.classes_, classes[used] = np.unique(y[used], return_inverse=True)
        n_splits = np.maximum(features.coded.descriptions["n_codes"][:n_features] - 1, 1).sum()
        min_gain = self.split_cost * np.log2(n_splits)
        grower = Grower(features, classes, n_features=n_features, min_leaf=self.min_leaf, min_gain=min_gain)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        grown, nodes = grower.grow(weights, rng)
        self._tree, deciding = _pruned(grown, self.confidence)
        leaves = deciding[nodes[used]]
        shape = len(deciding), len(self.classes_)
        # Sparse, since a label powerset can have thousands of classes and as many leaves.
        self._leaf_shares = sparse.csr_array((weights[used], (leaves, classes[used])), shape)
        totals = np.repeat(self._leaf_shares.sum(axis=1), np.diff(self._leaf_shares.indptr))
        self._leaf_shares.data /= totals
        self.n_leaves_ = np.count_nonzero(np.bincount(leaves))
        return self

    def _shares(self, X: Matrix) -> sparse.csr_array:
        return self._leaf_shares[find_leaves(self._tree, X)]

    def _classes(self, X: Matrix) -> np.ndarray:
        return self.classes_[self._tree.majorities[find_leaves(self._tree, X)]]


class SharedTree(BaseLearner):
    """A `PrunedTree`. All sub-problems share one coding of the features, and none checks them again."""

    def predict(self, X: Any) -> np.ndarray:
        return super().predict(X) if self.model is None else self.model._classes(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return super().predict_proba(X) if self.model is None else self.model._shares(X).toarray()

    def expected(self, X: Any, values: sparse.csr_matrix) -> np.ndarray:
        if self.model is None:
            return super().expected(X, values)
        return (self.model._shares(X) @ values).toarray()

    def _fitted(self, n_earlier: int, y: np.ndarray, known: np.ndarray) -> Any:
        training, tree = self.training, clone(self.base)
        features = training.tree_features
        if features is None:
            # A chain's labels are coded all at once, unless there are gaps that links have yet to fill.
            is_complete = not np.isnan(training.chain).any()
            n_labels = training.chain.shape[1] if is_complete else n_earlier
            features = tree._code(training.inputs(n_labels), training.weights)
            training.tree_features = features if is_complete else None
        return tree._grow(features, training.X.shape[1] + n_earlier, y, training.weights * known)


def _pruned(tree: Tree, confidence: float) -> tuple[Tree, np.ndarray]:
    """Make a leaf of each node that errs no more as one than its subtree does.

    Also return for each node its highest ancestor that has become a leaf, or itself.
    """
    wrong = tree.weights - tree.majority_weights
    # The upper confidence limit of a binomial error rate (Quinlan, 1993, chapter 4).
    as_leaf = (tree.weights * special.betaincinv(wrong + 1, tree.majority_weights, 1 - confidence)).tolist()
    parents, first_children = tree.parents.tolist(), tree.first_children.tolist()
    as_subtree = [0.0] * len(parents)
    for node in reversed(range(len(parents))):  # children before their parent
        if as_leaf[node] <= as_subtree[node]:
            first_children[node] = 0
        as_subtree[parents[node]] += as_subtree[node] if first_children[node] else as_leaf[node]
    deciding = list(range(len(parents)))
    for node, parent in enumerate(parents):
        if not first_children[deciding[parent]]:
            deciding[node] = deciding[parent]
    return tree._replace(first_children=np.array(first_children, dtype=np.int32)), np.array(deciding)
