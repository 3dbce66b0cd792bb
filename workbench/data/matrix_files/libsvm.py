"""LIBSVM's multi-label form, `0,2 1:1.5 4:2`, and that of the extreme-classification repository.

The latter counts from 0, and has a first line with the numbers of examples, features and labels.
"""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
from scipy import sparse

from workbench.common.listing import listing, shortened
from workbench.data.dataset import Dataset
from workbench.data.matrices import check_whole_numbers, is_huge
from workbench.data.matrix_files.sizes import check_sizes
from workbench.data.opening import DataError, open_lines, unpacked_name
from workbench.data.schema import Schema

SUFFIXES = (".svm", ".libsvm", ".svmlight")

_SIZES = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})\s*")
_LINES_LOOKED_AT = 20


def looks_like_libsvm(path: Path) -> bool:
    """Such files go by many suffixes, `.txt` above all, or by none."""
    if unpacked_name(path).suffix.lower() in SUFFIXES:
        return True
    with suppress(DataError), open_lines(path, progress=False) as lines:
        rows = filter(str.strip, (line.partition("#")[0] for line in lines))
        top = list(islice(rows, _LINES_LOOKED_AT))
        return any(":" in line for line in top) and all(map(_could_be_row, top))
    return False


def _could_be_row(line: str) -> bool:
    """Numbers, and then pairs. No index has a leading zero, as a time of day may."""
    words = line.split(maxsplit=50)[:50]
    first_pair = next((at for at, word in enumerate(words) if ":" in word), len(words))
    labels, pairs = " ".join(words[:first_pair]), words[first_pair:]
    is_pair = re.compile(r"(0|[1-9]\d*|qid):[-+\w.]+").fullmatch
    return bool(re.fullmatch(r"[-+\d., ]*", labels)) and all(map(is_pair, pairs))


def read_libsvm(path: Path, progress: bool = True, like: Schema | None = None) -> Dataset:
    """Read a file. Its numbers become names, `x4` and `label2`, so that a test file need not use them all."""
    X, labelsets, sizes = _parse(path, progress)
    numbers = np.fromiter(chain.from_iterable(labelsets), float)
    if len(wrong := numbers[~np.isfinite(numbers) | (numbers < 0) | (numbers != np.floor(numbers))]):
        raise DataError(
            f"{wrong[0]:g} is no label's number, so this LIBSVM file is for binary classification or "
            "regression. In a multi-label one, each row starts with its labels, as in 0,2.",
            path,
        )
    if sizes:
        n_examples, width, n_labels = sizes
        check_sizes(path, *sizes)
        if n_examples != X.shape[0]:
            raise DataError(
                f"the first line promises {n_examples:,} examples, but there are {X.shape[0]:,}.", path
            )
        if X.shape[1] > max(width, 1) or (numbers >= n_labels).any():
            raise DataError("a feature or label lies beyond the first line's count; both count from 0.", path)
        first, labels = 0, np.arange(n_labels)
    else:
        first, width, labels = int(not (X.indices == 0).any()), X.shape[1], np.unique(numbers)
        check_sizes(path, X.shape[0], width, len(labels))
    features, label_names = [f"x{at}" for at in range(first, width)], [f"label{n:.0f}" for n in labels]
    if like and (start := _first_index(like, first)) is not None:
        # A feature beyond these was 0 throughout training, so no model uses it.
        first, width, features = start, start + len(like.feature_names), like.feature_names
    X.resize(X.shape[0], width)
    X = X[:, first:]
    X.eliminate_zeros()
    Y = np.zeros((X.shape[0], len(labels)), dtype=np.int32)
    Y[np.repeat(range(len(Y)), list(map(len, labelsets))), np.searchsorted(labels, numbers)] = 1
    if like and label_names and _is_from_libsvm(like):
        Y, label_names = _with_labels(like.label_names, Y, label_names, path), list(like.label_names)
    name = unpacked_name(path).stem
    return Dataset(X, Y, list(features), label_names, [None] * len(features), np.ones(len(Y)), name)


def _is_from_libsvm(like: Schema) -> bool:
    return all(re.fullmatch(r"label\d+", name) for name in like.label_names)


def _first_index(like: Schema, own: int) -> int | None:
    """Return the index that the first feature of training has in this file, unless it has real names."""
    for start in (0, 1):
        if list(like.feature_names) == [f"x{at}" for at in range(start, start + len(like.feature_names))]:
            return start if _is_from_libsvm(like) else own
    return None


def _with_labels(wanted: list[str], Y: np.ndarray, names: list[str], path: Path) -> np.ndarray:
    """A label that no row names is irrelevant throughout."""
    position = {name: at for at, name in enumerate(names)}
    if new := sorted(position.keys() - set(wanted), key=position.__getitem__):
        warnings.warn(f"{path}: labels that training lacked are left out: {listing(new)}.", stacklevel=2)
    check_sizes(path, len(Y), 0, len(wanted))
    return np.ascontiguousarray(np.pad(Y, ((0, 0), (0, 1)))[:, [position.get(name, -1) for name in wanted]])


def _parse(path: Path, progress: bool) -> tuple[sparse.csr_array, list[tuple[float, ...]], tuple[int, ...]]:
    from sklearn.datasets import load_svmlight_file

    with open_lines(path, progress) as lines:
        rows = _Rows(lines)
        try:
            X, labelsets = load_svmlight_file(rows, multilabel=True, zero_based=True)
        except (DataError, UnicodeError):
            raise
        except (ValueError, OverflowError, IndexError) as error:
            raise DataError(
                f"a LIBSVM row reads 0,2 1:1.5 4:2, with the labels and then rising indices "
                f"({shortened(str(error), 100)}).",
                path,
                rows.number,
            ) from None
    if not labelsets:
        raise DataError("there are no examples.", path)
    if is_huge(X.data):
        _check_whole_numbers(path)
    return sparse.csr_array(X), labelsets, rows.sizes


def _check_whole_numbers(path: Path) -> None:
    written = defaultdict(list)
    with open_lines(path, progress=False) as lines:
        for line in lines:
            for index, number in re.findall(r"\b(\d+):([+-]?\d{16,300})(?!\S)", line.partition("#")[0]):
                written[index].append(int(number))
    for index, numbers in written.items():
        check_whole_numbers(f"x{index}", numbers)


class _Rows(io.RawIOBase):
    """A file for scikit-learn, which only iterates over it. It knows the line that is being read."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self.number = 0
        self.sizes: tuple[int, ...] = ()

    def __iter__(self) -> Iterator[bytes]:
        n_rows = 0
        for line in self._lines:
            self.number += 1
            if not (n_rows or self.sizes) and (sizes := _SIZES.fullmatch(line)):
                self.sizes = tuple(map(int, sizes.groups()))
            elif line.partition("#")[0].strip():
                n_rows += 1
                yield re.sub(r",[ \t]+", ",", line).encode()
