"""A folder of finished folds, safe against interruption and shared use.

    store.json         the format and its version
    folds/KEY.npz      one fold, named by a digest of all that determines it
    entries/NAME.json  the folds last asked for under one dataset name and learner name
    curves/*/NAME.json the same for the points of a curve, which `load_results` leaves out
    studies/NAME.toml  the study that an entry comes from
    tables/KEY.json    one table of a reproduction of the thesis

Every file is written whole and then renamed, and none is ever appended to, so no locks are needed.
"""

import io
import json
import re
import warnings
import zipfile
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.common.files import StrPath, atomic_path, write_text
from workbench.common.study_file import StudyFile
from workbench.evaluation.fold import Fold
from workbench.experiments.identity import digest
from workbench.experiments.results import Results
from workbench.experiments.tuning.bootstrap import GridFold

FORMAT, VERSION = "workbench-results", 2
MAX_FOLD_BYTES = 8 * 2**30
OUTDATED = "outdated"  # in place of the id of a learner that has been found to behave differently
_TABLE_HEADER = {"format": "workbench-thesis-table", "version": 1}
_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True)
class Entry:
    """What one call of `compare` planned for one learner on one dataset."""

    dataset: str
    learner: str
    data_id: str
    learner_id: str
    folds: list[tuple[int, int, str]]  # run, fold and key
    order: tuple[int, int]  # when the call began, and the position within it
    protocol: str | None = None  # version 1 has none
    study: str | None = None


class Stored(NamedTuple):
    """Folds with one `stamp` came from code that behaved alike, so a check of one speaks for the others."""

    fold: Fold
    stamp: str


class Store:
    def __init__(self, folder: StrPath, create: bool = False, index: str = "entries") -> None:
        self.folder = Path(folder).expanduser()
        self._index = self.folder / index
        marker = self.folder / "store.json"
        if self.folder.is_file():
            raise ValueError(f"{self.folder} is a file, but a store is a folder.")
        version = _version(marker) if marker.exists() else None
        if create and version != VERSION:  # what version 1 holds stays valid
            write_text(marker, json.dumps({"format": FORMAT, "version": VERSION}) + "\n")
        elif version is None:
            raise ValueError(f"{self.folder} holds no results. Name a folder given to compare as store.")

    def write(self, key: str, fold: Fold, stamp: str = "") -> None:
        values = {field.name: getattr(fold, field.name) for field in fields(fold) if field.name != "study"}
        arrays = {name: values.pop(name) for name in list(values) if isinstance(values[name], np.ndarray)}
        values |= {"stamp": stamp, "key": key, "arrays": sorted(arrays)}
        arrays["fields"] = np.frombuffer(json.dumps(values).encode(), dtype=np.uint8)
        path = self._path(key, "" if fold.error is None else ".failed")
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, **arrays)

    def read(self, key: str, failed: bool = False) -> Stored | None:
        """Return the fold, or None if it is absent or damaged. Failures are kept apart, to be tried again."""
        path = self._path(key, ".failed" if failed else "")
        try:
            return _read_fold(path, key)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except MemoryError:
            raise
        except Exception as error:  # a flipped bit can pass for encryption, a later zip version, anything
            warnings.warn(f"{path} is damaged and counts as missing: {error}", stacklevel=2)
            return None

    def folds_of(
        self, dataset: str, learner: str, keys: list[tuple[int, int, str]], study: StudyFile | None
    ) -> list[Fold]:
        """Return those of the planned folds that have finished or failed, under these names."""
        if not all(re.fullmatch("[0-9a-f]{32}", key) for _, _, key in keys):
            raise ValueError("a key is not a digest")
        found = ((run, fold, self.read(key) or self.read(key, failed=True)) for run, fold, key in keys)
        names: dict[str, Any] = {"dataset": dataset, "learner": learner, "study": study}
        return [replace(s.fold, **names, run=r, fold=f) for r, f, s in found if s]

    def set_aside(self, key: str) -> None:
        with suppress(FileNotFoundError):
            self._path(key).replace(self._path(key, ".outdated"))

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

    def write_study(self, study: StudyFile) -> str:
        """Return the name under which it is kept."""
        name = digest(study.text_in(self.folder / "studies"))
        study.save(self.folder / "studies" / f"{name}.toml")
        return name

    def read_study(self, name: str | None) -> StudyFile | None:
        path = self.folder / "studies" / f"{name}.toml"
        with suppress(OSError, ValueError):
            return StudyFile.parse(path.read_text("utf-8"), path.parent)
        return None

    def announce(self, entry: Entry) -> None:
        name = digest(entry.dataset, entry.learner)
        write_text(self._index / f"{name}.json", json.dumps(asdict(entry)) + "\n")

    def entries(self, skip_damaged: bool = False) -> list[Entry]:
        entries = []
        for path in self._index.glob("*.json"):
            try:
                entries.append(_read_entry(path))
            except ValueError:
                if not skip_damaged:
                    raise
        return sorted(entries, key=lambda entry: entry.order)

    def _path(self, key: str, state: str = "") -> Path:
        return self.folder / "folds" / f"{key}{state}.npz"


def load_results(store: StrPath) -> Results:
    """Open a folder that `compare` was given as `store`, also while it runs or after it was killed.

    Each dataset name and learner name stands for what it meant in the latest call. Older results under
    that name, from other data, parameters or code, are left out with a warning. A dataset that was split in
    several ways gets a name for each, so that only like is ranked with like. No code is run.
    """
    opened = Store(store)
    entries = opened.entries()
    data_ids = {entry.dataset: entry.data_id for entry in entries}
    learner_ids = {entry.learner: entry.learner_id for entry in entries if entry.learner_id != OUTDATED}
    stale = [
        e for e in entries if (e.data_id, e.learner_id) != (data_ids[e.dataset], learner_ids.get(e.learner))
    ]
    if stale:
        names = ", ".join(f"{entry.learner!r} on {entry.dataset!r}" for entry in stale)
        warnings.warn(f"Left out, because the data or the learner has changed since: {names}.", stacklevel=2)
    studies = {name: opened.read_study(name) for name in {entry.study for entry in entries}}
    folds = [
        [] if e in stale else opened.folds_of(e.dataset, e.learner, e.folds, studies[e.study])
        for e in entries
    ]
    parts = [
        Results([replace(f, protocol=protocol) for f in own], {(e.dataset, e.learner): len(e.folds)})
        for e, own, protocol in zip(entries, folds, _protocols(entries, folds), strict=True)
    ]
    return reduce(add, parts, Results([]))


def _protocols(entries: list[Entry], folds: list[list[Fold]]) -> list[str | None]:
    """Version 1 names no protocol. There, learners belong together if their folds have the same rows."""
    by_call = {
        (e.dataset, e.order[0]): (e.dataset, own[0].split_id, len(e.folds))
        for e, own in zip(entries, folds, strict=True)
        if own and own[0].split_id and (own[0].run, own[0].fold) == (1, 1)
    }
    splits = [by_call.get((entry.dataset, entry.order[0])) for entry in entries]
    named = {split: e.protocol for split, e in zip(splits, entries, strict=True) if split and e.protocol}

    def inferred(entry: Entry, split: tuple[str, str, int] | None) -> str | None:
        if split in named:
            return named[split]
        if len({other for other in splits if other and other[0] == entry.dataset}) <= 1:
            return next((name for other, name in named.items() if other[0] == entry.dataset), None)
        return f"{split[2]} folds, split {split[1][:4]}" if split else "unknown folds"

    return [entry.protocol or inferred(entry, split) for entry, split in zip(entries, splits, strict=True)]


def _version(marker: Path) -> int:
    try:
        header = json.loads(marker.read_bytes())
        version = header["version"] if header["format"] == FORMAT else None
    except _DAMAGE:
        version = None
    if version is None:
        raise ValueError(f"{marker} is damaged, or belongs to another program.")
    if version not in (1, VERSION):
        raise ValueError(
            f"{marker} has format version {version!r}, but this workbench reads up to {VERSION}."
        )
    return version


def _read_fold(path: Path, key: str) -> Stored:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FOLD_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_FOLD_BYTES // 2**30} GiB")
        # A member's checksum is tested only if it is read to its end, which `np.load` need not do.
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
        }
    values = json.loads(arrays.pop("fields").tobytes())
    if values.pop("key", key) != key or values.pop("arrays", sorted(arrays)) != sorted(arrays):
        raise ValueError("it is incomplete, or another fold")
    stamp = str(values.pop("stamp", ""))
    values["label_names"] = values["label_names"] and tuple(values["label_names"])
    return Stored((GridFold if "grid_predictions" in arrays else Fold)(**values | arrays), stamp)


def _read_entry(path: Path) -> Entry:
    try:
        values = json.loads(path.read_bytes())
        names = [str(values[name]) for name in ("dataset", "learner", "data_id", "learner_id")]
        folds = [(int(run), int(fold), key) for run, fold, key in values["folds"]]
        if not all(re.fullmatch("[0-9a-f]{32}", key) for _, _, key in folds):
            raise ValueError("a key is not a digest")
        protocol = values.get("protocol") and str(values["protocol"])
        study = values.get("study") and Path(values["study"]).name
        began, position = map(int, values["order"])
    except _DAMAGE as error:
        raise ValueError(f"{path} is damaged ({error}). Delete it, or repeat the call of compare.") from None
    return Entry(names[0], names[1], names[2], names[3], folds, (began, position), protocol, study)
