"""Writes api.md from the docstrings: `python docs/make_api.py`."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import workbench as wb
from workbench.common import docstrings
from workbench.common.files import write_text

PAGE = Path(__file__).with_name("api.md")
HEADER = """# API

Made from the docstrings by `python docs/make_api.py`. Top-level names come with their parameters, and
those of the modules with a summary. `help(name)` has the rest.
"""


def one_line(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def summary(value: Any) -> str:
    return one_line(" ".join(docstrings.parsed(value)["Summary"]))


def call(name: str, value: Any) -> str:
    names = [name for name in inspect.signature(value).parameters if name != "self"]
    return f"`{name}({', '.join(names if len(names) <= 6 else [*names[:4], '…'])})`"


def table(title: str, rows: list[tuple[str, str]]) -> Iterator[str]:
    if rows:
        yield "\n".join([f"| {title} | |", "|---|---|", *(f"| {left} | {right} |" for left, right in rows)])


def methods(owner: type) -> list[tuple[str, str]]:
    members = inspect.getmembers_static(owner, lambda m: inspect.isfunction(m) or isinstance(m, classmethod))
    return [
        (call(name, getattr(owner, name)), summary(getattr(owner, name)))
        for name, method in members
        if not name.startswith("_")
        and method.__module__.startswith("workbench")
        and (method.__doc__ or name == "fit")
    ]


def describe(name: str, value: Any) -> Iterator[str]:
    parsed = docstrings.parsed(value)
    introduction = "\n".join([*parsed["Summary"], "", *parsed["Extended Summary"]])
    yield f"### {name}\n\n{call(f'wb.{name}', value)}\n\n{introduction.strip()}"
    for title in ("Parameters", "Attributes"):
        entries = docstrings.entries(value, title)
        rows = [(f"`{key}` {one_line(kind)}".strip(), one_line(text)) for key, kind, text in entries]
        yield from table(title, rows)
    if inspect.isclass(value):
        yield from table("Methods", methods(value))


def render() -> str:
    public = {name: getattr(wb, name) for name in sorted(wb.__all__, key=str.lower)}
    modules = {name: value for name, value in public.items() if inspect.ismodule(value)}
    blocks = [HEADER.strip(), " · ".join(f"[{name}](#{name.lower()})" for name in public), "## Top level"]
    for name in [name for name in public if name not in modules]:
        blocks += describe(name, public[name])
    blocks.append("## Modules")
    for name, module in modules.items():
        members = {member: getattr(module, member) for member in sorted(module.__all__, key=str.lower)}
        rows = [(f"`{key}`", entry(value)) for key, value in members.items() if callable(value)]
        blocks += [f"### {name}\n\n{summary(module)}", *table(f"`wb.{name}`", rows)]
    return "\n\n".join(blocks) + "\n"


def entry(value: Any) -> str:
    return value.title if isinstance(value, wb.measures.Measure) else summary(value)


if __name__ == "__main__":
    write_text(PAGE, render())
