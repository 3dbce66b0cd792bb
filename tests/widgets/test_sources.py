from dataclasses import replace

import numpy as np

import workbench as wb
from workbench.widgets import DataPanel, Study


def test_data_that_is_handed_in_keeps_its_groups(tmp_path):
    data = replace(wb.load("weather"), groups=np.arange(10) // 2)
    study = Study([data], {"LP": wb.baselines.LabelPowerset()}, tmp_path, folds=2, n_jobs=1)
    study.run()
    results = study.wait()
    np.testing.assert_array_equal(study.datasets["weather"].data.groups, data.groups)
    again = Study(store=tmp_path)
    assert "Add 'weather' again" in again.notice and again.results.table().equals(results.table())


def test_the_data_panel_shows_and_overrules_the_roles_of_columns(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "code,day,y\n" + "".join(f"{i},0{i + 1}/02/2024,{i % 2}\n" for i in range(8))
    )
    panel = DataPanel(Study([], {}, None))
    panel.file.path.value = str(path)
    panel.file.read.click()
    panel.job.wait()
    panel.file.roles["ids"].value, panel.file.marks["day_first"].value = ("code",), False
    panel.file.add.click()
    panel.job.wait()
    assert panel.study.datasets["a"].options == {"day_first": False, "ids": ["code"], "labels": ["y"]}
    assert "Dates: day" in panel.facts.value and "Identifiers: code" in panel.facts.value
