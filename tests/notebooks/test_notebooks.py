import shutil
import subprocess
from pathlib import Path

import jupytext
import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"
PAIRS = sorted(
    {
        path.relative_to(FOLDER).with_suffix("")
        for pattern in ("*.ipynb", "*.py")
        for path in FOLDER.rglob(pattern)
        if not {".ipynb_checkpoints", "results"} & set(path.relative_to(FOLDER).parts)
    }
)
WITH_WIDGETS = [name for name in PAIRS if len(name.parts) == 1]
# Follows the cell that is tagged "parameters", as papermill's overrides do.
SMALL_SIZES = "dataset, folds, n_examples = 'weather', 2, 100"
# A panel reports an error on the page, where no cell would fail on it.
NO_PANEL_FAILED = """
import gc
from workbench.widgets.panel import Panel
assert not [o.message.value for o in gc.get_objects() if issubclass(type(o), Panel) and o.message.value]
"""


def contents(path):
    return [
        (cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in jupytext.read(path).cells
    ]


@pytest.mark.parametrize("name", PAIRS, ids=str)
def test_a_notebook_agrees_with_its_script(name):
    advice = f"Run: jupytext --to ipynb --update notebooks/{name}.py"
    assert contents(FOLDER / f"{name}.ipynb") == contents(FOLDER / f"{name}.py"), advice


@pytest.mark.parametrize("name", WITH_WIDGETS, ids=str)
def test_a_widget_notebook_is_committed_without_outputs(name):
    command = ["git", "show", f":./{name}.ipynb"]  # the file itself has outputs once someone has run it
    shown = shutil.which("git") and subprocess.run(command, cwd=FOLDER, capture_output=True).stdout
    if not shown:
        pytest.skip("the notebook is not under git")
    assert not any(cell.get("outputs") for cell in nbformat.reads(shown.decode(), 4).cells)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_WIDGETS, ids=str)
def test_a_notebook_runs_from_top_to_bottom(name, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    notebook, cells = nbformat.read(FOLDER / f"{name}.ipynb", 4), []
    for cell in notebook.cells:
        cells.append(cell)
        if "parameters" in cell.metadata.get("tags", []):
            cells.append(nbformat.v4.new_code_cell(SMALL_SIZES))
    notebook.cells = [*cells, nbformat.v4.new_code_cell(NO_PANEL_FAILED)]
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    texts = [output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs]
    assert [text for text in texts if text.startswith("<Axes") or "Warning: " in text] == []
    assert any("application/vnd.jupyter.widget-view+json" in output.get("data", {}) for output in outputs)
