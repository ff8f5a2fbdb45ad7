"""Covering: take the best rule on the rows not yet covered, again and again."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..base.progress import Progress
from ..counts import Floats
from .found import Found, Nodes
from .measures import best_first


def cover(
    found: Found,
    nodes: Nodes,
    bias_check: bool,
    progress: Progress,
    accept: Callable[[int], bool] = lambda node: True,
    guard_clearest: bool = False,
) -> Iterator[int]:
    """The chosen nodes in order. A node that `accept` turns down is dropped, and covers nothing.

    With `guard_clearest`, the one-condition rule with the most evidence keeps all its rows until it is taken.
    Otherwise a broad, weak rule, which WRAcc takes first, could cut the main finding to pieces.
    """
    scoring, covers = found.scoring, found.space.covers
    rows = covers.item_rows(found.space.items, found.paths(nodes))
    sums, directions, lengths = found.sums[nodes], found.directions[nodes], found.lengths[nodes]
    scores = found.scores(nodes)
    guarded, plain = 0, lengths == found.space.required + 1
    if guard_clearest and plain.any():
        evidence = replace(scoring, measure="significance").merits(sums, directions, lengths, scores)
        guarded = nodes[_best(np.where(plain, evidence, -np.inf), lengths, sums)]
    uncovered, at_first = covers.everything, len(nodes)
    while len(nodes):
        progress(1 - (len(nodes) / at_first) ** 0.25)
        best = _best(scoring.merits(sums, directions, lengths, scores), lengths, sums)
        alive = np.arange(len(nodes)) != best
        if accept(int(nodes[best])):
            yield int(nodes[best])
            taken = covers.bits_of_rows(rows[best]) & uncovered
            uncovered = uncovered & ~taken
            lost = covers.tally(rows, taken)
            lost[nodes == guarded] = 0
            sums = sums - lost
            alive &= sums[:, 0] >= scoring.least_trials
            if bias_check:
                alive &= scoring.directions(sums) == directions
        kept = np.flatnonzero(alive)
        nodes, rows, sums = nodes[kept], rows.take(kept, axis=0), sums.take(kept, axis=0)
        directions, lengths, scores = directions[kept], lengths[kept], scores[kept]


def _best(merits: Floats, lengths: NDArray[np.uint8], sums: Floats) -> int:
    most = merits.max()
    tied = np.flatnonzero(merits >= most - 1e-9 * abs(most))
    return int(tied[best_first(merits[tied], lengths[tied], sums[tied, 0])[0]] if len(tied) > 1 else tied[0])
