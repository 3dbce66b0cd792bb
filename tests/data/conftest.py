from pathlib import Path

import numpy as np
import pooch
import pytest

from workbench.data.dataset import dense


@pytest.fixture(autouse=True)
def only_loopback_downloads(monkeypatch, tmp_path):
    """Keep the user's cache untouched, and fail any test that would reach for the real addresses."""
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    download = pooch.HTTPDownloader.__call__

    def guarded(self, url, *args, **kwargs):
        assert url.startswith("http://127.0.0.1:"), f"a test tried to download {url}"
        return download(self, url, *args, **kwargs)

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", guarded)


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "arff_cases"


@pytest.fixture(scope="session")
def assert_same():
    def assert_same(actual, expected):
        for field in "feature_names", "label_names", "categories":
            assert getattr(actual, field) == getattr(expected, field)
        np.testing.assert_array_equal(dense(actual.X), dense(expected.X), strict=True)
        np.testing.assert_array_equal(actual.Y, expected.Y)
        np.testing.assert_array_equal(actual.weights, expected.weights)
        assert {k: list(v) for k, v in actual.ids.items()} == {k: list(v) for k, v in expected.ids.items()}

    return assert_same
