"""Counting a data frame as it stands. It gives what the engine would, without the cost of starting one."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..base.errors import ClickstreamError, require_choice
from ..counts import VISITOR_BUCKETS, Counts
from ..counts.coding import distinct_values, label, recoded
from ..counts.frames import code_rows, merge_rows, with_units
from ..counts.plan import Hints, candidates, possible_metrics, settle_roles
from ..counts.units import Groups, day_groups
from ..counts.utc_offsets import MIXED, zone_to_follow
from ..events import DROPPED, sql
from ..events.fields import GLANCE_ROWS, text_column, time_candidates, visitor_column
from ..events.frame_times import local_days
from ..options import ContextSettings, ReadSettings, Roles
from .preparation import LEARNED
from .summary import require_rows, with_summary


class FrameUnits(NamedTuple):
    """A frame's rows are grouped by day and by visitor, if it has such columns: see `counts.units`."""

    columns: list[str]
    """These are the columns of the time and the visitor, which are no attributes."""
    days: Groups | None
    buckets: Groups | None
    options: dict[str, Any]


def find_units(frame: pd.DataFrame, reading: ReadSettings, context: ContextSettings) -> FrameUnits | None:
    """Decide whether a frame can be counted in memory and, if so, find its days and visitors, which it may lack.

    Give None if its rows need the engine: for cleaning, for context or for a time zone.
    """
    options, kinds = reading.to_options(), {name: _kind(dtype) for name, dtype in frame.dtypes.items()}
    has_agents = text_column("user_agent", kinds) is not None
    engine_options = options.keys() - {"time", "visitor", "day_first", *LEARNED}
    if engine_options or context.to_options() or has_agents:  # Where there are user agents, bots may have to go.
        return None
    for name in (*reading.time, *reading.visitor):
        require_choice("column", name, kinds)
    time = list(reading.time) or next(time_candidates(kinds, lambda name: frame[name].head(GLANCE_ROWS)), [])
    found = None if reading.visitor else visitor_column(kinds, lambda name: frame[name].nunique())
    visitor = [found] if found else list(reading.visitor)
    if len(time) > 1 or len(visitor) > 1:
        return None
    try:
        numbers, written = local_days(time[0], frame[time[0]], reading) if time else (None, "")
    except ClickstreamError:
        return None  # The engine reports it, or goes on to the next column that may be the time.
    if written == MIXED:
        return None  # The engine has a note on that.
    days = None if numbers is None else day_groups(numbers)
    options |= {"learned_zone": zone_to_follow(written, reading.learned_zone)} if time else {}
    return FrameUnits(time + visitor, days, _buckets(frame[visitor[0]]) if visitor else None, options)


def count_frame(frame: pd.DataFrame, roles: Roles, units: FrameUnits, hints: Hints) -> Counts:
    """Merge a frame's rows into counts."""
    columns = dict(frame.items())
    roles = settle_roles(roles, columns)
    audit = {"lines": len(frame), "kept": len(frame), **dict.fromkeys(DROPPED, 0)}
    require_rows(len(frame), audit)
    free = [name for name in columns if name not in units.columns]
    numbers = [name for name in free if _kind(columns[name].dtype) == "number"]
    attributes = [*candidates(roles, free), *possible_metrics(roles, numbers)]
    rows = code_rows(columns, attributes, roles, replace(hints, has_time=units.days is not None), len(frame))
    rows = with_units(rows, roles, units.days, units.buckets)
    return with_summary(merge_rows(rows, as_chosen=roles.by is not None), roles, audit, units.options)


def _kind(dtype: Any) -> sql.Kind:
    if dtype.kind == "M":
        return "time"
    return "number" if dtype.kind in "iuf" else "text"


def _buckets(visitors: pd.Series) -> Groups:
    """Hash each visitor into a bucket, with the hash that the engines use."""
    codes, values = distinct_values(visitors)
    buckets = np.array([sql.fingerprint_of(label(value)) % VISITOR_BUCKETS for value in values], np.int32)
    return Groups(np.arange(VISITOR_BUCKETS), recoded(codes, buckets, dtype=np.int32))
