"""All tests in a browser. They stay in this one file, so that they share a server, a page and a kernel."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pandas as pd
import pytest

import workbench as wb
from workbench.cli import lab as command
from workbench.common.files import bundled

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# Without a graphics card, each frame of a blinking cursor or a spinner costs processor time.
STILL = "*, ::before, ::after { animation: none !important; transition: none !important; }"
EMPTY = "wb.widgets.Study([], {}, store=None)"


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
        page.add_style_tag(content=STILL)
        yield page, folder


class Visitor:
    """Does what a user does, by the words on the page."""

    runs = count()

    def __init__(self, page):
        self.page = page

    def run(self, code):
        """Put the code into the first cell, run it, and wait for the widget that it ends with."""
        name = f"run-{next(self.runs)}"
        self.page.get_by_text("| Idle").wait_for()
        cell = self.page.locator(".jp-CodeCell .cm-content").first
        cell.fill(f"import workbench as wb; {code}.add_class({name!r})")
        self.page.keyboard.press("Control+Enter")
        self.app = self.page.locator(f".{name}")
        self.app.wait_for()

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
    user.run("wb.Workbench(store='tour-runs', n_jobs=1)")
    clipped = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.textContent)"
    assert user.app.locator(".lm-TabBar-tabLabel").evaluate_all(clipped) == []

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
    user.run(f"wb.widgets.DependencePanel(wb.load_results({str(store)!r}))")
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
    user.run(f"wb.widgets.LearnersPanel({EMPTY})")
    user.button("Add learner").dblclick()
    user.sees("Remove")
    user.field("Preset").select_option(label="LP")  # its answer comes after that to the second click
    user.field("base").wait_for()
    assert user.app.locator(".wb-item").count() == 1


@pytest.mark.slow
def test_enter_opens_the_typed_file(user, tmp_path):
    user.run(f"wb.widgets.DataPanel({EMPTY})")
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
    user.run(f"wb.widgets.DataPanel({EMPTY})")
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
        f"wb.widgets.DataPanel({EMPTY})"
    )
    garden = user.app.locator("option", has_text="garden")
    user.field("✓ at hand, ↓ to download").select_option(element=garden.element_handle())
    user.sees("garden (")
    for mirror.fault, outcome in (
        ("hangs", "Downloading garden"),
        ("absent", "HTTP status 404"),
        (None, re.compile("^Remove$")),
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
        f"import pathlib; panel = wb.widgets.ExportPanel({EMPTY}); "
        f"panel.files.show([pathlib.Path({str(path)!r})]); panel"
    )
    user.press("Make a link to large.bin .*")
    with user.page.expect_download() as download:
        user.app.get_by_role("link", name="large.bin").click()
    assert Path(download.value.path()).read_bytes() == path.read_bytes()


@pytest.mark.slow
def test_filters_never_go_blank(user):
    user.run("wb.widgets.RulesPanel(wb.widgets.Study(['weather'], {'list': wb.SeCo()}, store=None))")
    user.press("Learn rules")
    for reset in (lambda: user.field("Label").select_option(index=0), lambda: user.press("Learn rules")):
        user.field("Label").select_option(label="play")
        user.expect(user.app.get_by_text(re.compile(r"^(\d+) of \1 rules"))).to_be_hidden()
        reset()
        user.sees(re.compile(r"^(\d+) of \1 rules"))
        user.expect(user.field("Label")).to_have_value("(all)")


@pytest.mark.slow
def test_rules_are_edited_and_put_to_work(lab, user, tmp_path):
    tickets = wb.data.make_tickets(560).rename(columns={"bug": "<b>bug</b>"})
    labels, new = list(tickets)[-4:], tickets.iloc[500:, :-4]
    tickets[:500].to_csv(tmp_path / "old.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    data = f"wb.load({str(tmp_path / 'old.csv')!r}, labels={labels})"
    user.run(f"wb.Workbench([{data}], [wb.SeCo()], store='rule-runs', n_jobs=1)")
    tops = user.app.get_by_role("tab").evaluate_all("tabs => tabs.map(tab => tab.offsetTop)")
    assert len(set(tops)) == 1

    user.open("Rules")
    user.press("Learn rules")
    user.sees("Held out: 100 others")
    loss = user.app.locator(".wb-scores b").first
    learned = loss.inner_text()
    user.press("Rule 1")
    user.sees("Rule 1:")
    user.press("Switch off")
    user.sees("now optimistic")
    user.expect(loss).not_to_have_text(learned)
    user.press("Undo")
    user.expect(loss).to_have_text(learned)

    user.press("Size")
    user.press("Measure every size")
    user.sees("The slider switches")
    user.app.locator(".noUi-base").locator("visible=true").click(position={"x": 1, "y": 1})
    user.sees("edited: 1 rule with 0 conditions")
    user.press("Rule list")
    user.app.get_by_text("Edit it, or write a new rule").click()
    user.type("Text of the rule", '"<b>bug</b>" <- seats > 100')
    user.press("Add as a new rule")
    user.sees('Rule 0: "<b>bug</b>" ← seats > 100')

    user.open("Predict")
    with user.page.expect_file_chooser() as chooser:
        user.press(r"Upload.*")
    chooser.value.set_files(tmp_path / "new.csv")
    user.expect(user.field("Path of the new rows")).to_have_value(re.compile("new.csv$"))
    user.press("Predict")
    user.sees("60 rows of new.csv")
    user.press("Save CSV")
    user.sees("Saved new-predictions.csv")
    saved = pd.read_csv(lab[1] / "notebooks/results/new-predictions.csv", index_col="ticket_id")
    assert saved["<b>bug</b>"].to_dict() == (new.set_index("ticket_id")["seats"] > 100).to_dict()
    user.field("Model").select_option(label="Learn SeCo")
    user.expect(user.button("Save CSV")).to_be_hidden()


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
    learners = "dict(a=wb.SeCo(), b=endless.Endless())"
    options = f"{learners}, folds=2, n_jobs=1"
    cell = f"import endless; wb.widgets.RunPanel(wb.widgets.Study(['weather'], {options}))"
    user.run(cell)
    user.press("Run")
    user.sees("Running: 2 of 4")
    user.run(cell)
    user.sees(re.compile("2 of 4 folds(?! done)"))
    can_cancel = user.button("Cancel").is_enabled()
    assert (folder / "fitting").exists()
    user.restart_kernel()
    user.run(f"import endless; wb.Workbench([], {options})")
    user.open("Run")
    user.sees(re.compile("Stopped|Ready|Finished"))
    shown = user.app.inner_text()
    assert (can_cancel, "failed" in shown, "1 dataset" in shown) == (True, False, True)
    assert "Stopped after 2 of 4" in shown
