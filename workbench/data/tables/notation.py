"""Numbers and dates as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from workbench.data.matrices import check_whole_numbers
from workbench.data.tables.cells import MANY, MISSING, Values

OR_DECLARE = "If the column holds categories, text or identifiers, list it in nominal=, text= or ids=."
DAY_FIRST, MONTH_FIRST = "day first", "month first"

_PLACEHOLDERS = re.compile(
    r"[-–—.]+|n[./]?a\.?|<na>|nan|nat|null|none|unknown|missing|not available", re.IGNORECASE
)
_NUMERALS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
        r"|[+-]?inf(?:inity)?",
        re.IGNORECASE,
    )
    for mark, group in (".,", ",.")
}
_CURRENCY = "[A-Z]{0,2}[$£¥\u20a0-\u20bf]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs\\.?)(?= )"
_MEASURE = r"%|°[CF]?|/5|/100?|[ck]?m[23]|(?:(?:sq|cu|fl)\.? )?[^\W\d][^\d\s]{0,7}"
_UNIT = re.compile(rf"^[-+]?({_CURRENCY}) ?\d|\d ?({_CURRENCY}|{_MEASURE})$")
_CLOCK = re.compile(r"\d{1,4}(:[0-5]\d){1,2}")
_CLOCK_UNITS = {1: "h:mm", 2: "h:mm:ss"}  # by the number of colons
_MAY_BE_CODE = re.compile(r"\d+[^\W\d]\S*|.*[:/]\d+")  # 12B and 3:16, unless all cells are written alike
_SIGNED_OTHERWISE = re.compile(r"\([\d.,]+\)|[\d.,]+-")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY, _TIME = r"\d\d?(?:st|nd|rd|th|\.)?", r"(?:(?:T|,? +)\d\d?[:\d][\d:.]*(?: ?[AP]M)?(?: ?[-+\w:]{1,9})?)?"
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?!\d),?(.*)")
_MONTH_OF_YEAR = re.compile(rf"(?:19|20)\d\d-(?:0[1-9]|1[0-2])|{_MONTH},? \d{{4}}", re.IGNORECASE)
_DATE = re.compile(
    r"(?:\d{4}([./-])\d\d?\1\d\d?|\d\d?([./-])\d\d?\2\d{4}|\d\d?([/-])\d\d?\3\d\d|\d\d\.\d\d\.\d\d"
    rf"|\d{{4}}-{_MONTH}-\d\d?|\d\d{_MONTH}\d{{4}}"
    rf"|(?:[a-z]{{3,9}},? )?(?:{_DAY}[ /-]{_MONTH},?[ /-](?:\d\d){{1,2}}|{_MONTH} {_DAY},? \d{{4}})){_TIME}"
    rf"|[a-z]{{3}} {_MONTH} +\d\d? [\d:]{{8}} (?:\S+ )?\d{{4}}",
    re.IGNORECASE,
)


def is_placeholder(word: str) -> bool:
    """Whether a word means "missing" among numbers or dates. Among categories it may be one."""
    return word in MISSING or bool(_PLACEHOLDERS.fullmatch(word))


def is_number(word: str) -> bool:
    word = bare(word)
    return bool(_NUMERALS["."].fullmatch(word) or _NUMERALS[","].fullmatch(word))


def is_quantity(word: str) -> bool:
    """Whether a word is meant as a number, even if it cannot be read as one."""
    unit = "" if _MAY_BE_CODE.fullmatch(word) else unit_of(word)
    return is_number(bare(word, unit)) or bool(_SIGNED_OTHERWISE.fullmatch(word))


def share_a_unit(words: Sequence[str]) -> bool:
    """Whether all are numbers with one unit, as 12kg and 7kg are, or at least most, and many of them."""
    unit = commonest_unit(words)
    fitting = [word for word in words if unit and unit_of(word) == unit and is_number(bare(word, unit))]
    are_most = 2 * len(fitting) > len(words) and len(set(fitting)) > MANY
    return are_most or 0 < len(fitting) == len(words)


def commonest_unit(words: Sequence[str]) -> str:
    return Counter(map(unit_of, words[:100])).most_common(1)[0][0] if words else ""


def is_date(word: str) -> bool:
    return bool(_DATE.fullmatch(word))


def are_months(words: Collection[str]) -> bool:
    """Whether all are like 2024-03 or March 2024. It takes all, since 2011-12 may also be a season."""
    return all(_MONTH_OF_YEAR.fullmatch(word) or is_placeholder(word) for word in words)


def unit_of(word: str) -> str:
    if _CLOCK.fullmatch(word):
        return _CLOCK_UNITS[word.count(":")]
    match = _UNIT.search(word) if len(word) < 40 else None
    return match[match.lastindex or 0] if match else ""


def bare(word: str, unit: str = "") -> str:
    """Return a numeral in ASCII, and without its unit. A time is counted in its last part: 1:30 is 90."""
    if unit and unit_of(word) == unit:
        if unit in _CLOCK_UNITS.values():
            parts = reversed(word.split(":"))
            return str(sum(int(part) * 60**place for place, part in enumerate(parts)))
        word = word.replace(unit + " ", "").replace(unit, "").strip()
    if word.isascii() or any(unicodedata.category(letter) == "No" for letter in word):  # 10² is not 102
        return word
    return unicodedata.normalize("NFKC", word).replace("−", "-")


def decimal_marks(words: Collection[str], unit: str = "") -> list[str]:
    """Return the decimal marks with which every word is a number. With 1,234 alone, both are."""
    return [
        mark for mark, numeral in _NUMERALS.items() if all(numeral.fullmatch(bare(w, unit)) for w in words)
    ]


def first_misfit(words: Collection[str], unit: str = "") -> str:
    """Return the first word that is not a number written like most of the others."""
    misfits = ([w for w in words if not numeral.fullmatch(bare(w, unit))] for numeral in _NUMERALS.values())
    return min(misfits, key=len)[0]


def numbers(name: str, words: Collection[str], mark: str, unit: str) -> dict[str, float]:
    to_python = str.maketrans(mark, ".", " '’" + ".,".replace(mark, ""))
    numerals = [bare(word, unit).translate(to_python) for word in words]
    check_whole_numbers(name, (int(n) for n in numerals if 15 < len(n) < 300 and n.lstrip("+-").isdigit()))
    return dict(zip(words, map(float, numerals), strict=True))


def date_orders(words: Collection[str]) -> list[str] | None:
    """Return the orders in which all dates such as 03/04/2024 can be read; None if there is no such date."""
    if not (found := [match for match in map(_YEAR_LAST.match, words) if match]):
        return None
    month_at = {DAY_FIRST: 3, MONTH_FIRST: 1}
    return [order for order, at in month_at.items() if max(map(int, {match[at] for match in found})) <= 12]


def dates(column: Values, words: list[str], order: str) -> np.ndarray:
    """Return the milliseconds of each row. `order` is needed for dates that end in their year."""
    iso = np.array([_year_first(column, word, order) for word in words] if order else words, dtype=object)
    moments = milliseconds(pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce"))
    for at in np.flatnonzero(np.isnan(moments)):
        # Only names of months and AM or PM are left to the lenient parser, which would swap day and month.
        word = words[at]
        if (is_date(word) or are_months([word])) and re.search("[a-z]{2}", word, re.IGNORECASE):
            (moments[at],) = milliseconds(
                pd.to_datetime([iso[at]], format="mixed", utc=True, errors="coerce")
            )
        if np.isnan(moments[at]):
            raise column.fault(word, f"is not a date such as 2024-12-31. {OR_DECLARE}")
    if len(words) == len(column.words) - 1:  # no word is a placeholder
        return np.append(moments, np.nan)[column.codes]
    return column.expand(dict(zip(words, moments, strict=True)))


def _year_first(column: Values, word: str, order: str) -> str:
    if not (match := _YEAR_LAST.match(word)):
        return word
    first, mark, second, year, time = match.groups()
    if len(year) == 2:
        if mark == "-":
            raise column.fault(word, f"may begin or end with its year. Write four digits. {OR_DECLARE}")
        year = ("20" if year < "69" else "19") + year  # as strptime does
    return f"{year}-{second}-{first}{time}" if order == DAY_FIRST else f"{year}-{first}-{second}{time}"


def milliseconds(moments: pd.Series | pd.Index) -> np.ndarray:
    """Count from the epoch, as ARFF's dates do. A time without a zone is taken as UTC."""
    elapsed = pd.to_datetime(moments, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    return (elapsed / pd.Timedelta(milliseconds=1)).to_numpy(float, copy=True, na_value=np.nan)
