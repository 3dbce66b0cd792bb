"""Execute notebooks of notebooks/thesis, and save them with their outputs.

In a checkout: `python tools/publish_thesis.py NAME ...`. A study is redrawn from its saved results; with
--scale it is run and saved first, and each --set, such as `--set folds_run=2`, changes that scale's set-up.
"""

import argparse
import base64
import io
import json
import os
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


def _setting(text: str) -> tuple[str, Any]:
    name, _, written = text.partition("=")
    value = json.loads(written)
    return name, tuple(value) if isinstance(value, list) else value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", metavar="NAME", help=", ".join(STUDIES))
    parser.add_argument("--scale", choices=SCALES, help="by default the saved results")
    parser.add_argument("--folder", type=Path, help="run here, to resume from its store; by default afresh")
    parser.add_argument("--set", type=_setting, action="append", default=[], metavar="SETTING=JSON")
    args = parser.parse_args()
    if unknown := set(args.names) - STUDIES.keys():
        parser.error(f"there is no notebook {min(unknown)!r}")
    if args.set and not args.scale:
        parser.error("--set needs --scale")
    for name in args.names:
        print(f"Executing {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            folder = args.folder or Path(scratch)
            if args.scale:
                STUDIES[name](args.scale, store=folder / STORE, **dict(args.set)).save()
            notebook = execute(name, folder)
        write_text(NOTEBOOKS / f"{name}.ipynb", nbformat.writes(notebook) + "\n")


if __name__ == "__main__":
    main()
