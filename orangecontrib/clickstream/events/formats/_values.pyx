"""Reading distinct texts as numbers and as times, in each way that they could be meant.

Which way holds is decided later, for the whole column: see `readings`.
"""

import numpy as np

from libc.math cimport INFINITY, NAN
from libc.stdint cimport INT64_MIN, int32_t, int64_t, uint8_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod
from libc.string cimport memcmp

NO_TIME = INT64_MIN
cdef int64_t MILLION = 1000000
cdef const char* MONTHS = b"janfebmaraprmayjunjulaugsepoctnovdec"
cdef const char* WEEKDAYS = b"montuewedthufrisatsun"
cdef double[16] TENS = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15]

cdef struct Text:
    const char* at
    const char* stop


def read_numbers(const int32_t[::1] offsets, const unsigned char[::1] text):
    """Each text's value with a decimal point and with a decimal comma; NaN where it is no such number."""
    cdef Py_ssize_t i, size = offsets.shape[0] - 1
    result = np.empty((2, size))
    cdef double[:, ::1] values = result
    cdef const char* first = <const char*> &text[0]
    cdef bint marked
    with nogil:
        for i in range(size):
            marked = False
            values[0, i] = number(Text(first + offsets[i], first + offsets[i + 1]), c'.', c',', &marked)
            values[1, i] = values[0, i]
            if marked:
                values[1, i] = number(Text(first + offsets[i], first + offsets[i + 1]), c',', c'.', &marked)
    return result


def read_times(const int32_t[::1] offsets, const unsigned char[::1] text, bint epochs):
    """Each text's microseconds since 1970 read day first and month first (or NO_TIME), and whether it has an offset."""
    cdef Py_ssize_t i, size = offsets.shape[0] - 1
    result, has_offset = np.full((2, size), INT64_MIN, np.int64), np.zeros(size, np.uint8)
    cdef int64_t[:, ::1] values = result
    cdef uint8_t[::1] zoned = has_offset
    cdef const char* first = <const char*> &text[0]
    cdef Text one
    with nogil:
        for i in range(size):
            one = Text(first + offsets[i], first + offsets[i + 1])
            if not time(one, &values[0, i], &values[1, i], &zoned[i], epochs) and epochs:
                values[0, i] = values[1, i] = epoch(one)
                zoned[i] = True
    return result, has_offset.view(bool)


cdef inline bint at_digit(Text* text) noexcept nogil:
    return text.at < text.stop and c'0' <= text.at[0] <= c'9'


cdef inline bint at_letter(Text* text) noexcept nogil:
    return text.at < text.stop and c'a' <= text.at[0] | 32 <= c'z'


cdef inline bint take(Text* text, char wanted) noexcept nogil:
    if text.at < text.stop and text.at[0] == wanted:
        text.at += 1
        return True
    return False


cdef inline bint take_bytes(Text* text, const char* wanted, int length) noexcept nogil:
    if text.stop - text.at >= length and not memcmp(text.at, wanted, length):
        text.at += length
        return True
    return False


cdef inline bint take_word(Text* text, const char* lower, int length) noexcept nogil:
    cdef int i
    for i in range(length):
        if text.at + i >= text.stop or text.at[i] | 32 != lower[i]:
            return False
    text.at += length
    return True


cdef inline bint take_space(Text* text) noexcept nogil:
    """Also the no-break spaces that spreadsheets write."""
    if text.at < text.stop and text.at[0] & 0x80:
        return take_bytes(text, b"\xc2\xa0", 2) or take_bytes(text, b"\xe2\x80\xaf", 3)
    return take(text, c' ')


cdef inline void skip_spaces(Text* text) noexcept nogil:
    while take_space(text):
        pass


cdef inline void skip_currency(Text* text) noexcept nogil:
    skip_spaces(text)
    if take(text, c'$') or take_bytes(text, b"\xe2\x82\xac", 3) or take_bytes(text, b"\xc2\xa3", 2):
        skip_spaces(text)


cdef inline bint take_minus(Text* text) noexcept nogil:
    return take(text, c'-') or take_bytes(text, b"\xe2\x88\x92", 3)


cdef inline int64_t digits(Text* text, int most, int* count) noexcept nogil:
    cdef int64_t value = 0
    count[0] = 0
    while count[0] < most and at_digit(text):
        value = 10 * value + (text.at[0] - c'0')
        text.at += 1
        count[0] += 1
    return value


cdef double number(Text text, char point, char comma, bint* marked) noexcept nogil:
    """`007` and whole numbers too long for a float are codes, not numbers."""
    cdef char[64] figures
    cdef int size = 0, run = 0, groups = 0, exponent = 0, count, i
    cdef bint negative = False, bracketed = False, whole = True
    cdef Text ahead
    if not at_digit(&text):
        bracketed = take(&text, c'(')
        negative = take_minus(&text) or not take(&text, c'+') and bracketed
        skip_currency(&text)
        negative = negative or take_minus(&text)
        if take_word(&text, b"inf", 3):
            take_word(&text, b"inity", 5)
            return NAN if text.at < text.stop else -INFINITY if negative else INFINITY
    while size < 40:
        if at_digit(&text):
            figures[size] = text.at[0]
            text.at += 1
            size += 1
            run += 1
            continue
        ahead = text
        marked[0] |= text.at < text.stop and (text.at[0] == comma or text.at[0] == point)
        if not (size and (take(&ahead, comma) or take(&ahead, c"'") or take_space(&ahead)) and at_digit(&ahead)):
            break
        if run > 3 or groups and run < 3:
            return NAN
        text, run, groups = ahead, 0, groups + 1
    if groups and run != 3 or size > 1 and figures[0] == c'0':
        return NAN
    if take(&text, point):
        whole = False
        while at_digit(&text):
            if size < 40:
                figures[size] = text.at[0]
                size += 1
                exponent -= 1
            text.at += 1
    if not size:
        return NAN
    if take_word(&text, b"e", 1):
        whole = False
        i = -1 if take(&text, c'-') else 1
        take(&text, c'+')
        exponent += i * <int> digits(&text, 3, &count)
        if not count:
            return NAN
    if text.at < text.stop:
        skip_currency(&text)
        exponent -= 2 * take(&text, c'%')
        negative = negative or not whole and take_minus(&text)  # As ledgers write it; a whole `65-` is an age band.
    if bracketed and not take(&text, c')') or text.at < text.stop or whole and size > 15:
        return NAN
    cdef double value = 0
    if size <= 15 and -15 <= exponent <= 0:
        for i in range(size):
            value = 10 * value + (figures[i] - c'0')
        value /= TENS[-exponent]
    else:
        snprintf(figures + size, 16, b"e%d", exponent)  # Without a point, the locale cannot interfere.
        value = strtod(figures, NULL)
    return -value if negative else value


cdef int named(Text* text, const char* names, int count) noexcept nogil:
    """The number from 1 of the name whose first three letters come next, or 0."""
    cdef int i
    for i in range(count if at_letter(text) else 0):
        if take_word(text, names + 3 * i, 3):
            while at_letter(text):
                text.at += 1
            take(text, c'.')
            return i + 1
    return 0


cdef inline char date_mark(Text* text) noexcept nogil:
    cdef char mark = text.at[0] if text.at < text.stop else 0
    if mark == 0 or mark not in b"-/., ":
        return 0
    text.at += 1
    skip_spaces(text)
    return mark


cdef bint time(Text text, int64_t* day_first, int64_t* month_first, uint8_t* zoned, bint compact) noexcept nogil:
    cdef int64_t first, second, third, year, month, day, clock
    cdef int count, first_count, second_count = 2
    cdef bint either = False
    cdef char mark = 0
    if named(&text, WEEKDAYS, 7):
        date_mark(&text)
    month = named(&text, MONTHS, 12)
    if month:
        date_mark(&text)
    first = digits(&text, 8, &first_count)
    if first_count == 8 and not month:
        # Bare digits are a date only where a time is expected.
        if not (compact and text.stop - text.at in (0, 6) or text.at < text.stop and text.at[0] == c'T'):
            return False
        year, month, day = first // 10000, first // 100 % 100, first % 100
    else:
        mark = date_mark(&text)
        if not first_count or not mark:
            return False
        if month:
            day, year = first, digits(&text, 4, &count)
        else:
            month = second = named(&text, MONTHS, 12)
            if not month:
                second = digits(&text, 2, &second_count)
            if date_mark(&text) != mark and not month or not month and mark in b", ":
                return False
            third = digits(&text, 2 if first_count == 4 else 4, &count)
            if first_count == 4:
                year, month, day, count = first, second, third, 4
            else:
                # Dots mean day first everywhere. With a short year they are more often a version number.
                if mark == c'.' and count == 2 and first_count + second_count < 4:
                    return False
                either = not month and mark != c'.'
                year, month, day = third, second, first
        if count != 4 and count != 2:
            return False
        year += 0 if count == 4 else 2000 if year < 70 else 1900
    if not time_of_day(text, &clock, zoned):
        return False
    day_first[0] = instant(year, month, day, clock)
    month_first[0] = instant(year, day, month, clock) if either else day_first[0]
    return day_first[0] != INT64_MIN or month_first[0] != INT64_MIN


cdef bint time_of_day(Text text, int64_t* clock, uint8_t* zoned) noexcept nogil:
    """What follows a date, as microseconds after that date's midnight in UTC."""
    cdef int64_t hour = 0, minute = 0, second = 0, part = 0, offset = 0
    cdef int count, sign
    take(&text, c'T') or take(&text, c':') or take(&text, c',')
    skip_spaces(&text)
    if at_digit(&text):
        hour = digits(&text, 2, &count)
        take(&text, c':')
        minute = digits(&text, 2, &count)
        take(&text, c':')
        second = digits(&text, 2, &count)
        if count and (take(&text, c'.') or take(&text, c',')):
            part = fraction(&text)
        skip_spaces(&text)
        if take_word(&text, b"am", 2) or take_word(&text, b"pm", 2):
            hour = hour % 12 + (12 if (text.at - 2)[0] | 32 == c'p' else 0)
            skip_spaces(&text)
    zoned[0] = take_word(&text, b"z", 1) or take_word(&text, b"utc", 3) or take_word(&text, b"gmt", 3)
    sign = 1 if take(&text, c'+') else -1 if take(&text, c'-') else 0
    if sign:
        offset = 60 * digits(&text, 2, &count)
        if not count:
            return False
        take(&text, c':')
        offset = sign * (offset + digits(&text, 2, &count))
        zoned[0] = True
        take_word(&text, b" utc", 4)
    clock[0] = ((hour * 60 + minute - offset) * 60 + min(second, 59)) * MILLION + part
    return text.at == text.stop and hour * 60 + minute <= 1440 and minute < 60 and second <= 60 and -900 < offset < 900


cdef inline int64_t fraction(Text* text) noexcept nogil:
    """Decimals, in millionths."""
    cdef int count
    cdef int64_t part = digits(text, 6, &count)
    while at_digit(text):
        text.at += 1
    return part * <int64_t> TENS[6 - count]


cdef inline int64_t instant(int64_t year, int64_t month, int64_t day, int64_t clock) noexcept nogil:
    cdef bint leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not (1700 <= year <= 2250 and 1 <= month <= 12 and day >= 1):
        return INT64_MIN
    if day > (28 + leap if month == 2 else 30 + (month + month // 8) % 2):
        return INT64_MIN
    year -= month <= 2  # With the year starting in March, the leap day comes last.
    cdef int64_t days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * ((month + 9) % 12) + 2) // 5 + day
    return (days - 719469) * 86400 * MILLION + clock


cdef int64_t epoch(Text text) noexcept nogil:
    """Seconds, milliseconds, microseconds or nanoseconds, told apart by size."""
    cdef int count
    cdef int64_t whole = digits(&text, 18, &count), part = 0
    if count == 18:
        digits(&text, 1, &count)
        return INT64_MIN if text.at < text.stop else whole // (100 if count else 1000)
    if take(&text, c'.') or take(&text, c','):
        part = fraction(&text)
    if not count or text.at < text.stop or count == 11 or count == 14 or count == 17:
        return INT64_MIN
    return whole * MILLION + part if count <= 10 else whole * 1000 + part // 1000 if count <= 13 else whole
