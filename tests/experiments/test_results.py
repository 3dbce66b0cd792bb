from dataclasses import replace

import arff
import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from workbench.data import read_arff_table
from workbench.evaluation.fold import Fold

LEARNERS = {"<b>'tree', 100%": DecisionTreeClassifier(max_depth=3), "dummy": DummyClassifier()}
TREE = next(iter(LEARNERS))


@pytest.fixture
def results(make_data):
    return wb.compare(LEARNERS, {name: make_data(200, seed=i) for i, name in enumerate("cab")}, 3)


def recorded(learner, values, **fields):
    fields = {"n_train": 80, "n_test": 20} | fields
    return [
        Fold("garden", learner, 1, number, recorded={"micro_f1": value}, split_id=f"file:{number}", **fields)
        for number, value in enumerate(values, start=1)
    ]


GARDEN = recorded("boomer", [0.61, 0.64, 0.60, 0.66, 0.63]) + recorded("seco", [0.58, 0.63, 0.55, 0.65, 0.57])


def test_tables_aggregate_the_scores_in_the_order_given(results):
    grouped = results.scores.groupby(["dataset", "learner"], sort=False)["macro_f1"]
    assert (results.table().index.tolist(), results.table().columns.tolist()) == (list("cab"), list(LEARNERS))
    np.testing.assert_allclose(results.table("macro_f1").to_numpy().ravel(), grouped.mean())
    np.testing.assert_allclose(results.deviations("macro_f1").to_numpy().ravel(), grouped.std())
    np.testing.assert_allclose(results.table(wb.measures.polynomial(1)), results.table("hamming_loss"))
    with pytest.raises(ValueError, match="Did you mean 'hamming_loss'"):
        results.table("haming_loss")
    with pytest.raises(ValueError, match="has no n_rules"):
        results.table("n_rules")


def test_a_redefined_measure_is_computed_anew(results):
    for value in (0.25, 0.5):
        measure = wb.measures.Measure("hamming_loss", "Mine", True, lambda *_, value=value: value)
        assert (results.table(measure) == value).all(axis=None)


@pytest.mark.parametrize("measure", ["hamming_loss", "micro_f1"])
def test_ranks_and_tests_know_the_direction(results, measure):
    assert results.mean_ranks(measure).to_dict() == {TREE: 1, "dummy": 2}
    assert results.friedman(measure).mean_ranks.to_dict() == {TREE: 1, "dummy": 2}
    assert results.wins_ties_losses(measure, control=TREE)["wins"].tolist() == [3]
    assert results.wilcoxon(measure).pairs["p_value"].tolist() == [0.25]


def test_per_label_pools_the_folds(results, make_data):
    table = results.per_label(TREE, "c")
    assert table["support"].to_dict() == dict(
        zip(["y0", "y1", "y2"], make_data(200).Y.sum(axis=0), strict=True)
    )


def test_results_combine_and_gaps_are_noticed(results):
    combined = results + wb.Results(GARDEN)
    assert combined.measure_names == ["micro_f1"]
    with pytest.raises(ValueError, match="'boomer' has no results on 'c'"):
        combined.table("micro_f1")
    with pytest.raises(ValueError, match="Both results hold"):
        results + results
    with pytest.raises(ValueError, match="two results for"):
        results.rename(learners={"dummy": TREE})
    with pytest.raises(ValueError, match="Two different datasets are both named 'a'"):
        results.select("a", TREE) + results.select("b", "dummy").rename({"b": "a"})


def test_only_the_same_folds_are_paired(data):
    def beside_ours(folds):
        return wb.Results([*ours.folds(), *(replace(f, learner="b") for f in folds)]).paired("data", "a", "b")

    ours, others = (
        wb.compare({"a": DummyClassifier()}, data, 3, stratify=None, random_state=s) for s in (0, 1)
    )
    unknown_rows = {"test_rows": None, "split_id": None}
    assert len(beside_ours(replace(fold, **unknown_rows) for fold in ours.folds())) == 3
    for folds in (
        others.folds(),
        ours.folds()[:2],
        [replace(fold, **unknown_rows) for fold in others.folds()],
        [replace(fold, truth=None, **unknown_rows) for fold in ours.folds()],
        [replace(fold, truth=1 - fold.truth) for fold in ours.folds()],
        [replace(fold, n_train=10) for fold in ours.folds()],
    ):
        with pytest.raises(ValueError, match="differ, or are not known to be the same"):
            beside_ours(folds)


def test_the_t_test_gives_wekas_p_value():
    assert wb.Results(GARDEN).t_test("micro_f1", "boomer", "seco").p_value == pytest.approx(0.105, abs=5e-4)


def test_arff_has_what_the_experimenter_needs(results, tmp_path):
    results.to_arff(tmp_path / "results.arff")
    table, scores = read_arff_table(tmp_path / "results.arff"), results.scores
    keys = ["Dataset", "Run", "Fold", "Scheme", "Scheme_options", "Scheme_version_ID"]
    sizes = ["Number_of_training_instances", "Number_of_testing_instances"]
    assert table.columns[:8].tolist() == [f"Key_{key}" for key in keys] + sizes
    assert table["Key_Scheme"].tolist() == scores["learner"].tolist()
    np.testing.assert_array_equal(table[sizes], scores[["n_train", "n_test"]])
    np.testing.assert_array_equal(table["hamming_loss"], scores["hamming_loss"])
    np.testing.assert_array_equal(table["hamming_accuracy"], 1 - scores["hamming_loss"])
    np.testing.assert_allclose(table["Percent_correct"], 100 - 100 * scores["subset_01_loss"])
    assert all(None not in row[:8] for row in arff.loads((tmp_path / "results.arff").read_text())["data"])


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (wb.Results(GARDEN[:-1], {("garden", "seco"): 5}), "only 4 of 5"),
        (wb.Results([*GARDEN[:-1], replace(GARDEN[-1], split_id="other")]), "differ"),
        (wb.Results(recorded("a", [0.5, 0.6], n_train=None)), "drops the correction"),
    ],
)
def test_arff_refuses_what_weka_would_test_wrongly(broken, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        broken.to_arff(tmp_path / "results.arff")
    assert not list(tmp_path.iterdir())


def test_the_display_is_short_and_keeps_names_as_text(results):
    assert TREE in repr(results)
    for shown in (results, results.select("a"), wb.Results([Fold("d", TREE, error="<b>")])):
        assert "&lt;b&gt;" in shown._repr_html_() and "<b>'tree" not in shown._repr_html_()
    many = wb.Results(
        replace(GARDEN[0], dataset=f"d{d}", learner=f"l{n}") for d in range(40) for n in range(40)
    )
    assert "d39" not in many._repr_html_() and "40 learners, 40 datasets" in many._repr_html_()
    assert "0 finished folds" in repr(wb.Results([]))


def test_each_plot_draws_on_the_axes_it_is_given(results):
    from matplotlib.figure import Figure

    for method, arguments in {
        "plot_scores": ("micro_f1", "a"),
        "plot_tradeoff": ("micro_f1", "a"),
        "plot_ranks": ("micro_f1",),
        "plot_dependence": ("a", "binomial"),
        "plot_ratios": (TREE, "dummy"),
    }.items():
        ax = Figure().subplots()
        assert getattr(results, method)(*arguments, ax=ax) is ax
        assert ax.has_data()
