"""A workbench for multi-label rule learning: `import workbench as wb`."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Public names load on first use, so that importing the package and `workbench --help` stay instant.
_HOMES = {
    "AutoBoomer": "workbench.learners.auto_boomer",
    "Boomer": "workbench.learners.boomer",
    "Covering": "workbench.learners.covering",
    "Dataset": "workbench.data",
    "Heads": "workbench.learners.heads",
    "Heuristic": "workbench.learners.heuristics",
    "KlnLift": "workbench.learners.heads",
    "PeakLift": "workbench.learners.heads",
    "Recipe": "workbench.learners.recipe",
    "head_lattice": "workbench.learners.lattice",
    "EarlyStopping": "workbench.learners.assembly",
    "PostOptimization": "workbench.learners.assembly",
    "Tuned": "workbench.evaluation.tuning",
    "loss_trajectories": "workbench.evaluation.trajectories",
    "Results": "workbench.evaluation.results",
    "RuleSelection": "workbench.learners.rule_selection",
    "SeCo": "workbench.learners.seco",
    "Workbench": "workbench.widgets",
    "compare": "workbench.evaluation.comparison",
    "friedman": "workbench.evaluation.significance",
    "load": "workbench.data",
    "load_model": "workbench.learners.model_file",
    "load_results": "workbench.evaluation.store",
}
_MODULES = {
    "baselines": "workbench.baselines",
    "data": "workbench.data",
    "interop": "workbench.interop",
    "measures": "workbench.evaluation.measures",
    "plots": "workbench.plots",
    "thesis": "workbench.thesis",
    "widgets": "workbench.widgets",
}
__all__ = sorted([*_HOMES, *_MODULES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(_MODULES[name])
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'workbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
