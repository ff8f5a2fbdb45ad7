"""Every feature on inputs of other shapes, at one size and at ten times it."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from orangecontrib.clickstream import Banner, discover, evaluate, export_rules, inspect_attributes, monitor, place

from .peers import timed

SIZES = (100_000, 1_000_000)
BANNERS = [Banner("a", "click", 0.2), Banner("b", "thousand", 10)]


def shop(rows: int, seed: int = 11) -> pd.DataFrame:
    """Simulated raw rows, with text columns rather than categories."""
    rng = np.random.default_rng(seed)
    columns = {
        f"c{size}": np.array([f"v{n}" for n in range(size)], object)[(size ** rng.random(rows) - 0.5).astype(int)]
        for size in (2, 3, 5, 8, 12, 40, 5000)
    }
    frame = pd.DataFrame(columns).assign(
        age=rng.integers(18, 80, rows), price=rng.lognormal(3, 1, rows), day=rng.integers(28, size=rows)
    )
    rate = 0.04 * np.where(frame["c5"] == "v1", 2, 1) * np.where(frame["price"].between(30, 60), 1.6, 1)
    clicked = rng.random(rows) < rate * np.where(frame["c40"].isin(["v3", "v9", "v20"]), 0.3, 1)
    return frame.assign(y=clicked, weight=rng.uniform(0.2, 2, rows), revenue=clicked * rng.lognormal(2, 1, rows))


def works(frame: pd.DataFrame, folder: Path) -> dict[str, Callable[[], object]]:
    rows = frame.drop(columns=["weight", "revenue"])
    nominal, options = rows.drop(columns=["age", "price"]), {"target": "y", "time": "day"}
    model, newer = discover(rows, **options), shop(len(frame), seed=12)
    many = discover(nominal, **options, method="top", top=len(frame) // 100)
    rows.to_csv(path := folder / "rows.csv", index=False)
    model.save(rules := folder / "rules.json")

    def command(*arguments: object) -> Callable[[], object]:
        line = [sys.executable, "-m", "orangecontrib.clickstream.cli", *map(str, arguments)]
        return partial(subprocess.run, line, check=True, capture_output=True)

    return {
        "discover, text with 5,000 values": partial(discover, nominal, **options),
        "discover, with intervals": partial(discover, rows, **options),
        "discover, with sets": partial(discover, nominal, **options, conditions="equal,set"),
        "discover, fractional weights": partial(discover, frame, **options, weight="weight", ignore="revenue"),
        "discover, numeric target": partial(discover, frame, target="revenue", time="day", ignore="y,weight"),
        "discover, nominal target": partial(discover, nominal, target="c5", time="day"),
        "discover, beam": partial(discover, rows, **options, search="beam"),
        "top 100": partial(discover, rows, **options, method="top"),
        "scorecard": partial(discover, rows, **options, method="scorecard"),
        "inspect": partial(inspect_attributes, rows, **options),
        "evaluate, 5 folds": partial(evaluate, nominal, **options, folds=5, repeats=1),
        "predict": partial(model.predict, rows),
        "place": partial(place, model, newer, BANNERS),
        "monitor": partial(monitor, model, newer),
        **{f"export {to}, a rule a 100 rows": partial(export_rules, many, to) for to in ("sql", "python", "html")},
        "clickstream discover": command("discover", path, "--target", "y", "--ignore", "day"),
        "clickstream predict": command("predict", rules, path, "--out", folder / "scored.csv"),
        "clickstream --help": command("--help"),
    }


def run() -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        times = {
            f"{size:,} rows": {name: timed(work, 2)[0] for name, work in works(shop(size), Path(folder)).items()}
            for size in SIZES
        }
    table = pd.DataFrame(times)
    return table.assign(growth=table.iloc[:, 1] / table.iloc[:, 0]).rename_axis("seconds").reset_index()
