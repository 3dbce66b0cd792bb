"""What the text in a table's column stands for: numbers, dates or categories."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.data.labels import MEANINGS
from workbench.data.opening import DataError

MISSING = {"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}
_NO_NUMBER = {"-", "–", "—", ".", "na", "n/a", "n.a.", "nan", "null", "none"}  # missing only among numbers
_NUMERALS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
        r"|[+-]?inf(?:inity)?",
        re.IGNORECASE,
    )
    for mark, group in (".,", ",.")
}
_QUANTITY = re.compile(r"[(+-]?[$€£¥]? ?[+-]?\d[\d.,]*(?:[%$€£¥)-]| [^\d\s]{1,5})?|\d+[.,]\d+[^\d\s]{1,5}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d.*)?")
_OTHER_DATE = re.compile(
    r"(?:\d{1,4}[./-]\d\d?[./-]\d{1,4}|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}|\w{3,9} \d\d?, \d{4})\b.*"
)
_OR_DECLARE = "If the column holds categories or identifiers, list it in nominal= or ids=."


@dataclass(frozen=True)
class Cells:
    """Named columns from a CSV file, which are text, or from a DataFrame."""

    names: list[str]
    columns: list[Any]
    source: object
    lines: np.ndarray | None = None
    separator: str | None = None

    def fault(self, problem: str, row: int) -> DataError:
        if self.lines is None:
            return DataError(problem, f"{self.source}, row {row}")
        return DataError(problem, self.source, self.lines[row])


class TextColumn:
    """A column as its distinct words and, for each row, the number of its word."""

    def __init__(self, table: Cells, position: int) -> None:
        self.table, self.name = table, table.names[position]
        self.codes, found = pd.factorize(
            np.asarray(table.columns[position], dtype=object), use_na_sentinel=False
        )
        self.words = [_clean(value) for value in found]

    @cached_property
    def present(self) -> list[str]:
        return list(dict.fromkeys(word for word in self.words if word not in MISSING))

    def expand(self, meanings: dict[str, Any], missing: Any = np.nan, dtype: Any = float) -> np.ndarray:
        return np.array([meanings.get(word, missing) for word in self.words], dtype=dtype)[self.codes]

    def fault(self, word: str, problem: str) -> DataError:
        row = int(np.argmax(self.codes == self.words.index(word)))
        return self.table.fault(f"{word[:80]!r} in column {self.name!r} {problem}", row)

    def is_mostly(self, words: Iterable[str]) -> bool:
        """Whether at least half of the filled cells hold one of these words."""
        chosen = self.expand(dict.fromkeys(words, 1), 0).sum()
        return chosen > 0 and 2 * chosen >= self.expand(dict.fromkeys(self.present, 1), 0).sum()

    def readings(self) -> dict[str, np.ndarray]:
        """Return the numbers under each decimal mark with which every cell is one."""
        words = [word for word in self.present if word.lower() not in _NO_NUMBER]
        if self.present and not words:
            return {}
        plain = [word if word.isascii() else _plain_numeral(word) for word in words]
        found = {}
        for mark, numeral in _NUMERALS.items():
            if all(map(numeral.fullmatch, plain)):
                to_python = str.maketrans(mark, ".", " '’" + ".,".replace(mark, ""))
                numbers = [float(word.translate(to_python)) for word in plain]
                found[mark] = self.expand(dict(zip(words, numbers, strict=True)))
        return found

    def dates(self) -> np.ndarray | None:
        if not self.is_mostly(filter(_ISO_DATE.fullmatch, self.present)):
            return None
        moments = pd.to_datetime(self.present, format="ISO8601", utc=True, errors="coerce")
        if moments.hasnans:
            raise self.fault(self.present[moments.isna().argmax()], "is not a date such as 2024-12-31.")
        return self.expand(dict(zip(self.present, milliseconds(pd.Series(moments)), strict=True)))

    def refuse_spoilt_numbers(self) -> None:
        """Numbers and dates that cannot be read must not pass for categories."""
        dates = list(filter(_OTHER_DATE.fullmatch, self.present))
        if self.is_mostly(dates):
            raise self.fault(dates[0], f"looks like a date; write dates as 2024-12-31. {_OR_DECLARE}")
        plain = {word: _plain_numeral(word) for word in self.present}
        by_mark = [[w for w in plain if numeral.fullmatch(plain[w])] for numeral in _NUMERALS.values()]
        numerals = {*max(by_mark, key=len)}
        if self.is_mostly(word for word in plain if word in numerals or _QUANTITY.fullmatch(plain[word])):
            odd = next(word for word in plain if word not in numerals and word.lower() not in _NO_NUMBER)
            raise self.fault(odd, f"is not a plain number. Leave a missing value empty. {_OR_DECLARE}")

    def categorical(self, known: Iterable[str] = (), exact: bool = False) -> pd.Categorical:
        """Code the words. One that differs only in case from one `known` category is that category."""
        spellings: dict[str, list[str]] = {}
        for word in known:
            spellings.setdefault(_loosely(word), []).append(word)
        chosen = {w: s[0] if len(s := spellings.get(_loosely(w), [])) == 1 else w for w in self.present}
        if not exact:
            for word in self.present:
                chosen[word] = spellings.setdefault(_loosely(word), [word])[0]
                if chosen[word] != word and _loosely(word) not in MEANINGS:
                    raise self.fault(
                        word,
                        f"is nearly the same as {chosen[word]!r}. Spell them alike or, to keep them "
                        "apart, list the column in nominal=.",
                    )
        categories = pd.Index(sorted(set(chosen.values()), key=lambda w: (w.casefold(), w)), dtype=object)
        return pd.Categorical(self.expand(chosen, None, object), categories)


def milliseconds(moments: pd.Series) -> np.ndarray:
    """Count from the epoch, as ARFF's dates do. A time without a zone is taken as UTC."""
    elapsed = pd.to_datetime(moments, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    return (elapsed / pd.Timedelta(milliseconds=1)).to_numpy(float, na_value=np.nan)


def _loosely(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().rstrip(".")


def _clean(value: Any) -> str:
    if not isinstance(value, str):
        if pd.isna(value):
            return ""
        value = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return unicodedata.normalize("NFC", value.strip())


def _plain_numeral(word: str) -> str:
    if any(unicodedata.category(letter) == "No" for letter in word):  # 10² is not 102
        return word
    return unicodedata.normalize("NFKC", word).replace("−", "-")
