"""SQL for literals, and for reading a raw cell as the model does. SQLite and DuckDB take all of it alike."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterable
from fractions import Fraction
from functools import cache

from workbench.data.matching import as_number, unique_keys
from workbench.data.tables.cells import MISSING, loosely
from workbench.data.tables.words import TOKEN
from workbench.rules.export.inputs import Input

PLAIN_LETTERS = "'abcdefghijklmnopqrstuvwxyz0123456789_ '"  # which stand in a text's words as they are
_WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))
WHITE_SPACE = f"'{json.dumps([_WHITE_SPACE])}' ->> 0"  # the two engines share no other way to escape these
_LOWER_ASCII = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def identifier(name: str) -> str:
    if not name:
        raise ValueError("SQL has no empty name. Rename that column or label, or use to_python().")
    return _quoted(name, '"')


def string(text: str) -> str:
    return _quoted(text, "'")


def strings(texts: Iterable[str]) -> str:
    return ", ".join(map(string, sorted(texts)))


def _quoted(text: str, mark: str) -> str:
    if re.search("[\0\ud800-\udfff]", text):
        raise ValueError(f"SQL cannot hold {text!r}. Rename it, or use to_python().")
    return mark + text.replace(mark, 2 * mark) + mark


def double(value: float) -> str:
    """Return a literal that is read as exactly this float."""
    if abs(value) < 2**22 and (2 * value).is_integer():
        return repr(value).removesuffix(".0")
    # SQLite rounds twice, which may go astray near the middle between two floats.
    is_safe = abs(Fraction(repr(value)) - Fraction(value)) < Fraction(math.ulp(value)) * Fraction(49, 100)
    text = repr(value) if is_safe else f"{value:.18e}"
    return text if "e" in text else f"{text.removesuffix('.0')}e0"  # else DuckDB takes it for a decimal


def number(cell: str) -> str:
    """An empty text, a placeholder and NaN are missing."""
    text = f"CAST({cell} AS TEXT)"
    checked = f"CASE ltrim({text}, '0123456789+-.eE ') WHEN '' THEN CAST({cell} AS DOUBLE)"
    return f"CASE WHEN {text} GLOB '*[0-9]*' THEN {checked}\n      ELSE {_fault('a number', text)} END END"


def _fault(wanted: str, text: str) -> str:
    """Fail the query. SQLite casts any text to a number, so there a faulty JSON path has to do it."""
    message = f"'not {wanted}: ' || {text}"
    return f"CAST(COALESCE(CAST(json_extract('{{}}', {message}) AS TEXT), {message}) AS DOUBLE)"


def date(text: str) -> str:
    """Count the milliseconds since 1970 from ISO text, since the engines share no function for dates."""

    def part(of: str, *span: int) -> str:
        return f"CAST('0' || substr({of}, {', '.join(map(str, span))}) AS DOUBLE)"

    month, time = part(text, 6, 2), f"substr({text}, 12)"
    year = (
        f"({part(text, 1, 4)} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END)"  # from March, so a leap day ends it
    )
    # Each round() is a division rounded down: the days of the years, less the centuries, and of the months.
    days = (
        f"round(365.25e0 * {year} - 0.375) - round(({year} - 49.5) / 100) + round(({year} - 199.5) / 400)\n"
        f"        + round(30.6e0 * (({month} + 9) % 12)) + {part(text, 9, 2)} - 719469"
    )
    zone = f"ltrim({time}, '0123456789:. ')"
    clock, offset = f"substr({time}, 1, length({time}) - length({zone}))", f"replace({zone}, ':', '')"
    sign = f"CASE substr({zone}, 1, 1) WHEN '+' THEN -1 ELSE 1 END"
    minutes = (
        f"({days}) * 1440\n        + {part(clock, 1, 2)} * 60 + {part(clock, 4, 2)}\n"
        f"        + {sign} * ({part(offset, 2, 2)} * 60 + {part(offset, 4, 2)})"
    )
    return (
        f"CASE WHEN {text} GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' THEN (({minutes}) * 60000000\n"
        f"        + round({part(clock, 7)} * 1000000)) / 1000\n"
        f"      WHEN {text} GLOB '*[0-9]*' THEN {_fault('an ISO date', text)} END"
    )


def category(text: str, column: Input, white_space: str) -> str:
    """Return the category as the rules spell it, or an unseen one as it is."""
    trimmed, known = f"trim({text}, {white_space})", set(column.categories)
    padded = {name for name in known if name != name.strip()}
    spellings = " ".join(
        f"WHEN {string(key)} THEN {string(name)}" for key, name in _spellings(column).items()
    )
    respelled = f"CASE rtrim(lower({trimmed}), '.') {spellings} ELSE {trimmed} END" if spellings else trimmed
    exact = f"WHEN {text} IN ({strings(padded)}) THEN {text} " if padded else ""
    if known & MISSING:
        exact += f"WHEN {trimmed} IN ({strings(known & MISSING)}) THEN {trimmed} "
    return f"CASE {exact}WHEN {trimmed} IN ({strings(MISSING)}) THEN NULL\n      ELSE {respelled} END"


def _spellings(column: Input) -> dict[str, str]:
    """Return what the tested categories may look like in lower case, which in SQLite is of ASCII only."""
    keys = set()
    for name in column.tested:
        forms = {name, name.upper(), name.lower(), name.capitalize(), name.title()}
        if (value := as_number(name)) is not None:
            forms |= {repr(value), repr(value).removesuffix(".0"), {0: "false", 1: "true"}.get(value, name)}  # type: ignore[call-overload]
        forms |= {unicodedata.normalize("NFD", form) for form in forms}
        keys |= {
            key.strip().rstrip(".") for form in forms for key in (form.lower(), form.translate(_LOWER_ASCII))
        }
    loose, numeric = (unique_keys(column.categories, key) for key in (loosely, as_number))
    found = {key: loose.get(loosely(key), numeric.get(as_number(key))) for key in sorted(keys)}
    names = {key: column.categories[at] for key, at in found.items() if at is not None}
    return {key: name for key, name in names.items() if name in column.tested}


def in_words(letter: str, column: Input, ranges: str) -> str:
    """Return what one letter of a text becomes, so that the text turns into its words between spaces."""
    for word in column.tested:
        if re.search("ς|σ(?![α-ωά-ώ])", word):
            raise ValueError(
                f"SQL cannot tell whether a capital Σ stands for the sigma in {word!r}. Use to_python(), or "
                "remove the rules on that word with with_rules."
            )
    wanted = set("".join(column.tested))
    capitals = {capital: small for capital, small in _capitals().items() if wanted & set(small)}
    lowered = " ".join(f"WHEN {string(capital)} THEN {string(small)}" for capital, small in capitals.items())
    apart = f"(SELECT apart FROM {ranges} WHERE unicode({letter}) BETWEEN low AND high)"
    other = f"COALESCE({apart} || {letter} || {apart}, ' ')"
    return f"CASE {letter} {lowered}\n      ELSE {other} END" if lowered else other


@cache
def _capitals() -> dict[str, str]:
    return {letter: letter.lower() for letter in map(chr, range(0x20000)) if letter != letter.lower()}


@cache
def letter_ranges() -> str:
    """Return rows of the first and last code of letters, and a space if each is a word by itself."""
    rows: list[list[int]] = []
    for match in re.finditer(TOKEN, "".join(map(chr, range(sys.maxunicode + 1)))):
        is_apart = re.fullmatch(TOKEN, 2 * match[0][0]) is None
        if rows and rows[-1][1:] == [match.start() - 1, is_apart]:
            rows[-1][1] = match.end() - 1
        else:
            rows.append([match.start(), match.end() - 1, is_apart])
    return ",".join(f"({low},{high},'{' ' * is_apart}')" for low, high, is_apart in rows)
