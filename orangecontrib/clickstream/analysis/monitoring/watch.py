"""Following the rules, the site and any moved subgroup through the periods, and raising their alarms."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...counts import Floats
from ...discovery.stats.significance import LOG_10
from ...rules import Rule, wording
from ..change.timeline import Mask
from ..scores import segment_totals, weighted_bias
from .reference import Departure, Reference
from .result import COLLAPSE, FADED, HOLDS, NEW, REVERSED, SHIFT, UNSURE, Alarm
from .subgroups import MOST_RULES, Subgroup

ALPHA_SHARES = {FADED: 0.4, SHIFT: 0.3, NEW: 0.2, COLLAPSE: 0.1}
TOLERATED_LOSS, LEAST_TOLERATED_LOSS = 0.08, 0.05
"""Learned rates are a little off. So a rule may lose this share of its effect, and its log rate may move this far."""
TOLERATED_SHIFT = 0.1
NEW_FACTOR = 1.5
BROKEN_FACTOR = 3
"""A low rule that grows stronger is no news, unless its rate falls so many times: then something is broken."""
CLEAR_Z = 2
FEWEST_EVENTS = 25
"""Where fewer are expected, a halving of the rate is within three standard errors."""
RULE_COLUMNS = [
    "period", "rule", "direction", "trials", "positives", "rate", "rate_low", "rate_high", "lift", "coverage",
    "learned_rate", "learned_lift", "learned_coverage", "status", "log10_p",
]  # fmt: skip
SITE_COLUMNS = [
    "period", "trials", "positives", "rate", "learned_rate", "expected_rate", "weighted_bias", "status", "log10_p",
]  # fmt: skip
NEW_COLUMNS = ["rule", "direction", "trials", "positives", "rate", "predicted_rate", "missed", "log10_p", "alarm"]


class Watch:
    """A watch gathers the `alarms`. With Bonferroni's correction for every window, alpha bounds any false one."""

    def __init__(self, reference: Reference, alpha: float) -> None:
        self.reference, self.periods, self.alpha = reference, reference.periods, alpha
        self.learned, self.show = reference.learned, reference.model.target.format
        self.scale = reference.scale
        self.all = self._sums(np.ones(len(reference.counts), bool))
        self.alarms: list[Alarm] = []
        self.broken: list[Mask] = []
        """The cells of the subgroups that have an alarm of their own, which no rule need answer for."""

    def subgroup(self, subgroup: Subgroup) -> list | None:
        """Follow a subgroup that has moved, and give its row of `NEW_COLUMNS`, unless it is a rule's own news."""
        move, rule = subgroup.move, subgroup.rule
        departure = self.reference.of_subgroup(move.conditions)
        if rule is not None and self.scale.is_ratio:
            departure = _lesser(
                departure, self.reference.of_subgroup(move.conditions, densities=self._as_learned(rule))
            )
        moved = departure.change * np.sign(move.change)
        if rule is not None:
            is_inside = self.reference.covers.cells(rule.conditions)[subgroup.cells].mean() > 0.5
            grows = ((rule.direction == "high") == (subgroup.sign > 0)) == is_inside
            may_be_broken = subgroup.sign < 0 or self.scale.is_ratio  # A cost per order rises when orders stop.
            if not (grows and may_be_broken) or moved.max() < math.log(BROKEN_FACTOR):
                return None
        elif self._is_part_of_a_rules_change(subgroup):
            return None
        least = math.log(NEW_FACTOR if rule is None else BROKEN_FACTOR)
        # The search has paid for picking the subgroup. This test only says when.
        raised = self._corrected(np.where(moved > least, departure.log_p, 0), 1)[1] & (not subgroup.is_known)
        sums, text = self._sums(subgroup.cells), wording(move.conditions)
        log10_p = min(move.log_p - math.log(ALPHA_SHARES[NEW]), 0) / LOG_10
        if raised.any():
            first = int(raised.argmax())
            last = self._last_affected(sums, first)
            now, expected = (self.show(self._rate(sums[:, : last + 1], first, row)) for row in (1, 2))
            verb = "has risen" if subgroup.sign > 0 else "has fallen"
            figures = f"{now}{self.periods.span(first, last)}, where the model expects {expected}"
            self._raise(NEW, text, first, f"{text} {verb} to {figures}.", log10_p, last)
            self.broken.append(subgroup.cells)
        figures_of_all = [*self.scale.sides(*sums[:2].sum(axis=1)), self._rate(sums, 0), self._rate(sums, 0, 2)]
        return [text, "high" if subgroup.sign > 0 else "low", *figures_of_all, subgroup.missed, log10_p, raised.any()]

    def rule(self, rule: Rule, rules: int) -> pd.DataFrame:
        """Give the figures by period of one among so many `rules`."""
        log10_p, status = self._fading(rule, rules)
        sums = self._sums(self.reference.covers.cells(rule.conditions))
        if (raised := np.isin(status, (FADED, REVERSED))).any():
            first, kind = int(raised.argmax()), REVERSED if REVERSED in status else FADED
            last = self._last_affected(sums, first)
            own, overall = (self.show(self._rate(each[:, : last + 1], first)) for each in (sums, self.all))
            now = f"{own} against {overall} overall"
            then = f"{self.show(rule.rate)} against {self.show(self.learned.rate)}"
            text = f"{rule.text} has {kind}: {now}{self.periods.span(first, last)}; learned as {then}."
            self._raise(kind, rule.text, first, text, log10_p.min(), last)
        (trials, positives), (all_trials, all_positives) = (self.scale.sides(*each[:2]) for each in (sums, self.all))
        with np.errstate(divide="ignore", invalid="ignore"):
            rate, interval = positives / trials, self.reference.model.family.interval(trials, positives)
            lift, learned_lift = rate / (all_positives / all_trials), np.divide(rule.rate, self.learned.rate)
            now_figures = [trials, positives, rate, *interval, lift, trials / all_trials]
        learned_figures = [rule.rate, learned_lift, rule.trials / self.learned.trials]
        columns = [self.periods.labels, rule.text, rule.direction, *now_figures, *learned_figures, status, log10_p]
        return pd.DataFrame(dict(zip(RULE_COLUMNS, columns, strict=True)))

    def site(self) -> pd.DataFrame:
        """Give the figures by period of the whole site. It has shifted only by what its mix does not explain."""
        reference, (exposure, seen, expected) = self.reference, self.all
        departure = reference.of_site()
        if not reference.learned_swing and not reference.is_calibrated:
            departure = _lesser(departure, reference.of_site(reference.density))
        moved = np.array([reference.rate_moved(factor) for factor in np.exp(departure.change)])
        is_large = moved > TOLERATED_SHIFT * abs(self.learned.rate)
        log10_p, raised = self._corrected(np.where(is_large, departure.log_p, 0), ALPHA_SHARES[SHIFT])
        expected = expected + self._weekdays_part()
        if raised.any():
            raised &= self._raise_shift(raised, departure, np.array([exposure, seen, expected]), log10_p.min())
        due = self.periods.summed(reference.everything[1])
        has_enough = (np.cumsum(due) >= FEWEST_EVENTS) & (due > 0)
        trials, positives = self.scale.sides(exposure, seen)
        rates = [self._rates(exposure, seen), self.learned.rate, self._rates(exposure, expected)]
        status = np.select([raised, has_enough], [SHIFT, HOLDS], UNSURE)
        columns = [self.periods.labels, trials, positives, *rates, self._weighted_biases(), status, log10_p]
        return pd.DataFrame(dict(zip(SITE_COLUMNS, columns, strict=True)))

    def _raise_shift(self, raised: Mask, departure: Departure, sums: Floats, log10_p: float) -> Mask:
        """Tell of the periods that the first alarm rests on, and of those after them for as long as they are alike.

        Mark the periods that have not recovered. A later one's windows may still hold the shift, though it is over.
        """
        periods, first = self.periods, int(raised.argmax())
        window = int(periods.by_period(departure.log_p)[:, first].argmin()) * len(periods) + first
        start = int(periods.of_day[periods.windows[window].argmax()])
        gaps = sums[1] - sums[2]
        way = np.sign(gaps[start : first + 1].sum())
        # The run of periods that falls furthest on that side, less half of the shift for each, has the shift.
        size = abs(gaps[start : first + 1].sum()) / sums[0, start : first + 1].sum()
        beyond = way * gaps - size / 2 * sums[0]
        start = first - int(np.cumsum(beyond[first::-1]).argmax())
        end = first + int(np.cumsum(beyond[first:]).argmax())
        now, due = (self.show(self._rate(sums[:, : end + 1], start, row)) for row in (1, 2))
        text = f"{now}{periods.span(start, end)}, where {due} is expected"
        lasts = (np.arange(len(periods)) <= end) | (np.abs(gaps) > size / 2 * sums[0])
        text = f"The whole site has shifted {'up' if (way > 0) != self.scale.is_inverse else 'down'}: {text}."
        self._raise(SHIFT, "", first, text, log10_p, int(np.flatnonzero(lasts)[-1]))
        return lasts

    def _last_affected(self, sums: Floats, first: int) -> int:
        """Give the period after which a subgroup is clearly back to what is expected; failing that, the latest."""
        trials, seen = sums[:2, first:]
        site = np.divide(self.all[1], self.all[2], out=np.ones(len(self.periods)), where=self.all[2] != 0)
        gaps, latest = seen - (sums[2] * site)[first:], len(self.periods) - 1
        if not (trials[0] and gaps[0]):
            return latest
        gaps = gaps * np.sign(gaps[0])
        length = int(np.cumsum(gaps - gaps[0] / trials[0] / 2 * trials).argmax()) + 1
        size, later = gaps[:length].sum() / trials[:length].sum(), trials[length:].sum()
        if not later:
            return latest
        error = math.sqrt(self.reference.dispersion * self._density(self._rate(sums, first + length)) / later)
        is_back = abs(gaps[length:].sum() / later) + CLEAR_Z * error < size / 2 and gaps[-1] <= size / 2 * trials[-1]
        return first + length - 1 if is_back else latest

    def _is_part_of_a_rules_change(self, subgroup: Subgroup) -> bool:
        """Tell whether a subgroup narrows a rule whose other trials have clearly moved the same way too."""
        move = subgroup.move
        for rule in self.reference.model.rules[:MOST_RULES]:
            if set(rule.conditions) < set(move.conditions) and (rule.direction == "high") == (subgroup.sign < 0):
                others = self.reference.of_subgroup(rule.conditions, among=~subgroup.cells)
                if self._corrected(np.where(others.change / move.change > 0.5, others.log_p, 0), 1)[1].any():
                    return True
        return False

    def _fading(self, rule: Rule, rules: int) -> tuple[Floats, NDArray[np.str_]]:
        """Test, on one side, whether a rule has lost more of its effect than is tolerated. Give each period's status.

        It *holds* only if what is left of its effect is clear in all the periods so far.
        """
        reference, cells = self.reference, self.reference.covers.cells(rule.conditions)
        own, others, without = (self._density(rate) for rate in (rule.rate, self._rate_outside(rule), rule.expected))
        effect = math.log(own / (others if rule.expected is None else without))
        sign, tolerated = math.copysign(1, effect), max(TOLERATED_LOSS * abs(effect), LEAST_TOLERATED_LOSS)
        trials = reference.traffic
        apart = [each for each in self.broken if trials @ (cells & ~each) > 0.2 * (trials @ cells)]
        among: Mask | bool = ~np.any(apart, axis=0) if apart else True
        figures = rule.conditions, -sign * tolerated, reference.independent_events(rule.trials, rule.positives)
        departure = reference.of_subgroup(*figures, among=among)
        left = abs(effect) + sign * departure.change
        # A ratio's rows are fitted with weights, so its joint rates need not add up to what a rule had.
        if not reference.is_joint or self.scale.is_ratio:
            as_learned = reference.of_subgroup(*figures, self._as_learned(rule), among)
            departure, left = _lesser(departure, as_learned), abs(effect) + sign * as_learned.change
        log_p = np.where(-sign * departure.change > tolerated, departure.log_p - math.log(2), 0)
        log10_p, raised = self._corrected(log_p, ALPHA_SHARES[FADED] / rules)
        clearness = self.periods.by_period(left / departure.error)
        has_crossed = np.take_along_axis(clearness, self.periods.by_period(log_p).argmin(axis=0)[None], 0)[0] < -CLEAR_Z
        states = [raised & has_crossed, raised, clearness[-1] > CLEAR_Z]
        return log10_p, np.select(states, [REVERSED, FADED, HOLDS], UNSURE)

    def _rate_outside(self, rule: Rule) -> float:
        return (self.learned.positives - rule.positives) / max(self.learned.trials - rule.trials, 1e-100)

    def _as_learned(self, rule: Rule) -> Floats:
        """Give each cell the density that its side of a rule had in the training data."""
        cells = self.reference.covers.cells(rule.conditions)
        return np.where(cells, self._density(rule.rate), self._density(self._rate_outside(rule)))

    def _density(self, rate: float | None) -> float:
        """Give a learned rate as events per exposure, and keep it above zero."""
        return float(max(self.scale.density(rate or 0.0), self.reference.least_density))

    def _sums(self, cells: Mask) -> Floats:
        """Sum some cells by period, in three rows: trials, positives, and the positives that the model expects.

        Where a ratio's exposure is its numerator, trials and positives change places (see `EventScale.sides`).
        """
        side = self.periods.days
        trials, positives = side.trials * cells[side.cell], side.positives * cells[side.cell]
        expected = self.scale.expected(trials, positives, self.reference.predicted[side.cell])
        rows = *self.scale.sides(trials, positives), expected
        return np.array([self.periods.summed(self.periods.by_day(each)) for each in rows])

    def _rate(self, sums: Floats, first: int, row: int = 1) -> float:
        """Give the rate from a period on: that seen, or with row 2 that expected."""
        return float(self._rates(sums[0, first:].sum(), sums[row, first:].sum()))

    def _rates(self, exposure: Floats, other: Floats) -> Floats:
        """Divide two rows of `_sums`. A cost with no conversions is an infinite ratio."""
        trials, positives = self.scale.sides(exposure, other)
        with np.errstate(divide="ignore", invalid="ignore"):
            return positives / trials

    def _weekdays_part(self) -> Floats:
        """Give what the periods' weekdays usually add to the positives that the model expects."""
        reference, side = self.reference, self.periods.days
        events = self.periods.by_day(self.scale.exposure(side.trials, side.positives) * reference.densities[side.cell])
        more = self.periods.summed(events * (reference.swing.factors(side.labels) - 1))
        return -more if self.scale.is_turned and not self.scale.is_ratio else more

    def _weighted_biases(self) -> list[float]:
        side = self.periods.days
        parts = (side.where(self.periods.of_day[side.group] == period) for period in range(len(self.periods)))
        return [weighted_bias(segment_totals(self.reference.segments[p.cell], p.trials, p.positives)) for p in parts]

    def _corrected(self, log_p: Floats, alpha_share: float) -> tuple[Floats, Mask]:
        """Give each period the corrected log10 p of its clearest window, and whether that raises an alarm."""
        least = self.periods.by_period(log_p).min(axis=0)
        log10_p = np.minimum(least + math.log(self.periods.tests / alpha_share), 0) / LOG_10
        return log10_p, log10_p <= math.log10(self.alpha)

    def _raise(self, kind: str, rule: str, period: int, text: str, log10_p: float, last: int) -> None:
        is_over = last < len(self.periods) - 1
        self.alarms.append(Alarm(kind, rule, str(self.periods.labels[period]), text, float(log10_p), over=is_over))


def _lesser(one: Departure, other: Departure) -> Departure:
    """Keep of two measures of a change what they agree on."""
    agree, is_less = one.change * other.change > 0, np.abs(one.change) < np.abs(other.change)
    change = np.where(is_less, one.change, other.change) * agree
    return Departure(change, np.maximum(one.log_p, other.log_p) * agree, one.error)
