import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score, hamming_loss
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from workbench.data.schema import as_dataset
from workbench.experiments.comparison import FailedFoldsWarning
from workbench.experiments.curves.trajectories import loss_trajectories
from workbench.experiments.identity import Description
from workbench.experiments.tuning.bootstrap import draw_counts
from workbench.experiments.tuning.tuned import Tuned

TREE, DEPTHS = DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 3, 8]}


@pytest.mark.parametrize("measure", ["hamming_loss", "micro_f1", "ranking_loss"])
def test_nested_tuning_equals_a_grid_search(data, measure):
    search = GridSearchCV(TREE, DEPTHS, cv=KFold(3), scoring=wb.measures.get(measure))
    results = wb.compare({"ours": Tuned(TREE, DEPTHS, measure, folds=KFold(3)), "theirs": search}, data, 2)
    for ours, theirs in results.paired("data", "ours", "theirs"):
        assert ours.chosen == theirs.chosen != {}
        np.testing.assert_array_equal(ours.predictions, theirs.predictions)
        np.testing.assert_array_equal(ours.scores, theirs.scores)


@pytest.mark.parametrize("piped", [False, True])
def test_numbers_of_rules_share_one_fit(data, Staged, log, piped):
    def tune(model):
        model, prefix = (make_pipeline(StandardScaler(), model), "staged__") if piped else (model, "")
        return model, {f"{prefix}n_rules": [2, 3, 1], f"{prefix}cut": [0.0, 1.0]}

    tuned = Tuned(*tune(Staged(log=log.path)), folds=KFold(2)).fit(data)
    assert log.lines()[:-1] == [["3"]] * 4  # two cuts on two folds; the last fit is the winner's
    refitted = GridSearchCV(*tune(Staged()), cv=KFold(2), scoring=wb.measures.hamming_loss).fit(
        data.X, data.Y
    )
    np.testing.assert_allclose(tuned.cv_results_["hamming_loss"], -refitted.cv_results_["mean_test_score"])


WHOLE_MODEL = {
    "calibration": "labels",
    "post_optimization": wb.PostOptimization(1),
    "early_stopping": wb.EarlyStopping(patience=None, interval=7),
}


@pytest.mark.parametrize("option", [*WHOLE_MODEL, "nothing"])
def test_a_number_of_rules_scores_the_same_whatever_else_is_in_the_grid(make_data, option):
    data, test = make_data(120), make_data(seed=1)
    options = {} if option == "nothing" else {option: WHOLE_MODEL[option]}
    plain, grid = wb.Boomer(random_state=0), {name: [value] for name, value in options.items()}

    def seen(sizes):
        tuned = Tuned(plain, grid | {"n_rules": sizes}, "log_loss", random_state=0)
        by_bootstrap = {position: scores for position, _, scores, _ in tuned.try_grid(data, test, True)}
        path = loss_trajectories(wb.Boomer(**options), data, test, sizes, ["log_loss"])
        return [tuned.fit(data).cv_results_["log_loss"][0], path["log_loss"][0], *by_bootstrap[0].ravel()]

    assert seen([5, 60]) == pytest.approx(seen([5]))


def test_inner_folds_respect_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 5)
    copies = as_dataset(rng.normal(size=(40, 3))[groups], (rng.random((40, 6)) < 0.2)[groups])
    tuned = Tuned(TREE, {"min_samples_leaf": [1, 200]})
    assert tuned.fit(copies).best_params_ == {"min_samples_leaf": 1}  # memorising pays if copies leak
    assert [f.chosen for f in wb.compare(tuned, copies, 2, groups=groups).folds()] == [
        {"min_samples_leaf": 200}
    ] * 2


def test_bbc_equals_the_procedure_written_out(data):
    singles = {
        str(depth): DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in DEPTHS["max_depth"]
    }
    results = wb.compare({"bbc": Tuned(TREE, DEPTHS, method="bbc", n_bootstraps=12), **singles}, data, 3)
    rows = np.concatenate([fold.test_rows for fold in results.folds(learner="1")])
    predictions = [np.vstack([fold.predictions for fold in results.folds(learner=name)]) for name in singles]
    truth, estimates = data.Y[rows], []
    for counts in draw_counts(rows, 12, np.random.default_rng(results.folds(learner="bbc")[0].seed).integers):
        sample, rest = np.repeat(np.arange(60), counts), counts == 0
        assert len(sample) == 60
        winner = min(predictions, key=lambda P: hamming_loss(truth[sample], P[sample]))
        estimates.append(f1_score(truth[rest], winner[rest], average="micro"))
    assert results.table("micro_f1").loc["data", "bbc"] == pytest.approx(np.mean(estimates))
    with pytest.raises(ValueError, match="not folds"):
        results.t_test("micro_f1", "bbc", "1")


def test_bbc_removes_the_optimism_of_the_best_guesser(make_data, Probe):
    tuned = Tuned(Probe(), {"random_state": range(200)}, method="bbc", n_bootstraps=20)
    datasets = {str(seed): make_data(40, seed=seed) for seed in range(6)}
    # The luckiest of 200 guessers is wrong in about 37% of the cells.
    assert wb.compare(tuned, datasets, 2).table().mean().item() == pytest.approx(0.5, abs=0.045)


def test_bbc_draws_whole_groups(data):
    groups = np.arange(60) // 4
    results = wb.compare(Tuned(TREE, DEPTHS, method="bbc", n_bootstraps=5), data, 3, groups=groups)
    assert {count for fold in results.folds() for count in np.bincount(groups[fold.test_rows])} == {0, 4}


def test_bbc_is_stored_and_takes_a_new_measure_without_a_fit(data, Staged, log, tmp_path):
    tuned = Tuned(
        Staged(log=log.path), {"n_rules": [1, 2, 3], "cut": [0.3, -5]}, method="bbc", n_bootstraps=4
    )
    options = {"store": tmp_path, "versions": {"Tuned": "1"}}
    first = wb.compare(tuned, data, 3, **options)
    pd.testing.assert_frame_equal(wb.load_results(tmp_path).scores, first.scores)
    second = wb.compare(tuned.set_params(measure="micro_recall"), data, 3, **options)
    assert len(log) == 6
    assert [{fold.chosen["cut"] for fold in results.folds()} for results in (first, second)] == [{0.3}, {-5}]
    assert wb.load_results(tmp_path).table("micro_recall").iloc[0, 0] == 1


def test_bbc_keeps_scores_when_they_are_needed(data):
    learners = {m: Tuned(TREE, DEPTHS, m, "bbc", n_bootstraps=2) for m in ("hamming_loss", "log_loss")}
    table = wb.compare(learners, data, 2).table("log_loss", strict=False)
    assert table.isna().to_numpy().tolist() == [[True, False]]


def test_one_failed_fold_fails_the_bootstrap(data, Probe, log):
    tuned = Tuned(Probe(log.path, "fail once", 3), {"random_state": [0, 1]}, method="bbc", n_bootstraps=3)
    with pytest.warns(FailedFoldsWarning, match="no <luck>"):
        assert not wb.compare(tuned, data, 3).folds()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"grid": {"depth": [1]}}, "Invalid parameter 'depth'"),
        ({"grid": {"max_depth": 1}}, "needs to be a list"),
        ({"grid": []}, "empty"),
        ({"measure": "hamming"}, "no measure 'hamming'"),
        ({"method": "bootstrap"}, "'nested' or 'bbc'"),
        ({"n_bootstraps": 0}, "n_bootstraps"),
        ({"n_candidates": 0}, "n_candidates must be"),
        ({"grid": {"max_depth": stats.randint(1, 5)}}, "how many to draw"),
    ],
)
def test_bad_grids_are_refused_at_once(data, settings, message):
    with pytest.raises(ValueError, match=message):
        wb.compare(Tuned(TREE, DEPTHS).set_params(**settings), data)


@pytest.mark.parametrize(
    ("values", "budget", "expected"),
    [(stats.randint(1, 9), 7, 7), (stats.randint(1, 4), 7, 3), (range(1, 9), 5, 5), ([1, 2], 5, 2)],
)
def test_a_budget_is_spent_on_distinct_candidates(values, budget, expected):
    drawn = [own["max_depth"] for own in Tuned(TREE, {"max_depth": values}, n_candidates=budget).candidates()]
    assert len(set(drawn)) == len(drawn) == expected and {type(depth) for depth in drawn} == {int}


def test_a_sample_is_tuned_like_the_grid_of_its_candidates(data):
    space = {"ccp_alpha": stats.loguniform(1e-3, 0.2)}
    sampled, other = (Tuned(TREE, space, n_candidates=3, random_state=seed).fit(data) for seed in (1, 2))
    listed = Tuned(TREE, {"ccp_alpha": sampled.cv_results_["ccp_alpha"].tolist()}, random_state=1).fit(data)
    pd.testing.assert_frame_equal(sampled.cv_results_, listed.cv_results_)
    assert set(sampled.cv_results_["ccp_alpha"]).isdisjoint(other.cv_results_["ccp_alpha"])


def test_bbc_tries_one_sample_on_all_folds_and_names_the_winner(data, Staged, log, tmp_path):
    tuned = Tuned(Staged(log=log.path), {"cut": stats.uniform(-1, 2)}, method="bbc", n_candidates=3)
    tuned.set_params(n_bootstraps=5)
    for _ in range(2):
        folds = wb.compare(tuned, data, 3, repeats=2, store=tmp_path, versions={"Tuned": "1"}).folds()
        assert len(log) == 3 * 3 * 2
    for fold in folds:
        np.testing.assert_array_equal(fold.predictions, data.X[fold.test_rows, :3] > fold.chosen["cut"])
    first, second = ({fold.chosen["cut"] for fold in folds if fold.run == run} for run in (1, 2))
    assert first.isdisjoint(second)


@pytest.mark.parametrize(
    "make",
    [lambda high: stats.loguniform(0.1, high), lambda high: stats.rv_discrete(values=([0, high], [0.5] * 2))],
)
def test_a_distribution_is_keyed_by_its_parameters_alone(make):
    before = Description(make(2)).json
    np.random.random()  # a distribution holds the global generator
    assert Description(make(2)).json == before != Description(make(3)).json


def test_trajectories_equal_refits(make_data):
    train, test = make_data(seed=0), make_data(seed=1)
    frame = loss_trajectories(
        {"b": wb.Boomer(n_rules=10)}, train, test, measures=["hamming_loss", "log_loss"]
    )
    assert frame["n_rules"].tolist() == [1, 2, 4, 8, 10]
    for row in frame.itertuples():
        model = wb.Boomer(n_rules=row.n_rules, random_state=0).fit(train)
        assert row.hamming_loss == pytest.approx(hamming_loss(test.Y, model.predict(test)))
        assert row.log_loss == pytest.approx(wb.measures.log_loss(test.Y, model.predict_proba(test)))


def test_trajectories_take_stages_and_need_staged_prediction(data, Staged, log):
    assert loss_trajectories(Staged(1, log=log.path), data, data, [3, 2])["n_rules"].tolist() == [2, 3]
    assert log.lines() == [["3"]]
    with pytest.raises(ValueError, match="no trajectory"):
        loss_trajectories(TREE, data, data)


def test_the_bootstrap_never_ranks_the_scores_of_two_folds_against_each_other(make_data, tmp_path):
    """The prior is constant in each fold, and lowest where the test rows are richest."""
    tuned = Tuned(DummyClassifier(), {"strategy": ["prior"]}, "macro_auroc", "bbc", n_bootstraps=3)
    wb.compare({"prior": tuned}, make_data(40), 4, stratify=None, store=tmp_path)
    results = wb.load_results(tmp_path)
    assert results.scores["macro_auroc"].tolist() == [0.5] * 3
    assert results.per_label("prior")["auroc"].tolist() == [0.5] * 3


def test_a_trajectory_refuses_test_rows_in_training(data):
    with pytest.raises(ValueError, match='split="train" forgotten'):
        loss_trajectories(wb.Boomer(n_rules=2), data, data.subset(range(20)))
