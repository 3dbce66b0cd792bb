"""Bootstrap bias corrected cross-validation (section 6.6; Tsamardinos, Greasidou and Borboudakis, 2018)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench import measures
from workbench.common.cancelling import raise_if_cancelled
from workbench.common.stopwatch import Stopwatch
from workbench.data.dataset import Dataset
from workbench.evaluation.fold import Fold
from workbench.evaluation.fold_values import measuring
from workbench.experiments import fitting
from workbench.experiments.identity import describe_values
from workbench.experiments.tuning.tuned import Tuned, best
from workbench.measures import Outcome


@dataclass(frozen=True, eq=False, repr=False)
class GridFold(Fold):
    """What every candidate of a grid said about one test fold; the first axis is the candidate."""

    grid_predictions: np.ndarray | None = None  # eight labels to a byte
    grid_scores: np.ndarray | None = None


def keeps_scores(tuned: Tuned) -> bool:
    return tuned.keep_scores or measures.get(tuned.measure).needs != "predictions"


def fit_grid(tuned: Tuned, train: Dataset, test: Dataset) -> dict[str, Any]:
    """Return the fields of a `GridFold`. Its fit time is that of the whole grid, predictions included."""
    packed, scores, probabilities = {}, {}, True
    with Stopwatch() as watch:
        for position, predictions, own_scores, model in tuned.try_grid(train, test, keeps_scores(tuned)):
            packed[position], scores[position] = np.packbits(predictions, axis=1), own_scores
            probabilities &= fitting.are_probabilities(model, own_scores)
    kept = [own for _, own in sorted(scores.items()) if own is not None]
    return {
        "grid_predictions": np.stack([packed[position] for position in sorted(packed)]),
        "grid_scores": np.stack(kept) if len(kept) == len(packed) else None,
        "scores_are_probabilities": probabilities,
        "fit_time": watch.wall,
        "fit_cpu_time": watch.cpu,
    }


def iterations(tuned: Tuned, folds: Sequence[Any], groups: np.ndarray | None, seed: int) -> list[Fold]:
    """Turn the `GridFold`s of one run into a `Fold` per bootstrap iteration.

    Each holds the rows that its sample left out, as predicted by the candidate that was best on the sample.
    """
    measure, candidates = measures.get(tuned.measure), tuned.candidates()
    rows, truth = np.concatenate([f.test_rows for f in folds]), np.concatenate([f.truth for f in folds])
    tested_in = np.concatenate([np.full(len(f.test_rows), f.fold) for f in folds])
    units = rows if groups is None else groups[rows]
    counts = draw_counts(units, tuned.n_bootstraps, tuned._bootstrap_draws(seed))

    def said(candidate: int) -> tuple[np.ndarray, np.ndarray | None]:
        packed = np.concatenate([fold.grid_predictions[candidate] for fold in folds])
        predictions = np.unpackbits(packed, axis=1, count=truth.shape[1]).astype(np.int8)
        if any(fold.grid_scores is None for fold in folds):
            return predictions, None
        return predictions, np.concatenate([fold.grid_scores[candidate] for fold in folds])

    values = np.empty((len(counts), len(candidates)))
    for candidate in range(len(candidates)):
        value_on = measuring(measure, Outcome(truth, *said(candidate)), tested_in)
        for iteration, sample in enumerate(counts):
            raise_if_cancelled()
            values[iteration, candidate] = value_on(sample)

    fit_time, n_train = np.mean([(fold.fit_time, fold.n_train) for fold in folds], axis=0)
    template = replace(plain(folds[0]), seed=seed, fit_time=float(fit_time), n_train=round(n_train))
    if None not in (cpu_times := [fold.fit_cpu_time for fold in folds]):
        template = replace(template, fit_cpu_time=float(np.mean(cpu_times)))
    shares = [fold.duplicate_share or 0 for fold in folds]
    template = replace(
        template, duplicate_share=float(np.mean(shares)), missing_labels=folds[0].missing_labels
    )
    results = []
    for iteration, left_out in enumerate(counts == 0):
        winner = best(values[iteration], measure)
        predictions, scores = said(winner)
        results.append(
            replace(
                template,
                fold=iteration + 1,
                test_rows=rows[left_out],
                tested_in=tested_in[left_out],
                truth=truth[left_out],
                predictions=predictions[left_out],
                scores=None if scores is None else scores[left_out],
                scores_are_probabilities=all(fold.scores_are_probabilities for fold in folds),
                n_test=int(left_out.sum()),
                chosen=describe_values(candidates[winner]),
            )
        )
    return results


def plain(fold: Fold) -> Fold:
    """Return what a grid's fold has in common with the iterations made from it."""
    shared = ("dataset", "learner", "run", "label_names", "parameters", "versions", "data_id", "protocol")
    return Fold(
        **{name: getattr(fold, name) for name in (*shared, "random_state", "stratification")}, bootstrap=True
    )


def draw_counts(units: np.ndarray, n_bootstraps: int, draw: Callable[..., np.ndarray]) -> np.ndarray:
    """Return how often each sample holds each row. Rows of one unit are drawn together."""
    distinct, unit = np.unique(units, return_inverse=True)
    if len(distinct) < 2:
        raise ValueError("The bootstrap needs at least two test examples, or groups of them.")
    samples = list[np.ndarray]()
    while len(samples) < n_bootstraps:
        counts = np.bincount(draw(len(distinct), size=len(distinct)), minlength=len(distinct))
        if not counts.all():  # something must be left to test on
            samples.append(counts[unit])
    return np.array(samples)
