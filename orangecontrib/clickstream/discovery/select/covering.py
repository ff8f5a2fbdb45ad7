"""Covering: take the best rule on the rows not yet covered, again and again."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ...base.progress import Progress
from ...base.text import percent
from ...counts import Floats
from ...rules import wording
from ..search.found import Found, Nodes
from ..space.measures import best_first
from ..task import Task
from .pipeline import Candidate, SelectionStep
from .verdict import Verdict


class Covering(SelectionStep):
    """This step chooses the best rule, takes its rows away, and drops the rules that are left too small or too weak."""

    name = "Covering"

    def __init__(self, task: Task, found: Found) -> None:
        super().__init__(task, found)
        self.dropped_by = np.zeros(len(found.sums), np.int32)
        """For each dropped node, the rule whose choice dropped it."""
        self.was_too_small = np.zeros(len(found.sums), bool)

    def keep(self, nodes: Nodes, progress: Progress) -> Nodes:
        return np.fromiter(islice(self.choose(nodes, progress), self.task.settings.top), np.int32)

    def explain(self, candidate: Candidate) -> Verdict | None:
        if candidate.node < 0:
            return None
        if not self.dropped_by[candidate.node]:
            return Verdict(f"It is not among the best {self.task.settings.top}.")
        chosen = self.conjunction(int(self.dropped_by[candidate.node]))
        shared = self.found.space.covers.sums([(*chosen, *candidate.conditions)])[0, 0] / candidate.sums[0]
        return Verdict(
            f"Covered by {wording(chosen)}, which holds {percent(shared, 2)} of it; what the rules up to that "
            f"one leave is too {'small' if self.was_too_small[candidate.node] else 'weak'}.",
            chosen,
        )

    def choose(self, nodes: Nodes, progress: Progress) -> Iterator[int]:
        """Yield the chosen nodes in order."""
        found, scoring, covers = self.found, self.found.scoring, self.found.space.covers
        rows = covers.item_rows(found.space.items, found.paths(nodes))
        sums, directions, lengths = found.sums[nodes], found.directions[nodes], found.lengths[nodes]
        scores = found.scores(nodes)
        uncovered, at_first = covers.everything, len(nodes)
        while len(nodes):
            progress(1 - (len(nodes) / at_first) ** 0.25)  # The first few choices drop most of the rules.
            best = _best(scoring.merits(sums, directions, lengths, scores), lengths, sums)
            yield int(nodes[best])
            cells = covers.bits_of_rows(rows[best])
            sums = sums - covers.tally(rows, cells & uncovered)
            uncovered = uncovered & ~cells
            is_too_small = sums[:, 0] < scoring.least_trials
            alive = ~is_too_small & (np.arange(len(nodes)) != best)
            if self.task.settings.bias_check:
                alive &= scoring.directions(sums) == directions
            self.dropped_by[nodes[~alive]] = nodes[best]
            self.was_too_small[nodes[is_too_small]] = True
            kept = np.flatnonzero(alive)
            nodes, rows, sums = nodes[kept], rows.take(kept, axis=0), sums.take(kept, axis=0)
            directions, lengths, scores = directions[kept], lengths[kept], scores[kept]


def _best(merits: Floats, lengths: NDArray[np.uint8], sums: Floats) -> int:
    most = merits.max()
    tied = np.flatnonzero(merits >= most - 1e-9 * abs(most))
    return int(tied[best_first(merits[tied], lengths[tied], sums[tied, 0])[0]] if len(tied) > 1 else tied[0])
