"""Calibrated label ranking."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from workbench.baselines.baseline import Transformation
from workbench.data.dataset import Dataset, Matrix


@dataclass(eq=False, repr=False)
class CalibratedLabelRanking(Transformation):
    """CLR: a classifier for each pair of labels, which vote on a ranking (Fürnkranz et al., 2008).

    A pair learns from the examples in which one of the two is relevant and the other is known not to be.
    Binary relevance sets each label against a neutral one, and a label is predicted if it has at least as
    many votes as that. `predict_proba` gives the votes, scaled and shifted so that this cut lies at 0.5.
    Time grows with the square of the number of labels.

    Parameters
    ----------
    base : scikit-learn classifier, optional
        Cloned for each label and each pair; by default a `PrunedTree`. Nominal features reach it one-hot.
    random_state : int or None, default=0
        Seeds the base learner, unless that has a seed of its own.
    progress : bool, default=True
        Whether a long fit shows a progress bar.

    Attributes
    ----------
    pairs_ : list of tuples
        The positions of the two labels of each model; the neutral label comes after the last. Two labels that
        never differ have no model.
    """

    def _has_probabilities(self) -> bool:
        return True

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        Y, neutral = np.asfortranarray(data.Y), data.n_labels
        differ = (Y == 1).T.astype(np.float32) @ (Y == 0).astype(np.float32) > 0
        self.pairs_ = [
            (first, second)
            for first, second in combinations(range(neutral + 1), 2)
            if second == neutral or differ[first, second] or differ[second, first]
        ]
        with self._base_learner(data, rng, len(self.pairs_)) as base:
            for first, second in self.pairs_:
                y = Y[:, first]
                self._members.append(
                    base.fitted_to(y if second == neutral else np.where(y + Y[:, second] == 1, y, np.nan))
                )

    def _probabilities(self, X: Matrix) -> np.ndarray:
        votes = np.zeros((len(self.schema_.label_names) + 1, X.shape[0]))
        for (first, second), member in zip(self.pairs_, self._members, strict=True):
            first_wins = member.predict(X)
            votes[first] += first_wins
            votes[second] += 1 - first_wins
        lead = votes[:-1] - votes[-1] + 0.5  # a tie counts for the label, as in Mulan
        return 0.5 + lead.T / (2 * len(votes))
