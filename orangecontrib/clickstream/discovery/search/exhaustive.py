"""The exhaustive search, on a pool of threads."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...base.progress import SILENT, Progress
from ...base.threads import available_threads, thread_map
from ...counts import Floats
from ...rules.cell_sets import weight_columns
from ..kernels import _collector
from ..space.measures import Scoring
from ..space.space import Space
from .budget import subset_products
from .found import Found
from .layouts import Suffixes, Walk, bitset_walk, suits_bitsets
from .limits import MOST_RULES, MOST_WORK, SearchTooLarge

# A search is over before threads would pay if its rows, times the rules of one length that each meets, are fewer.
_SMALL_SEARCH = 1e6
# So is a pruned one, up to this depth and this many cells times items.
_SMALL_PRUNED_DEPTH, _SMALL_PRUNED_SEARCH = 5, 2e6


class ExhaustiveSearch:
    """This search meets every rule. It can run again with other weights, as the scorecard and permutations do."""

    exhaustive = True

    def __init__(self, space: Space, depth: int, kernel: str | None = None) -> None:
        """Prepare a search to `depth`, which counts required attributes too.

        `kernel`, which is `weighted` or an instruction set, overrides the choice of the kernel.
        """
        self.space = space
        self.depth = depth
        self.kernel = kernel

    @cached_property
    def _suffixes(self) -> Suffixes:
        return Suffixes(self.space)

    def run(
        self,
        scoring: Scoring,
        keep: int = 0,
        weights: Floats | None = None,
        length_scores: Floats | None = None,
        progress: Progress = SILENT,
    ) -> Found:
        """Find every rule with enough trials or, with `keep`, some that include the best so many."""
        space = self.space
        if not space.items:
            return Found(space, scoring, *_collector.gather([], space.covers.weights.sum(axis=0)))
        wants_bitsets = self.kernel != "weighted" if self.kernel else keep > 0
        on_bits = wants_bitsets and weights is None and suits_bitsets(space)
        if on_bits:
            walk, total = bitset_walk(space, self.kernel), np.array([scoring.trials, scoring.positives, 0])
        else:
            columns = weight_columns(space.counts) if weights is None else weights.T
            walk, total = self._suffixes.walk(columns), np.array([column.sum() for column in columns])
        scores = space.scores(scoring.measure), np.zeros(self.depth + 1) if length_scores is None else length_scores
        bar = _collector.Bar(min(keep, MOST_RULES))
        # Short rules are quick to find, and set a bar that prunes the long ones from the start. The bitset search
        # begins with the best conditions, so it needs that only when it goes deeper.
        seeding = space.required + 2
        deepest_unseeded = seeding + 1 if on_bits else seeding
        if keep and self.depth > deepest_unseeded and scoring.prunes:
            self._walk(walk, scoring, seeding, keep, scores, bar, progress.part(0, 0))
            bar.restart()
        collectors = self._walk(walk, scoring, self.depth, keep, scores, bar, progress)
        return Found(space, scoring, *_collector.gather(collectors, total))

    def _walk(
        self,
        walk: Walk,
        scoring: Scoring,
        depth: int,
        keep: int,
        scores: tuple[Floats, Floats],
        bar: _collector.Bar,
        progress: Progress,
    ) -> list:
        """Walk to this depth, and give each thread's collector."""
        space, threads = self.space, self._threads(walk, depth, is_pruned=keep > 0 and scoring.prunes)
        crew = _Crew(space, depth, progress)
        arguments = scoring.for_kernel, depth, space.required, *scores, bar, MOST_RULES, crew, threads == 1
        collectors = [_collector.Collector(*arguments) for _ in range(threads)]
        crew.run(walk, collectors)
        return collectors

    def _threads(self, walk: Walk, depth: int, is_pruned: bool) -> int:
        """Choose how many threads walk: one for a small search unless the user said, and never more than items."""
        space, cells = self.space, len(self.space.counts)
        rules_of_a_row = subset_products([each.overlap for each in space.dimensions], space.required, depth).max()
        is_small = walk.rows * rules_of_a_row < _SMALL_SEARCH or (
            is_pruned and depth <= _SMALL_PRUNED_DEPTH and cells * len(space.items) < _SMALL_PRUNED_SEARCH
        )
        if depth == 1 or (is_small and not space.threads):
            return 1
        return min(space.threads or available_threads(), len(space.items))


def single_conditions(walk: Walk, space: Space, scoring: Scoring) -> tuple[NDArray[np.int32], Floats]:
    """Give the items that have enough trials among the walk's cells, and their sums."""
    crew, no_bar = _Crew(space, 1, SILENT), _collector.Bar(0)
    collector = _collector.Collector(scoring.for_kernel, 1, 0, space.costs, np.zeros(2), no_bar, MOST_RULES, crew, True)
    crew.run(walk, [collector])
    _, items, _, sums = _collector.gather([collector], np.zeros(3))
    return items[1:], sums[1:]


class _Crew:
    """A crew is what the threads share: who has which first item, and whether to go on. It runs under the GIL."""

    def __init__(self, space: Space, depth: int, progress: Progress) -> None:
        self.space = space
        self.depth = depth
        self.progress = progress
        self.claims: dict[int, object] = {}
        self.latest = 0
        self.collectors: list = []
        self.work = 0
        self.error: BaseException | None = None

    @cached_property
    def done_before(self) -> Floats:
        """Estimate the progress at each first item. Rules that start with an early attribute have more to combine."""
        space = self.space
        left = float(len(space.dimensions)) - space.dimension_of
        shares = left ** min(self.depth - 1, 5) / np.diff(space.item_starts)[space.dimension_of]
        return (np.cumsum(shares) - shares) / shares.sum()

    def run(self, walk: Walk, collectors: list) -> None:
        """Walk on a thread for each collector, and raise what stopped them, if anything did."""
        self.collectors = collectors
        try:
            thread_map(walk.run, collectors, len(collectors), on_error=self._stop)
            self.report(0, 0)
        finally:
            self.collectors = []  # They refer to this crew, and their nodes should not wait for the cycle collector.
        if self.error is not None:
            raise self.error

    def claim(self, item: int) -> bool:
        """Give a first item to the first thread that asks for it."""
        ticket = object()
        return self.claims.setdefault(item, ticket) is ticket

    def report(self, work: int, item: int) -> bool:
        """Take a thread's report of its work, and tell it whether to go on."""
        self.work, self.latest = self.work + work, max(self.latest, item)
        if self.work > MOST_WORK or sum(map(len, self.collectors)) > MOST_RULES:
            self.overflow()
        try:
            self.progress(self.done_before[self.latest] if self.latest else 0.0)
        except BaseException as error:
            self._stop(error)
        return self.error is None

    def overflow(self) -> None:
        self._stop(SearchTooLarge(self.depth))

    def _stop(self, error: BaseException) -> None:
        self.error = self.error or error
