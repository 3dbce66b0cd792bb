"""A table that sorts by a click on a heading, and pages through many rows."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from workbench.common import html
from workbench.widgets import parts

_COLUMN_PIXELS = 86
_LETTER_PIXELS, _PADDING_PIXELS = 7.8, 28


def column_pixels(
    names: Iterable[object], titles: Iterable[object], least: int = _COLUMN_PIXELS
) -> list[int]:
    """Return the widths of a column of names and of those beside it, so that hardly a word is broken."""

    def room(n_letters: int, low: int, high: int) -> int:
        return int(np.clip(n_letters * _LETTER_PIXELS + _PADDING_PIXELS, low, high))

    words = (re.split(r"(?<=-)|\s", str(title)) for title in titles)
    first = room(max((len(str(name)) for name in names), default=0), least, 230)
    return [first, *(room(max(map(len, own)), least, 150) for own in words)]


class SortableTable(w.VBox):
    """Shows a DataFrame, whose index becomes the first column."""

    def __init__(self, page_size: int = 15) -> None:
        self._page_size, self._page = page_size, 0
        self._order: tuple[int, bool] | None = None  # the column, and whether it ascends
        self._frame, self._titles = pd.DataFrame(), [""]
        self.headings, self.body, self._position = parts.styled(w.HBox(), "table-head"), w.HTML(), w.HTML()
        self.earlier, self.later = (
            parts.styled(w.Button(description=d), "quiet") for d in ("‹ Back", "More ›")
        )
        self.earlier.on_click(partial(self._turn, -1))
        self.later.on_click(partial(self._turn, 1))
        self._pager = parts.styled(w.HBox([self._position, self.earlier, self.later]), "pager")
        self._sheet = parts.styled(w.VBox([self.headings, self.body]), "table")
        super().__init__([parts.styled(w.VBox([self._sheet]), "scroll"), self._pager])

    def show(
        self,
        frame: pd.DataFrame,
        formats: Sequence[str] = (),
        *,
        widths: Sequence[float] = (),
        ranks: pd.DataFrame | None = None,
        best: np.ndarray | None = None,
    ) -> None:
        """Show a frame. `formats` has a format per column, and `ranks` and `best` have the frame's shape."""
        titles = [str(frame.index.name or ""), *map(str, frame.columns)]
        if titles != self._titles:
            self._order, self._titles = None, titles
            parts.replace_children(self.headings, map(self._heading, range(len(titles))))
        if not frame.index.equals(self._frame.index):
            self._page = 0
        self._frame, self._formats = frame, list(formats) or ["{}"] * frame.shape[1]
        self._ranks = np.full(frame.shape, np.nan) if ranks is None else ranks.to_numpy(float)
        self._best = np.zeros(frame.shape, bool) if best is None else best
        least = _COLUMN_PIXELS if ranks is not None else 64
        shares = np.array(widths or column_pixels([titles[0], *frame.index], frame.columns, least), float)
        self._widths = [f"{share:.3f}%" for share in 100 * shares / shares.sum()]
        self._sheet.layout.min_width = (
            f"{_COLUMN_PIXELS * (len(titles) + 1) if widths else shares.sum():.0f}px"
        )
        self._draw()

    def _heading(self, column: int) -> w.Button:
        button = w.Button(tooltip="Sort by this column")
        button.on_click(partial(self._sort, column))
        return button

    def _sort(self, column: int, _: object) -> None:
        self._order, self._page = (column, self._order != (column, True)), 0
        self._draw()

    def _turn(self, step: int, _: object) -> None:
        self._page = int(np.clip(self._page + step, 0, max(len(self._frame) - 1, 0) // self._page_size))
        self._draw()

    def _sorted_rows(self) -> np.ndarray:
        if self._order is None:
            return np.arange(len(self._frame))
        column, ascending = self._order
        values = self._frame.iloc[:, column - 1].array if column else self._frame.index
        return pd.Series(values).sort_values(ascending=ascending, kind="stable").index.to_numpy()

    def _draw(self) -> None:
        numeric = [False, *map(pd.api.types.is_numeric_dtype, self._frame.dtypes)]
        for column, button in enumerate(self.headings.children):
            arrow = {(column, True): " ▲", (column, False): " ▼", None: ""}.get(self._order, "")
            button.description, button.layout.width = self._titles[column] + arrow, self._widths[column]
            (button.add_class if numeric[column] else button.remove_class)("wb-number")
        start, total = self._page * self._page_size, len(self._frame)
        rows = self._sorted_rows()[start : start + self._page_size]
        numbers = np.flatnonzero(numeric).tolist()
        table = html.table([], map(self._row, rows), numbers, widths=self._widths, style="")
        self.body.value = html.display(table)
        self._position.value = parts.text(f"{start + 1:,} to {start + len(rows):,} of {total:,}")
        self.earlier.disabled, self.later.disabled = start == 0, start + len(rows) >= total
        parts.show(total > self._page_size, self._pager)

    def _row(self, row: int) -> list[object]:
        cells: list[object] = [_text(str, self._frame.index[row])]
        for column, pattern in enumerate(self._formats):
            cell, rank = _text(pattern.format, self._frame.iat[row, column]), self._ranks[row, column]
            if self._best[row, column]:
                cell = html.tag("span", cell, class_="wb-best")
            cells.append(cell if np.isnan(rank) else html.join(cell, " ", html.tag("small", f"({rank:g})")))
        return cells


def _text(write: Callable[[Any], str], value: Any) -> str:
    return "–" if pd.isna(value) else write(value)
