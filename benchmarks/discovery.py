"""Discovery against its peers. Our side is always the whole public call on a categorical frame."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pandas as pd

from orangecontrib.clickstream import compare, discover, evaluate, experiment, inspect_attributes
from orangecontrib.clickstream.rules import RuleModel

from . import tables
from .peers import ask, python_with, timed
from .tables import COUNTS

PYFIM = ("pyfim==6.28", "pandas")
PYSUBGROUP = ("pysubgroup==0.9.0", "numba", "pandas<3")
VIKAMINE = ("sd4py", "setuptools<80", "pandas<3")
XGBOOST = ("xgboost-cpu", "pandas")
TOP = {**COUNTS, "method": "top", "top": 100, "direction": "high"}
MANY_VALUES = {"40 values, page views": tables.next_pages, "40 values, unique rows": tables.next_pages_of_unique_rows}
FITS = {
    "newsroom": (tables.newsroom, {**COUNTS, "method": "thesis"}),
    "wide": (tables.wide, {**TOP, "depth": 3}),
    **{name: (partial(table, 500_000), {"target": "next"}) for name, table in MANY_VALUES.items()},
}
"""The tables and options whose memory is measured."""


class Race(NamedTuple):
    work: str
    ours: float
    peer: str
    theirs: float
    goal: float


def run() -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        against_peers = [*on_the_newsroom(Path(folder)), *for_the_top(Path(folder)), scoring()]
    races = pd.DataFrame([*against_peers, *against_ourselves(), *two_threads()])
    for name in FITS:
        print(f"{name}: {_in_a_fresh_process(name):.0f} MB beyond the imports")
    for name, table in MANY_VALUES.items():
        seconds, _ = timed(partial(evaluate, table(50_000), target="next"), 1)
        print(f"{name}, evaluate on 50,000: {seconds:.1f} s")
    races["ratio"] = races["theirs"] / races["ours"]
    return races.assign(met=(races["ratio"] >= races["goal"]).where(races["goal"].notna(), ""))


def on_the_newsroom(folder: Path) -> Iterator[Race]:
    frame = tables.newsroom()
    frame.to_csv(path := folder / "newsroom.csv", index=False)
    job = {"path": path, "depth": 7, "coverage": 2000}
    pyfim = ask(python_with(*PYFIM), "with_pyfim.py", **job)
    thesis, model = timed(lambda: discover(frame, **COUNTS, method="thesis"))
    default, _ = timed(lambda: discover(frame, **COUNTS))
    pysubgroup = ask(python_with(*PYSUBGROUP), "with_pysubgroup.py", **job, top=10**6, algorithm="DFS")
    if not pyfim["answer"] == pysubgroup["answer"] == model.steps[0].rules:
        raise AssertionError(f"Subgroups: {pyfim['answer']}, {pysubgroup['answer']} and our {model.steps[0].rules}")
    yield Race("newsroom, a whole thesis fit", thesis, "pyfim, counting only", pyfim["seconds"], 3)
    yield Race("newsroom, a whole thesis fit", thesis, "pysubgroup DFS", pysubgroup["seconds"], 300)
    yield Race("newsroom, a whole default fit", default, "pyfim, counting only", pyfim["seconds"], 1)
    folds, _ = timed(lambda: evaluate(frame, **COUNTS, method="thesis").summary)
    yield Race("newsroom, 3 × 10 folds", folds, "one pysubgroup search", pysubgroup["seconds"], 10)
    xgboost = ask(python_with(*XGBOOST), "with_xgboost.py", path=path, nominal=list(frame.columns[:-2]))
    scorecard, _ = timed(lambda: discover(frame, **COUNTS, method="scorecard"))
    yield Race("newsroom, scorecard", scorecard, "XGBoost, 200 trees", xgboost["seconds"], 1)
    inspecting, _ = timed(lambda: inspect_attributes(frame, **COUNTS))
    yield Race("newsroom, inspector", inspecting, "two default fits", 2 * default, 1)


def for_the_top(folder: Path) -> Iterator[Race]:
    works = {"wide": (tables.wide(), [3], 200)}
    if (adult := tables.public("adult", na_values=None)) is not None:
        works["adult"] = (adult[:32_561].select_dtypes([object, "string"]).join(adult[list(COUNTS)]), [3, 5], np.nan)
    if (mushroom := tables.public("mushroom")) is not None:
        works["mushroom"] = (mushroom, [3, 5], np.nan)
    for name, (frame, depths, goal) in works.items():
        frame = tables.categorical(frame)
        frame.to_csv(path := folder / f"{name}.csv", index=False)
        for depth in depths:
            job = {"path": path, "depth": depth, "coverage": 1, "top": 100}
            algorithm = "DFS" if name == "wide" else "Apriori"  # Apriori's pairs of candidates exhaust memory there.
            peers = {
                f"pysubgroup {algorithm}": ask(
                    python_with(*PYSUBGROUP), "with_pysubgroup.py", **job, algorithm=algorithm
                ),
                "VIKAMINE BSD": ask(python_with(*VIKAMINE), "with_vikamine.py", **job),
            }
            if name == "adult":
                peers["DuckDB grouping sets"] = _with_duckdb(frame, depth)
            ours, model = timed(partial(discover, frame, **TOP, depth=depth))
            for peer, result in peers.items():
                np.testing.assert_allclose(result["answer"], [rule.quality for rule in model], rtol=1e-6, err_msg=peer)
            fastest = min(peers, key=lambda peer: peers[peer]["seconds"])
            yield Race(f"{name}, top 100 at depth {depth}", ours, fastest, peers[fastest]["seconds"], goal)


def _with_duckdb(frame: pd.DataFrame, depth: int) -> dict[str, Any]:
    names = [f'"{name}"' for name in frame.columns[:-2]]
    sets = ", ".join(f"({', '.join(own)})" for size in range(depth) for own in combinations(names, size + 1))
    connection = duckdb.connect()
    connection.register("frame", frame)
    query = f"""
        WITH cells AS MATERIALIZED (SELECT {", ".join(names)}, count(*) n, sum(positives) p FROM frame GROUP BY ALL)
        SELECT (sum(p) - sum(n) * {frame["positives"].mean()}) / {len(frame)} AS quality
        FROM cells GROUP BY GROUPING SETS ({sets}) ORDER BY quality DESC LIMIT 100"""
    seconds, rows = timed(lambda: connection.sql(query).fetchall())
    return {"seconds": seconds, "answer": [float(quality) for (quality,) in rows]}


def scoring() -> Race:
    frame = tables.newsroom()
    model = discover(frame, **COUNTS, method="thesis", top=50)
    drawn = np.random.default_rng(0).choice(len(frame), 10_000_000, p=frame["trials"] / frame["trials"].sum())
    rows = frame.drop(columns=list(COUNTS)).take(drawn).reset_index(drop=True)
    rows = rows.apply(lambda column: column.cat.rename_categories(str))
    ours, predicted = timed(lambda: model.predict(rows))
    theirs, rates = timed(lambda: _with_masks(model, rows))
    np.testing.assert_array_equal(predicted["rate"], rates)
    return Race("10 million rows scored with 50 rules", ours, "a pandas loop of masks", theirs, 20)


def _with_masks(model: RuleModel, rows: pd.DataFrame) -> pd.Series:
    result = pd.DataFrame({"segment": np.int8(0), "rate": model.baselines[0].rate, "rule": np.int8(-1)}, rows.index)
    for at, rule in reversed(list(enumerate(model.decisions()[0].rules))):
        mask = np.logical_and.reduce([rows[each.attribute] == each.values[0] for each in rule.conditions])
        result.loc[mask, :] = 1 if rule.direction == "high" else -1, rule.rate, at
    return result["rate"]


def against_ourselves() -> Iterator[Race]:
    wide = tables.wide()
    high, both = (timed(partial(discover, wide, **TOP | {"direction": way}, depth=3))[0] for way in ("high", "both"))
    yield Race("wide, top 100, high and low", both, "high alone", high, 0.5)
    first, second = (tables.redrawn_newsroom(seed) for seed in (1, 2))
    two_fits, _ = timed(lambda: [discover(frame, **COUNTS) for frame in (first, second)])
    comparing, _ = timed(lambda: compare(before=first, after=second, **COUNTS))
    yield Race("two newsrooms, compare", comparing, "two default fits", two_fits, 1)
    arms = tables.categorical(pd.concat([first.assign(arm="A"), second.assign(arm="B")], ignore_index=True))
    testing, _ = timed(lambda: experiment(arms, **COUNTS, treatment="arm", control="A"))
    yield Race("two newsrooms, experiment", testing, "two default fits", two_fits, 1)


def two_threads() -> Iterator[Race]:
    works = {
        "wide, every rule to depth 3": (tables.wide(100_000, 30), {"method": "thesis", "depth": 3, "min_bias": 0.01}),
        "wide, top 100 at depth 6": (tables.wide(seed=1), {**TOP, "depth": 6, "direction": "both"}),
    }
    for work, (frame, options) in works.items():
        one, two = (timed(partial(discover, frame, **COUNTS | options, threads=threads), 5)[0] for threads in (1, 2))
        yield Race(f"{work}, two threads", two, "one thread", one, 1.7)


def _in_a_fresh_process(name: str) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_peak_megabytes, name).result()


def _peak_megabytes(name: str) -> float:
    """Of making the frame and fitting it, by Linux's count."""

    def status(field: str) -> float:
        return float(Path("/proc/self/status").read_text().partition(field)[2].split()[0]) / 1024

    before = status("VmRSS:")
    table, options = FITS[name]
    discover(table(), **options)
    return status("VmHWM:") - before
