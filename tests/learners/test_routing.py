import numpy as np
import pytest
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, RandomizedSearchCV, ShuffleSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from sklearn.svm import SVC

import workbench as wb
from workbench.learners.routing import beyond_groups, fit_estimator

ROWS = np.arange(60)
X, WEIGHTS, GROUPS = ROWS[:, None] * 1.0, 1.0 + ROWS % 7, ROWS % 12
Y = np.random.default_rng(0).integers(2, size=(60, 2))
FITS = []


class Spy(ClassifierMixin, BaseEstimator):
    """Notes the rows, weights and groups of each fit. The first feature is the row's number."""

    def __init__(self, size=1):
        self.size = size

    def fit(self, X, y, sample_weight=None, groups=None):
        FITS.append((X[:, 0].astype(int), sample_weight, groups))
        self.classes_ = np.arange(2)
        return self

    def predict(self, X):
        return np.zeros(len(X), dtype=int)

    def predict_proba(self, X):
        return np.full((len(X), 2), 0.5)


def piped(last):
    return Pipeline([("first", FunctionTransformer()), ("none", "passthrough"), ("last", last)])


def searched(inner, **options):
    return GridSearchCV(inner, {}, **{"cv": 3, "error_score": "raise"} | options)


ONE_LABEL = {
    "plain": Spy(),
    "nested pipelines": piped(piped(Spy())),
    "columns": make_pipeline(
        ColumnTransformer([("all", StandardScaler(with_mean=False, with_std=False), [0])]), Spy()
    ),
    "search": searched(Spy(), cv=None),
    "search by name": searched(piped(Spy()), scoring="accuracy", cv=KFold(3)),
    "two scorers": searched(Spy(), scoring=["accuracy", "roc_auc"], refit="accuracy", cv=GroupKFold(3)),
    "search in a pipeline": piped(RandomizedSearchCV(piped(Spy()), {"last__size": [1, 2]}, n_iter=2)),
    "search in a search": searched(piped(searched(Spy(), cv=2))),
    "estimators in a grid": GridSearchCV(
        piped(Spy()), {"last": [Spy(2), piped(Spy(3))]}, error_score="raise"
    ),
    "calibration": searched(CalibratedClassifierCV(Spy(), cv=2)),
    "voting": VotingClassifier([("a", Spy()), ("b", piped(Spy()))]),
}
TWO_LABELS = {
    "per label": MultiOutputClassifier(searched(piped(Spy()))),
    "one against the rest": OneVsRestClassifier(piped(Spy())),
    "chain": searched(ClassifierChain(Spy())),
}


@pytest.mark.parametrize(("routing", "weighted", "grouped"), [(0, 1, 0), (0, 0, 1), (0, 1, 1), (1, 1, 1)])
@pytest.mark.parametrize("name", ONE_LABEL | TWO_LABELS)
def test_every_fit_gets_its_rows_weights_and_whole_groups(name, routing, weighted, grouped):
    model, y = (ONE_LABEL[name], Y[:, 0]) if name in ONE_LABEL else (TWO_LABELS[name], Y)
    if name == "two scorers" and not grouped:
        model = clone(model).set_params(cv=3)
    FITS.clear()
    with sklearn.config_context(enable_metadata_routing=bool(routing)):
        fit_estimator(clone(model), X, y, WEIGHTS if weighted else None, GROUPS if grouped else None)
    assert FITS
    for rows, weights, groups in FITS:
        np.testing.assert_array_equal(weights, WEIGHTS[rows] if weighted else None)
        np.testing.assert_array_equal(groups, GROUPS[rows] if grouped else None)
        assert not grouped or np.isin(GROUPS, GROUPS[rows]).sum() == len(rows)


@pytest.mark.parametrize("wrap", [piped, searched])
def test_an_estimator_that_refuses_routing_is_weighted_too(wrap):
    boosted = AdaBoostClassifier(n_estimators=3, random_state=0)
    model = fit_estimator(wrap(boosted), X, Y[:, 0], WEIGHTS, GROUPS)
    expected = clone(boosted).fit(X, Y[:, 0], WEIGHTS)
    np.testing.assert_array_equal(model.predict_proba(X), expected.predict_proba(X))


def test_stacking_gets_grouped_folds():
    model = fit_estimator(
        StackingClassifier([("a", LogisticRegression())], cv=3), X, Y[:, 0], WEIGHTS, GROUPS
    )
    assert [len(set(GROUPS[train]) & set(GROUPS[test])) for train, test in model.cv] == [0, 0, 0]


def test_requests_that_the_user_made_hold():
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(StandardScaler().set_fit_request(sample_weight=True), LogisticRegression())
        fit_estimator(model, X, Y[:, 0], WEIGHTS)
    assert model[0].mean_[0] == pytest.approx(np.average(ROWS, weights=WEIGHTS))


@pytest.mark.skipif(sklearn.__version__ < "1.9", reason="its cv could only be a number")
def test_a_target_encoder_never_sees_the_label_of_a_rows_own_group():
    FITS.clear()
    model = make_pipeline(TargetEncoder(smooth=0), FunctionTransformer(lambda X: 100 * X), Spy())
    fit_estimator(model, GROUPS[:, None], GROUPS % 2, groups=GROUPS)
    assert FITS[0][0].min() > 0 and FITS[0][0].max() < 100


@pytest.mark.parametrize("wrap", [clone, piped, searched, lambda last: searched(MultiOutputClassifier(last))])
def test_weights_are_never_dropped_in_silence(wrap):
    with pytest.raises(ValueError, match="KNeighborsClassifier takes no sample_weight"):
        fit_estimator(wrap(KNeighborsClassifier()), X, Y, WEIGHTS)


@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_a_splitter_that_divides_groups_is_refused():
    with pytest.raises(ValueError, match="group"):
        fit_estimator(searched(Spy(), cv=ShuffleSplit(2)), X, Y[:, 0], groups=GROUPS)


@pytest.mark.parametrize(
    ("model", "names"),
    [
        (wb.baselines.BinaryRelevance(SGDClassifier(early_stopping=True)), ["SGDClassifier"]),
        (piped(GradientBoostingClassifier(n_iter_no_change=3)), ["GradientBoostingClassifier"]),
        (searched(HistGradientBoostingClassifier()), ["HistGradientBoostingClassifier"]),
        (SVC(probability=True), ["SVC"]),
        (AdaBoostClassifier(CalibratedClassifierCV()), ["CalibratedClassifierCV"]),
        (wb.Tuned(wb.baselines.BinaryRelevance(searched(piped(SGDClassifier()))), {}), []),
        (searched(piped(wb.Boomer(early_stopping=True))), []),
        *((model, []) for model in (ONE_LABEL | TWO_LABELS).values()),
    ],
)
def test_splits_that_groups_cannot_reach_are_named(model, names):
    assert list(beyond_groups(model, 20_000)) == names


def test_compare_warns_of_splits_that_groups_cannot_reach():
    model = wb.baselines.BinaryRelevance(SGDClassifier(early_stopping=True, validation_fraction=0.5))
    with pytest.warns(UserWarning, match="Groups cannot reach the inner splits of SGDClassifier"):
        wb.compare(model, (X, Y), 2, groups=GROUPS)
    assert not list(beyond_groups(HistGradientBoostingClassifier(), 100))
