import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import workbench as wb
from workbench.data import list_columns

CLEAN = "height,soil,water,prune\n1.5,sand,1,0\n2000.25,clay,0,1\n-0.25,red loam,1,1\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "thousands": GERMAN.replace("2000", "2.000"),
    "quoted decimal commas": "".join('"' + row.replace(";", '","') + '"\n' for row in GERMAN.splitlines()),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "My garden, 2024\n\n" + GERMAN,
    "padded title": "My garden;;;\nSaved;Monday;;\n;;;\n" + GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "a line of spaces and tabs": CLEAN.replace("1,0\n", "1,0\n \t\n"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{row}\n" for row in CLEAN.splitlines()),
    "words": "height,soil,water,prune\n1.5,sand,Yes,FALSE\n2000.25,clay,no,TRUE\n−0.25,red loam,YES,true\n",
}


@pytest.mark.parametrize("labels", [["prune", "water"], -2])
@pytest.mark.parametrize("form", ["clean", *SAVED])
def test_files_as_spreadsheets_save_them(write, form, labels):
    data = wb.load(write("garden.csv", SAVED.get(form, CLEAN)), labels=labels)
    assert (data.feature_names, data.label_names) == (["height", "soil"], ["water", "prune"])
    assert data.categories == [None, ("clay", "red loam", "sand")]
    assert data.X.tolist() == [[1.5, 2], [2000.25, 0], [-0.25, 1]]
    assert data.Y.tolist() == [[1, 0], [0, 1], [1, 1]]
    assert data.name == "garden" and not data.ids


@given(
    values=st.lists(st.tuples(st.floats(allow_nan=False), st.floats(-9, 9), st.booleans()), min_size=1),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|."]),
)
def test_what_pandas_saves_is_read_back_exactly(tmp_path_factory, values, marks):
    frame, path = pd.DataFrame(values, columns=["a", "b", "y"]), tmp_path_factory.getbasetemp() / "t.csv"
    frame.to_csv(path, sep=marks[0], decimal=marks[1])
    data = wb.load(path, labels="y", decimal=marks[1])
    np.testing.assert_array_equal(np.c_[data.X, data.Y], frame.to_numpy(float))
    assert list(data.ids) == ["index"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "1,sand,1\n", "line 5: the row has 3 cells"),
        (CLEAN + "1,5,sand,1,0\n", "line 5: the row has 5 cells"),
        (CLEAN + "1,sand,2,2\n", "line 5: '2' in column 'water'"),
        (CLEAN + '1,"sand,1,0\n', "line 5: a quote is not closed"),
        (CLEAN.replace("1.5", "#DIV/0!"), "line 2: '#DIV/0!' in column 'height' is not a plain number"),
        ("h,a,b\n1 cm,0,1\n2 mm,1,0\n", "line 3: '2 mm' in column 'h' is not a plain number"),
        ("h,a,b\n01/02/2024,0,1\n", "line 2: '01/02/2024' in column 'h' may have its day or its month first"),
        ("h;a;b\n1,234;0;1\n7;1;0\n", "line 2: '1,234' in column 'h' may have a decimal mark"),
        ("h;a;b\n1.234;0;1\n7;1;0\n", "line 2: '1.234' in column 'h' may have a decimal mark"),
        ("Beds\n" + CLEAN.partition("\n")[2], "line 2: this row seems to hold values"),
        (CLEAN.replace("soil", "height"), "2 columns are named 'height'"),
        (CLEAN.partition("\n")[0], "no examples"),
        (CLEAN.replace(",", " "), "a single column.*separator="),
        ("\n\n", "empty"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(write, content, message):
    with pytest.raises(ValueError, match=f"a.csv.*{message}"):
        wb.load(write("a.csv", content), labels=-2)


def test_the_decimal_mark_comes_from_the_option_or_from_other_columns(write):
    path = write("a.csv", "h;y\n1,234;1\n")
    assert [wb.load(path, labels="y", decimal=mark).X[0, 0] for mark in ",."] == [1.234, 1234]
    assert wb.load(write("b.csv", "h;w;y\n1.234;0,5;1\n"), labels="y").X.tolist() == [[1234, 0.5]]
    with pytest.raises(ValueError, match=r"line 2: '0,5'.*decimal"):
        wb.load(write("c.csv", "h;y\n0,5;1\n"), labels="y", decimal=".")


def test_missing_values_stay_missing(write):
    data = wb.load(write("a.csv", "h,soil,a,b\n,None,?,1\nNA,,,0\n2,sand,1,1\n"), labels=-2)
    np.testing.assert_array_equal(data.X, [[np.nan, 0], [np.nan, np.nan], [2, 1]])
    np.testing.assert_array_equal(data.Y, [[np.nan, 1], [np.nan, 0], [1, 1]])


def test_identifiers_and_categories_that_look_like_numbers(write):
    rows = "".join(f"{i},plant no {i},{i},0{i % 2}67,1970-01-02,{i % 2}\n" for i in range(20))
    path = write("a.csv", "ID,name,bed,zip,sown,y\n" + rows)
    data = wb.load(path, labels="Y", ids="bed", nominal=["zip"])
    assert list(data.ids) == ["ID", "name", "bed"] and data.subset([3]).ids["name"][0] == "plant no 3"
    assert data.categories == [("0067", "0167"), None] and data.X[1].tolist() == [1, 86_400_000]


@pytest.mark.parametrize(
    "cells",
    [
        ["b;a c", "", "?", "B ; b"],
        ['"b, a c"', "", "NA", "b"],
        ["b|a c", "", "?", "b|"],
        ["\"['b', 'a c']\"", "[]", "?", "['b']"],
    ],
)
def test_a_column_of_tags(write, cells):
    path = write("a.csv", "h,tags\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells)))
    data = wb.load(path, labels="tags")
    assert (data.feature_names, data.label_names) == (["h"], ["a c", "b"])
    np.testing.assert_array_equal(data.Y, [[1, 1], [0, 0], [np.nan, np.nan], [0, 1]])


@pytest.mark.parametrize("title", ["", "Beds, 2024\n"])
def test_commas_in_numbers_and_tags_do_not_outvote_the_header(write, title):
    data = wb.load(write("a.csv", title + "h;tags\n" + "0,5;a,b,c\n" * 30), labels=-1)
    assert (data.n_examples, data.feature_names, data.label_names) == (30, ["h"], ["a", "b", "c"])


def test_an_unclear_tag_separator_is_asked_for(write):
    path = write("a.csv", "h,tags\n1,a b\n2,b\n")
    with pytest.raises(ValueError, match=r"line 2.*tag_separator"):
        wb.load(path, labels="tags")
    assert wb.load(path, labels="tags", tag_separator=" ").label_names == ["a", "b"]


def test_a_spoilt_single_label_does_not_become_tags(write):
    with pytest.raises(ValueError, match="line 4: 'maybe'"):
        wb.load(write("a.csv", "h,y\n1,yes\n2,no\n3,maybe\n"), labels="y")


def test_a_test_table_is_typed_and_ordered_as_the_training_data(write):
    train = wb.load(write("a.csv", "h,bed,tags\n1,north,a;b\n2,07,c\n3,south,a\n"), labels="tags")
    test = wb.load(write("b.csv", "Bed,note,H\n07,first,5\nNORTH,second,6\neast,third,\n"), like=train)
    assert test.categories == [None, ("07", "north", "south", "east")] and list(test.ids) == ["note"]
    np.testing.assert_array_equal(test.X, [[5, 0], [6, 1], [np.nan, 3]])
    assert test.Y.shape == (3, 3) and np.isnan(test.Y).all()
    tagged = wb.load(write("c.csv", "h,bed,tags\n1,07,c\n"), labels="tags", like=train)
    assert tagged.Y.tolist() == [[0, 0, 1]]
    with pytest.warns(UserWarning, match="training data lacks: 'd'"):
        wb.load(write("c.csv", "h,bed,tags\n1,07,d;a\n"), labels="tags", like=train)


def test_a_dataframe():
    frame = pd.DataFrame(
        {
            "height": pd.array([1, None, 3], dtype="Int64"),
            "size": pd.Categorical(["small", "large", None], ["small", "large"]),
            "soil": ["sand", None, "clay"],
            "sown": pd.to_datetime(["1970-01-02", None, "1970-01-01"]),
            "tags": [["b", "a"], [], {"b"}],
        },
        index=[7, 7, 2],
    )
    data = wb.load(frame, labels="tags", name="garden")
    np.testing.assert_array_equal(
        data.X, [[1, 0, 1, 86_400_000], [np.nan, 1, np.nan, np.nan], [3, np.nan, 0, 0]]
    )
    assert data.categories == [None, ("small", "large"), ("clay", "sand"), None]
    assert (data.Y.tolist(), data.name) == ([[1, 1], [0, 0], [0, 1]], "garden")


def test_a_sparse_dataframe_stays_sparse():
    frame = pd.DataFrame(np.eye(3), columns=list("aby")).astype(pd.SparseDtype(float, 0))
    data = wb.load(frame, labels="y")
    assert sparse.issparse(data.X) and data.Y.tolist() == [[0], [0], [1]]


def test_to_frame_and_back(assert_same):
    data = wb.load("weather")
    assert_same(wb.load(data.to_frame(), labels=-4), data)


def test_columns_are_listed_before_labels_are_chosen(write):
    path = write("a.csv", SAVED["words"])
    assert list_columns(path).binary.to_dict() == {"height": 0, "soil": 0, "water": 1, "prune": 1}
    with pytest.raises(ValueError, match=r"'height', 'soil'.*labels="):
        wb.load(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1,0\n", "1,0\nheight,soil,water,prune\n"), "line 3: left out each row that repeats"),
        (CLEAN + "Total,,2,2\n", "line 5: left out this row of totals"),
        (CLEAN + "Median,,1,1\nStd. dev,,0.5,0.5\nMax,,1,1\n", "line 5: left out 3 rows of totals"),
        (CLEAN + "Source: our survey,,,\n* in cm,,,\n", "line 5: left out the footnotes"),
        (CLEAN + "2001.5,,2,2\n", "line 5: left out this row of totals"),
        (CLEAN + "2001.5,Insgesamt,,2\n", "line 5: left out this row of totals"),
        (CLEAN.replace("prune\n", "prune\n-,,-,-\n"), "line 2: left out this row, which holds units"),
        (CLEAN.replace("prune\n", "prune\ncm,,,\n"), "line 2: left out this row, which holds units"),
        (
            CLEAN.replace("prune\n", "prune\n[m],(kind),y/n,y/n\n"),
            "line 2: left out this row, which holds units",
        ),
    ],
)
def test_totals_and_units_are_left_out_aloud(write, assert_same, content, message):
    with pytest.warns(UserWarning, match=message):
        data = wb.load(write("a.csv", content), labels=-2)
    assert_same(data, wb.load(write("b.csv", CLEAN), labels=-2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("content", ["h,grade,t\n1,good,a\n2,poor,b\n4,average,a\n", "h,t\n1,a\n2,b\n3,\n"])
def test_an_example_that_resembles_a_total_stays(write, content):
    assert wb.load(write("a.csv", content), labels="t").n_examples == 3


def test_tables_without_a_header(write):
    data = wb.load(write("a.csv", CLEAN.partition("\n")[2]), labels=-2)
    assert (data.feature_names, data.label_names, data.n_examples) == (["x0", "x1"], ["x2", "x3"], 3)
    path = write("b.csv", "400,410,y\n0.5,0.25,1\n")
    assert wb.load(path, labels=-1).feature_names == ["400", "410"]
    path = write("c.csv", "400,410,7\n0.5,0.25,1\n")
    with pytest.raises(ValueError, match=r"header=False.*header=True"):
        wb.load(path, labels=-1)
    assert wb.load(path, labels=-1, header=True).label_names == ["7"]


def test_stray_quotes_swallow_no_example(write):
    content = 'note,h,y\n"dry again,1.5,1\nfine,2.5,0\ngrew 3",3.5,1\n'
    with pytest.raises(ValueError, match="line 2: a quote in column 'note' is not closed"):
        wb.load(write("a.csv", content), labels="y")
    data = wb.load(write("a.tsv", content.replace(",", "\t")), labels="y", ids="note")
    assert list(data.ids["note"]) == ['"dry again', "fine", 'grew 3"']
    data = wb.load(write("b.csv", 'note,y\n"Hello, you\nbye",1\nno,0\n'), labels="y", text="note")
    assert list(data.texts["note"]) == ["Hello, you\nbye", "no"]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("n.d.;a;1", "line 304: 'n.d.' in column 'h'"),
        ("1.234;a;1", "line 304: '1.234' in column 'h' may have a decimal mark"),
        ("1;a", "line 304: the row has 2 cells"),
        ("1;a;1;0", "line 304: the row has 4 cells"),
        ("1;a;1;;;0", "line 304: the row has 6 cells"),
    ],
)
def test_a_fault_far_below_the_header_has_its_line(write, last, message):
    with pytest.raises(ValueError, match=message):
        wb.load(write("a.csv", "h;soil;y\n\n" + '7;"a\nb";1\n' * 150 + f"\n{last}\n"), labels="y")


@pytest.mark.parametrize("width", [3, 300])
def test_a_short_row_is_found_among_rows_that_end_in_a_gap(write, width):
    header, row = ",".join(f"c{at}" for at in range(width)), "1," * (width - 1)
    content = f"{header}\n{row}a\n" + f"{row}\n" * 120
    assert wb.load(write("a.csv", content), labels=-1).n_examples == 121
    with pytest.raises(ValueError, match="line 123: the row has"):
        wb.load(write("a.csv", content + row[2 if width == 3 else 512 :] + "\n"), labels=-1)


def test_spaces_before_a_quote_far_below_the_header(write):
    path = write("a.csv", "h,soil,y\n" + "1,red loam,1\n" * 120 + '2, "wet, cold",0\n , , \n')
    data = wb.load(path, labels="y")
    assert (data.n_examples, data.categories[1]) == (121, ("red loam", "wet, cold"))


def test_one_column_of_texts(write):
    train = wb.load(write("a.csv", "note,y\ndry,1\nwet,0\n"), labels="y", text="note")
    assert wb.load(write("b.csv", "note\ndry; wet\nwet\nhot; dry; wet\n"), like=train).X.toarray()[
        :, 0
    ].tolist() == [1, 0, 1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_of_a_long_file(write, encoding):
    path = write("a.csv", "soil,y\n" + "Löß,1\n" * 30_000, encoding)
    assert wb.load(path, labels="y").categories == [("Löß",)]


FRAME = pd.DataFrame(
    {
        "id": [7, 8, 9],
        "height": [1.5, None, 3.0],
        "soil": ["sand", "clay", None],
        "sown": pd.to_datetime(["2024-01-02", None, "2024-03-01"]),
        "tags": ["a|b", None, "b"],
    }
)


def test_a_workbook_and_a_parquet_file_read_as_their_csv(tmp_path, assert_same):
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    FRAME.set_index("id").assign(tags=[["a", "b"], [], ["b"]]).to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Read me": ["Beds of 2024"]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="Beds", index=False, startrow=2, startcol=1)
    for name in "a.xlsx", "a.parquet":
        assert_same(wb.load(tmp_path / name, labels="tags"), wb.load(tmp_path / "a.csv", labels="tags"))
    with pytest.raises(ValueError, match=r"'Notes', 'Beds'.*sheet="):
        wb.load(tmp_path / "a.xlsx", labels=-1)
    assert wb.load(tmp_path / "a.xlsx", labels=-1, sheet="beds").n_examples == 3


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("limit", ["tables.cells.MAX_CELLS", "opening.MAX_BYTES"])
def test_limits_hold_for_every_format(tmp_path, monkeypatch, suffix, limit):
    getattr(FRAME, f"to_{suffix.replace('xlsx', 'excel')}")(tmp_path / f"a.{suffix}")
    monkeypatch.setattr(f"workbench.data.{limit}", 10)
    with pytest.raises(ValueError, match="at most"):
        wb.load(tmp_path / f"a.{suffix}", labels="tags")


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_a_damaged_file_is_named(write, suffix):
    with pytest.raises(ValueError, match=rf"a\.{suffix}: this is not .*damaged"):
        wb.load(write(f"a.{suffix}", CLEAN), labels=-2)


def test_a_row_named_like_a_statistic_stays_below_a_subtotal(write):
    with pytest.warns(UserWarning, match="this row of totals"):
        data = wb.load(write("a.csv", "zone,h,tags\nS,1,a\nS,2,b\nSubtotal,3,\nN,5,\nN,4,a\n"), labels="tags")
    assert data.X[:, 1].tolist() == [1, 2, 5, 4]
