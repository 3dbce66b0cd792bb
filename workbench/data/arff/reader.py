"""Reading a MEKA or Mulan ARFF file as a Dataset."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from workbench.data.arff.header import Attribute
from workbench.data.arff.hierarchy import Classes, Edge, edges_of, hierarchy_of
from workbench.data.arff.label_file import declared_labels, xml_path
from workbench.data.arff.rows import Block, RowReader, open_arff
from workbench.data.dataset import Dataset
from workbench.data.labels import (
    HOW_TO_NAME,
    MAX_LABEL_CELLS,
    MEANINGS,
    Labels,
    label_positions,
)
from workbench.data.matrices import Matrix, dense, labels_with_gaps
from workbench.data.opening import DataError, unpacked_name
from workbench.data.schema import Schema
from workbench.data.tables.columns import Column

_UNKNOWN = -1
_TEXT = ("string", "hierarchical")


def read_arff(
    path: Path, labels: Labels | None = None, progress: bool = True, like: Schema | None = None
) -> Dataset:
    """Read a file. A test file has either the labels that a model was trained on, or none of them."""
    with open_arff(path, progress) as reader:
        names = [attribute.name for attribute in reader.header.attributes]
        if labels is None and any(attribute.kind == "hierarchical" for attribute in reader.header.attributes):
            like = None  # that attribute holds the labels
        if labels is None and like and set(like.label_names) & set(names):
            labels = like.label_names
        elif labels is None and like and (like.named or len(names) == len(like.feature_names)):
            labels = []
        if labels is not None:
            return _read(reader, label_positions(labels, names, path))
        if declared := declared_labels(path, reader.header):
            return _read(reader, label_positions(declared.names, names, path), declared.edges)
    raise DataError(
        f"nothing says which attributes are labels. {HOW_TO_NAME} Or put Mulan's {xml_path(path).name} "
        "beside the file, or MEKA's count into its first line: @relation 'name: -C 3'.",
        path,
    )


def _read(reader: RowReader, labels: list[int], edges: Sequence[Edge] = ()) -> Dataset:
    attributes = reader.header.attributes
    others = sorted(set(range(len(attributes))) - set(labels))
    strings = [i for i in others if attributes[i].kind in _TEXT]
    features = np.array([i for i in others if attributes[i].kind not in _TEXT], dtype=np.int32)
    is_clus = [attributes[i].kind for i in labels] == ["hierarchical"]
    try:
        decoder = _ClassDecoder(reader, labels[0]) if is_clus else _LabelDecoder(reader, labels)
        hierarchy = hierarchy_of([*edges, *reader.header.edges, *decoder.edges], decoder.names)
    except ValueError as error:
        raise DataError(str(error), reader.path) from None
    X, Y, ids, weights, rows = [], [], [], [], 0
    for block in reader.blocks():
        rows += len(block.weights)
        if rows * len(decoder.names) > MAX_LABEL_CELLS:
            raise DataError(f"examples times labels may be at most {MAX_LABEL_CELLS:,}.", reader.path)
        X.append(block.values[:, features])
        Y.append(decoder.decode(block))
        ids.append(dense(block.values[:, strings]))
        weights.append(block.weights)
    if not rows:
        raise DataError("there are no examples after @data.", reader.path)
    codes, texts = np.concatenate(Y), reader.texts(np.concatenate(ids))
    return Dataset(
        X=stack(X),
        Y=labels_with_gaps(codes, missing=codes == _UNKNOWN),
        feature_names=[attributes[i].name for i in features],
        label_names=decoder.names,
        categories=[attributes[i].values if attributes[i].kind == "nominal" else None for i in features],
        weights=np.concatenate(weights),
        name=unpacked_name(reader.path).stem,
        ids={attributes[i].name: column for i, column in zip(strings, texts.T, strict=True)},
        hierarchy=hierarchy,
        decisions=tuple(_dates_and_orders([attributes[i] for i in features], reader.header.types)),
    )


def _dates_and_orders(features: list[Attribute], types: dict[str, str]) -> Iterator[Column]:
    for feature in features:
        marked = feature.kind, types.get(feature.name)
        if feature.kind == "date" or marked == ("numeric", "date"):
            yield Column(feature.name, "feature", "date", "declared")
        elif marked == ("nominal", "ordered"):
            yield Column(feature.name, "feature", "ordered", "declared")


def stack(parts: Sequence[Matrix]) -> Matrix:
    """Join blocks of rows; the result is sparse if any block is."""
    if any(sparse.issparse(part) for part in parts):
        stacked = sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
        stacked.sort_indices()
        return stacked
    shape = (sum(part.shape[0] for part in parts), parts[0].shape[1])
    return np.concatenate(parts, out=np.empty(shape))


class _LabelDecoder:
    """Turns internal values into 0 and 1 by what the declared values mean, never by their position."""

    edges: Sequence[Edge] = ()

    def __init__(self, reader: RowReader, positions: list[int]) -> None:
        labels = [reader.header.attributes[at] for at in positions]
        self.names = [label.name for label in labels]
        self._positions, self._path = positions, reader.path
        self._inverted = np.array(list(map(self._first_value_is_relevant, labels)), dtype=bool)

    @staticmethod
    def _first_value_is_relevant(label: Attribute) -> bool:
        if label.kind == "numeric":
            return False
        if label.kind != "nominal":
            raise ValueError(f"label {label.name!r} is a {label.kind} attribute; declare it {{0,1}}.")
        if len(label.values) > 2:
            raise ValueError(
                f"label {label.name!r} has {len(label.values)} values. That is multi-target data; "
                "a multi-label file has only labels that are relevant or not."
            )
        meanings = [MEANINGS.get(value.strip().lower()) for value in label.values]
        if meanings not in ([0, 1], [1, 0], [0], [1]):
            raise ValueError(
                f"label {label.name!r} has the values {list(label.values)}, and which of them means relevant "
                "is not clear. Use 0/1, no/yes or false/true."
            )
        return meanings[0] == 1

    def decode(self, block: Block) -> np.ndarray:
        cells = sparse.coo_array(block.values[:, self._positions])  # those that are not 0
        missing = np.isnan(cells.data)
        if (is_wrong := (cells.data != 1) & ~missing).any():
            cell = is_wrong.argmax()
            raise DataError(
                f"label {self.names[cells.col[cell]]!r} has the value {cells.data[cell]:g}; labels "
                "must be 0 or 1. Either this is multi-target data or the attribute is no label.",
                self._path,
                block.lines[cells.row[cell]],
            )
        codes = np.tile(self._inverted.astype(np.int8), (cells.shape[0], 1))
        codes[cells.row, cells.col] = np.where(missing, _UNKNOWN, ~self._inverted[cells.col])
        return codes


class _ClassDecoder:
    """Turns Clus's one attribute into a label per class."""

    def __init__(self, reader: RowReader, position: int) -> None:
        self._reader, self._position = reader, position
        self._classes = Classes(reader.header.attributes[position].values)
        self.names, self.edges = self._classes.names, edges_of(self._classes.hierarchy)

    def decode(self, block: Block) -> np.ndarray:
        cells = self._reader.texts(dense(block.values[:, [self._position]])[:, 0])
        codes = np.zeros((len(cells), len(self.names)), dtype=np.int8, order="F")
        for row, cell in enumerate(cells):
            try:
                codes[row, self._classes.positions(cell or "")] = 1
            except ValueError as error:
                raise DataError(str(error), self._reader.path, block.lines[row]) from None
        self._classes.add_ancestors(codes)
        codes[[cell is None for cell in cells]] = _UNKNOWN
        return codes
