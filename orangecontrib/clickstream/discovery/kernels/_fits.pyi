import numpy as np
from numpy.typing import NDArray

from ...counts import Floats

def split_patterns(
    pattern_of_cell: NDArray[np.int32], patterns: int, is_inside: NDArray[np.uint8], trials: Floats, positives: Floats
) -> tuple[NDArray[np.int32], NDArray[np.int32], Floats, Floats]: ...
def fit_levels(
    levels: NDArray[np.int32],
    trials: Floats,
    start: Floats,
    sizes: Floats,
    seen: Floats,
    trace: float,
    of_odds: bool,
    sweeps: int,
) -> Floats: ...
def level_sums(levels: NDArray[np.int32], weights: Floats, size: int) -> Floats: ...
