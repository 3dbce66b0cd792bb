"""The cells of an Excel workbook or a Parquet file."""

import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.common.cancelling import raise_if_cancelled
from workbench.common.listing import listing
from workbench.data.opening import DataError, check_unpacked_size, damage_reported
from workbench.data.tables.cells import Cells, as_text, check_size, loosely
from workbench.data.tables.csv_reader import Request
from workbench.data.tables.layout import TOP_ROWS, find_layout


def read_workbook(path: Path, request: Request) -> Cells:
    """Read the sheet that is asked for, else the first with the expected names, else the only one."""
    import openpyxl

    with damage_reported(path, "an Excel workbook"):
        with zipfile.ZipFile(path) as archive:  # which gives no more than each member declares
            check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            sheet = _chosen_sheet(book.worksheets, request, path)
            rows = dict(_filled_rows(sheet, path))
            source = f"{path}, sheet {sheet.title!r}" if len(book.worksheets) > 1 else path
    if not rows:
        raise DataError("the sheet is empty.", source)
    numbers, width = np.array(list(rows)), max(map(len, rows.values()))
    grid = [row + [None] * (width - len(row)) for row in rows.values()]
    top = [list(map(as_text, row)) for row in grid[:TOP_ROWS]]
    layout = find_layout(top, request.expected, request.header, lambda at: f"{source}, row {numbers[at]}")
    if layout.first == len(grid):
        raise DataError("there are no examples below the header.", source)
    frame = pd.DataFrame(grid[layout.first :], dtype=object)
    return Cells(frame, [*layout.names, *[""] * (width - len(layout.names))], source, numbers[layout.first :])


def _chosen_sheet(sheets: list[Any], request: Request, path: Path) -> Any:
    titles = listing([repr(sheet.title) for sheet in sheets])
    if request.sheet is not None:
        for sheet in sheets:
            if loosely(sheet.title) == loosely(request.sheet):
                return sheet
        raise DataError(f"no sheet is named {request.sheet!r}; there are {titles}.", path)
    wanted, filled = set(map(loosely, request.expected)), {}
    for sheet in sheets:
        if sheet.sheet_state == "visible" and (
            top := [row for _, row in _filled_rows(sheet, path, TOP_ROWS)]
        ):
            filled[sheet] = any(wanted <= {loosely(as_text(cell)) for cell in row} for row in top)
    fitting = [sheet for sheet, fits in filled.items() if fits] or list(filled) or sheets[:1]
    if len(fitting) > 1:
        raise DataError(f"which of the sheets {titles} holds the data? Name it with sheet=.", path)
    return fitting[0]


def _filled_rows(sheet: Any, path: Path, limit: int | None = None) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    width = 1
    for number, row in enumerate(sheet.iter_rows(max_row=limit, values_only=True), start=1):
        raise_if_cancelled()
        width = max(width, len(row))
        check_size(number * width, path)
        cells = [None if isinstance(cell, str) and not cell.strip() else cell for cell in row]
        while cells and cells[-1] is None:
            cells.pop()
        if cells:
            yield number, cells


def read_parquet(path: Path, request: Request) -> Cells:
    import pyarrow.parquet

    with damage_reported(path, "a Parquet file"):
        about = pyarrow.parquet.read_metadata(path)
        groups = [about.row_group(at) for at in range(about.num_row_groups)]
        check_size(
            sum(group.column(at).num_values for group in groups for at in range(about.num_columns)), path
        )
        check_unpacked_size(path, sum(group.total_byte_size for group in groups))
        # Read as dictionaries, a long text that many rows share is held once.
        texts = [f.name for f in about.schema.to_arrow_schema() if str(f.type) in ("string", "large_string")]
        frame = pyarrow.parquet.read_table(path, read_dictionary=texts).to_pandas()
    if any(frame.index.names):
        frame = frame.reset_index()
    frame = frame.astype({name: object for name in texts if name in frame})
    if frame.empty:
        raise DataError("the table is empty.", path)
    return replace(Cells.of(frame, path), rows=np.arange(1, len(frame) + 1))
