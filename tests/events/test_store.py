"""The cache, the limits, and what happens when reading goes wrong halfway."""

import errno
import os
import random
import stat
import subprocess
import sys
import threading
import time

import pyarrow as pa
import pytest

from orangecontrib.clickstream.base.errors import Cancelled, ClickstreamError
from orangecontrib.clickstream.base.progress import Progress
from orangecontrib.clickstream.base.threads import stream_map
from orangecontrib.clickstream.events import Column, read_events, sql, store
from orangecontrib.clickstream.events.engines.duckdb import engine
from orangecontrib.clickstream.events.engines.duckdb.segments import segments
from orangecontrib.clickstream.events.formats import limits
from tests.support.reading import TABLET, line, read, tally, values


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKSTREAM_CACHE", str(tmp_path / "cache"))
    return lambda: sorted(path for path in (tmp_path / "cache" / "parsed").iterdir() if "scratch" not in path.name)


@pytest.fixture
def on_each_block(monkeypatch, small_chunks):
    def hook(action):
        examined = store.examined
        monkeypatch.setattr(store, "examined", lambda *block: (action(), examined(*block))[1])

    return hook


def test_a_file_is_parsed_once_and_again_when_it_changes(write, cache, on_each_block):
    parsed = []
    on_each_block(lambda: parsed.append(1))
    path = write([line("/a")], "a.log")
    read(path)
    tally(path, by="hour", time_zone="Asia/Tokyo", target="status=200", keep_bots=True)
    assert len(parsed) == 1
    before = path.stat()
    write([line("/b")], "a.log")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert values(read(path), "url") == ["/b"]
    assert stat.S_IMODE(cache()[0].parent.stat().st_mode) == 0o700


def test_the_cache_is_cleaned_up_and_mends_itself(write, cache):
    kept, gone = write("a,b\nx,1\n", "kept.csv"), write("a,b\ny,2\n", "gone.csv")
    read([kept, gone])
    gone.unlink()
    for hours, left in ((0, 2), (2, 1), (24 * 8, 0)):
        for folder in cache():
            os.utime(folder, (time.time() - hours * 3600,) * 2)
        store.tidy_cache()
        assert len(cache()) == left
    read(kept)
    next(cache()[0].glob("*.parquet")).unlink()
    assert values(read(kept)) == [("x", 1)]
    store.tidy_cache(everything=True)
    assert not cache()


def test_a_damaged_cache_is_rebuilt(write, cache):
    path, rng = write(["slot,click", *(f"s{i % 7},{i % 3 // 2}" for i in range(999))]), random.Random(0)
    wanted = tally(path)
    for name in ["*.parquet", "summary.json"] * 10:
        damaged = bytearray((file := next(cache()[0].glob(name))).read_bytes())
        damaged[rng.randrange(len(damaged))] ^= 1 << rng.randrange(8)
        file.write_bytes(damaged)
        assert tally(path) == wanted and file.read_bytes() != damaged
    for text in ("", "{}", "[]"):
        (cache()[0] / "summary.json").write_text(text)
        assert tally(path) == wanted


def test_no_kernel_gets_a_code_that_is_out_of_range(write, cache, monkeypatch):
    rows = read(write(["slot", *"abc" * 9])).relation.meta["rows"]
    codes = pa.DictionaryArray.from_arrays(pa.array([0, 3], pa.int32()), pa.array(list("abc")), safe=False)
    monkeypatch.setattr("pyarrow.parquet.ParquetFile.read_row_group", lambda *_, **__: pa.table({"slot": codes}))
    names = [name for name in rows.schema.names if name.startswith("text")]
    with pytest.raises(ClickstreamError, match="cache was damaged"):
        segments(rows, names)[0].read(names)


@pytest.mark.parametrize("mishap", [os.unlink, lambda path: os.truncate(path, 70_000)])
def test_a_file_that_goes_or_shrinks_while_it_is_read(write, cache, on_each_block, mishap):
    path = write([line()] * 500, "a.log")
    once = threading.Semaphore()
    on_each_block(lambda: once.acquire(blocking=False) and mishap(path))
    with pytest.raises(ClickstreamError, match=r"a\.log.*while it was being read"):
        read(path)
    assert not cache()


def test_a_full_disk(write, cache, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "Error writing bytes to file")

    monkeypatch.setattr("pyarrow.parquet.write_table", full)
    with pytest.raises(ClickstreamError, match=r"No space left.*CLICKSTREAM_CACHE"):
        read(write([line()], "a.log"))
    assert not cache()


def test_cancelling_stops_the_reading_and_keeps_nothing(write, cache, on_each_block):
    blocks = []
    on_each_block(lambda: (blocks.append(1), time.sleep(0.02)))
    with pytest.raises(Cancelled):
        read_events(write([line()] * 5000, "a.log"), progress=Progress(cancelled=lambda: bool(blocks)))
    assert len(blocks) < 500 and not cache()


def test_cancelling_stops_a_query(write):
    events = read(write(["n", *map(str, range(3000))]))
    for _ in range(3):
        events = events.joined(events.nested().only([]), sql.value(1).eq(1), inner=True)
    calls = iter(range(10**6))
    with pytest.raises(Cancelled):
        events.aggregate(
            (), {"n": Column(sql.total(events["n"]), "number")}, Progress(cancelled=lambda: next(calls) > 2)
        )


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["a,b\nx,1\n"], daemon=True).start()
    assert values(read(pipe)) == [("x", 1)]


def test_working_on_distinct_values_changes_nothing(write, monkeypatch):
    agents = [TABLET, "curl/8", "-"]
    lines = [
        line(["/a/1", "/b", "/c.png", "/goal"][i % 4], client=f"::{i % 5}", agent=agents[i % 3]) for i in range(90)
    ]
    options = {"goal": "^/goal", "per": "view", "by": "device,section,depth,referrer_type", "where": "client != '::1'"}
    wanted = tally(path := write(lines, "a.log"), **options)
    monkeypatch.setattr(engine, "FEWEST_ROWS_FOR_SHORT_CUTS", 20)
    assert tally(path, **options) == wanted and len(wanted) == 4


def test_just_inside_the_limits(write):
    assert len(read(write([",".join(f"{kind}{i}" for i in range(limits.MOST_COLUMNS)) for kind in "cv"])).names) == 2000
    assert values(read(write(['{"a":' * 32 + "1" + "}" * 32], "a.jsonl"))) == [(1,)]
    assert len(values(read(write(["a,b", "x" * 4_000_000 + ",1"])), "a")[0]) == 4_000_000


REFUSALS = """
import gzip, resource, sys, zipfile
from orangecontrib.clickstream import ClickstreamError, count
import openpyxl

with gzip.open("line.log.gz", "wb", 1) as file:
    file.write(b"x" * 2**20)
open("line.log.gz", "ab").write(open("line.log.gz", "rb").read() * 4000)
open("quote.csv", "w").write('a,b\\n1,2\\n"' + "x,y\\n" * 9_000_000)
open("wide.csv", "w").write(("c," * 500_000 + "c\\n") * 2)
open("wide.jsonl", "w").writelines('{"k%d":1}\\n' % i for i in range(100_000))
open("deep.jsonl", "w").write('{"a":' + "[" * 1_000_000 + "\\n")
book = openpyxl.Workbook()
book.active["A1"] = book.active["XFD1048576"] = 1
book.save("vast.xlsx")
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
for name in ("line.log.gz", "quote.csv", "wide.csv", "wide.jsonl", "deep.jsonl", "vast.xlsx"):
    try:
        count(name)
    except ClickstreamError as error:
        print(error)
"""


def test_past_the_limits_the_refusal_fits_a_cap_on_memory_and_time(tmp_path):
    environment = {**os.environ, "PYTHONPATH": os.getcwd(), "OPENBLAS_NUM_THREADS": "1"}
    said = subprocess.run(
        [sys.executable, "-c", REFUSALS], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    causes = ["longer than 4 MB", "Line 3 opens a quote", "2,000 columns", "Line 2,001", "32 deep", "stray cells"]
    assert [cause in message for cause, message in zip(causes, said.stdout.splitlines(), strict=False)] == [True] * 6, (
        said
    )


def test_of_two_chunks_that_fail_the_earlier_one_is_blamed():
    later_has_failed = threading.Event()

    def work(number, task):
        if task == "earlier":
            later_has_failed.wait(5)
        later_has_failed.set()
        raise ClickstreamError(task)

    with pytest.raises(ClickstreamError, match="earlier"):
        stream_map(work, iter(["earlier", "later"]), 2)
    assert stream_map(lambda number, task: (number, task), "abcde", 3) == list(enumerate("abcde"))
