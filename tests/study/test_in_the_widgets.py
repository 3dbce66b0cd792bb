import shutil
import sys
from pathlib import Path

import pytest

import workbench as wb
from workbench.widgets import LearnersPanel, RunPanel, Study
from workbench.widgets.state.export import export

STUDY = """
n_jobs = 1
groups = "patient"
folds = { call = "sklearn.model_selection:GroupKFold", n_splits = 2 }
random_state = 3
learners.mine = { learner = "mine:Cut", at = 0.5 }
learners.lp = "lp"
datasets = [{ source = "ward.csv", labels = ["a", "b"] }]
output.title = "Kept"
"""


def test_opening_and_saving_import_nothing_and_lose_nothing(paper, numbers):
    panel = RunPanel(Study([], {}, None))
    panel.path.value = str(paper.write(STUDY))
    panel.open.click()
    panel.opening.wait()
    study = panel.study
    assert (list(study.learners), list(study.datasets), study.random_state) == (["mine", "lp"], ["ward"], 3)
    assert panel.settings["folds"].disabled and not panel.message.value
    assert "mine:Cut" in LearnersPanel(study).chosen.children[0].children[0].value
    panel.save.click()
    script = study.script()
    assert not paper.count("import") and "mine" not in sys.modules
    saved, expected = paper.folder / "study-2.toml", numbers(wb.run_study(panel.path.value).results)
    assert 'source = "ward.csv"' in saved.read_text() and "Kept" in saved.read_text()
    assert numbers(wb.run_study(saved).results) == expected
    exec(script, namespace := {})
    assert numbers(namespace["results"]) == expected


@pytest.mark.slow
def test_run_imports_and_a_new_kernel_does_not(paper, numbers):
    Path("runs").mkdir()
    Path("runs/study.toml").write_text("# mine")
    study = Study(paper.write(STUDY), store="runs", n_jobs=1)
    study.run()
    expected = numbers(wb.run_study(paper.folder / "study.toml").results)
    assert numbers(study.wait()) == expected and Path("runs/study.toml").read_text() == "# mine"
    imports, again = paper.count("import"), Study(store="runs")
    assert numbers(again.results) == expected and not again.is_outdated and not again.notice
    assert [path.name for path in export(again, "LaTeX", "out")] == ["scores.tex", "study.toml"]
    assert [path.name for path in export(again, "CSV", "out")] == ["scores.csv", "folds.csv"]
    assert paper.count("import") == imports
    assert numbers(wb.run_study("out/study.toml").results) == expected


@pytest.mark.parametrize(
    "text",
    [
        'learners.a = { learner = "br", base = "mine:Cut" }\ndatasets = ["weather"]',
        'learners.a = { learner="tuned", estimator="br", grid.base=["mine:Cut"] }\ndatasets = "weather"',
        'learners = ["br"]\ndatasets.a = { call = "mine:arrays", n = 9 }',
    ],
)
def test_no_corner_of_a_study_imports_when_it_is_opened(paper, monkeypatch, text):
    monkeypatch.syspath_prepend(paper.folder)
    assert Study(paper.write(text), store=None).learners
    assert not paper.count("import")


def test_the_script_of_an_opened_study_draws_the_same_candidates(paper):
    tuned = '{ learner = "tuned", estimator = "boomer", n_candidates = 2, grid.l2.uniform = [1, 3] }'
    study = Study(paper.write(f'datasets = "weather"\nlearners.a = {tuned}'), store=None)
    exec(study.script().partition("results =")[0], namespace := {})
    assert namespace["learners"]["a"].candidates() == study.learners["a"].candidates()


def test_the_folder_of_a_run_opens(paper, monkeypatch, numbers):
    monkeypatch.setattr("workbench.study.outputs.Output.files", lambda *_: [])
    expected, imports = numbers(wb.run_study(paper.write(STUDY), "out").results), paper.count("import")
    study = Study(store="out")
    assert numbers(study.results) == expected and not study.is_outdated and paper.count("import") == imports


def test_version_1_runs_and_is_saved_as_a_study_file(paper, numbers):
    old = shutil.copytree(Path(__file__).parents[1] / "widgets/study-v1", Path("old"))
    study = Study(store=old)
    assert not study.is_outdated
    results = [wb.run_study(path).results for path in (old / "study.json", study.save("new.toml"))]
    expected = wb.compare({"boosted": study.learners["boosted"]}, "weather", 2)
    assert numbers(results[0]) == numbers(results[1]) == numbers(expected)
