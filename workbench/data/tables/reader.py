"""A Dataset from a table: first its cells, and then a role and a type for each column."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from workbench.common.listing import counted, listing
from workbench.data.dataset import Dataset
from workbench.data.labels import HOW_TO_NAME, Labels, label_file, label_positions, listed
from workbench.data.matrices import labels_with_gaps
from workbench.data.opening import DataError, TextFile, unpacked_name
from workbench.data.schema import Schema, is_reordered
from workbench.data.tables import roles
from workbench.data.tables.binary_readers import read_parquet, read_workbook
from workbench.data.tables.cells import Cells, Values, loosely
from workbench.data.tables.columns import column_names
from workbench.data.tables.csv_reader import Request, read_csv
from workbench.data.tables.features import Choices, read_features
from workbench.data.tables.labels import LabelFields, Trained, meaning, table_labels
from workbench.data.tables.layout import (
    named_columns,
    without_footnotes,
    without_repeated_headers,
    without_totals,
)

_BINARY_READERS = {
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
    ".parquet": read_parquet,
    ".pq": read_parquet,
}
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *_BINARY_READERS)
_UNNAMED = "index"  # what the first column is called if it has no name

Source: TypeAlias = Path | pd.DataFrame


@dataclass(frozen=True)
class TableOptions:
    """The options of `load` that concern tables."""

    ids: str | Sequence[str] = ()
    features: str | Sequence[str] = ()
    nominal: str | Sequence[str] = ()
    text: str | Sequence[str] = ()
    header: bool | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    tag_separator: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        for option in "header", "day_first":
            if not isinstance(value := getattr(self, option), bool | None):
                raise ValueError(f"{option} must be True or False, not {value!r}.")

    def given(self) -> list[str]:
        return [option for option, value in vars(self).items() if value or value is False]

    def column_lists(self) -> dict[str, list[str]]:
        return {option: listed(getattr(self, option)) for option in ("ids", "features", "nominal", "text")}


def read_table(
    source: Source,
    labels: Labels | Source | None,
    options: TableOptions,
    like: Schema | None,
    progress: bool,
    needed: Iterable[int] | None = None,
) -> Dataset:
    label_table = labels if isinstance(labels, pd.DataFrame) else label_file(labels, source, TABLE_SUFFIXES)
    chosen: Labels | None = [] if label_table is not None else labels  # type: ignore[assignment]
    lists = options.column_lists()
    asked = [*listed(chosen), *(name for names in lists.values() for name in names)]
    trained = like.inputs if like and like.named else {}

    def as_written(names: list[str]) -> Iterable[int]:
        """All but numeric features are best read as they were written."""
        count = chosen if isinstance(chosen, int) else 0
        wanted = set(map(loosely, asked)) - set(map(loosely, lists["features"]))
        numeric = {loosely(name) for name, c in trained.items() if (c.role, c.type) == ("feature", "number")}
        first = 0 if names[0] else 1  # an unnamed index does not count
        counted_labels = range(first, first + count) if count > 0 else range(len(names) + count, len(names))
        for at, name in enumerate(names):
            is_other = loosely(name) not in numeric if trained else not name or roles.name_evidence(name) > 1
            if at in counted_labels or is_other or loosely(name) in wanted:
                yield at

    expected = listed(chosen) or [name for name, column in trained.items() if column.role == "feature"]
    request = Request(expected, as_written, options.header, options.separator, options.decimal, options.sheet)
    cells = _cells(source, request, progress)
    cells = cells.respelled([*asked, *trained, *(c.name for c in like.label_columns)] if like else asked)
    label_names = _label_columns(cells, chosen, like)
    cells, index = _with_named_index(cells)
    choices = _choices(cells, options, label_names, index, like)
    choices = replace(choices, unused=like.unused_columns(needed)) if like and like.named else choices
    known = Trained()
    if like and like.label_names != column_names(range(len(like.label_names)), "y"):
        known = Trained(like.label_names, {column.name: column for column in like.label_columns})
    if label_table is None:
        found = table_labels(cells, label_names, options.tag_separator, known)
    else:
        everything = replace(request, expected=(), as_written=lambda names: range(len(names)), sheet=None)
        other, _ = _with_named_index(_cells(label_table, replace(everything, separator=None), progress))
        found, keys = _joined_labels(cells, other.respelled(cells.names), options.tag_separator, known)
        choices = replace(choices, ids=[*choices.ids, *keys])
    taken = set(label_names)
    features = read_features(cells, [name for name in cells.names if name not in taken], choices)
    order = {name: at for at, name in enumerate(cells.names)}
    decisions = sorted([*features.decisions, *found.decisions], key=lambda c: order.get(c.name, len(order)))
    X = features.X
    if isinstance(X, np.ndarray):  # it must not share memory with the user's DataFrame
        X = np.array(X, dtype=float, order="C", copy=None if X.flags.owndata else True)
    fields: dict[str, Any] = vars(features) | {"X": X, "decisions": tuple(decisions)}
    fields["index"] = source.index[cells.rows] if isinstance(source, pd.DataFrame) else None
    name = "data" if isinstance(source, pd.DataFrame) else unpacked_name(source).stem
    return Dataset(**fields, Y=found.Y, label_names=found.names, weights=np.ones(len(found.Y)), name=name)


def binary_columns(
    path: Path, separator: str | None, header: bool | None, sheet: str | None
) -> dict[str, bool]:
    """Say of each named column whether it can be a label by itself."""
    cells = _cells(path, Request(header=header, separator=separator, sheet=sheet), progress=False)
    present = {name: Values(cells, name).present for name in cells.names if name}
    return {
        name: bool(words) and all(meaning(w) is not None for w in words) for name, words in present.items()
    }


def _cells(source: Source, request: Request, progress: bool) -> Cells:
    cells = without_repeated_headers(named_columns(raw_cells(source, request, progress)))
    return without_totals(without_footnotes(cells))


def raw_cells(source: Source, request: Request, progress: bool) -> Cells:
    """Return all that stands below the header, in any format of table."""
    if isinstance(source, pd.DataFrame):
        if source.empty:
            raise ValueError("The DataFrame is empty.")
        cells = Cells.of(source)
    elif reader := _BINARY_READERS.get(source.suffix.lower()):
        cells = reader(source, request)
    elif unpacked_name(source).suffix.lower() in _BINARY_READERS:
        raise DataError("this format is packed already. Unpack the file first.", source)
    else:
        cells = read_csv(TextFile.survey(source, progress), request)
    return cells


def _with_named_index(cells: Cells) -> tuple[Cells, list[str]]:
    if cells.names[0]:
        return cells, []
    name = _UNNAMED if _UNNAMED not in cells.names else "Unnamed: 0"
    return replace(cells, names=[name, *cells.names[1:]]), [name]


def _label_columns(cells: Cells, labels: Labels | None, like: Schema | None) -> list[str]:
    names = list(filter(None, cells.names))  # the index that pandas or R wrote does not count
    if len(names) == 1 and cells.separator and labels and like is None:
        raise DataError(
            "the table has a single column. If spaces or another mark separate its cells, pass separator=.",
            cells.source,
        )
    if labels is None and like is None:
        columns = listing(map(repr, names), 20)
        raise DataError(f"which of the columns ({columns}) are labels? {HOW_TO_NAME}", cells.source)
    if labels is None and like:
        labels = [column.name for column in like.label_columns]
        if set(labels).isdisjoint(names):  # the tags of the training data may have a column each here
            labels = like.label_names if set(like.label_names) <= set(names) - set(like.inputs) else []
    return [names[at] for at in label_positions(labels or [], names, cells.source)]


def _choices(
    cells: Cells, options: TableOptions, labels: list[str], index: list[str], like: Schema | None
) -> Choices:
    lists = options.column_lists()
    listed_in = dict.fromkeys(labels, "labels")
    for option, names in lists.items():
        label_positions(names, cells.names, cells.source)
        for name in names:
            if listed_in.setdefault(name, option) not in (option, "features"):
                raise DataError(
                    f"column {name!r} is listed in {listed_in[name]}= and in {option}=.", cells.source
                )
    base = like.choices if like and like.named else Choices()
    chosen: dict[str, Any] = {option: set(names) for option, names in lists.items()}
    return replace(base, **chosen, index=set(index), decimal=options.decimal, day_first=options.day_first)


def _joined_labels(
    cells: Cells, other: Cells, separator: str | None, known: Trained
) -> tuple[LabelFields, list[str]]:
    """Match the rows of a second table by a column of identifiers, or else by position."""
    ids = [name for name in other.names if name in cells.names or _identifies(other, name)]
    names = [name for name in other.names if name not in ids]
    if not names:
        raise DataError(f"no column is left for labels beside {listing(map(repr, ids))}.", other.source)
    found = table_labels(other, names, separator, known)
    if not (pair := _key_columns(cells, other, ids)):
        if len(found.Y) != len(cells.rows):
            raise DataError(
                f"there are {counted(len(found.Y), 'row')} of labels for {len(cells.rows):,} examples, and "
                "no shared column of identifiers to match them by.",
                other.source,
            )
        _check_same_order(cells, other, ids)
        return found, []
    keys, other_keys = Values(cells, pair[0]), Values(other, pair[1])
    if np.array_equal(keys.texts(), other_keys.texts()):
        return found, [pair[0]]
    Y = pd.DataFrame(found.Y, other_keys.texts())
    if not Y.index.is_unique and found.decisions[0].type != "tags":  # tags may come a row each
        raise other_keys.fault(
            Y.index[Y.index.duplicated()][0] or "", "is repeated, so its labels are unclear."
        )
    Y = Y.groupby(level=0).max()
    if not (has_labels := pd.Index(keys.texts()).isin(Y.index)).any():
        raise keys.fault(keys.words[0], f"is not in {other.source}, and nor is any other. Write them alike.")
    if not has_labels.all():
        lacking = counted(int((~has_labels).sum()), "example")
        warnings.warn(f"{other.source} has no row for {lacking}, whose labels are missing.", stacklevel=2)
    values = Y.reindex(keys.texts()).to_numpy(float)
    return replace(found, Y=labels_with_gaps(values == 1, np.isnan(values))), [pair[0]]


def _check_same_order(cells: Cells, other: Cells, ids: list[str]) -> None:
    """Rows are matched by position only if nothing says that the tables may be sorted differently."""
    if is_reordered(cells.frame.index, other.frame.index):
        raise ValueError(
            "The table and its labels have the same index in different orders. Pass labels.loc[table.index] "
            "to match rows by index, or reset both indexes to match them by position."
        )
    theirs = [name for name in ids if name != _UNNAMED]
    ours = [name for name in cells.names if theirs and name != _UNNAMED and _identifies(cells, name)]
    if any(len(Values(cells, name).present) == len(cells.rows) for name in ours):
        raise DataError(
            f"the values of {listing(map(repr, theirs))} are not those of {listing(map(repr, ours))} in "
            f"{cells.source}. Write them alike, or delete them here to match the rows by position.",
            other.source,
        )


def _identifies(cells: Cells, name: str) -> bool:
    """The last column is never taken for an identifier, since lists of tags may not repeat either."""
    if name == cells.names[-1]:
        return name.lower() == "id"
    return name == _UNNAMED or bool(
        roles.identifier_by_name(cells, name) or roles.identifier_by_values(Values(cells, name))
    )


def _key_columns(cells: Cells, other: Cells, ids: list[str]) -> tuple[str, str] | None:
    """Return the columns that tell the rows apart best: of one name, or else with shared values."""
    if shared := [name for name in ids if name in cells.names]:
        name = max(shared, key=lambda name: (name != _UNNAMED, len(Values(other, name).present)))
        return name, name
    for own in cells.names if ids else ():
        if cells.columns[own].dtype.kind != "O" and not _identifies(cells, own):
            continue
        values = set(Values(cells, own).present)
        for name in ids:
            if len(values & set(Values(other, name).present)) > len(cells.rows) / 2:
                return own, name
    return None
