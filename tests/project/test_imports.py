import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import workbench

PACKAGE = Path(workbench.__file__).parent
LAYERS = [
    {"common"},
    {"_core", "data"},
    {"measures", "rules"},
    {"learners"},
    {"baselines", "evaluation"},
    {"experiments", "plots"},
    {"interop"},
    {"study", "thesis"},
    {"widgets"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if "_bundled" not in path.parts
}


def imports(node, in_function=False):
    """Yield each imported name, typing-only ones too, and whether it waits for a function to be called."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, in_function) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from ((f"{node.module}.{alias.name}", in_function) for alias in node.names)
    else:
        for child in ast.iter_child_nodes(node):
            yield from imports(child, in_function or isinstance(node, ast.FunctionDef))


def imported_by(module):
    return list(imports(ast.parse(FILES[module].read_text(encoding="utf-8"))))


def part_of(name):
    package, _, rest = name.partition(".")
    return rest.partition(".")[0] if package == "workbench" else None


@pytest.mark.parametrize("part", sorted(LEVEL))
def test_imports_run_one_way_between_folders(part):
    modules = [module for module in FILES if part_of(module) == part]
    assert modules
    for module in modules:
        for name, in_function in imported_by(module):
            assert not name.startswith("skmultilearn") or part == "baselines", module
            if (other := part_of(name)) in LEVEL and other != part:
                assert LEVEL[other] < LEVEL[part] or (other == "plots" and in_function), f"{module}: {name}"


def test_no_files_import_each_other():
    """A convenience method may import its worker when called, but the worker may not import it back."""

    def file_of(name):
        return name if name in FILES else name.rpartition(".")[0]

    graph = {module: {file_of(name) for name, _ in imported_by(module)} & FILES.keys() for module in FILES}
    assert set(TopologicalSorter(graph).static_order()) == FILES.keys()  # a CycleError names the files


def test_every_part_has_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == LEVEL.keys()


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import workbench.cli; workbench.cli.build_parser()", {"numpy", "pandas"}),
        ("import workbench as wb; wb.load, wb.Boomer, wb.SeCo, wb.compare", {"matplotlib", "ipywidgets"}),
        ("import workbench.experiments.task, workbench.baselines", {"sklearn.ensemble", "sklearn.compose"}),
    ],
)
def test_nothing_heavy_loads_before_it_is_needed(code, unwanted, tmp_path):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    assert "workbench" in loaded
    assert not unwanted.intersection(loaded)
