"""Turns a boosted model's scores into probabilities and predictions (section 6.5)."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.isotonic import IsotonicRegression

from workbench._core.boosting.gradients import SurrogateLoss
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import count_units
from workbench.learners.boomer import labelsets as sets
from workbench.rules.storage import numbers, whole_numbers

TINY = 1e-300  # stands in for a probability of zero
FAR, BISECTIONS = 2.0**128, 256  # beyond any sum of scores; enough halvings to reach neighbouring floats

Curve = tuple[np.ndarray, np.ndarray]  # the knots of a rising, piecewise linear function


@dataclass(frozen=True, eq=False)
class Predictor:
    """What a boosted model needs to predict, besides its rules.

    A known labelset has a probability proportional to exp(its offset + sharpness * its labels' log-odds).
    A label's probability is `labelset_share` of what follows from these, and for the rest its own score's.
    """

    loss_name: str
    labelsets: np.ndarray
    offsets: np.ndarray
    sharpness: float
    labelset_share: float
    label_curves: list[Curve] = field(default_factory=list)  # calibration; one per label, or none
    labelset_curves: list[Curve] = field(default_factory=list)  # one for all labelsets, or none
    n_completed: int = 0  # training rows whose labelset was guessed, because labels were missing

    @classmethod
    def for_loss(cls, loss_name: str, labelsets: np.ndarray, n_completed: int = 0) -> "Predictor":
        """Return the thesis's predictor, which treats all known labelsets alike."""
        share = 0.0 if SurrogateLoss(loss_name).is_decomposable else 1.0
        return cls(loss_name, labelsets, np.zeros(len(labelsets)), 1.0, share, n_completed=n_completed)

    @property
    def loss(self) -> SurrogateLoss:
        return SurrogateLoss(self.loss_name)

    def predict(
        self, scores: np.ndarray, method: str, threshold: float | None = 0.5, probabilities: str = "auto"
    ) -> np.ndarray:
        """Predict as `Boomer`'s parameters `predictor`, `threshold` and `probabilities` say."""
        method = self._method(method)
        if method == "label-wise":
            predictions = scores > 0
        elif method == "labelset":
            predictions = sets.closest_labelsets(scores, self.labelsets, self.loss)
        elif method == "marginals":
            predictions = self.marginals(scores, probabilities) > threshold
        elif method == "mode":
            predictions = self._from_joint(lambda joint, known: known[joint.argmax(axis=1)], scores)
        else:
            predictions = self._from_joint(sets.maximise_f1, scores)
        return predictions.astype(np.int64)

    def marginals(self, scores: np.ndarray, method: str = "auto") -> np.ndarray:
        """Return each label's probability, from its own score and from those of the labelsets."""
        share = self._share(method)
        probabilities = (1 - share) * expit(self.loss.log_odds(scores))
        if share:
            probabilities += share * self._from_joint(sets.marginals, scores)
        for label, curve in enumerate(self.label_curves):
            probabilities[:, label] = np.interp(probabilities[:, label], *curve)
        return probabilities

    def joint(self, scores: np.ndarray) -> np.ndarray:
        """Return the probability of each known labelset."""
        sums = sets.labelset_sums(self.loss.log_odds(scores), self.labelsets)
        probabilities = softmax(self.sharpness * sums + self.offsets, axis=1)
        for curve in self.labelset_curves:
            probabilities = np.interp(probabilities, *curve)
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def cuts(self, method: str, threshold: float | None, probabilities: str) -> list[float] | None:
        """Return the score above which `predict` gives each label; None if other labels have a say in it."""
        n_labels = self.labelsets.shape[1]
        if (method := self._method(method)) == "label-wise":
            return [0.0] * n_labels
        if method != "marginals" or self._share(probabilities):
            return None
        low, high = np.full((1, n_labels), -FAR), np.full((1, n_labels), FAR)
        for _ in range(BISECTIONS):
            is_above = self.predict(middle := (low + high) / 2, method, threshold, probabilities)
            low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
        return low[0].tolist()

    def to_plain(self, method: str, threshold: float | None, probabilities: str) -> dict[str, Any]:
        """Return what exported Python needs to do as `predict` does."""
        return {
            "method": self._method(method),
            "threshold": threshold and float(threshold),
            "loss": self.loss_name,
            "share": float(self._share(probabilities)),
            "sharpness": float(self.sharpness),
            "labelsets": [np.flatnonzero(labelset).tolist() for labelset in self.labelsets],
            "offsets": self.offsets.tolist(),
            "label_curves": [(x.tolist(), y.tolist()) for x, y in self.label_curves],
            "labelset_curves": [(x.tolist(), y.tolist()) for x, y in self.labelset_curves],
        }

    def _method(self, method: str) -> str:
        return method if method != "auto" else "label-wise" if self.loss.is_decomposable else "labelset"

    def _share(self, probabilities: str) -> float:
        return {"label-wise": 0, "labelsets": 1, "auto": self.labelset_share}[probabilities]

    def _from_joint(self, function: Callable[..., np.ndarray], scores: np.ndarray) -> np.ndarray:
        return sets.in_chunks(
            lambda chunk: function(self.joint(chunk), self.labelsets), scores, len(self.labelsets)
        )

    def calibrated(self, scores: np.ndarray, held: Dataset, what: str, probabilities: str) -> "Predictor":
        """Fit isotonic curves on held-out examples, for the "labels", the "labelsets" or "both"."""
        result, Y, weights = replace(self, label_curves=[], labelset_curves=[]), held.Y, held.weights
        n_groups = None if held.groups is None else count_units(held)
        if what != "labels":
            some = slice(None, None, 1 + len(Y) * len(self.labelsets) // sets.CHUNK_CELLS)
            joint = result.joint(scores[some])
            # An incomplete row is shared among the labelsets that agree with it, by their probabilities.
            truth = sets.matches(self.labelsets, Y[some]) * np.maximum(joint, TINY)
            truth /= np.maximum(truth.sum(axis=1, keepdims=True), TINY)
            pair_weights = np.repeat(weights[some], len(self.labelsets))
            curve = _isotonic(joint.ravel(), truth.ravel(), pair_weights)
            result = replace(result, labelset_curves=[curve])
        if what != "labelsets":
            raw = result.marginals(scores, probabilities)
            result = replace(
                result,
                label_curves=[_isotonic(p, y, weights, n_groups) for p, y in zip(raw.T, Y.T, strict=True)],
            )
        return result

    def to_json(self) -> dict[str, Any]:
        return {
            "loss": self.loss_name,
            "labelset_sizes": self.labelsets.sum(axis=1).tolist(),
            "labelset_members": np.nonzero(self.labelsets)[1].tolist(),
            "offsets": self.offsets.tolist(),
            "factors": [self.sharpness, self.labelset_share],
            "label_curves": [{"x": x.tolist(), "y": y.tolist()} for x, y in self.label_curves],
            "labelset_curves": [{"x": x.tolist(), "y": y.tolist()} for x, y in self.labelset_curves],
            "completed": [self.n_completed],
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any], n_labels: int) -> "Predictor":
        sizes = whole_numbers(fields, "labelset_sizes", below=n_labels + 1)
        if not 0 < len(sizes) * n_labels <= 2**31:
            raise ValueError(f"it cannot hold {len(sizes):,} labelsets")
        members = whole_numbers(fields, "labelset_members", sizes.sum(), below=n_labels)
        labelsets = np.zeros((len(sizes), n_labels), dtype=np.int8)
        labelsets[np.repeat(np.arange(len(sizes)), sizes), members] = 1
        curves = _curves(fields["label_curves"], n_labels), _curves(fields["labelset_curves"], 1)
        SurrogateLoss(fields["loss"])
        sharpness, share = numbers(fields, "factors", 2).tolist()
        if not (0 <= sharpness <= 1e6 and 0 <= share <= 1):
            raise ValueError("its 'factors' are out of range")
        offsets = numbers(fields, "offsets", len(sizes))
        n_completed = int(whole_numbers({"completed": [0]} | fields, "completed", 1)[0])
        return cls(fields["loss"], labelsets, offsets, sharpness, share, *curves, n_completed)


def _isotonic(
    probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray, n_groups: int | None = None
) -> Curve:
    if not (is_known := ~np.isnan(truth)).any():
        return np.array([0.0, 1.0]), np.array([TINY, 1.0])
    probabilities, truth, weights = probabilities[is_known], truth[is_known], weights[is_known]
    n_groups = n_groups and min(n_groups, len(truth))
    n, weights = n_groups or len(truth), weights / weights.mean()
    if n_groups:
        # One group can fill an end of the curve with certainty, so an average one is imagined beside it.
        probabilities = np.append(probabilities, [probabilities.min(), probabilities.max()])
        truth = np.append(truth, [np.average(truth, weights=weights)] * 2)
        weights = np.append(weights, [len(weights) / n_groups] * 2)
    fitted = IsotonicRegression().fit(probabilities, truth.astype(np.float64), weights)
    x, y = fitted.X_thresholds_, fitted.y_thresholds_
    # One imagined example that confirms the raw probability keeps the curve off 0 and 1, and rising.
    grid = np.union1d(x, [0, 1])
    return grid, np.maximum((n * np.interp(grid, x, y) + grid) / (n + 1), 1e-12)


def _curves(stored: list[Any], size: int) -> list[Curve]:
    curves = [(numbers(curve, "x"), numbers(curve, "y", len(curve["x"]))) for curve in stored]
    are_valid = all(len(x) and (np.diff(x) > 0).all() and (y > 0).all() and (y <= 1).all() for x, y in curves)
    if len(curves) not in (0, size) or not are_valid:
        raise ValueError("its calibration curves are inconsistent")
    return curves
