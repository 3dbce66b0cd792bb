"""A table as LaTeX that fits the text of an `article` at 10 to 12 points, with no package but booktabs.

A table that is too wide gets wrapped or keyed names and small print, and then continues in blocks below.
Widths are estimated, in units of two digits.
"""

from collections.abc import Iterator, Sequence

from workbench.common.listing import keys_for, wrapped
from workbench.evaluation.tables import escaping
from workbench.evaluation.tables.cells import Cell, Row, Section

_NORMAL_LINE, _NORMAL_GAP = 33.0, 1.2
_SMALL_LINE, _SMALL_GAP = 38.5, 0.75
_NAME_LETTERS, _HEADING_LETTERS = 24, 12
_PAGE_LINES = 42  # a tabular cannot break across pages
_WIDTHS = {
    **dict.fromkeys("iljtf.,:;'!()[] ", 0.34),
    **dict.fromkeys("mw%&@#±+−=<>…", 0.84),
    "M": 0.92,
    "W": 1.03,
}


def latex_table(header: Sequence[str], sections: Sequence[Section], notes: Sequence[str]) -> str:
    corner, *names = map(escaping.one_line, header)
    rows = [row for section in sections for row in section.rows]
    columns = [[row.cells[at] for row in rows] for at in range(len(names))]
    # Ranks and marks have a column of their own, so that the numbers line up whatever their width.
    beside = any(cell.rank or cell.mark for cells in columns for cell in cells)
    first, cells = max(map(_width, [corner, *(row.name for row in rows)])), list(map(_cells_width, columns))
    natural = first + sum(map(max, cells, map(_width, names))) + _NORMAL_GAP * len(header)
    is_small = natural > _NORMAL_LINE
    headings, groups = [[name] for name in names], [range(len(names))]
    if is_small:
        keys = _keys(names, [escaping.one_line(row.name) for row in rows if not row.is_summary])
        if keys:
            notes = ["; ".join(f"{key}: {name}" for name, key in keys.items()) + ".", *notes]
        sections = [
            Section(
                title, [row._replace(name=keys.get(escaping.one_line(row.name), row.name)) for row in own]
            )
            for title, own in sections
        ]
        headings = [wrapped(keys.get(name, name), _HEADING_LETTERS) for name in names]
        lines = [line for section in sections for row in section.rows for line in _name_lines(row, True)]
        first = max(map(_width, [corner, *lines]))
        widths = [max(own, *map(_width, heading)) for own, heading in zip(cells, headings, strict=True)]
        groups = _side_by_side([width + _SMALL_GAP for width in widths], _SMALL_LINE - first - _SMALL_GAP)
    blocks = [
        "\n".join(_tabular(corner, headings, page, group, beside, is_small))
        for page in _pages(sections, is_small)
        for group in groups
    ]
    body = "\n\\par\\medskip\\noindent\n".join(blocks)
    if is_small:
        body = f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}%\n{body}}}"
    below = [rf"\par\noindent{{\footnotesize {_breakable(note)}}}" for note in notes]
    return "\n".join([r"\noindent", body, *[r"\par\smallskip"] * bool(notes), *below]) + "\n"


def _keys(columns: list[str], rows: list[str]) -> dict[str, str]:
    """Return a key for each name that would take too many lines."""
    long = [name for name in columns if len(wrapped(name, _HEADING_LETTERS)) > 3]
    long += [name for name in rows if len(wrapped(name, _NAME_LETTERS)) > 2]
    taken = {*columns, *rows}
    free = (key for key in keys_for(26 if len(taken) <= 26 else 2 * len(taken)) if key not in taken)
    return dict(zip(dict.fromkeys(long), free, strict=False))


def _width(text: str) -> float:
    return sum(_WIDTHS.get(sign, 0.53 if sign.islower() or sign.isdigit() else 0.76) for sign in text)


def _cells_width(cells: list[Cell]) -> float:
    number = max(_width(cell.text) * (1.1 if cell.best else 1) for cell in cells)
    beside = max(0.9 * _width(cell.rank) + 0.7 * bool(cell.mark) for cell in cells)
    return number + beside + 0.3


def _side_by_side(widths: list[float], room: float) -> list[range]:
    """Return the fewest blocks of about equally many columns that each fit."""
    for n_blocks in range(1, len(widths) + 1):
        size = -(-len(widths) // n_blocks)
        groups = [range(len(widths))[start : start + size] for start in range(0, len(widths), size)]
        if all(sum(widths[at] for at in group) <= room for group in groups):
            break
    return groups


def _pages(sections: Sequence[Section], is_small: bool) -> list[list[Section]]:
    """Fill pages with whole sections, and split only one that is longer than a page."""
    limit, pieces = _PAGE_LINES if is_small else 0.8 * _PAGE_LINES, list[tuple[Section, int]]()
    for title, rows in sections:
        pieces.append((Section(title, []), 2))
        for row in rows:
            n_lines = len(_name_lines(row, is_small))
            if pieces[-1][1] + n_lines > limit and not row.is_summary:
                pieces.append((Section(title and f"{title}, continued", []), 2))
            pieces[-1][0].rows.append(row)
            pieces[-1] = pieces[-1][0], pieces[-1][1] + n_lines
    pages, used = list[list[Section]](), limit
    for section, n_lines in pieces:
        if used + n_lines > limit:
            pages.append([])
            used = 0
        pages[-1].append(section)
        used += n_lines
    return pages


def _tabular(
    corner: str,
    headings: list[list[str]],
    sections: list[Section],
    group: range,
    beside: bool,
    is_small: bool,
) -> Iterator[str]:
    span, align = (2, "c") if beside else (1, "r")
    names = [_stacked(headings[at], "b", align) for at in group]
    names = [rf"\multicolumn{{2}}{{c}}{{{name}}}" if beside else name for name in names]
    yield r"\begin{tabular}{l" + (r"r@{\,}l" if beside else "r") * len(group) + "}"
    yield r"\toprule"
    yield " & ".join([escaping.latex(corner), *names]) + r" \\"
    for title, rows in sections:
        if title:
            lines = _stacked(wrapped(title, 55), "c", "c")
            yield r"\midrule"
            yield rf"\multicolumn{{{span * len(group) + 1}}}{{c}}{{\itshape {lines}}} \\"
        yield r"\midrule"
        for row in rows:
            cells = [_stacked(_name_lines(row, is_small), "t", "l")]
            for cell in (row.cells[at] for at in group):
                text = escaping.latex(cell.text)
                cells.append(rf"\textbf{{{text}}}" if cell.best else text)
                if beside:
                    rank = rf"{{\scriptsize\itshape {cell.rank}}}" if cell.rank else ""
                    cells.append(rank + (r"\," + escaping.latex(cell.mark) if cell.mark else ""))
            yield "\\addlinespace\n" * row.is_summary + " & ".join(cells) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _name_lines(row: Row, is_small: bool) -> list[str]:
    return wrapped(escaping.one_line(row.name), _NAME_LETTERS) if is_small else [row.name]


def _stacked(lines: list[str], place: str, align: str) -> str:
    if len(lines) == 1:
        return escaping.latex(lines[0])
    indent = r"\quad{}" * (align == "l")  # so that a name's further lines do not pass for rows
    text = (r"\\" + indent).join(map(escaping.latex, lines))
    return rf"\begin{{tabular}}[{place}]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}"


def _breakable(note: str) -> str:
    """Set a note ragged, and let its long names break, since TeX cannot hyphenate them."""
    words = (r"\allowbreak{}".join(map(escaping.latex, wrapped(word, 30))) for word in note.split())
    return r"\raggedright " + " ".join(words) + r"\par"
