"""The steps that drop rules which say no more than their parents, or no more than chance."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from ..base.progress import Progress
from ..base.threads import thread_map
from ..counts import Floats
from .found import Found, Nodes

CHUNK = 1 << 14


def chi2_filter(found: Found, nodes: Nodes, alpha: float, progress: Progress) -> Nodes:
    """The thesis's filter: shortest first, drop a rule that does not differ from some kept subset of its conditions."""
    kept, leads_to_kept = np.zeros((2, len(found.sums)), np.uint8)
    blockers = np.zeros(len(found.sums), np.int32)
    critical, lengths = chdtri(1, alpha), found.lengths.take(nodes)

    def find_blockers(chunk: Nodes, _: slice) -> None:
        found.tree.find_blockers(chunk, kept, leads_to_kept, critical, blockers)

    longest = int(lengths.max(initial=0))
    for length in range(1, longest + 1):
        level = nodes.take(np.flatnonzero(lengths == length))
        _in_chunks(found, level, find_blockers, progress.part((length - 1) / longest, length / longest))
        level = level[blockers.take(level) == level]
        kept[level] = True
        for _ in range(length):
            leads_to_kept[level] = True
            level = found.parents[level]
    return np.flatnonzero(kept.view(bool)).astype(np.int32)


def real(found: Found, nodes: Nodes, criticals: Floats, progress: Progress) -> Nodes:
    """Those that differ from the rest of the data, each at its own critical log p-value."""
    return _passing(found, nodes, lambda chunk, part: found.tree.are_real(chunk, criticals[part]), progress)


def earning(found: Found, nodes: Nodes, alpha: float, progress: Progress) -> Nodes:
    """Those whose every condition earns its place."""

    def test(chunk: Nodes, _: slice) -> NDArray[np.bool_]:
        return found.tree.earn_their_place(chunk, found.directions[chunk], found.space.required, math.log(alpha))

    return _passing(found, nodes, test, progress)


def _passing(
    found: Found, nodes: Nodes, test: Callable[[Nodes, slice], NDArray[np.bool_]], progress: Progress
) -> Nodes:
    return nodes[np.concatenate([np.zeros(0, bool), *_in_chunks(found, nodes, test, progress)])]


def _in_chunks(found: Found, nodes: Nodes, work: Callable, progress: Progress) -> list:
    _ = found.tree  # Built once, before the threads ask for it.

    def run(start: int) -> object:
        progress(start / len(nodes))
        part = slice(start, start + CHUNK)
        return work(nodes[part], part)

    return thread_map(run, range(0, len(nodes), CHUNK), found.space.threads)
