"""The same table counted on each engine, which is started on loopback as for the tests.

python -m benchmarks.engines [ROWS]           rows a second, by engine
python -m benchmarks.engines cluster [ROWS]   a Spark master with two workers, one of which is stopped mid-job
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd

from orangecontrib.clickstream import count
from orangecontrib.clickstream.events.engines import engine_at
from tests.engines import servers
from tests.engines.conftest import AGENTS

BY = {"by": "device,section,daypart,day_type", "time_zone": "Europe/Amsterdam"}


def simulated(rows: int) -> dict[str, pd.DataFrame]:
    """A week of page views, a fifth of them duplicates, and the clicks on one in a hundred."""
    rng = np.random.default_rng(0)
    key = rng.permutation(rows) % int(rows * 0.8)
    views = {
        "time": pd.Timestamp("2024-03-04", tz="UTC")
        + pd.to_timedelta(key * 604_800 // rows + rng.integers(0, 60, rows), "s"),
        "cb": key,
        "url": np.array([f"/section{i % 12}/{i}" for i in range(5000)], object)[key * 7 % 5000],
        "user_agent": np.array([f"{agent} Build/{i}" for i in range(250) for agent in AGENTS[:4]], object)[
            key * 13 % 1000
        ],
        "clicked": (key % 101 == 0).astype(int),
    }
    frame = pd.DataFrame(views)
    clicks = frame.loc[frame["clicked"] == 1, ["time", "cb"]]
    return {"views": frame, "clicks": clicks.assign(time=clicks["time"] + pd.Timedelta("90s"))}


def both_jobs(
    name: str, rows: int, views: object, clicks: object, **engine: str
) -> tuple[dict[str, object], list[pd.DataFrame]]:
    figures, frames = {"engine": name}, []
    jobs = {
        "counting": {"target": "clicked"},
        "with duplicates and clicks": {"unique": "cb", "clicks": clicks, "key": "cb"},
    }
    for job, options in jobs.items():
        start = time.perf_counter()
        frames.append(count(views, **BY, **options, **engine).to_frame())
        figures[f"rows a second, {job}"] = rows / (time.perf_counter() - start)
    return figures, frames


def run(rows: int = 1_000_000) -> pd.DataFrame:
    """Starting the engine and loading the table are not timed; DuckDB's time includes reading a CSV file."""
    tables = simulated(rows)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CLICKSTREAM_CACHE"] = folder
        for name, frame in tables.items():
            frame.to_csv(f"{folder}/{name}.csv", index=False)
        count(tables["views"][:100], **BY)  # The user agent parser starts once.
        figures, wanted = both_jobs("DuckDB", rows, f"{folder}/views.csv", f"{folder}/clicks.csv")
        results = [figures]
        servers.Spark.QUICK = {"spark.driver.memory": "2g"}
        for kind in (servers.ClickHouse, servers.PostgreSQL, servers.MariaDB, servers.Spark):
            with kind().started() as server:
                for name, frame in tables.items():
                    server.load(name, frame)
                count("SELECT * FROM views LIMIT 100", engine=server.url, **BY)
                figures, frames = both_jobs(kind.__name__, rows, "views", "clicks", engine=server.url)
            assert all(mine.equals(theirs) for mine, theirs in zip(frames, wanted, strict=True)), kind.__name__
            results.append(figures)
    return pd.DataFrame(results)


def cluster(rows: int = 400_000) -> pd.DataFrame:
    import pyspark

    tables, port, web = simulated(rows), servers.free_port(), servers.free_port()
    master = f"spark://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ |= {
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_HOME": pyspark.__path__[0],
            "PYSPARK_PYTHON": sys.executable,
        }
        Path(folder, "views").mkdir()
        for part in range(8):
            tables["views"][part::8].to_csv(f"{folder}/views/{part}.csv", index=False)
        tables["clicks"].to_csv(f"{folder}/clicks.csv", index=False)
        options = {"unique": "cb", "clicks": f"{folder}/clicks.csv", "key": "cb", **BY}

        def start(role: str, *arguments: str) -> subprocess.Popen:
            command = [
                f"{pyspark.__path__[0]}/bin/spark-class",
                f"org.apache.spark.deploy.{role}",
                "--host",
                "127.0.0.1",
            ]
            environment = {
                **os.environ,
                "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
                "SPARK_SCALA_VERSION": "2.13",
            }
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            return stack.enter_context(
                servers.running([*command, *arguments], env=environment, start_new_session=True, **quiet)
            )

        def workers_alive() -> int:
            return json.load(urlopen(f"http://127.0.0.1:{web}/json/"))["aliveworkers"]

        start("master.Master", "--port", str(port), "--webui-port", str(web))
        workers = [
            start("worker.Worker", master, "-c", "1", "-m", "2g", "-d", f"{folder}/work{i}", "--webui-port", "0")
            for i in range(2)
        ]
        servers.eventually(lambda: 1 / (workers_alive() == 2), 300)
        session = engine_at(master).session
        stack.callback(session.stop)

        def stop_a_worker() -> None:
            """Once both hold cached rows, and a job is running."""
            context = session.sparkContext
            servers.eventually(
                lambda: 1 / bool(context._jsc.sc().getRDDStorageInfo() and context.statusTracker().getActiveJobsIds()),
                900,
            )
            os.killpg(workers[0].pid, signal.SIGKILL)

        os.environ["CLICKSTREAM_CACHE"] = f"{folder}/shared"
        threading.Thread(target=stop_a_worker, daemon=True).start()
        there = count(f"{folder}/views", engine=master, **options)
        left = workers_alive()
        os.environ["CLICKSTREAM_CACHE"] = f"{folder}/own"
        here = count(f"{folder}/views", **options)
    assert left == 1 and there.to_frame().equals(here.to_frame()) and there.audit == here.audit
    return pd.DataFrame([{"lines": there.audit["lines"], "workers left": left, "same counts and audit": True}])


if __name__ == "__main__":
    task = cluster if "cluster" in sys.argv else run
    print(
        task(*(int(word) for word in sys.argv[1:] if word.isdigit())).to_string(
            index=False, float_format="{:,.0f}".format
        )
    )
