"""Which columns of a file are labels, and what their values mean."""

import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from xml.sax.saxutils import quoteattr

from defusedxml import DefusedXmlException, ElementTree

from workbench.data.opening import MEGABYTE, DataError, unpacked_name

Labels = int | str | Sequence[str]

MAX_LABEL_CELLS = 10**9
MAX_XML_BYTES = 64 * MEGABYTE
MEANINGS = {
    **dict.fromkeys(["1", "1.0", "yes", "y", "true", "t"], 1),
    **dict.fromkeys(["0", "0.0", "no", "n", "false", "f"], 0),
}
HOW_TO_NAME = (
    "Name them with labels=['a', 'b'], or count them: labels=3 for the first three columns, labels=-3 for "
    "the last three (--labels in the shell)."
)

_SPLIT_SUFFIX = re.compile(r"[-_.](train|training|test|testing)[-_]?\d*$", re.IGNORECASE)
_MEKA_COUNT = re.compile(r"[\s:]-[Cc]\s*(-?\d+)(?![\d.])")


def label_positions(labels: Labels, names: Sequence[str], source: object) -> list[int]:
    """Return the positions of labels that are named or counted, in the order of the file."""
    if isinstance(labels, Integral | int):
        count = int(labels)
        if abs(count) > len(names):
            raise DataError(f"the label count {count} exceeds the {len(names)} attributes.", source)
        return list(range(count) if count >= 0 else range(len(names) + count, len(names)))
    positions = {name: position for position, name in enumerate(names)}
    wanted = listed(labels)
    for name in wanted:
        if name not in positions:
            raise DataError(f"no attribute is named {name!r}.{hint(name, names)}", source)
    return sorted({positions[name] for name in wanted})


def listed(names: Labels | None) -> list[str]:
    """Return one name or several as a list; a count names nothing."""
    if names is None or isinstance(names, Integral | int):
        return []
    return [names] if isinstance(names, str) else list(names)


def hint(name: str, known: Sequence[str]) -> str:
    """Suggest what a misspelt name may stand for."""
    spellings = {other.lower(): other for other in known}
    close = difflib.get_close_matches(str(name).lower(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def declared_labels(path: Path, relation: str, names: Sequence[str]) -> list[int] | None:
    """Return the positions that an ARFF file's Mulan XML gives, else its `-C`, else None."""
    option = _MEKA_COUNT.search(relation.partition("-weka.filters.")[0])
    # An XML that names none of the attributes is another dataset's.
    if (xml := find_xml(path)) and not (option and set(names).isdisjoint(read_xml(xml))):
        return label_positions(read_xml(xml), names, f"{path} (labels from {xml.name})")
    if not option or not int(option[1]):
        return None
    count = int(option[1])
    # MEKA saves such labels first, each name with a dash appended, yet keeps the negative count.
    if count < 0 and all(name.endswith("-") for name in names[:-count]) and not names[-1].endswith("-"):
        count = -count
    return label_positions(count, names, path)


def xml_path(path: Path) -> Path:
    return unpacked_name(path).with_suffix(".xml")


def find_xml(path: Path) -> Path | None:
    """Find the XML of the same stem, or else the one that training and test file share."""
    own = xml_path(path)
    for wanted in own, own.with_name(_SPLIT_SUFFIX.sub("", own.stem) + ".xml"):
        if wanted.is_file():
            return wanted
        for other in sorted(path.parent.glob("*.[xX][mM][lL]")):
            if other.name.lower() == wanted.name.lower():
                return other
    return None


def read_xml(path: Path) -> list[str]:
    """Return the names in a Mulan label file, at every level of its hierarchy."""
    if path.stat().st_size > MAX_XML_BYTES:
        raise DataError(f"a label file may hold at most {MAX_XML_BYTES // MEGABYTE} MB.", path)
    try:
        root = ElementTree.fromstring(path.read_bytes())
    except DefusedXmlException:
        raise DataError("a label file may not declare XML entities.", path) from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise DataError(f"this is not well-formed XML ({error}).", path) from None
    names = [label.get("name") for label in root.iterfind(".//{*}label")]
    if not names or None in names:
        raise DataError('a Mulan label file must list each label as <label name="..."/>.', path)
    return names


def listed_in(path: Path) -> list[str]:
    """Return the labels of a file that may be absent, or no label file at all."""
    with suppress(DataError, OSError):
        return read_xml(path)
    return []


def xml_text(names: Sequence[str]) -> str:
    entries = "".join(f"  <label name={quoteattr(name)}/>\n" for name in names)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<labels xmlns="http://mulan.sourceforge.net/labels">\n{entries}</labels>\n'
    )
