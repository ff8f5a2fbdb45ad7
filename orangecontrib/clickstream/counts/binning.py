"""Cutting numbers into bins whose bounds people can read."""

import math

import numpy as np
from numpy.typing import NDArray

from .table import Attribute, Floats

MOST_EXACT_VALUES = 1024
FINE_BINS = 256


def readable_between(below: float, upto: float) -> float:
    """The number with the fewest digits that is above `below` and at most `upto`."""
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
    """Where to split ordered values into at most `bins` runs of like weight: the index that starts each later run.

    A value heavier than a bin gets a run of its own, and the other values share the remaining bins.
    """
    present = np.flatnonzero(weights > 0)
    if len(present) <= bins:
        return present[1:]
    capped = weights[present]
    for _ in range(3 * bins.bit_length()):
        capped = np.minimum(capped, capped.sum() / bins)
    middles = (np.cumsum(capped) - capped / 2) / capped.sum()
    # The nudge keeps a value that sits on a bound from changing sides with the order of summing.
    run = np.floor(middles * bins + 1e-9)
    return present[1:][np.diff(run) > 0]


def fine_edges(values: Floats, weights: Floats) -> Floats:
    """The lower edges of the fine bins for distinct ascending values. The first edge is the least value."""
    splits = even_splits(np.asarray(weights, dtype=float), FINE_BINS)
    # Each cut may move up to halfway into the bins beside it, so every round number nearby becomes an edge; but a
    # value that is a bin by itself stays one.
    sizes = np.diff([0, *splits, len(values)])
    free = np.minimum(sizes[:-1], sizes[1:]) > 1
    windows = zip(splits - 1 - free * ((sizes[:-1] - 1) // 2), splits + free * (sizes[1:] // 2), strict=True)
    cuts = sorted({readable_between(values[below], values[upto]) for below, upto in windows})
    return np.array([values[0], *cuts])


def readable_cuts(attribute: Attribute, weights: Floats, bins: int) -> tuple[NDArray[np.intp], list[float]]:
    """Split a numeric attribute, given the trials of each value: the code that starts each later bin, and its bound."""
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
    """A bound that starts a bin at one of `values[first : last + 1]`, as round as can be and else near `wanted`."""
    # In pre-binned values only an edge selects the same rows in the counts as in the raw data.
    cuts = [float(values[at]) for at in range(first, last + 1)]
    if not pre_binned:
        cuts += [
            readable_between(values[wanted - 1], values[wanted]),
            readable_between(values[first - 1], values[last]),
        ]

    def digits(cut: float) -> float:
        figures = np.format_float_scientific(abs(cut), trim="-").partition("e")[0].replace(".", "")
        return len(figures.rstrip("0")) - 0.5 * figures.endswith("5")

    return min(cuts, key=lambda cut: (digits(cut), abs(cut - values[wanted])))
