"""Passes over coded columns that NumPy would first widen to 64 bits."""

import numpy as np

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t

ctypedef fused code_t:
    int8_t
    int16_t
    int32_t
    int64_t


def append_digit(int64_t[::1] keys, const code_t[::1] codes, int64_t radix):
    """Extend each row's mixed-radix key by its code, with missing as digit 0."""
    cdef Py_ssize_t row
    with nogil:
        for row in range(keys.shape[0]):
            keys[row] = keys[row] * radix + codes[row] + 1


def recode(const code_t[::1] codes, const int32_t[::1] new_codes, code_t[::1] out):
    """Translate codes through `new_codes`, whose first entry stands for missing."""
    cdef Py_ssize_t row
    with nogil:
        for row in range(codes.shape[0]):
            out[row] = <code_t>new_codes[codes[row] + 1]


def totals(const code_t[::1] codes, Py_ssize_t values, const double[::1] trials, const double[::1] positives):
    """Trials and positives by code, shaped (values + 1, 2), with missing first."""
    # Four copies, so that a run of one code does not wait on its own last sum.
    result = np.zeros((4, values + 1, 2))
    cdef double[:, :, ::1] sums = result
    cdef double* entry
    cdef Py_ssize_t row
    with nogil:
        for row in range(codes.shape[0]):
            entry = &sums[row & 3, codes[row] + 1, 0]
            entry[0] += trials[row]
            entry[1] += positives[row]
    return result.sum(axis=0)
