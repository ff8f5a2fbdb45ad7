from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...counts import Floats

class Collector:
    def __init__(
        self,
        scoring: dict[str, Any],
        depth: int,
        required: int,
        item_scores: Floats,
        length_scores: Floats,
        keep: int,
        most_nodes: int,
        shared_floor: Floats,
        crew: object,
    ) -> None: ...
    def __len__(self) -> int: ...

def gather(
    collectors: list[Collector], total: Floats
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.uint8], Floats]: ...
