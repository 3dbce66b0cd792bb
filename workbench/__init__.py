"""A workbench for multi-label rule learning: `import workbench as wb`."""

import time
from importlib import import_module
from typing import Any

__version__ = "0.2.0"
_IMPORTED_AT = time.time()  # source files edited after this may not be the code that runs

# Public names load on first use, so that importing the package and `workbench --help` stay instant.
_HOMES = {
    "AutoBoomer": "workbench.learners.auto.learner",
    "Boomer": "workbench.learners.boomer.learner",
    "Covering": "workbench.learners.seco.settings",
    "Dataset": "workbench.data",
    "Heads": "workbench.learners.seco.heads",
    "Heuristic": "workbench.learners.seco.heuristics",
    "KlnLift": "workbench.learners.seco.heads",
    "PeakLift": "workbench.learners.seco.heads",
    "Recipe": "workbench.learners.seco.recipe",
    "head_lattice": "workbench.learners.seco.lattice",
    "EarlyStopping": "workbench.learners.assembly",
    "PostOptimization": "workbench.learners.assembly",
    "Thresholded": "workbench.experiments.tuning.thresholding",
    "Tuned": "workbench.experiments.tuning.tuned",
    "loss_trajectories": "workbench.experiments.curves.trajectories",
    "learning_curve": "workbench.experiments.curves.sweeps",
    "parameter_curve": "workbench.experiments.curves.sweeps",
    "size_curve": "workbench.experiments.curves.size_curve",
    "Results": "workbench.experiments.results",
    "RuleSelection": "workbench.learners.selection.learner",
    "SeCo": "workbench.learners.seco.learner",
    "Workbench": "workbench.widgets",
    "compare": "workbench.experiments.comparison",
    "friedman": "workbench.evaluation.significance",
    "load": "workbench.data",
    "load_model": "workbench.learners.model_file",
    "name_features": "workbench.experiments.pipelines",
    "load_results": "workbench.experiments.store",
    "run_study": "workbench.study.running",
    "read_published": "workbench.interop.published",
}
_MODULES = {
    "baselines": "workbench.baselines",
    "data": "workbench.data",
    "interop": "workbench.interop",
    "measures": "workbench.measures",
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
