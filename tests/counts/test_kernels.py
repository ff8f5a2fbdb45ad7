"""The kernels on coded columns, each against pandas."""

from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream.base.spreadsheets import as_text, csv_text
from orangecontrib.clickstream.counts import Strata
from orangecontrib.clickstream.counts._cells import totals
from orangecontrib.clickstream.counts.clocks import wall_clock
from orangecontrib.clickstream.counts.coding import code_type, distinct_numbers
from orangecontrib.clickstream.counts.merging import group_rows, summed_strata


def columns_of(rng, rows):
    sizes = rng.choice([0, 1, 2, 3, 7, 8, 127, 300, 40_000], rng.integers(1, 14)).tolist()
    types = [rng.choice([code_type(size), np.int64]) for size in sizes]
    drawn = [(size + 1) * rng.random(rows) ** 4 // 1 - 1 for size in sizes]
    return [codes.astype(kind) for codes, kind in zip(drawn, types, strict=True)], sizes


@pytest.mark.parametrize("rows", [0, 1, 5, 1024, 3000, 150_000])
def test_groups_and_totals(rows):
    rng = np.random.default_rng(rows)
    for _ in range(2 if rows > 10_000 else 12):
        columns, sizes = columns_of(rng, rows)
        frame = pd.DataFrame(dict(enumerate(columns)))
        for ranked in (False, True):
            wanted = frame.groupby(list(frame), sort=ranked).ngroup()
            groups, count = group_rows(columns, sizes, rows, ranked)
            assert groups.tolist() == wanted.tolist() and count == wanted.nunique()
        weights = rng.random((2, rows))
        for codes, size, margin in zip(columns, sizes, totals(columns, sizes, *weights), strict=True):
            wanted = [np.bincount(codes.astype(int) + 1, each, size + 1) for each in weights]
            np.testing.assert_allclose(margin.T, wanted)


@pytest.mark.parametrize(("cells", "groups"), [(1, 1), (30, 64), (2000, 200)])
def test_side_tables(cells, groups):
    rng = np.random.default_rng(cells)
    frame = pd.DataFrame({"cell": rng.integers(0, cells, 3000), "group": rng.integers(-1, groups, 3000)})
    frame = frame.assign(trials=rng.integers(0, 3, 3000) / 2, positives=rng.integers(0, 9, 3000) / 4)
    side = summed_strata(Strata(np.arange(groups), *(frame[name].to_numpy() for name in frame)))
    wanted = (
        frame.query("group >= 0 and (trials > 0 or positives > 0)").groupby(["cell", "group"], as_index=False).sum()
    )
    np.testing.assert_array_equal([side.cell, side.group, side.trials, side.positives], wanted.T)


@pytest.mark.parametrize("numbers", [[3, -2, 3, 200], [-(2**63), 2**63 - 1], [2**60, 2**60 + 1], [10**9, 0], []])
def test_integers_are_coded_as_their_floats_are(numbers):
    column = pd.Series(numbers, dtype="int64")
    found, wanted = distinct_numbers(column), distinct_numbers(column.astype(float))
    assert [each.tolist() for each in found] == [each.tolist() for each in wanted]


def test_csv_is_what_pandas_writes_with_formulas_made_text():
    texts = ["a,b", 'say "x"', "two\nlines", "=1+1", "\u00a0@x", "-5", "", None, "é"]
    frame = pd.DataFrame(
        {
            "=text": texts,
            "coded": pd.Categorical(texts),
            "a,number": [0.1, 1e-7, 1e22, np.nan, 3, -2.5, np.inf, 1 / 3, 3],
            "whole": pd.array([1, None, 3, 4, 5, 6, 7, 8, 2**60], "Int64"),
            "flag": [True, False, True] * 3,
            "mixed": [1, 1.0, True, "1", None, "+x", 2.5, -1, "z"],
            "day": pd.to_datetime([1, 2, None] * 3, unit="D"),
            "instant": pd.to_datetime([1, 2, None] * 3, unit="s", utc=True).tz_convert("Asia/Tokyo"),
        }
    )
    safe = frame.assign(**{name: frame[name].astype(object).map(as_text) for name in ("=text", "coded", "mixed")})
    for columns in (frame.columns, ["=text"]):
        names = list(map(as_text, columns))
        assert csv_text(frame[columns]) == safe[columns].to_csv(index=False, header=names, lineterminator="\n")
    assert (csv_text(frame[["whole"]][:0]), csv_text(frame[:0], header=False)) == ("whole\n", "")


@pytest.mark.parametrize("zone", ["Europe/Amsterdam", "Australia/Lord_Howe", "America/St_Johns", "UTC"])
def test_wall_clocks_are_pandas_own(zone):
    seconds = np.random.default_rng(0).integers(1_700_000_000, 1_731_000_000, 60_000)
    times = pd.Series(pd.to_datetime([*seconds, None], unit="s", utc=True).tz_convert(ZoneInfo(zone)))
    for some in (times, times[:0], times[-1:], times.dt.as_unit("s").set_axis([0] * len(times))):
        pd.testing.assert_series_equal(wall_clock(some), some.dt.tz_localize(None))


@pytest.mark.parametrize("values", [50, 10**9])
@pytest.mark.parametrize("share_missing", [0, 0.1])
def test_long_columns_of_numbers_are_coded_in_ascending_order(values, share_missing):
    rng = np.random.default_rng(values)
    numbers = np.where(rng.random(150_000) < share_missing, np.nan, rng.integers(-values, values, 150_000) / 4)
    codes, distinct = distinct_numbers(pd.Series(numbers))
    assert (np.diff(distinct) > 0).all() and len(distinct) == pd.Series(numbers).nunique()
    np.testing.assert_array_equal(np.append(distinct, np.nan)[codes], numbers)
