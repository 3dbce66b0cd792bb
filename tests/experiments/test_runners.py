import subprocess
import sys
import threading
import time

import pandas as pd
import psutil
import pytest
from sklearn.ensemble import RandomForestClassifier

import workbench as wb
from workbench.experiments.comparison import FailedFoldsWarning


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_processes_give_the_same_numbers_on_one_thread_each(data, Probe, log, numbers, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    learners = {"probe": Probe(log.path, n_jobs=-1), "forest": RandomForestClassifier(3)}
    parallel = wb.compare(learners, data, 4, n_jobs=2)
    pids, threads, n_jobs = map(set, zip(*log.lines(), strict=True))
    assert (len(pids), threads, n_jobs) == (2, {"1"}, {"1"})
    assert all(map(has_ended, pids))
    pd.testing.assert_frame_equal(numbers(parallel), numbers(wb.compare(learners, data, 4)), check_exact=True)


def test_cancel_stops_a_running_fit_and_keeps_the_rest(data, Probe, log, tmp_path):
    cancel, returned = threading.Event(), []
    learner, options = Probe(log.path, "hang", after=2), {"cancel": cancel, "store": tmp_path / "store"}
    thread = threading.Thread(target=lambda: returned.append(wb.compare(learner, data, 5, **options)))
    thread.start()
    try:
        wait_until(lambda: len(log) == 3)
    finally:
        cancel.set()
    thread.join(60)
    assert has_ended(log.lines()[-1][0])
    assert returned[0].progress == wb.load_results(tmp_path / "store").progress == (2, 5)
    assert returned[0].failures.empty


@pytest.mark.slow
def test_a_crash_costs_only_its_fold(data, Probe, log):
    learners = {"crash": Probe(log.path, "crash once"), "sound": Probe()}
    with pytest.warns(FailedFoldsWarning, match="'crash' failed on 1 of 3"):
        results = wb.compare(learners, data, 3, cancel=threading.Event())
    assert len(results.folds()) == 5


SCRIPT = """
import os, sys, time
import workbench as wb
from sklearn.tree import DecisionTreeClassifier

class Logged(DecisionTreeClassifier):
    def fit(self, X, Y):
        with open(sys.argv[2], "a+") as log:
            log.seek(0)
            earlier = len(log.readlines())
            log.write(f"{os.getpid()}\\n")
        time.sleep(600 if earlier >= int(sys.argv[3]) else 0)
        return super().fit(X, Y)

results = wb.compare(Logged(), "weather", 7, store=sys.argv[1], n_jobs=int(sys.argv[4]), progress=False)
print(results.table().iloc[0, 0])
"""


@pytest.mark.slow
def test_a_killed_run_leaves_no_workers_and_two_processes_resume_it(tmp_path, log):
    def start(hang_after, n_jobs):
        command = [sys.executable, "-c", SCRIPT, tmp_path / "store", log.path, str(hang_after), str(n_jobs)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    with start(3, 2) as killed:
        try:
            wait_until(lambda: len(log) >= 5)
        finally:
            killed.kill()
    wait_until(lambda: all(has_ended(pid) for (pid,) in log.lines()))
    kept = {file: file.stat().st_mtime_ns for file in tmp_path.glob("store/folds/*.npz")}
    assert 3 <= len(kept) < 7
    losses = [float(process.communicate()[0]) for process in [start(99, 1), start(99, 1)]]
    assert losses == [wb.load_results(tmp_path / "store").table().iloc[0, 0]] * 2
    assert kept == {file: file.stat().st_mtime_ns for file in kept}


@pytest.mark.slow
def test_a_cluster_gives_the_same_numbers_although_a_worker_dies(data, Probe, log, numbers, loopback_client):
    forest, sent = RandomForestClassifier(3), []

    class Counted(dict):
        def __reduce__(self):
            sent.append(1)
            return dict, ()

    object.__setattr__(data, "ids", Counted())
    with loopback_client(2) as client:
        wb.compare(Probe(), data, 2, client=client)
        copies_for_two_folds, sent[:] = len(sent), []
        learners = {"probe": Probe(log.path, "crash once", after=3), "forest": forest}
        results = wb.compare(learners, data, 8, client=client)
        assert 0 < len(sent) == copies_for_two_folds
        cancel = threading.Event()
        cancelled = wb.compare(
            Probe(), data, 8, client=client, cancel=cancel, on_fold=lambda *_: cancel.set()
        )
    assert len(log) > 8, "the fold of the worker that died runs again"
    assert cancelled.progress == (1, 8)
    expected = wb.compare({"probe": Probe(), "forest": forest}, data, 8)
    pd.testing.assert_frame_equal(numbers(results), numbers(expected), check_exact=True)
