"""The learners, splitters and other objects that a study's tables stand for.

{ learner = "boomer", n_rules = 50 }          a name in the registry, a class of ours, or "module:Class"
{ call = "module:name", args = [1], k = 2 }   what any class or function returns
{ import = "module:name" }                    the class or function itself
{ uniform = [0, 1] }                          a distribution; also log_uniform and integers
{ tuple = [1, 2] }, { text = "none" }, { items = [[key, value]] }   what TOML has no other form for
"""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

import workbench
from workbench.common.listing import listing
from workbench.common.parameters import option_group, parameter_types
from workbench.common.study_file import NOT_RECORDED, Table, at
from workbench.data.labels import hint
from workbench.experiments.inputs import named_learners
from workbench.experiments.tuning.tuned import Tuned
from workbench.learners import registry
from workbench.learners.estimator import MultiLabelClassifier

_DISTRIBUTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "uniform": lambda low, high: stats.uniform(low, high - low),
    "log_uniform": stats.loguniform,
    "integers": lambda low, high: stats.randint(low, high + 1),
}
_MAKERS = {"learner", "call", NOT_RECORDED}
_FORMS = {"import", "tuple", "text", "items", *_DISTRIBUTIONS}
_WRAPPED = ("estimator", "base")


def is_plain_table(raw: Any) -> bool:
    """Whether a table is only its keys and values, and none of the forms above."""
    return isinstance(raw, dict) and not _MAKERS & raw.keys() and not (len(raw) == 1 and _FORMS & raw.keys())


def check_keys(table: Any, known: Collection[str], owner: str) -> Table:
    if not isinstance(table, dict):
        raise ValueError(f"This must be a table, not {table!r}.")
    for key in table:
        if key not in known:
            with at(key):
                raise ValueError(f"{owner} has no such key.{suggestion(key, known)}")
    return table


def suggestion(name: str, known: Collection[str]) -> str:
    return hint(name, list(known)) or f" Choose from {listing(known, 40)}."


def learner_tables(raw: Any) -> Iterator[tuple[str | int, str, Table]]:
    """Yield the key, the name and the table of each learner, however the study lists them."""
    if not raw or not isinstance(raw, dict | list):
        raise ValueError('Give at least one, as ["boomer", "br"] or as a table [learners.NAME] each.')
    names = set()
    for key, item in raw.items() if isinstance(raw, dict) else enumerate(raw):
        with at(key):
            if not isinstance(item, str | dict):
                raise ValueError(
                    f"A learner is a name or a table, not {item!r}. Settings of the whole study go above "
                    "the first [table]."
                )
            table = {"learner": item} if isinstance(item, str) else dict(item)
            if not _MAKERS & table.keys():
                if not isinstance(key, str) or key.lower() not in registry.LEARNERS:
                    raise ValueError('Say which learner this is, as in learner = "boomer".')
                table["learner"] = key
            name = key if isinstance(key, str) else table.pop("name", None) or _title(table)
            if name in names:
                raise ValueError(f"Another learner is named {name!r}. Give this one a name.")
            names.add(name)
        yield key, name, table


def _title(table: Table) -> str:
    maker = str(table.get("call") or table.get("learner"))
    return registry.entry(maker).title if maker.lower() in registry.LEARNERS else maker.rpartition(":")[2]


class Builder:
    """Makes objects from tables. Only `find` turns "module:name" into code, so it decides what may run."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def learner(self, name: str, table: Table) -> Any:
        """Return an estimator whose parameters have passed every check that needs no data."""
        learner = self.value(table)
        check_learner(learner, table)
        return named_learners({name: learner})[name]

    def value(self, raw: Any) -> Any:
        if isinstance(raw, list):
            items = [self._under(position, item) for position, item in enumerate(raw)]
            is_step = len(items) > 1 and isinstance(items[0], str) and hasattr(items[1], "get_params")
            return tuple(items) if is_step and len(items) <= 3 and raw[0] == items[0] else items
        if not isinstance(raw, dict):
            return None if raw in ("none", "None") else raw
        if is_plain_table(raw):
            return {key: self._under(key, item) for key, item in raw.items()}
        if NOT_RECORDED in raw:
            raise ValueError(f"This was not recorded: {raw[NOT_RECORDED]}. Say where it comes from.")
        if _MAKERS & raw.keys():
            return self._made(dict(raw))
        ((form, content),) = raw.items()
        with at(form):
            return self._of_form(form, content)

    def parameter_value(self, estimator: Any, path: str, raw: Any) -> Any:
        """Return what a value means for one parameter of an estimator, as in a grid."""
        if "__" in path and path not in estimator.get_params():  # of something that the grid also sets
            return self.value(raw)
        probe = clone(estimator)
        self._assign(probe, path, raw)
        return probe.get_params()[path]

    def _under(self, key: str | int, raw: Any) -> Any:
        with at(key):
            return self.value(raw)

    def _of_form(self, form: str, content: Any) -> Any:
        if form == "import":
            return self._find(content)
        if form == "text":
            return content
        if form in ("tuple", "items"):
            return tuple(self.value(content)) if form == "tuple" else dict(self.value(content))
        kinds = int if form == "integers" else int | float
        is_pair = (
            isinstance(content, list) and len(content) == 2 and all(isinstance(x, kinds) for x in content)
        )
        if not (is_pair and (0 if form == "log_uniform" else -np.inf) < content[0] < content[1] < np.inf):
            what = {"integers": "whole numbers", "log_uniform": "positive numbers"}.get(form, "numbers")
            raise ValueError(f"Give two {what}, [lowest, highest], not {content!r}.")
        return _DISTRIBUTIONS[form](*content)

    def _made(self, given: Table) -> Any:
        key = "call" if "call" in given else "learner"
        with at(key):
            maker = self._maker(given.pop(key))
        if isinstance(maker, registry.Entry):
            made, later = maker.make(), given
        else:
            made, later = self._called(maker, given)
        for name, raw in later.items():
            with at(name):
                self._assign(made, name, raw)
        return made

    def _maker(self, name: Any) -> Any:
        if not isinstance(name, str):
            raise ValueError(f'This must be a name such as "boomer" or "module:Class", not {name!r}.')
        if ":" in name:
            return self._find(name)
        if name.lower() in registry.LEARNERS:
            return registry.entry(name)
        if name.lower() == "pipeline":
            return Pipeline
        for prefix in ("", "baselines.", "interop."):
            public = (getattr(workbench, prefix[:-1]) if prefix else workbench).__all__
            for own in public:
                if own.lower() == name.lower() and own[0].isupper() and (kind := registry.class_named(own)):
                    return kind
        if "." in name:
            raise ValueError(f"Put a colon before the class: {':'.join(name.rsplit('.', 1))!r}.")
        known = [*registry.LEARNERS, "tuned", "pipeline", "meka", "weka"]
        raise ValueError(
            f'There is no learner {name!r}.{suggestion(name, known)} Your own is "module:Class".'
        )

    def _called(self, maker: Any, given: Table) -> tuple[Any, Table]:
        """Return what the maker gives, and the parameters that can only be set afterwards."""
        with at("args"):
            args = list(self.value(given.pop("args", [])))
        known = _parameters(maker)
        takes_any = not known or any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
        arguments, later = {}, {}
        for name, raw in given.items():
            is_group = _is_ours(maker) and is_plain_table(raw) and option_group(maker, name, raw)
            if "__" in name or is_group or (maker is Tuned and name == "grid"):
                later[name] = raw
                continue
            if not takes_any:
                check_keys({name: raw}, known, maker.__name__)
            with at(name):
                arguments[name] = self._argument(maker, name, raw)
        if maker is Tuned and "grid" in later:
            arguments["grid"] = {}
            later["grid"] = later.pop("grid")  # once the estimator is complete
        if maker is Pipeline and not all(
            isinstance(step, tuple | list) for step in arguments.get("steps", ())
        ):
            arguments["steps"] = make_pipeline(*arguments["steps"]).steps
        return maker(*args, **arguments), later

    def _assign(self, owner: Any, path: str, raw: Any) -> None:
        known = {name: value for name, value in owner.get_params().items() if "__" not in name}
        name, _, rest = path.partition("__")
        raw = {rest: raw} if rest else raw
        if name not in known:
            raise ValueError(f"{type(owner).__name__} has no such parameter.{suggestion(name, known)}")
        inner = known[name] if hasattr(known[name], "get_params") else None
        is_nested = bool(rest) or is_plain_table(raw)
        if is_nested and _is_ours(type(owner)):
            keys = {key.partition("__")[0] for key in raw}
            group = option_group(type(owner), name, keys)
            inner = group() if group and (inner is None or not keys <= inner.get_params().keys()) else inner
        if isinstance(owner, Tuned) and name == "grid":
            value = self._grid(owner.estimator, raw)
        elif is_nested and inner is not None:
            value = clone(inner)
            for key, item in raw.items():
                with at(*([] if rest else [key])):
                    self._assign(value, key, item)
        elif rest:
            raise ValueError(f"{name} is {known[name]!r}, which has no parameters. Say first what it is.")
        else:
            value = self._argument(type(owner), name, raw)
        owner.set_params(**{name: value})

    def _argument(self, maker: Any, name: str, raw: Any) -> Any:
        default = default_of(maker, name)
        if raw == "none" and isinstance(default, str) and not _is_ours(maker):
            return raw  # among the words that the parameter takes, this is likely one
        names_a_learner = _is_ours(maker) and name in _WRAPPED and parameter_types(maker).get(name) is Any
        value = self.value(raw)
        if isinstance(value, str) and names_a_learner:
            return self._made({"learner": value})
        return tuple(value) if isinstance(value, list) and isinstance(default, tuple) else value

    def _grid(self, estimator: Any, raw: Any, prefix: str = "") -> Any:
        if isinstance(raw, list):
            grids = []
            for position, table in enumerate(raw):
                with at(position):
                    grids.append(self._grid(estimator, table))
            return grids
        if not is_plain_table(raw):
            return self.value(raw)
        grid: Table = {}
        for name, values in raw.items():
            with at(name):
                if is_plain_table(values):  # TOML reads `base.C = [...]` as a table in a table
                    grid |= self._grid(estimator, values, f"{prefix}{name}__")
                elif isinstance(values, list):
                    grid[prefix + name] = [self.parameter_value(estimator, prefix + name, v) for v in values]
                elif isinstance(values, dict):
                    grid[prefix + name] = self.value(values)
                    self.parameter_value(estimator, prefix + name, 1)  # checks the name
                else:
                    raise ValueError("Give a list of values, or a distribution such as { uniform = [0, 1] }.")
        return grid


def check_learner(learner: Any, table: Mapping[str, Any]) -> None:
    """Raise what `fit` would raise about the parameters, under the key that the message names."""
    try:
        _check(learner)
    except (ValueError, TypeError) as error:
        with at(*_keys_named(table, str(error))):
            raise ValueError(error) from None


def _check(learner: Any) -> None:
    if isinstance(learner, Tuned):
        for candidate in learner.candidates():
            _check(clone(learner.estimator).set_params(**clone(candidate, safe=False)))
        return
    if isinstance(learner, MultiLabelClassifier):
        learner._check_parameters()
    elif type(learner).__module__.startswith("sklearn.") and hasattr(learner, "_parameter_constraints"):
        learner._validate_params()
    nested = learner.get_params() if hasattr(learner, "get_params") and not isinstance(learner, type) else {}
    for name, inner in nested.items():
        if "__" not in name and hasattr(inner, "fit"):
            _check(inner)


def _keys_named(raw: Any, message: str) -> list[str | int]:
    """Return the way to the key that the message mentions first."""

    def ways(node: Any) -> Iterator[tuple[int, int, list[str | int]]]:
        items = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
        for key, item in items:
            word = re.escape(str(key).rpartition("__")[2])
            if isinstance(key, str) and key not in _MAKERS and (found := re.search(rf"\b{word}\b", message)):
                yield found.start(), 0, [key]
            yield from ((start, depth + 1, [key, *way]) for start, depth, way in ways(item))

    return min(ways(raw), key=lambda way: way[:2], default=(0, 0, []))[2]


def default_of(maker: Any, name: str) -> Any:
    return getattr(_parameters(maker).get(name), "default", None)


def _parameters(maker: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(maker).parameters
    except ValueError:  # it is written in C
        return {}


def _is_ours(maker: Any) -> bool:
    return isinstance(maker, type) and maker.__module__.startswith("workbench.")
