"""A study's last run as `study.json` in its store, so that a new kernel can take it up."""

import json
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from workbench.common.files import write_text
from workbench.common.parameters import changed_parameters, from_json, to_json
from workbench.experiments.results import Results
from workbench.experiments.store import Store
from workbench.widgets.state.learners import offered_class
from workbench.widgets.state.script import Setup
from workbench.widgets.state.sources import Source

FORMAT, VERSION = "workbench-study", 1


@dataclass(frozen=True)
class SavedStudy:
    """What could be restored, and a sentence for each part that could not."""

    datasets: dict[str, Source]
    learners: dict[str, Any]
    settings: dict[str, Any]
    code: str
    results: Results
    problems: list[str]


def save_study(folder: Path, setup: Setup) -> None:
    learners = dict.fromkeys(setup.learners)  # a user's own estimator keeps only its name
    for name, learner in setup.learners.items():
        with suppress(TypeError):
            learners[name] = to_json(learner, name_of=_offered_name, parameters_of=changed_parameters)
    keys = {(entry.dataset, entry.learner): entry.folds for entry in Store(folder).entries()}
    saved = {
        "format": FORMAT,
        "version": VERSION,
        "datasets": {name: [s.maker, s.argument, s.options] for name, s in setup.datasets.items()},
        "learners": learners,
        "settings": setup.settings,
        "code": setup.code(),
        "folds": [[*cell, keys[cell]] for cell in product(setup.datasets, learners)],
    }
    write_text(folder / "study.json", json.dumps(saved, indent=1) + "\n")


def read_study(folder: Path) -> SavedStudy | None:
    """Return the last run, or None if there was none. The saved code is only ever shown."""
    path = folder / "study.json"
    if not path.is_file():
        return None
    try:
        saved = json.loads(path.read_bytes())
        if (saved["format"], saved["version"]) != (FORMAT, VERSION):
            raise ValueError(f"this workbench reads version {VERSION} of {FORMAT}")
        return _restored(folder, saved)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise ValueError(f"{path} cannot be read ({error}). Press Run: stored folds are reused.") from None


def _offered_name(kind: type) -> str:
    if offered_class(kind.__name__) is not kind:
        raise TypeError(f"{kind.__name__} could not be made again")
    return kind.__name__


def _restored(folder: Path, saved: dict[str, Any]) -> SavedStudy:
    datasets, problems = {}, []
    for name, (maker, argument, options) in saved["datasets"].items():
        try:
            datasets[name] = Source.make(maker, argument, options)
        except (ValueError, OSError) as error:
            problems.append(f"Add {name!r} again: {error}")
    learners = {
        name: from_json(plain, offered_class)
        for name, plain in saved["learners"].items()
        if plain is not None
    }
    results = _stored_results(Store(folder), saved["folds"])
    return SavedStudy(datasets, learners, dict(saved["settings"]), str(saved["code"]), results, problems)


def _stored_results(store: Store, cells: list[Any]) -> Results:
    """Read folds by their keys, since a later call of `compare` may have given their names to others."""
    folds = [fold for dataset, learner, keys in cells for fold in store.folds_of(dataset, learner, keys)]
    return Results(folds, {(dataset, learner): len(keys) for dataset, learner, keys in cells})
