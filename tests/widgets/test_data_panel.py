import ast
import gzip
import re
from datetime import UTC, datetime
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.neighbors import KNeighborsClassifier

import workbench as wb
from workbench.widgets import DataPanel, ResultsPanel, RunPanel, Study, parts
from workbench.widgets.state.forms.draft import Draft, likely_labels
from workbench.widgets.state.wording import in_panel_words

KNN = {"kNN": KNeighborsClassifier(1)}


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    monkeypatch.setattr(parts, "picture", lambda *_: "")
    monkeypatch.setattr("workbench.widgets.panels.data._figure", lambda *_: "")


def ward(seed, patients=range(8)):
    rng, patient = np.random.default_rng(seed), np.repeat(patients, 3)
    columns = {"dose": rng.random(len(patient)).round(3), "bed": patient, "zip": patient % 3 + 100}
    return pd.DataFrame(columns | {name: rng.integers(2, size=len(patient)) for name in "ab"})


class Clerk:
    """Works the file form, and waits for it after each step."""

    def __init__(self, study):
        self.study, self.panel = study, DataPanel(study)
        self.form = self.panel.file
        self.panel.origin.value = "Your file"

    def set(self, control, value):
        control.value = value
        self.form.job.wait()

    def open(self, path):
        self.form.file.text.value = str(path)
        self.form.read.click()
        self.form.job.wait()

    def upload(self, entry, name, content):
        file = {"name": name, "type": "", "size": 0, "content": content, "last_modified": datetime.now(UTC)}
        self.set(entry.upload, (file,))

    def row(self, column):
        return next(row for row in self.form.columns.rows if row.column == column)

    def shown(self):
        return {row.column: (row.role.value, row.type.value) for row in self.form.columns.rows if row.column}

    def add(self):
        self.form.add.click()
        self.panel.job.wait()
        return unescape(self.panel.message.value)

    @property
    def remarks(self):
        return unescape(self.form.remarks.value)


@pytest.fixture
def clerk():
    return Clerk(Study([], KNN, folds=2, n_jobs=1))


def test_columns_show_on_opening_and_are_changed_in_place(clerk):
    ward(0).to_csv("ward.csv")
    clerk.open("ward.csv")
    columns = wb.load("ward.csv", labels=-2).columns.replace({"id": "identifier"})
    assert clerk.shown() == {name: (row.role, row.type) for name, row in columns.iterrows()}
    clerk.set(clerk.row("zip").type, "category")
    clerk.set(clerk.row("bed").role, "identifier")
    clerk.set(clerk.row("index").role, "feature")
    clerk.set(clerk.row("a").role, "feature")
    assert list(clerk.shown()) == list(columns.index) and clerk.add() == ""
    data = clerk.study.datasets["ward"].data
    assert (data.feature_names, data.label_names) == (["index", "dose", "zip", "a"], ["b"])
    assert data.categories[2] == ("100", "101", "102")

    clerk.panel.chosen.children[0].children[1].click()
    clerk.form.job.wait()
    assert clerk.shown()["zip"] == ("feature", "category")
    clerk.set(clerk.row("zip").type, "detect")
    with pytest.raises(ValueError, match="changes to ward are not saved"):
        clerk.study.run()
    assert clerk.add() == "" and list(clerk.study.datasets) == ["ward"]
    assert clerk.study.datasets["ward"].data.categories[2] is None
    clerk.panel.chosen.children[0].children[1].click()
    clerk.study.remove_dataset("ward")
    assert clerk.form.draft is None


def test_a_fault_names_its_line_and_the_control_that_mends_it(clerk):
    rows = [f"{','.join(['0.5'] * 16)},{'<5' if i == 3 else i + 0.5},{i % 2}\n" for i in range(8)]
    Path("t.csv").write_text(
        f"A title\n\n{','.join('cdefghijklmnopqr')},level,y\n{''.join(rows)}Total{',' * 17}\n"
    )
    clerk.open("t.csv")
    assert ">t.csv, line 7: '<5' in column 'level'" in clerk.remarks and "set its Type" in clerk.remarks
    assert "t.csv was not added" in clerk.add() and not clerk.study.datasets
    clerk.set(clerk.row("level").type, "category")  # on the second page, which has been turned to
    assert "wb-error" not in clerk.remarks and "line 12: left out this row of totals" in clerk.remarks
    clerk.set(clerk.form.labels, ())
    assert "Give the Role label" in clerk.add()
    clerk.set(clerk.form.columns.search, "Y")
    clerk.set(clerk.row("y").role, "label")
    assert list(clerk.shown()) == ["y"] and clerk.add() == ""
    clerk.open("absent.arff")
    assert "no such file" in clerk.panel.message.value and clerk.form.draft is None


def test_no_message_of_the_readers_names_an_argument():
    messages = []
    for folder in ("data/tables", "data/arff", "data/matrix_files", "interop/published"):
        for path in (Path(wb.__file__).parent / folder).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Call) and re.search("Error$|fault$", ast.unparse(node.func)):
                    for text in node.args:
                        pieces = getattr(text, "values", [text])
                        messages.append(
                            "".join(p.value if type(p) is ast.Constant else "'x'" for p in pieces)
                        )
    argument = re.compile(r"[a-z_]{4,}=")
    naming = [m for m in messages if argument.search(m) and not re.search("<label name|labels= names the", m)]
    assert len(naming) > 10 and list(filter(argument.search, map(in_panel_words, naming))) == []


def test_every_format_opens(tmp_path):
    frame = ward(0)
    frame.to_parquet("w.parquet")
    frame.to_csv("w.tsv.gz", sep="\t", index=False)
    wb.load(frame, labels=-2).to_arff("w.arff")
    savemat("w.mat", {"X": frame.to_numpy()[:, :3], "Y": frame.to_numpy()[:, 3:]})
    lines = (f"{','.join(map(str, np.flatnonzero(r[3:])))} 1:{r[0]} 3:{r[2]}\n" for r in frame.to_numpy())
    Path("w.svm.gz").write_bytes(gzip.compress("".join(lines).encode()))
    for name in ("w.parquet", "w.tsv.gz", "w.arff", "w.mat", "w.svm.gz"):
        draft = Draft.of({"source": str(tmp_path / name)}).read()
        np.testing.assert_array_equal(draft.source.data.Y, frame[["a", "b"]], err_msg=name)


def test_sheets_matrices_and_files_of_labels_have_controls(clerk):
    with pd.ExcelWriter("w.xlsx") as book:
        for seed in range(2):
            ward(seed).to_excel(book, sheet_name=f"S{seed}", index=False)
    savemat("m.mat", {"p": np.eye(5), "q": np.eye(5)[:, :2], "r": np.eye(5)[:, :3]})
    for name, complaint, options in (
        ("w.xlsx", "“Sheet”", {"sheet": "S1"}),
        ("m.mat", "“Matrix of labels”", {"features": "p", "labels": "r"}),
    ):
        clerk.open(name)
        assert complaint in clerk.remarks and clerk.form.reading.selected_index == 0
        for key, value in options.items():
            clerk.set(clerk.form.options[key], value)
        assert clerk.add() == ""
    clerk.upload(clerk.form.file, "x.csv", ward(2).iloc[:, :3].to_csv(index=False).encode())
    clerk.upload(clerk.form.label_file, "y.csv", ward(2).iloc[:, 3:].to_csv(index=False).encode())
    clerk.set(clerk.form.test.text, "w.xlsx")
    assert "“Labels of the test file”" in clerk.remarks
    clerk.set(clerk.form.test.text, "")
    assert clerk.add() == ""
    labels = [source.data.Y for source in clerk.study.datasets.values()]
    for own, expected in zip(
        labels, [ward(1).iloc[:, 3:], np.eye(5)[:, :3], ward(2).iloc[:, 3:]], strict=True
    ):
        np.testing.assert_array_equal(own, expected)


def test_a_file_replaces_its_earlier_copy_and_keeps_its_options_to_itself(clerk):
    for seed in range(2):
        clerk.upload(clerk.form.file, "t.csv", ward(seed).to_csv(index=False).encode())
        clerk.set(clerk.form.options["decimal"], ".")
        clerk.add()
    assert clerk.study.datasets["t"].data.X[:, 0].tolist() == ward(1)["dose"].tolist()
    arff = "@relation r\n@attribute note string\n@attribute x real\n@attribute a {0,1}\n@data\n'so hot',1,1\n"
    clerk.upload(clerk.form.file, "u.arff", arff.encode())
    clerk.set(clerk.row("note").role, "feature")
    assert clerk.shown()["note"] == ("feature", "text")
    assert (clerk.add(), list(clerk.study.datasets)) == ("", ["t", "u"])


@pytest.mark.parametrize(
    ("binary", "labels"),
    [("x F z A B", "A B"), ("A B x F", "A B"), ("x tags F", "tags"), ("tags A B", "A B"), ("A B", "")],
)
def test_labels_are_guessed(binary, labels):
    assert likely_labels(pd.Series({name: name.isupper() for name in binary.split()})) == labels.split()


@pytest.mark.slow
def test_groups_stay_whole_and_reach_no_learner(clerk):
    ward(0).to_csv("ward.csv", index=False)
    clerk.open("ward.csv")
    clerk.set(clerk.row("zip").role, "group")
    clerk.set(clerk.row("bed").role, "group")
    assert (clerk.shown()["zip"][0], clerk.add()) == ("identifier", "")
    clerk.study.run()
    direct = wb.compare(KNN, [wb.load("ward.csv", labels=-2, ids=["bed", "zip"])], 2, groups="bed")
    assert [f.test_rows.tolist() for f in clerk.study.wait().folds()] == [
        f.test_rows.tolist() for f in direct.folds()
    ]
    assert clerk.study.results.table().equals(direct.table()) and not Study().is_outdated
    ward(0).assign(bed=np.arange(24) % 8).to_csv("ward.csv", index=False)
    assert Study().changed_datasets() == ["ward"]


@pytest.mark.slow
def test_a_test_file_is_checked_used_and_watched(clerk):
    ward(0).to_csv("ward-train.csv", index=False)
    ward(1).to_csv("later.csv", index=False)
    clerk.open("ward-train.csv")
    clerk.set(clerk.form.test.text, "ward-train.csv")
    assert "holds all 24 rows of its test set" in clerk.remarks and "split=" not in clerk.remarks
    clerk.set(clerk.form.test.text, "later.csv")
    assert (
        clerk.add() == "" and "× 1 fold, with the given split of ward" in RunPanel(clerk.study).status.value
    )
    clerk.study.run()
    train, test = ward(0).to_numpy(), ward(1).to_numpy()
    wrong = KNeighborsClassifier(1).fit(train[:, :3], train[:, 3:]).predict(test[:, :3]) != test[:, 3:]
    assert clerk.study.wait().table().loc["ward", "kNN"] == pytest.approx(wrong.mean())
    assert not Study().is_outdated
    ward(2).to_csv("later.csv", index=False)
    for study in (clerk.study, Study()):
        assert "from before ward changed" in ResultsPanel(study).status.value


def test_a_standard_split_takes_the_place_of_the_whole_dataset():
    panel = DataPanel(Study(["tickets"], KNN))
    panel.catalogue.name.value, panel.catalogue.split.value = "tickets", True
    panel.catalogue.add.click()
    panel.job.wait()
    Path("s.toml").write_text('datasets = "tickets"\nlearners = ["br"]\nfolds = "predefined"')
    for study in (panel.study, Study("s.toml"), Study(panel.study.save("again.toml"))):
        ((name, source),) = study.datasets.items()
        assert name == "tickets" and source.data.n_examples == 2000
        np.testing.assert_array_equal(source.test.Y, wb.load("tickets", "test").Y)
