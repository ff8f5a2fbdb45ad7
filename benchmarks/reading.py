"""From raw files to counts and rules, each side as a whole process with nothing cached.

python -m benchmarks.reading [ROW ...] [--repeats N] [--size N]

The inputs are simulated once, and kept in `clickstream-benchmarks` in the folder for temporary files.
"""

import argparse
import compileall
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from .peers import HOME, python_with
from .reading_data import (
    write_combined_log,
    write_delivered_logs,
    write_delivered_tables,
    write_impressions,
    write_mixed_csv,
    write_wide_csv,
)

SIZE = 5_000_000
REPEATS = 3
INPUTS = Path(tempfile.gettempdir(), "clickstream-benchmarks")
PEERS = HOME / "reading_peers"
CLICKSTREAM = (sys.executable, "-m", "orangecontrib.clickstream.cli")
STEPS = ("/news/", "/shop/", "/jobs/")

Rows = list[dict[str, object]]


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str

    @property
    def answer(self) -> Any:
        return json.loads(self.output)

    @property
    def figures(self) -> list[int]:
        return list(map(int, self.output.split()))


def measured(*command: object, repeats: int = 1, cache: Path | None = None) -> Run:
    """The quickest of several runs, each with an empty cache unless it is given one."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as notes:
            start = time.perf_counter()
            environment = {**os.environ, "CLICKSTREAM_CACHE": str(cache or empty)}
            with subprocess.Popen(
                list(map(str, command)), stdout=subprocess.PIPE, stderr=notes, text=True, env=environment
            ) as process:
                output = process.stdout.read()
                _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            if status:
                notes.seek(0)
                raise RuntimeError(f"{command} failed: {notes.read()}")
            runs.append(Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output))
    return min(runs, key=lambda run: run.seconds)


def simulated(write: Callable[..., None], *arguments: object, suffix: str = "") -> Path:
    """Give an input. It is made in another process, since a child's peak memory starts from its parent's."""
    path = INPUTS / ("-".join(map(str, [write.__name__.removeprefix("write_"), *arguments])) + suffix)
    if not path.exists():
        INPUTS.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=INPUTS) as folder:
            draft = Path(folder, path.name)
            call = f"from {write.__module__} import *; {write.__name__}(Path({str(draft)!r}), *{arguments})"
            subprocess.run([sys.executable, "-c", call], check=True, cwd=HOME.parent)
            draft.rename(path)
    return path


def compared(work: str, runs: dict[str, Run]) -> Rows:
    """List the runs, each with its time as a multiple of the first's."""
    first = next(iter(runs.values()))
    return [
        {
            "work": work,
            "by": name,
            "seconds": run.seconds,
            "CPU seconds": run.cpu_seconds,
            "MB": round(run.megabytes),
            "times the first": run.seconds / first.seconds,
        }
        for name, run in runs.items()
    ]


def totals(counts: Run) -> list[int]:
    """Sum the trials and the positives that `count` has printed."""
    return pd.read_csv(io.StringIO(counts.output))[["trials", "positives"]].sum().tolist()


def log_to_counts(repeats: int, lines: int = SIZE) -> Rows:
    log = simulated(write_combined_log, lines, suffix=".log")
    count = (*CLICKSTREAM, "count", log, "--target", "status=404")
    ours = measured(*count, repeats=repeats)
    polars = measured(python_with("polars"), PEERS / "with_polars.py", log, repeats=repeats)
    # The script drops nothing, so it is checked against a run that drops nothing either.
    alike = measured(*count, "--keep-bots", "--keep-assets", "--by", "section,hour,weekday", repeats=repeats)
    assert totals(alike) == polars.figures
    return compared("log to counts", {"clickstream": ours, "Polars": polars, "clickstream, the script's work": alike})


def log_to_visits(repeats: int, lines: int = SIZE) -> Rows:
    log = simulated(write_combined_log, lines, suffix=".log")
    script = (python_with("polars"), PEERS / "visits_with_polars.py", log)
    ours = measured(*CLICKSTREAM, "count", log, "--goal", f"^{STEPS[-1]}", repeats=repeats)
    polars = measured(*script, STEPS[-1], repeats=repeats)
    alike = measured(*CLICKSTREAM, "count", log, "--goal", f"^{STEPS[-1]}", "--by", "section", repeats=repeats)
    assert totals(ours) == totals(alike) == polars.figures
    return compared("log to conversions", {"clickstream": ours, "Polars": polars, "clickstream, by section": alike})


def log_to_funnel(repeats: int, lines: int = SIZE) -> Rows:
    log = simulated(write_combined_log, lines, suffix=".log")
    funnel = (*CLICKSTREAM, "funnel", log, "--steps", ",".join(f"^{step}" for step in STEPS))
    ours = measured(*funnel, repeats=repeats)
    polars = measured(python_with("polars"), PEERS / "visits_with_polars.py", log, *STEPS, repeats=repeats)
    assert [step["visits"] for step in measured(*funnel, "--no-rules", "--json").answer] == polars.figures
    return compared("log to a funnel", {"clickstream, with rules": ours, "Polars": polars})


def second_question(repeats: int, lines: int = SIZE) -> Rows:
    """Start-up is the time of the first question on a log of a hundred lines, and is taken off the others."""
    log, tiny = (simulated(write_combined_log, size, suffix=".log") for size in (lines, 100))
    first, second = ("--target", "status=404"), ("--target", "status=404", "--by", "browser,section,weekday")
    start_up = measured(*CLICKSTREAM, "count", tiny, *first, repeats=repeats)
    runs = {"the first": measured(*CLICKSTREAM, "count", log, *first, repeats=repeats)}
    with tempfile.TemporaryDirectory() as cache:
        measured(*CLICKSTREAM, "count", log, *first, cache=Path(cache))
        for name, question in {"other attributes": second, "the first again": first}.items():
            runs[name] = measured(*CLICKSTREAM, "count", log, *question, repeats=repeats, cache=Path(cache))
    assert runs["the first again"].output == runs["the first"].output
    assert totals(runs["other attributes"]) == totals(runs["the first"])
    net = {
        name: replace(run, seconds=run.seconds - start_up.seconds, cpu_seconds=run.cpu_seconds - start_up.cpu_seconds)
        for name, run in runs.items()
    }
    return compared("a second question, less start-up", net | {"start-up": start_up})


def many_files(repeats: int, lines: int = 450_000) -> Rows:
    results = []
    for kind in ("cloudfront", "alb", "csv.gz", "parquet"):
        is_log = kind in ("cloudfront", "alb")
        folder = simulated(write_delivered_logs if is_log else write_delivered_tables, lines, kind)
        question = ("--target", "status=404") if is_log else ("--target", "clicked", "--by", "device,section,campaign")
        count = (*CLICKSTREAM, "count", *question)
        runs = {"one file": measured(*count, *folder.glob("one.*"), repeats=repeats)}
        runs["3,000 files"] = measured(*count, folder / "many", repeats=repeats)
        with tempfile.TemporaryDirectory() as cache:
            measured(*count, *sorted((folder / "many").iterdir())[:-1], cache=Path(cache))
            runs["one of them new"] = measured(*count, folder / "many", cache=Path(cache))
            runs["none of them new"] = measured(*count, folder / "many", cache=Path(cache))
        assert len({run.output for run in runs.values()}) == 1
        results += compared(f"{lines:,} lines of {kind}", runs)
    return results


def impressions(repeats: int, views: int = 700_000) -> Rows:
    """The thesis's layout and its whole cleaning. Its own size is 7 million page views, in 97 million lines."""
    recipe = simulated(write_impressions, views) / "recipe.toml"
    ours = measured(*CLICKSTREAM, "count", "--recipe", recipe, "--json", repeats=repeats if views < SIZE else 1)
    assert ours.answer["kept"] == views
    return compared(f"{ours.answer['lines']:,} impressions", {"clickstream": ours})


def small_csv(repeats: int, rows: int = 5000) -> Rows:
    table = simulated(write_mixed_csv, rows, suffix=".csv")
    ours = measured(*CLICKSTREAM, "discover", table, "--target", "clicked", repeats=3 * repeats)
    counted = measured(*CLICKSTREAM, "count", table, "--target", "clicked")
    assert totals(counted) == [rows, pd.read_csv(table)["clicked"].sum()]
    imports = measured(sys.executable, "-c", "import pandas, duckdb, sqlglot, scipy.special", repeats=3 * repeats)
    return compared(f"CSV of {rows:,} rows to rules", {"clickstream": ours, "importing its libraries": imports})


def log_by_slower_peers(repeats: int, lines: int = SIZE) -> Rows:
    log = simulated(write_combined_log, lines, suffix=".log")
    question = (log, "--target", "status=404")
    runs = {"clickstream": measured(*CLICKSTREAM, "count", *question, repeats=repeats)}
    runs["clickstream, on to rules"] = measured(*CLICKSTREAM, "discover", *question, repeats=repeats)
    runs["pandas"] = measured(python_with("pandas", "pyarrow"), PEERS / "with_pandas.py", log, repeats=repeats)
    assert runs["pandas"].figures == totals(measured(*CLICKSTREAM, "count", *question, "--keep-bots", "--keep-assets"))
    if shutil.which("goaccess"):
        options = ("--log-format=COMBINED", "--ignore-crawlers", "--no-progress", "-o", "json")
        runs["GoAccess"] = measured("goaccess", log, *options)
        assert runs["GoAccess"].answer["general"]["total_requests"] == lines
    else:
        print("GoAccess is not installed, and is left out.", file=sys.stderr)
    return compared("log to counts", runs)


def large_csv(repeats: int, rows: int = SIZE) -> Rows:
    results = []
    for kind, write in {"page views": write_wide_csv, "unique rows": write_mixed_csv}.items():
        table = simulated(write, rows, suffix=".csv")
        ours = measured(*CLICKSTREAM, "discover", table, "--target", "clicked", "--json", repeats=repeats)
        orange = measured(sys.executable, PEERS / "with_file_widget.py", table)
        loaded, seconds = orange.output.split()
        assert int(loaded) == rows and ours.answer
        runs = {"clickstream": ours, "File widget, loading only": replace(orange, seconds=float(seconds))}
        results += compared(f"CSV of {rows:,} {kind} to rules", runs)
    return results


ROWS: dict[str, Callable[..., Rows]] = {
    "counts": log_to_counts,
    "conversions": log_to_visits,
    "funnel": log_to_funnel,
    "second": second_question,
    "files": many_files,
    "impressions": impressions,
    "small": small_csv,
    "slower-peers": log_by_slower_peers,
    "large-csv": large_csv,
}


def run(names: tuple[str, ...] = (), repeats: int = REPEATS, size: int | None = None) -> pd.DataFrame:
    # Installing a package compiles it, as it has the peers. A working tree may not have been.
    compileall.compile_dir(HOME.parent / "orangecontrib", quiet=1)
    return pd.DataFrame([row for name in names or ROWS for row in ROWS[name](repeats, *filter(None, [size]))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--repeats", type=int, default=REPEATS, help="take the quickest of so many runs")
    parser.add_argument("--size", type=int, help="lines of a log, rows of a CSV, or page views of the impressions")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()!r}")
    table = run(tuple(arguments.rows), arguments.repeats, arguments.size)
    print(table.to_string(index=False, float_format="{:,.2f}".format))
