"""Passes over coded columns that NumPy would first widen to 64 bits, or make once for each column."""

import numpy as np

cimport cython
from libc.math cimport fabs
from libc.stdint cimport INT64_MAX, INT64_MIN, int8_t, int16_t, int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from ..base._intrinsics cimport allocated, lowest_bit, prefetch
from ._columns cimport Columns, code_t

ctypedef fused new_code_t:
    int8_t
    int16_t
    int32_t
    int64_t

cdef enum:
    BLOCK = 1024
    COPIES = 4  # Of a histogram, so that a run of one code does not wait on its own last sum.

cdef uint64_t MIX = 0x9E3779B97F4A7C15ULL


cdef struct Pair:
    double trials
    double positives


cdef struct Table:
    int32_t* slots  # A group, counted from 1.
    int bits
    uint32_t* keys
    Py_ssize_t count
    bint mostly_new


cdef struct Word:
    int first_column
    int end_column
    int bits


cdef inline int bit_length(Py_ssize_t number) noexcept nogil:
    cdef int bits = 0
    while number >> bits:
        bits += 1
    return bits


@cython.final
cdef class Packing:
    """Neighbouring columns' codes side by side in a word, the first highest. A wider column has a word to itself."""

    cdef Columns columns
    cdef int* bits
    cdef Word* words
    cdef int count

    def __init__(self, columns, sizes, Py_ssize_t rows, int most_bits):
        cdef int column, bits
        self.columns = Columns(columns, rows)
        self.bits = <int*>allocated(calloc(len(columns) + 1, sizeof(int)))
        self.words = <Word*>allocated(calloc(len(columns) + 1, sizeof(Word)))
        self.count = 1
        for column in range(len(columns)):
            self.bits[column] = bits = bit_length(sizes[column])
            if column and self.words[self.count - 1].bits + bits > most_bits:
                self.words[self.count].first_column = column
                self.count += 1
            self.words[self.count - 1].end_column = column + 1
            self.words[self.count - 1].bits += bits

    def __dealloc__(self):
        free(self.bits)
        free(self.words)

    cdef void fill(self, int word, Py_ssize_t start, Py_ssize_t size, uint32_t* out) noexcept nogil:
        cdef int column
        memset(out, 0, size * sizeof(uint32_t))
        for column in range(self.words[word].first_column, self.words[word].end_column):
            self.columns.shift_in(column, self.bits[column], start, size, out)


def row_keys(columns, sizes, Py_ssize_t rows):
    """Each row's key, whose words sort as its codes do."""
    cdef Packing packing = Packing(columns, sizes, rows, 32)
    result = np.empty((packing.count, rows + 1), np.uint32)
    cdef uint32_t[:, ::1] keys = result
    cdef Py_ssize_t block
    cdef int word
    with nogil:
        for word in range(packing.count):
            for block in range((rows + BLOCK - 1) // BLOCK):
                packing.fill(word, block * BLOCK, min(BLOCK, rows - block * BLOCK), &keys[word, block * BLOCK])
    return result[:, :rows].T


def number_rows(columns, sizes, Py_ssize_t rows):
    """Each row's group, by first occurrence; and each group's key."""
    cdef Packing packing = Packing(columns, sizes, rows, 32)
    cdef Py_ssize_t width = packing.count, start = 0, size, w, at, count = 0, room = 0, group
    result, all_keys = np.empty(rows, np.int64), np.empty((rows + 1, width), np.uint32)
    cdef int64_t[::1] groups = result
    cdef uint32_t[:, ::1] keys = all_keys, block = np.empty((width, BLOCK), np.uint32)
    cdef int32_t[::1] slots
    cdef Table table
    cdef int bits = 0
    while start < rows:
        # The table grows with the groups, so that it stays in the cache while they are few. If most of the first
        # rows are new, it gets its full size at once.
        bits = min(64 if 10 * count > 9 * start else max(bits + 3, 15), bit_length(2 * rows + min(2 * rows, 1 << 14)))
        room, slots = <Py_ssize_t>1 << bits, np.zeros(<Py_ssize_t>1 << bits, np.int32)
        with nogil:
            for group in range(count):
                at = home(&keys[group, 0], width, 1) >> 64 - bits
                while slots[at]:
                    at = at + 1 & room - 1
                slots[at] = <int32_t>group + 1
            while start < rows and 2 * (count + min(BLOCK, rows - start)) <= room:
                size = min(BLOCK, rows - start)
                for w in range(width):
                    packing.fill(w, start, size, &block[w, 0])
                # The usual widths are spelt out, for the compiler to unroll the loops over words.
                table = Table(&slots[0], bits, &keys[0, 0], count, 10 * count > 9 * start)
                if width == 1:
                    count = number_block(table, &block[0, 0], 1, size, &groups[start])
                elif width == 2:
                    count = number_block(table, &block[0, 0], 2, size, &groups[start])
                elif width == 3:
                    count = number_block(table, &block[0, 0], 3, size, &groups[start])
                else:
                    count = number_block(table, &block[0, 0], width, size, &groups[start])
                start += size
    return result, all_keys[:count]


cdef inline Py_ssize_t number_block(Table table, const uint32_t* block, Py_ssize_t width, Py_ssize_t size,
                                    int64_t* groups) noexcept nogil:
    """Returns how many groups there are now."""
    cdef size_t[BLOCK] homes
    cdef size_t at, last = (<size_t>1 << table.bits) - 1
    cdef Py_ssize_t i, w, group
    cdef uint32_t differs
    for i in range(size):
        homes[i] = home(block + i, width, BLOCK) >> 64 - table.bits
        prefetch(table.slots + homes[i])
    for i in range(size):
        # The key is put where a new group's would go, so that new and known rows take the same branches.
        for w in range(width):
            table.keys[table.count * width + w] = block[w * BLOCK + i]
        at = homes[i]
        if table.mostly_new and not table.slots[at]:  # Then a branch is well predicted, and lets the next row start.
            table.slots[at], groups[i] = <int32_t>table.count + 1, table.count
            table.count += 1
            continue
        while True:
            group = table.slots[at] - 1
            group += (table.count + 1) & group >> 63
            differs = 0
            for w in range(width):
                differs |= table.keys[group * width + w] ^ block[w * BLOCK + i]
            if not differs:
                break
            at = at + 1 & last
        table.slots[at], groups[i] = <int32_t>group + 1, group
        table.count += group == table.count
    return table.count


cdef inline uint64_t home(const uint32_t* key, Py_ssize_t width, Py_ssize_t step) noexcept nogil:
    cdef uint64_t mixed = 0
    cdef Py_ssize_t w
    for w in range(width):
        mixed = (mixed + key[w * step]) * MIX
    return (mixed ^ mixed >> 32) * MIX


def totals(columns, sizes, const double[::1] trials, const double[::1] positives):
    """For each column, trials and positives by code: shaped (size + 1, 2), with missing first.

    Columns with few codes share one pass: it sums by their joint code, and each one's totals are read from that.
    """
    cdef Py_ssize_t rows = trials.shape[0], block, start, size, i, joint, code, low, at = 0
    cdef Packing packing = Packing(columns, sizes, rows, 8 if rows < 100_000 else 10)
    cdef Py_ssize_t spacing, room = 0
    cdef int word, column, shift
    for word in range(packing.count):
        room += copies(packing.words[word].bits) << packing.words[word].bits
    result = np.zeros((sum([1 << packing.bits[column] for column in range(len(columns))]) + 1, 2))
    cdef double[:, ::1] out = result, scratch = np.zeros((room, 2))
    cdef Pair* histogram
    cdef Pair total
    cdef Pair[BLOCK] pairs
    cdef uint32_t[BLOCK] words
    with nogil:
        for block in range((rows + BLOCK - 1) // BLOCK):
            start = block * BLOCK
            size = min(BLOCK, rows - start)
            for i in range(size):
                pairs[i] = Pair(trials[start + i], positives[start + i])
            histogram = <Pair*>&scratch[0, 0]
            for word in range(packing.count):
                packing.fill(word, start, size, words)
                spacing = copies(packing.words[word].bits)
                for i in range(size if spacing == COPIES else 0):
                    words[i] = words[i] * COPIES + <uint32_t>i % COPIES
                for i in range(size):
                    add(&histogram[words[i]], pairs[i])
                histogram += spacing << packing.words[word].bits
        histogram = <Pair*>&scratch[0, 0]
        for word in range(packing.count):
            shift = packing.words[word].bits
            spacing = copies(shift)
            for joint in range(<Py_ssize_t>1 << shift):
                histogram[joint] = histogram[joint * spacing]
                for i in range(1, spacing):
                    add(&histogram[joint], histogram[joint * spacing + i])
            for column in range(packing.words[word].first_column, packing.words[word].end_column):
                shift -= packing.bits[column]
                for code in range(<Py_ssize_t>1 << packing.bits[column]):
                    total = Pair(0, 0)
                    for joint in range(<Py_ssize_t>1 << packing.words[word].bits - packing.bits[column]):
                        low = joint & (<Py_ssize_t>1 << shift) - 1
                        add(&total, histogram[joint - low << packing.bits[column] | code << shift | low])
                    out[at + code, 0], out[at + code, 1] = total.trials, total.positives
                at += <Py_ssize_t>1 << packing.bits[column]
            histogram += spacing << packing.words[word].bits
    margins, at = [], 0
    for column in range(len(columns)):
        margins.append(result[at : at + sizes[column] + 1])
        at += <Py_ssize_t>1 << packing.bits[column]
    return margins


cdef inline Py_ssize_t copies(int bits) noexcept nogil:
    return COPIES if bits <= 10 else 1


cdef inline void add(Pair* to, Pair other) noexcept nogil:
    to[0] = Pair(to.trials + other.trials, to.positives + other.positives)


def sum_by_pairs(const int32_t[::1] cell, const int32_t[::1] group, Py_ssize_t cells, Py_ssize_t groups,
                 const double[::1] trials, const double[::1] positives):
    """Cells, groups, trials and positives, summed and sorted by the first two. Rows with no group or trials go."""
    cdef Py_ssize_t rows = cell.shape[0], row, at, own, word, low, high, size = 0, start = 0
    results = np.empty(rows, np.int32), np.empty(rows, np.int32), np.empty(rows), np.empty(rows)
    cdef int32_t[::1] out_cell = results[0], out_group = results[1], ends = np.zeros(cells + 1, np.int32)
    cdef double[::1] out_trials = results[2], out_positives = results[3]
    cdef double[:, ::1] sums = np.zeros((groups + 1, 2))
    cdef uint64_t[::1] met = np.zeros(groups // 64 + 1, np.uint64)
    with nogil:
        for row in range(rows):
            ends[cell[row] + 1] += group[row] >= 0 and trials[row] > 0
        for own in range(cells):
            ends[own + 1] += ends[own]
        for row in range(rows):
            if group[row] >= 0 and trials[row] > 0:
                at = ends[cell[row]]
                ends[cell[row]] += 1
                out_group[at], out_trials[at], out_positives[at] = group[row], trials[row], positives[row]
        for own in range(cells):
            low, high = groups, -1
            for row in range(start, ends[own]):
                at = out_group[row]
                add(<Pair*>&sums[at, 0], Pair(out_trials[row], out_positives[row]))
                met[at >> 6] |= <uint64_t>1 << (at & 63)
                low, high = min(low, at >> 6), max(high, at >> 6)
            start = ends[own]
            for word in range(low, high + 1):
                while met[word]:
                    at = 64 * word + lowest_bit(met[word])
                    met[word] &= met[word] - 1
                    out_cell[size], out_group[size] = <int32_t>own, <int32_t>at
                    out_trials[size], out_positives[size] = sums[at, 0], sums[at, 1]
                    sums[at, 0] = sums[at, 1] = 0
                    size += 1
    return [each[:size].copy() if size < 0.9 * rows else each[:size] for each in results]


def recode(const code_t[::1] codes, const int32_t[::1] new_codes, new_code_t[::1] out):
    """Translate codes through `new_codes`, whose first entry stands for missing."""
    cdef Py_ssize_t row, rows = codes.shape[0]
    if not rows:
        return
    cdef const code_t* old = &codes[0]
    cdef const int32_t* table = &new_codes[0] + 1
    cdef new_code_t* new = &out[0]
    with nogil:
        for row in range(rows):
            new[row] = <new_code_t>table[old[row]]


def occurrences(const code_t[::1] codes, Py_ssize_t values):
    """How many rows have each code, with missing first."""
    cdef Py_ssize_t row, spacing = COPIES if values < 1 << 14 else 1
    result = np.zeros((values + 1, spacing), np.int64)
    cdef int64_t[::1] counts = result.ravel()
    with nogil:
        for row in range(codes.shape[0]):
            counts[(codes[row] + 1) * spacing + (row & spacing - 1)] += 1
    return result.sum(axis=1)


def are_whole(const double[::1] weights):
    """Whether all are integers of 64 bits."""
    cdef Py_ssize_t row
    for row in range(weights.shape[0]):
        if not fabs(weights[row]) < 9e18 or weights[row] != <int64_t>weights[row]:
            return False
    return True


def small_offsets(const int64_t[::1] numbers):
    """Each number's distance from the least, the least, and which distances occur; None if they lie far apart."""
    cdef Py_ssize_t row, rows = numbers.shape[0]
    cdef int64_t least = INT64_MAX, most = INT64_MIN
    with nogil:
        for row in range(rows):
            least, most = min(least, numbers[row]), max(most, numbers[row])
    if not rows or <uint64_t>most - <uint64_t>least > <uint64_t>rows + 256:
        return None
    result, occurring = np.empty(rows, np.int32), np.zeros(most - least + 1, np.int8)
    cdef int32_t[::1] offsets = result
    cdef int8_t[::1] occurs = occurring
    with nogil:
        for row in range(rows):
            offsets[row] = <int32_t>(numbers[row] - least)
            occurs[numbers[row] - least] = 1
    return result, least, occurring.view(bool)
