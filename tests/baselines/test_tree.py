import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.utils.estimator_checks import check_estimator

from workbench.baselines import PrunedTree


def test_scikit_learn_checks():
    assert len(check_estimator(PrunedTree(), on_skip=None)) > 50


def test_noise_is_not_learned_but_a_signal_is():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(1000, 20)), rng.random(1000) < 0.2
    assert PrunedTree().fit(X, noise).predict(X).sum() < 10
    assert (PrunedTree().fit(X, (X[:, 3] > 0.5) ^ noise).predict(X) == (X[:, 3] > 0.5)).mean() > 0.97


@pytest.mark.parametrize("confidence", [0.05, 0.25])
def test_pruning_matches_the_recursive_definition(confidence):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    y = (X[:, 0] + rng.normal(size=300) > 0).astype(int)
    model = PrunedTree(confidence, split_cost=0).fit(X, y)
    tree = model.grown_.tree_

    def prune(node):
        """Return the estimated errors and the leaves of the best subtree."""
        total = tree.n_node_samples[node]
        wrong = round(total * tree.value[node].min())
        as_leaf = total * stats.binomtest(wrong, total, alternative="less").proportion_ci(1 - confidence).high
        if tree.children_left[node] < 0:
            return as_leaf, {node}
        (left, of_left), (right, of_right) = prune(tree.children_left[node]), prune(tree.children_right[node])
        return (as_leaf, {node}) if as_leaf <= left + right else (left + right, of_left | of_right)

    leaves = prune(0)[1]
    assert set(model.deciding_node_[tree.children_left < 0]) == leaves and 1 < len(leaves) < tree.n_leaves


@given(st.integers(0, 999), st.sampled_from([2, 8, 64]))
def test_dense_and_sparse_data_give_one_tree(seed, n_bins):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 3)) * (rng.random((150, 3)) < 0.6)
    y = X.sum(axis=1) > 0.3
    X[rng.random(X.shape) < 0.05] = np.nan
    before, model = X.copy(), PrunedTree(n_bins=n_bins)
    expected = model.fit(X, y).predict_proba(X)
    assert_allclose(model.fit(sparse.csr_array(X), y).predict_proba(sparse.csr_array(X)), expected)
    assert_allclose(X, before)


def test_weights_that_sum_to_one_do_not_stunt_the_tree():
    X = np.arange(40.0)[:, None]
    assert PrunedTree().fit(X, X[:, 0] > 9, np.full(40, 1 / 40)).score(X, X[:, 0] > 9) == 1
