"""The learners that the forms offer, and that opening a study makes."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from workbench.common.parameters import changed_parameters
from workbench.common.study_file import Table
from workbench.evaluation.quantities import quantity
from workbench.evaluation.significance.statements import in_sentence
from workbench.experiments.study_file.describing import import_name
from workbench.experiments.tuning.thresholding import Thresholded
from workbench.experiments.tuning.tuned import Tuned
from workbench.interop.jars import find_jars
from workbench.interop.java import java_command
from workbench.learners import registry

_NEED_EVERY_VALUE = {
    "Logistic regression": LogisticRegression(max_iter=1000),
    "Random forest": RandomForestClassifier(),  # of sparse data
    "Naive Bayes": GaussianNB(),
    "Nearest neighbours": KNeighborsClassifier(),
}
BASE_LEARNERS = {"Pruned tree": None} | {
    name: make_pipeline(SimpleImputer(keep_empty_features=True), base)
    for name, base in _NEED_EVERY_VALUE.items()
}
STARTERS = ("boomer", "boomer-example-wise", "seco", "br", "lp")


def presets() -> dict[str, registry.Entry]:
    """Return the learners on offer by title; those of MEKA only where it is installed."""
    with_meka = has_meka()
    return {entry.title: entry for entry in registry.LEARNERS.values() if with_meka or not entry.needs_meka}


def name_of(learner: Any) -> str:
    """Return the title of the nearest preset that still describes a learner, and what differs from that."""
    if isinstance(learner, Tuned | Thresholded):
        return f"{name_of(learner.estimator)}, {_purpose(learner)}"
    own = learner.get_params(deep=False)
    candidates = []
    for entry in registry.LEARNERS.values():
        if type(preset := entry.make()) is type(learner):
            theirs = preset.get_params(deep=False)
            changes = {key: value for key, value in own.items() if repr(value) != repr(theirs[key])}
            in_title = {"loss", *entry.arguments, *changed_parameters(preset)} - {"random_state"}
            if in_title.isdisjoint(changes):
                candidates.append((entry.title, changes))
    unknown = type(learner).__name__, changed_parameters(learner)
    title, changes = min(candidates, key=lambda pair: len(pair[1]), default=unknown)
    return f"{title} ({_settings(changes)})" if changes else title


def _purpose(wrapper: Tuned | Thresholded) -> str:
    measure = in_sentence(quantity(wrapper.measure).title)
    if isinstance(wrapper, Tuned):
        return f"tuned for {measure} by BBC" if wrapper.method == "bbc" else f"tuned for {measure}"
    if wrapper.method == "cardinality":
        return "cut by cardinality"
    return f"cut per label for {measure}" if wrapper.method == "per-label" else f"cut for {measure}"


def _settings(parameters: dict[str, Any]) -> str:
    bases = {repr(base): name for name, base in BASE_LEARNERS.items()}

    def short(value: Any) -> object:
        if not hasattr(value, "get_params"):
            return value
        return bases.get(repr(value)) or f"{type(value).__name__}({_settings(changed_parameters(value))})"

    return ", ".join(f"{key}={short(value)}" for key, value in parameters.items())


def is_automatic(name: str, learner: Any) -> bool:
    """Say whether a name is one that the workbench gave, and so has to follow the settings."""
    given = {name_of(learner), *(entry.title for entry in registry.LEARNERS.values())}
    return not given.isdisjoint([name, re.sub(r" \d+$", "", name)])


def has_meka() -> bool:
    """Say whether Java and the jars of MEKA are installed."""
    with suppress(FileNotFoundError):
        return bool(java_command() and find_jars("meka"))
    return False


def layers_of(estimator: Any) -> tuple[Any, Tuned | None, Thresholded | None]:
    """Return the learner itself, the `Tuned` around it, and the `Thresholded` around both."""
    thresholded = estimator if isinstance(estimator, Thresholded) else None
    estimator = thresholded.estimator if thresholded else estimator
    tuned = estimator if isinstance(estimator, Tuned) else None
    return tuned.estimator if tuned else estimator, tuned, thresholded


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
    for kind in (Pipeline, SimpleImputer, *map(type, _NEED_EVERY_VALUE.values())):
        if import_name(kind) == reference:
            return kind
    raise NeedsImport(reference)
