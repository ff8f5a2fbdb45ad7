"""Depth-first search over weighted rows, which merge as attributes are left behind.

A row at attribute j is known only by its suffix, its levels from j on. Suffixes are numbered, so a row is one 32-bit
id however many attributes there are: `head[id]` is its level at j, and `tail[id]` its id at j + 1. Ids and rows
are in the order of their tails, so rows that merge are always neighbours.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from ._collector cimport Collector, Rank, promising, rank_of, reaches
from ._measures cimport Sums


cdef struct Row:
    Sums sums
    int64_t id


cdef struct Level:
    Sums sums
    int64_t rows


cdef struct Dimension:
    const int32_t* head
    const int32_t* tail  # NULL where too few rows merge to pay for it; ids then stay as they are.
    int32_t levels
    int32_t first_item
    int32_t end_item
    bint has_ranges


cdef struct Scratch:  # One for each length of rule.
    Row* rows
    int32_t* order
    int32_t* starts
    uint8_t* is_member
    Level* histogram
    Sums* running  # The histogram's cumulative sums, for items that are ranges of levels.


cdef inline void add(Sums* to, const Sums* other) noexcept nogil:
    to.trials += other.trials
    to.positives += other.positives
    to.extra += other.extra


cdef struct Merger:  # It writes rows, and sums those that follow each other with the same id.
    Row* out
    Py_ssize_t size
    int32_t last_id


cdef inline void merge(Merger* merger, int32_t id, Sums sums) noexcept nogil:
    """Add to the last row if it has this id, or else append one. That cannot be predicted, so nothing branches."""
    merger.out[merger.size] = Row(Sums(0, 0, 0), id)
    merger.size += id != merger.last_id
    merger.last_id = id
    add(&merger.out[merger.size - 1].sums, &sums)


def number_suffixes(const int32_t[::1] levels, Py_ssize_t level_count, const int32_t[::1] tails, Py_ssize_t tail_count):
    """Prepend an attribute to the cells' suffixes. Give each cell's new id, and each id's head and tail."""
    cdef Py_ssize_t cells = levels.shape[0], cell, level, tail, size = 0
    results = [np.empty(cells + 1, np.int32) for _ in range(3)]
    cdef int32_t[::1] ids = results[0], head_of = results[1], tail_of = results[2]
    cdef int32_t[:, ::1] id_of = np.zeros((tail_count, level_count), np.int32)
    cdef int32_t occurs
    with nogil:
        for cell in range(cells):
            id_of[tails[cell], levels[cell]] = 1
        for tail in range(tail_count):
            for level in range(level_count):
                occurs, id_of[tail, level] = id_of[tail, level], <int32_t>size
                head_of[size], tail_of[size] = <int32_t>level, <int32_t>tail
                size += occurs
        for cell in range(cells):
            ids[cell] = id_of[tails[cell], levels[cell]]
    return results[0][:cells], results[1][:size].copy(), results[2][:size].copy()


def cells_by_id(const int32_t[::1] ids, Py_ssize_t id_count):
    """Do as a stable `np.argsort` does, by counting."""
    result = np.empty(ids.shape[0], np.int32)
    cdef int32_t[::1] order = result, starts = np.zeros(id_count + 1, np.int32)
    cdef Py_ssize_t cell, id
    with nogil:
        for cell in range(ids.shape[0]):
            starts[ids[cell] + 1] += 1
        for id in range(id_count):
            starts[id + 1] += starts[id]
        for cell in range(ids.shape[0]):
            order[starts[ids[cell]]] = <int32_t>cell
            starts[ids[cell]] += 1
    return result


@cython.final
cdef class WeightedSearch:
    """This is one thread's walk. Item i covers the levels in ranges[range_starts[i]:range_starts[i + 1]]."""

    cdef Collector collector
    cdef Dimension* dimensions
    cdef int dimension_count
    cdef Scratch* scratch
    cdef const int32_t[::1] range_starts
    cdef const int32_t[:, ::1] ranges
    cdef list arrays  # These own the memory that the pointers lead to.

    def __init__(self, Collector collector, heads, tails, level_counts, item_starts, range_starts, ranges):
        cdef const int32_t[::1] view
        cdef int j
        cdef Py_ssize_t rows = len(heads[0]) + 1, levels = max(level_counts) + 2
        self.collector = collector
        self.arrays = [heads, tails]
        self.range_starts = range_starts
        self.ranges = ranges
        self.dimension_count = len(heads)
        self.dimensions = <Dimension*>self.reserve(len(heads) * sizeof(Dimension))
        for j in range(len(heads)):
            self.dimensions[j] = Dimension(NULL, NULL, level_counts[j], item_starts[j], item_starts[j + 1], False)
            view = heads[j]
            self.dimensions[j].head = &view[0]
            if tails[j] is not None:
                view = tails[j]
                self.dimensions[j].tail = &view[0]
            own = ranges[range_starts[item_starts[j]] : range_starts[item_starts[j + 1]]]
            self.dimensions[j].has_ranges = (own[:, 1] - own[:, 0] > 1).any()
        self.scratch = <Scratch*>self.reserve(collector.depth * sizeof(Scratch))
        for j in range(collector.depth):
            self.scratch[j].rows = <Row*>self.reserve(rows * sizeof(Row))
            self.scratch[j].order = <int32_t*>self.reserve(rows * sizeof(int32_t))
            self.scratch[j].starts = <int32_t*>self.reserve(levels * sizeof(int32_t))
            self.scratch[j].is_member = <uint8_t*>self.reserve(levels)
            self.scratch[j].histogram = <Level*>self.reserve(levels * sizeof(Level))
            self.scratch[j].running = <Sums*>self.reserve(levels * sizeof(Sums))

    cdef void* reserve(self, Py_ssize_t size) except NULL:
        """Take memory from NumPy, which asks the system for large pages. Small ones are slow to touch first."""
        cdef uint8_t[::1] memory = np.empty(size, np.uint8)
        self.arrays.append(memory)
        return &memory[0]

    def run(self, const int32_t[::1] cells, const int32_t[::1] ids, const double[:] trials, const double[:] positives,
            const double[:] extra):
        """Search these cells, whose ids at the first attribute ascend. The weights are those of all cells."""
        cdef Merger merger = Merger(self.scratch[0].rows, 0, -1)
        cdef Py_ssize_t i
        with nogil:
            for i in range(cells.shape[0]):
                merge(&merger, ids[i], Sums(trials[cells[i]], positives[cells[i]], extra[cells[i]]))
            self.expand(merger.size, 0, -1, 0, 0)

    cdef void expand(self, Py_ssize_t size, int first, int32_t node, int length, double score) noexcept nogil:
        """Visit the refinements, by attributes from `first` on, of a rule whose rows are in its length's scratch."""
        cdef Row* rows = self.scratch[length].rows
        cdef Level* histogram = self.scratch[length].histogram
        cdef Level* level
        cdef const Dimension* dimension
        cdef Merger merger
        cdef Py_ssize_t i
        cdef int j
        for j in range(first, self.dimension_count):
            dimension = &self.dimensions[j]
            memset(histogram, 0, dimension.levels * sizeof(Level))
            for i in range(size):
                level = &histogram[dimension.head[rows[i].id]]
                add(&level.sums, &rows[i].sums)
                level.rows += 1
            self.visit_items(size, j, node, length, score)
            self.collector.spend(size + dimension.end_item - dimension.first_item)
            if j < self.collector.required or self.collector.stopped:
                return
            if dimension.tail != NULL and j + 1 < self.dimension_count:
                merger = Merger(rows, 0, -1)
                for i in range(size):
                    merge(&merger, dimension.tail[rows[i].id], rows[i].sums)
                size = merger.size

    cdef void visit_items(self, Py_ssize_t size, int j, int32_t node, int length, double score) noexcept nogil:
        """Refine a rule by each item of attribute j, whose histogram is ready. Record and expand what is worth it."""
        cdef const Dimension* dimension = &self.dimensions[j]
        cdef Scratch* scratch = &self.scratch[length]
        cdef bint is_sorted = False, wanted = True, expands
        cdef int32_t item, child, level
        cdef Py_ssize_t selected
        cdef double child_score
        cdef Sums sums
        cdef Rank rank
        if dimension.has_ranges:
            scratch.running[0] = Sums(0, 0, 0)
            for level in range(dimension.levels):
                scratch.running[level + 1] = scratch.running[level]
                add(&scratch.running[level + 1], &scratch.histogram[level].sums)
        for item in range(dimension.first_item, dimension.end_item):
            sums = self.item_sums(scratch, item)
            if sums.trials < self.collector.scoring.min_coverage:
                continue
            if self.collector.stopped:
                return
            if length == 0 and not self.collector.claim(item, item):
                continue
            child_score = score + self.collector.item_scores[item]
            if self.collector.keep:
                rank = rank_of(self.collector, sums, length + 1, child_score)
                wanted = reaches(self.collector, rank)
                if wanted:
                    self.collector.offer(rank)
            expands = (length + 1 < self.collector.depth and j + 1 < self.dimension_count
                       and promising(self.collector, sums, length + 2))
            if not (wanted or expands):
                continue
            child = self.collector.record(node, item, sums)
            if expands:
                level = self.only_level(item)
                if level < 0:
                    selected = self.select_ranges(scratch, size, dimension, item)
                else:
                    if not is_sorted:
                        sort_by_level(scratch, size, dimension)
                        is_sorted = True
                    selected = select_level(scratch, dimension, level)
                self.collector.work += selected
                self.expand(selected, j + 1, child, length + 1, child_score)
            if not wanted:
                self.collector.drop_if_barren(child)

    cdef inline Sums item_sums(self, const Scratch* scratch, int32_t item) noexcept nogil:
        """Sum the histogram over an item's levels."""
        cdef Sums sums = Sums(0, 0, 0)
        cdef int32_t r, low, end
        for r in range(self.range_starts[item], self.range_starts[item + 1]):
            low, end = self.ranges[r, 0], self.ranges[r, 1]
            if end == low + 1:
                add(&sums, &scratch.histogram[low].sums)
            else:
                sums.trials += scratch.running[end].trials - scratch.running[low].trials
                sums.positives += scratch.running[end].positives - scratch.running[low].positives
                sums.extra += scratch.running[end].extra - scratch.running[low].extra
        return sums

    cdef inline int32_t only_level(self, int32_t item) noexcept nogil:
        """Give the level that an item covers, or -1 if it covers several."""
        cdef int32_t first = self.range_starts[item], low = self.ranges[first, 0]
        return low if self.range_starts[item + 1] == first + 1 and self.ranges[first, 1] == low + 1 else -1

    cdef Py_ssize_t select_ranges(self, Scratch* scratch, Py_ssize_t size, const Dimension* dimension,
                                  int32_t item) noexcept nogil:
        """Do as `select_level` does, for an item of several. Its rows are picked from all, to keep their order."""
        cdef Merger merger = Merger(scratch[1].rows, 0, -1)
        cdef int32_t* picked = scratch[1].order
        cdef Py_ssize_t i, count = 0
        cdef Row row
        cdef int32_t r
        memset(scratch.is_member, 0, dimension.levels)
        for r in range(self.range_starts[item], self.range_starts[item + 1]):
            memset(scratch.is_member + self.ranges[r, 0], 1, self.ranges[r, 1] - self.ranges[r, 0])
        for i in range(size):
            picked[count] = <int32_t>i
            count += scratch.is_member[dimension.head[scratch.rows[i].id]]
        for i in range(count):
            row = advanced(&scratch.rows[picked[i]], dimension)
            merge(&merger, <int32_t>row.id, row.sums)
        return merger.size


cdef inline Py_ssize_t select_level(Scratch* scratch, const Dimension* dimension, int32_t level) noexcept nogil:
    """Put a level's rows, one attribute on, into the next scratch, and count them. They have distinct tails."""
    cdef const int32_t* picked = scratch.order + scratch.starts[level]
    cdef const Row* rows = scratch.rows
    cdef Row* out = scratch[1].rows
    cdef Py_ssize_t i, count = scratch.histogram[level].rows
    for i in range(count):
        out[i] = advanced(&rows[picked[i]], dimension)
    return count


cdef inline Row advanced(const Row* row, const Dimension* dimension) noexcept nogil:
    return Row(row.sums, row.id if dimension.tail == NULL else dimension.tail[row.id])


cdef void sort_by_level(Scratch* scratch, Py_ssize_t size, const Dimension* dimension) noexcept nogil:
    """Fill `order` with the rows by level, and `starts` with where each level begins."""
    cdef int32_t* starts = scratch.starts
    cdef int32_t level
    cdef Py_ssize_t i
    starts[0] = starts[1] = 0
    for level in range(dimension.levels):
        starts[level + 2] = starts[level + 1] + <int32_t>scratch.histogram[level].rows
    for i in range(size):
        level = dimension.head[scratch.rows[i].id] + 1
        scratch.order[starts[level]] = <int32_t>i
        starts[level] += 1
