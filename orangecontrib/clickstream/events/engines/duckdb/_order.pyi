import numpy as np
from numpy.typing import NDArray

def sorted_rows(
    groups: NDArray[np.int32], count: int, keys: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]: ...
def running_totals(
    order: NDArray[np.int32], ends: NDArray[np.int32], is_tied: NDArray[np.bool_], amounts: NDArray[np.int64]
) -> NDArray[np.int64]: ...
