"""Section 5.4 and the slides: the published lists, and the saved results."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench import thesis
from workbench.thesis import picker, saving
from workbench.thesis.procedures.decision_lists import describe_fit, published_split
from workbench.thesis.procedures.discretising import cut_points
from workbench.thesis.studies import heads, slides

HEADS, SLIDES = thesis.MultiLabelHeads("full"), thesis.Slides("full")


def counted(rules, labels):
    return [
        (rule.true_positives, rule.false_positives) for rule in rules[:-1] if rule.head.keys() & set(labels)
    ]


@pytest.mark.parametrize(
    ("values", "n_bins", "cuts"),
    [
        (range(9), 3, [2.5, 5.5]),
        (range(5), 2, [2.5]),  # 2 and 3 rows are equally near to 2.5
        ([0] * 6 + [1, 2, 3, 4], 3, [0.5, 2.5]),  # the aim follows the rows that are left
        ([0, 0, 1], 10, [0.5]),
        ([7, 7], 10, []),
    ],
)
def test_cuts_share_out_the_rows_that_are_left(values, n_bins, cuts):
    assert cut_points(np.array(values), n_bins).tolist() == cuts


def test_table_5_6_on_yeast():
    train, test = published_split("yeast", HEADS.load)
    assert (train.n_examples, test.n_examples, train.categories[60][0]) == (1500, 917, "(-inf, -0.1402785]")
    strict, relaxed = (
        set(counted(HEADS.learner("label-wise F", "+", lift).fit(train).rules_, heads.EXAMPLES["yeast"][2]))
        for lift in (None, heads.lift_function(1.08, 2))
    )
    assert strict >= {(112, 50), (118, 44), (84, 50), (146, 141)} and relaxed >= {(230, 94), (174, 111)}


def test_table_5_6_on_flags(data_folder):
    rules = HEADS.learner("micro F", "±").fit(wb.load("flags", "train")).rules_
    assert counted(rules, ["red"]) == [(85, 9), (13, 6), (9, 1), (4, 0), (1, 0), (1, 0)]


@pytest.mark.slow
@pytest.mark.parametrize("heuristic", ["Hamming", "micro F"])  # label-wise F has the same single labels
@pytest.mark.parametrize("predicts", ["+", "±"])
def test_table_5_4_strict(data_folder, heuristic, predicts):
    printed = thesis.printed("table-5.4", "heuristic", "characteristic")[f"{predicts} strict"][heuristic]
    ours = HEADS.learner(heuristic, predicts).fit(wb.load("birds", "train")).characteristics()
    sizes = ["rules", "conditions"]
    assert ours[sizes].tolist() == pytest.approx(printed[sizes].tolist(), rel=0.1 if predicts == "+" else 0)
    saved = thesis.MultiLabelHeads("saved").models.loc["strict", "birds", heuristic, predicts]
    assert ours[sizes].tolist() == saved[sizes].tolist()


def test_the_grid_is_the_authors():
    lifts = [heads.lift_function(*setting) for setting in HEADS.grid()]
    assert len(lifts) == 28 and lifts[0] == wb.PeakLift(2, 1.24, 2)
    assert lifts[-1](3)[-1] == pytest.approx(1.02) and isinstance(lifts[-1], wb.KlnLift)


def test_tuning_breaks_ties_by_hamming_and_subset_accuracy_and_then_the_lift():
    columns = ["lift", "peak", "micro_f1", "hamming_loss", "subset_01_loss"]
    rows = [
        (1.02, 2, 0.6, 0.3, 0.9),
        (1.04, 2, 0.5, 0.1, 0.9),
        (1.08, 2, 0.5, 0.2, 0.1),
        (1.16, 3, 0.5, 0.2, 0.5),
    ]
    folds = pd.DataFrame([*rows, (1.12, 3, 0.5, 0.2, 0.5)], columns=columns)
    assert [heads.best_setting(folds[first:], "micro_f1")[0] for first in range(4)] == [
        1.02,
        1.04,
        1.08,
        1.16,
    ]
    assert heads.best_setting(folds, "hamming_loss") == (1.04, 2)


def test_slide_4_1_has_all_its_rows_and_measures():
    table = thesis.Slides("saved").table_slide_4_1()
    assert table.measured.shape == table.published.shape == (67, 8) and table.measured.notna().all(axis=None)


def test_variants_that_are_fitted_once_learn_the_same_list():
    data = wb.load("yeast").subset(range(40)).with_features(range(4))
    variants = [v for v in SLIDES.variants("birds") if v != slides.equivalent(v) and v[3:5] == ("±", "yes")]
    assert len(variants) == 7
    for variant in variants:
        own, other = (
            SLIDES.learner(*v).set_params(n_rules=15) for v in (variant, slides.equivalent(variant))
        )
        assert list(own.fit(data).rules_) == list(other.fit(data).rules_)


def test_the_saved_slides_are_what_the_learners_give_today(data_folder):
    saved, parts = thesis.Slides("saved").models.loc["flags"], published_split("flags", SLIDES.load)
    for variant in list(saved.index)[::9]:
        (row,) = describe_fit(SLIDES.learner(*variant), *parts).itertuples()
        assert 100 * row.example_f1 == pytest.approx(saved.example_f1[variant], abs=1e-5)


def test_one_loss_to_binary_relevance_breaks_the_slides_always():
    def verdict(study):
        return next(claim.verdict for claim in study.claims() if "always" in claim.statement)

    study = thesis.Slides("saved")
    study.models = study.models.assign(multi_label_heads=1)
    is_relevance = study.models.index.get_level_values("heads") == "BR"
    study.models.loc[is_relevance, slides.MEASURES] = -1
    assert verdict(study) == "holds"
    study.models.loc[study.models.index[is_relevance][0], slides.MEASURES] = 101
    assert verdict(study) == "does not hold"


@pytest.mark.parametrize("kind", [thesis.MultiLabelHeads, thesis.Slides])
def test_no_verdict_on_all_datasets_comes_from_one(kind):
    study = kind("saved")
    decided = sum(claim.holds is not None for claim in study.claims())
    study.setup["datasets"] = ("birds",)
    assert sum(claim.holds is not None for claim in study.claims()) <= 3 < decided


@pytest.mark.parametrize("kind", thesis.STUDIES.values())
def test_saved_results_redraw_without_a_fit_or_a_store(kind, monkeypatch, tmp_path):
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    monkeypatch.setattr(wb.SeCo, "fit", None)
    study = kind("saved")
    assert all(exhibit() is not None for exhibit in study.exhibits().values())
    assert "scale, redrawn" in str(study.plan()) and not any(tmp_path.iterdir())
    assert ("at full scale" in str(study.plan())) == (study.scale == "full" and not study.reductions())
    assert study.setup.keys() == kind.setups["full"].keys()


def test_results_survive_saving(monkeypatch, tmp_path):
    monkeypatch.setattr(saving, "FOLDER", tmp_path)
    table = pd.DataFrame({"key": ["", "±"], "n": [1, 2], "x": [0.25, np.nan]}).set_index(["key", "n"])
    saving.write_saved("x", saving.Saved("laptop", {"peaks": (2, 3)}, {"table": table}))
    scale, setup, tables = saving.read_saved("x")
    assert (scale, setup) == ("laptop", {"peaks": (2, 3)})
    pd.testing.assert_frame_equal(tables["table"], table)
    with pytest.raises(ValueError, match="cannot be changed"):
        thesis.Slides("saved", datasets=["birds"])


def test_a_notebook_starts_at_saved_results_and_a_choice_survives_running_it_again(monkeypatch):
    monkeypatch.delenv(picker.VARIABLE, raising=False)
    monkeypatch.setattr(picker, "_chosen", {})
    assert thesis.scale_picker(thesis.Datasets, default="full").value == "full"
    for kind in (thesis.Slides, thesis.Dependence):
        buttons = thesis.scale_picker(kind)
        assert buttons.value == "saved"
        buttons.value = "smoke"
        assert thesis.scale_picker(kind).value == "smoke"
