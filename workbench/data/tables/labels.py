"""Labels in a table: a column each, or one column of tags."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from workbench.data.labels import MAX_LABEL_CELLS, MEANINGS
from workbench.data.matrices import labels_with_gaps
from workbench.data.opening import DataError
from workbench.data.tables.columns import MISSING, Cells, TextColumn

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def labels_in_columns(
    table: Cells, positions: list[int], tag_separator: str | None, known: Sequence[str] | None
) -> tuple[np.ndarray, list[str]]:
    """Return Y and its names. A column of tags gets a label for each `known` tag, if given."""
    if len(positions) == 1 and (tags := _tags(table, positions[0], tag_separator)) is not None:
        return _indicators(table, tags, known)
    values = np.empty((len(table.columns[0]), len(positions)), dtype=np.float32)
    for label, position in enumerate(positions):
        values[:, label] = _binary(TextColumn(table, position))
    return labels_with_gaps(values, np.isnan(values)), [table.names[position] for position in positions]


def _meaning(word: str) -> int | None:
    return MEANINGS.get(re.sub(r"(?<=\d)[.,]0{1,2}$", "", word.casefold()))


def _binary(column: TextColumn) -> np.ndarray:
    meanings = {word: _meaning(word) for word in column.present}
    for word, meaning in meanings.items():
        if meaning is None:
            raise column.fault(
                word,
                "is not 0/1, no/yes or false/true, as a label must be. Multi-target data cannot be used.",
            )
    return column.expand(meanings)


def _tags(table: Cells, position: int, separator: str | None) -> list[list[str] | None] | None:
    """Return the tags of each row (None where unknown), or None if the column is a single label."""
    cells = table.columns[position]
    if isinstance(cells, pd.Series) and any(isinstance(cell, _COLLECTIONS) for cell in cells):
        for row, cell in enumerate(cells):
            if not isinstance(cell, _COLLECTIONS) and not pd.isna(cell):
                raise table.fault(f"{cell!r} in column {table.names[position]!r} is not a list of tags.", row)
        return [list(map(str, cell)) if isinstance(cell, _COLLECTIONS) else None for cell in cells]
    column = TextColumn(table, position)
    lists = {word: _written_list(word) for word in column.present}
    if not lists or None in lists.values():
        binary = [word for word in column.present if _meaning(word) is not None]
        is_single = len(binary) == len(column.present)
        separator = separator or (None if is_single else _tag_separator(column))
        if separator is None and (is_single or column.is_mostly(binary)):
            return None
        lists = {word: word.split(separator) if separator else [word] for word in column.present}
    lists |= dict.fromkeys(MISSING) | {"": []}
    return [lists[column.words[code]] for code in column.codes]


def _written_list(word: str) -> list[str] | None:
    """Read ['a', 'b'], which is how pandas saves a list."""
    if word[0] + word[-1] == "[]":
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return [str(tag) for tag in ast.literal_eval(re.sub(r"' +'", "', '", word))]
        return word[1:-1].split(",")
    return None


def _tag_separator(column: TextColumn) -> str | None:
    examples = {mark: word for word in column.present for mark in ",;|\n" if mark in word}
    if len(examples) == 1:
        return next(iter(examples))
    for word in examples.values() or (word for word in column.present if " " in word):
        raise column.fault(word, "can be split into tags in several ways. Say how, as in tag_separator=';'.")
    return None


def _indicators(
    table: Cells, rows: list[list[str] | None], known: Sequence[str] | None
) -> tuple[np.ndarray, list[str]]:
    counts = Counter(tag.strip() for tags in rows for tag in tags or () if tag.strip())
    spellings = {tag.casefold(): tag for tag, _ in reversed(counts.most_common())}  # the commonest wins
    spellings |= {tag.casefold(): tag for tag in known or ()}
    names = list(dict.fromkeys([*(known or ()), *(spellings[key] for key in sorted(spellings))]))
    if len(rows) * len(names) > MAX_LABEL_CELLS:
        raise DataError(f"examples times tags may be at most {MAX_LABEL_CELLS:,}.", table.source)
    position = {name.casefold(): label for label, name in enumerate(names)}
    values = np.zeros((len(rows), len(names)), dtype=np.int8)
    for row, tags in enumerate(rows):
        values[row, [position[tag.strip().casefold()] for tag in tags or () if tag.strip()]] = 1
    return labels_with_gaps(values, np.array([[tags is None] for tags in rows])), names
