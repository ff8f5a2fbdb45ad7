"""A subgroup's rate over time, in periods that are long enough to show how it differs."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..counts import Family, Floats, sums_by

LENGTHS = (1, 2, 3, 7, 14, 28, 56, 91, 182, 364)
"""In days. From a week on they are whole weeks, so that every period has the same weekdays."""
FEWEST_PERIODS, MOST_PERIODS = 3, 60
CLEARANCE = 0.6
"""A usual period's interval should reach no further than this share of the way to the overall rate."""
PRECISE = 0.1
"""An interval that reaches no further than this share of the rate is narrow enough, however small the difference."""


def rates_over_time(days: NDArray[np.datetime64], own: Floats, whole: Floats, family: Family) -> pd.DataFrame:
    """Pool the trials and positives by day, of a subgroup and of all the data, into periods.

    Each period in which the subgroup has trials is a row, with its first `day`, its length in `days`, the subgroup's
    rate with its interval, and the `overall` rate.
    """
    occurs = whole[:, 0] > 0
    days, own, whole = days[occurs].astype("datetime64[D]"), own[occurs], whole[occurs]
    first = days.min() if len(days) else np.datetime64(0, "D")
    offsets = (days - first).astype(int)
    span = int(offsets.max(initial=0)) + 1
    length = _period_length(span, own.sum(axis=0), whole.sum(axis=0), family)
    periods = max(round(span / length), 1)
    period = np.minimum(offsets // length, periods - 1)  # A short remainder joins the last period.
    trials, positives, all_trials, all_positives = (sums_by(period, each, periods) for each in (*own.T, *whole.T))
    starts, kept = np.arange(periods) * length, trials > 0
    low, high = family.interval(trials[kept], positives[kept])
    return pd.DataFrame(
        {
            "day": first + starts[kept],
            "days": np.diff(starts, append=span)[kept],
            "trials": trials[kept],
            "positives": positives[kept],
            "rate": positives[kept] / trials[kept],
            "rate_low": low,
            "rate_high": high,
            "overall": all_positives[kept] / all_trials[kept],
        }
    )


def _period_length(span: int, own: Floats, whole: Floats, family: Family) -> int:
    """Choose the shortest period that would show the subgroup's difference, or else the longest that fits."""
    fitting = [length for length in LENGTHS if round(span / length) >= FEWEST_PERIODS] or [1]
    if not own[0]:
        return fitting[0]
    rate, overall = own[1] / own[0], whole[1] / whole[0]
    allowed = max(CLEARANCE * abs(rate - overall), PRECISE * family.typical_size(rate))
    for length in fitting:
        low, high = family.interval(*(own * length / span))
        reach = rate - low if rate > overall else high - rate
        if reach <= allowed and span / length <= MOST_PERIODS:
            return length
    return fitting[-1]
