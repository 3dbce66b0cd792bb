import runpy
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest

from workbench.thesis import STUDIES

ROOT = Path(__file__).parents[2]
publish = SimpleNamespace(**runpy.run_path(str(ROOT / "tools" / "publish_thesis.py")))
SAMPLE = ("benchmarks", "heads", "rule-selection")


@pytest.mark.parametrize("name", STUDIES)
def test_a_saved_notebook_gives_the_verdicts_of_the_saved_results(name):
    cells = nbformat.read(publish.NOTEBOOKS / f"{name}.ipynb", 4).cells
    shown = {tag: cell.outputs[-1].data for cell in cells for tag in cell.metadata.get("tags", [])}
    verdicts = str(STUDIES[name]("saved").verdicts())
    assert shown["verdicts"]["text/markdown"] == verdicts, f"Run: python tools/publish_thesis.py {name}"


@pytest.mark.parametrize("name", STUDIES)
def test_a_saved_notebook_is_executed_small_and_shows_every_exhibit(name):
    path = publish.NOTEBOOKS / f"{name}.ipynb"
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in cells)
    assert path.stat().st_size < 400_000
    assert all(
        any(f"study.{exhibit}()" in cell.source for cell in cells) for exhibit in STUDIES[name]().exhibits()
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in SAMPLE else pytest.mark.exhaustive) for name in STUDIES]
)
def test_a_notebook_runs_at_smoke_scale(name, tmp_path, monkeypatch):
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    cells = publish.execute(name, tmp_path, "smoke").cells
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    figures = [exhibit for exhibit in STUDIES[name]().exhibits() if exhibit.startswith("figure")]
    assert sum("image/png" in data for data in shown) == len(figures)
    assert "at smoke scale" in shown[0]["text/markdown"]
    assert "not testable at this scale" in shown[-1]["text/markdown"]
