"""What both exports read from a model: the raw columns that its rules test, and each test."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from workbench.data.schema import Schema
from workbench.rules.notation import KINDS, Kind
from workbench.rules.rule import Condition, Rule


@dataclass
class Input:
    """A column of the user's table. `tested` holds the words or categories that rules name."""

    name: str
    type: Literal["number", "date", "category", "text"]
    categories: tuple[str, ...] = ()
    tested: set[str] = field(default_factory=set)


class Inputs(dict[str, Input]):
    """The columns that some rules test, by name."""

    def __init__(self, rules: Iterable[Rule], schema: Schema) -> None:
        categories = dict(zip(schema.feature_names, schema.categories, strict=True))
        for condition in (c for rule in rules for c in rule.body if not c.on_label):
            name = _column(condition)
            if condition.word:
                column = self.setdefault(name, Input(name, "text"))
            elif (known := categories[name]) is not None:
                column = self.setdefault(name, Input(name, "category", known))
            else:
                self[name] = Input(name, "date" if schema.inputs[name].type == "date" else "number")
                continue
            column.tested.update(self._test(condition)[1])

    def code(
        self, condition: Condition, language: str, names: dict[str, str], literal: Callable[[Input, Any], str]
    ) -> str:
        """Fill in the condition's template, with each column under the name that the code gives it."""
        (kind, operands), column = self._test(condition), self[_column(condition)]
        values = ", ".join(literal(column, operand) for operand in operands)
        values = values or ("NULL" if language == "sql" else "")  # SQL has no empty set
        return getattr(kind, language).format(x=names[column.name], v=values)

    def _test(self, condition: Condition) -> tuple[Kind, tuple[Any, ...]]:
        kind, value, known = KINDS[condition.kind], condition.value, self[_column(condition)].categories
        if condition.word:
            return kind, condition.word[1:]
        if kind.operand == "bound" and known:  # on ordered categories
            at = known.index(value) + (condition.kind in ("≤", ">"))
            return KINDS["∈"], known[:at] if condition.kind in ("≤", "<") else known[at:]
        return kind, {"nothing": (), "values": value}.get(kind.operand, (value,))


def _column(condition: Condition) -> str:
    return condition.word[0] if condition.word else condition.feature
