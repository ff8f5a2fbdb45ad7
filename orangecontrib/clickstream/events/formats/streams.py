"""A file is unpacked, decoded and cut into chunks of whole lines here."""

import codecs
import io
import json
import lzma
import math
import os
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...base.addresses import without_addresses
from ...base.errors import ClickstreamError
from ...base.files import PathLike, protect_input
from . import limits
from ._sheet import scan_lines

CHUNK_BYTES = 16 * 2**20
"""A chunk is one thread's job, and becomes one file in the cache."""
HEAD_BYTES = 2**16
"""So much of a file's start is looked at to recognise it."""
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", **{b"BZh%d1AY" % n: "bz2" for n in range(1, 10)}}
_XZ = b"\xfd7zXZ\0"
DAMAGE = (OSError, EOFError, UnicodeError, pa.ArrowException, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_LINE = re.compile(rb"[^\n]+")
_WIDE_ENCODINGS = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
_NARROW_ENCODINGS = ["utf_8", "cp1252"]
"""The first that fits is taken. Left to guess, a library misreads tables in which only a few words have accents."""
_NOT_ASCII = re.compile(rb"[\x80-\xff]")


@dataclass(frozen=True)
class Chunk:
    data: bytes
    line: int
    """This is the number of its first line."""

    def after(self, offset: int) -> "Chunk":
        return Chunk(self.data[offset:], self.line + self.data.count(b"\n", 0, offset))

    def first_lines(self, count: int) -> list[bytes]:
        """Give at most so many lines from the start, with their line feeds. Unlike `split`, this copies no others."""
        return list(islice(io.BytesIO(self.data), count))

    def sample(self, lines: int) -> "Chunk":
        """Draw about so many lines from all over the chunk, or all that it has if they are short of that."""
        drawn, at = [], 0
        while line := _LINE.search(self.data, at):
            drawn.append(line[0])
            at = self.data.find(b"\n", max(line.end(), line.start() + len(self.data) // lines))
            if at < 0:
                break
        return Chunk(b"\n".join(drawn), 1)

    def without(self, lines: NDArray[np.int64]) -> "Chunk":
        """Empty the lines with these numbers. The others keep theirs."""
        ends = np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n")) + 1
        bounds = np.concatenate([[0], ends, [len(self.data)]])
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(self.data)]
        emptied = np.zeros(len(bounds) - 1, bool)
        emptied[lines - self.line] = True
        texts = pc.if_else(emptied, b"\n", pa.Array.from_buffers(pa.large_binary(), len(emptied), buffers))
        return Chunk(texts.buffers()[2].to_pybytes(), self.line)


@contextmanager
def blaming(path: PathLike) -> Iterator[None]:
    """Start any error from reading a file with the file's name, and take out the addresses that it quotes."""
    try:
        yield
    except ClickstreamError as error:
        error.args = (f"{path}: {without_addresses(str(error))}",)
        raise error from None
    except DAMAGE as error:
        detail = without_addresses(" ".join(str(error).split()))[:120]
        cause = getattr(error, "strerror", None) or f"it is damaged or cut off ({detail})"
        raise ClickstreamError(f"Cannot read {path}: {cause}.") from error


def on_disk(path: PathLike) -> Path:
    """Give the file that holds this one: the archive for `logs.zip/access.log`, and otherwise itself."""
    path = Path(os.path.expanduser(path))
    return path if path.exists() else next((parent for parent in path.parents if parent.is_file()), path)


class Opener(ExitStack):
    """It opens files and members of zip archives. Until it is closed, it reads no archive's directory twice."""

    def __init__(self) -> None:
        super().__init__()
        self._archives: dict[Path, tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]] = {}

    def open(self, path: Path) -> io.BufferedReader:
        protect_input(file := on_disk(path))
        if file == path:
            return io.BufferedReader(io.FileIO(path), HEAD_BYTES)
        try:
            archive, member = self._member(path, file)
            return io.BufferedReader(archive.open(member), HEAD_BYTES)  # type: ignore[arg-type]
        except (KeyError, RuntimeError):
            raise ClickstreamError("It has a password, or is packed in a way that we cannot undo.") from None

    def size(self, path: Path) -> int | None:
        """Give the size of a file or a member, or None for a pipe."""
        if (file := on_disk(path)) != path:
            return self._member(path, file)[1].file_size
        return os.path.getsize(path) if os.path.isfile(path) else None

    def _member(self, path: Path, file: Path) -> tuple[zipfile.ZipFile, zipfile.ZipInfo]:
        if file not in self._archives:
            archive = self.enter_context(zipfile.ZipFile(file))  # It stays open for as long as any member does.
            members = {posixpath.normpath(each.filename.lstrip("/")): each for each in archive.infolist()}
            self._archives[file] = archive, members
        archive, members = self._archives[file]
        return archive, members[posixpath.normpath(path.relative_to(file).as_posix())]


def opened(path: PathLike) -> io.BufferedReader:
    """Open a file, or a member of a zip archive."""
    with Opener() as opener:
        return opener.open(Path(os.path.expanduser(path)))


def decompressed(file: io.BufferedReader) -> io.BufferedReader:
    start = file.peek(8)
    if start.startswith(_XZ):
        return io.BufferedReader(lzma.LZMAFile(file), HEAD_BYTES)  # type: ignore[type-var]
    codec = _codec_of(start)
    return io.BufferedReader(pa.CompressedInputStream(file, codec), HEAD_BYTES) if codec else file


def unpacked_start(raw: bytes, most: int) -> bytes:
    """Give at most so many bytes of a small file, unpacked. Arrow does that without Python, and so side by side."""
    if codec := _codec_of(raw):
        return bytes(pa.CompressedInputStream(pa.BufferReader(raw), codec).read(most))
    return decompressed(io.BufferedReader(io.BytesIO(raw))).read(most) if raw.startswith(_XZ) else raw[:most]  # type: ignore[type-var]


def _codec_of(start: bytes) -> str | None:
    return next((codec for magic, codec in _COMPRESSIONS.items() if start.startswith(magic)), None)


def whole(stream: io.BufferedReader, packed: bool) -> io.BufferedReader:
    """Give Parquet or a workbook, which are read from their end, as a stream that can seek."""
    if not packed and stream.seekable():
        return stream
    data = stream.read(limits.MOST_UNPACKED + 1 if packed else -1)
    if packed and len(data) > limits.MOST_UNPACKED:
        size = f"{limits.MOST_UNPACKED // 2**20} MB"
        raise ClickstreamError(f"It unpacks to more than {size}, the limit for Parquet and workbooks; unpack it first.")
    return io.BufferedReader(io.BytesIO(data))  # type: ignore[type-var]


def encoding_of(head: bytes) -> str:
    """Tell UTF-16 and UTF-32 by a file's first bytes. Anything else can be cut into lines as UTF-8 is."""
    encoding = json.detect_encoding(head)
    return encoding if encoding in _WIDE_ENCODINGS else "utf-8"


def _narrow_encoding(lines: bytes) -> str:
    from charset_normalizer import from_bytes

    fitting = from_bytes(lines, cp_isolation=_NARROW_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    return codecs.lookup(min((each.encoding for each in fitting), key=_NARROW_ENCODINGS.index, default="utf_8")).name


def chunks(stream: io.BufferedReader, encoding: str | None = None) -> Iterator[Chunk]:
    """Cut a stream after line feeds. UTF-16 and a given encoding become UTF-8; other bytes are left as they are."""
    head = stream.peek(HEAD_BYTES)[:HEAD_BYTES]
    encoding = encoding or encoding_of(head)
    pieces = _pieces(stream) if encoding == "utf-8" else _pieces_of_text(stream, encoding)
    ends_lines_with_returns = b"\n" not in head and head.count(b"\r") > 1
    line = 1
    for data in pieces:
        if line == 1:
            data = data.removeprefix(codecs.BOM_UTF8).lstrip(b"\0")  # Rotating a log that is open leaves those.
        if ends_lines_with_returns:
            data = data.replace(b"\r", b"\n")
        lines, too_long = scan_lines(data, limits.LONGEST_LINE)
        if too_long >= 0:
            raise limits.refusal("line", line + too_long)
        yield Chunk(data, line)
        line += lines


def as_utf8(raw: Iterator[Chunk], notes: list[str]) -> Iterator[Chunk]:
    """Decode a table's chunks. Its encoding shows only at the first byte that is not ASCII, however late that comes."""
    encoding = None
    for chunk in raw:
        if chunk.data.isascii():
            yield chunk
            continue
        if encoding is None:
            first = _NOT_ASCII.search(chunk.data).start()  # type: ignore[union-attr]
            lines = chunk.data[max(first - 80, 0) :].split(b"\n")
            encoding = _narrow_encoding(b"\n".join(line for line in lines if not line.isascii()))
            if not encoding.startswith("utf"):
                notes.append("Read as Windows-1252; name the encoding if accents look wrong.")
        try:
            text = chunk.data.decode(encoding)
        except UnicodeDecodeError as error:
            line = chunk.after(error.start).line
            raise ClickstreamError(f"Line {line:,} is not {encoding} text; name the file's encoding.") from None
        yield chunk if encoding == "utf-8" else Chunk(text.encode(), chunk.line)


def _pieces(stream: io.BufferedReader) -> Iterator[bytes]:
    def rest_of_line() -> bytes:
        return stream.readline(limits.LONGEST_LINE + 1)

    while stream.peek(1):
        if isinstance(stream.raw, io.FileIO) and stream.seekable():
            # Looking ahead for the line's end saves copying the whole piece.
            start = stream.tell()
            stream.seek(start + CHUNK_BYTES)
            size = CHUNK_BYTES + len(rest_of_line())
            stream.seek(start)
            data = stream.read(size)
            yield data if data.endswith(b"\n") else data + rest_of_line()
        else:
            yield stream.read(CHUNK_BYTES) + rest_of_line()


def _pieces_of_text(stream: BinaryIO, encoding: str) -> Iterator[bytes]:
    text = io.TextIOWrapper(stream, encoding, newline="")
    try:
        while data := text.read(CHUNK_BYTES):
            yield (data + text.readline(limits.LONGEST_LINE + 1)).encode()
    except UnicodeError:
        raise ClickstreamError(f"It is not {encoding} text; name the file's encoding.") from None
    finally:
        if not text.closed:
            text.detach()  # Or collecting it would close the caller's stream.


def read_text(path: PathLike) -> str:
    """Give a small file's text, unpacked and decoded as a table's would be."""
    with blaming(path), opened(path) as file:
        return b"".join(chunk.data for chunk in as_utf8(chunks(decompressed(file)), [])).decode()
