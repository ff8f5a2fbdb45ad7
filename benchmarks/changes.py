"""Why did the rate change? Error rates and power of `compare` and `monitor`, and their answers on public incidents."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orangecontrib.clickstream import compare, discover, monitor
from orangecontrib.clickstream.simulation import Site, simulate_counts
from tests.support.shops import ORDERS, SAFARI, SHARES, ads, shop

from .peers import ask, python_with

RUNS, DRAWS = 200, 15
STALLS = {"positives": "stalled", "trials": "viewers"}
ATTRIBUTES = ["cdn", "bitrate", "device", "p2p", "isp"]
FEW_CELLS = {name: SHARES[name] for name in ("channel", "device", "browser")}
QUIET_SITES: dict[str, dict[str, Any]] = {
    "steady": {},
    "swings and weekends": {"swing": 0.15, "weekend": 1.3},
    "days that resemble the day before": {"swing": 0.15, "weekend": 1.3, "memory": 0.6},
    "channels and their mix swing too": {"swing": 0.1, "weekend": 1.3, "channel_swing": 0.15, "mix_swing": 0.2},
    "the same in 36 cells": {"swing": 0.1, "weekend": 1.3, "channel_swing": 0.15, "shares": FEW_CELLS},
}


def run(only: str = "", runs: int = RUNS) -> pd.DataFrame:
    rows = [
        (name, sum(bool(check(seed)) for seed in range(runs)), runs) for name, check in simulations() if only in name
    ]
    if (folder := os.environ.get("CLICKSTREAM_BENCHMARK_DATA")) and not only:
        rows += redrawn(Path(folder))
        print(scores(Path(folder)).to_string(index=False, float_format="{:.3f}".format))
        print(*payments(Path(folder)), sep="\n")
    return pd.DataFrame(rows, columns=["in how many runs", "yes", "of"])


def simulations() -> Iterator[tuple[str, Callable[[int], object]]]:
    for name, site in QUIET_SITES.items():
        yield f"compare, no change, {name}: a cause", lambda s, site=site: compare(shop(s, **site), **ORDERS).causes
        yield f"monitor, no change, {name}: an alarm", lambda seed, site=site: watched(seed, 7, site).drift
    yield "compare, mix and a broken segment: both and no other", names_both
    social = {"channel == 'social' and at >= 28": 4}
    yield "monitor, the mix alone: an alarm", lambda seed: watched(seed, 7, {}, traffic=social).drift
    yield (
        "monitor, the mix alone: told",
        lambda s: list(watched(s, 7, {}, traffic=social).mix["rule"]) == ["channel=social"],
    )
    yield "monitor, one quiet night: an alarm", lambda seed: watched(seed, 1, {}).drift
    yield (
        "monitor, one night a quarter down: an alarm",
        lambda seed: watched(seed, 1, {}, rates={"at >= 28": 0.75}).drift,
    )
    broken = {f"{SAFARI} and at >= 28": 0.3}
    yield "monitor, one night with a sixth at 0.3: an alarm", lambda seed: watched(seed, 1, {}, rates=broken).drift
    yield "monitor, the same: named", lambda s: any(is_safari(a.rule) for a in watched(s, 1, {}, rates=broken).alarms)
    swinging = QUIET_SITES["channels and their mix swing too"]
    for days in (1, 3, 7):
        yield f"monitor, `top` with no history, {days} quiet days: an alarm", partial(has_rough_alarm, days, swinging)
        for has_history in (True, False):
            name = f"monitor, news site, `top` with{'' if has_history else ' no'} history, {days} quiet days: an alarm"
            yield name, partial(has_alarm_on_the_news_site, days, has_history)
    for ratio, moved in (("cost/orders", "rates"), ("cost/visits", "prices")):
        name, watch = f"monitor, {ratio}", partial(watched_ratio, ratio)
        yield f"{name}, no change, steady: an alarm", lambda seed, watch=watch: watch(seed, 7).drift
        yield f"{name}, no change, all swings: an alarm", lambda seed, watch=watch: watch(seed, 7, **swinging).drift
        lower, sixth = (partial(watch, days=1, **{moved: each}) for each in ({"at >= 28": 0.75}, broken))
        yield f"{name}, one night a quarter down: an alarm", lambda seed, lower=lower: lower(seed).drift
        yield f"{name}, a sixth at 0.3: named", lambda s, sixth=sixth: any(is_safari(a.rule) for a in sixth(s).alarms)


def watched(seed: int, days: int, site: dict[str, Any], **change: Any) -> Any:
    """Learn from four weeks, and monitor the days that follow."""
    frame = shop(seed, 28 + days, **site, **change)
    is_new = frame["date"] >= "2024-04-01"
    return monitor(discover(frame[~is_new], **ORDERS), frame[is_new])


def watched_ratio(ratio: str, seed: int, days: int, **site: Any) -> Any:
    frame = ads(seed, 28 + days, **site)
    is_new = frame["date"] >= "2024-04-01"
    return monitor(discover(frame[~is_new], ratio=ratio, by=list(SHARES)), frame[is_new])


def has_rough_alarm(days: int, site: dict[str, Any], seed: int) -> bool:
    """Monitor rules of the method `top` that lack their history, as those of a file of version 1 do."""
    frame = shop(seed, 28 + days, **site)
    is_new = frame["date"] >= "2024-04-01"
    return monitor(replace(discover(frame[~is_new], **ORDERS, method="top"), history=None), frame[is_new]).drift


def has_alarm_on_the_news_site(days: int, has_history: bool, seed: int) -> bool:
    """Monitor the best rules of a site that has many more real effects than those."""
    frame = simulate_counts(Site(seed=seed, days=35, views=1_000_000), day=True)
    at = frame["day"].rank(method="dense")
    rules = discover(frame[at <= 28], positives="clicks", trials="views", time="day", method="top")
    return monitor(rules if has_history else replace(rules, history=None), frame[at.between(29, 28 + days)]).drift


def is_safari(rule: str) -> bool:
    return set(rule.split(" AND ")) == {"device=mobile", "browser=Safari"}


def names_both(seed: int) -> bool:
    rates, traffic = {f"{SAFARI} and at >= 8": 0.25}, {"channel == 'social' and at >= 7": 4}
    causes = compare(shop(seed, swing=0.05, weekend=1.3, rates=rates, traffic=traffic), **ORDERS).causes
    kinds = {cause.kind: cause.rule for cause in causes}
    return len(causes) == 2 and kinds.get("mix") == "channel=social" and is_safari(kinds.get("rate", ""))


def incidents(folder: Path) -> Iterator[tuple[int, pd.DataFrame]]:
    rows = pd.read_csv(folder / "changes" / "incidents.csv.gz", dtype=dict.fromkeys(ATTRIBUTES, str))
    for number, own in rows.groupby("incident"):
        yield number, own.drop(columns="incident").dropna(axis=1, how="all")


def last_minute(rows: pd.DataFrame) -> Any:
    before, after = (rows[mask].drop(columns="minute") for mask in (rows["minute"] < 0, rows["minute"] == 0))
    return compare(before=before, after=after, **STALLS)


def redrawn(folder: Path) -> list[tuple[str, int, int]]:
    """Draw each incident's stalls anew, at each cell's rate of the four minutes before it.

    The real viewers' mix may truly have changed. So they are also dealt anew, evenly over the five minutes.
    """
    found, runs = Counter[str](), 0
    for number, rows in incidents(folder):
        names = [name for name in ATTRIBUTES if name in rows]
        earlier = rows[["stalled", "viewers"]].where(rows["minute"] < 0, 0)
        sums = earlier.groupby([rows[name] for name in names], dropna=False).transform("sum")
        rates = (sums["stalled"] + earlier["stalled"].sum() / earlier["viewers"].sum()) / (sums["viewers"] + 1)
        cells = rows.assign(rate=rates).groupby([*names, "rate"], dropna=False)["viewers"].sum().reset_index()
        for draw in range(DRAWS):
            rng, runs = np.random.default_rng([number, draw]), runs + 1
            causes = last_minute(rows.assign(stalled=rng.binomial(rows["viewers"], rates))).causes
            found["real viewers: any cause"] += bool(causes)
            found["real viewers: a cause other than mix"] += any(cause.kind != "mix" for cause in causes)
            last = rng.binomial(cells["viewers"], 1 / 5)
            dealt = pd.concat(
                [cells.assign(minute=-1, viewers=cells["viewers"] - last), cells.assign(minute=0, viewers=last)]
            )
            dealt["stalled"] = rng.binomial(dealt["viewers"], dealt.pop("rate"))
            found["viewers dealt anew: any cause"] += bool(last_minute(dealt).causes)
    return [(f"compare, the incidents' stalls redrawn, {name}", times, runs) for name, times in found.items()]


def scores(folder: Path) -> pd.DataFrame:
    """Score each method's first cause that raises the rate. It counts only if its conditions match exactly."""
    answers, seconds = {}, []
    for number, rows in incidents(folder):
        start = time.process_time()
        causes = last_minute(rows).to_frame().query("kind == 'rate' and contribution > 0")["rule"]
        seconds.append(time.process_time() - start)
        answers[str(number)] = causes.iloc[0].split(" AND ") if len(causes) else []
    path = folder / "changes" / "incidents.csv.gz"
    peer = ask(python_with("wise-pizza==0.2.9"), "with_wise_pizza.py", incidents=path, attributes=ATTRIBUTES)
    labels = pd.read_csv(folder / "changes" / "incident_causes.csv")
    truth = {(str(number), frozenset(cause.split(" AND "))) for number, cause in labels.itertuples(index=False)}
    rows = []
    for name, own, times in (("compare", answers, seconds), ("wise-pizza", peer["answer"], peer["seconds"])):
        given = {(number, frozenset(answer)) for number, answer in own.items() if answer}
        right = len(given & truth)
        f1 = 2 * right / (len(given) + len(truth))
        rows.append((name, right, len(given), len(truth), f1, *(1000 * np.quantile(times, [0.5, 1]))))
    return pd.DataFrame(rows, columns=["method", "right", "answers", "causes", "F1", "median ms", "most ms"])


def payments(folder: Path) -> Iterator[str]:
    """Monitor the sample shop's last step, by rules from before its payments began to fail."""
    events = folder / "visits" / "shop_events.csv.gz"
    step = {"goal": "purchase", "goal_after": "payment_details"}
    # The sample's events are not in a shop's order, so many visits buy before their first `payment_details`.
    rows = pd.read_csv(events).sort_values("timestamp")
    having = {name: rows["session_id"].isin(rows.loc[rows["event"] == name, "session_id"]) for name in step.values()}
    visits = rows.assign(bought=having["purchase"])[having["payment_details"]].drop_duplicates("session_id")
    in_any_order = visits[["timestamp", "platform", "acquisition_channel", "bought"]], {"target": "bought"}
    for name, (data, options) in {"In order": (events, step), "In any order": in_any_order}.items():
        rules = discover(data, **options, until="2024-05-18")
        for period in ("day", "week"):
            alarms = monitor(rules, data, since="2024-05-19", until="2024-06-07", period=period).alarms
            yield f"{name}, by {period}: {' '.join(alarm.text for alarm in alarms) or 'no alarm'}"
