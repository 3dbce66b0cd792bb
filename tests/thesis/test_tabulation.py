import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb
from workbench.data.splits.folds import split
from workbench.experiments.store import Store
from workbench.thesis.procedures.decision_lists import describe_fit
from workbench.thesis.procedures.timing import timed_run
from workbench.thesis.tabulation import key_of, tabulate


def logged(log, value):
    with open(log, "a") as file:
        file.write(f"{value} ")
    return pd.DataFrame({"inverse": [1 / value, float("nan")], "text": ["¬a ← ∅", "1"]})


def run(folder, *values):
    jobs = {value: partial(logged, folder / "log", value) for value in values}
    return tabulate(jobs, Store(folder, create=True), None, None, False)


def test_a_failed_run_resumes_and_stored_tables_are_exact(tmp_path):
    with pytest.raises(ZeroDivisionError):
        run(tmp_path, 3, 0, 7)
    tables = run(tmp_path, 7, 3)
    assert (tmp_path / "log").read_text() == "3 0 7 "
    assert list(tables) == [7, 3]
    pd.testing.assert_frame_equal(tables[3], logged(tmp_path / "other", 3), check_exact=True)


@pytest.mark.parametrize(
    "content", ["", "[]", '{"format": "workbench-thesis-table", "version": 2, "columns": {}}']
)
def test_a_damaged_table_is_computed_again(tmp_path, content):
    run(tmp_path, 3)
    next((tmp_path / "tables").iterdir()).write_text(content)
    assert run(tmp_path, 3)[3].inverse[0] == 1 / 3
    assert (tmp_path / "log").read_text() == "3 3 "


def test_version_1_stays_readable(tmp_path):
    (tmp_path / "tables").mkdir()
    shutil.copy(Path(__file__).with_name("table-v1.json"), tmp_path / "tables" / "key.json")
    assert Store(tmp_path, create=True).read_table("key").to_dict("list") == {"fit_time": [0.25]}


def test_a_key_changes_with_all_that_affects_the_result():
    data = wb.load("weather")
    first, second = split(data, 2)

    def keys():
        return [
            key_of(partial(timed_run, *arguments, **options))
            for arguments, options in [
                ((wb.Boomer(), data, first), {}),
                ((wb.Boomer(), data, second), {}),
                ((wb.Boomer(l2=2), data, first), {}),
                ((wb.Boomer(), data.subset(range(9, -1, -1)), first), {}),
                ((wb.Boomer(), data, first), {"threaded": True}),
                ((wb.SeCo("precision", heads=wb.Heads(lift=wb.KlnLift(0.1))), data, first), {}),
                ((wb.SeCo("precision", heads=wb.Heads(lift=wb.KlnLift(0.2))), data, first), {}),
            ]
        ]

    assert keys() == keys() and len(set(keys())) == 7


@pytest.mark.slow
@pytest.mark.exhaustive
def test_workers_and_a_cluster_give_the_same_tables(loopback_client):
    data = wb.load("weather")
    jobs = {name: partial(describe_fit, wb.SeCo(name), data, data) for name in ("precision", "recall")}

    def tables(n_jobs=None, client=None):
        return pd.concat(tabulate(jobs, None, n_jobs, client, False)).drop(columns="seconds")

    with loopback_client(1) as client:
        pd.testing.assert_frame_equal(tables(client=client), tables())
    pd.testing.assert_frame_equal(tables(n_jobs=2), tables())
