from libc.stdint cimport int32_t, uint64_t

from ...base._intrinsics cimport lowest_bit, word_at

cdef enum Verdict:
    READ
    NOT_DATA
    MISMATCH
    CUT_OFF
    TOO_FEW
    TOO_MANY
    UNCLOSED
    NOT_JSON
    # The rest refuse the whole file.
    TOO_DEEP
    TOO_WIDE
    NO_MEMORY

cdef struct Slot:
    uint64_t key
    int32_t code
    int32_t offset

cdef struct Dictionary:
    Slot* slots
    int bits
    int32_t size
    int32_t* offsets
    char* text
    Py_ssize_t text_room
    int32_t room
    bint only_appends

cdef struct Cell:
    int column
    const char* start
    Py_ssize_t length
    uint64_t key

cdef int32_t code_of(Dictionary* dictionary, const char* start, Py_ssize_t length) noexcept nogil
cdef void release(Dictionary* dictionary) noexcept nogil
cdef tuple contents(Dictionary* dictionary)


cdef class Sheet:
    cdef Dictionary* dictionaries
    cdef int32_t** codes
    cdef int32_t* lines
    cdef int width, widest
    cdef Py_ssize_t rows, room
    cdef Cell* cells
    cdef int pending
    cdef char* scratch
    cdef const char* end
    cdef const char* next_line
    cdef int extra_lines
    cdef int32_t[:, ::1] first_rejects
    cdef readonly Py_ssize_t rejected, consumed, lines_consumed

    cdef Verdict read(self, const char* start, const char* stop) noexcept nogil
    cdef Verdict widen(self, int width) noexcept nogil
    cdef Verdict commit(self, int32_t line) noexcept nogil
    cdef Verdict make_room(self) noexcept nogil


cdef inline void put(Sheet sheet, int column, const char* start, Py_ssize_t length) noexcept nogil:
    sheet.cells[sheet.pending] = Cell(column, start, length, 0)
    sheet.pending += 1


cdef inline uint64_t places_of(uint64_t word, char wanted) noexcept nogil:
    """The lowest bit of the result is in the first byte that is the wanted one."""
    word ^= 0x0101010101010101ULL * <unsigned char> wanted
    return (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL


cdef inline const char* find_near(const char* at, const char* stop, char first, char second) noexcept nogil:
    """The first of either byte, or else `stop`. It takes eight at a time, since a loop's end is hard to predict."""
    cdef uint64_t found
    while stop - at >= 8:
        found = places_of(word_at(at), first) | places_of(word_at(at), second)
        if found:
            return at + (lowest_bit(found) >> 3)
        at += 8
    while at < stop and at[0] != first and at[0] != second:
        at += 1
    return at


cdef inline char before(const char* at) noexcept nogil:
    return (at - 1)[0]
