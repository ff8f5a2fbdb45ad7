"""A simulated shop's daily report, with swings, weekends and any planted change."""

import numpy as np
import pandas as pd

ORDERS = {"positives": "orders", "trials": "visits"}
SHARES = {
    "channel": {"search": 0.45, "direct": 0.25, "social": 0.2, "email": 0.1},
    "device": {"desktop": 0.45, "mobile": 0.5, "tablet": 0.05},
    "browser": {"Chrome": 0.52, "Safari": 1 / 3, "Firefox": 0.48 - 1 / 3},
    "country": {"NL": 0.5, "DE": 0.3, "BE": 0.2},
}
FACTORS = {"channel == 'social'": 0.3, "channel == 'email'": 1.6, "device == 'mobile'": 0.7}
SAFARI = "device == 'mobile' and browser == 'Safari'"
"""A sixth of the traffic."""


def shop(
    seed,
    days=14,
    first="2024-03-04",
    visits=20_000,
    rate=0.03,
    swing=0.0,
    weekend=1.0,
    memory=0.0,
    channel_swing=0.0,
    mix_swing=0.0,
    rates=None,
    traffic=None,
    shares=SHARES,
):
    """`rates` and `traffic` map queries, in which `at` numbers the days, to factors.

    Days swing by `swing`, with the correlation `memory` from one to the next. Each channel's rate swings by
    `channel_swing` of its own, and its traffic by `mix_swing`.
    """
    rng = np.random.default_rng([seed, 17])
    frame = pd.MultiIndex.from_product([range(days), *shares.values()], names=["at", *shares]).to_frame(index=False)
    frame["date"] = pd.Timestamp(first) + pd.to_timedelta(frame["at"], "D")
    share = np.prod([frame[name].map(own).to_numpy(float) for name, own in shares.items()], axis=0)
    chance = _factors(frame, FACTORS)
    chance *= rate / np.average(chance, weights=share)
    levels = rng.normal(size=days)
    for day in range(1, days):
        levels[day] = memory * levels[day - 1] + np.sqrt(1 - memory**2) * levels[day]
    is_weekend, channel_day = frame["date"].dt.day_of_week > 4, frame.groupby(["at", "channel"]).ngroup()
    own_rates, own_traffic = rng.normal(size=(2, channel_day.max() + 1))[:, channel_day]
    chance *= np.exp(swing * levels[frame["at"]] + channel_swing * own_rates) * np.where(is_weekend, weekend, 1)
    share *= np.exp(mix_swing * own_traffic) * np.where(is_weekend, 1 / weekend, 1)
    frame["visits"] = rng.poisson(visits * share * _factors(frame, traffic))
    frame["orders"] = rng.binomial(frame["visits"], np.minimum(chance * _factors(frame, rates), 1))
    return frame[frame["visits"] > 0].drop(columns="at").reset_index(drop=True)


def _factors(frame, factors):
    product = np.ones(len(frame))
    for query, factor in (factors or {}).items():
        product[frame.eval(query).to_numpy()] *= factor
    return product


def incident(seed, factor=None, wander=0.1):
    """Two dateless reports of a video service, with uneven cells whose rates wander. Give them with the true cause.

    The cause has one to three conditions, and hits its cells unevenly. With a `factor` of 1 there is none.
    """
    rng = np.random.default_rng([seed, 18])
    sizes = {"cdn": 5, "bitrate": 4, "device": 5, "p2p": 2}
    cells = pd.MultiIndex.from_product([list("abcde"[:size]) for size in sizes.values()], names=list(sizes))
    cells = cells.to_frame(index=False)
    share = np.prod(
        [rng.dirichlet(np.full(size, 0.7))[pd.factorize(cells[name])[0]] for name, size in sizes.items()], 0
    )
    share *= rng.lognormal(0, 1, len(cells))
    viewers = np.exp(rng.uniform(np.log(5000), np.log(200_000))) * share / share.sum()
    rates = 0.025 * rng.lognormal(0, 0.4, len(cells))
    example = cells.iloc[rng.choice(len(cells), p=share / share.sum())]
    cause = example[rng.choice(list(sizes), rng.choice([1, 1, 2, 2, 3]), replace=False)]
    factor = factor or np.exp(rng.uniform(np.log(1.8), np.log(10)))
    hit = np.where((cells[cause.index] == cause).all(axis=1), 1 + (factor - 1) * rng.lognormal(0, 0.3, len(cells)), 1)

    def report(minutes, factors):
        trials = rng.poisson(minutes * viewers)
        chance = np.minimum(rates * factors * rng.lognormal(0, wander, len(cells)), 0.95)
        return cells.assign(visits=trials, orders=rng.binomial(trials, chance))[trials > 0]

    return report(4, 1), report(1, hit), {f"{name}={value}" for name, value in cause.items()}


def ads(seed, days=14, first="2024-03-04", price=0.8, prices=None, **site):
    """The shop's report with a `cost`. Channels have their own `price` of a visit, and so has each cell, a little.

    `prices` maps queries to factors, as `rates` does. A row's price wanders by a tenth, and each visit's by a half.
    """
    frame = shop(seed, days, first, **site)
    rng, at = np.random.default_rng([seed, 19]), (frame["date"] - pd.Timestamp(first)).dt.days
    cell = frame.groupby(list(site.get("shares", SHARES))).ngroup()
    usual = price * _factors(frame, {"channel == 'search'": 1.8, "device == 'mobile'": 0.7})
    usual *= np.random.default_rng(19).lognormal(0, 0.1, cell.max() + 1)[cell] * _factors(frame.assign(at=at), prices)
    cost = rng.gamma(4 * frame["visits"], usual / 4) * rng.lognormal(0, 0.1, len(frame))
    return frame.assign(cost=cost.round(2))
