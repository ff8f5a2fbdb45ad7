"""Finding attributes that give the target away. This shows only once the outcome has been counted."""

import numpy as np

from .arrays import Floats, sums_by
from .attribute import Attribute
from .table import Counts

FEWEST_TELLING_POSITIVES = 10
"""Fewer positives than this can all land in one value by chance."""
FEWEST_AMOUNTS = 20
"""With so many values, each of which has a positive, a column is an amount that comes with the positives."""
EXCEPTIONS = 0.1
"""This share of rows may break the pattern, as free orders and refunds do."""
SAME_ORDER = 0.99
"""A number whose ranks correlate so with a numeric target's is the target again, as with tax added."""
_MISSING_ROW, _FIRST_VALUE_ROW = 0, 1


def screen_leaks(counts: Counts, keep_all: bool) -> tuple[list[str], list[str]]:
    """Give the names of the attributes to keep, and a note on each one that gives the target away."""
    if counts.target.values:
        return counts.names, []
    keep, notes = [], []
    for at, attribute in enumerate(counts.attributes):
        margin = counts.margins[at] if counts.family.is_binomial else _nonzero_margin(counts, at)
        reason = _blank_without_outcome(attribute, margin) or _reason_for_number(counts, at, margin)
        if reason and not keep_all:
            notes.append(f"Left out {attribute.name!r}: it seems to be a result of the outcome, {reason}.")
            continue
        keep.append(attribute.name)
        if reason or _separates_classes(margin):
            notes.append(f"{attribute.name!r} matches the outcome; leave it out unless it is known beforehand.")
    return keep, notes


def _nonzero_margin(counts: Counts, at: int) -> Floats:
    """Sum an attribute's trials by code, taking those in which a numeric target is not zero for the positives.

    For a ratio the trials are its rows, and the positives are those that have some of its rarer side.
    """
    places = counts.codes[at].astype(np.intp) + 1
    trials, is_nonzero = counts.trials, counts.positives != 0
    if not counts.target.has_own_scale and (rows := counts.input_rows):
        rarer = min(rows.trials, rows.positives, key=np.count_nonzero)
        places, trials, is_nonzero = places[rows.cell], np.ones(len(rarer)), rarer != 0
    size = len(counts.attributes[at].values) + 1
    return np.column_stack([sums_by(places, trials, size), sums_by(places, np.where(is_nonzero, trials, 0), size)])


def _blank_without_outcome(attribute: Attribute, margin: Floats) -> str | None:
    """Give the reason if a column is blank until there is a positive, as a click's time or a sale's value is."""
    if _is_filled_by_positives(margin, _MISSING_ROW):
        return "being filled in only after the outcome"
    starts_at_zero = attribute.kind == "numeric" and 0 in attribute.values[:1] and len(attribute.values) > 2
    if starts_at_zero and _is_filled_by_positives(margin, _FIRST_VALUE_ROW):
        return "being zero unless the outcome happened"
    return None


def _is_filled_by_positives(margin: Floats, blank_row: int) -> bool:
    trials, positives = margin.T
    if not trials[blank_row] or positives[: blank_row + 1].sum() > EXCEPTIONS * positives.sum():
        return False
    expected_in_blank = trials[blank_row] * positives.sum() / trials.sum()
    filled = margin[blank_row + 1 :]
    filled = filled[filled[:, 0] > 0]
    if expected_in_blank < FEWEST_TELLING_POSITIVES or not len(filled):
        return False
    if filled[:, 1].sum() >= (1 - EXCEPTIONS / 10) * filled[:, 0].sum():
        return True
    # Merged rows have a value as soon as one of their trials is a positive.
    return len(filled) >= FEWEST_AMOUNTS and bool(filled[:, 1].all()) and not positives[: blank_row + 1].any()


def _reason_for_number(counts: Counts, at: int, nonzero_margin: Floats) -> str | None:
    """Give the reason if an attribute is a numeric target in another form."""
    attribute = counts.attributes[at]
    if counts.outcomes is None:
        return None
    if len(attribute.values) == 2 and _separates_classes(nonzero_margin):
        return "telling where it is zero"
    known = counts.codes[at] >= 0
    if attribute.kind != "numeric" or len(attribute.values) < FEWEST_AMOUNTS or not known.any():
        return None
    # Codes of numbers rise with the numbers, so they serve as ranks.
    covariance = np.cov(counts.codes[at][known], counts.outcomes[known], aweights=counts.trials[known], ddof=0)
    is_same_order = covariance[0, 1] ** 2 > SAME_ORDER**2 * covariance[0, 0] * covariance[1, 1]
    return "rising and falling with it" if is_same_order else None


def _separates_classes(margin: Floats) -> bool:
    """Tell whether each value has only positives or only negatives, in more trials than chance could sort so."""
    trials, positives = margin.T
    negatives = trials - positives
    if (positives * negatives).any():
        return False
    return bool(min(positives.sum(), negatives.sum()) >= max(FEWEST_TELLING_POSITIVES, np.count_nonzero(trials)))
