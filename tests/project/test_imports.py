import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "workbench"
LAYERS = [
    {"common"},
    {"_core", "data"},
    {"measures", "rules"},
    {"learners"},
    {"baselines", "evaluation"},
    {"experiments"},
    {"interop", "plots"},
    {"thesis"},
    {"widgets"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imports(node, in_function=False):
    """Yield each imported module, and whether it is imported only when a function is called."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, in_function) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from ((f"{node.module}.{alias.name}", in_function) for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, in_function or isinstance(node, ast.FunctionDef))


@pytest.mark.parametrize("part", sorted(LEVEL))
def test_imports_run_one_way(part):
    paths = list((PACKAGE / part).rglob("*.py"))
    assert paths
    for path in paths:
        for module, in_function in imports(ast.parse(path.read_text(encoding="utf-8"))):
            package, _, rest = module.partition(".")
            other = rest.partition(".")[0]
            assert package != "skmultilearn" or part == "baselines", path
            if package == "workbench" and other in LEVEL and other != part:
                assert LEVEL[other] < LEVEL[part] or (other == "plots" and in_function), f"{path}: {module}"


def test_every_part_has_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} <= LEVEL.keys()


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import workbench.cli; workbench.cli.build_parser()", {"numpy", "pandas"}),
        ("import workbench as wb; wb.load, wb.Boomer, wb.SeCo, wb.compare", {"matplotlib", "ipywidgets"}),
    ],
)
def test_nothing_heavy_loads_before_it_is_needed(code, unwanted, tmp_path):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    assert "workbench" in loaded
    assert not unwanted.intersection(loaded)
