"""Funnels on the simulated shop: how often drop-outs are named rightly and wrongly, and time and memory by size.

python -m benchmarks.funnels [errors|size]
"""

import sys

import pandas as pd

from tests.support.shop import EVENT_STEPS, PATH_STEPS, PLANTED, named_drop_outs

from .reading import CLICKSTREAM, measured, simulated
from .reading_data import write_shop

RUNS = 200
EVENTS = (1_000_000, 10_000_000)


def error_rates(runs: int = RUNS) -> pd.DataFrame:
    """Give the share of runs in which each thing happens, on shops of 10,000 visits."""
    planted = [named_drop_outs(seed, planted=True) for seed in range(runs)]
    null = [named_drop_outs(runs + seed, planted=False) for seed in range(runs)]
    shares = {
        "planted: named at its step, and at no other": [
            [step for step, rule in found if rule == PLANTED[1]] == [PLANTED[0]] for found in planted
        ],
        "planted: and no other rule at all": [found == [PLANTED] for found in planted],
        "nothing planted: any rule": [bool(found) for found in null],
    }
    return pd.DataFrame(
        {"check": list(shares), f"share of {runs} runs": [sum(each) / runs for each in shares.values()]}
    )


def sizes() -> pd.DataFrame:
    """Run the command on a five-step funnel, with an empty cache."""
    rows = []
    for events in EVENTS:
        for name, steps in (("events.csv", EVENT_STEPS), ("access.log", PATH_STEPS)):
            run = measured(*CLICKSTREAM, "funnel", simulated(write_shop, events) / name, "--steps", ",".join(steps))
            rows.append((name, events, run.seconds, run.cpu_seconds, run.megabytes * 2**20 / 1e9))
            print(*rows[-1], file=sys.stderr)
    return pd.DataFrame(rows, columns=["input", "events", "seconds", "CPU seconds", "peak GB"])


def run(only: str = "") -> None:
    for name, measure in (("size", sizes), ("errors", error_rates)):
        if only in name:
            print(measure().to_string(index=False, float_format="{:.3g}".format))


if __name__ == "__main__":
    run(*sys.argv[1:])
