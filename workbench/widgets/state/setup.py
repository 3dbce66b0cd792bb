"""The choices behind one run: as objects, as a study file, and as code."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from pprint import pformat
from typing import Any

from workbench.common.study_file import StudyError, StudyFile, Table, at
from workbench.experiments.study_file.building import Builder, is_plain_table, learner_tables
from workbench.experiments.study_file.describing import describe, is_complete, written
from workbench.study.datasets import dataset_tables, located
from workbench.study.plan import Plan, check_top_level, prepare
from workbench.widgets.state.learners import NeedsImport, Unimported, offered
from workbench.widgets.state.script import code_of
from workbench.widgets.state.sources import Source, with_standard_split

SETTINGS = ("folds", "stratify", "repeats", "random_state")
_LEAVE_THE_NUMBERS_ALONE = {"n_jobs", "client", "store", "progress", "output", "curves"}


@dataclass(frozen=True)
class Setup:
    """All that determines the numbers of one run.

    `others` are the keys of an opened study that no panel has a control for. They go before `settings`.
    """

    datasets: dict[str, Source]
    learners: dict[str, Any]
    settings: dict[str, Any]
    folder: Path
    others: Table = field(default_factory=dict)

    @property
    def is_plain(self) -> bool:
        """Whether the objects at hand are all that the run needs."""
        return (
            self.others.keys() <= _LEAVE_THE_NUMBERS_ALONE
            and all(source.is_plain for source in self.datasets.values())
            and not any(isinstance(learner, Unimported) for learner in self.learners.values())
        )

    @property
    def digests(self) -> dict[str, str]:
        return {name: source.digest for name, source in self.datasets.items()}

    def n_folds(self, dataset: str) -> int | None:
        """Return how often each learner is tested on it, unless an opened study's splitter decides that."""
        if self.datasets[dataset].test is not None:
            return self.settings["repeats"]
        return None if "folds" in self.others else self.settings["folds"] * self.settings["repeats"]

    @cached_property
    def file(self) -> StudyFile:
        settings = {name: "none" if value is None else value for name, value in self.settings.items()}
        datasets = {name: source.described(self.folder) for name, source in self.datasets.items()}
        learners = {
            name: learner.table if isinstance(learner, Unimported) else describe(learner)
            for name, learner in self.learners.items()
        }
        content: Table = settings | {"datasets": datasets, "learners": learners} | self.others
        for key, names in (("versions", learners), ("groups", datasets)):  # some may have been removed
            if is_plain_table(content.get(key)):
                content[key] = {name: own for name, own in content[key].items() if name in names}
        return written(content, self.folder, "Written by the workbench's panels.")

    def plan(self, find: Callable[[str], Any]) -> Plan:
        """Prepare its file for running, with the objects that are at hand; `find` gives imported ones."""
        learners = {name: own for name, own in self.learners.items() if not isinstance(own, Unimported)}
        datasets = {name: own.data for name, own in self.datasets.items() if self.is_plain or not own.table}
        return prepare(self.file, find, learners, datasets, progress=False, only_folds=True)

    def code(self) -> str:
        if not self.is_plain:
            content = {"folder": str(self.folder)} | self.file.content
            study = pformat(content, width=110, sort_dicts=False)
            return f"import workbench as wb\n\nstudy = {study}\nresults = wb.run_study(study).results"
        preamble: set[str] = set()
        learners = {name: code_of(learner, preamble) for name, learner in self.learners.items()}
        datasets = {name: source.code for name, source in self.datasets.items()}
        if "..." in datasets.values():
            preamble.add("# Put your own data in place of the three dots below, or press Run first.")
        settings = "".join(f", {name}={value!r}" for name, value in self.settings.items())
        lines = ["import workbench as wb", *sorted(preamble, reverse=True), ""]
        for variable, items in (("datasets", datasets), ("learners", learners)):
            lines += [f"{variable} = {{", *(f"    {name!r}: {code}," for name, code in items.items()), "}"]
        return "\n".join([*lines, f"results = wb.compare(learners, datasets{settings})"])


def opened(study: StudyFile) -> tuple[Setup, dict[str, str]]:
    """Return a study's choices, and a sentence for each that could not be taken up. Nothing is imported."""
    others, builder, problems = dict(study.content), Builder(offered), {}
    check_top_level(others)
    others.pop("format_version", None)
    learners = {}
    with at("learners"):
        for key, name, table in learner_tables(others.pop("learners", None)):
            if not is_complete(table):
                problems[name] = f"Hand {name!r} in again: it existed only in Python."
                continue
            try:
                with at(key):
                    learners[name] = builder.value(table)
            except StudyError as error:
                if not isinstance(error.__cause__, NeedsImport):
                    raise
                learners[name] = Unimported(table)
    with at("datasets"):
        tables = [located(table, study) for _, table in dataset_tables(others.pop("datasets", None))]
    if others.get("folds") == "predefined":
        del others["folds"]
        tables = [with_standard_split(t) if "source" in t and "test" not in t else t for t in tables]
    if isinstance(others.get("groups"), str):  # it is not meant for datasets that are added later
        column = others.pop("groups")
        tables = [table | {"groups": table.get("groups", column)} for table in tables]
    datasets = {}
    for table in tables:
        name = table.pop("name", None)
        try:
            source = Source.of(table, table.get("groups", others.get("groups")))
            name = name or source.data.name.removesuffix("-train" if "test" in table else "")
            if name in datasets:
                raise ValueError("another dataset has that name.")
            datasets[name] = source.named(name)
        except (ValueError, OSError) as error:
            name = name or str(table.get("source") or table.get("call"))
            problems[name] = f"Add {name!r} again: {error}"
    settings: dict[str, Any] = {"folds": 10, "stratify": "iterative", "repeats": 1, "random_state": 0}
    for name in SETTINGS:
        if name in others and (name != "folds" or isinstance(others[name], int)):
            with at(name):
                settings[name] = builder.value(others.pop(name))
    return Setup(datasets, learners, settings, study.folder, others), problems
