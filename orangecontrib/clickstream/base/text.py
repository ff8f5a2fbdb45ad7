"""How figures are written for people, in every interface."""

import math
import re
import sys
from collections.abc import Callable, Sequence

_NUMBER = re.compile("(?=[0-9])0*([0-9]*)")
_QUOTED_OR_OPTION = re.compile(r"(?<!\w)'[^'\n]*'(?!\w)|`(\w+)`")
STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
"""Control characters, those that end a line or turn the writing's direction, and those that XML cannot hold."""
SMALLEST_PERCENT = 1e-5
"""A smaller share would have too many zeros to count, and is written per million."""
ENDLESS_FACTOR = 1e9
"""Where a ratio's denominator is zero, a fit stops at some vast factor, whose digits mean nothing."""


def percent(share: float, digits: int = 3) -> str:
    """Write a share with enough digits to read a small one: `1.12 %`, `0.0412 %`, `2.3 per million`."""
    if 0 < abs(share) < SMALLEST_PERCENT:
        return f"{significant(1e6 * share, min(digits, 2))} per million"
    return f"{significant(100 * share, digits)} %" if math.isfinite(share) else "–"


def relative(factor: float, as_high: str = "as high") -> str:
    """Say how one figure stands to another, given their quotient: `95 % lower`, `35 % higher`, `3.2 times as high`."""
    if math.isnan(factor):
        return "–"
    if factor >= ENDLESS_FACTOR:
        return "far higher"
    if round(factor, 1) >= 2:
        return f"{significant(factor, 2)} times {as_high}".rstrip()
    change = 100 * abs(factor - 1)
    if change < 0.05:
        return "the same"
    size = f"{change:.1f}" if change < 9.95 or 99.5 <= change < 99.95 else f"{change:.0f}"
    return f"{size} % {'higher' if factor > 1 else 'lower'}"


def significant(value: float, digits: int = 3) -> str:
    """Write a number to a few significant digits, with thousands separated and no exponent."""
    if not math.isfinite(value):
        return "–"
    magnitude = math.floor(math.log10(abs(value))) if value else digits
    return f"{value:,.{min(max(digits - 1 - magnitude, 0), 12)}f}"


def amount(weight: float) -> str:
    """Write a count, which may be fractional."""
    return f"{weight:,.0f}" if weight >= 1000 or float(weight).is_integer() else significant(weight)


def plural(number: float, noun: str) -> str:
    """Write a count with its noun: `1 visit`, `2 visits`."""
    return f"{amount(number)} {noun}{'' if number == 1 else 's'}"


def p_value(log10_p: float) -> str:
    """Write a p-value from its logarithm: `0.012`, or `< 0.001` for any that is smaller."""
    if math.isnan(log10_p):
        return "–"
    return f"{10**log10_p:.2g}" if log10_p >= -3 else "< 0.001"


def p_clause(log10_p: float) -> str:
    """Write a p-value for a sentence: `p = 0.012`, `p < 0.001`."""
    return f"p {'' if log10_p < -3 else '= '}{p_value(log10_p)}"


def capitalised(text: str) -> str:
    """Begin a text with a capital. Unlike `str.capitalize`, leave the rest as it is."""
    return text[:1].upper() + text[1:]


def full_stop(text: str) -> str:
    """End a sentence with one full stop, even if its last word is a name such as `Impr.`."""
    return text.removesuffix(".") + "."


def joined(items: Sequence[str]) -> str:
    """Join items as a sentence does: `a, b and c`."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def printable(text: str) -> str:
    """Spell out the control characters in users' text, so that it cannot steer a terminal or break a picture."""
    return STEERING.sub(lambda found: ascii(found[0])[1:-1], text)


def with_options(message: str, spell: Callable[[str], str]) -> str:
    """Respell the options that a message names between backticks. Text in quotes is the user's own, and stays."""
    return _QUOTED_OR_OPTION.sub(lambda found: spell(found[1]) if found[1] else found[0], message)


def exact(value: float) -> str:
    """Write the shortest text that reads back as this very number: `20`, `2.2e-06`."""
    return repr(float(value) + 0.0).removesuffix(".0")  # Adding 0 turns -0.0 into 0.0.


def natural_order(label: str) -> tuple[str, str]:
    """Give a sort key that puts `2` before `10`. A number sorts before any letter, and then by its length."""
    return _NUMBER.sub(lambda number: f"\0{chr(min(len(number[1]), sys.maxunicode))}{number[1]}", label), label
