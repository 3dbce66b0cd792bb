import pytest
from matplotlib import pyplot


@pytest.fixture(autouse=True)
def offline_in_an_empty_folder(tmp_path, monkeypatch):
    """Nothing may be fetched, and a default store must not land in the checkout."""

    def refuse(file, progress):
        raise AssertionError(f"{file['path']} would be downloaded")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("workbench.data.catalogue._download", refuse)
    yield
    pyplot.close("all")
