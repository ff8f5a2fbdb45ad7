"""Rules overlap, so together they cut the data into segments: one for each combination of rules that occurs."""

from collections.abc import Sequence
from typing import NamedTuple

from ..counts import Counts
from .cell_sets import Bits, Covers
from .conditions import Conjunction
from .rest import counted_rule
from .rest_wording import rest_conditions
from .rule import Rule

MOST_RULES, MOST_SEGMENTS = 30, 200
"""Beyond these, the segments are too many to read."""


class Segment(NamedTuple):
    """A segment holds the rows that meet some of the rules and none of the others."""

    counted: Rule
    """Its sums, with the conditions that its rows meet."""
    without: tuple[Conjunction, ...] = ()
    """Rows that meet any of these are not in it, although they meet its conditions."""


def segments_of(rules: Sequence[Rule], counts: Counts) -> list[Segment]:
    """Count each combination of rules that occurs. The list is empty if there are too many."""
    if not 0 < len(rules) <= MOST_RULES:
        return []
    covers = Covers(counts)
    parts: list[tuple[list[Rule], Bits]] = [([], covers.everything)]
    for rule in rules:
        bits = covers.bits(rule.conditions)
        halves = (half for met, cells in parts for half in (([*met, rule], cells & bits), (met, cells & ~bits)))
        parts = [(met, cells) for met, cells in halves if cells.any()]
        if len(parts) > MOST_SEGMENTS:
            return []
    segments = (_segment(rules, met, cells, covers) for met, cells in parts)
    return [each for each in segments if each.counted.trials or each.counted.positives]


def _segment(rules: Sequence[Rule], met: Sequence[Rule], cells: Bits, covers: Covers) -> Segment:
    conditions = tuple(dict.fromkeys(condition for rule in met for condition in rule.conditions))
    around = covers.bits(conditions)
    unmet = [rule for rule in rules if rule not in met and (covers.bits(rule.conditions) & around).any()]
    if others := rest_conditions(unmet, covers, cells, around):
        conditions, unmet = (*conditions, *others), []
    without = (tuple(each for each in rule.conditions if each not in conditions) for rule in unmet)
    return Segment(counted_rule(conditions, cells, covers), tuple(dict.fromkeys(without)))
