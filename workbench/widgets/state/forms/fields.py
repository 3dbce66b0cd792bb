"""The fields of a learner's form, read from its own annotations and docstring."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from workbench import measures
from workbench.common import docstrings
from workbench.common.parameters import OneOf, Options, parameter_types
from workbench.experiments.study_file.building import check_learner
from workbench.interop.java import java_session, join_options
from workbench.interop.meka import Meka
from workbench.widgets.state.learners import BASE_LEARNERS, has_meka, layers_of

N_COMMON = 6
_SET_ELSEWHERE = ("progress", "n_jobs", "warm_start", "estimator", "grid")
_RARE = ("random_state", "timeout", "n_bootstraps", "keep_scores")


@dataclass(frozen=True)
class Field:
    """One parameter.

    Attributes
    ----------
    choices : dict
        The named values that it can take.
    types : tuple of type
        What can be typed besides: int, float, str, list, or a dict of numbers.
    groups : dict
        The classes of options that it can take, each with fields of its own.
    """

    name: str
    help: str
    is_common: bool
    choices: dict[str, Any]
    types: tuple[type, ...]
    groups: dict[str, type]

    def text(self, value: Any) -> str:
        if isinstance(value, list | tuple):
            words = list(map(str, value))
            return join_options(words) if self.name.endswith("options") else ", ".join(words)
        if isinstance(value, dict):
            return ", ".join(f"{name}={number}" for name, number in value.items())
        return "" if value is None else str(value)

    def parse(self, text: str) -> Any:
        """Return the value of what was typed. Where both are allowed, 1 is a count and 1.0 a share."""
        text = text.strip()
        named = {name.casefold(): value for name, value in self.choices.items()}
        if (text or "none").casefold() in named:
            return named[(text or "none").casefold()]
        with suppress(ValueError, SyntaxError):  # as a field's help writes it: ["-k", "2"] or "-k 2"
            if type(literal := ast.literal_eval(text)) is list and list in self.types:
                return literal
            if isinstance(literal, str) and literal != text:
                return self.parse(literal)
        if dict in self.types:
            with suppress(ValueError):
                pairs = (item.rsplit("=", 1) for item in text.split(","))
                return {name.strip(): float(number) for name, number in pairs}
            raise ValueError(f"{self.name} must be like 'urgent=5, bug=2', but it is {text!r}.")
        for kind in (int, float):
            with suppress(ValueError):
                if kind in self.types:
                    return kind(text)
        if list in self.types and (
            str not in self.types or ("," in text and not self.name.endswith("options"))
        ):
            return [int(item) if item.isdecimal() else item for item in re.split(r"\s*,\s*", text) if item]
        if str in self.types:
            return text
        number = "a number such as 0.5" if float in self.types else "a whole number such as 100"
        words = [number, *("empty" if name == "None" else repr(name) for name in self.choices)]
        raise ValueError(f"{self.name} must be {' or '.join(words)}, but it is {text!r}.")


def fields_of(kind: type) -> list[Field]:
    """Return the fields of a learner or group of options. The first few are the common ones."""
    helps, fields = _help_texts(kind), []
    hints = {name: hint for name, hint in parameter_types(kind).items() if name not in _SET_ELSEWHERE}
    for position, (name, hint) in enumerate(hints.items()):
        parts = list(_alternatives(hint))
        choices = {str(value): value for part in parts for value in _named_values(part)}
        groups = {f"{p.__name__}…": p for p in parts if isinstance(p, type) and issubclass(p, Options)}
        bare = {list if get_origin(part) is Sequence else get_origin(part) or part for part in parts}
        types = tuple(each for each in (int, float, str, list, dict) if each in bare)
        if hint is Any and name == "base":
            choices = dict(BASE_LEARNERS)
        if hint is Any and name == "folds":
            types = (int,)
        if measures.Measure in parts:
            choices, types = {own.name: own.name for own in [*measures.MAIN, *measures.ALL]}, ()
        is_common = (position < N_COMMON and name not in _RARE) or name == "n_candidates"
        if choices or types or groups:
            fields.append(Field(name, helps.get(name, ""), is_common, choices, types, groups))
    return fields


def checked(estimator: Any) -> Any:
    """Raise the ValueError now that `fit` would raise about its parameters."""
    check_learner(estimator, {})
    learner, _, thresholded = layers_of(estimator)
    if thresholded and not (hasattr(learner, "predict_proba") or hasattr(learner, "decision_function")):
        raise ValueError(f"{type(learner).__name__} gives no scores, so it has no thresholds to tune.")
    if isinstance(learner, Meka) and has_meka():
        with java_session("meka", learner.timeout) as java:
            learner._method(java)  # looks its classes up in the jars
    return estimator


def _alternatives(hint: Any) -> Iterator[Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        for argument in arguments:
            yield from _alternatives(argument)
    elif origin is Annotated:
        yield arguments[1] if isinstance(arguments[1], OneOf) else arguments[0]
    else:
        yield hint


def _named_values(part: Any) -> tuple[Any, ...]:
    if isinstance(part, OneOf):
        return part.choices
    if get_origin(part) is Literal:
        return get_args(part)
    return (None,) if part is NoneType else (True, False) if part is bool else ()


def _help_texts(kind: type) -> dict[str, str]:
    return {
        name.strip(): text.replace("`", "")
        for names, _, text in docstrings.entries(kind)
        for name in names.split(",")
    }
