"""Rows are sorted here for a window: by their group, and within it by their keys."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

cdef enum:
    SHORT = 16  # So few rows are sorted quickest by insertion.

cdef struct Keys:
    const int64_t* values  # By key, and then by row.
    Py_ssize_t count, rows


def sorted_rows(const int32_t[::1] groups, Py_ssize_t count, const int64_t[:, ::1] keys):
    """Give the rows' numbers in order, where each of the `count` groups ends among them, and which tie with the next.

    A counting sort brings each group together. It keeps the rows' own order, which in a log is nearly that of time.
    """
    cdef Py_ssize_t rows = groups.shape[0], row, group, start = 0
    results = np.empty(rows, np.int32), np.zeros(count + 1, np.int32), np.zeros(rows, bool)
    cdef int32_t[::1] order = results[0], ends = results[1], spare = np.empty(rows // 2 + 1, np.int32)
    cdef uint8_t[::1] is_tied = results[2].view(np.uint8)
    cdef Keys by = Keys(&keys[0, 0], keys.shape[0], rows)
    with nogil:
        for row in range(rows):
            ends[groups[row] + 1] += 1
        for group in range(count):
            ends[group + 1] += ends[group]
        for row in range(rows):
            order[ends[groups[row]]] = <int32_t> row
            ends[groups[row]] += 1
        for group in range(count if by.count else 0):
            merge_sort(&by, &order[0] + start, ends[group] - start, &spare[0])
            for row in range(start, ends[group] - 1):
                is_tied[row] = not precedes(&by, order[row], order[row + 1])
            start = ends[group]
    return results[0], results[1][:count], results[2]


def running_totals(const int32_t[::1] order, const int32_t[::1] ends, ties, const int64_t[::1] amounts):
    """Sum each group's amounts up to each row, and over those that tie with it. The first three are `sorted_rows`'s."""
    cdef Py_ssize_t group, place, tied, unwritten = 0
    cdef const uint8_t[::1] is_tied = ties.view(np.uint8)
    result = np.empty(order.shape[0], np.int64)
    cdef int64_t[::1] totals = result
    cdef int64_t total
    with nogil:
        for group in range(ends.shape[0]):
            total = 0
            for place in range(unwritten, ends[group]):
                total += amounts[order[place]]
                if not is_tied[place]:
                    for tied in range(unwritten, place + 1):
                        totals[order[tied]] = total
                    unwritten = place + 1
    return result


cdef inline bint precedes(const Keys* keys, int32_t first, int32_t second) noexcept nogil:
    cdef const int64_t* values = keys.values
    cdef Py_ssize_t key
    for key in range(keys.count):
        if values[first] != values[second]:
            return values[first] < values[second]
        values += keys.rows
    return False


cdef void merge_sort(const Keys* keys, int32_t* rows, Py_ssize_t size, int32_t* spare) noexcept nogil:
    if size <= SHORT:
        insertion_sort(keys, rows, size)
        return
    cdef Py_ssize_t half = size // 2, left = 0, right = half
    merge_sort(keys, rows, half, spare)
    merge_sort(keys, rows + half, size - half, spare)
    if not precedes(keys, rows[half], rows[half - 1]):
        return
    memcpy(spare, rows, half * sizeof(int32_t))
    while left < half:
        if right < size and precedes(keys, rows[right], spare[left]):
            rows[left + right - half] = rows[right]
            right += 1
        else:
            rows[left + right - half] = spare[left]
            left += 1


cdef inline void insertion_sort(const Keys* keys, int32_t* rows, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t done, at
    cdef int32_t row
    for done in range(1, size):
        row, at = rows[done], done
        while at and precedes(keys, row, rows[at - 1]):
            rows[at] = rows[at - 1]
            at -= 1
        rows[at] = row
