"""The declarations at the top of an ARFF file."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from workbench.data.arff.hierarchy import Edge
from workbench.data.arff.syntax import Mark, Token, quote, spelling, tokenize
from workbench.data.opening import DataError

MAX_ATTRIBUTES = 2_000_000
PARENT_COMMENT = "% @parent "  # ours: a label and a parent of it that the XML does not give
TYPE_COMMENT = "% @type "  # ours: a numeric attribute and "date", or a nominal one and "ordered"

_JAVA_DATE_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*|.")
_STRPTIME = {
    "y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j",
    "E": "%a", "EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "SSS": "%f",
    "X": "%z", "Z": "%z", "z": "%z",
}  # fmt: skip


@dataclass(frozen=True)
class Attribute:
    """A column of a file."""

    name: str
    kind: Literal["numeric", "nominal", "string", "date", "hierarchical"] = "numeric"
    values: tuple[str, ...] = ()  # of a nominal attribute, or Clus's declaration of a hierarchical one
    date_format: str = ""  # for strptime

    def declaration(self) -> str:
        kind = "{" + ",".join(map(quote, self.values)) + "}" if self.kind == "nominal" else self.kind
        return f"@attribute {quote(self.name)} {kind}"


@dataclass(frozen=True)
class Header:
    relation: str
    attributes: list[Attribute]
    edges: list[Edge]
    types: dict[str, str]


def read_header(lines: Iterator[tuple[int, str]], path: Path) -> tuple[Header, tuple[int, str]]:
    """Consume the lines up to `@data`. Also return the rest of that line, which may hold a row."""
    relation = ""
    attributes: dict[str, Attribute] = {}
    edges: list[Edge] = []
    types: dict[str, str] = {}
    for number, line in lines:
        if line.startswith(PARENT_COMMENT) and len(pair := tokenize(line.removeprefix(PARENT_COMMENT))) == 2:
            edges.append((spelling(pair[0]), spelling(pair[1])))
        if line.startswith(TYPE_COMMENT) and len(pair := tokenize(line.removeprefix(TYPE_COMMENT))) == 2:
            types[spelling(pair[0])] = spelling(pair[1])
        if not (tokens := tokenize(line)):
            continue
        keyword, *rest = tokens
        try:
            match spelling(keyword).lower():
                case "@relation":
                    relation = " ".join(map(spelling, rest))
                case "@attribute":
                    _declare(_attribute(rest), attributes)
                case "@data" if attributes:
                    first_row = line[line.index("@") + len("@data") :]
                    return Header(relation, list(attributes.values()), edges, types), (number, first_row)
                case _:
                    expected = "@attribute or @data" if attributes else "@relation or @attribute"
                    raise ValueError(f"expected {expected}, found {spelling(keyword)[:40]!r}.")
        except ValueError as error:
            raise DataError(str(error), path, number) from None
    raise DataError("there is no @data line: the file is empty, cut short or not ARFF.", path)


def _declare(attribute: Attribute, attributes: dict[str, Attribute]) -> None:
    if attribute.name in attributes:
        raise ValueError(f"attribute {attribute.name!r} is declared twice.")
    if len(attributes) == MAX_ATTRIBUTES:
        raise ValueError(f"a file may have at most {MAX_ATTRIBUTES:,} attributes.")
    attributes[attribute.name] = attribute


def _attribute(tokens: list[Token]) -> Attribute:
    if len(tokens) < 2:
        raise ValueError("an attribute needs a name and a type.")
    name, kind, rest = spelling(tokens[0]), spelling(tokens[1]), tokens[2:]
    if tokens[1] is Mark.OPEN:
        return Attribute(name, "nominal", _nominal_values(name, rest))
    match kind.lower():  # a range or an attribute weight may follow; neither changes the values
        case "numeric" | "real" | "integer":
            return Attribute(name)
        case "string" | "key":  # the second is Clus's
            return Attribute(name, "string")
        case "date":
            pattern = rest[0] if rest and isinstance(rest[0], str) else "yyyy-MM-dd'T'HH:mm:ss"
            return Attribute(name, "date", date_format=_strptime_format(name, pattern))
        case "hierarchical" if rest:
            return Attribute(name, "hierarchical", tuple(spelling(t) for t in rest if isinstance(t, str)))
        case "hierarchical":
            raise ValueError(f"attribute {name!r} must list its classes, as in hierarchical 1,1/1,2.")
        case "relational":
            raise ValueError(f"attribute {name!r} is relational; only flat tables can be read.")
    raise ValueError(
        f"attribute {name!r} has the unknown type {kind!r}. The types are numeric, string, date and "
        "{a,list,of,values}; a name with a space needs quotes."
    )


def _nominal_values(name: str, tokens: list[Token]) -> tuple[str, ...]:
    if Mark.CLOSE not in tokens:
        raise ValueError(f"the values of attribute {name!r} lack their closing brace.")
    values = tuple(map(spelling, tokens[: tokens.index(Mark.CLOSE)]))
    if len(set(values)) < len(values):
        repeated = Counter(values).most_common(1)[0][0]
        raise ValueError(f"attribute {name!r} declares the value {repeated!r} twice.")
    return values


def _strptime_format(name: str, java_pattern: str) -> str:
    def translate(field: re.Match[str]) -> str:
        if field[2] is None:
            return (field[0] if field[1] is None else field[1] or "'").replace("%", "%%")
        if code := _STRPTIME.get(field[0]) or _STRPTIME.get(field[2]):
            return code
        raise ValueError(f"the date pattern of attribute {name!r} has the unsupported field {field[0]!r}.")

    return _JAVA_DATE_FIELD.sub(translate, java_pattern)
