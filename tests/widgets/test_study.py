import json
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import workbench as wb
from workbench.common.cancelling import raise_if_cancelled
from workbench.common.files import bundled
from workbench.widgets import Study
from workbench.widgets.state.export import KINDS, export
from workbench.widgets.state.job import Job
from workbench.widgets.state.learners import presets
from workbench.widgets.state.questions import Question
from workbench.widgets.state.script import code_of
from workbench.widgets.state.sources import offline_suite
from workbench.widgets.state.user_files import Uploads


def numbers(results):
    return results.scores.drop(
        columns=["fit_time", "predict_time", "fit_cpu_time", "predict_cpu_time", "model_bytes"]
    )


def test_the_script_gives_the_same_numbers(finished, capsys):
    namespace = {}
    exec(finished.script().replace("results.plot_ranks", "# "), namespace)
    pd.testing.assert_frame_equal(numbers(namespace["results"]), numbers(finished.results), check_exact=True)
    assert finished.results.friedman().verdict() in capsys.readouterr().out


def test_data_that_was_handed_in_gives_the_numbers_of_compare(finished):
    name = "<i>$weather$</i>"
    direct = wb.compare(finished.learners, {name: wb.load("weather")}, 3, random_state=5, progress=False)
    pd.testing.assert_frame_equal(numbers(direct), numbers(finished.results.select(name)), check_exact=True)


def test_the_script_follows_the_results_and_not_later_clicks(finished, store):
    study = Study(store=store)
    assert not study.is_outdated
    study.configure(folds=4, measure="micro_f1")
    assert study.is_outdated
    assert "folds=3" in study.script() and "'micro_f1'" in study.script()


def test_a_new_kernel_takes_up_the_last_run_even_after_other_use_of_the_store(finished, store):
    wb.compare({"BR": DummyClassifier()}, {"synthetic-marginal": "weather"}, 2, store=store, progress=False)
    study = Study(store=store)
    pd.testing.assert_frame_equal(study.results.scores, finished.results.scores)
    assert study.script() == finished.script()
    assert (repr(study.learners), study.random_state) == (repr(finished.learners), 5)
    study.run()
    pd.testing.assert_frame_equal(study.wait().scores, finished.results.scores)  # the same times: no refit
    assert study.notice.startswith(f"Reused {len(finished.results.folds())} folds")


def test_version_1_of_a_saved_study_opens(tmp_path):
    study = Study(store=shutil.copytree(Path(__file__).parent / "study-v1", tmp_path / "old"))
    assert (list(study.datasets), study.folds, study.notice) == (["weather"], 2, "")
    assert study.learners["boosted"].early_stopping == wb.EarlyStopping(patience=5)
    assert study.results.progress == (2, 2)


@pytest.mark.parametrize("change", [{"version": 2}, {"study": "folds = ="}, {"folds": 3}])
def test_a_damaged_study_is_reported_and_the_workbench_still_opens(store, change):
    path = store / "last-run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    study = Study(["weather"], store=store)
    assert "last-run.json cannot be read" in study.notice
    assert study.results is None


@pytest.mark.slow
def test_cancel_stops_a_fit_and_keeps_what_has_finished():
    class Endless(DummyClassifier):
        def fit(self, X, y):
            time.sleep(600)

    learners = {"quick": DummyClassifier(), "broken": KNeighborsClassifier(99), "endless": Endless()}
    study, partly = Study(["weather"], learners, folds=2, n_jobs=1), threading.Event()
    study.observe(lambda change: change.new.progress == (4, 6) and partly.set(), "results")
    study.run()
    assert partly.wait(120) and study.job.busy
    with pytest.raises(ValueError, match="A run is going on"):
        study.run()
    panel = wb.widgets.RunPanel(study)
    assert "4 of 6" in panel.status.value and panel.start.disabled
    panel.cancel.click()
    assert len(study.wait().folds()) == 2
    assert "Stopped after 4 of 6" in panel.status.value and not panel.start.disabled
    assert "broken failed on weather" in panel.notes.value
    assert Study().results.progress == (4, 6)
    ranking = wb.widgets.ResultsPanel(study)
    assert "has no results" in ranking.status.value and "wb-best" not in ranking.table.body.value
    with pytest.raises(ValueError, match="Weka needs every fold"):
        export(study, "ARFF", "out")


def test_a_refused_run_keeps_the_earlier_results(store):
    study = Study(store=store, folds=50)
    before = study.results
    study.run()
    with pytest.raises(ValueError, match="50"):
        study.wait()
    assert study.results is before and "folds=3" in study.script()


def test_names_never_overwrite_each_other():
    study = Study(["weather"], {"a": wb.SeCo(), "b": wb.SeCo()})
    assert study.add_dataset("weather") == "weather"
    assert study.add_dataset(wb.load("weather").subset(range(9))) == "weather 2"
    assert study.add_learner("a", wb.Boomer()) == "a 2"
    assert study.add_learner("b", wb.Boomer(), replacing="a") == "b 2"
    assert list(study.learners) == ["b 2", "b", "a 2"]
    with pytest.raises(ValueError, match="not blank"):
        study.add_learner(" ", wb.SeCo())
    with pytest.raises(ValueError, match="folds must be a whole number from 2"):
        study.configure(folds=1)


def test_any_estimator_is_written_as_code_that_makes_it_again():
    own = [
        make_pipeline(StandardScaler(), KNeighborsClassifier(3)),
        wb.Tuned(wb.Boomer(early_stopping=wb.EarlyStopping(7)), {"l2": [0.5, 1.0], "n_rules": range(5, 9)}),
    ]
    for estimator in [*own, *(preset.make() for preset in presets().values())]:
        imports, namespace = set(), {"wb": wb}
        code = code_of(estimator, imports)
        exec("\n".join(imports), namespace)
        assert repr(eval(code, namespace)) == repr(estimator)


def test_every_export_is_written_and_replaces_nothing(finished, tmp_path, unpainted, monkeypatch):
    monkeypatch.setattr(wb.measures, "MAIN", wb.measures.MAIN[:1])  # the report has figures for each
    (tmp_path / "scores.tex").write_text("mine")
    study = Study.of(finished.results.select(finished.results.datasets[1:]))
    study.control, study.question = "BR", Question("wilcoxon", "micro_f1", 0.05)
    paths = {path.name: path for kind in KINDS for path in export(study, kind, tmp_path)}
    assert {
        "report.html",
        "ranks.pdf",
        "wilcoxon.pdf",
        "tradeoff.png",
        "dependence-i-weather-i.pdf",
        "study.py",
    } <= paths.keys()
    assert (tmp_path / "scores.tex").read_text() == "mine"
    assert r"\&" in paths["scores-2.tex"].read_text() and "Holm" in paths["scores-2.tex"].read_text()
    folds = pd.read_csv(paths["folds.csv"])
    assert "'=list" in set(folds["learner"])
    np.testing.assert_allclose(folds["hamming_loss"], study.results.scores["hamming_loss"])
    back = wb.interop.read_experimenter(paths["results.arff"])
    np.testing.assert_allclose(back.table("micro_f1"), study.results.table("micro_f1"))


@pytest.mark.parametrize("order", [["arff xml"], ["arff", "xml"], ["xml", "arff"]])
def test_an_xml_finds_its_arff_in_any_order(tmp_path, order):
    files = {kind: (bundled("datasets") / f"weather.{kind}").read_bytes() for kind in ("arff", "xml")}
    files["arff"] = files["arff"].replace(b"-C 4", b"")
    uploads, path = Uploads(tmp_path), None
    for kinds in order:
        try:
            path = uploads.receive({f"folder/w.{kind}": files[kind] for kind in kinds.split()})
        except ValueError as error:
            assert kinds == "xml" and "Now upload the ARFF" in str(error)
    assert path.parent.parent == tmp_path / "uploads"
    assert wb.load(path).n_labels == 4


def test_the_offline_suite_is_large_enough_for_a_significant_result():
    table = pd.DataFrame([[1, 2, 3]] * len(offline_suite()), list(offline_suite()), list("abc"))
    assert wb.friedman(table, True).nemenyi()["significant"].any()


def test_a_job_reports_any_failure_and_can_be_cancelled():
    job, started = Job(), threading.Event()
    job.start(lambda: {}["key"])
    job.wait()
    assert "Unexpected KeyError" in job.error and not job.busy

    def endless():
        started.set()
        while True:
            raise_if_cancelled()
            time.sleep(0.01)

    job.start(endless)
    started.wait()
    job.cancel()
    job.wait()
    assert (job.error, job.busy) == ("", False)


def test_the_state_imports_no_widget():
    for path in Path(wb.widgets.state.__file__).parent.rglob("*.py"):
        assert "ipywidgets" not in path.read_text("utf-8")
