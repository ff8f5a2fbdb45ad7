from dataclasses import replace

import pandas as pd
import pytest

from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.events import ROW, Column, Events, Fields, sql


@pytest.fixture
def events():
    frame = pd.DataFrame(
        {
            "select": ["/a/x?q=1", "http://h/b", None, "/a/y"],
            "n": [1, 2, 3, 4],
            "N": [0.5, 7.0, None, 2.0],
            "time": pd.to_datetime(["2024-10-27 00:30", "2024-10-27 01:30", "2024-10-27 23:30", None], utc=True),
            ROW: range(4),
        }
    )
    return replace(Events.of_frame(frame), fields=Fields(time="time"))


def values(events, expression, kind="text"):
    column = events.with_column("it", expression, kind).head(10, ["it"])["it"]
    return [None if pd.isna(value) else value for value in column]


def test_expressions(events):
    assert values(events, sql.path(events["select"])) == ["/a/x", "/b", None, "/a/y"]
    assert values(events, events.text("N")) == ["0.5", "7", None, "2"]
    assert values(events, sql.fingerprint(events["select"]), "integer")[0] == sql.fingerprint_of("/a/x?q=1")
    assert values(events, sql.floor_divide(events["n"] - 2, 2), "integer") == [-1, 0, 0, 1]
    assert values(events, sql.previous(events["n"], [], [events["n"]]), "integer") == [None, 1, 2, 3]
    running = sql.over(sql.total(events["n"]), [], [events["n"]], (None, 0))
    assert values(events, running, "integer") == [1, 3, 6, 10]


def test_local_time_follows_summer_time(events):
    local = events.in_zone("Europe/Amsterdam").local_minute()
    assert values(events, sql.floor_divide(local, 60) % 24, "integer") == [2, 2, 0, None]


def test_joins_add_columns_and_cost_nothing_until_used(events):
    bands = pd.DataFrame({"low": [0, 3], "high": [3, 4], "band": pd.Categorical(["z", "a"], ["z", "a"], ordered=True)})
    joined = events.join(bands, {}, between=(events["n"], "low", "high"))
    joined = joined.mapped(events["select"], lambda texts: pd.DataFrame({"size": [len(text) for text in texts]}))
    assert values(joined, joined["band"]) == ["z", "z", "a", None]
    assert values(joined, joined["size"], "integer") == [8, 10, None, 4]
    assert list(joined.distinct("band")["band"].cat.categories) == ["z", "a"]
    assert "JOIN" not in joined.select([joined["n"]]).sql()


def test_grouping_keeping_and_streaming(events):
    odd = events.with_column("odd", events["n"] % 2, "integer").kept()
    sums = odd.grouped(["odd"], {"sum": Column(sql.total(odd["n"]), "integer")})
    assert sorted(sums.head(9).values.tolist()) == [[0, 6], [1, 4]]
    assert odd.followed_by(events).where(sql.value(1).eq(1)).count() == 8
    assert pd.concat(odd.frames(["n"]))["n"].tolist() == [1, 2, 3, 4]
    assert len(events.sample(2)) == 2
    assert str(events.head(1)["time"][0]) == "2024-10-27 00:30:00+00:00"


def test_an_unknown_column_is_named(events):
    with pytest.raises(ClickstreamError, match="did you mean 'select'"):
        events["selec"]
