"""Ensembles, forests, ML-kNN, pruned sets, HOMER and CLR, each against an obvious reference."""

import pickle
from itertools import combinations
from threading import Event

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import workbench as wb
from workbench._core.trees.paths import find_leaves
from workbench.baselines import (
    HOMER,
    BinaryRelevance,
    CalibratedLabelRanking,
    EnsembleOfBinaryRelevance,
    EnsembleOfChains,
    EnsembleOfPrunedSets,
    LabelPowerset,
    MLkNN,
    PrunedSets,
    RandomForest,
    neighbours,
)
from workbench.baselines.forest import Ranks
from workbench.baselines.homer import balanced_clusters
from workbench.baselines.labelsets import with_common_labelsets
from workbench.common.cancelling import Cancelled, cancelled_by
from workbench.data.schema import as_dataset

BASE = GaussianNB(var_smoothing=0.1)
_rng = np.random.default_rng(0)
X, NEW = _rng.normal(size=(120, 4)), _rng.normal(size=(40, 4))
Y = (X @ _rng.normal(size=(4, 5)) + _rng.normal(size=(120, 5)) > [0, 1, -1, 0.5, 0]).astype(int)
WEIGHTS = _rng.uniform(0.5, 3, 120)
HOLED = np.where(_rng.random(Y.shape) < 0.3, np.nan, Y)


def base_on(rows, y):
    return clone(BASE).fit(X[rows], y[rows], WEIGHTS[rows])


def test_an_ensemble_averages_chains_in_different_orders_on_different_samples():
    model = EnsembleOfChains(BASE, 4, sample_size=0.5).fit(X, Y)
    assert_allclose(model.predict_proba(NEW), np.mean([m.predict_proba(NEW) for m in model.members_], axis=0))
    assert len({tuple(member.order_) for member in model.members_}) == 4
    assert {link.class_count_.sum() for link in model.estimators_} == {60}
    assert len({member.estimators_[0].epsilon_ for member in model.members_}) == 4


def test_an_ensemble_on_all_examples_is_its_member():
    for ensemble, member in (EnsembleOfBinaryRelevance, BinaryRelevance), (EnsembleOfPrunedSets, PrunedSets):
        scores = ensemble(BASE, 2, sample_size=1.0).fit(X, Y, WEIGHTS).predict_proba(NEW)
        assert_allclose(scores, member(BASE).fit(X, Y, WEIGHTS).predict_proba(NEW))


@pytest.mark.parametrize("base", [LinearSVC(), KNeighborsClassifier(1)])
def test_an_ensemble_needs_neither_probabilities_nor_weights_of_its_base(base):
    model = EnsembleOfBinaryRelevance(base, 3).fit(X, Y)
    assert_allclose(model.predict_proba(NEW), np.mean([m.predict(NEW) for m in model.members_], axis=0))


def test_an_ensembles_members_keep_all_words_of_a_text():
    texts = [f"{'spam' if row % 2 else 'ham'} mail number word{row // 2}" for row in range(40)]
    y = np.arange(40) % 2
    assert_array_equal(EnsembleOfChains(n_models=2).fit(texts, y).predict(texts), y)


def test_rare_labelsets_become_their_largest_and_commonest_subsets():
    labelsets = [[1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0], [1, 1, 1, 0], [0, 0, 0, 1]]
    data = as_dataset(np.arange(6.0)[:, None], labelsets, [3, 4, 5, 3, 2, 1])
    pruned = with_common_labelsets(data, 3, 2)
    assert pruned.X.ravel().tolist() == [0, 1, 2, 3, 4, 4] and pruned.weights.tolist() == [3, 4, 5, 3, 2, 2]
    assert pruned.Y.tolist() == [*labelsets[:4], [1, 1, 0, 0], [0, 0, 1, 0]]
    assert with_common_labelsets(data, 100, 0).Y.tolist() == labelsets[1:3]


def test_pruned_sets_predict_only_common_labelsets():
    labelsets, counts = np.unique(Y, axis=0, return_counts=True)
    predicted = PrunedSets(min_count=8).fit(X, Y).predict(NEW)
    assert set(map(tuple, predicted)) <= set(map(tuple, labelsets[counts >= 8]))
    unpruned = PrunedSets(BASE, min_count=1).fit(X, Y).predict_proba(NEW)
    assert_allclose(unpruned, LabelPowerset(BASE).fit(X, Y).predict_proba(NEW))


@pytest.mark.parametrize("labels", [Y, HOLED])
def test_clr_counts_pairwise_votes_against_a_neutral_label(labels):
    votes = np.column_stack([base_on(~np.isnan(y), y).predict(NEW) for y in labels.T])
    neutral = 5 - votes.sum(axis=1, keepdims=True)
    for a, b in combinations(range(5), 2):
        wins = base_on(abs(labels[:, a] - labels[:, b]) == 1, labels[:, a]).predict(NEW)
        votes[:, a], votes[:, b] = votes[:, a] + wins, votes[:, b] + 1 - wins
    model = CalibratedLabelRanking(BASE).fit(X, labels, WEIGHTS)
    assert_array_equal(model.predict(NEW), votes >= neutral)
    assert_allclose(model.predict_proba(NEW), 0.5 + (votes - neutral + 0.5) / 12)


def test_homer_asks_each_node_that_learned_from_the_examples_of_the_node_above():
    model = HOMER(BASE, k=2).fit(X, Y, WEIGHTS)
    for label in range(5):
        rows, probabilities, predictions = np.ones(120, dtype=bool), 1, True
        for node in sorted((node for node in model.nodes_ if label in node), key=len, reverse=True):
            has_any = Y[:, node].any(axis=1)
            shares, rows = base_on(rows, has_any).predict_proba(NEW)[:, -1], has_any
            probabilities, predictions = probabilities * shares, predictions & (shares > 0.5)
        assert_allclose(model.predict_proba(NEW)[:, label], probabilities)
        assert_array_equal(model.predict(NEW)[:, label], predictions)
    assert sorted(map(len, model.nodes_)) == [1, 1, 1, 1, 1, 2, 2, 3]


def test_homer_groups_the_labels_that_occur_together():
    model = HOMER(BASE).fit(X, (X[:, [0, 1, 2] * 3] + 0.2 * X[:, [3]] * np.arange(9) / 9) > 0.5)
    assert {node for node in model.nodes_ if len(node) > 1} == {(0, 3, 6), (1, 4, 7), (2, 5, 8)}
    assert sorted(np.bincount(balanced_clusters(np.ones((7, 7)), 3, np.random.RandomState(0)))) == [2, 2, 3]


def obvious_ml_knn(points, labels, new, k, groups):
    def counts(point, allowed):
        return labels[allowed][np.argsort(((points[allowed] - point) ** 2).sum(axis=1))[:k]].sum(axis=0)

    own = np.array([counts(point, groups != group) for point, group in zip(points, groups, strict=True)])
    joint = []
    for value in (0, 1):
        has, n = labels == value, (labels == value).sum(axis=0)
        alike = np.array([(has & (own == counts(point, groups >= 0))).sum(axis=0) for point in new])
        joint.append((1 + n) / (2 + len(labels)) * (1 + alike) / (k + 1 + n))
    return joint[1] / sum(joint)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("scale", "groups"), [(True, None), (False, np.arange(120) // 4)])
def test_ml_knn_follows_its_paper(form, scale, groups, monkeypatch):
    monkeypatch.setattr(neighbours, "_BLOCK_CELLS", 3000)
    train, new = (rows * [1, 3, 0.2, 1] + [0, 0, 0, 1e9] for rows in (X, NEW))
    units = np.ptp(train, axis=0) if scale else 1
    own = np.arange(120) if groups is None else groups
    model = MLkNN(7, scale=scale).fit(form(train), Y, groups=groups)
    assert_allclose(model.predict_proba(form(new)), obvious_ml_knn(train / units, Y, new / units, 7, own))


def test_ml_knn_does_not_depend_on_the_order_of_tied_rows():
    order = np.random.default_rng(1).permutation(120)
    one, other = (MLkNN().fit(X[rows].round(), HOLED[rows], WEIGHTS[rows]) for rows in (order, order[::-1]))
    assert_allclose(one.predict_proba(NEW.round()), other.predict_proba(NEW.round()))


def test_ml_knn_puts_categories_one_apart_and_a_missing_value_at_the_mean():
    frame = pd.DataFrame({"colour": ["red", "green", "blue", "red"], "size": [2, 6, 6, np.nan]})
    points = MLkNN(1).fit(frame, [0, 1, 1, 0])._points
    assert_allclose(((points - points[0]) ** 2).sum(axis=1), [0, 2, 2, (2 / 3) ** 2])


@pytest.mark.slow
def test_ml_knn_has_the_hamming_loss_of_its_paper_on_yeast():
    learners, folds = {"k": MLkNN(scale=False)}, KFold(10, shuffle=True, random_state=0)
    results = wb.compare(learners, ["yeast"], folds, n_jobs=1, progress=False)
    assert results.table("hamming_loss").iloc[0, 0] == pytest.approx(0.194, abs=0.003)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_tree_on_ranks_divides_the_values_as_it_did_the_ranks(form):
    values = np.where(X > 1, np.nan, X.round(1)) * [1, 1e300, 1e-300, 1e-3] + [0, 0, 0, 1e9]
    ranks = Ranks.of(form(values))
    grown = DecisionTreeRegressor(random_state=0).fit(ranks.matrix, Y)
    pairs = np.column_stack([grown.apply(ranks.matrix), find_leaves(ranks.tree(grown.tree_), form(values))])
    assert len(np.unique(pairs, axis=0)) == len(set(pairs[:, 1])) == grown.get_n_leaves() > 50


@pytest.mark.parametrize("per_label", [False, True])
class TestForest:
    def test_threads_and_sparseness_change_nothing(self, per_label):
        model = RandomForest(4, per_label=per_label)
        expected = clone(model).fit(X, Y).predict_proba(NEW)
        model.set_params(n_jobs=2).fit(sparse.csr_array(X), Y)
        assert_array_equal(model.predict_proba(sparse.csr_array(NEW)), expected)

    def test_a_leaf_gives_the_weighted_share_among_the_known(self, per_label):
        model = RandomForest(60, per_label=per_label, min_leaf=100).fit(X, HOLED, WEIGHTS**2)
        expected = (WEIGHTS**2 @ (HOLED == 1)) / (WEIGHTS**2 @ ~np.isnan(HOLED))
        assert_allclose(model.predict_proba(NEW[:1])[0], expected, atol=0.03)

    def test_a_missing_value_can_be_the_signal(self, per_label):
        holed = np.where(Y[:, [0]] == 1, np.nan, X[:, [0]])
        assert_array_equal(RandomForest(5, per_label=per_label).fit(holed, Y[:, 0]).predict(holed), Y[:, 0])


def test_a_forest_keeps_no_number_for_each_node_and_label():
    model = RandomForest(2).fit(X, np.eye(120, 600))
    assert len(pickle.dumps(model)) < 2 * 120 * 600


@pytest.mark.parametrize("kind", [EnsembleOfChains, RandomForest, MLkNN, HOMER, CalibratedLabelRanking])
def test_a_fit_can_be_cancelled(kind):
    (event := Event()).set()
    with cancelled_by(event), pytest.raises(Cancelled):
        kind().fit(X, Y)


@pytest.mark.parametrize(
    "model", [HOMER(k=1), MLkNN(0), RandomForest(max_features="all"), EnsembleOfChains(sample_size=67)]
)
def test_bad_parameters_are_named(model):
    with pytest.raises(ValueError, match=r"(k|max_features|sample_size) must be"):
        model.fit(X, Y)
