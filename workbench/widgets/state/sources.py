"""Where a study's datasets come from, in a form that can be saved and written as code."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from workbench.common.files import StrPath, atomic_path
from workbench.common.study_file import NOT_RECORDED, Table
from workbench.data import Dataset, list_columns, load, make_synthetic, synthetic
from workbench.data.by_name import names
from workbench.experiments.identity import data_digest
from workbench.experiments.study_file.building import Builder
from workbench.experiments.study_file.describing import describe_dataset, is_complete
from workbench.study.datasets import load_dataset
from workbench.widgets.state.learners import offered

_OF_THE_SPLIT = ("test", "groups")


@dataclass(frozen=True, eq=False)
class Source:
    """A dataset, with its table in a study file; a dataset that was handed in has none.

    Paths are absolute, so that the code works from any folder. Of a fixed split, `data` is the training set.
    """

    data: Dataset
    table: Table = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, groups: Any = None) -> "Source":
        if NOT_RECORDED in table:
            raise ValueError("it existed only in Python.")
        loaded = load_dataset(table, Builder(offered), False, groups, progress=False)
        if not isinstance(data := loaded[0] if isinstance(loaded, tuple) else loaded, Dataset):
            raise ValueError("this is no dataset.")
        return cls(data, table)

    @classmethod
    def load(cls, source: StrPath, **options: Any) -> "Source":
        """Load a name or a file."""
        is_name = isinstance(source, str) and source.lower() in names()
        argument = str(source if is_name or not _is_file(source) else Path(source).expanduser().resolve())
        return cls._made(load(argument, **options, progress=False))

    @classmethod
    def generate(cls, dependence: Any, **options: Any) -> "Source":
        return cls._made(make_synthetic(dependence, **options))

    @classmethod
    def _made(cls, data: Dataset) -> "Source":
        table = describe_dataset(data, data)
        return cls(data, table if is_complete(table) else {})

    def named(self, name: str) -> "Source":
        return replace(self, data=replace(self.data, name=name))

    def on_disk(self, folder: Path) -> "Source":
        """Write data that only this kernel has into the folder, so that a script can load it."""
        # ARFF would lose the groups, and which features are words; either way, test rows would leak.
        if self.table or self.data.groups is not None or self.data.texts:
            return self
        path = folder.resolve() / "data" / f"{data_digest(self.data)}.arff"
        if not path.exists():
            self.data.to_arff(path)
        return Source.load(path)

    def described(self, folder: Path) -> Table:
        """Return the table for a study whose paths are relative to this folder."""
        return _within(self.table, folder) or describe_dataset(None, self.data)

    @property
    def is_plain(self) -> bool:
        return self.table.keys().isdisjoint(_OF_THE_SPLIT)

    @property
    def options(self) -> Table:
        return {key: value for key, value in self.table.items() if key not in ("source", *_OF_THE_SPLIT)}

    @property
    def code(self) -> str:
        if not self.table:
            return "..."
        maker, argument = "wb.load", self.table["source"]
        if argument in synthetic.NAMES and self.options.keys() - {"split"}:
            maker, argument = "wb.data.make_synthetic", synthetic.NAMES[argument]
        arguments = [repr(argument), *(f"{name}={value!r}" for name, value in self.options.items())]
        return f"{maker}({', '.join(arguments)})"


def _within(table: Table, folder: Path) -> Table:
    """Paths below the folder become relative, so that a study can move together with its data."""
    shorter = {"test": _within(table["test"], folder)} if "test" in table else {}
    paths = {key: Path(table[key]) for key in ("source", "labels") if isinstance(table.get(key), str)}
    below = {key: path.relative_to(folder) for key, path in paths.items() if path.is_relative_to(folder)}
    return table | shorter | {key: path.as_posix() for key, path in below.items() if path.suffix}


def offline_suite() -> dict[str, Source]:
    """Return enough quick datasets to try the tests of significance: yeast and nine generated ones."""
    suite = {"yeast": Source.load("yeast")}
    for kind in ("independent", "marginal", "conditional"):
        for n_labels, noise in ((4, 0.05), (6, 0.1), (8, 0.15)):
            options = {"n_examples": 500, "n_labels": n_labels, "noise": noise, "random_state": len(suite)}
            suite[f"{kind}-{n_labels}"] = Source.generate(kind, **options)
    return suite


class Uploads:
    """Keeps uploaded files. A Mulan XML may come with its ARFF file, before it or after it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._table: tuple[str, bytes] | None = None
        self._xml: tuple[str, bytes] | None = None

    def receive(self, files: Mapping[str, bytes]) -> Path:
        """Write the files, and return the path of the one that holds the data."""
        named = [(PureWindowsPath(name).name, content) for name, content in files.items()]
        xmls = [file for file in named if file[0].lower().endswith(".xml")]
        tables = [file for file in named if file not in xmls]
        if len(tables) > 1 or len(xmls) > 1:
            raise ValueError("Upload one dataset at a time: a table, or an ARFF file with its XML.")
        if tables and self._table:
            self._xml = None  # it belongs to the previous dataset
        self._table, self._xml = next(iter(tables), self._table), next(iter(xmls), self._xml)
        if self._table is None:
            raise ValueError(
                "The XML file only names the labels. Now upload the ARFF file that it belongs to."
            )
        return self._write([self._table, *filter(None, [self._xml])])

    def _write(self, files: list[tuple[str, bytes]]) -> Path:
        # Named by content, the folder of a new upload never replaces what earlier results rest on.
        digest = hashlib.sha256(b"".join(hashlib.sha256(content).digest() for _, content in files))
        folder = self._folder / "uploads" / digest.hexdigest()[:12]
        for name, content in files:
            with atomic_path(folder / name) as scratch:
                scratch.write_bytes(content)
        return folder / files[0][0]


def suggest_labels(path: StrPath, separator: str | None = None) -> tuple[list[str], list[str], bool]:
    """Return a file's columns, those that look like its labels, and whether the file itself says so."""
    columns = list_columns(path, separator)
    if columns["label"].any():
        return list(columns.index), list(columns.index[columns["label"]]), True
    binary = columns["binary"].to_numpy(dtype=bool)
    first, last = np.logical_and.accumulate(binary), np.logical_and.accumulate(binary[::-1])[::-1]
    guess = [] if binary.all() else columns.index[first if first.sum() > last.sum() else last]
    return list(columns.index), list(guess), False


def _is_file(source: StrPath) -> bool:
    return Path(source).expanduser().is_file()
