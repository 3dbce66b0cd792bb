"""The rows of an ARFF file, as blocks of Weka's internal values.

A number is itself, a nominal value its index, a date its epoch milliseconds, a string its place in
`RowReader.texts`, and a missing value NaN. This is the pass in front of liac-arff. It rewrites a dense
row into the one form that liac-arff reads as Weka does: bare words with single commas between them. Sparse
rows are converted here, since liac-arff is too slow on large ones and lets a repeated index pass. A row that
fails is read again token by token, which either succeeds or names the fault.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, count
from math import isfinite, nan
from pathlib import Path
from typing import Any

import arff
import numpy as np
from scipy import sparse

from workbench.data.arff.header import Attribute, read_header
from workbench.data.arff.syntax import (
    ALIAS_MARK,
    Mark,
    Token,
    alias,
    spelling,
    tokenize,
    unalias,
    without_quotes,
)
from workbench.data.matrices import check_whole_numbers, is_huge
from workbench.data.opening import DataError, open_lines

_BLOCK_CELLS = 100_000
_NOT_BARE = re.compile(
    r"""[\x00-\x08\x0a-\x1f'"{}\x85\xa0\u1680\u2000-\u202f\u205f\u3000]"""
)  # or Python's spaces
_PYTHON_ONLY_NUMBER = re.compile(r"(?<![^ \t,{])[-+.\deE]++_[-+.\deE_]++(?![^ \t,}])")  # 1_000
_NUMBER = re.compile(
    r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)[fd]?|([+-]?(?:inf|infinity|nan))", re.I | re.A
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LIAC = arff.DenseGeneratorData()

Row = tuple[list[int] | None, Sequence[float | None], float]  # indices (if sparse), values, weight


@dataclass(frozen=True)
class Block:
    values: np.ndarray | sparse.csr_array  # sparse if any of its rows is
    weights: np.ndarray
    lines: np.ndarray


class RowReader:
    def __init__(self, lines: Iterator[str], path: Path) -> None:
        numbered = enumerate(lines, start=1)
        self.path = path
        self.header, first_row = read_header(numbered, path)
        self._lines = chain([first_row], numbered)
        self._attributes = self.header.attributes
        self._strings: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        self._huge: dict[int, list[int]] = defaultdict(
            list
        )  # whole numbers that may be rounded, by attribute
        self._converters = [self._converter(attribute) for attribute in self._attributes]
        self._bare_converters = list(map(self._bare_converter, self._attributes, self._converters))

    def texts(self, codes: np.ndarray) -> np.ndarray:
        """Turn the internal values of a string attribute into text, or None where missing."""
        known = np.array([*self._strings, None], dtype=object)
        return known[np.nan_to_num(codes, nan=-1).astype(int)]

    def blocks(self) -> Iterator[Block]:
        """Yield at least one block."""
        rows: list[Row] = []
        lines: dict[int, str] = {}
        cells = 0
        for number, line in self._lines:
            try:
                row = self._row(line.strip(" \t\n"))
            except ValueError as error:
                raise DataError(str(error), self.path, number) from None
            if row is None:
                continue
            if cells > _BLOCK_CELLS:
                yield self._block(rows, lines)
                rows, lines, cells = [], {}, 0
            rows.append(row)
            lines[number] = line
            cells += len(row[1]) + 10
        yield self._block(rows, lines)
        for index, numbers in self._huge.items():
            check_whole_numbers(self._attributes[index].name, numbers)

    def _converter(self, attribute: Attribute) -> Callable[[Any], float]:
        match attribute.kind:
            case "nominal":
                return {value: index for index, value in enumerate(attribute.values)}.__getitem__
            case "string" | "hierarchical":
                return self._strings.__getitem__
            case "date":
                return partial(_milliseconds, attribute.date_format)
        return float

    @staticmethod
    def _bare_converter(attribute: Attribute, convert: Callable[[str], float]) -> Callable[[str], float]:
        """Return a converter that also knows the aliases of quoted words."""
        if attribute.kind == "nominal":
            literal = {value: i for i, value in enumerate(attribute.values) if ALIAS_MARK not in value}
            return (literal | {alias(value): i for i, value in enumerate(attribute.values)}).__getitem__
        return float if attribute.kind == "numeric" else lambda word: convert(unalias(word))

    def _row(self, line: str) -> Row | None:
        if ALIAS_MARK not in line:
            bare = without_quotes(line) if "'" in line or '"' in line or "%" in line else line
            with suppress(ValueError, LookupError, arff.ArffException):
                if row := bare and self._ordinary_row(bare):
                    return row
        tokens = tokenize(line)
        return self._row_of_tokens(tokens) if tokens else None

    def _ordinary_row(self, line: str) -> Row | None:
        """Read a row of bare words without looking at each of them."""
        weight = 1.0
        if line[-1] == "}" and (brace := line.rfind("{")) > 0:
            line, weight = line[:brace].rstrip(", \t"), _weight(line[brace + 1 : -1])
        is_sparse = line[0] == "{" and line[-1] == "}"
        body = line[1:-1] if is_sparse else line
        if _NOT_BARE.search(body) or ("_" in body and _PYTHON_ONLY_NUMBER.search(body)):
            return None
        if is_sparse:
            return self._ordinary_sparse_row(body.replace(",", " ").split(), weight)
        if " " in body or "\t" in body or ",," in f",{body},":
            body = ",".join(body.replace(",", " ").split())
        return None, next(_LIAC.decode_rows([body], self._bare_converters)), weight

    def _ordinary_sparse_row(self, words: list[str], weight: float) -> Row | None:
        indices, converters = list(map(int, words[::2])), self._bare_converters
        if not "".join(words[::2]).isdecimal() or len(set(indices)) < len(indices):
            return None
        pairs = zip(indices, words[1::2], strict=True)
        return indices, [nan if word == "?" else converters[i](word) for i, word in pairs], weight

    def _row_of_tokens(self, tokens: list[Token]) -> Row:
        weight = 1.0
        if len(tokens) > 3 and tokens[-3] is Mark.OPEN and tokens[-1] is Mark.CLOSE:
            tokens, weight = tokens[:-3], _weight(spelling(tokens[-2]))
        if tokens[0] is not Mark.OPEN:
            if len(tokens) != len(self._attributes):
                raise ValueError(
                    f"the row has {len(tokens)} values for {len(self._attributes)} attributes. "
                    "A missing value is written as ?, and a value with a space needs quotes."
                )
            return None, [self._value(i, token) for i, token in enumerate(tokens)], weight
        if tokens[-1] is not Mark.CLOSE or len(tokens) % 2:
            raise ValueError("a sparse row must read {index value, index value}.")
        indices = [self._index(spelling(token)) for token in tokens[1:-1:2]]
        if len(set(indices)) < len(indices):
            index = Counter(indices).most_common(1)[0][0]
            raise ValueError(f"index {index} (attribute {self._attributes[index].name!r}) is given twice.")
        return indices, list(map(self._value, indices, tokens[2::2])), weight

    def _index(self, word: str) -> int:
        if not word.isdecimal() or int(word) >= len(self._attributes):
            raise ValueError(f"the sparse index {word[:40]} is not among 0 to {len(self._attributes) - 1}.")
        return int(word)

    def _value(self, index: int, token: Token) -> float:
        if token is Mark.MISSING:
            return nan
        attribute = self._attributes[index]
        if isinstance(token, str):
            if attribute.kind != "numeric":
                with suppress(KeyError):
                    return self._converters[index](token)
            elif number := _NUMBER.fullmatch(token.strip()):
                return float(number[1] or number[2])
        expected = {
            "nominal": f"one of its declared values ({', '.join(attribute.values)[:200]})",
            "date": f"a date of the form {attribute.date_format}",
            "numeric": "a number",
        }.get(attribute.kind, "quoted")
        raise ValueError(f"{spelling(token)[:80]!r} in attribute {attribute.name!r} is not {expected}.")

    def _block(self, rows: list[Row], lines: dict[int, str]) -> Block:
        shape = (len(rows), len(self._attributes))
        cells = np.array(list(chain.from_iterable(row[1] for row in rows)), dtype=float)
        for line in lines.values() if is_huge(cells) else ():
            self._note_huge_numbers(line)
        if all(row[0] is None for row in rows):
            values = cells.reshape(shape)
        else:
            columns = array("i", chain.from_iterable(range(shape[1]) if i is None else i for i, _, _ in rows))
            ends = np.cumsum([0, *(len(row[1]) for row in rows)], dtype=np.int32)
            values = sparse.csr_array((cells, np.asarray(columns), ends), shape=shape)
            values.sort_indices()
            values.eliminate_zeros()
        return Block(values, np.array([row[2] for row in rows], dtype=float), np.array(list(lines)))

    def _note_huge_numbers(self, line: str) -> None:
        words = [spelling(token) for token in tokenize(line.strip(" \t\n"))]
        cells = (
            zip(words[1::2], words[2::2], strict=False)
            if words[0] == "{"
            else enumerate(words[: len(self._attributes)])
        )
        for index, word in cells:
            if re.fullmatch(r"[+-]?\d{16,300}", word) and self._attributes[int(index)].kind == "numeric":
                self._huge[int(index)].append(int(word))


@contextmanager
def open_arff(path: Path, progress: bool = True) -> Iterator[RowReader]:
    with open_lines(path, progress) as lines:
        yield RowReader(lines, path)


def _weight(word: str) -> float:
    with suppress(ValueError):
        if isfinite(weight := float(word)) and weight >= 0:
            return weight
    raise ValueError(f"the row's weight {word[:40]!r} is not a number of 0 or more.")


def _milliseconds(date_format: str, text: str) -> float:
    try:
        moment = datetime.strptime(text, date_format)
    except (ValueError, re.error):
        raise KeyError(text) from None  # liac-arff would swallow a ValueError and keep the text
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / timedelta(milliseconds=1)
