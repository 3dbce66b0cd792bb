"""Open JupyterLab on the notebooks."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from workbench.common.files import atomic_path, bundled

WORKING_FOLDER = "workbench-notebooks"
FIRST_NOTEBOOK = "01-tour.ipynb"
UPLOAD_BYTES = 256 * 2**20  # Jupyter's own limit drops the connection at 10 MiB


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folder",
        nargs="?",
        type=Path,
        help=f"copy the notebooks here (default: {WORKING_FOLDER})",
    )
    add("--port", type=int, metavar="N", help="(default: the first free one from 8888)")
    add("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> int:
    folder = working_folder(args.folder)
    print(f"The notebooks are in {folder}. Ctrl-C stops JupyterLab.", flush=True)
    command = lab_command(folder, args.port, args.no_browser)
    if os.name == "nt":  # there, exec would return to the prompt while the server runs
        return subprocess.call(command)
    os.execv(command[0], command)


def working_folder(chosen: Path | None) -> Path:
    """Return the folder to open, after copying into it the notebooks that it lacks."""
    source = bundled("notebooks")
    folder = (chosen or Path(WORKING_FOLDER)).expanduser().resolve()
    for file in sorted(source.rglob("*")):
        relative = file.relative_to(source)
        is_script = file.suffix == ".py" and file.with_suffix(".ipynb").exists()
        is_litter = any(part.startswith((".", "__")) or part.endswith("-runs") for part in relative.parts)
        if file.is_file() and not (is_script or is_litter or os.path.lexists(folder / relative)):
            with atomic_path(folder / relative, replace=False) as scratch:
                shutil.copyfile(file, scratch)
    return folder


def lab_command(folder: Path, port: int | None, no_browser: bool) -> list[str]:
    """Return a command that leaves Jupyter's token on, and listens to this machine alone."""
    command = [
        *(sys.executable, "-P", "-m", "jupyterlab"),
        "--ip=127.0.0.1",
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{FIRST_NOTEBOOK}",
        f"--ServerApp.tornado_settings={ {'websocket_max_message_size': UPLOAD_BYTES} }",
        "--LabApp.extension_manager=readonly",  # the default one queries PyPI
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container, where Jupyter would refuse to start
        command.append("--allow-root")
    return command + [f"--port={port}"] * (port is not None) + ["--no-browser"] * no_browser
