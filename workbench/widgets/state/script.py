"""Show code: the script that repeats what was clicked."""

import math
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np

import workbench
from workbench.common.parameters import changed_parameters
from workbench.evaluation.scope import Scope
from workbench.experiments.identity import distribution_name
from workbench.experiments.results import Results
from workbench.experiments.study_file.describing import import_name
from workbench.learners.registry import public_name

HANDED_IN = "import workbench as wb\n\n# These results were handed in.\nresults = ..."


def analysis_code(shown: Any, measure: str, alpha: float, calls: Iterable[str]) -> str:
    """Return the lines that look at `results`; `calls` repeat what the panels last showed."""
    datasets, learners = list(shown.datasets), list(shown.learners)
    lines = [f"print(results.score_table({measure!r}, deviations=True))"]
    if isinstance(shown, Results) and (failing := set(shown.failures["learner"])):
        learners = [name for name in learners if name not in failing]
        lines.append(f"results = results.select(learners={learners!r})  # the others fail")
    if isinstance(shown, Results) and shown.folds():  # a baseline has no number of rules to be ranked by
        lacking = Scope.of(shown.table(measure, strict=False)).lacking
        learners = [name for name in learners if name not in lacking]
    if len(datasets) > 1 and len(learners) > 1:
        lines.append(f"print(results.friedman({measure!r}).verdict(alpha={alpha!r}))")
        lines.append(f"results.plot_ranks({measure!r}, alpha={alpha!r})")
    return "\n".join([*lines, *calls])


def code_of(value: Any, preamble: set[str]) -> str:
    """Return an expression for an estimator or a parameter; add the lines that it needs to `preamble`."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        given = (f"{name}={code_of(own, preamble)}" for name, own in changed_parameters(value).items())
        return f"{_reference(type(value), preamble)}({', '.join(given)})"
    if isinstance(value, np.ndarray | np.generic):
        return code_of(value.tolist(), preamble)
    if isinstance(value, dict):
        pairs = (f"{code_of(key, preamble)}: {code_of(own, preamble)}" for key, own in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(code_of(item, preamble) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or isinstance(value, str | bytes | int | float | range):
        return repr(value)
    if name := distribution_name(value):
        preamble.add("from scipy import stats")
        named = (f"{key}={code_of(item, preamble)}" for key, item in value.kwds.items())
        return f"stats.{name}({', '.join([*(code_of(item, preamble) for item in value.args), *named])})"
    if getattr(value, "__qualname__", "<").isidentifier():
        return _reference(value, preamble)
    preamble.add(f"# Put your own {type(value).__name__} in place of the three dots below.")
    return "..."


def _reference(named: Any, preamble: set[str]) -> str:
    """Return the shortest public name of a class or function."""
    name = named.__name__
    if (path := public_name(name)) and attrgetter(path)(workbench) is named:
        return f"wb.{path}"
    home = (import_name(named) or "").partition(":")[0]
    preamble.add(f"from {home} import {name}" if home else f"# Define your own {name} here.")
    return name
