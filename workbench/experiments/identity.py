"""Digests of data and learners, by which a store files its results."""

import hashlib
import inspect
import json
import os
import sys
import sysconfig
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse, stats

import workbench
from workbench.common.parameters import to_json
from workbench.data.dataset import Dataset

OUR_SOURCE = "workbench source"  # stands among the packages, with a digest for its version
ALWAYS_USED = ("workbench", OUR_SOURCE, "numpy", "scipy", "sklearn")
_ONLY_SHOW_RESULTS = ("cli", "evaluation", "plots", "study", "thesis", "widgets")
_SOURCE_SUFFIXES = (".py", ".pyx", ".pxd", ".h", ".java")
_HOLD_ONLY_DATA = {"numpy", "pandas", "scipy", *sys.stdlib_module_names}
_MAX_OBJECTS = 50_000  # a parameter may lead to half of the interpreter
_WITHOUT_EFFECT = ("n_jobs", "progress")


def digest(*parts: Any) -> str:
    """Digest arrays and whatever JSON can hold."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype.str}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).data)
        else:
            state.update(json.dumps([part], sort_keys=True).encode())
    return state.hexdigest()[:32]


def data_digest(data: Dataset) -> str:
    """Digest all that a learner can see of a dataset."""
    X = data.X
    features = [X] if isinstance(X, np.ndarray) else [X.shape, X.data, X.indices, X.indptr]
    texts = [
        column.tolist() for column in data.texts.values()
    ]  # a pipeline sees more of them than their words
    return digest(
        *features, data.Y, data.weights, data.feature_names, data.label_names, data.categories, *texts
    )


class Description:
    """A learner as plain data: its class and parameters at any depth, and the packages behind them.

    Installed code is known by its version, and other code by its source text if there is any. Neither tells
    all that the code depends on, so a learner that `holds_outside_code` is also checked by its behaviour.
    """

    def __init__(self, learner: Any) -> None:
        self.holds_outside_code = False
        self._packages: set[str] = set(ALWAYS_USED)
        self._open: list[int] = []
        self._visited = 0
        try:
            self.json = self._plain(learner)
        except RecursionError:
            self.json = _unreadable()
        self.versions = versions_of(self._packages)

    @property
    def parameters(self) -> dict[str, Any]:
        """An estimator's class beside its parameters, as a `Fold` shows them."""
        return {"class": self.json.get("class"), **self.json.get("parameters", {})}

    def _plain(self, value: Any) -> Any:
        return to_json(value, name_of=self._name, parameters_of=_settings, other=self._other)

    def _other(self, value: Any) -> Any:
        if id(value) in self._open:
            return "<cycle>"
        self._visited += 1
        if self._visited > _MAX_OBJECTS:
            return _unreadable()
        self._open.append(id(value))
        described = self._object(value)
        self._open.pop()
        return described

    def _object(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):
            return sorted(map(self._plain, value), key=repr)
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, partial):
            return {"partial": self._plain([value.func, value.args, value.keywords])}
        if isinstance(value, MethodType):
            return {"method": self._plain([value.__self__, value.__func__])}
        if isinstance(value, FunctionType | ModuleType | type):
            return self._name(value)
        if name := distribution_name(value):
            return {"distribution": name, "arguments": self._plain([value.args, value.kwds])}
        kind, state = self._name(type(value)), getattr(value, "__dict__", {})
        if isinstance(value, stats.rv_continuous | stats.rv_discrete):  # it holds NumPy's global generator
            state = {name: part for name, part in value.__getstate__().items() if name != "_random_state"}
        if state and not (sparse.issparse(value) or isinstance(value, pd.DataFrame | pd.Series | pd.Index)):
            return {"class": kind, "state": self._plain(state)}
        try:
            return {"class": kind, "digest": joblib.hash(value)}
        except Exception:
            return _unreadable()

    def _name(self, code: Any) -> str:
        module = code.__name__ if isinstance(code, ModuleType) else code.__module__ or ""
        name = module if isinstance(code, ModuleType) else f"{module}.{code.__qualname__}"
        package, installed = module.partition(".")[0], _is_installed(module)
        is_known = installed and (package == "workbench" or package in _HOLD_ONLY_DATA)
        self.holds_outside_code |= not is_known or module.startswith("workbench.interop")  # which runs Java
        if installed:
            self._packages.add(package)
        if module.startswith("workbench.thesis"):
            return f"{name}#{_source_digest('thesis')}"
        if installed and "<" not in name:  # a lambda or a local function has no name of its own
            return name
        bases = [self._name(base) for base in getattr(code, "__bases__", ())]
        return f"{name}#{digest(_source_text(code), bases, self._plain(_bound_values(code)))[:12]}"


def distribution_name(value: Any) -> str | None:
    """Return the name in `scipy.stats` of the distribution that this one was made from, if there is one."""
    family = getattr(value, "dist", None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        return None
    name = value.dist.name
    return name if type(getattr(stats, name, None)) is type(family) else None


def describe_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: Description(value).json for name, value in values.items()}


def _settings(estimator: Any) -> dict[str, Any]:
    own = {name: v for name, v in estimator.get_params(deep=False).items() if name not in _WITHOUT_EFFECT}
    # A frozen estimator brings its fitted state along, and `set_output` lives beside the parameters.
    state = getattr(estimator, "__dict__", {}).items()
    return own | {name: v for name, v in state if name.endswith("_") or name == "_sklearn_output_config"}


def _source_text(code: Any) -> list[str]:
    with suppress(Exception):  # there is no file, or it has changed beyond recognition
        return [inspect.getsource(code)]
    # Of a class in a notebook, only the methods can be found.
    members = vars(code).values() if isinstance(code, type) else ()
    return [text for member in members if isinstance(member, FunctionType) for text in _source_text(member)]


def _bound_values(code: Any) -> list[Any]:
    """A function's defaults and closure are its parameters."""
    if not isinstance(code, FunctionType):
        return []
    values: list[Any] = [code.__defaults__, code.__kwdefaults__]
    for cell in code.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            values.append(cell.cell_contents)
    return values


def _unreadable() -> dict[str, str]:
    """What cannot be read is never taken for unchanged."""
    return {"unreadable": uuid.uuid4().hex}


def _is_installed(module: str) -> bool:
    package = module.partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None)
    if package == "workbench" or package in sys.builtin_module_names:
        return True
    if file is None:
        return False
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return in_packages or Path(file).is_relative_to(sysconfig.get_path("stdlib"))


def versions_of(packages: set[str]) -> dict[str, str]:
    """Return the versions of Python and of these imported packages."""
    versions = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for package in sorted(packages - sys.stdlib_module_names - {OUR_SOURCE}):
        versions[package] = str(getattr(sys.modules.get(package), "__version__", None) or _release(package))
    return versions | {OUR_SOURCE: _source_digest()}


@cache
def _release(package: str) -> str:
    return " ".join(map(metadata.version, metadata.packages_distributions().get(package, [])))


@cache
def _source_digest(folder: str = "") -> str:
    """In a checkout the code changes while the version number stays. By default, all that makes a result."""
    root = Path(workbench.__file__).parent / folder
    files = [file for file in sorted(root.rglob("*")) if file.suffix in _SOURCE_SUFFIXES]
    files = [file for file in files if file.relative_to(root).parts[0] not in _ONLY_SHOW_RESULTS]
    if any(workbench._IMPORTED_AT < file.stat().st_mtime <= time.time() for file in files):
        return f"edited while running {uuid.uuid4().hex[:12]}"
    return digest(*(file.read_text("utf-8") for file in files))[:12]
