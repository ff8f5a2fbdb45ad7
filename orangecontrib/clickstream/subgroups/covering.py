"""Covering: take the best rule on the rows not yet covered, again and again."""

from collections.abc import Callable, Iterator

import numpy as np

from ..base.progress import Progress
from .found import Found, Nodes
from .measures import best_first


def cover(
    found: Found, nodes: Nodes, bias_check: bool, progress: Progress, accept: Callable[[int], bool] = lambda node: True
) -> Iterator[int]:
    """The chosen nodes in order. A node that `accept` turns down is dropped, and covers nothing."""
    scoring, covers = found.scoring, found.space.covers
    rows = covers.item_rows(found.space.items, found.paths(nodes))
    sums, directions, lengths = found.sums[nodes], found.directions[nodes], found.lengths[nodes]
    scores = found.scores(nodes)
    uncovered, at_first = covers.everything, len(nodes)
    while len(nodes):
        progress(1 - (len(nodes) / at_first) ** 0.25)
        merits = scoring.merits(sums, directions, lengths, scores)
        alive = np.ones(len(nodes), bool)
        for best in _ranked(merits, lengths, sums[:, 0]):
            alive[best] = False
            if accept(int(nodes[best])):
                break
            progress(1 - (len(nodes) / at_first) ** 0.25)
        else:
            return
        yield int(nodes[best])
        taken = covers.bits_of_rows(rows[best]) & uncovered
        uncovered = uncovered & ~taken
        sums = sums - covers.tally(rows, taken)
        alive &= sums[:, 0] >= scoring.least_trials
        if bias_check:
            alive &= scoring.directions(sums) == directions
        nodes, rows, sums, directions, lengths, scores = (
            array[alive] for array in (nodes, rows, sums, directions, lengths, scores)
        )


def _ranked(merits: np.ndarray, lengths: np.ndarray, trials: np.ndarray) -> Iterator[int]:
    """Indices from the best on. The first is nearly always accepted, so the others are sorted only on demand."""
    best = merits.max()
    leading = merits >= best - 1e-9 * abs(best)
    for wanted in (leading, ~leading):
        part = np.flatnonzero(wanted)
        yield from part[best_first(merits[part], lengths[part], trials[part])].tolist()
