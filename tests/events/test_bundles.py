"""Many small files are parsed in bundles, and give what they would one by one."""

import bz2
import gzip
import json
import lzma

import pytest

from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.events import bundles, store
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


def test_tables_and_large_files_are_not_joined(write, monkeypatch):
    paths = [write(f"slot,click\ns{number},1\n", f"tables/part-{number}.txt") for number in range(30)]
    assert values(read(paths), "slot") == [f"s{number}" for number in range(30)]
    monkeypatch.setattr(bundles, "LARGEST_MEMBER", 3000)
    folder = deliver(write)
    write(gzip.compress(WRITERS["combined"](["/long"] * 90).encode()), name(9))
    assert values(read(folder), "url").count("/long") == 90


def test_another_table_in_a_series_of_json_lines_is_passed_over(write):
    folder = deliver(write, "json")
    write(gzip.compress(b'{"city": "Ede", "rain": 3}\n'), name(9))
    events = read(folder)
    assert events.names == ["url", "clicked"] and "are not those of" in events.notes[0]
