"""Tables for the core's tests."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

REFERENCE = Path(__file__).parents[1] / "reference"
COUNTS = {"positives": "p", "trials": "n"}
CLICKS = {"positives": "clicks", "trials": "views"}


@cache
def newsroom():
    return pd.read_csv(REFERENCE / "newsroom.csv.gz")


def random_table(seed, attributes=4, rows=120, values=4, weights="whole", numeric=0):
    """Skewed values, some missing, with an XOR and a main effect. Weights are `unit`, `whole` or `fractional`."""
    rng = np.random.default_rng(seed)
    codes = [
        rng.choice(size, rows, p=rng.dirichlet(np.full(size, 2.0))) for size in rng.integers(2, values + 1, attributes)
    ]
    frame = pd.DataFrame({f"a{at}": [f"v{code}" for code in own] for at, own in enumerate(codes)})
    for at in range(numeric):
        frame[f"x{at}"] = rng.normal(10, 5, rows).round(at)
    frame = frame.mask(rng.random(frame.shape) < rng.choice([0, 0.1], frame.shape[1]))
    rate = 0.15 + 0.4 * ((codes[0] + codes[1]) % 2) + 0.3 * (codes[-1] == 0)
    if numeric:
        rate = rate * np.where(frame["x0"] > 12, 0.3, 1)
    trials = np.ones(rows, int) if weights == "unit" else rng.integers(1, 12, rows)
    scale = rng.uniform(0.3, 2, rows) if weights == "fractional" else 1
    return frame.assign(n=trials * scale, p=rng.binomial(trials, rate) * scale)


def as_weighted_rows(counts):
    both = [counts.assign(y="yes", w=counts["p"]), counts.assign(y="no", w=counts["n"] - counts["p"])]
    return pd.concat(both, ignore_index=True).drop(columns=["n", "p"])


def as_raw_rows(counts, seed=0):
    rows = as_weighted_rows(counts)
    return rows.loc[rows.index.repeat(rows["w"])].drop(columns="w").sample(frac=1, random_state=seed)


def texts(model):
    return [rule.text for rule in model.rules]


def share_of_ceiling(model, frame):
    """On simulated counts whose column `p` is the true chance of a click."""
    gaps = frame["views"] * (frame["p"] - np.average(frame["p"], weights=frame["views"]))
    signs = model.predict(frame)["segment"].map({"high": 1, "low": -1, "default": 0}).astype(int)
    return (signs * gaps).sum() / gaps.abs().sum()
