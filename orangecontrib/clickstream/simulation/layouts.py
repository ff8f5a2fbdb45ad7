"""The two layouts of the thesis's logs: one line for each banner shown, or one JSON object for each page view."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .lines import joined, private_addresses
from .records import BANNERS, BANNERS_PER_PAGE, CRAWLER_AGENTS, CRAWLER_NETWORK, REFERRERS

_ZONE_BITS = 4
_EMPTY_SLOT_EVERY = 20


@dataclass(frozen=True)
class Texts:
    """These are the texts that the numbers in a day's records stand for."""

    urls: Sequence[str]
    agents: Sequence[str]
    banners: Sequence[str] = ()
    """For each agent, the banner that its visitors were dealt, if there is an experiment."""


@dataclass(frozen=True)
class Layout:
    """A layout spells records as lines of a log and of a click log."""

    suffix: str
    header: str
    click_header: str
    lines: Callable[[pd.DataFrame, Texts], pa.Array]
    click_lines: Callable[[pd.DataFrame], pa.Array]
    cleaning: Mapping[str, Any]
    """The recipe's settings that undo this layout's dirt."""

    @property
    def has_addresses(self) -> bool:
        return "bot_addresses" in self.cleaning


def _page_view_lines(views: pd.DataFrame, texts: Texts) -> pa.Array:
    return joined(
        *('{"time":', views["time"], ',"cookie":"v', views["visitor"], '","cb":"', views["key"]),
        *('","url":', _spelt(texts.urls, views["page"], json.dumps)),
        *(',"referrer":', _spelt(list(REFERRERS), views["referrer"], json.dumps)),
        *((',"banner":', _spelt(texts.banners, views["agent"], json.dumps)) if texts.banners else ()),
        *(',"user_agent":', _spelt(texts.agents, views["agent"], json.dumps), "}\n"),
    )


def _page_view_clicks(clicks: pd.DataFrame) -> pa.Array:
    return joined(clicks["time"], ",", clicks["key"], "\n")


def _impression_lines(views: pd.DataFrame, texts: Texts) -> pa.Array:
    shared = joined(
        *(views["time"], ",v", views["visitor"], ",", _addresses(views), ",", _spelt(texts.urls, views["page"], str)),
        *(",", _spelt(list(REFERRERS), views["referrer"], str)),
        *(",", _spelt(texts.agents, views["agent"], '"{}"'.format), ","),
    )
    # Some pages have one more slot, which is logged with banner 0 because nothing was shown in it.
    has_empty_slot = views["key"].to_numpy() // 2 % _EMPTY_SLOT_EVERY == 0
    slots = np.where(has_empty_slot, BANNERS_PER_PAGE + 1, BANNERS_PER_PAGE)
    view = np.repeat(np.arange(len(views)), slots)
    zone = np.arange(len(view)) - (slots.cumsum() - slots)[view]
    return joined(shared.take(view), _banner_fields(views[["banner", "key"]].iloc[view], zone))


def _impression_clicks(clicks: pd.DataFrame) -> pa.Array:
    return joined(clicks["time"], ",", _addresses(clicks), ",", _banner_fields(clicks, clicks["zone"].to_numpy()))


def _banner_fields(views: pd.DataFrame, zone: np.ndarray) -> pa.Array:
    banner = np.where(zone < BANNERS_PER_PAGE, 1 + (views["banner"].to_numpy() + zone) % BANNERS, 0)
    return joined(banner, ",", zone + 1, ",", views["key"].to_numpy() << _ZONE_BITS | zone, "\n")


def _addresses(views: pd.DataFrame) -> pa.Array:
    """Give each visitor a private address, and the crawler that hides its name one in the listed network."""
    visitor = views["visitor"].to_numpy()
    listed = joined(CRAWLER_NETWORK.removesuffix("0/24"), visitor & 255)
    return pc.if_else(views["crawler"].to_numpy() == len(CRAWLER_AGENTS) - 1, listed, private_addresses(visitor))


def _spelt(texts: Sequence[str], rows: pd.Series, quoted: Callable[[str], str]) -> pa.Array:
    """Look up each row's text, quoted as the layout needs."""
    return pa.array(map(quoted, texts), pa.string()).take(rows.to_numpy())


LAYOUTS = {
    "pageviews": Layout(
        "jsonl", "", "time,cb\n", _page_view_lines, _page_view_clicks, {"unique": ["cb", "cookie"], "key": ["cb"]}
    ),
    "impressions": Layout(
        "csv",
        "time,cookie,ip,url,referrer,user_agent,banner_id,zone_id,cb\n",
        "time,ip,banner_id,zone_id,cb\n",
        _impression_lines,
        _impression_clicks,
        {
            "bot_addresses": "crawlers.txt",
            "where": "banner_id <> 0",
            "unique": ["cb", "ip"],
            "key": ["cb", "ip"],
            "fold": ["cookie", "time"],
        },
    ),
}
