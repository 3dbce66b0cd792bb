import re
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest

from workbench.cli import lab as command
from workbench.common.files import bundled


def test_a_checkout_opens_its_own_notebooks(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    monkeypatch.setattr(command, "bundled", lambda name: tmp_path / name)
    assert command.working_folder(None) == tmp_path / "notebooks"
    assert (bundled("notebooks") / command.FIRST_NOTEBOOK).is_file()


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

    def run_first_cell(self):
        self.page.get_by_text("| Idle").wait_for()
        self.page.locator(".jp-CodeCell .cm-content").first.click()
        self.page.keyboard.press("Control+Enter")
        self.app.wait_for()

    def open(self, title):
        self.app.get_by_role("tab", name=title).click()

    def press(self, name):
        self.app.get_by_role("button", name=re.compile(rf"^\W*{name}$")).first.click()

    def field(self, label):
        return self.app.get_by_label(label, exact=True).locator("visible=true")

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Tab")

    def sees(self, text):
        self.app.get_by_text(text).locator("visible=true").first.wait_for()


@pytest.mark.slow
def test_a_whole_study_in_jupyterlab(lab, tmp_path):
    page, address = lab
    assert page.request.get(f"http://{urlsplit(address).netloc}/api/contents").status == 403
    assert "Extension Manager is 'readonly'" in (tmp_path / "lab.log").read_text()
    page.goto(address)
    user = Visitor(page)
    user.run_first_cell()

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
    user.sees("The guess is 2 labels")
    user.press("Add this file")
    user.sees("2 datasets")

    user.open("Export")
    user.press("Save CSV")
    user.sees("Saved scores.csv, folds.csv")
    with page.expect_download() as download:
        user.app.get_by_role("link", name="folds.csv").click()
    saved = pd.read_csv(tmp_path / "notebooks/results/folds.csv")
    assert len(saved) == 10 and pd.read_csv(download.value.path()).equals(saved)
    user.press("Show code")
    user.sees("results.score_table('micro_f1'")
    assert user.app.locator(".wb-error").locator("visible=true").count() == 0
