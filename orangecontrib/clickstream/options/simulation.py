"""The options of the three simulations: the news site, the portal and the shop."""

from dataclasses import dataclass

from ..base.errors import ClickstreamError
from .declaration import OptionGroup, option

LAYOUTS = {"pageviews": "JSON page views", "impressions": "Banner impressions"}
COMPRESSIONS = {"gz": "gzip", "zst": "zstd", "none": None}
"""Each suffix of a log, with Arrow's name for its codec."""
_SEED = "The same seed gives the same data."


@dataclass(frozen=True)
class SiteSettings(OptionGroup):
    """The traffic and clicks of the simulated site."""

    views: int = option(
        200_000, "People make this many page views, not counting those that cleaning drops.", least=1, most=10**10
    )
    days: int = option(70, "The site runs for this many days from 13 June 2012.", least=1, most=1000)
    seed: int = option(0, _SEED, least=0)
    null: bool = option(False, "Leave out the site's own effects, so that only planted ones remain.")
    rate: float = option(0.005658, "This is the chance of a click before any effect.", least=0, most=1)
    swing: float = option(0.0, "Each day's rate strays by about this much for no reason: 0.2 is 20 %.", least=0, most=2)
    heavy_visitors: int = option(
        0, "This many visitors make a great many views, each at a rate of their own.", least=0, most=200
    )
    heavy_share: float = option(0.2, "The heavy visitors make this share of the views.", least=0, most=0.9)
    banners: int = option(
        0, "Deal the visitors at random to this many banners, called A, B and so on.", least=0, most=26
    )


@dataclass(frozen=True)
class SimulationSettings(SiteSettings):
    """The simulated site."""

    effects: tuple[str, ...] = option(
        (),
        "Plant an effect, such as conditions=rain:1.6, or device=tablet:0.5@40 to start on day 40.",
        "A=V,...:FACTOR[@DAY]",
        repeated=True,
        flags=("--effect",),
    )
    layout: str = option(
        "pageviews",
        "Write a JSON line for each page view, or ten CSV lines for its banners' impressions.",
        choices=LAYOUTS,
    )
    compression: str = option("gz", "The logs are compressed in this way.", choices=COMPRESSIONS)

    def check(self) -> None:
        if self.banners and self.layout == "impressions":
            raise ClickstreamError(
                "Impressions show ten banners on each page; to deal one to each visitor, use page views."
            )


@dataclass(frozen=True)
class Portal(OptionGroup):
    """The simulated portal."""

    visitors: int = option(
        4882, "The portal has this many visitors. Unless it is given, the command scales it with the visits.", least=1
    )
    visits: int = option(
        379_485, "The three weeks of training have this many visits. A fourth week follows.", least=1, flags=()
    )
    seed: int = option(0, _SEED, least=0)
    drift: float = option(0.0, "This share of the portal's visitors change their habits.", least=0, most=1)
    newcomers: float = option(0.0, "New visitors make this share of the portal's last week.", least=0, most=1)
    loyalty: float = option(
        0.5, "Visitors' tastes stray this far from their group's: 0.05 is hardly at all, and 2 is far.", least=1e-9
    )

    def check(self) -> None:
        if self.visitors > self.visits:
            raise ClickstreamError("A simulated portal needs a visit for each visitor.")


@dataclass(frozen=True)
class Shop(OptionGroup):
    """The simulated shop."""

    visits: int = option(20_000, "The shop has this many visits.", least=1, most=10**7, flags=())
    days: int = option(28, "The shop runs for this many days from 4 March 2024.", least=1, most=1000)
    seed: int = option(0, _SEED, least=0)
    null: bool = option(False, "Leave out the shop's own drop-outs, so that only planted ones remain.")
    drop_outs: tuple[str, ...] = option(
        (),
        "Plant a drop-out in the shop, such as payment:device=mobile,browser=Safari:0.5, or purchase::0@20 to start "
        "on day 20.",
        "STEP:A=V,...:FACTOR[@DAY]",
        repeated=True,
        flags=("--drop-out",),
    )
