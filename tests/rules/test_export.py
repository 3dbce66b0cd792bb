import datetime
import json
import math
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import workbench as wb
from workbench.cli import main
from workbench.rules import Condition, Rule
from workbench.rules.export.sql_values import double, identifier

TABLE = 'odd "table"; --'
RUNNER = """import json, sys
source, rows = json.load(sys.stdin)
exec(source, module := {})
json.dump([list(module["predict"](row).items()) for row in rows], sys.stdout)"""


def rows_of(table):
    """Plain values, with dates as ISO text."""
    cells = table.astype(object).where(table.notna(), None)
    return (
        cells.map(lambda x: x.isoformat() if isinstance(x, datetime.date) else x)
        .astype(object)
        .where(table.notna(), None)
    )


def in_sqlite(query, table):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {identifier(TABLE)} ({', '.join(map(identifier, table))})")
        marks = ", ".join("?" * table.shape[1])
        database.executemany(
            f"INSERT INTO {identifier(TABLE)} VALUES ({marks})", rows_of(table).to_numpy().tolist()
        )
        cursor = database.execute(query)
        return cursor.fetchall(), [column[0] for column in cursor.description]


def in_duckdb(query, table):
    with pytest.importorskip("duckdb").connect(config={"threads": 1}) as database:
        database.register("frame", table.set_axis([f"c{at}" for at in range(table.shape[1])], axis="columns"))
        columns = ", ".join(f"c{at} AS {identifier(name)}" for at, name in enumerate(table))
        database.execute(f"CREATE TABLE {identifier(TABLE)} AS SELECT {columns} FROM frame")
        cursor = database.execute(query)
        return cursor.fetchall(), [column[0] for column in cursor.description]


def check_sql(model, table):
    for engine in (in_sqlite, in_duckdb):
        rows, names = engine(model.to_sql(TABLE), table)
        assert names == model.schema_.label_names
        assert_array_equal(rows, model.predict(table), engine.__name__)


def check_python(model, table):
    given = json.dumps([model.to_python(), rows_of(table).to_dict("records")])
    bare = [sys.executable, "-I", "-S", "-c", RUNNER]
    answers = json.loads(
        subprocess.run(bare, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout
    )
    assert [label for label, _ in answers[0]] == model.schema_.label_names
    assert_array_equal([[value for _, value in row] for row in answers], model.predict(table))


def check(model, table):
    check_python(model, table)
    check_sql(model, table)


def features(data):
    return data.to_frame().iloc[:, : -data.n_labels]


def random_rules(model, n_rules, rng, on_labels=0.0, stops=0.0):
    """Rules from the model's own conditions, each of which covers few examples."""
    pool = list({c: None for rule in model.rules_ for c in rule.body if not c.on_label})
    labels, rules = model.schema_.label_names, []
    for _ in range(n_rules):
        body = [pool[at] for at in rng.integers(len(pool), size=rng.integers(1, 4))]
        if rng.random() < on_labels:
            body.append(
                Condition(labels[rng.integers(len(labels))], "=", int(rng.integers(2)), on_label=True)
            )
        draw = rng.normal if model.rules_.additive else lambda: int(rng.integers(2))
        head = {labels[at]: draw() for at in rng.integers(len(labels), size=2)}
        rules.append(Rule(tuple(body), head, stops=rng.random() < stops))
    return rules


@pytest.fixture(scope="module")
def tickets():
    return wb.load("tickets", split="train").subset(range(300))


@pytest.fixture(scope="module")
def seco(tickets):
    return wb.SeCo().fit(tickets)


@pytest.mark.slow
@settings(max_examples=6, phases=[Phase.generate])
@given(draws=st.data(), kind=st.sampled_from(["list", "labels and stops", "boosted"]))
def test_exports_predict_as_the_model_does_whatever_the_names_hold(hostile, draws, kind):
    data = draws.draw(hostile.filter(lambda data: all(data.columns.index)))
    table, rng = features(data), np.random.default_rng(0)
    model = (wb.Boomer(n_rules=15, max_features=None) if kind == "boosted" else wb.SeCo()).fit(data)
    assume(len(model.rules_) > 1)
    if kind == "labels and stops":
        model = model.with_rules(random_rules(model, 12, rng, on_labels=0.4, stops=0.3))
    for at in (1, 2):  # unseen categories
        table.isetitem(
            at, table.iloc[:, at].cat.add_categories("x'); --").mask(rng.random(len(table)) < 0.1, "x'); --")
        )
    check(model, table.mask(rng.random(table.shape) < 0.1))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["list", "labels and stops", "boosted"])
@pytest.mark.exhaustive
def test_thousands_of_rules(kind):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((40, 3)), columns=list("abc"))
    model = (wb.Boomer if kind == "boosted" else wb.SeCo)(n_rules=1).fit(table, rng.integers(2, size=(40, 3)))
    rules = []
    for _ in range(2001 if kind == "boosted" else 1100):
        low, label, other = rng.random(), rng.integers(3), rng.integers(3)
        body = f"{low} < {rng.choice(list('abc'))} <= {low + 0.004}"
        if kind == "labels and stops":
            body += rng.choice(["", f" & y{other}", f" & !y{other}"]) + " [stop]" * (rng.random() < 0.2)
        head = (
            f"y0 {rng.normal():+}, y1 {rng.normal():+}"
            if kind == "boosted"
            else f"{'!' * int(other == 0)}y{label}"
        )
        rules.append(f"{head} <- {body}")
    model = model.with_rules(rules)
    assert len(np.unique(model.predict(table), axis=0)) >= 4
    check(model, table)


def test_values_at_and_beside_a_threshold():
    rng = np.random.default_rng(0)
    bounds = [
        0.1 + 0.2,
        1e-30,
        -2.5,
        1e22,
        2.0**53,
        *(rng.normal(size=15) * 10.0 ** rng.integers(-20, 20, 15)).tolist(),
    ]
    table = pd.DataFrame({"x": [math.nextafter(b, to) for b in bounds for to in (-math.inf, b, math.inf)]})
    model = wb.SeCo(n_rules=1).fit(table, np.zeros((len(table), len(bounds)), int))
    check(model.with_rules([f"y{k} <- x {'<≤>≥'[k % 4]} {b!r}" for k, b in enumerate(bounds)]), table)


def test_sqlite_reads_each_literal_exactly():
    rng = np.random.default_rng(0)
    values = [*rng.normal(size=5000).tolist(), *rng.normal(size=5000).round(6).tolist()]
    with closing(sqlite3.connect(":memory:")) as database:
        read = database.execute("VALUES " + ",".join(f"({double(value)})" for value in values)).fetchall()
    assert_array_equal(np.ravel(read), values)


def test_words_are_found_as_in_training():
    texts = ["an invoice", "ein Überzug", "发票 ok", "a_b 42", "İzmir straße"] * 2
    model = wb.SeCo(n_rules=1).fit(pd.Series(texts, name="note"), np.zeros((10, 7), int))
    words = ["invoice", "überzug", "票", "a_b", "42", "i̇zmir"]
    model = model.with_rules(
        [*(f'y{k} <- note has "{w}"' for k, w in enumerate(words)), 'y6 <- note lacks "invoice"']
    )
    notes = [
        "INVOICE!",
        "invoices",
        "x-invoice😀",
        "éinvoice",
        "«ÜBERZUG»",
        "开发票了invoice",
        "a_b_c 4.2",
        "a b\t42\n",
    ]
    table = pd.DataFrame({"note": [*notes, "İZMIR", "%' OR 1 --", "", None, "invoice’s", "a_b", "invoice²"]})
    assert model.predict(table).any(axis=0).all()
    check(model, table)


def test_categories_are_found_as_in_training():
    train = pd.DataFrame(
        {"c": ["red", "Grün", "A", "a"] * 2, "n": pd.Categorical([1, 2] * 4), "b": [True, False] * 4}
    )
    model = wb.SeCo(n_rules=1).fit(train, np.zeros((8, 6), int))
    bodies = ["c = red", "c = Grün", "c = A", "c != a", "n = 2", "b = True"]
    model = model.with_rules([f"y{k} <- {body}" for k, body in enumerate(bodies)])
    cells = ["RED", " red\t", "Red.", "GRÜN", "A", "a", "", "n/a", None, "blue"]
    check(model, pd.DataFrame({"c": cells, "n": [1, 2, 3, np.nan, 2] * 2, "b": [True, False] * 5}))


def test_dates_in_any_iso_form_and_zone(seco):
    bounds = ["2024-02-29", "2025-03-01 12:30:15.25", "1900-03-01", "2000-12-31T23:59"]
    model = seco.with_rules(
        [f"{label} <- opened >= {b}" for label, b in zip(seco.schema_.label_names, bounds, strict=True)]
    )
    moments = [pd.Timestamp(b) + pd.Timedelta(microseconds=step) for b in bounds for step in (-1000, 0, 1000)]
    check(model, pd.DataFrame({"opened": [*moments, pd.NaT]}))
    check(model, pd.DataFrame({"opened": pd.DatetimeIndex(moments[:6], tz="UTC").tz_convert("Asia/Kolkata")}))
    written = [
        "2024-02-28",
        "2024-02-29",
        "2024-02-29 00:30+01:00",
        "2024-02-28T23:30:00-0100",
        "2025-03-01T12:31Z",
        "",
    ]
    check(model, pd.DataFrame({"opened": written}))
    for engine in (in_sqlite, in_duckdb):
        with pytest.raises(Exception, match="not an ISO date: 03/04/2025"):
            engine(model.to_sql(TABLE), pd.DataFrame({"opened": ["03/04/2025"]}))


def test_numbers_that_are_stored_as_text(seco):
    check(
        seco.with_rules(["bug <- wait > 9", "churn <- wait <= 9"]),
        pd.DataFrame({"wait": ["10", "9", "", "NaN"]}),
    )
    for engine in (in_sqlite, in_duckdb):
        with pytest.raises(Exception, match="not a number: 9,5"):
            engine(seco.with_rules(["bug <- wait > 9"]).to_sql(TABLE), pd.DataFrame({"wait": ["9,5"]}))


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "example-wise"},
        {"loss": "example-wise-squared-hinge"},
        {"loss": "label-wise-squared-error", "predictor": "labelset"},
        {"predictor": "labelset"},
        {"loss": "example-wise", "predictor": "marginals", "threshold": 0.3, "calibration": "both"},
        {"loss": "label-wise-squared-hinge", "predictor": "mode"},
        {"predictor": "f1"},
    ],
)
def test_predictors_of_whole_labelsets_are_for_python_alone(tickets, options):
    model = wb.Boomer(n_rules=6, random_state=0, **options).fit(tickets)
    check_python(model, features(tickets))
    with pytest.raises(ValueError, match='predictor="label-wise"'):
        model.to_sql(TABLE)


def test_a_threshold_on_calibrated_probabilities(tickets):
    options = {"predictor": "marginals", "threshold": 0.2, "calibration": "labels"}
    check(wb.Boomer(n_rules=10, random_state=0, **options).fit(tickets), features(tickets))


def test_auto_boomer_and_scores(mixed):
    model, table = wb.AutoBoomer(max_rules=5, random_state=0).fit(mixed), features(mixed)
    check_python(model, table)
    rows, _ = in_sqlite(model.to_sql(TABLE, scores=True), table)
    assert_allclose(rows, model.decision_function(table), atol=1e-12)


def test_a_model_without_rules(seco, tickets):
    for model in (seco, wb.Boomer(n_rules=1).fit(tickets)):
        check(model.with_rules([]), features(tickets)[:3])


def test_rows_keep_their_order_and_key_beside_an_index(seco, tickets):
    model, table = seco.with_rules(["bug <- wait > 15"]), features(tickets)
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("t", database)
        database.execute("CREATE INDEX by_wait ON t (wait, ticket_id)")
        rows = pd.read_sql(model.to_sql(("main", "t"), keep="ticket_id"), database)
        assert_array_equal(rows["ticket_id"], table["ticket_id"])
        assert_array_equal(rows["bug"], table["wait"] > 15)
        database.execute("ALTER TABLE t RENAME wait TO waited")
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.execute(model.to_sql("t"))


def test_what_sql_cannot_say_is_refused():
    table = pd.DataFrame({"a": [0.0, 1], "A": [0.0, 1], "b\0": [0.0, 1]})
    model = wb.SeCo().fit(table, [0, 1])
    with pytest.raises(ValueError, match="letter case"):
        model.with_rules(["y0 <- a > 0"]).to_sql("t")
    with pytest.raises(ValueError, match="to_python"):
        model.with_rules([r'y0 <- "b\x00" > 0']).to_sql("t")


def test_the_export_command(seco, tmp_path, capfd):
    seco.save(saved := tmp_path / "model.json")
    assert main(["export", str(saved), "--table", "t"]) == 0
    assert capfd.readouterr().out == seco.to_sql("t") + ";\n"
    command = ["export", str(saved), "-o", str(module := tmp_path / "model.py")]
    assert main(command) == 0 and module.read_text("utf-8") == seco.to_python()
    assert main(command) == 1 and main([*command, "--force"]) == 0
    assert main(["export", str(saved), "--to", "sql"]) == 1 and "--table" in capfd.readouterr().err


def test_every_kind_of_condition(tickets):
    bodies = [
        *("product in {P05, P10}", "product not in {P05, P10}", "product != P05", "product is missing"),
        *("plan >= pro", "plan < pro", "plan < free", "plan > enterprise", "plan is known"),
        *("survey is missing", "survey is known", "opened is missing", "opened < 2025-03-01"),
    ]
    table = features(tickets)[:60]
    model = wb.SeCo(n_rules=1).fit(table.drop(columns="ticket_id"), np.zeros((60, len(bodies)), int))
    table = table.astype({"plan": object, "product": object})
    table.loc[::7, ["plan", "product"]] = "unseen"
    table.loc[::5, ["plan", "product", "opened"]] = None
    check(model.with_rules([f"y{k} <- {body}" for k, body in enumerate(bodies)]), table)
