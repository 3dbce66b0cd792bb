import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import workbench as wb
from workbench.baselines import BinaryRelevance
from workbench.data.schema import as_dataset
from workbench.learners.thresholds import cardinality_threshold, label_thresholds, tuned_threshold

_rng = np.random.default_rng(0)
X = _rng.normal(size=(150, 3))
Y = (X + 1.5 * _rng.normal(size=(150, 3)) > [1, 1.5, 2]).astype(int)
WEIGHTS = _rng.uniform(1, 4, 150)


@pytest.mark.parametrize("method", ["single", "per-label", "cardinality"])
def test_thresholds_come_from_held_out_scores_with_weights_and_known_labels(method):
    learner, holed = BinaryRelevance(GaussianNB()), np.where(np.eye(3)[np.arange(150) % 3], np.nan, Y)
    parts = [learner.fit(X[a], holed[a], WEIGHTS[a]).predict_proba(X[b]) for a, b in KFold(3).split(X)]
    cases, measure = (np.vstack(parts), holed, WEIGHTS), wb.measures.macro_f1
    expected = cardinality_threshold(*cases) if method == "cardinality" else tuned_threshold(measure, *cases)
    expected = label_thresholds(measure, *cases, expected) if method == "per-label" else expected
    model = wb.Thresholded(learner, "macro_f1", method=method, folds=KFold(3)).fit(X, holed, WEIGHTS)
    assert_allclose(model.thresholds_, expected)
    assert_array_equal(model.predict_proba(X), scores := learner.fit(X, holed, WEIGHTS).predict_proba(X))
    assert_array_equal(model.predict(X), scores > expected)


@pytest.mark.parametrize("learner", [BinaryRelevance(LinearSVC()), KNeighborsClassifier(15)])
def test_margins_and_foreign_learners_gain_f1(learner):
    model = wb.Thresholded(learner, folds=3, random_state=0)
    before, after = (wb.measures.micro_f1(Y, cross_val_predict(m, X, Y, cv=2)) for m in (learner, model))
    assert after > before + 0.08
    assert hasattr(model, "predict_proba") == hasattr(learner, "predict_proba")


def test_copies_of_an_example_do_not_vouch_for_each_other_if_they_are_a_group():
    rows, noise = np.repeat(np.arange(60), 4), np.random.default_rng(1).random((60, 2)) < 0.4
    model = wb.Thresholded(KNeighborsClassifier(1), random_state=0)
    assert not model.fit(X[rows], noise[rows]).predict(X).all()
    assert model.fit(X[rows], noise[rows], groups=rows).predict(X).all()  # the best guess for F1 under noise


def test_a_pipeline_gets_its_texts_also_within_tuning():
    texts, y = [f"{'bad' if row % 2 else 'good'} day" for row in range(24)], np.arange(24) % 2
    model = wb.Thresholded(make_pipeline(CountVectorizer(), BinaryRelevance()), folds=2, random_state=0)
    assert_array_equal(model.fit(texts, y).predict(["bad luck", "good"]), [1, 0])
    tuned = wb.Tuned(model, {"method": ["single", "cardinality"]}, folds=2, random_state=0)
    assert_array_equal(tuned.fit(texts, y).predict(["bad luck", "good"]), [1, 0])


def test_a_comparison_counts_the_rules_within():
    learners = {
        "plain": wb.SeCo(),
        "cut": wb.Thresholded(wb.SeCo(), folds=2),
        "br": BinaryRelevance(wb.SeCo()),
    }
    results = wb.compare(learners, [as_dataset(X, X > 0)], 2, n_jobs=1, progress=False)
    assert results.table("n_conditions").iloc[0].tolist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (wb.Thresholded(MultiOutputClassifier(LinearSVC())), "needs scores"),
        (wb.Thresholded(wb.SeCo(), "ranking_loss"), "no threshold changes"),
        (wb.Thresholded(wb.SeCo(), method="PCut1"), "method must be"),
        (wb.Thresholded(wb.SeCo), "needs a learner"),
        (wb.Thresholded(wb.SeCo(), folds=1), "at least 2"),
    ],
)
def test_bad_settings_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)
