"""The space of rules: counts, and the conditions that may be combined on them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from ...base.errors import ClickstreamError
from ...counts import Counts, Floats
from ...rules.cell_sets import Covers
from ...rules.conditions import Condition, Conjunction
from ..kernels import _rules
from .dimensions import Dimension, dimension, word_dimensions
from .measures import Scoring


class Space:
    """Conditions are numbered as *items*, attribute by attribute. A rule has at most one of each dimension."""

    def __init__(
        self,
        counts: Counts,
        scoring: Scoring,
        kinds: Sequence[str] = ("equal",),
        bins: int | None = None,
        require: Sequence[str] = (),
        threads: int | None = None,
        skipped: Sequence[str] = (),
    ) -> None:
        self.counts = counts
        self.threads = threads
        required = [counts.index(name) for name in require]
        dimensions: list[Dimension] = []
        for index, (attribute, margin) in enumerate(zip(counts.attributes, counts.margins, strict=True)):
            if attribute.kind == "words" and index in required:
                raise ClickstreamError(f"Rules cannot be made to use {attribute.name!r}: it has words, not values.")
            if attribute.kind == "words":
                dimensions += word_dimensions(index, attribute, margin, scoring)
            elif attribute.name not in skipped:
                dimensions.append(dimension(index, attribute, margin, kinds, bins, scoring))
            if index in required and not dimensions[-1].conditions:
                raise ClickstreamError(f"No value of {attribute.name!r}, which rules must use, is common enough.")

        def search_order(each: Dimension) -> tuple[bool, int, int]:
            # Late attributes are mostly just histograms, so overlapping conditions cost least there; and rows
            # merge soonest when the attributes with many levels are left behind first.
            return each.attribute not in required, max(round(each.overlap), 1), -each.levels

        self.dimensions = sorted((each for each in dimensions if each.conditions), key=search_order)
        self.required = len(required)
        self.items = [condition for each in self.dimensions for condition in each.conditions]
        sizes = [len(each.conditions) for each in self.dimensions]
        self.item_starts = np.array([0, *accumulate(sizes)], np.int32)
        self.levels = np.array([each.levels for each in self.dimensions], np.int32)
        self.dimension_of = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        self.columns = np.array([each.attribute for each in self.dimensions], np.int32).take(self.dimension_of)
        self.costs = np.array([condition.cost for condition in self.items], dtype=float)

    @cached_property
    def covers(self) -> Covers:
        return Covers(self.counts, self.threads)

    @cached_property
    def item_of(self) -> dict[Condition, int]:
        """Map each condition to its number."""
        return {condition: item for item, condition in enumerate(self.items)}

    def conditions_on(self, name: str) -> list[Condition]:
        """List the conditions on one attribute."""
        index = self.counts.index(name)
        return [condition for each in self.dimensions if each.attribute == index for condition in each.conditions]

    @cached_property
    def ranges(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Lay out the items' runs of levels for the kernels: where each item's runs start, and the runs."""
        of_items = [ranges for each in self.dimensions for ranges in each.ranges]
        bounds = [bound for ranges in of_items for run in ranges for bound in run]
        return np.array([0, *accumulate(map(len, of_items))], np.int32), np.array(bounds, np.int32).reshape(-1, 2)

    def conjunctions(self, paths: NDArray[np.int32]) -> list[Conjunction]:
        """Turn rules' items into their conditions, in the order of the data's columns."""
        return _rules.conjunctions(self.items, self.columns, np.ascontiguousarray(paths, np.int32))

    def scores(self, measure: str) -> Floats:
        """Give what each item adds to a rule's score: its cost or, for `interest`, its information gain."""
        if measure != "interest":
            return self.costs
        return np.array([self._information_gain(each) for each in self.dimensions])[self.dimension_of]

    def _information_gain(self, each: Dimension) -> float:
        """Give H(target) − Σ share(v) H(target | v) over the attribute's values v, in bits (Quinlan 1986)."""
        margin = self.counts.margins[each.attribute]
        if self.counts.attributes[each.attribute].kind == "numeric":
            margin = np.column_stack([np.bincount(each.level_of_code, column) for column in margin.T])
        trials, positives = margin[margin[:, 0] > 0].T

        def entropy(rate: Floats) -> Floats:
            return (entr(rate) + entr(np.maximum(1 - rate, 0))) / np.log(2)

        return float(entropy(positives.sum() / trials.sum()) - np.average(entropy(positives / trials), weights=trials))
