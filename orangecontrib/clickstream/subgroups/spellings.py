"""Codes and flags are spelt differently by different readers: 7 or 7.0, TRUE or True or 1. Models accept them all."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ..counts import Counts
from .conditions import Condition

INTEGER, BOOLEAN = "integer", "boolean"
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
_FIRST_LETTERS = frozenset("-0123456789TtFf")
_FLAGS = {"true": ("true", "True", "TRUE", "1"), "false": ("false", "False", "FALSE", "0")}


def spellings_of(counts: Counts) -> dict[str, str]:
    """The attributes whose labels are all plain integers, or all flags, so that no other spelling is another value."""
    found = {}
    for attribute in counts.attributes:
        labels = attribute.values if isinstance(attribute.values, tuple) else ()
        if not labels or labels[0][:1] not in _FIRST_LETTERS:
            continue
        if all(_PLAIN_INTEGER.fullmatch(label) for label in labels):
            found[attribute.name] = INTEGER
        elif len(labels) == len({label.lower() for label in labels[:3]} & set(_FLAGS)):
            found[attribute.name] = BOOLEAN
    return found


def in_any_spelling(condition: Condition, spellings: Mapping[str, str]) -> Condition:
    """The condition with the other spellings of its values listed too."""
    spelling = spellings.get(condition.attribute)
    if spelling is None:
        return condition
    others = (
        other
        for value in condition.values
        for other in (value, *((f"{value}.0",) if spelling == INTEGER else _FLAGS.get(str(value).lower(), ())))
    )
    return replace(condition, values=tuple(dict.fromkeys(others)))
