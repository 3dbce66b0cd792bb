"""The groups of options of the separate-and-conquer learners."""

from dataclasses import dataclass
from typing import Annotated

from workbench.learners.parameters import NonNegative, Options, Positive, Range


@dataclass
class Recipe(Options):
    """The constants of the default learner, for a label whose rarer value has P examples.

    A rule is worth `gain * p - n - cost * length`, where p and n are the examples that it alone gets right and
    wrong, and `cost = base_cost + cost_growth * sqrt(P)`.

    Parameters
    ----------
    gain : float, default=1.1
        What a relevant label counts against an irrelevant one. Raise it for recall and F1.
    base_cost : float, default=1.0
        Raise it for fewer and shorter rules.
    cost_growth : float, default=0.25
        Raise it for fewer and shorter rules of the common labels.
    m : float, default=64.0
        Bodies grow by the m-estimate. Larger values prefer general conditions to pure ones.
    rounds : int, default=2
        How often each rule is grown anew in the context of the others.
    """

    gain: Annotated[float, Range(1e-6, 1e6)] = 1.1
    base_cost: Positive = 1.0
    cost_growth: NonNegative = 0.25
    m: Annotated[float, Range(1e-3, 1e6)] = 64.0
    rounds: Annotated[int, Range(0, 100)] = 2
