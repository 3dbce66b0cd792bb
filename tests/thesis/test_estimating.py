from typing import ClassVar

import pytest

from workbench import thesis
from workbench.cli import main
from workbench.thesis.estimating import Part, duration


class Clock:
    """Stands in for the stopwatch: each probe takes two seconds."""

    cpu = 2.0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


class Probed(thesis.Reproduction):
    name = title = "probed"
    setups: ClassVar = {"full": {"datasets": ("weather", "scene"), "folds": 900}, "laptop": {"folds": 15}}

    def parts(self):
        for name in self.dataset_names():
            yield Part("fitting", lambda name=name: self.load(name), self.setup["folds"])
        yield Part("fitting", list, self.setup["folds"])
        yield Part("drawing", list, 1)


@pytest.fixture(autouse=True)
def without_datasets_or_time(monkeypatch):
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    monkeypatch.setattr("workbench.thesis.estimating.Stopwatch", Clock)


def test_an_estimate_adds_up_the_probes_of_its_set_up_and_fetches_nothing():
    study = Probed("full", n_jobs=2)
    text = str(study.estimate())
    assert "| fitting | 60 minutes |\n| drawing | 2 seconds |" in text
    assert "at best 30 minutes on 2 workers" in text and text.endswith("scene.")
    assert "roughly 62 seconds on one core." in str(Probed("laptop").estimate())
    assert study.dataset_names() == ["weather", "scene"]


def test_a_part_that_needs_an_absent_dataset_gives_no_figure(monkeypatch):
    monkeypatch.setattr(Probed, "parts", lambda self: [Part("fitting", lambda: self.load("birds"), 1)])
    assert str(Probed().estimate()) == "Not timed, since they must be fetched first (`--download`): birds."


def test_durations_take_a_fitting_unit():
    assert list(map(duration, [0, 89, 90, 7200, 4e5])) == [
        *("1 second", "89 seconds", "2 minutes", "2 hours", "5 days")
    ]


@pytest.mark.parametrize("kind", thesis.STUDIES.values())
def test_showing_a_study_runs_no_probe(kind, monkeypatch):
    monkeypatch.setattr(kind, "parts", None)
    assert kind.title in repr(kind("full")) and thesis.scale_picker(kind).options


def test_the_command_plans_without_running_and_refuses_unknown_names(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(thesis.STUDIES, "probed", Probed)
    assert main(["reproduce", "probed", "--scale", "full", "--plan"]) == 0
    assert "roughly 60 minutes" in capsys.readouterr().out and not any(tmp_path.iterdir())
    assert main(["reproduce", "table-9"]) == 1
    assert "label-binning" in capsys.readouterr().err
