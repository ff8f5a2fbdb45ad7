"""The three independent sides of a page view: when it happens, what page it shows, and who asks for it."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from . import newsroom
from .site import BANNER, Site

_MOMENT = ["day", "day_type", "daypart", "temperature", "conditions"]


@dataclass(frozen=True)
class World:
    """Each frame has attributes and a `share` of the traffic; `luck` is a factor that no attribute explains."""

    hours: pd.DataFrame
    """Every hour, with its `start` in epoch seconds, its `celsius` and its row in `moments`."""
    moments: pd.DataFrame
    """The hours of a day that have the same attributes, merged."""
    pages: pd.DataFrame
    audience: pd.DataFrame
    """One row for each kind of client and banner, which stands for its light visitors; then one for each heavy one."""

    @property
    def sides(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        return self.moments, self.pages, self.audience


def build_world(site: Site) -> World:
    """Draw the weather, the days' luck and the heavy visitors, each from a random stream of its own."""
    weather, days, visitors = (np.random.default_rng([site.seed, 0, part]) for part in range(3))
    hours = _hours(site.days, weather)
    grouped = hours.groupby(_MOMENT, sort=False)
    moments = grouped["share"].sum().reset_index()
    moments["luck"] = _factors(days, site.swing, site.days)[moments["day"]]
    return World(hours.assign(moment=grouped.ngroup()), moments, _pages(), _audience(site, visitors))


def _factors(rng: np.random.Generator, deviation: float, size: int) -> np.ndarray:
    """Draw log-normal factors of mean 1 and this standard deviation: σ² = ln(1 + deviation²), μ = −σ² / 2."""
    variance = np.log1p(deviation**2)
    return rng.lognormal(-variance / 2, np.sqrt(variance), size)


def _hours(days: int, rng: np.random.Generator) -> pd.DataFrame:
    """List every hour with its calendar, its share of the traffic and its weather, which is warmest at 15:00."""
    midnights = pd.date_range(newsroom.FIRST_DAY, periods=days + 1, tz=newsroom.TIME_ZONE)
    starts = pd.date_range(midnights[0], midnights[-1], freq="h", inclusive="left")
    day, hour = midnights.searchsorted(starts, side="right") - 1, starts.hour.to_numpy()

    # Skies are dealt out like cards, so that every run has its share of rainy days.
    shares, warmth, _ = map(np.array, zip(*newsroom.SKIES.values(), strict=True))
    sky = rng.permutation(np.searchsorted(shares.cumsum() / shares.sum(), (np.arange(days) + 0.5) / days))
    daily = warmth[sky] + rng.normal(0, 3.5, days)
    celsius = np.clip(daily[day] + 5 * np.cos((hour - 15) * np.pi / 12), 0, 39).round(1)

    parts = {h: (name, share / len(span)) for name, (share, span) in newsroom.DAYPARTS.items() for h in span}
    daypart, share = map(np.array, zip(*(parts[h] for h in range(24)), strict=True))
    weekend = starts.day_of_week >= 5
    traffic = share[hour] * np.where(weekend, newsroom.DAY_TYPES["weekend"][0], newsroom.DAY_TYPES["workday"][0])
    return pd.DataFrame(
        {
            "start": starts.as_unit("s").asi8,
            "day": day,
            "day_type": np.where(weekend, "weekend", "workday"),
            "daypart": daypart[hour],
            "celsius": celsius,
            "temperature": np.array(newsroom.TEMPERATURES)[(celsius // 10).astype(int)],
            "conditions": np.array(list(newsroom.SKIES))[sky[day]],
            "share": traffic / traffic.sum(),
        }
    )


def _pages() -> pd.DataFrame:
    """List each section's combinations of photo, video and forum, with their shares of the traffic."""
    rows = []
    for section, flags in product(newsroom.SECTIONS, product((0, 1), repeat=3)):
        chances = (section.photo, newsroom.VIDEO[flags[0]], newsroom.FORUM[flags[0]]) if section.photo else (0, 0, 0)
        share = section.share
        for flag, chance in zip(flags, chances, strict=True):
            share *= chance if flag else 1 - chance
        if share:
            rows.append((*map(str, flags), section.name, share))
    pages = pd.DataFrame(rows, columns=["photo", "video", "forum", "section", "share"])
    return pages.assign(share=pages["share"] / pages["share"].sum())


def _audience(site: Site, rng: np.random.Generator) -> pd.DataFrame:
    """List the kinds of client, and then the heavy visitors, whose shares are Dirichlet."""
    light = pd.DataFrame(newsroom.CLIENTS).drop(columns="factor").assign(luck=1.0, heavy=False)
    if site.banners:  # Each visitor keeps a banner.
        light = light.merge(pd.DataFrame({BANNER: site.attributes[BANNER]}), how="cross")
    light["share"] /= light["share"].sum()
    if not site.heavy_visitors:
        return light
    heavy = light.iloc[rng.choice(len(light), site.heavy_visitors, p=light["share"])].assign(
        share=site.heavy_share * rng.dirichlet(np.full(site.heavy_visitors, 2.0)),
        luck=_factors(rng, 1.0, site.heavy_visitors),
        heavy=True,
    )
    return pd.concat([light.assign(share=light["share"] * (1 - site.heavy_share)), heavy], ignore_index=True)
