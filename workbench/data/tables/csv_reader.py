"""The cells of a CSV or TSV file, as spreadsheets save it."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

import numpy as np

from workbench.data.opening import DataError, open_lines
from workbench.data.tables.columns import Cells

MAX_CELLS = 200_000_000
_SEPARATORS = [",", ";", "\t", "|"]
_TOP_ROWS = 100  # the header must be among them
_SAMPLE_CHARACTERS = 30_000

Record = tuple[int, list[str]]  # the line that a row starts on, and its cells


def read_csv(
    path: Path, separator: str | None = None, expected: Sequence[str] = (), progress: bool = True
) -> Cells:
    """Read the rows below the header, which is recognised by the `expected` names or else by its width."""
    with open_lines(path, progress) as lines:
        top = list(islice(lines, _TOP_ROWS))
        if top and (announced := re.fullmatch(r'"?sep=(.)"?\s*', top[0])):  # Excel's own hint
            separator, top[0] = separator or announced[1], "\n"
        separator = separator or _detect_separator(top)
        records = _records(chain(top, lines), separator, path)
        first = list(islice(records, _TOP_ROWS))
        if not first:
            raise DataError("the file is empty.", path)
        start = _find_header(first, expected, path)
        names = [unicodedata.normalize("NFC", cell.strip()) for cell in first[start][1]]
        while not names[-1]:
            names.pop()
        cells, numbers = _cells(chain(first[start + 1 :], records), len(names), separator, path)
    used = [i for i, name in enumerate(names) if name or (np.strings.strip(cells[:, i]) != "").any()]
    return Cells([names[i] for i in used], [cells[:, i] for i in used], path, numbers, separator)


def _detect_separator(top: list[str]) -> str:
    from clevercsv import Detector

    filled = [line for line in top if line.strip(' ,;|"\t\n')]
    n_lines = max(3, _SAMPLE_CHARACTERS // max(map(len, filled), default=1))
    sample = "".join(line[:_SAMPLE_CHARACTERS].rstrip("\n") + "\n" for line in filled[-n_lines:])
    # The library goes by the majority of rows, and would take the header above 0,5;a,b,c for a title.
    runs = {mark: _even_run(filled, mark) for mark in _SEPARATORS}
    longest = max(runs.values())
    marks = [mark for mark in runs if runs[mark] == longest or 2 * longest < len(filled)]
    dialect = Detector().detect(sample.replace("\0", ""), delimiters=marks) if sample else None
    return dialect.delimiter if dialect and dialect.delimiter in marks else marks[0]


def _even_run(lines: list[str], mark: str) -> int:
    """Count the lines, from the last one upwards, that the mark splits into equally many cells."""
    counts = (re.sub(r'"[^"]*"', "", line).count(mark) for line in reversed(lines))
    count, run = next(groupby(counts), (0, ()))
    return len(list(run)) if count else 0


def _records(lines: Iterator[str], separator: str, path: Path) -> Iterator[Record]:
    if len(separator) != 1:
        raise ValueError(f"The separator must be one character, not {separator!r}.")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"a quote is not closed, or a cell is too long ({error}).", path, start) from None


def _find_header(records: list[Record], expected: Sequence[str], path: Path) -> int:
    rows = [[cell.strip().casefold() for cell in cells] for _, cells in records]
    widths = [sum(map(bool, row)) + (not row[0]) for row in rows]  # pandas leaves its index unnamed
    wanted = {name.casefold() for name in expected}
    for index, row in enumerate(rows):
        if wanted and wanted <= set(row) and 2 * widths[index] > max(widths):
            return index
    usual = int(np.median(widths))
    index = next(index for index, width in enumerate(widths) if width >= usual)
    if _holds_values([cell for cell in rows[index] if cell]):
        raise DataError(
            "this row seems to hold values, but a header must name every column first. "
            "If it is the header, give the labels by name.",
            path,
            records[index][0],
        )
    return index


def _holds_values(cells: list[str]) -> bool:
    if cells == list(map(str, range(len(cells)))):  # the header of a DataFrame without names
        return False
    numerals = sum(bool(re.fullmatch(r"[-+.,\d]+", cell)) for cell in cells)
    return 2 * numerals >= len(cells) or not {"0", "1", "yes", "no", "true", "false"}.isdisjoint(cells[1:])


def _cells(
    records: Iterator[Record], width: int, separator: str, path: Path
) -> tuple[np.ndarray, np.ndarray]:
    blocks, numbers = [], []
    while block := list(islice(records, max(1, 100_000 // width))):
        for number, cells in block:
            if len(cells) < width or any(map(str.strip, cells[width:])):
                raise DataError(
                    f"the row has {len(cells)} cells, but the header names {width} columns "
                    f"(separated by {separator!r}; if that is wrong, pass separator=).",
                    path,
                    number,
                )
            numbers.append(number)
        if len(numbers) * width > MAX_CELLS:
            raise DataError(f"a table may have at most {MAX_CELLS:,} cells.", path)
        blocks.append(np.array([cells[:width] for _, cells in block], dtype=np.dtypes.StringDType()))
    if not blocks:
        raise DataError("there are no examples below the header.", path)
    return np.concatenate(blocks), np.array(numbers)
