"""What the fast search renews now and then: the signs of its sketch, and its survey of the features."""

from collections.abc import Callable
from typing import Any

import numpy as np

from workbench._core.features.coded import CodedFeatures
from workbench._core.induction.growing import Grower
from workbench._core.induction.inducer import Inducer

FIRST_PERIOD = 20  # rules between renewals; it grows, since the early rules change the gradients most
FEATURES_PER_RULE = 2000  # a survey reads every feature, so with very many it is made less often
SHORTLISTED = 150
RULES_PER_PARTNER = 4  # so that a short period draws further conditions from the best few words
MOST_TURNS = 8  # of one feature, as the first condition between two surveys
MOST_MEASURED = 16  # features beside the words that are few enough to be tried for every condition


class RenewingInducer(Inducer):
    """Calls `sketch` now and then, since alike labels can cancel under any one set of signs.

    Renewing depends only on the rules so far, so a warm start goes on as an uninterrupted fit would.
    """

    _longest_period = 100

    def __init__(self, grower: Grower, sketch: Callable[[int], None], **options: Any) -> None:
        super().__init__(grower, **options)
        self._sketch, self._due = sketch, 0

    def learn(self, n_rules: int) -> int:
        first, end = self.n_rules, self.n_rules + n_rules
        while self.n_rules < end:
            self._renew_if_due()
            step = min(end, self._due) - self.n_rules
            if super().learn(step) < step:
                break
        return self.n_rules - first

    def add(self, body: np.ndarray, head: np.ndarray, is_new: bool = False) -> None:
        if self.n_rules:
            self._renew_if_due()
        super().add(body, head, is_new)

    def _renew_if_due(self) -> None:
        """The first rule, which is the default rule if there is one, takes most of the loss away."""
        if self.n_rules >= self._due:
            period = min(FIRST_PERIOD + self.n_rules // 2, self._longest_period) if self.n_rules else 1
            self._due = self.n_rules + period
            self._renew(period)

    def _renew(self, period: int) -> None:
        self._sketch(self.n_rules)


class GuidedInducer(RenewingInducer):
    """Also surveys all features, and has the next rules draw from those that split the examples best."""

    def __init__(
        self, grower: Grower, features: CodedFeatures, sketch: Callable[[int], None], **options: Any
    ) -> None:
        super().__init__(grower, sketch, **options)
        info = features.descriptions
        is_candidate = info["can_split"] == 1
        is_candidate[grower.sampler.retained] = False
        is_measured = is_candidate & (info["is_column"] == 1) & (info["n_codes"] > 2)
        is_retained = is_measured & (is_measured.sum() <= MOST_MEASURED)
        self._retained = np.flatnonzero(is_retained).astype(np.int32)
        self._candidates = np.flatnonzero(is_candidate & ~is_retained).astype(np.int32)
        self._longest_period = max(self._longest_period, len(self._candidates) // FEATURES_PER_RULE)

    def _renew(self, period: int) -> None:
        super()._renew(period)
        if len(self._candidates):
            self._guide(self.grower.survey(self._candidates, self.n_rules), period)

    def _guide(self, gains: np.ndarray, period: int) -> None:
        self.grower.sampler.draw_from(self._retained, self._candidates[_largest(gains, SHORTLISTED)])


class LeadingInducer(GuidedInducer):
    """Lets the survey settle which word each rule starts with, which saves most of the search.

    Further conditions are drawn from the words that have gained most so far, as those interact most often.
    """

    _longest_period = 500

    def __init__(self, *arguments: Any, shrinkage: float, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._credit = np.zeros(len(self._candidates), dtype=np.float32)
        # A rule takes the share `shrinkage` of its word's gradient away, and a gain is a squared gradient.
        self._gain_by_turn = (1 - shrinkage) ** (2 * np.arange(MOST_TURNS))

    def _guide(self, gains: np.ndarray, period: int) -> None:
        gains = np.maximum(gains, 0)
        # A warm start makes no survey before the first rule, so that one must leave no trace.
        self._credit = gains + self._credit if self.n_rules > 1 else gains
        best = _largest(gains, period)
        turns = _largest(np.outer(gains[best], self._gain_by_turn).ravel(), period)
        partners = _largest(self._credit, max(period, FIRST_PERIOD) // RULES_PER_PARTNER)
        others, leads = self._candidates[partners], self._candidates[best[turns // MOST_TURNS]]
        self.grower.sampler.draw_from(self._retained, others, leads, self.n_rules)


def _largest(values: np.ndarray, n: int) -> np.ndarray:
    """Return the positions of the n largest, from the top down."""
    good = np.flatnonzero(values >= np.sort(values)[-n:][0])  # values sort much faster than their positions
    return good[np.argsort(-values[good], kind="stable")[:n]]
