"""Splitting JSON Lines. Nested keys become columns such as `request.uri`.

An array of one text or number is that value, as in Caddy's headers; any other array stays as its JSON text.
"""

from libc.stdlib cimport free, malloc
from libc.string cimport memcmp, memcpy

from ._sheet cimport (
    NO_MEMORY, NOT_DATA, NOT_JSON, READ, TOO_DEEP, TOO_WIDE, Dictionary, Sheet, Verdict, code_of, contents, put, release
)

cdef enum:
    LONGEST_PATH = 65536


cdef class JsonLines(Sheet):
    cdef Dictionary keys
    cdef char* path
    cdef char* free_scratch
    cdef const char* at
    cdef const char* stop
    cdef const char* text
    cdef Py_ssize_t length
    cdef int deepest

    def __init__(self, int widest, int deepest):
        super().__init__(0, widest)
        self.deepest = deepest
        self.path = <char*> malloc(LONGEST_PATH)
        if self.path == NULL:
            raise MemoryError

    def __dealloc__(self):
        release(&self.keys)
        free(self.path)

    def names(self):
        """The offsets and text of the columns' names."""
        return contents(&self.keys)

    cdef Verdict read(self, const char* start, const char* stop) noexcept nogil:
        self.at, self.stop, self.free_scratch = start, stop, self.scratch
        if not peek(self):
            return NOT_DATA
        if peek(self) != c'{':
            return NOT_JSON
        cdef Verdict verdict = read_object(self, 0, 1, True)
        return NOT_JSON if verdict == READ and (peek(self) or self.at < stop) else verdict


cdef inline char peek(JsonLines sheet) noexcept nogil:
    """The next byte that is not white space, or 0 at the end."""
    while sheet.at < sheet.stop and (sheet.at[0] == c' ' or sheet.at[0] == c'\t' or sheet.at[0] == c'\r'):
        sheet.at += 1
    return sheet.at[0] if sheet.at < sheet.stop else 0


cdef inline bint take(JsonLines sheet, char wanted) noexcept nogil:
    if peek(sheet) != wanted:
        return False
    sheet.at += 1
    return True


cdef Verdict read_object(JsonLines sheet, Py_ssize_t path, int depth, bint keep) noexcept nogil:
    cdef Verdict verdict
    cdef Py_ssize_t longer = path
    if depth > sheet.deepest:
        return TOO_DEEP
    sheet.at += 1
    if take(sheet, c'}'):
        return READ
    while True:
        if peek(sheet) != c'"' or not read_string(sheet) or not take(sheet, c':'):
            return NOT_JSON
        if keep:
            longer = path + sheet.length
            if longer + 1 >= LONGEST_PATH:
                return NOT_JSON
            memcpy(sheet.path + path, sheet.text, sheet.length)
        if peek(sheet) == c'{':
            sheet.path[longer] = c'.' if keep else sheet.path[longer]
            verdict = read_object(sheet, longer + keep, depth + 1, keep)
        else:
            verdict = read_array(sheet, longer, depth + 1) if peek(sheet) == c'[' else read_scalar(sheet)
            if verdict == READ and keep:
                verdict = store(sheet, longer)
        if verdict != READ:
            return verdict
        if not take(sheet, c','):
            return READ if take(sheet, c'}') else NOT_JSON


cdef Verdict read_array(JsonLines sheet, Py_ssize_t path, int depth) noexcept nogil:
    cdef const char* start = sheet.at
    cdef Verdict verdict
    cdef bint single = True
    if depth > sheet.deepest:
        return TOO_DEEP
    sheet.at += 1
    sheet.length = 0
    if take(sheet, c']'):
        return READ
    while True:
        if peek(sheet) == c'{':
            verdict, single = read_object(sheet, path, depth + 1, False), False
        elif peek(sheet) == c'[':
            verdict, single = read_array(sheet, path, depth + 1), False
        else:
            verdict = read_scalar(sheet)
        if verdict != READ:
            return verdict
        if not take(sheet, c','):
            break
        single = False
    if not take(sheet, c']'):
        return NOT_JSON
    if not single:
        sheet.text, sheet.length = start, sheet.at - start
    return READ


cdef inline Verdict read_scalar(JsonLines sheet) noexcept nogil:
    """Leaves the value in `text` and `length`, which is 0 for null."""
    cdef const char* start = sheet.at
    cdef const char* at = start
    if peek(sheet) == c'"':
        return READ if read_string(sheet) else NOT_JSON
    while at < sheet.stop and (c'0' <= at[0] <= c'9' or c'a' <= at[0] | 32 <= c'z' or at[0] in b"+-."):
        at += 1
    sheet.at, sheet.text, sheet.length = at, start, at - start
    if is_word(sheet, b"null", 4) or is_word(sheet, b"NaN", 3):
        sheet.length = 0
        return READ
    if is_word(sheet, b"true", 4) or is_word(sheet, b"false", 5) or is_word(sheet, b"Infinity", 8):
        return READ
    return READ if at > start and (start[0] == c'-' or c'0' <= start[0] <= c'9') else NOT_JSON


cdef inline bint is_word(JsonLines sheet, const char* word, Py_ssize_t length) noexcept nogil:
    return sheet.length == length and not memcmp(sheet.text, word, length)


cdef inline bint read_string(JsonLines sheet) noexcept nogil:
    cdef const char* start = sheet.at + 1
    cdef const char* at = start
    cdef const char* stop = sheet.stop
    while at < stop and at[0] != c'"' and at[0] != c'\\':
        at += 1
    if at < stop and at[0] == c'"':
        sheet.at, sheet.text, sheet.length = at + 1, start, at - start
        return True
    return read_escaped(sheet, start)


cdef bint read_escaped(JsonLines sheet, const char* at) noexcept nogil:
    cdef char* out = sheet.free_scratch
    cdef const char* stop = sheet.stop
    cdef int point, low
    cdef char letter
    while at < stop and at[0] != c'"':
        letter = at[0]
        at += 1
        if letter == c'\\' and at < stop:
            letter = at[0]
            at += 1
            if letter == c'u' or letter == c'x':  # nginx writes \x22 unless told to escape for JSON.
                point = hexadecimal(at, stop, 4 if letter == c'u' else 2)
                if point < 0:
                    return False
                at += 4 if letter == c'u' else 2
                if letter == c'u':
                    low = hexadecimal(at + 2, stop, 4) if stop - at >= 6 and not memcmp(at, b"\\u", 2) else -1
                    if 0xD800 <= point < 0xDC00 and 0xDC00 <= low < 0xE000:
                        point = 0x10000 + (point - 0xD800 << 10) + low - 0xDC00
                        at += 6
                    out = write_utf8(out, 0xFFFD if 0xD800 <= point < 0xE000 else point)
                    continue
                letter = <char> point
            elif letter in b"bfnrt":
                letter = 8 if letter == c'b' else 12 if letter == c'f' else 10 if letter == c'n' else 13 if letter == c'r' else 9
        out[0] = letter
        out += 1
    if at >= stop:
        return False
    sheet.at, sheet.text, sheet.length = at + 1, sheet.free_scratch, out - sheet.free_scratch
    sheet.free_scratch = out
    return True


cdef int hexadecimal(const char* at, const char* stop, int digits) noexcept nogil:
    cdef int value = 0, i
    if stop - at < digits:
        return -1
    for i in range(digits):
        if c'0' <= at[i] <= c'9':
            value = 16 * value + at[i] - c'0'
        elif c'a' <= at[i] | 32 <= c'f':
            value = 16 * value + (at[i] | 32) - c'a' + 10
        else:
            return -1
    return value


cdef char* write_utf8(char* out, int point) noexcept nogil:
    cdef int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000), i
    out[0] = <char> ((0xFF80 >> more if more else 0) | point >> 6 * more)
    for i in range(1, more + 1):
        out[i] = <char> (0x80 | point >> 6 * (more - i) & 0x3F)
    return out + more + 1


cdef inline Verdict store(JsonLines sheet, Py_ssize_t path) noexcept nogil:
    cdef int column = code_of(&sheet.keys, sheet.path, path)
    cdef Verdict verdict = NO_MEMORY if column < 0 else READ if column < sheet.width else sheet.widen(column + 1)
    while sheet.length and sheet.text[0] == c' ':
        sheet.text += 1
        sheet.length -= 1
    while sheet.length and sheet.text[sheet.length - 1] == c' ':
        sheet.length -= 1
    if verdict == READ and sheet.length:
        if sheet.pending == sheet.widest:
            return TOO_WIDE
        put(sheet, column, sheet.text, sheet.length)
    return verdict
