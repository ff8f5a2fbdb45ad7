"""The day and the visitor bucket of each row of a data frame."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from ..base.errors import ClickstreamError
from .coding import distinct_values, is_numeric, label, recoded
from .table import VISITOR_BUCKETS, Codes

Groups = tuple[NDArray[Any], Codes]
"""The groups' labels, and each row's index into them."""


def days_of(name: str, column: pd.Series) -> Groups:
    """Calendar days on the column's own clock."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.remove_unused_categories()
    codes, values = distinct_values(
        wall_clock(column).dt.normalize() if types.is_datetime64_any_dtype(column) else column
    )
    days = _as_days(name, pd.Series(values, dtype=object).infer_objects())
    day_codes, labels = pd.factorize(days, sort=True)
    return np.asarray(labels).astype("datetime64[D]"), recoded(codes, day_codes, dtype=np.int32)


def wall_clock(times: pd.Series) -> pd.Series:
    """Datetimes as their zone's clocks show them. pandas would ask the zone about every row, not every hour."""
    if not isinstance(times.dtype, pd.DatetimeTZDtype):
        return times.dt.tz_localize(None)
    utc = times.dt.tz_convert(None)
    codes, hours = pd.factorize(utc.dt.floor("h"), use_na_sentinel=False)
    first, last = (
        (instants.tz_localize("UTC").tz_convert(times.dt.tz).tz_localize(None) - instants).to_numpy()
        for instants in (hours, hours + pd.Timedelta(3599, "s").as_unit("s"))
    )
    local = utc + first[codes]
    changing = (first != last)[codes]
    local[changing] = times[changing].dt.tz_localize(None).to_numpy()
    return local


def _as_days(name: str, values: pd.Series) -> NDArray[np.datetime64]:
    if is_numeric(values):
        largest = values.abs().max()
        if values.between(19000101, 21001231).all():
            return _as_days(name, values.astype("int64").astype(str))
        # Day numbers, or else epoch seconds, milliseconds, microseconds or nanoseconds.
        per_day = (
            1 if largest < 1e6 else next((86_400 * unit for unit in (1, 1e3, 1e6, 1e9) if largest < 1e11 * unit), 0)
        )
        if not per_day or values.min() / per_day < -700_000:
            raise ClickstreamError(f"Column {name!r} has {largest:.3g}, which is no day number or epoch time.")
        return (values // per_day).to_numpy(dtype="int64").astype("datetime64[D]")
    dates = values.astype(str).str.extract(r"^\s*(\d{4})[-/]?(\d\d?)[-/]?(\d\d?)(?!\d)")
    days = pd.to_datetime(dates[0] + "-" + dates[1] + "-" + dates[2], format="%Y-%m-%d", errors="coerce")
    if days.isna().any():
        raise ClickstreamError(
            f"Column {name!r} has the time {str(values[days.isna()].iloc[0])!r}. In a data frame, give times as "
            "datetimes, epoch seconds or text that starts with the year."
        )
    return days.to_numpy().astype("datetime64[D]")


def buckets_of(column: pd.Series) -> Groups:
    """Hashed visitor buckets. Integers that are already bucket numbers stay as they are."""
    codes, values = distinct_values(column)
    if is_numeric(column) and all(value in range(VISITOR_BUCKETS) for value in values):
        buckets = np.array(values, dtype=np.int64)
    else:
        hashes = pd.util.hash_array(np.array([label(value) for value in values], dtype=object), categorize=False)
        buckets = (hashes % np.uint64(VISITOR_BUCKETS)).astype(np.int64)
    return np.arange(VISITOR_BUCKETS), recoded(codes, buckets, dtype=np.int32)
