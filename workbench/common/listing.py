"""Keeping messages and displays short, however many or long the things they name."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def listing(items: Iterable[object], limit: int | None = 5, last: str = ", ") -> str:
    """Return "a, b, c", or "a, b and 7 more" beyond the limit. For a sentence, `last` is " and "."""
    words = list(map(str, items))
    if limit is not None and len(words) > limit:
        return f"{', '.join(words[:limit])} and {len(words) - limit:,} more"
    return last.join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)


def first_lines(lines: Sequence[Item], limit: int | None) -> list[Item | str]:
    """Return the first lines, or rows of a table, and then one that says how many more there are."""
    if limit is None or len(lines) <= limit:
        return list(lines)
    return [*lines[:limit], f"… and {len(lines) - limit:,} more"]


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def wrapped(text: str, width: int) -> list[str]:
    """Break a name into lines and lose nothing: at spaces, else after punctuation, else anywhere."""
    lines = [""]
    for word in text.split():
        pieces = [word] if len(word) <= width else re.findall(rf"[^-_/,(=]{{0,{width - 1}}}.", word)
        for position, piece in enumerate(pieces):
            joined = lines[-1] + " " * bool(lines[-1] and not position) + piece
            lines[-1:] = [joined] if len(joined) <= width else [lines[-1], piece]
    return lines


def keys_for(n_names: int) -> list[str]:
    """Return what stands for names that are too long to head a column. Letters cannot pass for ranks."""
    return [chr(ord("A") + at % 26) + (str(at // 26 + 1) if n_names > 26 else "") for at in range(n_names)]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
