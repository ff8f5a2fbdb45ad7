"""Which cells and rows meet which rules."""

import numpy as np

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from ..base._intrinsics cimport LANES, lowest_bit
from ..counts._columns cimport code_t
from ..base._popcount cimport CountCommon, counter


def condition_bits(const code_t[::1] codes, const uint8_t[::1] members, uint64_t[::1] out):
    """Set a bit for each cell whose code is a member; the first of `members` stands for missing."""
    cdef Py_ssize_t word, cell, cells = codes.shape[0]
    cdef uint64_t bits
    cdef const uint8_t* member = &members[0] + 1
    with nogil:
        for word in range(out.shape[0]):
            bits = 0
            for cell in range(min(64 * word + 64, cells) - 1, 64 * word - 1, -1):
                bits += bits + member[codes[cell]]
            out[word] = bits


def tally(const uint64_t[:, ::1] bits, const int32_t[:, ::1] rules, const uint64_t[::1] within,
          const double[:, ::1] weights):
    """Sum three weights over each rule's cells among `within`. A rule lists rows of `bits`, padded with -1."""
    result = np.zeros((rules.shape[0], 3))
    cdef double[:, ::1] out = result
    cdef const int64_t[::1] words = np.flatnonzero(within).astype(np.int64)
    cdef uint64_t[::1] scratch = np.empty(words.shape[0] + 1, np.uint64)
    cdef const uint64_t* condition
    cdef const double* cell
    cdef Py_ssize_t rule, at, i, size = words.shape[0]
    cdef uint64_t cover
    cdef double trials, positives, extra
    with nogil:
        for rule in range(rules.shape[0]):
            for i in range(size):
                scratch[i] = within[words[i]]
            for at in range(rules.shape[1]):
                if rules[rule, at] >= 0:
                    condition = &bits[rules[rule, at], 0]
                    for i in range(size):
                        scratch[i] &= condition[words[i]]
            trials = positives = extra = 0
            for i in range(size):
                cover = scratch[i]
                while cover:
                    cell = &weights[64 * words[i] + lowest_bit(cover), 0]
                    trials += cell[0]
                    positives += cell[1]
                    extra += cell[2]
                    cover &= cover - 1
            out[rule, 0], out[rule, 1], out[rule, 2] = trials, positives, extra
    return result


def tally_patterns(const uint64_t[:, ::1] bits, const int32_t[:, ::1] rules, const uint64_t[::1] within,
                   const double[::1] trials, const int32_t[::1] pattern_of_cell, const double[:, ::1] of_pattern):
    """Sum, over each rule's trials among `within`, the figures that `of_pattern` has for one trial of each pattern.

    The trials are summed by pattern first, so that many figures cost hardly more than one.
    """
    result = np.zeros((rules.shape[0], of_pattern.shape[1]))
    cdef double[:, ::1] out = result
    cdef uint64_t[::1] scratch = np.empty(within.shape[0], np.uint64)
    cdef double[::1] lanes = np.zeros(of_pattern.shape[0] * LANES)
    cdef uint8_t[::1] is_met = np.zeros(of_pattern.shape[0], np.uint8)
    cdef const double* figures
    cdef double* sums
    cdef Py_ssize_t rule, word, cell, pattern, at
    cdef uint64_t cover
    cdef double own
    with nogil:
        for rule in range(rules.shape[0]):
            find_cover(&scratch[0], within, bits, rules[rule])
            for word in range(scratch.shape[0]):
                cover = scratch[word]
                while cover:
                    cell = 64 * word + lowest_bit(cover)
                    pattern = pattern_of_cell[cell]
                    lanes[pattern * LANES + (cell & (LANES - 1))] += trials[cell]
                    is_met[pattern] = True
                    cover &= cover - 1
            sums = &out[rule, 0]
            for pattern in range(is_met.shape[0]):
                if is_met[pattern]:
                    own, figures, is_met[pattern] = 0, &of_pattern[pattern, 0], False
                    for at in range(pattern * LANES, (pattern + 1) * LANES):
                        own, lanes[at] = own + lanes[at], 0
                    for at in range(of_pattern.shape[1]):
                        sums[at] += own * figures[at]
    return result


cdef inline void find_cover(uint64_t* cover, const uint64_t[::1] within, const uint64_t[:, ::1] bits,
                            const int32_t[::1] rule) noexcept nogil:
    """Find the cells among `within` that meet all of a rule's conditions."""
    cdef const uint64_t* condition
    cdef Py_ssize_t at, word
    memcpy(cover, &within[0], within.shape[0] * sizeof(uint64_t))
    for at in range(rule.shape[0]):
        if rule[at] >= 0:
            condition = &bits[rule[at], 0]
            for word in range(within.shape[0]):
                cover[word] &= condition[word]


def count_in_planes(const uint64_t[:, ::1] bits, const int32_t[:, ::1] rules, const uint64_t[::1] within,
                    const uint64_t[:, ::1] planes):
    """Count how many of each rule's cells among `within` are in each plane. The planes are padded to eight words."""
    result = np.empty((rules.shape[0], planes.shape[0]))
    cdef double[:, ::1] out = result
    cdef uint64_t[::1] scratch = np.zeros(planes.shape[1], np.uint64)
    cdef CountCommon count = counter(None)
    cdef uint64_t* cover = &scratch[0]
    cdef Py_ssize_t rule, at
    with nogil:
        for rule in range(rules.shape[0]):
            find_cover(cover, within, bits, rules[rule])
            for at in range(planes.shape[0]):
                out[rule, at] = count(cover, &planes[at, 0], planes.shape[1])
    return result


def tally_groups(const uint64_t[::1] cover, const int64_t[::1] cell_starts, const int32_t[::1] groups,
                 const double[::1] trials, const double[::1] positives, Py_ssize_t group_count):
    """Sum a side table's trials and positives by group, over the covered cells."""
    result = np.zeros((group_count, 2))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t word, cell, row
    cdef uint64_t bits
    with nogil:
        for word in range(cover.shape[0]):
            bits = cover[word]
            while bits:
                cell = 64 * word + lowest_bit(bits)
                for row in range(cell_starts[cell], cell_starts[cell + 1]):
                    out[groups[row], 0] += trials[row]
                    out[groups[row], 1] += positives[row]
                bits &= bits - 1
    return result


def narrow_matches(const code_t[::1] codes, const uint64_t[::1] rules_of_code, uint64_t[::1] matches):
    """Each row has a bit for each of 64 rules; clear those that its value of one attribute fails."""
    cdef Py_ssize_t row, rows = codes.shape[0]
    cdef const uint64_t* table = &rules_of_code[1]
    cdef const code_t* own = &codes[0]
    cdef uint64_t* out = &matches[0]
    with nogil:
        for row in range(rows):
            out[row] &= table[own[row]]


def first_matches(const uint64_t[::1] matches, int32_t offset, int32_t[::1] first):
    """Give each row that has no rule yet the first of these 64 that it meets."""
    cdef Py_ssize_t row
    cdef int32_t found
    with nogil:
        for row in range(matches.shape[0]):
            found = offset + lowest_bit(matches[row] | (<uint64_t>1 << 63))
            # Without a branch, which would be mispredicted at every other row.
            first[row] += (found + 1) * ((first[row] < 0) & (matches[row] != 0))


def add_matches(const uint64_t[::1] matches, const double[::1] weights, double[::1] totals):
    """Add to each row's total the weights of the rules that it meets, in their order."""
    cdef Py_ssize_t row
    cdef uint64_t bits
    with nogil:
        for row in range(matches.shape[0]):
            bits = matches[row]
            while bits:
                totals[row] += weights[lowest_bit(bits)]
                bits &= bits - 1


def look_up(const int32_t[::1] first, const int8_t[::1] signs, const double[::1] rates, int8_t[::1] segment,
            double[::1] rate):
    """Look up each row's segment and rate by its rule; the first entry serves rows with none."""
    cdef Py_ssize_t row, rule
    with nogil:
        for row in range(first.shape[0]):
            rule = first[row] + 1
            segment[row] = signs[rule]
            rate[row] = rates[rule]
