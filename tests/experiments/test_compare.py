import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import workbench as wb
from workbench.data.schema import as_dataset
from workbench.experiments.comparison import FailedFoldsWarning

TREE = DecisionTreeClassifier(max_depth=2, random_state=0)


def test_results_equal_a_loop_written_by_hand(data):
    results = wb.compare({"tree": TREE, "ridge": RidgeClassifier()}, data, 3, repeats=2)
    scores = results.scores.set_index(["learner", "run", "fold"]).sort_index()
    assert list(results.scores.columns[:5]) == ["dataset", "learner", "run", "fold", "hamming_loss"]
    assert len(scores) == 12
    for fold, other in results.paired("data", "tree", "ridge"):
        test = fold.test_rows
        model = clone(TREE).fit(np.delete(data.X, test, axis=0), np.delete(data.Y, test, axis=0))
        predictions, row = model.predict(data.X[test]), scores.loc["tree", fold.run, fold.fold]
        np.testing.assert_array_equal(other.test_rows, test)
        np.testing.assert_array_equal(fold.predictions, predictions)
        np.testing.assert_array_equal(fold.scores.T, [p[:, 1] for p in model.predict_proba(data.X[test])])
        assert row["hamming_loss"] == pytest.approx(metrics.hamming_loss(data.Y[test], predictions))
        assert row["micro_f1"] == pytest.approx(metrics.f1_score(data.Y[test], predictions, average="micro"))
        assert (row["n_train"], row["n_test"]) == (60 - len(test), len(test))
        assert min(row["fit_time"], row["predict_time"], row["model_bytes"]) > 0
        assert fold.parameters["max_depth"] == 2
        assert fold.versions["numpy"] == np.__version__
    assert scores.loc["ridge", "ranking_loss"].notna().all()
    assert scores.loc["ridge", "log_loss"].isna().all()  # margins are no probabilities


def test_unseeded_learners_repeat_at_any_depth(data, Probe, numbers):
    forest = DecisionTreeClassifier(max_features=1)
    learners = {
        "plain": Probe(),
        "nested": make_pipeline(StandardScaler(), forest),
        "splitter": GridSearchCV(TREE, {"max_depth": [1, 2, 3]}, cv=KFold(2, shuffle=True)),
    }
    state = np.random.get_state()[1].copy()
    first = wb.compare(learners, data, 3)
    np.testing.assert_array_equal(np.random.get_state()[1], state)
    np.random.seed(5)
    pd.testing.assert_frame_equal(numbers(first), numbers(wb.compare(learners, data, 3)))
    alone = wb.compare({"renamed": learners["nested"]}, data, 3)
    assert alone.table().iloc[0, 0] == first.table().loc["data", "nested"]
    assert len({fold.seed for fold in first.folds(learner="plain")}) == 3
    assert forest.random_state is None and not hasattr(forest, "tree_")


def test_a_learners_own_seed_is_kept(data, Probe):
    for fold in wb.compare(Probe(random_state=7), data, 2).folds():
        np.testing.assert_array_equal(
            fold.predictions, np.random.default_rng(7).integers(2, size=fold.truth.shape)
        )


def test_a_failure_is_reported_and_never_averaged(data, Probe, log):
    with pytest.warns(
        FailedFoldsWarning, match="'odd' failed on 1 of 3 folds of 'data': RuntimeError: no <luck>"
    ):
        results = wb.compare({"odd": Probe(log.path, "fail once", 1), "tree": TREE}, data, 3)
    assert results.failures[["learner", "fold"]].to_numpy().tolist() == [["odd", 2]]
    assert "in fit" in results.failures["traceback"][0]
    assert len(results.folds()) == 5
    assert results.table(strict=False).isna().to_numpy().tolist() == [[True, False]]
    assert results.select(learners="tree").table().notna().all(axis=None)
    for use in (results.table, results.mean_ranks, lambda: results.t_test("micro_f1", "odd", "tree")):
        with pytest.raises(ValueError, match="'odd' failed on 1 of 3"):
            use()


def test_predictions_that_are_not_labels_are_a_failure(data):
    with pytest.warns(FailedFoldsWarning, match="other than 0 and 1"):
        wb.compare(DecisionTreeRegressor(max_depth=1), data, 2)


def test_the_callback_sees_the_results_grow(data):
    seen = []
    wb.compare(TREE, data, 3, on_fold=lambda fold, so_far: seen.append((fold.fold, so_far)))
    assert [(number, so_far.progress) for number, so_far in seen] == [(n, (n, 3)) for n in (1, 2, 3)]
    with pytest.raises(ValueError, match="only 2 of 3 folds"):
        seen[1][1].table()


def test_weights_reach_the_learner_or_it_fails(data):
    weighted = replace(data, weights=np.where(data.Y[:, 0] == 1, 100.0, 1.0))
    learners = {
        "dummy": DummyClassifier(),
        "piped": make_pipeline(StandardScaler(), DummyClassifier()),
        "knn": KNeighborsClassifier(),
    }
    with pytest.warns(FailedFoldsWarning, match="'knn' failed .*sample_weight"):
        results = wb.compare(learners, weighted, 2)
    assert [fold.predictions[:, 0].all() for fold in results.folds()] == [True] * 4


def test_weights_that_sum_to_1_do_not_starve_an_estimator_from_elsewhere(data):
    ones = (np.arange(60) % 3 > 0) * 1.0
    datasets = {"ones": replace(data, weights=ones), "shares": replace(data, weights=ones / 40)}
    losses = wb.compare(MultiOutputClassifier(LogisticRegression()), datasets, 2).table("log_loss").iloc[:, 0]
    assert losses["shares"] == pytest.approx(losses["ones"])


@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_a_single_label_is_scored_for_being_relevant(make_data):
    learners = [LogisticRegression(), MultiOutputClassifier(LogisticRegression()), RidgeClassifier()]
    results = wb.compare(
        [*learners, wb.baselines.BinaryRelevance(LogisticRegression())], make_data(200, 1), 2
    )
    assert (results.table("micro_auroc") > 0.7).all(axis=None)


def test_other_estimators_get_nominal_features_one_hot():
    colour = np.tile(["red", "green", "blue"], 10)
    Y = np.column_stack([colour == "green", colour == "red", colour == "blue"])
    assert wb.compare(RidgeClassifier(), (pd.DataFrame({"colour": colour}), Y), 2).table().iloc[0, 0] == 0


def test_a_learner_cannot_see_the_test_labels(data, Staged):
    class Cheat(Staged):
        def predict(self, X):
            return X.Y == 1

    assert wb.compare(Cheat(), data, 2).table("micro_recall").iloc[0, 0] == 0


def test_the_predefined_split_of_yeast():
    results = wb.compare(TREE, "yeast", "predefined")
    train, test = wb.load("yeast", "train"), wb.load("yeast", "test")
    (fold,) = results.folds("yeast")
    np.testing.assert_array_equal(fold.predictions, clone(TREE).fit(train.X, train.Y).predict(test.X))
    np.testing.assert_array_equal(fold.truth, test.Y)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_test_set_is_aligned_by_name_and_may_lack_labels(data, form):
    train, test = data.subset(np.arange(40)), data.subset(np.arange(40, 60))
    Y = test.Y.astype(float)
    Y[0, 0] = np.nan
    reversed_test = replace(
        test,
        X=form(test.X[:, ::-1]),
        Y=Y[:, ::-1],
        feature_names=test.feature_names[::-1],
        label_names=test.label_names[::-1],
    )
    results = wb.compare(TREE, [(replace(train, X=form(train.X)), reversed_test)])
    wrong = clone(TREE).fit(train.X, train.Y).predict(test.X) != test.Y
    assert results.table().iloc[0, 0] == pytest.approx(wrong.ravel()[1:].mean())


def test_bad_input_is_refused_before_any_fit(data, Probe, log):
    probe = Probe(log.path)
    cases = [
        (({}, data), {}, "at least one learner"),
        ((probe, []), {}, "at least one dataset"),
        (([probe, probe], data), {}, "2 learners are named 'Probe'"),
        ((probe, [data, data]), {}, "2 datasets are named 'data'"),
        (({"a": probe, "b": DecisionTreeClassifier}, data), {}, "'b' must be a scikit-learn estimator"),
        (({1: probe}, data), {}, "must be text"),
        ((probe, data.X), {}, "not a ndarray"),
        ((probe, (data, data)), {}, "ambiguous"),
        ((probe, data, "predefined"), {}, "by name, or as a tuple"),
        ((probe, [(data, data.subset([5, 50, 7]))]), {}, "holds all 3 rows of its test set"),
        ((probe, [(data.subset(range(40)), data)]), {}, "holds all 40 rows of its training set"),
        ((probe, [(data, data)]), {}, "holds all 60 rows"),
        ((probe, [("yeast", wb.load("yeast", "test"))]), {}, 'split="train" forgotten'),
        ((probe, data), {"groups": "patient"}, "groups names 'patient'"),
        ((probe, "weather", "predefined"), {}, "no true labels"),
        ((probe, {"a": data, "b": data}), {"groups": np.arange(60)}, "groups as a dict"),
        ((probe, data), {"groups": {"typo": np.arange(60)}}, "groups names"),
        ((probe, data), {"n_jobs": 0}, "n_jobs"),
        ((probe, data), {"random_state": 0.5}, "random_state"),
    ]
    for arguments, options, message in cases:
        with pytest.raises(ValueError, match=message):
            wb.compare(*arguments, **options)
    assert len(log) == 0


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rows_that_recur_by_nature_are_counted_and_not_refused(form):
    X = np.random.default_rng(0).integers(2, size=(100, 3)).astype(float)
    assert (
        wb.compare(TREE, [((form(X[:80]), X[:80]), (form(X[80:]), X[80:]))]).folds()[0].duplicate_share == 1
    )
    Y, X[95:, 0] = X.copy(), 7
    assert (
        wb.compare(TREE, [((form(X[:80]), Y[:80]), (form(X[80:]), Y[80:]))]).folds()[0].duplicate_share
        == 0.75
    )


@pytest.fixture
def patients():
    """Five copies of each patient, whose labels are noise."""
    rng, patient = np.random.default_rng(0), np.tile(np.arange(40), 5)
    X = pd.DataFrame(rng.normal(size=(40, 3))[patient], columns=list("abc"))
    return X, pd.DataFrame((rng.random((40, 6)) < 0.2)[patient]), pd.Series(patient)


def test_groups_reach_searches_within_pipelines_and_tuning(patients):
    X, Y, patient = patients
    search = GridSearchCV(
        TREE, {"max_depth": [None], "min_samples_leaf": [1, 200]}, scoring=wb.measures.hamming_loss
    )
    piped = make_pipeline(StandardScaler(), search)
    learners = {"search": search, "piped": piped, "tuned": wb.Tuned(piped, {})}
    # Memorising wins the search only if copies leak; the other candidate predicts no label at all.
    assert all(fold.predictions.any() for fold in wb.compare(learners, (X, Y), 2).folds())
    assert not any(fold.predictions.any() for fold in wb.compare(learners, (X, Y), 2, groups=patient).folds())


def test_groups_are_matched_by_index_or_named(patients):
    X, Y, patient = patients
    order = np.random.default_rng(0).permutation(len(X))
    shuffled, in_order = (X.iloc[order], Y.iloc[order]), patient.to_numpy()[order]
    named = replace(as_dataset(*shuffled), ids={"patient": in_order.astype(str)})
    loaded = wb.load(X.join(Y.add_prefix("y")).iloc[order], labels=-6)
    for source, groups in [
        (shuffled, patient),
        (loaded, patient),
        ({"a": named, "b": named}, "patient"),
        ((shuffled[0].assign(ward=in_order), shuffled[1]), "ward"),
    ]:
        for fold in wb.compare(TREE, source, 4, groups=groups).folds():
            assert not set(in_order[fold.test_rows]) & set(np.delete(in_order, fold.test_rows))
            assert fold.protocol == "4 folds of 40 groups"


def test_each_learner_gets_all_the_known_labels_that_it_can_use(data, Staged):
    class Tolerant(Staged):
        def _learns_from_missing_labels(self):
            return True

        def fit(self, X, y=None, **_):
            seen.append((~np.isnan(X.Y if y is None else y)).sum())
            return super().fit(X, y)

    Y, seen, split = data.Y.astype(float), [], [(np.arange(40), np.arange(40, 60))]
    Y[:10, 1] = Y[45, 0] = np.nan
    learners = {"ours": Tolerant(), "piped": make_pipeline(StandardScaler(), Tolerant()), "tree": TREE}
    results = wb.compare(learners | {"tuned": wb.Tuned(TREE, {})}, (data.X, Y), split)
    assert seen == [110, 110]
    assert [fold.missing_labels for fold in results.folds()] == [
        *["learned from the known labels"] * 2,
        *["dropped the rows that lack any (11 of 60)"] * 2,
    ]
    expected = clone(TREE).fit(data.X[10:40], data.Y[10:40]).predict(data.X[40:])
    np.testing.assert_array_equal(results.folds(learner="tree")[0].predictions, expected)
    with pytest.warns(UserWarning, match="whole labelsets"):
        (fold,) = wb.compare(wb.baselines.LabelPowerset(), (data.X, Y), split).folds()
    assert fold.missing_labels == "learned from the rows that have every label"
    Y[10:40, 2] = np.nan
    with pytest.warns(FailedFoldsWarning, match="needs rows whose labels are all known"):
        wb.compare(TREE, (data.X, Y), split)


def test_rule_learners_report_their_size(data):
    model = wb.Boomer(n_rules=5, random_state=0)
    fold = wb.compare(model, data, 2).folds()[0]
    model.fit(data.subset(np.setdiff1d(np.arange(60), fold.test_rows)))
    assert (fold.n_rules, fold.n_conditions) == (len(model.rules_), model.rules_.n_conditions)


@pytest.mark.slow
def test_comparing_loads_no_plotting_or_widgets():
    script = (
        "import sys, workbench as wb; print(wb.compare(wb.baselines.BinaryRelevance(), 'weather', 2));"
        "assert not {'matplotlib', 'ipywidgets', 'dask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
