"""Each method against an obvious reference, and a test for each fault of scikit-multilearn."""

import random
from math import ceil, comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import multioutput
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from workbench.baselines import (
    BinaryRelevance,
    ClassifierChain,
    LabelPowerset,
    RAkEL,
    base_learner,
    baseline,
)
from workbench.baselines.labelsets import disjoint_subsets, overlapping_subsets

METHODS = [BinaryRelevance, LabelPowerset, ClassifierChain, RAkEL]
BASE = GaussianNB(var_smoothing=0.1)  # exact, and indifferent to how classes are numbered
_rng = np.random.default_rng(0)
X = _rng.normal(size=(120, 4))
Y = (X @ _rng.normal(size=(4, 5)) + _rng.normal(size=(120, 5)) > [0, 1, -1, 0.5, 0]).astype(int)
WEIGHTS = _rng.uniform(0.5, 3, 120)


def powerset(labels):
    """Return the reference's predictions and marginal probabilities."""
    labelsets, classes = np.unique(labels, axis=0, return_inverse=True)
    model = clone(BASE).fit(X, classes.ravel(), WEIGHTS)
    return labelsets[model.predict(X)], model.predict_proba(X) @ labelsets


def test_binary_relevance_is_a_model_per_label():
    model = BinaryRelevance(BASE).fit(X, Y, WEIGHTS)
    expected = np.column_stack([clone(BASE).fit(X, y, WEIGHTS).predict_proba(X)[:, 1] for y in Y.T])
    assert_allclose(model.predict_proba(X), expected)
    assert_array_equal(model.predict(X), expected > 0.5)


def test_label_powerset_sums_the_probabilities_of_labelsets():
    model, (predictions, probabilities) = LabelPowerset(BASE).fit(X, Y, WEIGHTS), powerset(Y)
    assert_array_equal(model.predict(X), predictions)
    assert_allclose(model.predict_proba(X), probabilities)


@pytest.mark.parametrize(
    "order", [[3, 0, 4, 2, 1], np.array([3, 0, 4, 2, 1]), ["y3", "y0", "y4", "y2", "y1"]]
)
def test_a_chain_returns_its_columns_in_the_order_of_y(order):
    expected, earlier = np.zeros(Y.shape), []
    for label in [3, 0, 4, 2, 1]:
        link = clone(BASE).fit(np.hstack([X, Y[:, earlier]]), Y[:, label], WEIGHTS)
        expected[:, label] = link.predict_proba(np.hstack([X, expected[:, earlier] > 0.5]))[:, 1]
        earlier.append(label)
    model = ClassifierChain(BASE, order).fit(X, Y, WEIGHTS)
    assert_allclose(model.predict_proba(X), expected)
    assert_array_equal(model.predict(X), expected > 0.5)


@pytest.mark.parametrize("options", [{"k": 2, "n_models": 7}, {"k": 2, "disjoint": True}, {"k": 9}])
def test_rakel_is_a_majority_vote_of_powersets(options):
    model = RAkEL(BASE, **options)
    assert model.fit(X, Y, WEIGHTS) is model
    votes = np.full((len(model.subsets_), *Y.shape), np.nan)
    for member, subset in zip(votes, model.subsets_, strict=True):
        member[:, subset] = powerset(Y[:, subset])[0]
    assert_allclose(model.predict_proba(X), np.nanmean(votes, axis=0))
    assert_array_equal(model.predict(X), np.nanmean(votes, axis=0) > 0.5)


def test_rakel_trains_as_many_models_as_asked_from_its_own_seed():
    def subsets(seed, global_seed):
        random.seed(global_seed)
        model = RAkEL(BASE, 2, n_models=4, random_state=seed).fit(X, Y)
        assert len(model.estimators_) == 4
        return model.subsets_

    assert subsets(1, global_seed=1) == subsets(1, global_seed=2) != subsets(2, global_seed=1)


@given(st.integers(1, 60), st.integers(1, 6), st.integers(0, 40), st.integers(0, 99))
def test_subsets_are_distinct_and_cover_every_label(n_labels, k, spare, seed):
    k, rng = min(k, n_labels), np.random.RandomState(seed)
    count = ceil(n_labels / k) + spare
    subsets = overlapping_subsets(n_labels, k, count, rng)
    assert len(subsets) == len(set(map(frozenset, subsets))) == min(count, comb(n_labels, k))
    assert {len(set(subset)) for subset in subsets} == {k}
    assert set().union(*subsets) == set(range(n_labels))
    parts = disjoint_subsets(n_labels, k, rng)
    assert sorted(sum(parts, ())) == list(range(n_labels)) and len(parts) == ceil(n_labels / k)


def test_the_fewest_possible_subsets_cover_many_labels():
    assert len(set().union(*overlapping_subsets(1000, 3, 334, np.random.RandomState(0)))) == 1000


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    @pytest.mark.parametrize("base", [None, BASE])
    def test_predictions_are_those_of_scikit_multilearn(self, method, base):
        model = method(base).fit(X, Y, WEIGHTS)
        assert_array_equal(model.predict(X), model.model_.predict(sparse.csr_matrix(X)).toarray())
        if method is not RAkEL:
            assert_allclose(
                model.predict_proba(X), model.model_.predict_proba(sparse.csr_matrix(X)).toarray()
            )

    def test_the_callers_base_learner_is_never_fitted(self, method):
        base = GaussianNB()
        first = method(base).fit(X, Y)
        before = first.predict(X)
        method(base).fit(X, 1 - Y)
        assert not hasattr(base, "classes_")
        assert_array_equal(first.predict(X), before)

    def test_stored_zeros_of_a_sparse_y_are_no_labels(self, method):
        stored = sparse.csr_matrix(np.ones(Y.shape))
        stored.data[:] = Y.ravel()
        assert_array_equal(method(BASE).fit(X, stored).predict(X), method(BASE).fit(X, Y).predict(X))

    def test_constant_labels_never_reach_the_base_learner(self, method):
        labels = np.column_stack([Y[:, 0] * 0, Y[:, 0] * 0 + 1, Y[:, 0] * 0, Y[:, 1]])
        model = method(LogisticRegression()).fit(X, labels)
        assert_array_equal(model.predict(X)[:, :3], labels[:, :3])
        assert_allclose(model.predict_proba(X)[:, :3], labels[:, :3])

    @pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csr_matrix])
    def test_the_base_learner_gets_x_as_sparse_as_it_was(self, method, form):
        model = method(KNeighborsClassifier()).fit(form(X), Y)
        assert {sparse.issparse(base._fit_X) for base in model.estimators_} == {form is not np.asarray}
        assert type(model.predict(form(X))) is type(model.predict_proba(form(X))) is np.ndarray

    def test_nominal_features_are_not_ordered(self, method):
        frame = pd.DataFrame({"soil": ["clay", "loam", "sand"] * 20})
        labels = pd.get_dummies(frame["soil"])  # no line through the indices 0, 1, 2 singles out loam
        model = method(LogisticRegression()).fit(frame, labels)
        assert_array_equal(model.predict(frame), labels)
        assert model.estimators_[0].n_features_in_ == 3

    def test_an_unseeded_base_learner_is_seeded(self, method):
        model = method(make_pipeline(StandardScaler(), RandomForestClassifier(2)))
        assert_array_equal(clone(model).fit(X, Y).predict_proba(X), model.fit(X, Y).predict_proba(X))


def test_a_base_learners_own_seed_is_kept():
    model = BinaryRelevance(DecisionTreeClassifier(random_state=7), random_state=1).fit(X, Y)
    assert {base.random_state for base in model.estimators_} == {7}


def test_weights_reach_the_end_of_a_pipeline():
    base = make_pipeline("passthrough", BASE)
    expected = BinaryRelevance(BASE).fit(X, Y, WEIGHTS).predict_proba(X)
    assert_allclose(BinaryRelevance(base).fit(X, Y, WEIGHTS).predict_proba(X), expected)


@pytest.mark.parametrize(
    "wrapped",
    [
        make_pipeline(make_pipeline("passthrough", BASE)),
        GridSearchCV(BASE, {"var_smoothing": [0.1]}, cv=2),
        GridSearchCV(make_pipeline("passthrough", BASE), {}, cv=2),
    ],
)
def test_weights_reach_a_nested_base_learner(wrapped):
    expected = BinaryRelevance(BASE).fit(X, Y, WEIGHTS).predict_proba(X)
    assert_allclose(BinaryRelevance(wrapped).fit(X, Y, WEIGHTS).predict_proba(X), expected)


@pytest.mark.parametrize("method", [BinaryRelevance, ClassifierChain])
def test_groups_reach_the_folds_of_a_search(method):
    """A nearest neighbour seems perfect on noise if it may meet a row's twin."""
    noise = np.where(np.arange(120)[:, None] % 7 == [0, 1], np.nan, Y[::-1, :2])
    twins, groups = (np.vstack([X, X]), np.vstack([noise, noise])), np.tile(np.arange(120), 2)
    model = method(GridSearchCV(KNeighborsClassifier(1), {}, cv=2))
    assert min(search.best_score_ for search in model.fit(*twins).estimators_) > 0.9
    assert max(search.best_score_ for search in model.fit(*twins, groups=groups).estimators_) < 0.8


def test_margins_are_passed_on():
    expected = np.column_stack([LinearSVC().fit(X, y).decision_function(X) for y in Y.T])
    assert_allclose(BinaryRelevance(LinearSVC()).fit(X, Y).decision_function(X), expected)
    assert_allclose(BinaryRelevance(LinearSVC()).fit(X, Y[:, 0]).decision_function(X), expected[:, 0])
    chain = multioutput.ClassifierChain(LinearSVC(), order=[3, 0, 4, 2, 1]).fit(X, Y)
    ours = ClassifierChain(LinearSVC(), [3, 0, 4, 2, 1]).fit(X, Y)
    assert_allclose(ours.decision_function(X), chain.decision_function(X))
    assert not hasattr(BinaryRelevance(), "decision_function")


@pytest.mark.parametrize("method", [BinaryRelevance, ClassifierChain])
def test_a_constant_label_ranks_first_or_last_among_margins(method):
    labels = np.column_stack([Y[:, 0] * 0, Y[:, 0], Y[:, 0] * 0 + 1])
    margins = method(LinearSVC()).fit(X, labels).decision_function(100 * X)
    assert (np.diff(margins) > 0).all() and np.isfinite(margins).all()
    results = wb.compare(method(LinearSVC()), (X, labels), 2, n_jobs=1, progress=False)
    assert results.table("ranking_loss").iloc[0, 0] == 0


def test_indicators_that_would_fill_the_memory_stay_sparse(monkeypatch):
    frame = pd.DataFrame({"code": [f"c{row % 20}" for row in range(120)]})
    monkeypatch.setattr(baseline, "_MAX_DENSE_INDICATORS", 2000)
    assert sparse.issparse(BinaryRelevance(KNeighborsClassifier()).fit(frame, Y).estimators_[0]._fit_X)


def test_a_learner_of_ours_can_be_the_base():
    model = ClassifierChain(BinaryRelevance(BASE)).fit(X, Y, WEIGHTS)
    assert_allclose(model.predict_proba(X), ClassifierChain(BASE).fit(X, Y, WEIGHTS).predict_proba(X))


def test_probabilities_are_offered_only_if_there_are_any():
    assert not hasattr(BinaryRelevance(LinearSVC()), "predict_proba")
    assert RAkEL(LinearSVC()).fit(X, Y).predict_proba(X).shape == Y.shape


def test_a_dense_only_learner_takes_sparse_data_up_to_a_limit(monkeypatch):
    expected = BinaryRelevance(BASE).fit(X, Y).predict_proba(X)
    monkeypatch.setattr(base_learner, "_BLOCK_CELLS", 50)
    assert_allclose(BinaryRelevance(BASE).fit(sparse.csr_array(X), Y).predict_proba(X), expected)
    monkeypatch.setattr(base_learner, "_MAX_DENSE_CELLS", 50)
    with pytest.raises(ValueError, match="GaussianNB takes no sparse data"):
        BinaryRelevance(BASE).fit(sparse.csr_array(X), Y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (BinaryRelevance(KNeighborsClassifier()), "takes no sample_weight"),
        (BinaryRelevance(LinearRegression()), "must be a scikit-learn classifier"),
        (BinaryRelevance(GaussianNB), "must be a scikit-learn classifier"),
        (BinaryRelevance("J48"), "must be a scikit-learn classifier"),
        (LabelPowerset(BinaryRelevance()), "more than two classes"),
        (ClassifierChain(order=[0, 1, 2, 3, 3]), "each of the 5 labels once"),
        (ClassifierChain(order="reversed"), "each of the 5 labels once"),
        (RAkEL(k=0), "k must be"),
        (RAkEL(k=2, n_models=2), "at least 3"),
        (RAkEL(disjoint=True, n_models=3), "leave n_models unset"),
    ],
)
def test_a_refused_fit_says_why_and_leaves_no_model(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y, WEIGHTS)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.slow
def test_the_default_is_no_straw_man():
    train, test = wb.load("yeast", split="train"), wb.load("yeast", split="test")
    default = wb.measures.hamming_loss(test.Y, BinaryRelevance().fit(train).predict(test))
    assert default < wb.measures.hamming_loss(test.Y, np.tile(train.Y.mean(axis=0) > 0.5, (len(test.Y), 1)))
