import json
import re
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pandas as pd
import pytest

import workbench as wb
from workbench.cli import lab as command
from workbench.common.files import bundled


def test_a_checkout_opens_copies_too():
    folder = command.working_folder(None)
    assert folder != bundled("notebooks") and (folder / command.FIRST_NOTEBOOK).is_file()


def test_an_installation_copies_notebooks_but_never_over_edits(tmp_path, monkeypatch):
    source = tmp_path / "_bundled" / "notebooks"
    for name in ("a.ipynb", "a.py", "thesis/b.ipynb", "tour-runs/store.json", ".ipynb_checkpoints/a.ipynb"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text("ours")
    monkeypatch.setattr(command, "bundled", lambda name: source)
    folder = command.working_folder(None)
    assert folder == Path("workbench-notebooks").resolve()
    (folder / "a.ipynb").write_text("edited")
    (folder / "thesis/b.ipynb").unlink()
    command.working_folder(None)
    found = {p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("*") if p.is_file()}
    assert found == {"a.ipynb": "edited", "thesis/b.ipynb": "ours"}


class Visitor:
    """Does what a user does, by the words on the page."""

    def __init__(self, page):
        self.page, self.app = page, page.locator(".wb:has(.wb-header)")

    def run(self, code):
        """Put the code into the first cell, run it, and wait for the workbench that it shows."""
        self.page.get_by_text("| Idle").wait_for()
        self.app.evaluate_all("apps => apps.forEach(app => app.dataset.old = true)")
        self.page.locator(".jp-CodeCell .cm-content").first.fill(f"import workbench as wb; {code}")
        self.page.keyboard.press("Control+Enter")
        self.page.locator(".wb:has(.wb-header):not([data-old])").wait_for()

    def restart_kernel(self):
        self.page.get_by_role("button", name=re.compile("^Restart the kernel( \\(.*)?$")).click()
        with self.page.expect_response(re.compile("/restart")):
            self.page.locator(".jp-Dialog .jp-mod-accept").click()

    def button(self, name):
        return self.app.get_by_role("button", name=re.compile(rf"^\W*{name}$")).first

    def open(self, title):
        self.app.get_by_role("tab", name=title).click()

    def press(self, name):
        self.button(name).click()

    def field(self, label):
        return self.app.get_by_label(label, exact=True).locator("visible=true")

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Tab")

    def sees(self, text):
        self.app.get_by_text(text).locator("visible=true").first.wait_for()

    def expect(self, locator):
        from playwright.sync_api import expect

        expect.set_options(timeout=10_000)
        return expect(locator)


@pytest.fixture
def user(lab):
    return Visitor(lab[0])


@pytest.mark.slow
def test_a_whole_study_in_jupyterlab(lab, user, tmp_path):
    page, folder = lab
    assert "Extension Manager is 'readonly'" in (folder / "lab.log").read_text()
    with pytest.raises(HTTPError, match="403"):  # without the browser's cookie
        build_opener(ProxyHandler({})).open(f"http://{urlsplit(page.url).netloc}/api/contents")
    user.run("wb.Workbench(store='tour-runs')")

    user.field("✓ at hand, ↓ to download").select_option(index=0)
    user.sees("weather (toy)")
    user.press("Add dataset")
    user.sees("2 datasets")
    user.open("Run")
    user.press("Run")
    user.sees(re.compile(r"Running: [1-9]"))
    user.press("Cancel")
    user.sees(re.compile(r"Stopped after [1-9]\d* of 100 folds"))

    user.open("Data")
    user.press("Remove")
    user.sees("1 dataset ")
    user.open("Run")
    user.type("Folds", "2")
    user.sees("× 2 folds")
    user.press("Run")
    user.sees("Finished: 10 folds.")
    user.open("Results")
    user.field("Measure").select_option(label="Micro F1")
    user.sees("Micro F1 (%), mean over the folds; higher is better.")

    # More than the 10 MiB at which Jupyter's default setting drops the connection.
    rows = "".join(f"{'n' * 60_000}{i},{i},{int(i > 90)},{i % 2}\n" for i in range(180))
    (tmp_path / "mine.csv").write_text(f"note,x,big,odd\n{rows}")
    user.open("Data")
    user.press("Your file")
    with page.expect_file_chooser() as chooser:
        user.press(r"Upload.*")
    chooser.value.set_files(tmp_path / "mine.csv")
    user.sees("big, odd. The labels are a guess.")
    user.press("Add this file")
    user.sees("2 datasets")

    user.open("Export")
    user.press("Save CSV")
    user.sees("Saved scores.csv, folds.csv")
    with page.expect_download() as download:
        user.app.get_by_role("link", name="folds.csv").click()
    saved = pd.read_csv(folder / "notebooks/results/folds.csv")
    assert len(saved) == 10 and pd.read_csv(download.value.path()).equals(saved)
    user.press("Show code")
    user.sees("results.score_table('micro_f1'")
    assert user.app.locator(".wb-error").locator("visible=true").count() == 0


@pytest.mark.slow
def test_the_slider_takes_the_range_of_each_curve(user, store):
    user.run(f"wb.Workbench(store={str(store)!r})")
    user.open("Dependence")
    results, readout = wb.load_results(store), user.app.locator(".widget-readout:visible")
    handle = user.app.locator(".noUi-handle:visible")

    def drag_to_the_end():
        handle.hover()
        user.page.mouse.down()
        user.page.mouse.move(1020, handle.bounding_box()["y"])
        user.page.mouse.up()

    drag_to_the_end()
    user.expect(readout).not_to_have_text("1")
    user.field("Loss").select_option(label="Binomial (k)")
    for dataset, k in ((results.datasets[0], "3"), (results.datasets[2], "4")):
        user.field("Dataset").select_option(label=dataset)
        user.expect(handle).to_have_attribute("aria-valuemax", f"{int(k) - 1}.0")
        drag_to_the_end()
        user.expect(readout).to_have_text(k)
        user.sees(f"{100 * results.table('subset_01_loss').loc[dataset, 'BR']:.2f}")


@pytest.mark.slow
def test_a_double_click_counts_once(user):
    user.run("wb.Workbench(['weather'], {}, store=None)")
    user.open("Learners")
    user.button("Add learner").dblclick()
    user.open("Run")
    user.sees("Ready")
    user.expect(user.app.locator(".wb-header")).to_contain_text("1 learner")


@pytest.mark.slow
def test_enter_opens_the_typed_file(user, tmp_path):
    user.run("wb.Workbench([], {}, store=None)")
    user.press("Your file")
    for name in ("first.csv", "second.csv"):
        (tmp_path / name).write_text("x,a,b\n1.5,0,1\n2.5,1,0\n")
        user.field("Path of a data file").fill(str(tmp_path / name))
        user.expect(user.button("Add this file")).to_be_hidden()
        user.field("Path of a data file").press("Enter")
        user.expect(user.app.get_by_text(name, exact=True)).to_be_visible()


@pytest.mark.slow
def test_columns_are_mended_in_place_and_a_typed_test_file_counts_at_once(user, tmp_path):
    for name, start in (("ward.csv", 0), ("later.csv", 10)):
        rows = (f"{'<5' if i == 3 else i + 0.5},{i // 2},{i % 2}\n" for i in range(start, start + 8))
        (tmp_path / name).write_text(f"level,bed,y\n{''.join(rows)}")
    user.run("wb.Workbench([], {}, store=None)")
    user.press("Your file")
    user.field("Path of a data file").fill(str(tmp_path / "ward.csv"))
    user.press("Open")
    user.sees("ward.csv, line 5: '<5' in column 'level'")
    user.field("Type of level").select_option("category")
    user.field("Role of bed").select_option("group")
    user.sees("8 examples, 1 feature,")
    user.expect(user.field("Type of level")).to_have_value("category")
    user.app.get_by_text("Test file and groups").click()
    user.field("Test file").fill(str(tmp_path / "later.csv"))
    user.press("Add this file")
    user.sees("tested on 8 others; grouped by bed")


@pytest.mark.slow
def test_a_download_hangs_fails_and_succeeds(user, mirror, tmp_path):
    (tmp_path / "entries.json").write_text(json.dumps(mirror.entries))
    user.run(
        "import json, os; from workbench.data import catalogue; "
        f"catalogue.entries().update(json.load(open({str(tmp_path / 'entries.json')!r}))); "
        f"os.environ.update(WORKBENCH_CACHE={str(tmp_path)!r}, no_proxy='127.0.0.1'); "
        "wb.Workbench([], {}, store=None)"
    )
    garden = user.app.locator("option", has_text="garden")
    user.field("✓ at hand, ↓ to download").select_option(element=garden.element_handle())
    user.sees("garden (")
    for mirror.fault, outcome in (
        ("hangs", "Downloading garden"),
        ("absent", "HTTP status 404"),
        (None, "1 dataset"),
    ):
        user.page.wait_for_timeout(500)  # or it would be half of a double click
        user.press("Download .* and add")
        user.sees(outcome)
        if mirror.fault == "hangs":
            assert mirror.asked.wait(60)
            user.press("Cancel")


@pytest.mark.slow
def test_a_large_file_is_downloaded_whole(user, tmp_path):
    (path := tmp_path / "large.bin").write_bytes(bytes(range(256)) * 50_000)
    user.run(
        "import pathlib; bench = wb.Workbench([], {}, store=None); bench.go_to('Export'); "
        f"bench.panels['Export'].files.show([pathlib.Path({str(path)!r})]); bench"
    )
    user.press("Make a link to large.bin .*")
    with user.page.expect_download() as download:
        user.app.get_by_role("link", name="large.bin").click()
    assert Path(download.value.path()).read_bytes() == path.read_bytes()


@pytest.mark.slow
def test_filters_never_go_blank(user):
    user.run("wb.Workbench(['weather'], {'list': wb.SeCo()}, store=None)")
    user.open("Rules")
    user.press("Learn rules")
    for reset in (lambda: user.field("Label").select_option(index=0), lambda: user.press("Learn rules")):
        user.field("Label").select_option(label="play")
        user.expect(user.app.get_by_text(re.compile(r"^(\d+) of \1 rules"))).to_be_hidden()
        reset()
        user.sees(re.compile(r"^(\d+) of \1 rules"))
        user.expect(user.field("Label")).to_have_value("(all)")


@pytest.mark.slow
def test_tab_titles_fit(user):
    user.run("wb.Workbench([], {}, store=None)")
    clipped = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.textContent)"
    assert user.app.locator(".lm-TabBar-tabLabel").evaluate_all(clipped) == []


@pytest.mark.slow
def test_a_run_outlives_its_cell_and_resumes_after_a_restart(user, lab):
    folder = lab[1] / "notebooks"
    (folder / "endless.py").write_text(
        "import pathlib, time, sklearn.dummy\n"
        "class Endless(sklearn.dummy.DummyClassifier):\n"
        "    def fit(self, X, y):\n"
        "        pathlib.Path('fitting').touch()\n"
        "        time.sleep(600)\n"
    )
    cell = "import endless; wb.Workbench({}, dict(a=wb.SeCo(), b=endless.Endless()), folds=2, n_jobs=1)"
    user.run(cell.format("['weather']"))
    user.open("Run")
    user.press("Run")
    user.sees("Running: 2 of 4")
    user.run(cell.format("['weather']"))
    user.open("Run")
    user.sees(re.compile("2 of 4 folds(?! done)"))
    can_cancel = user.button("Cancel").is_enabled()
    assert (folder / "fitting").exists()
    user.restart_kernel()
    user.run(cell.format("[]"))
    user.open("Run")
    user.sees(re.compile("Stopped|Ready|Finished"))
    shown = user.app.inner_text()
    assert (can_cancel, "failed" in shown, "1 dataset" in shown) == (True, False, True)
    assert "Stopped after 2 of 4" in shown
