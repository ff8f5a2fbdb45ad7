"""Entries are moved by row numbers here. NumPy would first widen those numbers to 64 bits, and check each."""

import numpy as np

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t

ctypedef fused entry_t:
    int8_t
    int16_t
    int32_t
    int64_t

ctypedef fused row_t:
    int8_t
    int16_t
    int32_t
    int64_t


def gather(const entry_t[::1] entries, const row_t[::1] rows, entry_t[::1] out):
    """Set `out[i]` to `entries[rows[i]]`. The row -1 is the last."""
    cdef Py_ssize_t i, row, size = entries.shape[0]
    with nogil:
        for i in range(rows.shape[0]):
            row = rows[i]
            out[i] = entries[row + size if row < 0 else row]


def scatter(const entry_t[::1] entries, const int32_t[::1] rows, entry_t[::1] out):
    """Set `out[rows[i]]` to `entries[i]`."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            out[rows[i]] = entries[i]


def marked_rows(marks):
    """Give the numbers of the rows that are marked. Each is written, and kept only if marked, which needs no branch."""
    cdef const int8_t[::1] is_marked = marks.view(np.int8)
    cdef Py_ssize_t row, count = 0
    result = np.empty(np.count_nonzero(marks) + 1, np.int32)
    cdef int32_t[::1] rows = result
    with nogil:
        for row in range(is_marked.shape[0]):
            rows[count] = <int32_t> row
            count += is_marked[row] != 0
    return result[:count]
