"""What a table is made of."""

from typing import NamedTuple


class Cell(NamedTuple):
    text: str
    rank: str = ""
    best: bool = False
    mark: str = ""

    @property
    def suffix(self) -> str:
        return (f" ({self.rank})" if self.rank else "") + (f" {self.mark}" if self.mark else "")


class Row(NamedTuple):
    name: str
    cells: list[Cell]
    is_summary: bool = False


class Section(NamedTuple):
    title: str
    rows: list[Row]
