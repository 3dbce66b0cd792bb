"""Dependence-aware losses (section 6.6): ordered weighted averages of an example's errors.

The first weight, v(1) - v((K-1)/K), goes to the *largest* error, so that an example with c of K labels
right loses 1 - v(c/K). As printed, (6.33) sorts the other way and does not approach the subset 0/1 loss.
"""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from workbench.measures.outcome import Outcome

# Maps a number of labels m to v(0/m), v(1/m), ..., v(m/m).
Capacity = Callable[[int], np.ndarray]
# Maps a number of known labels to those examples' share of the mean errors, largest first.
ErrorProfile = dict[int, np.ndarray]
On = Literal["predictions", "probabilities"]


def polynomial_loss(Y: Any, P: Any, alpha: float, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the polynomial loss (6.35) of 0/1 predictions or probabilities `P`.

    `alpha=1` gives the Hamming loss, and a growing `alpha` approaches the subset 0/1 loss.

    >>> polynomial_loss([[1, 0, 0, 1]], [[1, 0, 0, 0]], alpha=2)
    0.4375
    """
    outcome = Outcome(Y, scores=P)
    return loss(polynomial_capacity(alpha), "probabilities", outcome, outcome.weights(sample_weight))


def binomial_loss(Y: Any, P: Any, k: int, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the binomial loss (6.36) of 0/1 predictions or probabilities `P`.

    For predictions it is the share of subsets of `k` labels that hold a mistake: the Hamming loss at
    `k=1`, and the subset 0/1 loss when `k` is the number of labels.
    """
    outcome = Outcome(Y, scores=P)
    return binomial(k, "probabilities", outcome, outcome.weights(sample_weight))


def owa_loss(
    Y: Any, P: Any, weights: ArrayLike | Callable[[float], float], *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the general OWA loss (6.33) of 0/1 predictions or probabilities `P`.

    Parameters
    ----------
    weights : array-like of shape (n_labels,), or callable
        Weights that sum to 1, the first for an example's largest error. Or the function v of (6.34), which
        rises from v(0) = 0 to v(1) = 1.
    """
    outcome = Outcome(Y, scores=P)
    v = weights if callable(weights) else _interpolated(weights, outcome.known.shape[1])
    return loss(partial(_sampled, v), "probabilities", outcome, outcome.weights(sample_weight))


def polynomial_capacity(alpha: float) -> Capacity:
    if not (isinstance(alpha, Real) and alpha >= 1):
        raise ValueError(f"alpha must be a number of at least 1, not {alpha!r}.")
    return partial(_power, float(alpha))


def binomial_capacity(k: float, n_labels: float = np.inf) -> Capacity:
    if not (isinstance(k, Real) and 1 <= k <= n_labels and float(k).is_integer()):
        limit = "the number of labels" + (f" ({n_labels})" if np.isfinite(n_labels) else "")
        raise ValueError(f"k must be a whole number from 1 to {limit}, not {k!r}.")
    return partial(_subsets_right, int(k))


def check_on(on: On) -> None:
    if on not in ("predictions", "probabilities"):
        raise ValueError(f"on must be 'predictions' or 'probabilities', not {on!r}.")


def binomial(k: int, on: On, outcome: Outcome, weights: np.ndarray) -> float:
    return loss(binomial_capacity(k, outcome.known.shape[1]), on, outcome, weights)


def loss(capacity: Capacity, on: On, outcome: Outcome, weights: np.ndarray) -> float:
    return float(profile_losses([error_profile(outcome, on, weights)], [capacity])[0, 0])


def error_profile(outcome: Outcome, on: On, weights: np.ndarray) -> ErrorProfile:
    """Reduce an outcome to all that any OWA loss needs: it is linear in the sorted errors."""
    said = outcome.predicted if on == "predictions" else outcome.probabilities
    errors = np.where(outcome.relevant, 1.0 - said, said)  # 0 where the truth is missing, so sorted last
    errors.sort(axis=1)
    n_known = outcome.n_known.astype(int)
    weights = weights * (n_known > 0)
    total = weights.sum()
    return {
        int(m): (weights[n_known == m] @ errors[n_known == m, -m:])[::-1] / total
        for m in np.unique(n_known[weights > 0])
    }


def profile_losses(profiles: list[ErrorProfile], capacities: list[Capacity]) -> np.ndarray:
    """Return the losses with a row per profile and a column per capacity."""
    losses = np.array([np.full(len(capacities), 0.0 if profile else np.nan) for profile in profiles])
    for m in sorted({m for profile in profiles for m in profile}):
        steps = np.diff(np.reshape([capacity(m) for capacity in capacities], (-1, m + 1)))[:, ::-1]
        for row, profile in zip(losses, profiles, strict=True):
            if m in profile:
                row += (steps * profile[m]).sum(axis=1)
    return np.minimum(losses, 1)


def _power(alpha: float, m: int) -> np.ndarray:
    return (np.arange(m + 1) / m) ** alpha


def _subsets_right(k: int, m: int) -> np.ndarray:
    # C(x-1, k) / C(x, k) = (x-k) / x. Going down from v(1) = 1, no factor exceeds 1 and nothing overflows.
    x = np.arange(m, 0, -1)
    return np.append(np.cumprod(np.maximum(x - min(k, m), 0) / x)[::-1], 1.0)


def _sampled(v: Callable[[float], float], m: int) -> np.ndarray:
    values = np.array([v(x / m) for x in range(m + 1)], dtype=np.float64)
    if not (np.allclose(values[[0, -1]], [0, 1]) and (np.diff(values) >= -1e-12).all()):
        raise ValueError("The function v must rise from v(0) = 0 to v(1) = 1.")
    return values


def _interpolated(weights: ArrayLike, n_labels: int) -> Callable[[float], float]:
    """Turn weights into their function v, which also serves examples with fewer known labels."""
    values = np.asarray(weights, dtype=np.float64)
    if values.shape != (n_labels,) or (values < 0).any() or not np.isclose(values.sum(), 1):
        raise ValueError(f"weights must be {n_labels} numbers, none negative, that sum to 1.")
    return partial(np.interp, xp=np.linspace(0, 1, n_labels + 1), fp=np.append(0, values[::-1].cumsum()))
