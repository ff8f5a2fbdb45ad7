"""A block holds split lines as coded columns, and says what became of the lines that are not in them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...base.addresses import line_without_addresses
from ...base.errors import ClickstreamError, NoTrials
from ..coded import Coded
from . import limits
from ._sheet import SHOWN_REJECTS, PastLimit, Sheet
from .streams import Chunk

SHOWN_CHARACTERS = 200
_LINE = re.compile(rb"[^\n]*")


class Reject(NamedTuple):
    """A rejected line is shown to the user with its number and the reason."""

    line: int
    reason: str
    text: str


@dataclass(frozen=True, eq=False)
class Block:
    columns: dict[str, Coded]
    lines: NDArray[np.int64]
    """It holds each row's line in its file."""
    rejected: int = 0
    rejects: list[Reject] = field(default_factory=list)
    """These are the first few of the rejected lines."""
    totals: int = 0
    """So many rows of totals were dropped."""
    chunk: Chunk | None = None
    suspects: list[int] = field(default_factory=list)
    """The rows on these lines may be totals of the whole file."""
    unsplit: Sequence[bytes] = ()
    """These are the first few lines that could not be split, as they stand."""

    def rows(self, chosen: NDArray[np.bool_]) -> "Block":
        """Keep the rows that are marked as `chosen`."""
        numbers = np.flatnonzero(chosen)
        columns = {name: column.at(numbers).trimmed() for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[chosen])

    def rejecting(self, bad: NDArray[np.bool_], reason: str) -> "Block":
        """Reject the rows that are marked as `bad`."""
        if not bad.any():
            return self
        numbers = self.lines[bad][:SHOWN_REJECTS].tolist()
        shown = [Reject(line, reason, text) for line, text in zip(numbers, self._texts_of(numbers), strict=True)]
        rejects = sorted([*self.rejects, *shown])[:SHOWN_REJECTS]
        return replace(self.rows(~bad), rejected=self.rejected + int(bad.sum()), rejects=rejects)

    def _texts_of(self, lines: list[int]) -> list[str]:
        if self.chunk is None:
            return [""] * len(lines)
        texts = self.chunk.data.split(b"\n", lines[-1] - self.chunk.line + 1)
        return [_shown(texts[line - self.chunk.line]) for line in lines]


Job = Callable[[], Iterable[Block]]
"""A job splits one chunk."""


@dataclass(frozen=True)
class Reading:
    """A reading is a file's format, and the jobs that will split it once `store.store` runs them.

    The jobs are made in order, and may run side by side.
    """

    format: str
    jobs: Iterable[Job]
    access_log: bool = False
    decimal: str | None = "."
    """This decimal mark is assumed where the numbers do not show it. It is None if it could well be either."""
    day_first: bool | None = None
    utc: bool = False
    """It is set if times that are written without an offset are in UTC."""
    notes: list[str] = field(default_factory=list)
    start: int = 0
    """It is the checksum of the file's first bytes, unpacked."""


class Unreadable(ClickstreamError):
    """A file is empty, or in no format that we know. In a folder, it is passed over."""


class Empty(Unreadable, NoTrials):
    """A file has no rows. It is passed over even if the user named it, as a log that was just rotated may be."""


def split(new_sheet: Callable[[], Sheet], names: Callable[[Any], Sequence[str]], chunk: Chunk) -> Iterator[Block]:
    """Split a chunk into blocks, with a new sheet for each. `names` gives a filled sheet's column names.

    A `Sheet` is no part of a workbook, but one of the Cython splitters, such as `LogLines`, with the columns it fills.
    """
    while chunk.data:
        sheet = new_sheet()
        try:
            sheet.split(chunk.data)
        except PastLimit as limit:
            raise limits.refusal(limit.args[0], chunk.line + limit.args[1]) from None
        columns = [Coded(codes, strings(offsets, text)) for codes, offsets, text in sheet.columns()]
        unsplit = [_LINE.match(chunk.data, at)[0] for _, _, at in sheet.rejects()]  # type: ignore[index]
        rejects = [
            Reject(chunk.line + line, why, _shown(text))
            for (line, why, _), text in zip(sheet.rejects(), unsplit, strict=True)
        ]
        lines = sheet.line_numbers().astype(np.int64) + chunk.line
        named = dict(zip(names(sheet), columns, strict=False))
        yield Block(named, lines, sheet.rejected, rejects, chunk=chunk, unsplit=unsplit)
        chunk = Chunk(chunk.data[sheet.consumed :], chunk.line + sheet.lines_consumed)


def strings(offsets: bytes, text: bytes) -> pa.StringArray:
    """Wrap a sheet's values as an Arrow array. A byte that is not UTF-8 is replaced, and its line is kept."""
    raw = pa.Array.from_buffers(pa.binary(), len(offsets) // 4 - 1, [None, pa.py_buffer(offsets), pa.py_buffer(text)])
    try:
        return raw.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array([value.decode(errors="replace") for value in raw.to_pylist()], pa.string())


def distinct_names(names: Iterable[str]) -> list[str]:
    """Give a header's names, with those that are empty or repeated made unique."""
    found: dict[str, None] = {}
    for place, written in enumerate(names, 1):
        name = stem = " ".join(written.replace("\0", "").split()) or f"column {place}"
        copies = 1
        while name in found:
            copies += 1
            name = f"{stem} ({copies})"
        found[name] = None
    return list(found)


def _shown(text: bytes) -> str:
    line = text[: 2 * SHOWN_CHARACTERS].decode(errors="replace").rstrip()
    return line_without_addresses(line)[:SHOWN_CHARACTERS]
