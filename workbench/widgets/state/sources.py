"""Where a study's datasets come from, in a form that can be saved and written as code."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from workbench.common.files import StrPath, atomic_path
from workbench.data import Dataset, list_columns, load, make_synthetic
from workbench.data.by_name import names
from workbench.experiments.identity import data_digest

_MAKERS: dict[str, Any] = {"wb.load": load, "wb.data.make_synthetic": make_synthetic}


@dataclass(frozen=True, eq=False)
class Source:
    """A dataset, with the call that made it; a dataset that was handed in has none."""

    data: Dataset
    maker: str = ""
    argument: str = ""
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def make(cls, maker: str, argument: str, options: dict[str, Any]) -> "Source":
        if not maker:
            raise ValueError("it was handed in, and cannot be kept as ARFF.")
        quiet = {"progress": False} if maker == "wb.load" else {}
        return cls(_MAKERS[maker](argument, **options, **quiet), maker, argument, options)

    @classmethod
    def load(cls, source: StrPath, **options: Any) -> "Source":
        """Load a name or a file. The path is made absolute, so that the code works from any folder."""
        is_name = isinstance(source, str) and source.lower() in names()
        argument = str(source if is_name or not _is_file(source) else Path(source).expanduser().resolve())
        return cls.make("wb.load", argument, options)

    @classmethod
    def generate(cls, dependence: str, **options: Any) -> "Source":
        return cls.make("wb.data.make_synthetic", dependence, options)

    def named(self, name: str) -> "Source":
        return replace(self, data=replace(self.data, name=name))

    def on_disk(self, folder: Path) -> "Source":
        """Write data that only this kernel has into the folder, so that a script can load it."""
        # ARFF would lose the groups, and which features are words; either way, test rows would leak.
        if self.maker or self.data.groups is not None or self.data.texts:
            return self
        path = folder.resolve() / "data" / f"{data_digest(self.data)}.arff"
        if not path.exists():
            self.data.to_arff(path)
        return Source.load(path)

    @property
    def code(self) -> str:
        arguments = [repr(self.argument), *(f"{name}={value!r}" for name, value in self.options.items())]
        return f"{self.maker}({', '.join(arguments)})"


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
