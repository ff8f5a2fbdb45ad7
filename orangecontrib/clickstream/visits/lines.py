"""The lines of a file of paths, sequences or users, and the count of those that are malformed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..base.errors import ClickstreamError
from ..base.progress import Progress
from ..events.formats.streams import HEAD_BYTES, as_utf8, blaming, chunks, decompressed, encoding_of, opened
from .table import Rejected

_MOST_REJECTS = 100


@dataclass
class Lines:
    """The lines that are still in play, trimmed. Each that leaves is counted under its cause."""

    file: str
    texts: pa.Array
    numbers: NDArray[np.int64]
    audit: dict[str, int]
    rejects: list[Rejected] = field(default_factory=list)

    def match(self, pattern: str) -> NDArray[np.bool_]:
        return pc.match_substring_regex(self.texts, pattern).to_numpy(zero_copy_only=False)

    def skip(self, which: NDArray[np.bool_], cause: str = "skipped") -> None:
        self.audit[cause] += int(which.sum())
        self.audit["kept"] -= int(which.sum())
        if which.any():
            self.texts, self.numbers = self.texts.filter(~which), self.numbers[~which]

    def reject(self, which: NDArray[np.bool_], reason: str) -> None:
        for row in np.flatnonzero(which)[:_MOST_REJECTS]:
            self.rejects.append(Rejected(self.file, int(self.numbers[row]), reason, self.texts[row].as_py()[:200]))
        self.rejects = sorted(self.rejects, key=lambda reject: reject.line)[:_MOST_REJECTS]
        self.skip(which, "rejected")

    def require_some(self, what: str) -> None:
        if not len(self.texts):
            first = f"; line {self.rejects[0].line} {self.rejects[0].reason}" if self.rejects else ""
            raise ClickstreamError(f"{self.file} has no {what}{first}.")

    def words(self, separators: str = "") -> pa.ListArray:
        """Each line's words, which are apart by white space or by the other `separators`."""
        texts = self.texts
        for separator in separators:
            texts = pc.replace_substring(texts, separator, " ")
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(texts))


def read_lines(path: Path, progress: Progress) -> Lines:
    """Blank lines are skipped."""
    parts = [pa.array([], pa.large_string())]
    with _unpacked(path) as stream:
        for chunk in as_utf8(chunks(stream), []):
            progress(0)
            text = pa.array([chunk.data.removesuffix(b"\n")], pa.large_string())
            parts.append(pc.ascii_trim_whitespace(pc.split_pattern(text, "\n").flatten()))
    texts = pa.concat_arrays(parts)
    audit = {"lines": len(texts), "kept": len(texts), "skipped": 0, "rejected": 0}
    lines = Lines(path.name, texts, np.arange(1, len(texts) + 1), audit)
    lines.skip(~lines.match(r"[^\s,;]"))
    return lines


def first_lines(path: Path) -> list[str]:
    """The first lines that are not blank, as far as they can be read as text."""
    with _unpacked(path) as stream:
        head = stream.read(HEAD_BYTES)
    lines = head.decode(encoding_of(head[:4096]), "replace").splitlines()
    return [line.strip() for line in lines[: -1 if len(head) == HEAD_BYTES else None] if line.strip()][:200]


@contextmanager
def _unpacked(path: Path) -> Iterator[BufferedReader]:
    with blaming(path), opened(path) as file:
        yield decompressed(file)
