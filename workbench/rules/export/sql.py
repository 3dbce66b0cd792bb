"""A model as one query, for SQLite and DuckDB.

The query is a chain of steps, each of which reads the one before. Its depth and its number of columns do not
grow with the number of rules, because SQLite limits them to 1,000 and 2,000.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from workbench.data.tables.cells import MISSING
from workbench.rules.arrays import RuleArrays
from workbench.rules.export import sql_values as values
from workbench.rules.export.inputs import Input, Inputs
from workbench.rules.rule import Condition, Rule

FLAG_COLUMNS, FLAGS_PER_COLUMN = 1000, 60  # beyond so many rules, a column has a bit for each of several
TERMS_PER_GROUP = 50
# Without a limit and offset, SQLite would copy a step's expressions to each place that uses them.
_COMPUTED_ONCE = f"LIMIT {2**62 - 1} OFFSET 0"
_LOST_IN_A_SUBQUERY = {"true", "false", "rowid"}  # as names of columns, in SQLite


def sql_query(
    rules: RuleArrays, table: str | Sequence[str], keep: Sequence[str], cuts: Sequence[float] | None = None
) -> str:
    """Return the query. Additive rules give their scores, unless `cuts` has the score that each must pass."""
    listed, labels = list(rules), rules.schema.label_names
    inputs, path = Inputs(listed, rules.schema), [table] if isinstance(table, str) else list(table)
    spellings = Counter(name.encode(errors="replace").lower() for name in rules.schema.inputs)
    for name in inputs:
        if spellings[name.encode(errors="replace").lower()] > 1:
            raise ValueError(f"SQL cannot tell {name!r} from its namesake in other letter case. Rename one.")
    query = _Query(inputs, path, keep, labels)
    if rules.additive:
        outputs = query.scores(listed)
        if cuts is not None:
            pairs = zip(outputs, cuts, strict=True)
            outputs = [f"CASE WHEN {score} > {values.double(cut)} THEN 1 ELSE 0 END" for score, cut in pairs]
    else:
        outputs = query.decisions(listed)
    return query.finished(outputs)


class _Query:
    def __init__(self, inputs: Inputs, table: list[str], keep: Sequence[str], labels: list[str]) -> None:
        self._inputs, self._labels, self._keep = inputs, labels, list(keep)
        self._prefix = "_"  # of the query's own names, which must hide none of the user's
        while any(name.startswith(self._prefix) for name in chain(table, keep, labels)):
            self._prefix += "_"
        self._names = {name: self._own(f"x{at}", name) for at, name in enumerate(inputs)}
        self._states = {label: self._own(f"y{at}", label) for at, label in enumerate(labels)}
        self._passed = [self._own("row"), *(self._own(f"k{at}", name) for at, name in enumerate(keep))]
        self._steps: list[str] = []
        self._source = ".".join(map(values.identifier, table))
        # Asked for some columns only, SQLite may read them from an index, in its order.
        if not _LOST_IN_A_SUBQUERY & {name.lower() for name in chain(inputs, keep)}:
            self._source = f"(SELECT * FROM {self._source} {_COMPUTED_ONCE})"
        self._source += " AS t"
        self._read()

    def scores(self, rules: list[Rule]) -> list[str]:
        """Each body is tested once, however many labels its rule scores."""
        width = min(-(-len(rules) // FLAG_COLUMNS), FLAGS_PER_COLUMN)
        flags, terms = defaultdict(list), defaultdict(list)
        for at, rule in enumerate(rules):
            column, bit = self._own(f"rule{at - at % width}"), at % width
            if rule.body:
                flags[column].append(f"CASE WHEN {self._body(rule)} THEN {2**bit} ELSE 0 END")
            flag = column if width == 1 else f"(({column} >> {bit}) & 1)"
            for label, score in rule.head.items():
                terms[label].append(f"{flag} * {values.double(score)}" if rule.body else values.double(score))
        self._select("covered", {column: "\n      + ".join(cases) for column, cases in flags.items()})
        return [_grouped(["0e0", *terms[label]], "\n    + ") for label in self._labels]

    def decisions(self, rules: list[Rule]) -> list[str]:
        *rules, default = rules
        if not any(map(_labels_read, rules)):
            cases = self._cases(rules)
            return [
                f"CASE {cases[label]}\n    ELSE {value} END" if label in cases else str(value)
                for label, value in default.head.items()
            ]
        self._walk(list(_stages(rules)))
        return [f"COALESCE({self._states[label]}, {value})" for label, value in default.head.items()]

    def finished(self, outputs: list[str]) -> str:
        pairs = zip([*self._passed[1:], *outputs], [*self._keep, *self._labels], strict=True)
        columns = ",\n  ".join(f"{output} AS {values.identifier(name)}" for output, name in pairs)
        steps = ",\n".join(self._steps)
        return f"WITH RECURSIVE {steps}\nSELECT\n  {columns}\nFROM {self._source}\nORDER BY {self._passed[0]}"

    def _read(self) -> None:
        """Number the rows, and bring each cell into the form that the conditions test."""
        kept = (f"t.{values.identifier(name)}" for name in self._keep)
        cells, read = dict(zip(self._passed, ["ROW_NUMBER() OVER ()", *kept], strict=True)), {}
        white_space = self._own("white_space")
        for name, column in self._inputs.items():
            own, cell = self._names[name], f"t.{values.identifier(name)}"
            cells[own] = cell if column.type == "number" else f"CAST({cell} AS TEXT)"
            if column.type == "number":
                read[own] = values.number(own)
                continue
            cells[white_space] = values.WHITE_SPACE
            if column.type == "date":
                cells[own], read[own] = f"trim({cells[own]})", values.date(own)
            elif column.type == "category":
                read[own] = values.category(own, column, white_space)
            else:
                is_text = f"trim({own}, {white_space}) NOT IN ({values.strings(MISSING)})"
                read[own] = f"CASE WHEN {is_text} THEN ' ' || {own} || ' ' ELSE '' END"
        self._select("cells", cells)
        self._select("values", read)
        if texts := [column for column in self._inputs.values() if column.type == "text"]:
            self._steps.append(
                f"{self._own('letters')}(low, high, apart) AS (VALUES {values.letter_ranges()})"
            )
        for column in texts:
            self._split_into_words(column)

    def _split_into_words(self, column: Input) -> None:
        """Replace each distinct letter that is not plain in turn. `rest` starts with the next one."""
        text, rest = self._names[column.name], self._own("rest")
        letter = f"substr({rest}, 1, 1)"
        replacement = values.in_words(letter, column, self._own("letters"))
        changes = {
            text: f"replace({text}, {letter}, {replacement})",
            rest: f"ltrim(replace({rest}, {letter}, ''), {values.PLAIN_LETTERS})",
        }
        start = {rest: f"ltrim({text}, {values.PLAIN_LETTERS})"}
        self._repeat(f"words{text}", start, changes, until=f"length({rest}) = 0")

    def _walk(self, stages: list[list[Rule]]) -> None:
        """Apply one stage after the other. A label's state is NULL until a rule sets it."""
        stage, last = self._own("stage"), len(stages)
        branches, jumps = defaultdict(list), []
        for at, rules in enumerate(stages):
            for label, cases in self._cases(rules).items():
                branches[label].append(f"WHEN {at} THEN CASE {cases} END")
            if rules[-1].stops:
                is_open = _grouped([f"{self._states[label]} IS NULL" for label in rules[-1].head], " OR ")
                jumps.append(f"WHEN {stage} = {at} AND {self._body(rules[-1])} AND ({is_open}) THEN {last}")
        changes = {
            stage: "\n    ".join(["CASE", *jumps, f"ELSE {stage} + 1 END"]) if jumps else f"{stage} + 1"
        }
        for label, own in branches.items():
            state = self._states[label]
            changes[state] = "\n    ".join([f"COALESCE({state}, CASE {stage}", *own, "END)"])
        start = {stage: "0"} | dict.fromkeys(self._states.values(), "CAST(NULL AS INTEGER)")
        self._repeat("walk", start, changes, until=f"{stage} = {last}")

    def _cases(self, rules: list[Rule]) -> dict[str, str]:
        cases = defaultdict(list)
        for rule in rules:
            body = self._body(rule)
            for label, value in rule.head.items():
                cases[label].append(f"WHEN {body} THEN {value}")
        return {label: "\n      ".join(own) for label, own in cases.items()}

    def _body(self, rule: Rule) -> str:
        return _grouped([self._test(condition) for condition in rule.body] or ["1 = 1"], " AND ")

    def _test(self, condition: Condition) -> str:
        if condition.on_label:
            return f"{self._states[condition.feature]} = {condition.value}"
        return self._inputs.code(condition, "sql", self._names, _literal)

    def _select(self, name: str, columns: dict[str, str]) -> None:
        query = self._query({own: own for own in self._passed} | columns, self._source)
        self._source = self._own(name)
        self._steps.append(f"{self._source} AS ({query}\n  {_COMPUTED_ONCE})")

    def _repeat(self, name: str, start: dict[str, str], changes: dict[str, str], until: str) -> None:
        """Add columns that begin as `start` says, and make the `changes` to each row until it is done."""
        name, carried = self._own(name), [*self._passed, *self._names.values()]
        first = self._query({own: own for own in carried} | start, self._source)
        further = self._query({own: own for own in [*carried, *start]} | changes, f"{name} WHERE NOT {until}")
        self._steps.append(f"{name} AS ({first}\n  UNION ALL{further})")
        self._source = f"{name} WHERE {until}"

    @staticmethod
    def _query(columns: dict[str, str], source: str) -> str:
        items = (
            own if own == expression else f"{expression} AS {own}" for own, expression in columns.items()
        )
        return "\n  SELECT " + ",\n    ".join(items) + f"\n  FROM {source}"

    def _own(self, name: str, reminder: str = "") -> str:
        return self._prefix + "_".join([name, *re.findall("[A-Za-z0-9]+", reminder[:30])])


def _literal(column: Input, value: Any) -> str:
    if column.type in ("number", "date"):
        return values.double(value)
    return values.string(f" {value} " if column.type == "text" else value)


def _labels_read(rule: Rule) -> set[str]:
    """A stopping rule must know whether its own labels are still open."""
    return {c.feature for c in rule.body if c.on_label} | set(rule.head if rule.stops else ())


def _stages(rules: list[Rule]) -> Iterator[list[Rule]]:
    """Cut a list into runs in which no rule depends on another of the run."""
    stage: list[Rule] = []
    written: set[str] = set()
    for rule in rules:
        if stage and (stage[-1].stops or written & _labels_read(rule)):
            yield stage
            stage, written = [], set()
        stage.append(rule)
        written.update(rule.head)
    yield stage


def _grouped(terms: list[str], operator: str) -> str:
    """Join terms in nested brackets, so that the expression's depth is the logarithm of their number."""
    while len(terms) > TERMS_PER_GROUP:
        starts = range(0, len(terms), TERMS_PER_GROUP)
        terms = [f"({operator.join(terms[start : start + TERMS_PER_GROUP])})" for start in starts]
    return operator.join(terms)
