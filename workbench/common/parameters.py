"""Parameter types. A learner's annotations are its constraints, and are checked when it is fitted."""

import math
from dataclasses import dataclass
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
        if not _allows(hint, value):
            raise ValueError(
                f"{type(owner).__name__}: {name} must be {_describe(hint)}, but it is {value!r}."
            )
        if isinstance(value, Options):
            check_parameters(value)


def parameter_types(kind: type) -> dict[str, Any]:
    """Return the annotation of each parameter of a learner or group of options."""
    return _annotations(kind.__init__)  # type: ignore[misc]


@cache
def _annotations(function: Any) -> dict[str, Any]:
    hints = get_type_hints(function, include_extras=True)
    return {name: hint for name, hint in hints.items() if name != "return"}


def count_of(value: float, total: int) -> int:
    """Resolve a count, or a float share of `total`, which is rounded up."""
    return int(value) if isinstance(value, Integral) else max(1, math.ceil(value * total - 1e-9))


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
    words = {int: "a whole number", float: "a float", bool: "True or False", str: "a name", NoneType: "None"}
    return words.get(hint, f"an instance of {hint.__name__}")
