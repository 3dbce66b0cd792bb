"""The columns of a file, each with a role and a type that can be changed in place."""

from collections.abc import Callable
from functools import partial

import ipywidgets as w

from workbench.common.html import PLAIN, tag
from workbench.common.listing import shortened
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.state.draft import Draft

PAGE = 15
Change = Callable[[Callable[[Draft], Draft]], None]


class ColumnTable(w.VBox):
    """Has controls for one page only, since a file may have thousands of columns."""

    def __init__(self, panel: Panel, change: Change) -> None:
        self._panel, self._start, self._fault = panel, 0, ""
        self._change, self._body = change, w.VBox()
        self.rows: list[_Row] = []
        self.search, self._position = (
            parts.field(w.Text, "Find a column", "unlabelled", placeholder="Find a column"),
            w.HTML(),
        )
        self.earlier, self.later = (
            parts.styled(w.Button(description=label), "quiet") for label in ("‹ Back", "More ›")
        )
        self.earlier.on_click(partial(self._turn, -PAGE))
        self.later.on_click(partial(self._turn, PAGE))
        panel.on_change(self.search, lambda _: self._turn(-self._start))
        self._pager = parts.styled(w.HBox([self.search, self._position, self.earlier, self.later]), "pager")
        titles = [w.HTML(parts.text(title)) for title in ("Column", "Role", "Type", "Why")]
        super().__init__([parts.styled(w.Box(titles), "columns"), self._body, self._pager])

    def reset(self) -> None:
        self._start, self._fault, self.search.value = 0, "", ""

    def show(self, draft: Draft) -> None:
        names, faulty = list(draft.columns.index), draft.faulty_column
        if faulty and faulty != self._fault:
            self._start, self.search.value = names.index(faulty) // PAGE * PAGE, ""
        self._fault, sought = faulty or "", self.search.value.strip().casefold()
        found = [name for name in names if sought in name.casefold()]
        self._start = max(0, min(self._start, (len(found) - 1) // PAGE * PAGE))
        page = found[self._start : self._start + PAGE]
        self.rows += [_Row(self._panel, self._change) for _ in page[len(self.rows) :]]
        self._body.children = self.rows
        for position, row in enumerate(self.rows):
            row.show(draft, page[position] if position < len(page) else None)
        last = self._start + len(page)
        self._position.value = parts.text(
            f"{self._start + 1:,} to {last:,} of {len(found):,}" if page else "None"
        )
        self.earlier.disabled, self.later.disabled = self._start == 0, last >= len(found)
        parts.show(len(names) > PAGE or sought, self._pager)
        parts.show(names, self)

    def _turn(self, step: int, _: object = None) -> None:
        self._start += step
        self._panel.update()


class _Row(w.Box):
    def __init__(self, panel: Panel, change: Change) -> None:
        self.column = ""
        self._name, self._reason = w.HTML(), w.HTML()
        self.role, self.type = (parts.field(w.Dropdown, "", "unlabelled") for _ in range(2))
        panel.on_change(self.role, lambda role: change(lambda draft: draft.with_role(self.column, role)))
        panel.on_change(self.type, lambda kind: change(lambda draft: draft.with_type(self.column, kind)))
        super().__init__([self._name, self.role, self.type, self._reason])
        parts.styled(self, "columns")

    def show(self, draft: Draft, column: str | None) -> None:
        parts.show(column is not None, self)
        self.column = column or ""
        if column is None:
            return
        role, kind, reason = draft.columns.loc[column]
        look = "wb-faulty" if column == draft.faulty_column else "wb-best" * (role == "label")
        self._name.value = tag("div", shortened(column, 80), class_=f"{look} {PLAIN}")
        self._reason.value = parts.text(shortened(reason, 120), "help")
        for control, title, options, chosen in (
            (self.role, "Role", draft.roles_for(column), role),
            (self.type, "Type", draft.types_for(column), kind),
        ):
            parts.offer(control, options, chosen)
            control.description, control.disabled = f"{title} of {column}", len(options) < 2
