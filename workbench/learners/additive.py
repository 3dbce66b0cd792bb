"""What the learners of boosted rules share: from summed scores to answers, here and in exported code."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from workbench.data.dataset import Dataset
from workbench.learners.base import RuleLearner, outcome_of
from workbench.learners.boomer.predictor import Predictor
from workbench.measures import Measure, Outcome
from workbench.rules.application import covered_in_chunks, summed_scores


class AdditiveLearner(RuleLearner):
    """A learner whose rules add up their scores."""

    predictor_: Predictor
    _SQL_ADVICE = "Use to_python(), or pass scores=True and decide in the query."

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the sum of the covering rules' scores, for each example and label."""
        return self._like_target(self._scores(X))

    def _way(self) -> tuple[str, float | None, str]:
        """Return the arguments of `Predictor.predict` besides the scores."""
        raise NotImplementedError

    def _scores(self, X: Any) -> np.ndarray:
        features = self._features(X)
        return summed_scores(self.rules_, features, self._n_threads())

    def _predictions(self, scores: np.ndarray) -> np.ndarray:
        self._check_parameters()  # those for prediction may be changed after fitting
        return self._like_target(self.predictor_.predict(scores, *self._way()))

    def _marginals(self, scores: np.ndarray) -> np.ndarray:
        self._check_parameters()
        return self._like_target_proba(self.predictor_.marginals(scores, self._way()[2]))

    def _outcomes_without(self, data: Dataset, measure: Measure) -> Iterator[Outcome | None]:
        answer = self._predictions if measure.needs == "predictions" else self._marginals
        whole = answer(scores := self._scores(data.X))
        for chunk, covers in covered_in_chunks(self.rules_, data.X):
            for covered, head in zip(covers, np.nan_to_num(self.rules_[chunk].heads()), strict=True):
                said = whole.copy()
                if covered.any():
                    said[covered] = answer(scores[covered] - head)
                yield outcome_of(data.Y, measure, said)

    def _cuts(self, scores: bool) -> Sequence[float] | None:
        if scores:
            return None
        if (cuts := self.predictor_.cuts(*self._way())) is None:
            raise ValueError(
                "This model weighs whole labelsets against each other, which the SQL cannot. "
                + self._SQL_ADVICE
            )
        return cuts

    def _python_decision(self) -> dict[str, Any]:
        cuts = self.predictor_.cuts(*self._way())
        return {"joint": self.predictor_.to_plain(*self._way())} if cuts is None else {"cuts": cuts}

    def _restore(self, state: dict[str, Any]) -> None:
        if not self.rules_.additive:
            raise ValueError("boosted rules must be additive")
