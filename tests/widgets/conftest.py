import hashlib
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import workbench as wb
from workbench.common.files import bundled
from workbench.data import catalogue
from workbench.widgets import Study
from workbench.widgets.state.sources import Source

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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


@contextmanager
def lab_server(folder):
    """Run `workbench lab` with settings of its own, and yield the address that it prints."""
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(folder / name.lower()) for name in names}
    environment.pop("MPLBACKEND", None)
    settings = folder / "jupyter_config_dir/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True, exist_ok=True)
    (settings / "notification.jupyterlab-settings").write_text(
        '{"fetchNews": "false", "checkForUpdates": false}'
    )
    (settings / "themes.jupyterlab-settings").write_text('{"adaptive-theme": true}')
    log, program = folder / "lab.log", "import sys, workbench.cli; sys.exit(workbench.cli.main())"
    command = [sys.executable, "-c", program, "lab", str(folder / "notebooks"), "--no-browser"]
    with log.open("w") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, env=environment, cwd=folder)
    try:
        deadline = time.monotonic() + 90
        while not (found := re.search(r"http://127\.0\.0\.1:\d+/\S*token=\w+", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield found[0]
    finally:
        server.terminate()
        server.wait(60)


@contextmanager
def browser_page(program):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)
        page = browser.new_page(viewport={"width": 1024, "height": 1200})
        page.set_default_timeout(90_000)
        yield page
        browser.close()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A page in Chromium that shows a real JupyterLab, and the folder of that server."""
    pytest.importorskip("playwright")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    folder = tmp_path_factory.mktemp("lab")
    with lab_server(folder) as address, browser_page(program) as page:
        page.goto(address)
        yield page, folder
