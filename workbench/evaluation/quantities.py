"""What tables, figures and tests need to know of a column of `Results.scores`: a measure or a cost."""

from collections.abc import Iterable
from typing import NamedTuple

from workbench import measures
from workbench.evaluation.fold_table import FoldTable

Wanted = str | measures.Measure


class Quantity(NamedTuple):
    name: str
    title: str
    lower_is_better: bool = True
    unit: str = ""
    digits: int = 2

    @property
    def scale(self) -> float:
        """The factor from a stored value to a shown one."""
        return 100 if self.unit == "%" else 1

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


_COSTS = {
    cost.name: cost
    for cost in (
        Quantity("fit_time", "Fit time", unit="s"),
        Quantity("predict_time", "Prediction time", unit="s", digits=3),
        Quantity("n_rules", "Rules", digits=0),
        Quantity("n_conditions", "Conditions", digits=0),
        Quantity("model_bytes", "Model size", unit="bytes", digits=0),
    )
}


def quantity(measure: Wanted, lower_is_better: bool | None = None) -> Quantity:
    """Describe a measure or cost. Given a direction, any name will do, such as another program's."""
    if lower_is_better is not None and isinstance(measure, str) and not _is_known(measure):
        return Quantity(measure, measure, lower_is_better, digits=3)
    if lower_is_better is not None:
        return quantity(measure)._replace(lower_is_better=lower_is_better)
    if isinstance(measure, str) and measure in _COSTS:
        return _COSTS[measure]
    found = measures.get(measure)
    unit, digits = ("%", 2) if found.is_fraction else ("", 3)
    return Quantity(found.name, found.title, found.lower_is_better, unit, digits)


def chosen_measures(results: FoldTable, chosen: Wanted | Iterable[Wanted] | None) -> list[Wanted]:
    """Return the user's measures as a list, or by default the main ones that these results have."""
    if chosen is not None:
        return [chosen] if isinstance(chosen, str | measures.Measure) else list(chosen)
    available = [name for name in results.measure_names if _is_known(name)]
    main = [measure.name for measure in measures.MAIN]
    return [*([name for name in main if name in available] or available[: len(main)] or main)]


def _is_known(name: str) -> bool:
    return name in _COSTS or any(name == measure.name for measure in measures.ALL)


def one_dataset(results: FoldTable, dataset: str | None) -> str:
    """Return the named dataset, or the only one."""
    if dataset is None and len(results.datasets) == 1:
        return results.datasets[0]
    if dataset is None or dataset not in results.datasets:
        raise ValueError(f"Choose a dataset from {list(results.datasets)}; got dataset={dataset!r}.")
    return dataset
