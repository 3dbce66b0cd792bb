"""A paper's table as rows of plain text, the header first."""

import re
from pathlib import Path

import pandas as pd

from workbench.data.opening import DataError, open_lines, unpacked_name
from workbench.data.tables.cells import as_text
from workbench.data.tables.csv_reader import Request
from workbench.data.tables.reader import raw_cells

Grid = list[list[str]]

_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_LATEX_LAYOUT = re.compile(
    rf"\\begin\{{tabular[*x]\}}{_GROUP}{_GROUP}|\\begin\{{(?:tabular|longtable)\}}(?:\[\w\])?{_GROUP}"
    rf"|\\(?:cmidrule(?:\(\w*\))?|cline|(?:text|cell|row)?color(?:\[\w+\])?|cite\w*|rotatebox(?:\[.*?\])?|[hv]?phantom|footnote|tnote|hspace\*?){_GROUP}"
    rf"|\\multirow{_GROUP}{_GROUP}|\\addlinespace(?:\[.*?\])?"
)
_LATEX_SIGNS = {"pm": "±", "dagger": "†", "bullet": "•", "circ": "◦", "times": "×", "cdot": "×"}
_MARKUP = "\0"  # stands where some was, until it is clear that no two numbers run together


def read_grid(source: Path | pd.DataFrame, sheet: str | None, separator: str | None) -> tuple[str, Grid]:
    """Return the title above the table, and the table."""
    if isinstance(source, pd.DataFrame):
        has_names = not isinstance(source.index, pd.RangeIndex)
        frame = source.reset_index(names=source.index.name or "") if has_names else source
        return "", [list(map(str, frame.columns)), *_as_grid(frame)]
    suffix = unpacked_name(source).suffix.lower()
    if suffix in (".md", ".markdown", ".tex"):
        with open_lines(source, progress=False) as lines:
            rows = (_latex if suffix == ".tex" else _markdown)([line.strip() for line in lines], source)
    else:
        request = Request((), lambda names: range(len(names)), False, separator, sheet=sheet, has_titles=True)
        rows = _as_grid(raw_cells(source, request, progress=False).frame)
        if all(len(row) == 1 for row in rows):
            rows = _pasted([line for (line,) in rows])
    if not (rows := [row for row in rows if any(row)]):
        raise DataError("there is no table in it.", source)
    # A header may have only half of the cells, since ranks or deviations often stand in unnamed columns.
    filled = [sum(map(bool, row[1:])) for row in rows]
    at = next(at for at, count in enumerate(filled) if 2 * count >= max(filled))
    above, header, body = rows[:at], rows[at], rows[at + 1 :]
    if body and not body[0][0] and not re.search(r"\d", "".join(body[0])):  # units
        above.append(body.pop(0))
    for row in body:
        if len(row) != len(header) and any(row[1:]):
            raise DataError(f"the row {row[0]!r} has {len(row)} cells, but the header {len(header)}.", source)
    title = " ".join(cell for row in above for cell in row if cell)
    return title, [header, *((row + [""] * len(header))[: len(header)] for row in body)]


def _as_grid(frame: pd.DataFrame) -> Grid:
    rows = frame.astype(object).to_numpy()
    return [["" if pd.isna(cell) else as_text(cell).strip() for cell in row] for row in rows]


def _pasted(lines: list[str]) -> Grid:
    """Text from a PDF has only spaces between its cells, or runs of them."""
    has_runs = 2 * sum("  " in line for line in lines) > len(lines)
    return [
        re.split(r"(?<![± ]) {2,}(?![±( ])" if has_runs else r"(?<![± ]) +(?![±( ])", line) for line in lines
    ]


def _markdown(lines: list[str], path: Path) -> Grid:
    rules = [at for at, line in enumerate(lines) if "|" in line and re.fullmatch(r"[\s|:]*-[\s|:-]*", line)]
    if len(rules) > 1:
        raise DataError(f"it holds {len(rules)} tables. Save the one that you want by itself.", path)
    rows = []
    for line in [lines[rules[0] - 1], *lines[rules[0] + 1 :]] if rules else []:
        if "|" not in line:
            break
        cells = re.split(r"(?<!\\)\|", line.removeprefix("|").removesuffix("|"))
        plain = (
            re.sub(r"<sup>.*?</sup>|</?\w+>|(?<!\\)[*`$]|(?<![\w\\])_+|(?<![\\_])_+(?!\w)", _MARKUP, c)
            for c in (re.sub(r"(?<=\d)<sub>([\d.]+)</sub>", r" (\1)", cell) for cell in cells)
        )
        rows.append(
            [re.sub(r"\\(\W|_)", r"\1", _closed(cell).replace(r"\pm", "±")).strip() for cell in plain]
        )
    return rows


def _latex(lines: list[str], path: Path) -> Grid:
    text = " ".join(re.sub(r"(?<!\\)%.*", "", line) for line in lines)
    starts = [match.start() for match in re.finditer(r"\\begin\{(?:tabular|longtable)", text)]
    if len(starts) > 1:
        raise DataError("it holds several tabulars. Save one plain table by itself.", path)
    body = _LATEX_LAYOUT.sub(
        "", re.split(r"\\end\{(?:tabular|longtable)", text[starts[0] if starts else 0 :])[0]
    )
    rows = []
    for line in re.split(r"\\\\(?:\[[^\]]*\])?|\\tabularnewline", body):
        row = []
        for cell in re.split(r"(?<!\\)&", line):
            spanning = re.search(rf"\\multicolumn\{{(\d\d?)\}}{_GROUP}", cell)
            row += [_without_markup(cell.replace(spanning[0], "") if spanning else cell)]
            row += [""] * (int(spanning[1]) - 1 if spanning else 0)
        rows.append(row)
    return rows


def _without_markup(cell: str) -> str:
    # After a score, a raised number is a footnote or a rank, and a lowered one a rank or a deviation.
    cell = re.sub(r"(?<=\d)[$}]*(?:\^|\\textsuperscript)(?:\{[\d, ]+\}|\d)", _MARKUP, cell)
    cell = re.sub(r"(?<=\d)[$}]*(?:_|\\textsubscript)(\{[\d.]+\}|\d\b)", r" (\1)", cell)
    cell = re.sub(r"\\([a-zA-Z]+)", lambda command: _LATEX_SIGNS.get(command[1], _MARKUP), cell)
    cell = re.sub(r"\\[,;:! ]|~", " ", _closed(re.sub(r"(?<!\\)[${}^_]", _MARKUP, cell)))
    return " ".join(re.sub(r"\\(.)", r"\1", cell).split())


def _closed(cell: str) -> str:
    return re.sub(rf"(?<=\d){_MARKUP}+(?=\d)", " ", cell).replace(_MARKUP, "")
