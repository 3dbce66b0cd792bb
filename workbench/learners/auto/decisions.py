"""Chooses, on held-out scores, how to turn probabilities into the predictions that suit each target."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from scipy.special import expit

from workbench import measures
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import distinct_labelsets
from workbench.learners.auto.blend import brier_score
from workbench.learners.auto.candidates import InnerFolds
from workbench.learners.auto.posterior import fit_factors, predictor_for
from workbench.learners.boomer.predictor import Predictor
from workbench.learners.thresholds import tuned_threshold

Target = Literal["hamming_loss", "subset_01_loss", "micro_f1", "example_f1"]
TARGETS: tuple[str, ...] = get_args(Target)
THRESHOLDS = np.arange(2, 29) / 40
LABELSET_SHARES = (0.5, 0.25, 0.75, 0.0, 1.0)
FEW_RIGHT = 0.15  # the share of labelsets below which a lead of the mode may be a few lucky examples
MOST_CELLS = 2**22  # held-out examples times labelsets


@dataclass(frozen=True)
class Decision:
    """How `AutoBoomer` predicts for one target.

    Attributes
    ----------
    predictor : {"marginals", "mode", "f1"}
        As in `Boomer`.
    threshold : float or None
        For "marginals".
    validation_score : float or None
        The target on the held-out examples. All choices were made on them, so it is optimistic.
    """

    predictor: str
    threshold: float | None = None
    validation_score: float | None = None

    def __str__(self) -> str:
        return {
            "marginals": f"each label whose probability is above {self.threshold}",
            "mode": "the most probable known labelset",
            "f1": "the labels of highest expected F1",
        }[self.predictor]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Decision":
        decision = cls(**fields)
        shares = [x for x in (decision.threshold, decision.validation_score) if x is not None]
        known = ("mode", "f1") if decision.threshold is None else ("marginals",)
        if decision.predictor not in known or not all(0 <= share <= 1 for share in shares):
            raise ValueError(f"{fields} is no way to predict")
        return decision


UNTUNED = {target: Decision("marginals", 0.5) for target in TARGETS}


def tune(data: Dataset, folds: InnerFolds, scores: np.ndarray) -> tuple[Predictor, dict[str, Decision]]:
    """Return the predictor over the labelsets of `data`, and a decision for each target.

    Only held-out parts may have missing labels.
    """
    rows = max(100, MOST_CELLS // len(distinct_labelsets(data.Y)[0]) // len(folds.parts))
    by_fold = np.split(scores, np.cumsum([len(held.Y) for _, held in folds.parts[:-1]], dtype=int))
    cases = [
        (training, own[:rows], held.Y[:rows], held.weights[:rows])
        for (training, held), own in zip(folds.parts, by_fold, strict=True)
    ]
    factors = fit_factors(cases)
    scores, Y, weights = (np.concatenate([case[part] for case in cases]) for part in (1, 2, 3))
    # A fold knows only the labelsets of its own training part, as the final model knows only those of `data`.
    parts = [(predictor_for(part, 1, factors), own) for part, own, _, _ in cases]
    joint = np.vstack([predictor.marginals(own) for predictor, own in parts])
    mode, best_f1 = (np.vstack([p.predict(own, method) for p, own in parts]) for method in ("mode", "f1"))
    mixes = {share: share * joint + (1 - share) * expit(scores) for share in LABELSET_SHARES}
    share = min(mixes, key=lambda share: brier_score(mixes[share], Y, weights))
    decisions = _decisions(mixes[share], mode, best_f1, Y, weights)
    return predictor_for(data, share, factors), decisions


def _decisions(
    marginals: np.ndarray, mode: np.ndarray, best_f1: np.ndarray, Y: np.ndarray, weights: np.ndarray
) -> dict[str, Decision]:
    def measure(target: str, predictions: np.ndarray) -> float:
        return measures.get(target)(Y, predictions, sample_weight=weights)

    def cut(target: str, threshold: float) -> Decision:
        return Decision("marginals", threshold, measure(target, marginals > threshold))

    def best_cut(target: str) -> Decision:
        return cut(target, tuned_threshold(measures.get(target), marginals, Y, weights, grid=THRESHOLDS))

    def score(decision: Decision) -> float:
        return decision.validation_score or 0

    by_mode = Decision("mode", None, measure("subset_01_loss", mode))
    by_f1 = Decision("f1", None, measure("example_f1", best_f1))
    return {
        "hamming_loss": cut("hamming_loss", 0.5),
        "subset_01_loss": by_mode
        if prefers_mode(mode, marginals > 0.5, Y, weights)
        else cut("subset_01_loss", 0.5),
        "micro_f1": best_cut("micro_f1"),
        "example_f1": max(by_f1, best_cut("example_f1"), key=score),
    }


def prefers_mode(mode: np.ndarray, by_label: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> bool:
    """Whether the mode gets as many labelsets right. Where few are right, it must lead by two deviations."""
    mode_is_right, other_is_right = (((said == Y) | np.isnan(Y)).all(axis=1) for said in (mode, by_label))
    lead = weights[mode_is_right].sum() - weights[other_is_right].sum()
    if np.average(mode_is_right, weights=weights) >= FEW_RIGHT:
        return bool(lead >= 0)
    return bool(lead > 2 * np.sqrt(weights[mode_is_right != other_is_right].sum()))
