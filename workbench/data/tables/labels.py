"""Labels in a table: a column each, or tags."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from workbench.common.listing import counted, listing
from workbench.data.labels import MAX_LABEL_CELLS, MEANINGS
from workbench.data.matrices import labels_with_gaps
from workbench.data.opening import DataError
from workbench.data.tables.cells import COLLECTIONS, MANY, Cells, Values
from workbench.data.tables.columns import Column
from workbench.data.tables.notation import is_date, is_number, is_placeholder, is_quantity, unit_of
from workbench.data.tables.tags import is_tag, split_tags

_TICKS = {"x", "×", "*", "+", "•", "✓", "✔", "✔\ufe0f", "✅", "☑", "√"}
_SCORED = re.compile(r".*\D[:=] ?0?\.\d+")
_UNKNOWN, _BLANK = 2, 3  # codes beside -1, 0 and 1


@dataclass(frozen=True)
class LabelFields:
    Y: np.ndarray
    names: list[str]
    decisions: list[Column]


@dataclass(frozen=True)
class Trained:
    """The labels of the training data, when a test file is read."""

    names: Sequence[str] = ()
    columns: Mapping[str, Column] = field(default_factory=dict)


def table_labels(cells: Cells, names: Sequence[str], separator: str | None, trained: Trained) -> LabelFields:
    """Read the named columns as a label each, or as tags."""
    if not names:
        return LabelFields(np.empty((len(cells.rows), 0), dtype=np.int32), [], [])
    first = Values(cells, names[0])
    was_tags = names[0] in trained.columns and trained.columns[names[0]].type == "tags"
    is_label = names[0] in trained.names or not (was_tags or separator or _holds_tags(first))
    if len(names) == 1 and not is_label:
        return _tag_labels([first], separator, trained)
    if len(names) > 1 and not is_label:
        columns = [Values(cells, name) for name in names]
        if was_tags or _share_tags(columns):
            return _tag_labels(columns, separator, trained)
    return label_columns(cells, names, is_test=bool(trained.names))


def meaning(word: str) -> int | None:
    """Return 1, 0 or -1 for a word that says whether a label is relevant."""
    word = re.sub(r"^b['\"](.*)['\"]$", r"\1", word)  # bytes, as pandas saves them
    word = word.casefold().replace("−", "-")
    if number := re.fullmatch(r"([-+]?[01])(?:[.,]0*)?(?:e[-+]?0+)?", word):
        return int(number[1])
    return MEANINGS.get(word)


def label_columns(cells: Cells, names: Sequence[str], is_test: bool = False) -> LabelFields:
    """Read a label from each column. What a blank and -1 mean depends on all of them together."""
    codes = np.empty((len(names), len(cells.rows)), dtype=np.int8)
    found, ticked = set(), set()
    for label, name in enumerate(names):
        column = Values(cells, name)
        meanings = {word: meaning(word) for word in column.present}
        if _is_ticked(column) or (len(names) > 1 and _is_one_answer(column)):
            meanings = dict.fromkeys(meanings, 1)
            ticked.add(name)
        elif is_test and len(meanings) == 1 and None in meanings.values():
            meanings = {}  # one placeholder throughout
        if wrong := [word for word in meanings if meanings[word] is None and not is_placeholder(word)]:
            raise column.fault(
                wrong[0],
                "is not 0/1, -1/+1, no/yes, false/true or a mark beside blanks, as a label must be. "
                "Check labels=, or make a label of each class.",
            )
        meanings = {word: value for word, value in meanings.items() if value is not None}
        found |= set(meanings.values())
        if {0, -1} <= found:
            word = next(word for word in meanings if meanings[word] != 1)
            raise column.fault(
                word, "is among labels that hold both 0 and -1. Write 0 for irrelevant, and ? for unknown."
            )
        blank = 0 if name in ticked else _BLANK
        table = [meanings.get(word, _UNKNOWN) if word else blank for word in column.words]
        codes[label] = np.array(table, dtype=np.int8)[column.codes]
    if is_test and found == {-1}:
        codes[:] = _UNKNOWN
    is_marked = found == {1}
    missing = (codes == _UNKNOWN) if is_marked else (codes >= _UNKNOWN)
    if not is_test:
        _warn_of_one_sided(cells, names, codes, missing)
    reason = "a mark beside blanks" if is_marked else "-1 or +1" if -1 in found else "0 or 1"
    decisions = [
        Column(n, "label", "category", "a mark beside blanks" if n in ticked else reason) for n in names
    ]
    return LabelFields(labels_with_gaps((codes == 1).T, missing.T), list(names), decisions)


def _warn_of_one_sided(cells: Cells, names: Sequence[str], codes: np.ndarray, missing: np.ndarray) -> None:
    """Gaps that were meant as 0 would leave a learner nothing but relevant examples."""
    is_one_sided = ((codes == 1) | missing).all(axis=1) & (missing.sum(axis=1) >= MANY / 2)
    if is_one_sided.any() and not missing.all():
        which = listing([repr(names[label]) for label in np.flatnonzero(is_one_sided).tolist()])
        warnings.warn(
            f"{cells.source}: no row says that {which} is irrelevant, since the gaps count as unknown. "
            "If they mean irrelevant, write 0 there.",
            stacklevel=2,
        )


def _is_ticked(column: Values) -> bool:
    """Whether the cells hold nothing but one mark, which may be the label's own name."""
    marks = {word.casefold() for word in column.present}
    return (
        len(marks) == 1 and marks <= {*_TICKS, column.name.casefold()} and meaning(column.present[0]) is None
    )


def _is_one_answer(column: Values) -> bool:
    """Whether one text stands beside blanks, as a survey saves each choice of a question."""
    if len(column.present) != 1 or not column.counts[column.words == ""].any():
        return False
    (word,) = column.present
    return meaning(word) is None and not is_number(word) and not is_placeholder(word)


def _holds_tags(column: Values) -> bool:
    """A label with one spoilt cell must not pass for tags."""
    if _is_ticked(column):
        return False
    has_lists = any(re.search(r"[;|[]|,(?!0+$)|\d \d", word) for word in column.present)
    return bool(column.present) and (
        has_lists or not column.is_mostly(lambda word: meaning(word) is not None)
    )


def _share_tags(columns: Sequence[Values]) -> bool:
    """Whether these are a first, second and third tag, rather than targets with classes of their own."""
    tags = [{word.casefold() for word in column.present} for column in columns]
    if any(map(is_number, tags[0])) or not tags[0] & tags[1]:
        return False
    if any(len(own) > 1 and own.isdisjoint(set().union(*tags[:at])) for at, own in enumerate(tags) if at):
        return False
    first, second = (np.where(column.filled, column.words, "")[column.codes] for column in columns[:2])
    if len(tags[0] | tags[1]) == 2 and (second != "").all():
        return False  # the same two tags in every row are a yes and a no
    return bool(((first == second) & (first != "")).mean() < 0.02)


def _tag_labels(columns: Sequence[Values], separator: str | None, trained: Trained) -> LabelFields:
    first, before = columns[0], trained.columns.get(columns[0].name)
    split = [
        split_tags(column, separator, set(trained.names), before.notation if before else None)
        for column in columns
    ]
    if len(columns) == 1 and (vectors := _vector_labels(first, split[0][0], trained)):
        return vectors
    lists = [{word: list(filter(is_tag, tags)) for word, tags in found.items()} for found, _ in split]
    times: Counter[str] = Counter()
    for column, found in zip(columns, lists, strict=True):
        for word, count in zip(column.words, column.counts.tolist(), strict=True):
            for tag in found.get(word, ()):
                times[tag] += count
    if not separator and not trained.names:
        _refuse_non_tags(first, lists[0], times)
    names = list(trained.names) or _label_names(times)
    if len(first.codes) * len(names) > MAX_LABEL_CELLS:
        raise DataError(f"examples times tags may be at most {MAX_LABEL_CELLS:,}.", first.cells.source)
    position = {name.casefold(): label for label, name in enumerate(names)}
    relevant = np.zeros((len(first.codes), len(names)), dtype=bool)
    for column, found in zip(columns, lists, strict=True):
        rows = [
            [position[k] for tag in found.get(w, ()) if (k := tag.casefold()) in position]
            for w in column.words
        ]
        starts, labels = np.cumsum([0, *map(len, rows)]), [label for row in rows for label in row]
        by_word = sparse.csr_array((np.ones(len(labels), bool), labels, starts), (len(rows), len(names)))
        relevant |= by_word[column.codes].toarray()
    new = [tag for tag in times if tag.casefold() not in position]
    is_placeholder_file = bool(trained.names) and len(new) == len(times) <= 1 and len(first.present) <= 1
    if new and not is_placeholder_file:
        message = (
            f"{first.cells.source}: left out tags that the training data lacks: {listing(map(repr, new))}."
        )
        warnings.warn(message, stacklevel=2)
    unknown = _unknown_rows(first) | is_placeholder_file
    count = counted(len(names), "tag")
    decisions = [
        Column(c.name, "label", "tags", f"{count}, split at {mark!r}" if mark else count, mark)
        for c, (_, mark) in zip(columns, split, strict=True)
    ]
    return LabelFields(labels_with_gaps(relevant, unknown[:, None]), names, decisions)


def _unknown_rows(column: Values) -> np.ndarray:
    """An empty cell has no tags, unless it stands among lists, which would be empty instead."""
    cells = column.cells.columns[column.name]
    has_lists = cells.dtype == object and any(isinstance(cell, COLLECTIONS) for cell in cells.dropna()[:1])
    return (~column.filled & ((column.words != "") | has_lists))[column.codes]


def _label_names(times: Counter[str]) -> list[str]:
    spellings = {tag.casefold(): tag for tag, _ in reversed(times.most_common())}  # the commonest wins
    keys = sorted(spellings)
    if all(key.isascii() and key.isdigit() for key in keys):
        keys.sort(key=len)  # 9 before 10
    return [spellings[key] for key in keys]


def _vector_labels(column: Values, lists: Mapping[str, list[str]], trained: Trained) -> LabelFields | None:
    """Read [1, 0, 1], 101 or a=1;b=0;c=1, or return None if the cells are something else."""
    names = _names_in_vectors(lists)
    if names:
        lists = {word: [item[-1] for item in items] for word, items in lists.items()}
    if any(re.fullmatch("0[01]+", word) for word in lists) or (
        trained.names and _is_numbered(column, trained)
    ):
        lists = {word: list(word) if word.isdigit() else items for word, items in lists.items()}
    are_bits = all(map(_is_bit, {item for items in lists.values() for item in items}))
    repeats = next((w for w, items in lists.items() if _has_repeated_number(items)), None)
    lengths = Counter(map(len, lists.values()))
    are_shares = any(re.fullmatch(r"0?\.\d+", item) for items in lists.values() for item in items)
    are_vectors = names or are_bits or ((repeats or are_shares) and len(lengths) == 1)
    if not are_vectors or max(lengths, default=0) < 2:
        return None
    width = lengths.most_common(1)[0][0]
    if len(lengths) > 1 and not repeats:
        return None  # the numbers of labels, as in [0, 1] and [1]
    for word, items in lists.items():
        if len(items) != width or not (are_bits or all(map(_is_bit, items))):
            raise column.fault(word, f"is not a vector of {width} zeros and ones, as the labels must be.")
    meanings = {item: meaning(item) for items in lists.values() for item in items}
    if {0, -1} <= set(meanings.values()):
        word = next(word for word, items in lists.items() if -1 in map(meanings.get, items))
        raise column.fault(word, "is among labels that hold both 0 and -1. Write ? for unknown.")
    table = [[meanings[item] for item in lists[w]] if w in lists else [None] * width for w in column.words]
    values = np.array(table, dtype=np.float32)[column.codes]
    decision = Column(column.name, "label", "tags", f"vectors of {width} labels")
    names = names or [f"{column.name}_{label}" for label in range(width)]
    return LabelFields(labels_with_gaps(values == 1, np.isnan(values)), names, [decision])


def _is_bit(item: str) -> bool:
    return meaning(item) is not None or is_placeholder(item)


def _names_in_vectors(lists: Mapping[str, list[str]]) -> list[str]:
    """Return the names, if every cell lists the same ones, each with a digit."""
    if not all(re.fullmatch(r".+[-:=] ?\d", item) for items in lists.values() for item in items):
        return []
    found = {tuple(item[:-1].rstrip()[:-1].strip() for item in items) for items in lists.values()}
    names = found.pop() if len(found) == 1 else ()
    return list(names) if len(set(names)) == len(names) > 1 else []


def _is_numbered(column: Values, trained: Trained) -> bool:
    return trained.names[0] == f"{column.name}_0"


def _has_repeated_number(items: Collection[str]) -> bool:
    repeated = [item for item, times in Counter(items).items() if times > 1]
    return bool(repeated) and all(map(_is_bit, repeated))


def _refuse_non_tags(column: Values, lists: Mapping[str, list[str]], times: Counter[str]) -> None:
    """Refuse what is plainly no label matrix: the wrong column was named."""
    decimal_comma = column.cells.decimal == "," or column.cells.separator == ";"
    if not times:
        problem = "holds no tag, and nor does any other cell"
    elif all(is_number(w) and (decimal_comma or "," not in w) and " " not in w for w in column.present):
        problem = "is a number, and each such number would become a label"
    elif all(is_date(w) or (unit_of(w) and is_quantity(w)) for w in column.present):
        problem = "is a date or a quantity, and each such value would become a label"
    elif 2 * sum(bool(_SCORED.fullmatch(tag)) for tag in times) > len(times):
        problem = "gives tags with scores, which do not say whether a tag is relevant"
    elif column.n_filled >= MANY and sum(n == 1 for n in times.values()) >= 0.8 * times.total():
        problem = f"and the other cells would give {len(times):,} labels, most of them for a single row"
    elif np.mean([len(tag.split()) for tag in times]) > 8:
        problem = "looks like free text, not like tags"
    else:
        return
    raise column.fault(
        next(iter(lists)),
        f"{problem}. Check labels=. If the column does hold tags, say so with tag_separator=.",
    )
