"""A short list of factors: search for what the model misses, add it, refit, and search again."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr

from ...base.progress import Progress
from ...counts import Floats
from ..clustering import REASONS, ClusterTest
from ..conditions import Conjunction
from ..covers import cell_weights
from ..factors import Factors
from ..kernels import _tests
from ..measures import RESIDUAL
from ..model import Step, Withheld
from ..rules import Rule
from ..steps import FACTORS
from ..task import Selection, Task, make_rules

POOL = 150
"""How many subgroups one search hands on. They are ranked afresh after each factor, which is cheaper than searching."""
MOST_REFUSALS = 12


def select(task: Task, progress: Progress) -> Selection:
    card = _Card(task)
    most = task.settings.top or 1
    for _ in range(4 * most):
        step = progress.part(share := len(card.terms) / most, share, "Adding factors")
        if len(card.terms) >= most or not card.add_from(card.search(step), most, step):
            break
    rules = card.rules()
    withheld = tuple(each for each in card.withheld if each.rule.conditions not in card.terms)
    return Selection(rules, [Step(FACTORS, len(rules))], card.correction, withheld[:10], float(card.fit.effects[0]))


def _log_p(gain: Floats | float) -> Floats:
    """Of a log likelihood ratio on one degree of freedom."""
    return math.log(2) + log_ndtr(-np.sqrt(2 * np.maximum(gain, 0)))


class _Card:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.covers = task.space.covers
        self.scoring = replace(task.scoring, measure=RESIDUAL)
        self.correction = task.correction()
        self.clusters = ClusterTest(self.covers, self.scoring.variance) if task.settings.clustered else None
        self.fit = Factors.none(task.space.counts, self.scoring.variance)
        self.terms: list[Conjunction] = []
        self.tried: set[Conjunction] = set()
        self.withheld: list[Withheld] = []

    def search(self, progress: Progress) -> list[Conjunction]:
        """The subgroups whose positives differ most from those that the model expects."""
        length_costs = self.correction.length_costs
        found = self.task.search.run(self.scoring, POOL + len(self.tried), self._weights(), length_costs, progress)
        nodes = found.wanted
        merits = found.merits(nodes) - length_costs[found.lengths[nodes]]
        ranked = nodes[np.argsort(-merits.round(6), kind="stable")][: POOL + len(self.tried)]
        return [rule for rule in self.task.space.conjunctions(found.paths(ranked)) if rule not in self.tried][:POOL]

    def add_from(self, pool: list[Conjunction], most: int, progress: Progress) -> bool:
        """Add the pool's best, again and again, while it stays about as good as the first. Whether any was added."""
        first, refusals = 0.0, 0
        while pool and len(self.terms) < most and refusals < MOST_REFUSALS:
            progress(0)
            margins = self._promise(pool)
            for best in np.argsort(-margins.round(6), kind="stable")[: MOST_REFUSALS - refusals].tolist():
                if margins[best] <= 0.3 * first:
                    return bool(first)
                self.tried.add(pool[best])
                if self._add(pool[best]):
                    first = first or margins[best]
                    break
                refusals += 1
            pool = [rule for rule in pool if rule not in self.tried]
        return bool(first)

    def _weights(self) -> Floats:
        return cell_weights(self.fit.counts, self.fit.counts.trials * self.fit.rates)

    def _costs(self, rules: list[Conjunction]) -> Floats:
        lengths = np.array([len(rule) for rule in rules], np.uint8)
        return self.correction.costs(lengths, np.array([sum(c.cost for c in rule) for rule in rules], float))

    def _promise(self, pool: list[Conjunction]) -> Floats:
        """By how much each would pass its critical value, allowing for the other factors making room for it."""
        rows = self.covers.rows(pool)
        sums = self.covers.tally(rows, weights=self._weights())
        directions = self.scoring.directions(sums)
        gains = self.scoring.merits(sums, directions, np.ones(len(pool), np.uint8), np.zeros(len(pool)))
        information = cell_weights(self.fit.counts, self.fit.counts.trials * self.fit.spread(self.fit.rates))
        shared = np.array([self.covers.tally(rows, self.covers.bits(t), information)[:, 2] for t in [(), *self.terms]])
        own = np.maximum(shared[0], 1e-300)
        unexplained = 1 - np.einsum("ic,ic->c", shared, self.fit.covariance @ shared) / own
        margins = self.correction.critical - self._costs(pool) - _log_p(gains / np.maximum(unexplained, 0.05))
        return np.where(directions != 0, margins, -np.inf)

    def _add(self, rule: Conjunction) -> bool:
        cells = self.covers.bits(rule)
        fit = self.fit.with_term(self.covers.unpacked(cells))
        log_p = float(_log_p(fit.log_likelihood - self.fit.log_likelihood))
        critical = self.correction.critical - self._costs([rule])[0]
        if fit.variance:
            log_p = max(log_p, self._residual_log_p(rule))
        wanted = {"high": fit.effects[-1] > 0, "low": fit.effects[-1] < 0}.get(self.scoring.direction, True)
        if log_p > critical or not wanted:
            return False
        if self.clusters and (failure := self.clusters.failure(cells, log_p, critical, rates=self.fit.rates)):
            if not any(set(each.rule.conditions) <= set(rule) for each in self.withheld):
                shown = self._as_rules([rule], fit.effects[-1:], np.array([log_p]))[0]
                self.withheld.append(Withheld(shown, REASONS[failure]))
            return False
        self.fit = fit
        self.terms.append(rule)
        self._drop_needless()
        return True

    def _residual_log_p(self, rule: Conjunction) -> float:
        """Least squares trusts one variance for all; this is the test that survives heavy tails, on the residuals."""
        counts, rates = self.fit.counts, self.fit.rates
        squares = counts.squares - 2 * rates * counts.positives + counts.trials * rates**2
        residuals = np.column_stack([counts.trials, counts.positives - counts.trials * rates, squares])
        sums = self.covers.tally(self.covers.rows([rule, ()]), weights=residuals)
        return float(_tests.log_p_values(sums[:1], sums[1:], True)[0])

    def _drop_needless(self) -> None:
        """Later factors can make an earlier one needless: it goes if it would no longer be let in."""
        while len(self.terms) > 1:
            criticals = self.correction.critical - self._costs(self.terms)
            margins = criticals - self._wald_log_p()
            # Wald's test only suggests whom to try; it is too harsh on a rule with no positives.
            for term in np.argsort(margins)[: min(np.count_nonzero(margins < 0), 2)].tolist():
                fit = self.fit.without_term(term)
                if _log_p(self.fit.log_likelihood - fit.log_likelihood) > criticals[term]:
                    self.fit = fit
                    del self.terms[term]
                    break
            else:
                return

    def _wald_log_p(self) -> Floats:
        return _log_p(self.fit.effects[1:] ** 2 / np.diag(self.fit.covariance)[1:] / 2)

    def rules(self) -> list[Rule]:
        """By how much the model would lose without each."""
        fits = (self.fit.without_term(term) for term in range(len(self.terms)))
        gains = np.array([self.fit.log_likelihood - fit.log_likelihood for fit in fits])
        rules = self._as_rules(self.terms, self.fit.effects[1:], _log_p(gains))
        return sorted(rules, key=lambda rule: -rule.quality)

    def _as_rules(self, terms: list[Conjunction], effects: Floats, log_p: Floats) -> list[Rule]:
        corrected = self.correction.corrected(log_p + self._costs(terms))
        directions = np.where(effects > 0, 1, -1).astype(np.int8)
        rules = make_rules(terms, directions, self.covers.sums(terms), -log_p / math.log(10), log_p, corrected)
        return [rule._replace(effect=effect) for rule, effect in zip(rules, effects.tolist(), strict=True)]
