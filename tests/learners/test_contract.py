"""What every estimator of ours promises. A new one needs a line in ESTIMATORS."""

import copy
import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_predict
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import check_estimator

import workbench as wb
from workbench.baselines import ensembles
from workbench.data import matrices, schema
from workbench.learners.auto.candidates import portfolio

ESTIMATORS = {
    "boomer": lambda: wb.Boomer(n_rules=40, random_state=0),
    "boomer-example-wise": lambda: wb.Boomer(loss="example-wise", n_rules=40, random_state=0),
    "auto-boomer": lambda: wb.AutoBoomer(max_rules=20, random_state=0),
    "seco": lambda: wb.SeCo(),
    "seco-relaxed": lambda: wb.SeCo.preset("relaxed-pruning"),
    "rule-selection": lambda: wb.RuleSelection(
        "laplace", threshold=0.5, n_candidates=1, n_trees=3, max_depth=0, random_state=0
    ),
    "br": lambda: wb.baselines.BinaryRelevance(),
    "lp": lambda: wb.baselines.LabelPowerset(),
    "cc": lambda: wb.baselines.ClassifierChain(order="random"),
    "rakel": lambda: wb.baselines.RAkEL(k=2),
    "rakel-disjoint": lambda: wb.baselines.RAkEL(k=2, disjoint=True),
    "pruned-sets": lambda: wb.baselines.PrunedSets(),
    "ecc": lambda: wb.baselines.EnsembleOfChains(n_models=2),
    "ebr": lambda: wb.baselines.EnsembleOfBinaryRelevance(n_models=2),
    "eps": lambda: wb.baselines.EnsembleOfPrunedSets(n_models=2, sample_size=0.9),
    "forest": lambda: wb.baselines.RandomForest(7, max_features=0.7),
    "forest-per-label": lambda: wb.baselines.RandomForest(7, per_label=True, max_features=0.7),
    "ml-knn": lambda: wb.baselines.MLkNN(5),
    "homer": lambda: wb.baselines.HOMER(k=2),
    "clr": lambda: wb.baselines.CalibratedLabelRanking(),
    "thresholded": lambda: wb.Thresholded(
        wb.baselines.BinaryRelevance(), method="per-label", folds=2, random_state=0
    ),
}

# scikit-learn's checks that do not apply, and what they expect.
EXEMPT_CHECKS = {
    "check_classifiers_classes": "class names as the target",
    "check_classifier_not_supporting_multiclass": "a message about multi-class targets",
    "check_classifiers_multilabel_output_format_predict_proba": "no probability of exactly 0 or 1",
}
WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
DRAW_ROWS = (
    wb.AutoBoomer | wb.RuleSelection | wb.Thresholded | wb.baselines.RandomForest | ensembles._Ensemble
)


@pytest.fixture(params=ESTIMATORS)
def model(request, monkeypatch):
    monkeypatch.setattr(
        "workbench.learners.auto.candidates.portfolio", lambda n: portfolio(n)[:2]
    )  # for speed
    return ESTIMATORS[request.param]()


@pytest.fixture
def frames():
    """Three labels that follow from a number, a category and a Boolean."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": rng.integers(0, 8, 160) / 2,
            "colour": rng.choice(["red", "green", "blue"], 160),
            "ripe": rng.random(160) < 0.5,
        }
    )
    return X, pd.DataFrame({"big": X["size"] > 2, "green": X["colour"] == "green", "raw": ~X["ripe"]})


@pytest.fixture
def arrays():
    X = np.random.default_rng(1).integers(0, 4, size=(160, 4)) / 2
    return X, np.column_stack([X[:, 0] > 1, X[:, 1] > 0.5, X[:, 2] == 0]).astype(int)


@pytest.mark.slow
def test_scikit_learn_checks(model, monkeypatch):
    def as_zero_one(Y, names):  # the checks call their two classes 1 and 2
        return matrices.checked_labels(Y - 1 if set(np.unique(Y)) == {1, 2} else Y, names)

    monkeypatch.setattr(schema, "checked_labels", as_zero_one)
    exempt = dict(EXEMPT_CHECKS)
    if getattr(model, "loss", None) == "example-wise":
        # Later, two conditions on the weight checks' 15 rows tie, and float32 rounding picks one.
        model.set_params(n_rules=30)
        exempt["check_classifier_multioutput"] = "predictions as the signs of scores, not as known labelsets"
    if isinstance(model, wb.AutoBoomer):
        exempt["check_classifier_multioutput"] = "predictions as the signs of scores, not from labelsets too"
    if isinstance(model, wb.Thresholded):
        exempt["check_classifier_multioutput"] = "predictions as probabilities cut at 0.5"
    if isinstance(model, wb.baselines.MLkNN):
        exempt |= dict.fromkeys(WEIGHT_CHECKS, "copies of an example as its own nearest neighbours")
    if isinstance(model, DRAW_ROWS):
        exempt |= dict.fromkeys(WEIGHT_CHECKS, "the same random folds or bootstrap samples of other rows")
    if isinstance(model, wb.RuleSelection):
        rounding = ["check_classifiers_train", "check_classifier_multioutput"]  # probabilities to predictions
        exempt |= dict.fromkeys(rounding, "no rule that is wrong more often than right")
    if isinstance(model, wb.Boomer):  # its sums are float32, and the checks shuffle the rows
        close = partial(estimator_checks.assert_allclose_dense_sparse, atol=1e-6)
        monkeypatch.setattr(estimator_checks, "assert_allclose_dense_sparse", close)
    outcomes = check_estimator(model, expected_failed_checks=exempt, on_skip=None)
    assert sum(outcome["status"] == "passed" for outcome in outcomes) >= 50


def test_learns_from_a_frame_with_text_and_booleans(model, frames):
    X, Y = frames
    predictions, probabilities = model.fit(X, Y).predict(X), model.predict_proba(X)
    assert type(predictions) is np.ndarray and predictions.dtype.kind in "iu"
    assert (predictions == Y.to_numpy()).mean() > 0.95
    assert probabilities.shape == Y.shape and probabilities.min() >= 0 and probabilities.max() <= 1
    assert roc_auc_score(Y, probabilities) > 0.95
    assert list(model.feature_names_in_) == list(X) and model.schema_.label_names == list(Y)


def test_a_dataset_is_the_same_as_its_frame(model, frames):
    data = schema.as_dataset(*frames)
    expected = clone(model).fit(*frames).predict_proba(frames[0])
    assert_array_equal(model.fit(data).predict_proba(data), expected)
    assert_array_equal(model.predict_proba(data.X), expected)
    assert model.score(data) == model.score(*frames) == model.score(frames[0], frames[1].iloc[:, ::-1])


def test_columns_and_categories_are_matched_by_name(model, frames):
    X, Y = frames
    shuffled = X.assign(colour=pd.Categorical(X["colour"], ["red", "pink", "blue", "green"])).iloc[:, ::-1]
    assert_array_equal(model.fit(X, Y).predict_proba(shuffled), model.predict_proba(X))
    with pytest.raises(ValueError, match="missing: 'size'; not seen in training: 'weight'"):
        model.predict(X.rename(columns={"size": "weight"}))


def test_an_unseen_category_is_none_of_the_known(model, frames):
    X, Y = frames
    predictions = model.fit(X, Y).predict(X.assign(colour="pink"))
    assert (predictions[:, [0, 2]] == Y.to_numpy()[:, [0, 2]]).mean() > 0.9


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def untidy_csr(X):
    """Every value split into two halves, columns in descending order, and 64-bit indices."""
    n_rows, n_columns = X.shape
    matrix = sparse.csr_array(X)
    matrix.data = np.tile(X[:, ::-1] / 2, 2).ravel()
    matrix.indices = np.tile(np.arange(n_columns, dtype=np.int64)[::-1], 2 * n_rows)
    matrix.indptr = np.arange(n_rows + 1, dtype=np.int64) * 2 * n_columns
    return matrix


FORMS = {
    "list": np.ndarray.tolist,
    "float32": lambda X: X.astype(np.float32),
    "big-endian": lambda X: X.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "read-only": read_only,
    "csr-matrix": sparse.csr_matrix,
    "csc-array": sparse.csc_array,
    "untidy-csr": untidy_csr,
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_x_does_not_matter_and_x_is_left_alone(model, arrays, form):
    X, Y = arrays
    given, weights = FORMS[form](X), read_only(np.ones(len(Y)))
    before = copy.deepcopy(given)
    assert_array_equal(
        clone(model).fit(given, read_only(Y), weights).predict(given), model.fit(X, Y).predict(X)
    )
    for part in ("data", "indices", "indptr") if sparse.issparse(given) else ():
        assert_array_equal(getattr(given, part), getattr(before, part))
    assert (given != before).sum() == 0 if sparse.issparse(given) else np.array_equal(given, before)


def test_sparse_data_is_never_made_dense(model, monkeypatch):
    X = sparse.random_array((60, 500), density=0.05, format="csr", rng=0)
    Y = (X[:, :3].toarray() > 0) | (np.arange(60) % 3 == 0)[:, None]

    def narrow_only(original):
        def toarray(self, *args, **kwargs):
            assert self.shape[0] * self.shape[-1] < 60 * 500
            return original(self, *args, **kwargs)

        return toarray

    for kind in (sparse.csr_array, sparse.csc_array, sparse.csr_matrix, sparse.csc_matrix):
        monkeypatch.setattr(kind, "toarray", narrow_only(kind.toarray))
    assert model.fit(X, Y).predict(X).shape == Y.shape


def test_weights_decide_between_contradicting_examples(model, arrays):
    X, Y = arrays
    both = schema.as_dataset(np.vstack([X, X]), np.vstack([Y, 1 - Y]))
    for light in (0, 0.05):
        weights = np.repeat([light, 1], len(Y))
        weighted = clone(model).fit(both.X, both.Y, sample_weight=weights).predict(X)
        assert (weighted == 1 - Y).mean() > 0.9
        assert_array_equal(model.fit(replace(both, weights=weights)).predict(X), weighted)


def test_weights_that_sum_to_one_are_no_weights(model, arrays):
    X, Y = arrays
    Y[::7] = 1 - Y[::7]
    expected = clone(model).fit(X, Y).predict_proba(X)
    assert_array_equal(model.fit(X, Y, np.full(len(Y), 1 / len(Y))).predict_proba(X), expected)


def test_a_flat_target_gives_a_binary_classifier(model, arrays):
    X, Y = arrays
    column, flat = clone(model).fit(X, Y[:, :1]), model.fit(X, y=Y[:, 0])
    assert_array_equal(flat.predict(X), column.predict(X)[:, 0], strict=True)
    assert_allclose(flat.predict_proba(X), [1, 0] + [-1, 1] * column.predict_proba(X))
    assert flat.classes_.tolist() == [0, 1] and flat.score(X, Y[:, 0]) == column.score(X, Y[:, :1])
    for wrapper in (MultiOutputClassifier(model), ClassifierChain(model, chain_method="predict_proba")):
        predictions = wrapper.fit(X, Y).predict(X)
        assert predictions.shape == Y.shape and (predictions == Y).mean() > 0.95


def test_weights_and_groups_arrive_under_metadata_routing(model, arrays):
    X, Y = np.vstack([arrays[0]] * 2), np.vstack([arrays[1], 1 - arrays[1]])
    given = {"sample_weight": np.repeat([0.05, 1], 160), "groups": np.arange(320) % 8}
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(model, {}, cv=GroupKFold(2)).fit(X, Y, **given)
    assert_array_equal(search.predict_proba(X), clone(model).fit(X, Y, **given).predict_proba(X))
    # An unweighted score cannot pass 0.5. Eighty points are few for neighbours in four dimensions.
    assert search.best_score_ > (0.6 if isinstance(model, wb.baselines.MLkNN) else 0.7)


def test_missing_labels_are_learned_around_or_refused(model, arrays):
    X, Y = arrays
    holed = np.where(np.random.default_rng(0).random(Y.shape) < 0.3, np.nan, Y)
    if model._learns_from_missing_labels():
        assert (model.fit(X, holed).predict(X) == Y).mean() > 0.95
    else:
        with pytest.raises(ValueError, match="rows have missing labels"):
            model.fit(X, holed)


def test_rows_without_any_label_are_left_out_and_score_uses_known_cells(model, arrays):
    X, Y = arrays
    holed = np.vstack([Y[:100], Y[100:] * np.nan])
    predictions = model.fit(X, holed).predict(X)
    assert_array_equal(predictions, clone(model).fit(X[:100], Y[:100]).predict(X))
    truth = predictions[:4].astype(float)
    truth[0], truth[1, 0], truth[2, :2] = np.nan, np.nan, [np.nan, 1 - truth[2, 1]]
    assert model.score(X[:4], truth) == pytest.approx(2 / 3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_missing_features_are_allowed(model, arrays, form):
    X, Y = arrays
    X[::9, 0] = X[:, 3] = np.nan
    assert (model.fit(form(X), Y).predict(form(X)) == Y).mean() > 0.9
    assert np.isfinite(model.predict_proba(form(X * np.nan))).all()


@pytest.mark.parametrize("scale", [1e300, 1e-300])
def test_huge_and_tiny_values(model, arrays, scale):
    X, Y = arrays
    assert_array_equal(clone(model).fit(X * scale, Y).predict(X * scale), model.fit(X, Y).predict(X))


DEGENERATE = {
    "one example": lambda X, Y: (X[:1], Y[:1]),
    "one feature": lambda X, Y: (X[:, :1], Y),
    "one label": lambda X, Y: (X, Y[:, :1]),
    "constant features": lambda X, Y: (X * 0 + 3, Y),
    "no stored value": lambda X, Y: (sparse.csr_array(X.shape), Y),
    "all missing": lambda X, Y: (X * np.nan, Y),
}


@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_data_trains(model, arrays, case):
    X, Y = DEGENERATE[case](*arrays)
    assert model.fit(X, Y).predict(X).shape == Y.shape
    assert np.isfinite(model.predict_proba(X)).all()


def test_constant_labels_are_predicted_and_a_refit_forgets_them(model, arrays):
    X, Y = arrays
    expected = clone(model).fit(X, Y).predict(X)
    for constant in (Y * 0, Y * 0 + 1, Y * 0 + [0, 1, 0]):
        assert_array_equal(model.fit(X, constant).predict(X), constant)
    assert_array_equal(model.fit(X, Y).predict(X), expected)


def test_no_examples_give_no_predictions(model, arrays):
    X, Y = arrays
    assert model.fit(X, Y).predict(X[:0]).shape == model.predict_proba(X[:0]).shape == (0, 3)


def test_bad_input_is_named(model, arrays):
    X, Y = arrays
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(ValueError, match="all are missing"):
        model.fit(X, Y * np.nan)
    with pytest.raises(ValueError, match="All weights are zero"):
        model.fit(X, Y, np.zeros(len(Y)))
    with pytest.raises(ValueError, match="'x2' contains infinity"):
        model.fit(X + np.array([0, 0, np.inf, 0]), Y)
    with pytest.raises(ValueError, match="'x0' contains infinity"):
        model.fit(X, Y).predict(X - np.inf)
    with pytest.raises(ValueError, match="X has 3 features"):
        model.predict(X[:, :3])


def test_pickle_and_pipeline(model, frames):
    X, Y = frames
    expected = model.fit(X, Y).predict_proba(X)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), expected)
    assert_array_equal(
        make_pipeline(FunctionTransformer(), clone(model)).fit(X, Y).predict_proba(X), expected
    )


@pytest.mark.parametrize("n_labels", [2, 3])  # two labels must not be taken for two classes
def test_scorers_and_model_selection(model, arrays, n_labels):
    X, Y = arrays[0], arrays[1][:, :n_labels]
    Y[::7] = 1 - Y[::7]
    search = GridSearchCV(model, [{}, {}], scoring="f1_micro", cv=2, error_score="raise")
    assert search.fit(X, Y).best_score_ > 0.6
    area = get_scorer("roc_auc")(search.best_estimator_, X, Y)
    scores = getattr(search, "decision_function", search.predict_proba)(X)  # the scorer's own preference
    assert area == pytest.approx(roc_auc_score(Y, scores))
    train, test = next(KFold(2).split(X))
    pooled = cross_val_predict(model, X, Y, cv=2, method="predict_proba")
    assert_allclose(pooled[test], model.fit(X[train], Y[train]).predict_proba(X[test]))
