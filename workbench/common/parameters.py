"""Parameters: their types, their checks, and their form as JSON.

A learner's annotations are its constraints, and are checked when it is fitted.
"""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from sklearn.base import BaseEstimator


@dataclass(frozen=True)
class Range:
    """Bounds for `Annotated[int | float, ...]`."""

    low: float
    high: float = math.inf
    excludes_low: bool = False
    excludes_high: bool = False

    def __contains__(self, value: float) -> bool:
        is_excluded = (self.excludes_low and value == self.low) or (self.excludes_high and value == self.high)
        return self.low <= value <= self.high and value != math.inf and not is_excluded

    def __str__(self) -> str:
        low = f"{'above' if self.excludes_low else 'at least'} {self.low:,}"
        high = f" and {'below' if self.excludes_high else 'at most'} {self.high:,}"
        return low + (high if self.high < 10**9 else "")


@dataclass(frozen=True)
class OneOf:
    """Choices for `Annotated[str, ...]` that are not known until run time."""

    choices: tuple[str, ...]

    def __contains__(self, value: str) -> bool:
        return value in self.choices

    def __str__(self) -> str:
        return ", ".join(map(repr, self.choices))


Count = Annotated[int, Range(1, 10**9)]
Share = Annotated[float, Range(0, 1, excludes_low=True)]
ProperShare = Annotated[float, Range(0, 1, excludes_low=True, excludes_high=True)]
NonNegative = Annotated[float, Range(0)]
Positive = Annotated[float, Range(0, excludes_low=True)]
BeamWidth = Annotated[int, Range(1, 1000)]
Seed = Annotated[int, Range(0, 2**32 - 1)] | np.random.RandomState | None
InstanceSampling = Literal[
    "with-replacement", "without-replacement", "stratified-labels", "stratified-labelsets"
]


class Options(BaseEstimator):
    """A group of related parameters. Subclasses are dataclasses; grids reach them as `group__name`."""


def check_parameters(owner: BaseEstimator) -> None:
    """Raise a ValueError that names the first parameter whose value its annotation does not allow."""
    for name, hint in parameter_types(type(owner)).items():
        value = getattr(owner, name)
        is_default = value is getattr(type(owner), name, MISSING)  # which needs no check
        if not (is_default or _allows(hint, value)):
            raise ValueError(
                f"{type(owner).__name__}: {name} must be {_describe(hint)}, but it is {value!r}."
            )
        if isinstance(value, Options):
            check_parameters(value)


def parameter_types(kind: type) -> dict[str, Any]:
    """Return the annotation of each parameter of a learner or group of options."""
    return _annotations(kind.__init__)  # type: ignore[misc]


def option_group(kind: type, name: str, keys: Iterable[str]) -> type | None:
    """Return the group of options that a parameter takes: of several, the first that has these keys."""
    alternatives = get_args(hint := parameter_types(kind).get(name)) or [hint]
    groups = [group for group in alternatives if isinstance(group, type) and issubclass(group, Options)]
    return next(
        iter([group for group in groups if set(keys) <= parameter_types(group).keys()] or groups), None
    )


@cache
def _annotations(function: Any) -> dict[str, Any]:
    hints = get_type_hints(function, include_extras=True)
    return {name: hint for name, hint in hints.items() if name != "return"}


def count_of(value: float, total: int) -> int:
    """Resolve a count, or a float share of `total`, which is rounded up."""
    return int(value) if isinstance(value, Integral) else max(1, math.ceil(value * total - 1e-9))


def changed_parameters(estimator: Any) -> dict[str, Any]:
    """Return the parameters that differ from their defaults."""
    defaults = inspect.signature(type(estimator).__init__).parameters
    given = estimator.get_params(deep=False)
    order = [*(name for name in defaults if name in given), *(name for name in given if name not in defaults)]
    return {
        name: given[name]
        for name in order
        if name not in defaults or repr(given[name]) != repr(defaults[name].default)
    }


def _refuse(value: Any) -> Any:
    raise TypeError(f"{type(value).__name__} cannot be saved")


def to_json(
    value: Any,
    *,
    name_of: Callable[[type], str] = lambda kind: kind.__name__,
    parameters_of: Callable[[Any], Mapping[str, Any]] = lambda estimator: estimator.get_params(deep=False),
    other: Callable[[Any], Any] = _refuse,
) -> Any:
    """Return an estimator, or the value of a parameter, as JSON values.

    An estimator or a group of options becomes `{"class": name, "parameters": {...}}`, at any depth.
    What JSON has no form for, such as a function, becomes whatever `other` makes of it.
    """

    def plain(item: Any) -> Any:
        if isinstance(item, np.generic):
            item = item.item()
        if item is None or isinstance(item, str | int | float):
            return item
        if isinstance(item, list | tuple | range):
            return [plain(part) for part in item]
        if isinstance(item, Mapping):  # keys need not be text, and may be spelled "class"
            return {"items": [[plain(key), plain(part)] for key, part in item.items()]}
        if hasattr(item, "get_params") and not isinstance(item, type):
            parameters = {name: plain(part) for name, part in parameters_of(item).items()}
            return {"class": name_of(type(item)), "parameters": parameters}
        return other(item)

    return plain(value)


def from_json(stored: Any, class_named: Callable[[str], type | None] = lambda name: None) -> Any:
    """Undo `to_json`. It makes only groups of options and what `class_named` gives: no file runs code."""
    if isinstance(stored, list):
        return [from_json(item, class_named) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if "items" in stored:
        return dict(from_json(stored["items"], class_named))
    name = stored.get("options") or stored["class"]  # version 1 of the model file says "options"
    kind = class_named(name) or next(
        (group for group in _subclasses(Options) if group.__name__ == name), None
    )
    if kind is None:
        raise ValueError(f"there is no learner or group of options {name!r}")
    return kind(**{key: from_json(item, class_named) for key, item in stored["parameters"].items()})


def _subclasses(base: type) -> Iterator[type]:
    children: list[type] = base.__subclasses__()
    for child in children:
        yield child
        yield from _subclasses(child)


def _allows(hint: Any, value: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_allows(argument, value) for argument in arguments)
    if origin is Annotated:
        return _allows(arguments[0], value) and value in arguments[1]
    if origin is Literal:
        return isinstance(value, str) and value in arguments
    if origin is list:
        return isinstance(value, list | tuple) and all(_allows(arguments[0], item) for item in value)
    if origin is dict:
        return isinstance(value, Mapping) and all(
            all(map(_allows, arguments, item)) for item in value.items()
        )
    if origin is Sequence:  # which may be an array; its owner checks the items
        return np.asarray(value, dtype=object).ndim == 1
    if hint is Any:
        return True
    if isinstance(value, bool | np.bool_):
        return hint is bool
    return isinstance(value, {int: Integral, float: Real}.get(hint, hint))


def _describe(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return ", or ".join(map(_describe, arguments))
    if origin is Annotated:
        return (
            f"one of {arguments[1]}" if arguments[0] is str else f"{_describe(arguments[0])} {arguments[1]}"
        )
    if origin is Literal:
        return ("one of " if len(arguments) > 1 else "") + ", ".join(map(repr, arguments))
    if origin is list:
        return f"a list in which each item is {_describe(arguments[0])}"
    if origin is dict:
        return f"a dict from {_describe(arguments[0])} to {_describe(arguments[1])}"
    if origin is Sequence:
        return "a list"
    words = {int: "a whole number", float: "a float", bool: "True or False", str: "a name", NoneType: "None"}
    return words.get(hint, f"an instance of {hint.__name__}")
