"""The role and type that each column gets, which must not depend on the way in."""

import datetime

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

import workbench as wb
from workbench.data.matrices import dense
from workbench.data.schema import Schema, as_dataset

N = 60
rng = np.random.default_rng(0)
DISTINCT, FEW = rng.permutation(900)[:N] + 100, rng.integers(5, size=N)
WORDS = ["the", "leaves", "wilt", "again", "roots", "look", "dry", "after", "frost", "aphids"]
SENTENCES = [" ".join(rng.choice(WORDS, 6)) for _ in range(N)]
PHRASES = [f"{WORDS[n % 10]} {WORDS[n // 10]}" for n in range(N)]
DAYS = pd.date_range("2024-01-05", periods=N, freq="5D")
BASE = pd.DataFrame({"height": rng.random(N), "water": rng.integers(2, size=N), "prune": FEW % 2})


def cycled(*values):
    return [values[row % len(values)] for row in range(N)]


@pytest.fixture(params=["csv", "frame", "fit"])
def read(request, tmp_path):
    def read(name, cells):
        frame = BASE.copy()
        frame.insert(0, name, cells)
        if request.param == "fit":
            return as_dataset(frame.iloc[:, :-2], frame.iloc[:, -2:])
        frame.to_csv(tmp_path / "a.csv", index=False)
        return wb.load(tmp_path / "a.csv" if request.param == "csv" else frame, labels=-2)

    return read


@pytest.mark.filterwarnings("ignore:Identifiers are not learned from")
@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        *((name, DISTINCT, "id") for name in ["Sample ID", "movieId", "ticket_no", "Nr.", "PMID", "N°"]),
        *((name, DISTINCT, "id") for name in ["id_cliente", "Unnamed: 0", "patient", "OrderNumber"]),
        *((name, DISTINCT, "number") for name in ["acid", "paid", "age", "no_of_seeds", "heat_index"]),
        ("customer_id", FEW, "id"),
        ("children_no", FEW, "number"),
        ("userid", FEW, "id"),
        ("sku", DISTINCT * 100, "id"),
        ("invoice", rng.permutation(N) + 5000, "id"),
        ("rank", rng.permutation(N) + 1, "number"),
        ("id_type", cycled("passport", "licence"), "category"),
        *((name, [*DISTINCT[1:], DISTINCT[1]], "number") for name in ["page_number", "EpisodeNo"]),
        ("page_number", DISTINCT, "id"),
        ("visit_no", [*DISTINCT[1:] * 1000, DISTINCT[1] * 1000], "id"),
        *((name, PHRASES, "text") for name in ["product_name", "subject"]),
        ("customer_name", PHRASES, "id"),
        ("post", [f"{phrase} https://example.org/{n}" for n, phrase in enumerate(PHRASES)], "text"),
        *(
            ("size", [form.format(n) for n in DISTINCT], "number")
            for form in ["{} m2", "{} sq ft", "USD {}", "R$ {}"]
        ),
        ("lot", [f"INV {n}" for n in DISTINCT], "id"),
        ("has_id", FEW % 2, "number"),
        ("NO", DISTINCT / 7, "number"),
        ("bed", np.arange(N) + 1001, "id"),
        *((name, np.arange(N), "id") for name in ["image", "message", "X"]),
        ("bed", np.delete(np.arange(N + 3), [4, 5, 30]), "id"),
        ("price", np.sort(DISTINCT), "number"),
        ("isbn", DISTINCT * 10**9, "id"),
        ("lot", [f"{n:06}" for n in DISTINCT], "id"),
        ("version", [f"1.{n % 3}" + ".2" * (n % 2) for n in range(N)], "category"),
        ("seat", [f"{n % 9}{'AB'[n % 2]}" for n in range(N)], "category"),
        ("season", cycled("2010-11", "2011-12", "2012-13"), "category"),
        ("duration", [*(f"{n} min" for n in DISTINCT[4:]), *["1 day", "2 days"] * 2], "category"),
        ("year", np.arange(N) + 1950, "number"),
        ("photo", [f"my bed {n // 2}.jpg" for n in range(N)], "id"),
        ("lot", [f"A-{min(n, N - 5)}" for n in range(N)], "id"),
        ("country_code", cycled("DE", "NA", "FR"), "category"),
        ("soil", cycled("red loam", "fine sand"), "category"),
        ("doors", cycled("2", "4", "5more"), "category"),
        ("answer", cycled("I do not agree at all", "I agree with most of it"), "category"),
        ("note", SENTENCES, "text"),
        ("subject", SENTENCES, "text"),
        ("note", ["ok"] * 35 + SENTENCES[35:], "text"),
        ("title", PHRASES, "text"),
        ("note", [f"今天的叶子看起来很干{chr(0x4E00 + n)}" for n in range(N)], "text"),
        ("duration", [f"{n % 25} min" if n % 3 else f"{n % 4} seasons" for n in DISTINCT], "category"),
        ("ticket", [str(n) if n % 4 else f"PC {n}" for n in DISTINCT], "id"),
        ("episodes", [*DISTINCT[1:], "Unknown"], "number"),
        ("runtime", [f"{n} min" for n in DISTINCT], "number"),
    ],
)
def test_role_and_type(read, name, cells, expected):
    data = read(name, cells)
    role, kind, reason = data.columns.loc[name]
    assert (role if role == "id" else kind) == expected and reason
    assert (name in data.ids) == (expected == "id")


@pytest.mark.filterwarnings("ignore:Identifiers are not learned from")
@pytest.mark.parametrize("form", ["{}/70", "{} x 40", "{}.5 ± 0.2", "2h {}m", "[0.5, {}]", "3. März 1{}"])
def test_several_numbers_in_a_cell_are_pointed_out(read, form):
    with pytest.warns(
        UserWarning, match="in column 'reading' holds several numbers.* Give each number a column"
    ):
        read("reading", [form.format(n) for n in DISTINCT])


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y",
        "%d/%m/%y",
        "%m/%d/%Y %I:%M %p",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y-%b-%d",
        "%d%b%Y",
        None,
    ],
)
def test_dates_in_any_spelling(read, form):
    data = read("sown", DAYS.strftime(form) if form else DAYS)
    assert data.columns.type["sown"] == "date"
    assert data.X[:, 0].tolist() == [day.timestamp() * 1000 for day in DAYS]
    assert (data.to_frame()["sown"] == DAYS).all()


@pytest.mark.parametrize("form", ["%Y-%m", "%b %Y"])
def test_a_month_is_its_first_day(read, form):
    months = pd.date_range("2020", periods=N, freq="MS")
    assert (read("sown", months.strftime(form)).to_frame()["sown"] == months).all()


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["12kg", "7.5kg"], [12, 7.5]),
        (["₹120", "₹7"], [120, 7]),
        (["4.5/5", "3/5"], [4.5, 3]),
        (["01:30", "17:05"], [90, 1025]),
        (["0:01:30", "1:00:00"], [90, 3600]),
    ],
)
def test_numbers_with_a_unit(read, cells, numbers):
    data = read("amount", cycled(*cells))
    assert data.X[:2, 0].tolist() == numbers
    assert Schema.of(data).encode(BASE.assign(amount=cells[1]))[0, 0] == numbers[1]


@pytest.mark.parametrize(
    ("unit", "others", "message"),
    [
        ("", ["<5", "<10", "<20"], "plain number"),
        ("", ["n.d.", "tbd", "x"], "plain"),
        ("M", ["1.5k"], "one unit"),
    ],
)
def test_measurements_beside_other_words_do_not_become_categories(read, unit, others, message):
    with pytest.raises(ValueError, match=message):
        read("dose", [f"{n}{unit}" for n in DISTINCT[12:]] + cycled(*others)[:12])


def test_a_numbering_in_a_file_without_a_header_or_after_an_index(write):
    rows = "".join(f"{n},{n % 3}.5,{n % 2},1\n" for n in range(N))
    assert list(wb.load(write("a.csv", rows), labels=-2).ids) == ["x0"]
    path = write("b.csv", pd.DataFrame({"bed": range(N)}).join(BASE).to_csv())
    assert list(wb.load(path, labels=-2).ids) == ["index", "bed"]
    assert list(wb.load(write("c.csv", "index,h,y\n0,5,1\n1,3,0\n2,4,1\n"), labels="y").ids) == ["index"]


def test_rows_as_dictionaries():
    schema = Schema.of(wb.load(BASE.assign(soil=cycled("sand", "clay")), labels=["water", "prune"]))
    assert schema.encode([{"soil": "Sand", "height": 2}]).tolist() == [[2, 1]]


def test_the_order_of_day_and_month_comes_from_the_option_another_column_or_training(write):
    april = datetime.datetime(2024, 4, 3, tzinfo=datetime.UTC).timestamp() * 1000
    unclear = write("a.csv", "sown,cut,y\n03/04/2024,05/06/2024,1\n")
    assert wb.load(unclear, labels="y", day_first=True).X[0, 0] == april
    train = wb.load(write("b.csv", "sown,cut,y\n03/04/2024,25/06/2024,1\n"), labels="y")
    assert train.X[0, 0] == wb.load(unclear, like=train).X[0, 0] == april
    with pytest.raises(ValueError, match="line 3: '01/25/2024' in column 'sown' is not a date"):
        wb.load(write("c.csv", "sown,y\n25/01/2024,1\n01/25/2024,0\n"), labels="y")


def test_spellings_of_a_category_are_one_unless_case_is_all_there_is(read):
    data = read("soil", cycled("sand", "sand", "Sand ", "clay", "sand."))
    assert data.categories[0] == ("clay", "sand") and "'Sand' as 'sand'" in data.columns.reason["soil"]
    assert read("gene", cycled("AA", "Aa", "aa")).categories[0] == ("AA", "Aa", "aa")
    assert read("sex", cycled("F", "M", "NA")).categories[0] == ("F", "M")


def test_options_overrule():
    frame = BASE.assign(zip_no=DISTINCT, bed=FEW, soil=cycled("red loam", "sand"), note=SENTENCES)
    data = wb.load(
        frame, labels=["water", "prune"], features="zip_no", nominal="bed", text="SOIL", ids="note"
    )
    assert data.feature_names[:4] == ["height", "zip_no", "bed", 'SOIL has "loam"']
    assert list(data.columns.role) == ["feature", "label", "label", "feature", "feature", "feature", "id"]
    with pytest.raises(ValueError, match="'water' is listed in labels= and in features="):
        wb.load(frame, labels=["water", "prune"], features="water")


def test_a_table_without_features_names_its_columns():
    with pytest.raises(ValueError, match=r"no feature is left.*'photo_id' \(id: named.*features="):
        wb.load(BASE.drop(columns="height").assign(photo_id=DISTINCT), labels=2)


def test_the_schema_knows_the_type_of_each_feature():
    plan = pd.Categorical(cycled("pro", "free"), ["free", "pro"], ordered=True)
    frame = BASE.assign(plan=plan, sown=DAYS, soil=cycled("a", "b"), note="dry")
    schema = Schema.of(wb.load(frame, labels=["water", "prune"], text="note"))
    schema = Schema.from_dict(schema.to_dict())
    assert list(map(schema.feature_type, range(5))) == ["number", "ordered", "date", "category", "word"]
    assert schema.word(4) == ("note", "dry") and schema.categories[1] == ("free", "pro")


def test_an_arff_files_identifiers_and_texts(write):
    header = "@relation 'a: -C 1'\n@attribute y {0,1}\n@attribute ID real\n@attribute h real\n"
    rows = "".join(f"1,{n},{n % 2},'dry day'\n" for n in range(N))
    path = write("a.arff", header + "@attribute note string\n@data\n" + rows)
    data = wb.load(path, text="note")
    assert data.feature_names == ["h", 'note has "day"', 'note has "dry"'] and data.ids["ID"][7] == "7"
    assert wb.load(path, features="ID", ids="h").feature_names == ["ID"]


HUGE = [2**53, 2**53 + 1, 5]
ARFF = "@relation 'a: -C 1'\n@attribute y {0,1}\n@attribute h numeric\n@data\n"


def matlab_file(path, numbers):
    savemat(path, {"X": np.array(numbers)[:, None], "Y": np.eye(3)[:, :2]})
    return path


@pytest.mark.parametrize(
    "way_in",
    [
        lambda n, write: as_dataset(np.array(n)[:, None], [0, 1, 1]),
        lambda n, write: as_dataset(-np.array(n)[:, None], [0, 1, 1]),
        lambda n, write: as_dataset(sparse.csr_array(np.array(n, np.uint64)[:, None]), [0, 1, 1]),
        lambda n, write: as_dataset([[number, 0.5] for number in n], [0, 1, 1]),
        lambda n, write: as_dataset(pd.DataFrame({"h": n, "w": 0.5}), [0, 1, 1]),
        lambda n, write: as_dataset(pd.DataFrame({"h": pd.array([*n[:2], None], "Int64")}), [0, 1, 1]),
        lambda n, write: wb.load(write("a.csv", "h,y\n{},1\n{},0\n{},1\n".format(*n)), labels="y"),
        lambda n, write: wb.load(write("a.csv", "h,y\n{},1\n{},0\n,1\n".format(*n)), labels="y"),
        lambda n, write: wb.load(write("a.txt", "0 1:{}\n1 1:{}\n".format(*n))),
        lambda n, write: wb.load(matlab_file(write("a.mat", ""), n)),
        lambda n, write: wb.load(write("a.arff", ARFF + "1,{}\n0,{}\n".format(*n))),
        lambda n, write: wb.load(write("a.arff", ARFF + "{{1 {}}}\n{{0 1,1 {}}}\n".format(*n))),
    ],
)
def test_whole_numbers_that_would_merge_are_refused(way_in, write):
    with pytest.raises(ValueError, match=r"9007199254740993.*2\^53"):
        way_in(HUGE, write)
    assert abs(dense(way_in([2**60, 2**61 + 1, 5], write).X)[1, 0]) == 2.0**61
