"""A measure over one parameter, or over the size of the training set. Every point has the same test folds."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

import workbench
from workbench.data.splits.folds import check_train_size, reusable
from workbench.evaluation.fold_table import one_dataset
from workbench.evaluation.quantities import Wanted
from workbench.experiments.comparison import compare
from workbench.experiments.identity import digest
from workbench.experiments.inputs import named_learners
from workbench.experiments.results import Results
from workbench.experiments.store import Store

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZES = (0.0625, 0.125, 0.25, 0.5, 1.0)
TRAIN_SIZE = "train_size"


@dataclass(frozen=True, eq=False, repr=False)
class Curve:
    """The results of the same learners at several values of one setting.

    Attributes
    ----------
    parameter : str
        What was varied: a parameter's name, or "train_size".
    values : list
    results : list of Results
        One for each value, with every fold.
    """

    parameter: str
    values: list[Any]
    results: list[Results]

    def table(self, measure: Wanted = "hamming_loss") -> pd.DataFrame:
        """Return a row per dataset, learner and value: `n_train`, and the `mean` and `deviation` over folds.

        Where a fold failed or is missing, they are NaN.
        """
        rows, first = [], self.results[0]
        points = [(own, own.means(measure), own.spreads(measure)) for own in self.results]
        for cell in np.ndindex(len(first.datasets), len(first.learners)):
            names = first.datasets[cell[0]], first.learners[cell[1]]
            for value, (own, means, deviations) in zip(self.values, points, strict=True):
                n_train = pd.Series([fold.n_train for fold in own.folds(*names)], dtype=float).mean()
                rows.append([*names, value, n_train, means[cell], deviations[cell]])
        table = pd.DataFrame(rows, columns=["dataset", "learner", "value", "n_train", "mean", "deviation"])
        return table.assign(value=pd.Series([row[2] for row in rows], dtype=object))  # None stays None

    def plot(
        self, measure: Wanted = "hamming_loss", dataset: str | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw each learner's mean on one dataset, within a band of one standard deviation over folds."""
        table, dataset = self.table(measure), one_dataset(self.results[0], dataset)
        parameter = None if self.parameter == TRAIN_SIZE else self.parameter
        return workbench.plots.plot_curve(table[table["dataset"] == dataset], measure, parameter, ax)

    def problems(self) -> list[str]:
        """Return a sentence for each learner that failed on, or lacks, folds at some value."""
        points = zip(self.values, self.results, strict=True)
        return [f"At {self.parameter}={value!r}, {line}" for value, own in points for line in own.problems()]

    def __repr__(self) -> str:
        return f"<Curve of {self.results[0].learners} over {self.parameter} in {self.values}>"


def parameter_curve(
    learners: Any, datasets: Any, parameter: str, values: Iterable[Any], **options: Any
) -> Curve:
    """Cross-validate learners at each value of one parameter.

    The curve shows test scores, so its best point is optimistic: to choose a value, use `Tuned`.

    Parameters
    ----------
    learners, datasets
        As for `compare`. Every learner must have the parameter.
    parameter : str
        Such as "n_rules", or "base__C" for a nested one.
    values : list
    **options
        Those of `compare`. A `store` serves the folds that it has from any other call.
    """
    named, values = named_learners(learners), distinct(values, "values")
    for name, learner in named.items():
        if parameter not in learner.get_params():
            raise ValueError(f"{name!r} has no parameter {parameter!r}.")
    names = [{f"{name} ({parameter}={value!r})": name for name in named} for value in values]
    varied = {
        own: clone(named[name]).set_params(**{parameter: value})
        for value, point in zip(values, names, strict=True)
        for own, name in point.items()
    }
    if versions := options.get("versions"):
        expanded = {own: versions[name] for point in names for own, name in point.items() if name in versions}
        options["versions"] = {name: v for name, v in versions.items() if name not in named} | expanded
    results = compare(varied, datasets, **_off_the_index(options, parameter))
    points = [results.select(learners=list(point)).rename(learners=point) for point in names]
    return Curve(parameter, values, points)


def learning_curve(learners: Any, datasets: Any, sizes: Iterable[float] = SIZES, **options: Any) -> Curve:
    """Cross-validate learners on growing parts of each fold's training set.

    Each part lies within the next, keeps groups whole, and is stratified unless `stratify` is None.

    Parameters
    ----------
    learners, datasets
        As for `compare`.
    sizes : list of float or int, default=(0.0625, 0.125, 0.25, 0.5, 1.0)
        Shares of the training rows, or numbers of them.
    **options
        Those of `compare`. A `store` serves the folds that it has from any other call.
    """
    sizes = distinct(sizes, "sizes")
    for size in sizes:
        check_train_size(size)
    if options.get("random_state", 0) is None:
        options["random_state"] = secrets.randbits(31)
    if "folds" in options:
        options["folds"] = reusable(options["folds"])
    datasets = reusable(datasets)
    # The largest goes first, since it is the one that a fold may not have.
    results = {
        size: compare(learners, datasets, train_size=size, **_off_the_index(options, size))
        for size in sorted(sizes, reverse=True)
    }
    return Curve(TRAIN_SIZE, sizes, [results[size] for size in sizes])


def distinct(given: Iterable[Any], name: str) -> list[Any]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    values = [value.item() if isinstance(value, np.generic) else value for value in given] if is_list else []
    if not values or len(set(map(repr, values))) < len(values):
        raise ValueError(f"{name} must be a list of different values, not {given!r}.")
    return values


def _off_the_index(options: dict[str, Any], name: Any) -> dict[str, Any]:
    """A curve shares the store's folds, but its points are no learners for `load_results` to rank."""
    if options.get("store") is None:
        return options
    return options | {"store": Store(options["store"], create=True, index=f"curves/{digest(name)[:12]}")}
