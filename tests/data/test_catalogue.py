import gzip
import hashlib
import os
import socket
import ssl
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import requests

import workbench as wb
from workbench.data import catalogue, list_datasets


def test_the_catalogue_has_the_29_datasets_of_the_thesis():
    entries = catalogue.entries().values()
    assert sum(entry["thesis"] is not None for entry in entries) == 29
    assert all(len(file["sha256"]) == 64 and file["urls"] for e in entries for file in e["files"].values())


def test_embedded_yeast_and_its_split(monkeypatch):
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    full, train, test = (wb.load("Yeast", split) for split in (None, "train", "test"))
    assert (train.n_examples, test.n_examples) == (1500, 917)
    np.testing.assert_array_equal(np.r_[test.X, train.X], full.X)
    assert_measured(full, "yeast")


def test_weather_is_the_table_of_the_slides():
    train, test = wb.load("weather"), wb.load("weather", "test")
    assert train.to_frame().iloc[5].tolist() == ["rainy", 65, 70, "TRUE", 0, 1, 0, 1]
    assert test.to_frame().iloc[3, :4].tolist() == ["rainy", 71, 91, "TRUE"] and np.isnan(test.Y).all()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("emotion", {}, "Did you mean 'emotions'"),
        ("absent.arff", {}, "absent.arff: there is no such file"),
        ("medical", {"split": "train"}, "medical-mulan"),
        ("yeast", {"split": "validation"}, "split must be"),
        ("yeast", {"decimal": ","}, "applies to CSV"),
    ],
)
def test_what_cannot_be_loaded_is_explained(source, options, message):
    with pytest.raises(ValueError, match=message):
        wb.load(source, **options)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server, and a catalogue whose only dataset, "garden", it serves."""
    served = tmp_path / "served"
    wb.load("weather").to_arff(served / "garden.arff")
    requests, mishaps = [], []
    monkeypatch.setattr(catalogue, "PAUSES", (0, 0, 0))
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            match mishaps and mishaps.pop():
                case "cut":
                    self.send_response(200)
                    self.send_header("Content-Length", "1000")
                    self.end_headers()
                case int(status):
                    self.send_error(status)
                case _:
                    super().do_GET()

        def log_request(self, *args):
            requests.append(self.path)

        def log_error(self, *args):
            pass

    http = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))
    threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
    files = {
        key: {
            "path": f"garden/{name}",
            "size": (served / name).stat().st_size,
            "sha256": hashlib.sha256((served / name).read_bytes()).hexdigest(),
            "urls": [f"http://127.0.0.1:{http.server_port}/{name}"],
        }
        for key, name in {"full": "garden.arff", "xml": "garden.xml"}.items()
    }
    entries = {"garden": catalogue.entries()["flags"] | {"files": files}}
    monkeypatch.setattr(catalogue, "entries", lambda: entries)
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    http.folder, http.requests, http.files, http.mishaps = served, requests, files, mishaps
    yield http
    http.shutdown()
    http.server_close()


def test_a_dataset_is_downloaded_once(server, assert_same):
    assert not list_datasets().at_hand["garden"] and not server.requests
    for _ in range(2):
        assert_same(wb.load("garden"), wb.load("weather"))
    assert server.requests == ["/garden.arff", "/garden.xml"] and list_datasets().at_hand["garden"]


def test_a_damaged_cache_is_repaired(server):
    wb.load("garden")
    (catalogue.cache_folder() / "garden/garden.arff").write_text("cut short")
    assert wb.load("garden").n_examples == 10


def test_a_wrong_checksum_leaves_nothing_behind(server):
    (server.folder / "garden.arff").write_text("something else")
    with pytest.raises(ValueError, match="checksum"):
        wb.load("garden")
    assert not [path for path in catalogue.cache_folder().rglob("*") if path.is_file()]


def test_a_mirror_is_tried_next(server):
    urls = server.files["full"]["urls"]
    urls.insert(0, urls[0] + ".gone")
    assert wb.load("garden").n_examples == 10 and server.requests[0].endswith(".gone")


def test_a_failure_that_may_pass_is_tried_again_and_no_other(server):
    server.mishaps += [404]
    with pytest.raises(ValueError, match="HTTP status 404"):
        wb.load("garden")
    server.mishaps += [503, "cut"]
    assert wb.load("garden").n_examples == 10 and len(server.requests) == 5


@pytest.mark.parametrize(
    ("proxy", "cause"),
    [
        ("http://127.0.0.1:{port}", "the proxy failed.*refused"),
        ("ftp://ann:secret@127.0.0.1:{port}", "proxy setting"),
        ("http://ann:secret@127.0.0.1:port", "proxy setting"),
    ],
)
def test_a_proxy_is_named_as_the_cause(server, monkeypatch, proxy, cause):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", proxy.format(port=deaf.getsockname()[1]))
        with pytest.raises(ValueError, match=cause) as raised:
            wb.load("garden")
    assert "checksum" not in str(raised.value) and "secret" not in str(raised.value)


def test_an_untrusted_certificate_is_named_as_the_cause(server, monkeypatch):
    def refuse(*args, **options):
        raise requests.exceptions.SSLError from ssl.SSLCertVerificationError(1, "certificate verify failed")

    monkeypatch.setattr(requests, "get", refuse)
    with pytest.raises(ValueError, match="no secure connection, certificate verify failed"):
        wb.load("garden")


def test_no_whole_dataset_but_the_largest_hangs_on_git_lfs_alone():
    alone = {
        name
        for name in catalogue.entries()
        for file in catalogue.parts(name, None)
        if all("//media." in url for url in file["urls"])
    }
    assert alone == {"nus-wide-cvladplus"}


def test_offline_the_error_says_what_to_fetch_and_where_to_put_it(server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for file in server.files.values():
            file["urls"] = [f"http://127.0.0.1:{deaf.getsockname()[1]}/{file['path']}"]
        with pytest.raises(ValueError, match="WORKBENCH_DATA") as raised:
            wb.load("garden")
        for file in server.files.values():
            target = catalogue.cache_folder() / file["path"]
            assert file["urls"][0] in str(raised.value) and str(target) in str(raised.value)
            target.write_bytes((server.folder / target.name).read_bytes())
        assert wb.load("garden").n_examples == 10


def test_the_data_folder_comes_before_any_download(server, tmp_path, monkeypatch):
    folder = server.folder.rename(tmp_path / "garden")
    content = (folder / "garden.arff").read_bytes()
    (folder / "garden.arff").rename(folder / "garden.arff.gz").write_bytes(gzip.compress(content))
    monkeypatch.setenv("WORKBENCH_DATA", str(tmp_path))
    assert wb.load("garden").n_examples == 10 and not server.requests
    (folder / "garden.arff").write_bytes(content + b"0,1,1,0,sunny,1,1,TRUE\n")
    with pytest.raises(ValueError, match=r"garden\.arff: this is not the catalogue's 'garden'"):
        wb.load("garden")
    assert wb.load(folder / "garden.arff").n_examples == 11


def assert_measured(data, name):
    measured = catalogue.entries()[name]["measured"]
    assert data.characteristics()[list(measured)].to_dict() == pytest.approx(measured, abs=5.1e-5)


QUICK = ("birds", "flags", "genbase", "medical", "enron")
LARGE = ("20ng", "delicious", "imdb", "tmc2007-500", "yahoo-reference", "yahoo-science")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(
            name, marks=[pytest.mark.slow] * (name not in QUICK) + [pytest.mark.exhaustive] * (name in LARGE)
        )
        for name, entry in catalogue.entries().items()
        if entry["measured"]
    ],
)
def test_real_datasets_have_the_figures_of_the_catalogue(data_folder, name):
    if not catalogue.is_at_hand(name):
        pytest.skip(f"{name} is not in WORKBENCH_DATA")
    full = wb.load(name)
    assert_measured(full, name)
    splits = [s for s in ("train", "test") if s in catalogue.entries()[name]["files"]]
    sides = [wb.load(name, split) for split in splits if catalogue.is_at_hand(name, split)]
    assert all(side.label_names == full.label_names and side.n_features == full.n_features for side in sides)
    assert len(sides) < 2 or sum(side.n_examples for side in sides) == full.n_examples


@pytest.mark.parametrize("split", [None, "train", "test"])
def test_embedded_yeast_equals_mulans(data_folder, assert_same, split):
    assert_same(wb.load("yeast", split), wb.load(data_folder / "yeast/yeast.arff.gz", split))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("meka/Enron.arff.bz2", (1702, 1001, 53, 753)),
        pytest.param("meka/Imdb.arff.bz2", (120919, 1001, 28, 4503), marks=pytest.mark.exhaustive),
        ("meka/Music.arff", (592, 71, 6, 27)),
        ("meka/Music_missing_classes.arff", (592, 71, 6, 0)),
        ("meka/Scene.arff.bz2", (2407, 294, 6, 15)),
        ("meka/Yeast.arff.bz2", (2417, 103, 14, 198)),
        ("slashdot/slashdot.arff", (3782, 3125, 20, 156)),
    ],
)
def test_real_files_by_path(data_folder, file, shape):
    data = wb.load(data_folder / file)
    assert (*data.X.shape, data.n_labels, data.characteristics().distinct_labelsets) == shape


@pytest.mark.parametrize(
    ("file", "target"), [("solar_flare", "c-class"), ("thyroid-L7", "class_hyperthyroid")]
)
def test_mekas_multi_target_files_are_refused_by_name(data_folder, file, target):
    with pytest.raises(ValueError, match=f"(?i)'{target}.*multi-target"):
        wb.load(data_folder / f"meka/{file}.arff")
