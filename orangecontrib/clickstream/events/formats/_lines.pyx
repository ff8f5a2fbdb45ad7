"""This splitter reads an access log's lines by their layout: fields, each followed by literal text.

A line fits only if its fields look right, which is also how the end of a prefix is found.
"""

from libc.stdlib cimport calloc, free
from libc.string cimport memchr

from ._sheet cimport CUT_OFF, MISMATCH, NOT_DATA, READ, Sheet, Verdict, before, find_near, put, unstage

cdef enum Shape:  # See `layouts.Shape`.
    WORD
    SPACED
    QUOTED
    ENCLOSED
    LIST
    HOST

cdef enum Look:  # See `layouts.Look`.
    ANY
    CLIENT
    ADDRESS
    CHAIN
    DOMAIN
    USER
    STATUS
    TIME

cdef enum:
    LONGEST_PREFIX = 400
    EXTRAS = 3  # So many quoted fields after the last of the layout are kept.

SHAPES = {"word": WORD, "spaced": SPACED, "quoted": QUOTED, "enclosed": ENCLOSED, "list": LIST, "host": HOST}
LOOKS = {"any": ANY, "client": CLIENT, "address": ADDRESS, "chain": CHAIN, "domain": DOMAIN}
LOOKS |= {"user": USER, "status": STATUS, "time": TIME}

cdef struct Field:
    Shape shape
    Look look
    int column  # -1 if its value is not kept.
    bint request
    const char* after
    Py_ssize_t after_length


cdef class LogLines(Sheet):
    """A field fills one column, or none if it has no name; a request fills three. The last are for extra fields."""

    cdef Field* fields
    cdef int count
    cdef bytes opening
    cdef const char* opening_text
    cdef Py_ssize_t opening_length
    cdef list literals
    cdef bint prefixed, closed

    def __init__(self, layout):
        self.count = len(layout.fields)
        self.fields = <Field*> calloc(self.count, sizeof(Field))
        if self.fields == NULL:
            raise MemoryError
        self.opening = layout.opening.encode()
        self.opening_text, self.opening_length = self.opening, len(self.opening)
        self.literals = [field.after.encode() for field in layout.fields]
        self.prefixed, self.closed = layout.prefixed, layout.closed
        width = 0
        for i, field in enumerate(layout.fields):
            self.fields[i] = Field(
                SHAPES[field.shape],
                LOOKS[field.look],
                width if field.columns else -1,
                len(field.columns) == 3,
                <bytes> self.literals[i],
                len(self.literals[i]),
            )
            width += len(field.columns)
        super().__init__(width + EXTRAS, width + EXTRAS)

    def __dealloc__(self):
        free(self.fields)

    cdef Verdict read(self, const char* start, const char* stop) noexcept nogil:
        while stop > start and before(stop) == c' ':
            stop -= 1
        if start == stop or start[0] == c'#':
            return NOT_DATA
        cdef Verdict verdict = read_fields(self, start, stop)
        cdef const char* at = start + 1
        if verdict == READ or not self.prefixed:
            return verdict
        while at < stop and at - start < LONGEST_PREFIX:
            if may_end_prefix(start, at) and at[0] != c' ':
                unstage(self)
                if read_fields(self, at, stop) == READ:
                    return READ
            at += 1
        return verdict


cdef inline bint may_end_prefix(const char* start, const char* at) noexcept nogil:
    """Tell whether a space, a colon, a bar or the end of a terminal's colour comes before `at`."""
    return before(at) in b" \t:|" or (at - start > 3 and starts_with(at - 3, at, b"[0m", 3))


cdef inline Verdict read_fields(LogLines sheet, const char* at, const char* stop) noexcept nogil:
    cdef Field* field
    cdef const char* end
    cdef const char* after
    cdef const char* line = at
    cdef int i
    if not starts_with(at, stop, sheet.opening_text, sheet.opening_length):
        return MISMATCH
    at += sheet.opening_length
    for i in range(sheet.count):
        field = &sheet.fields[i]
        if field.shape != ENCLOSED:
            after = end = end_of(field, at, stop)
        elif at == stop:
            return CUT_OFF
        elif at[0] == c'"':
            at += 1
            end = closing_quote(at, stop)
            while end + 1 < stop and not ends_field(field, end + 1):  # Not every server escapes quotes.
                end = closing_quote(end + 1, stop)
            if end == stop:
                return CUT_OFF
            after = end + 1
        elif at[0] == c'-':
            after = end = at + 1
        else:
            return MISMATCH
        if not starts_with(after, stop, field.after, field.after_length):
            return CUT_OFF if stop - after < field.after_length else MISMATCH
        if field.look != ANY and not looks_right(field.look, line, at, end):
            return MISMATCH
        if field.request:
            put_request(sheet, field.column, at, end)
        elif field.column >= 0:
            put(sheet, field.column, at, end - at)
        at = after + field.after_length
    return read_extras(sheet, at, stop) if at < stop else READ


cdef inline bint ends_field(Field* field, const char* at) noexcept nogil:
    """Tell whether what follows a quote is what follows the field."""
    return at[0] == field.after[0] if field.after_length else at[0] in b" \t"


cdef inline Verdict read_extras(LogLines sheet, const char* at, const char* stop) noexcept nogil:
    """Stage the quoted fields that follow the layout's last. The others are ignored."""
    cdef const char* end
    cdef int column
    if at[0] not in b" \t" or (sheet.closed and (starts_with(at + 1, stop, b'"', 1) or starts_with(at + 1, stop, b'- "', 3))):
        return MISMATCH
    for column in range(sheet.width - EXTRAS, sheet.width):
        at = find(at, stop, c'"')
        end = closing_quote(at + 1, stop) if at < stop else stop
        if end == stop:
            break
        put(sheet, column, at + 1, end - at - 1)
        at = end + 1
    return READ


cdef inline bint looks_right(Look look, const char* line, const char* at, const char* stop) noexcept nogil:
    if look == STATUS:
        return 0 < stop - at <= 3 and (at[0] == c'-' or (is_digit(at[0]) and is_digit(before(stop))))
    if look == TIME:  # 04/Mar/2024, 2024-03-04 or an epoch time.
        return stop - at > 9 and is_digit(at[0]) and (at[2] == c'/' or at[4] in b"-/" or are_digits(at, at + 9))
    if look == USER:
        return stop - at <= 1 or is_user(at, stop, at - line > 1 and starts_with(at - 2, at, b"- ", 2))
    if look == CHAIN and (at == stop or at[0] == c'-' or starts_with(at, stop, b"unknown", 7)):
        return True
    if at == stop or <unsigned char> at[0] <= c'"' or (before(stop) == c']' and at[0] != c'['):
        return False
    if look == CLIENT and find_near(at, stop, c':', c'|') == stop and find_near(at, stop, c' ', c'"') == stop:
        return True  # Most clients, and far sooner.
    return is_host(ADDRESS if look == CHAIN else look, at, stop)


cdef inline bint is_user(const char* start, const char* stop, bint after_dash) noexcept nogil:
    """Tell a user's name from what a prefix would push into its place: an address, a tag, or words with a lone `-`."""
    cdef const char* at = start
    if before(stop) == c':' or (not after_dash and is_host(ADDRESS, start, stop)):
        return False
    if find(start, stop, c' ') < stop and (find(start, stop, c':') < stop or not after_dash):
        return False
    while at < stop:
        if at[0] == c'-' and (at == start or before(at) == c' ') and (at + 1 == stop or at[1] == c' '):
            return False
        at += 1
    return True


cdef inline bint is_host(Look look, const char* start, const char* stop) noexcept nogil:
    """Judge a list's first item. A CLIENT is any name or address, an ADDRESS is in figures, and a DOMAIN has a dot."""
    cdef const char* at = start
    cdef const char* colon = NULL  # The first.
    cdef int dots = 0, colons = 0
    while at < stop and at[0] != c',':
        if at[0] == c':':
            colon = colon if colons else at
            colons += 1
        elif at[0] == c'|' or at[0] == c'"' or <unsigned char> at[0] <= c' ':
            return False
        dots += at[0] == c'.'
        at += 1
    if colons > 1:
        return is_ipv6(start, colon, at)
    if colons and not (are_digits(colon + 1, at) or starts_with(start, at, b"unix:", 5)):
        return False
    return (dots == 3 and is_digit(start[0])) if look == ADDRESS else look == CLIENT or dots > 0


cdef inline bint is_ipv6(const char* at, const char* colon, const char* stop) noexcept nogil:
    """Its first group is empty, 0 or of four figures, unlike a clock's or a line number. It may be masked with x."""
    at += at[0] == c'['
    if not (colon == at or colon - at == 4 or (colon - at == 1 and at[0] == c'0')):
        return False
    while at < stop and at[0] != c'%':
        if not (is_digit(at[0]) or c'a' <= at[0] | 32 <= c'f' or at[0] in b":.]x*"):
            return False
        at += 1
    return True


cdef inline bint are_digits(const char* at, const char* stop) noexcept nogil:
    cdef const char* start = at
    while at < stop and is_digit(at[0]):
        at += 1
    return start < at == stop


cdef inline bint is_digit(char letter) noexcept nogil:
    return c'0' <= letter <= c'9'


cdef inline bint starts_with(const char* at, const char* stop, const char* text, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t i
    if stop - at < length:
        return False
    for i in range(length):
        if at[i] != text[i]:
            return False
    return True


cdef inline const char* find(const char* at, const char* stop, char wanted) noexcept nogil:
    cdef const char* found = <const char*> memchr(at, wanted, stop - at)
    return found if found else stop


cdef inline const char* closing_quote(const char* start, const char* stop) noexcept nogil:
    cdef const char* at = start
    cdef const char* slash
    while True:
        at = slash = find(at, stop, c'"')
        while slash > start and before(slash) == c'\\':
            slash -= 1
        if at == stop or (at - slash) % 2 == 0:  # An odd number of backslashes escapes the quote.
            return at
        at += 1


cdef inline const char* end_of(Field* field, const char* at, const char* stop) noexcept nogil:
    """Find where a field that starts at `at` ends."""
    cdef const char* start = at
    cdef char mark = field.after[0] if field.after_length else c' '
    if field.shape == QUOTED:
        return closing_quote(at, stop)
    if field.shape == HOST:
        return find(at, stop, c'/')
    if field.shape == SPACED:
        if not field.after_length:
            return stop
        at = find(at, stop, mark)
        while at < stop and not starts_with(at, stop, field.after, field.after_length):
            at = find(at + 1, stop, mark)
        return at
    at = find_near(at, stop, mark, c' ')
    while field.shape == LIST and start < at < stop:
        if before(at) == c',':
            at = find_near(at + 1, stop, mark, c' ')
        elif starts_with(at, stop, b" : ", 3) and not starts_with(field.after, field.after + field.after_length, b" :", 2):
            at = find_near(at + 3, stop, mark, c' ')
        else:
            break
    return at


cdef inline void put_request(Sheet sheet, int column, const char* start, const char* stop) noexcept nogil:
    """Stage the method, the URL and the protocol. The URL may hold spaces, and the protocol may be absent."""
    cdef const char* space = find_near(start, stop, c' ', c' ')
    cdef const char* last = stop
    if space == stop:
        return
    put(sheet, column, start, space - start)
    while before(last) != c' ':
        last -= 1
    if last > space + 1 and starts_with(last, stop, b"HTTP/", 5):
        put(sheet, column + 2, last, stop - last)
        stop = last - 1
    put(sheet, column + 1, space + 1, stop - space - 1)
