"""The generated SQL, Python and JavaScript are run, and must give the model's own predictions."""

import csv
import io
import json
import sqlite3
import subprocess
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from orangecontrib.clickstream import ClickstreamError, discover, export_rules
from orangecontrib.clickstream.base.text import printable
from orangecontrib.clickstream.export import DIALECTS
from tests.support.exports import (
    CASES,
    OTHER_CASES,
    assert_predicts,
    awkward,
    model_and_rows,
    prices,
    ratios,
    records,
    words,
)
from tests.support.tables import COUNTS


@pytest.fixture(scope="module", params=[*CASES, *OTHER_CASES])
def case(request):
    return model_and_rows(request.param)


def test_duckdb(case):
    model, rows = case
    connection = duckdb.connect()
    connection.register("events", rows)
    assert_predicts(model, rows, connection.sql(export_rules(model, "sql")).df().sort_values("position"))


def test_sqlite(case):
    model, rows = case
    rows.to_sql("events", connection := sqlite3.connect(":memory:"), index=False)
    assert_predicts(model, rows, pd.read_sql(export_rules(model, "sql", "sqlite"), connection).sort_values("position"))


def test_python(case):
    model, rows = case
    exec(export_rules(model, "python"), module := {})
    assert_predicts(model, rows, list(map(module["predict"], records(rows))))
    assert_predicts(model, rows, list(map(module["predict"], rows.convert_dtypes().to_dict("records"))))


def test_javascript(case, tmp_path):
    model, rows = case
    export_rules(model, "javascript", out=tmp_path / "rules.mjs")
    (tmp_path / "run.mjs").write_text(
        "import { predict } from './rules.mjs';\n"
        f"const results = {json.dumps(records(rows))}.map(predict);\n"
        "console.log(JSON.stringify(results.map((result) => ({ ...result, rate: String(result.rate) }))));"
    )
    results = json.loads(subprocess.check_output(["node", tmp_path / "run.mjs"]))
    assert_predicts(model, rows, [result | {"rate": float(result["rate"])} for result in results])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_in_every_dialect_users_text_stays_text(dialect):
    model = discover(awkward(0, 300), **COUNTS, method="top", depth=1)
    (query,) = sqlglot.parse(export_rules(model, "sql", dialect), dialect)
    values = {value for rule in model for condition in rule.conditions for value in condition.values}
    assert values <= {literal.this.replace("$\\{", "${") for literal in query.find_all(sqlglot.exp.Literal)}


@pytest.mark.parametrize("dialect", ["postgres", "clickhouse", "spark", "bigquery", "snowflake", "trino"])
def test_other_dialects_find_words_when_translated_to_duckdb(dialect):
    model, rows = words("top")
    connection = duckdb.connect()
    connection.register("events", rows)
    (query,) = sqlglot.transpile(export_rules(model, "sql", dialect), dialect, "duckdb")
    assert_predicts(model, rows, connection.sql(query).df().sort_values("position"))


def test_codes_flags_and_nan_in_typed_columns():
    rows = pd.DataFrame({"app": [7, 7, 8, None] * 2, "new": [True, False] * 4, "x": [1.0] * 4 + [5.0, 5, 5, np.nan]})
    model = discover(
        rows.assign(n=1000, p=[300, 50, 50, 50, 600, 300, 9, 9]),
        **COUNTS,
        nominal="app",
        method="top",
        conditions="equal,not,interval",
    )
    connection = duckdb.connect()
    connection.register("given", rows)
    connection.sql("CREATE TABLE events AS SELECT app, new, coalesce(x, 'nan'::DOUBLE) AS x FROM given")
    assert_predicts(model, rows, connection.sql(export_rules(model, "sql")).df())


def test_a_4_byte_float_is_the_number_that_was_written():
    model, rows = prices()
    connection = duckdb.connect()
    connection.register("events", narrow := rows.astype({"price": "float32"}))
    assert_predicts(model, rows, model.predict(narrow).astype(object))
    assert_predicts(model, rows, connection.sql(export_rules(model, "sql")).df())
    exec(export_rules(model, "python"), module := {})
    assert_predicts(model, rows, [module["predict"]({"price": price}) for price in narrow["price"].to_numpy()])


def test_a_flag_serves_as_a_number():
    rows = pd.DataFrame({"new": [0.0, 1.0, 2.0], "n": 1000, "p": [10, 300, 600]})
    model, flags = discover(rows, **COUNTS, method="top"), pd.DataFrame({"new": [False, True]})
    connection = duckdb.connect()
    connection.register("events", flags)
    assert_predicts(model, rows[:2], connection.sql(export_rules(model, "sql")).df())
    exec(export_rules(model, "python"), module := {})
    assert_predicts(model, rows[:2], list(map(module["predict"], records(flags))))


def test_a_row_that_lacks_a_column_is_an_error(tmp_path):
    model = prices()[0]
    exec(export_rules(model, "python"), module := {})
    with pytest.raises(KeyError, match=r"need.*price"):
        module["predict"]({"Price": 0.7})
    export_rules(model, "javascript", out=tmp_path / "rules.mjs")
    (tmp_path / "run.mjs").write_text("import { predict } from './rules.mjs'; predict({ Price: 0.7 });")
    assert 'need ["price"]' in subprocess.run(["node", tmp_path / "run.mjs"], capture_output=True, text=True).stderr
    for dialect, connection in {"sqlite": sqlite3.connect(":memory:"), "duckdb": duckdb.connect()}.items():
        connection.execute("CREATE TABLE events (cost REAL)")
        with pytest.raises((sqlite3.Error, duckdb.Error), match="price"):
            connection.execute(export_rules(model, "sql", dialect))


def test_the_header_says_how_attributes_were_derived(tmp_path):
    times = pd.date_range("2024-01-01", periods=2000, freq="h")
    frame = pd.DataFrame({"time": times, "y": (times.hour > 18) & (np.arange(2000) % 2 == 0)})
    model = discover(frame, target="y", time="time", time_zone="Europe/Warsaw", context="daypart", by="daypart")
    header = export_rules(model, "python").partition("\n\n")[0]
    assert '"daypart" (text)' in header and "Europe/Warsaw" in header


def test_csv_has_table_14s_layout_and_no_formulas():
    frame = pd.DataFrame({"=cmd": ["@x", "y"], "n": [100, 300], "p": [50, 30]})
    assert list(csv.reader(io.StringIO(export_rules(discover(frame, **COUNTS, method="top"), "csv")))) == [
        ["Rule", "Class", "CTR, %", "Coverage, %"],
        ["'=cmd=y", "0", "10.0", "75.0"],
        ["'=cmd=@x", "1", "50.0", "25.0"],
    ]


def test_csv_of_a_ratio_has_amounts_and_factors():
    model = ratios("significant")[0]
    sheet = pd.read_csv(io.StringIO(export_rules(model, "csv")), index_col="Rule")
    assert sheet.loc["channel=z", "Ratio"] == "∞"
    assert sheet["Factor"].tolist() == pytest.approx(model.to_frame()["factor"].tolist(), rel=1e-5)


def test_the_report_is_self_contained_and_escaped(case):
    model, tags, texts = case[0], [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(export_rules(model, "html"))
    sources = [attributes["src"] for _, attributes in tags if "src" in attributes]
    assert not [tag for tag, attributes in tags if tag == "script" or "href" in attributes]
    assert {printable(rule.text) for rule in model} <= set(texts)
    assert bool(sources) == bool(model.rules)
    for source in sources:
        picture = ElementTree.fromstring(b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True))
        assert not [value for part in picture.iter() for value in part.attrib.values() if value in ("nan", "inf")]


def test_unknown_formats_and_dialects(case):
    for arguments in (["excel"], ["sql", "oracel"], ["python", "sqlite"]):
        with pytest.raises(ClickstreamError):
            export_rules(case[0], *arguments)
