from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from workbench.data.splits.folds import split, with_less_training
from workbench.experiments.comparison import FailedFoldsWarning

QUIET = {"folds": 2, "progress": False}


def test_each_point_of_a_parameter_curve_is_that_comparison(data):
    curve = wb.parameter_curve({"tree": DecisionTreeClassifier()}, data, "max_depth", [1, None], **QUIET)
    table = curve.table("micro_f1")
    assert table["value"].tolist() == [1, None]
    for row in table.itertuples():
        alone = wb.compare(DecisionTreeClassifier(max_depth=row.value), data, **QUIET)
        assert row.mean == alone.table("micro_f1").iloc[0, 0]
        assert row.deviation == alone.deviations("micro_f1").iloc[0, 0]
    ticks = curve.plot(ax=wb.plots.blank_axes()).get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["1", "None"]


def test_curves_share_the_folds_of_a_store_and_leave_its_results_alone(data, Staged, log, tmp_path):
    learners = {"mine": Staged(log=log.path)}
    options = QUIET | {"store": tmp_path / "store", "versions": {"mine": "1"}}
    whole = wb.compare(learners, data, **options)
    for _ in range(2):
        wb.parameter_curve(learners, data, "n_rules", np.array([2, 3]), **options)
        curve = wb.learning_curve(learners, data, [0.5, 1.0], **options)
        assert len(log) == 6  # two folds of the comparison, and of one new point on each curve
    assert wb.load_results(tmp_path / "store").scores.equals(whole.scores)
    assert curve.results[1].scores.equals(whole.scores)


def test_every_size_is_tested_on_the_same_rows(data):
    curve = wb.learning_curve(DecisionTreeClassifier(), data, [8, 16], random_state=None, **QUIET)
    for small, large in zip(*(results.folds() for results in curve.results), strict=True):
        np.testing.assert_array_equal(small.test_rows, large.test_rows)
        assert (small.n_train, large.n_train, small.protocol) == (8, 16, "2 folds, training on 8 rows")
    line = curve.plot(ax=wb.plots.blank_axes()).lines[0]
    np.testing.assert_allclose(line.get_xydata(), curve.table()[["n_train", "mean"]] * [1, 100])


@pytest.mark.parametrize("stratify", ["iterative", None])
@pytest.mark.parametrize("grouped", [False, True])
def test_training_sets_are_nested_and_keep_groups_whole(make_data, stratify, grouped):
    groups = np.random.default_rng(0).integers(50, size=200) if grouped else np.arange(200)
    data = replace(make_data(200), groups=groups if grouped else None)
    part, shares = split(data, 4, stratify)[0], (0.1, 0.35, 0.6, 1.0)
    sets = [with_less_training(data, part, share, stratify, 0).train for share in shares]
    assert all(set(small) < set(large) for small, large in pairwise(sets))
    np.testing.assert_array_equal(sets[-1], part.train)
    for share, rows in zip(shares, sets, strict=True):
        assert abs(len(rows) - share * len(part.train)) <= np.bincount(groups).max() / 2
        assert set(np.flatnonzero(np.isin(groups, groups[rows]))) == set(rows)


@pytest.mark.parametrize("group_size", [1, 4])
def test_small_training_sets_hold_their_share_of_each_label(make_data, group_size):
    rng, n_units = np.random.default_rng(1), 800
    Y = np.repeat(rng.random((n_units, 4)) < [0.02, 0.05, 0.2, 0.5], group_size, axis=0).astype(int)
    data = replace(make_data(len(Y), 4), Y=Y, groups=np.arange(len(Y)) // group_size)
    part = split(data, 2, None)[0]

    def error(stratify):
        sets = [with_less_training(data, part, 0.3, stratify, seed).train for seed in range(10)]
        return np.abs([Y[rows].sum(axis=0) - 0.3 * Y[part.train].sum(axis=0) for rows in sets]) / group_size

    assert error("iterative")[:, 0].max() < 1.5
    assert error("iterative").mean() < error(None).mean() / 2.5


def test_a_failed_point_is_a_gap(data):
    with pytest.warns(FailedFoldsWarning):
        curve = wb.learning_curve({"kNN": KNeighborsClassifier(9)}, data, [4, 20], **QUIET)
    assert curve.table()["mean"].isna().tolist() == [True, False]
    assert curve.problems()[0].startswith("At train_size=4, 'kNN' failed")
    assert "gaps" in curve.plot(ax=wb.plots.blank_axes()).legend_.texts[0].get_text()


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ([0.5, 1], "up to 1.0"),
        ([0.5, 0.5], "different values"),
        ([], "list of"),
        ([5, 500], "fewer than 500"),
    ],
)
def test_bad_sizes_are_refused_before_any_fit(data, Staged, log, sizes, message):
    with pytest.raises(ValueError, match=message):
        wb.learning_curve(Staged(log=log.path), data, sizes, **QUIET)
    assert not len(log)
