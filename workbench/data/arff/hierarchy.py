"""Label hierarchies: as `Dataset.hierarchy` holds them, and as Clus declares them in one attribute."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

Edge = tuple[str, str]  # a label and one of its parents
Hierarchy = dict[str, tuple[str, ...]]

MAX_DEPTH = 100
_NO_CLASS = ("", "none", "root")


def hierarchy_of(edges: Iterable[Edge], labels: Iterable[str]) -> Hierarchy:
    """Return the parents of each label that has some. Edges to anything but a label are left out."""
    parents: dict[str, dict[str, None]] = {label: {} for label in labels}
    for child, parent in edges:
        if child in parents and parent in parents:
            parents[child][parent] = None
    hierarchy = {label: tuple(own) for label, own in parents.items() if own}
    top_down(hierarchy)
    return hierarchy


def edges_of(hierarchy: Mapping[str, Sequence[str]]) -> list[Edge]:
    return [(child, parent) for child, parents in hierarchy.items() for parent in parents]


def top_down(hierarchy: Hierarchy) -> list[str]:
    """Return the labels of a hierarchy, each after its parents."""
    depths: dict[str, int] = {}
    try:
        for label in TopologicalSorter(hierarchy).static_order():
            depths[label] = 1 + max(map(depths.__getitem__, hierarchy.get(label, ())), default=0)
    except CycleError as error:
        raise ValueError(f"label {error.args[1][0]!r} is its own ancestor in the hierarchy.") from None
    _check_depth(max(depths.values(), default=0))
    return list(depths)


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"a label hierarchy may be at most {MAX_DEPTH} levels deep.")


class Classes:
    """The classes of Clus's `hierarchical` attribute, each of which is a label.

    A tree is declared by paths (`1, 1/1, 2`), and any other hierarchy by edges from a parent to its child,
    of which the topmost start at `root`. A row lists classes, joined by `@`, and has their ancestors too.
    """

    def __init__(self, declared: Sequence[str]) -> None:
        paths = [entry.split("/") for entry in declared]
        self._by_edges = all(len(path) == 2 for path in paths) and any(p[0].lower() == "root" for p in paths)
        if self._by_edges:
            names = [name for path in paths for name in path if name.lower() != "root"]
            edges = [(child, parent) for parent, child in paths]
        else:
            _check_depth(max(map(len, paths)))
            names = ["/".join(path[:end]) for path in paths for end in range(1, len(path) + 1)]
            edges = [(name, name.rpartition("/")[0]) for name in names]
        self.names = list(dict.fromkeys(names))
        self.hierarchy = hierarchy_of(edges, self.names)
        self._position = {name: at for at, name in enumerate(self.names)}

    def positions(self, cell: str) -> list[int]:
        """Return the classes that a row names."""
        named = [name.rpartition("/")[2] if self._by_edges else name for name in cell.split("@")]
        for name in named:
            if name not in self._position and name.lower() not in _NO_CLASS:
                raise ValueError(f"the class {name[:80]!r} is not declared in the hierarchy.")
        return [self._position[name] for name in named if name in self._position]

    def add_ancestors(self, Y: np.ndarray) -> None:
        for label in reversed(top_down(self.hierarchy)):
            for parent in self.hierarchy.get(label, ()):
                Y[:, self._position[parent]] |= Y[:, self._position[label]]
