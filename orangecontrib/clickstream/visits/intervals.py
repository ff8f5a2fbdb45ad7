"""Cutting a numeric column into intervals of equal frequency."""

import math

import numpy as np
from numpy.typing import NDArray


def proportional_cuts(values: NDArray[np.float64], weights: NDArray[np.float64] | None = None) -> list[float]:
    """Proportional k-interval discretisation (Yang and Webb): n known values give √n intervals of √n each."""
    known = ~np.isnan(values)
    return equal_frequency_cuts(
        values, math.isqrt(round(known.sum() if weights is None else weights[known].sum())), weights
    )


def equal_frequency_cuts(
    values: NDArray[np.float64], intervals: int, weights: NDArray[np.float64] | None = None
) -> list[float]:
    """Points halfway between neighbouring values. Equal values stay together, so there may be fewer intervals."""
    known = np.isfinite(values)
    distinct, index = np.unique(values[known], return_inverse=True)
    if len(distinct) < 2 or intervals < 2:
        return []
    below = np.bincount(index, None if weights is None else weights[known]).cumsum()
    wanted = below[-1] * np.arange(1, intervals) / intervals
    # Each cut goes to the nearest gap between two distinct values.
    gaps = np.unique(np.searchsorted((below[:-2] + below[1:-1]) / 2, wanted))
    return (distinct[gaps] / 2 + distinct[gaps + 1] / 2).tolist()
