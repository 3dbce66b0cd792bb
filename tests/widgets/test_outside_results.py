from html import unescape
from pathlib import Path

import pytest

import workbench as wb
from workbench.widgets import ResultsPanel, RunPanel, SignificancePanel, Study, parts

RUNS = Path(__file__).parents[1] / "interop/samples/meka"


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    monkeypatch.setattr(parts, "picture", lambda *_: "")


def bring(panel, kind, path, **options):
    form = panel.outside
    form.kind.value, form.file.text.value = kind, str(path)
    for name, value in options.items():
        form.options[kind][name].value = value
    form.add.click()
    return unescape(panel.message.value)


@pytest.mark.slow
def test_a_papers_table_joins_the_ranks_but_not_the_count_of_folds(finished, store):
    study, own = Study(store=store), finished.results
    panel = RunPanel(study)
    rows = "".join(f"{name},{score}\n" for name, score in zip(own.datasets, (70, 80, 90), strict=True))
    Path("paper.csv").write_text(f"Dataset,Theirs\n{rows}")
    assert "set “Check the table” to Off" in bring(panel, "published", "paper.csv") and not study.is_outdated
    assert bring(panel, "published", "paper.csv", measure="hamming_accuracy") == ""
    assert "holds Theirs" in panel.notes.value and "Ready" in panel.status.value
    assert "in the study already" in bring(panel, "published", "paper.csv")
    study.run()
    expected = (own + wb.read_published("paper.csv", "hamming_accuracy")).friedman().verdict()
    assert study.wait().table()["Theirs"].tolist() == [0.3, 0.2, 0.1]
    for each in (study, Study(store=store)):
        assert expected in unescape(SignificancePanel(each).verdict.value)
        assert f"Finished: {len(own.folds())} folds." in RunPanel(each).status.value
    Path("paper.csv").unlink()
    again = Study(store=store)
    assert again.results.learners == own.learners and "paper.csv" in again.notice
    panel.outside.chosen.children[0].children[1].click()
    assert study.others == {} and study.is_outdated


@pytest.mark.slow
def test_mekas_folds_join_a_dataset_of_the_study():
    study = Study({"mine": RUNS / "garden.arff"}, {"LP": wb.baselines.LabelPowerset()}, folds=3, n_jobs=1)
    assert bring(RunPanel(study), "meka", RUNS / "br-cv", dataset="mine", learner="Theirs") == ""
    study.run()
    theirs = wb.interop.read_meka(RUNS / "br-cv").table().iloc[0, 0]
    assert study.wait().table().loc["mine", "Theirs"] == theirs
    ranking = ResultsPanel(study)
    assert f"{100 * theirs:.2f}" in ranking.table.body.value
    ranking.view.value = "Folds"
    assert "Theirs" in ranking.table.body.value and "wb-best" not in ranking.table.body.value
    assert "paired test would be wrong" in SignificancePanel(study).message.value
