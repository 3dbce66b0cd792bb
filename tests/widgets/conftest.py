import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from matplotlib.figure import Figure

import workbench as wb
from workbench.common.files import bundled
from workbench.data import catalogue
from workbench.widgets import Study
from workbench.widgets.state.sources import Source


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def unpainted(monkeypatch):
    """Saving a figure sets all its text, and so fails where it would, but makes no layout and no pixels."""

    def set_text(figure, *_, **__):
        figure.set_layout_engine("none")
        if figure.stale:
            figure.draw_without_rendering()

    monkeypatch.setattr(Figure, "savefig", set_text)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The store of a finished study of three datasets and three learners, with awkward names."""
    study = Study([], {}, tmp_path_factory.mktemp("store"), folds=3, n_jobs=1, random_state=5)
    for kind in ("independent", "marginal"):
        study.add_dataset(Source.generate(kind, n_examples=90, n_labels=3))
    study.add_dataset(wb.load("weather"), "<i>$weather$</i>")
    study.add_learner("<b>boost & $co$</b>", wb.Boomer(n_rules=10))
    study.add_learner("=list", wb.SeCo())
    study.add_learner("BR", wb.baselines.BinaryRelevance(random_state=None))
    study.run()
    study.wait().require_complete()
    return study


@pytest.fixture
def store(finished, tmp_path):
    return shutil.copytree(finished.store, tmp_path / "store")


class Mirror(ThreadingHTTPServer):
    """Serves the weather data on the loopback address, as the only dataset of `entries`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fault, content = self.server.fault, self.server.files[self.path.rpartition(".")[2]]
            self.server.asked.set()
            self.server.released.wait(60 * (fault == "hangs"))
            self.send_response(404 if fault == "absent" else 200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write({"cut": content[:9], "spoilt": content[::-1]}.get(fault, content))

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.fault, self.asked, self.released = None, threading.Event(), threading.Event()
        self.files = {
            kind: (bundled("datasets") / f"weather.{kind}").read_bytes() for kind in ("arff", "xml")
        }
        files = {side: self._file(side, "arff") for side in ("full", "train", "test")}
        self.entries = {
            "garden": catalogue.entries()["flags"] | {"files": files | {"xml": self._file("g", "xml")}}
        }

    def _file(self, stem, kind):
        path, content = f"garden/{stem}.{kind}", self.files[kind]
        urls = [f"http://127.0.0.1:{self.server_port}/{path}"]
        return {
            "path": path,
            "size": len(content),
            "sha256": hashlib.sha256(content).hexdigest(),
            "urls": urls,
        }


@pytest.fixture
def mirror():
    with Mirror() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()
