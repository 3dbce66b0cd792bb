"""The grower against trying every split on the raw values, and against scikit-learn."""

from threading import Event

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.tree import DecisionTreeClassifier

from workbench._core.apply.matching import Matcher
from workbench._core.features.coded import Operator
from workbench._core.trees import growing
from workbench._core.trees.features import tree_features
from workbench._core.trees.growing import Grower
from workbench._core.trees.paths import bodies_of, conditions_of, find_leaves
from workbench.common.cancelling import Cancelled, cancelled_by

NOMINAL = np.array([False] * 5 + [True] * 3)
TESTS = {
    Operator.AT_MOST: np.less_equal,
    Operator.ABOVE: np.greater,
    Operator.EQUAL: np.equal,
    Operator.UNEQUAL: np.not_equal,
}


def make_data(rng, n_classes, missing, n=150):
    """Numeric and nominal features, as columns and as entries on either side of the commonest value."""
    is_rare = rng.random((n, 8)) < [1, 1, 0.3, 0.3, 0.15, 1, 0.3, 1]
    X = rng.integers([-5, 0, -3, 0, 1, 0, 0, 0], [6, 2, 4, 5, 2, 4, 4, 2], (n, 8)) * is_rare * 1.0
    X[:, 3] = 1e300 - 1e299 * X[:, 3]
    signal = X[:, 0] + 2 * X[:, 2] + 4 * (X[:, 5] == 2) + 4 * (X[:, 6] == 0) + 2 * rng.normal(size=n)
    X[rng.random(X.shape) < missing] = np.nan
    return X, stats.rankdata(signal, "ordinal").astype(int) * n_classes // (n + 1)


def gain(y, weights, first, second):
    def entropy(rows):
        totals = np.bincount(y[rows], weights[rows])
        return -totals[totals > 0] @ np.log2(totals[totals > 0] / totals.sum())

    return entropy(first | second) - entropy(first) - entropy(second)


def all_splits(X, keeps_missing):
    for values, is_nominal in zip(X.T, NOMINAL, strict=True):
        missing = np.isnan(values)
        for value in np.unique(values[~missing]):
            first = values == value if is_nominal else values <= value
            yield first, ~first & (keeps_missing | ~missing)
            if keeps_missing and not is_nominal:
                yield first | missing, ~first & ~missing


@given(
    seed=st.integers(0, 10**6),
    n_classes=st.sampled_from([2, 4, 8, 16, 40]),
    weighting=st.sampled_from(["none", "drawn", "fractions"]),
    missing=st.sampled_from([0, 0.15]),
    keeps_missing=st.booleans(),
    limits=st.sampled_from([(0, 0, 5), (2, 4, 99), (7, 0, 99)]),
)
@settings(derandomize=True, max_examples=40, deadline=None)
def test_each_node_takes_the_best_split(seed, n_classes, weighting, missing, keeps_missing, limits):
    rng, (min_leaf, min_gain, max_depth) = np.random.default_rng(seed), limits
    X, y = make_data(rng, n_classes, missing)
    if keeps_missing:  # only numeric features try missing values on both sides
        X[:, NOMINAL] = np.nan_to_num(X[:, NOMINAL])
    weights = {"none": np.ones(150), "drawn": rng.poisson(1, 150) * 1.0, "fractions": rng.random(150) * 3}
    weights = weights[weighting]
    features = tree_features(X, NOMINAL, np.ones(150), 64)
    options = {"min_leaf": min_leaf, "min_gain": min_gain, "max_depth": max_depth}
    tree, ends = Grower(features, y, keeps_missing=keeps_missing, **options).grow(weights, rng)
    expected_ends = np.full(150, -1)

    def check(node, rows, depth):
        expected_ends[rows] = node
        totals = np.bincount(y[rows], weights[rows])
        assert tree.majorities[node] == totals.argmax()
        assert_allclose([tree.weights[node], tree.majority_weights[node]], [totals.sum(), totals.max()])
        gains = [
            gain(y[rows], weights[rows], *sides)
            for sides in all_splits(X[rows], keeps_missing)
            if all(side.any() and weights[rows][side].sum() >= min_leaf for side in sides)
        ]
        best, first = max(gains, default=-1), tree.first_children[node]
        assert bool(first) == (best > min_gain - 1e-9 and depth < max_depth and np.count_nonzero(totals) > 1)
        if first:
            sides = []
            for child in (first, first + 1):
                condition = tree.conditions[child]
                values = X[rows, condition["feature"]]
                holds = TESTS[condition["comparison"]](values, condition["value"])
                sides.append(
                    np.where(np.isnan(values), keeps_missing and tree.takes_missing[child], holds) > 0
                )
                check(child, rows[sides[-1]], depth + 1)
            assert gain(y[rows], weights[rows], *sides) == pytest.approx(best, abs=1e-7)

    check(0, np.flatnonzero(weights), 0)
    assert_array_equal(ends, expected_ends)
    if keeps_missing:
        for matrix in (X, np.asfortranarray(X), sparse.csr_array(X)):
            assert_array_equal(find_leaves(tree, matrix)[weights > 0], ends[weights > 0])


@pytest.mark.parametrize(("n_classes", "n_bins"), [(2, 255), (5, 255), (30, 255), (2, 5000)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_leaves_are_those_of_scikit_learn(n_classes, n_bins, is_weighted):
    rng = np.random.default_rng(0)
    X = (
        rng.integers(-n_bins // 2 + 1, n_bins // 2, (3000, 6))
        * (rng.random((3000, 6)) < [1, 1, 1, 1, 0.3, 0.3])
    ) * 1.0
    y = stats.rankdata(X.sum(axis=1) + n_bins / 3 * rng.normal(size=3000)).astype(int) * n_classes // 3001
    weights = rng.uniform(0.5, 2, 3000) if is_weighted else np.ones(3000)
    theirs = DecisionTreeClassifier(
        criterion="entropy",
        min_weight_fraction_leaf=19.5 / weights.sum(),
        min_impurity_decrease=8 / weights.sum(),
    ).fit(X, y, weights)
    features = tree_features(X, np.zeros(6, bool), weights, n_bins)
    _, ends = Grower(features, y, min_leaf=19.5, min_gain=8).grow(weights, rng)
    assert len(set(zip(ends, theirs.apply(X), strict=True))) == len(set(ends)) == theirs.get_n_leaves() > 10


@pytest.mark.parametrize("seed", range(4))
def test_a_body_covers_the_examples_of_its_leaf(seed):
    rng = np.random.default_rng(seed)
    X, y = make_data(rng, 2, missing=0.05, n=640)
    features = tree_features(X, NOMINAL, np.ones(640), 8)
    tree, ends = Grower(features, y, n_drawn=2, keeps_missing=False).grow(np.ones(640), rng)
    leaves = np.flatnonzero(tree.first_children == 0)
    conditions, starts = conditions_of(features.coded, bodies_of(tree, leaves))
    words = Matcher(8, starts, *(conditions[name] for name in ("feature", "comparison", "value"))).coverage(X)
    assert_array_equal(
        np.unpackbits(words.view(np.uint8), axis=1, bitorder="little"), ends == leaves[:, None]
    )
    for body in np.split(conditions, starts[1:-1]):
        kinds = body[["feature", "comparison"]].tolist()
        assert all(kinds.count(kind) == 1 for kind in kinds if kind[1] != Operator.UNEQUAL)
        assert not any(
            (feature, Operator.EQUAL) in kinds for feature, test in kinds if test == Operator.UNEQUAL
        )


@pytest.mark.parametrize("missing", [0, 0.1])
def test_by_value_a_nominal_feature_competes_with_a_branch_for_each_value(missing):
    rng = np.random.default_rng(0)
    (X, y), weights = make_data(rng, 3, missing), rng.poisson(1, 150) * 1.0
    features = tree_features(X, NOMINAL, np.ones(150), 64)
    tree, ends = Grower(features, y, keeps_missing=False, by_value=True).grow(weights, rng)

    def gain_of(rows, sides):
        return sum(
            gain(y[rows], weights[rows], side, np.any(sides[:i], axis=0)) for i, side in enumerate(sides) if i
        )

    def check(node, rows):
        children = [child for child in np.flatnonzero(tree.parents == node) if child]
        if not children:
            assert_array_equal(np.flatnonzero(ends == node), np.sort(rows))
            return
        sides = [TESTS[c["comparison"]](X[rows, c["feature"]], c["value"]) for c in tree.conditions[children]]
        sides = [side & ~np.isnan(X[rows, tree.conditions["feature"][children[0]]]) for side in sides]
        by_value = [[x == value for value in np.unique(x[~np.isnan(x)])] for x in X[rows][:, NOMINAL].T]
        best = max(gain_of(rows, list(other)) for other in [*all_splits(X[rows], False), *by_value])
        assert gain_of(rows, sides) == pytest.approx(best, abs=1e-7)
        for child, side in zip(children, sides, strict=True):
            check(child, rows[side])

    check(0, np.flatnonzero(weights))
    assert np.bincount(tree.parents[1:]).max() > 2


def test_a_body_may_keep_only_the_first_condition_on_a_feature():
    x, rng = np.arange(10.0)[:, None], np.random.default_rng(0)
    features = tree_features(x, np.zeros(1, bool), np.ones(10), 64)
    tree, ends = Grower(features, (x[:, 0] > 5) & (x[:, 0] < 9)).grow(np.ones(10), rng)
    for first_only, thresholds in ((False, [5.5, 8.5]), (True, [5.5])):
        conditions, _ = conditions_of(features.coded, bodies_of(tree, [ends[7]], first_only))
        assert conditions["value"].tolist() == thresholds


def root_features(X, y, n_trees=300, **options):
    features, rng = (
        tree_features(X, np.zeros(X.shape[1], bool), np.ones(len(y)), 64),
        np.random.default_rng(0),
    )
    grower = Grower(features, y, max_depth=1, **options)
    roots = [grower.grow(np.ones(len(y)), rng)[0].conditions["feature"][1] for _ in range(n_trees)]
    return np.bincount(roots, minlength=X.shape[1]) / n_trees


def test_features_are_drawn_evenly_and_until_one_can_split():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 8))
    assert root_features(X, X[:, 5] > 0, n_drawn=2)[5] == pytest.approx(2 / 8, abs=0.07)
    assert root_features(X * (np.arange(8) == 3), X[:, 5] > 0, n_drawn=2)[3] == 1
    assert root_features(X, X[:, 5] > 0, n_features=5)[5:].sum() == 0


def test_ties_between_features_are_broken_evenly():
    x = np.arange(20.0)
    assert_allclose(root_features(np.column_stack([x, -x, x > 15]), x > 15), 1 / 3, atol=0.08)


def test_a_missing_value_takes_the_heavier_branch_if_training_had_none():
    x, rng = np.arange(10.0)[:, None], np.random.default_rng(0)
    grower = Grower(tree_features(x, np.zeros(1, bool), np.ones(10), 64), x[:, 0] > 6)
    for weights, like_row in ((np.ones(10), 0), (x[:, 0] + 1 + 9 * (x[:, 0] > 6), 9)):
        tree, ends = grower.grow(weights, rng)
        assert find_leaves(tree, np.array([[np.nan]], dtype=np.float32)) == ends[like_row]


def test_cancelling_is_noticed_within_a_tree(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(4, size=(20_000, 150)).astype(np.float32)
    grower = Grower(tree_features(X, np.zeros(150, bool), np.ones(len(X)), 4), rng.integers(2, size=len(X)))
    event, check = Event(), growing.raise_if_cancelled
    monkeypatch.setattr(growing, "raise_if_cancelled", lambda: (check(), event.set()))
    with cancelled_by(event), pytest.raises(Cancelled):
        grower.grow(np.ones(len(X)), rng)
