"""From a joint fit to what users see: its rules with their real figures, and the rules that fell short."""

import numpy as np
from numpy.typing import NDArray

from ...counts import Floats
from ...rules import Conjunction, Covers, NearMiss, Rule
from ...rules.cell_sets import RuleRows
from ..stats.regression import JointFit
from ..stats.significance import LOG_10
from .admission import Admission, Assessment, Fault, Refusal
from .stepwise import Stepwise

MOST_NEAR_MISSES = 5
"""Of each sort: those that were too weak, those that failed across units, and those that could be chance."""
MOST_WORDINGS = 10
MOST_SHARED = 0.5
"""A near miss that shares more of its trials with an earlier one says the same again."""
NEAR = np.log(0.05)
"""A rule that misses even this uncorrected log p-value is not near."""


def findings(selection: Stepwise) -> tuple[list[Rule], float, list[NearMiss]]:
    """Give a selection's rules, strongest first; the intercept of their fit to the real counts; and those too weak."""
    admission, misses = selection.admission, []
    while True:
        assessments = selection.confirm()
        real = selection.fit.on(admission.task.evidence.real)
        refused = [(each, refusal) for each in assessments if (refusal := refusal_in_real(admission, real, each))]
        if not refused:
            break
        weakest, refusal = min(refused, key=lambda pair: abs(pair[0].effect))
        misses.append(NearMiss(as_rule(admission, real, weakest), refusal.reason))
        selection.fit = selection.fit.without(weakest.conditions)
    rules = [
        as_rule(admission, real, each, selection.lenient.get(each.conditions))._replace(wordings=wordings)
        for each, wordings in zip(assessments, _wordings(selection), strict=True)
    ]
    strongest_first = sorted(rules, key=lambda rule: -round(rule.quality, 6))
    return strongest_first, float(real.effects[0]), misses[::-1][:MOST_NEAR_MISSES]


def refusal_in_real(admission: Admission, real: JointFit, assessment: Assessment) -> Refusal | None:
    """Refuse a tested rule whose real figures, which users see, would belie it or be too slight to matter."""
    if real.effect(assessment.conditions) * assessment.effect <= 0:
        return Refusal(Fault.REVERSED, "it holds for most rows, but a few large ones turn its total round")
    return admission.too_weak(real, assessment.conditions)


def as_rule(admission: Admission, real: JointFit, assessment: Assessment, log_p: float | None = None) -> Rule:
    """Make a rule of an assessed term of a fit to the real counts. `log_p` overrides its corrected p-value."""
    conditions, evidence = assessment.conditions, admission.task.evidence
    cells = admission.covers.cells(conditions)
    raw = assessment.log_p if log_p is None else log_p
    corrected = admission.correction.corrected(np.array(raw + admission.cost(conditions) if log_p is None else raw))
    effect = real.effect(conditions)
    trials, positives, squares = admission.real_covers.sums_of(conditions).tolist()
    return Rule(
        conditions,
        "high" if effect > 0 else "low",
        trials,
        positives,
        squares,
        quality=2 * assessment.gain,
        log10_p_raw=raw / LOG_10,
        log10_p=float(corrected) / LOG_10,
        effect=effect,
        expected=real.rates_with_and_without(conditions)[1],
        interval=evidence.interval(cells, admission.own_units(conditions)),
    )


def _wordings(selection: Stepwise) -> list[tuple[Conjunction, ...]]:
    """List, for each term, the other rules that the searches met which select the same cells and add nothing to it."""
    covers, seen, terms = selection.covers, list(selection.seen), list(selection.fit.terms)
    if not terms:
        return []
    rows, result = covers.rows(seen), []
    for term in terms:
        same = [seen[at] for at in covers.same_cells(rows, covers.bits(term))]
        others = [rule for rule in same if not set(term) <= set(rule) and len(rule) <= len(term)]
        result.append(tuple(others[:MOST_WORDINGS]))
    return result


def near_misses(selection: Stepwise, too_weak: list[NearMiss]) -> list[NearMiss]:
    """Find the most promising rules that the final model refuses, plainest first, and each unlike the others.

    Those that `findings` found `too_weak` come last.
    """
    admission, fit = selection.admission, selection.fit
    tried = [rule for rule in selection.seen if rule in selection.tried]
    pool = [rule for rule in dict.fromkeys([*tried, *selection.latest]) if rule not in fit.terms]
    if not pool:
        return too_weak
    ranked = selection.pool(pool)
    promises, rows = selection.promise(fit, ranked), ranked.rows
    # Among those that would pass but for the units, a single condition such as the weather says most.
    lengths = np.where(promises > 0, [len(rule) for rule in pool], np.inf)
    order = np.lexsort((-promises.round(6), lengths))
    is_new = np.isfinite(promises)
    sizes = ranked.sums[:, 0]
    for listed in too_weak:
        is_new &= ~_repeats(selection.covers, rows, sizes, listed.rule.conditions)
    misses: list[NearMiss] = []
    for _ in range(2 * MOST_NEAR_MISSES):
        if len(misses) == MOST_NEAR_MISSES or not is_new.any():
            break
        rule = pool[order[is_new[order]][0]]
        is_new &= ~_repeats(selection.covers, rows, sizes, rule)
        assessment = admission.assess(fit, rule)
        refusal = admission.refusal(fit, assessment)
        if refusal and refusal.fault in (Fault.CHANCE, Fault.UNITS) and assessment.log_p_alone <= NEAR:
            shown = as_rule(admission, assessment.fit.on(admission.task.evidence.real), assessment)
            misses.append(NearMiss(shown, refusal.reason, refusal.more_data, refusal.fault is Fault.UNITS))
    return misses + too_weak


def _repeats(covers: Covers, rows: RuleRows, sizes: Floats, listed: Conjunction) -> NDArray[np.bool_]:
    """Mark the rules that are mostly the same trials as a listed one, or just all the rest."""
    own = covers.sums_of(listed)[0]
    shared = covers.tally(rows, covers.bits(listed))[:, 0]
    is_rest = (shared == 0) & np.isclose(own + sizes, covers.counts.totals[0])
    return (shared > MOST_SHARED * np.minimum(own, sizes)) | is_rest
