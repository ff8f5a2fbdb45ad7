"""What some counts are worth as evidence: their independent units, and the trials that they are equivalent to.

Every p-value and interval that respects units comes from here.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...base.errors import listing
from ...counts import Codes, Counts, Floats, Strata, sums_by
from ...counts.folds import days_of_rows
from ...counts.merging import summed_strata
from ...counts.targets import Z_95
from ...rules import Conjunction
from ..kernels._fits import level_sums
from .dispersion import find_clusters, row_scale, row_spread, row_weights
from .outliers import winsorized
from .regression import JointFit
from .significance import log_p_values, z_of_log_p
from .units import Contrast, Spread, Unit, UnitSums, burst_size, spread_of_difference, spread_of_rate

Cells = NDArray[np.bool_]


class UnitTest(NamedTuple):
    """This is the result of testing a difference across units."""

    log_p: float
    spread: Spread
    unit: Unit | None
    """The unit across which the difference holds least well, if any makes it weaker."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Evidence holds the real counts, the same cells as they are tested, and the units that the tests go across."""

    real: Counts
    """These are the counts as they were given, and as users see them."""
    counts: Counts
    """The cells in effective trials: rows that differ are weighed down, and a numeric target's extremes are capped."""
    units: tuple[Unit, ...] = ()
    correlation: float = 0.0
    """The trials in one row of a report correlate by this (Williams's ρ). It is 0 if rows vary by chance alone."""
    notes: tuple[str, ...] = ()

    @classmethod
    def independent(cls, counts: Counts) -> Self:
        """Take every trial for an independent one. Only a target that has no trials of its own is scaled."""
        return cls(counts, counts if counts.target.has_own_scale else _scaled(counts))

    @classmethod
    def of(cls, counts: Counts, clustered: bool = True, subgroups: Sequence[Cells] = ()) -> Self:
        """Find the units of counts with one rate, mean or ratio, unless `clustered` is off.

        What the known `subgroups` explain of the differences between rows does not count towards their correlation.
        """
        needs_scale = counts.sampled or not counts.target.has_own_scale
        tested = winsorized(counts)
        tested = _scaled(tested) if needs_scale else tested
        if not clustered:
            return cls(counts, tested)
        correlation, notes = 0.0, []
        if tested.input_rows is not None and not needs_scale and tested.family.is_binomial:
            correlation, is_testable = row_spread(tested, tested.input_rows, subgroups)
            if correlation:
                tested = _reweighed(tested, tested.input_rows, row_weights(tested.input_rows.trials, correlation))
            elif not is_testable and tested.days is None:
                notes.append(
                    "The report has too few rows to show how much they differ for no reason. So its "
                    f"{counts.target.nouns.trials} are taken as independent, which may overstate how sure a finding is."
                )
        units = []
        if tested.days is not None:
            units.append(Unit("days", tested.days, is_time=True))
        if tested.visitors is not None:
            is_rare = tested.family.is_binomial and not needs_scale and tested.rate < 0.5
            burst = burst_size(tested.visitors, tested.rate) if is_rare else math.inf
            units.append(Unit("visitors", tested.visitors, burst=burst))
        if tested.input_rows is not None and (correlation or needs_scale):
            units.append(Unit("rows", tested.input_rows))
        if tested.clusters is not None:
            units.append(Unit(f"values of {tested.clusters.name}", tested.clusters))
        elif (found := find_clusters(tested)) is not None:
            name = tested.names[found]
            # A query or a page that has a row to itself is that row, and the rows may be units already.
            if not (correlation or needs_scale) or not _has_a_row_each(tested, found):
                units.append(Unit(f"values of {name}", side_by_attribute(tested, found), attribute=name))
        units = [unit for unit in units if len(unit.side.group) and np.ptp(unit.side.group)]
        return cls(counts, tested, tuple(units), correlation, tuple(notes))

    def like(self, counts: Counts) -> Self:
        """Give other counts, such as a held-out part of these, the same units. A part is too small to find its own."""
        if not counts.family.can_vary(counts.rate):
            return type(self)(counts, counts)
        tested = self.of(counts, clustered=False).counts
        correlation = self.correlation if tested.input_rows else 0.0
        if correlation and tested.input_rows:
            tested = _reweighed(tested, tested.input_rows, row_weights(tested.input_rows.trials, correlation))
        sides, units = _same_sides(self.counts, tested), []
        for unit in self.units:
            if unit.attribute in tested.names:
                units.append(replace(unit, side=side_by_attribute(tested, tested.index(unit.attribute))))
            elif side := sides.get(unit.side):
                units.append(replace(unit, side=side))
        return type(self)(counts, tested, tuple(units), correlation)

    def pooled(self, levels: Codes, size: int) -> Self:
        """Sum the cells into so many levels, on which many tests are quick. Cells of a negative level are left out."""
        real, tested = self.real, self.counts
        for unit, real_unit in zip(self.units, self.real_units, strict=True):
            if unit.attribute:  # Levels have no attributes, so the unit takes the place of a named one.
                real, tested = replace(real, clusters=real_unit.side), replace(tested, clusters=unit.side)
        pooled = _pooled(tested, levels, size)
        sides = _same_sides(tested, pooled)
        units = tuple(replace(unit, side=sides[unit.side]) for unit in self.units)
        return replace(self, real=_pooled(real, levels, size), counts=pooled, units=units)

    @property
    def unit_names(self) -> tuple[str, ...]:
        return tuple(unit.name for unit in self.units)

    def fewest_effective(self, trials: float) -> float:
        """Give the fewest effective trials that a subgroup with so many real ones can have."""
        if self.correlation:
            return trials * float(row_weights(np.array(trials), self.correlation))
        if self.real.sampled or not self.real.target.has_own_scale:
            # Any subgroup of a ratio has at least the effective trials that its denominator gives.
            share = self.counts.totals[0] / self.real.totals[0]
            return trials * share if self.real.sampled else trials * share / 2
        return trials

    def effective_bias(self, bias: float) -> float:
        """Give how far the tested rate moves when the real one rises by this much from the overall rate."""
        rate = self.real.rate
        _, trials, positives = self.real.target.tested_as(np.ones(2), np.array([rate, rate + bias]), rate)
        return float(np.diff(positives / trials)[0])

    def describe(self) -> list[str]:
        """Say what was found out about the units, where the user did not name them."""
        notes = list(self.notes)
        if self.correlation:
            rate = self.real.rate
            swing = math.sqrt(self.correlation * (1 - rate) / rate)
            notes.append(
                f"Rows that are otherwise alike differ by about {100 * swing:.0f} %, so a rule must hold across rows."
            )
        for unit in self.units:
            if unit.attribute:
                name = listing([unit.attribute])
                notes.append(
                    f"The values of {name} differ a good deal, so a rule must hold across many of them. "
                    "To see which differ, make it the only attribute with `by`."
                )
        return notes

    def test(self, z: float, effect: float, contrast: Contrast, skipped: Sequence[str] = ()) -> UnitTest:
        """Test a fitted difference across every unit, and give the weakest result.

        `z` is its strength among independent trials, and `effect` its size on the link scale. The contrast's rates
        include it. Units that are one of the `skipped` attributes are left out.
        """
        family = self.counts.family
        lacking = self._share_that_lacks(effect, contrast) if family.is_binomial else 0.0
        weakest = UnitTest(Spread().log_p(z), Spread(), None)
        for unit in self.units:
            if unit.attribute not in skipped:
                sums = UnitSums.of(unit.side, family, contrast)
                spread = spread_of_difference(unit, sums, z, effect, lacking)
                if spread.log_p(z) > weakest.log_p:
                    weakest = UnitTest(spread.log_p(z), spread, unit)
        return weakest

    def test_term(self, fit: JointFit, term: Conjunction, skipped: Sequence[str] = ()) -> float:
        """Give the log p-value across units of a term of a fit to the tested counts, from Wald's z = effect / error."""
        at = fit.terms.index(term) + 1
        effect = fit.effect(term)
        z = abs(effect) / math.sqrt(fit.covariance[at, at])
        return self.test(z, effect, fit.contrast(term), skipped).log_p

    def compare(self, cells: Cells, skipped: Sequence[str] = ()) -> tuple[float, float]:
        """Test some cells against all the others. Give the log p-value among independent trials, and across units."""
        counts, family = self.counts, self.counts.family
        squares = np.zeros(len(counts)) if counts.squares is None else counts.squares
        part = np.array([each[cells].sum() for each in (counts.trials, counts.positives, squares)])
        whole = np.array([*counts.totals, counts.total_squares])
        if not 0 < part[0] < whole[0] * (1 - 1e-12) or not family.can_vary(counts.rate):
            return 0.0, 0.0
        alone = float(log_p_values(part, whole, family)[0])
        # A trace of the overall rate keeps a rate of 0 or 1 finite on the link scale.
        inside, outside = (
            (family.possible(*each[:2]) + counts.rate / 2) / (each[0] + 1 / 2) for each in (part, whole - part)
        )
        rates = np.array([outside, inside])
        information = np.array([whole[0] - part[0], part[0]]) * family.information(rates)
        contrast = Contrast(np.arange(2) - information[1] / information.sum(), rates, cells.astype(np.int32))
        effect = float(family.link(inside) - family.link(outside))
        return alone, max(self.test(float(z_of_log_p(alone)), effect, contrast, skipped).log_p, alone)

    def interval(self, cells: Cells, skipped: Sequence[str] = ()) -> tuple[float, float]:
        """Give the 95 % interval of some cells' real rate, allowing for the unit across which it varies most.

        It is the family's own interval, for the trials divided by the design effect and by (t / z)² (Korn and
        Graubard 1998).
        """
        real, family = self.real, self.real.family
        inside = np.flatnonzero(cells)
        trials, positives = real.trials[inside].sum(), real.positives[inside].sum()
        squares = 0.0 if real.squares is None else real.squares[inside].sum()
        if not trials:
            return math.nan, math.nan
        # Half a trial at the overall rate keeps a rate of 0 or 1 from having no variance.
        rate = (positives + real.rate / 2) / (trials + 1 / 2)
        contrast, widening = Contrast(np.ones(1), np.array([rate]), np.zeros(len(real), np.int32)), self._least_widening
        for unit in self.real_units:
            if unit.attribute not in skipped:
                sums = UnitSums.of(unit.side.where(cells.take(unit.side.cell)), family, contrast)
                widening = max(widening, spread_of_rate(unit, sums).widening)
        if self.correlation and real.input_rows is not None:
            sizes = real.input_rows.trials.compress(cells.take(real.input_rows.cell))
            widening = max(widening, float(np.sum(sizes / row_weights(sizes, self.correlation)) / trials))
        own_squares = (
            squares / widening if widening == 1 else None
        )  # A design effect is relative to all trials' spread.
        low, high = family.interval(trials / widening, positives / widening, own_squares)
        return float(low), float(high)

    def spread(self, rates: Floats, contrast: Floats) -> Spread:
        """Give the design effect of Σ contrast × positives in the real counts, about these rates of the cells.

        It is that of the unit which widens a 95 % interval most. Unlike `test`, it does not depend on the sum's size.
        """
        by_cell = Contrast.by_cell(contrast, rates)
        sums = {unit: UnitSums.of(unit.side, self.real.family, by_cell) for unit in self.real_units}
        spreads = [spread_of_difference(unit, own, Z_95, effect=0.0, lacking=0.0) for unit, own in sums.items()]
        return max(spreads, key=lambda spread: spread.log_p(Z_95), default=Spread())

    def _share_that_lacks(self, effect: float, contrast: Contrast) -> float:
        """Give the share of all trials on the side of a difference that has less of the rarer outcome.

        Give 0 unless that side has so little of it as to cause most of the difference's uncertainty.
        """
        counts, values, trials = self.counts, contrast.values, contrast.trials
        if trials is None:
            trials = level_sums(contrast.pattern_of_cell[None], counts.trials, len(values))[0]
        information = trials * counts.family.information(contrast.rates) * values**2
        lacks = (values * effect < 0) == (counts.rate < 0.5)
        if information @ lacks <= information.sum() / 2:
            return 0.0
        takes_part = np.abs(values) > np.abs(values).max() / 2
        return float(trials @ (lacks & takes_part) / counts.totals[0])

    @cached_property
    def _least_widening(self) -> float:
        real = self.real
        return row_scale(real.family, real.input_rows) if real.sampled and real.input_rows else 1.0

    @cached_property
    def real_units(self) -> list[Unit]:
        """List the units with their real counts, on which a rule's shown rate rests."""
        real, sides = self.real, _same_sides(self.counts, self.real)
        return [
            replace(unit, side=sides.get(unit.side) or side_by_attribute(real, real.index(unit.attribute or "")))
            for unit in self.units
        ]


def side_by_attribute(counts: Counts, at: int) -> Strata:
    """Make a side table whose groups are an attribute's values, with missing first."""
    labels, cells = np.arange(len(counts.attributes[at].values) + 1), np.arange(len(counts), dtype=np.int32)
    return Strata(labels, cells, counts.codes[at].astype(np.int32) + 1, counts.trials, counts.positives)


def _has_a_row_each(counts: Counts, at: int) -> bool:
    return counts.input_rows is not None and len(counts.attributes[at].values) == len(counts.input_rows.cell)


def _same_sides(counts: Counts, other: Counts) -> dict[Strata, Strata]:
    """Map each side table of some counts to the other counts' table of the same kind."""
    pairs = [(getattr(counts, name), getattr(other, name)) for name in ("days", "visitors", "clusters", "input_rows")]
    return {own: others for own, others in pairs if own and others}


def _pooled(counts: Counts, levels: Codes, size: int) -> Counts:
    """Make counts with a cell for each level, and no attributes."""

    def summed(weights: Floats) -> Floats:
        return sums_by(np.maximum(levels, -1).astype(np.intp) + 1, weights, size + 1)[1:]

    def regrouped(side: Strata) -> Strata:
        moved = replace(side, cell=levels.astype(np.int32)[side.cell])
        moved = moved.where(moved.cell >= 0)
        return moved if side is counts.input_rows else summed_strata(moved)

    trials, positives = summed(counts.trials), summed(counts.positives)
    squares = None if counts.squares is None else summed(counts.squares)
    bare = replace(counts, attributes=(), codes=(), outcomes=None, metrics=())
    return replace(bare, trials=trials, positives=positives, squares=squares).with_sides(regrouped)


def _scaled(counts: Counts) -> Counts:
    """Give counts whose size says nothing of their precision the size that their rows' spread is worth."""

    def comparable(side: Strata) -> Strata:
        _, trials, positives = counts.target.tested_as(side.trials, side.positives, counts.rate)
        return replace(side, trials=trials, positives=positives)

    target, trials, positives = counts.target.tested_as(counts.trials, counts.positives, counts.rate)
    squares = counts.squares if target is counts.target else None
    tested = replace(counts, target=target, trials=trials, positives=positives, squares=squares).with_sides(comparable)
    cells = np.arange(len(counts), dtype=np.int32)
    rows = tested.input_rows or Strata(cells, cells, cells, trials, positives)
    share = 1 / row_scale(tested.family, rows)
    scaled = replace(
        tested, trials=trials * share, positives=positives * share, squares=None if squares is None else squares * share
    )
    return scaled.with_sides(lambda side: replace(side, trials=side.trials * share, positives=side.positives * share))


def _reweighed(counts: Counts, rows: Strata, weights: Floats) -> Counts:
    """Weigh each input row, and sum the cells and the days anew."""
    rows = replace(rows, trials=rows.trials * weights, positives=rows.positives * weights)
    return replace(
        counts,
        trials=sums_by(rows.cell, rows.trials, len(counts)),
        positives=sums_by(rows.cell, rows.positives, len(counts)),
        input_rows=rows,
        days=counts.days and days_of_rows(rows, counts.days),
    )
