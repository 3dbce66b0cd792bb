"""The named datasets: where each is found, and how it is fetched."""

import hashlib
import json
import os
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from workbench.common.files import bundled
from workbench.data.opening import UNPACKING_ERRORS, unpacking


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
    return all(map(_is_held, _needed(name, split)))


def fetch(name: str, split: str | None, progress: bool = True) -> list[Path]:
    """Return the ARFF files and, last, the XML: from `WORKBENCH_DATA`, else the cache, else downloaded."""
    needed = _needed(name, split)
    paths = []
    for file in needed:
        try:
            path = _in_data_folder(file)
            paths.append(_checked(path, file) if path else _download(file, progress))
        except DownloadError as error:
            lacking = [other for other in needed if other is file or not _is_held(other)]
            steps = "".join(f"  {f['urls'][0]}\n    as {cache_folder() / f['path']}\n" for f in lacking)
            raise DownloadError(
                f"Could not download {name!r} ({error}). Fetch and save\n{steps}"
                f"Or set WORKBENCH_DATA to a folder that holds {' and '.join(f['path'] for f in lacking)}."
            ) from None
    return paths


def _needed(name: str, split: str | None) -> list[dict[str, Any]]:
    return [*parts(name, split), entries()[name]["files"]["xml"]]


def _is_held(file: dict[str, Any]) -> bool:
    return bool(_in_data_folder(file)) or (cache_folder() / file["path"]).is_file()


def _checked(path: Path, file: dict[str, Any]) -> Path:
    with path.open("rb") as packed, unpacking(packed, path) as content:
        try:
            digest = hashlib.sha256(content.read(file["size"] + 1)).hexdigest()
        except UNPACKING_ERRORS:
            return path  # the reader will say so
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
            return Path(
                store.fetch(
                    target.name,
                    downloader=pooch.HTTPDownloader(progress and file["size"] > 10**5, timeout=30),
                )
            )
        except ValueError:
            failures.append(f"{target.name} came with a wrong checksum")
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            failures.append(f"HTTP status {status}" if status else error.strerror or "no connection")
    raise DownloadError(failures[0])
