"""The tables that the discovery benchmarks run on. Most have the columns `trials` and `positives`."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from orangecontrib.clickstream import discover

COUNTS = {"trials": "trials", "positives": "positives"}
# Each public table's file, how to read it, its target and positive value, what to drop, and its integer codes.
PUBLIC = {
    "adult": ("adult.csv*", {"na_values": "?"}, "class", ">50K", [], []),
    "bank": ("bank.csv*", {"sep": ";"}, "y", "yes", ["duration"], []),
    "mushroom": ("mushroom.csv*", {}, "class", "p", [], []),
    "online_shoppers": ("online_shoppers.csv*", {}, "Revenue", 1, [], []),
    "talkingdata": (
        *("talkingdata.csv*", {}, "is_attributed", 1),
        *(["ip", "click_time", "attributed_time"], ["app", "device", "os", "channel"]),
    ),
}


def categorical(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(dict.fromkeys(frame.columns.drop(list(COUNTS)), "category"))


def newsroom() -> pd.DataFrame:
    frame = pd.read_csv(Path(__file__).parents[1] / "tests" / "reference" / "newsroom.csv.gz")
    return categorical(frame.rename(columns={"views": "trials", "clicks": "positives"}))


def redrawn_newsroom(seed: int) -> pd.DataFrame:
    """Simulated: the newsroom's views and clicks drawn anew, at the rates that its scorecard predicts."""
    frame, rng = newsroom(), np.random.default_rng(seed)
    rates = discover(frame, **COUNTS, method="scorecard").predict(frame)["rate"]
    views = rng.poisson(frame["trials"])
    return frame.assign(trials=views, positives=rng.binomial(views, rates))[views > 0]


def next_pages(rows: int) -> pd.DataFrame:
    """Simulated: single page views of the newsroom, each with one of 40 `next` pages."""
    frame = newsroom()
    drawn = np.random.default_rng(0).choice(len(frame), rows, p=frame["trials"] / frame["trials"].sum())
    return _with_next_page(frame.take(drawn).reset_index(drop=True))


def next_pages_of_unique_rows(rows: int) -> pd.DataFrame:
    """Simulated: the same target beside ten attributes with so many values that hardly any rows are alike."""
    return _with_next_page(wide(rows, 10, seed=3))


def _with_next_page(frame: pd.DataFrame) -> pd.DataFrame:
    """Let the first two attributes decide the next page in three rows of ten, and chance in the others."""
    rng, first, second = np.random.default_rng(1), frame.iloc[:, 0].cat.codes, frame.iloc[:, 1].cat.codes
    pages = np.where(rng.random(len(frame)) < 0.3, (3 * first + second) % 40, rng.integers(40, size=len(frame)))
    return frame.drop(columns=list(COUNTS)).assign(next=pd.Categorical.from_codes(pages, [f"p{n}" for n in range(40)]))


def public(name: str, **reading: object) -> pd.DataFrame | None:
    """From the folder given to the runner as --data; none if it is not there."""
    pattern, usual, target, positive, dropped, codes = PUBLIC[name]
    folder = os.environ.get("CLICKSTREAM_BENCHMARK_DATA")
    path = next(Path(folder).rglob(pattern), None) if folder else None
    if path is None:
        return None
    frame = pd.read_csv(path, **usual | reading).drop(columns=dropped).astype(dict.fromkeys(codes, str))
    hits = frame.pop(target) == positive
    return frame.assign(trials=1, positives=hits.astype(int))


def wide(rows: int = 200_000, attributes: int = 40, seed: int = 0) -> pd.DataFrame:
    """Simulated: attributes of 2 to 30 Zipf-distributed values, and 2 % positives with a few mild effects."""
    rng = np.random.default_rng(seed)
    codes = {}
    for at, size in enumerate(rng.integers(2, 31, attributes)):
        shares = 1 / np.arange(1, size + 1)
        codes[f"a{at}"] = rng.choice(size, rows, p=shares / shares.sum()).astype(np.int8)
    rate = np.where(codes["a0"] == 1, 1.5, 1) * np.where((codes["a1"] == 0) & (codes["a2"] == 0), 1.5, 1)
    columns = {
        name: pd.Categorical.from_codes(own, [f"v{n}" for n in range(own.max() + 1)]) for name, own in codes.items()
    }
    return pd.DataFrame(columns).assign(trials=1, positives=(rng.random(rows) < 0.02 * rate / rate.mean()).astype(int))
