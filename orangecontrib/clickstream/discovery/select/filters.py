"""The steps that judge each rule by itself, or against its parents."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.special import chdtri

from ...base.progress import Progress
from ...base.text import amount
from ...base.threads import thread_map
from ...rules import wording
from ..search.found import Found, Nodes
from .pipeline import Candidate, SelectionStep
from .verdict import Verdict

Result = TypeVar("Result")
_NODES_A_TASK = 1 << 14


class EnoughTrials(SelectionStep):
    """The search itself is the first step: it lists only the rules of the space that have enough trials."""

    name = "Large enough"

    def keep(self, nodes: Nodes, progress: Progress) -> Nodes:
        return nodes

    def explain(self, candidate: Candidate) -> Verdict | None:
        reason = self.task.why_not_searched(candidate.conditions, candidate.sums[0])
        return Verdict(reason) if reason else None

    def advice(self) -> str:
        least = amount(self.task.scoring.min_coverage)
        return f"No subgroup has {least} {self.task.evidence.real.target.nouns.trials} or more."


class EnoughBias(SelectionStep):
    """This step keeps the rules whose rate is far enough from the overall rate, in a wanted direction."""

    name = "Different enough"

    def keep(self, nodes: Nodes, progress: Progress) -> Nodes:
        return self.found.wanted

    def explain(self, candidate: Candidate) -> Verdict | None:
        scoring, show = self.task.scoring, self.task.counts.target.format
        if scoring.directions(candidate.sums[None])[0]:
            return None
        bias = candidate.rate - self.task.counts.rate
        direction = "high" if bias > 0 else "low"
        if scoring.direction not in ("both", direction):
            return Verdict(f"It is a {direction} rule, and only {scoring.direction} rules were asked for.")
        return Verdict(
            f"Too weak: it is {show(abs(bias))} from the overall rate, and a rule needs {show(scoring.min_bias)}."
        )

    def advice(self) -> str:
        least = self.task.counts.target.format(self.task.scoring.min_bias, 2)
        return f"No subgroup's rate differs from the overall rate by {least} in a wanted direction."


class Chi2Filter(SelectionStep):
    """Kliger's (2012) filter goes shortest first, and drops a rule that is like a kept rule of some of its conditions.

    Two rules are alike if χ² = (r₁ − r₂)² / (r (1 − r) (1/n₁ + 1/n₂)) is not significant, where r is their joint rate.
    """

    name = "χ² filter"

    def keep(self, nodes: Nodes, progress: Progress) -> Nodes:
        found = self.found
        kept, leads_to_kept = np.zeros((2, len(found.sums)), np.uint8)
        self.like_subset = np.zeros(len(found.sums), np.int32)
        """For each node, a kept rule that it is like, or else itself."""
        critical, lengths = chdtri(1, self.task.settings.alpha), found.lengths.take(nodes)

        def compare(some: Nodes) -> None:
            found.tree.find_blockers(some, kept, leads_to_kept, critical, self.like_subset)

        longest = int(lengths.max(initial=0))
        for length in range(1, longest + 1):
            level = nodes[lengths == length]
            _in_parts(found, level, compare, progress.part((length - 1) / longest, length / longest))
            level = level[self.like_subset.take(level) == level]
            kept[level] = True
            for _ in range(length):
                leads_to_kept[level] = True
                level = found.parents[level]
        return np.flatnonzero(kept.view(bool)).astype(np.int32)

    def explain(self, candidate: Candidate) -> Verdict | None:
        if candidate.node < 0:
            return None
        parent, show = int(self.like_subset[candidate.node]), self.task.counts.target.format
        conditions, (trials, positives, _) = self.conjunction(parent), self.found.sums[parent]
        rates = f"{show(candidate.rate)} against {show(positives / trials)}"
        return Verdict(f"It stands out no more than its parent {wording(conditions)}: {rates}.", conditions)


class Best(SelectionStep):
    """This step ranks the rules by the measure, and keeps the first `top`."""

    name = "Best"

    def keep(self, nodes: Nodes, progress: Progress) -> Nodes:
        return self.found.ranked(nodes)[: self.task.settings.top]

    def explain(self, candidate: Candidate) -> Verdict | None:
        if candidate.node < 0 and not self.task.search.exhaustive:
            return None
        return Verdict(f"It is not among the best {self.task.settings.top}.")


def _in_parts(found: Found, nodes: Nodes, work: Callable[[Nodes], Result], progress: Progress) -> list[Result]:
    """Share out work on the tree's nodes among threads."""
    _ = found.tree  # It is built once, before the threads ask for it.

    def run(start: int) -> Result:
        progress(start / len(nodes))
        return work(nodes[start : start + _NODES_A_TASK])

    return thread_map(run, range(0, len(nodes), _NODES_A_TASK), found.space.threads)
