"""A seeded property test: the same typed columns give the same counts and rules, whatever holds them."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from orangecontrib.clickstream import count, discover
from orangecontrib.clickstream.bridge.counts import counts_from_table
from orangecontrib.clickstream.bridge.frames import table_from_frame
from orangecontrib.clickstream.counts import merged
from orangecontrib.clickstream.pipeline import profiles
from tests.support.reading import TABLET

START = pd.Timestamp("2024-03-01")


def random_columns(rng, rows):
    """A column of each sort that the plan has a decision for."""
    seconds = rng.integers(0, 12 * 86_400, rows)
    return {
        "section": rng.choice(["news", "sport", "O'Neil ü", None], rows),
        "hour": rng.integers(0, 24, rows),
        "price": rng.gamma(2, 10, rows).round(3),
        "rooms": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(1, 5, rows)),
        "banner_id": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(100, 105, rows)),
        "row": np.arange(rows),
        "token": [f"t{row}" for row in range(rows)],
        "peer": [f"192.0.2.{last}" for last in rng.integers(1, 9, rows)],
        "c-ip": rng.integers(1, 5, rows),
        "seen": START + pd.to_timedelta(seconds, "s"),
        "timestamp": START.value // 10**6 + 1000 * seconds,
        "date": (START + pd.to_timedelta(seconds, "s")).strftime("%Y-%m-%d"),
        "visitor_id": rng.integers(0, rng.choice([5, 400]), rows),
        "cookie": [f"c{who}" for who in rng.integers(0, 300, rows)],
        "user_agent": rng.choice([TABLET, "Googlebot/2.1 (+http://www.google.com/bot.html)"], rows, p=[0.9, 0.1]),
    }


def random_frame(seed, rows=1500):
    rng = np.random.default_rng(seed)
    device = rng.choice(["desktop", "phone", "tablet"], rows)
    columns = {name: column for name, column in random_columns(rng, rows).items() if rng.random() < 0.45}
    if "timestamp" in columns:
        columns.pop("date", None)  # Unless it is the time, a frame's date is text, and a CSV file's is not.
    hit = rng.random(rows) < np.where(device == "tablet", 0.5, 0.15)
    targets = [
        hit.astype(int),
        np.where(hit, "yes", "no"),
        np.where(hit, "buy", rng.choice(["read", "leave"], rows)),
        (rng.gamma(2, 1 + 3 * hit)).round(2),
    ]
    frame = pd.DataFrame({"device": device, **columns, "y": targets[seed % 4]})
    frame["y"] = frame["y"].mask(rng.random(rows) < rng.choice([0, 0.05]))
    return frame


def counts_by_source(frame, folder):
    frame.to_csv(folder / "rows.csv", index=False)
    frame.to_parquet(folder / "rows.parquet")
    with closing(sqlite3.connect(folder / "rows.db")) as database:
        frame.to_sql("rows", database, index=False)
    texts = [name for name in frame.select_dtypes([object, "string"]) if name != "y"]
    categorical = frame.astype(dict.fromkeys(texts, "category"))
    yield "categorical", count(categorical, target="y")
    yield "the default zone", count(frame, target="y", time_zone="UTC")
    yield "the engine", count(frame, target="y", visit_gap="1h")
    yield "Arrow", count(pa.Table.from_pandas(frame), target="y")
    yield "Polars", count(pl.from_pandas(frame), target="y")
    yield "Orange", counts_from_table(table_from_frame(categorical, target="y"))
    for name in ("rows.csv", "rows.parquet", "rows.db"):
        yield name, count(folder / name, target="y")


def content(counts):
    """All that discovery sees of counts."""
    counts = merged(counts, ranked=True)
    sides = [side and (side.labels[side.group], side.cell, side.trials) for side in (counts.days, counts.visitors)]
    attributes = [(each.name, each.kind, each.values) for each in counts.attributes]
    return counts.target, attributes, counts.codes, counts.trials, counts.positives.round(6), sides, counts.notes


@pytest.mark.parametrize("seed", range(12))
def test_every_source_gives_the_same_counts_and_rules(seed, tmp_path, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr(profiles, "SMALL_CELLS", 0)  # As for a large input, which the engine profiles.
    frame = random_frame(seed)
    expected, rules = count(frame, target="y"), discover(frame, target="y").to_frame()
    assert len(rules) > 0
    for source, counts in counts_by_source(frame, tmp_path):
        np.testing.assert_equal(content(counts), content(expected), source)
        pd.testing.assert_frame_equal(discover(counts).to_frame(), rules, obj=source)


def test_a_frame_has_its_time_and_visitor_found_and_its_bots_dropped():
    columns = random_columns(np.random.default_rng(0), 1000)
    frame = pd.DataFrame(columns)[["section", "date", "cookie", "user_agent"]].assign(y=1)
    for data in (frame, frame.drop(columns="user_agent")):
        counts = count(data, target="y")
        assert len(counts.days.labels) == 12 and counts.visitors and not {"date", "cookie"} & set(counts.names)
    assert count(frame, target="y").audit["bots"] == (frame["user_agent"] != TABLET).sum()


def test_only_a_files_marks_are_missing_values(tmp_path):
    frame = pd.DataFrame({"a": "x", "y": ["yes", "no", "NA"]})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    assert count(tmp_path / "rows.csv", target="y").totals == (2, 1)
    for options in ({}, {"keep_bots": True}):
        assert count(frame, target="y", **options).target.values == ("NA", "no", "yes")


def test_rules_score_any_librarys_frame():
    frame = random_frame(1)
    rules = discover(pl.from_pandas(frame), target="y")
    pd.testing.assert_frame_equal(rules.predict(pl.from_pandas(frame)), rules.predict(frame))


@pytest.mark.parametrize(
    "text",
    [
        "Ad,Age,Impressions,Clicks\n,,6100,184\nA,18-24,1000,31\nA,25-34,2100,53\nB,18-24,3000,100\n",
        "Ad,Age,Impressions,Clicks\nA,18-24,1000,31\nA,25-34,2100,53\nB,18-24,3000,100\nTotal: Account, --,6100,184\n",
        "Ad,Age,Impressions,Clicks\nA,18-24,1000,31\nA,25-34,2100,53\nB,,3000,100\n",
    ],
)
def test_a_report_has_the_same_totals_as_a_frame_and_as_a_file(tmp_path, text):
    (path := tmp_path / "report.csv").write_text(text)
    of_file, of_frame = (count(data, positives="Clicks", trials="Impressions") for data in (path, pd.read_csv(path)))
    assert of_frame.totals == of_file.totals == (6100, 184)
    assert (of_frame.audit["totals"], of_frame.notes) == (of_file.audit["totals"], of_file.notes)
