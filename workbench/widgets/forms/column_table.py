"""The columns of a file, each with a role and a type that can be changed in place."""

from collections.abc import Callable

import ipywidgets as w

from workbench.common.html import PLAIN, tag
from workbench.common.listing import shortened
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.state.forms.draft import Draft
from workbench.widgets.table import Pager

PAGE = 15
Change = Callable[[Callable[[Draft], Draft]], None]


class ColumnTable(w.VBox):
    """Has controls for one page only, since a file may have thousands of columns."""

    def __init__(self, panel: Panel, change: Change) -> None:
        self._panel, self._change, self._fault, self._body = panel, change, "", w.VBox()
        self.rows: list[_Row] = []
        self.search = parts.field(w.Text, "Find a column", "unlabelled", placeholder="Find a column")
        self._pager = Pager(PAGE, panel.update, self.search)
        panel.on_change(self.search, lambda _: self._pager.turn_to(0))
        titles = [w.HTML(parts.text(title)) for title in ("Column", "Role", "Type", "Why")]
        super().__init__([parts.styled(w.Box(titles), "columns"), self._body, self._pager])

    def reset(self) -> None:
        self._pager.page, self._fault, self.search.value = 0, "", ""

    def show(self, draft: Draft) -> None:
        names, faulty = list(draft.columns.index), draft.faulty_column
        if faulty and faulty != self._fault:
            self._pager.page, self.search.value = names.index(faulty) // PAGE, ""
        self._fault, sought = faulty or "", self.search.value.strip().casefold()
        found = [name for name in names if sought in name.casefold()]
        page = found[self._pager.show(len(found))]
        self.rows += [_Row(self._panel, self._change) for _ in page[len(self.rows) :]]
        self._body.children = self.rows
        for position, row in enumerate(self.rows):
            row.show(draft, page[position] if position < len(page) else None)
        parts.show(len(names) > PAGE or sought, self._pager)
        parts.show(names, self)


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
        look = "wb-best" if role == "label" else ""
        if column == draft.faulty_column:
            look = "wb-faulty"
        self._name.value = tag("div", shortened(column, 80), class_=f"{look} {PLAIN}")
        self._reason.value = parts.text(shortened(reason, 120), "help")
        for control, title, options, chosen in (
            (self.role, "Role", draft.roles_for(column), role),
            (self.type, "Type", draft.types_for(column), kind),
        ):
            parts.offer(control, options, chosen)
            control.description, control.disabled = f"{title} of {column}", len(options) < 2
