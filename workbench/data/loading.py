"""`load`: one way in for names, files and DataFrames."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from workbench.common.files import StrPath, bundled
from workbench.data import by_name as named
from workbench.data import catalogue
from workbench.data.arff.reader import read_arff
from workbench.data.arff.rows import open_arff
from workbench.data.dataset import Dataset
from workbench.data.labels import MEANINGS, Labels, declared_labels, find_xml, hint, listed
from workbench.data.opening import DataError, unpacked_name
from workbench.data.schema import Schema
from workbench.data.tables.columns import TextColumn
from workbench.data.tables.csv_reader import read_csv
from workbench.data.tables.reader import TableOptions, frame_table, read_table

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")


class MissingFile(DataError, FileNotFoundError):
    """Neither a known name nor an existing file."""


def load(
    source: StrPath | pd.DataFrame | Dataset,
    split: str | None = None,
    labels: Labels | None = None,
    *,
    like: Dataset | Schema | None = None,
    name: str | None = None,
    ids: str | Sequence[str] = (),
    nominal: str | Sequence[str] = (),
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    tag_separator: str | None = None,
    progress: bool = True,
) -> Dataset:
    """Load a multi-label dataset.

    Parameters
    ----------
    source : str, path or DataFrame
        A name from `list_datasets`, or an ARFF, CSV or TSV file, which may be packed with gzip or bzip2.
    split : {"train", "test"}, optional
        One side of the standard split. For `mine.arff`, that is `mine-train.arff` or `mine-test.arff`.
    labels : list of str, int or str, optional
        The label columns by name, or counted as by MEKA's `-C`: 3 for the first three, -3 for the last
        three. In a table, a single column may hold delimited tags. An ARFF file needs none if it has a
        Mulan XML beside it or `-C` in its relation name.
    like : Dataset or Schema, optional
        For a test file: the training data, or a model's `schema_`. Features, categories and labels are put
        in its order. If the file has no label columns, all labels are missing.
    name : str, optional
        What tables and figures call the dataset, if not by the name of its file.
    ids, nominal : list of str
        Columns of a table that identify the rows, and columns that hold categories although they look like
        numbers, such as postcodes.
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
    schema = Schema.of(like) if isinstance(like, Dataset) else like
    options = TableOptions(ids, nominal, separator, decimal, tag_separator)
    if isinstance(source, pd.DataFrame | Dataset) and split:
        raise ValueError("Data that is in memory already has no standard split.")
    if isinstance(source, pd.DataFrame):
        data = read_table(frame_table(source), labels, options, schema)
    elif isinstance(source, Dataset):
        _refuse(options, "a Dataset")
        if labels is not None:
            raise ValueError("A Dataset has its labels already. To choose others, load its to_frame().")
        data = source
    elif isinstance(source, str) and source.lower() in named.names():
        _refuse(options, repr(source))
        data = named.load_named(source.lower(), split, labels, progress)
    else:
        data = _read_file(_existing(source, split), labels, options, schema, progress)
    data = (
        data if schema is None else _aligned(data, schema, source if isinstance(source, str | Path) else None)
    )
    return data if name is None else replace(data, name=name)


def list_columns(path: StrPath, separator: str | None = None) -> pd.DataFrame:
    """Describe a file's columns, so that labels can be chosen among them.

    The table has a row per column, indexed by name. `binary` says whether the column can be a label by
    itself, and `label` whether the file declares it one. Of an ARFF file only the header is read, so there
    every numeric attribute counts as not binary unless it is a declared label.
    """
    file = _existing(path, None)
    declared: set[int] = set()
    if _is_table(file):
        table = read_csv(file, separator)
        names = table.names
        values: list[Sequence[str]] = [TextColumn(table, i).present for i in range(len(names))]
    else:
        with open_arff(file) as reader:
            names = [attribute.name for attribute in reader.header.attributes]
            values = [attribute.values for attribute in reader.header.attributes]
            declared = set(declared_labels(file, reader.header.relation, names) or ())
    rows = [
        (i in declared or (bool(words) and all(word.lower() in MEANINGS for word in words)), i in declared)
        for i, words in enumerate(values)
    ]
    columns = pd.DataFrame(rows, pd.Index(names, name="name"), ["binary", "label"])
    return columns.drop(index="", errors="ignore") if _is_table(file) else columns


def source_files(source: str, split: str | None) -> list[Path]:
    """Return the files that `load` reads for a name or a path, so that no command writes over them."""
    if (name := source.lower()) in named.names():
        return [
            *bundled("datasets").iterdir(),
            *(catalogue.places(name) if name in catalogue.entries() else ()),
        ]
    path = _existing(source, split)
    return [path, *filter(None, [not _is_table(path) and find_xml(path)])]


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


def _is_table(path: Path) -> bool:
    suffix = unpacked_name(path).suffix.lower()
    if suffix != ".arff" and suffix not in _TABLE_SUFFIXES:
        raise DataError("only .arff, .csv and .tsv files can be read. Save it as one of these.", path)
    return suffix != ".arff"


def _refuse(options: TableOptions, source: object) -> None:
    if given := [option for option, value in vars(options).items() if value]:
        raise ValueError(f"{given[0]}= applies to CSV files and DataFrames, not to {source}.")


def _read_file(
    path: Path, labels: Labels | None, options: TableOptions, like: Schema | None, progress: bool
) -> Dataset:
    if not _is_table(path):
        _refuse(options, path)
        return read_arff(path, labels, progress, like)
    expected = listed(labels) or (like.feature_names if like else [])
    table = read_csv(path, options.separator, expected, progress)
    return replace(read_table(table, labels, options, like), name=unpacked_name(path).stem)


def _aligned(data: Dataset, like: Schema, source: object) -> Dataset:
    """Put everything in the order of the training data. New categories follow the known ones."""
    try:
        made_up = not like.named and set(data.label_names).isdisjoint(like.label_names)
        if made_up and data.n_labels == len(like.label_names):
            Y = data.Y  # a model fitted on arrays knows only positions
        elif data.n_labels:
            Y = like.align_labels(data.Y, data.label_names)
        else:
            Y = np.full((data.n_examples, len(like.label_names)), np.nan)
        data = replace(data, Y=Y, label_names=list(like.label_names))
        if not like.named:
            return data
        own = dict(zip(data.feature_names, data.categories, strict=True))
        categories = [
            known and tuple(dict.fromkeys([*known, *_new_values(known, own.get(feature) or ())]))
            for feature, known in zip(like.feature_names, like.categories, strict=True)
        ]
        X = replace(like, categories=categories).encode(data)
    except ValueError as error:
        raise DataError(str(error), source) from None
    return replace(data, X=X, feature_names=list(like.feature_names), categories=categories)


def _new_values(known: tuple[str, ...], given: tuple[str, ...]) -> list[str]:
    """Return the categories that the schema would not match, not even as 1 matches 1.0."""
    if known == given or not given:
        return []
    probe = Dataset(np.arange(len(given), dtype=float)[:, None], np.empty(0), ["x"], [], [given], np.empty(0))
    codes = np.asarray(Schema(["x"], [known], []).encode(probe))[:, 0]
    return [value for value, code in zip(given, codes, strict=True) if code < 0]
