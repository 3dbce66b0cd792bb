from dataclasses import replace

import arff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import workbench as wb
from workbench.data import read_arff_table, write_arff_table
from workbench.data.arff.label_file import read_xml

AWKWARD = [
    "?",
    "",
    " ",
    "a b",
    "'",
    '"',
    "\\",
    "\\n",
    "%",
    "{",
    "}",
    ",",
    "\n",
    "\r",
    "\x001",
    "<&>",
    ": -C 1",
    "@data",
]
words = st.text(max_size=6) | st.lists(st.sampled_from(AWKWARD), max_size=3).map("".join)


@st.composite
def datasets(draw):
    def column(cells):
        return draw(st.lists(cells, min_size=n, max_size=n))

    n, n_labels, n_ids = draw(st.integers(1, 4)), draw(st.integers(1, 3)), draw(st.integers(0, 1))
    values = st.none() | st.lists(words, min_size=1, max_size=4, unique=True).map(tuple)
    categories = draw(st.lists(values, min_size=1, max_size=4))
    size = n_labels + n_ids + len(categories)
    names = draw(st.lists(words, min_size=size, max_size=size, unique=True))
    X = [column(st.floats() if c is None else st.sampled_from([*range(len(c)), np.nan])) for c in categories]
    return wb.Dataset(
        X=np.array(X, dtype=float).T,
        Y=np.array([column(st.sampled_from([0, 1, np.nan])) for _ in range(n_labels)]).T,
        feature_names=names[n_labels + n_ids :],
        label_names=names[:n_labels],
        categories=categories,
        weights=np.array(column(st.just(1.0) | st.floats(0, allow_infinity=False))),
        name=draw(words),
        ids={name: np.array(column(st.none() | words), object) for name in names[n_labels:][:n_ids]},
    )


@pytest.mark.filterwarnings("ignore:.*XML cannot hold")
@settings(max_examples=150)
@given(data=datasets(), as_sparse=st.booleans(), held_sparse=st.booleans(), xml=st.booleans())
def test_any_dataset_survives_the_round_trip(
    tmp_path_factory, assert_same, data, as_sparse, held_sparse, xml
):
    path = tmp_path_factory.mktemp("arff") / "round-trip.arff"
    (replace(data, X=sparse.csr_array(data.X)) if held_sparse else data).to_arff(path, as_sparse, xml)
    loaded = wb.load(path)
    assert_same(loaded, data)
    assert sparse.issparse(loaded.X) == as_sparse
    if not as_sparse and not held_sparse:
        assert np.array_equal(np.signbit(loaded.X[data.X == 0]), np.signbit(data.X[data.X == 0]))


@pytest.mark.parametrize("as_sparse", [False, True])
def test_the_file_has_the_form_that_meka_and_mulan_need(tmp_path, as_sparse):
    data = replace(wb.load("weather"), name="my: weather")
    data.to_arff(tmp_path / "w.arff", sparse=as_sparse)
    file = arff.loads((tmp_path / "w.arff").read_text())
    assert file["relation"] == "my_ weather: -C 4"
    assert file["attributes"][:4] == [(name, ["0", "1"]) for name in data.label_names]
    assert file["data"][0] == ["0", "1", "1", "0", "sunny", 85, 85, "FALSE"]
    assert read_xml(tmp_path / "w.xml").names == data.label_names
    assert 'xmlns="http://mulan.sourceforge.net/labels"' in (tmp_path / "w.xml").read_text()


@pytest.mark.parametrize("name", ["w.arff.gz", "w.arff.bz2"])
def test_compressed_files(tmp_path, assert_same, name):
    wb.load("weather").to_arff(tmp_path / name)
    assert not (tmp_path / name).read_bytes().startswith(b"@")
    assert_same(wb.load(tmp_path / name), wb.load("weather"))


def test_a_failed_write_loses_nothing(tmp_path, write):
    data, path = wb.load("weather"), write("w.arff", "precious")
    with pytest.raises(ValueError, match="'outlook': it has no value number 5"):
        replace(data, X=data.X + 5).to_arff(path)
    with pytest.raises(ValueError, match="two attributes named 'play'"):
        replace(data, feature_names=["play", "a", "b", "c"]).to_arff(path)
    with pytest.raises(ValueError, match="must end in"):
        data.to_arff(tmp_path / "w.csv")
    other = write("w.xml", "<project/>")
    with pytest.raises(ValueError, match=r"w\.xml exists"):
        data.to_arff(path)
    assert (path.read_text(), other.read_text()) == ("precious", "<project/>")
    assert sorted(tmp_path.iterdir()) == [path, other]


def test_without_xml_a_label_file_that_still_holds_is_kept(tmp_path):
    data = wb.load("weather")
    data.to_arff(tmp_path / "w.arff")
    data.to_arff(tmp_path / "w.arff", xml=False)
    assert read_xml(tmp_path / "w.xml").names == data.label_names


def test_only_the_xml_that_came_with_the_replaced_file_is_replaced(tmp_path):
    data, path, xml = wb.load("weather"), tmp_path / "w.arff", tmp_path / "w.xml"
    fewer = replace(data, Y=data.Y[:, :2], label_names=data.label_names[:2])
    data.to_arff(path)
    fewer.to_arff(path)
    assert read_xml(xml).names == wb.load(path).label_names == fewer.label_names
    xml.write_text(by_hand := xml.read_text() + "<!-- checked -->")
    fewer.to_arff(path)
    for name, with_xml in [("w.arff", True), ("w.arff", False), ("w.arff.gz", True), ("w-test.arff", False)]:
        with pytest.raises(FileExistsError, match=r"w\.xml"):
            data.to_arff(tmp_path / name, xml=with_xml)
    assert (xml.read_text(), wb.load(path).n_labels, len(list(tmp_path.iterdir()))) == (by_hand, 2, 2)


def test_a_table_survives_the_round_trip(tmp_path):
    table = pd.DataFrame(
        {
            "Key Scheme": pd.Categorical(["", "?", None], ["?", "unused", ""]),
            "note": pd.Series(["it's {1}", None, ""], dtype=object),
            "loss": [1e-300, np.nan, -np.inf],
        }
    )
    write_arff_table(table, tmp_path / "t.arff", relation="my results")
    loaded = read_arff_table(tmp_path / "t.arff")
    pd.testing.assert_frame_equal(loaded, table)
    assert loaded.attrs["relation"] == "my results"
