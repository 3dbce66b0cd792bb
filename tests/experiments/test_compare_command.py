import pytest

import workbench as wb
from workbench.cli import compare as command
from workbench.cli import main
from workbench.data import read_arff_table
from workbench.learners import registry

QUICK = ["--folds", "2", "--jobs", "1"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_main_job_on_a_small_dataset(tmp_path, capsys):
    assert main(["compare", "weather", *QUICK]) == 0
    printed = capsys.readouterr().out
    titles = ["BOOMER label-wise", "BOOMER example-wise", "SeCo", "BR", "LP", "CC", "RAkEL"]
    assert all(text in printed for text in [*titles, "±", "rules that SeCo learns from weather", "←"])
    assert read_arff_table("results/results.arff")["Key_Scheme"].tolist()[::2] == titles
    assert (tmp_path / "results/comparison.png").read_bytes().startswith(b"\x89PNG")
    assert "RAkEL" in (tmp_path / "results/report.html").read_text(encoding="utf-8")


def test_the_default_folder_keeps_an_earlier_run(tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/results.arff").write_text("earlier")
    assert main(["compare", "weather", "--learners", "seco", *QUICK]) == 0
    assert (tmp_path / "results/results.arff").read_text() == "earlier"
    assert len(read_arff_table("results-2/results.arff")) == 2


@pytest.mark.parametrize(("options", "status"), [([], 0), (["-o", "results"], 1)])
@pytest.mark.slow
def test_of_two_simultaneous_runs_neither_is_lost(tmp_path, monkeypatch, options, status):
    def overtaken(results):
        (tmp_path / "results").mkdir()
        (tmp_path / "results/report.html").write_text("theirs")

    monkeypatch.setattr(command, "print_tables", overtaken)
    assert main(["compare", "weather", "--learners", "lp", *QUICK, *options]) == status
    assert [path.read_text() for path in (tmp_path / "results").iterdir()] == ["theirs"]
    assert sorted(path.name for path in (tmp_path / "results-2").iterdir()) == sorted(command.OUTPUTS)


def test_a_named_folder_is_replaced_only_by_force_and_an_input_never(tmp_path, capsys, monkeypatch):
    wb.load("weather").to_arff("out/results.arff", xml=False)
    assert main(["compare", "weather", "-o", "out"]) == 1
    assert main(["compare", "out/results.arff", "-o", "out", "--force"]) == 1
    assert capsys.readouterr().err.count("results.arff") == 2 and wb.load("out/results.arff").n_labels == 4
    monkeypatch.setitem(registry.LEARNERS, "bad", registry.Entry("Bad", "", "Boomer", {"n_rules": -1}))
    main(["compare", "weather", "-o", "out", "--force", "--learners", "bad", *QUICK])
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"report.html", "study.toml"}


def test_the_files_are_written_although_printing_fails(tmp_path, monkeypatch):
    def closed_pipe(text):
        raise BrokenPipeError

    monkeypatch.setattr("sys.stdout.write", closed_pipe)
    assert main(["compare", "weather", "--learners", "seco", *QUICK]) == 1
    assert sorted(path.name for path in (tmp_path / "results").iterdir()) == sorted(command.OUTPUTS)


@pytest.mark.slow
def test_files_seeds_and_the_store(make_data, capsys):
    for seed in (0, 1):
        make_data(seed=seed).to_frame().to_csv(f"d{seed}.csv", index=False)
    options = [
        "--learners",
        "BR,rakel",
        "--labels",
        "y0",
        "y1",
        "y2",
        "--seed",
        "3",
        "--store",
        "s",
        "-o",
        "out",
    ]
    assert main(["compare", "d0.csv", "d1.csv", *QUICK, *options]) == 0
    assert "Friedman" in capsys.readouterr().out
    data = wb.load("d1.csv", labels=["y0", "y1", "y2"])
    expected = wb.compare(wb.baselines.RAkEL(random_state=None), data, 2, random_state=3)
    assert wb.load_results("s").table().loc["d1", "RAkEL"] == expected.table().iloc[0, 0]


def test_a_failure_sets_the_exit_status_and_the_rest_is_written(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(registry.LEARNERS, "bad", registry.Entry("Bad", "", "Boomer", {"n_rules": -1}))
    assert main(["compare", "weather", *QUICK, "--learners", "bad", "lp"]) == 1
    assert "'Bad' failed on 2 of 2 folds of 'weather'" in capsys.readouterr().err
    assert set(read_arff_table("results/results.arff")["Key_Scheme"]) == {"LP"}
    assert "failed on 2 of 2" in (tmp_path / "results/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--learners", "svm"], "no learner 'svm'"),
        (["--folds", "1"], "--folds must be"),
        (["absent.arff"], "absent.arff"),
        (["weather", "weather"], "given twice"),
        (["weather", "--folds", "15"], "10 examples, too few"),
    ],
)
def test_bad_arguments_get_one_sentence(arguments, message, capsys):
    assert main(["compare", *arguments]) == 1
    assert message in capsys.readouterr().err
