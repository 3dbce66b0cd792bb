"""Selects rules from a pool by covering, and filters them."""

from collections.abc import Sequence
from functools import cached_property
from threading import Event
from typing import NamedTuple

import numpy as np

from workbench._core.apply.matching import Matcher
from workbench._core.covering.selection import Candidates
from workbench._core.features.coded import CONDITION
from workbench.common.parameters import count_of
from workbench.data.dataset import Dataset, Matrix
from workbench.learners.seco.heuristics import Heuristic
from workbench.learners.selection.forests import CandidatePool

_DIGITS = 13  # to which qualities must agree to be tied


class Selected(NamedTuple):
    """A rule, with its quality and true positives on all training examples."""

    label: int
    conditions: np.ndarray
    quality: float
    true_positives: float


class Selection:
    """The rules that one heuristic selects: label by label, each in the order of their choice."""

    def __init__(self, by_label: Sequence[list[Selected]]) -> None:
        self.rules = [rule for rules in by_label for rule in rules]
        self.labels = np.array([rule.label for rule in self.rules], dtype=int)
        self.lengths = np.array([len(rule.conditions) for rule in self.rules], dtype=int)

    def best_share(self, phi: float) -> np.ndarray:
        """Flag the best share `phi` of the rules, and those that are tied with the last of them."""
        return self._n_better < count_of(float(phi), len(self.rules))

    def covers(self, X: Matrix) -> np.ndarray:
        """Flag the examples that each rule covers, with a row per rule."""
        conditions = np.concatenate([np.empty(0, CONDITION), *(rule.conditions for rule in self.rules)])
        words = _matcher(X, conditions, np.append(0, self.lengths.cumsum())).coverage(X)
        return np.unpackbits(words.view(np.uint8), axis=1, count=X.shape[0], bitorder="little").view(bool)

    @cached_property
    def _n_better(self) -> np.ndarray:
        """Rules rank as in their selection: by quality, then more true positives, then fewer conditions."""
        qualities = np.round([rule.quality for rule in self.rules], _DIGITS)
        keys = np.column_stack([-qualities, [-rule.true_positives for rule in self.rules], self.lengths])
        _, places, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        return (counts.cumsum() - counts)[places.ravel()]


def select_for_label(
    label: int, pool: CandidatePool, data: Dataset, heuristics: Sequence[Heuristic], stop: Event
) -> list[list[Selected]]:
    """Return the rules that each heuristic selects.

    Labels do not affect each other's selection, so only one label's coverage is in memory at a time.
    """
    if stop.is_set() or not pool.bodies[label]:
        return [[] for _ in heuristics]
    conditions, starts = pool.conditions(label)
    X, is_positive, weights = pool.known_rows(label, data.X)
    covered = _matcher(X, conditions, starts).coverage(X)
    candidates, selections = Candidates(covered, np.diff(starts), is_positive, weights), []
    bodies: dict[int, np.ndarray] = {}  # many heuristics choose the same rules
    for heuristic in heuristics:
        chosen = candidates.select(heuristic.name, heuristic.parameter, stop)
        ratings = (values.tolist() for values in candidates.rate(heuristic.name, heuristic.parameter, chosen))
        for rule in set(chosen.tolist()) - bodies.keys():
            bodies[rule] = conditions[starts[rule] : starts[rule + 1]].copy()
        rows = zip(chosen.tolist(), *ratings, strict=True)
        selections.append([Selected(label, bodies[rule], *rating) for rule, *rating in rows])
    return selections


def _matcher(X: Matrix, conditions: np.ndarray, starts: np.ndarray) -> Matcher:
    return Matcher(X.shape[1], starts, *(conditions[name] for name in ("feature", "comparison", "value")))
