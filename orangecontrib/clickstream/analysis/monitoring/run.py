"""One run of the monitor, from a model and newer counts to what it saw."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...base.errors import ClickstreamError, NoTrials, listing
from ...base.progress import SILENT, Progress
from ...counts import Counts, Floats, merged, sums_by
from ...counts.folds import within_groups
from ...discovery.stats.swings import Days
from ...events.event_tables import RETURNING
from ...options import MonitorSettings
from ...pipeline.replay import INPUT_DAYS
from ...rules import RuleModel
from .. import returning
from ..holdout import learned_from, require_same_target, unseen_days
from .health import Traffic, blank_columns
from .periods import Periods
from .reference import Reference
from .result import COLLAPSE, MISSING_DAY, NEW, Alarm, Monitoring
from .scales import traffic_scale
from .standstill import standstill
from .subgroups import MOST_RULES, mix_against_model, moved_against_model
from .watch import ALPHA_SHARES, NEW_COLUMNS, RULE_COLUMNS, Watch

_LEFT_OUT = "The days that the rules were learned from are left out."


def count_and_monitor(
    model: RuleModel,
    count: Callable[[], Counts],
    settings: MonitorSettings,
    progress: Progress = SILENT,
    since: object = None,
    until: object = None,
) -> tuple[Monitoring, Counts | None]:
    """Monitor the data that `count` gives, and give them too. An input that leaves nothing to count is an outage."""
    _require_followable(model)
    try:
        counts = count()
    except NoTrials as error:
        days, ends = np.array(error.days, "datetime64[D]"), np.union1d(_as_day(since), _as_day(until))
        if len(ends) and not len(days):
            days = np.arange(ends[0], ends[-1] + 1)
        return standstill(model, days, settings, [str(error)]), None
    return monitor_rules(model, counts, settings, progress, until), counts


def monitor_rules(
    model: RuleModel,
    counts: Counts,
    settings: MonitorSettings | None = None,
    progress: Progress = SILENT,
    until: object = None,
) -> Monitoring:
    """Follow each rule and the whole site through the periods, and look for subgroups that have moved.

    If `until` is a day, the data should reach it.
    """
    settings = settings or MonitorSettings()
    _require_followable(model)
    _require_comparable(model, counts)
    last_day, covered = _as_day(until), np.array(counts.audit.get(INPUT_DAYS, ()), "datetime64[D]")
    if not _has_traffic(model, counts):
        return standstill(model, covered if len(covered) else last_day, settings, counts.notes)
    fresh = _without_training_days(model, counts)
    idle = np.setdiff1d(_not_learned(model, covered), Periods.of(counts, "day").days.labels)
    if fresh is None or not _has_traffic(model, fresh):
        if len(later := _not_learned(model, np.union1d(covered, last_day))):
            return standstill(model, later, settings, [*counts.notes, _LEFT_OUT])
        fresh = None
    model, own, rates = _as_watched(model, fresh or counts)
    periods = Periods.of(own, settings.period)
    alarms, sound_days = _check_data(model, own, periods, settings.alpha, idle, last_day, fresh is not counts)
    reference = Reference(model, own, periods, sound_days, rates)
    watch = Watch(reference, settings.alpha)
    search = progress.part(0, 0.5, "Looking for new subgroups")
    new = [watch.subgroup(each) for each in moved_against_model(reference, settings.alpha * ALPHA_SHARES[NEW], search)]
    rules, frames = model.rules[:MOST_RULES], []
    for done, rule in enumerate(rules):
        progress.part(0.5, 0.8, "Following rules")(done / len(rules))
        frames.append(watch.rule(rule, len(rules)))
    site = watch.site()
    alarms = [] if fresh is None else alarms + watch.alarms
    watched = np.union1d(periods.days.labels, idle)
    monitoring = Monitoring(
        site,
        pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=RULE_COLUMNS),
        pd.DataFrame([row for row in new if row], columns=NEW_COLUMNS),
        mix_against_model(reference, settings.alpha, progress.part(0.8, 1, "Comparing the mix")),
        tuple(alarms),
        _notes(reference, fresh is not None and fresh is not counts),
        model.target,
        is_training_data=fresh is None,
        days=(str(watched[0]), str(watched[-1])) if periods.has_dates else None,
    )
    # A missing day shows only once the next one has come.
    latest, days = periods.labels[-1], periods.days.labels
    before_latest = str(days[periods.of_day < len(periods) - 1].max(initial=days[0] - 1))
    return monitoring.after([a.key for a in alarms if a.period < (before_latest if a.kind == MISSING_DAY else latest)])


def _require_followable(model: RuleModel) -> None:
    if model.target.values:
        raise ClickstreamError(
            "The monitor follows one rate: learn the rules with one value of the target as positive."
        )


def _require_comparable(model: RuleModel, counts: Counts) -> None:
    if counts.sampled:
        raise ClickstreamError("The monitor needs all the trials, not a sample with sampling weights.")
    if len(counts) or not counts.target.name:
        require_same_target(model, counts)
    if absent := [name for name in model.used_attributes if name not in counts.names]:
        raise ClickstreamError(f"The data lack {listing(absent)}, which the rules use.")


def _as_watched(model: RuleModel, counts: Counts) -> tuple[RuleModel, Counts, Floats | None]:
    """Keep the rules and attributes that can be followed. If a rule is lost, give the rates to expect in its place."""
    own = counts.select([name for name in counts.names if name in model.attributes])
    own = own if own.outcomes is None else merged(replace(own, outcomes=None))
    if not returning.is_inferred(model, counts):
        return model, own, None
    own = returning.left_out(own)
    if RETURNING not in model.used_attributes:
        return model, own, None
    return returning.without_returning(model), own, returning.rates_at_learned_share(model, own)


def _has_traffic(model: RuleModel, counts: Counts) -> bool:
    return bool(traffic_scale(model).exposure(*counts.totals))


def _as_day(end: object) -> Days:
    """Give an end of the period in an array, which is empty unless that end is a whole day."""
    return np.array(re.findall(r"^\d{4}-\d\d-\d\d$", str(end)), "datetime64[D]")


def _not_learned(model: RuleModel, days: Days) -> Days:
    """Keep the days after those that the model was learned from. If those are not known, keep none."""
    return days[days > np.datetime64(model.period[1])] if model.period else days[:0]


def _without_training_days(model: RuleModel, counts: Counts) -> Counts | None:
    """Leave out the days that the model was learned from. Give nothing if there are no others."""
    if learned_from(model, counts):
        # A steady simulation, or a copy with other dates, can have the same totals on other days.
        is_later = model.period and counts.days and str(counts.days.labels[0]) > model.period[1]
        return counts if is_later else None
    fresh, side = unseen_days(model, counts), counts.days
    if fresh is not counts or side is None or model.history is None or model.period is None:
        return fresh
    learned = {day.date: day[1:3] for day in model.history.days}
    sums = np.column_stack([sums_by(side.group, each, len(side.labels)) for each in (side.trials, side.positives)])
    is_same = np.isclose(sums, [learned.get(str(day), (-1, -1)) for day in side.labels], rtol=1e-6).all(axis=1)
    if not is_same.any():
        return counts
    is_same |= (side.labels >= np.datetime64(model.period[0])) & (side.labels < np.datetime64(min(learned)))
    return within_groups(counts, side, ~is_same) if sums[~is_same].any() else None


def _check_data(
    model: RuleModel, counts: Counts, periods: Periods, alpha: float, idle: Days, last_day: Days, follows: bool
) -> tuple[list[Alarm], np.ndarray]:
    """Raise the alarms about the data themselves. Mark the days on which the rules' columns are sound.

    The input covers the `idle` days, which have no trials. If the counts `follow` training days that came with them,
    the days between are expected too.
    """
    alarms, days = [], periods.days.labels
    is_sound = np.ones(len(days), bool)
    for alarm, is_blank in blank_columns(model, counts, periods):
        alarms.append(alarm)
        is_sound &= ~is_blank | (alarm.rule not in model.used_attributes)
    if periods.has_dates and model.period is not None:
        traffic, learned = Traffic(model), np.array(model.period, "datetime64[D]")
        first = min(days[0], learned[1] + 1) if follows else days[0]
        covered = np.union1d(days, idle)
        gaps = traffic.missing_days(covered, first, np.union1d(covered, last_day)[-1])
        alarms += [alarm for alarm in gaps if not (follows and model.period[0] <= alarm.period <= model.period[1])]
        alarms += traffic.collapse(counts, periods, idle, alpha * ALPHA_SHARES[COLLAPSE])
    return alarms, is_sound


def _notes(reference: Reference, has_left_out_days: bool) -> tuple[str, ...]:
    model, counts = reference.model, reference.counts
    notes = [*counts.notes, *model.unseen_notes(counts)]
    if has_left_out_days:
        notes.append(_LEFT_OUT)
    if not reference.periods.has_dates:
        notes.append("The data have no time, so they are one period.")
    elif model.history is None:
        notes.append(
            "The rule file does not say how its days swung, so that is judged from the newer days and a usual swing. "
            "Learn the rules again for sharper alarms."
        )
    elif not reference.learned_swing:
        notes.append("The rules were learned from too few days to show how days swing, so a usual swing is assumed.")
    if len(model.rules) > MOST_RULES:
        notes.append(f"Only the first {MOST_RULES} rules are followed.")
    return tuple(notes)
