"""A learner within `Tuned` and `Thresholded`, and a grid as it is typed."""

import re
from collections.abc import Mapping
from typing import Any

from workbench.experiments.study_file.building import Builder
from workbench.experiments.study_file.describing import describe
from workbench.experiments.tuning.tuned import Tuned
from workbench.widgets.state.forms.fields import Field, fields_of
from workbench.widgets.state.learners import layers_of, offered

_RANGE = re.compile(r"(\S+) to (\S+)( log)?")


def tunable(kind: type) -> dict[str, Field]:
    """Return the parameters whose values can be listed with commas between them."""
    return {
        field.name: field
        for field in fields_of(kind)
        if field.name != "random_state"
        and (len(field.choices) > 1 or not {int, float, str}.isdisjoint(field.types))
    }


def parse_values(field: Field, text: str) -> Any:
    """Return the list for "1, 2, 4", and the distribution for "1 to 4" or "0.1 to 10 log"."""
    if not (match := _RANGE.fullmatch(" ".join(text.split()))):
        if not (items := [item for item in text.split(",") if item.strip()]):
            raise ValueError(f"Give the values of {field.name} to try, with commas between them.")
        return list(map(field.parse, items))
    ends = [field.parse(end) for end in match.groups()[:2]]
    are_whole = all(type(end) is int for end in ends)
    if match[3] and are_whole:
        raise ValueError(f"{field.name} is a whole number here, so list its values, or leave out log.")
    form = "log_uniform" if match[3] else "integers" if are_whole else "uniform"
    try:
        return Builder(offered).value({form: ends})
    except ValueError:
        lowest = "a positive number" if match[3] else "a number"
        raise ValueError(f"The range of {field.name} must lead from {lowest} to a higher one.") from None


def values_text(field: Field, values: Any) -> str:
    """Undo `parse_values`."""
    if isinstance(values, list | tuple | range):
        names = {repr(value): name for name, value in field.choices.items()}
        return ", ".join(names.get(repr(value), str(value)) for value in values)
    ((form, (low, high)),) = describe(values).items()
    return f"{low} to {high}{' log' * (form == 'log_uniform')}"


def grid_of(tuned: Tuned | None) -> Mapping[str, Any]:
    if tuned is None:
        return {}
    if not isinstance(tuned.grid, Mapping):
        raise ValueError("A form holds only one grid.")
    return tuned.grid


def is_editable(estimator: Any) -> bool:
    """Say whether the forms can hold all of a learner."""
    learner, tuned, _ = layers_of(estimator)
    is_ours = type(learner).__module__.startswith("workbench.") and hasattr(learner, "get_params")
    if not is_ours or hasattr(learner, "estimator"):
        return False
    fields = tunable(type(learner))
    try:
        return all(
            describe(parse_values(fields[name], values_text(fields[name], values))) == describe(values)
            for name, values in grid_of(tuned).items()
        )
    except (ValueError, KeyError, AttributeError, TypeError):
        return False
