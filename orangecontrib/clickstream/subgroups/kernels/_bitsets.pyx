"""Depth-first search with a bit for each trial. The rarer class comes first, and its count often settles the matter."""

import numpy as np

cimport cython
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint64_t

from ._collector cimport Collector, Rank
from ._measures cimport COVERAGE, Sums
from ._popcount cimport CountCommon, counter

ctypedef fused code_t:
    int8_t
    int16_t
    int32_t
    int64_t


cdef struct Candidate:
    double rare
    double common
    int32_t item
    bint extends  # Whether a longer rule with this item could be wanted.


def set_level_bits(const code_t[::1] codes, const int32_t[::1] level_of_code, const int32_t[::1] cells,
                   Py_ssize_t first_word, uint64_t[:, ::1] bits):
    """For each trial, given by its cell, set its bit in the row of its level."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(cells.shape[0]):
            bits[level_of_code[codes[cells[i]] + 1], first_word + (i >> 6)] |= (<uint64_t>1) << (i & 63)


@cython.final
cdef class BitsetSearch:
    cdef Collector collector
    cdef CountCommon count
    cdef const uint64_t[:, ::1] bits
    cdef uint64_t[:, ::1] covers
    cdef const int32_t[::1] dimension_of
    cdef Candidate* candidates
    cdef Py_ssize_t items, words, rare_words, block
    cdef bint positives_are_rare
    cdef object memory

    def __init__(self, Collector collector, bits, Py_ssize_t rare_words, bint positives_are_rare, dimension_of,
                 str instruction_set):
        self.collector = collector
        self.count = counter(instruction_set)
        self.bits = bits
        self.items, self.words = bits.shape
        self.rare_words = rare_words
        self.positives_are_rare = positives_are_rare
        self.dimension_of = dimension_of
        # When only rules of the rare class are wanted, the common class is counted in blocks, and may be given up on.
        wants_common = collector.scoring.low if positives_are_rare else collector.scoring.high
        gives_up = collector.keep and not wants_common and collector.scoring.measure != COVERAGE
        self.block = 384 if gives_up else self.words
        self.covers = np.empty((collector.depth, self.words), np.uint64)
        cdef int8_t[::1] memory = np.empty((collector.depth + 1) * self.items * sizeof(Candidate), np.int8)
        self.memory = memory
        self.candidates = <Candidate*>&memory[0]

    def run(self, double rare, double common):
        cdef Py_ssize_t item
        self.covers[0, :] = <uint64_t>-1
        with nogil:
            for item in range(self.items):
                self.candidates[item] = Candidate(rare, common, <int32_t>item, True)
            self.expand(self.candidates, self.items, Candidate(rare, common, -1, True), -1, 0, 0)

    cdef inline Sums sums(self, double rare, double common) noexcept nogil:
        return Sums(rare + common, rare if self.positives_are_rare else common, 0)

    cdef void expand(self, const Candidate* siblings, Py_ssize_t size, Candidate own, int32_t node, int length,
                     double score) noexcept nogil:
        """Visit the refinements of a rule by its later siblings' items: one that failed beside it fails under it too."""
        cdef Candidate* children = self.candidates + (length + 1) * self.items
        cdef Py_ssize_t found = self.count_children(siblings, size, own, length, score, children), i, later, word
        cdef const uint64_t* bits
        cdef const uint64_t* cover = &self.covers[length, 0]
        cdef uint64_t* narrowed
        cdef int32_t item, child
        cdef double child_score
        cdef bint wanted, expands
        cdef Sums sums
        for i in range(found):
            item = children[i].item
            if self.collector.stopped or (length < self.collector.required and self.dimension_of[item] != length):
                return
            if length == 0 and not self.collector.claim(item):
                continue
            sums = self.sums(children[i].rare, children[i].common)
            child_score = score + self.collector.item_scores[item]
            wanted = not self.collector.keep or self.collector.reaches(
                self.collector.rank(sums, length + 1, child_score))
            later = i + 1
            expands = children[i].extends and self.collector.promising(sums, length + 2)
            while expands and later < found and self.dimension_of[children[later].item] == self.dimension_of[item]:
                later += 1
            expands = expands and later < found
            if not (wanted or expands):
                continue
            child = self.collector.record(node, item, sums)
            if expands:
                bits, narrowed = &self.bits[item, 0], &self.covers[length + 1, 0]
                for word in range(self.words):
                    narrowed[word] = cover[word] & bits[word]
                self.expand(children + later, found - later, children[i], child, length + 1, child_score)
            if not wanted:
                self.collector.drop_if_barren(child)

    cdef Py_ssize_t count_children(self, const Candidate* siblings, Py_ssize_t size, Candidate own, int length,
                                   double score, Candidate* children) noexcept nogil:
        cdef const uint64_t* cover = &self.covers[length, 0]
        cdef const uint64_t* bits
        cdef Py_ssize_t i, start, found = 0, words = 0
        cdef double rare, common, child_score, hopeless = -1
        cdef int32_t item
        cdef bint wanted, extends
        cdef Sums sums
        cdef Rank rank
        for i in range(size):
            if not siblings[i].extends:
                continue
            item = siblings[i].item
            bits = &self.bits[item, 0]
            rare = self.count(cover, bits, self.rare_words)
            words += self.rare_words + 32
            if rare <= hopeless:
                continue
            if not self.collector.promising(self.sums(rare, own.common), length + 1):
                hopeless = rare  # Bounds only fall with the counts, so any smaller count is hopeless too.
                continue
            child_score = score + self.collector.item_scores[item]
            common, start = 0, self.rare_words
            while start < self.words:
                common += self.count(cover + start, bits + start, min(self.block, self.words - start))
                start += self.block
                if start < self.words and not self.collector.reaches(
                    self.collector.rank(self.sums(rare, common), length + 1, child_score)
                ):
                    # The rest could only make it worse. An upper bound serves a rule that may just lead to others.
                    common = min(own.common, siblings[i].common)
                    break
            words += start - self.rare_words
            sums = self.sums(rare, common)
            if sums.trials < self.collector.scoring.min_coverage:
                continue
            wanted = True
            if self.collector.keep:
                rank = self.collector.rank(sums, length + 1, child_score)
                wanted = self.collector.reaches(rank)
                # Past the required attributes only: before them, a counted rule need not be one that is allowed.
                if wanted and (length >= self.collector.required or self.dimension_of[item] == length):
                    self.collector.offer(rank)
            extends = self.collector.promising(sums, length + 2)
            if wanted or extends:
                children[found] = Candidate(rare, common, item, extends)
                found += 1
        self.collector.spend(words // 8)
        return found
