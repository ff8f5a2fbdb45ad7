"""The records of one day's raw logs, with all the dirt that cleaning has to remove."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import newsroom
from .traffic import Traffic

BANNERS = 40
BANNERS_PER_PAGE = 10
CLICK_WINDOW = 2 * 3600
CRAWLER_NETWORK = "192.0.2.0/24"
# The first two say what they are. The last poses as a browser, and only its address gives it away.
CRAWLER_AGENTS = (
    "Mozilla/5.0 (compatible; ExampleBot/2.1; +https://crawler.example/bot.html)",
    newsroom.CLIENTS[11].agent + " (compatible; TabletSpider/1.0)",
    newsroom.CLIENTS[0].agent,
)
REFERRERS = {"": 0.35, f"{newsroom.HOST}/": 0.5, "https://www.google.com/": 0.11, "https://t.co/": 0.04}
_CRAWLER_SHARE = 0.03
_DUPLICATE_SHARE = 0.25
_ARTICLES = 5000
_FIRST_CRAWLER = 2**30


@dataclass(frozen=True)
class Day:
    views: pd.DataFrame
    """Each logged page view. `time` is in milliseconds, and `crawler` indexes `CRAWLER_AGENTS`, or is -1."""
    clicks: pd.DataFrame
    """Each logged click: its page view's row, with its own `time` and the `zone` of the banner."""


def page_table(traffic: Traffic) -> pd.DataFrame:
    """Every page: its `kind` among the world's pages, `page_code`, `url` and flags. Only articles are many."""
    kinds = traffic.world.pages
    has_articles = kinds["section"].isin([section.name for section in newsroom.SECTIONS if section.photo])
    sizes = np.where(has_articles, np.ceil(kinds["share"] * _ARTICLES), 1).astype(int)
    pages = kinds.drop(columns="share").assign(kind=kinds.index).iloc[np.repeat(kinds.index, sizes)]
    codes = 1000 + np.random.default_rng([traffic.site.seed, 3]).permutation(len(pages))
    folders = ["" if section == newsroom.HOME else section + "/" for section in pages["section"]]
    urls = [f"{newsroom.HOST}/{folder}?page={code}" for folder, code in zip(folders, codes, strict=True)]
    return pages.assign(page_code=codes, url=urls).reset_index(drop=True)


def agent_table(traffic: Traffic) -> list[str]:
    return [*traffic.world.audience["agent"], *CRAWLER_AGENTS]


def draw_day(traffic: Traffic, pages: pd.DataFrame, day: int, addresses: bool) -> Day:
    """Without `addresses` in the log, no crawler that hides its name is sent, as none could be found."""
    rng = np.random.default_rng([traffic.site.seed, 4, day])
    entry, visitor, clicked = traffic.page_views(day)
    people = pd.DataFrame(
        {
            "time": _times(traffic, traffic.moment[entry], visitor, rng),
            "visitor": visitor,
            "agent": traffic.audience[entry],
            "page": _one_of_each(pages["kind"].to_numpy(), traffic.page[entry], rng),
            "clicked": clicked,
            "crawler": -1,
        }
    )
    crawls = people.iloc[rng.integers(len(people) or 1, size=rng.binomial(len(people), _CRAWLER_SHARE))]
    crawler = rng.integers(len(CRAWLER_AGENTS) - (not addresses), size=len(crawls))
    crawls = crawls.assign(
        visitor=_FIRST_CRAWLER + np.arange(len(crawls)),
        agent=len(traffic.world.audience) + crawler,
        clicked=rng.random(len(crawls)) < 2 * traffic.site.rate,
        crawler=crawler,
    )
    views = pd.concat([people, crawls], ignore_index=True).assign(duplicate=False)
    views["key"] = _keys(views["visitor"], day)
    views["referrer"] = rng.choice(len(REFERRERS), len(views), p=list(REFERRERS.values()))
    views["banner"] = rng.integers(BANNERS, size=len(views))

    again = views.iloc[
        rng.integers(len(views) or 1, size=round(len(views) * _DUPLICATE_SHARE / (1 - _DUPLICATE_SHARE)))
    ]
    again = again.assign(time=again["time"] + rng.integers(2000, 300_000, len(again)), duplicate=True)
    clicks = views[views["clicked"]]
    clicks = pd.concat([clicks, clicks[rng.random(len(clicks)) < 0.05]])  # Some people click twice.
    clicks = clicks.assign(
        time=clicks["time"] + rng.integers(2000, 600_000, len(clicks)),
        zone=rng.integers(BANNERS_PER_PAGE, size=len(clicks)),
    )
    # A click on a page that was left open too long counts for nothing.
    late = views[rng.random(len(views)) < 0.02 * traffic.site.rate]
    late = late.assign(time=late["time"] + 1000 * (CLICK_WINDOW + 900), zone=0)
    return Day(
        *(
            pd.concat(parts).sort_values("time", kind="stable", ignore_index=True)
            for parts in ([views, again], [clicks, late])
        )
    )


def _one_of_each(groups: NDArray[np.int64], wanted: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.int64]:
    """For each wanted group, the position of one of its members."""
    sizes = np.bincount(groups)
    return np.argsort(groups, kind="stable")[(sizes.cumsum() - sizes)[wanted] + rng.integers(sizes[wanted])]


def _times(
    traffic: Traffic, moment: NDArray[np.int64], visitor: NDArray[np.int64], rng: np.random.Generator
) -> NDArray[np.int64]:
    hours = traffic.world.hours
    starts = 1000 * hours["start"].to_numpy()[_one_of_each(hours["moment"].to_numpy(), moment, rng)]
    times = starts + rng.integers(3_600_000, size=len(moment))
    # Impressions are folded by visitor and time, so no visitor opens two pages in one millisecond.
    for _ in range(100):
        clash = pd.DataFrame({"visitor": visitor, "time": times}).duplicated().to_numpy()
        if not clash.any():
            break
        times[clash] = starts[clash] + rng.integers(3_600_000, size=clash.sum())
    return times


def _keys(visitor: pd.Series, day: int) -> NDArray[np.int64]:
    """Click keys that look random. No visitor has a key twice, but two days later another visitor often has it."""
    nth = visitor.groupby(visitor).cumcount().to_numpy()
    serial = ((visitor.to_numpy() + day) << 25 | nth << 1 | day % 2).astype(np.uint64)
    # Multiplying by an odd number shuffles the keys and merges none.
    return (serial * np.uint64(0x9E3779B97F4A7C15) % np.uint64(2**56)).astype(np.int64)
