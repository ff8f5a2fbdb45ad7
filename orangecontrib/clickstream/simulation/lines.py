"""The simulated files' lines are put together in Arrow, a column at a time."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def joined(*parts: Any) -> pa.Array:
    """Join texts and columns, row by row."""
    texts = [part if isinstance(part, str | pa.Array) else pa.array(part).cast(pa.string()) for part in parts]
    return pc.binary_join_element_wise(*texts, "")


def bytes_of(lines: pa.Array) -> pa.Buffer:
    """Join the lines without a copy: Arrow keeps an array's texts one after another."""
    _, offsets, text = lines.buffers()
    return text[: np.frombuffer(offsets, np.int32)[len(lines)]]


def private_addresses(visitors: np.ndarray) -> pa.Array:
    """Give each of these numbered visitors an address of their own, in a private network."""
    return joined("10.", visitors >> 16 & 255, ".", visitors >> 8 & 255, ".", visitors & 255)
