"""Visits become the trials of a goal, or of one step of a funnel, here."""

from dataclasses import replace

from ...base.progress import Progress
from ...base.text import plural
from ...options.reading import ReadSettings
from .. import sql
from ..query import Events
from ..steps import SAW
from .keys import INSTANT
from .landings import giveaways, without_giveaways
from .visits import REACHED, SEEN, VALUE, yes_or_no

GOAL = "goal"
"""This column is 1 for a trial that reaches the goal, and otherwise 0."""
_OUTCOME_OPTIONS = (
    *("goal", "goal_after", "any_order", "count_landings", "goal_value"),
    *("per", "saw", "key", "window", "click_time"),
)
"""These options made the outcome. Visits that serve several steps were read with other values of them."""


def as_trials(visits: Events, settings: ReadSettings, progress: Progress) -> Events:
    """Keep the visits that could reach the settings' goal, and say of each whether it did.

    The `visits` are those of `as_visits`, for these steps or for more that follow them.
    """
    step = len(settings.goal_after)
    reached = visits[f"{REACHED}{step}"]
    if settings.goal_after:
        trials = visits.where(sql.not_null(visits[f"{REACHED}{step - 1}"]))
    elif settings.has_landings:
        trials = without_giveaways(visits, giveaways(visits, reached <= visits[INSTANT] * 2, progress.part(0, 0)))
    else:  # Or the first rule found would be that visits which land on the checkout reach the checkout.
        trials = visits.where(sql.any_of([sql.is_null(reached), reached > visits[INSTANT] * 2]))
    for number, sought in enumerate(settings.saw):
        seen = visits[f"{SEEN}{number}"]
        in_time = sql.not_null(seen) & sql.any_of([sql.is_null(reached), seen < reached])
        trials = trials.with_column(SAW + sought, yes_or_no(in_time), "text")

    trials = trials.with_column(GOAL, sql.flag(sql.not_null(reached)), "integer")
    if settings.goal_value is not None:
        trials = trials.with_column(settings.goal_value, sql.coalesce(visits[VALUE], 0.0), "number")
    preparation = {name: value for name, value in visits.preparation.items() if name not in _OUTCOME_OPTIONS}
    preparation |= {name: value for name, value in settings.to_options().items() if name in _OUTCOME_OPTIONS}
    trials = replace(
        trials,
        fields=replace(trials.fields, outcome=GOAL, value=settings.goal_value),
        attributes=tuple(name for name in trials.attributes if name not in (GOAL, settings.goal_value)),
        preparation=preparation,
    )
    return _audited(trials, settings, progress)


def _audited(trials: Events, settings: ReadSettings, progress: Progress) -> Events:
    kept = trials.count(progress)
    others = trials.audit["kept"] - kept
    audit = {**trials.audit, "kept": kept, "other_visits": trials.audit["other_visits"] + others}
    trials = replace(trials, audit=audit)
    if settings.goal_after:
        return trials.with_notes(f"Counted the {plural(kept, 'visit')} that got to {settings.goal_after[-1]}.")
    if not others:
        return trials
    trials = replace(trials, audit={**audit, "began_at_goal": others})
    return trials.with_notes(
        f"Left out {plural(others, 'visit')} that began at the goal; `count_landings` counts them too."
    )
