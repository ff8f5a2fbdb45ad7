"""The methods whose rules compete in one joint model: `significant`, and `scorecard`, which carries it on."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ...base.progress import Progress
from ...base.text import capitalised
from ...counts import Counts
from ...options import Settings
from ...rules import Conjunction, Covers, NearMiss, Rule, RuleModel, Step
from ..search.budget import Size, subset_products
from ..search.limits import MOST_WORK
from ..select.admission import Admission
from ..select.findings import as_rule, findings, near_misses, refusal_in_real
from ..select.refinement import add_steps, add_tails
from ..select.stepwise import Stepwise
from ..select.verdict import Verdict
from ..space.measures import Scoring, best_first
from ..space.space import Space
from ..stats.correction import Correction
from ..stats.evidence import Evidence
from ..stats.regression import JointFit
from ..task import Selection, Task
from .base import Judge, Method

PLAIN = ("equal", "interval", "missing")
LEAST_COVERAGE, LEAST_TRIALS = 0.0003, 20
"""Unless the user says otherwise, a rule needs this share of all the trials, and this many.

The share is that of the thesis's 2,000 page views in seven million. With fewer than 20, the tests' χ² is a poor guide.
"""
DEFAULT_TOP = 60
MOST_ROUNDS = 3
SAME_CORRELATION = 1.25
"""If the rules change the rows' correlation by less than this factor, selecting again would change nothing."""
TOO_DEMANDING = "No subgroup is beyond chance and differs as much as was asked."
MOST_VISITS = {2: 50_000, 3: 2000}
"""By depth, how often a search may visit each cell. Pairs are worth far more work than triples."""
USUAL_OVERLAP = {"numeric": 13.0, "ordered": 5.0, "nominal": 1.0, "words": 0.1}
"""How many of a dimension's conditions a trial usually meets. The 36 intervals of 8 bins cover a third each."""
_WOULD_PASS = "It would pass. The model is full, took other rules first, was learned from other data or was edited."


class Significant(Method):
    """This method adds one plain rule at a time, each for the subgroup that the rules so far miss most."""

    usual_depth = 3
    unused_options: ClassVar[tuple[str, ...]] = ("chi2_filter", "covering", "bias_check", "prediction")
    min_effect = 0.075
    """A difference of a tenth is worth acting on. This is a little less, so that chance does not hide half of those."""
    conditions: tuple[str, ...] = PLAIN

    def defaults(self, counts: Counts) -> dict[str, Any]:
        least = max(LEAST_TRIALS, round(LEAST_COVERAGE * counts.totals[0])) if counts.target.has_own_scale else 0
        return {"min_coverage": least, "min_effect": self.min_effect, "conditions": self.conditions, "top": DEFAULT_TOP}

    def evidence(self, counts: Counts, settings: Settings) -> Evidence:
        return Evidence.of(counts, settings.clustered)

    def skipped_attributes(self, evidence: Evidence) -> list[str]:
        """Name the constant attributes, and that which is a unit: one value cannot be told from their spread."""
        return [*_constant(evidence.real), *(unit.attribute for unit in evidence.units if unit.attribute)]

    def greatest_size(self, scoring: Scoring) -> Size | None:
        return Size(MOST_WORK, math.inf)

    def affordable_length(self, space: Space, scoring: Scoring, longest: int) -> int:
        """Choose the length by the attributes alone, so that more rows never give a shallower search."""
        has_overlap = [not each.disjoint for each in space.dimensions]
        kinds = [space.counts.attributes[each.attribute].kind for each in space.dimensions]
        overlaps = [
            USUAL_OVERLAP[kind] if overlapping or kind == "words" else 1.0
            for kind, overlapping in zip(kinds, has_overlap, strict=True)
        ]
        # A rule's cells are visited once for each later dimension. So `visits[k]` adds up, over the dimensions, how
        # many rules of k conditions on the earlier ones a cell meets.
        earlier = [subset_products(overlaps[:at], min(space.required, at), longest) for at in range(len(overlaps))]
        visits = np.sum(earlier, axis=0)
        depth = 1
        while depth + space.required < longest:
            visits_one_deeper = np.sum(visits[: depth + space.required + 1])
            if visits_one_deeper > MOST_VISITS[depth + 1]:
                break
            depth += 1
        return min(depth + space.required, longest)

    def select(self, task: Task, progress: Progress) -> Selection:
        """Select the rules, which mostly takes one round.

        A report's rows may vary more than chance allows, and are then weighed down (`Evidence.correlation`). The rules
        found can explain some of that variation, so it is measured again, and if it has changed there is another round.
        """
        selection = None
        allowed_for: tuple[Conjunction, ...] = ()  # The correlation was measured beside these rules.
        for done in range(MOST_ROUNDS):
            selection, depth = self.grow(task, selection, progress.part(done / MOST_ROUNDS, 1, "Adding rules"))
            before = task.evidence.correlation
            if not before or selection.fit.terms in ((), allowed_for) or done == MOST_ROUNDS - 1:
                break
            allowed_for = selection.fit.terms
            subgroups = [selection.covers.cells(term) for term in allowed_for]
            evidence = Evidence.of(task.evidence.real, subgroups=subgroups)
            if before / SAME_CORRELATION < evidence.correlation < before * SAME_CORRELATION:
                break
            task = self.prepare_with(evidence, task.asked, task.runs)
        assert selection is not None
        rules, intercept, too_weak = findings(selection)
        rules = self.ranked(task, rules)

        def ranked_misses() -> list[NearMiss]:
            misses = near_misses(selection, too_weak)
            return [miss._replace(rule=self.ranked(task, [miss.rule])[0]) for miss in misses]

        correction = selection.admission.correction
        steps = [Step("Candidates", round(correction.candidates.sum())), Step("Rules", len(rules))]
        is_demanding = task.asked.min_bias or task.asked.min_effect
        advice = TOO_DEMANDING if is_demanding else correction.advice()
        return Selection(task, rules, steps, correction, advice, ranked_misses, intercept, depth)

    def ranked(self, task: Task, rules: list[Rule]) -> list[Rule]:
        """Give selected rules their quality by the measure, and put the best first."""
        sums = np.array([rule.sums for rule in rules]).reshape(-1, 3)
        merits = task.merits([rule.conditions for rule in rules], sums)
        qualities = task.scoring.qualities(merits).tolist()
        order = best_first(merits, np.array([len(rule.conditions) for rule in rules], np.uint8), sums[:, 0])
        return [rules[at]._replace(quality=qualities[at]) for at in order]

    def grow(self, task: Task, earlier: Stepwise | None, progress: Progress) -> tuple[Stepwise, int | None]:
        """Run the stepwise selection once, perhaps from an `earlier` one. Give it with the depth of its search."""
        correction, settings = task.correction(), task.settings
        if settings.permutations:
            correction = correction.permuted(
                task.search, task.scoring, settings.permutations, settings.seed, progress.part(0, 0.7)
            )
            progress = progress.part(0.7, 1)
        selection = Stepwise(task, correction, progress, earlier)
        selection.grow(task, correction)
        return selection, task.settings.depth

    def judge(self, counts: Counts, model: RuleModel, runs: int) -> Judge:
        return JointJudge(self, counts, model, runs)


class Scorecard(Significant):
    """This method goes on to sets, negations, small effects and long tails, which read less well but predict better."""

    unused_options = ("measure", "precision_cost", *Significant.unused_options)
    min_effect = 0.0
    conditions = (*PLAIN, "set")

    def skipped_attributes(self, evidence: Evidence) -> list[str]:
        """Keep even an attribute that is a unit, for the same values will come again."""
        return _constant(evidence.real)

    def ranked(self, task: Task, rules: list[Rule]) -> list[Rule]:
        """Leave each rule's quality as what it takes off the deviance."""
        return rules

    def grow(self, task: Task, earlier: Stepwise | None, progress: Progress) -> tuple[Stepwise, int | None]:
        # Plain conditions go first: a set or a negation can lump unlike effects together.
        settings, stages = task.settings, [task]
        kinds = settings.conditions or ()
        plain = tuple(kind for kind in kinds if kind in PLAIN)
        if "equal" in plain and plain != kinds:
            first = self.prepare_with(task.evidence, replace(task.asked, conditions=plain), task.runs)
            stages = [replace(stage, runs=2 * task.runs) for stage in (first, task)]
        selection = Stepwise(task, task.correction(), progress, earlier)
        for stage in stages:
            selection.grow(stage, stage.correction())
        if "set" in kinds and task.counts.family.is_binomial and not settings.require and settings.direction == "both":
            add_steps(selection, selection.confirm())
            add_tails(selection)
        return selection, max(stage.settings.depth or 1 for stage in stages)


def _constant(counts: Counts) -> list[str]:
    """Name the attributes that have one value throughout. Their conditions would only swell the correction."""
    margins = zip(counts.names, counts.margins, strict=True)
    return [name for name, margin in margins if np.count_nonzero(margin.any(axis=1)) < 2]


class JointJudge(Judge):
    """This judge puts a rule through the same admission as the model's own, against the finished model."""

    def __init__(self, method: Significant, counts: Counts, model: RuleModel, runs: int) -> None:
        terms = [rule.conditions for rule in model.rules if not rule.user_made]
        covers = Covers(counts)
        evidence = Evidence.of(counts, model.settings.clustered, [covers.cells(term) for term in terms])
        task = method.prepare_with(evidence, model.settings, runs)
        self.method = method
        self.evidence = evidence
        self.admission = Admission(task, Correction(np.array(model.candidates), model.settings.alpha, runs))
        self.fit = JointFit.of_intercept(task.counts)
        for term in terms:
            self.fit = self.fit.with_term(term, covers.cells(term))

    def rule(self, conditions: Conjunction) -> Rule:
        own = next((term for term in self.fit.terms if set(term) == set(conditions)), None)
        if own is None:
            assessment = self.admission.assess(self.fit, conditions)
        else:
            assessment = self.admission.assess(self.fit.without(own), own, fit=self.fit)
        rule = as_rule(self.admission, assessment.fit.on(self.evidence.real), assessment)
        return self.method.ranked(self.admission.task, [rule])[0]

    def explain(self, conditions: Conjunction) -> Verdict:
        admission = self.admission
        assessment = admission.assess(self.fit, conditions)
        refusal = admission.refusal(self.fit, assessment)
        refusal = refusal or refusal_in_real(admission, assessment.fit.on(self.evidence.real), assessment)
        if refusal:
            return Verdict(f"{capitalised(refusal.reason)}.", refusal.related)
        reason = admission.task.why_not_searched(conditions, math.inf)
        return Verdict(reason or _WOULD_PASS)
