"""What the splitters share: the loop over lines, and columns that are dictionary-coded as they fill.

A splitter overrides `read`, which stages one line's cells. They count only if it then returns READ, so a rejected
line leaves nothing behind.
"""

import numpy as np

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memchr, memcmp, memcpy, memset

cdef uint64_t MIX = 0x9E3779B97F4A7C15ULL
# Sparse JSON has many more cells than bytes, so a block may have to be split in several goes.
cdef Py_ssize_t MOST_CELLS = 1 << 24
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
    """Holds the limit's name and the line, counted from 0."""


def scan_lines(const unsigned char[::1] data, Py_ssize_t longest):
    """How many lines end in the data, and the number from 0 of the first that is too long, or else -1."""
    cdef Py_ssize_t lines = 0, at = 0, too_long = -1
    cdef const unsigned char* found
    with nogil:
        while at < data.shape[0]:
            found = <const unsigned char*> memchr(&data[at], 10, min(data.shape[0] - at, longest + 1))
            if found == NULL:
                if data.shape[0] - at > longest:
                    too_long = lines
                break
            at = found - &data[0] + 1
            lines += 1
    return lines, too_long


cdef inline uint64_t key_of(const char* start, Py_ssize_t length) noexcept nogil:
    """Up to seven bytes are their own key, with the length on top; longer text is hashed."""
    cdef uint64_t key = 0, word
    cdef uint32_t low, high
    cdef Py_ssize_t at = 0
    if length >= 8:
        key = length
        while at < length - 8:
            memcpy(&word, start + at, 8)
            key = (key ^ word) * MIX
            key ^= key >> 29
            at += 8
        memcpy(&word, start + length - 8, 8)
        key = (key ^ word) * MIX
        return key ^ (key >> 32) | 0x8000000000000000ULL
    if length >= 4:
        memcpy(&low, start, 4)
        memcpy(&high, start + length - 4, 4)
        key = low | (<uint64_t> high << 8 * (length - 4))
    elif length:
        key = <unsigned char> start[0] | <unsigned char> start[length >> 1] << 8 | <unsigned char> start[length - 1] << 16
    return key | <uint64_t> (length + 1) << 56


cdef bint grow(Dictionary* dictionary) noexcept nogil:
    cdef int bits = dictionary.bits + 2 if dictionary.bits else 6
    cdef size_t size = <size_t> 1 << bits, old, at
    cdef int32_t* offsets = <int32_t*> realloc(dictionary.offsets, (size // 2 + 1) * sizeof(int32_t))
    if offsets == NULL:
        return False
    dictionary.offsets = offsets
    offsets[0] = 0
    cdef Slot* slots = <Slot*> calloc(size, sizeof(Slot))
    if slots == NULL:
        return False
    for old in range(<size_t> 1 << dictionary.bits if dictionary.bits else 0):
        if dictionary.slots[old].key:
            at = dictionary.slots[old].key * MIX >> 64 - bits
            while slots[at].key:
                at = at + 1 & size - 1
            slots[at] = dictionary.slots[old]
    free(dictionary.slots)
    dictionary.slots, dictionary.bits = slots, bits
    return True


cdef inline int32_t find_or_add(Dictionary* dictionary, const char* start, Py_ssize_t length) noexcept nogil:
    if 2 * <Py_ssize_t> dictionary.size + 2 > <Py_ssize_t> 1 << dictionary.bits and not grow(dictionary):
        return -1
    cdef uint64_t key = key_of(start, length)
    cdef size_t at = key * MIX >> 64 - dictionary.bits
    cdef int32_t* bounds
    while dictionary.slots[at].key:
        if dictionary.slots[at].key == key:
            bounds = dictionary.offsets + dictionary.slots[at].code
            if length < 8 or bounds[1] - bounds[0] == length and not memcmp(dictionary.text + bounds[0], start, length):
                return dictionary.slots[at].code
        at = at + 1 & (<size_t> 1 << dictionary.bits) - 1
    cdef Py_ssize_t used = dictionary.offsets[dictionary.size]
    cdef char* text
    if used + length >= dictionary.text_room:
        text = <char*> realloc(dictionary.text, 2 * (used + length) + 64)
        if text == NULL:
            return -1
        dictionary.text, dictionary.text_room = text, 2 * (used + length) + 64
    memcpy(dictionary.text + used, start, length)
    dictionary.slots[at] = Slot(key, dictionary.size)
    dictionary.size += 1
    dictionary.offsets[dictionary.size] = <int32_t> (used + length)
    return dictionary.size - 1


cdef int32_t code_of(Dictionary* dictionary, const char* start, Py_ssize_t length) noexcept nogil:
    """The text's code, new if need be; -1 when out of memory."""
    return find_or_add(dictionary, start, length)


cdef void release(Dictionary* dictionary) noexcept nogil:
    free(dictionary.slots)
    free(dictionary.offsets)
    free(dictionary.text)


cdef tuple contents(Dictionary* dictionary):
    """The offsets and the text, as Arrow lays them out."""
    if not dictionary.size:
        return bytes(4), b""
    return (<char*> dictionary.offsets)[: 4 * (dictionary.size + 1)], dictionary.text[: dictionary.offsets[dictionary.size]]


cdef class Sheet:
    """Splits one block of lines, once."""

    def __init__(self, int width, int widest):
        self.widest = widest
        self.dictionaries = <Dictionary*> calloc(widest + 1, sizeof(Dictionary))
        self.codes = <int32_t**> calloc(widest + 1, sizeof(int32_t*))
        self.cells = <Cell*> malloc((widest + 1) * sizeof(Cell))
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
        free(self.scratch)

    def split(self, const unsigned char[::1] data):
        """Read lines until the data end or the sheet is full: see `consumed`."""
        if not data.shape[0]:
            return
        cdef const char* first = <const char*> &data[0]
        cdef const char* start = first
        cdef const char* stop
        cdef int32_t line = 0
        cdef Verdict verdict = READ
        self.end = first + data.shape[0]
        self.scratch = <char*> malloc(data.shape[0] + 8)  # Only the pages that are written to take memory.
        if self.scratch == NULL:
            raise MemoryError
        with nogil:
            while start < self.end and self.rows * self.width < MOST_CELLS:
                stop = <const char*> memchr(start, 10, self.end - start)
                self.next_line = stop + 1 if stop else self.end
                stop = stop if stop else self.end
                while stop > start and before(stop) == 13:
                    stop -= 1
                self.pending = self.extra_lines = 0
                verdict = self.read(start, stop)
                if verdict == READ:
                    verdict = self.commit(line)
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
        self.consumed, self.lines_consumed = start - first, line
        if verdict == NO_MEMORY:
            raise MemoryError
        if verdict >= TOO_DEEP:
            raise PastLimit("nesting" if verdict == TOO_DEEP else "columns", line)

    def columns(self):
        """For each column: its codes, with -1 for no cell, and its dictionary's offsets and text."""
        return [(integers(self.codes[i], self.rows), *contents(&self.dictionaries[i])) for i in range(self.width)]

    def line_numbers(self):
        """Each row's line, counted from 0."""
        return integers(self.lines, self.rows)

    def rejects(self):
        """The line, the reason and the byte offset of the first few."""
        shown = np.asarray(self.first_rejects)[: self.rejected].tolist()
        return [(line, REASONS[verdict], offset) for line, verdict, offset in shown]

    cdef Verdict read(self, const char* start, const char* stop) noexcept nogil:
        return NOT_DATA

    cdef Verdict widen(self, int width) noexcept nogil:
        if width > self.widest:
            return TOO_WIDE
        while self.width < width:
            self.codes[self.width] = <int32_t*> malloc(self.room * sizeof(int32_t) + 1)
            if self.codes[self.width] == NULL:
                return NO_MEMORY
            memset(self.codes[self.width], 0xFF, self.room * sizeof(int32_t))
            self.width += 1
        return READ

    cdef Verdict commit(self, int32_t line) noexcept nogil:
        cdef Cell* cell
        cdef int32_t code
        cdef int i
        if self.rows == self.room and self.make_room() != READ:
            return NO_MEMORY
        for i in range(self.pending):
            cell = &self.cells[i]
            code = find_or_add(&self.dictionaries[cell.column], cell.start, cell.length)
            if code < 0:
                return NO_MEMORY
            self.codes[cell.column][self.rows] = code
        self.lines[self.rows] = line
        self.rows += 1
        return READ

    cdef Verdict make_room(self) noexcept nogil:
        cdef Py_ssize_t room = 2 * self.room + 256
        cdef int32_t* larger = <int32_t*> realloc(self.lines, room * sizeof(int32_t))
        cdef int column
        if larger == NULL:
            return NO_MEMORY
        self.lines = larger
        for column in range(self.width):
            larger = <int32_t*> realloc(self.codes[column], room * sizeof(int32_t))
            if larger == NULL:
                return NO_MEMORY
            memset(larger + self.room, 0xFF, (room - self.room) * sizeof(int32_t))
            self.codes[column] = larger
        self.room = room
        return READ


cdef object integers(int32_t* values, Py_ssize_t size):
    return np.frombuffer((<char*> values)[: size * sizeof(int32_t)] if size else b"", np.int32)
