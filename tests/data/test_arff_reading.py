import bz2
import gzip
import json
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import workbench as wb
from workbench.data import list_columns, opening
from workbench.data.arff import header as arff_header
from workbench.data.arff import reader as arff_reader
from workbench.data.arff import rows as arff_rows
from workbench.data.dataset import dense
from workbench.data.schema import Schema

EXPECTED = json.loads((Path(__file__).parent / "arff_cases" / "expected.json").read_text(encoding="utf-8"))
ATTRIBUTES = (
    "@attribute water {0,1}\n@attribute prune {0,1}\n@attribute height numeric\n"
    "@attribute soil {clay,sand,loam}\n@data\n"
)
HEADER = "@relation 'garden: -C 2'\n" + ATTRIBUTES
XML = '<labels><label name="prune"/></labels>'


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "error" not in case])
def test_case_gives_its_expected_entry(name, cases):
    case, data = EXPECTED[name], wb.load(cases / name)
    columns = dict(zip(case["feature_names"], zip(*case["X"], strict=True), strict=True))
    strings = {key: list(cells) for key, cells in columns.items() if any(isinstance(c, str) for c in cells)}
    assert {key: list(cells) for key, cells in data.ids.items()} == strings
    assert data.feature_names == [key for key in columns if key not in strings]
    assert data.label_names == case["label_names"]
    np.testing.assert_array_equal(dense(data.X).T, np.array([columns[f] for f in data.feature_names], float))
    np.testing.assert_array_equal(data.Y, np.array(case["Y"], float))
    np.testing.assert_array_equal(data.weights, case.get("weights", 1))


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "error" in case])
def test_faulty_case_is_refused_in_words(name, cases):
    with pytest.raises(ValueError, match=name) as raised:
        wb.load(cases / name)
    message = str(raised.value).replace(str(cases / name), "")
    assert all(word in message for word in EXPECTED[name]["mentions"]), message


WORDS = [
    "1",
    "?",
    "'?'",
    "''",
    '"1"',
    "'a b'",
    "a'b",
    "'a\\'b'",
    "'a'b",
    "é",
    "a\u3000b",
    "1_0",
    "'%'",
    "'a",
    "\x7f",
]


@settings(max_examples=300)
@given(
    cells=st.lists(st.sampled_from(WORDS), min_size=2, max_size=2),
    separator=st.sampled_from([",", ",", " ", ", ", ",,", "\t", "\x0b"]),
    layout=st.sampled_from(["1~2~#~#", "{1~2~2 #~3 #}", "~1~'2'~#~#~", "{~3 #~2 #}", "{2 #~2 #}", "1~#~#"]),
    ending=st.sampled_from(["", "", ",{2}", " {2} % it's", "%}", "{2}{3}", "'"]),
)
def test_the_shortcut_for_ordinary_rows_agrees_with_the_tokens(cells, separator, layout, ending):
    line = (layout.replace("~", separator).replace("#", cells[0], 1).replace("#", cells[1]) + ending).strip()
    header = ["@attribute y {0,1}", "@attribute x real", "@attribute s string"]
    header += [r"@attribute n {1,'?','','a b','a\'b',é,'%',1_0}", "@data"]

    def outcome(shortcut):
        reader = arff_rows.RowReader(iter([*header, line]), Path("x.arff"))
        if not shortcut:
            reader._ordinary_row = lambda line: None
        try:
            (block,) = reader.blocks()
        except ValueError as error:
            return str(error)
        values = dense(block.values)
        return str((values[:, [0, 1, 3]], reader.texts(values[:, 2]), block.weights))

    assert outcome(shortcut=True) == outcome(shortcut=False)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,0,1_000,clay", "'1_000' in attribute 'height' is not a number"),
        ("1,0,1,clay,{-1}", "weight '-1'"),
        ("{0 1,2}", "sparse row must read"),
        ("{-1 sand}", "index -1"),
        ("{0 1,2 5", "sparse row must read"),
    ],
)
def test_a_faulty_row_is_named_by_its_line(write, row, message):
    with pytest.raises(ValueError, match=f"line 8: .*{message}"):
        wb.load(write("a.arff", HEADER + f"1,0,1,clay\n{row}\n"))


@pytest.mark.parametrize(
    ("content", "message"), [("", "no @data"), ("a,b\n1,2\n", "line 1"), (HEADER, "no examples")]
)
def test_a_file_without_examples_is_refused(write, content, message):
    with pytest.raises(ValueError, match=message):
        wb.load(write("a.arff", content))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(write, encoding, line_end):
    content = (HEADER + "1,0,2,sand\n").replace("height", "größe").replace("\n", line_end)
    data = wb.load(write("a.arff.bz2", bz2.compress(content.encode(encoding))))
    assert (data.feature_names, data.X.tolist(), data.name) == (["größe", "soil"], [[2, 1]], "a")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("padding", [0, 1])
def test_an_accent_that_comes_late_and_straddles_a_block(write, monkeypatch, encoding, padding):
    monkeypatch.setattr(opening, "MEGABYTE", 64)
    name = "x" * padding + "é" * 80
    content = "% filler\n" * 30 + HEADER.replace("height", name) + "1,0,2,sand\n"
    assert wb.load(write("a.arff", content, encoding)).feature_names[0] == name


def test_date_patterns(write):
    header = "@relation 'r: -C 1'\n@attribute y {0,1}\n"
    header += "@attribute t date \"dd MMM yyyy 'at' HH:mm:ss.SSSZ\"\n@data\n"
    assert wb.load(write("a.arff", header + "1,'01 Jan 1970 at 01:00:02.250+0100'\n")).X[0, 0] == 2250
    with pytest.raises(ValueError, match=r"line 5.*attribute 't' is not a date"):
        wb.load(write("a.arff", header + "1,tomorrow\n"))


def test_labels_come_from_the_argument_then_the_xml_then_the_count(write):
    path = write("Garden-train.arff", HEADER + "1,0,1,sand\n")
    assert wb.load(path).label_names == ["water", "prune"]
    write("garden.xml", XML)
    assert wb.load(path).label_names == ["prune"]
    write("Garden-train.xml", XML.replace("prune", "height"))
    assert wb.load(path).label_names == ["height"]
    assert wb.load(path, labels=1).label_names == wb.load(path, labels="water").label_names == ["water"]
    assert wb.load(path.with_name("garden.arff"), "train").name == "Garden-train"


def test_without_labels_the_error_says_how_to_name_them(write):
    path = write("a.arff", "@relation r\n" + ATTRIBUTES + "1,0,1,sand\n")
    with pytest.raises(ValueError, match=r"labels=.*a\.xml.*-C 3"):
        wb.load(path)
    with pytest.raises(ValueError, match="Did you mean 'water'"):
        wb.load(path, labels=["Watr"])


def test_labels_that_meka_moved_to_the_front(write):
    header = HEADER.replace("-C 2", "-C -2").replace("water", "water-").replace("prune", "prune-")
    assert wb.load(write("a.arff", header + "1,0,1,sand\n")).label_names == ["water-", "prune-"]


def test_label_values_are_never_guessed(write):
    with pytest.raises(ValueError, match=r"'water'.*not clear"):
        wb.load(write("a.arff", HEADER.replace("water {0,1}", "water {dry,wet}") + "dry,0,1,sand\n"))
    with pytest.raises(ValueError, match=r"line 8.*'height' has the value 2"):
        wb.load(write("a.arff", HEADER + "1,0,1,sand\n1,0,2,sand\n"), labels=3)


def test_dense_and_sparse_rows_mix_across_blocks(write, monkeypatch):
    monkeypatch.setattr(arff_rows, "_BLOCK_CELLS", 20)
    data = wb.load(write("a.arff", HEADER + "1,0,2,sand\n" * 5 + "{3 loam,2 0,1 1}\n" * 5))
    assert isinstance(data.X, sparse.csr_array) and data.X.has_canonical_format and data.X.nnz == 15
    assert data.X.toarray().tolist() == [[2, 1]] * 5 + [[0, 2]] * 5
    assert data.Y.tolist() == [[1, 0]] * 5 + [[0, 1]] * 5


def test_sparse_data_is_never_made_dense(write):
    attributes = "".join(f"@attribute a{i} numeric\n" for i in range(3000))
    path = write("a.arff", f"@relation 'r: -C 1'\n{attributes}@data\n" + "{0 1,2999 5}\n" * 3000)
    tracemalloc.start()
    data = wb.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.X.shape == (3000, 2999) and peak < 3000 * 3000


def test_a_test_file_is_aligned_by_name(write):
    train = wb.load(write("a.arff", HEADER + "1,0,1,sand\n"))
    header = "@relation r\n@attribute soil {peat,loam,clay}\n@attribute height numeric\n"
    labels = "@attribute prune {1,0}\n@attribute water {0,1}\n"
    for rows in "peat,0,1,0\nloam,7,0,?\n", "{}\n{0 loam,1 7,2 0,3 ?}\n":
        test = wb.load(write("b.arff", f"{header}{labels}@data\n{rows}"), like=train)
        assert (test.feature_names, test.label_names) == (train.feature_names, train.label_names)
        assert test.categories == [None, ("clay", "sand", "loam", "peat")]
        assert dense(test.X).tolist() == [[0, 3], [7, 2]]
        np.testing.assert_array_equal(test.Y, [[0, 1], [np.nan, 0]])
    unlabelled = wb.load(write("c.arff", header + "@data\nclay,1\n"), like=train)
    assert unlabelled.Y.shape == (1, 2) and np.isnan(unlabelled.Y).all()
    with pytest.raises(ValueError, match=r"d\.arff.*missing: 'height'"):
        wb.load(write("d.arff", header.replace("height", "width") + "@data\nclay,1\n"), like=train)


def test_a_test_file_for_a_model_that_was_fitted_on_arrays(write):
    schema = Schema(["x0", "x1"], [None, None], ["y0", "y1"], named=False)
    test = wb.load(write("a.arff", HEADER + "1,0,5,sand\n"), like=schema)
    assert (test.X.tolist(), test.Y.tolist()) == ([[5, 1]], [[1, 0]])


def test_columns_are_listed_before_labels_are_chosen(write):
    columns = list_columns(write("a.arff", HEADER.replace("-C 2", "-C 1")))
    assert list(columns.index) == ["water", "prune", "height", "soil"]
    assert list(columns.binary) == [True, True, False, False] and list(columns.label) == [1, 0, 0, 0]


def test_a_compressed_bomb_is_refused_before_it_is_parsed(write):
    path = write("a.arff.gz", gzip.compress(b"0" * 10**7) * 1000)
    with pytest.raises(ValueError, match="more than 500 times its size"):
        wb.load(path)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (opening, "MAX_BYTES"),
        (opening, "MAX_LINE"),
        (arff_header, "MAX_ATTRIBUTES"),
        (arff_reader, "MAX_LABEL_CELLS"),
    ],
)
def test_limits(write, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(ValueError, match="at most"):
        wb.load(write("a.arff", HEADER + "1,0,1,sand\n" * 2))


@pytest.mark.parametrize("content", [b"plain", gzip.compress(HEADER.encode(), mtime=0)[:-20]])
def test_a_damaged_archive_is_named(write, content):
    with pytest.raises(ValueError, match=re.escape("a.arff.gz: cannot unpack")):
        wb.load(write("a.arff.gz", content))


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ('<!DOCTYPE l [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><l><label name="&b;"/></l>', "entities"),
        ("<labels><label name='a'>", "well-formed"),
        ("<project/>", "must list each label"),
    ],
)
def test_a_faulty_label_file_is_refused(write, xml, message):
    write("a.xml", xml)
    with pytest.raises(ValueError, match=rf"a\.xml.*{message}"):
        wb.load(write("a.arff", HEADER + "1,0,1,sand\n"))
