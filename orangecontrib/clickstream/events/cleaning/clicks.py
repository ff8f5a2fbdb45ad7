"""A click log is matched to impressions here: each click goes to the latest impression of its key before it."""

from dataclasses import replace

from ...base.errors import ClickstreamError, require_choice
from ...base.progress import Progress
from ...options.reading import NO_WINDOW, ReadSettings
from ...options.times import parse_duration
from .. import sql
from ..columns import HIDDEN, Column
from ..query import ROW, Events
from ..sql import Sql
from .keys import INSTANT, key_column, key_names, lacks_key, order, partition, with_keys

OUTCOME = HIDDEN + "outcome"
"""This column is 1 for a page view that was clicked or led to the goal, and otherwise 0."""
DEFAULT_WINDOW = "2h"
_IS_CLICK, _CLICKS = HIDDEN + "is a click", HIDDEN + "clicks"


def with_click_keys(impressions: Events, clicks: Events, settings: ReadSettings) -> tuple[Events, Events]:
    """Give the impressions with their keys, and the clicks with nothing else."""
    pairs = [(key, key) if key in impressions or "=" not in key else key.split("=", 1) for key in settings.key]
    ours, theirs = [], []
    for mine, yours in pairs:
        require_choice("column in the click log called", yours, clicks.names)
        as_text = impressions.column(mine).kind != clicks.column(yours).kind
        ours.append(key_column(impressions, mine, as_text))
        theirs.append(key_column(clicks, yours, as_text))
    timed = impressions.fields.time is not None and clicks.fields.time is not None
    expects_window = settings.window or impressions.time_problem or clicks.time_problem
    if expects_window and settings.window != NO_WINDOW and not timed:
        impressions.time("A window for clicks")  # Raises if it is the impressions that lack a time.
        raise ClickstreamError(clicks.time_problem or "A window needs the clicks' time: name it (--click-time).")
    # Without both times, a click comes after every impression of its key.
    at = clicks.exact_time() if timed else sql.value(2**62)
    clicks = with_keys(clicks, "click", theirs).with_column(INSTANT, at, "integer")
    clicks = clicks.with_column(_IS_CLICK, sql.value(1), "integer")
    clicks = replace(clicks, fields=replace(clicks.fields, time=clicks.fields.time if timed else None))
    return with_keys(impressions, "click", ours), clicks.only([*key_names(clicks, "click"), INSTANT, _IS_CLICK])


def match_clicks(impressions: Events, clicks: Events, settings: ReadSettings, progress: Progress) -> Events:
    """Add OUTCOME to the impressions, and the clicks' fate to the audit.

    Both logs go into one sequence per key, which is far quicker than a join on the engines that have no as-of join.
    """
    timed = clicks.fields.time is not None and settings.window != NO_WINDOW
    window = parse_duration(settings.window or DEFAULT_WINDOW) * 1_000_000 if timed else None
    impressions = impressions.with_column(_IS_CLICK, sql.value(0), "integer")
    candidates, others = _split_by_key(impressions, clicks, progress.part(0, 0.8))
    both = candidates.followed_by(clicks)
    is_click, instant = both[_IS_CLICK].eq(1), both[INSTANT]
    by, sequence = partition(both, "click"), [instant, both[_IS_CLICK], *order(both)[1:]]

    def in_time(shown: Sql, clicked: Sql) -> Sql:
        return sql.not_null(clicked - shown) if window is None else clicked - shown < window

    next_click = sql.following(sql.case((is_click, instant)), by, sequence)
    last_shown = sql.over(sql.greatest(sql.case((~is_click, instant))), by, sequence, (None, 0))
    matched = sql.case(
        (lacks_key(both, "click"), 0),
        (is_click, sql.flag(in_time(last_shown, instant))),
        otherwise=sql.flag(in_time(instant, next_click)),
    )
    both = both.with_column(OUTCOME, matched, "integer").nested().kept(progress.part(0.8, 0.9))
    tally = both.distinct(_IS_CLICK, OUTCOME, progress=progress.part(0.9, 1)).set_index([_IS_CLICK, OUTCOME])["rows"]
    clicked = int(tally.get((0, 1), 0))  # Impressions with a click.
    unmatched, landed = int(tally.get((1, 0), 0)), int(tally.get((1, 1), 0))  # Clicks without an impression, and with.
    shown = both.where(both[_IS_CLICK].eq(0))
    if others is not None and ROW in impressions:
        shown = with_outcome_of(impressions, shown, progress.part(1, 1))
    elif others is not None:
        shown = shown.followed_by(others.with_column(OUTCOME, sql.value(0), "integer"))
    audit = {"clicks": landed + unmatched, "unmatched_clicks": unmatched, "repeated_clicks": landed - clicked}
    return replace(shown.without(_IS_CLICK, *key_names(shown, "click")), audit={**impressions.audit, **audit})


def with_outcome_of(events: Events, some: Events, progress: Progress) -> Events:
    """Add the OUTCOME that `some` of the rows have, known by ROW. Positives are few, so they are looked up."""
    positives = some.where(some[OUTCOME].eq(1)).only([ROW, OUTCOME]).kept(progress)
    events = events.joined(positives.only([OUTCOME]), events[ROW].eq(positives[ROW]))
    return events.with_column(OUTCOME, sql.coalesce(events[OUTCOME], 0), "integer")


def _split_by_key(impressions: Events, clicks: Events, progress: Progress) -> tuple[Events, Events | None]:
    """Part the impressions whose key some click has from the rest, which are nearly all and need no sorting."""
    if not impressions.engine.keeps_results:
        return impressions, None
    names = key_names(clicks, "click")
    keys = clicks.grouped(names, {_CLICKS: Column(sql.rows(), "integer")}).kept(progress.part(0, 0.1))
    marked = impressions.joined(keys.only([_CLICKS]), sql.all_of(impressions[name].eq(keys[name]) for name in names))
    has_click = sql.not_null(marked[_CLICKS])
    candidates = marked.where(has_click).without(_CLICKS).kept(progress.part(0.1, 1))
    return candidates, marked.where(~has_click).without(_CLICKS)
