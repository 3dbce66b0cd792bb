"""The learners on offer, and how any estimator is written as code or saved as plain data."""

import inspect
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import workbench as wb
from workbench.common.parameters import Options
from workbench.interop.jars import find_jars
from workbench.interop.java import java_command
from workbench.learners.seco.learner import PRESETS as SECO_PRESETS

BASE_LEARNERS = {
    "Pruned tree": None,
    "Logistic regression": LogisticRegression(max_iter=1000),
    "Random forest": RandomForestClassifier(),
    "Naive Bayes": GaussianNB(),
    "Nearest neighbours": KNeighborsClassifier(),
}
STARTERS = ("BOOMER label-wise", "BOOMER example-wise", "SeCo", "BR", "LP")
_UNSEEDED = {"random_state": None}  # so that the run's seed applies
_SECO_PURPOSES = {
    "covering": "The thesis's Algorithm 1 with the m-estimate.",
    "slides-single": "One label per head, and label conditions.",
    "slides-multi": "Multi-label heads, and label conditions.",
    "decomposability": "Multi-label heads by decomposability (section 5.4).",
    "relaxed-pruning": "Larger heads by relaxed pruning (section 5.4).",
}
_NAMESPACES = {"wb": lambda: wb, "wb.baselines": lambda: wb.baselines, "wb.interop": lambda: wb.interop}


@dataclass(frozen=True)
class Preset:
    """A ready-made learner under the name that tables will call it."""

    name: str
    purpose: str
    make: Callable[[], Any]


def presets() -> dict[str, Preset]:
    """Return the learners on offer; those of MEKA only where Java and its jars are installed."""
    baselines = wb.baselines
    offered = [
        Preset("BOOMER label-wise", "Boosted rules that aim at Hamming loss.", lambda: wb.Boomer()),
        Preset(
            "BOOMER example-wise",
            "Boosted rules that aim at subset 0/1 loss.",
            lambda: wb.Boomer(loss="example-wise"),
        ),
        Preset(
            "BOOMER small",
            "Few, short rules with one label each, for reading.",
            lambda: wb.Boomer(head="single", n_rules=50, max_conditions=3, max_features=None),
        ),
        Preset("BOOMER exact", "Every threshold, as in the thesis. Slow.", lambda: wb.Boomer(search="exact")),
        Preset(
            "AutoBoomer", "Boosted rules that tune themselves for a measure. Slow.", lambda: wb.AutoBoomer()
        ),
        Preset("SeCo", "A short decision list, by separate-and-conquer.", lambda: wb.SeCo()),
        *(
            Preset(
                f"SeCo {name}",
                _SECO_PURPOSES.get(name, "A published configuration."),
                partial(wb.SeCo.preset, name),
            )
            for name in SECO_PRESETS
            if name != "default"
        ),
        Preset(
            "Rule selection", "Rules picked from random forests (section 5.3).", lambda: wb.RuleSelection()
        ),
        Preset(
            "BR", "Binary relevance: a classifier per label.", lambda: baselines.BinaryRelevance(**_UNSEEDED)
        ),
        Preset(
            "LP", "Label powerset: each labelset is a class.", lambda: baselines.LabelPowerset(**_UNSEEDED)
        ),
        Preset(
            "CC",
            "Classifier chain: each label also sees the earlier ones.",
            lambda: baselines.ClassifierChain(**_UNSEEDED),
        ),
        Preset(
            "RAkEL",
            "Label powersets on random subsets of the labels, which vote.",
            lambda: baselines.RAkEL(**_UNSEEDED),
        ),
    ]
    if has_meka():
        offered += [
            Preset(
                "MEKA BR(J48)",
                "MEKA's binary relevance with C4.5 trees.",
                lambda: wb.interop.Meka("BR", "J48"),
            ),
            Preset(
                "MEKA BR(JRip)", "MEKA's binary relevance with RIPPER.", lambda: wb.interop.Meka("BR", "JRip")
            ),
            Preset(
                "MEKA CC(J48)",
                "MEKA's classifier chain with C4.5 trees.",
                lambda: wb.interop.Meka("CC", "J48"),
            ),
        ]
    return {preset.name: preset for preset in offered}


def has_meka() -> bool:
    """Say whether Java and the jars of MEKA are installed."""
    with suppress(FileNotFoundError):
        return bool(java_command() and find_jars("meka"))
    return False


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


def code_of(value: Any, preamble: set[str]) -> str:
    """Return an expression for an estimator or a parameter; add the lines that it needs to `preamble`."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        return _call(value, changed_parameters(value), preamble)
    if isinstance(value, np.ndarray | np.generic):
        return code_of(value.tolist(), preamble)
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{code_of(k, preamble)}: {code_of(v, preamble)}" for k, v in value.items()) + "}"
        )
    if isinstance(value, list | tuple):
        items = ", ".join(code_of(item, preamble) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or isinstance(value, str | bytes | int | float | range):
        return repr(value)
    if getattr(value, "__qualname__", "<").isidentifier():
        return _reference(value, preamble)
    preamble.add(f"# Put your own {type(value).__name__} in place of the three dots below.")
    return "..."


def to_plain(value: Any) -> Any:
    """Return JSON values for what a form can make; anything else is a TypeError."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [to_plain(item) for item in value]
    if _known_class(type(value).__name__) is not type(value):
        raise TypeError(f"{type(value).__name__} cannot be saved")
    parameters = {name: to_plain(item) for name, item in changed_parameters(value).items()}
    return {"class": type(value).__name__, "parameters": parameters}


def from_plain(value: Any) -> Any:
    """Undo `to_plain`. Only the classes on offer are made, so a saved study never runs code."""
    if isinstance(value, list):
        return [from_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if (kind := _known_class(value["class"])) is None:
        raise ValueError(f"there is no learner {value['class']!r}")
    return kind(**{name: from_plain(item) for name, item in value["parameters"].items()})


def is_editable(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("workbench.") and type(estimator).__name__ != "Tuned"


def _known_class(name: str) -> type | None:
    candidates = [type(base) for base in BASE_LEARNERS.values() if type(base).__name__ == name]
    candidates += [getattr(space(), name) for space in _NAMESPACES.values() if name in space().__all__]
    candidates += [kind for kind in Options.__subclasses__() if kind.__name__ == name]
    return next((c for c in candidates if isinstance(c, type) and issubclass(c, BaseEstimator)), None)


def _call(estimator: Any, parameters: dict[str, Any], preamble: set[str]) -> str:
    arguments = ", ".join(f"{name}={code_of(value, preamble)}" for name, value in parameters.items())
    return f"{_reference(type(estimator), preamble)}({arguments})"


def _reference(named: Any, preamble: set[str]) -> str:
    """Return the shortest public name of a class or function."""
    name, parts = named.__name__, (named.__module__ or "__main__").split(".")
    for prefix, space in _NAMESPACES.items():
        if name in space().__all__ and getattr(space(), name) is named:
            return f"{prefix}.{name}"
    modules = (".".join(parts[:depth]) for depth in range(1, len(parts) + 1))
    home = next((m for m in modules if getattr(sys.modules.get(m), name, None) is named), "__main__")
    preamble.add(f"# Define your own {name} here." if home == "__main__" else f"from {home} import {name}")
    return name
