"""How days swing when nothing has happened, and whether a change is more than that.

Discovery asks whether a difference holds on the very days that it is seen. A change may begin on any day, so it is
judged by how *other* days swung. All counts here are independent events, and all changes are logs of factors.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ...counts import Floats, sums_by
from .units import Spread, UnitSums, day_correlation, swing

Days = NDArray[np.datetime64]

USUAL_SWING, USUAL_DOF = 0.1, 8
"""Where the data cannot tell, days are taken to swing by a tenth, with the doubt of so many degrees of freedom."""
UNSEEN_WEEKDAY = 0.25
"""A weekday that the known days lack may differ from them by about this much."""
FEWEST_DAYS_FOR_MEMORY, USUAL_CORRELATION = 21, 0.3
"""Fewer days cannot show how far a day resembles the one before, so it is taken to do so mildly."""
FEWEST_SPARE_DAYS = 3
MEDIAN_OF_CHI2, MEDIAN_EFFICIENCY = 0.455, 0.3
"""The median of a squared standard normal, and the degrees of freedom that each step gives to a median of them."""
_GROUPINGS = (np.zeros(7, np.intp), np.array([0, 0, 0, 0, 0, 1, 1]), np.arange(7))
"""All days alike; workdays and weekends; each weekday by itself."""


def weekdays(days: Days) -> NDArray[np.intp]:
    """Number days from Monday, which is 0. The first day of 1970 was a Thursday."""
    return (days.astype(np.intp) + 3) % 7


@dataclass(frozen=True, eq=False)
class Swing:
    """A swing is the variance of a day's own effect, beyond what counting explains. By default there is none."""

    variance: float = 0.0
    dof: float = math.inf
    correlation: float = 0.0
    """Between one day's effect and the next one's."""
    groups: NDArray[np.intp] = field(default_factory=lambda: _GROUPINGS[0])
    """For each weekday, its group of like weekdays."""
    levels: Floats = field(default_factory=lambda: np.ones(1))
    """For each group, the factor by which it usually differs from what is expected."""
    level_variances: Floats = field(default_factory=lambda: np.zeros(1))

    @classmethod
    def of_site(cls, days: Days, seen: Floats, expected: Floats) -> Self | None:
        """Estimate the swing of whole days about their like weekdays. Give nothing if there are too few days.

        Weekdays are grouped in the way that has the least final prediction error, Q / (n − k) × (1 + k / n), for
        Pearson's statistic Q of n days in k groups (Akaike 1969).
        """
        days, seen, expected = days[expected > 0], seen[expected > 0], expected[expected > 0]
        fits = []
        for groups in _GROUPINGS:
            group, size = groups[weekdays(days)], groups.max() + 1
            used = len(np.unique(group))
            if len(days) - used >= max(FEWEST_SPARE_DAYS, used):
                # One more event keeps a group that has none from expecting none.
                levels = (sums_by(group, seen, size) + 1) / (sums_by(group, expected, size) + 1)
                due = expected * levels[group]
                error = max(np.sum((seen - due) ** 2 / due) / (len(days) - used), 1) * (1 + used / len(days))
                fits.append((error, used, groups, levels, due))
        if not fits:
            return None
        _, used, groups, levels, due = min(fits, key=lambda fit: fit[:2])
        dof = len(days) - used
        sums = _unit_sums((seen - due) * math.sqrt((len(days) - 1) / dof), due)
        variance = swing(sums)
        correlation = day_correlation(sums) if len(days) >= FEWEST_DAYS_FOR_MEMORY else USUAL_CORRELATION
        precision = sums_by(groups[weekdays(days)], 1 / (variance + 1 / due), len(levels))
        doubts = np.divide(1, precision, out=np.full(len(levels), UNSEEN_WEEKDAY**2), where=precision > 0)
        return cls(variance, dof * (1 - correlation**2) / (1 + correlation**2), correlation, groups, levels, doubts)

    @classmethod
    def of_subgroup(cls, seen: Floats, expected: Floats, all_seen: Floats, all_expected: Floats) -> Self:
        """Estimate how a subgroup swings against the rest of the same day, given each day's total."""
        residuals, information = _against_the_rest(seen, expected, all_seen, all_expected)
        if len(residuals) <= FEWEST_SPARE_DAYS:
            return cls()
        return cls(swing(_unit_sums(residuals, information)), len(residuals) - 1)

    @classmethod
    def of_steps(cls, seen: Floats, expected: Floats) -> Self:
        """Estimate the site's swing from days that may hold the very change in question, and from the usual swing."""
        seen, expected = seen[expected > 0], expected[expected > 0]
        return cls._with_the_usual(*_variance_of_steps(log_ratio(seen, expected), expected + 1))

    @classmethod
    def of_subgroup_steps(cls, seen: Floats, expected: Floats, all_seen: Floats, all_expected: Floats) -> Self:
        """Estimate a subgroup's swing against the rest in the same way as `of_steps` does the site's."""
        residuals, information = _against_the_rest(seen, expected, all_seen, all_expected)
        return cls._with_the_usual(*_variance_of_steps(residuals / information, information))

    @classmethod
    def _with_the_usual(cls, own: float, dof: float) -> Self:
        """Pool an estimate with the usual swing. One that is plainly larger is not talked down."""
        return cls(max(own, (USUAL_DOF * USUAL_SWING**2 + dof * own) / (USUAL_DOF + dof)), USUAL_DOF + dof)

    def factors(self, days: Days) -> Floats:
        """Give the factor by which each day usually differs, for its weekday."""
        return self.levels[self.groups[weekdays(days)]]

    def over(self, windows: Floats, inside: Floats, outside: Floats | None = None) -> Floats:
        """Give the variance that the swing adds to the level of `inside`, or to its difference from `outside`.

        Both are expected events by day, and each row of `windows` marks some days. With a and b the days' shares of
        either, it is σ² Σ (a − b)². Days that resemble their neighbours multiply that by up to (1 + r) / (1 − r).
        """
        own = np.maximum(windows @ inside, 1e-150)
        squares = windows @ inside**2 / own**2
        if outside is not None:
            rest = np.maximum(windows @ outside, 1e-150)
            squares += windows @ outside**2 / rest**2 - 2 * windows @ (inside * outside) / (own * rest)
        days, r = np.maximum(windows @ (inside > 0), 1), self.correlation
        serial = (1 + r) / (1 - r) - 2 * r * (1 - r**days) / (days * (1 - r) ** 2)
        return np.asarray(self.variance * np.maximum(squares, 0) * serial)

    def of_weekdays(self, days: Days, weights: Floats, others: Floats) -> Floats:
        """Give the variance that the weekdays' levels add, where two weightings of days differ in their weekdays."""
        member = np.eye(len(self.levels))[self.groups[weekdays(days)]]
        shares, other_shares = (
            each @ member / np.maximum(each.sum(axis=-1, keepdims=True), 1e-150) for each in (weights, others)
        )
        return np.asarray((shares - other_shares) ** 2 @ self.level_variances)


def spread_of_change(change: float, z: float, swung: float, dof: float, known: float = 0.0) -> Spread:
    """Give the design effect of a change that has this z by counting alone, whose variance is then (change / z)².

    Swings add the variance `swung`, which rests on `dof`, and other sources add `known`. The degrees of freedom of the
    sum are Satterthwaite's (1946).
    """
    counting = (change / z) ** 2 if z and change else math.inf
    effect = 1 + (swung + known) / counting
    return Spread(effect, dof * min((counting + swung + known) / swung, 1e3) ** 2 if swung > 0 else math.inf)


def log_ratio(seen: Any, expected: Any) -> Any:
    """Give the log of seen over expected. Half an event keeps it finite (Haldane 1956)."""
    return np.log((seen + 0.5) / (expected + 0.5))


def z_of_count(seen: Any, expected: Any) -> Any:
    """Give the signed root of Poisson's deviance, 2 (O log(O / E) − O + E), which holds where few are expected."""
    expected = np.maximum(expected, 1e-12)
    return np.sign(seen - expected) * np.sqrt(2 * np.maximum(xlogy(seen, seen / expected) - seen + expected, 0))


def z_of_share(seen: Any, expected: Any, total: Any) -> Any:
    """Give the signed root of the binomial deviance of `seen` among a `total`, where so many are expected."""
    others = z_of_count(np.maximum(total - seen, 0), total - expected)
    return np.sign(seen - expected) * np.hypot(z_of_count(seen, expected), others)


def _against_the_rest(seen: Floats, expected: Floats, all_seen: Floats, all_expected: Floats) -> tuple[Floats, Floats]:
    """Give O − E and V for each day that has both sides, as in Mantel and Haenszel (1959), about their common odds."""
    has_both = (expected > 0) & (expected < all_expected * (1 - 1e-9)) & (all_seen > 0)
    seen, total = seen[has_both], all_seen[has_both]
    odds = expected[has_both] / (all_expected - expected)[has_both]
    for _ in range(3):
        due = np.sum(total * odds / (1 + odds))
        odds = odds * np.exp(
            log_ratio(seen.sum(), due) - log_ratio(max(total.sum() - seen.sum(), 0), total.sum() - due)
        )
    share = odds / (1 + odds)
    return seen - total * share, total * share * (1 - share)


def _variance_of_steps(levels: Floats, information: Floats) -> tuple[float, float]:
    """Estimate the variance of levels beyond counting, with its degrees of freedom.

    A step between neighbours has twice a level's variance (von Neumann 1941). Their median is blind to a few jumps.
    """
    steps = np.diff(levels)
    if len(steps) <= FEWEST_SPARE_DAYS:
        return 0.0, 0.0
    variance = np.median(steps**2) / (2 * MEDIAN_OF_CHI2) - np.median(1 / information)
    return float(max(variance, 0)), MEDIAN_EFFICIENCY * len(steps)


def _unit_sums(residuals: Floats, information: Floats) -> UnitSums:
    """Make the sums of a contrast that is the same in all cells."""
    return UnitSums(residuals, information, information, residuals, information, information)
