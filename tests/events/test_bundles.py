"""Many small files are parsed in bundles, and give what they would one by one."""

import bz2
import gzip
import json
import lzma
import zipfile

import pandas as pd
import pytest

from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.events import bundles, store
from orangecontrib.clickstream.events.formats import series
from orangecontrib.clickstream.events.query import ROW
from tests.support.reading import line, read, values

W3C = "#Version: 1.0\n#Fields: date time c-ip cs-method cs-uri-stem sc-status\n"
WRITERS = {
    "combined": lambda urls: "".join(f"{line(url)}\n" for url in urls),
    "w3c": lambda urls: W3C + "".join(f"2024-03-01\t10:00:00\t10.0.0.1\tGET\t{url}\t200\n" for url in urls),
    "json": lambda urls: "".join(json.dumps({"url": url, "clicked": 1}) + "\n" for url in urls),
}


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKSTREAM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(bundles, "USUAL_FILES", 8)
    return lambda: {path for path in (tmp_path / "cache" / "parsed").iterdir() if "scratch" not in path.name}


def name(number):
    return f"logs/E2K7.2024-03-01-{number:02}.{number * 2654435761 % 16**8:08x}.gz"


def text_of(number, format="combined"):
    return WRITERS[format]([f"/{number}/{page}" for page in range(3 + number % 4)])


def deliver(write, format="combined", numbers=range(40)):
    paths = [write(gzip.compress(text_of(number, format).encode()), name(number)) for number in numbers]
    return paths[0].parent


def outcome(folder):
    events = read(folder)
    return values(events), values(events, ROW), events.audit, events.notes, events.files


@pytest.mark.parametrize("format", WRITERS)
def test_bundles_give_what_single_files_do(write, entries, monkeypatch, format):
    folder = deliver(write, format)
    odd = {
        3: gzip.compress(b""),
        5: gzip.compress((text_of(5, format) + "\nno request\n").encode()),
        8: gzip.compress(text_of(8, format).rstrip().encode()),
        11: gzip.compress(b"It rained.\n" * 5),
        14: gzip.compress(text_of(14, format).encode("utf-16")),
        17: gzip.compress(text_of(17, format).replace("\n", "\r\n").encode("utf-8-sig")),
        20: gzip.compress(text_of(20, format).replace("\n", "\r").encode()),
        23: lzma.compress(text_of(23, format).encode()),
        26: bz2.compress(text_of(26, format).encode()),
        29: text_of(29, format).encode(),
        32: gzip.compress(text_of(32, format).encode()) * 2,
        35: gzip.compress((text_of(35, format) + "no request\n" * 6).encode()),
    }
    for number, content in odd.items():
        write(content, name(number))
    together = outcome(folder)
    assert len(entries()) < 15 and together[2]["rejected"] == 7
    assert outcome(folder) == together
    monkeypatch.setattr(bundles, "SHORTEST_SERIES", 100)
    assert outcome(folder) == together


def test_an_archive_of_small_files_is_read_in_bundles(write, entries, tmp_path):
    folder = deliver(write)
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, f"./logs/{path.name}")
    packed = outcome(tmp_path / "logs.zip")
    assert len(entries()) < 10 and packed == outcome(folder)
    with zipfile.ZipFile(tmp_path / "logs.zip", "a") as archive:
        archive.writestr(name(40), gzip.compress(text_of(40).encode()))
    assert "/40/0" in values(read(tmp_path / "logs.zip"), "url")


def test_a_copy_within_a_bundle_is_counted_once(write):
    folder = deliver(write)
    wanted = values(read(folder))
    write((folder.parent / name(7)).read_bytes(), name(7).replace("logs/", "logs/old/"))
    events = read(folder)
    assert values(events) == wanted and "It is a copy" in events.notes[0]


def test_a_new_or_changed_file_costs_one_bundle(write, entries, monkeypatch):
    folder = deliver(write, numbers=[*range(20), *range(21, 60)])
    read(folder)
    examined, parsed = store.examined, []
    monkeypatch.setattr(store, "examined", lambda *given: parsed.append(1) or examined(*given))
    deliver(write, numbers=[20])
    assert "/20/0" in values(read(folder), "url") and len(parsed) in (1, 2) and len(entries()) > 5
    write(gzip.compress(line("/changed").encode() + b"\n"), name(50))
    urls = values(read(folder), "url")
    assert "/changed" in urls and "/50/0" not in urls


def test_a_damaged_file_is_named(write):
    folder = deliver(write)
    write(gzip.compress(text_of(9).encode())[:-20], name(9))
    with pytest.raises(ClickstreamError, match=f"{name(9)}.*damaged or cut off"):
        read(folder)


def test_large_files_and_tables_not_named_so_are_not_joined(write, monkeypatch):
    paths = [write(f"slot,click\ns{number},1\n", f"tables/part-{number}.txt") for number in range(30)]
    assert values(read(paths), "slot") == [f"s{number}" for number in range(30)]
    for module in (bundles, series):
        monkeypatch.setattr(module, "LARGEST_MEMBER", 3000)
    folder = deliver(write)
    write(gzip.compress(WRITERS["combined"](["/long"] * 90).encode()), name(9))
    assert values(read(folder), "url").count("/long") == 90


def test_another_table_in_a_series_of_json_lines_is_passed_over(write):
    folder = deliver(write, "json")
    write(gzip.compress(b'{"city": "Ede", "rain": 3}\n'), name(9))
    events = read(folder)
    assert events.names == ["url", "clicked"] and "are not those of" in events.notes[0]


HEADER = "campaign,device,views,clicks\n"


def report(number):
    pairs = [(campaign, device) for campaign in ("spring", "fall") for device in ("phone", "desktop", "tablet")]
    rows = [(*pair, 1000 + 37 * number + 211 * at, 20 + number + 7 * at) for at, pair in enumerate(pairs)]
    return pd.DataFrame(rows, columns=HEADER.strip().split(","))


def report_text(number, *more_rows):
    return report(number).to_csv(index=False, lineterminator="\n") + "".join(f"{row}\n" for row in more_rows)


def sums_of(rows):
    return f"{rows['views'].sum()},{rows['clicks'].sum()}"


def test_bundles_of_tables_give_what_single_files_do(write, entries, monkeypatch):
    subtotals = [f"{campaign},,{sums_of(rows)}" for campaign, rows in report(7).groupby("campaign")]
    odd = {
        1: report_text(1, f"Total,,{sums_of(report(1))}"),
        4: report_text(4, f",,{sums_of(report(4))}"),
        7: report_text(7, *subtotals),
        9: report_text(9, f",,{sums_of(report(9))},Grand total"),
        12: "Campaign report\n\n" + report_text(12),
        14: report_text(14, "fall,phone"),
        16: report_text(16, 'fall,"phone,5,1'),
        18: report_text(18, "été,phone,5,1").encode("cp1252"),
        20: report(20)[["device", "campaign", "clicks", "views"]].to_csv(index=False),
        22: report_text(22, "fall,,99999,9999"),
        24: HEADER,
    }
    harmless = {
        26: report_text(26, "été,phone,5,1"),
        28: report_text(28, '"two\nlines",phone,5,1'),
        30: report_text(30, "Total Recall,phone,5,1"),
        32: report_text(32, "fall,,1,0", ""),
        34: report_text(34).rstrip().encode("utf-8-sig"),
    }
    for number in range(60):
        folder = write((odd | harmless).get(number, report_text(number)), f"days/report-{number:03}.csv").parent
    together = outcome(folder)
    assert len(entries()) < 22 and (together[2]["totals"], together[2]["rejected"]) == (5, 2)
    assert outcome(folder) == together
    monkeypatch.setattr(bundles, "SHORTEST_SERIES", 100)
    assert outcome(folder) == together


@pytest.mark.parametrize("start", ["Period,March\n", "# Campaigns\n", "campaign;device;views;clicks\n"])
def test_a_line_that_opens_every_table_is_never_read_as_a_row(write, start):
    paths = [write(start + report_text(number), f"days/report-{number:03}.csv") for number in range(30)]
    events = read(paths)
    assert (events.audit["kept"], events.audit["rejected"]) == (180, 0)


def test_bundles_of_parquet_give_what_single_files_do(tmp_path, entries, monkeypatch):
    (folder := tmp_path / "parts").mkdir()
    odd = {3: report(3).assign(cost=1.5), 8: report(8).astype({"clicks": float}), 13: report(13)[:0]}
    for number in range(40):
        odd.get(number, report(number)).to_parquet(folder / f"part-{number:05}.snappy.parquet")
    together = outcome(folder)
    assert len(entries()) < 15 and together[2]["kept"] == 39 * 6
    monkeypatch.setattr(bundles, "SHORTEST_SERIES", 100)
    assert outcome(folder) == together
    monkeypatch.setattr(bundles, "SHORTEST_SERIES", 20)
    (folder / "part-00020.snappy.parquet").write_bytes((folder / "part-00021.snappy.parquet").read_bytes()[:-30])
    with pytest.raises(ClickstreamError, match="part-00020"):
        read(folder)
