"""Spotting columns that would only mislead: ids, and columns that give the target away."""

import re

import numpy as np

from .table import Counts, Floats

FEWEST_ID_VALUES = 20
# Fewer positives than this can all land in one value by chance.
FEWEST_TELLING_POSITIVES = 10
_CODE_NAME = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z]I[dD]$")


def looks_like_id(distinct: float, trials: float) -> bool:
    """Whether a column's values have about one trial each."""
    return distinct >= FEWEST_ID_VALUES and distinct >= 0.9 * trials


def named_like_code(name: str) -> bool:
    """Whether a column's name says that its integers are codes, not amounts: `banner_id`, `zoneId`."""
    return bool(_CODE_NAME.search(name))


def screened(counts: Counts, chosen: bool) -> tuple[list[str], list[str]]:
    """The attributes to keep, and a note on each that is suspect. Those that the user has `chosen` are all kept."""
    keep, notes = [], []
    for attribute, margin in zip(counts.attributes, counts.margins, strict=True):
        reason = _gives_away(margin, attribute.kind == "numeric" and 0 in attribute.values[:1])
        if counts.target.kind == "binary" and reason and not chosen:
            notes.append(f"Left out {attribute.name!r}: it gives the target away, being {reason}.")
            continue
        keep.append(attribute.name)
        if counts.target.kind == "binary" and (reason or _separates(margin)):
            notes.append(f"{attribute.name!r} gives the target away; leave it out unless it is known beforehand.")
    return keep, notes


def _gives_away(margin: Floats, starts_at_zero: bool) -> str | None:
    """Columns such as the time of the click or the money spent exist only once there is a positive."""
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
    trials, positives = margin.T
    if (positives * (trials - positives)).any():
        return False
    fewest = min(positives.sum(), (trials - positives).sum())
    return bool(fewest >= max(FEWEST_TELLING_POSITIVES, np.count_nonzero(trials)))
