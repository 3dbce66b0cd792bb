import os
from html import unescape
from pathlib import Path

import pytest

import workbench as wb
from workbench.data import catalogue
from workbench.widgets import DataPanel, RunPanel, Study


@pytest.fixture
def panel(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "entries", lambda: mirror.entries)
    monkeypatch.setattr(catalogue, "PAUSES", (0,))
    monkeypatch.setattr("workbench.widgets.panels.data._figure", lambda *_: "")
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    panel = DataPanel(Study([], {}))
    panel.catalogue.name.value = "garden"
    return panel


def download(panel):
    panel.catalogue.add.click()
    panel.job.wait()
    return unescape(panel.message.value)


def test_a_failed_download_says_why_and_can_be_tried_again(panel, mirror):
    for mirror.fault, cause in (("absent", "HTTP status 404"), ("cut", "broke off"), ("spoilt", "checksum")):
        assert cause in download(panel) and not panel.study.datasets
        assert panel.catalogue.add.description == "Download 0.1 MB and add"
    mirror.fault = None
    assert (download(panel), list(panel.study.datasets)) == ("", ["garden"])
    assert panel.catalogue.add.description == "Add dataset"
    panel.catalogue.split.value = True
    assert panel.catalogue.add.description.startswith("Download")


def test_the_facts_follow_the_chosen_dataset_during_a_download(panel, mirror):
    for n_examples in (21, 34):
        panel.study.add_dataset(wb.data.make_synthetic("independent", n_examples), f"of {n_examples}")
    mirror.fault = "hangs"
    panel.catalogue.add.click()
    panel.dataset.value = "of 34"
    shown = panel.facts.value
    mirror.released.set()
    panel.job.wait()
    assert "<div><b>34</b>" in shown and "<div><b>21</b>" not in shown


def test_a_download_that_hangs_is_cancelled_and_adds_nothing_later(panel, mirror):
    mirror.fault, hanging = "hangs", panel.job
    panel.catalogue.add.click()
    assert mirror.asked.wait(60)
    panel.cancel.click()
    panel.generator.add.click()
    panel.job.wait()
    mirror.released.set()
    hanging.wait()
    assert (panel.message.value, list(panel.study.datasets)) == ("", ["synthetic-conditional"])


def test_so_is_that_of_a_study_which_is_being_opened(panel, mirror):
    Path("study.toml").write_text('datasets = "garden"\nlearners = ["br"]')
    run, mirror.fault = RunPanel(panel.study), "hangs"
    hanging = run.opening
    run.open.click()
    assert mirror.asked.wait(60) and "Opening" in run.status.value and run.start.disabled
    run.cancel.click()
    mirror.released.set()
    hanging.wait()
    assert not (panel.study.learners or run.start.disabled)
    run.open.click()
    run.opening.wait()
    assert list(panel.study.datasets) == ["garden"] and "Opened study.toml" in run.notes.value
