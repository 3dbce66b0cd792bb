"""Heuristics, lifts and the searches for heads."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import workbench as wb
from workbench._core.covering.head_search import AVERAGINGS
from workbench._core.covering.heuristics import HEURISTIC_NAMES
from workbench._core.covering.statistics import CoveringStatistics
from workbench.learners.seco.heads import choose_search, core_arguments

VARIANTS = [
    wb.Heuristic(name, averaging=averaging, evaluation=evaluation)
    for name, averaging, evaluation in itertools.product(
        HEURISTIC_NAMES, AVERAGINGS, ("rule-dependent", "rule-independent")
    )
    if (name != "subset-accuracy" or averaging == "example-based")
    and (name != "weighted-relative-accuracy" or averaging in ("micro", "label-based"))
]
PRUNED = [("decomposable", False), ("anti-monotonic", False), ("relaxed", False), ("relaxed", True)]
RARE_COUNTEREXAMPLES = [182, 210, 236, 342, 408, 442, 456, 593, 842, 1446, 2235, 2356, 3903]  # their seeds
# The slides' two covered and two uncovered examples.
SLIDES = pd.DataFrame(
    [[0, 1, 1, 0]] * 2 + [[1, 0, 0, 0]] * 2, columns=["play", "dontplay", "eaticecream", "drinktea"]
)
SUNNY = [True, True, False, False]


def variant_name(heuristic):
    return f"{heuristic.name}-{heuristic.averaging}-{heuristic.evaluation}"


def random_case(rng):
    n, n_labels = rng.integers(2, 20), rng.integers(3, 5)
    Y = (rng.random((n, n_labels)) < rng.random(n_labels)).astype(int)
    return Y, rng.random(n) < rng.uniform(0.2, 0.9), rng.random(Y.shape) < [0.4, 0.7, 1][rng.integers(3)]


@given(st.tuples(*[st.integers(0, 30)] * 4), st.sampled_from(HEURISTIC_NAMES))
@settings(derandomize=True, max_examples=300, deadline=None)
def test_heuristics_follow_their_formulas_and_reward_a_corrected_mistake(reference, cells, name):
    heuristic, (tp, fp, fn, tn) = wb.Heuristic(name), cells
    assert heuristic(*cells) == pytest.approx(reference.formula(heuristic, *cells))
    assert heuristic(tp + 1, fp, fn, tn) >= heuristic(tp, fp + 1, fn, tn)


def test_parameters_reach_from_precision_to_recall():
    assert (
        wb.Heuristic("m-estimate", m=0)(6, 2, 4, 8) == wb.Heuristic("f-measure", beta=0)(6, 2, 4, 8) == 0.75
    )
    assert wb.Heuristic("f-measure", beta=1e5)(6, 2, 4, 8) == pytest.approx(0.6)
    assert wb.Heuristic("m-estimate", m=2)([6, 0], [2, 0], 4, 8).tolist() == pytest.approx([0.7, 1 / 3])


@pytest.mark.parametrize("heuristic", VARIANTS, ids=variant_name)
def test_every_head_has_the_quality_of_the_reference(reference, heuristic):
    rng = np.random.default_rng(0)
    for counting, unknown in [("slides", 0), (None, 0), (None, 0.3)]:
        heuristic = wb.Heuristic(**{**heuristic.get_params(), "counting": counting})
        data = reference.make_data(rng.integers(100), n=9, n_labels=3, weights="real", unknown=unknown)
        covered, is_open = rng.random(9) < 0.5, rng.random((9, 3)) < 0.8
        lattice = wb.head_lattice(data, covered, heuristic, predicts="either", open_labels=is_open)
        heads = [{int(name[1]): value for name, value in head.items()} for head in lattice["head"]]
        weights = is_open * data.weights[:, None]
        expected = [reference.head_quality(heuristic, head, data.Y, covered, weights) for head in heads]
        assert len(set(lattice.index)) == 26
        assert_allclose(lattice["quality"], expected, atol=1e-6)


def failing_searches(heuristic, searches, seed):
    """Return those of the (search, whether lifted) that miss the best head of one random body."""
    rng = np.random.default_rng(seed)
    Y, covered, is_open = random_case(rng)
    lift = [wb.KlnLift(rng.random() / 2), wb.PeakLift(3, 1 + rng.random() / 2)][seed % 2]
    predicts, zeros = ["relevant", "either"][rng.integers(2)], np.zeros(Y.shape[1])
    fixed = {"flipped": zeros, "defaults": zeros, "needs_fresh": rng.random() < 0.5}

    def trace(search, lift):
        arguments = core_arguments(wb.Heads(search, lift), heuristic, Y.shape[1], predicts)
        return CoveringStatistics(Y, np.ones(len(Y)), **fixed, **arguments).trace(covered, is_open)

    qualities = trace("exhaustive", lift)[0]
    return {
        (search, is_lifted)
        for search, is_lifted in (searches if qualities else ())
        if qualities[trace(search, lift if is_lifted else None)[1]][is_lifted]
        < max(pair[is_lifted] for pair in qualities.values()) - 1e-6
    }


def safe_searches(heuristic):
    return {(search, lifted) for search, lifted in PRUNED if search in heuristic.safe_searches(lifted)}


@given(st.sampled_from(VARIANTS), st.integers(0, 10**6))
@settings(derandomize=True, max_examples=500, deadline=None)
def test_safe_searches_find_a_best_head(heuristic, seed):
    assert not failing_searches(heuristic, safe_searches(heuristic), seed)


@pytest.mark.slow
@pytest.mark.parametrize("heuristic", VARIANTS, ids=variant_name)
def test_the_safe_searches_are_exactly_those_without_a_counterexample(heuristic):
    unrefuted, safe = set(PRUNED), safe_searches(heuristic)
    for tried, seed in enumerate([*RARE_COUNTEREXAMPLES, *range(200)]):
        unrefuted -= failing_searches(heuristic, unrefuted, seed)
        if tried > 40 and unrefuted <= safe:
            break
    assert unrefuted == safe


def test_the_slides_confusion_matrix():
    """TP 6, FP 2, FN 2 and TN 6 are the only counts with these four values."""
    for name, expected in {
        "precision": 0.75,
        "recall": 0.75,
        "hamming-accuracy": 0.75,
        "laplace": 0.7,
    }.items():
        lattice = wb.head_lattice(
            SLIDES, SUNNY, wb.Heuristic(name, evaluation="rule-independent"), predicts="either"
        )
        assert lattice.loc["¬play, dontplay", "quality"] == pytest.approx(expected)


def test_the_slides_lattice_under_anti_monotonic_pruning():
    heuristic = wb.Heuristic("hamming-accuracy", evaluation="rule-independent")
    lattice = wb.head_lattice(SLIDES, SUNNY, heuristic, wb.Heads("anti-monotonic"))
    expected = {"dontplay": 0.75, "dontplay, eaticecream": 0.875, "play": 0.5, "play, drinktea": 0.375}
    assert lattice["quality"][list(expected)].to_dict() == expected
    assert lattice.index[lattice["best"]].tolist() == ["dontplay, eaticecream"]
    reordered = wb.head_lattice(SLIDES.iloc[:, [1, 2, 3, 0]], SUNNY, heuristic, wb.Heads("anti-monotonic"))
    pruned = reordered[~reordered["rated"]]
    assert len(pruned) == 3 and pruned["parent"].str.endswith("drinktea").all()


def test_the_slides_lattice_under_decomposability():
    lattice = wb.head_lattice(SLIDES, SUNNY, wb.Heuristic("hamming-accuracy", counting="slides"))
    expected = {"dontplay": 1, "drinktea": 0.5, "play": 0, "dontplay, eaticecream, drinktea": 5 / 6}
    assert lattice["quality"][list(expected)].to_dict() == pytest.approx(expected)
    assert lattice.index[lattice["best"]].tolist() == ["dontplay, eaticecream"]
    assert (lattice["rated"] == (lattice["n_labels"] == 1)).all()


def with_precisions(hits, n):
    return (np.arange(n)[:, None] < hits).astype(int), np.ones(n, dtype=bool)


def test_table_5_3():
    class TableLift(wb.KlnLift):
        def __call__(self, n_labels):
            return np.array([1, 1.07, 1.12])

    heuristic = wb.Heuristic("precision", averaging="label-based")
    lattice = wb.head_lattice(*with_precisions([70, 64, 55], 100), heuristic, wb.Heads(lift=TableLift()))
    assert lattice["lifted"][["y0", "y0, y1", "y0, y1, y2"]].tolist() == pytest.approx([0.7, 0.7169, 0.7056])
    assert lattice.index[lattice["best"]].tolist() == ["y0, y1"]


def test_the_example_of_relaxed_pruning():
    heuristic = wb.Heuristic("precision", averaging="label-based")
    lattice = wb.head_lattice(*with_precisions([2, 2, 1, 0], 3), heuristic, wb.Heads(lift=wb.KlnLift(0.14)))
    assert lattice.index[lattice["best"]].tolist() == ["y0, y1"]
    assert lattice.loc["y0, y1", "lifted"] == pytest.approx(0.733, abs=0.002)  # the thesis rounds the lift
    assert lattice.index[lattice["rated"] & (lattice["n_labels"] > 1)].tolist() == ["y0, y1", "y0, y1, y2"]


def test_the_head_is_the_whole_best_prefix_even_after_a_dip():
    heads, heuristic = (
        wb.Heads(lift=wb.PeakLift(3, 1.3, 0.2)),
        wb.Heuristic("precision", averaging="label-based"),
    )
    lattice = wb.head_lattice(*with_precisions([10, 8, 8, 1], 10), heuristic, heads)
    assert lattice.loc["y0, y1", "lifted"] < lattice.loc["y0", "lifted"]
    assert lattice.index[lattice["best"]].tolist() == ["y0, y1, y2"]


def test_constraints_keep_out_labels_that_only_add_lift():
    case, heuristic = with_precisions([10, 0], 10), wb.Heuristic("precision", averaging="label-based")
    for constraints, best in ((False, "y0, y1"), (True, "y0")):
        lattice = wb.head_lattice(*case, heuristic, wb.Heads(lift=wb.KlnLift(5), constraints=constraints))
        assert lattice.index[lattice["best"]].tolist() == [best]
    assert not wb.head_lattice(*with_precisions([4, 3], 10), heuristic, wb.Heads(constraints=True))[
        "best"
    ].any()


def test_peak_lift_has_no_side_beyond_the_ends():
    assert_allclose(wb.PeakLift(3, 1.4)(5), [1, 1.2, 1.4, 1.2, 1])
    assert_allclose(wb.PeakLift(1, 1.4)(3), [1.4, 1.2, 1])
    assert_allclose(wb.PeakLift(3, 1.4, 2)(3), [1, 1 + 0.4 * 0.5**0.5, 1.4])
    assert_allclose(wb.PeakLift(1, 1.4)(1), [1.4])


def test_example_based_averaging_spans_more_than_one_word(reference):
    rng = np.random.default_rng(0)
    Y, covered, zeros = rng.integers(2, size=(12, 70)), rng.random(12) < 0.5, np.zeros(70)
    heuristic = wb.Heuristic("f-measure", averaging="example-based", evaluation="rule-independent")
    arguments = core_arguments(wb.Heads("relaxed"), heuristic, 70, "relevant")
    statistics = CoveringStatistics(Y, np.ones(12), flipped=zeros, defaults=zeros, **arguments)
    rated, best = statistics.trace(covered, np.ones(Y.shape, dtype=bool))
    assert max(best)[0] >= 64
    assert rated[best][0] == pytest.approx(
        reference.head_quality(heuristic, dict(best), Y, covered, Y * 0 + 1)
    )


def test_the_automatic_search_is_the_fastest_safe_one():
    def search(heads, n_labels=30, **options):
        return choose_search(heads, wb.Heuristic(**options), n_labels, "relevant")

    assert search(wb.Heads(), name="f-measure") == "decomposable"
    assert search(wb.Heads(), evaluation="rule-independent") == "relaxed"
    assert search(wb.Heads(lift=wb.KlnLift()), averaging="label-based") == "relaxed"
    assert search(wb.Heads(), n_labels=5) == "exhaustive"
    assert search(wb.Heads(approximate=True)) == "relaxed"
    with pytest.raises(ValueError, match="only an exhaustive search is safe"):
        search(wb.Heads())
    with pytest.raises(ValueError, match="more than the 20,000 heads"):
        search(wb.Heads("exhaustive"))
