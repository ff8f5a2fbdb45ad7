"""The monitor's periods, and the windows of them that are tested."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...counts import Counts, Floats, Strata, sums_by
from ...discovery.stats.swings import Days, weekdays
from .result import WHOLE

WINDOWS = (1, 3, 10, math.inf)
"""At each period, so many of the latest are tested together: few catch a sudden change, and many a slight one."""


def labels_of(days: Days, length: str) -> NDArray[np.str_]:
    """Name the period of each day."""
    return {"day": days, "week": days - weekdays(days), "month": days.astype("datetime64[M]")}[length].astype(str)


@dataclass(frozen=True, eq=False)
class Periods:
    """Periods group the days of some counts. Counts with no time are one day, and one period."""

    days: Strata
    """With just the days that have trials, or either side of a ratio."""
    labels: NDArray[np.str_]
    """Each period's first day, or its month."""
    of_day: NDArray[np.intp]
    length: str

    @classmethod
    def of(cls, counts: Counts, length: str) -> Self:
        side = counts.days
        if side is None or not len(side.cell):
            cells = np.arange(len(counts), dtype=np.int32)
            side = Strata(np.zeros(1, "datetime64[D]"), cells, np.zeros_like(cells), counts.trials, counts.positives)
            return cls(side, np.array([WHOLE]), np.zeros(1, np.intp), length)
        sizes = side.trials if counts.target.has_own_scale else side.trials + side.positives
        present = sums_by(side.group, sizes, len(side.labels)) > 0
        side, days = side.where(present[side.group]), side.labels[present]
        group = (np.cumsum(present) - 1).astype(np.int32)[side.group]
        labels, of_day = np.unique(labels_of(days, length), return_inverse=True)
        return cls(Strata(days, side.cell, group, side.trials, side.positives), labels, of_day, length)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def has_dates(self) -> bool:
        return bool(self.labels[0] != WHOLE)

    @cached_property
    def windows(self) -> Floats:
        """Mark the days of each window that ends at each period: a row for each, the shortest windows first."""
        age = np.arange(len(self))[:, None] - self.of_day
        return np.vstack([(age >= 0) & (age < size) for size in self._sizes]).astype(float)

    @property
    def tests(self) -> int:
        """Count the distinct windows. Early ones are cut short by the start, and so repeat shorter ones."""
        return sum(len(self) - shorter for shorter in (0, *self._sizes[:-1]))

    def by_period(self, of_windows: NDArray) -> NDArray:
        """Lay out a figure of each window with a row for each size, and a column for each period."""
        return of_windows.reshape(len(self._sizes), len(self))

    def summed(self, by_day: Floats) -> Floats:
        return sums_by(self.of_day, by_day, len(self))

    def by_day(self, by_row: Floats) -> Floats:
        return sums_by(self.days.group, by_row, len(self.days.labels))

    def ends(self, first: int, last: int) -> tuple[str, str]:
        """Give the first and the last day that has data, of a run of periods."""
        days = self.days.labels[(self.of_day >= first) & (self.of_day <= last)]
        return str(days[0]), str(days[-1])

    def span(self, first: int, last: int) -> str:
        """Write " from 2024-03-04 to 2024-03-06", or " from 2024-03-04 on" if the span lasts to the end."""
        if not self.has_dates:
            return ""
        start, end = self.ends(first, last)
        if last == len(self) - 1:
            return f" from {start} on"
        return f" on {start}" if start == end else f" from {start} to {end}"

    @cached_property
    def _sizes(self) -> list[int]:
        return sorted({int(min(size, len(self))) for size in WINDOWS})
