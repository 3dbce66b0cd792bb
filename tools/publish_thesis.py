"""Execute notebooks of notebooks/thesis, save them with their outputs, and copy their verdicts into the docs.

In a checkout: `python tools/publish_thesis.py NAME ...`. Without names, only the docs change. A study with
saved results is redrawn from them; with --scale it is run and saved first.
"""

import argparse
import base64
import io
import os
import re
import tempfile
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbclient import NotebookClient
from PIL import Image

from workbench.common.files import write_text
from workbench.thesis import SCALES, STUDIES
from workbench.thesis.picker import VARIABLE
from workbench.thesis.study import STORE

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks" / "thesis"
DOCS = NOTEBOOKS.parents[1] / "docs" / "reproduction.md"
_GENERATED = re.compile(r"(?<=<!-- generated: begin -->\n).*(?=<!-- generated: end -->)", re.DOTALL)
_WIDGET = "application/vnd.jupyter.widget-view+json"


def execute(name: str, folder: Path, scale: str | None = None) -> Any:
    """Run a notebook's script in a folder, which gets the store, and return it with its lasting outputs."""
    notebook = jupytext.read(NOTEBOOKS / f"{name}.py")
    environment = {key: value for key, value in os.environ.items() if key not in ("MPLBACKEND", VARIABLE)}
    client = NotebookClient(
        notebook, record_timing=False, store_widget_state=False, resources={"metadata": {"path": folder}}
    )
    client.execute(env=environment | ({VARIABLE: scale} if scale else {}))
    for place, cell in enumerate(notebook.cells):
        cell.id = f"cell-{place}"
        if cell.cell_type == "code":
            cell.outputs = [_compact(output) for output in cell.outputs if _lasts(output)]
    return notebook


def with_verdicts(page: str) -> str:
    """Return the page with each saved notebook's scale and verdicts between its two marks."""
    sections = []
    for name in STUDIES:
        cells = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4).cells
        shown = {tag: cell.outputs[-1].data for cell in cells for tag in cell.metadata.get("tags", [])}
        plan, verdicts = (shown[tag]["text/markdown"] for tag in ("plan", "verdicts"))
        first = plan.partition("\n\n")[0]
        link = f"[notebooks/thesis/{name}.ipynb](../notebooks/thesis/{name}.ipynb)"
        sections.append(f"### {name}\n\n{first} {link}\n\n{verdicts}\n\n")
    return _GENERATED.sub(lambda _: "\n" + "".join(sections), page)


def _lasts(output: Any) -> bool:
    """Widgets need a kernel, and progress bars and warnings name this machine's paths."""
    return _WIDGET not in output.get("data", {}) and output.get("name") != "stderr"


def _compact(output: Any) -> Any:
    data = output.get("data", {})
    if "image/png" in data:
        image, packed = (
            Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).convert("RGB"),
            io.BytesIO(),
        )
        image.quantize(128, Image.Quantize.FASTOCTREE).save(packed, "png", optimize=True)
        data["image/png"] = base64.b64encode(packed.getvalue()).decode()
    if len(data) > 1:
        data.pop("text/plain", None)
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(STUDIES))
    parser.add_argument(
        "--scale", choices=SCALES, help="by default the saved results, or each notebook's own"
    )
    parser.add_argument("--folder", type=Path, help="run here, to resume from its store; by default afresh")
    args = parser.parse_args()
    if unknown := set(args.names) - STUDIES.keys():
        parser.error(f"there is no notebook {min(unknown)!r}")
    for name in args.names:
        print(f"Executing {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            folder, scale = args.folder or Path(scratch), args.scale
            if scale and STUDIES[name].saved_tables:
                STUDIES[name](scale, store=folder / STORE).save()
                scale = None
            notebook = execute(name, folder, scale)
        write_text(NOTEBOOKS / f"{name}.ipynb", nbformat.writes(notebook) + "\n")
    write_text(DOCS, with_verdicts(DOCS.read_text(encoding="utf-8")))


if __name__ == "__main__":
    main()
