import io
import re

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.cli import main


@pytest.fixture(autouse=True)
def in_a_folder_with_the_weather_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for split in ("train", "test"):
        wb.load("weather", split=split).to_arff(f"{split}.arff")


def test_fit_then_predict_a_file_whose_labels_are_unknown(capsys):
    assert main(["fit", "train.arff", "--set", "n_rules=20", "loss=example-wise", "damping=false"]) == 0
    assert "... and 15 more\nWrote 20 rules" in capsys.readouterr().out
    model = wb.Boomer("example-wise", n_rules=20, damping=False, random_state=0).fit(wb.load("train.arff"))
    test = wb.load("test.arff")
    assert np.isnan(test.Y).all()

    assert main(["predict", "model.json", "test.arff"]) == 0
    printed = capsys.readouterr()
    assert not printed.err
    table = pd.read_csv(io.StringIO(printed.out))
    assert list(table) == test.label_names
    np.testing.assert_array_equal(table, model.predict(test))

    assert main(["predict", "model.json", "test.arff", "-o", "out.arff"]) == 0
    np.testing.assert_array_equal(wb.load("out.arff").Y, model.predict(test))
    assert main(["predict", "model.json", "test.arff", "-o", "out.csv", "--probabilities"]) == 0
    np.testing.assert_allclose(pd.read_csv("out.csv"), model.predict_proba(test))


def test_predictions_leave_another_datasets_xml_alone(tmp_path):
    (tmp_path / "out.xml").write_text(text := '<labels><label name="a"/><label name="b"/></labels>')
    main(["fit", "train.arff", "--learner", "seco"])
    for _ in range(2):
        assert main(["predict", "model.json", "test.arff", "-o", "out.arff", "--force"]) == 0
    assert (tmp_path / "out.xml").read_text() == text
    assert wb.load("out.arff").label_names == wb.load("train.arff").label_names


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_rules_are_printed_in_any_encoding_and_identifiers_in_utf_8(tmp_path, monkeypatch, encoding):
    (tmp_path / "in.csv").write_text("id,x,y\n" + "Łódź,1,1\nb,2,0\n" * 9, encoding="utf-8")
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
    assert main(["fit", "in.csv", "--labels", "y", "--ids", "id", "--learner", "seco"]) == 0
    assert " <- x " in stream.buffer.getvalue().decode(encoding)
    assert main(["predict", "model.json", "in.csv"]) == 0
    assert "Łódź,1".encode() in stream.buffer.getvalue()


def test_decisions_are_shown_and_overruled_and_predict_needs_only_what_the_rules_use(capsys):
    x = np.arange(60) % 7
    table = pd.DataFrame({"ticket_no": [f"{i:04}" for i in range(60)], "zip": 5, "x": x, "y": x > 3})
    table.to_csv("mine.csv", index=False)
    assert main(["fit", "mine.csv", "--labels", "y", "--nominal", "zip", "--learner", "seco"]) == 0
    assert re.search(r"Numbers: +x\s+Categories: +zip\s+Identifiers: +ticket_no", capsys.readouterr().err)
    table[["x", "ticket_no"]].to_csv("new.csv", index=False)
    assert main(["predict", "model.json", "new.csv"]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype={"ticket_no": str, "y": bool})
    assert printed.equals(table[["ticket_no", "y"]])


def test_groups_reach_fit_and_compare(monkeypatch):
    frame = wb.load("weather").to_frame().assign(ward=np.arange(10) // 2)
    frame.iloc[:, ::-1].to_csv("mine.csv", index=False)
    reading = ["mine.csv", "--labels", *frame.columns[4:8], "--groups", "ward"]
    seen, learn = [], wb.SeCo._learn
    monkeypatch.setattr(
        wb.SeCo, "_learn", lambda model, data, *rest: (seen.append(data), learn(model, data, *rest))
    )
    assert main(["fit", *reading, "--learner", "seco"]) == 0
    assert main(["compare", *reading, "--learners", "seco", "--folds", "2", "--jobs", "1"]) == 0
    assert len(seen) == 6 + 3 and not any("ward" in data.feature_names for data in seen)
    assert all(set(np.unique(data.groups, return_counts=True)[1]) == {2} for data in seen)


def test_known_labels_are_scored(capsys):
    main(["fit", "train.arff", "--learner", "boomer"])
    main(["predict", "model.json", "train.arff"])
    assert "Hamming loss: 0.00%" in capsys.readouterr().err


def test_a_group_of_options_is_turned_on_by_naming_one():
    assert main(["fit", "train.arff", "--set", "early_stopping.patience=20"]) == 0
    assert wb.load_model("model.json").early_stopping == wb.EarlyStopping(patience=20)


def test_names_stay_text_in_a_spreadsheet(capsys):
    pd.DataFrame({"id": ["=1+1", "b"] * 4, "x": range(8), "=y": [0, 1] * 4}).to_csv("mine.csv", index=False)
    main(["fit", "mine.csv", "--labels", "=y", "--ids", "id"])
    capsys.readouterr()
    assert main(["predict", "model.json", "mine.csv"]) == 0
    assert capsys.readouterr().out.startswith("id,'=y\n'=1+1,")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "train.arff", "-o", "test.arff"], "exists"),
        (["fit", "train.arff", "-o", "train.arff", "--force"], "is an input"),
        (["fit", "train.arff", "-o", "train.xml", "--force"], "is an input"),
        (["fit", "train.arff", "-o", "test.arff/model.json"], "test.arff is not a folder"),
        (["predict", "model.json", "test.arff", "-o", "./test.arff", "--force"], "is an input"),
        (["convert", "train.arff", "test.arff", "--like", "test.arff", "--force"], "is an input"),
        (["fit", "train.arff", "--set", "rules=3"], "no parameter 'rules'"),
        (["fit", "train.arff", "--set", "n_rules=many"], "n_rules must be"),
        (["fit", "test.arff"], "missing"),
        (["fit", "train.arff", "--day-first"], "In the shell: --day-first"),
        (["predict", "train.arff", "test.arff"], "not a model file"),
    ],
)
def test_mistakes_are_one_line_and_write_nothing(capsys, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(arguments) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
