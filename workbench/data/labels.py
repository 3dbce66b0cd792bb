"""Which columns of a file are labels, and what their values mean."""

import difflib
from collections.abc import Container, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path

from workbench.data.opening import DataError, unpacked_name

Labels = int | str | Sequence[str]

MAX_LABEL_CELLS = 10**9
MEANINGS = {
    **dict.fromkeys(["1", "1.0", "yes", "y", "true", "t"], 1),
    **dict.fromkeys(["0", "0.0", "no", "n", "false", "f"], 0),
}
HOW_TO_NAME = (
    "Name them with labels=['a', 'b'], or one column of tags with labels='tags', or count them: labels=3 for "
    "the first three columns, labels=-3 for the last three (--labels in the shell)."
)


def label_positions(labels: Labels, names: Sequence[str], source: object) -> list[int]:
    """Return the positions of labels that are named or counted, in the order of the file."""
    if isinstance(labels, Integral | int):
        count = int(labels)
        if abs(count) > len(names):
            raise DataError(f"the label count {count} exceeds the {len(names)} attributes.", source)
        return list(range(count) if count >= 0 else range(len(names) + count, len(names)))
    positions = {name: position for position, name in enumerate(names)}
    wanted = listed(labels)
    for name in wanted:
        if name not in positions:
            raise DataError(f"no attribute is named {name!r}.{hint(name, names)}", source)
    return sorted({positions[name] for name in wanted})


def listed(names: Labels | None) -> list[str]:
    """Return one name or several as a list; a count names nothing."""
    if names is None or isinstance(names, Integral | int):
        return []
    return [names] if isinstance(names, str) else list(names)


def label_file(labels: object, source: object, suffixes: Container[str]) -> Path | None:
    """Return the file of such a kind that `labels` names, if it names one. It may lie beside the data."""
    only = labels[0] if isinstance(labels, list | tuple) and len(labels) == 1 else labels
    if not isinstance(only, str | PathLike) or unpacked_name(Path(only)).suffix.lower() not in suffixes:
        return None
    path = Path(only).expanduser()
    beside = [Path(source).expanduser().parent / path] if isinstance(source, str | PathLike) else []
    for place in filter(Path.is_file, [*beside, path]):
        return place
    raise DataError("there is no such file of labels.", path)


def hint(name: str, known: Sequence[str]) -> str:
    """Suggest what a misspelt name may stand for."""
    spellings = {other.lower(): other for other in known}
    close = difflib.get_close_matches(str(name).lower(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""
