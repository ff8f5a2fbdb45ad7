"""The counts of two periods on the same cells, with the earlier days that show how days swing."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...base.errors import ClickstreamError, listing
from ...base.text import percent
from ...counts import Counts, Floats, Strata, merged, sums_by
from ...counts.adding import add_counts
from ...counts.folds import within_groups
from ...counts.targets.ratio import QuasiPoisson
from ...counts.units import daily_attributes
from ...discovery.stats.dispersion import FEWEST_SPARE_ROWS, main_effect_rates
from ...discovery.stats.exposure import EventScale
from ...discovery.stats.swings import USUAL_DOF, USUAL_SWING, Swing
from ...options.context import BUILT_IN
from ...rules import Covers
from .periods import Period, choose_periods

Mask = NDArray[np.bool_]
MOST_EARLIER_DAYS = 56
"""So many days before the later period show how days swing: eight of each weekday, and none long past."""
FEWEST_CELLS_AS_UNITS = 2 * FEWEST_SPARE_ROWS
"""About half of the cells of a small table are taken up by its main effects."""
BLANK_SHARE = 0.5
_TWO_DAYS = np.array([0, 7], "datetime64[D]")


class Sums(NamedTuple):
    """These are the exposure and the events, by cell or by day."""

    exposure: Floats
    events: Floats


@dataclass(frozen=True, eq=False)
class Timeline:
    """A timeline holds counts by day, and marks the days of each period. Inputs with no dates are a day each."""

    counts: Counts
    days: Strata
    scale: EventScale
    is_before: Mask
    is_after: Mask
    periods: tuple[Period, Period] | None
    """None if there are no dates."""

    @classmethod
    def within(cls, counts: Counts, before: str | None = None, after: str | None = None) -> Self:
        """Find two periods within one input."""
        if counts.days is None or not len(counts.days.group):
            raise ClickstreamError("The data have no time. Name its column, or give two inputs to compare.")
        labels = counts.days.labels
        periods = choose_periods(labels[np.unique(counts.days.group)], before, after)
        return cls._of(counts, periods[0].holds(labels), periods[1].holds(labels), periods)

    @classmethod
    def between(cls, before: Counts, after: Counts) -> Self:
        """Set two inputs side by side. Their dates count only if both have some, and they share none."""
        if before.days and after.days and len(before.days.group) and len(after.days.group):
            own = [side.labels[np.unique(side.group)] for side in (before.days, after.days)]
            if not len(np.intersect1d(own[0], own[1])):
                both = add_counts([before, after])
                assert both.days is not None
                periods = Period(own[0][0], own[0][-1]), Period(own[1][0], own[1][-1])
                return cls._of(both, np.isin(both.days.labels, own[0]), np.isin(both.days.labels, own[1]), periods)
        both = add_counts([_on_one_day(before, 0), _on_one_day(after, 1)])
        return cls._of(both, np.array([True, False]), np.array([False, True]), None)

    @classmethod
    def _of(cls, counts: Counts, is_before: Mask, is_after: Mask, periods: tuple[Period, Period] | None) -> Self:
        assert counts.days is not None
        wanted = is_before | is_after
        wanted[max(is_after.argmax() - MOST_EARLIER_DAYS, 0) : is_after.argmax()] = True
        if not wanted.all() or counts.days.trials.sum() < counts.totals[0] * (1 - 1e-9):
            counts = within_groups(counts, counts.days, wanted)
        scale, (left_out, notes) = EventScale.of(counts), _unpairable(counts, is_before, is_after, periods is not None)
        if left_out or counts.outcomes is not None:
            kept = counts.select([name for name in counts.names if name not in left_out]).with_notes(*notes)
            counts = merged(replace(kept, outcomes=None))
        assert counts.days is not None
        return cls(counts, counts.days, scale, is_before, is_after, periods)

    @cached_property
    def before(self) -> Sums:
        return self.by_cell(self.is_before)

    @cached_property
    def after(self) -> Sums:
        return self.by_cell(self.is_after)

    def by_cell(self, days: Mask, factors: Floats | None = None) -> Sums:
        """Sum some days by cell. Each day's exposure is multiplied by its factor."""
        weights = days if factors is None else days * factors
        exposure, events = self._rows
        return Sums(
            sums_by(self.days.cell, exposure * weights[self.days.group], len(self.counts)),
            sums_by(self.days.cell, events * days[self.days.group], len(self.counts)),
        )

    def by_day(self, cells: Mask | Floats, densities: Floats | None = None) -> Sums:
        """Sum some cells, or all by their weights, by day. With `densities`, the exposure becomes expected events."""
        weights = cells if densities is None else cells * densities
        exposure, events = self._rows
        return Sums(
            sums_by(self.days.group, exposure * weights[self.days.cell], len(self.days.labels)),
            sums_by(self.days.group, events * cells[self.days.cell], len(self.days.labels)),
        )

    @cached_property
    def weights(self) -> Floats:
        """Give, for each cell, how many independent events one of its events is worth."""
        counts = self.counts
        dispersions = self.scale.dispersions(counts, np.arange(len(counts)))
        has_own_scale = counts.target.has_own_scale and not counts.sampled
        # Rows that differ show in the tests across days and across cells. Without either, they must be asked, and
        # they are all that tells what a ratio or a sample is worth.
        has_other_units = self.periods is not None or len(counts) >= FEWEST_CELLS_AS_UNITS
        rows = None if has_own_scale and has_other_units else counts.input_rows
        sides = [side for side in (self._earlier_rows(rows), counts.visitors, counts.clusters) if side is not None]
        scales = [1.0] if has_own_scale else []
        for side in sides:
            scale, spare = self.scale.within_cells(side, dispersions)
            if spare >= FEWEST_SPARE_ROWS and (not has_own_scale or scale > 1 + 2 * math.sqrt(2 / spare)):
                scales.append(scale)
        scale = max(scales, default=0) or self.scale.among_all(counts.input_rows or self.days, dispersions)
        return 1 / (dispersions * scale)

    @cached_property
    def densities(self) -> Floats:
        """Give each cell's events per exposure by the main effects, which a change of mix leaves as they are."""
        exposure, events = self.scale.split(self.counts.trials, self.counts.positives)
        return self.fitted(exposure, events)

    def fitted(self, exposure: Floats, events: Floats) -> Floats:
        """Fit the main effects to these sums by cell."""
        return main_effect_rates(self.counts, QuasiPoisson(1.0), exposure, events) if events.any() else events

    @cached_property
    def swing(self) -> Swing:
        """Estimate how whole days swing, from all but those of the later period."""
        if self.periods is None:
            return Swing()
        expected, seen = self.by_day(self.weights, self.densities)
        known = ~self.is_after
        return Swing.of_site(self.days.labels[known], seen[known], expected[known]) or Swing(USUAL_SWING**2, USUAL_DOF)

    @cached_property
    def covers(self) -> Covers:
        return Covers(self.counts)

    @cached_property
    def windows(self) -> Floats:
        return np.array([self.is_before, self.is_after], float)

    @cached_property
    def _rows(self) -> Sums:
        return Sums(*self.scale.split(self.days.trials, self.days.positives))

    def _earlier_rows(self, rows: Strata | None) -> Strata | None:
        """Leave out the input rows of the later period, which differ by the very change."""
        return rows and rows.where(~np.isin(rows.labels[rows.group], self.days.labels[self.is_after]))


def _unpairable(counts: Counts, is_before: Mask, is_after: Mask, has_dates: bool) -> tuple[list[str], list[str]]:
    """Name the attributes that would keep the periods' cells from pairing up, and give notes on them.

    They have one value a day, as the month does, or are blank in one period only. Any change would pass for their mix.
    """
    side, daily, blank, notes = counts.days, daily_attributes(counts), [], []
    assert side is not None
    trials = [side.trials * days[side.group] for days in (is_before, is_after)]
    for name, codes in zip(counts.names, counts.codes, strict=True):
        if (is_missing := codes < 0).any():
            before, after = (float(each @ is_missing[side.cell] / (each.sum() or 1)) for each in trials)
            if abs(after - before) > BLANK_SHARE:
                blank.append(name)
                figures = f"{percent(before, 2)} of the earlier period and {percent(after, 2)} of the later one"
                notes.append(f"Left out {name!r}: it is blank in {figures}.")
    own = [name for name in daily if name not in (*blank, *BUILT_IN["calendar"])]
    if varying := [name for name in own if np.ptp(counts.codes[counts.index(name)])]:
        reason = "it only tells days apart" if has_dates else "each input has one value of its own"
        notes.append(f"Left out {listing(varying)}: {reason}.")
    return daily + blank, notes


def _on_one_day(counts: Counts, day: int) -> Counts:
    cells, rows = np.arange(len(counts), dtype=np.int32), counts.input_rows
    days = Strata(_TWO_DAYS, cells, np.full_like(cells, day), counts.trials, counts.positives)
    return replace(
        counts, days=days, input_rows=rows and replace(rows, labels=np.full(len(rows.labels), _TWO_DAYS[day]))
    )
