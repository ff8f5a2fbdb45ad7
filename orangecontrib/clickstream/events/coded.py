"""A coded column lists its values once and holds a small code for each row, so that work is done once per value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..counts import MISSING, Codes
from ..counts.coding import close_integers, code_type, recoded, without_unused
from ._moves import gather, marked_rows
from .formats._sheet import coded_texts

_GLANCE_ROWS = 10_000
_MOST_RUNS = 0.75
"""With more runs to a row than this, codes save less work than they make."""


@dataclass(frozen=True, eq=False)
class Coded:
    """Row `i` of the column holds `values[codes[i]]`, or nothing if its code is `MISSING`.

    The parsers fill such columns, DuckDB's tally counts them, and a query's text reaches pandas through them. A value
    may be listed twice where hardly any repeat, as with times and ids; `distinct` mends that.
    """

    codes: Codes
    values: pa.Array
    literal: bool = False
    """Literal text is never read as a number, or as a mark for a missing value."""
    derived: dict[Any, Coded] = field(default_factory=dict, repr=False)
    """What has been worked out for each of these values can be kept here. Any choice of the rows shares it."""

    @staticmethod
    def of(column: pa.Array | pa.ChunkedArray) -> Coded:
        """Code an Arrow column, with each value listed once."""
        if isinstance(column, pa.Array):
            if column.type == pa.string() and len(column) > _GLANCE_ROWS and not column.null_count:
                return _coded_texts(column)
            column = pa.chunked_array([column])
        coded = column.unify_dictionaries() if pa.types.is_dictionary(column.type) else column.dictionary_encode()
        if not coded.num_chunks:
            return Coded(np.zeros(0, np.int8), pa.array([], coded.type.value_type))
        values = coded.chunk(0).dictionary
        indices = (chunk.indices.cast(pa.int32()) for chunk in coded.chunks)
        parts = [(each.fill_null(MISSING) if each.null_count else each).to_numpy() for each in indices]
        return Coded(np.concatenate(parts, dtype=code_type(len(values))), values)

    @staticmethod
    def of_results(column: pa.ChunkedArray) -> Coded:
        """Code an Arrow column in the quickest way, which may list a value twice. Most need no hashing."""
        if pa.types.is_dictionary(column.type) or column.null_count == len(column):
            return Coded.of(column)
        if pa.types.is_boolean(column.type):
            flags = column.cast(pa.int8())
            return Coded((flags.fill_null(MISSING) if flags.null_count else flags).to_numpy(), pa.array([False, True]))
        runs = _runs_at_a_glance(column)
        if runs is not None and runs > _MOST_RUNS:
            return Plain(_in_one_piece(column))
        if column.null_count:
            filled = Coded.of_results(column.drop_null())
            codes = np.full(len(column), MISSING, filled.codes.dtype)
            codes[column.is_valid().to_numpy()] = filled.codes
            return Coded(codes, filled.values)
        if runs is not None:
            return Coded.of_runs(_in_one_piece(column))
        if pa.types.is_integer(column.type) and (close := close_integers(column.to_numpy())):
            return Coded(close[0], pa.array(close[1], column.type))
        return Coded.of(column)

    @staticmethod
    def of_runs(column: pa.Array) -> Coded:
        """List a value for each run of like rows, of which none is missing."""
        starts_run = np.ones(len(column), bool)
        starts_run[1:] = pc.not_equal(column[1:], column[:-1]).to_numpy(zero_copy_only=False)
        codes = starts_run.astype(np.int32)
        codes[0] = 0
        codes.cumsum(out=codes, dtype=np.int32)
        return Coded(codes, column.take(marked_rows(starts_run)))  # Arrow's `filter` would mispredict its branches.

    @staticmethod
    def end_to_end(parts: Sequence[Coded], distinct: bool = False) -> Coded:
        """Join columns end to end. Each keeps its own values, unless they are to be `distinct`."""
        lists = [part.values for part in parts if len(part.values)] or [parts[0].values]
        schema = pa.unify_schemas([pa.schema({"": each.type}) for each in lists], promote_options="permissive")
        kind = schema.field(0).type
        if not distinct and all(isinstance(part, Plain) for part in parts):
            return Plain(pa.concat_arrays([part.decoded().cast(kind) for part in parts]))
        values = pa.concat_arrays([each.cast(kind) for each in lists])
        merged = Coded(np.arange(len(values), dtype=np.int32), values).distinct() if distinct else None
        values = values if merged is None else merged.values
        codes = np.empty(sum(len(part.codes) for part in parts), code_type(len(values)))
        start = first_value = 0
        for part in parts:
            own, last_value = codes[start : start + len(part.codes)], first_value + len(part.values)
            new_codes = np.arange(first_value, last_value) if merged is None else merged.codes[first_value:last_value]
            gather(np.append(new_codes, MISSING).astype(codes.dtype), part.codes, own)
            start, first_value = start + len(own), last_value
        return Coded(codes, values)

    @property
    def has_missing(self) -> bool:
        return bool(self.codes.min(initial=0) == MISSING)

    @property
    def is_varied(self) -> bool:
        """Tell whether it has so many values that work had as well be done for each row."""
        return len(self.values) > max(len(self.codes) / 4, _GLANCE_ROWS)

    def indices(self) -> pa.Array:
        """Give the codes as Arrow has them, with null for a missing value."""
        return self._as_arrow(np.ascontiguousarray(self.codes))

    def to_arrow(self) -> pa.DictionaryArray:
        return pa.DictionaryArray.from_arrays(self.indices(), self.values, safe=False)

    def decoded(self) -> pa.Array:
        """Give each row's value."""
        if pa.types.is_integer(self.values.type) or pa.types.is_floating(self.values.type):
            return self._as_arrow(self.per_row(self.values.to_numpy(), 0))
        if pa.types.is_boolean(self.values.type) and not self.has_missing:
            return _bits(self.numbers(pa.bool_(), False))
        return self.values.take(self.indices())

    def decoded_at_any_size(self) -> pa.Array:
        """Do as `decoded`, but give Arrow's large strings if the text could pass the 2 GB that its usual ones hold."""
        if (
            self.values.type == pa.string()
            and len(self.codes) * int(np.diff(self.buffers()[0]).max(initial=0)) >= 2**31
        ):
            return self.values.cast(pa.large_string()).take(self.indices())
        return self.decoded()

    def _as_arrow(self, per_row: NDArray[Any]) -> pa.Array:
        """Wrap a number for each row, with null where the row has no value."""
        valid = _bits(self.codes != MISSING).buffers()[1] if self.has_missing else None
        return pa.Array.from_buffers(pa.from_numpy_dtype(per_row.dtype), len(per_row), [valid, pa.py_buffer(per_row)])

    def per_row(self, per_value: NDArray[Any], missing: Any) -> NDArray[Any]:
        """Turn a result for each value into one for each row. Rows without a value get `missing`."""
        if self.has_missing:
            per_value = np.append(per_value, np.array(missing, per_value.dtype))  # MISSING is -1, which picks the last.
        return gathered(per_value, self.codes)

    def numbers(self, kind: pa.DataType, missing: float) -> NDArray[Any]:
        """Give each row's value as a number or a flag of this kind."""
        return self.per_row(self.values.cast(kind, safe=False).to_numpy(zero_copy_only=False), missing)

    def at(self, rows: Codes) -> Coded:
        """Take the rows with these numbers."""
        return Coded(gathered(self.codes, rows), self.values, self.literal, self.derived)

    def trimmed(self) -> Coded:
        """Drop the values that no row has."""
        codes, occurs = without_unused(self.codes, len(self.values))
        if occurs.all():
            return self
        return Coded(codes, self.values.filter(_bits(occurs)), self.literal)

    def only_at(self, wanted: NDArray[np.bool_]) -> Coded:
        """Make the rows that are not `wanted` missing."""
        codes = self.codes | (wanted.view(np.int8) - 1)  # MISSING has all of its bits set.
        return Coded(codes, self.values, self.literal, self.derived)

    def with_values(self, values: pa.Array) -> Coded:
        """Replace each value by its counterpart in `values`. Those that become alike merge, and nulls go missing."""
        merged = Coded.of(values)
        if len(merged.values) == len(values) and not pa.types.is_dictionary(values.type):  # None has merged.
            return Coded(self.codes, merged.values, self.literal)
        return Coded(recoded(self.codes, merged.codes, dtype=merged.codes.dtype), merged.values, self.literal)

    def distinct(self) -> Coded:
        """List each value once."""
        if pa.types.is_integer(self.values.type):  # They are sorted sooner than hashed.
            if np.diff(np.sort(self.values)).all():
                return self
            values, new_codes = np.unique(self.values, return_inverse=True)
            return Coded(recoded(self.codes, new_codes, dtype=code_type(len(values))), pa.array(values))
        if pa.types.is_floating(self.values.type):
            return self.with_values(pc.add(self.values, 0.0))  # Adding zero turns -0.0 into 0.0.
        return self.with_values(self.values)

    def ranked(self) -> Coded:
        """List the values in ascending order."""
        order = pc.sort_indices(self.values).to_numpy()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        return Coded(recoded(self.codes, ranks, dtype=np.int32), self.values.take(order), self.literal)

    def without(self, unwanted: NDArray[np.bool_]) -> Coded:
        """Make the values that are marked as `unwanted` missing."""
        if not unwanted.any():
            return self
        new_codes = np.where(unwanted, MISSING, np.cumsum(~unwanted, dtype=np.int32) - 1)
        return Coded(recoded(self.codes, new_codes), self.values.filter(~unwanted), self.literal)

    # The rest are for columns of text.

    def buffers(self) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        """Give the values as the Cython readers take them: where each starts, and the bytes of them all."""
        _, offsets, text = self.values.buffers()
        bounds = np.frombuffer(offsets, np.int32)[self.values.offset :][: len(self.values) + 1]
        return bounds, np.frombuffer(text or b"\0", np.uint8)

    def has_character(self, character: str) -> bool:
        """Tell whether any value holds this ASCII character, far sooner than `matching` could."""
        return ord(character) in self.buffers()[1]

    def is_all_digits(self) -> bool:
        bounds, text = self.buffers()
        return text[bounds[0] : bounds[-1]].tobytes().isdigit()

    def matching(self, pattern: str) -> NDArray[np.bool_]:
        """Mark the values in which the regular expression is found."""
        return pc.match_substring_regex(self.values, pattern).to_numpy(zero_copy_only=False)

    def among(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        """Mark the values that equal one of these short texts. Longer values, such as URLs, are not even hashed."""
        wanted = [text.encode() for text in texts]
        lengths = np.diff(self.buffers()[0])
        is_short = lengths <= max(map(len, wanted))
        found = np.zeros(len(lengths), bool)
        found[is_short] = pc.is_in(self.values.filter(is_short), pa.array(wanted, pa.string()))
        return found

    def rewritten(self, pattern: str, rewrite: Callable[[str], str | None]) -> Coded:
        """Rewrite, in Python, just the values in which the regular expression is found."""
        chosen = self.matching(pattern)
        if not chosen.any():
            return self
        texts = pa.array([rewrite(text) for text in self.values.filter(chosen).to_pylist()], pa.string())
        return self.with_values(pc.replace_with_mask(self.values, chosen, texts))


class Plain(Coded):
    """A plain column lists a value for each row, in order. Ids are held so, since coding them gains nothing."""

    column: pa.Array

    def __init__(self, column: pa.Array) -> None:
        rows = Coded(np.arange(len(column), dtype=np.int32), column)
        if column.null_count:
            rows = rows.only_at(column.is_valid().to_numpy(zero_copy_only=False))
        super().__init__(rows.codes, column.fill_null(pa.scalar(0).cast(column.type)) if column.null_count else column)
        self.column = column

    def decoded(self) -> pa.Array:
        return self.column

    def decoded_at_any_size(self) -> pa.Array:
        return self.column


def gathered(entries: NDArray[Any], rows: Codes) -> NDArray[Any]:
    """Give `entries[rows]`, for numbers or flags. The rows are not checked."""
    result, integers = np.empty(len(rows), entries.dtype), f"i{entries.itemsize}"
    gather(np.ascontiguousarray(entries).view(integers), np.ascontiguousarray(rows), result.view(integers))
    return result


def _runs_at_a_glance(column: pa.ChunkedArray) -> float | None:
    """Give the share of rows that differ from the one before, if values come back at once or never, as times do.

    It is judged by the first rows, and is None for any other column.
    """
    rows = min(len(column), _GLANCE_ROWS)
    glance = column.slice(0, rows).drop_null().combine_chunks()
    if rows < _GLANCE_ROWS or len(glance) < rows / 20:
        return None
    values, runs = len(glance.unique()), pc.sum(pc.not_equal(glance[1:], glance[:-1])).as_py()
    return runs / len(glance) if values > len(glance) / 20 and values > runs / 2 else None


def _in_one_piece(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _coded_texts(texts: pa.Array) -> Coded:
    """Code texts by the parsers' hash table, which is several times as quick as Arrow's where they are many."""
    codes, offsets, text = coded_texts(*Coded(np.zeros(0, np.int8), texts).buffers())
    values = pa.StringArray.from_buffers(len(offsets) // 4 - 1, pa.py_buffer(offsets), pa.py_buffer(text))
    return Coded(codes.astype(code_type(len(values)), copy=False), values)


def _bits(flags: NDArray[np.bool_]) -> pa.Array:
    """Give flags as Arrow has them, several times sooner than it would."""
    return pa.Array.from_buffers(pa.bool_(), len(flags), [None, pa.py_buffer(np.packbits(flags, bitorder="little"))])
