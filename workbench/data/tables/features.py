"""The one step that gives each column a role and a type, for `load`, `fit`, `predict` and `compare`."""

import datetime
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.common.cancelling import raise_if_cancelled
from workbench.common.listing import counted, listing
from workbench.data.labels import MEANINGS
from workbench.data.matrices import Matrix, check_whole_numbers, joined_columns
from workbench.data.opening import DataError
from workbench.data.tables import notation, roles
from workbench.data.tables.cells import MANY, MISSING, Cells, Values, as_text, loosely
from workbench.data.tables.columns import WORD_CATEGORIES, Categories, Column, Type
from workbench.data.tables.notation import OR_DECLARE
from workbench.data.tables.words import word_features

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_CELL_TYPES = (str, bytes, Number, np.generic, datetime.date, datetime.time, list, tuple, set, np.ndarray)


class UnusableColumn(ValueError, TypeError):
    """A column holds objects that are no data. scikit-learn expects a TypeError here."""


@dataclass(frozen=True)
class Choices:
    """What overrules the decisions: the user's options, and then what the training data was like."""

    ids: Collection[str] = ()
    features: Collection[str] = ()
    nominal: Collection[str] = ()
    text: Collection[str] = ()
    index: Collection[str] = ()  # a first column that had no name
    decimal: str | None = None
    day_first: bool | None = None
    trained: Mapping[str, Column] = field(default_factory=dict)
    categories: Mapping[str, Categories] = field(default_factory=dict)
    unused: Collection[str] = ()  # columns on which no prediction depends


@dataclass(frozen=True)
class Features:
    """The fields of a `Dataset` that do not concern its labels."""

    X: Matrix
    feature_names: list[str]
    categories: list[Categories]
    ids: dict[str, np.ndarray] = field(default_factory=dict)
    texts: dict[str, np.ndarray] = field(default_factory=dict)
    decisions: tuple[Column, ...] = ()


@dataclass(frozen=True)
class _Read:
    column: Column
    values: Any  # a number per row, or the text of an identifier or text column
    categories: Categories = None


def read_features(cells: Cells, names: Sequence[str], choices: Choices) -> Features:
    """Decide what the named columns hold, and turn those that are features into a matrix."""
    typing = _Typing(cells, names, choices)
    parts: list[Any] = []
    found = Features(np.empty(0), [], [])
    reads = [typing.read(name) for name in names]
    for read in reads:
        name = read.column.name
        if read.column.role == "id":
            found.ids[name] = read.values
        elif read.column.type == "text":
            words, word_names = word_features(name, read.values)
            found.texts[name] = read.values
            parts.append(words)
            found.feature_names.extend(word_names)
            found.categories.extend([WORD_CATEGORIES] * len(word_names))
        else:
            parts.append(read.values)
            found.feature_names.append(name)
            found.categories.append(read.categories)
    decisions = tuple(read.column for read in reads)
    if not found.feature_names and not choices.trained:
        others = listing([f"{c.name!r} ({c.role}: {c.reason})" for c in decisions]) or "none"
        advice = " To learn from one, list it in features= or text=." if decisions else ""
        raise DataError(
            f"no feature is left; the columns that are not labels: {others}.{advice} "
            "If another table holds the features, load that one, with this one as labels=.",
            cells.source,
        )
    is_plain = len(parts) == len(cells.names) and all(map(is_plain_number, cells.frame.dtypes))
    if is_plain and not any(found.categories) and not found.texts:
        X = cells.frame.to_numpy()  # which need not copy
    else:
        X = joined_columns(parts, len(cells.rows))
    return replace(found, X=X, decisions=decisions)


def is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


class _Typing:
    def __init__(self, cells: Cells, names: Sequence[str], choices: Choices) -> None:
        self._cells, self._names, self._choices = cells, names, choices

    def read(self, name: str) -> _Read:
        raise_if_cancelled()
        if name not in self._choices.unused:
            return self._read(name)
        with suppress(ValueError):
            read = self._read(name)
            if read.column.role == "id" or not _has_infinity(read.values):
                return read
        column = Column(name, "feature", "number", "left empty: it cannot be read, and no rule uses it")
        return _Read(column, np.full(len(self._cells.rows), np.nan))

    def _read(self, name: str) -> _Read:
        choices, trained = self._choices, self._choices.trained.get(name)
        if name in choices.ids:
            return self._identifier(name, "listed in ids=")
        if choices.trained and (not trained or trained.role != "feature"):
            return self._identifier(name, "not a feature of the training data")
        if name in choices.text or (trained and trained.type == "text"):
            return _text(Values(self._cells, name), "as in training" if trained else "listed in text=")
        if name in choices.nominal:
            return self._category(Values(self._cells, name), "listed in nominal=", exact=True)
        may_identify = not trained and name not in choices.features
        if may_identify and name in choices.index:
            return self._identifier(name, "the first column, without a name")
        if may_identify and (reason := roles.identifier_by_name(self._cells, name)):
            return self._identifier(name, reason)
        read = self._typed(name) or self._written(Values(self._cells, name), trained, may_identify)
        if trained:
            self._check_type(read, trained)
        if may_identify and self._numbers_the_rows(read):
            return self._identifier(name, "numbers the rows")
        return read

    def _numbers_the_rows(self, read: _Read) -> bool:
        """A count of the rows stands first, or after the index that pandas saved, and is not all there is."""
        name, first = read.column.name, self._names[: len(self._choices.index) + 1]
        is_number = read.column.type == "number" and isinstance(read.values, np.ndarray)
        if not is_number or read.column.role == "id" or len(self._names) == len(first):
            return False
        found = name, read.values, isinstance(self._cells.source, Path)
        return (name in first and roles.counts_the_rows(*found)) or roles.are_serial_numbers(*found)

    def _identifier(self, name: str, reason: str) -> _Read:
        kind: Type = "number" if Values(self._cells.thinned, name).is_mostly(notation.is_number) else "text"
        return _Read(Column(name, "id", kind, reason), self._cells.texts(name))

    def _check_type(self, read: _Read, trained: Column) -> None:
        types = read.column.type, trained.type
        if types == ("number", "date") and not np.isnan(read.values).all():
            problem = f"column {trained.name!r} holds numbers, but in training it held dates. Give dates."
            raise DataError(problem, self._cells.source)
        if types == ("date", "number"):  # ARFF files and older models keep dates as plain numbers
            message = f"Column {trained.name!r} was numeric in training: its dates count as ms since 1970."
            warnings.warn(message, stacklevel=2)

    def _typed(self, name: str) -> _Read | None:
        """Read a column whose type the source has settled."""
        column, mark = self._cells.columns[name], self._cells.decimal or ""
        if isinstance(column.dtype, pd.SparseDtype):
            return _sparse(name, column)
        if isinstance(column.dtype, pd.CategoricalDtype):
            was_measured = name in self._choices.trained and not self._choices.categories.get(name)
            return _declared(name, column) if self._cells.typed and not was_measured else None
        kind = pd.api.types.infer_dtype(column, skipna=True)
        if kind in _NUMBERS:
            check_whole_numbers(name, column)
            plain = is_plain_number(column.dtype)
            values = column.to_numpy() if plain else column.to_numpy(dtype=float, na_value=np.nan)
            return _Read(Column(name, "feature", "number", "numbers", mark), values)
        if kind == "boolean":
            values = column.to_numpy(dtype=float, na_value=np.nan)
            return _Read(Column(name, "feature", "category", "true or false"), values, ("False", "True"))
        if kind.startswith("timedelta"):
            values = (pd.to_timedelta(column) / pd.Timedelta(seconds=1)).to_numpy(float, na_value=np.nan)
            return _Read(Column(name, "feature", "number", "durations, in seconds"), values)
        if kind in ("datetime64", "datetime", "date", "period") and not self._choices.categories.get(name):
            moments = pd.PeriodIndex(column).to_timestamp() if kind == "period" else column
            return _Read(Column(name, "feature", "date", "dates"), notation.milliseconds(moments))
        if kind == "complex":
            raise ValueError(f"Complex data not supported: column {name!r} must hold real numbers.")
        for cell in column.dropna() if kind.startswith("mixed") else ():
            if not isinstance(cell, _CELL_TYPES):
                raise UnusableColumn(
                    f"Column {name!r} holds a {type(cell).__name__}. Each argument must be a string, a date "
                    "or a number: convert the column, or list it in ids=."
                )
        return None

    def _written(self, column: Values, trained: Column | None, may_identify: bool) -> _Read:
        """Read a column of text."""
        if trained and trained.type in ("category", "ordered"):
            return self._category(column, "as in training", exact=True)
        if not column.present or (trained and all(map(notation.is_placeholder, column.present))):
            return _Read(Column(column.name, "feature", "number", "empty"), column.expand({}))
        sample = [word for word in column.sample if not notation.is_placeholder(word)]
        is_date = _mostly(sample, notation.is_date) or (sample and notation.are_months(column.present))
        if is_date or (trained and trained.type == "date"):
            return self._dates(column, trained)
        if may_identify and roles.is_padded_code(column):
            return self._identifier(column.name, "numerals with leading zeros, which hardly repeat")
        is_number = _mostly(sample, notation.is_quantity) or notation.share_a_unit(sample)
        if (trained or is_number) and (read := self._numbers(column, trained)):
            return read
        has_units = is_number and notation.commonest_unit(sample)  # such as 90 min beside 2 seasons
        reason = roles.identifier_by_values(column) if may_identify and not has_units else None
        if may_identify and len(column.present) > MANY and column.is_mostly(roles.has_several_figures):
            _warn_of_figures(column, "learned from" if reason else "read as numbers")
            reason = reason and "several numbers a cell, which hardly repeat"
        if reason:
            return _Read(Column(column.name, "id", "text", reason), column.texts())
        if roles.is_text(column):
            return _text(column, "several words a cell, and few cells alike")
        return self._category(column, "", exact=False)

    def _numbers(self, column: Values, trained: Column | None) -> _Read | None:
        words = [word for word in column.present if not notation.is_placeholder(word)]
        unit = trained.unit if trained else notation.commonest_unit(words)
        if marks := notation.decimal_marks(words, unit):
            mark = self._decimal_mark(column, words, marks, trained)
            reason = f"numbers in {unit}" if unit else "numbers"
            decided = Column(column.name, "feature", "number", reason, mark, unit)
            return _Read(decided, column.expand(notation.numbers(column.name, words, mark or ".", unit)))
        if not trained and _are_no_measurements(column, unit):
            return None
        misfit = notation.first_misfit(words, unit)
        if unit and notation.unit_of(misfit):
            problem = f"is not a plain number in {unit!r}, as the others are. Write all in one unit."
        else:
            problem = (
                "is not a plain number. Leave a missing value empty, and delete a row of units or totals."
            )
        raise column.fault(misfit, f"{problem} {'It was numeric in training.' if trained else OR_DECLARE}")

    def _decimal_mark(
        self, column: Values, words: list[str], marks: list[str], trained: Column | None
    ) -> str:
        """Settle whether 1,234 and 1.234 are near one or above a thousand."""
        given, separator = self._choices.decimal, self._cells.separator
        if not (marked := [word for word in words if "." in word or "," in word]):
            return given or ""
        if given and given not in marks:
            raise column.fault(marked[0], f"is not a number with the decimal mark {given!r}.")
        if given or len(marks) == 1:
            return given or marks[0]
        has_comma = any("," in word for word in marked)
        if not has_comma and separator == ",":
            return "."
        if len(self._marks_shown) == 1:
            return next(iter(self._marks_shown))
        if trained and trained.notation:
            return trained.notation
        if not has_comma and not self._marks_shown and separator != ";":
            return "."
        raise column.fault(
            marked[0], "may have a decimal mark or a thousands mark. Pass decimal='.' or decimal=','."
        )

    @cached_property
    def _samples(self) -> list[list[str]]:
        """Cells of each column that is written as text, from which an open notation may be learned."""
        names = [
            n for n in self._names if self._cells.columns[n].dtype.kind == "O" and n not in self._choices.ids
        ]
        return [
            [w for w in Values(self._cells.thinned, n).sample if not notation.is_placeholder(w)]
            for n in names
        ]

    @cached_property
    def _marks_shown(self) -> set[str]:
        shown = {marks[0] for marks in map(notation.decimal_marks, self._samples) if len(marks) == 1}
        return shown | set(self._cells.decimal or "")

    def _dates(self, column: Values, trained: Column | None) -> _Read:
        words = [word for word in column.present if not notation.is_placeholder(word)]
        if trained and column.is_mostly(notation.is_number):  # the parser would take 2024 for a date
            raise column.fault(words[0], "is a number, but in training the column held dates. Give dates.")
        orders = notation.date_orders(words)
        order = "" if orders is None else self._date_order(column, words, orders, trained)
        reason = f"dates, {order}" if order else "dates"
        return _Read(
            Column(column.name, "feature", "date", reason, order), notation.dates(column, words, order)
        )

    def _date_order(self, column: Values, words: list[str], orders: list[str], trained: Column | None) -> str:
        if self._choices.day_first is not None:
            return notation.DAY_FIRST if self._choices.day_first else notation.MONTH_FIRST
        if len(orders) < 2:  # with none, the first date that does not fit is named when it is read
            return next(iter(orders), notation.DAY_FIRST)
        others = (notation.date_orders(list(filter(notation.is_date, sample))) for sample in self._samples)
        shown = {found[0] for found in others if found and len(found) == 1}
        if len(shown) == 1:
            return shown.pop()
        if trained and trained.notation in orders:
            return trained.notation
        raise column.fault(
            words[0],
            "may have its day or its month first, and no other date decides it. "
            "Pass day_first=True or day_first=False to load, or write dates as 2024-12-31.",
        )

    def _category(self, column: Values, reason: str, exact: bool) -> _Read:
        known = self._choices.categories.get(column.name)
        signs = set(known or ()) if known else {"NA"} if _are_abbreviations(column.present) else set()
        times: Counter[str] = Counter()
        for word, count in zip(column.words, column.counts.tolist(), strict=True):
            if count and word and (word in signs or word not in MISSING):
                times[word] += count
        commonest: dict[str, str] = {}
        by_use = sorted(times, key=lambda word: (-times[word], word != loosely(word), word))
        spelled = {w: w if exact else commonest.setdefault(_spelling(w), w) for w in by_use}
        categories = tuple(sorted(set(spelled.values()), key=lambda word: (word.casefold(), word)))
        position = {word: at for at, word in enumerate(categories)}
        reason = reason or counted(len(categories), "distinct value")
        if merged := [f"{word!r} as {usual!r}" for word, usual in spelled.items() if word != usual]:
            reason += f"; read {listing(merged, 3)}"
        values = column.expand({word: position[usual] for word, usual in spelled.items()})
        return _Read(Column(column.name, "feature", "category", reason), values, categories)


def _warn_of_figures(column: Values, lost: str) -> None:
    problem = (
        f"holds several numbers, so the column is not {lost}. "
        f"Give each number a column, and write a date as 2024-12-31. {OR_DECLARE}"
    )
    warnings.warn(
        str(column.fault(next(filter(roles.has_several_figures, column.sample)), problem)), stacklevel=2
    )


def _has_infinity(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind == "f" and bool(np.isinf(values).any())


def _mostly(words: list[str], test: Callable[[str], bool]) -> bool:
    return bool(words) and 2 * sum(n for word, n in Counter(words).items() if test(word)) >= len(words)


def _are_no_measurements(column: Values, unit: str) -> bool:
    """Whether numbers and other words are a few classes (1, 2, "3+"), codes or versions, and not a slip."""
    odd: Counter[str] = Counter()
    for word, times in zip(column.present, column.counts[column.filled].tolist(), strict=True):
        if not notation.is_placeholder(word) and not notation.is_number(notation.bare(word, unit)):
            odd[word] += times

    def are_common(pattern: str) -> bool:
        found = [times for word, times in odd.items() if re.match(pattern, word)]
        return len(found) > 1 and sum(found) > max(2, column.n_filled / 20)

    if are_common(r"\d+\.\d+\.\d"):  # among versions, 1.10 is no number either
        return True
    if any(re.search(r"\d[.,]\d|^#|^\(\d+\)$|\d-$", word) for word in column.present):
        return False
    are_few_classes = len(column.present) <= MANY and 1 not in odd.values()
    return are_few_classes or are_common(r"(?![<>≤≥~]).*\d")  # "<5" and "n.d." stand among measurements


def _are_abbreviations(words: list[str]) -> bool:
    """Whether NA would be one of them, as Namibia is among countries and North America among regions."""
    return any(len(word) == 2 for word in words) and all(re.fullmatch("[A-Z]{2,5}", word) for word in words)


def _spelling(word: str) -> str:
    """Case tells short codes apart, as it does the genotypes Aa and AA."""
    return loosely(word) if len(word) > 2 or word.lower() in MEANINGS else word


def _text(column: Values, reason: str) -> _Read:
    texts = np.where(column.filled, column.words, np.array(None))[column.codes]
    return _Read(Column(column.name, "feature", "text", reason), texts)


def _declared(name: str, column: pd.Series) -> _Read:
    categories = tuple(value if isinstance(value, str) else as_text(value) for value in column.cat.categories)
    if len(set(categories)) < len(categories):
        raise ValueError(f"Column {name!r} has categories that read alike, such as 1 and '1'.")
    codes = column.cat.codes.to_numpy()
    decided = Column(name, "feature", "ordered" if column.cat.ordered else "category", "declared")
    return _Read(decided, np.where(codes < 0, np.nan, codes), categories)


def _sparse(name: str, column: pd.Series) -> _Read:
    if pd.isna(column.dtype.fill_value):
        raise ValueError(
            f"Column {name!r} is sparse and its omitted values are NaN, which may mean 0 or missing. "
            "Call fillna(0) or sparse.to_dense(), or pass the SciPy matrix itself."
        )
    cells = Cells.of(column.sparse.to_dense().to_frame(name))
    read = _Typing(cells, [name], Choices(features=[name])).read(name)
    is_text = read.column.type == "text"
    return read if is_text else replace(read, values=sparse.csc_array(read.values[:, None].astype(float)))
