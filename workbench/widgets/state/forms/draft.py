"""A file on its way into a study: the choices about it, and what they make of its columns."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.common.study_file import Table
from workbench.data import list_columns
from workbench.data.labels import listed
from workbench.data.loading import format_of, source_files
from workbench.widgets.state.job import noting_warnings
from workbench.widgets.state.sources import Source, with_standard_split
from workbench.widgets.state.wording import in_panel_words

DETECT = "detect"
_ROLES = ("feature", "label", "identifier", "group")
_ROLE_KEYS = {"feature": "features", "identifier": "ids"}
_TYPE_KEYS = {"category": "nominal", "text": "text"}
_NON_LABEL_KEYS = (*_ROLE_KEYS.values(), *_TYPE_KEYS.values(), "groups")
_COLUMN_KEYS = ("labels", *_NON_LABEL_KEYS)
_LAYOUT_KEYS = ("separator", "header", "sheet")  # they decide which columns there are
_TAGS = re.compile(r"(tag|label|topic|genre|keyword)s|classes|categories", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Draft:
    """Each choice returns a new draft, and `read` then says what comes of it.

    Attributes
    ----------
    table : dict
        The choices, as the dataset's table in a study file.
    form : {"table", "ARFF", "MATLAB", "LIBSVM"}
    listed : DataFrame or None
        The file's `list_columns`.
    columns : DataFrame
        `Dataset.columns` in the panel's words. While the file cannot be read, the last that was known.
    source : Source or None
        What these very choices give, once they have been read.
    """

    table: Table
    form: str
    listed: pd.DataFrame | None = None
    columns: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["role", "type", "reason"]))
    source: Source | None = None
    problem: str = ""
    notes: list[str] = field(default_factory=list)
    is_guess: bool = False  # whether nobody has said which columns are labels

    @classmethod
    def of(cls, table: Table) -> "Draft":
        source_files(table["source"], table.get("split"))  # raises if there is no such file
        path = Path(table["source"])
        table = table | {key: listed(table[key]) for key in ("ids", "nominal", "text") if key in table}
        return cls(table, format_of(path))

    @property
    def path(self) -> Path:
        return Path(self.table["source"])

    @property
    def labels(self) -> list[str]:
        return list(self.columns.index[self.columns["role"] == "label"])

    @property
    def takes_labels(self) -> bool:
        """Whether the labels are chosen among the file's own columns."""
        if self.form not in ("table", "ARFF") or self.listed is None:
            return False
        return not self.label_file and set(self.labels) <= set(self.listed.index)

    @property
    def label_file(self) -> str:
        labels = self.table.get("labels")
        return labels if isinstance(labels, str) and Path(labels).is_absolute() else ""

    @property
    def faulty_column(self) -> str | None:
        named = (name for name in self.columns.index if f"column {name!r}" in self.problem)
        return next(named, None) if self.problem else None

    def roles_for(self, column: str) -> list[str]:
        role = self.columns.at[column, "role"]
        if role == "label" and not self.takes_labels:
            return [role]
        may_be_label = self.takes_labels and self.listed is not None and column in self.listed.index
        return [*dict.fromkeys([*(own for own in _ROLES if own != "label" or may_be_label), role])]

    def types_for(self, column: str) -> list[str]:
        """Only a table's numbers can be taken for categories, since other files declare their types."""
        role, kind = self.columns.loc[column, ["role", "type"]]
        if role not in ("feature", DETECT):
            return [kind]
        types = [kind]
        if self.form == "table":
            types += _TYPE_KEYS
        elif kind == "category":
            types.append("text")
        if any(column in self.table.get(key, ()) for key in _TYPE_KEYS.values()):
            types.append(DETECT)
        return list(dict.fromkeys(types))

    def with_role(self, column: str, role: str) -> "Draft":
        labels = [name for name in self.labels if name != column] + ([column] if role == "label" else [])
        draft = self if labels == self.labels else self.with_labels(labels)
        table = _unlisted(draft.table, [column], _NON_LABEL_KEYS)
        if role == "group":
            if isinstance(before := table.get("groups"), str):
                draft = draft._showing([before], role="identifier")
                table = _listing(table, "ids", before)
            table["groups"] = column
        elif role in _ROLE_KEYS and (role, self.form) != ("feature", "MATLAB"):  # there it names a matrix
            table = _listing(table, _ROLE_KEYS[role], column)
        return draft._showing([column], role=role, reason="your choice")._with(table)

    def with_type(self, column: str, kind: str) -> "Draft":
        table = _unlisted(self.table, [column], list(_TYPE_KEYS.values()))
        table = _listing(table, _TYPE_KEYS[kind], column) if kind in _TYPE_KEYS else table
        return self._showing([column], type=kind, reason="")._with(table)

    def with_labels(self, labels: list[str]) -> "Draft":
        table = _unlisted(self.table, labels, _NON_LABEL_KEYS) | {"labels": labels}
        changed = list(set(self.labels) ^ set(labels))
        draft = self._showing(changed, role=DETECT, type=DETECT, reason="")._showing(labels, role="label")
        return replace(draft, is_guess=False)._with(table)

    def with_option(self, key: str, value: Any) -> "Draft":
        """Set an option of `load`, or leave it to be detected if the value is ""."""
        table = {own: given for own, given in self.table.items() if own != key}
        table |= {} if value == "" else {key: value}
        if key == "labels" and "test" in table:
            table["test"] = {own: given for own, given in table["test"].items() if own != key}
        if key in _LAYOUT_KEYS:
            kept = {"labels": self.label_file} if self.label_file else {}
            return Draft({k: v for k, v in table.items() if k not in _COLUMN_KEYS} | kept, self.form)
        return (Draft(table, self.form, self.listed) if key == "labels" else self)._with(table)

    def with_test(self, path: str, labels: str = "") -> "Draft":
        """Test on this file instead of cross-validating. A MATLAB file may be its own test file."""
        table = {key: given for key, given in self.table.items() if key not in ("test", "split")}
        if path and self.form == "MATLAB" and Path(path) == self.path:
            return self._with(with_standard_split(table))
        test = {"source": path} | ({"labels": labels} if labels else {})
        return self._with(table | {"test": test} if path else table)

    def read(self) -> "Draft":
        """Load the file. A fault is returned as `problem`, since some choice may mend it."""
        draft, problem = self, ""
        with noting_warnings() as notes:
            try:
                draft = self._with_columns()
                draft = draft._loaded()
            except (ValueError, OSError) as error:
                problem = self._reworded(error)
        return replace(draft, problem=problem, notes=[*dict.fromkeys(map(self._reworded, notes))])

    def _with_columns(self) -> "Draft":
        if self.form not in ("table", "ARFF"):
            return self
        layout = {key: self.table[key] for key in _LAYOUT_KEYS if key in self.table}
        found = list_columns(self.path, **layout) if self.listed is None else self.listed
        draft = replace(self, listed=found)
        if draft.columns.empty:
            columns = pd.DataFrame({"role": DETECT, "type": DETECT, "reason": ""}, found.index)
            draft = replace(draft, columns=columns)._showing(listed(self.table.get("labels")), role="label")
        if "labels" in self.table:
            return draft
        if found["label"].any():
            return draft._showing(list(found.index[found["label"]]), role="label")
        return replace(draft.with_labels(likely_labels(found["binary"])), is_guess=True)

    def _loaded(self) -> "Draft":
        table = self.table
        if table.get("labels") == []:  # the columns can be shown, but nothing could be tested
            table = {key: given for key, given in table.items() if key not in ("test", "groups")}
        if self.label_file and self.form == "table" and "labels" not in table.get("test", {"labels": ""}):
            raise ValueError("The labels come from a file of their own, so give “Labels of the test file”.")
        source = Source.of(table, table.get("groups"))
        if strings := [name for name in listed(table.get("features")) if name in source.data.ids]:
            # An ARFF file's strings can be features only as text.
            table = _unlisted(self.table, strings, ["features"])
            return self._with(table | {"text": [*table.get("text", ()), *strings]})._loaded()
        columns = source.data.columns
        columns = columns[~columns.index.duplicated()].replace({"role": {"id": "identifier"}})
        columns["reason"] = columns["reason"].map(in_panel_words)
        if self.listed is not None:  # in the file's order, so that no row moves when its role changes
            places = self.listed.index.get_indexer(columns.index)
            places[(places < 0) & (columns["role"] == "label")] = len(self.listed)
            columns = columns.iloc[np.argsort(places, kind="stable")]
        draft = replace(self, columns=columns, source=source)
        if isinstance(groups := self.table.get("groups"), str):
            return draft._showing([groups], role="group", reason="your choice")
        return draft

    def _reworded(self, message: object) -> str:
        test = self.table.get("test", {})
        files = [self.path, self.label_file, test.get("source"), test.get("labels")]
        return in_panel_words(message, (file for file in files if isinstance(file, str | Path)))

    def _with(self, table: Table) -> "Draft":
        return replace(self, table=table, source=None, problem="")

    def _showing(self, names: list[str], **values: str) -> "Draft":
        columns = self.columns.copy()
        columns.loc[columns.index.isin(names), list(values)] = list(values.values())
        return replace(self, columns=columns)


def likely_labels(binary: pd.Series) -> list[str]:
    """Guess the labels: the longer run of 0/1 columns at either end, or a column named like `tags`."""
    flags = binary.to_numpy(dtype=bool)
    first, last = np.logical_and.accumulate(flags), np.logical_and.accumulate(flags[::-1])[::-1]
    run = [] if flags.all() else list(binary.index[first if first.sum() > last.sum() else last])
    tags = [name for name in binary.index[~flags] if _TAGS.fullmatch(name)]
    return tags if len(tags) == 1 and len(run) < 2 else run


def _listing(table: Table, key: str, column: str) -> Table:
    return table | {key: [*listed(table.get(key)), column]}


def _unlisted(table: Table, columns: list[str], keys: list[str] | tuple[str, ...]) -> Table:
    """Return the table without these columns under these keys, and without keys that are left empty."""
    table = dict(table)
    for key in table.keys() & keys:
        if isinstance(table[key], list):
            table[key] = [name for name in table[key] if name not in columns]
        if not table[key] or table[key] in columns:
            del table[key]
    return table
