import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, StratifiedKFold

import workbench as wb
from workbench.data.schema import as_dataset
from workbench.data.splits import split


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
        ({"groups": [1, 2] * 30}, "2 groups, too few"),
        ({"groups": [1, 2] * 30, "folds": KFold(2)}, "respects groups"),
    ],
)
def test_bad_splits_are_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        split(data, **options)
