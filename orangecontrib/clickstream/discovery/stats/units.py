"""Trials come in units, such as days, visitors or a report's rows, and a difference must hold across the units.

A difference is a *contrast*: a number for each cell, which is positive in a subgroup and negative in what it is
compared with. Its *design effect* is how many times more it varies from unit to unit than independent trials would
make it vary (Kish 1965). Its z is divided by the root of that, and judged as Student's t.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ...counts import Family, Floats, Strata, sums_by
from ...counts.coding import without_unused
from ...counts.targets import Z_95
from ..kernels import _units
from .significance import log_p_of_t

MANY_UNITS = 16
"""From so many on, units that vary no more than independent trials would are taken to be independent."""
FEWEST_DAYS_FOR_A_TREND = 10
MOST_CORRELATION = 0.9
"""The correlation from one day to the next is capped here, lest its correction for bias take it past 1."""
MOSTLY_BETWEEN = 0.5
"""A contrast with more of its information than this between units, as the weather's, compares whole units."""
FEWEST_EMPTY_BUCKETS = 8
FEWEST_DOF_OF_MANY = 4
"""Where one unit is most of a subgroup, the others still tell this much of how far a unit may lie off."""
NEARLY_ALL = 0.9
"""A unit that holds this share of one side of a contrast is that side."""
REPEATS = math.log(0.05)
"""The log p-value at which a difference between whole days must show in its own days, uncorrected."""


@dataclass(frozen=True, eq=False)
class Unit:
    """A unit is one way in which trials are grouped."""

    name: str
    """In the plural, as in "across days"."""
    side: Strata
    is_time: bool = False
    """Whether the groups are days: alike in kind, in order, and apt to drift."""
    attribute: str | None = None
    """The attribute whose values these groups are, if they are."""
    burst: float = math.inf
    """How many positives come together, if that is known: see `burst_size`."""


class Spread(NamedTuple):
    """A spread is an estimate of a design effect, with the degrees of freedom that it rests on."""

    effect: float = 1.0
    dof: float = math.inf

    def log_p(self, z: float) -> float:
        """Give the log p-value of a difference that has this z among independent trials."""
        return log_p_of_t(z / math.sqrt(self.effect), self.dof) if self.dof > 0 else 0.0

    @property
    def widening(self) -> float:
        """Give what a 95 % interval's trials are divided by: the design effect × (t / z)² (Korn and Graubard 1998)."""
        return float(self.effect * (stdtrit(min(self.dof, 1e6), 0.975) / Z_95) ** 2)


class Contrast(NamedTuple):
    """A contrast is given with the rates of the model that it belongs to. Cells alike in both share a *pattern*."""

    values: Floats
    """By pattern."""
    rates: Floats
    pattern_of_cell: NDArray[np.int32]
    trials: Floats | None = None
    """By pattern, if they have been summed already."""

    @classmethod
    def by_cell(cls, values: Floats, rates: Floats) -> "Contrast":
        return cls(values, rates, np.arange(len(values), dtype=np.int32))


class UnitTotals(NamedTuple):
    """These are sums over all the units of their `UnitSums`."""

    contrast_information: float
    information: float
    information_squares: float
    residual_squares: float
    pearson: float
    """Σ residual² / information."""
    shift_squares: float
    between: float
    """Σ shift² / information: the contrast's information that lies between units."""
    single_shifts: float
    largest_share: float
    """The largest share that one unit has of the shifts on its side of the contrast."""

    @property
    def share_between(self) -> float:
        return self.between / self.contrast_information


@dataclass(frozen=True, eq=False)
class UnitSums:
    """These are the columns of the kernel's `unit_sums`, with an entry for each unit that has any information."""

    score: Floats
    shift: Floats
    """How much the contrast's score moves when the whole unit's rate does: its part that lies between units."""
    contrast_information: Floats
    residual: Floats
    information: Floats
    single_shifts: Floats
    """What `shift`² would be if the unit's trials fell inside the subgroup independently of each other."""

    @classmethod
    def of(cls, side: Strata, family: Family, contrast: Contrast) -> "UnitSums":
        """Sum a contrast by unit."""
        of_pattern = np.column_stack([contrast.values, contrast.rates, family.information(contrast.rates)])
        group, groups = side.group, len(side.labels)
        if len(group) < groups / 2:  # A subgroup has few of a long report's rows, and needs no room for the others.
            group, is_present = without_unused(group, groups)
            groups = int(np.count_nonzero(is_present))
        rows = side.cell, group, side.trials, side.positives
        return cls(*_units.unit_sums(*rows, contrast.pattern_of_cell, of_pattern, family.dispersion, groups).T)

    @cached_property
    def totals(self) -> UnitTotals:
        columns = self.shift, self.contrast_information, self.residual, self.information, self.single_shifts
        return UnitTotals(*_units.totals(*columns))


def spread_of_difference(unit: Unit, sums: UnitSums, z: float, effect: float, lacking: float) -> Spread:
    """Estimate how a fitted difference varies across units, given its `effect` on the link scale and its plain z.

    If the difference rests on how few of the rarer outcome one side has, `lacking` is that side's share of the trials.
    """
    if len(sums.score) < 2 or not sums.totals.contrast_information:
        return Spread()  # One day, or one visitor, offers nothing to compare across.
    if _is_one_unit_against_others(sums.totals):
        return Spread(1.0, 0.0)
    surviving, serial, dof_share = 1.0, 1.0, 1.0
    if unit.is_time and len(sums.score) >= FEWEST_DAYS_FOR_A_TREND:
        sums, surviving = _without_trend(sums, effect)
        if surviving <= 0:
            return Spread(1.0, 0.0)
        serial, dof_share = _serial_correlation(sums)
    own, pooled = _own_spread(sums), _pooled_spread(sums)
    noise = math.sqrt(2 / max(own.dof, 1))  # The standard error of a variance, as a share of it.
    if unit.is_time or len(sums.score) < MANY_UNITS:
        is_between = sums.totals.share_between > MOSTLY_BETWEEN
        # Days are alike, so the swings of all days may speak for a subgroup's few, if it repeats on those.
        may_pool = not is_between or (unit.is_time and _at_least_one(own).log_p(z) <= REPEATS)
        pooled = Spread(max(pooled.effect, own.effect / (1 + noise)), pooled.dof)
        spreads = [own, pooled] if may_pool else [own]
    else:
        of_absence = _effect_of_absence(sums.totals, lacking, unit.burst, math.exp(-abs(effect))) if lacking else 0.0
        spread = Spread(max(own.effect, of_absence), own.dof)
        is_independent = own.dof >= MANY_UNITS and spread.effect <= 1 + noise and not unit.attribute
        spreads = [Spread() if is_independent else spread]
    spreads = [Spread(max(each.effect * serial, 1) / surviving**2, each.dof * dof_share) for each in spreads]
    return min(spreads, key=lambda spread: spread.log_p(z))


def spread_of_rate(unit: Unit, sums: UnitSums) -> Spread:
    """Estimate how one subgroup's own rate varies across the units that it touches."""
    if np.count_nonzero(sums.contrast_information) < 2:
        return Spread()
    own = _own_spread(sums, share_of_intercept=0)
    has_order = unit.is_time and len(sums.score) >= FEWEST_DAYS_FOR_A_TREND
    serial, dof_share = _serial_correlation(sums) if has_order else (1.0, 1.0)
    # The few largest units may lie near the mean by luck, so the swing of all the units sets a floor.
    effect = max(own.effect, _pooled_spread(sums).effect)
    dof = max(own.dof, min(len(sums.score) - 1, FEWEST_DOF_OF_MANY))
    return Spread(effect * serial, max(dof * dof_share, 1))


def swing(sums: UnitSums) -> float:
    """Estimate the variance of the units' own effects on the link scale, as DerSimonian and Laird (1986) do.

    It is (Q − (G − 1)) / (Σ I − Σ I² / Σ I), where Q is Pearson's statistic of G units with the information I.
    """
    totals = sums.totals
    if not totals.information:
        return 0.0
    excess = totals.pearson - (len(sums.information) - 1)
    return max(excess, 0) / max(totals.information - totals.information_squares / totals.information, 1e-300)


def burst_size(buckets: Strata, rate: float) -> float:
    """Estimate how many of a rare outcome a visitor has who has any, from the buckets of visitors that have none.

    If they come in bursts of mean size b, a bucket that expects E is empty with the chance exp(−E / b). The estimate is
    the b at which as many are expected to be empty as are, and one standard error more.
    """
    expected = sums_by(buckets.group, buckets.trials) * rate
    is_empty = (sums_by(buckets.group, buckets.positives) == 0)[expected > 0]
    empty = np.count_nonzero(is_empty)
    if empty < FEWEST_EMPTY_BUCKETS:
        return math.inf
    sizes = np.geomspace(1, 1000, 140)
    due = np.exp(-expected[expected > 0] / sizes[:, None]).sum(axis=1)
    fitting = sizes[due >= empty + math.sqrt(empty * (1 - is_empty.mean()))]
    return float(fitting[0]) if len(fitting) else math.inf


def _at_least_one(spread: Spread) -> Spread:
    return Spread(max(spread.effect, 1), spread.dof)


def _is_one_unit_against_others(totals: UnitTotals) -> bool:
    """Tell whether a contrast compares whole units, and has a single one on either side: one rainy day, say."""
    return totals.share_between > MOSTLY_BETWEEN and totals.largest_share > NEARLY_ALL


def _own_spread(sums: UnitSums, share_of_intercept: float | None = None) -> Spread:
    """Give the sandwich estimate Σ u² / (1 − h) over the information (Bell and McCaffrey 2002).

    u is a unit's score, and h its leverage: a unit that carries much of the contrast has pulled the fit towards itself.
    The degrees of freedom are Satterthwaite's, (Σ v)² / Σ v² − 1, for the variances v that the scores should have.
    """
    totals, variance = sums.totals, swing(sums)
    total = totals.contrast_information
    between = totals.share_between if share_of_intercept is None else share_of_intercept
    columns = sums.score, sums.shift, sums.contrast_information, sums.information
    score_squares, variance_squares = _units.sandwich(*columns, 1 / total, between / totals.information, variance)
    dof = (total + variance * totals.shift_squares) ** 2 / max(variance_squares, 1e-300) - 1
    # With under half a degree of freedom, one side is a single unit.
    return Spread(score_squares / total, dof if dof >= 0.5 else 0.0)


def _pooled_spread(sums: UnitSums) -> Spread:
    """Give the design effect 1 + σ² Σ shift² / information that follows if all units swing by the same variance σ².

    Only the second term is estimated, so a contrast that lies within the units loses no degrees of freedom.
    """
    total, shifts = sums.totals.contrast_information, sums.totals.shift_squares
    variance = swing(sums)
    effect = 1 + variance * shifts / total
    # Even an estimate of zero is unsure by about the variance of one unit's own rate.
    estimated = max(variance, len(sums.score) / sums.totals.information) * shifts / total
    spare = max(len(sums.score) - 2, 1)
    return Spread(float(effect), float(spare * max(effect / max(estimated, 1e-9), 1) ** 2))


def _effect_of_absence(totals: UnitTotals, share: float, burst: float, left: float) -> float:
    """Bound the design effect of a subgroup with next to no positives, which shows no clustering of its own.

    It may merely lack the few visitors who click. So it answers for the clustering of all the data, as far as its own
    trials come in clusters too (Moulton 1986). The larger its `share` of the trials, the more of the difference's
    variance is the other side's, whose clustering is plain to see.

    The variance is ruled by the largest bursts of positives, but the chance of having none by their number. So the
    effect falls towards the mean `burst` as less is `left` of the expected positives.
    """
    of_outcome = totals.residual_squares / totals.information
    of_outcome = left * of_outcome + (1 - left) * min(of_outcome, burst)
    of_membership = totals.shift_squares / max(totals.single_shifts, 1e-300)
    return float((1 - share) * min(of_outcome, of_membership) + share * of_outcome)


def _without_trend(sums: UnitSums, effect: float) -> tuple[UnitSums, float]:
    """Fit a straight line over the days beside the contrast. Give the sums about both, and the share of z that is left.

    This is one step of Newton's method from the fitted model, in the manner of Frisch and Waugh.
    """
    day = np.arange(len(sums.score)) - np.average(np.arange(len(sums.score)), weights=sums.information)
    day_information = np.sum(sums.information * day**2)
    along = day * np.sum(sums.shift * day) / day_information  # The contrast's part that is the trend.
    shift = sums.shift - along * sums.information
    information = np.maximum(sums.contrast_information - 2 * along * sums.shift + along**2 * sums.information, 0)
    score = sums.score - along * sums.residual
    slope = np.sum(sums.residual * day) / day_information
    change = score.sum() / max(information.sum(), 1e-300)
    surviving = (1 + change / effect) * math.sqrt(information.sum() / sums.contrast_information.sum()) if effect else 1
    detrended = replace(
        sums,
        score=score - change * information - slope * day * shift,
        shift=shift,
        contrast_information=information,
        residual=sums.residual - change * shift - slope * day * sums.information,
    )
    return detrended, min(float(surviving), 1.0)


def day_correlation(sums: UnitSums) -> float:
    """Estimate the correlation of one day's error with the next one's. Within a standard error of none, it is 0."""
    days = len(sums.score)
    errors = sums.residual / np.sqrt(sums.information + swing(sums) * sums.information**2)
    correlation = float(np.sum(errors[1:] * errors[:-1]) / max(np.sum(errors**2), 1e-300))
    # The estimate is too low by about (2 + 4r) / G once a trend has been taken out (Kendall 1954).
    correlation = min(correlation + (2 + 4 * correlation) / days, MOST_CORRELATION)
    return correlation if correlation > 1 / math.sqrt(days) else 0.0


def _serial_correlation(sums: UnitSums) -> tuple[float, float]:
    """Allow for days that resemble the day before, as a first-order autoregression with the correlation r.

    Give the factor on the variance, which is 1 + 2 Σₖ rᵏ aₖ for the autocorrelations a of the contrast's daily shifts;
    and the share (1 − r²) / (1 + r²) of the degrees of freedom that is left (Bartlett 1935).
    """
    days = len(sums.score)
    correlation = day_correlation(sums)
    if not correlation:
        return 1.0, 1.0
    lags = range(1, min(days, 60))  # Even 0.9 to the 60th is nothing.
    lagged = sum(correlation**lag * np.sum(sums.shift[lag:] * sums.shift[:-lag]) for lag in lags)
    # A day's error is its swing and its own noise together.
    error_variance = np.mean(sums.residual**2 / sums.information**2)
    variance = sums.totals.contrast_information + swing(sums) * sums.totals.shift_squares
    factor = 1 + 2 * max(error_variance * lagged, 0) / variance
    return float(factor), float((1 - correlation**2) / (1 + correlation**2))
