"""Cutting numbers into bins whose bounds people can read."""

import math
import sys

import numpy as np
from numpy.typing import NDArray

from .arrays import Codes, Floats
from .attribute import Attribute
from .coding import code_type, recoded
from .profile import ColumnProfile

MOST_EXACT_VALUES = 1024
"""A column with more distinct numbers than this is merged into fine bins, so that its rows can merge too."""
FINE_BINS = 256


def fine_bins(column: ColumnProfile) -> Floats | None:
    """Choose the lower edges of a numeric column's fine bins, or none if it can keep its exact values."""
    numbers = column.values
    if len(numbers) > MOST_EXACT_VALUES:
        return _fine_edges(_with_finite_ends(numbers), column.value_trials)
    return None if np.isfinite(numbers).all() else _with_finite_ends(numbers)


def code_numbers(column: ColumnProfile, edges: Floats | None) -> tuple[Attribute, Codes]:
    """Code a numeric column by its exact values or, given `edges`, by the fine bins that start at them."""
    if edges is None:
        return Attribute(column.name, "numeric", column.values), column.codes
    bins = np.maximum(np.searchsorted(edges, column.values, "right") - 1, 0)
    codes = recoded(column.codes, bins, dtype=code_type(len(edges)))
    return Attribute(column.name, "numeric", edges, pre_binned=True), codes


def _with_finite_ends(numbers: Floats) -> Floats:
    """Replace infinity, which no rule can name, by the first power of ten beyond the other numbers."""
    largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=1)
    beyond = 10.0 ** min(math.floor(math.log10(largest)) + 1, sys.float_info.max_10_exp)
    return np.nan_to_num(numbers, posinf=beyond, neginf=-beyond)


def readable_between(below: float, upto: float) -> float:
    """Find the number with the fewest digits that is above `below` and at most `upto`."""
    below, upto = float(below), float(upto)
    if below < 0 <= upto:
        return 0.0
    if math.isinf(below) or math.isinf(upto):
        return min(upto, np.finfo(float).max.item())
    coarsest = -math.floor(math.log10(max(abs(below), abs(upto))))
    for digits in range(coarsest, coarsest + 17):
        nearest = round(below / 2 + upto / 2, digits)
        for candidate in (nearest, round(upto, digits)):
            if below < candidate <= upto:
                return candidate
    return upto


def even_splits(weights: Floats, bins: int) -> NDArray[np.intp]:
    """Split ordered values into at most `bins` runs of like weight, and give the index that starts each later run.

    A value heavier than a bin gets a run of its own, and the other values share the remaining bins.
    """
    present = np.flatnonzero(weights > 0)
    if len(present) <= bins:
        return present[1:]
    capped = weights[present]
    # Capping the heavy values lowers a bin's share, and so the cap. A few rounds for each halving settle it.
    for _ in range(3 * bins.bit_length()):
        if capped.max() <= (cap := capped.sum() / bins):
            break
        capped = np.minimum(capped, cap)
    middles = (np.cumsum(capped) - capped / 2) / capped.sum()
    # The nudge keeps a value that sits on a bound from changing sides with the order of summing.
    run = np.floor(middles * bins + 1e-9)
    return present[1:][np.diff(run) > 0]


def _fine_edges(values: Floats, weights: Floats) -> Floats:
    """Choose round lower edges for fine bins of like weight. The first edge is the least of the ascending values."""
    splits = even_splits(weights, FINE_BINS)
    sizes = np.diff([0, *splits, len(values)])
    cuts = set()
    for split, size_below, size_above in zip(splits, sizes[:-1], sizes[1:], strict=True):
        below, upto = split - 1, split
        # A cut may move halfway into the bins beside it, to find a rounder number. A bin of one value stays as it is.
        if size_below > 1 and size_above > 1:
            below, upto = below - (size_below - 1) // 2, upto + size_above // 2
        cuts.add(readable_between(values[below], values[upto]))
    return np.array([values[0], *sorted(cuts)])


def readable_cuts(attribute: Attribute, weights: Floats, bins: int) -> tuple[NDArray[np.intp], list[float]]:
    """Cut a numeric attribute into bins, given the trials of each value.

    Give the code that starts each later bin, and its bound. A bound may shift by a quarter of a bin to be rounder.
    """
    present = np.flatnonzero(weights > 0)
    values = np.asarray(attribute.values)[present]
    weights = weights[present]
    splits = even_splits(weights, bins)
    before = np.concatenate([[0], np.cumsum(weights)])
    sizes = np.diff(before[np.concatenate([[0], splits, [len(values)]])])
    cuts = []
    for split, slack in zip(splits, np.minimum(sizes[:-1], sizes[1:]) / 4, strict=True):
        first = min(int(np.searchsorted(before, before[split] - slack)), split)
        last = max(int(np.searchsorted(before, before[split] + slack, "right")) - 1, split)
        cuts.append(roundest_cut(values, first, split, last, attribute.pre_binned))
    return np.searchsorted(np.asarray(attribute.values), cuts), cuts


def roundest_cut(values: Floats, first: int, wanted: int, last: int, pre_binned: bool) -> float:
    """Find the roundest bound that starts a bin at one of `values[first : last + 1]`; of equals, that by `wanted`."""
    # In pre-binned values only an edge selects the same rows in the counts as in the raw data.
    cuts = [float(values[at]) for at in range(first, last + 1)]
    if not pre_binned:
        cuts += [
            readable_between(values[wanted - 1], values[wanted]),
            readable_between(values[first - 1], values[last]),
        ]

    def digits(cut: float) -> float:
        figures = np.format_float_scientific(abs(cut), trim="-").partition("e")[0].replace(".", "")
        count = len(figures.rstrip("0"))
        return count - 0.5 if figures.endswith("5") else count  # 25 is rounder than 24.

    return min(cuts, key=lambda cut: (digits(cut), abs(cut - values[wanted])))
