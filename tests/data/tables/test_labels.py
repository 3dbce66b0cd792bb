from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import workbench as wb
from workbench.data.schema import as_dataset

NAN = np.nan


def load(*columns, **options):
    frame = pd.DataFrame({"h": 0.5, **dict(zip("abc", columns, strict=False))})
    return wb.load(frame, labels=-len(columns), **options)


@settings(max_examples=60, derandomize=True)
@given(
    rows=st.lists(st.sets(st.sampled_from(["feed", "cut back", "Sci-Fi", "it's", "C++"])), max_size=5),
    written=st.sampled_from(
        [
            list,
            repr,
            "|".join,
            "; ".join,
            "、".join,
            lambda tags: repr(tuple(tags)),
            lambda tags: repr(set(tags)),
            lambda tags: repr(np.array(tags)),
            lambda tags: str(np.array(tags)),
            lambda tags: repr(list(np.array(tags))),
            lambda tags: repr(dict.fromkeys(tags, 1) | {"weed": 0}),
            lambda tags: repr([{"id": 7, "name": tag} for tag in tags]),
            lambda tags: "[" + ", ".join(tags) + "]",
            lambda tags: "{" + ",".join(f'"{tag}"' if " " in tag else tag for tag in tags) + "}",
            lambda tags: "".join(f"<{tag}>" for tag in tags),
        ]
    ),
)
def test_any_kind_of_list_gives_its_tags(rows, written):
    rows = [{"feed", "cut back"}, *rows]
    data = load([written(sorted(tags)) for tags in rows])
    assert [set(np.array(data.label_names)[row == 1]) for row in data.Y] == rows


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["haze wood", "wood", "haze", "haze road wood", "road wood"], ["haze", "road", "wood"]),
        (["3 12", "7"], ["3", "7", "12"]),
        (["6,22", "27", "1", "0"], ["0", "1", "6", "22", "27"]),
        (["[0, 1]", "[1]"], ["0", "1"]),
        (["Drama|War", "(no genres listed)", "War"], ["(no genres listed)", "Drama", "War"]),
        (["Food, Drink|Art", "Art"], ["Art", "Food, Drink"]),
        (["Leaf, Small;Root", "Leaf;Root", "Leaf, Small"], ["Leaf", "Leaf, Small", "Root"]),
        *(
            (
                ["dry", "cut back", *map(joint.join, combinations(["dry", "hot", "cut back"], 2))],
                ["cut back", "dry", "hot"],
            )
            for joint in (" and ", " & ", " - ", "::", ";#")
        ),
        (["Sport (golf, chess), Art", "Art"], ["Art", "Sport (golf, chess)"]),
        (["['dry', 'hot']", "[None]"], ["dry", "hot"]),
        (["tensor([1., 0., 1.])", "tensor([0., 1., 1.])"], ["a_0", "a_1", "a_2"]),
        (["yes,no,yes", "no,no,None"], ["a_0", "a_1", "a_2"]),
        (["#dry #hot", "#dry"], ["dry", "hot"]),
        (["red loam", "fine sand", "CI/CD"], ["CI/CD", "fine sand", "red loam"]),
    ],
)
def test_what_separates_tags(cells, names):
    assert load(cells).label_names == names


@pytest.mark.parametrize(
    "cells",
    [
        ["[1 0 1]", "[0 0 1]"],
        ["[1. 0. 1.]", "[0. 0. 1.]"],
        ["101", "001"],
        ["1;-1;1", "-1;-1;1"],
        [[1, 0, 1], [0, 0, 1]],
    ],
)
def test_vectors(cells):
    data = load(cells)
    assert data.Y.tolist() == [[1, 0, 1], [0, 0, 1]] and data.label_names == ["a_0", "a_1", "a_2"]


def test_vectors_that_name_their_labels():
    data = load(["feed-1;cut-0;weed-0", "feed-0;cut-1;weed-0"])
    assert data.Y.tolist() == [[1, 0, 0], [0, 1, 0]] and data.label_names == ["feed", "cut", "weed"]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([1, -1], ["-1", "+1"], [[1, 0], [0, 1]]),
        ([b"1", b"0"], ["b'0'", "b'1'"], [[1, 0], [0, 1]]),
        (["x", ""], [None, "✓"], [[1, 0], [0, 1]]),
        (["X", "x"], ["?", "x"], [[1, NAN], [1, 1]]),
        ([1, NAN], [NAN, 1], [[1, 0], [0, 1]]),
        (["a", ""], ["", "b"], [[1, 0], [0, 1]]),
        (["By mail", ""], ["", "By phone"], [[1, 0], [0, 1]]),
        ([1, NAN], [0, 1], [[1, 0], [NAN, 1]]),
        (["feed", "cut"], ["cut", None], [[1, 1], [1, 0]]),
    ],
)
def test_labels_in_columns(a, b, expected):
    assert_array_equal(load(a, b).Y, expected)


def test_a_third_tag_need_not_also_be_a_first():
    data = load(["a", "b", "a"], ["b", "c", ""], ["c", "d", ""])
    assert data.Y.tolist() == [[1, 1, 1, 0], [0, 1, 1, 1], [1, 0, 0, 0]]


def test_fit_reads_a_table_of_labels_as_load_does():
    assert as_dataset([[1], [2]], pd.DataFrame({"a": ["yes", "no"], "b": ["", "x"]})).Y.tolist() == [
        [1, 0],
        [0, 1],
    ]
    assert as_dataset([[1], [2]], pd.DataFrame({"a": [1, -1]})).Y.tolist() == [[1], [0]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ([[1.5, 2.5, 3.5]], "is a number, and each such number would become a label"),
        ([[3, 7, 3]], "is a number"),
        ([[f"T{n}" for n in range(30)]], "30 labels, most of them for a single row"),
        ([["[1, 0, 1]", "[0, 1]", "[0, 0, 1]"]], r"row 1: '\[0, 1\]' in column 'a' is not a vector of 3"),
        ([["[0, 2, 0]", "[1, 0, 1]"]], "is not a vector"),
        ([["[0.2, 0.8]", "[0.6, 0.4]"]], "is not a vector"),
        ([["a;b", "a,b", "a"]], "tag_separator=';'"),
        ([["['dry', 'hot']", "['dry', 'ho"]], "is not a whole list"),
        ([["[('dry', 1), ('hot', 0)]", "[('dry', 1)]"]], "is not a whole list"),
        ([["dry:0.9,hot:0.2", "dry:0.4"]], "tags with scores"),
        ([["c, d, e", "c, d and e", "c and d", "c and e"]], "tag_separator"),
        *(([cells], "a date or a quantity") for cells in (["2024-01-05", "2024-02-01"], ["$5", "$12"])),
        ([["a;b,c", "b", "c"]], "tag_separator"),
        ([["{'a': 80, 'b': 0}"]], "does not say which tags are relevant"),
        ([["on", "off"], ["off", "on"]], "'on' in column 'a' is not 0/1"),
        ([[1, 0], [-1, 1]], "both 0 and -1"),
        ([["good", "bad"], ["good", "good"]], "'good' in column 'a' is not 0/1"),
    ],
)
def test_what_is_no_label_matrix_is_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        load(*columns)


def test_a_test_file_finds_the_tags_as_in_training():
    train = load(["Food, Drink|1", "1|0"])
    test = pd.DataFrame({"A": ["Food, Drink", "1", "0"], "h": 0.5})
    assert wb.load(test, like=train).Y.tolist() == [[0, 0, 1], [0, 1, 0], [1, 0, 0]]
    assert np.isnan(wb.load(test.assign(A="todo"), like=train).Y).all()


@pytest.mark.parametrize(
    "labels",
    [
        "feed,water\n1,0\n0,1\n1,1\n",
        "tags\nfeed\nwater\nfeed|water\n",
        "bed,feed,water\nc,1,1\na,1,0\nb,0,1\nd,0,0\n",
        "id,feed,water\nc,1,1\na,1,0\nb,0,1\n",
        "bed,tag\nc,water\na,feed\nb,water\nc,feed\n",
    ],
)
def test_labels_in_a_second_file(write, labels):
    write("labels.csv", labels)
    options = {"ids": "bed"} if "bed," not in labels else {}
    data = wb.load(write("a.csv", "bed,h\na,1\nb,2\nc,3\n"), labels="labels.csv", **options)
    assert (data.feature_names, data.label_names) == (["h"], ["feed", "water"])
    assert data.Y.tolist() == [[1, 0], [0, 1], [1, 1]]


def test_a_second_file_that_does_not_fit(write):
    path = write("a.csv", "id,h\n1,1.5\n2,2.5\n")
    with pytest.raises(ValueError, match="1 row of labels for 2 examples"):
        wb.load(path, labels=write("b.csv", "feed,water\n1,0\n"))
    with pytest.raises(ValueError, match="line 2: '1' in column 'id' is repeated"):
        wb.load(path, labels=write("b.csv", "id,feed,water\n1,1,0\n1,0,1\n"))
    with pytest.warns(UserWarning, match="no row for 1 example"):
        data = wb.load(path, labels=write("b.csv", "id,feed,water\n2,1,0\n"))
    assert_array_equal(data.Y, [[NAN, NAN], [1, 0]])


def test_a_label_that_is_never_irrelevant_is_pointed_out():
    with pytest.warns(UserWarning, match="no row says that 'a' is irrelevant"):
        load([1, None] * 10, [1, 0] * 10)


def test_a_second_table_that_may_be_sorted_otherwise_is_not_matched_by_position():
    table = pd.DataFrame({"file_id": ["a1.jpg", "b2.jpg"], "h": [1.5, 2.5]})
    labels = pd.DataFrame({"image_id": ["b2", "a1"], "feed": [1, 0], "water": [0, 1]})
    with pytest.raises(ValueError, match="values of 'image_id' are not those of 'file_id'"):
        wb.load(table, labels=labels)
    with pytest.raises(ValueError, match="same index in different orders"):
        wb.load(table, labels=labels.iloc[::-1, 1:])
