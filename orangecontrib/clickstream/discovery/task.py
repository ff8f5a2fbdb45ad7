"""One discovery on a single rate or mean, set up and ready to search."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.text import amount, plural
from ..counts import Counts, Floats
from ..options import Settings
from ..rules import Condition, Conjunction, Covers, NearMiss, Rule, Step
from .kernels import _rules
from .search.budget import most_rules
from .search.found import Found, Nodes
from .space.measures import Scoring
from .space.space import Space
from .stats.correction import Correction, Search
from .stats.evidence import Evidence
from .stats.significance import LOG_10, log_p_values


class Selection(NamedTuple):
    """A selection is what a method makes of a task."""

    task: "Task"
    """As it was in the end, for a method may weigh the evidence anew."""
    rules: list[Rule]
    steps: list[Step]
    correction: Correction
    advice: str = ""
    """If there are no rules: why, and what to try."""
    near_misses: Callable[[], list[NearMiss]] = list
    """They take about as long to find as a few rules, and are not always wanted."""
    intercept: float | None = None
    """For rules that were fitted together, the value on the link scale where none applies."""
    depth: int | None = None
    """How deep the method searched, if not as deep as the task's own search."""


@dataclass(frozen=True, eq=False)
class Task:
    """A task holds the settings, the space of rules and the search through it. `Method.prepare` makes one."""

    asked: Settings
    """These are the settings as the user gave them."""
    settings: Settings
    """These are the same settings with every default filled in."""
    evidence: Evidence
    scoring: Scoring
    search: Search
    runs: int = 1
    """How many tasks share alpha: one for each value of a nominal target."""

    @property
    def space(self) -> Space:
        return self.search.space

    @property
    def counts(self) -> Counts:
        """Give the counts as they are searched and tested. Those that users see are `evidence.real`."""
        return self.space.counts

    @cached_property
    def real_covers(self) -> Covers:
        return self.space.covers if self.evidence.real is self.counts else Covers(self.evidence.real)

    @property
    def least_real_trials(self) -> float:
        return self.settings.min_coverage or 0.0

    def correction(self, found: Found | None = None) -> Correction:
        """Correct for the candidates that a complete search has `found`, or else for as many as there could be."""
        if found is not None and self.search.exhaustive:
            candidates = found.by_length.copy()
        else:
            candidates = most_rules(self.space, self.scoring, self.search.depth)
        candidates[: max(self.space.required - 1, 0)] = 0  # Shorter rules cannot hold all the required attributes.
        return Correction(candidates, self.settings.alpha, self.runs)

    def rules(self, found: Found, nodes: Nodes, correction: Correction) -> list[Rule]:
        """Make rules of a search's nodes, each tested against the rest of the data."""
        sums = found.sums.take(nodes, axis=0)
        log_p = log_p_values(sums, found.sums[:1], self.counts.family)
        return make_rules(
            self.space.conjunctions(found.paths(nodes)),
            found.directions.take(nodes),
            sums,
            self.scoring.qualities(found.merits(nodes)),
            log_p,
            correction.corrected(log_p + correction.node_costs(found, nodes)),
        )

    def merits(self, rules: list[Conjunction], sums: Floats) -> Floats:
        """Rate any rules by the quality measure. `sums` are their real counts, which are set against all the data."""
        real = self.evidence.real
        directions = np.where(sums[:, 1] >= sums[:, 0] * real.rate, 1, -1).astype(np.int8)
        lengths = np.array([len(rule) for rule in rules], np.uint8)
        scores = np.array([sum(self._score_of.get(each, each.cost) for each in rule) for rule in rules], float)
        merits = Scoring.of(real, self.settings).merits(sums, directions, lengths, scores)
        return np.asarray(np.nan_to_num(merits, posinf=0, neginf=0), float)

    @cached_property
    def _score_of(self) -> dict[Condition, float]:
        return dict(zip(self.space.items, self.space.scores(self.settings.measure).tolist(), strict=True))

    def why_not_searched(self, conditions: Conjunction, trials: float) -> str | None:
        """Say why the search could not have listed a rule, or nothing if it could."""
        settings = self.settings
        if trials < self.scoring.least_trials:
            least = amount(max(self.scoring.min_coverage, 1))
            return f"Too small: it has {self.evidence.real.target.nouns.of_trials(trials)}, and a rule needs {least}."
        if absent := set(settings.require) - {condition.attribute for condition in conditions}:
            return f"It lacks {', '.join(sorted(absent))}, which every rule must use."
        if len(conditions) > self.search.depth:
            return f"Too long: the search tried up to {plural(settings.depth or 1, 'condition')}."
        if untried := [condition for condition in conditions if condition not in self.space.item_of]:
            return f"The search did not try the condition {untried[0]}."
        return None


def make_rules(
    conjunctions: list[Conjunction],
    directions: NDArray[np.int8],
    sums: Floats,
    qualities: Floats,
    log_p: Floats,
    corrected: Floats,
) -> list[Rule]:
    """Make rules from arrays of their figures. The p-values are natural logarithms, before and after correction."""
    figures = np.column_stack([sums, qualities, log_p / LOG_10, corrected / LOG_10])
    later_fields = Rule._fields[2 + figures.shape[1] :]
    defaults = tuple(Rule._field_defaults[name] for name in later_fields)
    return _rules.rules(Rule, conjunctions, directions, figures, defaults)
