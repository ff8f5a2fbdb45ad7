"""The change between two periods, taken apart into causes that add up to it."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import exprel

from ...base.errors import ClickstreamError
from ...base.progress import SILENT, Progress
from ...counts import Counts, Floats, Target, sums_by
from ...discovery.finder import require_outcome
from ...discovery.stats.significance import LOG_10
from ...discovery.stats.swings import USUAL_DOF, USUAL_SWING, Swing, log_ratio, spread_of_change, z_of_share
from ...options import CompareSettings, Settings
from ...rules import Conjunction, wording
from .. import returning
from .mix import shifted_subgroups
from .own_rates import Move, common_log_p, moved_subgroups, run_of_days, site_spread, spread_across_days
from .pairs import Pairs, thin_cells
from .periods import Period
from .timeline import Mask, Timeline

RATE, MIX, OVERALL, REST = "rate", "mix", "overall", "rest"
ALPHA_SHARES = {RATE: 0.5, OVERALL: 0.3, MIX: 0.2}
LEAST_MIX = 0.02
"""A change of mix is a cause if it moves the rate by this share, and by more than counting alone often does."""
NAMES = {OVERALL: "everywhere", REST: "the rest"}
COLUMNS = [
    "rule", "kind", "contribution", "rate_before", "rate_after", "share_before", "share_after", "gained",
    "first_day", "last_day", "p", "log10_p",
]  # fmt: skip


class Cause(NamedTuple):
    """A cause is one part of a change: a subgroup's own `rate`, its share of the `mix`, `overall`, or the `rest`."""

    conditions: Conjunction
    kind: str
    contribution: float
    log_p: float = math.nan
    """Corrected."""
    days: Period | None = None
    """When it lasted, if that is clearly not the whole of the later period."""

    @property
    def rule(self) -> str:
        return wording(self.conditions) or NAMES[self.kind]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A comparison holds the rates `before` and `after`, and the `parts` whose contributions add up to the change."""

    before: float
    after: float
    parts: tuple[Cause, ...]
    """The weightiest first, and last the rest."""
    is_unusual: bool
    """Whether the overall rate, taken by itself, has moved by more than the usual swing."""
    timeline: Timeline
    notes: tuple[str, ...]

    @property
    def causes(self) -> tuple[Cause, ...]:
        return self.parts[:-1]

    @property
    def target(self) -> Target:
        return self.timeline.counts.target

    @property
    def periods(self) -> tuple[Period, Period] | None:
        return self.timeline.periods

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each part, with its subgroup's rate and share in both periods.

        `gained` is the contribution in the later period's positives: clicks, orders or revenue. A ratio's shares are
        of its denser side, such as the cost.
        """
        rows, windows = [], self.timeline.windows
        all_trials, exposure = self.totals[:, 0], self.timeline.scale.exposure
        whole = exposure(*self.totals.T)
        for part in self.parts:
            trials, positives = self._daily(self.cells(part.conditions)) @ windows.T
            figures = np.concatenate([_divided(positives, trials), _divided(exposure(trials, positives), whole)])
            days = [str(day) for day in part.days] if part.days else [None, None]
            shown = figures if part.kind != REST else [math.nan] * 4
            gained, log10_p = part.contribution * all_trials[1], part.log_p / LOG_10
            rows.append([part.rule, part.kind, part.contribution, *shown, gained, *days, 10**log10_p, log10_p])
        return pd.DataFrame(rows, columns=COLUMNS)

    @property
    def totals(self) -> Floats:
        """Give a row of trials and positives for each of the two periods."""
        return self.timeline.windows @ self._daily(self.cells(())).T

    def rate_while(self, cause: Cause) -> float:
        """Give the rate of a cause's subgroup on the days that it lasted, or else in the whole later period."""
        days, lasted = self.timeline.days.labels, self.timeline.is_after
        if cause.days is not None:
            lasted = lasted & (days >= cause.days.first) & (days <= cause.days.last)
        trials, positives = self._daily(self.cells(cause.conditions)) @ lasted
        return float(positives / trials) if trials else math.nan

    def over_time(self, conditions: Conjunction = ()) -> pd.DataFrame:
        """Give a subgroup's `rate` and `share` by `day`, beside the rate of the `rest`, and each day's `period`."""
        timeline = self.timeline
        own, whole = self._daily(self.cells(conditions)), self._daily(self.cells(()))
        rest = (whole - own).round(9)
        frame = pd.DataFrame(
            {
                "day": timeline.days.labels,
                "period": np.select([timeline.is_before, timeline.is_after], ["before", "after"], ""),
                "rate": _divided(own[1], own[0]),
                "rest": _divided(rest[1], rest[0]),
                "share": _divided(timeline.scale.exposure(*own), timeline.scale.exposure(*whole)),
            }
        )
        return frame[(whole[0] > 0) & (timeline.periods is not None)].reset_index(drop=True)

    def cells(self, conditions: Conjunction) -> Mask:
        """Mark the timeline's cells that meet some conditions."""
        return self.timeline.covers.cells(conditions)

    def _daily(self, cells: Mask) -> Floats:
        side = self.timeline.days
        rows = cells[side.cell]
        return np.array([sums_by(side.group, each * rows, len(side.labels)) for each in (side.trials, side.positives)])


def compare_periods(counts: Counts, settings: CompareSettings | None = None, progress: Progress = SILENT) -> Comparison:
    """Say why the rate changed between two periods of one input."""
    settings = settings or CompareSettings()
    require_one_rate(counts)
    if returning.is_inferred(counts):
        counts = returning.left_out(counts)
    return _compare(Timeline.within(counts, settings.before, settings.after), settings, progress)


def compare_counts(
    before: Counts, after: Counts, settings: CompareSettings | None = None, progress: Progress = SILENT
) -> Comparison:
    """Say why the rate of one input differs from that of an earlier one."""
    require_one_rate(before)
    require_one_rate(after)
    if returning.is_inferred(before, after):
        before, after = map(returning.left_out, (before, after))
    return _compare(Timeline.between(before, after), settings or CompareSettings(), progress)


def require_one_rate(counts: Counts) -> None:
    """Refuse counts that have no one figure to compare."""
    require_outcome(counts)
    if counts.target.values:
        raise ClickstreamError(f"A comparison follows one rate: name the positive value of {counts.target.name!r}.")


def _compare(timeline: Timeline, settings: CompareSettings, progress: Progress) -> Comparison:
    side = timeline.days
    trials, positives = (timeline.windows[:, side.group] @ each for each in (side.trials, side.positives))
    if not trials.all():
        period = "later" if trials[0] else "earlier"
        raise ClickstreamError(f"The {period} period has no {timeline.counts.target.noun}: it would divide by zero.")
    before, after = (positives / trials).tolist()
    causes, is_unusual = [], False
    if timeline.before.events.any() or timeline.after.events.any():
        inquiry = _Inquiry(timeline, settings, progress.part(0, 0.6, "Comparing rates"))
        causes = inquiry.own_rates() + inquiry.mix(progress.part(0.6, 1, "Comparing the mix"))
        is_unusual = inquiry.is_unusual()
    causes.sort(key=lambda cause: -abs(cause.contribution))
    rest = Cause((), REST, after - before - sum(cause.contribution for cause in causes))
    return Comparison(before, after, (*causes, rest), is_unusual, timeline, _notes(timeline))


class _Inquiry:
    """An inquiry finds the subgroups that moved, and from them what each cell's rate was before."""

    def __init__(self, timeline: Timeline, settings: CompareSettings, progress: Progress) -> None:
        self.timeline, self.settings, self.covers = timeline, settings, timeline.covers
        # Each day's exposure counts by its weekday's usual level, so that like weekdays are compared.
        self.factors = timeline.swing.factors(timeline.days.labels)
        self.before, self.after = (timeline.by_cell(days, self.factors) for days in timeline.windows > 0)
        self.pairs = Pairs.of_events(timeline.counts, self.before, self.after, timeline.weights)
        spread_of = partial(spread_across_days, timeline)
        self.moves, self.common = moved_subgroups(self.pairs, spread_of, self._selection(RATE), progress)
        self.changes = np.full(len(timeline.counts), self.common)
        """For each cell, the log of the factor by which its events have changed."""
        for move in self.moves:
            self.changes += self.covers.cells(move.conditions) * move.change
        self.densities = self._earlier_densities()

    def own_rates(self) -> list[Cause]:
        """Share the change of each cell's later events among the common change and the subgroups' that it is in.

        The shares are in proportion to the logs of their factors, so the order of the causes does not matter, and
        overlapping ones that pull opposite ways do not blow each other up. This is the logarithmic mean Divisia index.
        """
        timeline, share = self.timeline, ALPHA_SHARES[OVERALL]
        log_p = common_log_p(timeline, self.pairs, self.moves, self.common, math.log(self.settings.alpha * share))
        expected = self.after.exposure * self.densities
        per_log = expected * exprel(self.changes)  # What a cell's events change by, for each unit of its log factor.
        exposure, events, added = timeline.after.exposure.sum(), float(expected.sum()), float(per_log @ self.changes)
        added = added if abs(added) > 1e-6 * events else 1e-6 * events or 1.0
        per_event = (timeline.scale.rate(exposure, events + added) - timeline.scale.rate(exposure, events)) / added
        causes = []
        for move in [Move((), self.common, min(log_p - math.log(share), 0)), *self.moves]:
            cells, log_p = self.covers.cells(move.conditions), move.log_p
            contribution = per_event * move.change * float(per_log @ cells)
            if move.conditions:
                log_p = min(log_p - math.log(ALPHA_SHARES[RATE]), 0)
                causes.append(Cause(move.conditions, RATE, contribution, log_p, self._when(cells)))
            elif log_p <= math.log(self.settings.alpha):
                causes.append(Cause((), OVERALL, contribution, log_p, self._when(None)))
        return causes

    def mix(self, progress: Progress) -> list[Cause]:
        """Name the subgroups whose shares moved the rate, if the mix as a whole did so by more than it swings."""
        timeline, scale = self.timeline, self.timeline.scale
        exposures = timeline.before.exposure, timeline.after.exposure
        earlier, later = (max(each @ self.densities / each.sum(), 1e-300) for each in exposures)
        events = np.array([each.events @ timeline.weights for each in (timeline.before, timeline.after)])
        least = max(LEAST_MIX, 2 * math.sqrt(np.sum(1 / (events + 1))))
        change, critical = math.log(later / earlier), math.log(self.settings.alpha * ALPHA_SHARES[MIX])
        if abs(change) < least or self._mix_log_p(change) > critical:
            return []
        least_contribution = abs(scale.rate(1, earlier * (1 + least / 2)) - scale.rate(1, earlier))
        shifts = shifted_subgroups(
            timeline.counts, exposures, self.densities, scale, least_contribution, self._selection(MIX), progress
        )
        cost = math.log(ALPHA_SHARES[MIX])
        return [Cause(each.conditions, MIX, each.contribution, min(each.log_p - cost, 0)) for each in shifts]

    def is_unusual(self) -> bool:
        """Test the change of the overall rate, whatever its causes."""
        before, after = self.before, self.after
        worth = (before.events + after.events) @ self.timeline.weights / (before.events + after.events).sum()
        seen, total = worth * after.events.sum(), worth * (before.events + after.events).sum()
        expected = total * after.exposure.sum() / (before.exposure + after.exposure).sum()
        change, z = (
            log_ratio(seen, expected) - log_ratio(total - seen, total - expected),
            z_of_share(seen, expected, total),
        )
        return site_spread(self.timeline, change, z).log_p(z) <= math.log(self.settings.alpha * ALPHA_SHARES[OVERALL])

    def _mix_log_p(self, change: float) -> float:
        """Test the mix against its own swing: that of the rate which each earlier day's traffic leads one to expect."""
        timeline = self.timeline
        if timeline.periods is None:
            return -math.inf
        everything, known, days = np.ones(len(timeline.counts)), ~timeline.is_after, timeline.days.labels
        exposure, mixed = timeline.by_day(everything).exposure, timeline.by_day(everything, timeline.densities).exposure
        # These sums are no counts. Scaled up so far, all that they vary by is taken for swing.
        mixed, flat = (1e9 * each / each.sum() for each in (mixed, exposure))
        swing = Swing.of_site(days[known], mixed[known], flat[known]) or Swing(USUAL_SWING**2 / 4, USUAL_DOF)
        usual = timeline.windows @ (exposure * swing.factors(days)) / (timeline.windows @ exposure)
        change -= math.log(usual[1] / usual[0])
        swung = swing.over(timeline.windows, exposure).sum() + swing.of_weekdays(days, *(timeline.windows * exposure))
        z = change * math.sqrt(1e9)
        return spread_of_change(change, z, float(swung), swing.dof).log_p(z)

    def _earlier_densities(self) -> Floats:
        """Estimate each cell's events per exposure before the change, from both periods.

        So a cell that is new has a rate too, and what it does is mix. Thin cells take the rate of the main effects.
        """
        exposure = self.before.exposure + self.after.exposure * np.exp(self.changes)
        events = self.before.events + self.after.events
        densities = events / np.maximum(exposure, 1e-300) * (exposure > 0)
        is_thin = thin_cells(self.timeline.counts)
        return np.where(is_thin, self.timeline.fitted(exposure, events), densities) if is_thin.any() else densities

    def _when(self, cells: Mask | None) -> Period | None:
        """Find the days on which a subgroup, or else all the rest, had moved."""
        timeline = self.timeline
        if timeline.periods is None:
            return None
        unmoved = np.ones(len(timeline.counts), bool)
        for move in self.moves:
            unmoved &= ~self.covers.cells(move.conditions)
        expected, seen = timeline.by_day(timeline.weights * unmoved, self.densities)
        swing, factors = timeline.swing.variance, self.factors
        if cells is not None:  # A subgroup is set against the rest of its day, which takes out the day's swing.
            swing, factors = 0.0, np.exp(log_ratio(seen, expected))
            expected, seen = timeline.by_day(timeline.weights * cells, self.densities)
        later = timeline.is_after & (expected > 0)
        if not later.any():
            return None
        days = timeline.days.labels[later]
        first, last = run_of_days(seen[later], (expected * factors)[later], swing)
        end = days[last] if last < len(days) - 1 else timeline.periods[1].last
        return Period(days[first], end) if last - first < len(days) - 1 else None

    def _selection(self, kind: str) -> Settings:
        return replace(Settings(depth=self.settings.depth), alpha=self.settings.alpha * ALPHA_SHARES[kind])


def _notes(timeline: Timeline) -> tuple[str, ...]:
    notes = list(timeline.counts.notes)
    if timeline.periods is None:
        notes.append("The inputs have no days of their own, so the change is not held against the swing between days.")
    elif timeline.swing.variance == USUAL_SWING**2:
        notes.append(f"Too few earlier days show how days swing, so it is taken to be {100 * USUAL_SWING:.0f} %.")
    return tuple(notes)


def _divided(sums: Floats, sizes: Floats) -> Floats:
    return np.divide(sums, sizes, out=np.full(len(sums), np.nan), where=sizes > 0)
