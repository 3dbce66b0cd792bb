"""The learners that the forms offer, and that opening a study makes."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from workbench.common.study_file import Table
from workbench.experiments.study_file.describing import import_name
from workbench.interop.jars import find_jars
from workbench.interop.java import java_command
from workbench.learners import registry

BASE_LEARNERS = {
    "Pruned tree": None,
    "Logistic regression": LogisticRegression(max_iter=1000),
    "Random forest": RandomForestClassifier(),
    "Naive Bayes": GaussianNB(),
    "Nearest neighbours": KNeighborsClassifier(),
}
STARTERS = ("boomer", "boomer-example-wise", "seco", "br", "lp")


def presets() -> dict[str, registry.Entry]:
    """Return the learners on offer by title; those of MEKA only where it is installed."""
    with_meka = has_meka()
    return {entry.title: entry for entry in registry.LEARNERS.values() if with_meka or not entry.needs_meka}


def has_meka() -> bool:
    """Say whether Java and the jars of MEKA are installed."""
    with suppress(FileNotFoundError):
        return bool(java_command() and find_jars("meka"))
    return False


def is_editable(estimator: Any) -> bool:
    is_ours = type(estimator).__module__.startswith("workbench.") and hasattr(estimator, "get_params")
    return is_ours and not hasattr(estimator, "estimator")  # a form has no field for a wrapped learner


@dataclass(frozen=True)
class Unimported:
    """A learner of an opened study that names outside code. Only Run imports that."""

    table: Table

    def __str__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in self.table.items())
        return f"Run will import the code named here: {settings}"


class NeedsImport(ValueError):
    def __init__(self, reference: str) -> None:
        super().__init__(f"It needs {reference}, and opening a study runs no code. Use `workbench run`.")


def offered(reference: str) -> type:
    """Return the class that "module:name" stands for if a form offers it. Nothing is ever imported."""
    for base in BASE_LEARNERS.values():
        if base is not None and import_name(type(base)) == reference:
            return type(base)
    raise NeedsImport(reference)
