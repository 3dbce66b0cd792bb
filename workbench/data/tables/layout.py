"""Where the examples stand in a sheet: below titles, a header and units, and above totals."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from workbench.data.opening import DataError
from workbench.data.tables.cells import Cells, Values, as_text, loosely
from workbench.data.tables.columns import column_names
from workbench.data.tables.labels import meaning
from workbench.data.tables.notation import decimal_marks, is_date, is_number, is_placeholder, numbers

TOP_ROWS = 100  # the header must be among them
_TOTAL = re.compile(
    r"((sub|grand) ?)?(totals?|sum|summe|gesamt|mean|average|avg|median)\b[ \w()]{0,12}:?", re.IGNORECASE
)
# These may be names or categories too, and so count only just below a total.
_STATISTIC = re.compile(
    r"(min|max)(imum|\.)?|count|n|sd|st(d|andard)?\.? ?(dev(iation)?)?|variance|%", re.IGNORECASE
)
_FOOTNOTE = re.compile(r"\w+( \w+){0,2} ?: |[*†]")


@dataclass(frozen=True)
class Layout:
    """The names of the columns, and the position among the top rows of the first example."""

    names: list[str]
    first: int


def find_layout(
    top: Sequence[Sequence[str]], expected: Collection[str], header: bool | None, where: Callable[[int], str]
) -> Layout:
    """Find the header among the first rows that are not empty: by the `expected` names, or by its width."""
    rows = [[unicodedata.normalize("NFC", cell.strip()) for cell in row] for row in top]
    widths = [max(at for at, cell in enumerate(row) if cell) + 1 for row in rows]
    if header is False:
        return Layout(column_names(range(max(widths)), "x"), 0)
    filled = [sum(map(bool, row)) + (not row[0]) for row in rows]  # pandas leaves its index unnamed
    wanted = set(map(loosely, expected))
    wide = (at for at in range(len(rows)) if wanted and 2 * filled[at] > max(filled))
    at = next((at for at in wide if wanted <= set(map(loosely, rows[at][: widths[at]]))), None)
    if at is None:
        usual = int(np.median(filled))
        at = next(at for at, count in enumerate(filled) if count >= usual)
        others = [row for row in rows[at + 1 :] if row != rows[at]]  # joined files repeat their header
        kind = "header" if header else _row_kind(rows[at], others)
        if kind == "example" and at == 0:
            return Layout(column_names(range(max(widths)), "x"), 0)
        if kind != "header":
            raise DataError(
                "this row seems to hold values. Pass header=False if the table has no header, header=True if "
                "this is it, or separator= if the cells are not split rightly.",
                where(at),
            )
    has_units = at + 2 < len(rows) and _holds_units(rows[at + 1], rows[at + 2 :])
    if has_units:
        warnings.warn(f"{where(at + 1)}: left out this row, which holds units.", stacklevel=2)
    return Layout(rows[at][: widths[at]], at + 1 + has_units)


def _columns_below(row: Sequence[str], below: Sequence[Sequence[str]]) -> list[tuple[str, set[str]]]:
    """Pair each cell of a row with the filled cells under it."""
    under = ({other[at] for other in below[:30] if at < len(other)} for at in range(len(row)))
    return [
        (cell, {w for w in words if not is_placeholder(w)}) for cell, words in zip(row, under, strict=True)
    ]


def _is_value(word: str) -> bool:
    return is_number(word) or is_date(word) or (len(word) > 1 and meaning(word) is not None)


def _row_kind(row: Sequence[str], below: Sequence[Sequence[str]]) -> Literal["header", "example", "unclear"]:
    """Tell whether a row names the columns, by how much it is like the rows below."""
    if [cell for cell in row if cell] == list(map(str, range(sum(map(bool, row))))):
        return "header"  # that of a DataFrame without names
    columns = [(cell, words) for cell, words in _columns_below(row, below) if not is_placeholder(cell)]
    if any(words and not _is_value(cell) and all(map(_is_value, words)) for cell, words in columns):
        return "header"
    values = [cell for cell, _ in columns if _is_value(cell)]
    has_date_beside_words = 0 < len(values) < len(columns) and is_date(values[0])
    if len(set(values)) < len(values) or has_date_beside_words:
        return "example"  # names do not repeat
    recurs = [bool(_items([cell]) & _items(words)) for cell, words in columns]
    is_sentence = any(len(cell.split()) > 3 or re.fullmatch(r"-?\d+[.,]\d+", cell) for cell, _ in columns)
    if any(recurs) and (is_sentence or sum(recurs) > 1):
        return "example"
    is_unclear = values or any(recurs) or any(len(cell.split()) > 6 for cell, _ in columns)
    return "unclear" if is_unclear else "header"


def _items(cells: Collection[str]) -> set[str]:
    return {item.strip(" '\"[]") for cell in cells for item in re.split("[,;|]", cell)} - {""}


def _holds_units(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether words stand above the numbers, and nothing but blanks or brackets above the rest."""
    if any(map(is_number, row)):
        return False
    columns = [(cell, words) for cell, words in _columns_below(row, below) if not is_placeholder(cell)]
    units = [cell for cell, words in columns if words and all(map(_is_value, words))]
    others = [cell for cell, words in columns if not words or not all(map(_is_value, words))]
    are_remarks = all(re.fullmatch(r"[(\[].*[)\]]|units?:?", cell, re.IGNORECASE) for cell in others)
    has_dashes = not columns and "-" in row  # quantities without a unit
    return (
        (bool(units) or has_dashes)
        and are_remarks
        and not any(_is_value(cell) or cell[0] == "#" for cell in units)
    )


def named_columns(cells: Cells) -> Cells:
    """Drop the empty columns that have no name. The first may lack one, as an index that pandas saved."""
    used = [at for at, name in enumerate(cells.names) if name or cells.frame.iloc[:, at].notna().any()]
    names = [cells.names[at] for at in used]
    if "" in names[1:]:
        raise DataError(f"the column after {names[names.index('', 1) - 1]!r} has no name.", cells.source)
    return cells if names == cells.names else replace(cells, frame=cells.frame.iloc[:, used], names=names)


def without_repeated_headers(cells: Cells) -> Cells:
    """Leave out, with a warning, the headers that remain where files were joined."""
    columns = cells.columns
    if len(columns) < 2 or any(column.dtype.kind != "O" for column in columns.values()):
        return cells
    last = Values(cells, cells.names[-1])
    rows = np.flatnonzero((last.words == last.name)[last.codes]).tolist()
    headers = [row for row in rows if list(map(as_text, cells.frame.iloc[row])) == cells.names]
    if headers:
        warnings.warn(f"{cells.where(headers[0])}: left out each row that repeats the header.", stacklevel=2)
    return cells.without(np.isin(np.arange(len(cells.rows)), headers))


def without_footnotes(cells: Cells) -> Cells:
    """Leave out, with a warning, last rows that hold nothing but a remark such as "Source: our survey"."""
    end = len(cells.rows)
    while end > 2 and _is_footnote(cells.frame.iloc[end - 1]):
        end -= 1
    # Beside marks or tags, a text alone is an example. So other columns must have no gap above.
    if end == len(cells.rows) or (cells.frame[:end].notna().all() & cells.frame[end:].isna().all()).sum() < 2:
        return cells
    warnings.warn(f"{cells.where(end)}: left out the footnotes from here on.", stacklevel=2)
    return cells.without(np.arange(len(cells.rows)) >= end)


def _is_footnote(row: pd.Series) -> bool:
    filled = list(filter(None, map(as_text, row)))
    return len(filled) == 1 and bool(_FOOTNOTE.match(filled[0][:60]))


def without_totals(cells: Cells) -> Cells:
    """Leave out, with a warning, rows that are called totals and a last row that adds up the others."""
    written = [name for name, column in cells.columns.items() if column.dtype.kind == "O"]
    suspects = {len(cells.rows) - 1}
    if cells.names[0] in written:
        first = cells.columns[cells.names[0]]
        gaps = np.flatnonzero(np.any([cells.columns[name].isna() for name in written[-3:]], axis=0))
        titles = [
            word for word in first.iloc[gaps].unique() if isinstance(word, str) and _TOTAL.fullmatch(word)
        ]
        suspects |= set(gaps[first.iloc[gaps].isin(titles)].tolist())
    dropped = np.zeros(len(cells.rows), dtype=bool)
    dropped[[row for row in suspects if row > 1 and _is_total(cells, row)]] = True
    if dropped.any():
        dropped[_closing_statistics(cells, dropped) :] = True
        which = (
            "this row of totals" if dropped.sum() == 1 else f"{dropped.sum():,} rows of totals from here on"
        )
        warnings.warn(f"{cells.where(int(dropped.argmax()))}: left out {which}.", stacklevel=2)
    return cells.without(dropped)


def _closing_statistics(cells: Cells, totals: np.ndarray) -> int:
    """Return where rows such as Min and Max begin that follow a total and end the table."""
    titles, start = Values(cells, cells.names[0]), len(totals)
    for row in reversed(range(len(totals))):
        code = titles.codes[row]
        if totals[row]:
            start = row
        elif titles.counts[code] > 1 or not _STATISTIC.fullmatch(titles.words[code].rstrip(":")):
            break
    return start


def _is_total(cells: Cells, row: int) -> bool:
    filled = {
        n: w for n, cell in zip(cells.names, cells.frame.iloc[row], strict=True) if (w := as_text(cell))
    }
    words = [name for name, word in filled.items() if not is_number(word) and not is_placeholder(word)]
    figures = [name for name, word in filled.items() if is_number(word)]
    if len(words) > 1:
        return False
    has_gaps = len(filled) < len(cells.names)
    if words and _TOTAL.fullmatch(filled[words[0]]):
        column = Values(cells, words[0])
        times = column.counts[column.codes[row]]
        if times == 1 or "total" in filled[words[0]].lower():  # "average" may well be a category
            return (has_gaps and 3 * times <= len(cells.rows)) or any(
                _adds_up(cells, n, row) for n in figures
            )
    is_telling = len(figures) > 1 or row > 4
    return is_telling and bool(figures) and all(_adds_up(cells, name, row) for name in figures)


def _adds_up(cells: Cells, name: str, row: int) -> bool:
    values = cells.columns[name]
    if not pd.api.types.is_numeric_dtype(values):
        column = Values(cells, name)
        words = list(filter(is_number, column.present))
        marks = decimal_marks(words)
        mark = cells.decimal if cells.decimal in marks else next(iter(marks), None)
        values = column.expand(numbers(name, words, mark, "") if mark else {})
    values = np.nan_to_num(pd.Series(values).to_numpy(float, na_value=np.nan), posinf=0, neginf=0)
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = np.isclose(values[:row].sum(), values[row], rtol=1e-6, atol=0)
    return bool(is_sum and values[row] and np.count_nonzero(values[:row]) > 1)
