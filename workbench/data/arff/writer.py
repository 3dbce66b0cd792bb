"""Writing ARFF that Weka, MEKA and Mulan all read, with no value rounded."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from workbench.common.files import WouldReplace, atomic_path, write_text, writing
from workbench.data.arff.header import PARENT_COMMENT, TYPE_COMMENT, Attribute
from workbench.data.arff.hierarchy import Edge, Hierarchy, edges_of, hierarchy_of
from workbench.data.arff.label_file import LabelList, find_xml, read_if_possible, xml_path, xml_text
from workbench.data.arff.syntax import format_number, quote
from workbench.data.matrices import Matrix, dense
from workbench.data.opening import DataError, unpacked_name, unpacking
from workbench.data.tables.columns import Column

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Examples(NamedTuple):
    X: Matrix
    Y: np.ndarray
    ids: dict[str, np.ndarray]
    weights: np.ndarray


def write_rows(
    path: Path,
    relation: str,
    attributes: Sequence[Attribute],
    rows: Iterable[str],
    comments: Iterable[str] = (),
) -> None:
    """Write a header and finished rows atomically, compressed if the name ends in `.gz` or `.bz2`."""
    for name, times in Counter(attribute.name for attribute in attributes).most_common(1):
        if times > 1:
            raise DataError(f"cannot write two attributes named {name!r}.", path)
    with (
        atomic_path(path) as scratch,
        scratch.open("wb") as file,
        io.TextIOWrapper(unpacking(file, path, "wb"), "utf-8", newline="\n") as text,
    ):
        text.write(f"@relation {quote(relation)}\n\n")
        text.writelines(f"{attribute.declaration()}\n" for attribute in attributes)
        text.writelines(f"{comment}\n" for comment in comments)
        text.write("\n@data\n")
        text.writelines(f"{row}\n" for row in rows)


def formatter(attribute: Attribute) -> Callable[[Any], str]:
    """Return the function that writes a number, the index of a nominal value, or a string."""
    if attribute.kind == "string":
        return lambda text: "?" if text is None else quote(str(text))
    if attribute.kind != "nominal":
        return format_number
    words: dict[float, str] = dict(enumerate(map(quote, attribute.values)))

    def format_nominal(index: float) -> str:
        if index not in words and index == index:
            raise ValueError(f"Cannot write attribute {attribute.name!r}: it has no value number {index:g}.")
        return words.get(index, "?")

    return format_nominal


def write_dataset(
    path: Path,
    relation: str,
    label_names: list[str],
    hierarchy: Hierarchy,
    features: Iterable[tuple[str, tuple[str, ...] | None]],
    decisions: Iterable[Column],
    data: Examples,
    as_sparse: bool,
    xml: bool,
) -> None:
    """Write labels, identifiers and features, in this order. A feature is its name and its categories."""
    if unpacked_name(path).suffix.lower() != ".arff":
        raise DataError("the name must end in .arff, .arff.gz or .arff.bz2, or Weka will not open it.", path)
    attributes = [
        *(Attribute(name, "nominal", ("0", "1")) for name in label_names),
        *(Attribute(name, "string") for name in data.ids),
        *(
            Attribute(name) if values is None else Attribute(name, "nominal", values)
            for name, values in features
        ),
    ]
    # MEKA takes all that follows the first colon for options.
    relation = re.sub(r":|(?<=\s)-|-(?=weka\.filters)", "_", relation)
    edges = edges_of(hierarchy_of(edges_of(hierarchy), label_names))
    with writing():
        names = {attribute.name for attribute in attributes}
        nested = set(_write_label_file(path, LabelList(label_names, edges), names, xml))
        comments = [
            *(PARENT_COMMENT + " ".join(map(quote, edge)) for edge in edges if edge not in nested),
            *(
                f"{TYPE_COMMENT}{quote(c.name)} {c.type}"
                for c in decisions
                if c.type in ("date", "ordered") and c.name in names
            ),
        ]
        rows = _rows(data, attributes, as_sparse)
        write_rows(path, f"{relation}: -C {len(label_names)}", attributes, rows, comments)


def _write_label_file(path: Path, labels: LabelList, attributes: set[str], wanted: bool) -> Iterable[Edge]:
    """Write Mulan's XML if it is wanted, and let no other overrule the new file. Return the edges written.

    The user has not named the XML. So one that exists is never removed, and replaced only if it was written
    with the file that is now replaced, or if a command is forced.
    """
    own = xml_path(path)
    is_possible = bool(labels.names) and not any(map(_NOT_IN_XML.search, labels.names))
    if wanted and labels.names and not is_possible:
        warnings.warn(f"{own} is not written: XML cannot hold control characters.", stacklevel=4)
    wanted = wanted and is_possible
    file = own if wanted else find_xml(path)
    present = read_if_possible(file) if file else None
    if not wanted and (not file or (present and attributes.isdisjoint(present.names))):
        return []
    is_companion = present is not None and _was_written_with(path, present)
    lists_them = present and set(present.names) == set(labels.names)
    if present and lists_them and not (is_companion and set(present.edges) != set(labels.tree().items())):
        return []
    if not (wanted or (is_companion and is_possible)):
        raise WouldReplace(f"{file} would give {path.name} other labels than its own. Choose another name.")
    write_text(own, xml_text(labels), replace=is_companion)
    return labels.tree().items()


def _was_written_with(path: Path, present: LabelList) -> bool:
    """Say whether the XML is as `write_dataset` left it, and serves no other file than this one."""
    own = xml_path(path)
    if present.xml != own or not path.exists() or own.read_bytes() != xml_text(present).encode():
        return False
    others = (file for file in path.parent.iterdir() if file != path and file.name.startswith(own.stem))
    return not any(".arff" in file.name.lower() and find_xml(file) == own for file in others)


def _rows(data: Examples, attributes: list[Attribute], as_sparse: bool) -> Iterator[str]:
    formatters = [formatter(attribute) for attribute in attributes]
    cells = _sparse_cells(data) if as_sparse else _dense_cells(data)
    for row, weight in zip(cells, data.weights.tolist(), strict=True):
        if as_sparse:
            text = "{" + ",".join([f"{i} {formatters[i](value)}" for i, value in row]) + "}"
        else:
            text = ",".join([write(value) for write, value in zip(formatters, row, strict=True)])
        yield text if weight == 1 else f"{text},{{{format_number(weight)}}}"


def _dense_cells(data: Examples) -> Iterator[list[Any]]:
    step = max(1, 100_000 // max(1, data.X.shape[1]))
    for start in range(0, len(data.Y), step):
        for row, features in enumerate(dense(data.X[start : start + step]).tolist(), start):
            yield [*data.Y[row].tolist(), *(column[row] for column in data.ids.values()), *features]


def _sparse_cells(data: Examples) -> Iterator[list[tuple[int, Any]]]:
    X = sparse.csr_array(data.X, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    first_feature = data.Y.shape[1] + len(data.ids)
    for row in range(len(data.Y)):
        stored = slice(X.indptr[row], X.indptr[row + 1])
        yield [
            *((label, data.Y[row, label]) for label in np.flatnonzero(data.Y[row]).tolist()),
            *enumerate((column[row] for column in data.ids.values()), data.Y.shape[1]),
            *zip((X.indices[stored] + first_feature).tolist(), X.data[stored].tolist(), strict=True),
        ]
