"""Python's objects as the tables of a study file. What no file can say is marked as not recorded."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from workbench import measures
from workbench.common.listing import shortened
from workbench.common.parameters import changed_parameters
from workbench.common.study_file import NOT_RECORDED, StudyFile, Table
from workbench.data.dataset import Dataset
from workbench.data.named.names import names
from workbench.data.provenance import Provenance, provenance
from workbench.experiments.identity import data_digest, distribution_name
from workbench.experiments.inputs import SplitDataset, is_split
from workbench.experiments.study_file.building import default_of, is_plain_table
from workbench.learners import registry

MOST_NUMBERS = 2000  # in one list, such as the rows of a split
_INCOMPLETE = (
    f"\nWhat is marked {NOT_RECORDED} existed only in Python. Say where it comes from to run this again."
)


def written(content: Table, folder: Path, origin: str) -> StudyFile:
    return StudyFile.of(content, folder, origin + ("" if is_complete(content) else _INCOMPLETE))


def is_complete(node: Any) -> bool:
    if isinstance(node, dict):
        return NOT_RECORDED not in node and all(map(is_complete, node.values()))
    return not isinstance(node, list) or all(map(is_complete, node))


def describe_comparison(
    learners: Mapping[str, Any], sources: list[SplitDataset], arguments: Mapping[str, Any]
) -> StudyFile:
    """Describe a call of `compare`. `arguments` are those besides the learners and datasets."""
    content = {name: describe(value) for name, value in arguments.items() if value is not None}
    content["stratify"] = arguments["stratify"] or "none"
    if isinstance(folds := arguments["folds"], list | tuple):
        rows = [[np.asarray(side).tolist() for side in pair] for pair in folds]
        is_long = sum(len(side) for pair in rows for side in pair) > MOST_NUMBERS
        content["folds"] = {NOT_RECORDED: "the rows of each fold, which are too many"} if is_long else rows
    content["datasets"] = {}
    for source in sources:
        table = content["datasets"][source.data.name] = describe_dataset(source.given, source.data)
        if source.data.groups is not None:  # numbered, so that no patient's name gets into a report
            table["groups"] = source.group_column or describe(source.data.groups.tolist())
    content["learners"] = {name: describe(learner) for name, learner in learners.items()}
    return written(content, Path.cwd(), "Written by the workbench, for a comparison.")


def describe_dataset(given: Any, data: Dataset) -> Table:
    """Return the table that loads a name, a path, a Dataset or a pair of them again."""
    train, *tests = map(_provenance, given if is_split(given) else [given])
    if (
        train
        and "like" not in train.options
        and all(t and t.options.get("like", train) == train for t in tests)
    ):
        return _loading(train) | ({"test": _loading(tests[0])} if tests and tests[0] else {})
    size = f"{data.n_examples:,} examples, {data.n_features:,} features and {data.n_labels:,} labels"
    return {NOT_RECORDED: f"data in memory, with {size} and the digest {data_digest(data)[:12]}"}


def _provenance(given: Any) -> Provenance | None:
    if not isinstance(given, str | os.PathLike):
        origin = provenance(given)
        return origin if origin and is_complete(describe(origin.options | {"like": None})) else None
    return Provenance(given, {}, Path.cwd())


def _loading(origin: Provenance) -> Table:
    source = os.fspath(origin.source)
    is_name = source.lower() in names()
    if not (is_name and isinstance(origin.source, str)) and (is_name or origin.folder != Path.cwd()):
        source = str(origin.folder / Path(source).expanduser())
    options = {name: value for name, value in origin.options.items() if name not in ("like", "name")}
    return {"source": source} | {name: _literal(value) for name, value in options.items()}


def _literal(value: Any) -> Any:
    """Options of `load` are taken as they stand, since a column may well be called "none"."""
    if isinstance(value, list | tuple | np.ndarray):
        return [_literal(item) for item in value]
    return str(value) if isinstance(value, str) else describe(value)


def describe(value: Any) -> Any:
    """Return what `Builder.value` turns into an equal object."""
    try:
        return _described(value)
    except RecursionError:
        return {NOT_RECORDED: f"a {type(value).__name__} that holds itself"}


def _described(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None:
        return "None"
    if type(value) in (str, bool, int, float):
        return {"text": value} if value in ("none", "None") else value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple | range | np.ndarray):
        return _sequence(value)
    if isinstance(value, Mapping):
        if all(type(key) is str for key in value) and is_plain_table(dict(value)):
            return {key: _described(item) for key, item in value.items()}
        return {"items": [[_described(key), _described(item)] for key, item in value.items()]}
    if isinstance(value, measures.Measure):
        return value.name if measures.BY_NAME.get(value.name) == value else {NOT_RECORDED: value.title}
    if isinstance(value, partial):
        return _call(partial, value.keywords, [value.func, *value.args])
    if name := distribution_name(value):
        return _distribution(name, value.args, value.kwds)
    if hasattr(value, "__qualname__"):
        return {"import": name} if (name := import_name(value)) else _unimportable(value)
    if hasattr(value, "get_params"):
        return _estimator(value)
    if hasattr(value, "get_n_splits") and type(value).__module__.startswith("sklearn."):
        return _splitter(value)
    return {NOT_RECORDED: f"an object of the class {type(value).__name__}"}


def _sequence(value: Any) -> Any:
    if (value.size if isinstance(value, np.ndarray) else len(value)) > MOST_NUMBERS:
        return {NOT_RECORDED: f"a list of {len(value):,} values"}
    if isinstance(value, np.ndarray):
        return _call("numpy:array", {}, [value.tolist()])
    items = [_described(item) for item in value]
    is_step = 1 < len(value) <= 3 and isinstance(value[0], str) and hasattr(value[1], "get_params")
    return {"tuple": items} if isinstance(value, tuple) and not is_step else items


def _distribution(name: str, args: Any, keywords: Mapping[str, Any]) -> Table:
    if len(args) == 2 and not keywords:
        low, second = _described(list(args))
        if name == "loguniform":
            return {"log_uniform": [low, second]}
        if name == "randint" and type(low) is type(second) is int and second - low > 1:
            return {"integers": [low, second - 1]}
        if name == "uniform" and (low + second) - low == second:
            return {"uniform": [low, low + second]}
    return _call(f"scipy.stats:{name}", keywords, args)


def _call(maker: Any, keywords: Mapping[str, Any], args: Any = (), key: str = "call") -> Table:
    name = maker if isinstance(maker, str) else import_name(maker)
    table = {"call" if "learner" in keywords else key: name} if name else _unimportable(maker)
    table |= {"args": [_described(item) for item in args]} if len(args) else {}
    return table | {name: _described(item) for name, item in keywords.items()}


def _estimator(estimator: Any) -> Table:
    kind, state = type(estimator), getattr(estimator, "__dict__", {})
    if kind is FrozenEstimator or {"_sklearn_output_config", "_metadata_request"} & state.keys():
        return {
            NOT_RECORDED: f"{shortened(' '.join(repr(estimator).split()), 200)}, fitted or set up by calls"
        }
    maker: Any = kind
    parameters = changed_parameters(estimator)
    if registry.class_named(kind.__name__) is kind:
        maker, parameters = min(_spellings(estimator), key=lambda spelling: len(spelling[1]))
    table = _call(maker, parameters, key="learner" if hasattr(estimator, "fit") else "call")
    for name, value in parameters.items():
        if isinstance(value, tuple) and isinstance(default_of(kind, name), tuple):
            table[name] = _described(list(value))
    return table


def _spellings(estimator: Any) -> list[tuple[str, dict[str, Any]]]:
    """Return each name that one of our estimators can start from, with the parameters left to set."""
    kind, own, spellings = type(estimator), estimator.get_params(deep=False), []
    for name, entry in registry.LEARNERS.items():
        if kind.__name__ in entry.maker.split("."):
            preset = entry.make().get_params(deep=False)
            spellings.append((name, {key: v for key, v in own.items() if repr(v) != repr(preset[key])}))
    if kind.__name__.lower() not in registry.LEARNERS:
        spellings.append((kind.__name__, changed_parameters(estimator)))
    return spellings


def _splitter(splitter: Any) -> Table:
    state = vars(splitter) | getattr(splitter, "cvargs", {})
    with suppress(KeyError):
        return _call(type(splitter), {name: state[name] for name in signature(type(splitter)).parameters})
    return {NOT_RECORDED: " ".join(repr(splitter).split())}


def _unimportable(code: Any) -> Table:
    return {NOT_RECORDED: f"{code.__qualname__}, which a script, a notebook or a function defines"}


def import_name(code: Any) -> str | None:
    """Return the shortest "module:name" of a class or function, unless a script or a function made it."""
    name, parts = code.__name__, (getattr(code, "__module__", None) or "__main__").split(".")
    modules = (".".join(parts[:depth]) for depth in range(1, len(parts) + 1))
    home = next((own for own in modules if getattr(sys.modules.get(own), name, None) is code), "__main__")
    return None if home == "__main__" else f"{home}:{name}"
