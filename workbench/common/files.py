"""Where the package's own files are, and how any file is written.

A file is written under a scratch name beside its place, and then renamed, so no reader sees half of it.
"""

import errno
import os
import re
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

StrPath = str | os.PathLike[str]

PATIENCE_SECONDS = 3.0  # for another program to close a file, or to finish its renaming


class WouldReplace(FileExistsError, ValueError):
    """A file is in the way, and nobody has said that it may go."""


def bundled(folder: str) -> Path:
    """Return the `datasets` or `notebooks` folder of an installed package, or else of the checkout."""
    package = Path(__file__).parents[1]
    installed = package / "_bundled" / folder
    return installed if installed.is_dir() else package.parent / folder


def check_outputs(paths: Iterable[StrPath], force: bool, inputs: Iterable[StrPath] = ()) -> None:
    """Raise now if something is in the way of these files, so that no work is wasted."""
    sources = [source for source in (Path(given).expanduser() for given in inputs) if source.exists()]
    for path in (Path(given).expanduser() for given in paths):
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if nearest is not path:
            if not nearest.is_dir():
                raise NotADirectoryError(errno.ENOTDIR, f"{nearest.name} is not a folder", str(path))
        elif any(map(path.samefile, sources)):
            raise WouldReplace(f"{path} is an input, which is never replaced. Choose another name.")
        elif not path.is_file():
            raise ValueError(f"{path} is a folder or a device. Name a file.")
        elif not force:
            raise WouldReplace(f"{path} exists. Choose another name, or replace it (--force in the shell).")
        if not os.access(nearest, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


@contextmanager
def writing(force: bool | None = None, inputs: Iterable[StrPath] = ()) -> Iterator[None]:
    """Let all files that the block writes or removes change together at its end, or none after an error.

    Parameters
    ----------
    force : bool, optional
        Whether existing files may be replaced. By default, each writer says so for its own.
    inputs : list of paths
        Files that are never replaced.
    """
    if _open_batch.get(None):  # the outer block decides
        yield
        return
    batch = _Batch(force, list(inputs))
    token = _open_batch.set(batch)
    try:
        yield
        batch.publish()
    finally:
        _open_batch.reset(token)
        for change in batch.changes:
            if change.scratch:
                change.scratch.unlink(missing_ok=True)


@contextmanager
def atomic_path(path: StrPath, replace: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` once the block, or `writing` around it, has succeeded.

    Pass `replace=False` for a file that the user has not named.
    """
    with writing(), _naming(path):
        change = _open_batch.get().add(path, replace)
        change.target.parent.mkdir(parents=True, exist_ok=True)
        change.scratch = _beside(change.target, "partial")
        change.scratch.touch(0o600 if change.target.exists() else 0o666)  # the old file may be private
        yield change.scratch


def write_text(path: StrPath, text: str, replace: bool = True) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path, replace) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def remove(path: StrPath) -> None:
    """Remove a file, if it exists, together with the other changes of `writing`."""
    with writing():
        _open_batch.get().add(path, replace=True, follow_links=False)


def numbered(path: Path) -> Iterator[Path]:
    """Yield the path, and then others to try in its place: `a.csv`, `a-2.csv`, `a-3.csv`."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def free_place(wanted: Path, content: bytes | None = None) -> Path:
    """Return the first of the `numbered` paths that is free, or that holds just this content."""
    return next(p for p in numbered(wanted) if not p.exists() or (content and p.read_bytes() == content))


def write_finished(wanted: Path, write: Callable[[Path], None], force: bool, inputs: list[Path]) -> Path:
    """Write the outcome of long work, and return where. If the place is taken by now, use the next number."""
    for place in numbered(wanted if wanted.name else wanted.resolve()):
        with suppress(WouldReplace):
            with writing(force, inputs):
                write(place)
            break
    return place


def file_stems(names: Iterable[str]) -> list[str]:
    """Turn users' names into parts of file names that are safe, and distinct in any letter case."""
    stems: dict[str, str] = {}
    for name in names:
        safe = re.sub(r"\W+", "-", name).strip("-")[:60] or "unnamed"
        stem = next(path.name for path in numbered(Path(safe)) if path.name.casefold() not in stems)
        stems[stem.casefold()] = stem
    return list(stems.values())


@dataclass
class _Change:
    name: StrPath  # as the user gave it
    target: Path
    replace: bool
    scratch: Path | None = None  # None removes the target


@dataclass
class _Batch:
    force: bool | None
    inputs: list[StrPath]
    changes: list[_Change] = field(default_factory=list)

    def add(self, path: StrPath, replace: bool, follow_links: bool = True) -> _Change:
        replace = replace if self.force is None else self.force
        check_outputs([path], replace, self.inputs)
        place = Path(path).expanduser()
        self.changes.append(_Change(path, place.resolve() if follow_links else place.absolute(), replace))
        return self.changes[-1]

    def publish(self) -> None:
        """Rename every file into its place; if one fails, take back the others."""
        several = len(self.changes) > 1
        old_files = []
        with ExitStack() as turn, ExitStack() as undo:
            if several:
                turn.enter_context(_turn_in(self.changes[0].target.parent))
            for change in self.changes:
                with _naming(change.name):
                    old_files += _publish(change, undo, keep_old=several)
            undo.pop_all()
        for old in old_files:
            old.unlink()


_open_batch: ContextVar[_Batch] = ContextVar("open_batch")


def _publish(change: _Change, undo: ExitStack, keep_old: bool) -> list[Path]:
    """Make one change, and note in `undo` how to take it back. Return the file that was set aside, if any."""
    target, scratch, aside = change.target, change.scratch, []
    if change.replace and target.exists():
        if scratch:
            _copy_permissions(target, scratch)
        if keep_old or not scratch:
            aside = [_beside(target, "old")]
            _rename(target, aside[0])
            undo.callback(_rename, aside[0], target)
    elif scratch:
        if not change.replace:
            try:
                target.touch(exist_ok=False)  # of two simultaneous runs, only one gets the name
            except FileExistsError:
                raise WouldReplace(f"{change.name} has been written by another program meanwhile.") from None
        undo.callback(target.unlink, missing_ok=True)
    if scratch:
        _rename(scratch, target)
    return aside


def _copy_permissions(old: Path, new: Path) -> None:
    with suppress(PermissionError, AttributeError):  # not our group; Windows
        os.chown(new, -1, old.stat().st_gid)
    with suppress(PermissionError):  # a file system without modes
        shutil.copymode(old, new)


def _rename(source: Path, target: Path) -> None:
    """Windows refuses while another program, such as a reader or a virus scanner, has either file open."""
    try:
        _patiently(lambda: os.replace(source, target), PermissionError)
    except PermissionError as error:
        raise PermissionError(error.errno, f"{error.strerror}. Is it open in another program?") from None


@contextmanager
def _turn_in(folder: Path) -> Iterator[None]:
    """Keep simultaneous runs from interleaving their renames. A lock that stays was left by a killed run."""
    lock = folder / ".workbench-lock"
    with suppress(FileExistsError, FileNotFoundError):
        _patiently(lock.mkdir, FileExistsError)
    try:
        yield
    finally:
        with suppress(OSError):
            lock.rmdir()


def _patiently(act: Callable[[], None], passing: type[OSError]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(passing):
            return act()
        time.sleep(0.02)
    act()


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    """Let the system's errors name the user's file, and not the scratch file or none."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None


def _beside(target: Path, suffix: str) -> Path:
    return target.with_name(f".{uuid.uuid4().hex}.{suffix}")
