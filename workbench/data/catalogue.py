"""The named datasets: where each is found, and how it is fetched."""

import hashlib
import json
import os
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from workbench.data.text import unpacking
from workbench.files import bundled


class DownloadError(OSError, ValueError):
    """A dataset is not at hand and could not be fetched."""


@cache
def entries() -> dict[str, dict[str, Any]]:
    """Return the catalogue: the thesis's 29 datasets, and three other forms that have a standard split."""
    return json.loads((bundled("datasets") / "catalogue.json").read_text(encoding="utf-8"))["datasets"]


def cache_folder() -> Path:
    """Return the folder for downloads, which is laid out like `WORKBENCH_DATA`."""
    import pooch

    root = os.environ.get("WORKBENCH_CACHE") or pooch.os_cache("multilabel-workbench")
    return Path(root).expanduser() / "datasets"


def parts(name: str, split: str | None) -> list[dict[str, Any]]:
    """Return the ARFF files whose rows make up a dataset or one side of its standard split."""
    files = entries()[name]["files"]
    if split is None:
        return [files["full"]] if "full" in files else [files["train"], files["test"]]
    if split not in files:
        other = f"{name}-mulan"
        advice = (
            f"Load {other!r}, Mulan's form of it, which has one." if other in entries() else "Cross-validate."
        )
        raise ValueError(f"{name!r} has no standard split into training and test set. {advice}")
    return [files[split]]


def is_at_hand(name: str, split: str | None = None) -> bool:
    needed = [*parts(name, split), entries()[name]["files"]["xml"]]
    return all(_in_data_folder(file) or (cache_folder() / file["path"]).is_file() for file in needed)


def locate(file: dict[str, Any], progress: bool = True) -> Path:
    """Return a catalogue file from `WORKBENCH_DATA`, else from the cache, downloading it if need be."""
    path = _in_data_folder(file)
    if path is None:
        return _download(file, progress)
    with path.open("rb") as packed, unpacking(packed, path) as content:
        digest = hashlib.sha256(content.read(file["size"] + 1)).hexdigest()
    if digest != file["sha256"]:
        warnings.warn(
            f"{path} is not the catalogue's file (the checksum differs), so results may not compare with "
            f"published ones. The original is at {file['urls'][0]}",
            stacklevel=2,
        )
    return path


def _in_data_folder(file: dict[str, Any]) -> Path | None:
    if folder := os.environ.get("WORKBENCH_DATA"):
        for suffix in "", ".gz", ".bz2":
            if (path := Path(folder).expanduser() / (file["path"] + suffix)).is_file():
                return path
    return None


def _download(file: dict[str, Any], progress: bool) -> Path:
    import pooch

    target = cache_folder() / file["path"]
    failures = []
    for url in file["urls"]:
        store = pooch.create(
            target.parent, "", registry={target.name: file["sha256"]}, urls={target.name: url}
        )
        try:
            return Path(store.fetch(target.name, downloader=pooch.HTTPDownloader(progress, timeout=30)))
        except ValueError:
            failures.append("its checksum was wrong")
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            failures.append(f"HTTP status {status}" if status else error.strerror or type(error).__name__)
    raise DownloadError(
        f"Could not download {target.name} ({failures[0]}). Fetch\n  {file['urls'][0]}\nand save it as\n"
        f"  {target}\nor as {file['path']} in the folder that the environment variable WORKBENCH_DATA names."
    )
