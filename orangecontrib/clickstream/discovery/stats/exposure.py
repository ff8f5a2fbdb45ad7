"""Every target read as a count of *events* in some *exposure*, so that one comparison of periods serves them all."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...counts import Codes, Counts, Family, Floats, Strata, sums_by
from .dispersion import scale_within_cells

PRIOR_EVENTS = 10
"""A group's dispersion is shrunk towards that of all the data, by the weight of so many independent events."""
FREAK = 10
"""A group that alone makes all the data's dispersion so many times greater does not speak for the others."""
FEWEST_ROWS_OF_ZEROS = 20
"""If a ratio's side is zero in all of a value's rows, and they are so many, that is no chance: organic has no cost."""


@dataclass(frozen=True)
class EventScale:
    """A scale says which sum is the events, and which the exposure. Changes multiply the events per exposure.

    The events are the side that varies most by chance: a rate's rarer outcome, and a ratio's sparser sum.
    """

    is_turned: bool = False
    """Whether the events are a rate's negatives, or a ratio's denominator."""
    is_ratio: bool = False
    floor: float = 0.0
    """The least value of a mean that can be negative. It is subtracted, for events cannot be."""

    @classmethod
    def of(cls, counts: Counts, usual_rate: float | None = None) -> Self:
        """Choose the scale for some counts. Their `usual_rate` is by default their own."""
        rate = counts.rate if usual_rate is None else usual_rate
        if not counts.target.has_own_scale:
            numerator, denominator = zip(_filled_rows(counts), counts.totals[::-1], strict=True)
            return cls(is_turned=bool(denominator < numerator), is_ratio=True)
        if counts.target.is_share:
            return cls(is_turned=rate > 0.5)
        means = counts.positives / np.maximum(counts.trials, np.finfo(float).tiny)
        least = min(float(means.min(initial=0)), rate)
        # A mean of zero or less must still have events to expect.
        return cls(floor=least if least < rate else rate - (counts.family.dispersion**0.5 or 1))

    @property
    def is_inverse(self) -> bool:
        """Tell whether the exposure is a ratio's numerator, as the cost is in the cost per conversion."""
        return self.is_ratio and self.is_turned

    def sides(self, trials: Any, positives: Any) -> tuple[Any, Any]:
        """Give the exposure, and the other sum as it stands. Given those two, it gives the trials and the positives."""
        return (positives, trials) if self.is_inverse else (trials, positives)

    def exposure(self, trials: Any, positives: Any) -> Any:
        return self.sides(trials, positives)[0]

    def events(self, exposure: Any, other: Any) -> Any:
        """Give the events, from the two sums in the order of `sides`."""
        return self.split(*self.sides(exposure, other))[1]

    def density(self, rate: Any) -> Any:
        """Give a rate of the target's as events per exposure."""
        return 1 / np.maximum(rate, 1e-100) if self.is_inverse else self.split(1.0, rate)[1]

    def expected(self, trials: Floats, positives: Floats, rates: Floats) -> Floats:
        """Give the sum that these rates lead one to expect beside the exposure.

        Nothing can be expected of a ratio's row that has no exposure, such as conversions at no cost: it has its own.
        """
        exposure, seen = self.sides(trials, positives)
        return np.where(exposure > 0, exposure * self.density(rates), seen) if self.is_ratio else trials * rates

    def split(self, trials: Any, positives: Any) -> tuple[Any, Any]:
        """Give the exposure and the events."""
        if self.is_ratio:
            return self.sides(trials, positives)
        return trials, np.maximum(trials - positives if self.is_turned else positives - self.floor * trials, 0)

    def rate(self, exposure: float, events: float) -> float:
        """Go back to the target's own rate."""
        if self.is_inverse:
            return float(exposure / max(events, 1e-300))
        density = events / max(exposure, 1e-300)
        return float(1 - density if self.is_turned else density + self.floor)

    def dispersion(self, family: Family, rate: float) -> float:
        """Give the φ of trials that have this overall rate or mean."""
        if self.is_inverse:
            return family.dispersion / rate or 1.0
        return float(family.variance(rate) / max(self.density(rate), 1e-300)) or 1.0

    def within_cells(self, side: Strata, dispersions: Floats) -> tuple[float, int]:
        """Give how many times more a side table's events vary within cells than each φ says, with the spare rows."""
        side = side.where(self.exposure(side.trials, side.positives) > 0) if self.is_ratio else side
        exposure, events = self.split(side.trials, side.positives)
        return scale_within_cells(replace(side, trials=exposure, positives=events), dispersions)

    def among_all(self, side: Strata, dispersions: Floats) -> float:
        """Take all that rows differ by for chance. It errs towards silence, where no cell has rows to spare."""
        as_one_cell = replace(side, cell=np.zeros_like(side.cell))
        return self.within_cells(as_one_cell, dispersions.mean(keepdims=True))[0] or 1.0

    def dispersions(self, counts: Counts, groups: Codes) -> Floats:
        """Give each cell the φ of its group in Var(events) = φ × E(events), as in Wedderburn (1974).

        It is the sum of squares about the group's mean, over its events: 1 − rate for a rare outcome. One huge sale
        thus counts as one event. A ratio has no φ of its own.
        """
        if self.is_ratio:
            return np.ones(len(counts))
        exposure, events = self.split(counts.trials, counts.positives)
        squares = events
        if counts.squares is not None:
            squares = counts.squares - 2 * self.floor * counts.positives + self.floor**2 * counts.trials
        sums = np.array([sums_by(groups, each) for each in (exposure, events, squares)])
        exposure, events, squares = sums
        overall, others = _dispersion(sums.sum(axis=1)), _dispersion(np.delete(sums, squares.argmax(), 1).sum(axis=1))
        if not overall:
            return np.ones(len(counts))
        if 0 < others < overall / FREAK:
            overall = others
        about_mean = np.maximum(squares - events**2 / np.maximum(exposure, 1e-300), 0)
        free_events = events * (1 - 1 / np.maximum(exposure, 1))  # The group's mean takes up one trial.
        return ((about_mean + PRIOR_EVENTS * overall**2) / (free_events + PRIOR_EVENTS * overall))[groups]


def _filled_rows(counts: Counts) -> tuple[int, int]:
    """Count the rows that have a numerator, and those that have a denominator, among those that could have both."""
    rows = counts.input_rows or counts
    cell = np.arange(len(counts)) if counts.input_rows is None else counts.input_rows.cell
    sizes, has_both = np.bincount(cell, minlength=len(counts)).astype(float), np.ones(len(counts), bool)
    for codes, margin in zip(counts.codes, counts.margins, strict=True):
        levels = codes.astype(np.intp) + 1
        is_one_sided = ~margin.all(axis=1) & (sums_by(levels, sizes, len(margin)) >= FEWEST_ROWS_OF_ZEROS)
        has_both &= ~is_one_sided[levels]
    told = has_both[cell] if has_both.any() else slice(None)
    return int(np.count_nonzero(rows.positives[told])), int(np.count_nonzero(rows.trials[told]))


def _dispersion(sums: Floats) -> float:
    """Give the variance over the mean, from the exposure, the events and their squares. It is 0 if nothing varies."""
    exposure, events, squares = sums
    return max(float(squares / events - events / exposure), 0.0) if events > 0 else 0.0
