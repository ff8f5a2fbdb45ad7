"""What the exact methods share: they search once, take every trial as independent, and filter what they find."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ...base.progress import SILENT, Progress
from ...counts import Counts
from ...options import Settings
from ...rules import Conjunction, Covers, Rule, RuleModel, Step
from ..search.budget import Size, deepest_within
from ..select.pipeline import Pipeline
from ..select.verdict import Verdict
from ..space.measures import Scoring
from ..space.space import Space
from ..stats.correction import Correction
from ..stats.evidence import Evidence
from ..stats.significance import log_p_values
from ..task import Selection, Task, make_rules
from .base import Judge, Method


class ExactMethod(Method):
    """Such a method passes the rules of one search through a row of steps."""

    unused_options: ClassVar[tuple[str, ...]] = ("min_effect",)
    budget: ClassVar[Size]
    """How large a search may be when the user gives no depth."""

    @abstractmethod
    def run(self, task: Task, progress: Progress) -> tuple[Pipeline, Correction]:
        """Search, and run the steps. Give them with the correction for that search."""

    def evidence(self, counts: Counts, settings: Settings) -> Evidence:
        return Evidence.independent(counts)

    def affordable_length(self, space: Space, scoring: Scoring, longest: int) -> int:
        return deepest_within(space, scoring, longest, self.budget)

    def select(self, task: Task, progress: Progress) -> Selection:
        pipeline, correction = self.run(task, progress)
        rules = _with_real_sums(task, task.rules(pipeline.steps[0].found, pipeline.kept[-1], correction))
        steps = [Step(step.name, len(kept)) for step, kept in zip(pipeline.steps, pipeline.kept, strict=True)]
        return Selection(task, [rule for rule in rules if rule.trials], steps, correction, pipeline.advice())

    def judge(self, counts: Counts, model: RuleModel, runs: int) -> Judge:
        settings = replace(model.settings, min_bias=model.baselines[0].min_bias)
        correction = Correction(np.array(model.candidates), settings.alpha, runs)
        return ExactJudge(self, self.prepare(counts, settings, runs), correction)


class ExactJudge(Judge):
    """This judge runs the method again, and asks the step that drops a rule."""

    def __init__(self, method: ExactMethod, task: Task, correction: Correction) -> None:
        self.method = method
        self.task = task
        self.evidence = task.evidence
        self.correction = correction

    def rule(self, conditions: Conjunction) -> Rule:
        counts, scoring = self.task.counts, self.task.scoring
        sums = self.task.space.covers.sums([conditions])
        directions = np.where(sums[:, 1] >= sums[:, 0] * counts.rate, 1, -1).astype(np.int8)
        lengths, costs = np.array([len(conditions)], np.uint8), np.array([sum(each.cost for each in conditions)], float)
        merits = self.task.merits([conditions], Covers(self.evidence.real).sums([conditions]))
        log_p = log_p_values(sums, np.array([*counts.totals, counts.total_squares]), counts.family)
        corrected = self.correction.corrected(log_p + self.correction.costs(lengths, costs))
        rules = make_rules([conditions], directions, sums, scoring.qualities(merits), log_p, corrected)
        return _with_real_sums(self.task, rules)[0]

    def explain(self, conditions: Conjunction) -> Verdict:
        return self._pipeline.explain(conditions)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return self.method.run(self.task, SILENT)[0]


def _with_real_sums(task: Task, rules: list[Rule]) -> list[Rule]:
    """Give rules that were found on a ratio's stand-in the ratio's own sums."""
    if task.evidence.real is task.counts:
        return rules
    sums = Covers(task.evidence.real).sums([rule.conditions for rule in rules]).tolist()
    return [rule._replace(trials=n, positives=p, squares=s) for rule, (n, p, s) in zip(rules, sums, strict=True)]
