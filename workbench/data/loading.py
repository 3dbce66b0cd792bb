"""`load`: one way in for names, files and DataFrames."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from workbench.common.files import StrPath, bundled
from workbench.data import catalogue
from workbench.data.arff.hierarchy import Edge, edges_of, hierarchy_of
from workbench.data.arff.label_file import declared_labels, find_xml, read_xml
from workbench.data.arff.reader import read_arff
from workbench.data.arff.rows import open_arff
from workbench.data.dataset import Dataset
from workbench.data.labels import MEANINGS, Labels, hint, label_file, label_positions, listed
from workbench.data.matrix_files.libsvm import looks_like_libsvm, read_libsvm
from workbench.data.matrix_files.matlab import read_matlab
from workbench.data.named import names as named
from workbench.data.opening import DataError, unpacked_name
from workbench.data.provenance import remember
from workbench.data.schema import Schema
from workbench.data.tables import roles
from workbench.data.tables.cells import MANY, Cells, Values
from workbench.data.tables.columns import Column, column_names
from workbench.data.tables.reader import TABLE_SUFFIXES, TableOptions, binary_columns, read_table
from workbench.data.tables.words import with_words


class MissingFile(DataError, FileNotFoundError):
    """Neither a known name nor an existing file."""


def load(
    source: StrPath | pd.DataFrame | Dataset,
    split: str | None = None,
    labels: Labels | Path | pd.DataFrame | None = None,
    *,
    like: Any = None,
    name: str | None = None,
    ids: str | Sequence[str] = (),
    features: str | Sequence[str] = (),
    nominal: str | Sequence[str] = (),
    text: str | Sequence[str] = (),
    header: bool | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    day_first: bool | None = None,
    tag_separator: str | None = None,
    progress: bool = True,
) -> Dataset:
    """Load a multi-label dataset.

    Parameters
    ----------
    source : str, path or DataFrame
        A name from `list_datasets`, or an ARFF, CSV, TSV, Excel, Parquet, MATLAB or LIBSVM file. Text files
        may be packed with gzip or bzip2.
    split : {"train", "test"}, optional
        One side of the standard split. For `mine.arff`, that is `mine-train.arff` or `mine-test.arff`.
    labels : list of str, int, str, path or DataFrame, optional
        The label columns by name, or counted as by MEKA's `-C`: 3 for the first three, -3 for the last
        three. In a table, a single column may hold tags or 0/1 vectors, or the labels may be a second table.
        It may also be the path of a Mulan XML. An ARFF file needs none if such an XML beside it fits, or it
        has `-C` in its relation name. In a MATLAB file, `labels` and `features` may name the two matrices.
    like : Dataset, Schema or fitted model, optional
        For a test file. Its columns are read as in training, and put in the same order. If it has no label
        columns, all labels are missing. Given a model, columns that no rule uses may be absent or faulty.
    name : str, optional
        What tables and figures call the dataset, if not by the name of its file.
    ids, features, nominal, text : list of str
        Overrule what `Dataset.columns` shows: columns that identify the rows, that are features although they
        look like identifiers, that hold categories (such as postcodes), and that hold free text.
    header : bool, optional
        Whether a table has a header. Without one, its columns are called x0, x1 and so on.
    sheet : str, optional
        The sheet of a workbook, if several could hold the data.
    day_first : bool, optional
        Whether 03/04/2024 is in April, if no other date shows it.
    separator, decimal, tag_separator : str, optional
        The marks between a table's cells, before its decimals, and between tags. Give one when an error
        says that it is ambiguous.
    progress : bool, default=True
        Whether downloads and long reads show a bar.

    Raises
    ------
    ValueError
        For a fault in the data. The message names the file, the line and the attribute.

    Examples
    --------
    >>> load("yeast", split="test")
    <Dataset 'yeast-test': 917 examples, 103 features, 14 labels>
    """
    if split not in (None, "train", "test"):
        raise ValueError(f"split must be 'train', 'test' or None, not {split!r}.")
    called_with = {"split": split, "labels": labels, "like": like}
    schema, needed = _training_schema(like)
    options = TableOptions(
        ids, features, nominal, text, header, sheet, separator, decimal, day_first, tag_separator
    )
    if isinstance(source, pd.DataFrame | Dataset) and split:
        raise ValueError("Data that is in memory already has no standard split.")
    edges: Sequence[Edge] = edges_of(like.hierarchy) if isinstance(like, Dataset) else ()
    if xml := label_file(labels, source, [".xml"]):
        in_xml = read_xml(xml)
        labels, edges = in_xml.names, in_xml.edges
    if isinstance(source, pd.DataFrame):
        data = read_table(source, labels, options, schema, progress, needed)
    elif isinstance(source, Dataset):
        _refuse(options, "a Dataset")
        if labels is not None:
            raise ValueError("A Dataset has its labels already. To choose others, load its to_frame().")
        data = source
    elif isinstance(source, str) and source.lower() in named.names():
        _refuse(options, repr(source))
        data = named.load_named(source.lower(), split, cast(Labels | None, labels), progress)
    else:
        data = _read_file(source, split, labels, options, schema, progress, needed)
    if schema:
        data = _aligned(data, schema, needed, source if isinstance(source, str | Path) else None)
    if edges or data.hierarchy:
        data = replace(data, hierarchy=hierarchy_of(edges or edges_of(data.hierarchy), data.label_names))
    data = data if name is None else replace(data, name=name)
    if not isinstance(source, pd.DataFrame | Dataset) and not isinstance(labels, pd.DataFrame):
        remember(data, source, called_with | {option: getattr(options, option) for option in options.given()})
    return data


def list_columns(
    path: StrPath, separator: str | None = None, *, header: bool | None = None, sheet: str | None = None
) -> pd.DataFrame:
    """Describe a file's columns, so that labels can be chosen among them.

    The table has a row per column, indexed by name. `binary` says whether the column can be a label by
    itself, and `label` whether the file declares it one. Of an ARFF file only the header is read, so there
    every numeric attribute counts as not binary unless it is a declared label.
    """
    file = _existing(path, None)
    match format_of(file):
        case "table":
            binary, declared = binary_columns(file, separator, header, sheet), set()
        case "ARFF":
            with open_arff(file) as reader:
                found = declared_labels(file, reader.header)
            attributes, declared = reader.header.attributes, set(found.names if found else ())
            binary = {
                a.name: bool(a.values) and all(v.lower() in MEANINGS for v in a.values) for a in attributes
            }
        case _:
            data = load(file)
            binary, declared = dict.fromkeys(data.columns.index, False), set(data.label_names)
    rows = [(is_binary or name in declared, name in declared) for name, is_binary in binary.items()]
    return pd.DataFrame(rows, pd.Index(binary, name="name"), ["binary", "label"])


def source_files(source: str, split: str | None, labels: object = None) -> list[Path]:
    """Return the files that `load` reads for a name or a path, so that no command writes over them."""
    files = [label_file(labels, source, [".xml", *TABLE_SUFFIXES])]
    if (name := source.lower()) in named.names():
        files += [
            *bundled("datasets").iterdir(),
            *(catalogue.places(name) if name in catalogue.entries() else ()),
        ]
    else:
        files.append(path := _existing(source, split))
        if format_of(path) == "ARFF":
            files.append(find_xml(path))
            with suppress(DataError), open_arff(path, progress=False) as reader:  # `load` reports faults
                found = declared_labels(path, reader.header)
                files.append(found.xml if found else None)
    return list(filter(None, files))


def _existing(source: StrPath, split: str | None) -> Path:
    path = Path(source).expanduser()
    if split:
        stem = re.escape(unpacked_name(path).stem)
        pattern = re.compile(
            rf"{stem}[-_.]{split}(ing)?{re.escape(unpacked_name(path).suffix)}", re.IGNORECASE
        )
        for other in sorted(path.parent.glob("*")):
            if pattern.fullmatch(unpacked_name(other).name):
                return other
        if path.is_file() and path.suffix.lower() == ".mat":
            return path  # it may hold both sides
        plain = unpacked_name(path)
        raise DataError(f"there is no {plain.stem}-{split}{plain.suffix} beside it.", path)
    if path.is_file():
        return path
    if path.is_dir():
        raise DataError("this is a folder. Name an ARFF or CSV file.", path)
    if path.suffix or len(path.parts) > 1:
        raise MissingFile("there is no such file.", path)
    raise MissingFile(
        f"No dataset or file is named {str(source)!r}.{hint(str(source), named.names())} "
        "`workbench datasets` lists the names."
    )


def format_of(path: Path) -> Literal["table", "ARFF", "MATLAB", "LIBSVM"]:
    suffix = unpacked_name(path).suffix.lower()
    if suffix == ".arff":
        return "ARFF"
    if suffix == ".mat":
        return "MATLAB"
    if suffix == ".txt" or suffix not in TABLE_SUFFIXES:
        if looks_like_libsvm(path):
            return "LIBSVM"
        if suffix != ".txt":
            raise DataError(
                "only .arff, .csv, .tsv, .xlsx, .parquet, .mat and LIBSVM files can be read. "
                "Save it as one of these.",
                path,
            )
    return "table"


def _refuse(options: TableOptions, source: object) -> None:
    if given := options.given():
        raise ValueError(f"{given[0]}= applies to CSV files and other tables, not to {source}.")


def _training_schema(like: Any) -> tuple[Schema | None, Iterable[int] | None]:
    """Return the schema, and the features that a test file must have if that is not all of them."""
    if like is None or isinstance(like, Schema):
        return like, None
    if isinstance(like, Dataset):
        return Schema.of(like), None
    if not hasattr(like, "schema_"):
        raise ValueError("like= takes the training Dataset, or a fitted model of this package.")
    return like.schema_, like.needed_features()


def _read_file(
    source: StrPath,
    split: str | None,
    labels: Any,
    options: TableOptions,
    like: Schema | None,
    progress: bool,
    needed: Iterable[int] | None,
) -> Dataset:
    path = _existing(source, split)
    if (form := format_of(path)) == "table":
        return read_table(path, labels, options, like, progress, needed)
    _refuse(replace(options, ids=(), features=(), text=()), f"the {form} file {path}")
    if form == "ARFF":
        data = read_arff(path, labels, progress, like)
    elif form == "MATLAB":
        inner_split = split if path == Path(source).expanduser() else None
        data = read_matlab(path, labels, listed(options.features), inner_split, like)
        options = replace(options, features=())
    elif labels is None:
        data = read_libsvm(path, progress, like)
    else:
        raise DataError("each row of a LIBSVM file starts with its labels, so leave labels= out.", path)
    return _with_roles(data, options, like, path)


def _with_roles(data: Dataset, options: TableOptions, like: Schema | None, path: Path) -> Dataset:
    """Overrule the types that a file declares: as asked, and for a column that plainly numbers the rows."""
    ids, texts, kept = listed(options.ids), listed(options.text), listed(options.features)
    label_positions([*ids, *texts, *kept], [*data.feature_names, *data.ids], path)
    reasons = dict.fromkeys(ids, "listed in ids=")
    for name in data.feature_names if not like and data.n_examples >= MANY else ():
        if "id" in name.lower() and roles.name_evidence(name) == 3 and name not in [*kept, *texts]:
            cells = Cells.of(pd.DataFrame({name: data.source_column(name)}))
            if cells.frame[name].is_unique and roles.identifier_by_name(cells, name):
                reasons.setdefault(name, "named like an identifier, and no value repeats")
    if reasons:
        cells = Cells.of(pd.DataFrame({name: data.source_column(name) for name in reasons}))
        data = replace(
            data.with_features([at for at, name in enumerate(data.feature_names) if name not in reasons]),
            ids=data.ids | {name: Values(cells, name).texts() for name in reasons},
            decisions=(*data.decisions, *(Column(name, "id", "text", reasons[name]) for name in reasons)),
        )
    return with_words(data, texts)


def _aligned(data: Dataset, like: Schema, needed: Iterable[int] | None, source: object) -> Dataset:
    """Put everything in the order of the training data. New categories follow the known ones."""
    try:
        is_made_up = like.label_names == column_names(range(data.n_labels), "y")
        if is_made_up and set(data.label_names).isdisjoint(like.label_names):
            Y = data.Y  # a model fitted on an array of labels knows only their positions
        elif data.n_labels:
            Y = like.align_labels(data.Y, data.label_names)
        else:
            Y = np.full((data.n_examples, len(like.label_names)), np.nan)
        data = replace(data, Y=Y, label_names=list(like.label_names))
        if not like.named:
            return data
        like = like.with_categories_of(data)
        X = like.encode(data, needed=needed)
    except ValueError as error:
        raise DataError(str(error), source) from None
    # Categories and dates that the test file could not declare are what they were in training.
    types = {name: column.type for name, column in like.inputs.items() if column.role == "feature"}
    decisions = tuple(
        replace(c, type=types.get(c.name, c.type)) if c.role == "feature" else c for c in data.decisions
    )
    return replace(
        data,
        X=X,
        feature_names=list(like.feature_names),
        categories=list(like.categories),
        decisions=decisions,
    )
