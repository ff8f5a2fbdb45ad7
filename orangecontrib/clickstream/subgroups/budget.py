"""How large a search would be, known before it starts. Sizes count work, not time, so every machine agrees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..counts import Floats
from ..counts.merging import value_order
from .measures import Scoring
from .space import Space

PROBES = 96
SAMPLE = 4096


class Size(NamedTuple):
    work: float
    """Visits to a row."""
    rules: float


def subset_products(factors: Sequence[float], required: int, longest: int) -> Floats:
    """For each size up to `longest`, the sum over subsets that hold the first `required` of their factors' product."""
    sums = np.zeros(longest + 1)
    sums[0] = 1
    for at, factor in enumerate(factors):
        sums = np.append(0, sums[:-1] * factor) + (sums if at >= required else 0)
    return sums


def most_rules(space: Space, scoring: Scoring, longest: int) -> Floats:
    """A bound on the rules of each length, from 1, that have enough trials."""
    combinations = subset_products([len(each.conditions) for each in space.dimensions], space.required, longest)
    if all(each.disjoint for each in space.dimensions):
        # A trial then meets one rule of each set of attributes.
        per_trial = subset_products([1.0] * len(space.dimensions), space.required, longest)
        combinations = np.minimum(combinations, per_trial * scoring.trials / scoring.least_trials)
    return combinations[1:]


def deepest_within(space: Space, scoring: Scoring, longest: int, budget: Size) -> int:
    """The greatest length up to `longest` whose search fits the budget; at least one past the required attributes."""
    overlaps = [each.overlap for each in space.dimensions]
    # Each rule's rows are visited once for every later attribute.
    visits = np.zeros(longest + 1)
    for j in range(len(overlaps)):
        visits[1:] += len(space.counts) * subset_products(overlaps[:j], min(space.required, j), longest - 1)
    rules = np.append(0, most_rules(space, scoring, longest))

    def fits(visits: Floats, rules: Floats) -> int:
        return int(np.count_nonzero((np.cumsum(visits) <= budget.work) & (np.cumsum(rules) <= budget.rules))) - 1

    if fits(visits, rules) < longest:
        passing, sizes = _probe(space, scoring, longest)
        visits[1:] *= passing[:-1]
        rules = np.minimum(rules, subset_products(overlaps, space.required, longest) * sizes)
    return max(fits(visits, rules), min(space.required + 1, longest))


def _probe(space: Space, scoring: Scoring, longest: int) -> tuple[Floats, Floats]:
    """Knuth's estimate: follow random rules that hold for a random trial.

    By length: the chance that such a rule has enough trials, and the mean of all trials over its own where it does.
    """
    counts, rng = space.counts, np.random.default_rng(0)
    order = value_order(counts)
    before = np.cumsum(counts.trials[order])
    cells = order[np.searchsorted(before, (np.arange(SAMPLE) + rng.random(SAMPLE)) / SAMPLE * before[-1] * (1 - 1e-12))]
    levels = [each.level_of_code[counts.codes[each.attribute][cells].astype(int) + 1] for each in space.dimensions]
    odds = np.array([each.overlap for each in space.dimensions])
    passing, shares = np.zeros(longest + 1), np.zeros(longest + 1)
    passing[0] = PROBES
    for trial in rng.integers(SAMPLE, size=PROBES):
        chosen = np.argsort(np.where(np.arange(len(odds)) < space.required, 0, rng.exponential(1 / odds)))
        rows = np.arange(SAMPLE)
        for length, j in enumerate(chosen[:longest], 1):
            holding = space.dimensions[j].holding(int(levels[j][trial]))
            if not holding:
                break
            own = levels[j][rows]
            rows = rows[sum((own >= low) & (own < end) for low, end in holding[rng.integers(len(holding))]) > 0]
            # The trial itself is no evidence of others like it; a share that the sample cannot see is taken as small.
            share = max(len(rows) - 1, 0.5) / SAMPLE
            if share * scoring.trials < scoring.least_trials:
                break
            passing[length] += 1
            shares[length] += 1 / share
    return passing / PROBES, shares / PROBES
