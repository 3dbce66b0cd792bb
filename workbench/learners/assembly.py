"""The loop that assembles a model, and what ends it or follows it (section 4.2)."""

from dataclasses import dataclass, fields
from typing import Self

from workbench._core.features.coded import Cover
from workbench._core.induction.inducer import Inducer
from workbench.common.parameters import Count, NonNegative, Options


@dataclass(eq=False, repr=False)
class Settings:
    """What a training function takes. A learner inherits the fields as its parameters."""

    @classmethod
    def of(cls, learner: Self) -> Self:
        """Return the learner's values without the learner."""
        return cls(**{field.name: getattr(learner, field.name) for field in fields(cls)})


@dataclass
class EarlyStopping(Options):
    """Watches the loss on held-out examples while rules are added.

    Parameters
    ----------
    patience : int or None, default=100
        Stop once this many rules have brought no improvement. None learns all rules and only cuts back.
    interval : int, default=10
        Rules between two measurements.
    min_improvement : float, default=0.0
        The share by which the loss must fall for that to renew the patience.
    min_rules : int, default=1
        Neither stop nor cut back before this size.
    cut_back : bool, default=True
        Drop the rules after the size with the lowest loss.
    """

    patience: Count | None = 100
    interval: Count = 10
    min_improvement: NonNegative = 0.0
    min_rules: Count = 1
    cut_back: bool = True


@dataclass
class PostOptimization(Options):
    """Relearns each rule in the context of all the others, and keeps the better of the two.

    Parameters
    ----------
    rounds : int, default=2
        Passes over the model; each costs about as much as learning it did.
    refine_heads : bool, default=False
        Whether the new rule may speak of other labels than the old one.
    resample_features : bool, default=True
        False keeps the new rule to the features of the old one.
    """

    rounds: Count = 2
    refine_heads: bool = False
    resample_features: bool = True


def assemble(
    inducer: Inducer, n_rules: int, stopping: EarlyStopping | None, holdout: Cover | None
) -> dict[int, float]:
    """Add rules until the model has `n_rules` or must stop; return the holdout loss by model size."""
    if stopping is None or holdout is None:
        inducer.learn(n_rules - inducer.n_rules)
        return {}
    losses = {}
    inducer.learn(min(stopping.min_rules, n_rules) - inducer.n_rules)
    best_size = improved_at = inducer.n_rules
    while True:
        size = inducer.n_rules
        losses[size] = loss = inducer.statistics.loss(holdout)
        if loss < losses[best_size]:
            best_size = size
        if loss < losses[improved_at] * (1 - stopping.min_improvement):
            improved_at = size
        out_of_patience = stopping.patience is not None and size - improved_at >= stopping.patience
        if out_of_patience or not inducer.learn(
            min(stopping.interval - size % stopping.interval, n_rules - size)
        ):
            break
    if stopping.cut_back:
        inducer.truncate(best_size)
    return losses


def post_optimize(inducer: Inducer, options: PostOptimization | None, first: int = 0) -> None:
    """Relearn the rules from position `first` on."""
    if options is None:
        return
    for round_ in range(options.rounds):
        for position in range(first, inducer.n_rules):
            if inducer.interrupted:
                return
            inducer.relearn(position, round_, options.refine_heads, options.resample_features)
