"""These readers take a column's distinct texts as numbers and as times, in each way that they could be meant.

Which way holds is decided later, for the whole column: see `evidence`. A function named `take_…` moves past what it
names and returns true if that comes next in the text, and otherwise leaves the text where it was.
"""

import numpy as np

from libc.math cimport INFINITY, NAN
from libc.stdint cimport INT16_MIN, INT64_MIN, int16_t, int32_t, int64_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod
from libc.string cimport memcmp, strchr

from ..epochs import EPOCH_BOUNDS, EPOCH_UNITS

NO_TIME = INT64_MIN
NO_OFFSET = INT16_MIN
cdef int64_t MILLION = 1000000
cdef const char* MONTHS = b"january february march april may june july august september october november december "
cdef const char* WEEKDAYS = b"monday tuesday wednesday thursday friday saturday sunday "
cdef double[16] TENS = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15]

cdef uint64_t[4] TICKS_PER_SECOND = EPOCH_UNITS
cdef uint64_t[3] NEXT_UNIT_FROM = EPOCH_BOUNDS
cdef uint64_t YEAR_2286 = 10_000_000_000  # In seconds. A number that would be later is no time.

cdef enum:
    EXACT_FIGURES = 15  # A float holds every whole number of this many figures.
    KEPT_FIGURES = 17  # No float needs more to be written out.
    SHORTEST_SERIAL = 6
    MOST_FIGURES = 40  # Later figures are too small to matter to a float.
    EXPONENT_BYTES = 16
    FIRST_YEAR = 1700  # With LAST_YEAR, within what pandas can hold.
    LAST_YEAR = 2250
    FIRST_YEAR_WITH_HOUR = 1990  # Ten digits that start lower are more likely seconds since 1970.
    LARGEST_OFFSET = 15 * 60  # In minutes. No zone is that far from UTC.
    LOWER_CASE = 32  # Setting this bit turns an ASCII capital into its small letter.

cdef struct Text:  # What is left to read.
    const char* at
    const char* stop

cdef struct Decimal:  # The whole number that `size` figures spell, times ten to the `exponent`.
    char figures[MOST_FIGURES + EXPONENT_BYTES]
    int size
    int exponent

cdef struct Date:
    int64_t year, month, day
    bint may_be_swapped  # Whether the day could as well be the month, as in 03/04/2024.

cdef struct LastDate:  # The latest text that began with a date. In a log, the next nearly always begins alike.
    Text text
    Py_ssize_t length  # Of the date.
    Date date


def read_numbers(const int32_t[::1] offsets, const unsigned char[::1] text):
    """Read each text with a decimal point (row 0) and with a decimal comma (row 1); NaN where it is no such number."""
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
    """Read each text as microseconds since 1970, and give its offset from UTC in minutes, or NO_OFFSET.

    Row 0 has the day first and row 1 the month, with NO_TIME where that gives no time. With `epochs`, a time is
    expected, so bare digits count as one.
    """
    cdef Py_ssize_t i, size = offsets.shape[0] - 1
    result, minutes = np.full((2, size), INT64_MIN, np.int64), np.full(size, INT16_MIN, np.int16)
    cdef int64_t[:, ::1] values = result
    cdef int16_t[::1] ahead = minutes
    cdef const char* first = <const char*> &text[0]
    cdef Text one
    cdef LastDate last
    last.length = 0
    with nogil:
        for i in range(size):
            one = Text(first + offsets[i], first + offsets[i + 1])
            if not time(one, &last, &values[0, i], &values[1, i], &ahead[i], epochs) and epochs:
                values[0, i] = values[1, i] = epoch(one)
                ahead[i] = 0
    return result, minutes


cdef inline bint at_digit(Text* text) noexcept nogil:
    return text.at < text.stop and c'0' <= text.at[0] <= c'9'


cdef inline bint at_letter(Text* text) noexcept nogil:
    return text.at < text.stop and c'a' <= text.at[0] | LOWER_CASE <= c'z'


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
        if text.at + i >= text.stop or text.at[i] | LOWER_CASE != lower[i]:
            return False
    text.at += length
    return True


cdef inline bint take_space(Text* text) noexcept nogil:
    """Take a space, or one of the two no-break spaces that spreadsheets write."""
    if text.at < text.stop and text.at[0] & 0x80:
        return take_bytes(text, b"\xc2\xa0", 2) or take_bytes(text, b"\xe2\x80\xaf", 3)
    return take(text, c' ')


cdef inline void skip_spaces(Text* text) noexcept nogil:
    while take_space(text):
        pass


cdef inline void skip_currency(Text* text) noexcept nogil:
    """Skip a currency's sign, and the spaces around it."""
    skip_spaces(text)
    if take_currency(text):
        skip_spaces(text)


cdef inline bint take_currency(Text* text) noexcept nogil:
    """Take `$`, `R$` or `US$`; a pound or a yen; `zł` or `Kč`; or one of Unicode's signs, such as the euro."""
    cdef Text ahead = text[0]
    while ahead.at < min(ahead.stop, text.at + 2) and c'A' <= ahead.at[0] <= c'Z':
        ahead.at += 1
    if take(&ahead, c'$'):
        text[0] = ahead
        return True
    if text.stop - text.at >= 3 and not memcmp(text.at, b"\xe2\x82", 2) and <unsigned char> text.at[2] >= 0xA0:
        text.at += 3
        return True
    return (
        take_bytes(text, b"\xc2\xa3", 2) or take_bytes(text, b"\xc2\xa5", 2) or take_bytes(text, b"\xef\xbf\xa5", 3)
        or take_bytes(text, b"z\xc5\x82", 3) or take_bytes(text, b"K\xc4\x8d", 3)
    )


cdef inline bint take_minus(Text* text) noexcept nogil:
    """Take a hyphen or Unicode's minus sign."""
    return take(text, c'-') or take_bytes(text, b"\xe2\x88\x92", 3)


cdef inline int64_t digits(Text* text, int most, int* count) noexcept nogil:
    """Read at most so many digits as a number, and leave in `count` how many there were."""
    cdef int64_t value = 0
    count[0] = 0
    while count[0] < most and at_digit(text):
        value = 10 * value + (text.at[0] - c'0')
        text.at += 1
        count[0] += 1
    return value


cdef inline int take_sign(Text* text) noexcept nogil:
    """Give -1 for a minus, 1 for a plus, and 0 for neither."""
    if take_minus(text):
        return -1
    return 1 if take(text, c'+') else 0


cdef double number(Text text, char point, char comma, bint* marked) noexcept nogil:
    """Read a number as reports write it, such as `-$1,234.50`, `(12)` or `1.4%`, or give NaN.

    `007` is a code, not a number, and so is what a float would not give back: a long whole number, or two of them
    joined by a point. `marked` is set on meeting a point or a comma.
    """
    cdef Decimal decimal
    cdef int sign = 0, exponent_sign, count
    cdef bint bracketed = False, whole = True
    if not at_digit(&text):
        bracketed = take(&text, c'(')
        sign = take_sign(&text)
        skip_currency(&text)
        if not sign and (take_minus(&text) or bracketed):
            sign = -1
        if take_word(&text, b"inf", 3):
            take_word(&text, b"inity", 5)
            if text.at < text.stop:
                return NAN
            return -INFINITY if sign < 0 else INFINITY
    if not read_whole_part(&text, &decimal, point, comma, marked):
        return NAN
    if take(&text, point):
        whole, count = False, decimal.size
        read_decimals(&text, &decimal)
        if is_serial(count) and is_serial(-decimal.exponent) and significant_figures(&decimal) > KEPT_FIGURES:
            return NAN
    if not decimal.size:
        return NAN
    if take_word(&text, b"e", 1):
        whole = False
        exponent_sign = -1 if take_sign(&text) < 0 else 1
        decimal.exponent += exponent_sign * <int> digits(&text, 3, &count)
        if not count:
            return NAN
    if text.at < text.stop:
        skip_currency(&text)
        if take(&text, c'%'):
            decimal.exponent -= 2
        if sign >= 0 and not whole and take_minus(&text):  # As ledgers write it; a whole `65-` is an age band.
            sign = -1
    if (bracketed and not take(&text, c')')) or text.at < text.stop or (whole and decimal.size > EXACT_FIGURES):
        return NAN
    return -as_float(&decimal) if sign < 0 else as_float(&decimal)


cdef inline bint read_whole_part(Text* text, Decimal* decimal, char point, char comma, bint* marked) noexcept nogil:
    """Read the figures before the point. Fail on a leading zero, or on groups of thousands that are not of three."""
    cdef int run = 0
    cdef bint grouped = False
    cdef Text ahead
    decimal.size = decimal.exponent = 0
    while True:
        if at_digit(text):
            if not add_figure(decimal, text.at[0]):
                decimal.exponent += 1
            text.at += 1
            run += 1
            continue
        ahead = text[0]
        marked[0] |= text.at < text.stop and (text.at[0] == comma or text.at[0] == point)
        if not (decimal.size and (take(&ahead, comma) or take(&ahead, c"'") or take_space(&ahead)) and at_digit(&ahead)):
            break
        if run > 3 or (grouped and run < 3):
            return False
        text[0], run, grouped = ahead, 0, True
    return (run == 3 or not grouped) and (decimal.size < 2 or decimal.figures[0] != c'0')


cdef inline void read_decimals(Text* text, Decimal* decimal) noexcept nogil:
    while at_digit(text):
        if decimal.size == 1 and decimal.figures[0] == c'0':  # Leading zeros must not use up the room for figures.
            decimal.size = 0
        if add_figure(decimal, text.at[0]):
            decimal.exponent -= 1
        text.at += 1


cdef inline bint add_figure(Decimal* decimal, char figure) noexcept nogil:
    """Append a figure if there is room, and tell whether there was."""
    if decimal.size == MOST_FIGURES:
        return False
    decimal.figures[decimal.size] = figure
    decimal.size += 1
    return True


cdef inline bint is_serial(int figures) noexcept nogil:
    """Tell whether so many figures could be one part of an id, such as `123456789.1718020801`."""
    return SHORTEST_SERIAL <= figures <= EXACT_FIGURES


cdef inline int significant_figures(Decimal* decimal) noexcept nogil:
    cdef int size = decimal.size
    while size and decimal.figures[size - 1] == c'0':
        size -= 1
    return size


cdef inline double as_float(Decimal* decimal) noexcept nogil:
    """Give the nearest float. Dividing one exact float by another rounds correctly, and is quicker than `strtod`."""
    cdef double value = 0
    cdef int i
    if decimal.size <= EXACT_FIGURES and -EXACT_FIGURES <= decimal.exponent <= 0:
        for i in range(decimal.size):
            value = 10 * value + (decimal.figures[i] - c'0')
        return value / TENS[-decimal.exponent]
    # Without a point, the locale cannot interfere.
    snprintf(decimal.figures + decimal.size, EXPONENT_BYTES, b"e%d", decimal.exponent)
    return strtod(decimal.figures, NULL)


cdef int take_name(Text* text, const char* names) noexcept nogil:
    """Take one of the names, each of which ends in a space, or its first three letters or more. Give its number, or 0."""
    cdef int number = 1, length = 0
    cdef Text word = text[0]
    while at_letter(&word) and length < 10:
        word.at += 1
        length += 1
    while length >= 3 and names[0]:
        if take_word(text, names, length):
            take(text, c'.')
            return number
        names, number = strchr(names, c' ') + 1, number + 1
    return 0


cdef inline char date_mark(Text* text) noexcept nogil:
    """Take what stands between the parts of a date, and give it; 0 if there is nothing."""
    cdef char mark = text.at[0] if text.at < text.stop else 0
    if mark == 0 or mark not in b"-/., ":
        return 0
    text.at += 1
    skip_spaces(text)
    return mark


cdef bint time(Text text, LastDate* last, int64_t* day_first, int64_t* month_first, int16_t* ahead,
               bint compact) noexcept nogil:
    """Read a date and perhaps a time of day, in both orders, and tell whether either is a time."""
    cdef Text rest = text
    cdef Date date
    cdef int64_t clock
    if begins_alike(text, last):
        rest.at, date = text.at + last.length, last.date
    elif read_date(&rest, &date, compact):
        last[0] = LastDate(text, rest.at - text.at, date)
    else:
        return False
    if not time_of_day(rest, &clock, ahead):
        return False
    day_first[0] = month_first[0] = instant(date.year, date.month, date.day, clock)
    if date.may_be_swapped:
        month_first[0] = instant(date.year, date.day, date.month, clock)
    return day_first[0] != INT64_MIN or month_first[0] != INT64_MIN


cdef inline bint begins_alike(Text text, const LastDate* last) noexcept nogil:
    """Tell whether a text has the last date. The byte after a date and the text's length also decide how it is read."""
    cdef Py_ssize_t size = text.stop - text.at
    return 0 < last.length < size == last.text.stop - last.text.at and not memcmp(text.at, last.text.at, last.length + 1)


cdef inline bint read_date(Text* text, Date* date, bint compact) noexcept nogil:
    """Read `20240304`, `2024030409`, `Mar 4, 2024`, `2024-03-04`, `4 Mar 2024` or `04/03/24`, perhaps after a weekday.

    Bare digits are a date only if `compact` is set, or a `T` follows them.
    """
    cdef int64_t first, month_by_name
    cdef int first_digits, month_digits = 2, last_digits
    if take_name(text, WEEKDAYS):
        date_mark(text)
    month_by_name = take_name(text, MONTHS)
    cdef char after_name = date_mark(text) if month_by_name else 0
    first = digits(text, 8, &first_digits)
    if first_digits == 8 and not month_by_name:
        date[0] = Date(first // 10000, first // 100 % 100, first % 100, False)
        if text.at < text.stop and text.at[0] == c'T':
            return True
        if text.stop - text.at in (2, 4):
            return compact and date.year >= FIRST_YEAR_WITH_HOUR
        return compact and text.stop - text.at in (0, 6)
    cdef char mark = date_mark(text)
    if not first_digits or not mark:
        return False
    if month_by_name:
        if mark == c'-' and after_name != c'-':  # `May 10-12` is three days.
            return False
        date[0] = Date(0, month_by_name, first, False)
    else:
        month_by_name = take_name(text, MONTHS)
        date[0] = Date(0, month_by_name or digits(text, 2, &month_digits), first, False)
        if (date_mark(text) != mark or mark in b", ") and not month_by_name:
            return False
        if first_digits == 4:
            date.year, date.day = first, digits(text, 2, &last_digits)
            return True
        date.may_be_swapped = not month_by_name and mark != c'.'  # Dots mean day first everywhere.
        if mark == c'.' and first_digits + month_digits < 4:  # With a short year, `1.2.10` is a version number.
            date.year = digits(text, 4, &last_digits)
            return last_digits == 4
    date.year = digits(text, 4, &last_digits)
    if last_digits == 2:
        date.year += 2000 if date.year < 70 else 1900
    return last_digits in (2, 4)


cdef bint time_of_day(Text text, int64_t* clock, int16_t* ahead) noexcept nogil:
    """Read all that follows a date, as microseconds after that date's midnight in UTC."""
    cdef int64_t hour = 0, minute = 0, second = 0, part = 0, offset = 0
    cdef int count, sign = 0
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
        if take_word(&text, b"am", 2):
            hour = hour % 12
        elif take_word(&text, b"pm", 2):
            hour = hour % 12 + 12
        skip_spaces(&text)
    cdef bint zoned = take_word(&text, b"z", 1) or take_word(&text, b"utc", 3) or take_word(&text, b"gmt", 3)
    if take(&text, c'+'):
        sign = 1
    elif take(&text, c'-'):
        sign = -1
    if sign:
        offset = 60 * digits(&text, 2, &count)
        if not count:
            return False
        take(&text, c':')
        offset += digits(&text, 2, &count)
        zoned = True
        take_word(&text, b" utc", 4)
    ahead[0] = sign * offset if zoned else INT16_MIN
    # 24:00 is the day's end, and a leap second counts as the second before it.
    clock[0] = ((hour * 60 + minute - sign * offset) * 60 + min(second, 59)) * MILLION + part
    cdef bint on_the_clock = hour * 60 + minute <= 24 * 60 and minute < 60 and second <= 60
    return text.at == text.stop and on_the_clock and offset < LARGEST_OFFSET


cdef inline int64_t fraction(Text* text) noexcept nogil:
    """Read the decimals of a second, as microseconds."""
    cdef int count
    cdef int64_t part = digits(text, 6, &count)
    while at_digit(text):
        text.at += 1
    return part * <int64_t> TENS[6 - count]


cdef inline int days_in(int64_t month, int64_t year) noexcept nogil:
    if month == 2:
        return 29 if year % 4 == 0 and (year % 100 != 0 or year % 400 == 0) else 28
    return 30 if month in (4, 6, 9, 11) else 31


cdef inline int64_t instant(int64_t year, int64_t month, int64_t day, int64_t clock) noexcept nogil:
    """Give the microseconds since 1970 at `clock` on this date, or NO_TIME if there is no such date."""
    if not (FIRST_YEAR <= year <= LAST_YEAR and 1 <= month <= 12 and 1 <= day <= days_in(month, year)):
        return INT64_MIN
    # Count years from March, so that the leap day comes last. Then every five months have 153 days.
    if month <= 2:
        year -= 1
    cdef int64_t before_year = 365 * year + year // 4 - year // 100 + year // 400
    cdef int64_t before_month = (153 * ((month + 9) % 12) + 2) // 5
    cdef int64_t first_of_1970 = 719469
    return (before_year + before_month + day - first_of_1970) * 86400 * MILLION + clock


cdef int64_t epoch(Text text) noexcept nogil:
    """Read a time since 1970 as microseconds, or give NO_TIME. Its size tells its unit: see `epochs`."""
    cdef int count, unit = 0
    cdef int64_t part = 0
    cdef uint64_t ticks = digits(&text, 18, &count)
    if at_digit(&text):  # Nanoseconds have 19 digits, which may not fit a signed integer.
        ticks = 10 * ticks + digits(&text, 1, &count)
    if take(&text, c'.') or take(&text, c','):
        part = fraction(&text)
    if not count or text.at < text.stop:
        return INT64_MIN
    while unit < 3 and ticks >= NEXT_UNIT_FROM[unit]:
        unit += 1
    cdef uint64_t per_second = TICKS_PER_SECOND[unit], seconds = ticks // per_second
    if seconds >= YEAR_2286:
        return INT64_MIN
    return seconds * MILLION + (ticks % per_second * MILLION + part) // per_second
