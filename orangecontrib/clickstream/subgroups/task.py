"""One discovery on a binary or numeric target, set up and ready to search."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.errors import ClickstreamError
from ..counts import Counts, Floats
from .beam import BeamSearch
from .budget import Size, deepest_within, most_rules
from .conditions import Conjunction
from .correction import Correction, Search
from .exhaustive import ExhaustiveSearch
from .found import Found, Nodes
from .kernels import _rules
from .limits import MOST_RULES, MOST_WORK, SearchTooLarge
from .measures import NUMERIC_MEASURES, Scoring
from .model import Step, Withheld
from .rules import Baseline, Rule
from .settings import Settings
from .significance import LOG_10, log_p_values
from .space import Space

# By method: the greatest depth that is chosen unasked, and how large a search that may take.
DEFAULT_DEPTHS = {
    "significant": (7, Size(4e8, 2e6)),
    "thesis": (7, Size(1e10, 4e6)),
    "top": (7, Size(1e9, np.inf)),
    "scorecard": (3, Size(1.5e8, np.inf)),
}
BEAM_DEPTH = 4


class Selection(NamedTuple):
    """What a method makes of a task."""

    rules: list[Rule]
    steps: list[Step]
    correction: Correction
    withheld: tuple[Withheld, ...] = ()
    intercept: float | None = None
    depth: int | None = None
    """If it went deeper than the task's own search."""


@dataclass(frozen=True, eq=False)
class Task:
    asked: Settings
    settings: Settings
    """With every default filled in."""
    scoring: Scoring
    search: Search
    families: int = 1
    """How many tasks share alpha."""

    @classmethod
    def of(cls, counts: Counts, asked: Settings, families: int = 1) -> "Task":
        baseline = Baseline.of(counts)
        numeric = counts.squares is not None
        if numeric and asked.measure not in NUMERIC_MEASURES:
            raise ClickstreamError(f"For a numeric target the measures are {', '.join(NUMERIC_MEASURES)}.")
        settings = asked.for_data(baseline.trials, typical_bias(baseline, numeric))
        scoring = Scoring(
            settings.measure,
            baseline.trials,
            baseline.positives,
            baseline.variance if numeric else 0.0,
            settings.min_coverage or 0.0,
            settings.min_bias or 0.0,
            settings.direction,
            settings.precision_cost,
        )
        space = Space(counts, scoring, settings.conditions or (), settings.bins, settings.require, settings.threads)
        length = _longest_rule(space, scoring, settings)
        if settings.search == "beam":
            search: Search = BeamSearch(space, length, settings.beam_width)
        else:
            search = ExhaustiveSearch(space, length)
        settings = settings.with_checked(depth=settings.depth or max(length - space.required, 1))
        return cls(asked, settings, scoring, search, families)

    @property
    def space(self) -> Space:
        return self.search.space

    def correction(self, found: Found | None = None) -> Correction:
        """For the candidates that a complete search has `found`, or else for as many as there could be."""
        if found is not None and self.search.exhaustive:
            candidates = found.by_length.copy()
        else:
            candidates = most_rules(self.space, self.scoring, self.search.depth)
        candidates[: max(self.space.required - 1, 0)] = 0
        return Correction(candidates, self.settings.alpha, self.families)

    def rules(self, found: Found, nodes: Nodes, correction: Correction) -> list[Rule]:
        return make_rules(
            self.space.conjunctions(found.paths(nodes)),
            found.directions.take(nodes),
            sums := found.sums.take(nodes, axis=0),
            self.scoring.qualities(found.merits(nodes)),
            log_p := log_p_values(sums, found.sums[:1], found.numeric),
            correction.corrected(log_p + correction.node_costs(found, nodes)),
        )


def make_rules(
    conjunctions: list[Conjunction],
    directions: NDArray[np.int8],
    sums: Floats,
    qualities: Floats,
    log_p: Floats,
    corrected: Floats,
) -> list[Rule]:
    figures = np.empty((len(sums), 6))
    figures[:, :3], figures[:, 3], figures[:, 4], figures[:, 5] = sums, qualities, log_p / LOG_10, corrected / LOG_10
    return _rules.rules(Rule, conjunctions, directions, figures, Rule((), "high", 0, 0)[2 + figures.shape[1] :])


def typical_bias(baseline: Baseline, numeric: bool) -> float:
    """The default least bias: a fifth of the rarer class's share, or of a numeric target's mean or spread."""
    if numeric:
        spread = baseline.variance**0.5
        return float(f"{min(abs(baseline.rate) or spread, spread) / 5:.2g}")
    return float(f"{min(baseline.rate, 1 - baseline.rate) / 5:.2g}")


def _longest_rule(space: Space, scoring: Scoring, settings: Settings) -> int:
    usual, budget = DEFAULT_DEPTHS[settings.method]
    if settings.search == "beam":
        usual = min(usual, BEAM_DEPTH)
    longest = max(min((settings.depth or usual) + space.required, len(space.dimensions)), 1)
    if settings.search == "beam" or not space.items:
        return longest
    if settings.depth is None:
        return deepest_within(space, scoring, longest, budget)
    if settings.method == "top" and scoring.prunes:
        return longest  # How much the bound will prune cannot be foreseen; the search stops itself if it must.
    limit = Size(MOST_WORK, MOST_RULES if settings.method in ("significant", "thesis") else np.inf)
    if (fits := deepest_within(space, scoring, longest, limit)) < longest:
        raise SearchTooLarge(settings.depth, fits - space.required)
    return longest
