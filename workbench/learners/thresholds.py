"""Choosing where scores are cut into predictions. A label is predicted if its score is above the cut.

Y may have missing labels, and `weights` has one value per example.
"""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter1d

from workbench.common.cancelling import raise_if_cancelled
from workbench.measures import Measure, Outcome

MOST_CUTS = 200  # that are tried for one threshold
MOST_JOINT_CUTS = 20  # for each label, where every trial has to measure all labels
FEWEST_RELEVANT = 5  # examples; a threshold tuned on fewer would fit their noise


def cardinality_threshold(scores: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> float:
    """Return the cut above which there are about as many labels as are relevant."""
    rows, labels = np.nonzero(~np.isnan(Y))
    values, positions = np.unique(scores[rows, labels], return_inverse=True)
    mass = np.bincount(positions, weights[rows])
    above = mass.sum() - np.append(0, mass.cumsum())
    return float(_gaps(values)[abs(above - weights @ (Y == 1).sum(axis=1)).argmin()])


def tuned_threshold(
    measure: Measure,
    scores: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray,
    usual: float = 0.5,
    grid: np.ndarray | None = None,
) -> float:
    """Return the cut that is best for the measure; of equally good ones, that nearest to the usual one.

    With an evenly spaced `grid` of cuts, the curve over it is smoothed, since its raw peak is mostly noise.
    """
    cuts = _cuts(scores, Y, usual, MOST_CUTS) if grid is None else grid
    curve = _curve(measure, lambda cut: scores > cut, cuts, Y, weights)
    return _peak(curve if grid is None else gaussian_filter1d(curve, 2, mode="nearest"), cuts, usual)


def label_thresholds(
    measure: Measure, scores: np.ndarray, Y: np.ndarray, weights: np.ndarray, shared: float
) -> np.ndarray:
    """Start from a cut that all labels share, and tune that of each in turn, unless it is too rare."""
    thresholds, predictions = np.full(Y.shape[1], shared), scores > shared
    is_mean_of_labels = measure.name == "hamming_loss" or measure.name.startswith("macro_")
    for label in np.flatnonzero((Y == 1).sum(axis=0) >= FEWEST_RELEVANT).tolist():
        own_scores, own_truth = scores[:, [label]], Y[:, [label]]

        def with_cut(cut: float, label: int = label) -> np.ndarray:
            predictions[:, label] = scores[:, label] > cut
            return predictions

        if is_mean_of_labels:
            thresholds[label] = tuned_threshold(measure, own_scores, own_truth, weights, shared)
        else:
            cuts = _cuts(own_scores, own_truth, shared, MOST_JOINT_CUTS)
            thresholds[label] = _peak(_curve(measure, with_cut, cuts, Y, weights), cuts, shared)
            with_cut(thresholds[label])
    return thresholds


def top_labels(scores: np.ndarray, cardinality: float) -> np.ndarray:
    """Mark each example's best labels, as many as a training example has on average.

    Labels that tie for the last of these places are all in, unless no label ranks below them.
    """
    if np.isin(scores, (0, 1)).all():  # the method has decided already, as ARAM does with -K
        return scores == 1
    count = min(max(1, round(cardinality)), scores.shape[1])
    ascending = np.sort(scores, axis=1)
    return (scores >= ascending[:, [-count]]) & (scores > ascending[:, [0]])


def _gaps(values: np.ndarray) -> np.ndarray:
    """Return a cut below each of these sorted, distinct values, and one above the last."""
    edges = np.concatenate([values[:1] - 1, values, values[-1:] + 1])
    return edges[:-1] / 2 + edges[1:] / 2


def _cuts(scores: np.ndarray, Y: np.ndarray, usual: float, most: int) -> np.ndarray:
    """Return cuts worth trying. Passing only irrelevant labels never helps, so each lies below a relevant."""
    values, relevant = np.unique(scores[~np.isnan(Y)]), np.unique(scores[Y == 1])
    places = np.append(np.searchsorted(values, relevant), len(values))
    spread = np.unique(np.linspace(0, len(places) - 1, most).round().astype(int))
    return np.append(_gaps(values)[places[spread]], usual)


def _curve(
    measure: Measure,
    predicted: Callable[[float], np.ndarray],
    cuts: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Return the measure at each cut, with the sign that makes higher better."""
    curve = np.empty(len(cuts))
    for position, cut in enumerate(cuts):
        raise_if_cancelled()
        curve[position] = measure.of(Outcome(Y, predicted(cut)), weights)
    return -curve if measure.lower_is_better else curve


def _peak(curve: np.ndarray, cuts: np.ndarray, usual: float) -> float:
    curve = np.nan_to_num(curve.round(9), nan=-np.inf)
    best = cuts[curve == curve.max()]
    return float(best[np.abs(best - usual).argmin()])
