"""Training on missing labels, against references that select the rows by hand."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

import workbench as wb
from workbench.baselines import BinaryRelevance, ClassifierChain, LabelPowerset, RAkEL

BASE = GaussianNB(var_smoothing=0.1)
_rng = np.random.default_rng(0)
X = _rng.normal(size=(200, 4))
Y = np.where(_rng.random((200, 4)) < 0.3, np.nan, X @ _rng.normal(size=(4, 4)) > _rng.normal(size=(200, 4)))
X, Y = (part[~np.isnan(Y).all(axis=1)] for part in (X, Y))
KNOWN, WEIGHTS = ~np.isnan(Y), _rng.uniform(1, 3, len(Y))


def on_known(features, label):
    rows = KNOWN[:, label]
    return clone(BASE).fit(features[rows], Y[rows, label], WEIGHTS[rows])


def test_binary_relevance_uses_every_known_cell():
    expected = np.column_stack([on_known(X, label).predict_proba(X)[:, 1] for label in range(4)])
    assert_allclose(BinaryRelevance(BASE).fit(X, Y, WEIGHTS).predict_proba(X), expected)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_later_link_sees_the_prediction_in_place_of_a_missing_label(form):
    order, expected, in_training, in_testing = [2, 0, 3, 1], np.zeros(Y.shape), X, X
    for label in order:
        link = on_known(in_training, label)
        expected[:, label] = link.predict_proba(in_testing)[:, 1]
        completed = np.where(KNOWN[:, label], Y[:, label], link.predict(in_training))
        in_training = np.column_stack([in_training, completed])
        in_testing = np.column_stack([in_testing, link.predict(in_testing)])
    model = pickle.loads(pickle.dumps(ClassifierChain(BASE, order).fit(form(X), Y, WEIGHTS)))
    assert_allclose(model.predict_proba(form(X)), expected)


def powerset(labels):
    rows = KNOWN[:, labels].all(axis=1)
    return LabelPowerset(BASE).fit(X[rows], Y[rows][:, labels], WEIGHTS[rows]), rows.sum()


def test_label_powerset_uses_the_complete_rows_and_says_so():
    expected, count = powerset(range(4))
    with pytest.warns(UserWarning, match=f"the {count} of {len(Y)} examples that have every label"):
        model = LabelPowerset(BASE).fit(X, Y, WEIGHTS)
    assert_allclose(model.predict_proba(X), expected.predict_proba(X))
    assert model.n_complete_rows_ == count


@pytest.mark.parametrize("options", [{"k": 2}, {"k": 3, "disjoint": True}])
def test_each_model_of_rakel_uses_the_rows_that_have_its_labels(options):
    with pytest.warns(UserWarning, match=r"each model learned from the \d+ to \d+ of"):
        model = RAkEL(BASE, **options).fit(X, Y, WEIGHTS)
    votes = np.full((len(model.subsets_), *Y.shape), np.nan)
    for member, subset, used in zip(votes, model.subsets_, model.n_complete_rows_, strict=True):
        reference, count = powerset(subset)
        member[:, subset] = reference.predict(X)
        assert used == count
    assert_allclose(model.predict_proba(X), np.nanmean(votes, axis=0))


@pytest.mark.parametrize("method", [LabelPowerset, RAkEL])
def test_labels_that_are_never_known_together_are_named(method):
    with pytest.raises(ValueError, match=r"no example has all of 'y0', 'y1'\. BinaryRelevance"):
        method().fit(X[:4], [[0, np.nan], [1, np.nan], [np.nan, 0], [np.nan, 1]])


@pytest.mark.parametrize("method", [BinaryRelevance, ClassifierChain, LabelPowerset, RAkEL])
def test_a_label_that_is_never_known_is_never_predicted(method):
    labels = np.column_stack([X[:, 0] * np.nan, X[:, 0] > 0])
    assert_array_equal(method().fit(X, labels).predict(X), np.nan_to_num(labels))


@pytest.mark.filterwarnings("ignore:.* needs whole labelsets")
def test_a_comparison_records_which_rows_each_method_used():
    learners = {"BR": BinaryRelevance(BASE), "LP": LabelPowerset(BASE), "RAkEL": RAkEL(BASE)}
    results = wb.compare(learners, (X, Y), 2, n_jobs=1, progress=False)
    assert {fold.learner: fold.missing_labels for fold in results.folds()} == {
        "BR": "learned from the known labels",
        "LP": "learned from the rows that have every label",
        "RAkEL": "trained each model on the rows that have all of its labels",
    }


@pytest.mark.slow
@pytest.mark.parametrize("method", [BinaryRelevance, ClassifierChain])
def test_30_percent_of_missing_cells_cost_under_a_tenth(method):
    train, test = wb.load("yeast", split="train"), wb.load("yeast", split="test")
    gaps = np.where(np.random.default_rng(0).random(train.Y.shape) < 0.3, np.nan, train.Y)
    full, partial = (
        wb.measures.hamming_loss(test.Y, method().fit(train.X, labels).predict(test.X))
        for labels in (train.Y, gaps)
    )
    assert partial <= 1.1 * full
