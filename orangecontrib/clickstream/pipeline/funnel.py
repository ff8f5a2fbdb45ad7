"""Counting a funnel. The events are cut into visits once, and each step's trials are then a selection of those."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from ..base.errors import ClickstreamError
from ..base.progress import Progress
from ..context import add_context
from ..counts import Counts
from ..events import Events, read_rows, sql, with_visitor
from ..events.columns import Column
from ..events.event_tables import with_event_fields
from ..events.reading import clean_events
from ..events.steps import require_matches
from ..options import ContextSettings, FunnelSettings, ReadSettings, Roles
from .in_engine import count_events
from .recipe import Recipe

THE_REST = "the rest"
_PERIOD = re.compile(r"(\d[^=]*?)?\s*\.\.\s*(\d[^=]*)?")


class Uncounted(NamedTuple):
    """These visits have a funnel's last step, but are not counted there."""

    visits: int = 0
    out_of_order: int = 0
    """So many of them have every step. The others lack one."""
    skipped: tuple[int, ...] = ()
    """For each step, how many of them lack it."""


@dataclass(frozen=True, eq=False)
class StepCounts:
    """These are the visits that reach one step of a funnel."""

    side: str | None
    """The period or segment, if two stand side by side."""
    name: str
    before: str | None
    """The step before, which the first lacks."""
    visits: int
    trials: Events | None = None
    """A row for each visit that reached the step before; its column `goal` says whether it went on to this one."""
    counts: Counts | None = None
    """The same, merged. There are none for the first step, or if no visit got as far as the step before."""
    uncounted: Uncounted = field(default_factory=Uncounted)
    """Only the last step has any."""


@dataclass(frozen=True, eq=False)
class Cut:
    """These visits have been followed through the steps, by the `reading` of the funnel's last step."""

    visits: Events
    reading: ReadSettings
    roles: Roles


def step_options(steps: Sequence[str]) -> dict[str, Any]:
    """Give the options of `count` whose trials are the visits that get to the last of these steps but one."""
    if len(steps) < 2:
        raise ClickstreamError("A funnel needs at least two steps: name them in order, as events or as paths.")
    return {"goal": steps[-1], "goal_after": tuple(steps[:-1]), "per": "visit"}


def cut_inputs(recipe: Recipe, frame: pd.DataFrame | None, progress: Progress) -> Cut:
    """Read a recipe's inputs, or a frame in their place, and follow their visits through its `step_options`."""
    inputs, reading = recipe.inputs if frame is None else frame, replace(recipe.reading, goal_value=None)
    roles = _without_outcome(recipe.roles)
    rows = read_rows(inputs, reading, progress.part(0, 0.4, "Reading"), roles, recipe.context)
    events = clean_events(rows, inputs, reading, progress.part(0.4, 0.5), roles)
    return _cut(events, reading, recipe.context, roles, progress.part(0.5, 1))


def cut_events(events: Events, steps: Sequence[str], options: Mapping[str, Any], progress: Progress) -> Cut:
    """Follow the visits of events that are clean already, as those on the canvas are.

    The `options`, such as the visit's id, take the place of those that the events were read with.
    """
    reading = replace(_with_steps(ReadSettings.from_stored(events.preparation), steps), **options)
    context, roles = _context_to_add(events), _without_outcome(Roles.from_stored(events.suggested))
    events = ready_for_steps(events, reading.event, reading.visit, progress.part(0, 0))
    events = replace(events, preparation={**events.preparation, **options})
    if not reading.allow_unmatched:
        require_matches(events, [*reading.steps, *reading.saw], progress.part(0, 0.1))
    return _cut(events, reading, context, roles, progress.part(0.1, 1))


def ready_for_steps(events: Events, event: str | None, visit: str | None, progress: Progress) -> Events:
    """Find the event, the visit and the visitor of events that were read without a thought of steps."""
    events, told = events.in_full or events, events.preparation
    kept = {name: value for name, value in events.preparation.items() if name != "count_landings"}
    events = replace(events, preparation=kept)  # That option belongs to the goal that they were read with.
    events = with_event_fields(events, event or told.get("event"), visit or told.get("visit"), progress)
    return events if events.fields.visitor else with_visitor(events, (), guess=True)


def trials_as_learned(events: Events, reading: ReadSettings, progress: Progress) -> Events:
    """Make clean events the trials of a model's own goal, whatever goal they may have been read with."""
    from ..events.cleaning.trials import as_trials
    from ..events.cleaning.visits import as_visits

    told = ReadSettings.from_stored(events.preparation)
    if told.by_view:
        raise ClickstreamError("These rules are about visits, and the events count page views: count visits there too.")
    reading = replace(reading, since=told.since, until=told.until)
    events = ready_for_steps(events, reading.event, reading.visit, progress.part(0, 0))
    return as_trials(as_visits(events, reading, progress), reading, progress.part(1, 1))


def visit_frame(stage: StepCounts) -> pd.DataFrame:
    """Fetch a step's trials: each visit's start, its ids, its attributes and `goal`. No address is among them."""
    if stage.trials is None or stage.counts is None:
        return pd.DataFrame()
    fields = stage.trials.fields
    visitor = () if fields.client in fields.visitor else fields.visitor
    names = [*filter(None, [fields.time, *visitor, fields.visit]), *stage.counts.names, fields.outcome or ""]
    return stage.trials.head(stage.trials.audit["kept"], list(dict.fromkeys(names)))


def count_steps(cut: Cut, settings: FunnelSettings, progress: Progress) -> list[StepCounts]:
    """Count the visits that reach each step, on each side."""
    from ..events.cleaning.trials import as_trials

    steps, sides = cut.reading.steps, _sides(cut.visits, settings.side_by_side, progress.part(0, 0))
    counted, parts = [], len(sides) * (len(steps) - 1)
    for side_number, (side, visits) in enumerate(sides.items()):
        for number in range(1, len(steps)):
            done = side_number * (len(steps) - 1) + number - 1
            part = progress.part(done / parts, (done + 1) / parts, "Counting")
            trials = as_trials(visits, _with_steps(cut.reading, steps[: number + 1]), part.part(0, 0.1))
            if number == 1:
                counted.append(StepCounts(side, steps[0], None, trials.audit["kept"]))
            counts = count_events(trials, cut.roles, part.part(0.1, 1)) if trials.audit["kept"] else None
            reached = 0 if counts is None else round(counts.totals[1])
            counted.append(StepCounts(side, steps[number], steps[number - 1], reached, trials, counts))
        counted[-1] = replace(counted[-1], uncounted=_uncounted(visits, len(steps), part.part(1, 1)))
    return counted


def _uncounted(visits: Events, steps: int, progress: Progress) -> Uncounted:
    from ..events.cleaning.visits import FIRST_AT, REACHED

    lacks = [sql.is_null(visits[f"{FIRST_AT}{step}"]) for step in range(steps)]
    missed = visits.where(sql.flag(lacks[-1]).eq(0) & sql.is_null(visits[f"{REACHED}{steps - 1}"]))
    by = {str(step): Column(sql.flag(each), "integer") for step, each in enumerate(lacks)}
    tally = missed.aggregate(by, {"visits": Column(sql.rows(), "integer")}, progress).astype("int64")
    sizes = tally.pop("visits")
    return Uncounted(int(sizes.sum()), int(sizes[~tally.any(axis=1)].sum()), tuple((sizes @ tally).tolist()))


def _cut(events: Events, reading: ReadSettings, context: ContextSettings, roles: Roles, progress: Progress) -> Cut:
    from ..events.cleaning.visits import as_visits

    visits = as_visits(events, reading, progress.part(0, 0.85))
    return Cut(add_context(visits, context, roles.by, progress.part(0.85, 1, "Adding context")), reading, roles)


def _with_steps(reading: ReadSettings, steps: Sequence[str]) -> ReadSettings:
    """Make the last of the steps the goal, in the place of whatever outcome the settings had."""
    return replace(reading, **step_options(steps), count_landings=False, goal_value=None, clicks=(), key=())


def _without_outcome(roles: Roles) -> Roles:
    if roles.trials_column:
        raise ClickstreamError("A funnel follows single events, not rows with weights or counts.")
    return replace(roles, target=None, positive=None, target_kind=None, ratio=None)


def _context_to_add(events: Events) -> ContextSettings:
    """Give the context that the events' visits will lack."""
    added = ContextSettings.from_stored(events.preparation)
    if not added.to_options():
        return ContextSettings.from_stored(events.suggested)
    if events.in_full is not None:  # It was added to the visits of a goal, and these are cut anew.
        return added
    return ContextSettings(context=added.context or (), own_hosts=added.own_hosts)


def _sides(visits: Events, named: Sequence[str], progress: Progress) -> dict[str | None, Events]:
    """Select the visits of each period or segment. A visit is in the period in which it begins."""
    from ..events.cleaning.filters import condition, period

    if not named:
        return {None: visits}
    conditions = {}
    for text in named:
        dates = _PERIOD.fullmatch(text.strip())
        conditions[text] = (
            period(visits, dates[1], dates[2]) if dates and any(dates.groups()) else condition(visits, text)
        )
    if len(named) == 1:
        conditions[THE_REST] = sql.flag(conditions[named[0]]).eq(0)
    sides: dict[str | None, Events] = {}
    for name, is_on_side in conditions.items():
        side = visits.where(is_on_side)
        if not (kept := side.count(progress)):
            raise ClickstreamError(f"No visit is in {name!r}, so there is nothing to set side by side.")
        others = visits.audit["other_visits"] + visits.audit["kept"] - kept
        sides[name] = replace(side, audit={**visits.audit, "kept": kept, "other_visits": others})
    return sides
