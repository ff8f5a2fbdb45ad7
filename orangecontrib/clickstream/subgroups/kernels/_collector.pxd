from libc.stdint cimport int32_t, int64_t, uint8_t

from ._measures cimport Scoring, Sums


cdef struct Node:
    Sums sums
    int32_t parent
    int32_t item


cdef struct Rank:
    double merit
    int length


cdef class Collector:
    cdef Scoring scoring
    cdef int depth, required
    cdef const double[::1] item_scores, length_scores
    cdef Node* nodes
    cdef Py_ssize_t size, capacity, most_nodes
    cdef Rank* heap
    cdef Py_ssize_t keep, kept
    cdef Rank least
    cdef double[::1] shared_floor
    cdef object crew
    cdef int64_t work
    cdef bint stopped

    cdef Rank rank(self, Sums sums, int length, double score) noexcept nogil
    cdef bint reaches(self, Rank rank) noexcept nogil
    cdef void offer(self, Rank rank) noexcept nogil
    cdef bint promising(self, Sums sums, int length) noexcept nogil
    cdef int32_t record(self, int32_t parent, int32_t item, Sums sums) noexcept nogil
    cdef void drop_if_barren(self, int32_t node) noexcept nogil
    cdef bint claim(self, int32_t item) noexcept nogil
    cdef void spend(self, int64_t work) noexcept nogil
