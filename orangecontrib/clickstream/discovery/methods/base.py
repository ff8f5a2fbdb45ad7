"""What every method of discovery has: its defaults, its way to select rules, and its reasons for the others."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...counts import Counts
from ...options import Settings
from ...rules import Conjunction, Rule, RuleModel
from ..search.beam import BeamSearch
from ..search.budget import Size, deepest_within
from ..search.exhaustive import ExhaustiveSearch
from ..search.limits import MOST_RULES, MOST_WORK, SearchTooLarge
from ..select.verdict import Verdict
from ..space.measures import MEASURES_OF_MEANS, Scoring
from ..space.space import Space
from ..stats.correction import Search
from ..stats.evidence import Evidence
from ..task import Selection, Task

BEAM_DEPTH = 4


class Judge(ABC):
    """A judge gives any rule the figures and the verdict that a model's method would."""

    evidence: Evidence

    @abstractmethod
    def rule(self, conditions: Conjunction) -> Rule:
        """Give a rule with its figures, as it would stand in the model."""

    @abstractmethod
    def explain(self, conditions: Conjunction) -> Verdict:
        """Say why a rule is not in the model."""


class Method(ABC):
    """A method turns counts into rules, and says of any other rule why it is not among them."""

    usual_depth: ClassVar[int] = 7
    """The greatest depth that is chosen unasked."""
    unused_options: ClassVar[tuple[str, ...]]
    """The settings that mean nothing to this method."""

    @abstractmethod
    def defaults(self, counts: Counts) -> dict[str, Any]:
        """Give the settings that this method takes on these counts, where the user leaves them open."""

    @abstractmethod
    def evidence(self, counts: Counts, settings: Settings) -> Evidence:
        """Decide what the counts are worth: what the search runs on, and which units the tests go across."""

    @abstractmethod
    def affordable_length(self, space: Space, scoring: Scoring, longest: int) -> int:
        """Choose how long rules may be, up to `longest`, when the user gives no depth."""

    @abstractmethod
    def select(self, task: Task, progress: Progress) -> Selection:
        """Search, and select the rules."""

    @abstractmethod
    def judge(self, counts: Counts, model: RuleModel, runs: int) -> Judge:
        """Make the judge of a model of this method, on some counts."""

    def skipped_attributes(self, evidence: Evidence) -> list[str]:
        """Name the attributes whose values no rule may test."""
        return []

    def greatest_size(self, scoring: Scoring) -> Size | None:
        """Give the largest search that the user may ask for, or nothing if its size cannot be foreseen."""
        return Size(MOST_WORK, MOST_RULES)

    def prepare(self, counts: Counts, asked: Settings, runs: int = 1) -> Task:
        """Weigh the evidence, and set up the task."""
        return self.prepare_with(self.evidence(counts, asked), asked, runs)

    def prepare_with(self, evidence: Evidence, asked: Settings, runs: int = 1) -> Task:
        """Fill in the settings, list the conditions, and choose how deep to search."""
        real, counts = evidence.real, evidence.counts
        if (
            "measure" not in self.unused_options
            and not real.family.is_binomial
            and asked.measure not in MEASURES_OF_MEANS
        ):
            raise ClickstreamError(f"For a {real.target.noun} the measures are {', '.join(MEASURES_OF_MEANS)}.")
        chosen = {name: value for name, value in self.defaults(real).items() if getattr(asked, name) is None}
        if asked.min_coverage is not None and asked.min_coverage < 1:
            chosen["min_coverage"] = asked.min_coverage * real.totals[0]
        settings = replace(asked, **chosen)
        scoring = Scoring.of(counts, settings)
        scoring = replace(scoring, min_coverage=evidence.fewest_effective(scoring.min_coverage))
        if counts.target is not real.target:
            scoring = replace(scoring, min_bias=evidence.effective_bias(scoring.min_bias))
        skipped = [name for name in self.skipped_attributes(evidence) if name not in settings.require]
        kinds = settings.conditions or ()
        space = Space(counts, scoring, kinds, settings.bins, settings.require, settings.threads, skipped)
        length = self._longest_rule(space, scoring, settings)
        is_beam = settings.search == "beam"
        search: Search = BeamSearch(space, length, settings.beam_width) if is_beam else ExhaustiveSearch(space, length)
        settings = replace(settings, depth=settings.depth or max(length - space.required, 1))
        return Task(asked, settings, evidence, scoring, search, runs)

    def _longest_rule(self, space: Space, scoring: Scoring, settings: Settings) -> int:
        is_beam = settings.search == "beam"
        depth = settings.depth or (min(self.usual_depth, BEAM_DEPTH) if is_beam else self.usual_depth)
        longest = max(min(depth + space.required, len(space.dimensions)), 1)
        if is_beam or not space.items:
            return longest
        if settings.depth is None:
            return self.affordable_length(space, scoring, longest)
        limit = self.greatest_size(scoring)
        if limit is not None and (fits := deepest_within(space, scoring, longest, limit)) < longest:
            raise SearchTooLarge(settings.depth, fits - space.required)
        return longest
