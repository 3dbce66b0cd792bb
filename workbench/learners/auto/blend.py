"""Weighs additive models by their held-out scores, and sums them into one list of rules."""

from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from workbench._core.features.coded import CONDITION
from workbench.rules import RuleSet
from workbench.rules.building import build_rules

# Penalties in units of summed log loss, so they matter on small data only.
UNEQUAL_PENALTY = 50.0
SCALE_PENALTY = 2.0
LEAST_SHARE = 0.05  # a smaller part of the blend is not worth its rules
LEAST_WEIGHT = 1e-3


def blend_weights(scores: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the factor for each model's log-odds that gives the sum its least log loss; some may be 0."""
    factors = _fit(scores, Y, weights)
    is_kept = factors >= LEAST_SHARE * factors.sum()
    if not is_kept.all():
        factors[~is_kept], factors[is_kept] = 0, _fit(scores[is_kept], Y, weights)
    return factors


def blended(scores: np.ndarray, factors: np.ndarray) -> np.ndarray:
    return np.einsum("m,mnk->nk", factors, scores)  # not BLAS, whose sums may depend on its threads


def known_cells(Y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a weight per example and label, which is 0 where the label is missing, and Y with 0 there."""
    return weights[:, None] * ~np.isnan(Y), np.nan_to_num(Y)


def brier_score(probabilities: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> float:
    weights, Y = known_cells(Y, weights)
    return float(np.average((probabilities - Y) ** 2, weights=weights))


def _fit(scores: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights, Y = known_cells(Y, weights)

    def objective(factors: np.ndarray) -> tuple[float, np.ndarray]:
        total, spread, excess = blended(scores, factors), factors - factors.mean(), factors.sum() - 1
        loss = (weights * (np.logaddexp(0, total) - Y * total)).sum()
        loss += (UNEQUAL_PENALTY * (spread**2).sum() + SCALE_PENALTY * excess**2) / 2
        gradient = np.einsum("mnk,nk->m", scores, weights * (expit(total) - Y))
        return loss / len(Y), (gradient + UNEQUAL_PENALTY * spread + SCALE_PENALTY * excess) / len(Y)

    start, bounds = np.full(len(scores), 1 / len(scores)), [(LEAST_WEIGHT, None)] * len(scores)
    return minimize(objective, start, jac=True, bounds=bounds, options={"maxiter": 30, "ftol": 1e-7}).x


def summed_rules(models: list[RuleSet], factors: np.ndarray) -> RuleSet:
    """Return rules whose scores are the weighted sum of the models'. Rules with one body become one rule."""
    conditions = np.concatenate([rules.conditions for rules in models], dtype=CONDITION)
    lengths = np.concatenate([np.diff(rules.body_starts) for rules in models])
    group = _same_bodies(conditions, lengths)
    is_first = np.isin(np.arange(len(group)), np.unique(group, return_index=True)[1])
    owners = np.repeat(group, np.concatenate([np.diff(rules.head_starts) for rules in models]))
    labels = np.concatenate([rules.labels for rules in models])
    scores = np.concatenate([factor * rules.scores for rules, factor in zip(models, factors, strict=True)])
    schema = models[0].schema
    return build_rules(
        schema,
        conditions[np.repeat(is_first, lengths)],
        np.append(0, lengths[is_first].cumsum()),
        sparse.csr_array((scores, (owners, labels)), (is_first.sum(), len(schema.label_names))),
        np.concatenate([rules.coverage for rules in models])[is_first],
        additive=True,
    )


def _same_bodies(conditions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Number the distinct bodies in their order of appearance."""
    tests = conditions[["feature", "comparison", "value"]].tolist()
    starts = [0, *lengths.cumsum().tolist()]
    numbers: dict[frozenset, int] = {}
    bodies = (frozenset(tests[first:end]) for first, end in pairwise(starts))
    return np.array([numbers.setdefault(body, len(numbers)) for body in bodies])
