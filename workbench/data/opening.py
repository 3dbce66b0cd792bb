"""Opening a data file as text: unpacked, decoded and within the size limits."""

import bz2
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from workbench.common.cancelling import raise_if_cancelled
from workbench.common.progress import progress_bar

MEGABYTE = 10**6
MAX_BYTES = 2000 * MEGABYTE
MAX_LINE = 64 * MEGABYTE
MAX_EXPANSION = 500  # of a compressed file, once it has given FREE_BYTES
FREE_BYTES = 256 * MEGABYTE

UNPACKING_ERRORS = (OSError, EOFError, zlib.error)
_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}


class DataError(ValueError):
    """A fault in a data file; the message names the file and, where there is one, the line."""

    def __init__(self, problem: str, source: object = None, line: int | None = None) -> None:
        place = f"{source}, line {line}" if line else source
        super().__init__(f"{place}: {problem}" if place else problem)


def unpacked_name(path: Path) -> Path:
    """Return the path without its `.gz` or `.bz2`."""
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path


def unpacking(file: IO[bytes], path: Path, mode: str = "rb") -> IO[bytes]:
    """Wrap an open file in the compression that the name of `path` calls for."""
    opener = _UNPACKERS.get(path.suffix.lower())
    return opener(file, mode) if opener else file


@contextmanager
def open_lines(path: Path, progress: bool = True) -> Iterator[Iterator[str]]:
    """Yield the lines of a file. A bar appears once reading has taken two seconds."""
    size, encoding = _survey(path)
    with (
        path.open("rb") as file,
        io.TextIOWrapper(unpacking(file, path), encoding) as text,
        progress_bar(progress, desc=path.name, total=size, unit="B", unit_scale=True, delay=2) as bar,
    ):
        try:
            yield _lines(text, path, bar.update)
        except UnicodeDecodeError as error:
            raise DataError("the text mixes encodings. Save it as UTF-8.", path) from error


def _lines(text: IO[str], path: Path, advance: Callable[[int], object]) -> Iterator[str]:
    number = 0
    while line := text.readline(MAX_LINE + 1):
        number += 1
        if len(line) > MAX_LINE:
            raise DataError(f"a line may hold at most {MAX_LINE // MEGABYTE} MB.", path, number)
        advance(len(line))
        if not number % 256:
            raise_if_cancelled()
        yield line.removeprefix("\ufeff") if number == 1 else line


def _survey(path: Path) -> tuple[int, str]:
    """Return the unpacked size and the encoding, before any memory is spent on the content."""
    size, sample = 0, b""
    with path.open("rb") as file, unpacking(file, path) as stream:
        try:
            while block := stream.read(MEGABYTE):
                size += len(block)
                _check_size(path, size, packed=file.tell())
                if not sample and not block.isascii():
                    sample = block + _rest_of_character(stream, block)
        except UNPACKING_ERRORS as error:
            raise DataError(f"cannot unpack the file ({error}).", path) from error
    return size, _encoding(sample, path)


def _rest_of_character(stream: IO[bytes], block: bytes) -> bytes:
    rest = b""
    while (block + rest)[-1] > 127 and len(rest) < 1000 and (pair := stream.read(2)):
        rest += pair
    return rest


def _check_size(path: Path, size: int, packed: int) -> None:
    if max(size, path.stat().st_size) > MAX_BYTES:
        raise DataError(f"a file may hold at most {MAX_BYTES // MEGABYTE} MB of text.", path)
    if size > max(FREE_BYTES, MAX_EXPANSION * packed):
        raise DataError(
            f"it unpacks to more than {MAX_EXPANSION} times its size, which is the limit. "
            "If you trust the file, unpack it first.",
            path,
        )


def _encoding(sample: bytes, path: Path) -> str:
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "cp1252", "utf_16"], threshold=float("inf"), preemptive_behaviour=False
    )
    if not matches:
        raise DataError("this is no text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.", path)
    # The library ranks by how much the text looks like a language, which names need not do.
    return min(matches, key=lambda match: match.encoding != "utf_8").encoding
