"""Checks that the arms were dealt as intended: in their sizes, and in every attribute."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base.errors import ClickstreamError, listing
from ...base.text import percent
from ...counts import Counts, Floats, Strata, sums_by
from ...counts.targets import RateTarget
from ...counts.targets.rate import Binomial
from ...discovery.stats.evidence import Cells, Evidence
from ...discovery.stats.significance import log_p_values, z_of_log_p
from ...discovery.stats.units import Spread
from .arms import Arms
from .weighting import by_level_and_arm, levels_of

SPLIT_LEVEL = 0.001
"""Every experiment is checked, and an alarm casts doubt on all of it, so the level is strict."""
COLUMN_LEVEL = 0.01
"""The chance that any column is left out of a sound experiment."""
BINS = 5


class Visitors(NamedTuple):
    """This is what a look at the raw rows tells of the visitors, whom counts keep only in hashed groups."""

    by_arm: dict[str, int]
    total: int
    in_several: int
    """How many were in more than one arm."""
    example: str = ""
    """One of those, unless an address would name them."""

    @property
    def keep_their_arm(self) -> bool:
        """Tell whether arms were dealt by visitor, give or take one in twenty."""
        return self.in_several <= self.total / 20

    def describe(self) -> list[str]:
        if not self.in_several:
            return []
        such_as = f", such as {self.example!r}," if self.example else ""
        return [
            f"{self.in_several:,} of {self.total:,} visitors{such_as} {'was' if self.in_several == 1 else 'were'} in "
            "more than one variant. If each visitor was to keep one variant, the assignment is faulty, and "
            "differences look "
            "smaller than they are."
        ]


def check_split(arms: Arms, intended: Floats, visitors: Visitors | None) -> list[str] | None:
    """Warn if an arm's share is not the intended one: a sample ratio mismatch. Give None if that cannot be told.

    Each share is tested by the binomial likelihood ratio: among visitors if those were counted, else among the trials
    with their design effect. All zeros stand for an even split.
    """
    if intended.any() and not intended.all():
        raise ClickstreamError(f"The split lacks the variant {listing(np.array(arms.names)[intended == 0])}.")
    due = intended / intended.sum() if intended.any() else np.full(len(intended), 1 / len(intended))
    by_visitor = visitors is not None and visitors.keep_their_arm
    if visitors is not None and by_visitor:
        sizes, noun = np.array([visitors.by_arm.get(name, 0) for name in arms.names], float), "visitors"
    elif arms.counts.target.has_own_scale and not arms.counts.sampled:
        sizes, noun = arms.trials, "traffic"
    else:
        return None  # A ratio's denominator is a result, and a sample's trials were not dealt one by one.
    z = np.sqrt(Binomial().deviance(sizes.sum(), sizes, due))
    arm, spread = int(z.argmax()), Spread()
    share = sizes[arm] / sizes.sum()
    if not by_visitor:
        cells = np.ones(len(arms.counts))
        # The split may be wrong on every day, and so days are no units here.
        spread = Evidence.of(replace(_membership(arms, arms.codes == arm), days=None)).spread(cells * share, cells)
    if spread.log_p(float(z[arm])) > math.log(SPLIT_LEVEL / (len(due) if len(due) > 2 else 1)):
        return []
    advice = "" if intended.any() else " If it was meant to be uneven, give the intended split."
    return [
        f"The split is not {'as intended' if intended.any() else 'even'}: variant {arms.names[arm]!r} has "
        f"{percent(share)} of the {noun}, where {percent(due[arm])} is due. Whatever lost or added them "
        f"may bias the result.{advice}"
    ]


def unlike_columns(arms: Arms) -> list[str]:
    """List the attributes of which the arms have different mixes, even with their weights.

    Each value's share in each arm is tested against its share in the others, by Fisher's test on Kish's effective
    trials. The clearest is tested again across units. Bonferroni's correction covers columns, values and arms.
    """
    names = arms.circumstances
    return [name for name in names if _log_p_of_column(arms, name) < math.log(COLUMN_LEVEL / len(names))]


def _log_p_of_column(arms: Arms, name: str) -> float:
    counts, levels = arms.counts, levels_of(arms.counts, name, BINS)
    sizes, squares = _observations(arms)
    table = by_level_and_arm(arms, levels, arms.weights * sizes)
    # A value with heavier weights than its arm's usual ones is known less well than the arm as a whole.
    heavy = by_level_and_arm(arms, levels, arms.weights**2 * squares)
    scale = np.maximum(heavy.sum(axis=0) / np.maximum(table.sum(axis=0), 1e-300), heavy / np.maximum(table, 1e-300))
    rest, rest_heavy = table.sum(axis=1, keepdims=True) - table, heavy.sum(axis=1, keepdims=True) - heavy
    rest_scale = np.maximum(scale, rest_heavy / np.maximum(rest, 1e-9))
    part = np.stack([table.sum(axis=0) / scale, table / scale, np.zeros_like(table)], axis=-1)
    others = np.stack([rest.sum(axis=0) / rest_scale, rest / rest_scale, np.zeros_like(table)], axis=-1)
    log_p = log_p_values(part.reshape(-1, 3), (part + others).reshape(-1, 3), Binomial()).reshape(table.shape)
    tests = _distinct_tests(int(np.count_nonzero(table.any(axis=1)))) * _distinct_tests(len(arms.names))
    level, arm = np.unravel_index(np.nan_to_num(log_p).argmin(), table.shape)
    if not log_p[level, arm] + math.log(tests) < math.log(COLUMN_LEVEL):
        return 0.0
    is_own = arms.codes == arm
    contrast = arms.weights * np.where(is_own, 1 / table[:, arm].sum(), -1 / rest[:, arm].sum())
    shares = np.where(is_own, table[level, arm] / table[:, arm].sum(), rest[level, arm] / rest[:, arm].sum())
    evidence = Evidence.of(_membership(arms, levels == level))
    spread = evidence.spread(np.clip(shares, 0.5 / counts.totals[0], 1 - 0.5 / counts.totals[0]), contrast)
    return spread.log_p(float(z_of_log_p(log_p[level, arm]))) + math.log(tests)


def _observations(arms: Arms) -> tuple[Floats, Floats]:
    """Give how much was dealt to each cell, and the sum of the squares of the pieces that it was dealt in."""
    counts, rows = arms.counts, arms.counts.input_rows
    if rows is not None and not counts.target.has_own_scale:
        pieces = np.bincount(rows.cell, minlength=len(counts)).astype(float)
        return pieces, pieces
    if rows is not None and (counts.sampled or arms.has_twin_rows):
        return counts.trials, sums_by(rows.cell, rows.trials**2, len(counts))
    return counts.trials, counts.trials


def _distinct_tests(values: int) -> int:
    """Count the tests of each value against the rest. Of two values, both tests are the same."""
    return values if values > 2 else 1


def _membership(arms: Arms, cells: Cells) -> Counts:
    """Make counts, without attributes, whose positives are the trials of these cells."""

    def recounted(side: Strata) -> Strata:
        return replace(side, positives=side.trials * cells[side.cell])

    bare = replace(arms.counts.select([]), squares=None, outcomes=None, input_rows=None, sampled=False)
    return replace(bare, target=RateTarget("member"), positives=bare.trials * cells).with_sides(recounted)
