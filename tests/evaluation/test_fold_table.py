"""Repeated splits, directions, conventions and protocols, from folds to tables, tests and the report."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from workbench.data import read_arff_table
from workbench.evaluation import significance
from workbench.evaluation.fold import Fold
from workbench.evaluation.tables import ranked_table
from workbench.experiments.results import Results

DATA = wb.data.make_synthetic("independent", 90)
LEARNERS = {"knn": KNeighborsClassifier(), "tree": DecisionTreeClassifier(max_depth=2, random_state=0)}


def compare(learners=LEARNERS, **options):
    return wb.compare(learners, DATA, progress=False, **options)


def made(learners, dataset="d", n_folds=3, seed=0, **fields):
    """Results in which each learner flips the given share of the true labels."""
    rng = np.random.default_rng(seed)
    truth = (rng.random((60, 4)) < 0.4).astype(int)
    return Results(
        Fold(dataset, name, 1, number, rows, truth[rows], said, n_train=60 - len(rows), **fields)
        for name, share in learners.items()
        for number, rows in enumerate(np.array_split(np.arange(60), n_folds), 1)
        for said in [truth[rows] ^ (rng.random((len(rows), 4)) < share)]
    )


@pytest.fixture(scope="module")
def ranked():
    parts = [made({"bad": 0.45, "good": 0.05, "fair": 0.25}, f"d{seed}", seed=seed) for seed in range(5)]
    return sum(parts[1:], parts[0])


def test_repeating_the_same_folds_is_no_new_evidence(tmp_path):
    once, often = compare(folds=KFold(3)), compare(folds=KFold(3), repeats=10)
    assert vars(often.t_test("hamming_loss", *LEARNERS)) == vars(once.t_test("hamming_loss", *LEARNERS))
    assert often.table().equals(once.table()) and often.deviations().equals(once.deviations())
    assert "count as one" in str(often) and "count as one" not in str(once)
    often.to_arff(tmp_path / "weka.arff")
    assert read_arff_table(tmp_path / "weka.arff").hamming_loss.tolist() == once.scores.hamming_loss.tolist()
    assert compare(folds=3, repeats=2).t_test("hamming_loss", *LEARNERS).degrees_of_freedom == 5


def test_the_seeds_of_one_split_are_averaged_but_not_tested():
    learners = {**LEARNERS, "tree": DecisionTreeClassifier(max_features=1)}
    results = compare(learners, folds=[(range(60), range(60, 90))], repeats=3)
    values = results.values("hamming_loss", DATA.name, "tree")
    assert np.ptp(values) > 0 and results.table().loc[DATA.name, "tree"] == pytest.approx(values.mean())
    assert results.deviations().isna().all(axis=None)
    with pytest.raises(ValueError, match="One split is too few"):
        results.t_test("hamming_loss", *learners)


@pytest.mark.parametrize(("drift", "n_splits"), [(0, 3), (0.001, 12)])
def test_identical_runs_of_another_program_count_once(drift, n_splits):
    results = Results(
        Fold("d", name, run, fold, n_train=20, n_test=10, split_id=f"{run} {fold}", recorded=recorded)
        for name, scale in (("a", 0.1), ("b", 0.2))
        for run in range(1, 5)
        for fold in range(1, 4)
        for recorded in [{"hamming_loss": scale * fold + drift * run}]
    )
    assert results.t_test("hamming_loss", "a", "b").degrees_of_freedom == n_splits - 1


@pytest.mark.parametrize("measure", ["micro_f1", "hamming_loss", wb.measures.f_beta(2, "macro")])
@pytest.mark.parametrize(
    "change",
    [
        lambda t: t,
        lambda t: t[["good", "bad"]].iloc[::-1],
        lambda t: t.drop(index="d1").dropna().query("good > 0").head(3),
        lambda t: (100 * t).round(1),
        lambda t: t.rename(index=str.upper, columns={"bad": "worst"}),
        lambda t: t.assign(theirs=t["fair"]),
    ],
)
def test_a_table_knows_its_direction(ranked, measure, change):
    table = change(ranked.table(measure))
    assert wb.friedman(table).mean_ranks["good"] == significance.mean_ranks(table)["good"] == 1
    assert (significance.wins_ties_losses(table, control="good").wins == len(table)).all()
    assert (significance.wilcoxon(table, control="good").pairs.rank_sum_second == 0).all()
    assert (ranked_table(table).frame["good rank"] == 1).all()
    assert wb.friedman(table).title == wb.measures.get(measure).title


def _flipped_in_place(table):
    table.loc[:, "bad"] = 1 - table["bad"] + 0.5
    return table


@pytest.mark.parametrize(
    "change",
    [
        lambda t: 1 - t,
        lambda t: -t.rename(columns=str.upper),
        lambda t: (1 / t)[["good", "bad"]],
        lambda t: t.rank(axis="columns", ascending=False),
        lambda t: t.T,
        lambda t: pd.DataFrame(t.to_numpy()),
        _flipped_in_place,
    ],
)
def test_any_other_table_must_be_told(ranked, change):
    table = change(ranked.table("micro_f1"))
    tests = significance.ranks, significance.mean_ranks, significance.wins_ties_losses, significance.wilcoxon
    for function in (wb.friedman, ranked_table, *tests):
        with pytest.raises(ValueError, match="lower_is_better=True for a loss"):
            function(table)
        function(table, True)


def test_complementary_scores_do_not_pass_for_the_original():
    cells = {"a": 0.25, "b": 0.75}
    table = Results(Fold(d, n, recorded={"micro_f1": v}) for d in "xy" for n, v in cells.items()).table(
        "micro_f1"
    )
    assert significance.mean_ranks(table).idxmin() == "b"
    with pytest.raises(ValueError, match="Say which scores are better"):
        significance.mean_ranks(1 - table)


def test_each_form_of_a_table_names_its_convention(ranked):
    usual = "Macro F1 leaves out a label with nothing relevant and nothing predicted."
    table = ranked.score_table("macro_f1")
    forms = table.to_html(), table.to_markdown(), table.to_latex(), str(table), str(ranked.summary("d0"))
    assert all(usual in text for text in (*forms, str(ranked_table(ranked.table("macro_f1")))))
    assert "as scikit-learn and MEKA do" in str(ranked.score_table("macro_f1_empty_0"))
    quoted = ranked + Results([Fold("d0", "paper", recorded={"macro_f1": 0.5})])
    assert "'paper' were computed elsewhere" in str(quoted.summary("d0", "macro_f1"))


def test_macro_averages_in_a_file_of_the_first_release_keep_their_convention(tmp_path):
    header = "Key_Dataset,Key_Run,Key_Fold,Key_Scheme,macro_f1,macro_recall"
    (tmp_path / "old.csv").write_text(f"{header}\nd,1,1,old,0.5,0.4\n")
    old = wb.interop.read_experimenter(tmp_path / "old.csv")
    assert old.measure_names == ["macro_f1_empty_0", "macro_recall_empty_0"]
    assert (old + made({"new": 0})).table("macro_recall_empty_0").loc["d"].tolist() == [0.4, 1]


def test_auroc_per_label_is_a_mean_over_folds():
    results = compare({"prior": DummyClassifier(), **LEARNERS}, folds=KFold(3))
    assert (results.per_label("prior").auroc == 0.5).all()
    assert results.per_label("knn").auroc.mean() == pytest.approx(results.table("macro_auroc").knn.item())


def test_protocols_are_kept_apart_until_asked():
    plain = made({"a": 0.1}, n_folds=10, protocol="10 folds")
    results = plain + made({"b": 0.3}, protocol="3 grouped folds")
    assert results.datasets == ["d (10 folds)", "d (3 grouped folds)"]
    assert "*" not in f"{results}{results.summary('d (10 folds)')}"
    with pytest.raises(ValueError, match="only under another protocol"):
        results.mean_ranks()
    more = results + made({"c": 0.2}, n_folds=10, protocol="10 folds")
    assert more.select("d (10 folds)", ["a", "c"]).mean_ranks().tolist() == [1, 2]
    mixed = results.mix_protocols()
    assert mixed.mean_ranks().tolist() == [1, 2] and "under different protocols" in str(mixed)
    with pytest.raises(ValueError, match="two protocols"):
        results.rename(datasets=dict.fromkeys(results.datasets, "d"))


def test_a_store_keeps_its_protocols_apart(tmp_path):
    compare({"knn": LEARNERS["knn"]}, folds=5, store=tmp_path)
    compare({"tree": LEARNERS["tree"]}, folds=3, groups=np.arange(90) // 3, store=tmp_path)
    results = wb.load_results(tmp_path)
    assert results.table(strict=False).notna().to_numpy().tolist() == [[True, False], [False, True]]
    assert "*" not in str(results) and "<b>" not in results.score_table().to_html()
    assert "of the test rows also occur in training" in wb.plots.report_html(results, "hamming_loss")


def test_an_unfinished_repetition_stays_beside_the_run_that_it_began_with():
    results = made({"a": 0.1}, protocol="3 folds") + made({"a": 0.1}, protocol="2 × 3 folds")
    assert results.datasets == ["d (3 folds)", "d (2 × 3 folds)"]


def test_results_with_only_foreign_measures_name_them():
    results = Results([Fold("d", "a", recorded={"Kappa": 0.5})])
    assert "'Kappa'" in str(results) and "Hamming" not in str(results)


def test_two_protocols_are_not_two_datasets():
    learners = {"a": 0.1, "b": 0.3}
    results = made(learners, n_folds=10, protocol="10 folds") + made(learners, protocol="3 folds")
    for test in (
        results.friedman,
        results.wilcoxon,
        results.mean_ranks,
        lambda: wb.friedman(results.table()),
    ):
        with pytest.raises(ValueError, match="under another protocol"):
            test()
    assert "Mean rank" not in str(results.score_table())


@pytest.mark.parametrize(
    ("protocol", "n_folds", "datasets"),
    [
        ("3 folds", 3, ["d"]),
        ("3 folds", 5, ["d (3 folds)", "d (5 test sets)"]),
        ("3 grouped folds", 3, ["d (3 grouped folds)", "d (3 test sets)"]),
    ],
)
def test_folds_of_another_program_join_only_their_like(protocol, n_folds, datasets):
    ours, theirs = made({"a": 0.1}, protocol=protocol), made({"b": 0.1}, n_folds=n_folds, seed=1)
    assert (ours + theirs).datasets == sorted((theirs + ours).datasets) == datasets
    assert ("same folds" in str(ours + theirs)) == (datasets == ["d"])


def test_a_learner_may_have_the_name_of_a_key(ranked):
    assert ranked.rename(learners={"good": "fold"}).friedman().mean_ranks["fold"] == 1


def test_a_learner_without_a_rival_is_not_the_best(ranked):
    alone = ranked.select(learners="good")
    assert "*" not in f"{alone}{alone.summary('d0')}" and "rank" not in str(alone)


def test_the_report_states_duplicates_and_missing_labels():
    results = made({"a": 0.1}, duplicate_share=0.78, missing_labels="learned from the known labels")
    page = wb.plots.report_html(Results(replace(f, protocol="3 folds") for f in results.folds()), "macro_f1")
    assert "78.0% of the test rows also occur in training" in page
    assert "a learned from the known labels" in page
    assert "protocol: 3 folds" in page and "Macro F1 leaves out a label" in page
