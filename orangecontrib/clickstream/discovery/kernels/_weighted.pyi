import numpy as np
from numpy.typing import NDArray

from ...counts import Codes, Floats
from ._collector import Collector

Ids = NDArray[np.int32]

def number_suffixes(levels: Ids, level_count: int, tails: Ids, tail_count: int) -> tuple[Ids, Ids, Ids]: ...
def cells_by_id(ids: Ids, id_count: int) -> Ids: ...

class WeightedSearch:
    def __init__(
        self,
        collector: Collector,
        heads: list[Ids],
        tails: list[Ids | None],
        level_counts: Ids,
        item_starts: Codes,
        range_starts: Ids,
        ranges: Ids,
    ) -> None: ...
    def run(self, cells: Ids, ids: Ids, trials: Floats, positives: Floats, extra: Floats) -> None: ...
