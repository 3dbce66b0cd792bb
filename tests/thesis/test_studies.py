import pytest

import workbench as wb
from workbench import thesis
from workbench.cli import main
from workbench.thesis.procedures import weather
from workbench.thesis.study import ON_REQUEST


def test_datasets_that_are_not_at_hand_are_named_and_left_out(monkeypatch):
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    study = thesis.Datasets("full")
    assert all(name in study.not_run()[0] for name in ON_REQUEST)
    assert len(study.dataset_names()) == 21
    assert len(thesis.Datasets("full", download=True).dataset_names()) == 29
    with pytest.raises(ValueError, match=r"no dataset to run on.*mediamill"):
        thesis.Datasets(datasets=["mediamill"]).table_3_1()


def test_bad_settings_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="smoke, laptop, full"):
        thesis.Benchmarks("huge")
    with pytest.raises(ValueError, match="no setting 'fold'"):
        thesis.Benchmarks(fold=3)
    monkeypatch.setenv("WORKBENCH_SCALE", "huge")
    with pytest.raises(ValueError, match="WORKBENCH_SCALE"):
        thesis.scale_picker(thesis.Benchmarks)


def test_the_learners_are_the_published_ones():
    yeast = wb.load("yeast")
    tuned = thesis.Benchmarks("full").learners(yeast)["ex.w. multi"]
    assert len(tuned.candidates()) == 3 * 6 * 200 and tuned.method == "bbc"
    for model in (tuned.estimator, thesis.Dependence("full").learners(yeast)["BOOMER ex.w."]):
        assert (model.search, model.damping, model.instance_sampling) == ("exact", False, "with-replacement")


def test_the_walk_through_is_that_of_the_slides():
    states = ["".join(row) for row in weather.walk_through().to_numpy()]
    assert states == ["????", "????", "????", "?1??", "?1?1", "11?1", "1101"]


def test_the_lattices_are_those_of_the_slides_but_for_one_misprint():
    gaps = thesis.Slides().table_lattices().to_frame().gap
    assert gaps.index[gaps.abs() > 0.0051].tolist() == [
        ("dontplay, eaticecream, drinktea", "rule-independent")
    ]


def test_the_command_writes_every_exhibit_and_resumes(tmp_path, capsys):
    command = ["reproduce", "synthetic", "--scale", "smoke", "--jobs", "1"]
    assert main(command) == 0
    stored = {path: path.stat().st_mtime_ns for path in tmp_path.glob("thesis-runs/*/tables/*.json")}
    study = thesis.Synthetic("smoke")
    assert str(study.verdicts()) in capsys.readouterr().out
    assert len(stored) == 12 and all(path.stat().st_mtime_ns == time for path, time in stored.items())
    assert {claim.holds for claim in study.claims()} == {None}
    written = {path.name for path in (tmp_path / "results" / "synthetic-smoke").iterdir()}
    assert written >= {"figure-6-1.png", "figure-6-2.pdf", "verdicts.md", "against-published.txt"}
    assert main(command) == 1 and "--force" in capsys.readouterr().err
