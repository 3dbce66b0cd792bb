"""Opening a data file as text: unpacked, decoded and within the size limits."""

import bz2
import gzip
import io
import zlib
from codecs import BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

import charset_normalizer
import numpy as np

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


@contextmanager
def damage_reported(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises about a file into a message that names it."""
    try:
        yield
    except (DataError, MemoryError, PermissionError):
        raise
    except Exception as error:
        raise DataError(f"this is not {kind}, or it is damaged ({error}).", path) from error


def unpacked_name(path: Path) -> Path:
    """Return the path without its `.gz` or `.bz2`."""
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path


def unpacking(file: IO[bytes], path: Path, mode: str = "rb") -> IO[bytes]:
    """Wrap an open file in the compression that the name of `path` calls for."""
    opener = _UNPACKERS.get(path.suffix.lower())
    return opener(file, mode) if opener else file


@dataclass(frozen=True)
class TextFile:
    """A file that is known to be text within the limits, and can be read as often as needed."""

    path: Path
    size: int
    n_lines: int
    encoding: str
    is_padded: bool  # whether a cell may begin with a space
    progress: bool

    @classmethod
    def survey(cls, path: Path, progress: bool = True) -> "TextFile":
        """Look a file over before any memory is spent on its content."""
        size, n_lines, is_padded, sample, last = 0, 0, False, b"", b"\n"
        with path.open("rb") as file, unpacking(file, path) as stream:
            try:
                while block := stream.read(MEGABYTE // 8):
                    if not sample and not block.isascii():
                        sample = block = _with_whole_characters(block, stream)
                    size += len(block)
                    line_feeds = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
                    n_lines += int(line_feeds) or block.count(b"\r")
                    is_padded = is_padded or _has_padding(last + block[:1]) or _has_padding(block)
                    last = block[-1:]
                    check_unpacked_size(path, size, packed=file.tell())
            except UNPACKING_ERRORS as error:
                raise DataError(f"cannot unpack the file ({error}).", path) from error
        return cls(path, size, n_lines + (last != b"\n"), _encoding(sample, path), is_padded, progress)

    @contextmanager
    def stream(self, skip: int = 0) -> Iterator[IO[str]]:
        """Yield the text after the first lines. A bar appears once reading has taken two seconds."""
        options = {"desc": self.path.name, "total": self.size, "unit": "B", "unit_scale": True, "delay": 2}
        with (
            self.path.open("rb") as file,
            progress_bar(self.progress, **options) as bar,
            _Watched(unpacking(file, self.path), bar.update) as watched,
            io.TextIOWrapper(cast(IO[bytes], watched), self.encoding.replace("utf_8", "utf_8_sig")) as text,
        ):
            try:
                for _ in range(skip):
                    text.readline()
                yield text
            except UnicodeDecodeError as error:
                raise DataError("the text mixes encodings. Save it as UTF-8.", self.path) from error

    @contextmanager
    def lines(self) -> Iterator[Iterator[str]]:
        with self.stream() as text:
            yield _lines(text, self.path)


def _with_whole_characters(block: bytes, stream: IO[bytes]) -> bytes:
    """Read on to the end of the line, which in UTF-16 comes after an even count of bytes."""
    block += stream.readline(MAX_LINE)
    return block + stream.read(len(block) % 2) if block.startswith(BOM_UTF16_LE) else block


def _has_padding(block: bytes) -> bool:
    """Whether a space follows anything but a letter."""
    codes = np.frombuffer(block, np.uint8)
    before = codes[:-1][codes[1:] == ord(" ")].tobytes()
    return bool(before) and not before.isalpha()


class _Watched(io.BufferedIOBase):
    """Reports the bytes that are read, and is where a long read can be cancelled."""

    def __init__(self, stream: IO[bytes], advance: Callable[[int], object]) -> None:
        self._stream, self._advance = stream, advance

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        raise_if_cancelled()
        block = self._stream.read(-1 if size is None else size)
        self._advance(len(block))
        return block

    read1 = read


def open_lines(path: Path, progress: bool = True) -> AbstractContextManager[Iterator[str]]:
    return TextFile.survey(path, progress).lines()


def _lines(text: IO[str], path: Path) -> Iterator[str]:
    number = 0
    while line := text.readline(MAX_LINE + 1):
        number += 1
        if len(line) > MAX_LINE:
            raise DataError(f"a line may hold at most {MAX_LINE // MEGABYTE} MB.", path, number)
        yield line


def check_unpacked_size(path: Path, size: int, packed: int | None = None) -> None:
    """Refuse too much data from the first `packed` bytes of a file, by default all of them."""
    if max(size, path.stat().st_size) > MAX_BYTES:
        raise DataError(f"a file may hold at most {MAX_BYTES // MEGABYTE} MB of data.", path)
    if size > max(FREE_BYTES, MAX_EXPANSION * (packed or path.stat().st_size)):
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
