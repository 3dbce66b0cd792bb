"""A folder of finished folds, safe against interruption and shared use.

    store.json         the format and its version
    folds/KEY.npz      one fold, named by a digest of all that determines it
    entries/NAME.json  the folds last asked for under one dataset name and learner name
    tables/KEY.json    one table of a reproduction of the thesis

Every file is written whole and then renamed, and none is ever appended to, so no locks are needed.
"""

import json
import re
import warnings
import zipfile
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.common.files import StrPath, atomic_path, write_text
from workbench.evaluation.fold import Fold
from workbench.experiments.bootstrap import GridFold
from workbench.experiments.identity import digest
from workbench.experiments.results import Results

FORMAT, VERSION = "workbench-results", 1
_TABLE_HEADER = {"format": "workbench-thesis-table", "version": 1}
MAX_FOLD_BYTES = 8 * 2**30
_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, EOFError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Entry:
    """What one call of `compare` planned for one learner on one dataset."""

    dataset: str
    learner: str
    data_id: str
    learner_id: str
    folds: list[tuple[int, int, str]]  # run, fold and key
    order: tuple[int, int]  # when the call began, and the position within it


class Store:
    def __init__(self, folder: StrPath, create: bool = False) -> None:
        self.folder = Path(folder).expanduser()
        marker = self.folder / "store.json"
        if self.folder.is_file():
            raise ValueError(f"{self.folder} is a file, but a store is a folder.")
        if not marker.exists():
            if not create:
                raise ValueError(f"{self.folder} holds no results. Name a folder given to compare as store.")
            write_text(marker, json.dumps({"format": FORMAT, "version": VERSION}) + "\n")
        try:
            header = json.loads(marker.read_bytes())
            version = header["version"] if header["format"] == FORMAT else None
        except _DAMAGE:
            version = None
        if version is None:
            raise ValueError(f"{marker} is damaged, or belongs to another program.")
        if version != VERSION:
            raise ValueError(f"{marker} has format version {version!r}, but this workbench reads {VERSION}.")

    def write(self, key: str, fold: Fold) -> None:
        values = {field.name: getattr(fold, field.name) for field in fields(fold)}
        arrays = {name: values.pop(name) for name in list(values) if isinstance(values[name], np.ndarray)}
        arrays["fields"] = np.frombuffer(json.dumps(values).encode(), dtype=np.uint8)
        with atomic_path(self._path(key, fold.error is not None)) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, **arrays)

    def read(self, key: str, failed: bool = False) -> Fold | None:
        """Return the fold, or None if it is absent or damaged. Failures are kept apart, to be tried again."""
        path = self._path(key, failed)
        try:
            return _read_fold(path) if path.exists() else None
        except _DAMAGE as error:
            warnings.warn(f"{path} is damaged and counts as missing: {error}", stacklevel=2)
            return None

    def write_table(self, key: str, table: pd.DataFrame) -> None:
        content = _TABLE_HEADER | {"columns": table.to_dict("list")}
        write_text(self.folder / "tables" / f"{key}.json", json.dumps(content))

    def read_table(self, key: str) -> pd.DataFrame | None:
        """Return the table, or None if it is absent, damaged or of another version."""
        with suppress(OSError, *_DAMAGE):
            content = json.loads((self.folder / "tables" / f"{key}.json").read_bytes())
            if all(content[name] == value for name, value in _TABLE_HEADER.items()):
                return pd.DataFrame(content["columns"])
        return None

    def announce(self, entry: Entry) -> None:
        name = digest(entry.dataset, entry.learner)
        write_text(self.folder / "entries" / f"{name}.json", json.dumps(asdict(entry)) + "\n")

    def entries(self) -> list[Entry]:
        return sorted(map(_read_entry, self.folder.glob("entries/*.json")), key=lambda entry: entry.order)

    def _path(self, key: str, failed: bool) -> Path:
        return self.folder / "folds" / f"{key}{'.failed' if failed else ''}.npz"


def load_results(store: StrPath) -> Results:
    """Open a folder that `compare` was given as `store`, also while it runs or after it was killed.

    Each dataset name and learner name stands for what it meant in the latest call. Older results under
    that name, from other data or parameters, are left out with a warning. No code is run.
    """
    opened = Store(store)
    entries = opened.entries()
    data_ids = {entry.dataset: entry.data_id for entry in entries}
    learner_ids = {entry.learner: entry.learner_id for entry in entries}
    folds, planned, stale = [], {}, []
    for entry in entries:
        planned[entry.dataset, entry.learner] = len(entry.folds)
        if (entry.data_id, entry.learner_id) != (data_ids[entry.dataset], learner_ids[entry.learner]):
            stale.append(f"{entry.learner!r} on {entry.dataset!r}")
            continue
        for run, number, key in entry.folds:
            if fold := opened.read(key) or opened.read(key, failed=True):
                folds.append(
                    replace(fold, dataset=entry.dataset, learner=entry.learner, run=run, fold=number)
                )
    if stale:
        message = f"Left out, because the data or the learner has changed since: {', '.join(stale)}."
        warnings.warn(message, stacklevel=2)
    return Results(folds, planned)


def _read_fold(path: Path) -> Fold:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FOLD_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_FOLD_BYTES // 2**30} GiB")
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    values = json.loads(arrays.pop("fields").tobytes()) | arrays
    values["label_names"] = values["label_names"] and tuple(values["label_names"])
    return (GridFold if "grid_predictions" in values else Fold)(**values)


def _read_entry(path: Path) -> Entry:
    try:
        values = json.loads(path.read_bytes())
        names = [str(values[name]) for name in ("dataset", "learner", "data_id", "learner_id")]
        folds = [(int(run), int(fold), key) for run, fold, key in values["folds"]]
        if not all(re.fullmatch("[0-9a-f]{32}", key) for _, _, key in folds):
            raise ValueError("a key is not a digest")
        began, position = map(int, values["order"])
    except _DAMAGE as error:
        raise ValueError(f"{path} is damaged ({error}). Delete it, or repeat the call of compare.") from None
    return Entry(names[0], names[1], names[2], names[3], folds, (began, position))
