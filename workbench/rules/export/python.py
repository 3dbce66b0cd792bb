"""A model as Python source that needs only the standard library."""

import ast
import inspect
import re
import sys
from collections.abc import Iterator, Sequence
from pprint import pformat
from types import ModuleType
from typing import Any

from workbench.rules.arrays import RuleArrays
from workbench.rules.export import runtime
from workbench.rules.export.inputs import Input, Inputs
from workbench.rules.rule import Condition, Rule

_CHOOSERS = {
    "labelset": runtime.closest_labelset,
    "mode": runtime.most_probable_labelset,
    "marginals": runtime.probable_labels,
    "f1": runtime.labels_of_best_f1,
}
_DOCSTRING = '''"""A model of multi-label rules, for Python 3.11 or later.

predict(row) takes a dict with the COLUMNS, in which None is a missing value, and returns 0 or 1 by label.
"""'''


def python_source(
    rules: RuleArrays, cuts: Sequence[float] | None = None, joint: dict[str, Any] | None = None
) -> str:
    """Return the module. Additive rules need the score above which each label is predicted, or else `joint`.

    That is `Predictor.to_plain`.
    """
    listed, labels = list(rules), rules.schema.label_names
    inputs = Inputs(listed, rules.schema)
    names = {name: f"x[{str(name)!r}]" for name in inputs}

    def test(condition: Condition) -> str:
        if condition.on_label:
            return f"labels.get({str(condition.feature)!r}) == {condition.value}"
        return inputs.code(condition, "python", names, lambda _, value: repr(_plain(value)))

    def statements(rule: Rule, action: str) -> Iterator[str]:
        tests, action = [test(condition) for condition in rule.body], action.format(_literal(rule.head))
        if rule.stops:
            tests, action = [*tests, action], "return DEFAULT | labels"
        yield f"    # {rule}"  # which quotes any name that has a line break
        yield f"    if {' and '.join(tests)}:\n        {action}" if tests else f"    {action}"

    readers = [f"    {str(name)!r}: {_reader(column, rules)}," for name, column in inputs.items()]
    lines, read = (
        ["COLUMNS = {", *readers, "}"],
        "    x = {name: read(row[name]) for name, read in COLUMNS.items()}",
    )
    if not rules.additive:
        lines += [f"DEFAULT = {_literal(listed[-1].head)}", "\n\ndef predict(row):", read, "    labels = {}"]
        lines += [line for rule in listed[:-1] for line in statements(rule, "decide(labels, {})")]
        return _module([*lines, "    return DEFAULT | labels"])
    if joint is None:
        lines += [f"CUTS = {_literal(dict(zip(labels, cuts or (), strict=True)))}"]
        decision = ["    return {label: int(score > CUTS[label]) for label, score in scores(row).items()}"]
    else:
        lines += [f"PREDICTOR = {pformat(joint, width=110, compact=True, sort_dicts=False)}"]
        decision = [
            f"    chosen = {_CHOOSERS[joint['method']].__name__}(list(scores(row).values()), PREDICTOR)",
            "    return {label: int(at in chosen) for at, label in enumerate(LABELS)}",
        ]
    lines += [f"LABELS = {list(map(str, labels))!r}", "\n\ndef predict(row):", *decision]
    lines += ["\n\ndef scores(row):", read, "    totals = dict.fromkeys(LABELS, 0.0)"]
    lines += [line for rule in listed for line in statements(rule, "add(totals, {})")]
    return _module([*lines, "    return totals"])


def _reader(column: Input, rules: RuleArrays) -> str:
    if column.type == "category":
        return f"Categories({', '.join(repr(_plain(name)) for name in column.categories)})"
    if column.type == "number" and rules.schema.inputs[column.name].notation == ",":
        return "lambda value: number(value, has_decimal_comma=True)"
    return "words" if column.type == "text" else column.type


def _plain(value: Any) -> Any:
    """NumPy's strings would print as calls."""
    return str(value) if isinstance(value, str) else value


def _literal(values: dict[str, Any]) -> str:
    return repr({str(name): value for name, value in values.items()})


def _module(lines: list[str]) -> str:
    """Put before the model's own code all that it uses of `runtime`, and all that this uses in turn."""
    own = "\n".join(lines)
    # Parsing a large model would take long, and a name too many is harmless.
    wanted = [(name, runtime) for name in set(re.findall(r"\b(\w+)[(,]", own))]
    imports, constants, definitions = set(), set(), {}
    while wanted:
        name, module = wanted.pop()
        if name.startswith("__") or name in definitions or (found := vars(module).get(name)) is None:
            continue
        if isinstance(found, ModuleType):
            imports.add(f"import {name}")
        elif isinstance(found, str | frozenset):
            constants.add(f"{name} = {found if isinstance(found, str) else sorted(found)!r}")
        elif found.__module__.startswith("workbench"):
            definitions[name] = source = inspect.getsource(found).rstrip()
            used = (node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))
            wanted += [(other, sys.modules[found.__module__]) for other in used]
        else:
            imports.add(f"from {found.__module__} import {name}")
    head = "\n\n".join(filter(None, [_DOCSTRING, "\n".join(sorted(imports)), "\n".join(sorted(constants))]))
    return "\n\n\n".join([head, *(definitions[name] for name in sorted(definitions)), own]) + "\n"
