"""The Bayesian signed-rank test (Benavoli, Corani, Demšar and Zaffalon, 2017)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.evaluation.origin import described
from workbench.evaluation.scope import Scope
from workbench.evaluation.significance.ranking import TIE_TOLERANCE, check_learner, testable
from workbench.evaluation.significance.statements import Verdict, check_alpha, regarding

if TYPE_CHECKING:
    from matplotlib.axes import Axes

N_SAMPLES = 50_000
_PRIOR = 0.5  # the weight of one imagined dataset without a difference, as the authors recommend
_BATCH = 2_000


def bayesian_signed_rank(
    table: pd.DataFrame,
    first: str,
    second: str,
    lower_is_better: bool | None = None,
    *,
    rope: float,
    title: str = "",
) -> "BayesianTest":
    """Estimate how probable it is that one learner is better, that the other is, or that both are alike.

    Parameters
    ----------
    table : DataFrame
        A row per dataset and a column per learner, as from `results.table(measure)`.
    first, second : str
    lower_is_better : bool, optional
        True for a loss, False for a score such as F1. Only a table from `results.table` knows it itself.
    rope : float
        The region of practical equivalence: smaller differences do not matter. It is in the table's units,
        so one percentage point is 0.01. Choose it before seeing the scores.
    title : str, optional
        The measure's name, for the verdict and the figure.
    """
    if not 0 <= rope < np.inf:
        raise ValueError(f"rope must be a difference of at least 0, not {rope!r}.")
    if first == second:
        raise ValueError(f"Name two different learners, not {first!r} twice.")
    for learner in (first, second):
        check_learner(table, learner)
    table = testable(table[[first, second]])
    shown, scope, scores = described(table, lower_is_better, title), Scope.of(table), table.to_numpy()
    if rope >= 1 and scores.min() >= 0 and scores.max() <= 1:
        raise ValueError(
            f"With scores between 0 and 1, rope={rope:g} covers all. {rope:g}% is {rope / 100:g}."
        )
    leads = (scores[:, 1] - scores[:, 0]) * (1 if shown.lower_is_better else -1)
    samples = _posterior(leads, rope, TIE_TOLERANCE * np.abs(scores).max())
    is_largest = samples >= samples.max(axis=1, keepdims=True) - 1e-12
    p_first, p_equivalent, p_second = (
        (is_largest / is_largest.sum(axis=1, keepdims=True)).mean(axis=0).tolist()
    )
    names = scope.label(first), scope.label(second)
    return BayesianTest(p_first, p_equivalent, p_second, samples, rope, names, len(leads), shown.title, scope)


def _posterior(leads: np.ndarray, rope: float, tolerance: float) -> np.ndarray:
    """Draw the chances that the mean lead of two datasets lies above, within and below the region."""
    leads = np.append(0, np.sort(leads))  # sorted, so that the order of the datasets changes nothing
    means = (leads[:, np.newaxis] + leads) / 2
    # A mean on the region's edge counts half for each side.
    above, below = (np.heaviside(d * (np.abs(d) > tolerance), 0.5) for d in (means - rope, -means - rope))
    rng, concentration = np.random.default_rng(0), np.append(_PRIOR, np.ones(len(leads) - 1))
    batches = []
    for _ in range(N_SAMPLES // _BATCH):
        weights = rng.dirichlet(concentration, _BATCH)
        won, lost = (np.einsum("ij,ij->i", weights @ side, weights) for side in (above, below))
        batches.append(np.column_stack([won, np.maximum(1 - won - lost, 0), lost]))
    return np.concatenate(batches)


@dataclass(frozen=True, eq=False, repr=False)
class BayesianTest(Verdict):
    """The outcome of `bayesian_signed_rank`.

    Attributes
    ----------
    p_first, p_equivalent, p_second : float
        The posterior probabilities that the first learner is better, that both are practically equivalent,
        and that the second is better. Sampling leaves each a standard error of at most 0.003.
    samples : ndarray of shape (50000, 3)
        Draws of the three outcomes' chances. The probabilities count how often each is the largest.
    """

    p_first: float
    p_equivalent: float
    p_second: float
    samples: np.ndarray
    rope: float
    names: tuple[str, str]
    n_datasets: int
    title: str
    scope: Scope

    def verdict(self, alpha: float = 0.05) -> str:
        """Say in words which outcome, if any, has a probability above 1 - `alpha`."""
        check_alpha(alpha)
        first, second = self.names
        claims = {
            f"{first} is better than {second}": self.p_first,
            f"{first} and {second} are practically equivalent": self.p_equivalent,
            f"{second} is better than {first}": self.p_second,
        }
        likeliest = max(claims, key=claims.__getitem__)
        found = (
            likeliest if claims[likeliest] > 1 - alpha else f"No outcome is {100 * (1 - alpha):g}% probable"
        )
        chances = ", ".join(f"{outcome} {chance:.3f}" for outcome, chance in self._outcomes())
        test = f"Bayesian signed-rank test with a region of ±{self.rope:g}: {chances}"
        return self._scoped(f"{found}{regarding(self.title)} over {self.n_datasets} datasets ({test}).")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the posterior in the triangle of the three outcomes."""
        from workbench.plots.pairs import draw_posterior

        caption = f"Posterior{regarding(self.title)} over {self.n_datasets} datasets, region ±{self.rope:g}"
        return draw_posterior(self.samples, self._outcomes(), [caption, *self.scope.left_out], ax)

    def _outcomes(self) -> list[tuple[str, float]]:
        outcomes = f"{self.names[0]} better", "equivalent", f"{self.names[1]} better"
        return list(zip(outcomes, (self.p_first, self.p_equivalent, self.p_second), strict=True))

    def _details(self, alpha: float) -> tuple[pd.DataFrame, str]:
        rows = [(outcome, f"{chance:.3f}") for outcome, chance in self._outcomes()]
        return pd.DataFrame(rows, columns=["Outcome", "Probability"]), f"From {N_SAMPLES:,} seeded draws."
