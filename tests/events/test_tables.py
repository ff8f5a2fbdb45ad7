import datetime
import gzip
import sqlite3

import openpyxl
import pandas as pd
import pytest

from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.events import read_table, sql
from orangecontrib.clickstream.events.engines.duckdb import engine
from tests.support.reading import read, values

CLEAN = "city,views,clicks\nZürich,100,30\nSão Paulo,2500,10\n"
ROWS = [("Zürich", 100, 30), ("São Paulo", 2500, 10)]
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace(" ", "\xa0").replace("h,", "h\xa0,"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        b"\xfe\xff" + CLEAN.replace(",", "\t").encode("utf-16-be"),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("2500", '"2,500"'),
        "sep=;\n" + CLEAN.replace(",", ";"),
        f'Campaign report\n"March 1, 2024 - March 31, 2024"\n{CLEAN}Total: Account,2600,40\nTotal: Search,--,--\n',
        f"Campaign report,,\nAccount,Acme,\n,,\n{CLEAN}Total,2600,40\n\nMade on Monday,,\n",
        f"# ----\n# Start date: 20240301, or so, roughly\n# ----\n\n{CLEAN}",
        f"{HEADER}\n{BODY.replace(chr(10), chr(10) + HEADER + chr(10), 1)}",
    ],
)
def test_a_table_as_people_save_it(write, content):
    events = read(write(content))
    assert events.names == ["city", "views", "clicks"] and values(events) == ROWS and not events.audit["rejected"]


def test_totals_are_counted_as_such_and_a_brand_called_total_is_data(write):
    events = read(write(["day,brand,n", "1,Total,5", "1,Shell,6", "2,Total,7", " --,Total: all,18"]))
    assert values(events, "n") == [5, 6, 7] and events.audit["totals"] == 1


def test_a_last_row_called_total_is_dropped_only_if_it_is_one(write):
    rows = ["brand,views,clicks", "Shell,10000,100", "BP,10000,100"]
    assert values(read(write([*rows, "Total,10000,500"])), "brand") == ["Shell", "BP", "Total"]
    events = read(write([*rows, "Total,20000,200"]))
    assert values(events, "brand") == ["Shell", "BP"] and events.notes == ("Dropped 1 row of totals.",)


def test_in_one_column_an_empty_row_is_a_missing_value(write):
    assert values(read(write('a\nx\n\n""\ny\n\n')), "a") == ["x", None, None, "y"]


def test_ids_and_codes_stay_as_they_are_spelt(write, small_chunks):
    rows = [f"7000000000000000000{i % 3},7,1" for i in range(200)] + ["1,007,7.6", "1,07,2"]
    events = read(write(["id,code,size", *rows]))
    assert set(values(events, "id")) == {"70000000000000000000", "70000000000000000001", "70000000000000000002", "1"}
    assert values(events, "code")[-3:] == ["7", "007", "07"] and values(events, "size")[-2] == 7.6


@pytest.mark.parametrize(
    ("separator", "late", "number"),
    [
        (";", "-3,5", -3.5),
        (";", "1.234,5", 1234.5),
        (",", '"25,881"', 25881),
        (",", "1.42%", 0.0142),
        (";", "1,42 %", 0.0142),
        (",", " --", None),
        (",", "NA", None),
        (",", '"$1,200.50"', 1200.5),
        (",", "(12)", -12),
        (";", "7,50-", -7.5),
        (";", "1\u00a0200", 1200),
        (",", "1e-7", 1e-7),
        (",", "0.1234567890123456789", 0.1234567890123456789),
    ],
)
def test_numbers_however_late_they_come(write, small_chunks, separator, late, number):
    events = read(write([f"a{separator}n", *[f"x{separator}5"] * 500, f"x{separator}{late}"]))
    assert values(events, "n")[-2:] == [5, number]


def test_a_number_that_could_be_either_is_settled_by_its_neighbours_or_asked_about(write):
    assert values(read(write("a;b\n1.234;2,5\n"))) == [(1234, 2.5)]
    assert values(read(write("a;b\n1.234;2.5\n"))) == [(1.234, 2.5)]
    with pytest.raises(ClickstreamError, match=r"'1\.234' \(data.csv, line 2\).*--decimal"):
        read(path := write("a;b\n1.234;2\n"))
    assert values(read(path, decimal=",")) == [(1234, 2)]


def test_marks_for_missing_and_text_among_numbers(write):
    events = read(write(["country,n", "NA,1", "?,2", "None,3", *(f"x,{i}" for i in range(20)), "x,12 pcs"]))
    assert values(events, "country")[:3] == ["NA", None, "None"]
    assert "'12 pcs' (data.csv, line 25)" in events.notes[0]


def test_quotes_line_breaks_and_ragged_rows(write):
    events = read(write('a,b\n"x,""y""\r\nz",1\n5" screen,2\nshort\n1,2,3\n"open,4\n"\'=1+1",5\n'))
    assert values(events) == [('x,"y"\r\nz', 1), ('5" screen', 2), ("=1+1", 5)]
    assert [each["line"] for each in events.audit["first_rejected"]] == [5, 6, 7]


def test_headers_that_are_empty_repeated_or_absent(write):
    assert read(write(",a,a,A,select\n0,x,y,z,w\n")).names == ["column 1", "a", "a (2)", "A", "select"]
    assert values(read(write("x,1\ny,2\n"))) == [("x", 1), ("y", 2)]
    assert values(read(write("word\none two\nthree\n"))) == [("one two",), ("three",)]
    with pytest.raises(ClickstreamError, match="no rows"):
        read(write("a,b\n"))


def test_an_encoding_shows_late_or_is_named(write, small_chunks):
    assert values(read(write(("a,b\n" + "x,1\n" * 900 + "Genève,2\n").encode("cp1252"))), "a")[-1] == "Genève"
    assert values(read(write("a,b\nŁódź,2\n".encode("cp1250")), encoding="cp1250"), "a") == ["Łódź"]
    with pytest.raises(ClickstreamError, match="Line 903 is not utf-8"):
        read(write(("a,b\nü,1\n" + "x,1\n" * 900).encode() + b"\xfc,2\n"))


def test_a_folder_of_tables_is_matched_by_name(write):
    write("a,b\nx,1\n", "days/1.csv")
    assert values(read(write("b,a,c\n2.5,y,z\n", "days/2.csv").parent)) == [("x", 1, None), ("y", 2.5, "z")]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About"])
    sheet = book.create_sheet("Data")
    day = datetime.datetime(2024, 3, 4, 9, 30)
    for row in (["Report"], [], ["when", "code", "n"], [day, "007", 1.0], [day.date(), "7", 2.5], ["Total", None, 3.5]):
        sheet.append([None, *row])
    book.save(tmp_path / "a.xlsx")
    assert values(read(tmp_path / "a.xlsx")) == [("2024-03-04 09:30:00", "007", 1), ("2024-03-04 00:00:00", "7", 2.5)]
    with pytest.raises(ClickstreamError, match="did you mean 'Data'"):
        read(tmp_path / "a.xlsx", sheet="data")


def test_a_label_merged_over_rows_holds_for_each(tmp_path):
    book = openpyxl.Workbook()
    for row in (["campaign", "n"], ["spring", 1], [None, 2]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert values(read(tmp_path / "a.xlsx")) == [("spring", 1), ("spring", 2)]


def test_parquet_keeps_its_types(tmp_path):
    when = pd.to_datetime(["2024-03-04 09:30+01:00", None], utc=True)
    frame = pd.DataFrame({"time": when, "code": ["1", "NULL"], "n": [0.1, None], "page": [{"id": 1}, {"id": 2}]})
    frame.set_axis([5, 9]).to_parquet(tmp_path / "a.parquet")
    events = read(tmp_path / "a.parquet")
    assert events.names == ["time", "code", "n", "page.id"]
    assert values(events) == [("2024-03-04 08:30:00", "1", 0.1, 1), (None, "NULL", None, 2)]


def test_sqlite_is_only_read(tmp_path):
    with sqlite3.connect(path := tmp_path / "site.db") as database:
        database.executescript(
            """CREATE TABLE "page views" (id, n); INSERT INTO "page views" VALUES ('a', 1), ('b', '2.5');
            CREATE TABLE clicks (id); INSERT INTO clicks VALUES ('b')"""
        )
    assert values(read(path, table="page views", clicks="clicks", key="id")) == [("a", 1, 0), ("b", 2.5, 1)]
    assert values(read(f"sqlite:///{path}", table="SELECT id FROM clicks;")) == [("b",)]
    with pytest.raises(ClickstreamError, match="'page views', 'clicks'"):
        read(path)
    with pytest.raises(ClickstreamError, match="SQLite stopped"):
        read(path, table="SELECT 1); DELETE FROM clicks; --")


def test_a_small_table_must_be_whole(write):
    assert read_table(write("k,n\n1.50,2\n"), text=["k"]).to_dict("list") == {"k": ["1.50"], "n": [2]}
    with pytest.raises(ClickstreamError, match="line 3 has fewer fields"):
        read_table(write("k,n\n1,2\n3\n"))


def test_columns_that_stop_being_unique_are_read_as_any_other(write, monkeypatch):
    """Past the first rows, the splitter no longer looks up what has never recurred."""
    monkeypatch.setattr(engine, "FEWEST_ROWS_FOR_SHORT_CUTS", 1)
    times = pd.date_range("2024-03-01", periods=9000, freq="s").astype(str).tolist() + ["never", "2024-03-01"] * 3000
    keys = [f"key-number-{i // 2 % 5000}" for i in range(len(times))]
    events = read(write(["time,key", *map(",".join, zip(times, keys, strict=True))]))
    assert values(events, "key") == keys and len(events.distinct("key")) == 5000
    assert events.fields.time == "time" and events.where(sql.is_null(events.time())).count() == 3000


def test_what_spoils_a_column_of_serial_numbers_is_named_however_often_it_recurs(write):
    events = read(write(["v,w", *(f"{v},1" for v in [*range(9000), *["x", 7] * 5000])]))
    assert events.notes == ("Column 'v' is read as text, because of 'x' (data.csv, line 9,002).",)


@pytest.mark.parametrize("fewest_rows", [1, 10**6])
@pytest.mark.parametrize(("odd", "number"), [("1.5", 1.5), ('"1,5"', 1.5), ("nan", None), ("-", None), ("-3", -3)])
def test_blocks_of_digits_go_together_with_any_other_numbers(
    write, small_chunks, monkeypatch, fewest_rows, odd, number
):
    monkeypatch.setattr(engine, "FEWEST_ROWS_FOR_SHORT_CUTS", fewest_rows)
    events = read(write(["page,size", *["home,7"] * 300, *["home,"] * 300, f"home,{odd}", *["home,12"] * 300]))
    assert values(events, "size") == [*[7] * 300, *[None] * 300, number, *[12] * 300]
    assert set(events.distinct("page", "size")["size"].dropna()) == {7, 12, number} - {None}
