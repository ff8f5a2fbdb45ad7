"""Passes over coded columns that NumPy would first widen to 64 bits, or make once for each column."""

import numpy as np

cimport cython
from libc.math cimport fabs
from libc.stdint cimport INT64_MAX, INT64_MIN, int8_t, int16_t, int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from ..base.hashing import GOLDEN_MULTIPLIER

from ..base._intrinsics cimport allocated, lowest_bit, prefetch
from ._columns cimport Columns, code_t

ctypedef fused new_code_t:
    int8_t
    int16_t
    int32_t
    int64_t

cdef enum:
    BLOCK = 1024  # Rows that are packed at a time, few enough to stay in the nearest cache.
    COPIES = 4  # Of a histogram, so that a run of one code does not wait on its own last sum.
    MOST_JOINT_BITS = 10  # The copies of a histogram of so many bits still fit that cache.
    FIRST_TABLE_BITS = 15

cdef uint64_t MIX = GOLDEN_MULTIPLIER


cdef struct Pair:
    double trials
    double positives


cdef struct Table:
    int32_t* slots  # There are 2**bits. Each holds a group, counted from 1, or 0 if it is empty.
    int bits
    uint32_t* keys  # Each group's words.
    Py_ssize_t count
    bint mostly_new


cdef struct Word:
    int first_column
    int end_column
    int bits


cdef inline int bit_length(Py_ssize_t number) noexcept nogil:
    """Count the bits that a number needs."""
    cdef int bits = 0
    while number >> bits:
        bits += 1
    return bits


@cython.final
cdef class Packing:
    """A packing puts neighbouring columns' codes side by side in words, the first highest.

    A column that is wider than `most_bits` has a word to itself.
    """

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
        """Write one word of the keys of `size` rows from `start` on."""
        cdef int column
        memset(out, 0, size * sizeof(uint32_t))
        for column in range(self.words[word].first_column, self.words[word].end_column):
            self.columns.shift_in(column, self.bits[column], start, size, out)


def row_keys(columns, sizes, Py_ssize_t rows):
    """Give each row's key, whose words sort as its codes do."""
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
    """Give each row's group, by first occurrence, and each group's key. It is a hash table with linear probing."""
    cdef Packing packing = Packing(columns, sizes, rows, 32)
    cdef Py_ssize_t width = packing.count, start = 0, size, w, at, count = 0, room = 0, group
    result, all_keys = np.empty(rows, np.int64), np.empty((rows + 1, width), np.uint32)
    cdef int64_t[::1] groups = result
    cdef uint32_t[:, ::1] keys = all_keys, block = np.empty((width, BLOCK), np.uint32)
    cdef int32_t[::1] slots
    cdef Table table
    # A full table is at most half full, and a small one at most a quarter.
    cdef int bits = 0, full_bits = bit_length(2 * rows + min(2 * rows, 1 << 14))
    while start < rows:
        # The table grows with the groups, so that it stays in the cache while they are few. If most of the first
        # rows are new, it gets its full size at once.
        bits = full_bits if mostly_new(count, start) else min(max(bits + 3, FIRST_TABLE_BITS), full_bits)
        room = <Py_ssize_t>1 << bits
        slots = np.full(room, 0, np.int32)  # The pages of `np.zeros` would be read first, and so be mapped twice.
        with nogil:
            for group in range(count):
                at = home(&keys[group, 0], width, 1) >> (64 - bits)
                while slots[at]:
                    at = (at + 1) & (room - 1)
                slots[at] = <int32_t>group + 1
            while start < rows and 2 * (count + min(BLOCK, rows - start)) <= room:
                size = min(BLOCK, rows - start)
                for w in range(width):
                    packing.fill(w, start, size, &block[w, 0])
                # The usual widths are spelt out, for the compiler to unroll the loops over words.
                table = Table(&slots[0], bits, &keys[0, 0], count, mostly_new(count, start))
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


cdef inline bint mostly_new(Py_ssize_t groups, Py_ssize_t rows) noexcept nogil:
    return 10 * groups > 9 * rows


cdef inline Py_ssize_t number_block(Table table, const uint32_t* block, Py_ssize_t width, Py_ssize_t size,
                                    int64_t* groups) noexcept nogil:
    """Write the groups of a block of keys, and give how many groups there are now."""
    cdef size_t[BLOCK] homes
    cdef size_t at, last = (<size_t>1 << table.bits) - 1
    cdef Py_ssize_t i, w, group
    cdef uint32_t differs
    for i in range(size):
        homes[i] = home(block + i, width, BLOCK) >> (64 - table.bits)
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
            # An empty slot gives -1, which becomes the new group. Masks replace branches that would be mispredicted.
            group += (table.count + 1) & (group >> 63)
            differs = 0
            for w in range(width):
                differs |= table.keys[group * width + w] ^ block[w * BLOCK + i]
            if not differs:
                break
            at = (at + 1) & last
        table.slots[at], groups[i] = <int32_t>group + 1, group
        table.count += group == table.count  # Again without a branch.
    return table.count


cdef inline uint64_t home(const uint32_t* key, Py_ssize_t width, Py_ssize_t step) noexcept nogil:
    """Hash a key whose words lie `step` apart. The highest bits tell its first slot."""
    cdef uint64_t mixed = 0
    cdef Py_ssize_t w
    for w in range(width):
        mixed = (mixed + key[w * step]) * MIX
    return (mixed ^ (mixed >> 32)) * MIX


def totals(columns, sizes, const double[::1] trials, const double[::1] positives):
    """Sum each column's trials and positives by code. Each result is shaped (size + 1, 2), with missing first.

    Columns with few codes share one pass: it sums by their joint code, and each one's totals are read from that.
    """
    cdef Py_ssize_t rows = trials.shape[0], block, start, size, i
    cdef Packing packing = Packing(columns, sizes, rows, 8 if rows < 100_000 else MOST_JOINT_BITS)
    cdef Py_ssize_t spacing, room = 0
    cdef int word, column, bits, shift
    for word in range(packing.count):
        room += copies(packing.words[word].bits) << packing.words[word].bits
    cdef double[:, ::1] scratch = np.zeros((room, 2))
    cdef Pair* histogram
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
                if spacing == COPIES:
                    for i in range(size):
                        words[i] = words[i] * COPIES + <uint32_t>i % COPIES
                for i in range(size):
                    add(&histogram[words[i]], pairs[i])
                histogram += spacing << packing.words[word].bits
    margins, histogram = [], <Pair*>&scratch[0, 0]
    for word in range(packing.count):
        bits = shift = packing.words[word].bits
        for column in range(packing.words[word].first_column, packing.words[word].end_column):
            shift -= packing.bits[column]
            margins.append(margin_of(histogram, bits, shift, packing.bits[column])[: sizes[column] + 1])
        histogram += copies(bits) << bits
    return margins


cdef margin_of(const Pair* histogram, int joint_bits, int shift, int bits):
    """Sum a joint histogram and its copies by one column's code, which is `bits` of the joint code from `shift` up."""
    cdef Py_ssize_t joint, copy, spacing = copies(joint_bits), codes = <Py_ssize_t>1 << bits
    cdef Pair total
    result = np.zeros((codes, 2))
    cdef double[:, ::1] sums = result
    with nogil:
        for joint in range(<Py_ssize_t>1 << joint_bits):
            total = histogram[joint * spacing]
            for copy in range(1, spacing):
                add(&total, histogram[joint * spacing + copy])
            add(<Pair*>&sums[(joint >> shift) & (codes - 1), 0], total)
    return result


cdef inline Py_ssize_t copies(int bits) noexcept nogil:
    return COPIES if bits <= MOST_JOINT_BITS else 1


cdef inline void add(Pair* to, Pair other) noexcept nogil:
    to[0] = Pair(to.trials + other.trials, to.positives + other.positives)


def sum_by_pairs(const int32_t[::1] cell, const int32_t[::1] group, Py_ssize_t cells, Py_ssize_t groups,
                 const double[::1] trials, const double[::1] positives):
    """Sum trials and positives by (cell, group), in that order. Rows with no group or no trials are left out.

    A counting sort brings each cell's rows together. The groups that a cell has met are then marked as bits, which are
    read off in order.
    """
    cdef Py_ssize_t rows = cell.shape[0], row, at, own, word, low, high, size = 0, start = 0
    results = np.empty(rows, np.int32), np.empty(rows, np.int32), np.empty(rows), np.empty(rows)
    cdef int32_t[::1] out_cell = results[0], out_group = results[1], ends = np.zeros(cells + 1, np.int32)
    cdef double[::1] out_trials = results[2], out_positives = results[3]
    cdef double[:, ::1] sums = np.zeros((groups + 1, 2))
    cdef uint64_t[::1] met = np.zeros(groups // 64 + 1, np.uint64)
    with nogil:
        for row in range(rows):
            if group[row] >= 0 and (trials[row] > 0 or positives[row] != 0):
                ends[cell[row] + 1] += 1
        for own in range(cells):
            ends[own + 1] += ends[own]
        for row in range(rows):
            if group[row] >= 0 and (trials[row] > 0 or positives[row] != 0):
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
    # A copy lets go of the unused memory, if there is much.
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
    """Count the rows that have each code, with missing first."""
    cdef Py_ssize_t row, spacing = COPIES if values < 1 << 14 else 1
    result = np.zeros((values + 1, spacing), np.int64)
    cdef int64_t[::1] counts = result.ravel()
    with nogil:
        for row in range(codes.shape[0]):
            counts[(codes[row] + 1) * spacing + (row & (spacing - 1))] += 1
    return result.sum(axis=1)


def representatives(const code_t[::1] groups, Py_ssize_t count):
    """Give the last row of each of so many groups, or 0 for one that has none."""
    cdef Py_ssize_t row
    result = np.zeros(count, np.intp)
    cdef Py_ssize_t[::1] rows = result
    with nogil:
        for row in range(groups.shape[0]):
            rows[groups[row]] = row
    return result


def are_whole(const double[::1] weights):
    """Tell whether all are integers of 64 bits."""
    cdef Py_ssize_t row
    for row in range(weights.shape[0]):
        if not fabs(weights[row]) < 9e18 or weights[row] != <int64_t>weights[row]:
            return False
    return True


def small_offsets(const int64_t[::1] numbers):
    """Give each number's distance from the least, the least, and which distances occur; None if they lie far apart."""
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
