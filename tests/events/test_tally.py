"""Counting on codes gives what the engine's own GROUP BY gives."""

import os

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import ClickstreamError, count
from orangecontrib.clickstream.base.errors import Cancelled
from orangecontrib.clickstream.base.progress import Progress
from orangecontrib.clickstream.events import Column, arrow, coded, read_rows, sql
from orangecontrib.clickstream.events.engines.duckdb import cases, engine, expressions, segments, tally
from orangecontrib.clickstream.options import ReadSettings


@pytest.fixture
def files(tmp_path):
    """Three files, the last without `size`, with missing values everywhere."""
    rng, size = np.random.default_rng(0), 3000
    for at in range(3):
        frame = pd.DataFrame(
            {
                "time": pd.to_datetime(1_711_700_000 + at * 90_000 + np.arange(size) * 30, unit="s"),
                "page": [f"/{'aAb'[n % 3]}/{n}" for n in rng.integers(0, 400 + 100 * at, size)],
                "place": rng.choice(["x", "y", "z"][: at + 1], size),
                "size": rng.integers(-3, 300, size).astype(object),
                "weight": rng.choice([0.0, -0.0, 0.25, 1.5], size),
            }
        )
        frame = frame.mask(rng.random(frame.shape) < 0.05)
        frame.drop(columns=["size"] * (at == 2)).to_csv(tmp_path / f"{at}.csv", index=False)
    return sorted(tmp_path.glob("*.csv"))


@pytest.fixture
def events(files, request, monkeypatch):
    """The files' rows; or, if the test asks for "frame", the same in a frame that counts as long."""
    monkeypatch.setattr(arrow, "LONG_FRAME", 1)
    inputs = pd.concat(map(pd.read_csv, files)) if getattr(request, "param", None) == "frame" else files
    events = read_rows(inputs, ReadSettings(time=("time",), time_zone="Europe/Amsterdam"))
    day, section = events.local_day(), sql.extract(events["page"], "^/(.)")
    sky = pd.DataFrame({"at": ["x", "y", "y"], "day": [19811, 19812, 19813], "sky": ["sun", None, "rain"]})
    events = events.join(sky, {"at": events["place"], "day": day})
    events = events.join(pd.DataFrame({"key": ["a", "A"], "desk": ["small", "large"]}), {"key": section})
    events = events.join(pd.DataFrame({"key": ["small"], "staff": [7]}), {"key": events["desk"]})
    texts = {
        "section": section,
        "masked": sql.case((events["size"] > 100, events["page"])),
        "constant": sql.value("c"),
        "mixed": sql.case((events["size"] > 100, events["page"]), (events["sky"].eq("sun"), events["place"])),
    }
    numbers = {"day": day, "hour": sql.floor_divide(events.local_minute(), 60) % 24, "both": day + events["size"]}
    return events.with_columns(
        {name: Column(part, "text") for name, part in texts.items()}
        | {name: Column(part, "integer") for name, part in numbers.items()}
    )


@pytest.fixture
def on_codes(monkeypatch):
    def switch(on, segment_rows=10**6):
        monkeypatch.setattr(engine, "FEWEST_ROWS_FOR_SHORT_CUTS", 1 if on else 10**6)
        monkeypatch.setattr(segments, "SEGMENT_ROWS", segment_rows)

    return switch


def rows_of(frame):
    return sorted(frame.astype(object).where(frame.notna(), None).to_numpy().tolist(), key=repr)


@pytest.mark.parametrize(
    ("events", "segment_rows"), [("files", 10**6), ("files", 3000), ("frame", 10**6)], indirect=["events"]
)
@pytest.mark.parametrize("many_values", [10_000, 40])
def test_random_queries(events, on_codes, monkeypatch, segment_rows, many_values):
    monkeypatch.setattr(coded, "_GLANCE_ROWS", many_values)
    monkeypatch.setattr(cases, "_MOST_LISTED_CASES", many_values)
    rng, tallied = np.random.default_rng(segment_rows), []
    result = tally.Tally.result
    monkeypatch.setattr(tally.Tally, "result", lambda *given: tallied.append(1) or result(*given))
    conditions = [
        *(events["section"].eq(letter) for letter in "aA"),
        events["size"] > 280,
        events["size"] > 1000,
        sql.any_of([sql.is_null(events["sky"]), events["staff"].eq(7)]),
        (events.time() % 7).eq(0),
    ]
    figures = {
        "rows": Column(sql.rows(), "integer"),
        "weights": Column(sql.total(events["weight"]), "number"),
        "staffed": Column(sql.total(events["staff"]), "integer"),
    }
    for _ in range(30):
        chosen, by = events, list(rng.choice(events.names, rng.integers(0, 5), replace=False))
        for at in rng.choice(len(conditions), rng.integers(0, 3), replace=False):
            chosen = chosen.where(conditions[at])
        on_codes(False)
        wanted = rows_of(chosen.aggregate(by, figures).map(lambda cell: 0.0 if cell == 0 else cell, na_action="ignore"))
        on_codes(True, segment_rows)
        found = rows_of(chosen.aggregate(by, figures).map(lambda cell: 0.0 if cell == 0 else cell, na_action="ignore"))
        assert found == wanted, by
    assert len(tallied) == 30


def test_a_pattern_is_tried_on_a_column_s_texts_only_once(events, on_codes, monkeypatch):
    on_codes(True)
    asked, ask = [], expressions._on_cases
    monkeypatch.setattr(expressions, "_on_cases", lambda outputs, *rest: asked.extend(outputs) or ask(outputs, *rest))
    assert set(events.distinct("section")["section"].dropna()) == {"a", "A", "b"} and len(asked) == 1
    assert set(events.where(events["size"] > 0).distinct("section")["section"].dropna()) == {"a", "A", "b"}
    assert len(asked) == 2  # The condition alone was new.


def test_rows_that_come_back_unmerged_give_the_same_counts(files, on_codes, monkeypatch):
    def counted():
        counts = count(files, target="place=x", time="time", visitor="page", by="size,hour,weight")
        sides = [np.column_stack([s.cell, s.group, s.trials, s.positives]) for s in (counts.days, counts.visitors)]
        return rows_of(counts.to_frame()), [side.tolist() for side in sides]

    wanted = counted()
    on_codes(True)
    monkeypatch.setattr(cases, "_GLANCE_ROWS", 100)
    assert counted() == wanted


def test_it_can_be_cancelled_and_says_when_the_cache_has_gone(events, on_codes):
    on_codes(True)
    with pytest.raises(Cancelled):
        events.distinct("place", progress=Progress(cancelled=lambda: True))
    os.remove(events.relation.meta["rows"].files[0])
    with pytest.raises(ClickstreamError, match="cleared from the cache"):
        events.distinct("page")


def test_a_value_in_a_dropped_row_stops_nothing(write, on_codes):
    path = write(
        ["time,ok,k,y", "1e30,0,a,1", *(f"{1_711_700_000 + i},1,{'ab'[i % 2]},{i % 3 // 2}" for i in range(30))]
    )
    on_codes(True)
    assert count(path, target="y", by="k", where="ok = 1").to_frame().values.tolist() == [["a", 15, 5], ["b", 15, 5]]


def test_the_path_taken_is_logged(events, on_codes, monkeypatch, caplog):
    caplog.set_level("DEBUG", "orangecontrib.clickstream")
    on_codes(False)
    events.distinct("place")
    monkeypatch.setattr(engine, "FEWEST_ROWS_FOR_SHORT_CUTS", 5000)
    events.distinct("place")
    events.aggregate((), {"last": Column(sql.greatest(events["section"]), "text")})
    assert caplog.messages[:3] == [
        "Grouping in SQL, because it has few rows.",
        "Tallying on codes.",
        "Grouping in SQL, because it has a figure that is neither a count nor a sum.",
    ]
    assert "once for each of its" in caplog.messages[3]
