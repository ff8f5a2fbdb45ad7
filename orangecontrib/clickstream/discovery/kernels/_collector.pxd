cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t

from ._measures cimport Scoring, Sums, best_below, direction, falls_short, merit


cdef enum:
    # Longer than any rule, so that a rank of this length loses every tie.
    NO_LENGTH = 255


cdef struct Node:
    Sums sums
    int32_t parent
    int32_t item


cdef struct Rank:
    double merit
    int length


@cython.final
cdef class Bar:
    cdef Rank* heap
    cdef Py_ssize_t keep, kept
    cdef double floor
    cdef cython.pythread_type_lock lock


@cython.final
cdef class Collector:
    cdef Scoring scoring
    cdef int depth, required
    cdef const double[::1] item_scores, length_scores
    cdef Node* nodes
    cdef Py_ssize_t size, capacity, most_nodes, keep
    cdef Bar bar
    cdef Rank least
    cdef object crew
    cdef int64_t work
    cdef int32_t turn
    cdef bint alone, stopped

    cdef void offer(self, Rank rank) noexcept nogil
    cdef int32_t record(self, int32_t parent, int32_t item, Sums sums) noexcept nogil
    cdef void drop_if_barren(self, int32_t node) noexcept nogil
    cdef bint claim(self, int32_t item, int32_t turn) noexcept nogil
    cdef void spend(self, int64_t work) noexcept nogil


# These are asked about every candidate, so they are compiled into each search.

cdef inline double margin(double merit) noexcept nogil:
    """Give the slack that keeps rounding in a bound from cutting off a rule that ties."""
    return 1e-11 * fabs(merit)


cdef inline Rank rank_of(Collector collector, Sums sums, int length, double score) noexcept nogil:
    """Rank a rule by its merit and length. One that is unwanted, too short or far below the bar ranks below all."""
    score += collector.length_scores[length]
    if length < collector.required or falls_short(&collector.scoring, sums, score, collector.bar.floor):
        return Rank(-INFINITY, NO_LENGTH + 1)
    cdef int way = direction(&collector.scoring, sums)
    if way == 0:
        return Rank(-INFINITY, NO_LENGTH + 1)
    return Rank(merit(&collector.scoring, sums, way > 0, length, score), length)


cdef inline bint reaches(Collector collector, Rank rank) noexcept nogil:
    """Tell whether a rule of this rank could be among the best."""
    cdef double floor = collector.bar.floor
    if rank.merit == collector.least.merit:
        return rank.length <= collector.least.length and rank.merit >= floor
    return rank.merit > -INFINITY and rank.merit + margin(rank.merit) >= max(floor, collector.least.merit)


cdef inline bint promising(Collector collector, Sums sums, int length) noexcept nogil:
    """Tell whether a rule of this length, within these rows, could be wanted."""
    if length > collector.depth or sums.trials < collector.scoring.min_coverage:
        return False
    return collector.keep == 0 or reaches(collector, Rank(best_below(&collector.scoring, sums, length), length))
