"""The learners that the forms offer and a saved study can hold."""

from contextlib import suppress
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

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
    return type(estimator).__module__.startswith("workbench.") and type(estimator).__name__ != "Tuned"


def offered_class(name: str) -> type | None:
    """Return the class of this name, if a form can make it."""
    bases = {type(base).__name__: type(base) for base in BASE_LEARNERS.values() if base is not None}
    return bases.get(name) or registry.class_named(name)
