"""A sortable table in which a click picks a row."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from workbench.common import html
from workbench.widgets import parts
from workbench.widgets.table import SortableTable

_COLUMN_PIXELS = 90
_STATES = ("picked", "dimmed")


class PickingTable(SortableTable):
    """A click on HTML never reaches the kernel, so each row lies under a button that cannot be seen.

    Set `picked` and `dimmed` in terms of the frame's index, and `names` to show in its place, before `show`.
    """

    def __init__(self, page_size: int, pick: Callable[[Any], object]) -> None:
        super().__init__(page_size)
        self.picked: Any = None
        self.dimmed: set[Any] = set()
        self.names: Mapping[Any, str] = {}
        self._keys: list[Any] = []
        self.lines = [parts.styled(w.Box([w.HTML(), w.Button()]), "pick") for _ in range(page_size)]
        for at, line in enumerate(self.lines):
            line.children[1].on_click(partial(lambda at, _: [*map(pick, self._keys[at : at + 1])], at))
        self._sheet.children = [self.headings, *self.lines]

    def turn_to(self, key: Any) -> None:
        """Show the page that has this row, if any has."""
        for at in np.flatnonzero(self._frame.index[self._sorted_rows()] == key):
            self._page = int(at) // self._page_size
            self._draw()

    def _draw(self) -> None:
        super()._draw()
        self._sheet.layout.min_width = f"{_COLUMN_PIXELS * len(self._titles)}px"
        rows = self._sorted_rows()[self._page * self._page_size :][: self._page_size]
        numbers = (np.flatnonzero([*map(pd.api.types.is_numeric_dtype, self._frame.dtypes)]) + 1).tolist()
        self._keys = self._frame.index[rows].tolist()
        for line, row, key in zip(self.lines, rows, self._keys, strict=False):
            cells, button = line.children
            cells.value = html.display(
                html.table([], [self._row(row)], numbers, widths=self._widths, style="")
            )
            button.description = button.tooltip = f"{self._titles[0]} {self.names[key]}"
            for state, holds in zip(_STATES, (key == self.picked, key in self.dimmed), strict=True):
                (line.add_class if holds else line.remove_class)(f"wb-{state}")
        parts.show(True, *self.lines[: len(rows)])
        parts.show(False, *self.lines[len(rows) :])

    def _row(self, row: int) -> list[object]:
        return [self.names[self._frame.index[row]], *super()._row(row)[1:]]
