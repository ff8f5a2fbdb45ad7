"""Depth-first search with a bit for each trial. The rarer class comes first, and its count often settles the matter."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memset

from ...base._intrinsics cimport allocated
from ...counts._columns cimport Columns
from ._collector cimport Collector, Rank, promising, rank_of, reaches
from ._measures cimport COVERAGE, Sums
from ...base._popcount cimport CountCommon, counter

cdef enum:
    LINE = 8  # Words. Each class starts on a line, and the widest instructions take one at a time.
    BLOCK = 4 * LINE  # Words that are filled at a time.
    PARTS = 16  # The common class is counted in about so many parts, and may be given up on after each.
    CALL_WORDS = 32  # A count's fixed cost, in words.
    WORDS_PER_VISIT = 8  # Work is reported in visits to a weighted row.


cdef struct Candidate:
    double rare  # The rule's trials of the rarer class.
    double common
    int32_t item
    bint extends  # Whether a longer rule with this item could be wanted.


@cython.final
cdef class Bitsets:
    """Bitsets have a row for each item, and a bit for each trial. The cells must hold whole numbers."""

    cdef int32_t[::1] cells
    cdef uint64_t[:, ::1] bits
    cdef Py_ssize_t rare, common, rare_words, words
    cdef bint positives_are_rare

    def __init__(self, const double[::1] trials, const double[::1] positives, Py_ssize_t all_trials,
                 Py_ssize_t all_positives, Py_ssize_t items):
        self.positives_are_rare = 2 * all_positives <= all_trials
        self.rare = min(all_positives, all_trials - all_positives)
        self.common = all_trials - self.rare
        self.rare_words = words_for(self.rare + 2)  # `repeated` writes up to two trials ahead.
        self.words = self.rare_words + words_for(self.common)
        self.bits = np.empty((items, self.words), np.uint64)
        cdef int32_t[::1] cells = np.zeros(64 * self.words + 2, np.int32)
        self.cells = cells
        cdef int32_t* of_positives = &cells[0] + (0 if self.positives_are_rare else 64 * self.rare_words)
        cdef int32_t* of_negatives = &cells[0] + (64 * self.rare_words if self.positives_are_rare else 0)
        cdef Py_ssize_t cell
        with nogil:
            for cell in range(trials.shape[0]):
                of_positives = repeated(of_positives, <int32_t>cell, <Py_ssize_t>positives[cell])
                of_negatives = repeated(of_negatives, <int32_t>cell, <Py_ssize_t>(trials[cell] - positives[cell]))

    def fill(self, Columns codes, Columns level_of_code, const int32_t[::1] levels, const int32_t[::1] item_starts,
             const int32_t[::1] range_starts, const int32_t[:, ::1] ranges, int first, int step):
        """Fill the rows of every `step`-th attribute from `first` on.

        A block of trials at a time, their levels are looked up as bytes and sliced into one plane for each bit. The
        planes are combined into a row for each level, and those into a row for each item.
        """
        cdef Py_ssize_t j, most_levels = 0
        for j in range(levels.shape[0]):
            most_levels = max(most_levels, levels[j])
        cdef uint64_t[8 * BLOCK] octets
        cdef uint64_t[32][BLOCK] planes
        # Row n + 1 has the trials of level n, and then those of all up to it: a range is the difference of two rows.
        cdef uint64_t[:, ::1] rows = np.zeros((most_levels + 1, BLOCK), np.uint64)
        cdef uint64_t* below = &rows[0, 0]
        cdef uint64_t* out
        cdef Py_ssize_t start, size, item, run
        cdef int plane, width
        j = first
        with nogil:
            while j < levels.shape[0]:
                start, width = 0, 0
                while levels[j] > 1 << width:
                    width += 1
                while start < self.words:
                    size = min(BLOCK, self.words - start)
                    for plane in range(width):
                        if plane % 8 == 0:
                            codes.look_up(j, <const int32_t*>level_of_code.views[j].buf, plane,
                                          &self.cells[64 * start], 64 * size, octets)
                        slice_off(planes[plane], octets, plane % 8, size)
                    tell_levels_apart(below + BLOCK, &planes[0][0], width, levels[j])
                    for item in range(item_starts[j], item_starts[j + 1]):
                        out = &self.bits[item, start]
                        memset(out, 0, size * sizeof(uint64_t))
                        for run in range(range_starts[item], range_starts[item + 1]):
                            add_difference(out, below + BLOCK * ranges[run, 1], below + BLOCK * ranges[run, 0], size)
                    start += BLOCK
                j += step


cdef inline Py_ssize_t words_for(Py_ssize_t trials) noexcept nogil:
    """Count the words that hold so many bits, in whole lines."""
    return LINE * ((trials + 64 * LINE - 1) // (64 * LINE))


cdef inline int32_t* repeated(int32_t* out, int32_t cell, Py_ssize_t times) noexcept nogil:
    """Write a cell's number so many times, and give the place after it."""
    cdef Py_ssize_t i
    out[0] = out[1] = cell  # Most cells have none or few, and a loop's end is hard to predict. Later cells overwrite it.
    for i in range(2, times):
        out[i] = cell
    return out + times


cdef inline void slice_off(uint64_t* plane, const uint64_t* octets, int bit, Py_ssize_t words) noexcept nogil:
    """Gather one bit of each trial's byte. Trial 8i + j of a word's 64 comes to be its bit 8j + i."""
    cdef Py_ssize_t word, i
    cdef uint64_t bits
    for word in range(words):
        bits = 0
        for i in range(8):
            bits |= ((octets[8 * word + i] >> bit) & 0x0101010101010101ULL) << i
        plane[word] = bits


cdef inline void tell_levels_apart(uint64_t* rows, const uint64_t* planes, int width, int levels) noexcept nogil:
    """Turn the bits of each trial's level into a row for each level, with the trials of that or a lower one."""
    cdef Py_ssize_t level, word, known
    cdef int plane
    cdef uint64_t* row
    memset(rows, 255, BLOCK * sizeof(uint64_t))
    for plane in range(width):
        known = <Py_ssize_t>1 << plane
        for level in range(min(known, levels - known)):
            row = rows + BLOCK * level
            for word in range(BLOCK):
                row[BLOCK * known + word] = row[word] & planes[BLOCK * plane + word]
            for word in range(BLOCK):
                row[word] &= ~planes[BLOCK * plane + word]
    for word in range(BLOCK, BLOCK * levels):
        rows[word] |= rows[word - BLOCK]


cdef inline void add_difference(uint64_t* out, const uint64_t* more, const uint64_t* fewer,
                                Py_ssize_t words) noexcept nogil:
    """Add the trials that are in `more` but not in `fewer`, which is a subset of it."""
    cdef Py_ssize_t word
    for word in range(words):
        out[word] |= more[word] ^ fewer[word]


cdef inline void set_first(uint64_t* words, Py_ssize_t trials) noexcept nogil:
    """Set the bits of the first so many trials, in the order of `slice_off`."""
    cdef Py_ssize_t trial
    memset(words, 255, (trials >> 6) * sizeof(uint64_t))
    for trial in range(trials & 63):
        words[trials >> 6] |= <uint64_t>1 << (8 * (trial & 7) + (trial >> 3))


# A rule's trials: its parent's that are also its last item's. They are worked out only as far as they are asked for.
cdef struct Cover:
    uint64_t* bits
    const uint64_t* of_item
    Py_ssize_t ready


cdef void make_ready(Cover* cover, Py_ssize_t words) noexcept nogil:
    """Work out a rule's cover up to this word. Its parent's cover lies just before it."""
    cdef Cover* parent = cover - 1
    cdef Py_ssize_t word
    if parent.ready < words:
        make_ready(parent, words)
    cdef uint64_t* out = cover.bits
    cdef const uint64_t* first = parent.bits
    cdef const uint64_t* second = cover.of_item
    for word in range(cover.ready, words):
        out[word] = first[word] & second[word]
    cover.ready = words


cdef struct Start:
    double merit
    Py_ssize_t place


cdef int earlier(const void* one, const void* other) noexcept nogil:
    """Compare two starts for `qsort`: by falling merit, and then by place."""
    cdef const Start* a = <const Start*>one
    cdef const Start* b = <const Start*>other
    if a.merit != b.merit:
        return -1 if a.merit > b.merit else 1
    return -1 if a.place < b.place else 1


@cython.final
cdef class BitsetSearch:
    """This is one thread's walk over the bitsets."""

    cdef Collector collector
    cdef CountCommon count
    cdef Bitsets sets
    cdef const uint64_t* bits
    cdef const int32_t[::1] dimension_of
    cdef Cover* covers
    cdef uint64_t* room
    cdef Candidate* candidates
    cdef Start* starts
    cdef double[2 * PARTS + 1] left  # The common trials that the rule being refined has from each part on.
    cdef Py_ssize_t items, words, rare_words, part, words_counted
    cdef bint positives_are_rare, wants_common, gives_up

    def __init__(self, Collector collector, Bitsets sets, dimension_of, str instruction_set):
        self.collector, self.sets, self.dimension_of = collector, sets, dimension_of
        self.count = counter(instruction_set)
        self.bits, self.items = &sets.bits[0, 0], sets.bits.shape[0]
        self.words, self.rare_words, self.positives_are_rare = sets.words, sets.rare_words, sets.positives_are_rare
        self.wants_common = collector.scoring.low if self.positives_are_rare else collector.scoring.high
        self.gives_up = collector.keep and collector.scoring.measure != COVERAGE
        # A part must be long enough to be worth a call.
        self.part = max(LINE * (self.words // (PARTS * LINE)), 128) if self.gives_up else self.words
        self.covers = <Cover*>allocated(malloc(collector.depth * sizeof(Cover)))
        self.room = <uint64_t*>allocated(malloc(collector.depth * self.words * sizeof(uint64_t)))
        self.candidates = <Candidate*>allocated(malloc((collector.depth + 1) * self.items * sizeof(Candidate)))
        self.starts = <Start*>allocated(malloc(self.items * sizeof(Start)))

    def __dealloc__(self):
        free(self.covers)
        free(self.room)
        free(self.candidates)
        free(self.starts)

    def run(self):
        """Search from the empty rule, which covers every trial."""
        cdef Py_ssize_t item, length
        cdef Candidate root = Candidate(self.sets.rare, self.sets.common, -1, True)
        with nogil:
            for length in range(self.collector.depth):
                self.covers[length] = Cover(self.room + length * self.words, NULL, self.words)
            memset(self.room, 0, self.words * sizeof(uint64_t))
            set_first(self.room, self.sets.rare)
            set_first(self.room + self.rare_words, self.sets.common)
            for item in range(self.items):
                self.candidates[item] = Candidate(root.rare, root.common, <int32_t>item, True)
            self.expand(self.candidates, self.items, root, -1, 0, 0)

    cdef inline Sums sums(self, double rare, double common) noexcept nogil:
        return Sums(rare + common, rare if self.positives_are_rare else common, 0)

    cdef void expand(self, const Candidate* siblings, Py_ssize_t size, Candidate own, int32_t node, int length,
                     double score) noexcept nogil:
        """Visit the refinements of a rule by its later siblings' items: one that failed beside it fails under it too."""
        cdef Candidate* children = self.candidates + (length + 1) * self.items
        cdef Py_ssize_t found = self.count_children(siblings, size, own, length, score, children), turn, i, later
        cdef int32_t item, child
        cdef double child_score
        cdef bint wanted, expands, reordered = length == 0 and self.collector.keep and not self.collector.required
        cdef Sums sums
        cdef Rank rank
        if reordered:
            self.put_best_first(children, found)
        for turn in range(found):
            i = self.starts[turn].place if reordered else turn
            item = children[i].item
            if self.collector.stopped or (length < self.collector.required and self.dimension_of[item] != length):
                return
            if length == 0 and not self.collector.claim(item, children[turn].item):
                continue
            sums = self.sums(children[i].rare, children[i].common)
            child_score = score + self.collector.item_scores[item]
            wanted = True
            if self.collector.keep:
                rank = rank_of(self.collector, sums, length + 1, child_score)
                wanted = reaches(self.collector, rank)
                if wanted and length == 0:
                    self.collector.offer(rank)
            later = i + 1
            expands = children[i].extends and promising(self.collector, sums, length + 2)
            while expands and later < found and self.dimension_of[children[later].item] == self.dimension_of[item]:
                later += 1
            expands = expands and later < found
            if not (wanted or expands):
                continue
            child = self.collector.record(node, item, sums)
            if expands:
                self.covers[length + 1].of_item = self.bits + item * self.words
                self.covers[length + 1].ready = 0
                make_ready(&self.covers[length + 1], self.rare_words)
                self.expand(children + later, found - later, children[i], child, length + 1, child_score)
            if not wanted:
                self.collector.drop_if_barren(child)

    cdef void put_best_first(self, const Candidate* children, Py_ssize_t size) noexcept nogil:
        """Order the first conditions by merit. Good ones lead to good rules, which raise the bar for the others."""
        cdef Py_ssize_t i
        cdef Sums sums
        for i in range(size):
            sums = self.sums(children[i].rare, children[i].common)
            self.starts[i] = Start(rank_of(self.collector, sums, 1, 0).merit, i)
        qsort(self.starts, size, sizeof(Start), earlier)

    cdef void count_left(self, Cover* cover) noexcept nogil:
        """Count a rule's trials of the common class from each part on. No refinement can gain more there."""
        cdef Py_ssize_t part, start, parts = (self.words - self.rare_words + self.part - 1) // self.part
        cdef double left = 0
        if cover.ready < self.words:
            make_ready(cover, self.words)
        for part in range(parts - 1, -1, -1):
            start = self.rare_words + part * self.part
            left += self.count(cover.bits + start, cover.bits + start, min(self.part, self.words - start))
            self.left[part] = left

    cdef inline double count_common(self, Cover* cover, const uint64_t* bits, double rare, double most, int length,
                                    double score, bint* exact) noexcept nogil:
        """Count a refinement's trials of the common class, of which it has at `most` so many.

        If the count turns out not to matter, give an upper bound: that serves a rule that may just lead to others.
        """
        cdef Py_ssize_t start = self.rare_words, end, part = 0
        cdef double common = 0
        cdef bint could_be_rare = True
        while start < self.words:
            # A rule for the rare class only gets worse as the count goes on, and one for the common class is at its
            # best if it has all that is left.
            if self.gives_up and could_be_rare:
                could_be_rare = reaches(self.collector, rank_of(self.collector, self.sums(rare, common), length, score))
            if not could_be_rare:
                if not self.wants_common:
                    break
                most = min(most, common + self.left[part])
                if not (reaches(self.collector, rank_of(self.collector, self.sums(rare, most), length, score))
                        or promising(self.collector, self.sums(rare, most), length + 1)):
                    break
            end = min(start + self.part, self.words)
            if cover.ready < end:
                make_ready(cover, end)
            common += self.count(cover.bits + start, bits + start, end - start)
            start, part = end, part + 1
        self.words_counted += start - self.rare_words
        exact[0] = start == self.words
        return common if exact[0] else most

    cdef Py_ssize_t count_children(self, const Candidate* siblings, Py_ssize_t size, Candidate own, int length,
                                   double score, Candidate* children) noexcept nogil:
        """Count the rule with each sibling's item. Keep as `children` those that are wanted or could lead to such."""
        cdef Cover* cover = &self.covers[length]
        cdef const uint64_t* bits
        cdef Py_ssize_t i, found = 0
        cdef double rare, common, child_score, hopeless = -1
        cdef int32_t item
        cdef bint wanted, extends, exact
        cdef Sums sums
        cdef Rank rank
        if self.gives_up and self.wants_common:
            self.count_left(cover)
        for i in range(size):
            if not siblings[i].extends or siblings[i].rare <= hopeless:
                continue
            item = siblings[i].item
            bits = self.bits + item * self.words
            rare = self.count(cover.bits, bits, self.rare_words)
            self.words_counted += self.rare_words + CALL_WORDS
            if rare <= hopeless:
                continue
            if not promising(self.collector, self.sums(rare, own.common), length + 1):
                hopeless = rare  # Bounds only fall with the counts, so any smaller count is hopeless too.
                continue
            child_score = score + self.collector.item_scores[item]
            common = self.count_common(cover, bits, rare, min(own.common, siblings[i].common), length + 1, child_score,
                                       &exact)
            sums = self.sums(rare, common)
            if sums.trials < self.collector.scoring.min_coverage:
                continue
            wanted = exact
            if exact and self.collector.keep:
                rank = rank_of(self.collector, sums, length + 1, child_score)
                wanted = reaches(self.collector, rank)
                # Every thread counts the first level, and the one that claims a rule there offers it. Before the end of
                # the required attributes, a counted rule need not be one that is allowed.
                if wanted and length and (length >= self.collector.required or self.dimension_of[item] == length):
                    self.collector.offer(rank)
            extends = promising(self.collector, sums, length + 2)
            if wanted or extends:
                children[found] = Candidate(rare, common, item, extends)
                found += 1
        self.collector.spend(self.words_counted // WORDS_PER_VISIT)
        self.words_counted = 0
        return found
