"""Lines that are read as one stream may come from several files. Their origins say which, and where."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Origins(NamedTuple):
    """These files were joined end to end, and each starts at one of the stream's `first_lines`."""

    names: Sequence[str]
    first_lines: Sequence[int] = (1,)

    def locate(self, lines: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Give the file of each of the stream's lines, as its place among the names, and its line there."""
        if len(self.names) == 1:
            return np.zeros(len(lines), np.int64), lines
        places = np.searchsorted(self.first_lines, lines, side="right") - 1
        return places, lines - np.take(self.first_lines, places) + 1

    def describe(self, line: int) -> str:
        (place,), (own_line,) = self.locate(np.array([line]))
        return f"{self.names[place]}, line {own_line:,}"
