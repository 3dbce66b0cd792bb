from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, StratifiedKFold

import workbench as wb
from workbench.common.seeding import derive_seed
from workbench.data.schema import as_dataset
from workbench.data.splits.folds import hold_out, split, with_groups


def held_out(splits):
    return [part.test.tolist() for part in splits]


@given(
    n_folds=st.integers(2, 10),
    spare=st.integers(0, 20),
    n_labels=st.integers(1, 5),
    density=st.sampled_from([0, 0.1, 0.5, 1]),
    stratify=st.sampled_from(["iterative", "labelset", None]),
    seed=st.integers(0, 99),
)
def test_every_row_is_tested_once(n_folds, spare, n_labels, density, stratify, seed):
    n_rows = n_folds + spare
    Y = np.random.default_rng(seed).random((n_rows, n_labels)) < density
    splits = split(as_dataset(np.zeros((n_rows, 1)), Y), n_folds, stratify, random_state=seed)
    assert len(splits) == n_folds
    assert sorted(np.concatenate([part.test for part in splits])) == list(range(n_rows))
    assert all(sorted([*part.train, *part.test]) == list(range(n_rows)) for part in splits)


def test_stratification_balances_what_it_promises():
    yeast = wb.load("yeast")
    labelsets = np.unique(yeast.Y, axis=0, return_inverse=True)[1]

    def spread(stratify, counted):
        return np.ptp([counted[part.test].sum(axis=0) for part in split(yeast, 10, stratify)], axis=0)

    rarest = yeast.Y[:, yeast.Y.sum(axis=0).argmin()]
    assert spread("iterative", rarest) <= 1
    assert spread("iterative", yeast.Y).mean() < spread(None, yeast.Y).mean() / 3
    assert spread("labelset", np.eye(labelsets.max() + 1)[labelsets]).max() <= 1


@pytest.mark.parametrize(
    "folds", [3, KFold(3, shuffle=True), StratifiedKFold(3, shuffle=True), ShuffleSplit(3)]
)
def test_the_seed_decides_the_folds_and_each_run_has_its_own(data, folds):
    first = held_out(split(data, folds, repeats=2, random_state=1))
    assert first == held_out(split(data, folds, repeats=2, random_state=1))
    assert first != held_out(split(data, folds, repeats=2, random_state=2))
    assert first[:3] == held_out(split(data, folds, random_state=1))
    assert first[:3] != first[3:]


def test_a_seeded_splitter_gives_its_own_folds(data):
    splitter = KFold(4, shuffle=True, random_state=5)
    expected = [test.tolist() for _, test in splitter.split(data.X)]
    assert held_out(split(data, splitter)) == expected
    assert held_out(split(data, splitter.split(data.X), repeats=2)) == expected * 2


@pytest.mark.parametrize("folds", [4, GroupKFold(4)])
def test_groups_stay_together(data, folds):
    groups = np.array([f"patient {row % 9}" for row in range(60)])
    splits = split(data, folds, groups=groups)
    assert len(splits) == 4
    assert all(set(groups[part.train]).isdisjoint(groups[part.test]) for part in splits)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "at least 2"),
        ({"folds": "10"}, "at least 2"),
        ({"folds": 61}, "60 examples, too few"),
        ({"folds": []}, "no split"),
        ({"folds": [([0, 1], [1, 2])]}, "tests on rows that it trains on"),
        ({"folds": [([0, 1], [60])]}, "does not fit"),
        ({"stratify": True}, "stratify must be"),
        ({"repeats": 0}, "repeats"),
        ({"groups": [1, 2]}, "each of the 60 rows"),
        ({"groups": [1, None] * 30}, "Row 1 .* no group"),
        ({"groups": ["a", ""] * 30}, "Row 1 .* no group"),
        ({"groups": "patient"}, "not among the identifiers"),
        ({"groups": [1, 2] * 30}, "2 groups, too few"),
        ({"groups": [1, 2] * 30, "folds": KFold(2)}, "respects groups"),
    ],
)
def test_bad_splits_are_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        split(data, **options)


def labelled(Y, groups=None):
    return with_groups(as_dataset(np.zeros((len(Y), 1)), Y), groups)


@given(seed=st.integers(0, 999), n_folds=st.integers(2, 7), n_labels=st.integers(2, 12))
def test_folds_are_those_of_the_published_implementation(seed, n_folds, n_labels):
    library, rng = pytest.importorskip("iterstrat.ml_stratifiers"), np.random.default_rng(seed)
    Y = rng.random((90, n_labels)) < rng.random(n_labels) / 2
    theirs = library.MultilabelStratifiedKFold(
        n_folds, shuffle=True, random_state=derive_seed(seed, "split", 1)
    )
    assert held_out(split(labelled(Y), n_folds, random_state=seed)) == [
        t.tolist() for _, t in theirs.split(Y, Y)
    ]


@given(
    seed=st.integers(0, 999),
    n_folds=st.integers(2, 6),
    stratify=st.sampled_from(["iterative", "labelset", None]),
)
def test_any_groups_give_whole_folds_and_holdouts(seed, n_folds, stratify):
    rng = np.random.default_rng(seed)
    groups = np.append(np.arange(n_folds), rng.geometric(rng.uniform(0.1, 1), 40))
    data = labelled(rng.random((len(groups), 3)) < rng.choice([0, 0.1, 1]), groups)
    splits = split(
        data, n_folds, stratify, random_state=seed
    )  # which refuses an empty fold or a divided group
    assert sorted(np.concatenate(held_out(splits))) == list(range(len(groups)))
    held = hold_out(data, 0.2, "stratified-labels", seed)
    assert held.any() and not held.all() and set(groups[held]).isdisjoint(groups[~held])


def test_grouped_folds_and_holdouts_are_stratified():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), rng.integers(1, 9, 100))
    Y = np.column_stack([rng.permutation(100) < count for count in (5, 5, 5, 10, 30, 50)])[groups]
    data = labelled(Y, groups)
    runs = [held_out(split(data, 5, random_state=seed)) for seed in range(3)]
    assert runs[0] != runs[1]
    for tests in runs:
        assert all(Y[test].any(axis=0).all() for test in tests)
        assert np.ptp(list(map(len, tests))) <= 8
        assert np.ptp([Y[test, 4:].sum(axis=0) for test in tests], axis=0).max() <= 8
    held = hold_out(data, 0.2, "stratified-labels", 0)
    assert held.mean() == pytest.approx(0.2, abs=0.02)
    assert Y[held].sum(axis=0) / Y.sum(axis=0) == pytest.approx(0.2, abs=0.1)


def test_a_label_that_is_seldom_known_is_spread_evenly():
    Y = (np.random.default_rng(0).random((200, 3)) < 0.4).astype(float)
    Y[:5, 0], Y[5:15, 0], Y[15:, 0] = 1, 0, np.nan
    for test in held_out(split(labelled(Y), 5)):
        assert [(Y[test, 0] == value).sum() for value in (1, 0)] == [1, 2]
    assert (Y[hold_out(labelled(Y), 0.2, "stratified-labels", 0), 0] == 1).sum() == 1


def test_groups_come_by_name_or_by_index():
    patients = pd.Series(list("aabbcc"), index=list("uvwxyz"))
    data = replace(labelled(np.ones(6)), ids={"patient": patients.to_numpy()})
    assert with_groups(data, "patient").groups.tolist() == [0, 0, 1, 1, 2, 2]
    assert with_groups(data, patients, pd.Index(list("uwyvxz"))).groups.tolist() == [0, 1, 2, 0, 1, 2]
    assert with_groups(data, patients, pd.RangeIndex(6)).groups.tolist() == [0, 0, 1, 1, 2, 2]
