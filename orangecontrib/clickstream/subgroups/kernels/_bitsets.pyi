import numpy as np
from numpy.typing import NDArray

from ...counts import Codes
from ._collector import Collector

def set_level_bits(
    codes: Codes, level_of_code: NDArray[np.int32], cells: NDArray[np.int32], first_word: int, bits: NDArray[np.uint64]
) -> None: ...

class BitsetSearch:
    def __init__(
        self,
        collector: Collector,
        bits: NDArray[np.uint64],
        rare_words: int,
        positives_are_rare: bool,
        dimension_of: NDArray[np.int32],
        instruction_set: str,
    ) -> None: ...
    def run(self, rare: float, common: float) -> None: ...
