"""The Cython parsers agree with Python's own `csv`, `json`, `float` and `datetime` on generated input.

`scripts/sanitize_parsers.sh` runs this file under AddressSanitizer.
"""

import csv
import io
import json
import math
from datetime import UTC, datetime, timedelta, timezone
from itertools import product

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

from orangecontrib.clickstream.events.epochs import ticks_per_second
from orangecontrib.clickstream.events.formats._delimited import Delimited, whole_records
from orangecontrib.clickstream.events.formats._json import JsonLines
from orangecontrib.clickstream.events.formats._lines import LogLines
from orangecontrib.clickstream.events.formats._sheet import PastLimit, scan_lines
from orangecontrib.clickstream.events.formats._values import NO_OFFSET, NO_TIME, read_numbers, read_times
from orangecontrib.clickstream.events.formats.blocks import strings
from orangecontrib.clickstream.events.formats.layouts import FORMATS, named_layout

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
many = settings(seeded, max_examples=400)
characters = st.sampled_from(list('ab1 ,;\t"\\/#\r\n\0é€😀'))
texts = st.text(characters, max_size=12) | st.text(max_size=50)


def exactly(data):
    """Copy bytes into memory of just their size. A `bytes` has a spare byte, which would hide a read past the end."""
    return np.frombuffer(data, np.uint8).copy()


def rows_of(sheet, data):
    sheet.split(exactly(data))
    columns = []
    for codes, offsets, text in sheet.columns():
        values = strings(offsets, text).to_pylist()
        columns.append([values[code] if code >= 0 else None for code in codes])
    return [[column[row] for column in columns] for row in range(len(sheet.line_numbers()))]


def one_value(text):
    data = text if isinstance(text, bytes) else text.encode()
    return np.array([0, len(data)], np.int32), exactly(data or b"\0")


def number(text):
    return read_numbers(*one_value(text))[0, 0]


def microseconds(text):
    (day_first, _), offsets = read_times(*one_value(text), True)
    return day_first[0], offsets[0] != NO_OFFSET


def since_1970(time):
    return (time - datetime(1970, 1, 1, tzinfo=time.tzinfo and UTC)) // timedelta(microseconds=1)


def csv_text(rows, separator, quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    return text.getvalue()


tables = st.integers(2, 4).flatmap(lambda width: st.lists(st.lists(texts, min_size=width, max_size=width), min_size=1))
separators = st.sampled_from(",;\t|")


@seeded
@given(tables, separators, st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.booleans())
def test_cells_are_those_of_csv_less_their_spaces(table, separator, quoting, ends_in_newline):
    # Many TSV files know no quoting, so such a cell reads as two lines that each have a stray quote.
    assume(separator != "\t" or not any("\n" in cell and "\t" in cell for row in table for cell in row))
    text = csv_text(table, separator, quoting)
    text = text if ends_in_newline else text.removesuffix("\r\n")
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    wanted = [[cell.strip(" ") or None for cell in row] for row in rows]
    sheet = Delimited(len(table[0]), separator)
    assert rows_of(sheet, text.encode()) == [row for row in wanted if any(row)]
    assert sheet.rejected == 0


@seeded
@given(tables, separators)
def test_a_chunk_is_cut_only_between_records(table, separator):
    records = [csv_text([row], separator).encode() for row in table]
    data, ends = b"".join(records), np.cumsum([0, *map(len, records)])
    for cut in (at + 1 for at, byte in enumerate(data) if byte == ord("\n")):
        assert whole_records(exactly(data[:cut]), separator) == ends[ends <= cut].max()


def test_many_values_keep_their_codes():
    """Past 8,000 rows the dictionaries have grown, and the column of ids is no longer looked up."""
    repeating = np.random.default_rng(0).integers(0, 3000, 20_000)
    table = [[f"id{row // 2}", "x" * (value % 70) + str(value)] for row, value in enumerate(repeating)]
    assert rows_of(Delimited(2, ","), csv_text(table, ",").encode()) == table


def test_rejected_lines_and_escapes_leave_the_other_rows_of_their_batch_alone():
    table = [[f'say "{row}"', str(row) if row % 3 else None] for row in range(450)]
    bad = ['"too ""many""",1,2\n', '"too ""few"""\n', ""]
    text = "".join(csv_text([row], ",") + bad[at % 7 % 3] for at, row in enumerate(table))
    assert rows_of(Delimited(2, ","), text.encode()) == table


scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts
keys = st.text('ab_é"\\', max_size=3)
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=6)
records = st.dictionaries(keys, values, max_size=4)


def cells_of(record, style, path=""):
    """Flatten a record as doc/reference/formats.md says."""
    cells = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells |= cells_of(value, style, f"{path}{key}.")
            continue
        if isinstance(value, list) and len(value) <= 1 and not any(isinstance(item, list | dict) for item in value):
            value = value[0] if value else None
        if value is not None and value == value:
            cells[path + key] = value.strip(" ") if isinstance(value, str) else json.dumps(value, **style)
    return {name: cell for name, cell in cells.items() if cell}


def json_rows(text):
    sheet = JsonLines(200, 32)
    rows = rows_of(sheet, text.encode())
    names = strings(*sheet.names()).to_pylist()
    return [{name: cell for name, cell in zip(names, row, strict=True) if cell is not None} for row in rows]


@seeded
@given(st.lists(records, max_size=3), st.booleans(), st.sampled_from([(",", ":"), (", ", ": "), ("\t, ", " :\t")]))
def test_cells_are_those_of_json(rows, ensure_ascii, spacing):
    style = {"ensure_ascii": ensure_ascii, "separators": spacing}
    lines = [json.dumps(row, **style) for row in rows]
    assert json_rows("\n".join(lines)) == [cells_of(json.loads(line), style) for line in lines]


@seeded
@given(st.lists(st.tuples(st.sampled_from("ab"), scalars), max_size=4))
def test_of_a_repeated_key_the_last_value_holds_as_in_json(pairs):
    line = "{" + ",".join(f'"{key}":{json.dumps(value)}' for key, value in pairs) + "}"
    assert json_rows(line) == [cells_of(json.loads(line), {})]


@seeded
@given(records)
def test_a_json_line_that_is_cut_off_is_rejected(record):
    line = json.dumps(record)
    assert [json_rows(line[:end]) for end in range(1, len(line))] == [[]] * (len(line) - 1)


@many
@given(st.floats(allow_nan=False), st.sampled_from(["{!r}", "{:.2f}", "{:.70f}", "{:e}", "{:+.25E}", "{:,.3f}"]))
@example(1e-45, "{:.70f}")
@example(1e45, "{:.2f}")
def test_a_written_float_is_read_as_float_reads_it(value, form):
    text = form.format(value)
    wanted = float(text.replace(",", ""))
    assert number(text) == wanted
    assert read_numbers(*one_value(text.translate(str.maketrans(".,", ",."))))[1, 0] == wanted


signs = st.text("+-", max_size=2)
figures = st.text("0159", max_size=4)


@many
@given(st.tuples(signs, figures, st.sampled_from(["", "."]), figures, st.sampled_from(["", "e", "E"]), signs, figures))
def test_nothing_is_a_number_that_float_refuses(parts):
    text = "".join(parts)
    if not math.isnan(found := number(text)) and not text.endswith("-"):  # Ledgers write `1.5-`.
        assert found == float(text)


times = st.datetimes(datetime(1700, 1, 1), datetime(2250, 12, 31))
zones = st.integers(-14 * 60, 14 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))


@many
@given(
    times,
    zones,
    st.sampled_from(
        [
            *("%Y-%m-%dT%H:%M:%S.%f%z", "%Y-%m-%d %H:%M", "%Y%m%dT%H%M%S", "%Y%m%d", "%d/%b/%Y:%H:%M:%S %z"),
            *("%a, %d %b %Y %I:%M:%S %p", "%B %d, %Y", "%d.%m.%Y %H:%M:%S", "%d/%m/%Y %I:%M %p"),
        ]
    ),
)
def test_a_written_time_is_read_as_datetime_reads_it(time, zone, form):
    text = time.replace(tzinfo=zone).strftime(form)
    assert microseconds(text) == (since_1970(datetime.strptime(text, form)), "%z" in form)


def test_a_time_is_read_alike_whichever_comes_before_it():
    texts = [
        *("2024-03-1 10:00", "2024-03-12 9:00", "2024-03-12 9:01", "2024-03-12", "2024-03-12T10:00", "2024031210"),
        *("20240312", "20240312101", "1709251200", "03/04/24 10:00", "03/04/2024 1:0", "04/Mar/2024:10:00:00 +0100"),
    ]
    for before, text in product(texts, repeat=2):
        bounds = np.cumsum([0, len(before), len(text)]).astype(np.int32)
        both, _ = read_times(bounds, exactly((before + text).encode()), True)
        assert both[:, 1].tolist() == read_times(*one_value(text), True)[0][:, 0].tolist()


@pytest.mark.parametrize("year", [1900, 2000, 2023, 2024])
def test_only_the_days_that_datetime_knows_are_dates(year):
    for text in (f"{year}-{month:02}-{day:02}" for month in range(14) for day in range(33)):
        try:
            wanted = since_1970(datetime.fromisoformat(text))
        except ValueError:
            wanted = NO_TIME
        assert microseconds(text)[0] == wanted, text


@many
@given(st.integers(9, 19).flatmap(lambda digits: st.integers(10 ** (digits - 1), 10**digits - 1)))
def test_an_epoch_has_the_unit_that_the_table_gives(ticks):
    per_second = int(ticks_per_second(np.array([10.0 ** (len(str(ticks)) - 1)]))[0])
    found, zoned = microseconds(str(ticks))
    if zoned:  # Otherwise its digits spell a date.
        assert found == (ticks * 10**6 // per_second if ticks // per_second < 10**10 else NO_TIME)


LOG_LINE = b'1.2.3.4 - ann [04/Mar/2024:09:30:00 +0100] "GET /a b HTTP/1.1" 200 5 "-" "Mozilla \\"5\\"" "5.6.7.8"'
PIECES = [b"\n", b"\r", b"\0", b"\xff", b"\xe2\x80", b'{"a":', b'"\\ud83d', b"\\u", b"\\x", b"1" * 70, b"mar", b"inf"]
PIECES += [bytes([byte]) for byte in b'{}[]":,. \\-+e1T']
damaged = st.builds(
    lambda line, at, pieces, keeps_end: line[:at] + b"".join(pieces) + (line[at:] if keeps_end else b""),
    st.sampled_from([b"", LOG_LINE, b'{"a":{"b":["\\u00e9",1]}}', b'"a""b",c\n"d\ne",f', b"2024-03-04 09:30:00 pm"]),
    st.integers(0, len(LOG_LINE)),
    st.lists(st.sampled_from(PIECES), max_size=8),
    st.booleans(),
)


@many
@given(damaged)
def test_damaged_input_is_read_to_its_end(data):
    logs = [LogLines(named_layout(name, prefixed=True, closed=True)) for name in FORMATS]
    for sheet in (Delimited(2, ","), JsonLines(4, 3), JsonLines(4, 3, True), *logs):
        try:
            rows = rows_of(sheet, data)
        except PastLimit:
            continue
        assert sheet.consumed == len(data)
        assert len(rows) + sheet.rejected <= sheet.lines_consumed == len(io.BytesIO(data).readlines())
    assert 0 <= whole_records(exactly(data), ",") <= len(data)
    assert scan_lines(exactly(data), 1000) == (data.count(b"\n"), -1)
    assert math.isnan(number(data + b"?"))
    assert microseconds(data + b"?")[0] == NO_TIME
    number(data), microseconds(data)  # For AddressSanitizer, with the data's own last byte.
