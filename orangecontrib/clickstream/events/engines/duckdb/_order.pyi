import numpy as np
from numpy.typing import NDArray

def sorted_rows(
    groups: NDArray[np.int32], count: int, keys: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
