"""Covering: take the best rule on the rows not yet covered, again and again."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ..base.progress import Progress
from ..counts import Floats
from .covers import Bits
from .found import Found, Nodes
from .measures import best_first


def cover(
    found: Found,
    nodes: Nodes,
    bias_check: bool,
    progress: Progress,
    accept: Callable[[int], bool] = lambda node: True,
    guard_sharp: bool = False,
) -> Iterator[int]:
    """The chosen nodes in order. A node that `accept` turns down is dropped, and covers nothing.

    With `guard_sharp`, a rule of one condition is not covered by rules with less than half its bias. Otherwise a
    broad, weak rule, which WRAcc takes first, could cut a main finding to pieces.
    """
    scoring, covers = found.scoring, found.space.covers
    rows = covers.item_rows(found.space.items, found.paths(nodes))
    sums, directions, lengths = found.sums[nodes], found.directions[nodes], found.lengths[nodes]
    scores = found.scores(nodes)
    chosen: list[tuple[float, Bits]] = []
    uncovered, at_first = covers.everything, len(nodes)
    while len(nodes):
        progress(1 - (len(nodes) / at_first) ** 0.25)
        best = _best(scoring.merits(sums, directions, lengths, scores), lengths, sums)
        alive = np.arange(len(nodes)) != best
        if accept(int(nodes[best])):
            yield int(nodes[best])
            cells = covers.bits_of_rows(rows[best])
            sums = sums - covers.tally(rows, cells & uncovered)
            uncovered = uncovered & ~cells
            if guard_sharp:
                chosen.append((_biases(found, nodes[[best]])[0], ~cells))
                plain = np.flatnonzero(lengths == found.space.required + 1)
                for at, bias in zip(plain, _biases(found, nodes[plain]), strict=True):
                    if len(left := [rest for other, rest in chosen if 2 * other >= bias]) < len(chosen):
                        sums[at] = covers.tally(rows[[at]], np.bitwise_and.reduce([covers.everything, *left]))[0]
            alive &= sums[:, 0] >= scoring.least_trials
            if bias_check:
                alive &= scoring.directions(sums) == directions
        kept = np.flatnonzero(alive)
        nodes, rows, sums = nodes[kept], rows.take(kept, axis=0), sums.take(kept, axis=0)
        directions, lengths, scores = directions[kept], lengths[kept], scores[kept]


def _biases(found: Found, nodes: Nodes) -> Floats:
    return np.abs(found.sums[nodes, 1] / found.sums[nodes, 0] - found.sums[0, 1] / found.sums[0, 0])


def _best(merits: Floats, lengths: NDArray[np.uint8], sums: Floats) -> int:
    most = merits.max()
    tied = np.flatnonzero(merits >= most - 1e-9 * abs(most))
    return int(tied[best_first(merits[tied], lengths[tied], sums[tied, 0])[0]] if len(tied) > 1 else tied[0])
