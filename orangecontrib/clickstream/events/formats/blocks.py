"""A block of split lines: coded columns, and what became of the lines that are not in them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...base.errors import ClickstreamError
from ...counts.coding import recoded, without_unused
from . import limits
from ._sheet import SHOWN_REJECTS, PastLimit, Sheet
from ._values import read_times
from .streams import Chunk

SHOWN_CHARACTERS = 200


class Reject(NamedTuple):
    line: int
    reason: str
    text: str


@dataclass(frozen=True, eq=False)
class Coded:
    """A column as its texts and a code per row, so that work on values is done once for each.

    The texts are distinct, unless hardly any of them repeat.
    """

    codes: NDArray[np.int32]
    """-1 is missing."""
    values: pa.StringArray
    literal: bool = False
    """Text that is never a number or a mark for missing."""
    _times: dict[bool, Any] = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def of(texts: pa.Array) -> "Coded":
        coded = texts.dictionary_encode()
        return Coded(coded.indices.fill_null(-1).to_numpy(), coded.dictionary.cast(pa.string()))

    def buffers(self) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        """The values' offsets and bytes."""
        _, offsets, text = self.values.buffers()
        bounds = np.frombuffer(offsets, np.int32)[self.values.offset :][: len(self.values) + 1]
        return bounds, np.frombuffer(text or b"\0", np.uint8)

    def to_arrow(self) -> pa.DictionaryArray:
        return pa.DictionaryArray.from_arrays(self.indices(), self.values, safe=False)

    def indices(self) -> pa.Array:
        return pa.array(self.codes, mask=self.codes < 0 if self.codes.min(initial=0) < 0 else None)

    def texts(self) -> pa.Array:
        return self.values.take(self.indices())

    def per_row(self, per_value: NDArray[Any], missing: Any) -> NDArray[Any]:
        return np.append(per_value, missing).take(self.codes)

    def matching(self, pattern: str) -> NDArray[np.bool_]:
        return pc.match_substring_regex(self.values, pattern).to_numpy(zero_copy_only=False)

    def among(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        wanted = [text.encode() for text in texts]
        found = np.diff(self.buffers()[0]) <= max(map(len, wanted))
        if found.any():
            short = self.values if found.all() else self.values.filter(found)
            found[found] = pc.is_in(short, pa.array(wanted, pa.string())).to_numpy(zero_copy_only=False)
        return found

    def times(self, epochs: bool) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """See `read_times`."""
        if epochs not in self._times:
            self._times[epochs] = read_times(*self.buffers(), epochs)
        return self._times[epochs]

    def without(self, unwanted: NDArray[np.bool_]) -> "Coded":
        """With these values missing."""
        if not unwanted.any():
            return self
        codes = np.where(unwanted, -1, np.cumsum(~unwanted, dtype=np.int32) - 1)
        return replace(self, codes=recoded(self.codes, codes), values=self.values.filter(~unwanted))

    def rewritten(self, chosen: NDArray[np.bool_], rewrite: Callable[[str], str | None]) -> "Coded":
        if not chosen.any():
            return self
        texts = pa.array([rewrite(text) for text in self.values.filter(chosen).to_pylist()], pa.string())
        return self.with_values(pc.replace_with_mask(self.values, chosen, texts))

    def with_values(self, values: pa.Array) -> "Coded":
        """With each value replaced; some may now be alike, or missing."""
        merged = Coded.of(values)
        return replace(self, codes=recoded(self.codes, merged.codes), values=merged.values)

    def rows(self, chosen: NDArray[np.bool_]) -> "Coded":
        codes, occurs = without_unused(self.codes[chosen], len(self.values))
        return replace(self, codes=codes, values=self.values.filter(occurs))


@dataclass(frozen=True, eq=False)
class Block:
    columns: dict[str, Coded]
    lines: NDArray[np.int64]
    """Each row's line in its file."""
    rejected: int = 0
    rejects: list[Reject] = field(default_factory=list)
    """The first few."""
    totals: int = 0
    chunk: Chunk | None = None

    def rows(self, chosen: NDArray[np.bool_]) -> "Block":
        columns = {name: column.rows(chosen) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[chosen])

    def rejecting(self, bad: NDArray[np.bool_], reason: str) -> "Block":
        if not bad.any():
            return self
        numbers = self.lines[bad][:SHOWN_REJECTS].tolist()
        first = self.chunk.line if self.chunk else 0
        texts = self.chunk.data.split(b"\n", numbers[-1] - first + 1) if self.chunk else None
        shown = [Reject(line, reason, _shown(texts[line - first], 0) if texts else "") for line in numbers]
        rejects = sorted([*self.rejects, *shown])[:SHOWN_REJECTS]
        return replace(self.rows(~bad), rejected=self.rejected + int(bad.sum()), rejects=rejects)


Job = Callable[[], Iterable[Block]]


@dataclass(frozen=True)
class Reading:
    """How a file is being read. Its jobs are made in order, and may run side by side."""

    format: str
    jobs: Iterable[Job]
    access_log: bool = False
    decimal: str | None = "."
    """The decimal mark to assume where the numbers do not show it; none if it could well be either."""
    day_first: bool | None = None
    utc: bool = False
    """Whether times that are written without an offset are in UTC."""
    notes: list[str] = field(default_factory=list)


class Unreadable(ClickstreamError):
    """A file that is empty, or in no format that we know. In a folder, it is passed over."""

    empty = False


class Empty(Unreadable):
    empty = True


def split(new_sheet: Callable[[], Sheet], names: Callable[[Any], Sequence[str]], chunk: Chunk) -> Iterator[Block]:
    while chunk.data:
        sheet = new_sheet()
        try:
            sheet.split(chunk.data)
        except PastLimit as limit:
            raise limits.refusal(limit.args[0], chunk.line + limit.args[1]) from None
        columns = [Coded(codes, strings(offsets, text)) for codes, offsets, text in sheet.columns()]
        rejects = [Reject(chunk.line + line, why, _shown(chunk.data, at)) for line, why, at in sheet.rejects()]
        lines = sheet.line_numbers().astype(np.int64) + chunk.line
        yield Block(dict(zip(names(sheet), columns, strict=False)), lines, sheet.rejected, rejects, chunk=chunk)
        chunk = Chunk(chunk.data[sheet.consumed :], chunk.line + sheet.lines_consumed)


def strings(offsets: bytes, text: bytes) -> pa.StringArray:
    """A byte that is not UTF-8 is replaced, and costs nothing more."""
    raw = pa.Array.from_buffers(pa.binary(), len(offsets) // 4 - 1, [None, pa.py_buffer(offsets), pa.py_buffer(text)])
    try:
        return raw.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array([value.decode(errors="replace") for value in raw.to_pylist()], pa.string())


def distinct_names(names: Iterable[str]) -> list[str]:
    """A header's names, with those that are empty or repeated made unique."""
    found: dict[str, None] = {}
    for place, written in enumerate(names, 1):
        name = stem = " ".join(written.replace("\0", "").split()) or f"column {place}"
        copies = 1
        while name in found:
            copies += 1
            name = f"{stem} ({copies})"
        found[name] = None
    return list(found)


def _shown(data: bytes, at: int) -> str:
    return data[at : at + SHOWN_CHARACTERS].split(b"\n")[0].decode(errors="replace").rstrip()
