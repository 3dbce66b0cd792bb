"""A study's last run in its store, so that a new kernel can take it up.

The choices are a study file. `last-run.json` names that file, and holds the keys of the run's folds.
"""

import json
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from workbench.common.files import free_place, write_text
from workbench.common.study_file import FILE_NAME, StudyFile
from workbench.experiments.results import Results
from workbench.experiments.store import Store, load_results
from workbench.study.plan import read_study
from workbench.study.version_1 import migrated
from workbench.widgets.state.setup import Setup

FORMAT, VERSION = "workbench-last-run", 1
_RECORD, _VERSION_1 = "last-run.json", "study.json"
_DAMAGE = (ValueError, TypeError, KeyError, AttributeError)


@dataclass(frozen=True)
class LastRun:
    choices: StudyFile  # it may have been edited since the run
    results: Results | None  # without those of papers and other programs
    ran: StudyFile
    code: str = ""  # only ever shown
    n_jobs: int | None = None
    digests: dict[str, str] = field(default_factory=dict)  # of the datasets, as the run saw them


def save_last_run(folder: Path, setup: Setup, n_jobs: int) -> None:
    """The only study file that is replaced is that of the run before, and only if nobody has edited it."""
    try:
        earlier = json.loads((folder / _RECORD).read_bytes())["study"].encode()
    except (OSError, *_DAMAGE):
        earlier = None
    path = free_place(folder / FILE_NAME, earlier)
    keys = {(entry.dataset, entry.learner): entry.folds for entry in Store(folder).entries()}
    record = {
        "format": FORMAT,
        "version": VERSION,
        "file": path.name,
        "study": (text := setup.file.text_in(folder)),
        "code": setup.code(),
        "n_jobs": n_jobs,
        "digests": setup.digests,
        "folds": [[*cell, keys[cell]] for cell in product(setup.datasets, setup.learners)],
    }
    write_text(path, text)
    write_text(folder / _RECORD, json.dumps(record, indent=1) + "\n")


def last_run_file(folder: Path) -> Path | None:
    return next(filter(Path.is_file, (folder / name for name in (_RECORD, _VERSION_1, FILE_NAME))), None)


def read_last_run(folder: Path) -> LastRun | None:
    """Return the panels' last run, or else that of `workbench run`, or None if there was none."""
    if (path := last_run_file(folder)) is None:
        return None
    if path.name == FILE_NAME:
        study = read_study(path)
        return LastRun(study, load_results(folder) if (folder / "entries").is_dir() else None, study)
    try:
        saved = json.loads(path.read_bytes())
        if path.name == _VERSION_1:
            choices = ran = migrated(saved, Path.cwd())
        elif (saved["format"], saved["version"]) != (FORMAT, VERSION):
            raise ValueError(f"this workbench reads version {VERSION} of {FORMAT}")
        else:
            ran, file = StudyFile.parse(saved["study"], folder), folder / Path(saved["file"]).name
            choices = read_study(file) if file.is_file() else ran
        # By their keys, since a later call of `compare` may have given the folds' names to others.
        store, cells = Store(folder), saved["folds"]
        folds = [fold for data, learner, keys in cells for fold in store.folds_of(data, learner, keys, ran)]
        results = Results(folds, {(data, learner): len(keys) for data, learner, keys in cells})
        n_jobs, digests = int(saved.get("n_jobs", 0)) or None, dict(saved.get("digests", {}))
        return LastRun(choices, results, ran, str(saved["code"]), n_jobs, digests)
    except _DAMAGE as error:
        raise ValueError(f"{path} cannot be read ({error}). Press Run: stored folds are reused.") from None
