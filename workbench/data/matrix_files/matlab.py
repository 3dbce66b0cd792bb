"""MATLAB files, in which a matrix of features and one of labels go by many names and lie either way round."""

import re
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from workbench.common.listing import listing
from workbench.data.arff.reader import stack
from workbench.data.dataset import Dataset
from workbench.data.labels import Labels, hint, listed
from workbench.data.matrices import Matrix, check_integers, dense, labels_with_gaps
from workbench.data.matrix_files.sizes import check_sizes
from workbench.data.opening import MAX_BYTES, MEGABYTE, DataError, check_unpacked_size, damage_reported
from workbench.data.schema import Schema
from workbench.data.tables.columns import column_names

MAX_CELLS = MAX_BYTES // 8  # of a dense matrix, whose numbers may be stored in a byte each

Shapes = Mapping[str, tuple[int, ...]]

_SIDES = {
    "train": re.compile(r"train(ing)?|(?<=[_xy])tr$"),
    "test": re.compile(r"test(ing)?|(?<=[_xy])t[es]$"),
}
_FEATURES = re.compile(r"x|data|fea(t|tures?)?|instances?|inputs?")
_LABELS = re.compile(r"y|targets?|labels?|tags?|gnd|outputs?")
_NAMES = {
    "x": re.compile(r"(feature|attribute)s?_?names?"),
    "y": re.compile(r"(label|class|target)s?_?names?"),
}
_COMPRESSED = 15  # the type of a variable that zlib has packed


def read_matlab(
    path: Path, labels: Labels | None, features: list[str], split: str | None, like: Schema | None
) -> Dataset:
    """Read the file, or one side of a split that it holds. `labels` and `features` may name matrices."""
    if isinstance(labels, int):
        raise DataError("labels= names the matrix of labels in a MATLAB file, as in labels='target'.", path)
    if path.suffix.lower() != ".mat":
        raise DataError("this format is packed already. Unpack the file first.", path)
    shapes, texts = _variables(path)
    if like and len(shapes) == 1:  # new examples, without labels
        X = _numbers(_load(path, list(shapes))[next(iter(shapes))], path)
        X = stack([X if X.shape[1] == len(like.feature_names) else X.T])
        return _dataset(X, np.empty((X.shape[0], 0)), like.feature_names, [], path.stem)
    parts = _parts(shapes, {*listed(labels), *features}, split, path)
    pairs = [_pair(own, features, listed(labels), path) for own in parts]
    arrays = _load(path, [*texts, *(name for pair in pairs for name in pair)])
    Xs, Ys = zip(*(_oriented(arrays, x, y, path) for x, y in pairs), strict=True)
    if len({(X.shape[1], Y.shape[1]) for X, Y in zip(Xs, Ys, strict=True)}) > 1:
        raise DataError("the training and the test matrices have different numbers of columns.", path)
    for part in Xs:
        check_integers(part)
    X, Y = stack(Xs), _label_values(np.concatenate(Ys), pairs[0][1], path)
    feature_names, label_names = _names(arrays, "x", X.shape[1]), _names(arrays, "y", Y.shape[1])
    return _dataset(X, Y, feature_names, label_names, f"{path.stem}-{split}" if split else path.stem)


def _dataset(X: Matrix, Y: np.ndarray, features: list[str], labels: list[str], name: str) -> Dataset:
    features = features if len(features) == X.shape[1] else column_names(range(X.shape[1]), "x")
    return Dataset(X, Y, list(features), labels, [None] * X.shape[1], np.ones(len(Y)), name)


def _parts(shapes: Shapes, chosen: set[str], split: str | None, path: Path) -> list[Shapes]:
    """Return the matrices among which each part of the rows is sought: the whole, or the sides of a split."""
    sides = {
        side: {n: s for n, s in shapes.items() if word.search(n.lower())} for side, word in _SIDES.items()
    }
    whole = {name: shape for name, shape in shapes.items() if not any(name in own for own in sides.values())}
    if split and len(sides[split]) < 2:
        raise DataError(
            f"it holds no {split}_data and {split}_target, and no {split} file lies beside it.", path
        )
    if split:
        return [sides[split]]
    if chosen:
        return [next((own for own in (whole, *sides.values()) if chosen <= own.keys()), shapes)]
    if all(len(own) > 1 for own in sides.values()) and not _called(_LABELS, whole):
        return list(sides.values())
    return [whole if _called(_LABELS, whole) else shapes]


def _load(path: Path, names: list[str]) -> dict[str, Any]:
    from scipy.io import loadmat

    with damage_reported(path, "a MATLAB file"), path.open("rb") as file:
        arrays = loadmat(file, variable_names=names)
        for matrix in filter(sparse.issparse, arrays.values()):
            matrix.tocsc().check_format(full_check=True)
    return arrays


def _numbers(matrix: Any, path: Path) -> Matrix:
    if matrix.dtype.kind == "c":
        raise DataError("features and labels must be real numbers, not complex ones.", path)
    return sparse.csc_array(matrix, dtype=float) if sparse.issparse(matrix) else matrix


def _variables(path: Path) -> tuple[Shapes, list[str]]:
    """Return the shapes of the matrices, and the variables that may hold names, without reading them."""
    from scipy.io.matlab import matfile_version, whosmat

    with damage_reported(path, "a MATLAB file"), path.open("rb") as file:
        version, _ = matfile_version(file)
        if version == 2:
            raise DataError("this is MATLAB's version 7.3. Save it there with save(name, '-v7').", path)
        check_unpacked_size(path, 0)
        if version == 1:
            _check_unpacking(file, path)
        variables = whosmat(file)
    shapes, texts = {}, []
    for name, shape, kind in variables:
        if (max(shape) if kind == "sparse" else np.prod(shape, dtype=float)) > MAX_CELLS:
            raise DataError(f"{name!r} is too large: a dense matrix may have {MAX_CELLS:,} cells.", path)
        if kind in ("cell", "char"):
            if any(word.fullmatch(name.lower()) for word in _NAMES.values()):
                texts.append(name)
        elif kind not in ("struct", "object", "function", "opaque") and len(shape) == 2 and max(shape) > 1:
            shapes[name] = shape
    return shapes, texts


def _check_unpacking(file: IO[bytes], path: Path) -> None:
    """Unpack each variable once without keeping it, to apply the limits on packed files."""
    file.seek(126)
    tag, size = struct.Struct("<2I" if file.read(2) == b"IM" else ">2I"), 0
    while head := file.read(tag.size):
        kind, length = tag.unpack(head)
        end, unpacker = file.tell() + length, zlib.decompressobj()
        while kind == _COMPRESSED and (block := file.read(min(end - file.tell(), MEGABYTE // 100))):
            size += len(unpacker.decompress(block))
            check_unpacked_size(path, size)
        file.seek(end)
    file.seek(0)


def _called(word: re.Pattern[str], shapes: Shapes) -> list[str]:
    """Return the variables of this name, whichever side of a split they are."""

    def bare(name: str) -> str:
        return _SIDES["test"].sub("", _SIDES["train"].sub("", name.lower())).strip("_")

    return [name for name in shapes if word.fullmatch(bare(name))]


def _pair(shapes: Shapes, features: list[str], labels: list[str], path: Path) -> tuple[str, str]:
    """Return the names of features and labels. Of only two matrices, one name settles both."""
    for name in [*features, *labels]:
        if name not in shapes:
            raise DataError(f"no matrix is named {name!r}.{hint(name, list(shapes))}", path)
    xs = features or [name for name in _called(_FEATURES, shapes) if name not in labels]
    ys = labels or [name for name in _called(_LABELS, shapes) if name not in xs]
    others = [name for name in shapes if name not in (*xs, *ys)]
    if len(others) == 1 and bool(xs) != bool(ys):
        xs, ys = xs or others, ys or others
    if len(xs) != 1 or len(ys) != 1:
        found = listing((f"{name} ({rows:,} × {columns:,})" for name, (rows, columns) in shapes.items()), 12)
        raise DataError(
            f"which of its matrices, {found}, are the features and the labels? Name one each with "
            "features= and labels= (--features and --labels in the shell)."
            if len(shapes) > 1
            else "it needs a matrix each of features and labels, as X and Y, outside any struct or cell.",
            path,
        )
    return xs[0], ys[0]


def _oriented(arrays: Mapping[str, Any], x: str, y: str, path: Path) -> tuple[Matrix, np.ndarray]:
    """Return both with a row per example: the examples are the size that the two matrices share."""
    X, Y = _numbers(arrays[x], path), _numbers(arrays[y], path)
    sizes = f"{x} is {X.shape[0]:,} × {X.shape[1]:,} and {y} is {Y.shape[0]:,} × {Y.shape[1]:,}"
    shared = set(X.shape) & set(Y.shape)
    if not shared:
        raise DataError(f"{sizes}, so they do not describe the same examples.", path)
    if len(shared) == 2 and X.shape[0] < X.shape[1]:
        raise DataError(f"{sizes}, so either size could count the examples. Use scipy.io.loadmat.", path)
    n_examples = max(shared)
    X, Y = (matrix if matrix.shape[0] == n_examples else matrix.T for matrix in (X, Y))
    check_sizes(path, n_examples, X.shape[1], Y.shape[1])
    return X, dense(Y)


def _label_values(Y: np.ndarray, name: str, path: Path) -> np.ndarray:
    missing, relevant = np.isnan(Y), Y == 1
    if not any((missing | relevant | (other == Y)).all() for other in (0, -1)):
        values = np.unique(Y[~missing]).tolist()
        advice = "Write an unknown label as NaN." if values == [-1, 0, 1] else "Is it the matrix of labels?"
        raise DataError(
            f"{name} holds {listing(f'{value:g}' for value in values)}; labels are 0/1 or -1/+1. {advice}",
            path,
        )
    return labels_with_gaps(relevant, missing)


def _names(arrays: Mapping[str, Any], prefix: str, count: int) -> list[str]:
    """Return the names in a variable such as `label_names` if they fit, or else numbered ones."""
    for key, texts in arrays.items():
        if _NAMES[prefix].fullmatch(key.lower()):
            names = ["".join(map(str, np.ravel(text))).strip() for text in texts.ravel()]
            if len(set(names)) == len(names) == count:
                return names
    return column_names(range(count), prefix)
