"""The checks of the default method that are too dear for every candidate."""

import math
from dataclasses import replace

import numpy as np

from .clustering import REASONS, ClusterTest
from .conditions import Condition
from .correction import Correction
from .found import Found
from .model import Withheld
from .rules import Rule
from .significance import log_p_values
from .task import Task

MOST_WITHHELD = 10
MOST_VALUES_CHECKED = 12


class Vetting:
    """Made on each rule as it is about to be chosen."""

    def __init__(self, task: Task, found: Found, correction: Correction) -> None:
        self.task, self.found, self.correction = task, found, correction
        self.covers = task.space.covers
        self.clusters = ClusterTest(self.covers, task.scoring.variance) if task.settings.clustered else None
        self.failures: dict[int, str] = {}

    def accept(self, node: int) -> bool:
        nodes = np.array([node], np.int32)
        items = [item for item in self.found.paths(nodes)[0].tolist() if item >= 0]
        if self.task.settings.chi2_filter and self._is_diluted(items, int(self.found.directions[node])):
            return False
        if self.clusters is None or not self.clusters.sides:
            return True
        settings, conditions = self.task.settings, tuple(self.task.space.items[item] for item in items)
        log_p = log_p_values(self.found.sums[node], self.found.sums[0], self.found.numeric)[0]
        critical = self.correction.critical_across(len(items), self.correction.node_costs(self.found, nodes)[0])
        if failure := self.clusters.failure(self.covers.bits(conditions), log_p, critical):
            self.failures[node] = failure
            return False
        return not settings.chi2_filter or self.clusters.beats_parents(conditions, settings.require, settings.alpha)

    def _is_diluted(self, items: list[int], direction: int) -> bool:
        """Whether a set has a value, or an interval an end, whose own rows do not have the rule's bias."""
        space = self.task.space
        conditions = [space.items[item] for item in items]
        parts = [
            [*conditions[:at], part, *conditions[at + 1 :]]
            for at, item in enumerate(items)
            for part in self._parts(conditions[at], int(space.dimension_of[item]))
        ]
        if not parts:
            return False
        sums = self.covers.sums(parts)
        sums = sums[sums[:, 0] >= self.task.scoring.least_trials]
        return bool((self.task.scoring.directions(sums) != direction).any())

    def _parts(self, condition: Condition, dimension: int) -> list[Condition]:
        if condition.kind == "set" and len(condition.values) <= MOST_VALUES_CHECKED:
            return [Condition(condition.attribute, "equal", (value,)) for value in condition.values]
        if condition.kind != "interval":
            return []
        if condition.values:
            return [Condition(condition.attribute, "equal", (condition.values[end],)) for end in (0, -1)]
        bounds = {bound for each in self.task.space.dimensions[dimension].conditions for bound in (each.low, each.high)}
        low, high = (-math.inf if condition.low is None else condition.low), condition.high
        inner = sorted(b for b in bounds if b is not None and low < b and (high is None or b < high))
        return [replace(condition, high=inner[0]), replace(condition, low=inner[-1])] if inner else []

    def withheld(self, rules: list[Rule]) -> tuple[Withheld, ...]:
        """The plainest of the rules that did not hold across days or visitors."""
        nodes = self.found.ranked(np.array(list(self.failures), np.int32))
        nodes = nodes[np.argsort(self.found.lengths[nodes], kind="stable")][: 50 * MOST_WITHHELD]
        shown: list[Withheld] = []
        for node, rule in zip(nodes.tolist(), self.task.rules(self.found, nodes, self.correction), strict=True):
            if not any(set(other.conditions) <= set(rule.conditions) for other in [*rules, *(w.rule for w in shown)]):
                shown.append(Withheld(rule, REASONS[self.failures[node]]))
        return tuple(shown[:MOST_WITHHELD])
