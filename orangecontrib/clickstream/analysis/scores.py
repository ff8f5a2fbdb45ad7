"""The figures of Kliger (2012), section 3.3 and Appendix 6, with AUC, log loss and calibration."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..counts import Counts, Family, Floats, sums_by
from ..discovery.stats.units import Contrast, Unit, UnitSums, spread_of_rate

SEGMENT_ROWS = ("low", "high", "default")
"""The rows of the thesis's confusion matrix, and of the `totals` below."""
CALIBRATION_BINS = 10
LEAST_SHARE_OF_A_RATIO = 1e-3
"""No prediction is scored as more than about a thousand times above or below the overall ratio."""


def segment_totals(segment: NDArray[np.int8], trials: Floats, positives: Floats) -> Floats:
    """Sum the trials and positives of each of `SEGMENT_ROWS`. A cell's segment is −1 (low), 0 or 1 (high)."""
    low, default, high = np.column_stack([sums_by(segment + 1, weights, 3) for weights in (trials, positives)])
    return np.array([low, high, default])


def weighted_bias(totals: Floats) -> float:
    """Add the positives that the high segment has over the overall rate to those that the low one lacks."""
    low, high, _ = totals[:, 1] - totals[:, 0] * _ratio(totals[:, 1].sum(), totals[:, 0].sum())
    return float(high - low)


def segment_figures(totals: Floats) -> dict[str, float]:
    """Give the rate and the coverage of each segment, and the weighted bias."""
    all_trials, all_positives = totals.sum(axis=0)
    segments = {name: totals[SEGMENT_ROWS.index(name)] for name in ("high", "low", "default")}
    return {
        "rate": _ratio(all_positives, all_trials),
        **{f"rate_{name}": _ratio(positives, trials) for name, (trials, positives) in segments.items()},
        **{f"coverage_{name}": _ratio(trials, all_trials) for name, (trials, _) in segments.items()},
        "weighted_bias": weighted_bias(totals),
    }


def retrieval_figures(totals: Floats) -> dict[str, float]:
    """Give precision, recall and F: the high segment seeks positives, and the low one negatives.

    The classes are first scaled to one size, so precision is recall / (recall + false alarm rate).
    """
    positives, negatives = totals[:, 1], totals[:, 0] - totals[:, 1]
    figures: dict[str, float] = {}
    for name, sought, others in (("high", positives, negatives), ("low", negatives, positives)):
        row = SEGMENT_ROWS.index(name)
        recall = _ratio(sought[row], sought.sum())
        precision = _ratio(recall, recall + _ratio(others[row], others.sum()))
        figures |= {
            f"precision_{name}": precision,
            f"recall_{name}": recall,
            f"f1_{name}": f_measure(precision, recall, 1),
            f"f05_{name}": f_measure(precision, recall, 0.5),
        }
    return figures


def f_measure(precision: float, recall: float, weight: float) -> float:
    """Give (1 + w) P R / (w P + R). This is the thesis's form, in which the weight is not squared."""
    return 0.0 if recall == 0 else _ratio((1 + weight) * precision * recall, weight * precision + recall)


def ranking(rates: Floats, trials: Floats, positives: Floats) -> Floats:
    """Make rows of (predicted rate, trials, positives), one for each distinct prediction, from the highest down."""
    codes, distinct = pd.factorize(rates, sort=True)
    return np.column_stack([distinct, np.bincount(codes, trials), np.bincount(codes, positives)])[::-1]


def rate_figures(ranked: Floats, test: Counts, overall: float) -> dict[str, float]:
    """Score the predicted rates of a `ranking`: a mean's by RMSE, and others by AUC and log loss.

    AUC is the chance that a positive is ranked above a negative, with ties counting half (Hanley and McNeil 1982).
    A ratio is scored as it is tested: its numerator, over the `overall` ratio, stands for the positives, and its
    denominator for the negatives. The calibration error is the mean gap between a bin's predicted and observed rate.
    """
    rates, trials, positives = ranked.T
    bins = calibration(ranked)
    gaps = np.abs(bins["predicted"] - bins["rate"])
    calibration_error = _ratio(float(np.sum(gaps * bins["trials"])), float(bins["trials"].sum()))
    target, trials, positives = test.target.tested_as(trials, positives, overall)
    family = target.family(trials.sum(), positives.sum(), test.total_squares)
    if not family.is_binomial:
        squared_errors = test.total_squares - 2 * rates @ positives + trials @ rates**2
        return {"calibration_error": calibration_error, "rmse": math.sqrt(max(squared_errors, 0) / trials.sum())}
    _, whole, part = test.target.tested_as(np.ones(len(rates)), rates, overall)
    negatives = np.maximum(trials - positives, 0)
    positives_above = np.cumsum(positives) - positives / 2
    # A rule with no positives says 0; half a positive in the whole is the least that the data could show.
    least = 0.5 / (trials.sum() + 1) if test.target.has_own_scale else LEAST_SHARE_OF_A_RATIO
    log_likelihood = family.log_likelihood(trials, positives, np.clip(part / whole, least, 1 - least)).sum()
    return {
        "auc": _ratio(float(np.sum(negatives * positives_above)), positives.sum() * negatives.sum()),
        "log_loss": float(-log_likelihood / trials.sum()),
        "calibration_error": calibration_error,
    }


def calibration(ranked: Floats) -> dict[str, Floats]:
    """Set predicted against observed rates, in bins of like size. `lowest` is each bin's least prediction."""
    rates, trials, positives = ranked[::-1].T
    if not trials.any():
        return dict.fromkeys(("predicted", "rate", "trials", "positives", "lowest"), np.empty(0))
    # A prediction without trials, such as of a cost with no conversion, joins the bin below it.
    has_trials = trials > 0
    _, first = np.unique(bands_of_like_size(trials[has_trials], CALIBRATION_BINS), return_index=True)
    lowest = rates[has_trials][first]
    bins = bins_of(rates, lowest)
    size, expected, observed = (sums_by(bins, weights) for weights in (trials, trials * rates, positives))
    figures = {"predicted": expected / size, "rate": observed / size, "trials": size, "positives": observed}
    return figures | {"lowest": lowest}


def bins_of(rates: Floats, lowest: Floats) -> NDArray[np.intp]:
    """Find each prediction's bin, given the bins' least predictions."""
    return np.maximum(np.searchsorted(lowest, rates, "right") - 1, 0)


def bands_of_like_size(sizes: Floats, bands: int) -> NDArray[np.intp]:
    """Cut a row of groups into bands. A group is never split: it goes to the band that holds its middle."""
    middles = np.cumsum(sizes) - sizes / 2
    return (middles / sizes.sum() * bands).astype(np.intp)


def widenings(unit: Unit, family: Family, rates: Floats) -> Floats:
    """Give what each bin's trials are divided by, for its interval to hold across a unit whose cells are the bins."""
    side, contrast = unit.side, Contrast.by_cell(np.ones(len(rates)), rates)
    by_bin = [UnitSums.of(side.where(side.cell == at), family, contrast) for at in range(len(rates))]
    return np.array([spread_of_rate(unit, sums).widening for sums in by_bin])


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
