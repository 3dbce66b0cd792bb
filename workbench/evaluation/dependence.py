"""How losses grow from Hamming to subset 0/1, from stored predictions (Figures 6.3 to 6.6)."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from workbench.evaluation.fold import Fold
from workbench.evaluation.fold_table import FoldTable, one_dataset
from workbench.evaluation.significance import ranks
from workbench.measures import Outcome, owa
from workbench.measures.owa import On

Family = Literal["polynomial", "binomial"]
_PARAMETERS = {"polynomial": "alpha", "binomial": "k"}
_N_POINTS = 61

# A slider redraws the curves many times, and only the first time has to read the predictions.
_profiles: WeakKeyDictionary[Fold, dict[str, owa.ErrorProfile]] = WeakKeyDictionary()


def dependence_curves(
    results: FoldTable,
    dataset: str | None = None,
    family: Family = "polynomial",
    values: Iterable[float] | None = None,
    on: On = "predictions",
) -> pd.DataFrame:
    """Return the mean loss over folds, with a row per value of alpha or k and a column per learner.

    Parameters
    ----------
    results : Results
    dataset : str, optional
        Needed if the results hold several.
    family : {"polynomial", "binomial"}, default="polynomial"
        The polynomial loss is the finer scale; the binomial one is the share of wrong subsets of k labels.
    values : iterable of float, optional
        The values of alpha or k. By default they span the Hamming loss to the subset 0/1 loss.
    on : {"predictions", "probabilities"}, default="predictions"
    """
    dataset = one_dataset(results, dataset)
    results.select(datasets=[dataset]).require_complete()
    n_labels = _n_labels(results, dataset)
    grid = _grid(family, n_labels, values)
    capacities = [
        owa.polynomial_capacity(value) if family == "polynomial" else owa.binomial_capacity(value, n_labels)
        for value in grid
    ]
    profiles = [_mean_profile(results.folds(dataset, name), on) for name in results.learners]
    losses = dict(zip(results.learners, owa.profile_losses(profiles, capacities), strict=True))
    return pd.DataFrame(losses, index=grid).rename_axis(columns="learner")


def dependence_ranking(
    results: FoldTable,
    dataset: str | None = None,
    family: Family = "polynomial",
    at: float = 1,
    on: On = "predictions",
) -> pd.DataFrame:
    """Return each learner's `rank` and `loss` at one value of alpha or k, the best first."""
    losses = dependence_curves(results, dataset, family, [at], on)
    ranking = pd.DataFrame({"rank": ranks(losses, lower_is_better=True).iloc[0], "loss": losses.iloc[0]})
    return ranking.sort_values("rank", kind="stable")


def loss_ratios(
    results: FoldTable,
    first: str,
    second: str,
    family: Family = "polynomial",
    values: Iterable[float] | None = None,
    on: On = "predictions",
) -> pd.DataFrame:
    """Return loss(second) / loss(first), with a row per value of alpha or k and a column per dataset.

    Above 1, `first` is better. Two losses of 0 give 1. A dataset with fewer than k labels gives NaN.
    """
    pair = results.select(learners=list(dict.fromkeys([first, second])))
    pair.require_complete()
    sizes = {dataset: _n_labels(pair, dataset) for dataset in pair.datasets}
    grid = _grid(family, max(sizes.values()), values)
    if family == "binomial" and values is None:
        grid = grid.union(list(set(sizes.values()))).rename(grid.name)  # each curve reaches its own end
    ratios = {}
    for dataset, n_labels in sizes.items():
        within = grid if family == "polynomial" else grid[grid <= n_labels]
        losses = dependence_curves(pair, dataset, family, within, on)
        ratios[dataset] = (losses[second] / losses[first]).mask(losses[second] == losses[first], 1.0)
    return pd.DataFrame(ratios, index=grid).rename_axis(columns="dataset")


def learners_with_curves(results: FoldTable, dataset: str, on: On = "predictions") -> list[str]:
    """Return the learners that have all their folds of a dataset, with predictions or probabilities."""
    return [name for name, own in results.finished(dataset).items() if all(_stores(f, on) for f in own)]


def _stores(fold: Fold, on: On) -> bool:
    probabilities = fold.scores if fold.scores_are_probabilities else None
    return fold.truth is not None and (fold.predictions if on == "predictions" else probabilities) is not None


def _grid(family: Family, n_labels: int, values: Iterable[float] | None) -> pd.Index:
    if family not in _PARAMETERS:
        raise ValueError(f"family must be 'polynomial' or 'binomial', not {family!r}.")
    if values is None and family == "polynomial":
        # One wrong label of K costs about 1 - exp(-alpha / K), so many labels need an alpha beyond 1000.
        values = np.geomspace(1, 1000 if n_labels <= 200 else 10_000, _N_POINTS)
    elif values is None and n_labels <= _N_POINTS:
        values = range(1, n_labels + 1)
    elif values is None:
        values = np.unique(np.geomspace(1, n_labels, _N_POINTS).round().astype(int))
    return pd.Index(list(values), name=_PARAMETERS[family])


def _n_labels(results: FoldTable, dataset: str) -> int:
    for fold in results.folds(dataset):
        if fold.truth is not None:
            return int(fold.truth.shape[1])
    raise ValueError(f"Dependence curves need stored predictions, and there are none for {dataset!r}.")


def _mean_profile(folds: list[Fold], on: On) -> owa.ErrorProfile:
    profiles = [profile for fold in folds if (profile := _profile(fold, on))]
    mean: owa.ErrorProfile = defaultdict(lambda: np.zeros(1))
    for profile in profiles:
        for n_known, errors in profile.items():
            mean[n_known] = mean[n_known] + errors / len(profiles)
    return mean


def _profile(fold: Fold, on: On) -> owa.ErrorProfile:
    owa.check_on(on)
    known = _profiles.setdefault(fold, {})
    if on not in known:
        if not _stores(fold, on):
            raise ValueError(f"Dependence curves need stored {on}, and there are none for {fold}.")
        outcome = Outcome(fold.truth, fold.predictions, None if on == "predictions" else fold.scores)
        known[on] = owa.error_profile(outcome, on, outcome.weights(None))
    return known[on]
