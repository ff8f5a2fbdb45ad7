"""A sheet is what the splitters share: the loop over lines, and columns that are coded as they fill.

A splitter overrides `read`, which stages one line's cells. They count only if it then returns READ, so a rejected
line leaves nothing behind.
"""

from mmap import mmap

import numpy as np

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memchr, memcmp, memcpy, memset

from ...base._intrinsics cimport prefetch, word_at
from ...base.hashing import GOLDEN_MULTIPLIER

cdef uint64_t MIX = GOLDEN_MULTIPLIER
cdef uint64_t LENGTH_BITS = (1 << 26) - 1  # More than the longest line.
# Sparse JSON has many more cells than bytes, so a block may have to be split in several goes.
cdef Py_ssize_t MOST_CELLS = 1 << 24
cdef int32_t GLANCE_ROWS = 80 * BATCH  # Enough to tell ids and times from values that recur.
cdef int CACHED_BITS = 10  # A hash table of this size stays in the processor's cache.
cdef int LARGE_BITS = 18  # A hash table grows fourfold up to this size, and then twofold.
SHOWN_REJECTS = 10

REASONS = {
    MISMATCH: "does not fit the format",
    CUT_OFF: "ends too early",
    TOO_FEW: "has fewer fields than the header",
    TOO_MANY: "has more fields than the header",
    UNCLOSED: "has a quote that is not closed",
    NOT_JSON: "is not a whole JSON object",
}


class PastLimit(Exception):
    """The file must be refused. The arguments are the limit's name and the line, counted from 0."""


def scan_lines(const unsigned char[::1] data, Py_ssize_t longest):
    """Give how many lines end in the data, and the number from 0 of the first that is too long, or else -1."""
    cdef Py_ssize_t lines, at = 0, end, size = data.shape[0]
    with nogil:
        # Each step goes to the last line's end within reach, so only the bytes of a few lines are looked at.
        while size - at > longest:
            end = at + longest
            while end >= at and data[end] != c'\n':
                end -= 1
            if end < at:
                break
            at = end + 1
        lines = line_ends(&data[0], at if size - at > longest else size)
    return lines, lines if size - at > longest else -1


cdef Py_ssize_t line_ends(const unsigned char* data, Py_ssize_t size) noexcept nogil:
    """Count line feeds. A count of 240 bytes fits in one byte, which lets compilers use vector instructions."""
    cdef Py_ssize_t lines = 0, block, at
    cdef unsigned char few
    for block in range(size // 240):
        few = 0
        for at in range(240):
            few += 1 if data[240 * block + at] == c'\n' else 0
        lines += few
    for at in range(size - size % 240, size):
        lines += 1 if data[at] == c'\n' else 0
    return lines


cdef inline uint64_t stirred(uint64_t key, uint64_t word) noexcept nogil:
    key = (key ^ word) * MIX
    return key ^ (key >> 29)


cdef inline uint64_t key_of(const char* start, Py_ssize_t length) noexcept nogil:
    """Give a text's key, which is never 0 and differs between texts of different lengths.

    Up to seven bytes are their own key, with the length in the top byte. Longer text is hashed, with the top bit set
    and the length in the lowest bits, so equal keys still need `same`.
    """
    cdef uint64_t key = 0, second = MIX, third = 0, fourth = MIX
    cdef uint32_t low, high
    cdef const char* stop = start + length
    if length >= 8:
        # Four chains, since each multiplication has to wait for the one before it.
        while stop - start > 32:
            key, second = stirred(key, word_at(start)), stirred(second, word_at(start + 8))
            third, fourth = stirred(third, word_at(start + 16)), stirred(fourth, word_at(start + 24))
            start += 32
        key = stirred(key, word_at(min(start, stop - 8)))
        second = stirred(second, word_at(min(start + 8, stop - 8)))
        third = stirred(third, word_at(min(start + 16, stop - 8)))
        fourth = stirred(fourth, word_at(stop - 8))
        key = stirred(key + 3 * second, 5 * third + 7 * fourth)
        return (key << 26) | 0x8000000000000000ULL | (length & LENGTH_BITS)
    if length >= 4:  # The first four bytes and the last four, which overlap.
        memcpy(&low, start, 4)
        memcpy(&high, start + length - 4, 4)
        key = low | (<uint64_t> high << 8 * (length - 4))
    elif length:  # The first byte, the middle one and the last.
        key = <unsigned char> start[0] | <unsigned char> start[length >> 1] << 8 | <unsigned char> start[length - 1] << 16
    return key | <uint64_t> (length + 1) << 56


def text_keys(const int32_t[::1] offsets, const unsigned char[::1] text):
    """Give the key of each of these texts, which are laid out as Arrow does it."""
    cdef Py_ssize_t i
    result = np.empty(offsets.shape[0] - 1, np.uint64)
    cdef uint64_t[::1] keys = result
    with nogil:
        for i in range(keys.shape[0]):
            keys[i] = key_of(<const char*> &text[0] + offsets[i], offsets[i + 1] - offsets[i])
    return result


cdef inline bint same(const char* first, const char* second, Py_ssize_t length) noexcept nogil:
    """Compare texts of eight bytes or more. They hardly ever differ, so this does not stop early."""
    cdef uint64_t differs = word_at(first + length - 8) ^ word_at(second + length - 8)
    cdef Py_ssize_t word
    for word in range(length >> 3):
        differs |= word_at(first + 8 * word) ^ word_at(second + 8 * word)
    return not differs


cdef inline size_t home(const Dictionary* dictionary, uint64_t key) noexcept nogil:
    """Give the slot at which the search for a key starts."""
    return ((key ^ (key >> 32)) * MIX) >> (64 - dictionary.bits)


cdef inline size_t slot_count(const Dictionary* dictionary) noexcept nogil:
    return <size_t> 1 << dictionary.bits


cdef bint grow(Dictionary* dictionary) noexcept nogil:
    """Make the hash table larger, and tell whether there was memory for that."""
    cdef int bits = max(dictionary.bits + (2 if dictionary.bits < LARGE_BITS else 1), 8)
    cdef size_t size = <size_t> 1 << bits, old, at
    cdef Slot* slots = <Slot*> malloc(size * sizeof(Slot))
    if slots == NULL:
        return False
    for at in range(size):  # With `calloc`, each page would be read before it is written, and so be mapped twice.
        slots[at].key = slots[at].offset = 0
    cdef size_t old_size = slot_count(dictionary) if dictionary.bits else 0
    dictionary.bits = bits
    for old in range(old_size):
        if dictionary.slots[old].key:
            at = home(dictionary, dictionary.slots[old].key)
            while slots[at].key:
                at = (at + 1) & (size - 1)
            slots[at] = dictionary.slots[old]
    free(dictionary.slots)
    dictionary.slots = slots
    return True


cdef inline int32_t find_or_add(Dictionary* dictionary, const char* start, Py_ssize_t length,
                                uint64_t key) noexcept nogil:
    """Give the text's code, new if need be, or -1 when out of memory."""
    cdef size_t at = home(dictionary, key)
    cdef Slot* slot = &dictionary.slots[at]
    while slot.key:
        if slot.key == key and (length < 8 or same(dictionary.text + slot.offset, start, length)):
            return slot.code
        at = (at + 1) & (slot_count(dictionary) - 1)
        slot = &dictionary.slots[at]
    cdef int32_t code = appended(dictionary, start, length)
    if code < 0:
        return -1
    slot[0] = Slot(key, code, dictionary.offsets[code])
    cdef bint half_full = 2 * <size_t> code + 4 > slot_count(dictionary)
    return -1 if half_full and not grow(dictionary) else code


cdef int32_t appended(Dictionary* dictionary, const char* start, Py_ssize_t length) noexcept nogil:
    """List the text as a new value, and give its code, or -1 when out of memory."""
    cdef int32_t* offsets
    cdef char* text
    if dictionary.size + 1 >= dictionary.room:
        offsets = <int32_t*> realloc(dictionary.offsets, (4 * <size_t> dictionary.room + 32) * sizeof(int32_t))
        if offsets == NULL:
            return -1
        dictionary.offsets, dictionary.room = offsets, 4 * dictionary.room + 32
        offsets[0] = 0
    cdef Py_ssize_t used = dictionary.offsets[dictionary.size]
    if used + length >= dictionary.text_room:
        text = <char*> realloc(dictionary.text, 4 * (used + length) + 64)
        if text == NULL:
            return -1
        dictionary.text, dictionary.text_room = text, 4 * (used + length) + 64
    memcpy(dictionary.text + used, start, length)
    dictionary.size += 1
    dictionary.offsets[dictionary.size] = <int32_t> (used + length)
    return dictionary.size - 1


cdef inline int32_t last_or_appended(Dictionary* dictionary, const char* start, Py_ssize_t length) noexcept nogil:
    cdef const int32_t* last = dictionary.offsets + dictionary.size - 1
    if last[1] - last[0] == length and not memcmp(dictionary.text + last[0], start, length):
        return dictionary.size - 1
    return appended(dictionary, start, length)


cdef bint code_cells(Dictionary* dictionary, const Cell* cells, int size, int32_t* codes) noexcept nogil:
    """Give up to a BATCH of cells their codes, or -1 if they are missing. Tell whether there was memory for that."""
    cdef uint64_t[BATCH] keys
    cdef int i
    if not dictionary.only_appends:
        # All are hashed first, so that their slots, and then their texts, load from memory side by side.
        for i in range(size):
            keys[i] = key_of(cells[i].start, cells[i].length)
        if dictionary.bits > CACHED_BITS:
            for i in range(size):
                prefetch(&dictionary.slots[home(dictionary, keys[i])])
            for i in range(size):
                prefetch(dictionary.text + dictionary.slots[home(dictionary, keys[i])].offset)
    for i in range(size):
        if cells[i].start == NULL:
            codes[i] = -1
            continue
        if dictionary.only_appends:
            codes[i] = last_or_appended(dictionary, cells[i].start, cells[i].length)
        else:
            codes[i] = find_or_add(dictionary, cells[i].start, cells[i].length, keys[i])
        if codes[i] < 0:
            return False
    return True


cdef int32_t code_of(Dictionary* dictionary, const char* start, Py_ssize_t length) noexcept nogil:
    """Do as `find_or_add`, for a dictionary that may still be empty."""
    if not dictionary.bits and not grow(dictionary):
        return -1
    return find_or_add(dictionary, start, length, key_of(start, length))


def coded_texts(const int32_t[::1] offsets, const unsigned char[::1] text):
    """Give each text's code, and the offsets and bytes of the distinct texts. All are laid out as Arrow does it."""
    cdef Py_ssize_t start = 0, i, size, count = offsets.shape[0] - 1
    result = np.empty(count, np.int32)
    cdef int32_t[::1] codes = result
    cdef Cell[BATCH] cells
    cdef Dictionary dictionary
    memset(&dictionary, 0, sizeof(Dictionary))
    cdef bint has_room = grow(&dictionary)
    with nogil:
        while has_room and start < count:
            size = min(BATCH, count - start)
            for i in range(size):
                cells[i] = Cell(<const char*> &text[0] + offsets[start + i], offsets[start + i + 1] - offsets[start + i])
            has_room = code_cells(&dictionary, cells, size, &codes[start])
            start += size
    try:
        if not has_room:
            raise MemoryError
        return result, *contents(&dictionary)
    finally:
        release(&dictionary)


cdef void release(Dictionary* dictionary) noexcept nogil:
    free(dictionary.slots)
    free(dictionary.offsets)
    free(dictionary.text)


cdef tuple contents(Dictionary* dictionary):
    """Give the offsets and the text, as Arrow lays them out."""
    if not dictionary.size:
        return bytes(4), b""
    return (<char*> dictionary.offsets)[: 4 * (dictionary.size + 1)], dictionary.text[: dictionary.offsets[dictionary.size]]


cdef class Sheet:
    """A sheet splits one chunk of lines, once, and then holds its columns."""

    def __init__(self, int width, int widest):
        self.widest = widest
        self.dictionaries = <Dictionary*> calloc(widest + 1, sizeof(Dictionary))
        self.codes = <int32_t**> calloc(widest + 1, sizeof(int32_t*))
        self.cells = <Cell*> calloc((widest + 1) * BATCH, sizeof(Cell))
        self.first_rejects = np.zeros((SHOWN_REJECTS, 3), np.int32)
        if not (self.dictionaries and self.codes and self.cells) or self.widen(width) != READ:
            raise MemoryError

    def __dealloc__(self):
        for column in range(self.width):
            release(&self.dictionaries[column])
            free(self.codes[column])
        free(self.dictionaries)
        free(self.codes)
        free(self.cells)
        free(self.lines)

    def split(self, const unsigned char[::1] data):
        """Read lines until the data end or the sheet is full: see `consumed`."""
        if not data.shape[0]:
            return
        cdef const char* first = <const char*> &data[0]
        cdef const char* start = first
        cdef const char* stop
        cdef char* used_scratch
        cdef int32_t line = 0
        cdef Verdict verdict = READ
        self.end = first + data.shape[0]
        # Only the pages that are written to take memory. With `malloc`, they would push the next chunk onto new ones.
        cdef unsigned char[::1] scratch = mmap(-1, data.shape[0] + 8)
        self.scratch = self.free_scratch = <char*> &scratch[0]
        with nogil:
            while start < self.end and self.rows * self.width < MOST_CELLS:
                stop = <const char*> memchr(start, c'\n', self.end - start)
                self.next_line = stop + 1 if stop else self.end
                stop = stop if stop else self.end
                while stop > start and before(stop) == c'\r':
                    stop -= 1
                self.extra_lines, used_scratch = 0, self.free_scratch
                verdict = self.read(start, stop)
                if verdict == READ:
                    self.staged_lines[self.staged] = line
                    self.staged += 1
                    verdict = self.code_batch() if self.staged == BATCH else READ
                else:
                    unstage(self)
                    self.free_scratch = used_scratch
                if verdict >= TOO_DEEP:
                    break
                if verdict > NOT_DATA:
                    if self.rejected < self.first_rejects.shape[0]:
                        self.first_rejects[self.rejected, 0] = line
                        self.first_rejects[self.rejected, 1] = verdict
                        self.first_rejects[self.rejected, 2] = <int32_t> (start - first)
                    self.rejected += 1
                line += 1 + self.extra_lines
                start = self.next_line
            if verdict < TOO_DEEP:
                verdict = self.code_batch()
        self.consumed, self.lines_consumed = start - first, line
        if verdict == NO_MEMORY:
            raise MemoryError
        if verdict >= TOO_DEEP:
            raise PastLimit("nesting" if verdict == TOO_DEEP else "columns", line)

    def columns(self):
        """Give each column's codes, with -1 for no cell, and its dictionary's offsets and text."""
        return [(integers(self.codes[i], self.rows), *contents(&self.dictionaries[i])) for i in range(self.width)]

    def line_numbers(self):
        """Give each row's line, counted from 0."""
        return integers(self.lines, self.rows)

    def rejects(self):
        """Give the line, the reason and the byte offset of the first few rejected lines."""
        shown = np.asarray(self.first_rejects)[: self.rejected].tolist()
        return [(line, REASONS[verdict], offset) for line, verdict, offset in shown]

    cdef Verdict read(self, const char* start, const char* stop) noexcept nogil:
        """Stage the cells of the line from `start` to `stop`, which is before its line break."""
        return NOT_DATA

    cdef Verdict widen(self, int width) noexcept nogil:
        """Add columns, missing in all rows so far, until there are this many."""
        if width > self.widest:
            return TOO_WIDE
        while self.width < width:
            self.codes[self.width] = <int32_t*> malloc(self.room * sizeof(int32_t) + 1)
            if self.codes[self.width] == NULL or not grow(&self.dictionaries[self.width]):
                return NO_MEMORY
            memset(self.codes[self.width], 0xFF, self.rows * sizeof(int32_t))
            self.width += 1
        return READ

    cdef Verdict code_batch(self) noexcept nogil:
        """Turn the staged cells into rows. One column's cells are alike, so the processor foresees its branches."""
        cdef int column
        if self.rows + BATCH > self.room and self.make_room() != READ:
            return NO_MEMORY
        for column in range(self.width):
            if not code_cells(
                &self.dictionaries[column], self.cells + column * BATCH, self.staged, self.codes[column] + self.rows
            ):
                return NO_MEMORY
        memset(self.cells, 0, self.width * BATCH * sizeof(Cell))
        memcpy(self.lines + self.rows, self.staged_lines, self.staged * sizeof(int32_t))
        self.rows += self.staged
        self.staged, self.free_scratch = 0, self.scratch
        if self.rows == GLANCE_ROWS:
            for column in range(self.width):
                self.dictionaries[column].only_appends = never_recur(self.codes[column], self.dictionaries[column].size)
        return READ

    cdef Verdict make_room(self) noexcept nogil:
        cdef Py_ssize_t room = 4 * self.room + 256
        cdef int32_t* larger = <int32_t*> realloc(self.lines, room * sizeof(int32_t))
        cdef int column
        if larger == NULL:
            return NO_MEMORY
        self.lines = larger
        for column in range(self.width):
            larger = <int32_t*> realloc(self.codes[column], room * sizeof(int32_t))
            if larger == NULL:
                return NO_MEMORY
            self.codes[column] = larger
        self.room = room
        return READ


cdef bint never_recur(const int32_t* codes, int32_t values) noexcept nogil:
    """Tell whether the first rows show ids or times: many values, of which hardly any comes back after a newer one.

    Looking those up would cost most of the time, and find nothing.
    """
    cdef int32_t row, newest = 0, recurring = 0
    for row in range(GLANCE_ROWS):
        if 0 <= codes[row] < newest:
            recurring += 1
        newest = max(newest, codes[row])
    return values > GLANCE_ROWS // 8 and recurring < values // 200


cdef object integers(int32_t* values, Py_ssize_t size):
    return np.frombuffer((<char*> values)[: size * sizeof(int32_t)] if size else b"", np.int32)
