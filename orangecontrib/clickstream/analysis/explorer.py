"""A close look at one rule: its figures, its parents and refinements, its days and its overlaps."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..base.errors import ClickstreamError
from ..counts import Counts, Floats
from ..discovery.explainer import Explainer
from ..discovery.methods.base import Judge
from ..discovery.space.measures import Scoring
from ..discovery.space.space import Space
from ..discovery.stats.evidence import Evidence
from ..discovery.stats.significance import LOG_10, log_p_values
from ..rules import Baseline, Condition, Conjunction, Covers, Rule, RuleModel
from .over_time import rates_over_time


class Comparison(NamedTuple):
    """A comparison sets a rule beside its parent, which lacks one of its conditions."""

    condition: Condition
    parent: Rule
    child: Rule
    rest_rate: float
    """The rate of the parent's rows that fail the condition."""
    log10_p: float
    """Of the child against those rows, across the model's units, and uncorrected."""


class Explorer:
    """An explorer counts a model's rules, and any others, on some counts, which need not be the model's own."""

    def __init__(self, model: RuleModel, counts: Counts, value: str | None = None) -> None:
        """For a nominal target, `value` is the one that the rules are about."""
        self.value = value if model.target.values else None
        parts = {part.baselines[0].value: part for part in model.per_value()}
        self.model = parts.get(value, next(iter(parts.values())))
        if counts.target.values:
            counts = counts.for_value(self.model.baselines[0].value or counts.target.values[0])
        self.counts = counts
        self.covers = Covers(counts)
        self.whole = Baseline.of(counts)
        self.explainer = Explainer(self.model, counts, len(model.baselines))

    @cached_property
    def evidence(self) -> Evidence:
        """Give the counts with the units that the model's method tests across."""
        return self._judge.evidence if self._judge else Evidence(self.counts, self.counts)

    def rules(self, conjunctions: Sequence[Conjunction]) -> list[Rule]:
        return [self.rule(conditions) for conditions in conjunctions]

    def rule(self, conditions: Conjunction) -> Rule:
        """Give a rule as the model's method judges it on these counts. One that the model lacks is user-made."""
        trials, positives, squares = self.covers.sums([conditions])[0].tolist()
        if self._judge and conditions and (trials or positives):
            rule = self._judge.rule(conditions)
        else:  # All the data, or none of it, or constant data: there is nothing to test.
            rule = Rule(conditions, "high", trials, positives, squares)
            if self.evidence.units and trials:
                rule = rule._replace(interval=self.evidence.interval(self.covers.cells(conditions)))
        return rule._replace(value=self.value, user_made=not self.model.has_learned(conditions))

    def parents(self, conditions: Conjunction) -> list[Comparison]:
        """Measure what each condition adds, by leaving it out."""
        child, *parents = self.rules([conditions, *(_without(conditions, each) for each in conditions)])
        return [self._compare(each, parent, child) for each, parent in zip(conditions, parents, strict=True)]

    def refinements(self, conditions: Conjunction, most: int = 8) -> list[Comparison]:
        """Find the conditions that split the rule most clearly, one for each attribute and direction."""
        used = {condition.attribute for condition in conditions}
        items = [item for item in self._space.items if item.attribute not in used]
        parent = self.rule(conditions)
        singles, tested = [[item] for item in items], self._space.covers
        sums = self.covers.sums(singles, self.covers.bits(conditions))
        parts, whole = tested.sums(singles, tested.bits(conditions)), tested.sums([conditions])
        log_p = log_p_values(parts, whole, self.evidence.counts.family)
        least = self.model.settings.min_coverage or 0
        best: dict[tuple[str, bool], Condition] = {}
        # An attribute's two sides have one p-value; the smaller side is the more telling.
        for at in np.lexsort((sums[:, 0], log_p.round(6))):
            if len(best) < most and log_p[at] < 0 and sums[at, 0] >= least:
                best.setdefault((items[at].attribute, bool(sums[at, 1] > sums[at, 0] * parent.rate)), items[at])
        children = self.rules([self._ordered((*conditions, item)) for item in best.values()])
        found = [self._compare(item, parent, child) for item, child in zip(best.values(), children, strict=True)]
        return sorted(found, key=lambda comparison: round(comparison.log10_p, 6))

    def over_time(self, conditions: Conjunction) -> pd.DataFrame | None:
        """Give the rule's rate by period, beside the `overall` rate, if days are known."""
        days = self.counts.days
        if days is None:
            return None
        own, whole = (
            self.covers.by_group(cells, days) for cells in (self.covers.bits(conditions), self.covers.everything)
        )
        return rates_over_time(days.labels, own, whole, self.counts.family)

    def overlap(self, conjunctions: Sequence[Conjunction]) -> Floats:
        """Count the trials that each pair of rules shares. The diagonal holds each rule's own."""
        rows = self.covers.rows(conjunctions)
        shared = [self.covers.tally(rows, self.covers.bits_of_rows(own))[:, 0] for own in rows]
        return np.array(shared).reshape(len(rows), len(rows))

    @cached_property
    def _judge(self) -> Judge | None:
        """Give the model's judge, unless these counts are constant or lack an attribute of its rules."""
        try:
            return self.explainer.judge
        except ClickstreamError:
            return None

    @cached_property
    def _space(self) -> Space:
        kinds = {"equal", "missing", *({"interval"} & set(self.model.settings.conditions or ()))}
        tested = self.evidence.counts
        return Space(tested, Scoring("wracc", *tested.totals, tested.family), sorted(kinds), self.model.settings.bins)

    def _ordered(self, conditions: Conjunction) -> Conjunction:
        return tuple(sorted(conditions, key=lambda condition: self.counts.index(condition.attribute)))

    def _compare(self, condition: Condition, parent: Rule, child: Rule) -> Comparison:
        rest = parent.trials - child.trials
        rest_rate = (parent.positives - child.positives) / rest if rest > 1e-9 * parent.trials else math.nan
        levels = np.where(self.covers.cells(parent.conditions), self.covers.cells(child.conditions), -1)
        own_units = [condition.attribute] if condition.kind != "word" else []
        _, log_p = self.evidence.pooled(levels, 2).compare(np.array([False, True]), own_units)
        return Comparison(condition, parent, child, rest_rate, log_p / LOG_10)


def chance_limits(model: RuleModel, trials: Floats, corrected: bool) -> tuple[Floats, Floats]:
    """Give the lowest and highest rates that chance allows subgroups of these sizes: a funnel (Spiegelhalter 2005).

    A subgroup is part of the whole, so the limits lie z √(1/n − 1/N) standard deviations of one trial from the overall
    rate. If `corrected`, alpha is divided by the number of rules that were tried.
    """
    whole = model.baselines[0]
    tests = max(sum(model.candidates), 1) if corrected else 1
    z = -ndtri(model.settings.alpha / 2 / tests)
    return model.family.chance_limits(whole.rate, z * np.sqrt(np.maximum(1 / trials - 1 / whole.trials, 0)))


def _without(conditions: Conjunction, dropped: Condition) -> Conjunction:
    return tuple(condition for condition in conditions if condition != dropped)
