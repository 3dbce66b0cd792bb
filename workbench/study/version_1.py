"""The first form of a study: `study.json`, in which the widgets kept their last run."""

from pathlib import Path
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from workbench.common.parameters import from_json
from workbench.common.study_file import NOT_RECORDED, StudyFile
from workbench.experiments.study_file.describing import describe, written
from workbench.learners import registry

FORMAT = "workbench-study"
_BASES = {
    kind.__name__: kind
    for kind in (RandomForestClassifier, LogisticRegression, GaussianNB, KNeighborsClassifier)
}


def migrated(saved: dict[str, Any], folder: Path) -> StudyFile:
    """Return the study that the parsed JSON describes. Its paths are absolute."""
    if (saved["format"], saved["version"]) != (FORMAT, 1):
        raise ValueError(f"this is not version 1 of {FORMAT}")
    datasets = {}
    for name, (maker, argument, options) in saved["datasets"].items():
        source = f"synthetic-{argument}" if maker == "wb.data.make_synthetic" else argument
        given = {key: value for key, value in options.items() if value is not None}
        datasets[name] = {"source": source, **given} if maker else {NOT_RECORDED: "data in memory"}
    learners = {
        name: describe(from_json(plain, lambda kind: _BASES.get(kind) or registry.class_named(kind)))
        if plain
        else {NOT_RECORDED: "an estimator that was handed in"}
        for name, plain in saved["learners"].items()
    }
    settings = {name: "none" if value is None else value for name, value in saved["settings"].items()}
    return written(
        settings | {"datasets": datasets, "learners": learners}, folder, "Migrated from study.json."
    )
