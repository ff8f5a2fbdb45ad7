"""A space laid out for one of the two search kernels."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.threads import available_threads, thread_map, worth_threads
from ...counts import Floats
from ...counts._columns import Columns
from ...counts.merging import group_rows, representatives
from ..kernels import _bitsets, _weighted
from ..space.space import Space

Ids = NDArray[np.int32]

# Once this share of the cells have suffixes of their own, numbering more costs more than merging saves.
SELDOM_MERGING = 0.7
MOST_BITSET_BYTES = 1 << 27
# A word holds 64 trials, and counting one costs about a tenth of a visit to a weighted row.
MOST_TRIALS_PER_CELL = 24


class Walk(NamedTuple):
    """A walk is a search that is ready to run."""

    run: Callable[[Any], None]
    """It does one thread's part, and feeds the collector that it is given."""
    rows: float
    """About so many rows are visited at each attribute, before any condition narrows them."""


class Suffixes:
    """This layout is for the weighted search, which suits few attributes, heavy cells, and keeping every rule.

    A cell's suffix at an attribute is its levels from that one on. For each attribute, `heads` holds each suffix's
    level there and `tails` its suffix at the next. `cells` lists the cells in the order of their suffixes at the first
    attribute, and `ids` has those suffixes.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        codes, unnumbered = space.counts.codes, list(space.dimensions)
        ids, suffixes = np.zeros(len(space.counts), np.int32), 1
        self.heads: list[Ids] = []
        self.tails: list[Ids | None] = []
        while unnumbered and suffixes < SELDOM_MERGING * len(ids):
            each = unnumbered.pop()
            ids, head, tail = _numbered_suffixes(each.levels_of(codes[each.attribute]), each.levels, ids, suffixes)
            suffixes = len(head)
            self.heads.insert(0, head)
            self.tails.insert(0, tail)
        self.cells = _weighted.cells_by_id(ids, suffixes)
        self.ids = ids.take(self.cells)
        if unnumbered:  # At these attributes, each cell is a suffix of its own.
            self.heads[:0] = [each.levels_of(codes[each.attribute].take(self.cells)) for each in unnumbered]
            self.tails[:0] = [*[None] * (len(unnumbered) - 1), self.ids]
            self.ids = np.arange(len(ids), dtype=np.int32)

    def walk(self, weights: Iterable[Floats], within: NDArray[np.bool_] | None = None) -> Walk:
        """Make a walk over all cells, or those `within`. The `weights` are all cells' trials, positives and extra."""
        places = slice(None) if within is None else np.flatnonzero(within.take(self.cells))
        cells, ids, columns = self.cells[places], self.ids[places], tuple(weights)
        arrays = self.heads, self.tails, self.space.levels, self.space.item_starts, *self.space.ranges
        mean_rows = sum(map(len, self.heads)) / len(self.heads)
        return Walk(lambda collector: _weighted.WeightedSearch(collector, *arrays).run(cells, ids, *columns), mean_rows)


def _numbered_suffixes(levels: Ids, level_count: int, tails: Ids, tail_count: int) -> tuple[Ids, Ids, Ids]:
    """Give each cell's id, and each id's head and tail. A small table of all pairs is quicker than hashing."""
    if level_count * tail_count <= 8 * len(levels):
        return _weighted.number_suffixes(levels, level_count, tails, tail_count)
    ids, count = group_rows([tails, levels], [tail_count, level_count], len(levels), ranked=True)
    cells = representatives(ids, count)
    return ids.astype(np.int32), levels.take(cells), tails.take(cells)


def suits_bitsets(space: Space) -> bool:
    """Tell whether the cells are whole trials, few enough to give each a bit."""
    counts, trials = space.counts, space.counts.totals[0]
    return (
        counts.family.is_binomial
        and trials <= MOST_TRIALS_PER_CELL * len(counts)
        and trials * (len(space.items) + 32) / 8 <= MOST_BITSET_BYTES
        and counts.is_whole
    )


def bitset_walk(space: Space, instruction_set: str | None = None) -> Walk:
    """Lay the space out for the bitset search, which suits finding the best few among many light cells."""
    counts = space.counts
    trials, positives = map(int, counts.totals)
    sets = _bitsets.Bitsets(counts.trials, counts.positives, trials, positives, len(space.items))
    codes = Columns([counts.codes[each.attribute] for each in space.dimensions], len(counts))
    tables = Columns([each.level_of_code for each in space.dimensions])
    layout = codes, tables, space.levels, space.item_starts, *space.ranges
    threads = worth_threads(trials * len(space.dimensions), space.threads) or available_threads()
    thread_map(lambda first: sets.fill(*layout, first, threads), range(threads), threads)
    arguments = sets, space.dimension_of, instruction_set
    return Walk(lambda collector: _bitsets.BitsetSearch(collector, *arguments).run(), len(counts))
