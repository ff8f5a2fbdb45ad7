"""Sets of cells as bits, and their sums: which cells a rule covers, and what those cells hold."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ..base.threads import available_threads, thread_map, worth_threads
from ..counts import Codes, Counts, Floats, Strata
from . import _cell_sets
from .conditions import Condition, Conjunction

FEWEST_CELLS_IN_PLANES = 50_000
MOST_PLANES = 20
_SAMPLED_CELLS, _SAMPLED_WORDS = 256, 4

Bits = NDArray[np.uint64]
"""A bit for each cell."""
RuleRows = NDArray[np.int32]
"""For each rule, the rows that hold its conditions' bits, padded with -1."""


def weight_columns(counts: Counts, extra: Floats | None = None) -> list[Floats]:
    """List the three weights that are summed: trials, positives and `extra`, by default a numeric target's squares."""
    extra = counts.squares if extra is None else extra
    return [counts.trials, counts.positives, np.broadcast_to(0.0, len(counts)) if extra is None else extra]


def cell_weights(counts: Counts, extra: Floats | None = None) -> Floats:
    """Give the three weights of `weight_columns` as a row for each cell."""
    return np.column_stack(weight_columns(counts, extra))


class Covers:
    """Covers find the cells that meet each condition once, and keep them as a row of bits."""

    def __init__(self, counts: Counts, threads: int | None = None) -> None:
        self.counts = counts
        self.threads = threads
        self.everything = self.packed(np.ones(len(counts), bool))
        self._bits = np.empty((16, len(self.everything)), np.uint64)
        self._row_of: dict[Condition, int] = {}
        self._sums_of: dict[Conjunction, Floats] = {}
        self._cell_starts: dict[Strata, NDArray[np.int64]] = {}

    @cached_property
    def weights(self) -> Floats:
        return cell_weights(self.counts)

    def row(self, condition: Condition) -> int:
        """Give the row that holds a condition's bits, and work them out if it is new."""
        row = self._row_of.get(condition)
        if row is None:
            index, row = self.counts.index(condition.attribute), len(self._row_of)
            if row == len(self._bits):
                grown = np.empty((2 * row, len(self.everything)), np.uint64)
                grown[:row] = self._bits
                self._bits = grown
            self._bits[row] = self._bits_of_codes(
                self.counts.codes[index], condition.members(self.counts.attributes[index])
            )
            self._row_of[condition] = row
        return row

    def _bits_of_codes(self, codes: Codes, members: NDArray[np.bool_]) -> Bits:
        """Find the cells whose code is a member, with missing first. Comparing is far quicker than looking up."""
        wanted = np.flatnonzero(members) - 1
        if len(wanted) and wanted[-1] - wanted[0] + 1 == len(wanted):
            return self.packed((codes >= int(wanted[0])) & (codes <= int(wanted[-1])))
        bits = np.empty_like(self.everything)
        _cell_sets.condition_bits(codes, members.view(np.uint8), bits)
        return bits

    def rows(self, rules: Sequence[Sequence[Condition]]) -> RuleRows:
        """List the rows of each rule's conditions."""
        lengths = np.fromiter(map(len, rules), int, len(rules))
        table = np.full((len(rules), lengths.max(initial=1)), -1, np.int32)
        table[np.arange(table.shape[1]) < lengths[:, None]] = list(map(self.row, chain.from_iterable(rules)))
        return table

    def item_rows(self, items: Sequence[Condition], paths: NDArray[np.int32]) -> RuleRows:
        """Do as `rows` does, for rules that are given as indices into `items`."""
        row_of_item = np.full(len(items) + 1, -1, np.int32)
        used = np.flatnonzero(np.bincount(paths.ravel() + 1, minlength=1)[1:])
        row_of_item[used] = [self.row(items[item]) for item in used.tolist()]
        return row_of_item[paths]

    def bits(self, conditions: Sequence[Condition]) -> Bits:
        """Find the cells that meet all of these conditions, as bits."""
        return self.bits_of_rows([self.row(condition) for condition in conditions])

    def bits_of_rows(self, rows: Sequence[int] | RuleRows) -> Bits:
        cover = self.everything.copy()
        for row in rows:
            if row >= 0:
                cover &= self._bits[row]
        return cover

    def cells(self, conditions: Sequence[Condition]) -> NDArray[np.bool_]:
        """Find the cells that meet all of these conditions, as a mask."""
        return self.unpacked(self.bits(conditions))

    def same_cells(self, rules: RuleRows, cover: Bits) -> list[int]:
        """Find the places of the rules that select just these cells. A few words rule most of the others out."""
        words = np.flatnonzero(cover)
        words = words[:: len(words) // _SAMPLED_WORDS + 1]
        of_rows = np.vstack([self._bits[: len(self._row_of), words], self.everything[words]])  # The last is for -1.
        sampled = np.bitwise_and.reduce(of_rows.take(rules.T, axis=0))
        agreeing = np.flatnonzero((sampled == cover[words]).all(axis=1)).tolist()
        return [at for at in agreeing if np.array_equal(self.bits_of_rows(rules[at]), cover)]

    def sums(self, rules: Sequence[Sequence[Condition]], within: Bits | None = None) -> Floats:
        """Sum each rule's trials, positives and squares, over all cells or those `within`."""
        return self.tally(self.rows(rules), within)

    def sums_of(self, rule: Conjunction) -> Floats:
        """Give one rule's `sums`, and remember them."""
        if rule not in self._sums_of:
            self._sums_of[rule] = self.sums([rule])[0]
        return self._sums_of[rule]

    def tally(self, rules: RuleRows, within: Bits | None = None, weights: Floats | None = None) -> Floats:
        """Sum the cells' `weights` for each rule. By default they are trials, positives and squares."""
        within = self.everything if within is None else within
        own = weights is None or weights is self.weights
        if own and self._planes and np.count_nonzero(within) > len(within) / 2:
            planes, worths = self._planes
            count = partial(_cell_sets.count_in_planes, self._bits, within=within, planes=planes)
            return np.einsum("rp,ps->rs", self._shared_out(count, rules), worths)
        weights = self.weights if weights is None else weights
        return self._shared_out(partial(_cell_sets.tally, self._bits, within=within, weights=weights), rules)

    def tally_patterns(
        self, rules: RuleRows, trials: Floats, pattern_of_cell: NDArray[np.int32], of_pattern: Floats
    ) -> Floats:
        """Sum any number of figures over each rule's `trials`. `of_pattern` has a row of them for each pattern.

        Most cells often have one pattern. So all the trials get its figures, and only the other cells are visited.
        """
        usual = np.bincount(pattern_of_cell[:: len(pattern_of_cell) // _SAMPLED_CELLS + 1]).argmax()
        others, differences = self.packed(pattern_of_cell != int(usual)), of_pattern - of_pattern[usual]
        cells = others, self.counts.trials, pattern_of_cell, np.ascontiguousarray(differences)
        tallied = self._shared_out(lambda some: _cell_sets.tally_patterns(self._bits, some, *cells), rules)
        return tallied + trials[:, None] * of_pattern[usual]

    def _shared_out(self, sums: Callable[[RuleRows], Floats], rules: RuleRows) -> Floats:
        if worth_threads(len(rules) * len(self.everything), self.threads) == 1:
            return sums(rules)
        parts = np.array_split(rules, 4 * (self.threads or available_threads()))
        return np.concatenate(thread_map(sums, parts, self.threads))

    @cached_property
    def _planes(self) -> tuple[Bits, Floats] | None:
        """Lay out many light cells to be summed 64 at a time.

        A plane has a bit for each cell whose trials, or positives, have one binary digit set. Give the planes, and what
        a bit in each adds to the three sums.
        """
        counts = self.counts
        if len(counts) < FEWEST_CELLS_IN_PLANES or not counts.family.is_binomial or not counts.is_whole:
            return None
        weights = counts.trials, counts.positives
        digits = [(kind, digit) for kind in (0, 1) for digit in range(int(weights[kind].max()).bit_length())]
        if len(digits) > MOST_PLANES:
            return None
        whole = [each.astype(np.uint32) for each in weights]
        words = len(self.everything)
        planes = np.zeros((len(digits), 8 * math.ceil(words / 8)), np.uint64)  # The kernel reads eight words at once.
        worths = np.zeros((len(digits), 3))
        for plane, worth, (kind, digit) in zip(planes, worths, digits, strict=True):
            plane[:words] = self.packed((whole[kind] & (1 << digit)) > 0)
            worth[kind] = 2**digit
        return planes, worths

    def by_group(self, cover: Bits, side: Strata, positives: Floats | None = None) -> Floats:
        """Sum the covered cells' trials and positives by day or by visitor bucket, shaped (groups, 2)."""
        if side not in self._cell_starts:
            self._cell_starts[side] = np.searchsorted(side.cell, np.arange(len(self.counts) + 1)).astype(np.int64)
        starts = self._cell_starts[side]
        positives = side.positives if positives is None else positives
        return _cell_sets.tally_groups(cover, starts, side.group, side.trials, positives, len(side.labels))

    @staticmethod
    def packed(cells: NDArray[np.bool_]) -> Bits:
        octets, padded = np.packbits(cells, bitorder="little"), np.zeros(8 * (len(cells) // 64 + 1), np.uint8)
        padded[: len(octets)] = octets
        return padded.view("<u8").astype(np.uint64, copy=False)

    def unpacked(self, cover: Bits) -> NDArray[np.bool_]:
        octets = cover.astype("<u8", copy=False).view(np.uint8)
        return np.unpackbits(octets, count=len(self.counts), bitorder="little").view(bool)
