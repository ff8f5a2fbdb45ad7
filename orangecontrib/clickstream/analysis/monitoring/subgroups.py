"""The comparison of periods, with the model as the earlier one: which subgroups moved, and how the mix did."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...base.progress import Progress
from ...counts import Counts, merged
from ...counts.targets import RateTarget
from ...options import Settings
from ...rules import Conjunction, Rule, wording
from ...rules.history import CommonValue
from ..change.mix import shifted_subgroups
from ..change.own_rates import Move, moved_subgroups
from ..change.pairs import Pairs
from ..change.timeline import Mask
from .reference import LEAST_DENSITY, Reference

SEARCHED_WINDOWS = (math.inf, 3, 1)
"""All the periods are searched together, and so are the latest few, in which a fresh break is not yet diluted."""
MOST_RULES = 500
SAME_ROWS = 0.7
"""Two subgroups that share so much of their joint trials are one."""
MOSTLY = 0.5
LEAST_FOR_A_VALUE, LEAST_FOR_SEVERAL, LEAST_WITHIN_A_RULE = 1.25, 4, 3
"""Against a rough model, a subgroup must also be so many times from what its values, or a rule around it, had."""
LEAST_MIX = 0.03
"""A change of mix is told if it moves the overall rate by this share."""
MIX_COLUMNS = ["rule", "contribution", "learned_coverage", "coverage"]


class Subgroup(NamedTuple):
    """This is a subgroup that has moved against the model."""

    move: Move
    cells: Mask
    sign: int
    """1 if its rate has risen, and −1 if it has fallen."""
    missed: float
    """The share of its trials that the model puts on another side."""
    rule: Rule | None
    """The model's rule that is this subgroup, or just all the others."""
    is_known: bool
    """Whether the training data had it already, though no rule says so."""


def moved_against_model(reference: Reference, alpha: float, progress: Progress) -> Iterator[Subgroup]:
    """Select the subgroups that depart from the model, in all the periods or in the latest ones."""
    periods, found = reference.periods, list[Mask]()
    sizes = sorted({min(size, len(periods)) for size in SEARCHED_WINDOWS}, reverse=True)
    settings = Settings(alpha=alpha / len(sizes))
    for done, size in enumerate(sizes):
        days = periods.of_day >= len(periods) - size
        part = progress.part(done / len(sizes), (done + 1) / len(sizes))
        for move in moved_subgroups(_pairs(reference, days), partial(reference.spread_in, days), settings, part)[0]:
            cells = reference.covers.cells(move.conditions)
            if not any(_overlap(reference, cells, other) > MOSTLY or not (cells & ~other).any() for other in found):
                found.append(cells)
                yield _described(reference, move._replace(log_p=move.log_p + math.log(len(sizes))), cells, alpha)


def mix_against_model(reference: Reference, alpha: float, progress: Progress) -> pd.DataFrame:
    """List the subgroups whose share of the traffic has moved the rate that the model expects."""
    before, after = reference.earlier_exposure, reference.by_cell(reference.sound_days)[0]
    rows, densities = [], reference.densities
    if (
        after.any()
        and abs(after @ densities / after.sum() - before @ densities / before.sum()) > LEAST_MIX * reference.density
    ):
        least, settings = reference.rate_moved(1 + LEAST_MIX / 2), Settings(alpha=alpha)
        for shift in shifted_subgroups(
            reference.counts, (before, after), densities, reference.scale, least, settings, progress
        ):
            cells = reference.covers.cells(shift.conditions)
            shares = [each @ cells / each.sum() for each in (before, after)]
            rows.append([wording(shift.conditions), shift.contribution, *shares])
    return pd.DataFrame(rows, columns=MIX_COLUMNS)


def _pairs(reference: Reference, days: Mask) -> Pairs:
    """Pair some days' events with those that the model gives the training data's traffic.

    A small cell's training traffic is not known, so every cell is paired as if it had kept its share.
    """
    exposure, events = reference.by_cell(days)
    times = reference.learned_traffic / max(exposure.sum(), 1e-300)
    earlier = times * exposure * reference.densities * reference.weights
    later, counts = events * reference.weights, reference.counts
    # An attribute of whole days, such as the weather, would only stand in for the day on which a change began.
    bare = Counts(counts.attributes, counts.codes, earlier + later, later, RateTarget("later"))
    cells = merged(bare.select([name for name in bare.names if name not in reference.daily_attributes]))
    offsets = np.full(len(cells), -math.log(times))
    return Pairs.of(cells, np.maximum(cells.trials - cells.positives, 0), cells.positives, offsets)


def _described(reference: Reference, move: Move, cells: Mask, alpha: float) -> Subgroup:
    trials = reference.traffic * cells
    sign = 1 if (move.change > 0) != reference.scale.is_turned else -1
    missed = float(trials @ (reference.segments != sign) / trials.sum())
    same = (rule for rule in reference.model.rules[:MOST_RULES] if _is_rule(reference, cells, rule.conditions))
    return Subgroup(move, cells, sign, missed, next(same, None), _is_known(reference, move, cells, sign, alpha))


def _is_rule(reference: Reference, cells: Mask, conditions: Conjunction) -> bool:
    own = reference.covers.cells(conditions)
    sides = (cells, own), (cells, ~own), (~cells, own), (~cells, ~own)
    # Two large subgroups always overlap much, so it is their smaller sides that must agree.
    smaller = [
        pair for pair in sides if all(reference.traffic @ each <= 0.6 * reference.traffic.sum() for each in pair)
    ]
    return any(_overlap(reference, *pair) > SAME_ROWS for pair in smaller)


def _is_known(reference: Reference, move: Move, cells: Mask, sign: int, alpha: float) -> bool:
    """Tell whether a subgroup may depart from the model only because the model says less than its data did."""
    model, direction = reference.model, "high" if sign > 0 else "low"
    withheld = [miss.rule for miss in model.withheld if miss.rule.direction == direction]
    if any(set(rule.conditions) == set(move.conditions) for rule in withheld):
        return True
    if reference.is_joint and model.settings.direction == "both":
        return False
    # Other models give rough rates, or leave subgroups out. Whatever else is known of the training data must agree.
    if model.history is None:
        if not _would_have_been_listed(reference, move, cells, direction):
            return True
        trials = reference.traffic * cells
        rules = [rule for rule in model.rules[:MOST_RULES] if rule.direction == direction]
        around = [rule for rule in rules if trials @ reference.covers.cells(rule.conditions) > MOSTLY * trials.sum()]
        return not all(_is_far_from(reference, move, [rule], LEAST_WITHIN_A_RULE, alpha) for rule in around)
    common = {(name, value.label): value for name, values in model.history.values.items() for value in values}
    values = [
        common.get((each.attribute, str(each.values[0]))) if each.kind == "equal" else None for each in move.conditions
    ]
    if None in values:
        return True
    # The values' own lifts multiply, but for an interaction, which is allowed for.
    factor = LEAST_FOR_A_VALUE if len(values) == 1 else LEAST_FOR_SEVERAL
    return not _is_far_from(reference, move, [value for value in values if value], factor, alpha)


def _is_far_from(
    reference: Reference, move: Move, parts: Sequence[Rule | CommonValue], factor: float, alpha: float
) -> bool:
    """Test whether a subgroup has, in some window, moved by over a factor from the learned lifts of these parts."""
    cells, way = reference.covers.cells(move.conditions), math.copysign(1, move.change)
    lift = math.exp(sum(_learned_lift(reference, part) for part in parts))
    share = reference.traffic @ cells / reference.traffic.sum()
    others = max(1 - share * lift, LEAST_DENSITY) / max(1 - share, LEAST_DENSITY)
    events = min(reference.independent_events(part.trials, part.positives) for part in parts)
    densities = reference.density * np.where(cells, lift, others)
    departure = reference.of_subgroup(move.conditions, way * math.log(factor), events, densities)
    log_p = np.where(way * departure.change > math.log(factor), departure.log_p - math.log(2), 0)
    return bool(log_p.min() <= math.log(alpha / reference.periods.tests))


def _would_have_been_listed(reference: Reference, move: Move, cells: Mask, direction: str) -> bool:
    """Tell whether a subgroup would be among the rules, had the training data had it as it is now.

    A search that kept only its best few says nothing of a subgroup that gains or loses less than those do.
    """
    model, settings = reference.model, reference.model.settings
    if settings.direction not in ("both", direction) or len(move.conditions) > (settings.depth or math.inf):
        return False
    if settings.method != "top" or not model.rules:
        return True
    counts, learned = reference.counts, reference.learned
    sums = float(counts.trials @ cells), float(counts.positives @ cells)
    error = math.sqrt(reference.independent_events(*sums) + 1) / max(reference.independent_events(*counts.totals), 1)
    now = _weight(reference, *sums, *counts.totals) - 2 * error
    listed = [_weight(reference, rule.trials, rule.positives, learned.trials, learned.positives) for rule in model]
    # Rules that were ranked by another measure need not be the weightiest, so it must outweigh them all.
    return now > LEAST_FOR_A_VALUE * (min(listed) if settings.measure == "wracc" else max(listed))


def _weight(reference: Reference, trials: float, positives: float, all_trials: float, all_positives: float) -> float:
    """Give how far a part's share of the events is from its share of the exposure. It ranks as WRAcc does."""
    exposure, events = reference.scale.split(np.array([trials, all_trials]), np.array([positives, all_positives]))
    return float(abs(events[0] / max(events[1], 1e-100) - exposure[0] / exposure[1]))


def _learned_lift(reference: Reference, part: Rule | CommonValue) -> float:
    """Give the log of a part's events per exposure over the whole's, in the training data."""
    whole = reference.learned
    sums = np.array([part.trials, whole.trials]), np.array([part.positives, whole.positives])
    exposure, events = reference.scale.split(*sums)
    return float(np.log((events[0] + 0.5) / max(exposure[0], 1e-100) * exposure[1] / (events[1] + 0.5)))


def _overlap(reference: Reference, cells: Mask, others: Mask) -> float:
    trials = reference.traffic
    return float(trials[cells & others].sum() / (trials[cells | others].sum() or 1))
