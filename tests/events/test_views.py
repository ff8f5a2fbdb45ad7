"""Windows that are worked out on codes, whole or in pieces, give what the engine's own give."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from orangecontrib.clickstream import count, funnel
from orangecontrib.clickstream.events import ROW, Column, arrow, coded, read_events, read_rows, sql
from orangecontrib.clickstream.events.coded import Coded
from orangecontrib.clickstream.events.engines.duckdb import cases, engine, pieces, segments
from orangecontrib.clickstream.events.formats import streams, tables
from orangecontrib.clickstream.options import VisitSettings
from orangecontrib.clickstream.visits.page_views import cut_visits
from tests.engines.conftest import site_tables
from tests.support.reading import values

WAYS = ("whole", "in pieces", "whole, as if values were many")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")
    for name, frame in zip(("views", "clicks"), site_tables(1500), strict=True):
        frame.to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture
def on_codes(monkeypatch):
    """Switches from SQL to this way, and gives the list of the pieces that have been written."""
    monkeypatch.setattr(streams, "CHUNK_BYTES", 100_000)
    monkeypatch.setattr(tables, "SHORTEST_CHUNK", 300)

    def switch(way):
        written, write = [], pieces._write
        monkeypatch.setattr(pieces, "_write", lambda *given: written.append(write(*given)))
        monkeypatch.setattr(engine, "FEWEST_ROWS_FOR_SHORT_CUTS", 1)
        monkeypatch.setattr(arrow, "LONG_FRAME", 1)
        if way.endswith("many"):
            monkeypatch.setattr(coded, "_GLANCE_ROWS", 40)
            monkeypatch.setattr(cases, "_MOST_LISTED_CASES", 10)
        if way == "in pieces":
            monkeypatch.setattr(segments, "MOST_HELD_BYTES", 0)
            monkeypatch.setattr(pieces, "PIECE_ROWS", 700)
        return written

    return switch


def with_every_window(events, by):
    keys, number, price = [events[name] for name in by], events["banner_id"], events['Prijs "€" `x`.y']
    ties, unique = [price, events["select"]], [price, events["select"], events.time(), events[ROW]]
    some = sql.case((number > 2, number))
    integers = [
        *(sql.over(function(some), keys) for function in (sql.least, sql.greatest, sql.total)),
        sql.over(sql.total(some), keys, ties),
        sql.over(sql.greatest(some), keys, unique, (None, 0)),
        sql.rank(keys, unique),
        events.time() - sql.previous(events.time(), keys, unique),
    ]
    columns = [Column(each, "integer") for each in integers]
    columns += [
        Column(sql.over(sql.greatest(price), keys), "number"),
        Column(sql.over(sql.total(number / 4), keys), "number"),
    ]
    columns += [Column(sql.over(sql.least(events["select"]), keys), "text")]
    columns += [Column(sql.following(events["url"], keys, unique), "text")]
    return events.with_columns({f"window {place}": column for place, column in enumerate(columns)})


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("by", [["cookie"], ["ip", 'Prijs "€" `x`.y'], ["view"]])
@pytest.mark.parametrize("most_banner", [4, -1])
def test_every_window(folder, on_codes, way, by, most_banner):
    def result():
        events = read_rows(folder / "views.csv")
        events = with_every_window(events.where(events["banner_id"] <= most_banner).nested(), by).nested()
        kept = events.where(events["window 5"].neq(2)).kept()
        return values(kept), kept.relation.meta["rows"].view

    wanted, no_view = result()
    written = on_codes(way)
    found, view = result()
    assert found == wanted and (len(wanted) > 500 or most_banner < 0)
    assert no_view is None and (written if way == "in pieces" else view)


CASES = {
    "clicks and folding": {"unique": "cb", "clicks": "clicks.csv", "key": "cb", "fold": "view", "by": "select,daypart"},
    "a goal": {"goal": "^/check", "visit_gap": "2h", "by": "select,landing page,source,returning"},
    "a goal by view": {"goal": "^/check", "per": "view", "visit_gap": "2h", "by": "select,device"},
    "a step": {"goal": "^/check", "goal_after": r"\d", "saw": "/sport", "goal_value": "banner_id", "visit_gap": "6h"},
    "visits with an id": {"goal": "1", "event": "banner_id", "visit": "select", "by": "device,returning"},
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("case", CASES)
def test_cleaning(folder, on_codes, monkeypatch, way, case):
    monkeypatch.chdir(folder)
    wanted = count("views.csv", **CASES[case])
    written = on_codes(way)
    found = count("views.csv", **CASES[case])
    pd.testing.assert_frame_equal(found.to_frame(), wanted.to_frame())
    assert found.audit == wanted.audit and wanted.positives.sum() > 0 and bool(written) == (way == "in pieces")


def test_a_funnel_of_a_frame(on_codes):
    options = {"steps": ["^/news", "^/sport", "^/checkout"], "visit_gap": "12h", "by": "device"}
    wanted = funnel(frame := site_tables()[0], **options).steps
    on_codes("whole")
    pd.testing.assert_frame_equal(funnel(frame, **options).steps, wanted)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("cut_by", [{"gap": "12h"}, {"visit": "cookie"}])
def test_visits_and_their_paths(folder, on_codes, way, cut_by):
    def visits():
        return cut_visits(read_events(folder / "views.csv"), VisitSettings(**cut_by)).to_frame()

    wanted = visits()
    written = on_codes(way)
    pd.testing.assert_frame_equal(visits(), wanted)
    assert wanted["category 3"].nunique() > 1 and bool(written) == (way == "in pieces")


def test_a_key_with_too_many_rows_is_left_to_the_engine(folder, on_codes, monkeypatch):
    wanted = count(folder / "views.csv", unique="ip", target="banner_id=1", by="select").to_frame()
    written = on_codes("in pieces")
    monkeypatch.setattr(segments, "MOST_HELD_ROWS", 100)
    found = count(folder / "views.csv", unique="ip", target="banner_id=1", by="select").to_frame()
    assert found.equals(wanted) and not written


def test_a_value_that_no_branch_takes_stops_nothing(write, on_codes):
    events = read_rows(write(["ok,size", "0,1e30", "1,2.5", "1,7"]))
    on_codes("whole")
    whole = sql.case((events["ok"].eq(1), sql.floor_divide(events["size"], 1)))
    assert values(events.with_column("whole", whole, "integer").kept(), "whole") == [None, 2, 7]


@pytest.mark.parametrize("kind", [pa.int32(), pa.int64(), pa.float64(), pa.string()])
@pytest.mark.parametrize("spread", [3, 20_000, 10**9])
@pytest.mark.parametrize("share_missing", [0, 0.2, 1])
def test_long_columns_are_coded_without_loss(kind, spread, share_missing):
    rng = np.random.default_rng(spread)
    numbers = rng.integers(0, spread, 20_000).repeat(rng.integers(1, 4, 20_000))
    column = pa.array(numbers, mask=rng.random(len(numbers)) < share_missing).cast(kind)
    coded = Coded.of_results(pa.chunked_array([column[:7], column[7:]]))
    twice = Coded.end_to_end([coded, Coded.of(column[3:])], distinct=True)
    assert coded.decoded() == column and twice.decoded() == pa.concat_arrays([column, column[3:]])
    assert len(twice.values) == len(column.drop_null().unique())


@pytest.mark.parametrize("share_astray", [0, 0.1, 1])
def test_cases_are_numbered_by_a_column_that_mostly_decides_the_others(share_astray):
    rng = np.random.default_rng(0)
    visits = rng.integers(-1, 40_000, 100_000)
    visitors = np.where(rng.random(len(visits)) < share_astray, rng.integers(-1, 9, len(visits)), visits % 9)
    found = cases.Cases.of([Coded(visitors, pa.array(range(9))), Coded(visits, pa.array(range(50_000)))], len(visits))
    assert [column.codes[found.of_row].tolist() for column in found.columns] == [visitors.tolist(), visits.tolist()]
    assert len(set(found.of_row)) == len(set(zip(visitors, visits, strict=True)))
