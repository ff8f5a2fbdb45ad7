"""Clean events become a row for each visit here: its first event, and when it reached each step.

The windows run over a few hidden columns of numbers, and only the first events' own columns are joined back.
`trials` then makes the visits the trials of one step.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...base.text import plural
from ...counts.names import column_for
from ...options.reading import ReadSettings
from ...options.times import parse_duration
from .. import sql
from ..columns import HIDDEN, Column
from ..event_tables import FIRST_EVENT, LANDING_PAGE, RETURNING
from ..query import ROW, Events
from ..sessions import VISIT, WHO, is_in_a_visit, visit_keys, with_visit_keys, with_visits
from ..sql import Sql
from ..steps import is_step
from .filters import period
from .keys import INSTANT, order, with_order

REACHED, SEEN = HIDDEN + "reached ", HIDDEN + "seen "
"""With a step's number, these name the visit's *place* at that step, and at what `saw` looks for; missing if never.

A place is twice the instant, plus one for an event that comes last among those of its instant.
"""
VALUE = HIDDEN + "value"
"""This column sums the values of the visit's events at the last step."""
FIRST_AT = HIDDEN + "first at "
"""With a step's number, this names the instant of the visit's first such event, whatever came before it."""
_IS_STEP, _IS_SOUGHT = HIDDEN + "is step ", HIDDEN + "is sought "
_START, _RETURNS, _RANK = HIDDEN + "start", HIDDEN + "returns", HIDDEN + "rank"
_FURTHEST, _FOLLOWS = HIDDEN + "furthest step", HIDDEN + "follows"


def as_visits(events: Events, settings: ReadSettings, progress: Progress) -> Events:
    """Give a row for each visit that begins in the settings' period."""
    steps = settings.steps
    marked = _with_marks(events, settings)
    added = [name for name in marked.columns if name not in events]
    narrow = events.sorts_narrow
    work = _only(marked, [ROW, *added, *filter(None, [events.fields.time])]) if narrow else marked
    work = work.kept(progress.part(0, 0.3, "Cutting visits"))
    work = work.where(is_in_a_visit(work))
    placed = work.count(progress.part(0.3, 0.3))

    work = with_visits(work, parse_duration(settings.visit_gap), progress.part(0.3, 0.3))
    work = _telling_events(work)
    work = _with_steps_reached(work, len(steps), settings.any_order)
    work = _opening_events(work, len(steps), len(settings.saw), settings.any_order)
    facts = [name for name in work.columns if name not in events]
    if narrow:
        work = work.only([ROW, *facts]).kept(progress.part(0.3, 0.6, "Following the steps"))
        work = marked.without(*added).rejoined(work, facts).kept(progress.part(0.6, 0.7))
    visits = _first_events(work).kept(progress.part(0.7, 0.95, "Keeping the visits"))
    visits = _described(replace(visits, in_full=events))
    return _audited(visits, placed, settings, progress.part(0.95, 1))


def yes_or_no(condition: Sql) -> Sql:
    return sql.case((condition, "yes"), otherwise="no")


def _with_marks(events: Events, settings: ReadSettings) -> Events:
    """Add the hidden columns that are all that following a visit needs."""
    columns = {
        f"{prefix}{number}": Column(sql.flag(is_step(events, step)), "integer")
        for prefix, steps in ((_IS_STEP, settings.steps), (_IS_SOUGHT, settings.saw))
        for number, step in enumerate(steps)
    }
    if settings.goal_value is not None:
        columns[VALUE] = Column(_value(events, settings.goal_value, settings.allow_unmatched), "number")
    events = with_visit_keys(events)
    is_in_file_order = events.fields.time is None and ROW in events and not events.time_problem
    if is_in_file_order:
        events = events.with_notes("There is no time, so each visit's events are taken in the order of the rows.")
    else:
        events.time("Putting a visit's events in order")  # Raises if there is none.
    columns[INSTANT] = Column(events[ROW] if is_in_file_order else events.exact_time(), "integer")
    return events.with_columns(columns)


def _value(events: Events, name: str, may_be_absent: bool) -> Sql:
    """Give the goal's value. Where the goal never occurs, its column may well be empty, or not be there at all."""
    if may_be_absent and (name not in events or events.where(sql.not_null(events[name])).some(1, [name]).empty):
        return sql.null("number")
    if events.column(name).kind not in ("integer", "number"):
        raise ClickstreamError(f"The goal's value must be a column of numbers, and {name!r} is not.")
    return sql.cast(events[name], "number")


def _only(events: Events, names: Sequence[str]) -> Events:
    return replace(events, columns={name: replace(events.column(name), spelling=None) for name in names})


def _telling_events(events: Events) -> Events:
    """Keep the events that open their visit or that are looked for, which spares the later windows most rows."""
    start = sql.over(sql.least(events[INSTANT]), visit_keys(events))
    events = events.with_column(_START, start, "integer").nested()
    marks = [events[name].eq(1) for name in events.columns if name.startswith((_IS_STEP, _IS_SOUGHT))]
    return events.where(sql.any_of([events[INSTANT].eq(events[_START]), *marks]))


def _with_steps_reached(events: Events, steps: int, any_order: bool) -> Events:
    """Find, step by step, the earliest event that is the step and that does not come before the step before."""
    for step in range(steps):
        # A step may share its instant with the next, but one event that is both does not serve as both.
        is_next_too = events[f"{_IS_STEP}{step + 1}"] if step + 1 < steps else 0
        place = sql.case((_reaches(events, step, any_order), events[INSTANT] * 2 + is_next_too))
        earliest = sql.over(sql.least(place), visit_keys(events))
        events = events.with_column(f"{REACHED}{step}", earliest, "integer").nested()
    return events


def _reaches(events: Events, step: int, any_order: bool) -> Sql:
    """Make the condition that an event is this step, in a visit that has got as far as the step before."""
    is_this_step = events[f"{_IS_STEP}{step}"].eq(1)
    if step == 0:
        return is_this_step
    if any_order:
        return is_this_step & sql.not_null(events[f"{REACHED}{step - 1}"])
    place = events[INSTANT] * 2 + 1 - events[f"{_IS_STEP}{step - 1}"]
    return is_this_step & (place >= events[f"{REACHED}{step - 1}"])


def _opening_events(events: Events, steps: int, sought: int, any_order: bool) -> Events:
    """Keep the events of each visit's first instant, with all that is known of the visit."""
    visit, columns = visit_keys(events), {}
    for number in range(sought):
        place = sql.case((events[f"{_IS_SOUGHT}{number}"].eq(1), events[INSTANT] * 2 + 1))
        columns[f"{SEEN}{number}"] = Column(sql.over(sql.least(place), visit), "integer")
    if VALUE in events:
        value = sql.case((_reaches(events, steps - 1, any_order), events[VALUE]))
        columns[VALUE] = Column(sql.over(sql.total(value), visit), "number")
    for step in range(steps):
        instant = sql.case((events[f"{_IS_STEP}{step}"].eq(1), events[INSTANT]))
        columns[f"{FIRST_AT}{step}"] = Column(sql.over(sql.least(instant), visit), "integer")
    furthest = [(events[f"{_IS_STEP}{step}"].eq(1), step + 1) for step in reversed(range(steps))]
    columns[_FURTHEST] = Column(sql.case(*furthest, otherwise=0), "integer")
    marks = [name for name in events.columns if name.startswith((_IS_STEP, _IS_SOUGHT))]
    events = events.with_columns(columns).without(*marks).nested()
    events = events.where(events[INSTANT].eq(events[_START])).without(_START)
    if WHO not in events:
        return events
    returns = sql.flag(events[INSTANT] > sql.over(sql.least(events[INSTANT]), [events[WHO]]))
    return events.with_column(_RETURNS, sql.case((sql.not_null(events[WHO]), returns)), "integer").nested()


def _first_events(opening: Events) -> Events:
    """Choose one of the events that share a visit's first instant, by their content and never by their position.

    A page that referred to another comes before it, and a step comes after what is no step or an earlier one.
    """
    opening = with_order(opening, alike=[*opening.fields.visitor, *filter(None, [opening.fields.visit])])
    opening = opening.with_column(_FOLLOWS, _follows(opening), "integer").nested()
    rank = sql.rank(visit_keys(opening), [opening[_FOLLOWS], opening[_FURTHEST], *order(opening)])
    ranked = opening.with_column(_RANK, rank, "integer").nested()
    return ranked.where(ranked[_RANK].eq(1)).without(_RANK, _FOLLOWS, _FURTHEST, WHO, VISIT)


def _follows(opening: Events) -> Sql:
    """Give 0 for a page that an event of the same instant names as its referrer, and otherwise 1.

    A landing page and what it loads at once have two referrers between them, so the least and the greatest are both.
    """
    url, referrer = opening.fields.url, opening.fields.referrer
    if url is None or referrer is None or referrer in opening.empty:
        return sql.value(1)
    page, referring = (sql.fingerprint(sql.path(opening[name])) for name in (url, referrer))
    ends = [sql.over(end(referring), visit_keys(opening)) for end in (sql.least, sql.greatest)]
    return 1 - sql.flag(sql.any_of(page.eq(end) for end in ends))


def _described(visits: Events) -> Events:
    """Add the attributes that only a visit has. A column that the events already have is never replaced."""
    url, event, columns = visits.fields.url, visits.fields.event, {}
    if url is not None:
        columns[LANDING_PAGE] = sql.path(visits[url])
    elif event is not None:
        columns[FIRST_EVENT] = visits.text(event)
    # A count of the visitor's visits also knows of those before the data began.
    number = column_for("visit_number", [name for name, kind in visits.kinds.items() if kind == "integer"])
    if number is not None:
        columns[RETURNING] = sql.case((sql.not_null(visits[number]), yes_or_no(visits[number] > 1)))
    elif _RETURNS in visits and RETURNING not in visits:
        visits = replace(visits, preparation={**visits.preparation, "learned_returning": True})
        columns[RETURNING] = sql.case((sql.not_null(visits[_RETURNS]), yes_or_no(visits[_RETURNS].eq(1))))
    said_otherwise = (url, event, visits.fields.referrer)
    visits = replace(visits, attributes=tuple(name for name in visits.attributes if name not in said_otherwise))
    return visits.with_columns({name: Column(text, "text") for name, text in columns.items() if name not in visits})


def _audited(visits: Events, placed: int, settings: ReadSettings, progress: Progress) -> Events:
    """Keep the visits that begin in the period, and account for the events. `placed` of them were in some visit."""
    events, every = visits.audit["kept"], visits.count(progress.part(0, 0.5))
    cut = f"by {visits.fields.visit}" if visits.fields.visit else f"at pauses of more than {settings.visit_gap}"
    note = f"Cut {plural(placed, 'event')} into {plural(every, 'visit')}, {cut}"
    kept = every
    if settings.since or settings.until:
        visits = visits.where(period(visits, settings.since, settings.until))
        kept = visits.count(progress.part(0.5, 1))
        note += f"; {kept:,} begin in the period"
    if placed < events:
        note += f"; left out {events - placed:,} with no {'visit id' if visits.fields.visit else 'visitor'} or time"
    figures = {"kept": kept, "no_visit": events - placed, "later_events": placed - every, "other_visits": every - kept}
    return replace(visits, audit={**visits.audit, **figures}).with_notes(f"{note}.")
