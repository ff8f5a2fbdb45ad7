"""The test of a subgroup against the rest of a larger group, for arrays of sums."""

import numpy as np

from ..counts import Floats
from .kernels import _tests

LOG_10 = float(np.log(10))


def log_p_values(parts: Floats, wholes: Floats, numeric: bool) -> Floats:
    """Natural logs of two-sided p-values: Fisher's exact test or, for a numeric target, one that survives heavy tails.

    Both are rows of (trials, positives, squares), or one such row.
    """
    both = np.empty((2, np.broadcast(parts, wholes).size // 3, 3))
    both[0], both[1] = parts, wholes
    return _tests.log_p_values(both[0], both[1], numeric)


def pearson(first: Floats, second: Floats, numeric: bool) -> float:
    """The statistic of the thesis's χ² filter."""
    return _tests.pearson_statistic(first, second, numeric)
