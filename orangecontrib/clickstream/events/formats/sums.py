"""Rows are found here whose figures are the sums of other rows', by a margin that chance would not give."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...counts import Floats

Rows = NDArray[np.bool_]
Groups = NDArray[np.intp]
_LEAST_PRODUCT = 20
"""Sums that multiply to less than this, such as 2 and 3, are met by chance."""
_TELLING_DIGITS = 4
"""One sum with so many digits, closing zeros aside, is no coincidence."""
NEARLY = 0.95


class _Verdict(NamedTuple):
    """It marks the rows that `equal` their group's sums, and those of them for which chance is `ruled_out`."""

    equal: Rows
    ruled_out: Rows


def summing_rows(figures: Floats, candidates: Rows, others: Rows, alike: Groups, labelled: bool, cut: bool) -> Rows:
    """Mark the candidates that sum up the `others`: all of them, those above or below, or those that are `alike`.

    `figures` has a row for each row. Candidates that are `labelled` as totals need less proof. In a table that is
    `cut` out of a longer one, the first and the last subtotal may lack some of their rows.
    """
    found = _compare(figures, candidates, others, np.zeros(len(others), np.intp), labelled).ruled_out
    if candidates.sum() > 1:  # A grand total also covers the real rows that are as blank as it is.
        alone = np.arange(len(others)) == np.where(candidates, figures.sum(axis=1), -np.inf).argmax()
        found |= _compare(figures, alone, (others | candidates) & ~alone, np.zeros_like(alike), labelled).ruled_out
    rest = candidates & ~found
    for groups in _groupings(candidates, alike):
        if (subtotals := summing_groups(figures, rest, others, groups, labelled)).any():
            if cut and subtotals.sum() > 2:
                subtotals[np.flatnonzero(rest)[[0, -1]]] = True
            return found | subtotals
    return found


def summing_groups(figures: Floats, candidates: Rows, others: Rows, groups: Groups, labelled: bool = False) -> Rows:
    """Mark the candidates that sum up the others of their group. Among many, one will by chance, so most must."""
    equal, ruled_out = _compare(figures, candidates, others, groups, labelled)
    return equal & (ruled_out.any() and (labelled or 2 * equal.sum() >= candidates.sum()))


def summing_end(figures: Floats) -> Rows:
    """Mark the first or last row if its figures alone prove it the sum of all others, which are three or more."""
    found = np.zeros(len(figures), bool)
    for end in (0, -1) if len(figures) > 3 else ():
        own = figures[end]
        matched = (2 * own == figures.sum(axis=0)) & ((figures > 0).sum(axis=0) > 3)
        found[end] = matched.sum() >= 2 and _digits(own[matched]).sum() > _TELLING_DIGITS
    return found


def outsize_rows(figures: Floats, candidates: Rows) -> Rows:
    """Mark the candidates that nearly equal all other rows together, or exceed them, in two figures or the only one."""
    others = np.maximum(figures[~candidates], 0)
    sums = others.sum(axis=0)
    is_outsize = (figures >= NEARLY * sums) & (sums > 2 * others.max(axis=0, initial=0))
    return candidates & (is_outsize.sum(axis=1) >= min(2, max(figures.shape[1], 1)))


def _groupings(candidates: Rows, alike: Groups) -> Iterator[Groups]:
    steps = candidates.astype(np.intp)
    passed = np.cumsum(steps)
    yield passed - steps  # Each closes its group.
    yield passed  # Each opens it.
    yield alike


def _compare(figures: Floats, candidates: Rows, others: Rows, groups: Groups, labelled: bool) -> _Verdict:
    """Compare each candidate with the others of its group. Rates and reach do not add up, so not every figure must."""
    equal, ruled_out = np.zeros((2, len(candidates)), bool)
    if not (others.any() and candidates.any()):
        return _Verdict(equal, ruled_out)
    order = np.flatnonzero(others)[np.argsort(groups[others], kind="stable")]
    names, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    rows = np.flatnonzero(candidates & np.isin(groups, names))
    own, parts, place = figures[rows], figures[order], np.searchsorted(names, groups[rows])
    sums, largest = np.add.reduceat(parts, starts)[place], np.maximum.reduceat(parts, starts)[place]
    is_whole = (figures == np.rint(figures)).all(axis=0)
    rounding = np.where(is_whole, 0, np.minimum(0.005 * (sizes[place, None] + 1), 0.005 * np.abs(own)))
    agrees, exceeds = np.abs(own - sums) <= rounding, own > largest
    matched = agrees & (own >= 2)
    if not matched.any():
        return _Verdict(equal, ruled_out)
    matches, misses = matched.sum(axis=1), (is_whole & exceeds & ~agrees & (own >= 2)).sum(axis=1)
    is_sum = (matched & exceeds).any(axis=1) & (matches >= misses)
    several = (matches >= 2) & (np.log(np.where(matched, own, 1)).sum(axis=1) >= np.log(_LEAST_PRODUCT))
    digits = np.zeros(own.shape, np.int64)
    digits[matched] = _digits(own[matched])
    long = (exceeds & (digits >= _TELLING_DIGITS)).any(axis=1)
    only = agrees.all(axis=1) & ((sizes[place] > 2) | (digits.sum(axis=1) > 2)) & (own.max(axis=1) >= _LEAST_PRODUCT)
    is_copy = (sizes[place] == 1) & (agrees | ~is_whole | (own < 2)).all(axis=1) & (matches > 0)
    sums_one_row = is_copy & (len(order) == 1) & (labelled | (digits.sum(axis=1) >= _TELLING_DIGITS))
    ruled_out[rows] = (is_sum & (several | long | only | labelled)) | sums_one_row
    equal[rows] = ruled_out[rows] | is_copy | (is_sum & (misses == 0)) | agrees.all(axis=1)
    return _Verdict(equal, ruled_out)


def _digits(numbers: Floats) -> NDArray[np.int64]:
    """Count the digits of each number's whole part, without the zeros that end it."""
    whole = np.clip(np.abs(numbers), 1, 1e15).astype(np.int64)
    zeros = (whole[..., None] % 10 ** np.arange(1, 16) == 0).sum(axis=-1)
    return np.log10(whole).astype(np.int64) + 1 - zeros
