"""A measure's value on one fold: computed from its predictions, or else as another program recorded it."""

from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from workbench.evaluation.fold import COSTS, Fold
from workbench.measures import BY_NAME, Measure, Outcome
from workbench.measures.outcome import defined_mean

DESCRIPTIVE = (*COSTS, "n_train", "n_test")
_RANK_EXAMPLES = ("micro_auroc", "macro_auroc", "micro_average_precision", "macro_average_precision")
# Partial results share their folds with the final ones, so nothing is measured twice.
_MEASURED: WeakKeyDictionary[Fold, dict[str, float]] = WeakKeyDictionary()


def as_measure(measure: str | Measure) -> Measure | None:
    return measure if isinstance(measure, Measure) else BY_NAME.get(measure)


def computable(fold: Fold, measure: Measure) -> bool:
    if fold.truth is None or (measure.needs == "probabilities" and not fold.scores_are_probabilities):
        return False
    return (fold.predictions if measure.needs == "predictions" else fold.scores) is not None


def kind_of(fold: Fold) -> tuple[object, ...]:
    """Return all that decides which measures a fold supplies."""
    stored = fold.truth is None, fold.predictions is None, fold.scores is None
    return stored, fold.scores_are_probabilities, *fold.recorded


def supplies(fold: Fold, wanted: str | Measure) -> bool:
    measure = as_measure(wanted)
    if measure:
        return computable(fold, measure) or measure.name in fold.recorded
    return wanted in fold.recorded or (wanted in DESCRIPTIVE and getattr(fold, str(wanted)) is not None)


def rows_by_model(tested_in: np.ndarray | None) -> list[np.ndarray | slice]:
    """Each fold has a model of its own, whose scores cannot be ranked against another's."""
    return [slice(None)] if tested_in is None else [tested_in == fold for fold in np.unique(tested_in)]


def measuring(
    measure: Measure, outcome: Outcome, tested_in: np.ndarray | None
) -> Callable[[np.ndarray | None], float]:
    """Return the measure as a function of weights. One that ranks examples is a mean over the folds."""
    if tested_in is None or measure.name not in _RANK_EXAMPLES:
        return lambda weights: measure.of(outcome, weights)
    truth = np.where(outcome.known, outcome.relevant, np.nan)
    parts = [(rows, Outcome(truth[rows], scores=outcome.scores[rows])) for rows in rows_by_model(tested_in)]

    def mean(weights: np.ndarray | None) -> float:
        values = [measure.of(part, None if weights is None else weights[rows]) for rows, part in parts]
        return defined_mean(np.array(values), np.ones(len(values)))

    return mean


def values_of(fold: Fold, wanted: Sequence[str | Measure]) -> list[float]:
    if fold.error is not None:
        return [np.nan] * len(wanted)
    remembered, outcome, values = _MEASURED.setdefault(fold, {}), None, []
    for item in wanted:
        if isinstance(item, str) and item in remembered:
            values.append(remembered[item])
            continue
        measure = as_measure(item)
        name = measure.name if measure else str(item)
        # A user's measure may be redefined under its old name, so only ours are remembered.
        ours = measure is BY_NAME.get(name)
        if ours and name in remembered:
            value = remembered[name]
        elif measure and computable(fold, measure):
            outcome = outcome or Outcome(fold.truth, fold.predictions, fold.scores)
            value = (
                measuring(measure, outcome, fold.tested_in)(None) if outcome.has(measure.needs) else np.nan
            )
            if ours:
                remembered[name] = value
        else:
            value = fold.recorded.get(name, getattr(fold, name) if name in DESCRIPTIVE else np.nan)
        values.append(np.nan if value is None else value)
    return values
