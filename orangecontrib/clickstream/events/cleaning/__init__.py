"""Cleaning turns the lines that were read into page views with an outcome, and counts each dropped line once."""

from dataclasses import replace

from ...base.progress import Progress
from ...options import Roles
from ...options.reading import ReadSettings
from .. import sql
from ..audit import DROPPED
from ..columns import HIDDEN
from ..query import ROW, Events
from ..steps import require_matches
from .causes import CAUSE, Cause, with_causes
from .clicks import OUTCOME, match_clicks, with_click_keys, with_outcome_of
from .goals import IS_GOAL, match_goals, with_goal_keys
from .keys import INSTANT, key_column, key_names, lacks_key, order, partition, with_keys, with_order
from .page_views import FOLDED, as_page_views, fold, plan_folding, with_fold_inputs
from .trials import GOAL


def clean(
    events: Events, settings: ReadSettings, clicks: Events | None, roles: Roles | None, progress: Progress
) -> Events:
    """Drop the rows that are no page views, run the steps that the settings ask for, and complete the audit.

    First each row is judged alone (`causes`). Then rows are compared: duplicates go, `clicks` or `goals` give the
    outcome, and impressions are folded into `page_views`. `roles`, if known already, tell folding what the target is.
    """
    in_sequence = bool(settings.unique or settings.by_view or settings.fold or clicks)
    first = progress.part(0, 0.15 if in_sequence else 1, "Cleaning")
    events = with_causes(events, settings, first.part(0, 0.5))
    events = _with_causes_audited(events, first.part(0.5, 1))
    if settings.goal and not settings.allow_unmatched:
        require_matches(_matchable(events, settings), [*settings.steps, *settings.saw], first.part(1, 1))
    if in_sequence:
        events = _in_sequence(events, settings, clicks, roles, progress.part(0.15, 1))
    return _page_views(events).without(CAUSE)


def _page_views(events: Events) -> Events:
    """Keep the rows that have no cause to be dropped."""
    return events.where(events[CAUSE].eq(Cause.NONE)) if CAUSE in events else events


def _matchable(events: Events, settings: ReadSettings) -> Events:
    """Keep the rows that could be a goal or a step."""
    return events.where(events[CAUSE].neq(Cause.BOT)) if settings.by_view and CAUSE in events else _page_views(events)


def _with_causes_audited(events: Events, progress: Progress) -> Events:
    """Count the rows of each cause into the audit. If none has a cause, the column goes, to spare later queries."""
    audit = {"lines": 0, "kept": 0, **dict.fromkeys(DROPPED, 0), **events.audit}
    if CAUSE in events:
        tally = events.distinct(CAUSE, progress=progress).set_index(CAUSE)["rows"]
        audit |= {cause: int(tally.get(i, 0)) for i, cause in enumerate(Cause.IN_AUDIT)}
        events = events if tally.drop(Cause.NONE, errors="ignore").any() else events.without(CAUSE)
    elif "kept" not in events.audit:
        audit["kept"] = events.count(progress)
    return replace(events, audit=audit | {"lines": audit["kept"] + sum(audit[cause] for cause in DROPPED)})


def _in_sequence(
    events: Events, settings: ReadSettings, clicks: Events | None, roles: Roles | None, progress: Progress
) -> Events:
    """Run the steps that compare rows: duplicates, clicks, goals and folding."""
    own = list(events.columns)
    events = _with_sequence_keys(events, settings)
    if clicks is not None:
        events, clicks = with_click_keys(events, clicks, settings)
    plan = plan_folding(events, settings.fold, roles, progress.part(0, 0.05)) if settings.fold else None
    events = with_fold_inputs(events, plan) if plan else events

    narrow = events.sorts_narrow
    # Nested, or the windows would carry the long texts that the hidden columns are made from.
    work = (_hidden_only(events, own) if narrow else events).nested()
    if settings.unique:
        work = _without_duplicates(work, progress.part(0.05, 0.4, "Dropping duplicates"))
    if clicks is not None:
        work = match_clicks(work, clicks, settings, progress.part(0.4, 0.55, "Matching clicks"))
    if settings.by_view:
        work = _page_views(match_goals(work, settings, progress.part(0.4, 0.4)))
    if plan:
        work = _recounted(fold(work, plan), "folded", progress.part(0.55, 0.8, "Folding impressions"))

    results = [name for name in work.columns if name == OUTCOME or name.startswith(FOLDED)]
    last = progress.part(0.8, 1, "Keeping the page views")
    events = _rejoined(events.only(own), work, results, last) if narrow else work.only([*own, *results]).kept(last)
    events = as_page_views(events, plan) if plan else events
    if OUTCOME in events:
        events = _with_outcome_named(events, GOAL if settings.by_view else "clicked")
    return events.without(*results)


def _with_sequence_keys(events: Events, settings: ReadSettings) -> Events:
    """Drop the rows that no step needs, and add the hidden columns by which the steps group and order the rest."""
    if settings.by_view:
        events = with_goal_keys(events, str(settings.goal))
    if CAUSE in events:
        # Requests for the goal stay until they have been matched, even those that are images or filtered out.
        wanted = [events[CAUSE].eq(Cause.NONE)]
        if settings.by_view:
            wanted.append(events[IS_GOAL].eq(1) & events[CAUSE].neq(Cause.BOT))
        events = events.where(sql.any_of(wanted))
    if settings.unique or settings.fold or settings.clicks:
        keys = [set(key) for key in (settings.unique, settings.key) if key]
        events = with_order(events, set.intersection(*keys) if keys else settings.fold)
    else:
        events = events.with_column(INSTANT, events.exact_time(), "integer")
    events = with_keys(events, "unique", [key_column(events, name) for name in settings.unique])
    events = with_keys(events, "fold", [key_column(events, name) for name in settings.fold])
    return events


def _with_outcome_named(events: Events, name: str) -> Events:
    events = events.with_column(name, events[OUTCOME], "integer", attribute=False)
    attributes = tuple(other for other in events.attributes if other != name)
    return replace(events, fields=replace(events.fields, outcome=name), attributes=attributes)


def _hidden_only(events: Events, own: list[str]) -> Events:
    """Keep the row's number, the columns that cleaning has added, and the time where visits need it."""
    names = [name for name in events.columns if name not in own or name in (ROW, CAUSE)]
    names += [events.fields.time] if IS_GOAL in events and events.fields.time else []
    return replace(events, columns={name: replace(events.column(name), spelling=None) for name in names})


def _without_duplicates(events: Events, progress: Progress) -> Events:
    """Keep the first row of each key, and every row that lacks one."""
    rank = HIDDEN + "rank"
    by = partition(events, "unique") + ([events[CAUSE]] if CAUSE in events and IS_GOAL in events else [])
    place = sql.case((lacks_key(events, "unique"), 1), otherwise=sql.rank(by, order(events)))
    ranked = events.with_column(rank, place, "integer").nested()
    return _recounted(
        ranked.where(ranked[rank].eq(1)).without(rank, *key_names(events, "unique")), "duplicates", progress
    )


def _recounted(events: Events, cause: str, progress: Progress) -> Events:
    """Count the page views again, and put those that have gone since the last count down to this cause."""
    events = events.kept(progress.part(0, 0.95))
    kept = _page_views(events).count(progress.part(0.95, 1))
    return replace(events, audit={**events.audit, "kept": kept, cause: events.audit["kept"] - kept})


def _rejoined(events: Events, work: Events, results: list[str], progress: Progress) -> Events:
    """Give the whole rows that are left in `work`, with its results."""
    events = replace(events, audit=work.audit)
    if work.audit["duplicates"] or work.audit["folded"] or results not in ([], [OUTCOME]):
        left = work.only([ROW, *results]).kept(progress.part(0, 0.1))
        return events.without(CAUSE).rejoined(left, results).kept(progress.part(0.1, 1))
    # Nothing was dropped, so no row needs to be copied.
    return with_outcome_of(events, work, progress) if results else events
