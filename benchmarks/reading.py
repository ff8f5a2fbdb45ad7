"""From raw files to counts and rules, each side as a whole process with nothing cached.

python -m benchmarks reading          the log and the CSV, against their peers
python -m benchmarks.reading scale    7 million page views (70 million impressions), and a tenth of that
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .peers import HOME, python_with
from .reading_data import write_combined_log, write_mixed_csv, write_wide_csv

SIZE = 5_000_000
# GoAccess and the File widget are too slow to be run more than once.
REPEATS = 5
PEERS = HOME / "reading_peers"
CLICKSTREAM = (sys.executable, "-m", "orangecontrib.clickstream.cli")


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def measured(*command: object, repeats: int = 1) -> Run:
    """The quickest of several runs, each with an empty cache."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as cache:
            start = time.perf_counter()
            environment = {**os.environ, "CLICKSTREAM_CACHE": cache}
            with subprocess.Popen(
                list(map(str, command)), stdout=subprocess.PIPE, text=True, env=environment
            ) as process:
                output = process.stdout.read()
                _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise RuntimeError(f"{command} failed")
            runs.append(Run(time.perf_counter() - start, usage.ru_maxrss / 1024, output))
    return min(runs, key=lambda run: run.seconds)


def apart(function: object, *arguments: object) -> None:
    """Make an input in another process, since a child's peak memory starts from its parent's."""
    call = f"from {function.__module__} import *; {function.__name__}(Path({str(arguments[0])!r}), *{arguments[1:]})"
    subprocess.run([sys.executable, "-c", call], check=True, cwd=HOME.parent)


def compared(work: str, ours: Run, peers: dict[str, Run]) -> list[dict[str, object]]:
    return [
        {
            "work": work,
            "by": name,
            "seconds": run.seconds,
            "MB": run.megabytes,
            "times ours": run.seconds / ours.seconds,
        }
        for name, run in {"clickstream": ours, **peers}.items()
    ]


def log_to_counts(folder: Path, lines: int) -> list[dict[str, object]]:
    apart(write_combined_log, log := folder / "access.log", lines)
    count = (*CLICKSTREAM, "count", log, "--target", "status=404", "--out", folder / "counts.csv", "--json")
    ours = measured(*count, repeats=REPEATS)
    peers = {
        name: measured(python_with(name, "pyarrow"), PEERS / f"with_{name}.py", log, repeats=REPEATS)
        for name in ("pandas", "polars")
    }
    to_rules = measured(*CLICKSTREAM, "discover", log, "--target", "status=404", "--json", repeats=REPEATS)
    # The scripts drop nothing, so they are checked against a run that drops nothing either.
    measured(*count, "--keep-bots", "--keep-assets", "--by", "section")
    totals = pd.read_csv(folder / "counts.csv")[["trials", "positives"]].sum().tolist()
    assert all(list(map(int, run.output.split())) == totals for run in peers.values())
    if shutil.which("goaccess"):
        peers["GoAccess"] = measured(
            "goaccess", log, "--log-format=COMBINED", "--ignore-crawlers", "--no-progress", "-o", "json"
        )
        assert json.loads(peers["GoAccess"].output)["general"]["total_requests"] == json.loads(ours.output)["lines"]
    else:
        print("GoAccess is not installed, and is left out.", file=sys.stderr)
    log.unlink()
    return compared("combined log to counts", ours, peers | {"clickstream, on to rules": to_rules})


def csv_to_rules(folder: Path, size: int) -> list[dict[str, object]]:
    results = []
    for kind, write in {"page views": write_wide_csv, "unique rows": write_mixed_csv}.items():
        work = f"CSV of {size:,} {kind} to rules"
        apart(write, table := folder / "table.csv", size)
        ours = measured(*CLICKSTREAM, "discover", table, "--target", "clicked", "--json", repeats=REPEATS)
        orange = measured(sys.executable, PEERS / "with_file_widget.py", table)
        loaded, seconds = orange.output.split()
        assert int(loaded) == size and json.loads(ours.output)
        results += compared(work, ours, {"File widget, loading only": Run(float(seconds), orange.megabytes, "")})
    return results


def run(size: int = SIZE) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        return pd.DataFrame(log_to_counts(Path(folder), size) + csv_to_rules(Path(folder), size))


def scale(views: int = 7_000_000) -> pd.DataFrame:
    """The thesis's layout and its whole cleaning. The larger run needs some 25 GB of free disk."""
    results = []
    for size in (views // 10, views):
        with tempfile.TemporaryDirectory() as folder:
            site = Path(folder, "site")
            measured(*CLICKSTREAM, "simulate", site, "--views", size, "--layout", "impressions", "--compression", "zst")
            counted = measured(*CLICKSTREAM, "count", "--recipe", site / "recipe.toml", "--json")
        audit = json.loads(counted.output)
        assert audit["kept"] == size
        figures = {
            "seconds": counted.seconds,
            "MB": counted.megabytes,
            "lines a second": audit["lines"] / counted.seconds,
        }
        results.append({"page views": size, "lines": audit["lines"], **figures})
    return pd.DataFrame(results)


if __name__ == "__main__":
    task = {"peers": run, "scale": scale}[sys.argv[1] if sys.argv[1:] else "peers"]
    print(task(*map(int, sys.argv[2:])).to_string(index=False, float_format="{:,.1f}".format))
