"""The test of a subgroup against the rest of a larger group, for arrays of sums."""

import numpy as np

from ..counts import Floats
from .kernels import _tests

LOG_10 = float(np.log(10))


def log_p_values(parts: Floats, wholes: Floats, numeric: bool) -> Floats:
    """Natural logs of two-sided p-values: Fisher's exact test or, for a numeric target, one that survives heavy tails.

    Both are rows of (trials, positives, squares), or one such row.
    """
    parts, wholes = np.broadcast_arrays(np.atleast_2d(parts), np.atleast_2d(wholes))
    return _tests.log_p_values(
        np.array(parts, dtype=float, order="C"), np.array(wholes, dtype=float, order="C"), numeric
    )


def pearson(first: Floats, second: Floats, numeric: bool) -> float:
    """The statistic of the thesis's χ² filter."""
    return _tests.pearson_statistic(first, second, numeric)
