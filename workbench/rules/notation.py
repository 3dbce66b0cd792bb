"""The kinds of condition, and the quoting of names: what printing, parsing and export agree on."""

import re
from typing import Literal, NamedTuple


class Kind(NamedTuple):
    """What follows an operator, and how code tests a value `x` against that operand `v`.

    In SQL a missing value is NULL. In Python it is NaN.
    """

    operand: Literal["bound", "value", "values", "word", "nothing"]
    sql: str
    python: str


KINDS = {
    "≤": Kind("bound", "{x} <= {v}", "{x} <= {v}"),
    "<": Kind("bound", "{x} < {v}", "{x} < {v}"),
    ">": Kind("bound", "{x} > {v}", "{x} > {v}"),
    "≥": Kind("bound", "{x} >= {v}", "{x} >= {v}"),
    "=": Kind("value", "{x} = {v}", "{x} == {v}"),
    "≠": Kind("value", "{x} <> {v}", "known({x}) and {x} != {v}"),
    "∈": Kind("values", "{x} IN ({v})", "{x} in {{{v}}}"),
    "∉": Kind("values", "{x} NOT IN ({v})", "known({x}) and {x} not in {{{v}}}"),
    "has": Kind("word", "instr({x}, {v}) > 0", "{v} in {x}"),
    "lacks": Kind("word", "instr({x}, {v}) = 0", "{v} not in {x}"),
    "is missing": Kind("nothing", "{x} IS NULL", "not known({x})"),
    "is known": Kind("nothing", "{x} IS NOT NULL", "known({x})"),
}
SYMBOLS = '←∧¬∅≤≥≠∈∉<>=!&,{}"'

# Besides a symbol, only its ending could make a name read as notation, or its start as a comment.
_ENDINGS = r"not|is +missing|is +known|and [\d,]+ more|\[stop\]"
_AMBIGUOUS = re.compile(rf"[{SYMBOLS}]|(?:^| )(?:{_ENDINGS})$|^#?(?: |$)| $", re.IGNORECASE)
_ESCAPE = re.compile(r'\\(?:[\\"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})')


def written(name: str) -> str:
    """Return a name or category as a rule prints it: in quotes, if it could be misread."""
    return name if name.isprintable() and not _AMBIGUOUS.search(name) else quoted(name)


def quoted(text: str) -> str:
    return '"' + "".join(r"\"" if letter == '"' else repr(letter)[1:-1] for letter in text) + '"'


def unquoted(text: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), text[1:-1])
