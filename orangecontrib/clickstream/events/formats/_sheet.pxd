from libc.stdint cimport int32_t, uint64_t

from ...base._intrinsics cimport lowest_bit, word_at

cdef enum Verdict:  # What became of a line.
    READ
    NOT_DATA  # An empty line, a comment or a header, which the audit does not count.
    # These reject the line: see REASONS.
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

cdef struct Slot:  # An entry of a dictionary's hash table. It is free if its key is 0.
    uint64_t key
    int32_t code
    int32_t offset  # Of the value's text.

cdef struct Dictionary:  # A column's values, in the order of their codes.
    Slot* slots
    int bits  # There are 2 ** bits slots.
    int32_t size
    int32_t* offsets  # Where each value starts in `text`, and where the last ends.
    char* text
    Py_ssize_t text_room
    int32_t room  # For offsets.
    bint only_appends  # Set for ids and times, which are no longer looked up: see `never_recur`.

cdef enum:
    BATCH = 100  # So many rows are staged, and then coded a column at a time.

cdef struct Cell:  # A value that is staged.
    const char* start  # NULL for a missing value.
    Py_ssize_t length

cdef int32_t code_of(Dictionary* dictionary, const char* start, Py_ssize_t length) noexcept nogil
cdef void release(Dictionary* dictionary) noexcept nogil
cdef tuple contents(Dictionary* dictionary)


cdef class Sheet:
    cdef Dictionary* dictionaries  # One for each column.
    cdef int32_t** codes  # By column, and then by row.
    cdef int32_t* lines  # Each row's line.
    cdef int width, widest  # How many columns there are, and may be.
    cdef Py_ssize_t rows, room  # How many rows are coded, and how many there is memory for.
    cdef Cell* cells  # By column, and then by row of the batch.
    cdef int32_t[BATCH] staged_lines
    cdef int staged  # The rows of the batch so far. The line that is being read fills the next.
    cdef char* scratch  # For cells that are not in the data as they stand, because of escapes.
    cdef char* free_scratch  # Where the next such cell can be written out.
    cdef const char* end  # Of the data.
    cdef const char* next_line
    cdef int extra_lines  # That the current row runs over, inside quotes.
    cdef int32_t[:, ::1] first_rejects  # The line, verdict and byte offset of each.
    cdef readonly Py_ssize_t rejected, consumed, lines_consumed

    cdef Verdict read(self, const char* start, const char* stop) noexcept nogil
    cdef Verdict widen(self, int width) noexcept nogil
    cdef Verdict code_batch(self) noexcept nogil
    cdef Verdict make_room(self) noexcept nogil


cdef inline void put(Sheet sheet, int column, const char* start, Py_ssize_t length) noexcept nogil:
    """Stage a cell of the current line."""
    sheet.cells[column * BATCH + sheet.staged] = Cell(start, length)


cdef inline void unstage(Sheet sheet) noexcept nogil:
    """Take back the cells of the current line."""
    cdef int column
    for column in range(sheet.width):
        put(sheet, column, NULL, 0)


cdef inline uint64_t places_of(uint64_t word, char wanted) noexcept nogil:
    """Look for a byte among eight. The result's lowest bit is in the first that matches, and it is 0 if none does.

    The exclusive or turns matches into zeros, and only a zero byte gains its top bit when 1 is subtracted.
    """
    word ^= 0x0101010101010101ULL * <unsigned char> wanted
    return (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL


cdef inline const char* find_near(const char* at, const char* stop, char first, char second) noexcept nogil:
    """Find the first of either byte, or give `stop`. Eight are tried at once, since a loop's end is hard to predict."""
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
