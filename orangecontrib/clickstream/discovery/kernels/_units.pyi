import numpy as np
from numpy.typing import NDArray

from ...counts import Floats

def unit_sums(
    cell: NDArray[np.int32],
    group: NDArray[np.int32],
    trials: Floats,
    positives: Floats,
    pattern_of_cell: NDArray[np.int32],
    of_pattern: Floats,
    dispersion: float,
    groups: int,
) -> Floats: ...
def totals(
    shift: Floats, contrast_information: Floats, residual: Floats, information: Floats, single_shifts: Floats
) -> tuple[float, ...]: ...
def sandwich(
    score: Floats,
    shift: Floats,
    contrast_information: Floats,
    information: Floats,
    per_contrast: float,
    per_information: float,
    swing: float,
) -> tuple[float, float]: ...
