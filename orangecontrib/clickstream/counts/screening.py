"""Spotting columns that would only mislead: ids, client addresses, and columns that give the target away."""

import re
from collections.abc import Iterable
from ipaddress import ip_address
from itertools import islice

import numpy as np

from .table import Counts, Floats

FEWEST_ID_VALUES = 20
# Fewer positives than this can all land in one value by chance.
FEWEST_TELLING_POSITIVES = 10
_ADDRESS_NAME = re.compile(r"(?i)((client|remote|user|visitor|c)[-_ ]?)?ip([-_ ]?addr(ess)?)?|remote_addr")
_ADDRESS_MARK = re.compile("[.:]")
_CODE_NAME = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z]I[dD]$")


def looks_like_id(distinct: float, trials: float) -> bool:
    """Whether a column's values have about one trial each."""
    return distinct >= FEWEST_ID_VALUES and distinct >= 0.9 * trials


def named_like_code(name: str) -> bool:
    """Whether a column's name says that its integers are codes, not amounts: `banner_id`, `zoneId`."""
    return bool(_CODE_NAME.search(name))


def holds_addresses(name: str, values: Iterable[object]) -> bool:
    """By its name or its first values. Client addresses reach no rule unless the user chooses them."""
    if _ADDRESS_NAME.fullmatch(name):
        return True
    texts = [value for value in islice(values, 20) if isinstance(value, str)]
    return bool(_ADDRESS_MARK.search("".join(texts))) and 2 * sum(map(_is_address, texts)) > len(texts)


def _is_address(text: str) -> bool:
    if text.count(".") != 3 and text.count(":") < 2:
        return False
    try:
        # Browser versions such as 120.0.0.0 look like addresses, but no client has one that ends in zeros.
        return not ip_address(text).is_unspecified and not text.endswith(".0.0")
    except ValueError:
        return False


def screened(counts: Counts, chosen: bool) -> tuple[list[str], list[str]]:
    """The attributes to keep, and a note on each that is suspect. Those that the user has `chosen` are all kept."""
    if counts.target.kind != "binary":
        return counts.names, []
    keep, notes = [], []
    for attribute, margin in zip(counts.attributes, counts.margins, strict=True):
        reason = _gives_away(margin, attribute.kind == "numeric" and 0 in attribute.values[:1])
        if reason and not chosen:
            notes.append(f"Left out {attribute.name!r}: it gives the target away, being {reason}.")
            continue
        keep.append(attribute.name)
        if reason or _separates(margin):
            notes.append(f"{attribute.name!r} gives the target away; leave it out unless it is known beforehand.")
    return keep, notes


def _gives_away(margin: Floats, starts_at_zero: bool) -> str | None:
    """Columns such as the time of the click or the money spent exist only once there is a positive."""
    if not (starts_at_zero or margin[0, 0]):
        return None
    trials, positives = margin.T
    for blank, word in [(0, "missing"), (1, "zero")][: 1 + starts_at_zero]:
        if not trials[blank] or positives[: blank + 1].any():
            continue
        filled = (trials > 0) & (np.arange(len(trials)) > blank)
        if trials[blank] * positives.sum() / trials.sum() < FEWEST_TELLING_POSITIVES or not filled.any():
            continue
        only_positives = (positives[filled] == trials[filled]).all()
        if (only_positives and blank == 0) or (filled.sum() >= FEWEST_ID_VALUES and positives[filled].all()):
            return f"{word} exactly where there are no positives"
    return None


def _separates(margin: Floats) -> bool:
    for row in range(min(len(margin), 12)):  # Nearly always one of the first values has both outcomes.
        if 0 < margin.item(row, 1) < margin.item(row, 0):
            return False
    trials, positives = margin.T
    if (positives * (trials - positives)).any():
        return False
    fewest = min(positives.sum(), (trials - positives).sum())
    return bool(fewest >= max(FEWEST_TELLING_POSITIVES, np.count_nonzero(trials)))
