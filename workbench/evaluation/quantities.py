"""What tables, figures and tests need to know of a column of `Results.scores`: a measure or a cost."""

from typing import NamedTuple

from workbench import measures

Wanted = str | measures.Measure


class Quantity(NamedTuple):
    name: str
    title: str
    lower_is_better: bool = True
    unit: str = ""
    digits: int = 2
    convention: str = ""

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
        Quantity("fit_cpu_time", "Fit CPU time", unit="s"),
        Quantity("predict_cpu_time", "Prediction CPU time", unit="s", digits=3),
        Quantity("n_rules", "Rules", digits=0),
        Quantity("n_conditions", "Conditions", digits=0),
        Quantity("model_bytes", "Model size", unit="bytes", digits=0),
    )
}


def quantity(measure: Wanted, lower_is_better: bool | None = None) -> Quantity:
    """Describe a measure or cost. Given a direction, any name will do, such as another program's."""
    if lower_is_better is not None and isinstance(measure, str) and not is_known(measure):
        return Quantity(measure, measure, lower_is_better, digits=3)
    if lower_is_better is not None:
        return quantity(measure)._replace(lower_is_better=lower_is_better)
    if isinstance(measure, str) and measure in _COSTS:
        return _COSTS[measure]
    try:
        found = measures.get(measure)
    except ValueError as error:
        hint = (
            "Another program's column has no known direction: tests and `ranked_table` take lower_is_better."
        )
        raise ValueError(f"{error} {hint}") from None
    unit, digits = ("%", 2) if found.is_fraction else ("", 3)
    return Quantity(found.name, found.title, found.lower_is_better, unit, digits, found.convention)


def is_known(name: str) -> bool:
    return name in _COSTS or name in measures.BY_NAME
