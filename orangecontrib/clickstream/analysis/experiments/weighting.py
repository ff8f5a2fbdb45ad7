"""Weights that make arms alike which were not dealt alike: from propensities, or from what decided the arm."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...base.errors import ClickstreamError, listing
from ...base.text import exact
from ...counts import Counts, Floats, sums_by
from ...counts.binning import even_splits
from .arms import Arms

Levels = NDArray[np.intp]
BINS = 20
"""Five bins of a number remove nine tenths of the bias that it causes (Cochran 1968), and twenty nearly all."""
LEAST_CROSSED = 0.95
"""Attributes are adjusted for in every combination if that keeps this share of the trials; else one by one."""
LEAST_KEPT = 0.1
"""If the arms meet in less of the trials than this, comparing them there would say little of the rest."""
SWEEPS = 30


def by_propensity(arms: Arms, column: str) -> Arms:
    """Weigh each trial by one over its chance of getting its arm (Horvitz and Thompson 1952)."""
    at = arms.counts.index(column)
    attribute, codes = arms.counts.attributes[at], arms.counts.codes[at]
    chances = np.append(attribute.numbers, np.nan)[codes]
    if (is_bad := ~((chances > 0) & (chances <= 1))).any():
        code = codes[is_bad][0]
        value = attribute.values[code]
        found = "a blank" if code < 0 else repr(value) if isinstance(value, str) else exact(value)
        raise ClickstreamError(f"Chances of a variant are over 0 and up to 1, but {column!r} has {found}.")
    return arms.weighted(1 / chances).without([column])


def adjusted(arms: Arms, names: Sequence[str]) -> Arms:
    """Weigh each arm so that it has the whole traffic's mix of these attributes, by raking (Deming and Stephan 1940).

    Trials in whose circumstances some arm was never shown cannot be compared, and are left out.
    """
    trials = arms.counts.trials
    factors = [levels_of(arms.counts, name, BINS) for name in names]
    crossed = np.unique(np.column_stack(factors), axis=0, return_inverse=True)[1].ravel()
    if trials @ _in_all_arms(arms, [crossed]) >= LEAST_CROSSED * trials.sum():
        factors = [crossed]
    is_kept = _in_all_arms(arms, factors)
    if trials @ is_kept < LEAST_KEPT * trials.sum():
        raise ClickstreamError(
            f"The variants were hardly ever shown in the same {listing(names)}, so they cannot be compared there."
        )
    weights = is_kept.astype(float)
    for _ in range(SWEEPS if len(factors) > 1 else 1):
        for levels in factors:
            pairs = levels * len(arms.names) + arms.codes
            has = sums_by(pairs, weights * trials)[pairs]
            weights *= np.divide(sums_by(levels, trials * is_kept)[levels], has, out=np.ones(len(has)), where=has > 0)
    return arms.weighted(weights)


def levels_of(counts: Counts, name: str, bins: int) -> Levels:
    """Give each cell's value of an attribute as a number from 0, which is missing. Numbers are cut into bins."""
    at = counts.index(name)
    codes = counts.codes[at].astype(np.intp)
    if counts.attributes[at].kind != "numeric":
        return codes + 1
    return np.where(codes < 0, 0, 1 + np.searchsorted(even_splits(counts.margins[at][1:, 0], bins), codes, "right"))


def by_level_and_arm(arms: Arms, levels: Levels, amounts: Floats) -> Floats:
    """Sum something of each cell into a table that is shaped (levels, arms)."""
    width = len(arms.names)
    return sums_by(levels * width + arms.codes, amounts, (levels.max() + 1) * width).reshape(-1, width)


def _in_all_arms(arms: Arms, factors: Sequence[Levels]) -> NDArray[np.bool_]:
    """Mark the cells whose every level occurs in each arm, among the marked cells."""
    is_kept = np.ones(len(arms.counts), bool)
    while True:
        before = is_kept.sum()
        for levels in factors:
            is_kept &= by_level_and_arm(arms, levels, arms.counts.trials * is_kept).min(axis=1)[levels] > 0
        if is_kept.sum() == before:
            return is_kept
