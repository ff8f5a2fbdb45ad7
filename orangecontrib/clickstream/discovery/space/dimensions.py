"""The conditions that a search may use on one attribute."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...counts import Attribute, Codes, Floats
from ...counts.binning import even_splits, readable_cuts
from ...counts.coding import recoded
from ...counts.words import common_words
from ...rules.conditions import Condition, Value
from .measures import Scoring
from .splits import cuts_at_jumps, extreme_sets

MOST_UNBINNED = 12
"""A number with more values than a year has months is cut into bins."""
BINS_ALONE, BINS_FOR_INTERVALS = 5, 8
"""Single bins must be large enough to stand alone. Intervals can join finer ones."""
MOST_ORDERED_BOUNDS = 24
MOST_NEGATED = 30
MOST_FOR_ALL_SETS = 5

Ranges = tuple[tuple[int, int], ...]
"""Half-open runs of positions in some order of an attribute's codes."""
Item = tuple[Condition, Ranges]


class Dimension(NamedTuple):
    """A dimension is an attribute as the search sees it: codes that no condition tells apart share a level."""

    attribute: int
    level_of_code: NDArray[np.int32]
    """With missing first."""
    levels: int
    conditions: list[Condition]
    ranges: list[Ranges]
    """The levels that each condition covers."""
    overlap: float
    """How many of the conditions a trial meets, on average."""
    disjoint: bool
    """Whether it meets at most one."""

    def levels_of(self, codes: Codes) -> Codes:
        return recoded(codes, self.level_of_code[1:], self.level_of_code[0], np.int32)

    def members(self, condition: int) -> NDArray[np.bool_]:
        """Mark the levels that meet one of the conditions."""
        levels = np.zeros(self.levels, bool)
        for low, end in self.ranges[condition]:
            levels[low:end] = True
        return levels


def dimension(
    index: int, attribute: Attribute, margin: Floats, kinds: Sequence[str], bins: int | None, scoring: Scoring
) -> Dimension:
    """List an attribute's conditions that have enough trials. `margin` has each code's sums, with missing first.

    The codes are first put in an order in which each condition covers a few runs of *positions*. Missing comes last.
    """
    order = np.arange(len(attribute.values))
    if attribute.kind == "numeric" and _is_binned(attribute, margin[1:, 0], bins):
        items = list(_bins(attribute, margin[1:], kinds, bins, scoring))
    else:
        order, items = _values(attribute, margin[1:], kinds, scoring)
    if "missing" in kinds:
        items.append((Condition(attribute.name, "missing"), ((len(order), len(order) + 1),)))
    trials_before = list(accumulate([*margin[order + 1, 0].tolist(), float(margin[0, 0])], initial=0.0))
    sizes = [sum(trials_before[end] - trials_before[start] for start, end in ranges) for _, ranges in items]
    least = _fewest_trials(scoring)
    kept = [item for item, trials in zip(items, sizes, strict=True) if trials >= least]
    runs = sorted(run for _, ranges in kept for run in ranges)
    # A new level starts wherever some condition's run starts or ends.
    bounds = sorted({0, *(bound for run in runs for bound in run)})
    level_at = {bound: level for level, bound in enumerate(bounds)}
    level_of_position = np.searchsorted(bounds, np.arange(len(order) + 1), "right") - 1
    level_of_code = np.empty(len(order) + 1, np.int32)
    level_of_code[order + 1], level_of_code[0] = level_of_position[:-1], level_of_position[-1]
    return Dimension(
        attribute=index,
        level_of_code=level_of_code,
        levels=int(level_of_position[-1]) + 1,
        conditions=[condition for condition, _ in kept],
        ranges=[tuple((level_at[start], level_at[end]) for start, end in ranges) for _, ranges in kept],
        overlap=sum(trials for trials in sizes if trials >= least) / scoring.trials,
        disjoint=all(end <= start for (_, end), (start, _) in pairwise(runs)),
    )


def word_dimensions(index: int, attribute: Attribute, margin: Floats, scoring: Scoring) -> list[Dimension]:
    """Make a dimension of each common word, with the one condition that a text has it."""
    dimensions = []
    for word in common_words(attribute.words, len(attribute.values)):
        rows = np.array(attribute.words[word]) + 1
        if (trials := float(margin[rows, 0].sum())) >= _fewest_trials(scoring):
            level_of_code = np.ones(len(margin), np.int32)
            level_of_code[rows] = 0
            condition = Condition(attribute.name, "word", (word,))
            dimensions.append(
                Dimension(index, level_of_code, 2, [condition], [((0, 1),)], trials / scoring.trials, True)
            )
    return dimensions


def _fewest_trials(scoring: Scoring) -> float:
    """Give a little under the minimum coverage, which the search applies to its own sums."""
    return scoring.least_trials * (1 - 1e-9)


def _is_binned(attribute: Attribute, trials: Floats, bins: int | None) -> bool:
    return attribute.pre_binned or int(np.count_nonzero(trials)) > (bins or MOST_UNBINNED)


def _bins(
    attribute: Attribute, margin: Floats, kinds: Sequence[str], bins: int | None, scoring: Scoring
) -> Iterator[Item]:
    """List conditions on bins. Single ones stand in for `equal`; intervals may also end where the rate jumps."""
    intervals = "interval" in kinds
    if not intervals and "equal" not in kinds:
        return
    starts, cuts = readable_cuts(attribute, margin[:, 0], bins or (BINS_FOR_INTERVALS if intervals else BINS_ALONE))
    bounds: dict[int, tuple[float | None, float]] = {int(at): (cut, 0.0) for at, cut in zip(starts, cuts, strict=True)}
    if intervals:
        cost = math.log(int(np.count_nonzero(margin[:, 0])) or 1)
        bounds = {at: (cut, cost) for at, cut in cuts_at_jumps(attribute, margin, scoring)} | bounds
    positions = [0, *sorted(bounds), len(margin)]
    bounds |= {0: (None, 0.0), len(margin): (None, 0.0)}
    for start, end in combinations(positions, 2) if intervals else pairwise(positions):
        (low, low_cost), (high, high_cost) = bounds[start], bounds[end]
        if low is not None or high is not None:
            yield Condition(attribute.name, "interval", (), low, high, low_cost + high_cost), ((start, end),)


def _values(
    attribute: Attribute, margin: Floats, kinds: Sequence[str], scoring: Scoring
) -> tuple[NDArray[np.intp], list[Item]]:
    """List the conditions made of single values, and give the order of codes that their ranges refer to."""
    name, trials = attribute.name, margin[:, 0]
    present, frequent = trials.nonzero()[0], trials >= _fewest_trials(scoring)
    has_order = attribute.kind != "nominal" and "interval" in kinds
    has_sets = "set" in kinds and not has_order and len(present) > 2
    sets: list[tuple[Sequence[int], float]] = []
    if has_order:
        order = np.arange(len(trials))
    elif has_sets and len(present) > MOST_FOR_ALL_SETS:
        order, sets = extreme_sets(margin, scoring)
    else:
        order = (~frequent).argsort(kind="stable")
        largest = len(present) - 2 if "not" in kinds else len(present) - 1  # All but one is a negation.
        sizes = range(2, largest + 1) if has_sets else ()
        sets = [(codes, 0.0) for size in sizes for codes in combinations(present.tolist(), size)]
    position = order.argsort().tolist()
    labels: Sequence[Value] = attribute.values if isinstance(attribute.values, tuple) else attribute.values.tolist()

    def values(codes: Sequence[int]) -> tuple[Value, ...]:
        return tuple([labels[code] for code in sorted(codes)])

    items: list[Item] = [
        (Condition(name, "equal", (labels[code],)), ((position[code], position[code] + 1),))
        for code in (frequent.nonzero()[0].tolist() if "equal" in kinds else ())
    ]
    if has_order:
        items += _runs(attribute, present, trials, singles="equal" not in kinds)
    items += [(Condition(name, "set", values(codes), cost=cost), _merged(position, codes)) for codes, cost in sets]
    if "not" in kinds and len(present) > (2 if "equal" in kinds else 1):  # Of two values, not one is the other.
        commonest = np.sort(present[np.argsort(-trials[present], kind="stable")[:MOST_NEGATED]])
        for code in commonest.tolist():
            # Beside intervals, the negation of the first or last value would be a second wording of one.
            if not (has_order and code in (present[0], present[-1])):
                runs = (0, position[code]), (position[code] + 1, len(order))
                items.append((Condition(name, "not", values([code])), tuple(r for r in runs if r[0] < r[1])))
    return order, items


def _runs(attribute: Attribute, present: NDArray[np.intp], trials: Floats, singles: bool) -> Iterator[Item]:
    """List intervals over the values of an ordered attribute, or of a numeric one with few."""
    starts = [int(present[0]), *even_splits(trials, MOST_ORDERED_BOUNDS).tolist()] if len(present) else []
    for start, end in combinations([*starts, len(trials)], 2):
        inside = np.count_nonzero(trials[start:end])
        if inside == len(present) or (inside == 1 and not singles):
            continue
        if attribute.kind == "numeric":
            low = float(attribute.values[start]) if start > starts[0] else None
            high = float(attribute.values[end]) if end < len(trials) else None
            yield Condition(attribute.name, "interval", (), low, high), ((start, end),)
        else:
            yield Condition(attribute.name, "interval", tuple(attribute.values[start:end])), ((start, end),)


def _merged(position: list[int], codes: Sequence[int]) -> Ranges:
    """Join the positions of some codes into runs."""
    runs: list[tuple[int, int]] = []
    for at in sorted(position[code] for code in codes):
        start = runs.pop()[0] if runs and runs[-1][1] == at else at
        runs.append((start, at + 1))
    return tuple(runs)
