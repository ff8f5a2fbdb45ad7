"""The sums by unit from which the variance of a contrast across units follows. `stats/units.py` explains them."""

import numpy as np

from libc.stdint cimport int32_t
from libc.string cimport memcpy


def unit_sums(const int32_t[::1] cell, const int32_t[::1] group, const double[::1] trials, const double[::1] positives,
              const int32_t[::1] pattern_of_cell, const double[:, ::1] of_pattern, double dispersion,
              Py_ssize_t groups):
    """Sum a side table by group. `of_pattern` has the contrast x, the rate, and the information i of one trial.

    With r = (positives − trials × rate) / dispersion and I = trials × i, the columns are the sums of
    x r, x I, x² I, r, I and x² I i. A group with no information is left out.
    """
    result = np.zeros((groups, 6))
    cdef double[:, ::1] out = result
    cdef const double* own
    cdef double* sums
    cdef double contrast, residual, information, scale = 1 / dispersion
    cdef Py_ssize_t row, kept = 0
    with nogil:
        for row in range(cell.shape[0]):
            own, sums = &of_pattern[pattern_of_cell[cell[row]], 0], &out[group[row], 0]
            contrast = own[0]
            residual = (positives[row] - trials[row] * own[1]) * scale
            information = trials[row] * own[2]
            sums[0] += contrast * residual
            sums[1] += contrast * information
            sums[2] += contrast * contrast * information
            sums[3] += residual
            sums[4] += information
            sums[5] += contrast * contrast * information * own[2]
        for row in range(groups):
            if out[row, 4] > 0:
                if kept < row:
                    memcpy(&out[kept, 0], &out[row, 0], 6 * sizeof(double))
                kept += 1
    return result[:kept]


def totals(const double[:] shift, const double[:] contrast_information, const double[:] residual,
           const double[:] information, const double[:] single_shifts):
    """Give the fields of `UnitTotals`. It takes two passes over the units, as one would run out of registers."""
    cdef double of_contrast = 0, of_information = 0, information_squares = 0, residual_squares = 0, pearson = 0
    cdef double shift_squares = 0, between = 0, of_singles = 0, rises = 0, falls = 0, top_rise = 0, top_fall = 0
    cdef double inverse, rise
    cdef Py_ssize_t unit
    with nogil:
        for unit in range(shift.shape[0]):
            inverse = 1 / information[unit]
            of_contrast += contrast_information[unit]
            of_information += information[unit]
            information_squares += information[unit] * information[unit]
            residual_squares += residual[unit] * residual[unit]
            pearson += residual[unit] * residual[unit] * inverse
            between += shift[unit] * shift[unit] * inverse
        for unit in range(shift.shape[0]):
            shift_squares += shift[unit] * shift[unit]
            of_singles += single_shifts[unit]
            rise = (shift[unit] + abs(shift[unit])) / 2  # Without a branch: the sign cannot be predicted.
            rises += rise
            falls += rise - shift[unit]
            top_rise, top_fall = max(top_rise, shift[unit]), max(top_fall, -shift[unit])
    largest_share = max(top_rise / rises if rises else 0, top_fall / falls if falls else 0)
    return (of_contrast, of_information, information_squares, residual_squares, pearson, shift_squares, between,
            of_singles, largest_share)


def sandwich(const double[:] score, const double[:] shift, const double[:] contrast_information,
             const double[:] information, double per_contrast, double per_information, double swing):
    """Give Σ score² / (1 − h), and Σ v² of the variances v = contrast information + swing × shift².

    A unit's leverage h is its two kinds of information, times `per_contrast` and `per_information`.
    """
    cdef double score_squares = 0, variance_squares = 0, leverage, variance
    cdef Py_ssize_t unit
    with nogil:
        for unit in range(score.shape[0]):
            leverage = per_contrast * contrast_information[unit] + per_information * information[unit]
            score_squares += score[unit] * score[unit] / max(1 - leverage, 0.01)
            variance = contrast_information[unit] + swing * shift[unit] * shift[unit]
            variance_squares += variance * variance
    return score_squares, variance_squares
