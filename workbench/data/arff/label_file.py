"""Where an ARFF file's labels are declared: in Mulan's XML beside it, or by MEKA's count in its header."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import quoteattr

from defusedxml import DefusedXmlException, ElementTree

from workbench.common.listing import listing
from workbench.data.arff.header import Header
from workbench.data.arff.hierarchy import Edge, hierarchy_of
from workbench.data.labels import label_positions
from workbench.data.opening import MEGABYTE, DataError, unpacked_name

MAX_XML_BYTES = 64 * MEGABYTE

_SPLIT_SUFFIX = re.compile(r"[-_.](train|training|test|testing)[-_]?\d*$", re.IGNORECASE)
_MEKA_COUNT = re.compile(r"[\s:]-[Cc]\s*(-?\d+)(?![\d.])")


@dataclass(frozen=True)
class LabelList:
    """The labels that are declared, the edges of their hierarchy, and the XML that says so, if one does."""

    names: list[str]
    edges: Sequence[Edge] = ()
    xml: Path | None = None

    def tree(self) -> dict[str, str]:
        """Return each label's first parent, since Mulan allows no second."""
        return dict(reversed(self.edges))


def declared_labels(path: Path, header: Header) -> LabelList | None:
    """Ask Clus's attribute, then the XML of the file's name, then MEKA's count and any XML that fits."""
    names = [attribute.name for attribute in header.attributes]
    if classes := [attribute.name for attribute in header.attributes if attribute.kind == "hierarchical"]:
        return LabelList(classes)
    named = read_xml(xml) if (xml := find_xml(path)) else None
    if named and not set(names).isdisjoint(named.names):  # else it is another dataset's
        return _checked(named, names, path)
    counted = _counted_by_meka(header.relation, names, path)
    fitting = _fitting_xmls(path, set(names))
    if counted and not (fitting and all(set(counted).isdisjoint(other.names) for other in fitting)):
        return next((other for other in fitting if set(other.names) == set(counted)), LabelList(counted))
    # A count that names none of an XML's labels may be stale, as in Mulan's medical.
    akin = [other for other in fitting if other.xml and path.name.lower().startswith(other.xml.stem.lower())]
    if len(akin) == 1 or (len(fitting) == 1 and not counted):
        return (akin or fitting)[0]
    if fitting:
        rivals = [*(["its -C"] if counted else []), *(other.xml.name for other in fitting if other.xml)]
        raise DataError(
            f"{listing(rivals, last=' and ')} give it different labels. Choose with labels={rivals[-1]!r}, "
            "or name or count them (--labels in the shell).",
            path,
        )
    return named and _checked(named, names, path)


def _checked(labels: LabelList, names: list[str], path: Path) -> LabelList:
    label_positions(labels.names, names, f"{path} (labels from {labels.xml})")
    return labels


def _counted_by_meka(relation: str, names: list[str], path: Path) -> list[str]:
    option = _MEKA_COUNT.search(relation.partition("-weka.filters.")[0])
    count = int(option[1]) if option else 0
    # MEKA saves such labels first, each name with a dash appended, yet keeps the negative count.
    if count < 0 and all(name.endswith("-") for name in names[:-count]) and not names[-1].endswith("-"):
        count = -count
    return [names[at] for at in label_positions(count, names, path)]


def _fitting_xmls(path: Path, attributes: set[str]) -> list[LabelList]:
    """Return the XMLs beside the file that name only its attributes; of those that agree, the first."""
    fitting: dict[frozenset[str], LabelList] = {}
    for xml in _xmls_beside(path):
        if (
            _speaks_of_labels(xml)
            and (labels := read_if_possible(xml))
            and attributes.issuperset(labels.names)
        ):
            fitting.setdefault(frozenset(labels.names), labels)
    return list(fitting.values())


def _speaks_of_labels(xml: Path) -> bool:
    """Spares us parsing the thousands of other XML files that a folder may hold."""
    with suppress(OSError), xml.open("rb") as file:
        return b"label" in file.read(2**16).replace(b"\0", b"")
    return False


def _xmls_beside(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, path.parent.glob("*.[xX][mM][lL]")))


def xml_path(path: Path) -> Path:
    return unpacked_name(path).with_suffix(".xml")


def find_xml(path: Path) -> Path | None:
    """Find the XML of the same stem, or else the one that training and test file share."""
    own = xml_path(path)
    for wanted in own, own.with_name(_SPLIT_SUFFIX.sub("", own.stem) + ".xml"):
        if wanted.is_file():
            return wanted
        for other in _xmls_beside(path):
            if other.name.lower() == wanted.name.lower():
                return other
    return None


def read_xml(path: Path) -> LabelList:
    """Read a Mulan label file, at every level of its hierarchy."""
    if path.stat().st_size > MAX_XML_BYTES:
        raise DataError(f"a label file may hold at most {MAX_XML_BYTES // MEGABYTE} MB.", path)
    try:
        root = ElementTree.fromstring(path.read_bytes())
    except DefusedXmlException:
        raise DataError("a label file may not declare XML entities.", path) from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise DataError(f"this is not well-formed XML ({error}).", path) from None
    labels = root.findall(".//{*}label")
    names = [label.get("name") for label in labels]
    if not names or None in names:
        raise DataError('a Mulan label file must list each label as <label name="..."/>.', path)
    edges = [
        (child.get("name"), label.get("name")) for label in labels for child in label.findall("{*}label")
    ]
    try:
        hierarchy_of(edges, names)
    except ValueError as error:
        raise DataError(str(error), path) from None
    return LabelList(names, edges, path)


def read_if_possible(path: Path) -> LabelList | None:
    """Read a file that may be absent, or no label file at all."""
    with suppress(DataError, OSError):
        return read_xml(path)
    return None


def xml_text(labels: LabelList) -> str:
    """Return Mulan's XML, with each label nested in its parent."""
    children, parents = defaultdict(list), labels.tree()
    for name in labels.names:
        children[parents.get(name)].append(name)

    def elements(parent: str | None, indent: str) -> Iterable[str]:
        for name in children[parent]:
            start = f"{indent}<label name={quoteattr(name)}"
            if name in children:
                yield from (f"{start}>\n", *elements(name, f"{indent}  "), f"{indent}</label>\n")
            else:
                yield f"{start}/>\n"

    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<labels xmlns="http://mulan.sourceforge.net/labels">\n{"".join(elements(None, "  "))}</labels>\n'
    )
