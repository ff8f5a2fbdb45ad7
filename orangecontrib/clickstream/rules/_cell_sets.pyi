import numpy as np
from numpy.typing import NDArray

from ..counts import Codes, Floats

Bits = NDArray[np.uint64]
Indices = NDArray[np.int32]

def condition_bits(codes: Codes, members: NDArray[np.uint8], out: Bits) -> None: ...
def tally(bits: Bits, rules: Indices, within: Bits, weights: Floats) -> Floats: ...
def tally_patterns(
    bits: NDArray[np.uint64],
    rules: NDArray[np.int32],
    within: NDArray[np.uint64],
    trials: Floats,
    pattern_of_cell: NDArray[np.int32],
    of_pattern: Floats,
) -> Floats: ...
def count_in_planes(
    bits: NDArray[np.uint64], rules: NDArray[np.int32], within: NDArray[np.uint64], planes: NDArray[np.uint64]
) -> Floats: ...
def tally_groups(
    cover: Bits, cell_starts: NDArray[np.int64], groups: Indices, trials: Floats, positives: Floats, group_count: int
) -> Floats: ...
def narrow_matches(codes: Codes, rules_of_code: Bits, matches: Bits) -> None: ...
def first_matches(matches: Bits, offset: int, first: Indices) -> None: ...
def add_matches(matches: Bits, weights: Floats, totals: Floats) -> None: ...
def look_up(
    first: Indices, signs: NDArray[np.int8], rates: Floats, segment: NDArray[np.int8], rate: Floats
) -> None: ...
