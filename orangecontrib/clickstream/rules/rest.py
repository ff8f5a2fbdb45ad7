"""The rest: what meets no rule, counted as a segment of its own."""

from collections.abc import Sequence

from .cell_sets import Bits, Covers
from .conditions import Conjunction
from .metrics import with_metrics
from .rest_wording import rest_conditions
from .rule import Rule

MOST_RULES = 500
"""More rules than this are an unfiltered list, and leave no rest worth the time that it takes to count."""


def rest_of(rules: Sequence[Rule], covers: Covers, value: str | None = None) -> list[Rule]:
    """Count what meets none of the rules, as a rule without conditions. The list is empty if there is no rest.

    Where a few conditions select exactly the same cells, they are its one wording.
    """
    if not 0 < len(rules) <= MOST_RULES:
        return []
    counts, unmet = covers.counts, covers.everything.copy()
    for rule in rules:
        unmet &= ~covers.bits(rule.conditions)
    rest = counted_rule((), unmet, covers)._replace(value=value)
    if not rest.trials:
        return []
    if conditions := rest_conditions(rules, covers, unmet):
        rest = rest._replace(wordings=(conditions,))
    return with_metrics([rest], counts, unmet)


def counted_rule(conditions: Conjunction, cells: Bits, covers: Covers) -> Rule:
    """Make a rule that has the sums of these cells, and is high or low against the overall rate."""
    trials, positives, squares = covers.sums([()], cells)[0].tolist()
    return Rule(conditions, "high" if positives > trials * covers.counts.rate else "low", trials, positives, squares)
