"""The small files of a series are joined here, end to end, so that they can be read as one.

A file takes part only if it would give the same rows alone. Any other is left out, and adds no lines.
"""

import codecs
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from . import logs, streams, typed
from ._delimited import Delimited
from ._sheet import scan_lines
from .blocks import Block, Reading, split
from .headers import choose_header
from .origins import Origins
from .parts import GAP, TableChoice
from .recognition import NAMED_LIKE_A_TABLE, FileOptions, open_reading, separators_of
from .streams import Chunk
from .totals import files_to_search, without_totals

LARGEST_MEMBER, MOST_BYTES = 4 * 2**20, 128 * 2**20
"""A file that unpacks to more is left out, and so are those that would make the whole larger than this."""
MOST_PARQUET_CELLS = 500_000
"""Parquet's own sizes are those of coded values, so its cells tell better what it unpacks to."""
_KEY = re.compile(rb'"([^"]*)"\s*:')


class Joined(NamedTuple):
    """These are several files as one reading."""

    reading: Reading
    origins: Origins
    starts: list[int]
    """Each file has this checksum of its first bytes, unpacked."""
    count_lines: Callable[[], list[int]]
    """It counts each file's lines of data, which is needed only if some were rejected."""


def joined(names: Sequence[str], contents: Iterable[bytes], options: FileOptions) -> Joined | None:
    """Join logs, JSON Lines, tables or Parquet files. Give None if these files are better read one by one."""
    if names[0].endswith(".parquet"):
        return _joined_parquet(names, contents) if options.format in (None, "parquet") else None
    texts, room = [], MOST_BYTES
    for content in contents:
        texts.append(_plain_text(content, min(room, LARGEST_MEMBER)))
        room -= len(texts[-1])
    starts = list(map(_start, texts))
    are_tables = NAMED_LIKE_A_TABLE.search(names[0]) is not None
    if are_tables:
        texts = _plain_tables(texts, options)
    if not any(texts):
        return None
    reading = open_reading(io.BufferedReader(io.BytesIO(b"".join(texts))), names[0], options)  # type: ignore[type-var]
    if not (are_tables or reading.access_log or (reading.format == "json" and _have_like_keys(texts))):
        return None
    origins = _origins(names, list(map(_lines, texts)))
    return Joined(reading, origins, starts, lambda: list(map(_data_lines, texts)))


def _joined_parquet(names: Sequence[str], contents: Iterable[bytes]) -> Joined | None:
    """Join the Parquet files that have the commonest schema."""
    from pyarrow.parquet import ParquetFile

    tables: list[pa.Table | None] = []
    starts, room = [], MOST_BYTES
    for content in contents:
        starts.append(_start(content))
        file = ParquetFile(pa.BufferReader(content))
        is_small = room > 0 and 0 < file.metadata.num_rows * file.metadata.num_columns <= MOST_PARQUET_CELLS
        tables.append(table := file.read(use_threads=False) if is_small else None)
        room -= 0 if table is None else table.nbytes
    if not (schemas := Counter(table.schema.remove_metadata() for table in tables if table is not None)):
        return None
    usual = max(schemas, key=lambda schema: schemas[schema])
    tables = [table if table is not None and table.schema == usual else None for table in tables]
    whole = pa.concat_tables([table for table in tables if table is not None])
    batches = (whole.slice(start, typed.BATCH_ROWS) for start in range(0, len(whole), typed.BATCH_ROWS))
    rows = [0 if table is None else len(table) for table in tables]
    reading = logs.as_w3c_if_so_named(typed.read_batches("parquet", batches))
    return Joined(reading, _origins(names, rows), starts, lambda: rows)


def _plain_text(content: bytes, most: int) -> bytes:
    """Give a file's whole lines; or nothing if it is too long, or would need more than unpacking."""
    text = streams.unpacked_start(content, most + 1)
    head = text[: streams.HEAD_BYTES]
    if len(text) > most or b"\0" in head or b"\n" not in head:
        return b""
    text = text.removeprefix(codecs.BOM_UTF8)
    return text if text.endswith(b"\n") else text + b"\n"


def _plain_tables(texts: list[bytes], options: FileOptions) -> list[bytes]:
    """Keep the tables that are nothing but the series' usual header over rows of data.

    The splitter skips a header's repeats. Titles, further tables and totals show only in a file by itself.
    """
    first_lines = [text[: text.find(b"\n")] if _is_one_table_in_utf8(text) else b"" for text in texts]
    tally = Counter(filter(None, first_lines))
    if not tally or options.choice != TableChoice():
        return []
    usual = max(tally, key=lambda line: tally[line])
    texts = [text if line == usual else b"" for text, line in zip(texts, first_lines, strict=True)]
    header = choose_header(max(texts, key=len), separators_of(options.format))
    if header is None or (header.line, header.lines) != (1, 1) or len(header.names) < 2:
        return []

    def blocks_of(text: bytes) -> Iterator[Block]:
        sheet = partial(Delimited, len(header.names), header.separator, usual.rstrip(b"\r"))
        return split(sheet, lambda _: header.names, Chunk(text, 1))

    for place in _doubtful(blocks_of(b"".join(texts)), list(map(_lines, texts))):
        alone = [without_totals(block, cut=False) for block in blocks_of(texts[place])]
        if any(block.rejected or block.totals or block.suspects for block in alone):
            texts[place] = b""
    return texts


def _is_one_table_in_utf8(text: bytes) -> bool:
    """Tell whether a table has no gap in it, no quote that is left open, and no encoding to be guessed."""
    is_utf8 = text.isascii() or text.decode(errors="ignore").encode() == text
    return is_utf8 and not GAP.search(text) and text.count(b'"') % 2 == 0


def _doubtful(blocks: Iterable[Block], lines: list[int]) -> list[int]:
    """List the tables, joined in these blocks, that may have totals or do not have a row for each line of data."""
    origins, rows, is_doubtful = _origins([""] * len(lines), lines), np.zeros(len(lines)), np.zeros(len(lines), bool)
    for block in blocks:
        files, _ = origins.locate(block.lines)
        rows += np.bincount(files, minlength=len(lines))
        is_doubtful[files_to_search(block, files)] = True
    return np.flatnonzero(is_doubtful | (rows + 1 < lines)).tolist()


def _have_like_keys(texts: Sequence[bytes]) -> bool:
    """Tell whether files of JSON Lines are plainly one table: each starts with most of the keys that the first does."""
    first, *others = (set(_KEY.findall(text, 0, text.find(b"\n"))) for text in texts if text)
    return all(2 * len(first & keys) > min(len(first), len(keys)) for keys in others if keys and first)


def _origins(names: Sequence[str], lines: list[int]) -> Origins:
    return Origins(names, list(accumulate(lines[:-1], initial=1)))


def _start(content: bytes) -> int:
    return zlib.crc32(content[: streams.HEAD_BYTES])


def _lines(text: bytes) -> int:
    return int(scan_lines(text, len(text))[0]) if text else 0


def _data_lines(text: bytes) -> int:
    """Count the lines that are neither empty nor comments."""
    letters = np.frombuffer(b"\n" + text, np.uint8)
    firsts = letters[1:][letters[:-1] == ord("\n")].tobytes()
    return len(firsts.translate(None, b"#\r\n"))
