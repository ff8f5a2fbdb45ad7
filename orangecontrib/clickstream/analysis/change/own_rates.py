"""Whose own rate moved: the subgroups that moved against the rest, and whether the rest moved too."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...base.progress import Progress
from ...counts import Attribute, Counts, Floats
from ...counts.targets import Z_95
from ...discovery.stats.evidence import Evidence
from ...discovery.stats.regression import JointFit
from ...discovery.stats.significance import z_of_log_p
from ...discovery.stats.swings import Swing, log_ratio, spread_of_change, z_of_count, z_of_share
from ...discovery.stats.units import Contrast, Spread
from ...discovery.terms import Term
from ...options import Settings
from ...rules import Condition, Conjunction, Covers
from .pairs import Pairs
from .timeline import Mask, Timeline

LEAST_CHANGE = math.log(1.1)
"""A subgroup must move by a tenth against the rest. Less is trivia, however sure."""
ONSET_DEVIANCE = 12.0
"""A run of days is named if it fits so much better than the whole period: p = 0.0005, as runs to pick from are many."""
MOST_DAYS_FOR_AN_END = 100

SpreadOf = Callable[[Conjunction, float, float], Spread]
"""Gives the design effect of a subgroup's change, from its conditions, the change and its z by counting alone."""


class Move(NamedTuple):
    """A move is the log of the factor by which a subgroup's events changed, beyond the others'."""

    conditions: Conjunction
    change: float
    log_p: float
    """Corrected for the search."""


def moved_subgroups(
    pairs: Pairs, spread_of: SpreadOf, settings: Settings, progress: Progress
) -> tuple[list[Move], float]:
    """Select the subgroups that moved by more than they swing. Give them, and the change of all the others."""
    if not pairs.can_differ:
        seen, expected, total, _ = _later_events(pairs.counts)
        return [], float(log_ratio(seen, expected) - log_ratio(total - seen, total - expected))
    found = {term.conditions: term for term in pairs.select(settings, progress)}
    fit, log_ps = pairs.fit(list(found)), {}
    for term, selected in reversed(found.items()):
        without = fit.without(term)
        z = math.sqrt(2 * max(fit.log_likelihood - without.log_likelihood, 0))
        log_p = max(spread_of(term, fit.effect(term), z).log_p(z), selected.log_p) + selected.cost
        if log_p <= math.log(settings.alpha) and abs(fit.effect(term)) >= LEAST_CHANGE:
            log_ps[term] = log_p
        else:
            fit = without
    for term in fit.terms:
        has_stayed = _stayed_put(term, float(fit.effects[0]), fit.effect(term))
        if has_stayed and (plainer := _one_value(fit, term, found[term])):
            fit, log_ps[plainer.terms[-1]] = plainer, log_ps[term]
    moves, common = [], float(fit.effects[0])
    for term in fit.terms:
        move = Move(term, fit.effect(term), log_ps[term])
        if _stayed_put(term, common, move.change) and (other := _opposite(term[0], pairs.counts)):
            move, common = Move((other,), -move.change, move.log_p), common + move.change
        moves.append(move)
    return moves, common


def spread_across_days(timeline: Timeline, conditions: Conjunction, change: float, z: float) -> Spread:
    """Allow for how a subgroup swings against the rest, and for the swing of whole days as far as it fills some.

    A small subgroup hardly shows its swing, so it takes that of any of its conditions if that is greater.
    """
    if timeline.periods is None:
        return Spread()
    known, site, swings = ~timeline.is_after, timeline.swing, []
    all_expected, all_seen = timeline.by_day(timeline.weights, timeline.densities)
    for part in dict.fromkeys([*((condition,) for condition in conditions), conditions]):
        expected, seen = timeline.by_day(timeline.weights * timeline.covers.cells(part), timeline.densities)
        swings.append(Swing.of_subgroup(seen[known], expected[known], all_seen[known], all_expected[known]))
    own = max(swings, key=lambda swing: swing.variance)
    swung = own.over(timeline.windows, expected) + site.over(timeline.windows, expected, all_expected - expected)
    return spread_of_change(change, z, float(swung.sum()), min(own.dof, site.dof))


def common_log_p(timeline: Timeline, pairs: Pairs, moves: list[Move], change: float, critical: float) -> float:
    """Test the change of the cells that are in no moved subgroup: across the days, and then across those cells."""
    counts, covers = pairs.counts, Covers(pairs.counts)
    subgroups = [covers.cells(move.conditions) for move in moves]
    rest = ~np.any(subgroups, axis=0) if moves else np.ones(len(counts), bool)
    if not rest.any():
        return 0.0
    z = _z_of_cells(counts, rest)
    log_p = site_spread(timeline, change, z).log_p(z)
    if log_p > critical or not pairs.can_differ:
        return log_p
    evidence = Evidence.of(counts, subgroups=subgroups)
    rates = pairs.fit([move.conditions for move in moves]).on(evidence.counts).rates
    z = max(_z_of_cells(evidence.counts, rest) * math.copysign(1, z), 0)
    return max(log_p, evidence.test(z, change, Contrast.by_cell(rest.astype(float), rates)).log_p)


def site_spread(timeline: Timeline, change: float, z: float) -> Spread:
    """Allow for the swing of whole days, and for doubt about weekdays that the periods do not share."""
    swing, days = timeline.swing, timeline.days.labels
    exposure = timeline.by_day(np.ones(len(timeline.counts))).exposure
    swung = swing.over(timeline.windows, exposure).sum() + swing.of_weekdays(days, *(timeline.windows * exposure))
    # Even a swing of none was only estimated, and the whole site has no rest to lean on.
    return spread_of_change(change, z, float(swung), swing.dof)._replace(dof=swing.dof)


def run_of_days(seen: Floats, expected: Floats, swing: float) -> tuple[int, int]:
    """Find the days that a change lasted: the run with the greatest deviance, if that beats all the days together.

    Each day's counts are first divided by its design effect, 1 + swing × expected.
    """
    last = len(seen) - 1
    sums = np.zeros((2, last + 2))
    sums[:, 1:] = np.cumsum(np.array([seen, expected]) / (1 + swing * expected), axis=1)
    starts, ends = np.triu_indices(last + 1) if last < MOST_DAYS_FOR_AN_END else (np.arange(last + 1), last)
    ends = np.broadcast_to(ends, starts.shape)
    z = z_of_count(*(sums[:, ends + 1] - sums[:, starts])) * np.sign(sums[0, -1] - sums[1, -1])
    # Naming an end as well as a start must earn its keep.
    deviances = np.maximum(z, 0) ** 2 - ONSET_DEVIANCE * ((starts > 0).astype(int) + (ends < last))
    best = int(deviances.argmax())
    return int(starts[best]), int(ends[best])


def _z_of_cells(pairs: Counts, cells: Mask) -> float:
    """Set some cells' later events against their offsets. Cells with unlike offsets vary less than one binomial."""
    seen, expected, total, variance = _later_events(pairs, cells)
    return float(z_of_share(seen, expected, total)) * math.sqrt(expected * (1 - expected / total) / variance)


def _later_events(pairs: Counts, cells: Mask | bool = True) -> tuple[float, float, float, float]:
    """Sum some cells' later events, those expected if nothing changed, all their events, and the variance."""
    assert pairs.offsets is not None
    totals, shares = pairs.trials * cells, pairs.family.inverse_link(pairs.offsets)
    seen = float(np.sum(pairs.positives * cells))
    return seen, float(totals @ shares), float(totals.sum()), float(totals @ (shares * (1 - shares)))


def _stayed_put(term: Conjunction, common: float, change: float) -> bool:
    """Tell whether a single condition's change mostly undoes the common one.

    "Desktop rose, and all fell" fits as well as "mobile fell". The side that moved is the one to name.
    """
    return len(term) == 1 and abs(common + change) < abs(common) / 2


def _one_value(fit: JointFit, term: Conjunction, selected: Term) -> JointFit | None:
    """Put the largest of an attribute's other values in place of one that stayed put, if that fits as well.

    "All but Chrome fell" would also blame the rare browsers, whose few events show nothing of the kind.
    """
    counts, (condition,) = fit.counts, term
    if condition.kind != "equal":
        return None
    at = counts.index(condition.attribute)
    sizes = (counts.margins[at][:, 0] * ~condition.members(counts.attributes[at]))[1:]
    if np.count_nonzero(sizes) < 2 or (other := (_equal(counts.attributes[at], int(sizes.argmax())),)) in fit.terms:
        return None
    without = fit.without(term)
    plainer = without.with_term(other, Covers(counts).cells(other))
    share_lost = (fit.log_likelihood - plainer.log_likelihood) / (fit.log_likelihood - without.log_likelihood)
    return plainer if share_lost * z_of_log_p(selected.log_p) ** 2 < Z_95**2 else None


def _equal(attribute: Attribute, code: int) -> Condition:
    value = attribute.values[code]
    return Condition(attribute.name, "equal", (value if isinstance(value, str) else float(value),))


def _opposite(condition: Condition, counts: Counts) -> Condition | None:
    """Word the other side of a condition, if one condition can."""
    at = counts.index(condition.attribute)
    attribute = counts.attributes[at]
    others = np.flatnonzero(~condition.members(attribute) & (counts.margins[at][:, 0] > 0)) - 1
    if not len(others) or others[0] < 0 or condition.kind == "word":
        return None
    if len(others) == 1:
        return _equal(attribute, int(others[0]))
    if condition.kind == "equal":
        return Condition(attribute.name, "not", condition.values)
    if condition.kind == "interval" and (condition.low is None) != (condition.high is None):
        return Condition(attribute.name, "interval", low=condition.high, high=condition.low)
    return None
