"""The boosted models that `AutoBoomer` tries, and how it validates and refits them."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from workbench._core.boosting.gradients import SurrogateLoss
from workbench.common.cancelling import is_cancelled
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset
from workbench.data.schema import Schema
from workbench.data.splits.folds import count_units, inner_folds
from workbench.learners.auto.blend import brier_score
from workbench.learners.boomer.settings import BoostingSettings
from workbench.learners.boomer.training import boost
from workbench.rules import RuleSet
from workbench.rules.application import summed_scores

FOLDS = 3
ENOUGH_HELD_OUT = 1500  # further folds are not run once this many examples have been held out
MOST_HELD_OUT = 10_000
FEWEST_RULES = 250
USUAL_RULES = 1000  # that the portfolio's steps are meant for; fewer have to be longer
FEWEST_FOR_DEFAULT = 2000  # training examples, from which the default finds out which features matter
WIDE = 500  # features, most of which then tell of few labels or none
TOLERANCE = 1.01  # a blend averages out a little overfitting, so the larger of two close sizes is kept
SCALES = (0.5, 0.6, 0.7, 0.85, 1, 1.2, 1.45)

Parameters = dict[str, Any]


def portfolio(n_features: int) -> list[Parameters]:
    """Return parameters of `Boomer` that err in different ways; a cheap one comes first."""
    few = min(max(2, n_features // 100), n_features)
    many = min(max(int(math.log2(n_features)) + 1, n_features // 40), n_features)
    sampled = {"instance_sampling": "without-replacement"}  # small samples smooth as a forest's trees do
    deep = {"max_features": many, "min_gain": 0.0, "max_conditions": 64}
    if n_features >= WIDE:
        by_width = [
            {"loss": "example-wise", "shrinkage": 0.15},
            {**sampled, "sample_size": 0.5, "head": "partial", "head_threshold": 0.3, "shrinkage": 0.2}
            | {"l2": 4.0, "max_features": many},
        ]
    else:
        by_width = [
            {
                **sampled,
                "sample_size": 0.15,
                "shrinkage": 0.15,
                "l2": 16.0,
                "max_features": few,
                "min_gain": 0.0,
            },
            {**deep, "shrinkage": 0.05, "l2": 0.3},
        ]
    return [
        {"shrinkage": 0.1},
        {"head": "single", "shrinkage": 0.2, "l2": 2.0, "max_features": many},
        {**sampled, "sample_size": 0.25, "shrinkage": 0.1, "l2": 2.0, "max_features": many},
        *by_width,
        {"loss": "example-wise", "shrinkage": 0.1, "max_features": many},
        {**deep, "shrinkage": 0.1, "l1": 0.3, "l2": 8.0},
    ]


@dataclass(frozen=True, eq=False)
class Candidate:
    """Settings at one size. Its rules, from the first fold, and its held-out scores are in log-odds."""

    settings: Parameters
    rules: RuleSet
    scores: np.ndarray
    error: float


class Grown(NamedTuple):
    """A boosted model that can be continued."""

    seed: int
    rules: RuleSet

    def log_odds(self, settings: Parameters) -> RuleSet:
        loss = SurrogateLoss(BoostingSettings(**settings).loss)
        return replace(self.rules, scores=loss.log_odds(self.rules.scores))


@dataclass
class Booster:
    """Learns one model after another, each with a seed of its own, and counts their rules."""

    schema: Schema
    seed: int
    n_threads: int
    supervisor: Supervisor
    rules_learned: int = 0

    def grow(self, settings: Parameters, data: Dataset, earlier: Grown | None = None) -> Grown:
        """Learn a model, or continue the `earlier` one."""
        self.seed += 1
        seed, before = earlier or (int(np.random.RandomState(self.seed).randint(2**31 - 1)), None)
        rules, _ = boost(
            BoostingSettings(**settings), data, self.schema, seed, self.n_threads, self.supervisor, before
        )
        self.rules_learned += len(rules) - len(before or ())
        return Grown(seed, rules)


@dataclass(frozen=True, eq=False)
class InnerFolds:
    """Pairs of a training and a held-out part. `Y` and `weights` are those of the held-out parts in turn."""

    parts: list[tuple[Dataset, Dataset]]
    Y: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, data: Dataset, seed: int) -> "InnerFolds":
        n, rng = len(data.Y), np.random.default_rng(seed)
        n_folds = min(max(FOLDS, math.ceil(n / MOST_HELD_OUT)), count_units(data))
        fold = inner_folds(data, n_folds, rng)
        parts = [
            (data.subset(np.flatnonzero(fold != f)), data.subset(rng.permutation(np.flatnonzero(fold == f))))
            for f in range(min(n_folds, math.ceil(ENOUGH_HELD_OUT * n_folds / n)))
        ]
        Y, weights = zip(*((held.Y, held.weights) for _, held in parts), strict=True)
        return cls(parts, np.vstack(Y), np.concatenate(weights))

    def error(self, scores: np.ndarray) -> float:
        """Return the Brier score at the best scale, which the blend is free to choose."""
        return min(brier_score(expit(scale * scores), self.Y, self.weights) for scale in SCALES)

    def search_share(self) -> float:
        """Return the share of all training that falls on these folds, and not on the refit."""
        trained = sum(len(training.Y) for training, _ in self.parts)
        return trained / (trained + sum(len(part.Y) for part in self.parts[0]))


def sizes(max_rules: int) -> list[int]:
    """Return numbers of rules that double up to `max_rules`."""
    return [*sizes(max_rules // 2), max_rules] if max_rules >= 2 * FEWEST_RULES else [max_rules]


def validate(
    settings: Parameters, folds: InnerFolds, booster: Booster, max_rules: int, deadline: float
) -> Candidate:
    """Double the rules in each fold while that lowers the held-out error and can be done by the deadline."""
    models: Sequence[Grown | None] = [None] * len(folds.parts)
    kept, started = None, time.monotonic()
    for size in sizes(max_rules):
        sized = {**settings, "n_rules": size}
        models = [booster.grow(sized, part, m) for m, (part, _) in zip(models, folds.parts, strict=True)]
        grown = [model.log_odds(sized) for model in models]
        scores = np.vstack(
            [summed_scores(r, held.X) for r, (_, held) in zip(grown, folds.parts, strict=True)]
        )
        latest = Candidate(sized, grown[0], scores, folds.error(scores))
        if kept and (is_cancelled() or latest.error > kept.error * TOLERANCE):
            return kept
        has_improved, kept = kept is None or latest.error < kept.error, latest
        if not has_improved or is_cancelled() or 2 * time.monotonic() - started > deadline:
            break
    return latest


def search(folds: InnerFolds, booster: Booster, max_rules: int, deadline: float) -> list[Candidate]:
    """Validate the portfolio. Each candidate gets an equal share of the time that is left."""
    candidates: list[Candidate] = []
    haste = min(max(math.sqrt(USUAL_RULES / max_rules), 1), 3)
    waiting = [
        settings | {"shrinkage": round(haste * settings["shrinkage"], 2)}
        for settings in portfolio(len(booster.schema.feature_names))
    ]
    if folds.parts[0][0].n_examples >= FEWEST_FOR_DEFAULT:
        waiting = [{}, *waiting]
    for position, settings in enumerate(waiting):
        now = time.monotonic()
        if candidates and (is_cancelled() or now > deadline):
            break
        own_deadline = now + (deadline - now) / (len(waiting) - position)
        candidates.append(validate(settings, folds, booster, max_rules, own_deadline))
    return candidates
