"""The one description of a study: TOML text, and the folder from which its paths and modules are found."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import tomli_w

from workbench.common.files import StrPath, write_text

VERSION = 2  # version 1 is the widgets' study.json
FILE_NAME = "study.toml"
NOT_RECORDED = "not_recorded"  # the key that stands in for what only a Python session had

Table = dict[str, Any]
_FOLDER_LINE = re.compile(r"\Afolder = .*\n")


class StudyError(ValueError):
    """A mistake in a study, with the key that holds it."""

    def __init__(self, problem: object) -> None:
        super().__init__(problem)
        self.keys: list[str | int] = []
        self.file = ""

    def __str__(self) -> str:
        steps = (f"[{key + 1}]" if isinstance(key, int) else f".{_quoted(key)}" for key in self.keys)
        return ": ".join(filter(None, [self.file, "".join(steps).removeprefix("."), str(self.args[0])]))


@contextmanager
def at(*keys: str | int) -> Iterator[None]:
    """Blame whatever goes wrong in the block on this key. Blocks nest as the tables do."""
    try:
        yield
    except StudyError as error:
        error.keys[:0] = keys
        raise
    except Exception as cause:  # a user's module may raise anything
        is_worded = isinstance(cause, ValueError | OSError)
        mistake = StudyError(cause if is_worded else f"{type(cause).__name__}: {cause}")
        mistake.keys[:0] = keys
        raise mistake from cause


@dataclass(frozen=True)
class StudyFile:
    """A study as it was written. Holding, showing or saving one runs nothing.

    Attributes
    ----------
    text : str
    folder : Path
        What its paths are relative to.
    """

    text: str
    folder: Path

    @classmethod
    def parse(cls, text: str, folder: Path) -> Self:
        """Take the text of a file that lies in this folder."""
        try:
            content = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            quoted = f": {text.split(chr(10))[int(line[1]) - 1].strip()[:100]}" if line else "."
            raise StudyError(f"This is not valid TOML. {error}{quoted}") from None
        with at("format_version"):
            if content.get("format_version", VERSION) != VERSION:
                raise ValueError(f"This workbench reads version {VERSION}.")
        if "folder" in content:
            with at("folder"):
                folder = folder / Path(content.pop("folder")).expanduser()
            text = _FOLDER_LINE.sub("", text) if _FOLDER_LINE.match(text) else tomli_w.dumps(content)
        return cls(text, folder.resolve())

    @classmethod
    def of(cls, content: Mapping[str, Any], folder: Path, heading: str = "") -> Self:
        """Write a study out, with a comment above it."""
        comment = "".join(f"# {line}\n" for line in heading.splitlines())
        return cls.parse(comment + tomli_w.dumps({"format_version": VERSION, **content}), folder)

    @cached_property
    def content(self) -> Table:
        return tomllib.loads(self.text)

    def path(self, written: str) -> Path:
        return self.folder / Path(written).expanduser()

    def text_in(self, folder: Path) -> str:
        """Return the text for a copy in another folder, which leads back to the data and modules."""
        way, folder = self.folder.resolve(), folder.resolve()
        if way == folder:
            return self.text
        if way.parts[:2] == folder.parts[:2]:  # else they will hardly move together
            way = Path(os.path.relpath(way, folder))
        return tomli_w.dumps({"folder": way.as_posix()}) + self.text

    def save(self, path: StrPath) -> None:
        """Write a copy that `workbench run` can run from there."""
        write_text(path, self.text_in(Path(path).expanduser().parent))

    def __str__(self) -> str:
        return self.text


def _quoted(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
