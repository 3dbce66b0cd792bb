"""MEKA's measures, under its names and with its conventions for ties and for 0/0."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, roc_auc_score

from workbench import measures
from workbench.measures import Measure, Outcome
from workbench.measures.outcome import defined_mean, ratio


def _row_mean(values: np.ndarray, outcome: Outcome, weights: np.ndarray) -> float:
    return defined_mean(values, weights * outcome.known.any(axis=1))


def _complement(measure: Measure, outcome: Outcome, weights: np.ndarray) -> float:
    return 1 - measure.formula(outcome, weights)


def _hamming_loss(outcome: Outcome, weights: np.ndarray) -> float:
    _, fp, fn, cells = outcome.per_example
    return defined_mean(ratio(fp + fn, cells), weights)


def _harmonic(outcome: Outcome, weights: np.ndarray) -> float:
    tp, fp, fn, cells = outcome.per_example
    hits, rejections = ratio(tp, tp + fn), 1 - ratio(fp, cells - tp - fn)
    means = ratio(2 * hits * rejections, hits + rejections, otherwise=0.0)
    return defined_mean(np.where(np.isnan(hits + rejections), np.nan, means), weights)


def _one_error(outcome: Outcome, weights: np.ndarray) -> float:
    top = np.where(outcome.known, outcome.scores, -np.inf).argmax(axis=1)
    return _row_mean(1.0 - outcome.relevant[np.arange(len(top)), top], outcome, weights)


def _rank_loss(outcome: Outcome, weights: np.ndarray) -> float:
    losses = np.zeros(len(weights))
    for row, known in enumerate(outcome.known):
        ascending = outcome.relevant[row, known][_weka_order(outcome.scores[row, known].tolist())]
        if pairs := ascending.sum() * (~ascending).sum():
            losses[row] = ascending.cumsum()[~ascending].sum() / pairs
    return _row_mean(losses, outcome, weights)


def _weka_order(values: list[float]) -> list[int]:
    """Sort by median-of-three quicksort, as Weka does: where it leaves ties decides MEKA's rank loss."""
    order = list(range(len(values)))

    def swap(a: int, b: int) -> None:
        order[a], order[b] = order[b], order[a]

    ranges = [(0, len(values) - 1)]
    while ranges:
        low, high = ranges.pop()
        if high <= low:
            continue
        middle = (low + high) // 2
        for a, b in ((low, middle), (low, high), (middle, high)):
            if values[order[a]] > values[order[b]]:
                swap(a, b)
        if high - low < 3:
            continue
        pivot, left, right = values[order[middle]], low, high - 1
        swap(middle, high - 1)
        while left < right:
            left = next(i for i in range(left + 1, high + 1) if values[order[i]] >= pivot)
            right = next(i for i in range(right - 1, low - 1, -1) if values[order[i]] <= pivot)
            swap(left, right if left < right else high - 1)
        ranges += [(low, left - 1), (left + 1, high)]
    return order


def _average_precision(outcome: Outcome, weights: np.ndarray) -> float:
    def at_least_as_high(among: np.ndarray) -> np.ndarray:
        return rankdata(np.where(among, -outcome.scores, np.inf), "max", axis=1)

    precisions = outcome.relevant * at_least_as_high(outcome.relevant) / at_least_as_high(outcome.known)
    return _row_mean(ratio(precisions.sum(axis=1), outcome.relevant.sum(axis=1), 1.0), outcome, weights)


def _log_loss(axis: int, outcome: Outcome, weights: np.ndarray) -> float:
    """Cap each cell at the log of the number of rows (axis 0) or labels (1)."""
    truth, scores = outcome.relevant, outcome.scores
    with np.errstate(divide="ignore", invalid="ignore"):
        losses = -(truth * np.log(scores) + ~truth * np.log(1 - scores))
    # MEKA counts an undefined loss as none; that covers exact hits, and RAkEL's vote counts above 1.
    losses = np.nan_to_num(np.minimum(losses, np.log(truth.shape[axis]))) * outcome.known
    return defined_mean(losses.mean(axis=1), weights)


def _macro_area(roc: bool, outcome: Outcome, weights: np.ndarray) -> float:
    areas = []
    for truth, scores, known in zip(outcome.relevant.T, outcome.scores.T, outcome.known.T, strict=True):
        if not known.any():
            continue
        if not truth.any() or (roc and truth[known].all()):
            return np.nan
        area = roc_auc_score if roc else average_precision_score
        areas.append(area(truth[known], scores[known], sample_weight=weights[known]))
    return float(np.mean(areas)) if areas else np.nan


def _levenshtein(outcome: Outcome, weights: np.ndarray) -> float:
    truth, predicted = outcome.relevant, outcome.predicted & outcome.known
    steps = np.arange(truth.shape[1] + 1)
    distances = np.tile(steps, (len(truth), 1))  # from the labels so far to each prefix of the prediction
    for label in range(truth.shape[1]):
        replaced = distances[:, :-1] + (predicted != truth[:, [label]])
        distances += 1
        np.minimum(distances[:, 1:], replaced, out=distances[:, 1:])
        distances = np.minimum.accumulate(distances - steps, axis=1) + steps
    return _row_mean(distances[:, -1] / truth.shape[1], outcome, weights)


def _named(name: str, measure: Measure) -> Measure:
    return replace(measure, name=name, title=name)


def _opposite(name: str, measure: Measure) -> Measure:
    return Measure(name, name, not measure.lower_is_better, partial(_complement, measure))


def _new(name: str, lower_is_better: bool, formula: Any, *details: Any) -> Measure:
    return Measure(name, name, lower_is_better, formula, *details)


_HAMMING = _new("Hamming loss", True, _hamming_loss)
MEKA_MEASURES: dict[str, Measure] = {
    measure.name: measure
    for measure in (
        _named("Accuracy", measures.example_jaccard),
        _named("Jaccard index", measures.example_jaccard),
        _opposite("Hamming score", _HAMMING),
        _opposite("Exact match", measures.subset_01_loss),
        _opposite("Jaccard distance", measures.example_jaccard),
        _HAMMING,
        _named("ZeroOne loss", measures.subset_01_loss),
        _new("Harmonic score", False, _harmonic),
        _new("One error", True, _one_error, "scores"),
        _new("Rank loss", True, _rank_loss, "scores"),
        _new("Avg precision", False, _average_precision, "scores"),
        _new("Log Loss (lim. L)", True, partial(_log_loss, 1), "probabilities", False),
        _new("Log Loss (lim. D)", True, partial(_log_loss, 0), "probabilities", False),
        _named("Micro Precision", measures.precision("micro", empty=0)),
        _named("Micro Recall", measures.recall("micro", empty=0)),
        _named("Macro Precision", measures.precision("macro", empty=0)),
        _named("Macro Recall", measures.recall("macro", empty=0)),
        _named("F1 (micro averaged)", measures.f_beta(1, "micro", empty=0)),
        _named("F1 (macro averaged by example)", measures.f_beta(1, "example", empty=0)),
        _named("F1 (macro averaged by label)", measures.f_beta(1, "macro", empty=0)),
        _new("AUPRC (macro averaged)", False, partial(_macro_area, False), "scores"),
        _new("AUROC (macro averaged)", False, partial(_macro_area, True), "scores"),
        _new("Levenshtein distance", True, _levenshtein),
    )
}


def meka_scores(Y: Any, P: Any, scores: Any = None) -> pd.Series:
    """Return MEKA's measures by name, as it prints them for these true labels, predictions and scores.

    Without scores, the measures that need them are left out.
    """
    outcome = Outcome(Y, P, scores)
    usable = [m for m in MEKA_MEASURES.values() if m.needs == "predictions" or scores is not None]
    return pd.Series({measure.name: measure.of(outcome) for measure in usable})
