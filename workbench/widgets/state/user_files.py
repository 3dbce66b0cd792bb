"""The user's files: their paths as typed, whether they have changed, and uploads."""

import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from workbench.common.files import StrPath, atomic_path
from workbench.data.arff.label_file import read_xml, xml_path
from workbench.data.arff.rows import open_arff
from workbench.data.opening import unpacked_name

_File = tuple[str, bytes]  # name and content


def typed_path(text: str | None) -> Path | None:
    """Return the absolute path in a text box, if there is one. File managers copy a path in quotes."""
    bare = (text or "").strip().strip("\"'")
    return Path(bare).expanduser().absolute() if bare else None


def output_folder(typed: StrPath) -> Path:
    if (folder := typed_path(str(typed))) is None:
        raise ValueError("Name a folder for the files, such as results.")
    return folder.resolve()


def stamp(path: Path) -> tuple[int, int, int]:
    """Return what changes whenever the file does."""
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


class Uploads:
    """Keeps uploaded files. A Mulan XML of any name may come with its ARFF file, before it or after it."""

    def __init__(self, store: Path) -> None:
        self.folder = store / "uploads"
        self._table: _File | None = None
        self._waiting: _File | None = None  # an XML that came alone, and so may be meant for the next file
        self._has_served = False  # whether that XML fitted the file before it

    def receive(self, files: Mapping[str, bytes]) -> Path:
        """Write the files, and return the path of the one that holds the data."""
        named = _named(files)
        xmls = [file for file in named if file[0].lower().endswith(".xml")]
        tables = [file for file in named if file not in xmls]
        if len(tables) > 1 or len(xmls) > 1:
            raise ValueError("Upload one dataset at a time: a table, or an ARFF file with its XML.")
        xml, table = next(iter(xmls), self._waiting), next(iter(tables), self._table)
        is_optional = not xmls and self._has_served
        self._table, self._waiting, self._has_served = table, None if tables else xml, False
        if table and xml and _fits(xml, table):
            self._has_served = True
            return self._write([table, (xml_path(Path(table[0])).name, xml[1])])
        if not (tables and table):
            raise ValueError(
                "The XML file only names the labels. Now upload the ARFF file that it belongs to."
            )
        if xml and not is_optional:
            raise ValueError(
                f"{xml[0]} is not the label file of {table[0]}. Upload the right XML, or the data alone."
            )
        return self._write([table])

    def keep(self, files: Mapping[str, bytes]) -> Path:
        """Write the files as they are, and return the path of the one, or the folder of several."""
        first = self._write(_named(files))
        return first if len(files) == 1 else first.parent

    def _write(self, files: list[_File]) -> Path:
        # Named by content, the folder of a new upload never replaces what earlier results rest on.
        checksum = hashlib.sha256(b"".join(hashlib.sha256(content).digest() for _, content in files))
        folder = self.folder / checksum.hexdigest()[:12]
        for name, content in files:
            with atomic_path(folder / name) as scratch:
                scratch.write_bytes(content)
        return folder / files[0][0]


def _named(files: Mapping[str, bytes]) -> list[_File]:
    return [(PureWindowsPath(name).name, content) for name, content in files.items()]


def _fits(xml: _File, table: _File) -> bool:
    """Say whether the table is an ARFF file that has all the labels of the XML."""
    if unpacked_name(Path(table[0])).suffix.lower() != ".arff":
        return False
    with tempfile.TemporaryDirectory(prefix="workbench-") as folder:
        for name, content in (xml, table):
            Path(folder, name).write_bytes(content)
        with open_arff(Path(folder, table[0]), progress=False) as reader:
            return {a.name for a in reader.header.attributes} >= set(read_xml(Path(folder, xml[0])).names)
