from dataclasses import replace

import numpy as np

import workbench as wb
from workbench.widgets import Study


def test_data_that_is_handed_in_keeps_its_groups(tmp_path):
    data = replace(wb.load("weather"), groups=np.arange(10) // 2)
    study = Study([data], {"LP": wb.baselines.LabelPowerset()}, tmp_path, folds=2, n_jobs=1)
    study.run()
    results = study.wait()
    np.testing.assert_array_equal(study.datasets["weather"].data.groups, data.groups)
    again = Study(store=tmp_path)
    assert "Add 'weather' again" in again.notice and again.results.table().equals(results.table())
