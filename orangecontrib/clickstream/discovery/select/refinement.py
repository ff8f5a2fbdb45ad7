"""A scorecard's last terms. They sharpen attributes that are known to matter, and need only improve predictions."""

import math

from ...counts.binning import readable_cuts
from ...rules import Condition, Conjunction
from ..space.dimensions import MOST_UNBINNED, Dimension
from ..stats.lack_of_fit import LackOfFit
from ..stats.long_tails import FEWEST_VALUES, TIERS, Tail, long_tails
from ..stats.significance import log_p_of_gain, z_of_log_p
from .admission import Assessment
from .stepwise import Stepwise

IMPROVES = math.log(0.16)
"""At this p-value a term gains 1 in log likelihood, and so starts to improve predictions (Akaike 1974)."""
VALUE_PRIOR = 2.0
"""The prior variance of a single value's effect in a long tail. It is tighter than a tested rule's."""
STEP_IMPROVES = math.log(0.05)
"""A step is the best of some dozens, so it must gain about twice as much."""
STEP_PRIOR = 0.25
"""The prior variance of a step's effect. The large ones have been found by then."""
FINE_BINS = 24
ROOM_FOR_TAILS = 6


def add_steps(selection: Stepwise, tested: list[Assessment]) -> None:
    """Add single values and thresholds of the attributes that the `tested` terms do not yet do justice to."""
    if not tested:
        return  # Or noise would get a second chance.
    real: dict[str, float] = {}
    pool: list[Conjunction] = []
    for dimension in selection.task.space.dimensions:
        if steps := [step for step in _steps(selection, dimension) if step not in selection.fit.terms]:
            name = steps[0][0].attribute
            log_p = min(_log_p_of_curve(selection, name, tested), _log_p_of_misfit(selection, dimension, steps))
            if log_p <= selection.admission.correction.critical:
                real[name] = log_p
                pool += steps
    while pool and len(selection.fit.terms) < selection.room - ROOM_FOR_TAILS:
        step = _take_best(selection, pool)
        if not _add_if_better(selection, step, STEP_PRIOR, real[step[0].attribute], STEP_IMPROVES):
            break


def _steps(selection: Stepwise, dimension: Dimension) -> list[Conjunction]:
    """List an attribute's single values and thresholds. Words have none, and long tails are left to `add_tails`."""
    counts = selection.fit.counts
    attribute = counts.attributes[dimension.attribute]
    if attribute.kind == "nominal" and len(attribute.values) >= FEWEST_VALUES:
        return []
    conditions = [each for each in dimension.conditions if each.kind in ("equal", "missing", "interval")]
    # An interval with a lower bound is left out: it is the difference of two thresholds.
    steps = [each for each in conditions if each.low is None]
    if attribute.kind == "numeric" and len(attribute.values) > MOST_UNBINNED:
        _, cuts = readable_cuts(attribute, counts.margins[dimension.attribute][1:, 0], FINE_BINS)
        steps += [Condition(attribute.name, "interval", (), float(cut), None) for cut in cuts]
    return [(condition,) for condition in steps]


def _log_p_of_curve(selection: Stepwise, name: str, tested: list[Assessment]) -> float:
    """Give the corrected log p-value of a number's clearest term: its effect is seldom a single step."""
    counts = selection.fit.counts
    terms = [each for each in tested if any(condition.attribute == name for condition in each.conditions)]
    if counts.attributes[counts.index(name)].kind != "numeric" or not terms:
        return 0.0
    return min(each.log_p + selection.admission.cost(each.conditions) for each in terms)


def _log_p_of_misfit(selection: Stepwise, dimension: Dimension, steps: list[Conjunction]) -> float:
    """Give the corrected log p-value of an attribute's lack of fit. Its best step shows the design effect."""
    fit, admission = selection.fit, selection.admission
    misfit = LackOfFit.of(fit.counts, fit.rates, dimension.levels_of(fit.counts.codes[dimension.attribute]))
    cost = math.log(len(selection.task.space.dimensions) * admission.correction.runs)
    if misfit.log_p() + cost > admission.correction.critical:
        return 0.0
    best = admission.assess(fit, _take_best(selection, list(steps)))
    return misfit.log_p(float(z_of_log_p(best.log_p_alone) / max(z_of_log_p(best.log_p), 1e-9)) ** 2) + cost


def _take_best(selection: Stepwise, pool: list[Conjunction]) -> Conjunction:
    """Take from a pool the rule that promises most, whatever the search would charge for it."""
    selection.report_progress()
    ranked = selection.pool(pool)
    strengths = selection.promise(selection.fit, ranked) + ranked.costs
    return pool.pop(int(strengths.round(6).argmax()))


def add_tails(selection: Stepwise) -> None:
    """For attributes that as a whole still differ from the model, add their clearest values, then tiers of the rest."""
    real = {tail.attribute: log_p for tail, log_p in _real_tails(selection)}
    items = selection.task.space.items
    pool: list[Conjunction] = [(item,) for item in items if item.kind == "equal" and item.attribute in real]
    pool = [rule for rule in pool if rule not in selection.fit.terms]
    while pool and len(selection.fit.terms) < selection.room - TIERS * len(real):
        rule = _take_best(selection, pool)
        if not _add_if_better(selection, rule, VALUE_PRIOR, real[rule[0].attribute]):
            break
    done: set[str] = set()
    while tails := [each for each in _real_tails(selection) if each[0].attribute not in done]:
        tail, log_p = min(tails, key=lambda each: each[1])
        done.add(tail.attribute)
        for tier in tail.tiers:
            # Each value in the tier answers to the prior, which undoes most of the luck of being picked.
            _add_if_better(selection, (tier,), tail.variance / len(tier.values), log_p)


def _real_tails(selection: Stepwise) -> list[tuple[Tail, float]]:
    """List the long tails whose values differ beyond chance, each with its corrected log p-value."""
    correction = selection.admission.correction
    tails = [tail for tail in long_tails(selection.fit.counts, selection.fit.rates) if tail.tiers]
    tested = [(tail, float(log_p_of_gain(tail.gain)) + math.log(len(tails) * correction.runs)) for tail in tails]
    return [(tail, log_p) for tail, log_p in tested if log_p <= correction.critical]


def _add_if_better(
    selection: Stepwise, rule: Conjunction, prior: float, attribute_log_p: float, needed: float = IMPROVES
) -> bool:
    """Add a term if it improves predictions across units. Tell whether it would among independent trials."""
    fit, covers = selection.fit, selection.covers
    is_large_enough = covers.sums([rule])[0, 0] >= selection.scoring.least_trials
    if len(fit.terms) >= selection.room or rule in fit.terms or not is_large_enough:
        return False
    assessment = selection.admission.assess(fit, rule, needed, fit.with_term(rule, covers.cells(rule), prior))
    if assessment.log_p <= needed:
        selection.fit, selection.lenient[rule] = assessment.fit, attribute_log_p
    return assessment.log_p_alone <= needed
