"""What was decided about each column of a table. A dataset shows it, and a model remembers it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, get_args

Role = Literal["feature", "label", "id"]
Type = Literal["number", "date", "category", "ordered", "text", "tags"]
Categories = tuple[str, ...] | None

# A word is a nominal feature with these categories and a name such as `note has "invoice"`. Nothing else
# marks it, so it is still a word after a trip through an ARFF file.
WORD_CATEGORIES = ("no", "yes")
_WORD_NAME = re.compile(r'(.*) has "([^"\s]+)"', re.DOTALL)


@dataclass(frozen=True)
class Column:
    """A column of the source.

    Attributes
    ----------
    notation : str
        How its cells were written: the decimal mark, "day first" or "month first", or the mark between
        tags. Later rows that leave this open are read the same way.
    unit : str
        What stood beside each number, such as "kg".
    """

    name: str
    role: Role
    type: Type
    reason: str = ""
    notation: str = ""
    unit: str = ""

    def __post_init__(self) -> None:
        is_text = all(isinstance(value, str) for value in vars(self).values())
        if not is_text or self.role not in get_args(Role) or self.type not in get_args(Type):
            raise ValueError(f"Column {self.name!r} has an unknown role or type.")


def column_names(columns: Iterable[Any], prefix: str) -> list[str]:
    return [f"{prefix}{name}" if isinstance(name, Integral) else str(name) for name in columns]


def word_feature(column: str, word: str) -> str:
    return f'{column} has "{word}"'


def word_of(feature: str, categories: Categories) -> tuple[str, str] | None:
    """Return the text column and the word that a feature stands for, if it does."""
    match = categories == WORD_CATEGORIES and _WORD_NAME.fullmatch(feature)
    return (match[1], match[2]) if match else None


def feature_sources(features: Sequence[str], categories: Sequence[Categories]) -> list[str]:
    """Return for each feature the name of the column that it comes from."""
    return [(word_of(name, values) or (name,))[0] for name, values in zip(features, categories, strict=True)]


def all_columns(
    decided: Sequence[Column],
    features: Sequence[str],
    categories: Sequence[Categories],
    labels: Sequence[str],
    ids: Iterable[str],
) -> list[Column]:
    """Return the decisions that still hold, and then the columns about which there was none to make."""
    present = [Column(name, "id", "text", "declared as a string") for name in ids]
    texts: dict[str, Column] = {}
    for name, values in zip(features, categories, strict=True):
        if not (word := word_of(name, values)):
            present.append(Column(name, "feature", "number" if values is None else "category", "declared"))
        elif word[0] not in texts:
            present.append(texts.setdefault(word[0], Column(word[0], "feature", "text", "declared")))
    if not any(column.type == "tags" for column in decided):
        present += [Column(name, "label", "category", "declared") for name in labels]
    open_columns = {(column.name, column.role): column for column in present}
    kept = [c for c in decided if open_columns.pop((c.name, c.role), None) or _may_be_empty(c)]
    return [*kept, *open_columns.values()]


def _may_be_empty(column: Column) -> bool:
    """Whether the column need not have left a feature or label of its own name."""
    return column.role != "id" and column.type in ("tags", "text")
