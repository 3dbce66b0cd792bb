"""The cells of a CSV or TSV file. pandas reads them; the first rows say where and how."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress, islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from workbench.common.listing import counted
from workbench.data.matrices import is_huge
from workbench.data.opening import MAX_LINE, MEGABYTE, DataError, TextFile
from workbench.data.tables.cells import MISSING, Cells, check_size
from workbench.data.tables.layout import TOP_ROWS, find_layout
from workbench.data.tables.notation import decimal_marks, is_number, is_placeholder

_SEPARATORS = ",;\t|"
_PLAIN = {  # lines of numbers, but not 004711
    mark: re.compile(rf"(?:(?!0\d{{4}})[+-]?\d*{re.escape(mark)}?\d+(?:[eE][+-]?\d+)?\n)*+", re.ASCII)
    for mark in ".,"
}
# Before 3.1, pandas' default parser is off in the last digit.
_EXACT = {} if tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1) else {"float_precision": "round_trip"}

Record = tuple[int, list[str]]  # the line that a row starts on, and its cells


@dataclass(frozen=True)
class Request:
    """What the caller knows of a table before it is read.

    Attributes
    ----------
    expected : collection of str
        Names by which the header can be told.
    as_written : callable
        Given the header, returns the positions of columns to keep as text, so that 007 is not 7.
    has_titles : bool
        Whether a row may have a single cell, as the title of a section or a footnote has.
    """

    expected: Collection[str] = ()
    as_written: Callable[[list[str]], Iterable[int]] = lambda names: ()
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    has_titles: bool = False


def read_csv(file: TextFile, request: Request) -> Cells:
    dialect = replace(_dialect(file, request.separator), has_titles=request.has_titles)
    top = list(islice((record for record in dialect.records() if _is_filled(record)), TOP_ROWS))
    if not top:
        raise DataError("the file is empty.", file.path)
    layout = find_layout(
        [cells for _, cells in top],
        request.expected,
        request.header,
        lambda at: f"{file.path}, line {top[at][0]}",
    )
    if layout.first == len(top):
        raise DataError("there are no examples below the header.", file.path)
    width, start = len(layout.names), top[layout.first][0]
    check_size((file.n_lines - start + 1) * width, file.path)
    dialect.check_widths(top[layout.first :], width)
    samples = [
        set(map(str.strip, column))
        for column in zip_longest(*(r for _, r in top[layout.first :]), fillvalue="")
    ]
    as_written = set(request.as_written(layout.names))
    shown = _decimal_mark(words for at, words in enumerate(samples) if at not in as_written)
    mark = request.decimal or shown or "."
    is_open = dialect.separator == ";" and not (request.decimal or shown)  # 1.234 may be above a thousand
    as_written |= {at for at in range(width) if not _PLAIN[mark].fullmatch(_joined(samples[at]))}
    flags = {at for at in as_written if samples[at] <= MISSING | {"0", "1", "-1"}}
    frame = dialect.parse(start, width, mark, as_written, flags)
    if doubtful := {at for at in range(width) if at not in as_written and _is_doubtful(frame[at], is_open)}:
        del frame
        frame = dialect.parse(start, width, mark, as_written | doubtful, flags)

    def place(row: int) -> str:
        return f"line {next(islice(dialect.records(start), row, None))[0]}"

    cells = Cells(
        frame, layout.names, file.path, np.arange(len(frame)), place, False, dialect.separator, shown
    )
    if len(frame) <= file.n_lines - start:  # some row takes several lines
        _refuse_swallowed_rows(cells, dialect.separator)
    return cells.without(_empty_rows(frame))


def _empty_rows(frame: pd.DataFrame) -> np.ndarray:
    """Only rows whose last cell is empty are looked into."""
    rows = np.flatnonzero(frame.iloc[:, -1].isna()) if frame.shape[1] > 1 else np.arange(len(frame))
    for at in reversed(frame.columns):
        cells = frame[at].array[rows]
        is_empty = pd.isna(cells)
        if at == 0 and cells.dtype.kind == "O":  # a line of tabs and spaces
            is_empty |= np.array([str(cell).isspace() for cell in cells], dtype=bool)
        if not len(rows := rows[is_empty]):
            break
    return np.bincount(rows, minlength=len(frame)) > 0


@dataclass(frozen=True)
class _Dialect:
    file: TextFile
    separator: str
    quoting: Any  # csv.QUOTE_MINIMAL or csv.QUOTE_NONE
    first_line: int
    has_titles: bool = False

    def records(self, start: int = 0) -> Iterator[Record]:
        """Yield the rows from a line on. This is slow, and serves the first rows and the messages."""
        line = start = start or self.first_line
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        with self.file.lines() as lines:
            reader = csv.reader(
                islice(lines, start - 1, None),
                delimiter=self.separator,
                skipinitialspace=True,
                quoting=self.quoting,
            )
            try:
                for cells in reader:
                    yield line, cells
                    line = start + reader.line_num
            except csv.Error as error:
                raise DataError(
                    f"a quote is not closed, or a cell is too long ({error}).", self.file.path, line
                ) from None

    def parse(self, start: int, width: int, mark: str, as_written: set[int], flags: set[int]) -> pd.DataFrame:
        """Return a row per record, also for an empty one. `flags` take a byte a cell."""
        as_written = as_written | {width}  # one column more, to catch what does not fit
        try:
            with self.file.stream(skip=start - 1) as text, warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such columns are read again
                warnings.simplefilter("ignore", pd.errors.ParserWarning)  # of separators at the end of a row
                frame = pd.read_csv(
                    text,
                    sep=self.separator,
                    decimal=mark,
                    quoting=self.quoting,
                    names=range(width + 1),
                    index_col=False,
                    dtype={at: "category" if at in flags or at == width else str for at in as_written},
                    na_values={at: [""] if at in as_written else MISSING for at in range(width + 1)},
                    keep_default_na=False,
                    skipinitialspace=self.file.is_padded,  # which doubles the work of splitting
                    skip_blank_lines=False,
                    **_EXACT,
                )
        except pd.errors.ParserError as error:
            self.check_widths(self.records(start), width)
            raise DataError(
                f"a quote is not closed, or a row is too long ({error}).", self.file.path
            ) from None
        # pandas pads short rows in silence, so a gap in the last column has to be looked into.
        if frame.pop(width).notna().any() or (
            frame[width - 1].isna().any() and not self._is_even(start, width)
        ):
            self.check_widths(self.records(start), width)
        return frame

    def _is_even(self, start: int, width: int) -> bool:
        """Whether each line has all its separators and no quote, which is quick to see."""
        if not self.separator.isascii():
            return False
        with self.file.stream(skip=start - 1) as text:
            while block := (text.read(MEGABYTE // 8) + text.readline()).strip("\n"):
                codes = np.frombuffer(block.encode(), np.uint8)
                marks = (codes == ord(self.separator)).view(np.uint8)
                starts = np.append(0, np.flatnonzero(codes == ord("\n")))
                # Sums of single bytes are quick but wrap around, so the total is checked as well.
                is_even = (np.add.reduceat(marks, starts, dtype=np.uint8) == (width - 1) % 256).all()
                if '"' in block or not is_even or np.count_nonzero(marks) != len(starts) * (width - 1):
                    return False
            return not text.read(1)

    def check_widths(self, records: Iterable[Record], width: int) -> None:
        for line, cells in records:
            if self.has_titles and len(cells) == 1:
                continue
            if len(cells) != width and _is_filled((line, cells if len(cells) < width else cells[width:])):
                problem = (
                    f"the row has {counted(len(cells), 'cell')}, but the table has {width} columns "
                    f"(separated by {self.separator!r}; if that is wrong, pass separator=)."
                )
                if any("\n" in cell for cell in cells):
                    problem = f"a quote is not closed, or {problem}"
                raise DataError(problem, self.file.path, line)


def _dialect(file: TextFile, separator: str | None) -> _Dialect:
    with file.lines() as lines:
        top = list(islice(lines, TOP_ROWS))
    announced = re.fullmatch(r'"?sep=(.)"?\s*', top[0]) if top else None  # Excel's own hint
    separator = separator or (announced[1] if announced else _separator("".join(top)))
    if len(separator) != 1:
        raise ValueError(f"The separator must be one character, not {separator!r}.")
    quoting = csv.QUOTE_NONE if separator == "\t" and _has_stray_quotes(file) else csv.QUOTE_MINIMAL
    return _Dialect(file, separator, quoting, 2 if announced else 1)


def _separator(top: str) -> str:
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    lines = re.sub(f"[^{_SEPARATORS}\n]+", "a", re.sub(r'"[^"]*"?', "a", top[:1_000_000])).split("\n")
    lines = [line[:2000] for line in lines if "a" in line]
    # Each pattern of marks counts once, so that rows such as 0,5;a,b do not outvote the header.
    sample = "\n".join(dict.fromkeys(lines)) or "a"
    mark = max(_SEPARATORS, key=lambda mark: pattern_score(sample, SimpleDialect(mark, "", "")))
    counts = [line.count(mark) for line in lines[len(lines) // 2 :]]
    is_even = any(n and times > 0.6 * len(counts) for n, times in Counter(counts).items())
    return mark if is_even or lines[:1] != ["a"] else "\x1f"  # a single column, whose cells hold the marks


def _has_stray_quotes(file: TextFile) -> bool:
    """Whether each line is a whole row although a quote is left open: many TSV files quote nothing."""
    with file.stream() as lines:
        shapes = {(line.count("\t"), line.count('"') % 2) for line in lines if not line.isspace()}
    return len({tabs for tabs, _ in shapes}) == 1 and any(is_odd for _, is_odd in shapes)


def _refuse_swallowed_rows(cells: Cells, separator: str) -> None:
    """Two stray quotes make one cell of all that lies between them, and the row still has the right width."""
    width = len(cells.names)
    is_numeric = [dtype.kind in "iuf" for dtype in cells.frame.dtypes]

    def holds_rows(cell: str, at: int) -> bool:
        lines = (separator * at + cell + separator * (width - 1 - at)).split("\n")
        rows = [line.split(separator) for line in lines]
        if any(len(row) != width for row in rows):
            return False
        figures = [word.strip() for row in rows for word in compress(row, is_numeric)]
        return separator == "\t" or (any(figures) and all(is_number(w) or is_placeholder(w) for w in figures))

    for at, name in enumerate(cells.names):
        column = cells.frame[at]
        if width == 1 or not pd.api.types.is_string_dtype(column.dtype):
            continue
        for row, cell in column[column.str.contains("\n", regex=False, na=False)].items():
            if holds_rows(cell, at):
                problem = f"a quote in column {name!r} is not closed, and swallows the next row."
                raise DataError(problem, cells.where(row))


def _is_filled(record: Record) -> bool:
    return any(map(str.strip, record[1]))


def _joined(words: set[str]) -> str:
    return "\n".join([*(words - MISSING), ""])


def _decimal_mark(samples: Iterable[set[str]]) -> str | None:
    """Return the decimal mark, if the columns show one beyond doubt."""
    shown = set()
    for words in samples:
        if re.search("[.,]", _joined(words)):
            marks = decimal_marks(sorted(words - MISSING)[:: len(words) // 10 + 1])
            shown |= set(marks if len(marks) == 1 else ())
    return shown.pop() if len(shown) == 1 else None


def _is_doubtful(column: pd.Series, is_open: bool) -> bool:
    """Whether a column that began with plain numbers must be read again, as text."""
    if column.dtype.kind != "f":
        return column.dtype.kind not in "iu"
    values = column.to_numpy()
    return is_huge(values) or bool(is_open and (values % 1 > 0).any())
