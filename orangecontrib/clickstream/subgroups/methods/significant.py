"""The default method: rules that are real, and whose every condition earns its place."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...base.progress import Progress
from ..clustering import REASONS, ClusterTest
from ..conditions import Condition, Conjunction
from ..correction import Correction
from ..covering import cover
from ..filters import earning, real
from ..found import Found, Nodes
from ..model import Step, Withheld
from ..rules import Rule
from ..significance import log_p_values
from ..steps import BIASED, COVERING, EARNING, FIRST, REAL, SEARCHED
from ..task import Selection, Task

MOST_WITHHELD = 10
MOST_WORDINGS = 10
MOST_VALUES_CHECKED = 12


def select(task: Task, progress: Progress) -> Selection:
    settings = task.settings
    searched = 0.05 if settings.permutations else 0.7
    found = task.search.run(task.scoring, progress=progress.part(0, searched, "Searching"))
    correction = task.correction(found)
    if settings.permutations:
        permuting = progress.part(searched, 0.7, "Permuting")
        correction = correction.permuted(task.search, task.scoring, settings.permutations, settings.seed, permuting)
    nodes = found.wanted
    steps = [Step(SEARCHED, len(found.sums) - 1), Step(BIASED, len(nodes))]
    criticals = correction.critical - correction.node_costs(found, nodes)
    nodes = real(found, nodes, criticals, progress.part(0.7, 0.75, "Testing"))
    steps.append(Step(REAL, len(nodes)))
    if settings.chi2_filter:
        nodes = earning(found, nodes, settings.alpha, progress.part(0.75, 0.8, "Testing"))
        steps.append(Step(EARNING, len(nodes)))
    vetting = _Vetting(task, found, correction)
    wordings = _Wordings(task, found, nodes)
    if settings.covering:
        # Apart, so that a broad low rule cannot swallow the sharp high rules inside it.
        sides = [nodes[found.directions[nodes] == direction] for direction in (1, -1)]
        covering = progress.part(0.8, 1, "Covering")
        chosen = [node for side in sides for node in cover(found, side, settings.bias_check, covering, vetting.accept)]
    else:
        distinct = wordings.distinct(found.ranked(nodes).tolist(), progress.part(0.8, 1, "Testing"))
        chosen = [node for node in distinct if vetting.accept(node)]
    nodes = found.ranked(np.array(chosen, np.int32))
    steps += [Step(COVERING, len(nodes))] * settings.covering
    if settings.top is not None:
        nodes = nodes[: settings.top]
        steps.append(Step(FIRST, len(nodes)))
    rules = [
        rule._replace(wordings=wordings.others(node))
        for node, rule in zip(nodes.tolist(), task.rules(found, nodes, correction), strict=True)
    ]
    return Selection(rules, steps, correction, vetting.withheld(rules))


class _Vetting:
    """The checks too dear for every candidate, made on each rule as it is about to be chosen."""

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
        conditions = [self.task.space.items[item] for item in items]
        optional = range(self.task.space.required, len(items)) if len(items) > 1 else ()
        parents = [conditions[:at] + conditions[at + 1 :] for at in optional if self.task.settings.chi2_filter]
        wholes = np.vstack([self.found.sums[0], *(self.covers.sums(parents) if parents else ())])
        log_p = log_p_values(self.found.sums[node], wholes, self.found.numeric)
        cells = self.covers.bits(conditions)
        critical = self.correction.critical - self.correction.node_costs(self.found, nodes)[0]
        if failure := self.clusters.failure(cells, log_p[0], critical):
            self.failures[node] = failure
            return False
        alpha = math.log(self.task.settings.alpha)
        return not any(
            self.clusters.failure(cells, own, alpha, self.covers.bits(parent))
            for own, parent in zip(log_p[1:], parents, strict=True)
        )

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


class _Wordings:
    """Finds the rules that have the same rows."""

    def __init__(self, task: Task, found: Found, nodes: Nodes) -> None:
        self.space, self.found = task.space, found
        self.nodes = nodes[np.argsort(found.sums[nodes, 0], kind="stable")]
        self.trials = found.sums[self.nodes, 0]

    def same_rows(self, node: int) -> Nodes:
        trials, positives, _ = self.found.sums[node]
        first, end = np.searchsorted(self.trials, [trials * (1 - 1e-9), trials * (1 + 1e-9)])
        alike = self.nodes[first:end]
        alike = alike[(alike != node) & (np.abs(self.found.sums[alike, 1] - positives) <= 1e-9 * abs(positives))]
        if not len(alike):
            return alike
        covers = self.space.covers
        rows = covers.item_rows(self.space.items, self.found.paths(np.append(alike, np.int32(node))))
        shared = covers.tally(rows[:-1], covers.bits_of_rows(rows[-1]))[:, 0]
        return self.found.ranked(np.sort(alike[shared >= trials * (1 - 1e-9)]))

    def others(self, node: int) -> tuple[Conjunction, ...]:
        others = self.same_rows(node)[:MOST_WORDINGS]
        return tuple(self.space.conjunctions(self.found.paths(others))) if len(others) else ()

    def distinct(self, ranked: list[int], progress: Progress) -> Iterator[int]:
        seen: set[int] = set()
        for done, node in enumerate(ranked):
            progress(done / len(ranked))
            if node not in seen:
                seen.update(self.same_rows(node).tolist())
                yield node
