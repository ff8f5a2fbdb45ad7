"""This splitter reads CSV and its kin. A cell loses its quotes, and the spaces around it."""

from libc.string cimport memchr, memcmp

from ._sheet cimport NOT_DATA, READ, TOO_FEW, TOO_MANY, UNCLOSED, Sheet, Verdict, before, find_near, put


cdef class Delimited(Sheet):
    """Empty rows and repeats of the header are not data; nor is a line that starts with # and does not fit.

    In a table of one column, an empty row is a missing value.
    """

    cdef char separator
    cdef bytes header
    cdef const char* header_text
    cdef Py_ssize_t header_length
    cdef bint comments

    def __init__(self, int width, str separator, bytes header=b"", bint comments=False):
        super().__init__(width, width)
        self.separator = ord(separator)
        self.header = header
        self.header_text, self.header_length = self.header, len(header)
        self.comments = comments

    cdef Verdict read(self, const char* start, const char* stop) noexcept nogil:
        cdef const char* next_line = self.next_line
        if 0 < stop - start == self.header_length and not memcmp(start, self.header_text, self.header_length):
            return NOT_DATA
        if self.comments and start[0] == c'#':
            return NOT_DATA
        cdef Verdict verdict = read_cells(self, start, stop)
        if verdict == READ or verdict == NOT_DATA:
            return verdict
        # Only its first line is lost, so that a line cut off inside quotes cannot swallow the next.
        self.next_line, self.extra_lines = next_line, 0
        return NOT_DATA if start[0] == c'#' else verdict


cdef inline Verdict read_cells(Delimited sheet, const char* at, const char* stop) noexcept nogil:
    cdef char separator = sheet.separator
    cdef const char* start
    cdef const char* end
    cdef int column = 0
    cdef bint escaped, is_empty = True
    while True:
        while at < stop and at[0] == c' ':
            at += 1
        if at < stop and at[0] == c'"' and not (separator == c'\t' and is_stray(sheet, at, stop, column)):
            start = at + 1
            end = closing_quote(start, sheet.end, separator, &escaped)
            if end == NULL or end == sheet.end:
                return UNCLOSED
            if end >= stop:
                stop = extend_line(sheet, end)
            at = end + 1
            while at < stop and at[0] != separator:
                at += 1
            if escaped:
                start, end = sheet.free_scratch, unquote(start, end, sheet.free_scratch)
                sheet.free_scratch = <char*> end
            while start < end and start[0] == c' ':
                start += 1
        else:
            start = at
            end = at = find_near(at, stop, separator, separator)
        while end > start and before(end) == c' ':
            end -= 1
        if end > start:
            if column >= sheet.width:
                return TOO_MANY
            put(sheet, column, start, end - start)
            is_empty = False
        column += 1
        if at >= stop:
            if is_empty and sheet.width > 1:
                return NOT_DATA
            return TOO_FEW if column < sheet.width else READ
        at += 1


cdef bint is_stray(Delimited sheet, const char* quote, const char* stop, int column) noexcept nogil:
    """Tell whether a quote is mere text, as in the many TSV files that know no quoting.

    It is if it does not close on its line, which has all of its fields; and so has the line where it seems to close.
    """
    cdef bint escaped
    cdef const char* end = closing_quote(quote + 1, sheet.end, c'\t', &escaped)
    if (end != NULL and end < stop) or sheet.width == 1 or column + tabs(quote, stop) != sheet.width - 1:
        return False
    if end == NULL or end == sheet.end:
        return True
    cdef const char* start = end
    while start > stop and before(start) != c'\n':
        start -= 1
    while end < sheet.end and end[0] != c'\n':
        end += 1
    return tabs(start, end) == sheet.width - 1


cdef inline int tabs(const char* at, const char* stop) noexcept nogil:
    cdef int count = 0
    while at < stop:
        count += at[0] == c'\t'
        at += 1
    return count


cdef inline const char* closing_quote(const char* at, const char* end, char separator, bint* escaped) noexcept nogil:
    """Find the quote that ends a cell. Give `end` if the data end first, and NULL if other text follows the quote."""
    cdef const char* after
    escaped[0] = False
    while True:
        at = <const char*> memchr(at, c'"', end - at)
        if at == NULL:
            return end
        after = at + 1
        if after < end and after[0] == c'"':
            escaped[0] = True
            at += 2
            continue
        while after < end and after[0] == c' ' and separator != c' ':
            after += 1
        return at if after == end or after[0] == separator or after[0] == c'\n' or after[0] == c'\r' else NULL


cdef const char* extend_line(Sheet sheet, const char* quote) noexcept nogil:
    """Take in the lines that a quoted cell runs over, and return where the last of them stops."""
    cdef const char* stop = quote
    while sheet.next_line <= quote:
        stop = <const char*> memchr(sheet.next_line, c'\n', sheet.end - sheet.next_line)
        sheet.next_line = stop + 1 if stop else sheet.end
        stop = stop if stop else sheet.end
        sheet.extra_lines += 1
    while before(stop) == c'\r':
        stop -= 1
    return stop


cdef char* unquote(const char* at, const char* end, char* out) noexcept nogil:
    """Copy a cell with each doubled quote made single, and give where the copy ends."""
    while at < end:
        out[0] = at[0]
        out += 1
        at += 2 if at[0] == c'"' else 1
    return out


def whole_records(const unsigned char[::1] data, str separator):
    """Count the bytes that come before a last record that ends inside a quoted cell."""
    if not data.shape[0]:
        return 0
    cdef const char* first = <const char*> &data[0]
    cdef const char* end = first + data.shape[0]
    cdef const char* at = first
    cdef const char* quote
    cdef const char* back
    cdef const char* record = first  # The first quote of the latest record that has one.
    cdef char mark = ord(separator)
    cdef bint escaped
    with nogil:
        while True:
            quote = <const char*> memchr(at, c'"', end - at)
            if quote == NULL:
                break
            if memchr(at, c'\n', quote - at):
                record = quote
            back = quote  # It opens a cell only if nothing but spaces comes before it there.
            while back > first and before(back) == c' ' and mark != c' ':
                back -= 1
            at = quote + 1
            if back == first or before(back) == c'\n' or before(back) == mark:
                quote = closing_quote(at, end, mark, &escaped)
                if quote == end:
                    break
                at = quote + 1 if quote else at
    if quote == NULL:
        return end - first
    while record > first and before(record) != c'\n':
        record -= 1
    return record - first
