"""A study made ready: every key is checked, every learner made and every dataset split before any fit."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from sklearn.base import clone

from workbench.common.files import StrPath
from workbench.common.listing import listing
from workbench.common.study_file import StudyError, StudyFile, Table, at
from workbench.data import Dataset
from workbench.data.opening import open_lines
from workbench.data.splits.folds import STRATIFICATIONS, check_train_size, is_count, reusable
from workbench.evaluation import protocols
from workbench.evaluation.fold import Fold
from workbench.experiments.comparison import compare
from workbench.experiments.curves.sweeps import TRAIN_SIZE, Curve, distinct, learning_curve, parameter_curve
from workbench.experiments.inputs import SplitDataset, split_datasets
from workbench.experiments.results import Results
from workbench.experiments.study_file.building import (
    Builder,
    check_keys,
    check_learner,
    learner_tables,
    suggestion,
)
from workbench.interop import Meka, Weka
from workbench.interop.java import java_session
from workbench.study.datasets import (
    READERS,
    as_list,
    dataset_tables,
    input_files,
    load_dataset,
    located,
    outside_results,
)
from workbench.study.outputs import Output
from workbench.study.version_1 import migrated

_DEFAULTS = {
    name: parameter.default
    for name, parameter in list(inspect.signature(compare).parameters.items())[2:]
    if name not in ("on_fold", "cancel", "study")
}
KEYS = ("datasets", "learners", *_DEFAULTS, *READERS, "curves", "output", "folder", "format_version")
_OTHER_NAMES = {"seed": "random_state", "jobs": "n_jobs", "cluster": "client", "cv": "folds"}
_REQUIREMENTS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "folds": (
        lambda v: is_count(v, 2) or isinstance(v, list) or hasattr(v, "get_n_splits") or v == "predefined",
        'a whole number from 2, "predefined", a splitter, or a list of [training rows, test rows]',
    ),
    "stratify": (lambda v: v in STRATIFICATIONS, '"iterative", "labelset" or "none"'),
    "repeats": (lambda v: is_count(v, 1), "a whole number from 1"),
    "random_state": (lambda v: is_count(v, 0), "a whole number from 0, so that the study can be repeated"),
    "n_jobs": (lambda v: v is None or (type(v) is int and v != 0), "a number of processes, or -1 for all"),
    "client": (lambda v: isinstance(v, str | None), 'the address of a Dask scheduler, "tcp://host:8786"'),
    "store": (lambda v: isinstance(v, str) and bool(v), "the path of a folder"),
    "versions": (lambda v: isinstance(v, dict), 'a table such as { mine = "1" }'),
}


def read_study(path: StrPath) -> StudyFile:
    """Read a study file. Nothing is imported, loaded or run."""
    path = Path(path).expanduser()
    with open_lines(path, progress=False) as lines, naming(path):
        if path.suffix.lower() == ".json":
            with at():
                return migrated(json.loads("".join(lines)), path.parent)
        return StudyFile.parse("".join(line.rstrip("\r\n") + "\n" for line in lines), path.parent)


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Let the mistakes of the block name the study's file."""
    try:
        yield
    except StudyError as error:
        error.file = error.file or str(path)
        raise


def check_top_level(content: Table) -> None:
    for key in content.keys() & _OTHER_NAMES.keys():
        with at(key):
            raise ValueError(f"This is called {_OTHER_NAMES[key]}.")
    check_keys(content, KEYS, "A study")


@dataclass(frozen=True)
class PlannedCurve:
    learners: list[str]
    datasets: list[str]
    parameter: str
    values: list[Any]

    def blank(self) -> Curve:
        nothing = Results([], dict.fromkeys(product(self.datasets, self.learners), 1))
        return Curve(self.parameter, self.values, [nothing] * len(self.values))


@dataclass
class Plan:
    """The parts of a study as `compare` takes them. Make one with `prepare`."""

    study: StudyFile
    arguments: dict[str, Any]
    learners: dict[str, Any] = field(default_factory=dict)
    datasets: dict[str, Any] = field(default_factory=dict)
    groups: dict[str, Any] = field(default_factory=dict)
    joining: dict[tuple[str, int], Results] = field(default_factory=dict)  # by their keys
    curves: list[PlannedCurve] = field(default_factory=list)
    output: Output = field(default_factory=Output)
    inputs: list[Path] = field(default_factory=list)
    sources: dict[str, SplitDataset] = field(default_factory=dict)

    def compare(self, **changes: Any) -> Results:
        """Run the comparison, with some of its arguments changed."""
        return compare(self.learners, self.datasets, **self._options(self.learners, self.datasets, changes))

    def joined(self, results: Results) -> Results:
        """Add the results of papers and other programs."""
        reuse = results.reuse
        for keys, other in self.joining.items():
            with at(*keys):
                results = results + other
        results.reuse = reuse
        return results

    def trace(self, curve: PlannedCurve, **changes: Any) -> Curve:
        learners = {name: self.learners[name] for name in curve.learners}
        datasets = {name: self.datasets[name] for name in curve.datasets}
        options = self._options(learners, datasets, changes)
        if curve.parameter != TRAIN_SIZE:
            return parameter_curve(learners, datasets, curve.parameter, curve.values, **options)
        options.pop(TRAIN_SIZE, None)
        return learning_curve(learners, datasets, curve.values, **options)

    def blank(self) -> Results:
        """Return results with the names that the study will have, and no fold."""
        cells = [*product(self.datasets, self.learners)]
        cells += [cell for own in self.joining.values() for cell in product(own.datasets, own.learners)]
        return Results([], dict.fromkeys(cells, 1))

    def _options(self, learners: Table, datasets: Table, changes: Table) -> Table:
        versions = {name: v for name, v in self.arguments.get("versions", {}).items() if name in learners}
        groups = {name: own for name, own in self.groups.items() if name in datasets}
        return self.arguments | {"versions": versions, "groups": groups, "study": self.study} | changes


def prepare(
    study: StudyFile,
    find: Callable[[str], Any],
    learners: Mapping[str, Any] | None = None,
    datasets: Mapping[str, Dataset] | None = None,
    progress: bool = True,
    only_folds: bool = False,
) -> Plan:
    """Check a study and make its parts. `learners` and `datasets` are those that are at hand already.

    With `only_folds`, its curves and its output are left out.
    """
    left_out = ("curves", "output") if only_folds else ()
    content, builder = {key: raw for key, raw in study.content.items() if key not in left_out}, Builder(find)
    check_top_level(content)
    plan = Plan(study, _arguments(study, builder))
    with at("learners"):
        for key, name, table in learner_tables(content.get("learners")):
            with at(key):
                plan.learners[name] = (
                    learners[name]
                    if learners and name in learners
                    else _with_java(builder.learner(name, table))
                )
    with at("versions"):
        check_keys(plan.arguments.get("versions", {}), plan.learners, "learners")
    for keys, results, files in outside_results(study, builder):
        with at(*keys):
            if taken := [name for name in results.learners if name in plan.learners]:
                raise ValueError(f"It holds a learner {taken[0]!r}, as the study does. Rename the study's.")
        plan.joining[keys] = results
        plan.inputs += files
    with at("datasets"):
        tables = list(dataset_tables(content.get("datasets")))
    with at("output"):
        names = [*plan.learners, *(name for own in plan.joining.values() for name in own.learners)]
        plan.output = Output.read(content.get("output", {}), builder, list(dict.fromkeys(names)), len(tables))
    for position, table in tables:
        with at("datasets", *position):
            _add_dataset(plan, located(table, study), builder, datasets or {}, progress)
    for keys, results in plan.joining.items():
        with at(*keys):
            plan.joining[keys] = results if results.reported else _comparable_part(results, plan.sources)
    if isinstance(groups := content.get("groups"), dict):
        with at("groups"):
            check_keys(groups, plan.datasets, "datasets")
    for number, table in enumerate(as_list(content.get("curves", []))):
        with at("curves", number):
            plan.curves.append(_curve(plan, table, builder))
    return plan


def _with_java(learner: Any) -> Any:
    """Raise now if Java, a jar or a classifier is lacking."""
    for part in (learner, *learner.get_params().values()):
        if isinstance(part, Meka | Weka):
            with java_session("meka" if isinstance(part, Meka) else "weka") as java:
                if isinstance(part, Meka):
                    part._method(java)
                else:
                    java.full_name(part.classifier, "weka.classifiers")
    return learner


def _arguments(study: StudyFile, builder: Builder) -> Table:
    arguments = {}
    for name, raw in study.content.items():
        if name not in _DEFAULTS or name == "groups":
            continue
        with at(name):
            value = arguments[name] = reusable(builder.value(raw))
            is_switch = isinstance(_DEFAULTS[name], bool)
            allows, words = _REQUIREMENTS.get(name, (lambda v: type(v) is bool, "true or false"))
            if (is_switch or name in _REQUIREMENTS) and not allows(value):
                raise ValueError(f"This must be {words}, not {raw!r}.")
            if name == TRAIN_SIZE:
                check_train_size(value)
            if name == "store":
                arguments[name] = study.path(value)
    return arguments


def _add_dataset(
    plan: Plan, table: Table, builder: Builder, at_hand: Mapping[str, Dataset], progress: bool
) -> None:
    settings = _DEFAULTS | plan.arguments
    predefined = isinstance(settings["folds"], str)
    name = table.get("name", "")
    groups = table.get("groups", plan.study.content.get("groups"))
    if "groups" not in table and isinstance(groups, dict) and "call" not in groups:
        groups = groups.get(name)
    if isinstance(groups, dict):
        with at("groups"):
            groups = builder.value(groups)
    if name in at_hand:
        item = at_hand[name]
    else:
        item = load_dataset(table, builder, predefined, groups, progress)
        plan.inputs += input_files(table, predefined)
    if "name" not in table:
        first = item[0] if isinstance(item, tuple) else item
        name = (
            first.name.removesuffix("-train" * (first is not item)) if isinstance(first, Dataset) else "data"
        )
        if (
            groups is None
            and isinstance(by_name := plan.study.content.get("groups"), dict)
            and name in by_name
        ):
            return _add_dataset(plan, table | {"name": name}, builder, at_hand, progress)
    if name in plan.datasets:
        raise ValueError(f"Another dataset is named {name!r}. Give this one a name.")
    plan.datasets[name] = item
    plan.groups |= {} if groups is None else {name: groups}
    (prepared,) = split_datasets(
        {name: item},
        folds=settings["folds"],
        stratify=settings["stratify"],
        repeats=settings["repeats"],
        groups=groups,
        random_state=settings["random_state"],
        learners=list(plan.learners.values()),
        train_size=settings[TRAIN_SIZE],
    )
    plan.sources[name] = prepared


def _comparable_part(theirs: Results, sources: dict[str, SplitDataset]) -> Results:
    """Return another program's results on the study's datasets, unless they could not be ranked with it."""
    if not (shared := [name for name in theirs.datasets if name in sources]):
        held, own = (listing(map(repr, names)) for names in (theirs.datasets, sources))
        raise ValueError(f"It holds results on {held}, but the study has {own}. Give the datasets one name.")
    for name in shared:
        source = sources[name]
        ours = [
            Fold(
                name,
                "",
                p.run,
                p.fold,
                p.test,
                source.data.Y[p.test],
                n_train=len(p.train),
                protocol=source.protocol,
            )
            for p in source.splits
        ]
        example = max((theirs.folds(name, learner) for learner in theirs.learners), key=protocols.clarity)
        if not protocols.comparable(ours, example):
            raise ValueError(
                f"It has {protocols.protocol_in_words(example)} on {name!r}, but the study has "
                f"{source.protocol}, so their learners cannot be ranked together. Split both in one way."
            )
    return theirs.select(shared)


def _curve(plan: Plan, table: Any, builder: Builder) -> PlannedCurve:
    check_keys(table, ["parameter", "values", "sizes", "learners", "datasets"], "A curve")
    if table.keys() - {"learners", "datasets"} not in ({"sizes"}, {"parameter", "values"}):
        raise ValueError("Give either parameter and values, or sizes.")
    parameter, chosen = table.get("parameter", TRAIN_SIZE), {}
    for key, known in (("learners", plan.learners), ("datasets", plan.datasets)):
        with at(key):
            chosen[key] = distinct(as_list(table.get(key, list(known))), key)
            for name in chosen[key]:
                if name not in known:
                    raise ValueError(f"The study has no {name!r}.{suggestion(str(name), known)}")
    key = "sizes" if "sizes" in table else "values"
    with at(key):
        values = distinct(table[key], key)
        for size, name in product(values, chosen["datasets"]) if parameter == TRAIN_SIZE else ():
            check_train_size(size)
            if size > (least := min(len(part.train) for part in plan.sources[name].splits)):
                raise ValueError(f"A fold of {name!r} has {least:,} training rows, fewer than {size:,}.")
    for name in chosen["learners"] if parameter != TRAIN_SIZE else ():
        learner = plan.learners[name]
        with at("parameter"):
            if parameter not in (known := learner.get_params()):
                advice = "Choose the curve's learners with learners = [...]."
                raise ValueError(
                    f"{name!r} has no {parameter!r}.{suggestion(str(parameter), known)} {advice}"
                )
        with at("values"):
            values = [builder.parameter_value(learner, parameter, raw) for raw in table["values"]]
            for value in values:
                check_learner(clone(learner).set_params(**{parameter: value}), {})
    return PlannedCurve(chosen["learners"], chosen["datasets"], parameter, values)
