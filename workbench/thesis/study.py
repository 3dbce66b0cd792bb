"""What all reproductions share: scales, datasets, the store, and the form of their conclusions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any, ClassVar, Final, Literal, get_args

import joblib
import numpy as np
import pandas as pd

import workbench as wb
from workbench.common.files import StrPath
from workbench.data import Dataset, catalogue
from workbench.data.splits.folds import Split, split
from workbench.experiments.results import Results
from workbench.experiments.store import Store
from workbench.interop.jars import find_jars
from workbench.interop.java import java_command
from workbench.thesis.claims import Claim, SideBySide, Text, if_broad, markdown_table, printed, verdict_tables
from workbench.thesis.estimating import Part, duration, seconds_by_part
from workbench.thesis.saving import Saved, read_saved, write_saved
from workbench.thesis.tabulation import Tabulation, tabulate

Scale = Literal["smoke", "laptop", "full"]
SCALES: tuple[Scale, ...] = get_args(Scale)
SAVED: Final = "saved"
STORE = "thesis-runs"
# 665 MB between them, so they are used if they are at hand, and fetched only on request.
ON_REQUEST = (
    *("bookmarks", "eukaryote-pse-aac", "eurlex-sm", "mediamill"),
    *("nus-wide-cvladplus", "tmc2007", "yahoo-computers", "yahoo-social"),
)
# The algorithm of chapter 6, without what makes our default faster and safer.
AS_PUBLISHED: dict[str, Any] = {"search": "exact", "damping": False}


def without_the_largest(table: str) -> tuple[str, ...]:
    """Return the datasets of a printed table, less those that are fetched only on request."""
    return tuple(name for name in printed(table).index if name not in ON_REQUEST)


class _NotAtHandError(LookupError):
    """Ends an estimate that would have to fetch a dataset."""


class Reproduction:
    """One experiment of the thesis. Creating it costs nothing: the first table or figure starts the run.

    Parameters
    ----------
    scale : {"saved", "smoke", "laptop", "full"}, default="laptop"
        "smoke" takes seconds on embedded and generated data, and only shows that the code runs. "laptop"
        takes minutes on real datasets. "full" is the published protocol; see `estimate` before you start it.
        "saved" fits nothing: it takes the scale, set-up and results that ship with the package.
    store : path or None, default="thesis-runs"
        The folder that keeps finished work, so that a run resumes. None keeps nothing.
    n_jobs : int, optional
        Worker processes. Work that is timed ignores it, and runs alone.
    client : dask.distributed.Client, optional
        Run on a cluster instead.
    download : bool, default=False
        Also fetch the eight datasets of `ON_REQUEST`. The others are fetched whenever they are needed.
    progress : bool, default=True
    **changes
        Settings to change in the scale's `setup`, such as `datasets=["scene"]`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    setups: ClassVar[Mapping[Scale, Mapping[str, Any]]]  # "full" has every setting; the others, what differs
    departures: ClassVar[Sequence[str]] = ()  # from the thesis, at every scale
    saved_tables: ClassVar[Sequence[str]]  # the cached properties that hold all results
    _unprobed: set[str] | None = None  # during an estimate: the datasets that it passed over

    def __init__(
        self,
        scale: Scale | Literal["saved"] = "laptop",
        *,
        store: StrPath | None = STORE,
        n_jobs: int | None = None,
        client: Any = None,
        download: bool = False,
        progress: bool = True,
        **changes: Any,
    ) -> None:
        self.is_saved = scale == SAVED
        if scale == SAVED:
            if changes:
                raise ValueError(f"Saved results cannot be changed. Choose a scale to set {min(changes)}.")
            saved = read_saved(self.name)
            scale, changes = saved.scale, dict(saved.setup)
            vars(self).update(saved.tables)
        if scale not in SCALES:
            raise ValueError(f"scale must be one of {', '.join(SCALES)}, not {scale!r}.")
        known = self.setups["full"]
        if unknown := sorted(changes.keys() - known.keys()):
            raise ValueError(f"{self.name} has no setting {unknown[0]!r}. It has {', '.join(known)}.")
        self.scale, self.setup = scale, {**known, **self.setups[scale], **changes}
        self.store = None if store is None else Path(store).expanduser()
        self.n_jobs, self.client, self.download, self.progress = n_jobs, client, download, progress

    def save(self) -> None:
        """Run the study, and make its results those that the scale "saved" redraws."""
        tables = {name: getattr(self, name) for name in self.saved_tables}
        write_saved(self.name, Saved(self.scale, self.setup, tables))

    def reductions(self) -> list[tuple[str, str, str]]:
        """Return each setting that differs from the published protocol: its name, theirs and ours."""
        return [
            (name.replace("_", " "), _shown(theirs, "all {}"), _shown(self.setup[name], "{} of them"))
            for name, theirs in self.setups["full"].items()
            if self.setup[name] != theirs
        ]

    def not_run(self) -> list[str]:
        """Return what the set-up asks for but this machine lacks, each with the remedy."""
        wanted = (name for key, names in self.setup.items() if key.endswith("datasets") for name in names)
        absent = sorted({name for name in wanted if not self._can_load(name)})
        remedy = "are not at hand. `--download` or `download=True` fetches them."
        return [f"The datasets {', '.join(absent)} {remedy}"] if absent else []

    def lacks_java(self, program: str) -> list[str]:
        """Return why JRip cannot be run through "weka" or "meka", if it cannot."""
        if self.scale == "smoke":
            return ["JRip, so that this scale needs no Java."]
        try:
            java_command(), find_jars(program)
        except (OSError, ValueError):
            return ["JRip needs Java, and the jars that `workbench jars` fetches."]
        return []

    def parts(self) -> Iterator[Part]:
        """Yield the work of this set-up with a short probe for each part, on `dataset_names` and `load`."""
        yield from ()

    def estimate(self) -> Text:
        """Time short probes, and say how long this set-up takes on this machine, without a store.

        It fetches no dataset unless `download` is set.
        """
        probing = copy(self)
        probing.store, probing.progress, probing._unprobed = None, False, set()
        try:
            seconds = seconds_by_part(probing.parts())
        except _NotAtHandError:
            seconds = {}
        paragraphs = []
        if seconds:
            total = sum(seconds.values())
            workers = len(self.client.nthreads()) if self.client else joblib.effective_n_jobs(self.n_jobs)
            shared = f", or at best {duration(total / workers)} on {workers} workers" if workers > 1 else ""
            paragraphs += [
                markdown_table(["Part", "On one core"], [(k, duration(v)) for k, v in seconds.items()]),
                f"By short probes, the run takes roughly {duration(total)} on one core{shared}.",
            ]
        if probing._unprobed:
            names = ", ".join(sorted(probing._unprobed))
            paragraphs.append(f"Not timed, since they must be fetched first (`--download`): {names}.")
        return Text("\n\n".join(paragraphs) or "There is nothing to time.")

    def plan(self) -> Text:
        """Say what will be run, and how that differs from the thesis."""
        source = ", redrawn from saved results" * self.is_saved
        reductions = self.reductions()
        scale = "a reduced" if reductions and self.scale == "full" else self.scale
        parts = [f"**{self.title}**, at {scale} scale{source}."]
        if reductions:
            parts.append(markdown_table(["Reduced setting", "Full scale", "This run"], reductions))
        for heading, lines in (("Not run:", self.not_run()), ("At every scale:", self.departures)):
            if lines:
                parts += [heading, "\n".join(f"- {line}" for line in lines)]
        return Text("\n\n".join(parts))

    def claims(self) -> list[Claim]:
        """Return the thesis's claims, each decided by this run."""
        if self.scale == "smoke":  # too small to decide anything
            return [replace(claim, holds=None) for claim in self._claims()]
        return list(self._claims())

    def against_published(self) -> list[SideBySide]:
        """Return each printed table beside the measured one."""
        raise NotImplementedError

    def verdicts(self) -> Text:
        """Return the claims with their verdicts, and how close the printed tables are to ours."""
        gaps = "\n".join(f"- {table.summary()}" for table in self.against_published())
        return Text(f"{verdict_tables(self.claims())}\n\n{gaps}".strip())

    def exhibits(self) -> dict[str, Callable[[], Any]]:
        """Return the methods that make a table or a figure, by name."""
        return {
            name: getattr(self, name) for name in dir(type(self)) if name.startswith(("table_", "figure_"))
        }

    def load(self, name: str, part: Any = None) -> Dataset:
        """Load a dataset, or its "train" or "test" part, cut to the set-up's number of `examples`."""
        if self._passes_over(name, part):
            raise _NotAtHandError(name)
        data, most = wb.load(name, part, progress=self.progress), self.setup.get("examples")
        if isinstance(most, int) and most < data.n_examples:
            data = data.subset(np.sort(np.random.default_rng(0).choice(data.n_examples, most, replace=False)))
        return data

    def dataset_names(self, setting: str = "datasets") -> list[str]:
        names = [name for name in self.setup[setting] if self._can_load(name)]
        if not names:
            raise ValueError(f"{self.name} has no dataset to run on. {' '.join(self.not_run())}".strip())
        return [name for name in names if not self._passes_over(name)]

    def folds(self, data: Dataset) -> list[Split]:
        """Return the stratified folds that are run. Running only some keeps the training sets' size."""
        return split(data, self.setup["folds"])[: self.setup.get("folds_run")]

    def compare(
        self, learners_for: Callable[[Dataset], Mapping[str, Any]], names: Sequence[str] | None = None
    ) -> Results:
        """Cross-validate on each dataset, by default of the set-up, the learners that are made for it."""
        parts = []
        for name in names or self.dataset_names():
            data = self.load(name)
            results = wb.compare(
                learners_for(data),
                {name: data},
                folds=[(fold.train, fold.test) for fold in self.folds(data)],
                n_jobs=self.n_jobs,
                client=self.client,
                store=self.store and self.store / self.name / self.scale,
                progress=self.progress,
            )
            results.require_complete()
            parts.append(results)
        return reduce(add, parts)

    def tabulate(
        self, wanted: Mapping[Any, Tabulation], names: Sequence[str], timed: bool = False
    ) -> pd.DataFrame:
        """Make the tables and join them. `names` are the parts of their keys."""
        store = Store(self.store / self.name, create=True) if self.store else None
        tables = tabulate(wanted, store, None if timed else self.n_jobs, self.client, self.progress)
        return pd.concat(tables, names=[*names, None]).reset_index(list(names)).reset_index(drop=True)

    def __repr__(self) -> str:
        return self.plan().markdown

    def _repr_markdown_(self) -> str:
        return self.plan().markdown

    def _claims(self) -> Iterator[Claim]:
        raise NotImplementedError

    def _if_broad(self, claim: Claim, setting: str = "datasets") -> Claim:
        return if_broad(claim, len(self.setup[setting]), len(self.setups["full"][setting]))

    def _passes_over(self, name: str, part: Any = None) -> bool:
        if self._unprobed is None or self.download or name not in catalogue.entries():
            return False
        if is_absent := not catalogue.is_at_hand(name, part):
            self._unprobed.add(name)
        return is_absent

    def _can_load(self, name: str) -> bool:
        return self.download or name not in ON_REQUEST or catalogue.is_at_hand(name)


def _shown(value: Any, many: str) -> str:
    """`many` words the length of a list of names that is too long to show."""
    if not isinstance(value, tuple | list):
        return "none" if value is None else str(value)
    items = [f"{item:g}" if isinstance(item, float) else str(item) for item in value]
    if len(items) > 8 and not isinstance(value[0], str):
        return f"{items[0]}, {items[1]}, …, {items[-1]} ({len(items)} values)"
    return many.format(len(items)) if len(items) > 12 else ", ".join(items) or "none"
