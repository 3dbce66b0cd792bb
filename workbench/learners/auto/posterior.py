"""Probabilities of labelsets and labels, from blended log-odds and from how common each labelset is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from workbench.data.dataset import Dataset
from workbench.learners.boomer import labelsets as sets
from workbench.learners.boomer.predictor import Predictor
from workbench.rules.storage import numbers

# The factors of the scores, and of a labelset's log count, size and log-odds under independent labels.
USUAL_FACTORS = np.array([1.0, 0.5, 0.0, -0.4])
UNUSUAL_PENALTY = 5.0  # in units of summed log loss


@dataclass(frozen=True, eq=False)
class Posterior:
    """A known labelset has a probability proportional to exp(offset + sharpness * its labels' scores).

    A label's probability is `labelset_share` of what follows from these, and for the rest its own score's.
    """

    labelsets: np.ndarray
    offsets: np.ndarray
    sharpness: float
    labelset_share: float = 0.5

    @classmethod
    def of(cls, data: Dataset, factors: np.ndarray = USUAL_FACTORS) -> "Posterior":
        labelsets, traits = _traits(data)
        return cls(labelsets, np.einsum("t,tc->c", factors[1:], traits), float(factors[0]))

    def joint(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness * _summed(scores, self.labelsets) + self.offsets, axis=1)

    def marginals(self, scores: np.ndarray) -> np.ndarray:
        share = self.labelset_share
        return (1 - share) * expit(scores) + (share * self._derive(sets.marginals, scores) if share else 0)

    def mode(self, scores: np.ndarray) -> np.ndarray:
        return self._derive(lambda joint, known: known[joint.argmax(axis=1)], scores)

    def best_f1(self, scores: np.ndarray) -> np.ndarray:
        return self._derive(sets.maximise_f1, scores)

    def _derive(self, function: Callable[..., np.ndarray], scores: np.ndarray) -> np.ndarray:
        return sets.in_chunks(lambda s: function(self.joint(s), self.labelsets), scores, len(self.labelsets))

    def to_json(self) -> dict[str, Any]:
        return {
            **Predictor("label-wise", self.labelsets).to_json(),
            "offsets": self.offsets.tolist(),
            "factors": [self.sharpness, self.labelset_share],
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any], n_labels: int) -> "Posterior":
        labelsets = Predictor.from_json(fields, n_labels).labelsets
        sharpness, share = numbers(fields, "factors", 2).tolist()
        if not (0 <= sharpness <= 1e6 and 0 <= share <= 1):
            raise ValueError("its 'factors' are out of range")
        return cls(labelsets, numbers(fields, "offsets", len(labelsets)), sharpness, share)


def fit_factors(folds: list[tuple[Dataset, np.ndarray, np.ndarray, np.ndarray]]) -> np.ndarray:
    """Return the factors of greatest likelihood, given training parts and held-out scores, Y and weights."""
    cases = []
    for training, scores, Y, weights in folds:
        labelsets, traits = _traits(training)
        which = sets.distinct_labelsets(np.vstack([labelsets, Y]))[1]
        rows, truth = np.nonzero(which[len(labelsets) :, None] == which[: len(labelsets)])
        cases.append((_summed(scores[rows], labelsets), traits, truth, weights[rows]))

    def objective(factors: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = UNUSUAL_PENALTY * (factors - USUAL_FACTORS)
        loss = (gradient * (factors - USUAL_FACTORS)).sum() / 2
        for sums, traits, truth, weights in cases:
            logs = log_softmax(factors[0] * sums + np.einsum("t,tc->c", factors[1:], traits), axis=1)
            at_truth = np.arange(len(truth)), truth
            loss -= (weights * logs[at_truth]).sum()
            residuals = np.exp(logs)
            residuals[at_truth] -= 1
            residuals *= weights[:, None]
            gradient += [(residuals * sums).sum(), *(traits * residuals.sum(axis=0)).sum(axis=1)]
        return loss, gradient

    bounds = [(0.1, 10), (0, 2), (None, None), (None, None)]
    return minimize(
        objective, USUAL_FACTORS, jac=True, bounds=bounds, options={"maxiter": 25, "ftol": 1e-6}
    ).x


def _summed(scores: np.ndarray, labelsets: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray((sparse.csr_array(labelsets.astype(np.float64)) @ scores.T).T)


def _traits(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the labelsets, and a row for each trait that their offsets depend on."""
    labelsets, which = sets.distinct_labelsets(data.Y)
    counts = np.bincount(which, data.weights)
    relevant, irrelevant = (np.einsum("c,ck->k", counts, side) + 0.5 for side in (labelsets, 1 - labelsets))
    independent = _summed(np.log(relevant / irrelevant)[None], labelsets)[0]
    return labelsets, np.array([np.log(np.maximum(counts, 1e-30)), labelsets.sum(axis=1), independent])
