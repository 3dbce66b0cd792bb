"""The folder that a study writes to. Unless forced, it replaces only its own earlier files."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.common.files import WouldReplace, check_outputs, remove, write_text, writing
from workbench.common.study_file import FILE_NAME, StudyFile
from workbench.study.outputs import Files

RECORD = "written.json"
_WITHOUT_EFFECT = ("n_jobs", "client", "store", "progress", "format_version")


class OutputFolder:
    """`written.json` holds the last run's study, and a checksum of each file that it wrote."""

    def __init__(self, path: Path, study: StudyFile, force: bool, inputs: list[Path]) -> None:
        self.path, self._study, self._force, self._inputs = path, study, force, inputs

    def check(self, names: Iterable[str]) -> None:
        """Raise if writing these files would lose anything."""
        earlier, untouched = self._record()
        if untouched and not self._force and not _only_adds(self._study, earlier):
            raise WouldReplace(
                f"{self.path} holds the files of a study that this one does not merely add to. "
                "Choose another folder, or replace them (--force in the shell); stored folds are kept."
            )
        for name in [*names, *self._copy()]:
            check_outputs([self.path / name], self._force or name in untouched, self._inputs)
        check_outputs([self.path / RECORD], self._force or earlier is not None, self._inputs)

    def write(self, files: Files) -> tuple[list[str], list[str]]:
        """Return the names of the files that were written, and a sentence for each that could not be."""
        writers = dict(files)
        self.check(writers)
        writers |= dict.fromkeys(self._copy(), self._study.save)
        written, left_out = [], []
        with writing(True, self._inputs):
            for name, write in writers.items():
                try:
                    write(self.path / name)
                    written.append(name)
                except ValueError as error:  # such as ranks of incomplete results
                    left_out.append(f"{name} is not written. {error}")
                    remove(self.path / name)
            for name in self._record()[1] - {*writers, FILE_NAME}:
                remove(self.path / name)  # it would pass for this study's
        record = {"study": self._study.text, "files": {name: _checksum(self.path / name) for name in written}}
        write_text(self.path / RECORD, json.dumps(record, indent=1) + "\n")
        return written, left_out

    def _copy(self) -> list[str]:
        """No copy is needed if the study's own file lies here."""
        copy = self.path / FILE_NAME
        return [] if copy.exists() and any(map(copy.samefile, self._inputs)) else [FILE_NAME]

    def _record(self) -> tuple[StudyFile | None, set[str]]:
        """Return the last run's study, and those of its files that nobody has changed."""
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            record = json.loads((self.path / RECORD).read_bytes())
            here = {path.name for path in self.path.iterdir() if path.is_file()}
            files = record["files"].items()
            untouched = {
                name for name, known in files if name in here and _checksum(self.path / name) == known
            }
            return StudyFile.parse(record["study"], self.path), untouched
        return None, set()


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _only_adds(study: StudyFile, earlier: StudyFile | None) -> bool:
    def holds(now: Any, before: Any) -> bool:
        if isinstance(now, dict) and isinstance(before, dict):
            return all(now.get(name) == table for name, table in before.items())
        return all(item in now for item in before) if type(now) is type(before) is list else now == before

    now, before = study.content, earlier.content if earlier else {}
    return all(
        holds(now.get(key), before.get(key))
        if key in ("learners", "datasets")
        else now.get(key) == before.get(key)
        for key in (now.keys() | before.keys()) - set(_WITHOUT_EFFECT)
    )
