"""A space laid out for one of the two search kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.threads import thread_map, worth_threads
from ..counts import Floats
from ..counts.merging import group_rows, representatives
from .items import Dimension
from .kernels import _bitsets, _popcount, _weighted
from .space import Space

Ids = NDArray[np.int32]
Walk = Callable[[Any], None]
"""One thread's search, which feeds the collector that it is given."""

# Once this share of the cells have suffixes of their own, merging rows costs more than it saves.
SELDOM_MERGING = 0.7
MOST_BITSET_BYTES = 1 << 27
# A word holds 64 trials, and counting one costs about a tenth of a visit to a weighted row.
MOST_TRIALS_PER_CELL = 24


class Suffixes:
    """For the weighted search, which suits few attributes, heavy cells, and searches that keep every rule."""

    def __init__(self, space: Space) -> None:
        self.space = space
        cells = len(space.counts)
        self.ids, suffixes = np.zeros(cells, np.int32), 1
        self.heads: list[Ids] = []
        self.tails: list[Ids | None] = []
        merging = True
        for each in reversed(space.dimensions):
            head, tail = each.levels_of(space.counts.codes[each.attribute]), None
            if merging:
                numbered = _numbered_suffixes(head, each.levels, self.ids, suffixes)
                suffixes = len(numbered[1])
                merging = suffixes < SELDOM_MERGING * cells
                self.ids, head, tail = numbered if merging else (np.arange(cells, dtype=np.int32), head, self.ids)
            self.heads.insert(0, head)
            self.tails.insert(0, tail)
        ranges = [ranges for each in space.dimensions for ranges in each.ranges]
        self.range_starts = np.cumsum([0, *map(len, ranges)], dtype=np.int32)
        self.ranges = np.array([run for runs in ranges for run in runs], np.int32)

    def walk(self, weights: Floats, cells: NDArray[np.intp] | None = None) -> Walk:
        """Over some cells, whose weights are given, or over all."""
        ids = self.ids if cells is None else self.ids[cells]
        levels = [each.levels for each in self.space.dimensions]
        arrays = self.heads, self.tails, levels, self.space.item_starts, self.range_starts, self.ranges
        return lambda collector: _weighted.WeightedSearch(collector, *arrays).run(ids, weights)


def _numbered_suffixes(levels: Ids, level_count: int, tails: Ids, tail_count: int) -> tuple[Ids, Ids, Ids]:
    """Each cell's id, and each id's head and tail. A table of all pairs is quicker than hashing, if it is small."""
    if level_count * tail_count <= 8 * len(levels):
        return _weighted.number_suffixes(levels, level_count, tails, tail_count)
    ids, count = group_rows([levels, tails], [level_count, tail_count], len(levels), ranked=True)
    cells = representatives(ids, count)
    return ids.astype(np.int32), levels.take(cells), tails.take(cells)


def suits_bitsets(space: Space) -> bool:
    """Whether the cells are whole trials, few enough to give each a bit."""
    counts = space.counts
    trials = counts.trials.sum()
    rows = len(space.items) + max(each.levels for each in space.dimensions)
    return bool(
        counts.squares is None
        and trials <= MOST_TRIALS_PER_CELL * len(counts)
        and trials * rows / 8 <= MOST_BITSET_BYTES
        and all(np.array_equal(weights, np.rint(weights)) for weights in (counts.trials, counts.positives))
    )


def bitset_walk(space: Space, instruction_set: str | None = None) -> Walk:
    """For the bitset search, which suits a search for the best few among many light cells."""
    counts = space.counts
    cells = np.arange(len(counts), dtype=np.int32)
    classes = [np.repeat(cells, n.astype(np.intp)) for n in (counts.positives, counts.trials - counts.positives)]
    positives_are_rare = len(classes[0]) <= len(classes[1])
    rare, common = classes if positives_are_rare else classes[::-1]
    rare_words, common_words = (8 * -(-len(trials) // 512) for trials in (rare, common))
    bits = np.zeros((len(space.items), rare_words + common_words), np.uint64)

    def fill(task: tuple[Dimension, int]) -> None:
        each, first_item = task
        levels = np.zeros((each.levels, bits.shape[1]), np.uint64)
        for trials, first_word in ((rare, 0), (common, rare_words)):
            _bitsets.set_level_bits(counts.codes[each.attribute], each.level_of_code, trials, first_word, levels)
        for item, ranges in enumerate(each.ranges, first_item):
            for low, end in ranges:
                bits[item] |= levels[low] if end == low + 1 else np.bitwise_or.reduce(levels[low:end])

    threads = worth_threads(counts.trials.sum() * len(space.dimensions), space.threads)
    thread_map(fill, zip(space.dimensions, space.item_starts, strict=False), threads)
    layout = (
        bits,
        rare_words,
        positives_are_rare,
        space.dimension_of,
        instruction_set or _popcount.instruction_sets()[0],
    )
    return lambda collector: _bitsets.BitsetSearch(collector, *layout).run(len(rare), len(common))
