"""What `count` gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..counts import Counts
from .shown import Shown

if TYPE_CHECKING:
    from ..present.sections import Answer


@dataclass(frozen=True, eq=False, repr=False)
class Counted(Shown, Counts):
    """These counts are what `count` gives. Every other function takes them in place of the data, and is then quick.

    `to_frame()` gives a row for each combination of attribute values, `notes` says what was left out or assumed, and
    `audit` what became of every line.
    """

    def answer(self) -> Answer:
        from ..present.counts import counts_answer

        return counts_answer(self)
