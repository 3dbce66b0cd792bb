import pytest

MINE = """
import numpy as np
from pathlib import Path
from sklearn.base import BaseEstimator

LOG = Path(__file__).with_name("log")
with LOG.open("a") as log:
    log.write("import\\n")


class Cut(BaseEstimator):
    def __init__(self, at=0.0, mode="plain"):
        self.at, self.mode = at, mode

    def fit(self, X, Y):
        with LOG.open("a") as log:
            log.write("fit\\n")
        if self.mode == "fail":
            raise RuntimeError("no luck")
        self.n_labels_ = Y.shape[1]
        return self

    def predict(self, X):
        return np.repeat(X[:, :1] > self.at, self.n_labels_, axis=1).astype(int)


def arrays(n):
    X = np.random.default_rng(0).normal(size=(n, 2))
    return X, (X > 0).astype(int)
"""


class Paper:
    """A folder with a user's module and table. The working directory is another."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "mine.py").write_text(MINE)
        (folder / "log").touch()
        rows = [f"{i % 7 - 3.5},{i * 37 % 11},p{i // 3},{int(i % 7 > 3)},{i % 2}\n" for i in range(36)]
        (folder / "ward.csv").write_text("x,z,patient,a,b\n" + "".join(rows))

    def write(self, text):
        (path := self.folder / "study.toml").write_text(text, encoding="utf-8")
        return path

    def count(self, event):
        return (self.folder / "log").read_text().split().count(event)


@pytest.fixture
def paper(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Paper(tmp_path / "paper")


@pytest.fixture
def numbers():
    return lambda results: (
        results.table("hamming_loss").to_dict() | {"f1": results.table("micro_f1").to_dict()}
    )
