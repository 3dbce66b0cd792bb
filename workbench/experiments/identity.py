"""Digests of data and learners: equal only when a stored result may be reused."""

import dis
import hashlib
import json
import os
import sys
import sysconfig
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

import workbench
from workbench.data.dataset import Dataset

ALWAYS_USED = ("workbench", "numpy", "scipy", "sklearn")
OUR_LEARNERS = "workbench learners"  # stands among the packages, with a digest for its version
_LEARNING_CODE = ("_core", "baselines", "learners", "rules")
_MAX_OBJECTS, _MAX_DEPTH = 50_000, 100  # a parameter may lead to half of the interpreter
_WITHOUT_EFFECT = ("n_jobs", "progress")
_CONSTANTS = (bool, int, float, str, bytes, tuple, frozenset, np.ndarray, np.generic, type(None))
_CODE = (FunctionType, ModuleType, type, partial)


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
    return digest(*features, data.Y, data.weights, data.feature_names, data.label_names, data.categories)


class Description:
    """A learner as plain data: its class and parameters at any depth, and the packages behind them.

    Installed code is known by its version. Code from a notebook or script has none, so it is digested.
    """

    def __init__(self, learner: Any) -> None:
        self._packages: set[str] = set(ALWAYS_USED)
        self._open: list[int] = []
        self._visited = 0
        self.parameters = self._value(learner)
        self.versions = versions_of(self._packages)

    def _value(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if id(value) in self._open:
            return "<cycle>"
        self._visited += 1
        if self._visited > _MAX_OBJECTS or len(self._open) > _MAX_DEPTH:
            return _unreadable()
        self._open.append(id(value))
        try:
            return self._compound(value)
        finally:
            self._open.pop()

    def _compound(self, value: Any) -> Any:
        if isinstance(value, list | tuple | range):
            return [self._value(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(map(self._value, value), key=repr)
        if isinstance(value, Mapping):
            return {k if isinstance(k, str) else f"<{k!r}>": self._value(v) for k, v in value.items()}
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, partial):
            return {"partial": self._value([value.func, value.args, value.keywords])}
        if isinstance(value, MethodType):
            return {"method": self._value([value.__self__, value.__func__])}
        if isinstance(value, FunctionType | ModuleType | type):
            return self._named(value)
        return {"class": self._named(type(value)), **self._state(value)}

    def _state(self, value: Any) -> dict[str, Any]:
        state = getattr(value, "__dict__", {})
        if hasattr(value, "get_params"):
            own = {k: v for k, v in value.get_params(deep=False).items() if k not in _WITHOUT_EFFECT}
            # A frozen estimator brings its fitted state along, and `set_output` lives beside the parameters.
            kept = {k: v for k, v in state.items() if k.endswith("_") or k == "_sklearn_output_config"}
            return self._value(own | kept)
        if state and not (sparse.issparse(value) or isinstance(value, pd.DataFrame | pd.Series | pd.Index)):
            return self._value(state)
        try:
            return {"digest": joblib.hash(value)}
        except Exception:
            return _unreadable()

    def _named(self, code: Any) -> str:
        module = code.__name__ if isinstance(code, ModuleType) else code.__module__ or ""
        name = module if isinstance(code, ModuleType) else f"{module}.{code.__qualname__}"
        installed = _is_installed(module)
        if installed:
            self._packages.add(module.partition(".")[0])
        if module.startswith(tuple(f"workbench.{folder}" for folder in _LEARNING_CODE)):
            self._packages.add(OUR_LEARNERS)
        if installed and "<" not in name:
            return name
        if isinstance(code, ModuleType):
            file = getattr(code, "__file__", None)
            return f"{name}#{joblib.hash(Path(file).read_bytes()) if file else ''}"
        return f"{name}#{digest(self._class_body(code) if isinstance(code, type) else self._function(code))}"

    def _class_body(self, cls: type) -> list[Any]:
        members = {n: getattr(m, "fget", getattr(m, "__func__", m)) for n, m in vars(cls).items()}
        methods = {n: m for n, m in members.items() if isinstance(m, FunctionType)}
        changing = {name for method in methods.values() for name in _assigned(method.__code__)}
        constants = {
            name: member
            for name, member in members.items()
            if isinstance(member, _CONSTANTS) and not name.startswith("__") and name not in changing
        }
        self._open.append(id(cls))
        body = {name: self._function(method, only=_CONSTANTS + _CODE) for name, method in methods.items()}
        self._open.pop()
        return [self._value(cls.__bases__), self._value(constants), body]

    def _function(self, function: FunctionType, only: tuple[type, ...] = (object,)) -> list[Any]:
        code = function.__code__
        read = {i.argval for i in _instructions(code) if i.opname == "LOAD_GLOBAL"}
        outer = {name: function.__globals__[name] for name in read & function.__globals__.keys()}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not assigned yet
                outer[name] = cell.cell_contents
        changing = _assigned(code)
        used = {
            name: value for name, value in outer.items() if isinstance(value, only) and name not in changing
        }
        steps = [
            (i.opname, None if isinstance(i.argval, CodeType) else i.argval) for i in _instructions(code)
        ]
        return self._value([steps, function.__defaults__, function.__kwdefaults__, used])


def _unreadable() -> dict[str, str]:
    """What cannot be read is never taken for unchanged."""
    return {"unreadable": uuid.uuid4().hex}


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _assigned(code: CodeType) -> set[str]:
    """Names that the code itself changes are its state, such as a counter, and not its settings."""
    stores = ("STORE_GLOBAL", "STORE_ATTR", "STORE_DEREF")
    return {instruction.argval for instruction in _instructions(code) if instruction.opname in stores}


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
    for package in sorted(packages - sys.stdlib_module_names - {OUR_LEARNERS}):
        versions[package] = str(getattr(sys.modules.get(package), "__version__", None) or _release(package))
    return versions | ({OUR_LEARNERS: _learning_code()} if OUR_LEARNERS in packages else {})


@cache
def _release(package: str) -> str:
    return " ".join(map(metadata.version, metadata.packages_distributions().get(package, [])))


@cache
def _learning_code() -> str:
    """In a checkout the learners change while the version number stays."""
    root = Path(workbench.__file__).parent
    files = sorted(file for folder in _LEARNING_CODE for file in (root / folder).rglob("*"))
    return digest(*(f.read_text("utf-8") for f in files if f.suffix in (".py", ".pyx", ".pxd", ".h")))[:12]
