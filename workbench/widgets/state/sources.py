"""Where a study's datasets come from, in a form that can be saved and written as code."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.common.files import StrPath
from workbench.common.study_file import NOT_RECORDED, Table
from workbench.data import Dataset, load, make_synthetic
from workbench.data.named import synthetic
from workbench.data.named.names import names
from workbench.data.splits.folds import with_groups
from workbench.experiments.identity import data_digest, digest
from workbench.experiments.inputs import split_datasets
from workbench.experiments.study_file.building import Builder
from workbench.experiments.study_file.describing import describe_dataset, is_complete
from workbench.study.datasets import input_files, load_dataset
from workbench.widgets.state.learners import offered
from workbench.widgets.state.user_files import stamp

_OF_THE_SPLIT = ("test", "groups")


@dataclass(frozen=True, eq=False)
class Source:
    """A dataset, with its table in a study file; a dataset that was handed in has none.

    Paths are absolute, so that the code works from any folder. Of a fixed split, `data` is the training set.
    """

    data: Dataset
    table: Table = field(default_factory=dict)
    stamps: object = None  # of its files, when they were read
    test: Dataset | None = None
    groups: str | list[Any] | None = None  # a column of identifiers, or a value per row

    @classmethod
    def of(cls, table: Table, groups: Any = None) -> "Source":
        if NOT_RECORDED in table:
            raise ValueError("it existed only in Python.")
        stamps = _stamps(table)
        loaded = load_dataset(table, Builder(offered), False, groups, progress=False)
        data, test = loaded if isinstance(loaded, tuple) else (loaded, None)
        if not isinstance(data, Dataset):
            raise ValueError("this is no dataset.")
        source = cls(data, table, stamps, test, groups if isinstance(groups, str | list) else None)
        if not source.is_plain:
            source.whole()  # refuses now what a run would refuse
        return source

    @classmethod
    def load(cls, source: StrPath, **options: Any) -> "Source":
        """Load a name or a file."""
        is_name, path = isinstance(source, str) and source.lower() in names(), Path(source).expanduser()
        argument = str(path.resolve() if not is_name and path.is_file() else source)
        return cls._made(load(argument, **options, progress=False))

    @classmethod
    def generate(cls, dependence: Any, **options: Any) -> "Source":
        return cls._made(make_synthetic(dependence, **options))

    @classmethod
    def _made(cls, data: Dataset) -> "Source":
        table = describe_dataset(data, data)
        return cls(data, table, _stamps(table)) if is_complete(table) else cls(data)

    def whole(self) -> Dataset:
        """Return what a run splits: the test rows below the training rows, with their groups."""
        if self.test is None:
            return with_groups(self.data, self.groups)
        pair = {self.data.name: (self.data, self.test)}
        return split_datasets(pair, "predefined", None, 1, self.groups, 0, learners=[])[0].data

    @cached_property
    def digest(self) -> str:
        whole = self.whole()
        return data_digest(whole) if whole.groups is None else digest(data_digest(whole), whole.groups)

    @property
    def is_stale(self) -> bool:
        """Whether its files have changed since they were read. If they are gone, the data still serves."""
        return _stamps(self.table) not in (None, self.stamps)

    def current(self, groups: Any = None) -> "Source":
        """Return it as its files are now."""
        if not self.is_stale:
            return self
        return Source.of(self.table, self.table.get("groups", groups)).named(self.data.name)

    @property
    def path(self) -> Path | None:
        """The file that it was read from, if any."""
        path = Path(self.table.get("source", ""))
        return path if path.is_absolute() else None

    def supersedes(self, other: "Source", uploads: Path | None) -> bool:
        """Say whether both are one dataset, though it may be read, split or uploaded anew."""
        if not (self.path and other.path):
            names = [own.options | {"source": own.table.get("source"), "split": ""} for own in (self, other)]
            return bool(self.table) and names[0] == names[1]
        are_uploads = self.path.parent.parent == other.path.parent.parent == uploads
        is_same = self.path == other.path or (are_uploads and self.path.name == other.path.name)
        return is_same and self.table.get("sheet") == other.table.get("sheet")

    def named(self, name: str) -> "Source":
        return replace(self, data=replace(self.data, name=name))

    def on_disk(self, folder: Path) -> "Source":
        """Write data that only this kernel has into the folder, so that a script can load it."""
        # ARFF would lose the groups, and which features are words; either way, test rows would leak.
        if self.table or self.data.groups is not None or self.data.texts:
            return self
        path = folder.resolve() / "data" / f"{self.digest}.arff"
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


def with_standard_split(table: Table) -> Table:
    return table | {"split": "train", "test": {"source": table["source"], "split": "test"}}


def _stamps(table: Table) -> object:
    with suppress(ValueError, OSError):
        if Path(table.get("source", "")).is_absolute():
            return {path: stamp(path) for path in input_files(table, False)}
    return None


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
