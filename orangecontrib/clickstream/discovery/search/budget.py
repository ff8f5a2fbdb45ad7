"""How large a search would be, known before it starts. Sizes count work, not time, so every machine agrees."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...counts import Floats
from ...counts.merging import value_order
from ..space.measures import Scoring
from ..space.space import Space

# The rules that are followed. The work grows severalfold with each length, so an error of a tenth or so is enough.
PROBES = 96
# The trials that they are counted on.
SAMPLE = 4096


class Size(NamedTuple):
    """A size is the work that a search takes and the rules that it meets."""

    work: float
    """This is counted in visits to a row."""
    rules: float


def subset_products(factors: Sequence[float], required: int, longest: int) -> Floats:
    """Sum the products of the factors' subsets that hold the first `required`, for each size up to `longest`.

    These are elementary symmetric polynomials. A further factor f turns each e[k] into e[k] + f · e[k − 1].
    """
    sums = [0.0] * (longest + 1)
    if required <= longest:
        sums[required] = math.prod(factors[:required], start=1.0)
    sizes = range(longest, required, -1)
    for factor in factors[required:]:
        for size in sizes:
            sums[size] += sums[size - 1] * factor
    return np.array(sums)


def most_rules(space: Space, scoring: Scoring, longest: int) -> Floats:
    """Bound the number of rules that have enough trials, for each length from 1."""
    combinations = subset_products([len(each.conditions) for each in space.dimensions], space.required, longest)
    if all(each.disjoint for each in space.dimensions):
        # A trial then meets one rule of each set of attributes.
        per_trial = subset_products([1.0] * len(space.dimensions), space.required, longest)
        combinations = np.minimum(combinations, per_trial * scoring.trials / scoring.least_trials)
    return combinations[1:]


def deepest_within(space: Space, scoring: Scoring, longest: int, budget: Size) -> int:
    """Find the greatest length up to `longest` that fits the budget, and at least one past the required ones."""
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
    """Follow random rules that hold for a random trial, as in Knuth's (1975) estimate of a search tree's size.

    Give, by length, the chance that such a rule has enough trials, and the mean of 1 / share, with 0 where it has not.
    A rule is met in proportion to its share of the trials, so that mean counts the rules.
    """
    counts, rng = space.counts, np.random.default_rng(0)
    order = value_order(counts)
    before = np.cumsum(counts.trials[order])
    # One trial from each of SAMPLE equal strata. The last factor keeps rounding from passing the last cell.
    sampled = (np.arange(SAMPLE) + rng.random(SAMPLE)) / SAMPLE * before[-1] * (1 - 1e-12)
    cells = order[np.searchsorted(before, sampled)]
    levels = [each.levels_of(counts.codes[each.attribute][cells]) for each in space.dimensions]
    odds = np.array([each.overlap for each in space.dimensions])
    passing, shares = np.zeros(longest + 1), np.zeros(longest + 1)
    passing[0] = PROBES

    @cache
    def holding(j: int, level: int) -> list[int]:
        """List the conditions on attribute j that hold at this level."""
        ranges = space.dimensions[j].ranges
        return [at for at, runs in enumerate(ranges) for low, end in runs if low <= level < end]

    @cache
    def rows_of(j: int, condition: int) -> int:
        """Give the sampled trials that meet a condition, as the bits of one number."""
        return int.from_bytes(np.packbits(space.dimensions[j].members(condition)[levels[j]]).tobytes())

    # Sorting exponential waits draws the attributes in proportion to their odds. Required ones come first.
    waits = rng.exponential(1 / odds, (PROBES, len(odds)))
    waits[:, : space.required] = 0
    picks, least = rng.random((PROBES, longest)).tolist(), scoring.least_trials / scoring.trials
    for trial, chosen, pick in zip(rng.integers(SAMPLE, size=PROBES), waits.argsort().tolist(), picks, strict=True):
        rows, share, own_share = -1, 1.0, counts.trials[cells[trial]] / before[-1]  # In -1, every bit is set.
        for length, j in enumerate(chosen[:longest], 1):
            if not (conditions := holding(j, int(levels[j][trial]))):
                break
            meeting = rows_of(j, conditions[int(pick[length - 1] * len(conditions))])
            rows &= meeting
            # The trial itself is no evidence of others like it.
            if others := rows.bit_count() - 1:
                share = others / SAMPLE
            else:  # The sample cannot see so small a share. The condition is taken to be unrelated to the earlier ones.
                unrelated = share * max(meeting.bit_count() - 1, 0.5) / SAMPLE
                share = min(unrelated + own_share, 0.5 / SAMPLE)
            if share < least:
                break
            passing[length] += 1
            shares[length] += 1 / share
    return passing / PROBES, shares / PROBES
