"""A coded column lists its values once and holds a small code for each row, so that work is done once per value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..counts import MISSING, Codes
from ..counts.coding import close_integers, code_type, recoded, without_unused

_GLANCE_ROWS = 10_000
_MOSTLY_RISING = 0.7
"""Shuffled numbers rise at half of their steps. A log's times rise at most of them, though not at all."""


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

    @staticmethod
    def of(column: pa.Array | pa.ChunkedArray) -> Coded:
        """Code an Arrow column, with each value listed once."""
        if isinstance(column, pa.Array):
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
        if not column.null_count:
            if pa.types.is_boolean(column.type):
                return Coded(column.to_numpy().view(np.int8), pa.array([False, True]))
            if column.type == pa.int64() and (close := close_integers(column.to_numpy())):
                return Coded(close[0], pa.array(close[1]))
        return Coded.of_runs(column) if seldom_recur(column) else Coded.of(column)

    @staticmethod
    def of_runs(column: pa.ChunkedArray) -> Coded:
        """List a value for each run of like numbers. For times and serial numbers, hashing would save no more."""
        numbers = (column.drop_null() if column.null_count else column).to_numpy()
        starts_run = np.ones(len(numbers), bool)
        np.not_equal(numbers[1:], numbers[:-1], out=starts_run[1:])
        codes = starts_run.cumsum(dtype=np.int32)
        codes -= 1
        if column.null_count:
            codes, filled = np.full(len(column), MISSING, np.int32), codes
            codes[column.is_valid().to_numpy()] = filled
        return Coded(codes, pa.array(numbers.take(np.flatnonzero(starts_run))))

    @staticmethod
    def end_to_end(parts: Sequence[Coded]) -> Coded:
        """Join columns end to end, each keeping its own values."""
        lists = [part.values for part in parts if len(part.values)] or [parts[0].values]
        schemas = [pa.schema({"": each.type}) for each in lists]
        kind = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
        codes, start, values_before = np.empty(sum(len(part.codes) for part in parts), np.int32), 0, 0
        for part in parts:
            own = codes[start : start + len(part.codes)]
            np.add(part.codes, values_before, out=own, dtype=np.int32)
            if part.has_missing:
                own[part.codes == MISSING] = MISSING
            start, values_before = start + len(own), values_before + len(part.values)
        return Coded(codes, pa.concat_arrays([each.cast(kind) for each in lists]))

    @property
    def has_missing(self) -> bool:
        return bool(self.codes.min(initial=0) == MISSING)

    def indices(self) -> pa.Array:
        """Give the codes as Arrow has them, with null for a missing value."""
        return pa.array(self.codes, mask=self.codes == MISSING if self.has_missing else None)

    def to_arrow(self) -> pa.DictionaryArray:
        return pa.DictionaryArray.from_arrays(self.indices(), self.values, safe=False)

    def decoded(self) -> pa.Array:
        """Give each row's value."""
        return self.values.take(self.indices())

    def per_row(self, per_value: NDArray[Any], missing: Any) -> NDArray[Any]:
        """Turn a result for each value into one for each row. Rows without a value get `missing`."""
        if per_value.dtype == bool:  # The kernel is several times quicker than NumPy's indexing.
            return recoded(self.codes, per_value, missing, np.int8).view(bool)
        return np.append(per_value, missing)[self.codes]  # MISSING is -1, which picks the last.

    def numbers(self, kind: pa.DataType, missing: float) -> NDArray[Any]:
        """Give each row's value as a number or a flag of this kind."""
        return self.per_row(self.values.cast(kind, safe=False).to_numpy(zero_copy_only=False), missing)

    def at(self, rows: Codes) -> Coded:
        """Take the rows with these numbers."""
        return replace(self, codes=self.codes.take(rows))

    def trimmed(self) -> Coded:
        """Drop the values that no row has."""
        codes, occurs = without_unused(self.codes, len(self.values))
        return replace(self, codes=codes, values=self.values.filter(occurs))

    def with_values(self, values: pa.Array) -> Coded:
        """Replace each value by its counterpart in `values`. Those that become alike merge, and nulls go missing."""
        merged = Coded.of(values)
        if len(merged.values) == len(values) and not pa.types.is_dictionary(values.type):  # None has merged.
            return replace(self, values=merged.values)
        return replace(self, codes=recoded(self.codes, merged.codes, dtype=merged.codes.dtype), values=merged.values)

    def distinct(self) -> Coded:
        """List each value once."""
        if pa.types.is_floating(self.values.type):
            return self.with_values(pc.add(self.values, 0.0))  # Adding zero turns -0.0 into 0.0.
        return self.with_values(self.values)

    def ranked(self) -> Coded:
        """List the values in ascending order."""
        order = pc.sort_indices(self.values).to_numpy()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        return replace(self, codes=recoded(self.codes, ranks, dtype=np.int32), values=self.values.take(order))

    def without(self, unwanted: NDArray[np.bool_]) -> Coded:
        """Make the values that are marked as `unwanted` missing."""
        if not unwanted.any():
            return self
        new_codes = np.where(unwanted, MISSING, np.cumsum(~unwanted, dtype=np.int32) - 1)
        return replace(self, codes=recoded(self.codes, new_codes), values=self.values.filter(~unwanted))

    # The rest are for columns of text.

    def buffers(self) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        """Give the values as the Cython readers take them: where each starts, and the bytes of them all."""
        _, offsets, text = self.values.buffers()
        bounds = np.frombuffer(offsets, np.int32)[self.values.offset :][: len(self.values) + 1]
        return bounds, np.frombuffer(text or b"\0", np.uint8)

    def has_character(self, character: str) -> bool:
        """Tell whether any value holds this ASCII character, far sooner than `matching` could."""
        return ord(character) in self.buffers()[1]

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


def seldom_recur(column: pa.ChunkedArray) -> bool:
    """Tell from its first rows whether a column holds numbers like times or ids, which hardly ever come back."""
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return False
    glance = column.slice(0, _GLANCE_ROWS).drop_null().to_numpy()
    values = len(np.unique(glance))
    if values <= _GLANCE_ROWS / 20:
        return False
    return bool(values > len(glance) / 2 or np.mean(glance[1:] >= glance[:-1]) > _MOSTLY_RISING)
