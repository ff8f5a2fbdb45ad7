"""Putting what meets no rule in words of its own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..counts import Attribute
from ..rules import Condition, Conjunction, Covers, Rule

MOST_CONDITIONS, MOST_LISTED = 3, 4
"""A longer wording would say no more than "everything else" does."""


def rest_conditions(rules: Sequence[Rule], covers: Covers) -> Conjunction:
    """Find a few conditions that select exactly the cells which meet no rule. There may be none.

    If the rules are about men and about people under 40, the rest is women of 40 and over.
    """
    counts, rest = covers.counts, np.ones(len(covers.counts), bool)
    for rule in rules:
        rest &= ~covers.cells(rule.conditions)
    used = [condition for rule in rules for condition in rule.conditions]
    conditions = []
    for attribute, codes in zip(counts.attributes, counts.codes, strict=True):
        own = [condition for condition in used if condition.attribute == attribute.name]
        left = np.unique(codes[rest]) if own else np.empty(0, int)
        if len(left) and len(left) < len(np.unique(codes)):
            conditions += _selecting(attribute, left, own)
    is_exact = 0 < len(conditions) <= MOST_CONDITIONS and np.array_equal(covers.cells(conditions), rest)
    return tuple(conditions) if is_exact else ()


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
