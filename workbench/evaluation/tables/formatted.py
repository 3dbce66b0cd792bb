"""A finished table, and its forms as HTML, Markdown, LaTeX, CSV and plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from workbench.common import html
from workbench.common.files import StrPath, write_text
from workbench.common.listing import first_lines
from workbench.evaluation.tables import escaping
from workbench.evaluation.tables.cells import Row, Section
from workbench.evaluation.tables.latex import latex_table

_MAX_DISPLAYED_ROWS = 60
_RANK_STYLE = "display:inline-block;min-width:1.7em;text-align:left;opacity:.7"
_MARK_STYLE = "display:inline-block;min-width:.9em;text-align:center"


@dataclass(frozen=True, eq=False, repr=False)
class FormattedTable:
    """A table for a publication. Each `to_*` method returns its text, and writes it if given a path.

    Attributes
    ----------
    frame : DataFrame
        The unrounded numbers, as `to_csv` writes them. They are fractions, not percentages.
    notes : list of str
        Why cells are empty, and which conventions hold. Every form but CSV prints them below the table.
    """

    header: list[str]
    sections: list[Section]
    frame: pd.DataFrame
    notes: list[str]

    def save(self, path: StrPath) -> None:
        """Write the format that the suffix names: .html, .md, .tex or .csv."""
        writers = {".html": self.to_html, ".md": self.to_markdown, ".tex": self.to_latex, ".csv": self.to_csv}
        if (suffix := Path(path).suffix.lower()) not in writers:
            raise ValueError(f"Cannot write a table to {path}: the name must end in {', '.join(writers)}.")
        writers[suffix](path)

    def to_html(self, path: StrPath | None = None) -> str:
        """Return a `<table>`; a file also declares its encoding."""
        table = self._html(None)
        _written(f'<!doctype html>\n<meta charset="utf-8">\n{table}\n', path)
        return table

    def to_markdown(self, path: StrPath | None = None) -> str:
        """Return a pipe table, with ranks in brackets."""
        n_values = len(self.header) - 1
        rows = [list(map(escaping.markdown, self.header)), [":--", *["--:"] * n_values]]
        for section in self.sections:
            if section.title:
                rows.append([f"**{escaping.markdown(section.title)}**", *[""] * n_values])
            for row in section.rows:
                cells = [(f"**{cell.text}**" if cell.best else cell.text) + cell.suffix for cell in row.cells]
                rows.append([escaping.markdown(row.name), *cells])
        lines = [f"| {' | '.join(row)} |\n" for row in rows]
        return _written("".join([*lines, *(f"\n{escaping.markdown(note)}\n" for note in self.notes)]), path)

    def to_latex(self, path: StrPath | None = None) -> str:
        """Return `tabular`s that fit an article's width. They need `\\usepackage{booktabs}`."""
        return _written(latex_table(self.header, self.sections, self.notes), path)

    def to_csv(self, path: StrPath | None = None) -> str:
        """Return `frame`. A name that a spreadsheet would run as a formula gets a leading apostrophe."""
        safe = self.frame.map(escaping.spreadsheet).rename(columns=escaping.spreadsheet)
        return _written(safe.to_csv(index=False, lineterminator="\r\n"), path)

    def __repr__(self) -> str:
        """Plain text, where a star stands for bold."""
        blocks = []
        for section in self.sections:
            rows = [
                [row.name, *(("*" if cell.best else "") + cell.text + cell.suffix for cell in row.cells)]
                for row in section.rows
            ]
            blocks.append(
                "\n".join([escaping.one_line(section.title), *_aligned([self.header, *rows])]).strip()
            )
        return "\n\n".join([*blocks, "\n".join(self.notes)]).strip()

    def _repr_html_(self) -> str:
        return self._html(max(_MAX_DISPLAYED_ROWS // max(len(self.sections), 1), 10))

    @cached_property
    def _has_ranks_and_marks(self) -> tuple[bool, bool]:
        cells = [cell for section in self.sections for row in section.rows for cell in row.cells]
        return any(cell.rank for cell in cells), any(cell.mark for cell in cells)

    def _html(self, rows_per_section: int | None) -> html.Html:
        lines: list[Sequence[object]] = []
        for title, rows in self.sections:
            lines += [html.Heading(title)] if title else []
            body = [_html_cells(row, *self._has_ranks_and_marks) for row in rows if not row.is_summary]
            lines += first_lines(body, rows_per_section)
            lines += [
                html.Total(_html_cells(row, *self._has_ranks_and_marks)) for row in rows if row.is_summary
            ]
        return html.display(html.table(self.header, lines, range(1, len(self.header))), notes=self.notes)


def _html_cells(row: Row, ranked: bool, marked: bool) -> list[object]:
    cells: list[object] = [row.name]
    for cell in row.cells:
        rank = [" ", html.tag("small", cell.rank, style=_RANK_STYLE)] if ranked else []
        mark = [html.tag("span", cell.mark, style=_MARK_STYLE)] if marked else []
        cells.append(html.join(html.tag("b", cell.text) if cell.best else cell.text, *rank, *mark))
    return cells


def _aligned(rows: list[list[str]]) -> list[str]:
    rows = [list(map(escaping.one_line, row)) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


def _written(text: str, path: StrPath | None) -> str:
    if path is not None:
        write_text(path, text)
    return text
