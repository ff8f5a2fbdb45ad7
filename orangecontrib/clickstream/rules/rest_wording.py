"""Putting what meets no rule in words of its own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..counts import Attribute
from .cell_sets import Bits, Covers
from .conditions import Condition, Conjunction
from .rule import Rule

MOST_CONDITIONS, MOST_LISTED = 3, 4
"""A longer wording would say no more than "everything else" does."""


def rest_conditions(rules: Sequence[Rule], covers: Covers, unmet: Bits, among: Bits | None = None) -> Conjunction:
    """Find a few conditions that select exactly the `unmet` cells, which meet no rule. There may be none.

    If the rules are about men and about people under 40, the rest is women of 40 and over. With `among`, the
    conditions need to do so only among those cells.
    """
    counts, singles = covers.counts, [rule.conditions[0] for rule in rules if len(rule.conditions) == 1]
    names = {condition.attribute for condition in singles}
    if not 0 < len(names) <= MOST_CONDITIONS:
        return ()
    conditions = []
    for at in sorted(map(counts.index, names)):
        attribute, is_left = counts.attributes[at], counts.margins[at].any(axis=1)
        own = [condition for condition in singles if condition.attribute == attribute.name]
        for condition in own:
            is_left &= ~condition.members(attribute)
        if is_left.any():
            conditions += _selecting(attribute, np.flatnonzero(is_left) - 1, own)
    selected = covers.bits(conditions) & (covers.everything if among is None else among)
    return tuple(conditions) if np.array_equal(selected, unmet) else ()


def _selecting(attribute: Attribute, left: NDArray[np.integer], used: Sequence[Condition]) -> list[Condition]:
    """Propose conditions for the codes that are left of an attribute, given those that the rules have on it."""
    name = attribute.name
    if left[0] < 0:
        return [Condition(name, "missing")]
    if attribute.kind == "words":
        return []
    if attribute.kind == "numeric" and any(each.kind == "interval" for each in used):
        bounds = [bound for each in used for bound in (each.low, each.high) if bound is not None]
        low = max((bound for bound in bounds if bound <= attribute.numbers[left].min()), default=None)
        high = min((bound for bound in bounds if bound > attribute.numbers[left].max()), default=None)
        return [Condition(name, "interval", low=low, high=high)]
    values = attribute.numbers.tolist() if attribute.kind == "numeric" else attribute.values
    gone = np.setdiff1d(np.arange(len(values)), left)
    if len(left) <= min(len(gone), MOST_LISTED):
        return [Condition(name, "equal" if len(left) == 1 else "set", tuple(values[code] for code in left))]
    return [Condition(name, "not", (values[gone[0]],))] if len(gone) == 1 else []
