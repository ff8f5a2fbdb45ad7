"""Events are cut into visits here, and nowhere else: for goals, for funnels and for the visit predictors.

A visit is one visitor's events with one visit id or, where there are no ids, with no long pause between them.
"""

from ..base.errors import ClickstreamError
from ..base.progress import SILENT, Progress
from . import sql
from .columns import HIDDEN, Column
from .query import Events
from .sql import Sql

WHO = HIDDEN + "who"
"""This column tells visitors apart. It is absent if the events name no visitor."""
VISIT = HIDDEN + "visit"
"""Together with WHO, this column tells visits apart."""
NO_VISITOR = -1
"""This key stands for a missing value. No fingerprint is negative."""
_KEY_RANGE = 2**52
"""Fingerprints are cut to this, so that the weighted sum of as many as 40 still fits 64 bits."""
_STARTS = HIDDEN + "starts a visit"


def visitor_keys(events: Events) -> list[Sql]:
    """Give numbers that together tell visitors apart. They sort far faster than a user agent does."""
    if not events.fields.visitor:
        raise ClickstreamError("Visits need to know who the visitor is: name the visitor column.")
    return [sql.coalesce(sql.fingerprint(events.text(name)), NO_VISITOR) for name in events.fields.visitor]


def with_visit_keys(events: Events, legible: bool = False) -> Events:
    """Add WHO and, if the events have a visit id, VISIT. They are whatever groups quickest, unless `legible`."""
    visit, columns = events.fields.visit, {}
    if visitor := [name for name in events.fields.visitor if name != visit]:
        columns[WHO] = _legible_visitor(events, visitor) if legible else _visitor_key(events, visitor)
    if visit is not None:
        columns[VISIT] = Column(events.text(visit), "text") if legible else _key(events, visit)
    elif not visitor:
        raise ClickstreamError("Visits need to know who the visitor is: name the visitor's column, or the visit's.")
    else:
        events.time("Cutting visits at pauses")  # Raises if there is none.
    return events.with_columns(columns)


def is_in_a_visit(events: Events) -> Sql:
    """Make the condition that an event has what places it in a visit. Call `with_visit_keys` first."""
    needed = [WHO if events.fields.visit is None else VISIT, *filter(None, [events.fields.time])]
    return sql.all_of(sql.not_null(events[name]) for name in needed)


def with_visits(events: Events, gap: int, progress: Progress = SILENT) -> Events:
    """Complete the keys of `with_visit_keys`. Without visit ids, a pause of more than `gap` seconds starts a visit."""
    if events.fields.visit is not None:
        return _with_visitors_filled_in(events, progress) if WHO in events else events

    def window(of: Events) -> tuple[list[Sql], list[Sql]]:
        return [of[WHO]], [of.time()]

    pause = events.time() - sql.previous(events.time(), *window(events))
    starts = events.with_column(_STARTS, sql.case((pause <= gap, 0), otherwise=1), "integer").nested()
    # No frame: events of the same second are then summed together, in whatever order they come.
    numbers = sql.over(sql.total(starts[_STARTS]), *window(starts))
    return starts.with_column(VISIT, numbers, "integer").without(_STARTS).nested()


def visit_keys(events: Events) -> list[Sql]:
    """Give what a window over each visit is partitioned by, after `with_visits`."""
    return [events[name] for name in (WHO, VISIT) if name in events]


def _key(events: Events, name: str) -> Column:
    """Give a column as a key. Text is hashed to a number, unless the engine will group it by its codes."""
    kind = events.column(name).kind
    if kind == "integer" or (kind == "text" and events.engine.reads_columns_late(events.relation)):
        return Column(events[name], kind)
    return Column(sql.fingerprint(events.text(name)), "integer")


def _visitor_key(events: Events, names: list[str]) -> Column:
    """Give one key for these columns, which is missing only if they all are."""
    if len(names) == 1:
        return _key(events, names[0])
    prints = [sql.fingerprint(events.text(name)) for name in names]
    first, *others = (sql.coalesce(each % _KEY_RANGE, 0) * (2 * place + 1) for place, each in enumerate(prints))
    return Column(sql.case((_has_any(events, names), sum(others, first))), "integer")


def _legible_visitor(events: Events, names: list[str]) -> Column:
    """Give a cookie as it is written. Anything else is hashed, so that no address reaches a table or a report."""
    if len(names) == 1 and names[0] != events.fields.client:
        return Column(events.text(names[0]), "text")
    texts = [part for name in names for part in (sql.coalesce(events.text(name), ""), " ")]
    return Column(sql.case((_has_any(events, names), sql.fingerprint(sql.concat(*texts)))), "integer")


def _has_any(events: Events, names: list[str]) -> Sql:
    return sql.any_of(sql.not_null(events[name]) for name in names)


def _with_visitors_filled_in(events: Events, progress: Progress) -> Events:
    """Give events without a visitor the only one that their visit id has, or logging in would cut a visit in two."""
    if not events.where(sql.is_null(events[WHO])).count(progress):
        return events
    least, greatest = (sql.over(end(events[WHO]), [events[VISIT]]) for end in (sql.least, sql.greatest))
    who = sql.case((least.eq(greatest), least), otherwise=events[WHO])
    return events.with_column(WHO, who, events.column(WHO).kind).nested()
