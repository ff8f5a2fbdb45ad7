"""Writing down a model's history: its days, and the common values of its attributes."""

import numpy as np

from ..counts import Counts, Floats, sums_by
from ..counts.units import daily_attributes
from ..rules import RuleModel
from ..rules.history import CommonValue, Day, History, RatioEvents
from .stats.dispersion import FEWEST_SPARE_ROWS
from .stats.exposure import EventScale
from .stats.swings import Swing

MOST_DAYS = 91
MOST_VALUES = 20
LEAST_SHARE, LEAST_TRIALS = 0.01, 20
"""A rarer value is not remembered. That keeps the file small, and single visitors' values out of it."""
MOST_RULES_TO_PREDICT = 500


def history_of(model: RuleModel, counts: Counts) -> History | None:
    """Sum up the counts that a model was learned from, if it is of a kind that the monitor follows."""
    if counts.target.values or counts.sampled or counts.offsets is not None:
        return None
    daily = daily_attributes(counts) if counts.days and np.ptp(counts.days.group) else []
    scale = EventScale.of(counts)
    dispersion = _ratio_dispersion(counts, scale) if scale.is_ratio else scale.dispersion(counts.family, counts.rate)
    days = _Days(model, counts, scale, dispersion) if counts.days and len(counts.days.group) else None
    missing, values, whole = {}, {}, scale.exposure(*counts.totals)
    for at, (attribute, margin) in enumerate(zip(counts.attributes, counts.margins, strict=True)):
        sizes, is_daily = scale.exposure(*margin.T), attribute.name in daily
        if not (is_daily and sizes[0]):  # What whole days lacked, such as a holiday's name, may be blank on any day.
            missing[attribute.name] = _rounded(sizes[0] / whole)
        if not is_daily and attribute.kind in ("nominal", "ordered"):
            common = np.flatnonzero(sizes[1:] >= max(LEAST_SHARE * whole, LEAST_TRIALS))
            common = common[np.argsort(-sizes[1:][common], kind="stable")[:MOST_VALUES]]
            swings = days.swings(at, common) if days else [0.0] * len(common)
            values[attribute.name] = tuple(
                CommonValue(str(attribute.values[code]), _rounded(sums[0]), _rounded(sums[1]), swing)
                for code, sums, swing in zip(common, margin[common + 1], swings, strict=True)
            )
    ratio = RatioEvents(scale.is_turned, _rounded(dispersion)) if scale.is_ratio else None
    return History(days.latest() if days else (), missing, values, ratio)


def _ratio_dispersion(counts: Counts, scale: EventScale) -> float:
    """Measure how a ratio's events vary among the rows, or the units, of one cell, as a comparison of periods does."""
    ones = np.ones(len(counts))
    sides = [side for side in (counts.input_rows, counts.visitors, counts.clusters) if side is not None]
    within = [scale.within_cells(side, ones) for side in sides]
    largest = max((own for own, spare in within if spare >= FEWEST_SPARE_ROWS), default=0)
    return largest or (scale.among_all(sides[0], ones) if sides else scale.dispersion(counts.family, counts.rate))


class _Days:
    """These are the counts by day, beside what the model expects of them."""

    def __init__(self, model: RuleModel, counts: Counts, scale: EventScale, dispersion: float) -> None:
        assert counts.days is not None
        self.counts, self.side = counts, counts.days
        rates = np.full(len(counts), counts.rate)
        if len(model) <= MOST_RULES_TO_PREDICT:
            rates = model.predictions(counts)[0].rate
        self.expected = scale.expected(self.side.trials, self.side.positives, rates[self.side.cell])
        self.exposure, seen = scale.sides(self.side.trials, self.side.positives)
        self.events = [scale.events(self.exposure, each) / dispersion for each in (seen, self.expected)]
        self.all_events = [self._by_day(each) for each in self.events]

    def latest(self) -> tuple[Day, ...]:
        sums = np.column_stack([self._by_day(each) for each in (self.side.trials, self.side.positives, self.expected)])
        days = np.flatnonzero(self._by_day(self.exposure))[-MOST_DAYS:]
        return tuple(Day(str(self.side.labels[day]), *map(_rounded, sums[day])) for day in days)

    def swings(self, at: int, codes: np.ndarray) -> list[float]:
        """Estimate how each of these values of an attribute swings against the rest."""
        days, size = len(self.side.labels), len(codes) + 1
        first_place = np.full(len(self.counts.attributes[at].values) + 1, len(codes) * days)
        first_place[codes] = np.arange(len(codes)) * days
        places = first_place[self.counts.codes[at]][self.side.cell] + self.side.group
        seen, expected = (sums_by(places, each, size * days).reshape(size, days) for each in self.events)
        variances = [Swing.of_subgroup(seen[row], expected[row], *self.all_events).variance for row in range(size - 1)]
        return [round(variance, 5) for variance in variances]

    def _by_day(self, sums: Floats) -> Floats:
        return sums_by(self.side.group, sums, len(self.side.labels))


def _rounded(number: float) -> float:
    """Keep a whole number as it is, and seven digits of any other."""
    return float(number) if float(number).is_integer() else float(f"{number:.7g}")
