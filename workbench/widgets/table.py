"""A table that sorts by a click on a heading, and pages through many rows."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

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


class Pager(w.HBox):
    """Knows which of many rows are on show, and calls `turned` when the user asks for others."""

    def __init__(self, size: int, turned: Callable[[], object], *beside: w.Widget) -> None:
        self.size, self.page, self._turned, self._position = size, 0, turned, w.HTML()
        self.earlier = parts.styled(w.Button(description="‹ Back"), "quiet")
        self.later = parts.styled(w.Button(description="More ›"), "quiet")
        self.earlier.on_click(lambda _: self.turn_to(self.page - 1))
        self.later.on_click(lambda _: self.turn_to(self.page + 1))
        super().__init__([*beside, self._position, self.earlier, self.later])
        parts.styled(self, "pager")

    def turn_to(self, page: int) -> None:
        self.page = page
        self._turned()

    def show(self, total: int) -> slice:
        """Return the rows of the page, out of so many."""
        self.page = max(0, min(self.page, (total - 1) // self.size))
        start, end = self.page * self.size, min((self.page + 1) * self.size, total)
        self._position.value = parts.text(f"{start + 1:,} to {end:,} of {total:,}" if total else "None")
        self.earlier.disabled, self.later.disabled = start == 0, end == total
        return slice(start, end)


class SortableTable(w.VBox):
    """Shows a DataFrame, whose index becomes the first column."""

    def __init__(self, page_size: int = 15) -> None:
        self._order: tuple[int, bool] | None = None  # the column, and whether it ascends
        self._frame, self._titles = pd.DataFrame(), [""]
        self.headings, self.body = parts.styled(w.HBox(), "table-head"), w.HTML()
        self.pager = Pager(page_size, self._draw)
        self._sheet = parts.styled(w.VBox([self.headings, self.body]), "table")
        super().__init__([parts.styled(w.VBox([self._sheet]), "scroll"), self.pager])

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
            self.pager.page = 0
        self._frame, self._formats = frame, list(formats) or ["{}"] * frame.shape[1]
        self._ranks = np.full(frame.shape, np.nan) if ranks is None else ranks.to_numpy(float)
        self._best = np.zeros(frame.shape, bool) if best is None else best
        least = _COLUMN_PIXELS if ranks is not None else 64
        shares = np.array(widths or column_pixels([titles[0], *frame.index], frame.columns, least), float)
        self._widths = [f"{share:.3f}%" for share in 100 * shares / shares.sum()]
        pixels = _COLUMN_PIXELS * (len(titles) + 1) if widths else shares.sum()
        self._sheet.layout.min_width = f"{pixels:.0f}px"
        self._draw()

    def _heading(self, column: int) -> w.Button:
        button = w.Button(tooltip="Sort by this column")
        button.on_click(partial(self._sort, column))
        return button

    def _sort(self, column: int, _: object) -> None:
        self._order = column, self._order != (column, True)
        self.pager.turn_to(0)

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
            parts.mark(button, "number", numeric[column])
        rows = self._sorted_rows()[self.pager.show(len(self._frame))]
        parts.show(len(self._frame) > self.pager.size, self.pager)
        self._draw_rows(rows, np.flatnonzero(numeric).tolist())

    def _draw_rows(self, rows: np.ndarray, numbers: list[int]) -> None:
        self.body.value = self._html(rows, numbers)

    def _html(self, rows: Iterable[int], numbers: list[int]) -> str:
        return html.display(html.table([], map(self._row, rows), numbers, widths=self._widths, style=""))

    def _row(self, row: int) -> list[object]:
        cells: list[object] = [parts.formatted(self._frame.index[row])]
        for column, pattern in enumerate(self._formats):
            cell, rank = parts.formatted(self._frame.iat[row, column], pattern), self._ranks[row, column]
            if self._best[row, column]:
                cell = html.tag("span", cell, class_="wb-best")
            cells.append(cell if np.isnan(rank) else html.join(cell, " ", html.tag("small", f"({rank:g})")))
        return cells
