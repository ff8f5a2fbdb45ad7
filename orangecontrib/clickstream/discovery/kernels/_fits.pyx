"""The loops of the regressions in `stats/regression.py` and `stats/dispersion.py`."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t

from ...base._intrinsics cimport LANES


def split_patterns(const int32_t[::1] pattern_of_cell, Py_ssize_t patterns, const uint8_t[::1] is_inside,
                   const double[::1] trials, const double[::1] positives):
    """Split each pattern into its cells inside a term and those outside, and number the halves as they first occur.

    Give each cell's new pattern; and each new pattern's key (2 × the old one + is inside), trials and positives.
    """
    cdef Py_ssize_t cell, size = 0, most = min(2 * patterns, pattern_of_cell.shape[0])
    results = np.empty(pattern_of_cell.shape[0], np.int32), np.empty(most, np.int32), np.zeros((most, 2))
    cdef int32_t[::1] new_of_cell = results[0], keys = results[1], new_of_key = np.full(2 * patterns, -1, np.int32)
    cdef double[:, ::1] sums = results[2]
    cdef int32_t key, new
    with nogil:
        for cell in range(pattern_of_cell.shape[0]):
            key = 2 * pattern_of_cell[cell] + is_inside[cell]
            new = new_of_key[key]
            if new < 0:
                new = new_of_key[key] = <int32_t>size
                keys[size] = key
                size += 1
            new_of_cell[cell] = new
            sums[new, 0] += trials[cell]
            sums[new, 1] += positives[cell]
    return results[0], results[1][:size], results[2][:size, 0].copy(), results[2][:size, 1].copy()


def fit_levels(const int32_t[:, ::1] levels, const double[::1] trials, const double[::1] start,
               const double[:, ::1] sizes, const double[:, ::1] seen, double trace, bint of_odds, int sweeps):
    """Move the rows' values, a factor at a time, until each level's fitted rate is that which is `seen` there.

    The values are odds, which effects multiply, or else means, to which they add. `levels` has a row for each factor,
    and so have `sizes` and `seen`, with a column for each level. Each level has a `trace` of positives besides.
    """
    result = np.array(start)
    if not levels.shape[0]:
        return result
    cdef double[::1] values = result, changes = np.full(sizes.shape[1], 1.0 if of_odds else 0.0)
    cdef double[:, ::1] lanes = np.zeros((sizes.shape[1], LANES))
    cdef const int32_t* own = &levels[0, 0]
    cdef const int32_t* last
    cdef Py_ssize_t turn, factor, row, level, lane
    cdef double value, fitted, wanted
    with nogil:
        # One pass makes the last factor's changes, which at first are none, and sums the rows for the next factor.
        for turn in range(sweeps * levels.shape[0] + 1):
            factor = turn % levels.shape[0]
            last, own = own, &levels[factor, 0]
            for row in range(trials.shape[0]):
                value = values[row] * changes[last[row]] if of_odds else values[row] + changes[last[row]]
                values[row] = value
                lanes[own[row], row & (LANES - 1)] += trials[row] * (value / (1 + value) if of_odds else value)
            for level in range(sizes.shape[1]):
                fitted, wanted = trace, seen[factor, level]
                for lane in range(LANES):
                    fitted += lanes[level, lane]
                    lanes[level, lane] = 0
                fitted /= sizes[factor, level]
                changes[level] = wanted * (1 - fitted) / (fitted * (1 - wanted)) if of_odds else wanted - fitted
    return result


def level_sums(const int32_t[:, ::1] levels, const double[::1] weights, Py_ssize_t size):
    """Sum the rows' weights by each factor's levels, of which there are at most `size`."""
    result = np.zeros((levels.shape[0], size, LANES))
    cdef double[:, :, ::1] lanes = result
    cdef Py_ssize_t factor, row
    with nogil:
        for factor in range(levels.shape[0]):
            for row in range(levels.shape[1]):
                lanes[factor, levels[factor, row], row & (LANES - 1)] += weights[row]
    return result.sum(axis=2)
