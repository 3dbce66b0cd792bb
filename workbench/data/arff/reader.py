"""Reading a MEKA or Mulan ARFF file as a Dataset."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from workbench.data.arff.header import Attribute
from workbench.data.arff.rows import Block, RowReader, open_arff
from workbench.data.dataset import Dataset
from workbench.data.labels import (
    HOW_TO_NAME,
    MAX_LABEL_CELLS,
    MEANINGS,
    Labels,
    declared_labels,
    label_positions,
    xml_path,
)
from workbench.data.matrices import Matrix, dense, labels_with_gaps
from workbench.data.opening import DataError, unpacked_name
from workbench.data.schema import Schema
from workbench.data.tables.columns import Column

_UNKNOWN = -1


def read_arff(
    path: Path, labels: Labels | None = None, progress: bool = True, like: Schema | None = None
) -> Dataset:
    """Read a file. A test file has either the labels that a model was trained on, or none of them."""
    with open_arff(path, progress) as reader:
        names = [attribute.name for attribute in reader.header.attributes]
        if labels is None and like and set(like.label_names) & set(names):
            labels = like.label_names
        elif labels is None and like and (like.named or len(names) == len(like.feature_names)):
            labels = []
        if labels is not None:
            return _read(reader, label_positions(labels, names, path))
        if positions := declared_labels(path, reader.header.relation, names):
            return _read(reader, positions)
    raise DataError(
        f"nothing says which attributes are labels. {HOW_TO_NAME} Or put Mulan's {xml_path(path).name} "
        "beside the file, or MEKA's count into its first line: @relation 'name: -C 3'.",
        path,
    )


def _read(reader: RowReader, labels: list[int]) -> Dataset:
    attributes = reader.header.attributes
    others = sorted(set(range(len(attributes))) - set(labels))
    strings = [i for i in others if attributes[i].kind == "string"]
    features = np.array([i for i in others if attributes[i].kind != "string"], dtype=np.int32)
    decoder = _LabelDecoder([attributes[i] for i in labels], reader.path)
    X, Y, ids, weights, rows = [], [], [], [], 0
    for block in reader.blocks():
        rows += len(block.weights)
        if rows * len(labels) > MAX_LABEL_CELLS:
            raise DataError(f"examples times labels may be at most {MAX_LABEL_CELLS:,}.", reader.path)
        X.append(block.values[:, features])
        Y.append(decoder.decode(block, labels))
        ids.append(dense(block.values[:, strings]))
        weights.append(block.weights)
    if not rows:
        raise DataError("there are no examples after @data.", reader.path)
    codes, texts = np.concatenate(Y), reader.texts(np.concatenate(ids))
    return Dataset(
        X=stack(X),
        Y=labels_with_gaps(codes, missing=codes == _UNKNOWN),
        feature_names=[attributes[i].name for i in features],
        label_names=[attributes[i].name for i in labels],
        categories=[attributes[i].values if attributes[i].kind == "nominal" else None for i in features],
        weights=np.concatenate(weights),
        name=unpacked_name(reader.path).stem,
        ids={attributes[i].name: column for i, column in zip(strings, texts.T, strict=True)},
        decisions=tuple(
            Column(a.name, "feature", "date", "declared") for a in attributes if a.kind == "date"
        ),
    )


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

    def __init__(self, labels: list[Attribute], path: Path) -> None:
        self._labels, self._path = labels, path
        self._inverted = np.array([self._first_value_is_relevant(label) for label in labels], dtype=bool)

    def _first_value_is_relevant(self, label: Attribute) -> bool:
        if label.kind == "numeric":
            return False
        if label.kind != "nominal":
            raise DataError(
                f"label {label.name!r} is a {label.kind} attribute; declare it {{0,1}}.", self._path
            )
        if len(label.values) > 2:
            raise DataError(
                f"label {label.name!r} has {len(label.values)} values. That is multi-target data; "
                "a multi-label file has only labels that are relevant or not.",
                self._path,
            )
        meanings = [MEANINGS.get(value.strip().lower()) for value in label.values]
        if meanings not in ([0, 1], [1, 0], [0], [1]):
            raise DataError(
                f"label {label.name!r} has the values {list(label.values)}, and which of them means relevant "
                "is not clear. Use 0/1, no/yes or false/true.",
                self._path,
            )
        return meanings[0] == 1

    def decode(self, block: Block, positions: list[int]) -> np.ndarray:
        cells = sparse.coo_array(block.values[:, positions])  # those that are not 0
        missing = np.isnan(cells.data)
        for cell in np.flatnonzero((cells.data != 1) & ~missing)[:1]:
            raise DataError(
                f"label {self._labels[cells.col[cell]].name!r} has the value {cells.data[cell]:g}; labels "
                "must be 0 or 1. Either this is multi-target data or the attribute is no label.",
                self._path,
                block.lines[cells.row[cell]],
            )
        codes = np.tile(self._inverted.astype(np.int8), (cells.shape[0], 1))
        codes[cells.row, cells.col] = np.where(missing, _UNKNOWN, ~self._inverted[cells.col])
        return codes
