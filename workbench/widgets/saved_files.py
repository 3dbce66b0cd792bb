"""Links that download saved files, for those whose Jupyter runs on another machine."""

import base64
from itertools import accumulate
from pathlib import Path

import ipywidgets as w

from workbench.common.html import PLAIN, Html, join, tag
from workbench.common.listing import listing
from workbench.widgets import parts
from workbench.widgets.panel import Panel

# A link holds its whole file, so large ones are sent only on request, and within what a browser's page takes.
UNASKED_BYTES, MOST_BYTES = 5 * 2**20, 100 * 2**20


class SavedFiles(w.VBox):
    def __init__(self, panel: Panel) -> None:
        self.paths: list[Path] = []
        self.links = w.HTML()
        self.more = panel.button("", lambda: self._link(MOST_BYTES))
        self._more = parts.row(self.more)
        super().__init__([self.links, self._more])
        parts.styled(self, "column")
        self.show([])

    def show(self, paths: list[Path]) -> None:
        self.paths = paths
        parts.show(paths, self)
        self._link(UNASKED_BYTES)

    def _link(self, budget: int) -> None:
        sizes = {path: path.stat().st_size for path in self.paths}
        linked, linkable = _within(sizes, budget), _within(sizes, MOST_BYTES)
        self.links.value = links(self.paths, linked) if self.paths else ""
        if too_large := [path.name for path in sizes if path not in linkable]:
            words = f"Too large for a link: {listing(too_large)}. Use Jupyter's file browser."
            self.links.value += parts.text(words)
        waiting = [path for path in linkable if path not in linked]
        megabytes = sum(sizes[path] for path in waiting) / 1e6
        self.more.description = f"Make a link to {listing((p.name for p in waiting), 2)} ({megabytes:.0f} MB)"
        parts.show(waiting, self._more)


def links(paths: list[Path], linked: list[Path]) -> str:
    names = (
        tag("a", path.name, download=path.name, href=_address(path)) if path in linked else join(path.name)
        for path in paths
    )
    return tag("div", "Saved ", Html(", ".join(names)), f" in {paths[0].parent}", class_=f"wb-note {PLAIN}")


def _address(path: Path) -> str:
    return f"data:application/octet-stream;base64,{base64.b64encode(path.read_bytes()).decode()}"


def _within(sizes: dict[Path, int], budget: int) -> list[Path]:
    """Return as many files as the budget holds, the smallest first."""
    paths = sorted(sizes, key=sizes.__getitem__)
    totals = accumulate(sizes[path] for path in paths)
    return [path for path, total in zip(paths, totals, strict=True) if total <= budget]
