"""The one writer of HTML. Whatever is not `Html` already is escaped, so a user's names stay text.

Styles are inline and suit a dark theme too. Jupyter drops style sheets from untrusted notebooks.
"""

from collections.abc import Container, Iterable, Sequence
from html import escape

from workbench.common.listing import shortened

# Without these classes, Jupyter typesets whatever stands between two dollar signs.
PLAIN = "tex2jax_ignore mathjax_ignore"
_CELL_LENGTH = 300
_LEFT, _RIGHT = "text-align:left", "text-align:right;white-space:nowrap"


class Html(str):
    """Finished markup. Any operation of `str` gives plain text again, so combine pieces with `join`."""


class Heading(str):
    """A row of a `table` that names the rows below it."""


class Total(list[object]):
    """A row of a `table` that sums up the rows above it."""


def join(*parts: object) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(str(part)) for part in parts))


def tag(name: str, /, *content: object, **attributes: object) -> Html:
    """Return an element. `class_` stands for `class`, and an empty attribute is left out."""
    pairs = "".join(f' {key.rstrip("_")}="{escape(str(v))}"' for key, v in attributes.items() if v)
    return Html(f"<{name}{pairs}>" + ("" if name in ("img", "col") else f"{join(*content)}</{name}>"))


def table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    numbers: Container[int] = (),
    *,
    widths: Sequence[str] = (),
    style: str = "table-layout:auto;margin:.4em 0",
) -> Html:
    """Return a table. A row is a list of cells, or one text across all columns, as from `first_lines`.

    `numbers` are the positions of the columns to align right. The header may be empty.
    """
    rows = list(rows)
    n_columns = max((len(row) for row in [header, *rows] if not isinstance(row, str)), default=1)

    def line(row: Sequence[object], kind: str = "td") -> Html:
        if isinstance(row, str):
            kind = "th" if isinstance(row, Heading) else "td"
            return tag("tr", tag(kind, row, colspan=n_columns, style=_LEFT))
        right = _RIGHT if kind == "td" else "text-align:right"  # a long heading may wrap
        cells = (tag(kind, _cell(c), style=right if at in numbers else _LEFT) for at, c in enumerate(row))
        return tag("tr", *cells, style="border-top:1px solid #999;font-style:italic" * isinstance(row, Total))

    columns = [tag("colgroup", *(tag("col", style=f"width:{width}") for width in widths))] if widths else []
    head = [tag("thead", line(header, "th"))] if header else []
    return tag("table", *columns, *head, tag("tbody", *map(line, rows)), style=style)


def display(*content: object, title: str = "", notes: Iterable[str] = ()) -> Html:
    """Return what an object shows in a notebook: a bold title, the content, and notes in small print."""
    above = [tag("b", shortened(title, 3 * _CELL_LENGTH))] if title else []
    below = [tag("div", tag("small", note, style="opacity:.75")) for note in notes if note]
    return tag("div", *above, *content, *below, class_=PLAIN, style="overflow-x:auto")


def _cell(value: object) -> str:
    return value if isinstance(value, Html) else shortened(str(value), _CELL_LENGTH)
