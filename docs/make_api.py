"""Writes api.md from the docstrings: `python docs/make_api.py`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import workbench as wb
from workbench.common import docstrings
from workbench.common.files import write_text
from workbench.learners.base import RuleLearner
from workbench.rules import RuleSet

PAGE = Path(__file__).with_name("api.md")
HEADER = """# API

Every public name, as written after `import workbench as wb`. `help(wb.Boomer)`, or `wb.Boomer?` in Jupyter,
explains each parameter and attribute. `python docs/make_api.py` makes this page from the docstrings.
"""
# A top-level name is listed under the subpackage that defines it.
SECTIONS = {
    "Loading data": ("data",),
    "Learners and their options": ("learners",),
    "Experiments": ("experiments", "study", "evaluation", "interop", "widgets"),
}
WITH_PARAMETERS = ("Boomer",)  # it has more than its page can explain
# The package's own parts call these methods on each other.
INTERNAL = re.compile(
    "bins|body_lengths|drawn|encode|evaluate_ahead|finished|gains|means|needed_features|of|paired|"
    "source_column|speakers|spreads|starts|tests_labels|try_grid"
)

Rows = list[tuple[str, str]]


def one_line(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def summary(value: Any) -> str:
    return one_line(" ".join(docstrings.parsed(value)["Summary"]))


def call(name: str, value: Any) -> str:
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{inspect.Signature(parameters)}`".replace("'", '"').replace("<factory>", "…")


def table(title: str, rows: Rows) -> Iterator[str]:
    if rows:
        yield "\n".join([f"| {title} | |", "|---|---|", *(f"| {left} | {right} |" for left, right in rows)])


def methods(owner: type) -> Rows:
    members = inspect.getmembers_static(owner, lambda m: inspect.isfunction(m) or isinstance(m, classmethod))
    return [
        (call(name, getattr(owner, name)), summary(getattr(owner, name)))
        for name, method in members
        if not name.startswith("_")
        and not INTERNAL.fullmatch(name)
        and method.__module__.startswith("workbench")
        and (method.__doc__ or name == "fit")
    ]


def describe(name: str, value: Any) -> Iterator[str]:
    yield f"### {name}\n\n{call(f'wb.{name}', value)}\n\n{summary(value)}"
    if name in WITH_PARAMETERS:
        yield from table(
            "Parameter", [(f"`{key}`", one_line(text)) for key, _, text in docstrings.entries(value)]
        )
    if inspect.isclass(value):
        shared = methods(RuleLearner)
        yield from table("Method", [row for row in methods(value) if row not in shared])


def describe_module(name: str, module: ModuleType) -> Iterator[str]:
    members = {member: getattr(module, member) for member in sorted(module.__all__, key=str.lower)}
    described = {
        member: value
        for member, value in members.items()
        if callable(value) and not isinstance(value, wb.measures.Measure)
    }
    yield f"### {name}\n\n{summary(module)}"
    yield from table(f"`wb.{name}`", [(f"`{member}`", summary(value)) for member, value in described.items()])
    if others := [f"`{member}`" for member in members if member not in described]:
        yield f"It also has {', '.join(others)}."


def render() -> str:
    public = {name: getattr(wb, name) for name in sorted(wb.__all__, key=str.lower)}
    modules = {name: value for name, value in public.items() if inspect.ismodule(value)}
    section_of = {package: title for title, packages in SECTIONS.items() for package in packages}
    sections: dict[str, list[str]] = {title: [] for title in SECTIONS}
    for name, value in public.items():
        if name not in modules:
            sections[section_of[value.__module__.split(".")[1]]] += describe(name, value)
    sections["Every rule model"] = [
        *table("Method", methods(RuleLearner)),
        summary(RuleSet),
        *table("`model.rules_`", methods(RuleSet)),
    ]
    sections["Modules"] = [block for item in modules.items() for block in describe_module(*item)]
    blocks = [HEADER.strip(), ", ".join(f"[{name}](#{name.lower()})" for name in public)]
    for title, section in sections.items():
        blocks += [f"## {title}", *section]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    write_text(PAGE, render())
