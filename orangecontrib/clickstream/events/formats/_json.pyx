"""This splitter reads JSON Lines. Nested keys become columns such as `request.uri`.

An array of one text or number is that value, as in Caddy's headers; any other array stays as its JSON text.
It is laxer than `json` where servers are: `\\x22` is an escape, and a bare word that starts like a number is a value.
"""

from libc.stdlib cimport free, malloc
from libc.string cimport memchr, memcmp, memcpy

from ._sheet cimport (
    NO_MEMORY, NOT_DATA, NOT_JSON, READ, TOO_DEEP, TOO_WIDE, Dictionary, Sheet, Verdict, code_of, contents, put, release
)

cdef enum:
    LONGEST_PATH = 65536  # Bytes in a column's name, nested keys included.
    REPLACEMENT_CHARACTER = 0xFFFD


cdef class JsonLines(Sheet):
    """It adds a column whenever it meets a new key."""

    cdef Dictionary keys  # A key's code is its column.
    cdef char* path  # The keys that lead to the value being read, with dots between them.
    cdef const char* at  # With `stop`, what is left of the line.
    cdef const char* stop
    cdef const char* text  # With `length`, the key or value that was read last.
    cdef Py_ssize_t length
    cdef int deepest
    cdef bint prefixed  # Then whatever comes before a line's first brace is skipped.

    def __init__(self, int widest, int deepest, bint prefixed=False):
        super().__init__(0, widest)
        self.deepest, self.prefixed = deepest, prefixed
        self.path = <char*> malloc(LONGEST_PATH)
        if self.path == NULL:
            raise MemoryError

    def __dealloc__(self):
        release(&self.keys)
        free(self.path)

    def names(self):
        """Give the offsets and text of the columns' names."""
        return contents(&self.keys)

    cdef Verdict read(self, const char* start, const char* stop) noexcept nogil:
        self.at, self.stop = start, stop
        if not peek(self):
            return NOT_DATA
        while self.prefixed and self.at < stop and self.at[0] != c'{':
            self.at += 1
        if peek(self) != c'{':
            return NOT_JSON
        cdef Verdict verdict = read_object(self, 0, 1, True)
        return NOT_JSON if verdict == READ and (peek(self) or self.at < stop) else verdict


cdef inline char peek(JsonLines sheet) noexcept nogil:
    """Skip white space and give the next byte, or 0 at the end."""
    while sheet.at < sheet.stop and (sheet.at[0] == c' ' or sheet.at[0] == c'\t' or sheet.at[0] == c'\r'):
        sheet.at += 1
    return sheet.at[0] if sheet.at < sheet.stop else 0


cdef inline bint take(JsonLines sheet, char wanted) noexcept nogil:
    if peek(sheet) != wanted:
        return False
    sheet.at += 1
    return True


cdef Verdict read_object(JsonLines sheet, Py_ssize_t path, int depth, bint keep) noexcept nogil:
    """Read an object whose own name takes `path` bytes. Its values become cells if `keep`; in an array they do not."""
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
            if keep:
                sheet.path[longer] = c'.'
                longer += 1
            verdict = read_object(sheet, longer, depth + 1, keep)
        else:
            verdict = read_array(sheet, longer, depth + 1) if peek(sheet) == c'[' else read_scalar(sheet)
            if verdict == READ and keep:
                verdict = store(sheet, longer)
        if verdict != READ:
            return verdict
        if not take(sheet, c','):
            return READ if take(sheet, c'}') else NOT_JSON


cdef Verdict read_array(JsonLines sheet, Py_ssize_t path, int depth) noexcept nogil:
    """Leave in `text` the array's only scalar, or else its JSON."""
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
    """Leave the value in `text` and `length`, which is 0 for null."""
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
    """Leave the string in `text`, and tell whether it was closed. Only one with escapes is copied."""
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
    """Write a string to the scratch space without its escapes, which never makes it longer."""
    cdef char* out = sheet.free_scratch
    cdef const char* stop = sheet.stop
    cdef int code
    while at < stop and at[0] != c'"':
        if at[0] != c'\\' or at + 1 == stop:
            out[0] = at[0]
            at += 1
        elif at[1] == c'u':
            code = take_code_point(&at, stop)
            if code < 0:
                return False
            out = write_utf8(out, code)
            continue
        elif at[1] == c'x':  # nginx writes \x22 unless told to escape for JSON.
            code = hexadecimal(at + 2, stop, 2)
            if code < 0:
                return False
            out[0] = <char> code
            at += 4
        else:
            out[0] = unescaped(at[1])
            at += 2
        out += 1
    if at >= stop:
        return False
    sheet.at, sheet.text, sheet.length = at + 1, sheet.free_scratch, out - sheet.free_scratch
    sheet.free_scratch = out
    return True


cdef inline char unescaped(char letter) noexcept nogil:
    """Give what a backslash and this letter stand for."""
    cdef const char* letters = b"bfnrt"
    cdef const char* meanings = b"\b\f\n\r\t"
    cdef const char* found = <const char*> memchr(letters, letter, 5)
    return meanings[found - letters] if found else letter


cdef inline int take_code_point(const char** at, const char* stop) noexcept nogil:
    """Take one `\\uXXXX`, or two that form a UTF-16 surrogate pair. Give the character, or -1 if it is malformed."""
    cdef int high = hexadecimal(at[0] + 2, stop, 4), low = -1
    if high < 0:
        return -1
    at[0] += 6
    if not 0xD800 <= high < 0xE000:
        return high
    if stop - at[0] >= 6 and not memcmp(at[0], b"\\u", 2):
        low = hexadecimal(at[0] + 2, stop, 4)
    if high >= 0xDC00 or not 0xDC00 <= low < 0xE000:
        return REPLACEMENT_CHARACTER
    at[0] += 6
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00)


cdef int hexadecimal(const char* at, const char* stop, int digits) noexcept nogil:
    """Read so many hexadecimal digits, or give -1."""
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
    """Write a character, and give where it ends. The first byte tells how many follow, and those hold six bits each."""
    cdef int following, lead, i
    if point < 0x80:
        following, lead = 0, 0
    elif point < 0x800:
        following, lead = 1, 0xC0
    elif point < 0x10000:
        following, lead = 2, 0xE0
    else:
        following, lead = 3, 0xF0
    for i in range(following, 0, -1):
        out[i] = <char> (0x80 | (point & 0x3F))
        point >>= 6
    out[0] = <char> (lead | point)
    return out + following + 1


cdef inline Verdict store(JsonLines sheet, Py_ssize_t path) noexcept nogil:
    """Stage the last value, less the spaces around it, in the column that the first `path` bytes of the path name."""
    cdef int column = code_of(&sheet.keys, sheet.path, path)
    if column < 0:
        return NO_MEMORY
    cdef Verdict verdict = READ if column < sheet.width else sheet.widen(column + 1)
    if verdict != READ:
        return verdict
    while sheet.length and sheet.text[0] == c' ':
        sheet.text += 1
        sheet.length -= 1
    while sheet.length and sheet.text[sheet.length - 1] == c' ':
        sheet.length -= 1
    # A missing value is staged too, since of a repeated key the last value holds.
    put(sheet, column, sheet.text if sheet.length else NULL, sheet.length)
    return READ
