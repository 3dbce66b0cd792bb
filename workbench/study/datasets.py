"""The datasets of a study, and the results that it takes from papers and other programs."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from workbench.common.study_file import StudyFile, Table, at
from workbench.data import Dataset, load, make_synthetic
from workbench.data.labels import listed
from workbench.data.loading import source_files
from workbench.data.named import synthetic
from workbench.data.named.names import names
from workbench.experiments.results import Results
from workbench.experiments.study_file.building import Builder, check_keys, is_plain_table
from workbench.interop import read_experimenter, read_meka
from workbench.interop.published import read_published

READERS: dict[str, Callable[..., Results]] = {
    "published": read_published,
    "meka": read_meka,
    "experimenter": read_experimenter,
}
_LOADING = [name for name in inspect.signature(load).parameters if name not in ("like", "progress")]
_GENERATING = list(inspect.signature(make_synthetic).parameters)[1:]


def dataset_tables(raw: Any) -> Iterator[tuple[list[str | int], Table]]:
    """Yield the key and the table of each dataset, however the study lists them."""
    if not raw or not isinstance(raw, str | dict | list):
        raise ValueError('Give at least one, as ["yeast", "mine.arff"] or as a table [datasets.NAME] each.')
    items = raw.items() if isinstance(raw, dict) else enumerate([raw] if isinstance(raw, str) else raw)
    for key, item in items:
        keys = [] if isinstance(raw, str) else [key]
        with at(*keys):
            if not isinstance(item, str | dict):
                raise ValueError(
                    f"A dataset is a name, a path or a table, not {item!r}. Settings of the whole study go "
                    "above the first [table]."
                )
            table = _with_source(item)
            table = table | {"name": key} if isinstance(key, str) else table
            if is_plain_table(table) and not table.setdefault("source", table.get("name")):
                raise ValueError('Say where the data is, as in source = "mine.csv".')
        yield keys, table


def _with_source(item: str | Table) -> Table:
    if isinstance(item, str):
        return {"source": item}
    is_alias = "source" not in item and "call" not in item
    return {"source" if key == "path" and is_alias else key: value for key, value in item.items()}


def located(table: Table, study: StudyFile) -> Table:
    """Return the table with paths that hold from any working directory."""
    table = dict(table)
    if isinstance(source := table.get("source"), str) and source.lower() not in names():
        path = study.path(source)
        if Path(source).suffix or path.exists():  # else `load` suggests a name
            table["source"] = str(path)
    labels = table.get("labels")
    only = labels[0] if isinstance(labels, list) and len(labels) == 1 else labels
    if isinstance(only, str) and Path(only).suffix:
        places = Path(str(table.get("source"))).parent / only, study.path(only)  # as `load`: beside the data
        table["labels"] = next((str(p) for p in places if p.is_absolute() and p.is_file()), labels)
    if isinstance(table.get("test"), str | dict):
        table["test"] = located(_with_source(table["test"]), study)
    return table


def load_dataset(table: Table, builder: Builder, predefined: bool, groups: Any, progress: bool) -> Any:
    """Return what `compare` takes for a located table: a dataset, or a training set and a test set."""
    options = {key: value for key, value in table.items() if key not in ("name", "groups")}
    if not is_plain_table(options):
        return builder.value(options)
    source = options["source"]
    is_generated = isinstance(source, str) and source.lower() in synthetic.NAMES
    check_keys(table, [*_LOADING, "test", "groups", *(_GENERATING if is_generated else [])], "A dataset")
    test = options.pop("test", None)
    if isinstance(groups, str):
        options["ids"] = list(dict.fromkeys([*listed(options.get("ids")), groups]))
    if test is None and not predefined:
        return _loaded(options, None, progress)
    train = _loaded(options if test else options | {"split": "train"}, None, progress)
    if test is None:
        return train, _loaded(options | {"split": "test"}, train, progress)
    with at("test"):
        check_keys(test, [*_LOADING, *_GENERATING], "A test set")
        own_rows = ("source", "split", *_GENERATING)
        shared = {key: value for key, value in options.items() if key not in own_rows}
        return train, _loaded({"source": source} | shared | test, train, progress)


def _loaded(table: Table, like: Dataset | None, progress: bool) -> Dataset:
    options = {key: value for key, value in table.items() if key != "source"}
    if not isinstance(source := table["source"], str):
        with at("source"):
            raise ValueError(f"This must be a name or a path, not {source!r}.")
    if source.lower() in synthetic.NAMES and options.keys() & _GENERATING:
        with _blaming(make_synthetic, check_keys(options, _GENERATING, "A generated dataset")):
            return make_synthetic(synthetic.NAMES[source.lower()], **options)
    with _blaming(load, options):
        return load(source, **options, like=like, progress=progress)


def input_files(table: Table, predefined: bool) -> list[Path]:
    """Return the files that a located table is read from."""
    if not is_plain_table(table):
        return []
    splits = ["train", "test"] if predefined and "test" not in table else [table.get("split")]
    files = [file for split in splits for file in source_files(table["source"], split, table.get("labels"))]
    return files + (
        input_files({"source": table["source"]} | table["test"], False) if "test" in table else []
    )


def as_list(raw: Any) -> list[Any]:
    return raw if isinstance(raw, list) else [raw]


def outside_results(
    study: StudyFile, builder: Builder
) -> Iterator[tuple[tuple[str, int], Results, list[Path]]]:
    """Yield the key, the results and the files of each table that names a paper's or a program's results."""
    for kind in READERS:
        for position, table in enumerate(as_list(study.content.get(kind, []))):
            with at(kind, position):
                results, files = _read_results(kind, table, study, builder)
            yield (kind, position), results, files


def _read_results(kind: str, table: Any, study: StudyFile, builder: Builder) -> tuple[Results, list[Path]]:
    reader = READERS[kind]
    table = {"path": table} if isinstance(table, str) else table
    options = dict(check_keys(table, ["path", *list(inspect.signature(reader).parameters)[1:]], kind))
    for needed in ["path", *(["measure"] if kind == "published" else [])]:
        if needed not in options:
            raise ValueError(f"The key {needed} is missing.")
    with at("path"):
        given = options.pop("path")
        paths = [study.path(path) for path in as_list(given)]
    with _blaming(reader, options):
        options |= {"measure": builder.value(options["measure"])} if "measure" in options else {}
        return reader(paths if isinstance(given, list) else paths[0], **options), paths


@contextmanager
def _blaming(function: Callable[..., Any], options: Table) -> Iterator[None]:
    """Refuse "no" for a switch, which Python takes for yes, and blame the option that an error names."""
    parameters = inspect.signature(function).parameters
    for key, value in options.items():
        if (
            key in parameters
            and parameters[key].annotation in (bool, bool | None)
            and type(value) is not bool
        ):
            with at(key):
                raise ValueError(f"This must be true or false, not {value!r}.")
    try:
        yield
    except ValueError as error:
        mentioned = [
            key
            for key, value in options.items()
            if re.search(rf"\b{key}(=| must)", str(error))
            or any(
                repr(item) in str(error) for item in listed(value if isinstance(value, str | list) else None)
            )
        ]
        with at(*mentioned[:1]):
            raise
