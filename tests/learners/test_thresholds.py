import numpy as np
import pytest

from workbench import measures
from workbench.learners.thresholds import cardinality_threshold, label_thresholds, tuned_threshold

_rng = np.random.default_rng(0)
TRUTH = _rng.random((60, 4)) < [0.5, 0.3, 0.2, 0.03]
SCORES = (TRUTH + _rng.normal(size=(60, 4)) + [0, 2, -1, 0]).round(1)
Y = np.where(_rng.random(TRUTH.shape) < 0.1, np.nan, TRUTH)
WEIGHTS = _rng.uniform(0.2, 5, 60)
ALL_CUTS = np.arange(-6, 8, 0.1) + 0.05


def quality(name, thresholds):
    measure = measures.get(name)
    return measure(Y, thresholds < SCORES, sample_weight=WEIGHTS) * (-1 if measure.lower_is_better else 1)


def test_the_cardinality_threshold_predicts_as_many_labels_as_are_relevant():
    scores, Y = np.array([[0.5, 0.3, 0.2], [0.2, 0.7, 0.1]]), np.array([[1, 1, 0], [0, 1, 0]])
    assert cardinality_threshold(scores, Y, np.ones(2)) == pytest.approx(0.25)
    assert cardinality_threshold(scores, Y * 0, np.ones(2)) > 0.7
    assert cardinality_threshold(scores, np.array([[0, 0, 0], [1, 1, 0]]), np.array([1, 9])) < 0.2
    holed = np.array([[np.nan, 1, 0], [0, np.nan, 0]])
    assert cardinality_threshold(scores, holed, np.ones(2)) == pytest.approx(0.25)


@pytest.mark.parametrize("name", [measure.name for measure in measures.MAIN])
def test_no_threshold_beats_the_tuned_one(name):
    tuned = tuned_threshold(measures.get(name), SCORES, Y, WEIGHTS)
    assert quality(name, tuned) == pytest.approx(max(quality(name, cut) for cut in ALL_CUTS))


def test_the_usual_threshold_stays_if_none_is_better():
    assert tuned_threshold(measures.micro_f1, 0.9 * TRUTH, Y, WEIGHTS) == 0.5


@pytest.mark.parametrize(("name", "settled"), [("macro_f1", [0, 1, 2]), ("micro_f1", [2])])
def test_thresholds_per_label_serve_the_whole_measure(name, settled):
    shared = tuned_threshold(measures.get(name), SCORES, Y, WEIGHTS)
    thresholds = label_thresholds(measures.get(name), SCORES, Y, WEIGHTS, shared)
    assert quality(name, thresholds) > quality(name, shared) + 0.03
    assert thresholds[3] == shared  # too rare to tune
    for label in settled:
        others = (np.where(np.arange(4) == label, cut, thresholds) for cut in ALL_CUTS)
        assert quality(name, thresholds) == pytest.approx(max(quality(name, other) for other in others))
