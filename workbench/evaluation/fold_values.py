"""A measure's value on one fold: computed from its predictions, or else as another program recorded it."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from workbench.evaluation.fold import COSTS, Fold
from workbench.measures import BY_NAME, Measure, Outcome

DESCRIPTIVE = (*COSTS, "n_train", "n_test")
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
            value = measure.of(outcome) if outcome.has(measure.needs) else np.nan
            if ours:
                remembered[name] = value
        else:
            value = fold.recorded.get(name, getattr(fold, name) if name in DESCRIPTIVE else np.nan)
        values.append(np.nan if value is None else value)
    return values
