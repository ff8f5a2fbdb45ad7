"""From events to counts. The engine groups the rows, and only the groups come back."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ..base.errors import ClickstreamError, listing
from ..base.progress import SILENT, Progress
from ..base.text import plural
from ..counts import VISITOR_BUCKETS, Counts, Roles, count_frame, looks_like_id, merged, named_like_code
from ..counts.outcome import NO, YES
from ..counts.screening import holds_addresses
from ..events import DROPPED, HIDDEN, Column, Events, sql, with_time, with_visitor
from ..events.formats.evidence import MISSING_NUMBER, MISSING_TEXT
from ..events.options import to_options
from ..events.sessions import visitor_keys
from .narrowing import narrowed
from .outcome import trials_of, with_checked_amounts, with_outcome
from .preparation import travelling

_DAY, _BUCKET, _TRIALS = HIDDEN + "day", HIDDEN + "bucket", HIDDEN + "trials"
_LAST_DAY = 106_751
"""In the year 2262. A time beyond it is a mistake, and in no day."""
MOST_SORTED_CELLS = 500_000
ONE_PASS_ROWS = 10_000_000
"""Up to this many rows, grouping by day and visitor at once is quicker than going through them twice."""


def count_events(events: Events, roles: Roles, progress: Progress = SILENT, *, by_visitor: bool = True) -> Counts:
    """Counts that are only written out can do without their side table `by_visitor`, which is the largest."""
    events = with_roles(events, roles, progress.part(0, 0.05))
    events = events if by_visitor else replace(events, fields=replace(events.fields, visitor=()))
    roles = with_outcome(events, roles)
    for name in (*roles.outcome_columns, *(roles.by or ()), *roles.ignore, *roles.nominal):
        events.column(name)
    rows = events.audit["kept"] if "kept" in events.audit else events.count(progress.part(0.05, 0.05))
    _require_rows(events, rows)
    events = with_checked_amounts(events, roles, progress.part(0.05, 0.1))
    names, notes = (list(roles.by), []) if roles.by is not None else default_attributes(events, progress.part(0.1, 0.1))
    names = [name for name in names if name not in roles.ignore and (roles.by or name not in roles.outcome_columns)]
    nominal = [*roles.nominal, *(["status"] if events.access_log else [])]
    columns = {name: as_attribute(events, name, name in nominal) for name in names}
    target = {roles.target: as_attribute(events, roles.target, roles.target in roles.nominal)} if roles.target else {}
    grouped = replace(
        roles,
        weight=None if roles.trials else _TRIALS,
        time=_DAY if events.fields.time else None,
        visitor=_BUCKET if events.fields.visitor else None,
        by=None if roles.by is None else tuple(names),
        ignore=(),
        nominal=tuple(name for name in nominal if name in columns or name in target),
    )
    columns, edges, left_out = narrowed(events, columns, roles, grouped.nominal, rows, progress.part(0.1, 0.3))
    frame, in_buckets = _groups(events, columns | target, roles, rows, progress.part(0.3, 0.9))
    pa.default_memory_pool().release_unused()  # From here on it is NumPy that needs the room.
    if not (roles.weight or roles.trials) and (counted := int(frame[_TRIALS].sum())) != rows:
        notes.append(f"The table changed while it was read: the audit has {rows:,} rows, and the counts {counted:,}.")
    counts = count_frame(frame, grouped, by_visitor=in_buckets, edges=edges)
    del frame, in_buckets
    pa.default_memory_pool().release_unused()
    # Engines return groups in any order, and the same input should write the same file.
    counts = merged(counts, ranked=True) if len(counts) <= MOST_SORTED_CELLS else counts
    progress(1)
    missing = missing_days(counts)
    gaps = [f"There are no events on {plural(len(missing), 'day')}: {listing(missing, 4)}."] if missing else []
    # Next week's file may have only numbers in a column that has text now.
    labelled = [attribute.name for attribute in counts.attributes if attribute.kind == "nominal"]
    own = to_options(
        replace(roles, time=None, visitor=None, nominal=tuple(dict.fromkeys([*grouped.nominal, *labelled])))
    )
    return replace(
        counts,
        rows=rows,
        notes=(*events.notes, *notes, *left_out, *gaps, *counts.notes),
        audit={**events.audit, **({"missing_days": missing} if missing else {})},
        preparation=travelling({**events.preparation, **own}),
    )


def with_roles(events: Events, roles: Roles, progress: Progress = SILENT) -> Events:
    """With the time and the visitor that the roles name, where they do."""
    if roles.time is not None and roles.time != events.fields.time:
        events = with_time(events, [roles.time], events.preparation.get("day_first"), progress)
        events = replace(events, preparation={**events.preparation, "time": [roles.time]})
    if roles.visitor is not None:
        events = replace(
            with_visitor(events, [roles.visitor]), preparation={**events.preparation, "visitor": [roles.visitor]}
        )
    return events


def default_attributes(events: Events, progress: Progress = SILENT) -> tuple[list[str], list[str]]:
    """What to count by unless the user chooses, and a note on each column that is left out."""
    texts = [name for name in events.attributes if events.column(name).kind == "text" and not events.access_log]
    sample = events.some(200, texts, progress) if texts else pd.DataFrame()
    reasons = {
        name: "it holds client addresses" for name in sample if holds_addresses(name, sample[name].cat.categories)
    }
    for name in events.attributes:
        if name == events.fields.client and (name.lower() != "client" or name in reasons):
            reasons[name] = "it holds client addresses"
        elif events.column(name).kind == "time":
            reasons[name] = "it holds times"
    reasons = dict.fromkeys(_mere_keys(events, progress), "it is a key, with few rows a value") | reasons
    notes = [f"Left out {name!r}: {reason}." for name, reason in reasons.items()]
    return [name for name in events.attributes if name not in reasons], notes


def as_attribute(events: Events, name: str, nominal: bool) -> Column:
    """A column as a model sees it. Codes and dates are text, spelt as in the file."""
    column = events.column(name)
    # An id that one file writes as 7.0 is the next one's 7.
    as_written = column.kind == "time" or (nominal and not (column.kind == "integer" and named_like_code(name)))
    if column.spelling is None or not as_written:
        return column
    return Column(sql.case((~column.spelling.isin(*MISSING_TEXT), column.spelling)), "text")


def with_datetimes(frame: pd.DataFrame, columns: dict[str, Column]) -> pd.DataFrame:
    times = [name for name, column in columns.items() if column.kind == "time"]
    return frame.assign(**{name: pd.to_datetime(frame[name], unit="s") for name in times}) if times else frame


def missing_days(counts: Counts) -> list[str]:
    """The days without events, in a log that has events on most."""
    days = counts.days.labels if counts.days is not None else np.array([], "datetime64[D]")
    if len(days) < 2 or (days[-1] - days[0]).astype(int) >= 1.5 * len(days) + 1:
        return []
    return [str(day) for day in np.setdiff1d(np.arange(days[0], days[-1]), days)]


def _groups(
    events: Events, keys: dict[str, Column], roles: Roles, rows: int, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The rows grouped by day, and again by visitor bucket unless the first grouping is by both."""
    figures = {roles.trials or _TRIALS: Column(trials_of(events, roles), "number")}
    if roles.positives is not None:
        figures[roles.positives] = Column(sql.total(sql.cast(events[roles.positives], "number")), "number")
    day = {_DAY: Column(events.local_day(progress.part(0, 0)), "integer")} if events.fields.time else {}
    bucket = {_BUCKET: Column(_visitor_bucket(events), "integer")} if events.fields.visitor else {}

    def group(by: dict[str, Column], part: Progress) -> pd.DataFrame:
        frame = with_datetimes(events.aggregate(keys | by, figures, part, unmerged=True), keys)
        if _DAY in frame and not (possible := frame[_DAY].between(-_LAST_DAY, _LAST_DAY)).all():
            frame[_DAY] = frame[_DAY].where(possible)
        if roles.target is not None:
            frame[roles.target] = _without_marks(frame[roles.target])
        return frame

    if not (day and bucket) or rows <= ONE_PASS_ROWS:
        return group(day | bucket, progress), None
    by_day, by_visitor = group(day, progress.part(0, 0.5)), group(bucket, progress.part(0.5, 1))
    for name in by_day.select_dtypes("category"):  # Or joining the two would make objects of them.
        values = by_day[name].cat.categories.union(by_visitor[name].cat.categories, sort=False)
        by_day[name], by_visitor[name] = (
            by_day[name].cat.set_categories(values),
            by_visitor[name].cat.set_categories(values),
        )
    return by_day, by_visitor


def _visitor_bucket(events: Events) -> sql.Sql:
    first, *others = visitor_keys(events)
    # Each key is reduced by itself first, so that their combinations are few.
    parts = sum(((key + 1) % VISITOR_BUCKETS for key in others), first % VISITOR_BUCKETS)
    return sql.case((first >= 0, parts % VISITOR_BUCKETS))


def _without_marks(target: pd.Series) -> pd.Series:
    """Among yeses and noes, `NA` can only mean missing."""
    values = set(target.cat.categories) if isinstance(target.dtype, pd.CategoricalDtype) else set()
    marks = values & set(MISSING_NUMBER)
    return (
        target.cat.remove_categories(marks)
        if marks and {value.lower() for value in values - marks} <= YES | NO
        else target
    )


def _mere_keys(events: Events, progress: Progress) -> list[str]:
    """The columns that cleaning matched rows on, unless they have few values, as a banner in a key does."""
    keys = [key.partition("=")[0] for option in ("unique", "key", "fold") for key in events.preparation.get(option, ())]
    sizes = {key: Column(sql.distinct_count(events[key]), "integer") for key in keys if key in events.attributes}
    values = events.aggregate((), sizes, progress).iloc[0] if sizes else {}
    return [key for key in sizes if looks_like_id(values[key], events.audit["kept"] / 20)]


def _require_rows(events: Events, rows: int) -> None:
    if rows:
        return
    causes: Collection[str] = [f"{events.audit[cause]:,} as {cause}" for cause in DROPPED if events.audit.get(cause)]
    if not causes:
        raise ClickstreamError("The input has no rows.")
    hints = [f"--keep-{cause}" for cause in ("bots", "assets") if events.audit.get(cause)]
    advice = f" See {' and '.join(hints)}." if hints else ""
    raise ClickstreamError(f"No row is left to count: cleaning dropped {', '.join(causes)}.{advice}")
