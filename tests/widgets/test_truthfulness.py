"""The panels say what is so, whatever has been changed, clicked or broken meanwhile."""

import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import workbench as wb
from workbench.widgets import ExportPanel, LearnersPanel, ResultsPanel, RunPanel, Study, saved_files
from workbench.widgets.forms.parameters import ParameterForm
from workbench.widgets.state.learners import BASE_LEARNERS, has_meka, name_of, presets
from workbench.widgets.state.user_files import Uploads

pytestmark = pytest.mark.usefixtures("unpainted")


def table(period):
    return "x,a,b\n" + "".join(f"{i % 5}.5,{int(i % period == 0)},{i % 2}\n" for i in range(20))


def arff(*labels):
    header = "".join(f"@attribute {name} {{0,1}}\n" for name in labels)
    return f"@relation r\n@attribute x numeric\n{header}@data\n1.5{',1' * len(labels)}\n".encode()


def xml(label):
    return f'<labels><label name="{label}"/></labels>'.encode()


def press(panel, button):
    button.click()
    panel.job.wait()


def add(panel, preset, **typed):
    panel.preset.value = preset
    for name, text in typed.items():
        panel.form.inputs[name].control.value = text
    panel.add.click()


@pytest.mark.slow
def test_results_of_a_file_that_has_changed_are_called_old_and_run_reads_it_again():
    Path("t.csv").write_text(table(10))
    study = Study([], {"most": DummyClassifier()}, folds=2, n_jobs=1)
    study.add_dataset("t.csv", labels=["a", "b"])
    study.run()
    before = study.wait().table().iloc[0, 0]
    assert not study.is_outdated and not Study().is_outdated and Study().n_jobs == 1
    Path("t.csv").write_text(table(3))
    for own in (study, Study()):
        assert "Ready" in RunPanel(own).status.value
        assert "from before t changed" in ResultsPanel(own).status.value
    study.run()
    fresh = wb.compare(study.learners, [wb.load("t.csv", labels=["a", "b"])], 2, progress=False)
    assert study.wait().table().iloc[0, 0] == fresh.table().iloc[0, 0] != before
    assert "Finished" in RunPanel(study).status.value


def test_a_name_follows_the_settings_unless_it_was_typed():
    assert [name_of(entry.make()) for entry in presets().values()] == list(presets())
    panel = LearnersPanel(Study([], {"BOOMER label-wise": wb.Boomer(), "mine": wb.Boomer(n_rules=5)}))
    for position in range(2):
        panel.chosen.children[position].children[1].click()
        panel.form.inputs["loss"].control.value = "example-wise"
        panel.add.click()
    add(panel, "BR", base="Naive Bayes")
    panel.add.click()
    assert "in the study already" in panel.message.value
    assert list(panel.study.learners) == ["BOOMER example-wise", "mine", "BR (base=Naive Bayes)"]


def test_an_open_edit_holds_up_run_and_ends_with_its_learner():
    panel = LearnersPanel(Study(["weather"], {"mine": wb.Boomer()}))
    panel.chosen.children[0].children[1].click()
    panel.form.inputs["n_rules"].control.value = "7"
    with pytest.raises(ValueError, match="changes to mine are not saved"):
        panel.study.run()
    panel.study.remove_learner("mine")
    assert (panel.add.description, panel.name.value) == ("Add learner", "")


def test_a_second_study_of_the_store_shows_the_run_and_can_cancel_it():
    class Endless(DummyClassifier):
        def fit(self, X, y):
            time.sleep(600)

    first = Study(["weather"], {"endless": Endless()}, folds=2)
    first.run()
    second = Study(["weather"], {"endless": Endless()}, folds=2)
    second.run()
    panel = RunPanel(second)
    assert "Running" in panel.status.value and not panel.cancel.disabled
    panel.cancel.click()
    first.job.wait()
    assert "Stopping" not in panel.status.value and not panel.start.disabled


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signal")
@pytest.mark.slow
def test_a_worker_that_is_told_to_end_is_no_failure_of_its_learner():
    class Ended(DummyClassifier):
        def fit(self, X, y):
            os.kill(os.getpid(), signal.SIGTERM)

    study = Study(["weather"], {"ended": Ended()}, folds=2, n_jobs=1)
    study.run()
    with pytest.raises(ValueError, match="stopped from outside"):
        study.wait()
    assert not list(study.store.rglob("*.failed.npz"))


def test_an_xml_of_any_name_finds_its_arff_after_other_uploads(tmp_path):
    uploads = Uploads(tmp_path)
    uploads.receive({"old.arff": arff("p", "q")})
    with pytest.raises(ValueError, match="Now upload the ARFF"):
        uploads.receive({"names.xml": xml("b")})
    assert wb.load(uploads.receive({"new.arff": arff("a", "b")})).label_names == ["b"]
    assert wb.load(uploads.receive({"other.xml": xml("a")})).label_names == ["a"]
    assert not list(uploads.receive({"next.arff": arff("c", "d")}).parent.glob("*.xml"))
    with pytest.raises(ValueError, match=r"names\.xml is not the label file of next\.arff"):
        uploads.receive({"next.arff": arff("c", "d"), "names.xml": xml("b")})


@pytest.mark.parametrize(
    ("preset", "typed", "complaint"),
    [
        ("RAkEL", {"k": "0"}, "k must be"),
        ("RAkEL disjoint", {"n_models": "4"}, "leave n_models unset"),
        ("MEKA BR(J48)", {"base": "J84"}, "There is no classifier"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_once(preset, typed, complaint):
    if "MEKA" in preset and not has_meka():
        pytest.skip("MEKA is not installed")
    panel = LearnersPanel(Study([], {}))
    add(panel, preset, **typed)
    assert complaint in panel.message.value and not panel.study.learners


@pytest.mark.parametrize("typed", ['["-k", "2"]', '"-k 2"', "-k 2"])
def test_options_of_meka_may_be_typed_as_their_help_shows_them(typed):
    form = ParameterForm(wb.interop.Meka("RAkEL"))
    form.inputs["options"].control.value = typed
    assert form.estimator()._method().options == ("-k", "2")


def test_every_base_learner_takes_empty_cells_and_is_saved():
    X = np.random.default_rng(0).random((20, 2))
    Y, X[::3, 0] = (X > 0.5).astype(int), np.nan
    learners = {name: wb.baselines.BinaryRelevance(base) for name, base in BASE_LEARNERS.items()}
    for learner in learners.values():
        assert learner.fit(X, Y).predict(X).shape == Y.shape
    assert repr(Study(Study(["weather"], learners).save("s.toml")).learners) == repr(learners)


def test_the_ranking_returns_to_all_datasets_after_a_look_at_the_folds(finished):
    panel = ResultsPanel(finished.results)
    panel.view.value = "Folds"
    panel.dataset.value = finished.results.datasets[1]
    panel.view.value = "Ranking"
    assert panel.dataset.label == "(all datasets)"


def test_results_from_before_a_learner_was_edited_are_called_old(store):
    panel = ResultsPanel(Study(store=store))
    assert panel.status.value == ""
    panel.study.add_learner("=list", wb.SeCo(n_rules=1), replacing="=list")
    assert "from before the study was changed" in panel.status.value


def test_rules_as_the_measure_leave_out_the_baseline_and_nothing_else(store, monkeypatch):
    monkeypatch.setattr(wb.measures, "MAIN", wb.measures.MAIN[:1])  # the overview has a panel for each
    study = Study(store=store, measure="n_rules")
    panel = ExportPanel(study)
    press(panel, panel.buttons["figures"])
    assert panel.message.value == "" and "for lack of values: BR" in panel.remark.value
    assert {"ranks.pdf", "tradeoff.pdf"} <= {path.name for path in panel.files.paths}
    exec(study.script().partition("random_state=5)\n")[2], {"results": study.results})
    for kind in (ResultsPanel, wb.widgets.SignificancePanel):
        view = kind(study)
        assert view.message.value == view.status.value == ""


@pytest.mark.slow
def test_what_an_export_leaves_out_is_said(finished):
    whole = finished.results.select(finished.results.datasets[:2])
    panel = ExportPanel(wb.Results(whole.folds()[:-1], {(f.dataset, f.learner): 3 for f in whole.folds()}))
    press(panel, panel.buttons["figures"])
    assert "ranks.pdf" in {path.name for path in panel.files.paths}
    assert "for lack of folds: BR" in panel.remark.value


def test_a_large_file_gets_its_link_on_request(monkeypatch):
    monkeypatch.setattr(saved_files, "UNASKED_BYTES", 5)
    monkeypatch.setattr(saved_files, "MOST_BYTES", 50)
    paths = [Path(name) for name in ("huge", "large", "small")]
    for path, size in zip(paths, (60, 30, 3), strict=True):
        path.write_bytes(b"x" * size)
    files = ExportPanel(Study([], {}, None)).files
    files.show(paths)
    assert re.findall('download="(.*?)"', files.links.value) == ["small"]
    files.more.click()
    assert re.findall('download="(.*?)"', files.links.value) == ["large", "small"]
    assert "Too large for a link: huge." in files.links.value
