"""What the fast search renews now and then: the signs of its sketch, and its shortlist of features."""

from collections.abc import Callable
from typing import Any

import numpy as np

from workbench._core.features.coded import CodedFeatures
from workbench._core.induction.growing import Grower
from workbench._core.induction.inducer import Inducer

SHORTLISTED = 150
FEWEST_RULES_PER_SURVEY = 75
FEATURES_PER_RULE = 2000  # a survey reads every feature, so with very many it is made less often
MOST_MEASURED = 16  # features beside the words that are few enough to be tried for every condition


class RenewingInducer(Inducer):
    """Calls `sketch` now and then, since alike labels can cancel under any one set of signs.

    Renewing depends only on the rules so far, so a warm start goes on as an uninterrupted fit would.
    """

    def __init__(self, grower: Grower, sketch: Callable[[int], None], **options: Any) -> None:
        super().__init__(grower, **options)
        self._sketch, self._period = sketch, FEWEST_RULES_PER_SURVEY

    def learn(self, n_rules: int) -> int:
        first, end = self.n_rules, self.n_rules + n_rules
        while self.n_rules < end:
            self._renew_if_due()
            step = min(end - self.n_rules, self._rules_until_due())
            if super().learn(step) < step:
                break
        return self.n_rules - first

    def add(self, body: np.ndarray, head: np.ndarray, is_new: bool = False) -> None:
        if self.n_rules:
            self._renew_if_due()
        super().add(body, head, is_new)

    def _rules_until_due(self) -> int:
        """The first time follows the default rule, which takes most of the loss away."""
        return self._period - (self.n_rules - 1) % self._period

    def _renew_if_due(self) -> None:
        if self.n_rules == 0 or self._rules_until_due() == self._period:
            self._renew()

    def _renew(self) -> None:
        self._sketch(self.n_rules)


class GuidedInducer(RenewingInducer):
    """Also surveys all features, and has the next rules draw from those that split the examples best."""

    def __init__(
        self, grower: Grower, features: CodedFeatures, sketch: Callable[[int], None], **options: Any
    ) -> None:
        super().__init__(grower, sketch, **options)
        info = features.descriptions[features.splittable]
        measured = features.splittable[(info["is_column"] == 1) & (info["n_codes"] > 2)]
        self._retained = grower.sampler.retained
        if len(measured) <= MOST_MEASURED:
            self._retained = np.union1d(self._retained, measured)
        self._candidates = np.setdiff1d(features.splittable, self._retained)
        self._period = max(self._period, len(self._candidates) // FEATURES_PER_RULE)

    def _renew(self) -> None:
        super()._renew()
        if len(self._candidates):
            gains = self.grower.survey(self._candidates, self.n_rules)
            least = np.sort(gains)[-SHORTLISTED:][0]  # values sort much faster than their positions
            good = np.flatnonzero(gains >= least)
            best = self._candidates[good[np.argsort(-gains[good], kind="stable")[:SHORTLISTED]]]
            self.grower.sampler.draw_from(self._retained, best)
