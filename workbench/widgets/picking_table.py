"""A sortable table in which a click picks a row."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np

from workbench.widgets import parts
from workbench.widgets.table import SortableTable

_COLUMN_PIXELS = 90


class PickingTable(SortableTable):
    """A click on HTML never reaches the kernel, so each row lies under a button that cannot be seen.

    Set `picked` and `dimmed` in terms of the frame's index, and `names` to show in its place, before `show`.
    """

    def __init__(self, page_size: int, pick: Callable[[Any], object]) -> None:
        super().__init__(page_size)
        self.picked: Any = None
        self.dimmed: set[Any] = set()
        self.names: Mapping[Any, str] = {}
        self._pick = pick
        self._keys: list[Any] = []
        self.lines = [parts.styled(w.Box([w.HTML(), w.Button()]), "pick") for _ in range(page_size)]
        for at, line in enumerate(self.lines):
            line.children[1].on_click(partial(self._clicked, at))
        self._sheet.children = [self.headings, *self.lines]

    def turn_to(self, key: Any) -> None:
        """Show the page that has this row, if any has."""
        for at in np.flatnonzero(self._frame.index[self._sorted_rows()] == key):
            self.pager.turn_to(int(at) // self.pager.size)

    def _clicked(self, at: int, _: object) -> None:
        if at < len(self._keys):  # the line may have gone since the click
            self._pick(self._keys[at])

    def _draw_rows(self, rows: np.ndarray, numbers: list[int]) -> None:
        self._sheet.layout.min_width = f"{_COLUMN_PIXELS * len(self._titles)}px"
        self._keys = self._frame.index[rows].tolist()
        for line, row, key in zip(self.lines, rows, self._keys, strict=False):
            cells, button = line.children
            cells.value = self._html([row], numbers)
            button.description = button.tooltip = f"{self._titles[0]} {self.names[key]}"
            parts.mark(line, "picked", key == self.picked)
            parts.mark(line, "dimmed", key in self.dimmed)
        parts.show(True, *self.lines[: len(rows)])
        parts.show(False, *self.lines[len(rows) :])

    def _row(self, row: int) -> list[object]:
        return [self.names[self._frame.index[row]], *super()._row(row)[1:]]
