"""The named datasets: where each is found, and how it is fetched."""

import hashlib
import json
import os
import re
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from workbench.common.cancelling import raise_if_cancelled
from workbench.common.files import bundled
from workbench.common.progress import progress_bar
from workbench.data.opening import UNPACKING_ERRORS, DataError, unpacking

PAUSES = (0, 1, 3)  # seconds before each round of attempts
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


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
            paths.append(_checked(path, file, name) if path else _download(file, progress))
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


def places(name: str) -> list[Path]:
    """Return where the files of a dataset are, or will be once they are downloaded."""
    files = entries()[name]["files"].values()
    return [_in_data_folder(file) or cache_folder() / file["path"] for file in files]


def _is_held(file: dict[str, Any]) -> bool:
    cached = cache_folder() / file["path"]
    return bool(_in_data_folder(file)) or (cached.is_file() and cached.stat().st_size == file["size"])


def _is_original(path: Path, file: dict[str, Any]) -> bool:
    with path.open("rb") as packed, unpacking(packed, path) as content, suppress(*UNPACKING_ERRORS):
        return hashlib.sha256(content.read(file["size"] + 1)).hexdigest() == file["sha256"]
    return False


def _checked(path: Path, file: dict[str, Any], name: str) -> Path:
    if not _is_original(path, file):
        raise DataError(
            f"this is not the catalogue's {name!r}: its checksum differs, so it is changed or cut short. "
            f"Remove it, or replace it by {file['urls'][0]}. To use it as it is, load it by its path.",
            path,
        )
    return path


def _in_data_folder(file: dict[str, Any]) -> Path | None:
    if folder := os.environ.get("WORKBENCH_DATA"):
        for suffix in "", ".gz", ".bz2":
            if (path := Path(folder).expanduser() / (file["path"] + suffix)).is_file():
                return path
    return None


def _download(file: dict[str, Any], progress: bool) -> Path:
    """Try each address in turn, and then again those whose failure may pass."""
    target = cache_folder() / file["path"]
    causes = {f"{target} has a wrong checksum": None} if target.exists() else {}
    urls = list(file["urls"])
    for pause in PAUSES:
        time.sleep(pause if urls else 0)
        for url in list(urls):
            raise_if_cancelled()
            try:
                return _retrieve(url, target, file, progress)
            except (ValueError, OSError) as error:
                cause, may_pass = _cause(error, target.name)
                causes[f"{urlsplit(url).hostname}: {cause}"] = None
                if not may_pass:
                    urls.remove(url)
    raise DownloadError("; ".join(causes))


def _retrieve(url: str, target: Path, file: dict[str, Any], progress: bool) -> Path:
    """Return the cached file if its checksum is right, and else download it."""
    import pooch

    store = pooch.create(target.parent, "", registry={target.name: file["sha256"]}, urls={target.name: url})
    with progress_bar(
        progress, desc=target.name, total=file["size"], unit="B", unit_scale=True, delay=1
    ) as bar:

        def update(n_bytes: int) -> None:
            raise_if_cancelled()
            bar.update(n_bytes)

        watcher = SimpleNamespace(update=update, reset=bar.close, close=bar.close)
        downloader = pooch.HTTPDownloader(watcher, chunk_size=2**16, timeout=30)
        return Path(store.fetch(target.name, downloader=downloader))


def _cause(error: BaseException, name: str) -> tuple[str, bool]:
    """Return what went wrong, and whether another attempt may succeed."""
    from requests import exceptions as web

    root = error
    while deeper := root.__cause__ or root.__context__:
        root = deeper
    detail = re.sub(
        r"//\S*@", "//", getattr(root, "strerror", None) or str(root)
    )  # without a proxy's password
    match error:
        case web.HTTPError(response=response) if response is not None:
            return f"HTTP status {response.status_code}", response.status_code in _PASSING_STATUSES
        case web.SSLError():
            return (
                f"no secure connection, {detail}; REQUESTS_CA_BUNDLE names the certificates to trust",
                False,
            )
        case web.ProxyError():
            return f"the proxy failed, {detail}", True
        case web.Timeout():
            return "no answer in time", True
        case web.ChunkedEncodingError():
            return "the connection broke off", True
        case web.ConnectionError():
            return f"no connection, {detail}", True
        case ValueError() if str(error).startswith("SHA256 hash"):  # pooch has no class for it
            return f"{name} came with a wrong checksum", True
        case ValueError():  # the catalogue's own addresses are well-formed
            return f"the proxy setting cannot be used, {detail}", False
    return str(error), False
