"""Which column is the time, and how its values become instants."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ..base.errors import ClickstreamError
from ..base.progress import SILENT, Progress
from . import sql
from .formats.names import column_for
from .query import HIDDEN, MICROSECOND, WALL_CLOCK, Column, Events
from .sql import Sql
from .zones import DAY

MILLION = 1_000_000
EXCEL_EPOCH = 25_569
_EXACT, _NAIVE = HIDDEN + "exact", HIDDEN + "naive"
_CLOCK = re.compile(r"(?i)\d\d?:\d\d.*")


def time_columns(name: str, microseconds: Sql, naive: Sql | bool, spelling: Sql = None) -> dict[str, Column]:
    """A time column and its hidden companions. `naive` says where the time was written without an offset."""
    seconds = sql.floor_divide(microseconds, MILLION)
    columns = {
        name: Column(seconds, "time", spelling=spelling),
        MICROSECOND + name: Column(microseconds - seconds * MILLION, "integer"),
    }
    if naive is not False:
        columns[WALL_CLOCK + name] = Column(seconds if naive is True else sql.case((naive, seconds)), "integer")
    return columns


def date_order(name: str, not_day_first: int, not_month_first: int, either: str, day_first: bool | None) -> bool:
    """Whether to read dates day first, given how many allow only one order, and one that allows both."""
    if not_day_first and not_month_first:
        raise ClickstreamError(f"Column {name!r} has some dates with the day first, and some with the month first.")
    if day_first is not None and (not_day_first if day_first else not_month_first):
        raise ClickstreamError(
            f"Column {name!r} has dates that cannot have the {'day' if day_first else 'month'} first."
        )
    if day_first is None and either and not (not_day_first or not_month_first):
        raise ClickstreamError(
            f"The dates in {name!r} are ambiguous: {either} may have the day or the month first; "
            "say which (--day-first or --month-first)."
        )
    return not not_day_first if day_first is None else day_first


def parse_times(texts: pd.Series, day_first: bool | None = None) -> tuple[pd.Series, pd.Series]:
    """Seconds since 1970, and whether each was written without an offset, and so is on some local clock."""
    exact, naive = _microseconds(texts, day_first)
    return exact // MILLION, naive


def with_time(events: Events, names: Sequence[str], day_first: bool | None, progress: Progress = SILENT) -> Events:
    """The events with this column as their time, or these two as their date and time of day."""
    if len(names) > 2:
        raise ClickstreamError("Name one time column, or two: the date and the time of day.")
    name, zone = names[0], events.time_zone
    if len(names) == 1 and name == events.fields.time:
        return events
    timed = replace(events, time_zone="UTC", _spans={})
    if events.column(name).kind != "time":
        timed = _converted(timed, name, day_first, progress)
    if len(names) == 2:
        timed = _with_clock(timed, name, names[1], progress)
    attributes = tuple(each for each in events.attributes if each not in names)
    timed = replace(timed, fields=replace(events.fields, time=name), attributes=attributes, time_problem="")
    return timed.in_zone(zone, progress)


def with_time_found(events: Events, day_first: bool | None, progress: Progress = SILENT) -> Events:
    """With the column that is plainly the events' time, if there is one."""
    names = [name for name in events.names if name not in events.empty]
    date, clock = column_for("date", names), column_for("clock", names)
    candidates = [[date, clock]] if date and clock and _holds_clocks(events, clock, progress) else []
    candidates += [[name] for name in (column_for("time", names), date) if name]
    candidates += [[name] for name in names if events.column(name).kind == "time"]
    for candidate in candidates:
        if _looks_like_time(events, candidate[0], progress):
            try:
                return with_time(events, candidate, day_first, progress)
            except ClickstreamError as problem:
                events = replace(events, time_problem=events.time_problem or str(problem))
    return events.with_notes(events.time_problem) if events.time_problem else events


def _holds_clocks(events: Events, name: str, progress: Progress) -> bool:
    texts = events.some(100, [name], progress)[name].dropna() if events.column(name).kind == "text" else ()
    return len(texts) > 0 and all(map(_CLOCK.fullmatch, texts))


def _looks_like_time(events: Events, name: str, progress: Progress) -> bool:
    """A column called `time` may as well hold durations, and a column of times may be filled only after a click."""
    from .formats.blocks import Coded

    if events.access_log and name == "time":
        return True
    values = events.some(1000, [name], progress)[name]
    if 2 * values.count() <= len(values):
        return False
    if events.column(name).kind == "time":
        return True
    texts = values.dropna().astype(object).map(lambda value: value if isinstance(value, str) else f"{value:.0f}")
    exact = Coded.of(pa.array(texts, pa.string())).times(epochs=True)[0].max(axis=0)
    return bool(np.mean((exact > 6e14) & (exact < 4e15)) > 0.5)


def _converted(events: Events, name: str, day_first: bool | None, progress: Progress) -> Events:
    from .formats.evidence import MISSING_NUMBER

    column = events.column(name)
    if column.kind != "text":
        ends = {"least": Column(sql.least(column.sql), "number"), "most": Column(sql.greatest(column.sql), "number")}
        least, most = events.aggregate((), ends, progress).iloc[0]
        if not (19000101 <= least <= most <= 21001231 or 19000101e6 <= least <= most <= 21001231e6):
            exact, naive = _of_number(name, column, least, most)
            return events.with_columns(time_columns(name, exact, naive, events.text(name)), attribute=False)

    def describe(texts: list[str]) -> pd.DataFrame:
        exact, naive = _microseconds(pd.Series(texts, dtype=object, name=name), day_first)
        if len(unread := [text for text in np.array(texts, object)[exact.isna()] if text not in ("", *MISSING_NUMBER)]):
            raise ClickstreamError(f"Column {name!r} has {min(unread)[:60]!r}, which is not a time that can be read.")
        return pd.DataFrame({_EXACT: exact, _NAIVE: naive.astype(int)})

    read = events.mapped(events.text(name), describe, progress)
    columns = time_columns(name, read[_EXACT], read[_NAIVE].eq(1), events.text(name))
    return read.with_columns(columns, attribute=False).without(_EXACT, _NAIVE)


def _of_number(name: str, column: Column, least: float, most: float) -> tuple[Sql, bool]:
    """Microseconds from epoch numbers in any unit, or from a count of days, and whether they are on a local clock."""
    in_days = most < 1e6 and re.search("(?i)day|date", name) is not None
    excel = 36_526 <= least <= most < 73_051 and (column.kind == "number" or "date" in name.lower())
    if in_days or excel:
        seconds = (sql.cast(column.sql, "number") - EXCEL_EPOCH * excel) * DAY + 0.5
        return sql.floor_divide(seconds, 1) * MILLION, True
    if most >= 1e17:
        return sql.floor_divide(column.sql, 1000), False
    if least < 1e11 <= most and most > 100 * least > 0:  # Seconds and milliseconds, mixed.
        return sql.floor_divide(
            sql.case((column.sql < 10**11, column.sql * 1000), otherwise=column.sql) * 1000, 1
        ), False
    unit = 1 if most >= 1e14 else 1000 if most >= 1e11 else MILLION
    return (column.sql * unit if column.kind == "integer" else sql.floor_divide(column.sql * unit + 0.5, 1)), False


def _with_clock(events: Events, date: str, clock: str, progress: Progress) -> Events:
    def describe(texts: list[str]) -> pd.DataFrame:
        exact, naive = _microseconds(pd.Series([f"1970-01-01 {text}" for text in texts], dtype=object), None)
        if exact.isna().any():
            raise ClickstreamError(f"Column {clock!r} has {texts[exact.isna().argmax()]!r}, which is no time of day.")
        return pd.DataFrame({_EXACT: exact, _NAIVE: naive.astype(int)})

    read = events.mapped(events.text(clock), describe, progress)
    day = read[WALL_CLOCK + date] if WALL_CLOCK + date in read else read[date]
    columns = time_columns(date, day * MILLION + read[_EXACT], read[_NAIVE].eq(1), events.column(date).spelling)
    return read.with_columns(columns, attribute=False).without(_EXACT, _NAIVE)


def _microseconds(texts: pd.Series, day_first: bool | None) -> tuple[pd.Series, pd.Series]:
    from .formats._values import NO_TIME
    from .formats.blocks import Coded

    coded = Coded.of(pa.array(texts.astype("string").str.strip(), pa.string()))
    (day, month), zoned = coded.times(epochs=True)
    is_day, is_month = day != NO_TIME, month != NO_TIME
    either = coded.values.filter(is_day & is_month & (day != month))[:1].to_pylist()
    only = int((is_month & ~is_day).sum()), int((is_day & ~is_month).sum())
    chosen = day if date_order(str(texts.name), *only, repr(either[0]) if either else "", day_first) else month
    exact = coded.per_row(chosen, NO_TIME)
    known = pd.arrays.IntegerArray(exact, exact == NO_TIME)
    return pd.Series(known, texts.index), pd.Series(coded.per_row(~zoned, False), texts.index)
