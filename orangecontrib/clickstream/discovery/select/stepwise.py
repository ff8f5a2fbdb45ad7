"""Rules compete here: we search for what the model misses, add it, refit, and drop what is no longer needed.

The model is a regression (`JointFit`), and a rule that is in it is a *term*. A rule's *gain* is what it adds to the log
likelihood, and its *cost* is what the correction for the search adds to its log p-value. Refitting is slow, so rules
are tried in the order of their *promise*, a quick estimate of the margin by which they would pass `Admission`.
"""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...base.progress import Progress
from ...counts import Floats
from ...rules import Condition, Conjunction
from ...rules.cell_sets import RuleRows, cell_weights
from ..search.exhaustive import ExhaustiveSearch
from ..space.measures import RESIDUAL
from ..stats.correction import Correction, Search
from ..stats.regression import JointFit
from ..stats.significance import log_p_of_gain, z_of_log_p
from ..task import Task
from .admission import Admission, Assessment, Fault, Refusal, parents

POOL = 150
"""How many subgroups one search hands on. They are ranked afresh after each rule, which is cheaper than searching."""
STALE = 0.3
"""Once the pool's best has less than this share of its first rule's promise, a new search may find better."""
MOST_REFUSALS = 12
"""After so many of a pool's best have failed, the others would too."""
MOST_ABSORBED = 24
"""Where the units swing widely, countless subgroups seem to differ. Looking past so many bounds the time taken."""
MOST_SUSPECTS = 3
"""Pruning refits without so many of the weakest terms. If those are all needed, so are the others."""
MOST_SIBLINGS = 12
"""Rewording tries an attribute's other values only if it has no more than so many."""
LEAST_UNEXPLAINED = 0.05
"""A subgroup that the terms nearly make up gets no more credit than one of which they leave this share."""
NEARLY = 3.0
"""Another wording is worth a refit if it promises to fall short of the rule by less than this in log p."""


class Pool(NamedTuple):
    """A pool is some rules that are to be ranked, perhaps many times."""

    rules: list[Conjunction]
    rows: RuleRows
    costs: Floats
    sums: Floats
    """Each rule's trials and positives, and a third column that does not matter."""

    def where(self, is_kept: list[bool]) -> "Pool":
        kept = np.flatnonzero(is_kept)
        return Pool(list(compress(self.rules, is_kept)), self.rows[kept], self.costs[kept], self.sums[kept])


class Stepwise:
    """A stepwise selection grows one joint fit. `fit.terms` are its rules so far."""

    def __init__(
        self, task: Task, correction: Correction, progress: Progress, earlier: "Stepwise | None" = None
    ) -> None:
        self.task = task
        self.covers = task.space.covers
        self.scoring = replace(task.scoring, measure=RESIDUAL, min_bias=0)
        self.admission = Admission(task, correction)
        self.progress = progress
        self.fit = JointFit.of_intercept(task.counts)
        self.room = task.settings.top or 1
        """The model may have so many terms."""
        self.discounts: dict[Conjunction, float] = {}
        """For each term, the share of its gain that was left when it was tested across units."""
        self.lenient: dict[Conjunction, float] = {}
        """The terms that were admitted for accuracy, each with the log p-value of its whole attribute."""
        self.tried: set[Conjunction] = set()
        self.swapped: set[Conjunction] = set()
        """These were terms until another wording took their place. Rewording does not bring them back."""
        self.settled: dict[Conjunction, set[Conjunction]] = {}
        """The terms for which no better wording was found, each with the terms that then shared an attribute."""
        self.absorbed: list[Conjunction] = []
        """Subgroups that differ, but not across units. Searches look past them, or they would hide all else."""
        self.seen: dict[Conjunction, None] = {}
        """Every rule that a search has handed on or that was tried, in order."""
        self.latest: list[Conjunction] = []
        """The last search handed on these rules."""
        if earlier is not None:
            self._resume(earlier)

    def _resume(self, earlier: "Stepwise") -> None:
        """Start from the rules of a selection on the same cells, whose evidence has since been weighed anew."""
        self.discounts, self.seen = earlier.discounts, earlier.seen
        self.fit = earlier.fit.on(self.task.counts)
        for term in earlier.lenient.keys() & set(self.fit.terms):
            self.fit = self.fit.without(term)
        self.fit = self._pruned(self.fit)

    def grow(self, stage: Task, correction: Correction) -> None:
        """Add rules until none passes. The `stage` is the task to search: a scorecard has two, one after the other."""
        self.admission.correction = correction
        for _ in range(self.room):  # Each turn adds a rule or rewords one; this only bounds a cycle of the two.
            has_room = len(self.fit.terms) < self.room
            has_grown = has_room and (self._add_from(self._search(stage)) or self._add_hidden(stage))
            if not has_grown and not self._reword():
                return

    def confirm(self) -> list[Assessment]:
        """Test each term against all the others, dropping the worst until all pass. Give their assessments."""
        while True:
            assessments = [self.admission.assess(self.fit.without(term), term, fit=self.fit) for term in self.fit.terms]
            strict = [each for each in assessments if each.conditions not in self.lenient]
            shortfalls = [each.log_p - self.admission.critical(each.conditions) for each in strict]
            if max(shortfalls, default=0) <= 0:
                return assessments
            self.fit = self.fit.without(strict[int(np.argmax(shortfalls))].conditions)

    def pool(self, rules: list[Conjunction]) -> Pool:
        rows = self.covers.rows(rules)
        return Pool(rules, rows, self.admission.costs(rules), self.covers.tally(rows))

    def promise(self, fit: JointFit, pool: Pool, rates: Floats | None = None) -> Floats:
        """Estimate, without refitting, by how much in log p each rule would pass.

        A rule's gain against fixed rates is divided by the share of its information that the terms leave unexplained,
        for they would make room for it.
        """
        counts, covers, rows = fit.counts, self.covers, pool.rows
        of_pattern = np.vstack([fit.pattern_rates, fit.design * counts.family.information(fit.pattern_rates)])
        tallied = covers.tally_patterns(rows, pool.sums[:, 0], fit.pattern_of_cell, of_pattern.T).T
        # `shared[t, r]` is the information in the cells that rule r shares with term t. Term 0 is the intercept.
        expected, shared = tallied[0], tallied[1:]
        if rates is not None:
            expected = covers.tally(rows, weights=cell_weights(counts, counts.trials * rates))[:, 2]
        sums = np.column_stack([pool.sums[:, :2], expected])
        directions = self.scoring.directions(sums)
        gains = self.scoring.merits(sums, directions, np.ones(len(rows), np.uint8), np.zeros(len(rows)))
        explained = np.einsum("tr,tr->r", shared, fit.covariance @ shared)
        unexplained = 1 - explained / np.maximum(shared[0], 1e-300)
        log_p = log_p_of_gain(gains / np.maximum(unexplained, LEAST_UNEXPLAINED))
        margins = self.admission.correction.critical - pool.costs - log_p
        return np.where(directions != 0, margins, -np.inf)

    def report_progress(self) -> Progress:
        """Report a share that nears 1 as more rules are tried, and give progress that stands still at it."""
        share = len(self.tried) / (len(self.tried) + self.room / 3)
        standing = self.progress.part(share, share)
        standing(0)
        return standing

    def _search(self, stage: Task) -> Pool:
        """Find the next rules to try, and remember them."""
        pool = self._most_missed(stage.search, self._rates_to_beat())
        self.latest = pool.rules
        self.seen.update(dict.fromkeys(pool.rules))
        return pool

    def _most_missed(self, search: Search, rates: Floats) -> Pool:
        """Find the untried subgroups whose positives differ most from those that these rates lead one to expect."""
        counts, space, correction = self.fit.counts, search.space, self.admission.correction
        weights, keep = cell_weights(counts, counts.trials * rates), POOL + len(self.tried)
        length_costs = correction.length_costs
        found = search.run(self.scoring, keep, weights, length_costs, self.report_progress())
        nodes = found.wanted
        merits = found.merits(nodes) - length_costs[found.lengths[nodes]]
        best = np.argsort(-merits.round(6), kind="stable")[:keep]
        paths = found.paths(nodes[best])
        rules = space.conjunctions(paths)
        # Of rules that select the same rows, that on the data's earlier columns comes first.
        columns = np.append(space.columns, 0)[paths].sum(axis=1)
        ranked = np.lexsort((columns, -merits[best].round(6))).tolist()
        untried = [at for at in ranked if rules[at] not in self.tried][:POOL]
        rows, chosen = self.covers.item_rows(space.items, paths[untried]), nodes[best[untried]]
        return Pool([rules[at] for at in untried], rows, correction.node_costs(found, chosen), found.sums[chosen])

    def _rates_to_beat(self) -> Floats:
        """Give the model's rates, moved to meet the totals of each absorbed subgroup."""
        counts, family = self.fit.counts, self.fit.counts.family
        rates = self.fit.rates.copy()
        for rule in self.absorbed:
            cells = np.flatnonzero(self.covers.cells(rule))
            own_trials, own_rates = counts.trials.take(cells), rates.take(cells)
            trials = own_trials.sum()
            positives = family.possible(trials, counts.positives.take(cells).sum())
            expected = own_trials @ own_rates / trials
            seen = (positives + expected) / (trials + 1)  # One more trial keeps it off 0 and 1.
            rates[cells] = family.inverse_link(family.link(own_rates) + family.link(seen) - family.link(expected))
        return rates

    def _add_from(self, pool: Pool) -> bool:
        """Try a pool's most promising rule, rank the rest afresh, and so on until the pool is `STALE` or keeps failing.

        Tell whether the rates to beat have changed, for then another search may find more.
        """
        first_promise, refusals = 0.0, 0
        while pool.rules and len(self.fit.terms) < self.room and refusals < MOST_REFUSALS:
            self.report_progress()
            promises = self.promise(self.fit, pool, self._rates_to_beat() if self.absorbed else None)
            for best in np.argsort(-promises.round(6), kind="stable")[: MOST_REFUSALS - refusals]:
                if promises[best] <= STALE * first_promise:
                    return first_promise > 0
                if self._consider(pool.rules[best]):
                    first_promise = first_promise or promises[best]
                    break
                refusals += 1
            pool = pool.where([rule not in self.tried for rule in pool.rules])
        return first_promise > 0

    def _add_hidden(self, stage: Task) -> bool:
        """Add a single condition that the searches looked past, as it overlaps absorbed subgroups. Tell if one was."""
        if not self.absorbed or stage.space.required:
            return False
        pool = self._most_missed(ExhaustiveSearch(stage.space, 1), self.fit.rates)
        promises = self.promise(self.fit, pool)
        for at in np.argsort(-promises.round(6), kind="stable")[: min(np.count_nonzero(promises > 0), MOST_ABSORBED)]:
            self.report_progress()
            if self._try(pool.rules[at]) is None:
                return True
        return False

    def _consider(self, rule: Conjunction) -> bool:
        """Try a rule and, if it fails, the simpler rules within it. Tell whether the rates to beat have changed."""
        refusal = self._try(rule)
        if refusal is None:
            return True
        if refusal.fault not in (Fault.UNITS, Fault.PARENT):
            return False
        simpler = [refusal.related] if refusal.related else parents(rule, self.task.settings.require)
        before = self.fit
        for parent in simpler:
            if parent not in self.tried:
                self._consider(parent)
        if self.fit is before and len(self.absorbed) < MOST_ABSORBED:
            self.absorbed.append(rule)
            return True
        return self.fit is not before

    def _try(self, rule: Conjunction) -> Refusal | None:
        """Add a rule to the model and give None, or else say why it is refused."""
        self.tried.add(rule)
        self.seen[rule] = None
        if rule in self.fit.terms:
            return Refusal(Fault.CHANCE, "it is in the model")
        assessment = self.admission.assess(self.fit, rule, self.admission.critical(rule))
        if refusal := self.admission.refusal(self.fit, assessment):
            return refusal
        self.discounts[rule] = float(z_of_log_p(assessment.log_p) ** 2 / (2 * assessment.gain))
        self.fit = self._pruned(assessment.fit)
        return None

    def _pruned(self, fit: JointFit) -> JointFit:
        """Drop the terms that later ones have made needless: those that would no longer be admitted."""
        while len(fit.terms) > 1:
            discounts = np.array([self.discounts.get(term, 1.0) for term in fit.terms])
            criticals = self.admission.correction.critical - self.admission.costs(list(fit.terms))
            wald_gains = fit.effects[1:] ** 2 / np.diag(fit.covariance)[1:] / 2
            margins = criticals - log_p_of_gain(discounts * wald_gains)
            # Wald's test only suggests whom to try; it is too harsh on a rule with no positives.
            for at in np.argsort(margins)[: min(np.count_nonzero(margins < 0), MOST_SUSPECTS)]:
                fewer = fit.without(fit.terms[at])
                if log_p_of_gain(discounts[at] * (fit.log_likelihood - fewer.log_likelihood)) > criticals[at]:
                    fit = fewer
                    break
            else:
                break
        return fit

    def _reword(self) -> bool:
        """Swap terms for their parents or siblings where that makes the model simpler for its fit. Tell if any was.

        A greedy choice can be a stand-in: `desktop` is low only because phones and tablets are high.
        """
        before = self.fit
        for term in before.terms:
            self.report_progress()
            if term in self.fit.terms and self.settled.get(term) != self._rivals(term):
                self._swap(term)
                self.settled[term] = self._rivals(term)
        return self.fit is not before

    def _rivals(self, term: Conjunction) -> set[Conjunction]:
        attributes = {condition.attribute for condition in term}
        return {other for other in self.fit.terms if any(condition.attribute in attributes for condition in other)}

    def _swap(self, term: Conjunction) -> None:
        """Replace a term by the most promising of its neighbours that passes and makes the model worth more."""
        excluded = {*self.fit.terms, *self.swapped}
        others = [rule for rule in self._neighbours(term) if rule not in excluded]
        if not others:
            return
        without = self.fit.without(term)
        pool = self.pool([term, *others])
        own, *promises = self.promise(without, pool)
        # The term's opposite fits just as well, whatever it seems to promise.
        is_opposite = np.abs((pool.sums[0, 0] + pool.sums[1:, 0]) / self.fit.counts.totals[0] - 1) <= 1e-5
        promises = np.where(is_opposite, own, promises).tolist()
        for promise, other in sorted(zip(promises, others, strict=True), key=lambda pair: -pair[0]):
            # The promise is rough for a strong rule, so its slack grows with it.
            if promise < own - NEARLY - abs(own) / 5:
                break
            assessment = self.admission.assess(without, other, self.admission.critical(other))
            self.discounts.setdefault(other, self.discounts.get(term, 1.0))
            if assessment.log_p <= self.admission.critical(other):
                fit = self._pruned(assessment.fit)
                if self._worth(fit) > self._worth(self.fit) and not self.admission.refusal(without, assessment):
                    self.swapped.add(term)
                    self.fit = fit
                    return

    def _neighbours(self, term: Conjunction) -> list[Conjunction]:
        """List the rules that lack one of a term's conditions, or have another on the same attribute in its place."""
        neighbours = parents(term, self.task.settings.require)
        for at, condition in enumerate(term):
            neighbours += [(*term[:at], other, *term[at + 1 :]) for other in self._siblings(condition)]
        return neighbours

    def _siblings(self, condition: Condition) -> list[Condition]:
        if condition.kind == "word":
            return []
        same_attribute = self.task.space.conditions_on(condition.attribute)
        if condition.kind == "interval" and not condition.values:
            ends = {condition.low, condition.high}
            return [other for other in same_attribute if other != condition and ends & {other.low, other.high}]
        plain = [other for other in same_attribute if other != condition and other.kind not in ("set", "not")]
        if len(plain) <= MOST_SIBLINGS:
            return plain
        # Of many, only the opposite is tried: "Sunday" says more than "Monday to Saturday".
        rest = {value for other in plain for value in other.values} - set(condition.values)
        return [other for other in plain if len(other.values) == len(rest) and set(other.values) == rest]

    def _worth(self, fit: JointFit) -> float:
        """Give a fit's log likelihood, less what its terms had to pay to be admitted.

        Of two wordings that fit alike, the one with fewer trials is worth more, and then the high one.
        """
        terms = list(fit.terms)
        prices = self.admission.costs(terms) - self.admission.correction.critical
        # The prior would favour whichever wording has the smaller effects.
        prior = np.sum(fit.effects[1:] ** 2 * fit.precision[1:]) / 2
        trials = sum(self.admission.real_covers.sums_of(term)[0] for term in terms)
        share = trials / self.task.evidence.real.totals[0]
        return float(fit.log_likelihood + prior - prices.sum() - share + 1e-3 * np.sum(fit.effects[1:] > 0))
