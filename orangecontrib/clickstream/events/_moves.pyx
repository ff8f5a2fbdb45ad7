"""Entries are moved by row numbers here. NumPy would first widen those numbers to 64 bits, and check each."""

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
