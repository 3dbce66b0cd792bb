import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.utils.estimator_checks import check_estimator

from workbench._core.trees.features import tree_features
from workbench._core.trees.growing import Grower
from workbench._core.trees.paths import find_leaves
from workbench.baselines import BinaryRelevance, ClassifierChain, LabelPowerset, PrunedTree, RAkEL, tree
from workbench.baselines.tree import _pruned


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
    features = tree_features(X, np.zeros(3, bool), np.ones(300), 64)
    tree, ends = Grower(features, y, min_leaf=2).grow(np.ones(300), rng)

    def prune(node):
        """Return the estimated errors and the leaves of the best subtree."""
        total, wrong = int(tree.weights[node]), int(tree.weights[node] - tree.majority_weights[node])
        as_leaf = total * stats.binomtest(wrong, total, alternative="less").proportion_ci(1 - confidence).high
        if not (first := tree.first_children[node]):
            return as_leaf, {node}
        (left, of_left), (right, of_right) = prune(first), prune(first + 1)
        return (as_leaf, {node}) if as_leaf <= left + right else (left + right, of_left | of_right)

    leaves, (pruned, deciding) = prune(0)[1], _pruned(tree, confidence)
    assert set(deciding[ends]) == leaves and 1 < len(leaves) < len(set(ends))
    assert_array_equal(find_leaves(pruned, X), deciding[ends])


def test_a_leaf_answers_with_the_weighted_shares_of_its_classes():
    X, y = np.repeat([0.0, 1, np.nan], 20)[:, None], np.repeat(list("abccdd"), [15, 5, 10, 10, 10, 10])
    model = PrunedTree().fit(X, y, np.where(y == "b", 4.5, 1))
    assert model.n_leaves_ == 3 and model.predict([[-7], [1], [np.nan]]).tolist() == list("bcd")
    assert_allclose(model.predict_proba([[0], [1]]), [[0.4, 0.6, 0, 0], [0, 0, 1, 0]])


def test_one_telling_word_is_found_among_very_many():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.1
    words = sparse.random_array((2000, 200_000), density=2e-4, rng=rng) > 0
    X = sparse.hstack([words, sparse.csr_array(y[:, None])], format="csr")
    model = PrunedTree().fit(X, y)
    assert model.n_leaves_ == 2 and model.score(X, y) == 1


@pytest.mark.parametrize("method", [BinaryRelevance, LabelPowerset, ClassifierChain, RAkEL])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("unknown", [0, 0.1])
@pytest.mark.filterwarnings("ignore:.*needs whole labelsets")
def test_trees_that_share_their_features_are_those_fitted_apart(method, form, unknown, monkeypatch):
    class Apart(PrunedTree):
        pass

    rng = np.random.default_rng(0)
    X = rng.integers(-2, 3, (300, 6)) * (rng.random((300, 6)) < [1, 1, 1, 0.3, 0.3, 0.3]) * 1.0
    Y = X @ rng.normal(size=(6, 4)) + 2 * rng.normal(size=(300, 1)) > [0, 1, 3, 99]
    X[rng.random(X.shape) < 0.02], Y = np.nan, np.where(rng.random(Y.shape) < unknown, np.nan, Y)
    X, weights, codings = form(X), rng.integers(1, 3, 300), []
    apart = method(Apart()).fit(X, Y, weights)
    monkeypatch.setattr(tree, "tree_features", lambda *given: codings.append(1) or tree_features(*given))
    shared = method(PrunedTree()).fit(X, Y, weights)
    assert len(codings) == (3 if unknown and method is ClassifierChain else 1)
    assert_array_equal(shared.predict(X), apart.predict(X))
    assert_allclose(shared.predict_proba(X), apart.predict_proba(X))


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
