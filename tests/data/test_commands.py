import argparse

import pytest
from scipy import sparse

import workbench as wb
from workbench.cli import convert, datasets


def run(command, *words):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    return command.run(parser.parse_args(map(str, words)))


def test_datasets_lists_what_is_at_hand(capsys, monkeypatch):
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    assert run(datasets) == 0
    rows = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines() if line}
    assert rows["yeast"] == ["2,417", "103", "14", "biology", "yes", "at", "hand"]
    assert rows["emotions"][-3:] == ["download", "0.4", "MB"]


def test_datasets_describes_and_credits(capsys):
    run(datasets, "yeast", "weather")
    output = capsys.readouterr().out
    assert "4.24" in output and "Elisseeff" in output


@pytest.mark.parametrize("labels", [["-2"], ["a", "b"], ["a,b"]])
def test_convert(write, tmp_path, assert_same, labels):
    source = write("in.csv", "h;soil;a;b\n1,5;red clay;yes;no\n0;sand;no;yes\n")
    assert run(convert, source, tmp_path / "out.arff", "--sparse", "--labels", *labels) == 0
    converted = wb.load(tmp_path / "out.arff")
    assert_same(converted, wb.load(source, labels=-2))
    assert sparse.issparse(converted.X) and (tmp_path / "out.xml").exists()


def test_convert_gives_a_test_file_the_training_header(write, tmp_path):
    run(convert, "weather", tmp_path / "train.arff")
    source = write("new.csv", "windy,outlook,humidity,temperature\ntrue,rainy,91,71\n")
    run(convert, source, tmp_path / "test.arff", "--like", tmp_path / "train.arff")
    train, test = ((tmp_path / name).read_text().splitlines() for name in ("train.arff", "test.arff"))
    assert test[1:-1] == train[1:-10] and test[-1] == "?,?,?,?,rainy,71,91,TRUE"


def test_convert_keeps_an_xml_that_was_written_by_hand(write, tmp_path):
    xml = write("out.xml", text := '<labels><label name="a"/><label name="b"/></labels>')
    with pytest.raises(ValueError, match=r"out\.xml exists"):
        run(convert, "weather", tmp_path / "out.arff")
    assert not (tmp_path / "out.arff").exists()
    run(convert, write("in.csv", "h,a,b\n1,1,0\n2,0,1\n"), tmp_path / "out.arff", "--labels", "-2", "--force")
    with pytest.raises(ValueError, match=r"out\.xml is an input"):
        run(convert, tmp_path / "out.arff", tmp_path / "out.arff.gz", "--labels", "a", "--force")
    assert xml.read_text() == text


def test_convert_replaces_a_file_only_when_told(write):
    output = write("out.arff", "precious")
    with pytest.raises(ValueError, match="--force"):
        run(convert, "weather", output)
    assert output.read_text() == "precious"
    run(convert, "weather", output, "--force")
    assert wb.load(output).n_examples == 10
