"""The figures behind the exploratory pictures, as the group that each visit falls in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..context.calendar import WEEKDAYS
from .paths import NONE
from .table import HOUR, VISITOR, WEEKDAY, Visits

OTHERS, LEAVES = "(others)", "(leaves)"
_FREQUENCIES = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500)


@dataclass(frozen=True, eq=False)
class Grouping:
    labels: Sequence[str]
    group: NDArray[np.integer]
    """For each visit; -1 where it is in none."""

    def sizes(self, weights: NDArray[np.floating] | None = None) -> NDArray[np.float64]:
        return np.bincount(self.group + 1, weights, len(self.labels) + 1)[1:].astype(float)

    def holds(self, label: str) -> NDArray[np.bool_]:
        return self.group == (self.labels.index(label) if label in self.labels else len(self.labels))


def by_frequency(visits: Visits) -> tuple[Grouping, NDArray[np.float64]] | None:
    """Visits by how many their visitor made, and the share of a visitor that each visit is."""
    if VISITOR not in visits.facts:
        return None
    visitor = visits.facts[VISITOR].cat.codes.to_numpy().astype(np.intp) + 1
    made = np.where(visitor > 0, np.bincount(visitor)[visitor], 0)
    bounds = [bound for bound in _FREQUENCIES if bound <= made.max(initial=1)] or [1]
    ends = [*bounds[1:], max(made.max(initial=1), 1) + 1]
    labels = [str(low) if end == low + 1 else f"{low}-{end - 1}" for low, end in zip(bounds, ends, strict=True)]
    return Grouping(labels, np.searchsorted(bounds, made, "right") - 1), 1 / np.maximum(made, 1)


def by_weekday(visits: Visits) -> Grouping | None:
    return Grouping(WEEKDAYS, visits.facts[WEEKDAY].cat.codes.to_numpy()) if WEEKDAY in visits.facts else None


def by_hour(visits: Visits) -> Grouping | None:
    return Grouping([str(hour) for hour in range(24)], visits.facts[HOUR].to_numpy()) if HOUR in visits.facts else None


def by_place(visits: Visits, places: int, most: int) -> list[Grouping]:
    """For each place, visits by their category there: the `most` common, the others, and those that have just left."""
    runs = np.bincount(visits.paths.category, minlength=len(visits.categories))
    shown = np.argsort(-runs, kind="stable")[: min(most, np.count_nonzero(runs))]
    labels = [*(visits.categories[code] for code in shown), OTHERS, LEAVES]
    group_of = np.full(len(runs) + 1, len(shown))
    group_of[shown], group_of[NONE] = np.arange(len(shown)), NONE
    lengths = visits.paths.lengths
    return [
        Grouping(labels, np.where(lengths == place, len(labels) - 1, group_of[visits.paths.categories_at(place)]))
        for place in range(places)
    ]


def flows(source: Grouping, target: Grouping) -> NDArray[np.int64]:
    """How many visits go from each group to each of the next place's."""
    both, size = (source.group >= 0) & (target.group >= 0), len(target.labels)
    return np.bincount(source.group[both] * size + target.group[both], minlength=len(source.labels) * size).reshape(
        -1, size
    )
