"""A column in memory as its values and a small code for each row, which is how Parquet holds text already."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...counts import MISSING, Codes
from ...counts.coding import close_integers, code_type, recoded, without_unused
from ...counts.merging import group_rows, representatives
from .base import is_text

_MOST_LISTED_CASES = 2**15 - 1


class Vector(NamedTuple):
    codes: Codes
    """`MISSING` where a row has no value."""
    values: pa.Array

    @staticmethod
    def of(column: pa.ChunkedArray) -> Vector:
        """With distinct values."""
        if pa.types.is_boolean(column.type) and not column.null_count:
            return Vector(column.to_numpy().view(np.int8), pa.array([False, True]))
        if column.type == pa.int64() and not column.null_count and (close := close_integers(column.to_numpy())):
            return Vector(close[0], pa.array(close[1]))
        coded = column.unify_dictionaries() if pa.types.is_dictionary(column.type) else column.dictionary_encode()
        values = coded.chunk(0).dictionary if coded.num_chunks else pa.array([], coded.type.value_type)
        indices = (chunk.indices.cast(pa.int32()) for chunk in coded.chunks)
        parts = [(each.fill_null(MISSING) if each.null_count else each).to_numpy() for each in indices]
        return Vector(np.concatenate([np.zeros(0, np.int8), *parts], dtype=code_type(len(values))), values)

    @staticmethod
    def of_runs(column: pa.ChunkedArray) -> Vector:
        """With a value for each run of like rows. For times and serial numbers, hashing would save no more."""
        numbers = column.fill_null(0).to_numpy() if column.null_count else column.to_numpy()
        starts = np.concatenate([[True], numbers[1:] != numbers[:-1]])[: len(numbers)]
        codes = starts.cumsum(dtype=np.int32) - 1
        if column.null_count:
            codes[column.is_null().to_numpy()] = MISSING
        return Vector(codes, pa.array(numbers.take(starts.nonzero()[0])))

    @staticmethod
    def in_a_row(parts: Sequence[Vector]) -> Vector:
        """One after another, each with its own values."""
        codes, row, first = np.empty(sum(len(part.codes) for part in parts), np.int32), 0, 0
        for part in parts:
            own = np.add(part.codes, first, out=codes[row : row + len(part.codes)], dtype=np.int32)
            own[part.codes == MISSING] = MISSING
            row, first = row + len(own), first + len(part.values)
        return Vector(codes, pa.concat_arrays([part.values for part in parts]))

    @staticmethod
    def joined(parts: Sequence[Vector]) -> Vector:
        """One after another, with distinct values."""
        kind = pa.dictionary(pa.int32(), parts[0].values.type)
        return Vector.of(pa.chunked_array([part.to_arrow().cast(kind) for part in parts]))

    @property
    def has_missing(self) -> bool:
        return bool(self.codes.min(initial=0) == MISSING)

    def at(self, rows: Codes) -> Vector:
        return Vector(self.codes.take(rows), self.values)

    def trimmed(self) -> Vector:
        """Without the values that no row has."""
        codes, occurs = without_unused(self.codes, len(self.values))
        return Vector(codes, self.values.filter(occurs))

    def distinct(self) -> Vector:
        """With each value listed once, as text always is."""
        if is_text(self.values.type):
            return self
        values = pc.add(self.values, 0.0) if pa.types.is_floating(self.values.type) else self.values  # -0.0 is 0.0.
        once = Vector.of(pa.chunked_array([values]))
        return Vector(recoded(self.codes, once.codes, dtype=once.codes.dtype), once.values)

    def per_row(self, kind: pa.DataType, missing: float) -> np.ndarray:
        values = self.values.cast(kind, safe=False).fill_null(missing).to_numpy(zero_copy_only=False)
        table = np.append(values, missing)
        if table.dtype == bool:
            return recoded(self.codes, table[:-1], table[-1], np.int8).view(bool)
        return table[self.codes]

    def decoded(self) -> pa.Array:
        return self.to_arrow().dictionary_decode()

    def to_arrow(self) -> pa.DictionaryArray:
        missing = self.codes == MISSING if self.has_missing else None
        return pa.DictionaryArray.from_arrays(pa.array(self.codes, mask=missing), self.values, safe=False)


class Cases(NamedTuple):
    """The combinations of some vectors' values: those that occur, and perhaps others."""

    of_row: Codes
    size: int
    vectors: list[Vector]
    """With a row for each case."""

    @staticmethod
    def of(vectors: Sequence[Vector], rows: int) -> Cases:
        sizes = [len(vector.values) for vector in vectors]
        if len(vectors) > 1 and math.prod(size + 1 for size in sizes) > _MOST_LISTED_CASES:
            groups, count = group_rows([vector.codes for vector in vectors], sizes, rows)
            first = representatives(groups, count)
            return Cases(groups, count, [vector.at(first) for vector in vectors])
        if len(vectors) == 1 and not vectors[0].has_missing:
            return Cases(vectors[0].codes, sizes[0], [Vector(np.arange(sizes[0], dtype=np.int32), vectors[0].values)])
        count = math.prod(size + 1 for size in sizes)
        joint, listed, step = np.zeros(rows, code_type(count)), [], count
        for vector, size in zip(vectors, sizes, strict=True):
            joint *= size + 1
            joint += vector.codes
            joint += 1
            step //= size + 1
            listed.append(Vector(np.arange(count, dtype=np.int32) // step % (size + 1) - 1, vector.values))
        return Cases(joint, count, listed)

    def spread(self, results: Vector, answered: Codes) -> Vector:
        """From a row for each case, in the order that they were `answered`, to one for each row."""
        by_case = np.empty(self.size, results.codes.dtype)
        by_case[answered] = results.codes
        return Vector(recoded(self.of_row, by_case, dtype=by_case.dtype), results.values)
