"""The saved model as the earlier period: what it expects of newer traffic, and how its training days swung."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...counts import Counts, Floats, sums_by
from ...counts.units import daily_attributes
from ...discovery.stats.swings import Swing, log_ratio, spread_of_change, z_of_count, z_of_share
from ...discovery.stats.units import Spread
from ...rules import Condition, Conjunction, Covers, Rule, RuleModel
from ...rules.history import CommonValue
from ..change.timeline import Mask
from .health import common_levels
from .periods import Periods
from .scales import learned_dispersion, learned_traffic, scale_of

LEAST_DENSITY = 1e-3
"""A rule that had no positives is expected to have this share of the overall rate, or less if the data were large."""
NEW_TRAFFIC_RISE, NEW_TRAFFIC_SHARE = 3, 0.02
"""Values that were rare are new traffic once they hold three times the share that they did, and two per cent more."""
RAKING_SWEEPS, MOST_RAKED_RULES = 6, 20
CLEAR_Z = 1.0
"""A weaker difference passes no test, so it is not worked out."""


class Departure(NamedTuple):
    """A departure holds, for each window, how far some events are from those expected."""

    change: Floats
    """The log of the factor."""
    log_p: Floats
    """Two-sided, and not corrected."""
    error: Floats
    """The change's standard error."""


class Reference:
    """A reference measures newer counts against a model, in independent events (see `EventScale`).

    If `rates` are given, they are expected of the cells in place of the model's own, and are taken to be rough.
    """

    def __init__(
        self, model: RuleModel, counts: Counts, periods: Periods, sound_days: Mask, rates: Floats | None = None
    ) -> None:
        self.model, self.periods, self.learned = model, periods, model.baselines[0]
        self.counts, self.covers, self.sound_days = counts, Covers(counts), sound_days
        self.scale = scale_of(model, counts)
        self.traffic: Floats = self.scale.exposure(counts.trials, counts.positives)
        """Each cell's exposure, on all the days."""
        self.learned_traffic = learned_traffic(model)
        self.segments, predicted, _ = model.predictions(counts)[0]
        self.predicted = predicted if rates is None else rates
        self.has_other_rates = rates is not None
        self.is_joint = model.is_joint and not self.has_other_rates
        """Whether the expected rates are those of rules that were fitted together."""
        self.density = float(self.scale.density(self.learned.rate))
        self.dispersion = learned_dispersion(model, self.scale)
        self.least_density = self.dispersion / 2 / self.learned_traffic
        """That of half an event in all the training data."""
        least = min(LEAST_DENSITY * self.density, self.least_density)
        self.densities = np.maximum(self.scale.density(self.predicted), least)
        # The model knows nothing of new traffic, such as a new campaign's. It has its own rate, and counts as mix.
        self.is_new = self._new_traffic()
        if self.is_new.any():
            exposure, events = self.scale.split(counts.trials[self.is_new], counts.positives[self.is_new])
            self.densities[self.is_new] = events.sum() / exposure.sum()
        self.weights = ~self.is_new / self._dispersions()
        side = periods.days
        exposure, events = self.scale.split(side.trials, side.positives)
        # Nothing is expected of a ratio's row that has no exposure, such as conversions at no cost.
        is_judged = sound_days[side.group] & ((exposure > 0) | (not self.scale.is_ratio))
        self._exposure, self._events = exposure * is_judged, events * is_judged

    @property
    def is_calibrated(self) -> bool:
        """Tell whether the model's rates can be trusted alone. Otherwise the learned counts must agree with them."""
        return self.is_joint and self.model.history is not None

    def by_day(self, cells: Mask | bool = True, densities: Floats | float | None = None) -> tuple[Floats, Floats]:
        """Sum some cells' events by day: those seen, and those expected by the model or at other `densities`."""
        weights, cell = self.weights * cells, self.periods.days.cell
        expected = weights * (self.densities if densities is None else densities)
        return self.periods.by_day(self._events * weights[cell]), self.periods.by_day(self._exposure * expected[cell])

    def by_cell(self, days: Mask) -> tuple[Floats, Floats]:
        """Sum some days' exposure and events by cell."""
        side, size = self.periods.days, len(self.counts)
        rows = days[side.group]
        return sums_by(side.cell, self._exposure * rows, size), sums_by(side.cell, self._events * rows, size)

    @cached_property
    def daily_attributes(self) -> set[str]:
        return set(daily_attributes(self.counts))

    @cached_property
    def everything(self) -> tuple[Floats, Floats]:
        return self.by_day()

    @cached_property
    def learned_swing(self) -> Swing | None:
        """Estimate how the training days swung about the model, if it remembers enough of them."""
        if self.model.history is None or not self.model.history.days or not self.periods.has_dates:
            return None
        dates, trials, positives, expected = map(np.array, zip(*self.model.history.days, strict=True))
        if self.has_other_rates:  # What the model expected of those days does not go with them.
            expected = self.scale.expected(trials, positives, np.full(len(dates), self.learned.rate))
        exposure, seen = self.scale.sides(trials, positives)
        events = (self.scale.events(exposure, each) / self.dispersion for each in (seen, expected))
        return Swing.of_site(dates.astype("datetime64[D]"), *events)

    @cached_property
    def swing(self) -> Swing:
        return self.learned_swing or Swing.of_steps(*self.everything)

    @cached_property
    def learned_days(self) -> float:
        """Count the days that the model was learned from: by its dates, or else by its traffic."""
        if self.model.period is None or not self.periods.has_dates:
            return max(self.learned_traffic / self.traffic.sum() * len(self.periods.days.labels), 1)
        first, last = np.array(self.model.period, "datetime64[D]")
        return float((last - first).astype(int) + 1)

    def of_site(self, densities: Floats | float | None = None) -> Departure:
        """Set each window's events against those expected on like weekdays.

        The swing of its days adds to the variance, and so does the doubt about the training days' own level.
        """
        swing, days, windows = self.swing, self.periods.days.labels, self.periods.windows
        seen, expected = self.by_day(densities=densities)
        known = 1 / (self.learned_traffic * self.density / self.dispersion + 0.5)
        swung = swing.over(windows, expected)
        if self.learned_swing and densities is None:
            expected, known = expected * swing.factors(days), 0.0
            serial = (1 + swing.correlation) / (1 - swing.correlation)
            swung += serial * swing.of_weekdays(days, windows * expected, np.zeros(len(days)))
        else:
            swung += swing.variance / self.learned_days
        seen, expected = windows @ seen, windows @ expected
        change, z = log_ratio(seen, expected), z_of_count(seen, expected)
        return _departure(change, z, 1 / (expected + 0.5), swung, known, swing.dof, is_site=True)

    def of_subgroup(
        self,
        conditions: Conjunction,
        tolerated: float = 0.0,
        learned_events: float = math.inf,
        densities: Floats | None = None,
        among: Mask | bool = True,
    ) -> Departure:
        """Set a subgroup against the rest in each window, given their total, allowing it the `tolerated` change."""
        windows = self.periods.windows
        seen, expected = self.by_day(self.covers.cells(conditions) & among, densities)
        is_usual = densities is None and among is True
        all_seen, all_expected = self.everything if is_usual else self.by_day(among, densities)
        swung, dof = self._swung(conditions, windows, seen, expected, all_seen, all_expected)
        factors = self.swing.factors(self.periods.days.labels)
        rest = np.maximum(windows @ ((all_expected - expected) * factors), 0).round(9)
        own, seen, total = windows @ (expected * factors) * math.exp(tolerated), windows @ seen, windows @ all_seen
        due = total * own / np.maximum(own + rest, 1e-300)
        change = log_ratio(seen, due) - log_ratio(np.maximum(total - seen, 0), total - due)
        z = np.where((own > 0) & (rest > 0), z_of_share(seen, due, total), 0)
        counting = total / np.maximum(due * (total - due), 1e-9) + (total <= 0) * 1e9
        return _departure(change + tolerated, z, counting, swung, 1 / (learned_events + 0.5), dof, tested=change)

    def spread_in(self, days: Mask, conditions: Conjunction, change: float, z: float) -> Spread:
        """Give the design effect of a subgroup's change on some days."""
        sums = *self.by_day(self.covers.cells(conditions)), *self.everything
        swung, dof = self._swung(conditions, days[None].astype(float), *sums)
        return spread_of_change(change, z, float(swung[0]), dof)

    @cached_property
    def earlier_exposure(self) -> Floats:
        """Rake the newer traffic to the training data's size and shares (Deming and Stephan 1940)."""
        margins = self._learned_margins()
        exposure = self.by_cell(self.sound_days)[0]
        for levels, trials in margins * RAKING_SWEEPS:
            now = sums_by(levels, exposure, len(trials))
            # A value that training lacked keeps a trace, so that its cells still have a share to grow from.
            exposure = exposure * ((trials + 0.5) / np.maximum(now, 1e-300) * (now > 0))[levels]
        return exposure * self.learned_traffic / max(exposure.sum(), 1e-300)

    def independent_events(self, trials: float, positives: float) -> float:
        return float(self.scale.split(trials, positives)[1] / self.dispersion)

    def rate_moved(self, factor: float) -> float:
        """Give how far the learned rate moves if its events are multiplied by a factor."""
        return abs(self.scale.rate(1, self.density * factor) - self.scale.rate(1, self.density))

    def traffic_of(self, part: Rule | CommonValue) -> float:
        """Give the exposure that a rule or a value had in the training data."""
        return float(self.scale.exposure(part.trials, part.positives))

    def _swung(self, conditions: Conjunction, windows: Floats, *sums: Floats) -> tuple[Floats, float]:
        """Give the variance that swings add to a subgroup's change in each window, and its degrees of freedom."""
        seen, expected, all_seen, all_expected = sums
        if self.learned_swing:
            own = Swing(max(map(self._swing_of_value, conditions)), self.swing.dof)
        elif self.periods.has_dates:
            own = Swing.of_subgroup_steps(seen, expected, all_seen, all_expected)
        else:
            own = Swing()
        swung = own.over(windows, expected) + self.swing.over(windows, expected, all_expected - expected)
        # The training days swung alike, but are usually more.
        return swung * (1 + windows.sum(axis=1) / self.learned_days), min(own.dof, self.swing.dof)

    def _swing_of_value(self, condition: Condition) -> float:
        """Give the swing of a condition's value, or else the median of its attribute's, or of all the values."""
        assert self.model.history is not None
        by_attribute = self.model.history.values
        values = by_attribute.get(condition.attribute) or [value for own in by_attribute.values() for value in own]
        named = [value for value in values if value.label in condition.values]
        return float(np.median([value.swing for value in named or values])) if values else 0.0

    def _learned_margins(self) -> list[tuple[NDArray[np.intp], Floats]]:
        """List ways to divide the cells, each with the training traffic of its parts."""
        model, whole = self.model, self.learned_traffic
        if model.history is not None:
            sizes = {
                name: [self.traffic_of(value) for value in values] for name, values in model.history.values.items()
            }
            return [
                (common_levels(model, self.counts, name), np.array([*own, max(whole - sum(own), 0)]))
                for name, own in sizes.items()
                if name in self.counts.names
            ]
        daily = self.daily_attributes
        rules = [rule for rule in model.rules[:MOST_RAKED_RULES] if not daily & {c.attribute for c in rule.conditions}]
        return [
            (self.covers.cells(rule.conditions).astype(np.intp), np.array([whole - size, size]))
            for rule, size in zip(rules, map(self.traffic_of, rules), strict=True)
        ]

    def _new_traffic(self) -> Mask:
        is_new = np.zeros(len(self.counts), bool)
        for levels, trials in self._learned_margins() if self.model.history else ():
            is_rare = levels == len(trials) - 1
            now, then = self.traffic @ is_rare / self.traffic.sum(), trials[-1] / self.learned_traffic
            if NEW_TRAFFIC_RISE * then + NEW_TRAFFIC_SHARE < now < 0.95:  # An attribute that is all new tells nothing.
                is_new |= is_rare
        return is_new

    def _dispersions(self) -> Floats:
        """Give each cell's φ: the learned one or, for a mean, that of cells with its prediction if greater."""
        if self.scale.is_ratio or self.counts.family.is_binomial:
            return np.full(len(self.counts), self.dispersion)
        groups = pd.factorize(self.predicted)[0]
        return np.maximum(self.scale.dispersions(self.counts, groups), self.dispersion)


def _departure(
    change: Floats,
    z: Floats,
    counting: Floats,
    swung: Floats,
    known: float,
    dof: float,
    tested: Floats | None = None,
    is_site: bool = False,
) -> Departure:
    log_p, tested = np.zeros(len(z)), change if tested is None else tested
    for at in np.flatnonzero(np.abs(z) > CLEAR_Z):
        spread = spread_of_change(tested[at], z[at], swung[at], dof, known)
        log_p[at] = (spread._replace(dof=dof) if is_site else spread).log_p(z[at])
    return Departure(change, log_p, np.sqrt(counting + swung + known))
