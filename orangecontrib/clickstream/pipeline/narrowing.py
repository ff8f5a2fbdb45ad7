"""Keeping a large input's groups few: ids are left out, and numbers are binned, before the engine groups the rows."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ..base.progress import Progress
from ..counts import MOST_EXACT_VALUES, Floats, Roles, count_frame, looks_like_id, named_like_code
from ..events import HIDDEN, Column, Events, sql
from .outcome import trials_of

SMALL_CELLS = 20_000_000
"""An input up to this size can come back ungrouped, and `count_frame` does the same there."""
GLANCE_ROWS = 20_000
MOST_FETCHED_VALUES = 5_000_000
_TRIALS = HIDDEN + "trials"


def narrowed(
    events: Events, columns: dict[str, Column], roles: Roles, nominal: Collection[str], rows: int, progress: Progress
) -> tuple[dict[str, Column], dict[str, Floats], list[str]]:
    """The columns to group by, the edges of those that are binned, and a note on each that is left out."""
    if rows * len(columns) <= SMALL_CELLS or events.access_log:
        return columns, {}, []
    events = events.with_columns(columns)
    glance = events.some(GLANCE_ROWS, list(columns), progress.part(0, 0))
    many = [name for name in columns if glance[name].nunique() > MOST_EXACT_VALUES / 2]
    columns, edges, notes = dict(columns), {}, []
    trials = {_TRIALS: Column(trials_of(events, roles), "number")}
    for i, name in enumerate(many):
        part, column = progress.part(i / len(many), (i + 1) / len(many)), columns[name]
        sizes = {"values": Column(sql.distinct_count(column.sql), "integer"), **trials}
        values, total = events.aggregate((), sizes, part.part(0, 0.5)).iloc[0]
        labels = column.kind == "text" or name in nominal or (column.kind == "integer" and named_like_code(name))
        if (
            roles.by is None
            and looks_like_id(values, total)
            and (labels or (column.kind == "integer" and values > MOST_FETCHED_VALUES))
        ):
            del columns[name]
            notes.append(f"Left out {name!r}: it looks like an id, with about one trial a value.")
        elif not labels and values > MOST_EXACT_VALUES:
            margin = _margin(events, name, trials, values, part.part(0.5, 1))
            alone = count_frame(margin, Roles(weight=_TRIALS, by=None if roles.by is None else (name,)))
            notes += alone.notes
            if not alone.attributes:
                del columns[name]
            elif alone.attributes[0].pre_binned:
                edges[name] = np.asarray(alone.attributes[0].values)
                lows = edges[name].tolist()
                lower_edge = sql.case((sql.not_null(column.sql), sql.stepwise(column.sql, lows[1:], lows)))
                columns[name] = Column(lower_edge, "number")
    return columns, edges, notes


def _margin(events: Events, name: str, trials: dict[str, Column], values: int, progress: Progress) -> pd.DataFrame:
    if values <= MOST_FETCHED_VALUES:
        return events.aggregate([name], trials, progress)
    return events.sample(MOST_FETCHED_VALUES // 5, [name], progress).assign(**{_TRIALS: 1})
