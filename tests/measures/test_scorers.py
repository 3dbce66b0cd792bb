import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from workbench import measures

X, Y = make_multilabel_classification(90, 8, n_classes=3, random_state=0)
TREE = DecisionTreeClassifier(max_depth=3, random_state=0)


@pytest.mark.parametrize(
    "estimator",
    [
        TREE,
        make_pipeline(StandardScaler(), TREE),
        OneVsRestClassifier(LogisticRegression()),
        MultiOutputClassifier(GaussianNB()),
        ClassifierChain(GaussianNB(), order=[2, 0, 1]),
        wb.baselines.BinaryRelevance(TREE),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_every_measure_is_a_scorer(estimator):
    rows = np.arange(len(X))
    scoring = {measure.name: measure for measure in measures.ALL}
    run = cross_validate(estimator, X, Y, scoring=scoring, cv=[(rows, rows)], return_estimator=True)
    (fitted,) = run["estimator"]
    scores = fitted.predict_proba(X)
    scores = np.array(scores)[:, :, 1].T if isinstance(scores, list) else scores
    for name, value in measures.evaluate(Y, fitted.predict(X), scores).items():
        assert run[f"test_{name}"] == pytest.approx([-value if measures.get(name).lower_is_better else value])


@pytest.mark.parametrize("measure", measures.ALL, ids=lambda measure: measure.name)
def test_direction_prefers_the_truth(measure):
    assert (measure(Y, Y) < measure(Y, 1 - Y)) == measure.lower_is_better


@pytest.mark.parametrize("several", [False, True])
def test_grid_search_with_weights_picks_the_lower_loss(several):
    scoring = {"loss": measures.hamming_loss} if several else measures.hamming_loss
    rows, weights = np.arange(len(X)), np.arange(len(X)) % 3
    search = GridSearchCV(TREE, {"max_depth": [1, 4]}, scoring=scoring, cv=[(rows, rows)], refit="loss")
    search.fit(X, Y, sample_weight=weights)
    assert search.best_params_ == {"max_depth": 4}
    assert -search.best_score_ == measures.hamming_loss(Y, search.predict(X), sample_weight=weights)


def test_make_scorer_and_pickle():
    expected = cross_val_score(TREE, X, Y, cv=2, scoring="f1_micro")
    for scoring in (make_scorer(measures.micro_f1), pickle.loads(pickle.dumps(measures.micro_f1))):
        np.testing.assert_allclose(cross_val_score(TREE, X, Y, cv=2, scoring=scoring), expected)


def test_labels_that_were_constant_in_training():
    constant = np.column_stack([Y[:, 0], np.zeros(len(Y), int), np.ones(len(Y), int)])
    scores = measures.scores_of(DecisionTreeClassifier().fit(X, constant), X)
    np.testing.assert_array_equal(scores, constant)


def test_decision_values_rank_but_are_no_probabilities():
    ridge = RidgeClassifier().fit(X, Y)
    assert measures.micro_auroc.scorer(ridge, X, Y) == measures.micro_auroc(Y, ridge.decision_function(X))
    with pytest.raises(ValueError, match="RidgeClassifier does not give"):
        measures.log_loss.scorer(ridge, X, Y)


def test_a_dataset_brings_its_labels():
    data = wb.load("weather")
    model = wb.baselines.BinaryRelevance(TREE).fit(data)
    assert measures.micro_f1.scorer(model, data) == measures.micro_f1(data.Y, model.predict(data))
    assert measures.per_label(data, model.predict(data)).index.tolist() == data.label_names


def test_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="hamming_loss, subset_01_loss"):
        measures.get("hamming")


def test_predicting_for_labels_in_another_order_is_refused_but_scoring_is_not():
    data = wb.load("weather")
    model = wb.SeCo().fit(data)
    reordered = replace(data, Y=data.Y[:, ::-1], label_names=data.label_names[::-1])
    with pytest.raises(ValueError, match="another order"):
        model.predict(reordered)
    assert model.score(reordered) == model.score(data)
    aligned = wb.load(reordered, like=model)
    assert measures.hamming_loss(aligned.Y, model.predict(aligned)) == measures.hamming_loss(
        data.Y, model.predict(data)
    )
