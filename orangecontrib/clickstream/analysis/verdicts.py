"""Why a rule is, or is not, in a model."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ..base.text import amount, p_value, percent, significant
from ..subgroups import Conjunction, Rule
from ..subgroups.significance import pearson
from .explaining import Explorer


class Verdict(NamedTuple):
    text: str
    related: Conjunction = ()
    """The parent or the covering rule that the text names."""
    in_model: bool = False


def verdict(explorer: Explorer, conditions: Conjunction) -> Verdict:
    """Whether the rule is in the explorer's model, and if not, the first step that drops it."""
    return _Judge(explorer).verdict(conditions)


class _Judge:
    def __init__(self, explorer: Explorer) -> None:
        self.explorer = explorer
        self.model, self.scoring, self.covers = explorer.model, explorer.scoring, explorer.covers
        self.numeric = explorer.numeric

    def verdict(self, conditions: Conjunction) -> Verdict:
        rule = self.explorer.rule(conditions)
        for check in (self._known, self._too_small, self._too_weak, self._by_chance, self._like_parent, self._covered):
            if verdict := check(rule):
                return verdict
        return self._not_searched(rule) or Verdict("It passes the tests, but other rules were chosen before it.")

    def _show(self, rate: float) -> str:
        return significant(rate) if self.numeric else percent(rate)

    def _known(self, rule: Rule) -> Verdict | None:
        own = frozenset(rule.conditions)
        if self.explorer.is_learned(tuple(own)):
            return Verdict("This rule is in the model.", in_model=True)
        for other in self.model.rules:
            if own in map(frozenset, other.wordings):
                return Verdict(f"It is another wording of {other.text}.", other.conditions, in_model=True)
        reasons = [reason for other, reason in self.model.withheld if frozenset(other.conditions) == own]
        return Verdict(f"Withheld: {reasons[0]}.") if reasons else None

    def _too_small(self, rule: Rule) -> Verdict | None:
        if rule.trials >= self.scoring.least_trials:
            return None
        least = amount(max(self.scoring.min_coverage, 1))
        return Verdict(f"Too small: it has {amount(rule.trials)} trials, and a rule needs {least}.")

    def _too_weak(self, rule: Rule) -> Verdict | None:
        if self.scoring.direction not in ("both", rule.direction):
            return Verdict(f"It is a {rule.direction} rule, and only {self.scoring.direction} rules were asked for.")
        if self.scoring.directions(rule.sums[None])[0]:
            return None
        bias, least = self._show(abs(rule.rate - self.explorer.whole.rate)), self._show(self.scoring.min_bias)
        return Verdict(f"Too weak: it is {bias} from the overall rate, and a rule needs {least}.")

    def _by_chance(self, rule: Rule) -> Verdict | None:
        settings = self.model.settings
        if settings.method in ("thesis", "top") or rule.log10_p <= math.log10(settings.alpha):
            return None
        return Verdict(
            f"It could be chance: p is {p_value(rule.log10_p_raw)} alone, but {p_value(rule.log10_p)} when corrected "
            f"for the {amount(round(sum(self.model.candidates)))} candidates."
        )

    def _like_parent(self, rule: Rule) -> Verdict | None:
        settings = self.model.settings
        if settings.method == "top" or not settings.chi2_filter or len(rule.conditions) < 2:
            return None
        if settings.method == "thesis":
            subsets = [
                c for size in range(1, min(len(rule.conditions), 7)) for c in combinations(rule.conditions, size)
            ]
            alike = [
                parent
                for parent in self.explorer.rules(subsets)
                if self.scoring.directions(parent.sums[None])[0]
                and pearson(rule.sums, parent.sums, self.numeric) <= chdtri(1, settings.alpha)
            ]
        else:
            sign = 1 if rule.direction == "high" else -1
            alike = [
                each.parent
                for each in self.explorer.parents(rule.conditions)
                if each.condition.attribute not in settings.require
                and not (each.log10_p <= math.log10(settings.alpha) and sign * (rule.rate - each.rest_rate) > 0)
            ]
        if not alike:
            return None
        rates = f"{self._show(rule.rate)} against {self._show(alike[0].rate)}"
        return Verdict(f"It stands out no more than its parent {alike[0].text}: {rates}.", alike[0].conditions)

    def _covered(self, rule: Rule) -> Verdict | None:
        settings, rules = self.model.settings, self.model.rules
        if self.model.is_scorecard:
            cells = self.covers.cells(rule.conditions)
            expected = np.average(
                self.model.predictions(self.explorer.counts)[0].rate[cells], weights=self.explorer.counts.trials[cells]
            )
            return Verdict(
                f"The factors expect {self._show(expected.item())} here, too near its {self._show(rule.rate)}."
            )
        if settings.method == "top" or not settings.covering:
            full = settings.top is not None and len(rules) >= settings.top
            return (self._not_searched(rule) or Verdict(f"It is not among the best {settings.top}.")) if full else None
        left = self.covers.bits(rule.conditions)
        others = [other for other in rules if settings.method == "thesis" or other.direction == rule.direction]
        if not others:
            return None
        shared = self.covers.sums([other.conditions for other in others], left)[:, 0]
        for other in others:
            left = left & ~self.covers.bits(other.conditions)
        rest = self.covers.sums([()], left)
        if (
            rest[0, 0] >= self.scoring.least_trials
            and self.scoring.directions(rest)[0] == (rule.direction == "high") * 2 - 1
        ):
            return None
        main = others[int(shared.argmax())]
        return Verdict(
            f"Covered by {main.text}, which holds {percent(shared.max() / rule.trials, 2)} of its trials; what no rule "
            f"covers is too {'small' if rest[0, 0] < self.scoring.least_trials else 'weak'}.",
            main.conditions,
        )

    def _not_searched(self, rule: Rule) -> Verdict | None:
        settings = self.model.settings
        if absent := set(settings.require) - {condition.attribute for condition in rule.conditions}:
            return Verdict(f"It lacks {', '.join(sorted(absent))}, which every rule must use.")
        if len(rule.conditions) - len(settings.require) > (settings.depth or math.inf):
            return Verdict(f"Too long: the search went to depth {settings.depth}.")
        allowed = {*(settings.conditions or ())}
        # Single bins stand in for `equal` on a numeric attribute.
        odd = [c for c in rule.conditions if c.kind not in allowed and (c.kind != "interval" or c.values)]
        return Verdict(f"The search did not use conditions such as {odd[0]}.") if odd else None
