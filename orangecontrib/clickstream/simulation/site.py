"""The settings of a simulated site."""

from dataclasses import dataclass

from ..base.errors import ClickstreamError, require_choice
from . import newsroom
from .effects import Effect

_FLAG = ("0", "1")
ATTRIBUTES: dict[str, tuple[str, ...]] = {
    "photo": _FLAG,
    "video": _FLAG,
    "forum": _FLAG,
    "section": tuple(section.name for section in newsroom.SECTIONS),
    "device": tuple(dict.fromkeys(client.device for client in newsroom.CLIENTS)),
    "os": tuple(dict.fromkeys(client.os for client in newsroom.CLIENTS)),
    "browser": tuple(dict.fromkeys(client.browser for client in newsroom.CLIENTS)),
    "day_type": tuple(newsroom.DAY_TYPES),
    "daypart": tuple(newsroom.DAYPARTS),
    "temperature": newsroom.TEMPERATURES,
    "conditions": tuple(newsroom.SKIES),
}
"""The site's attributes and their values, spelt as the context of its raw logs spells them."""

_LIMITS = {
    "views": (1, 10**10),
    "days": (1, 1000),
    "seed": (0, 2**63),
    "rate": (0, 1),
    "swing": (0, 2),
    "heavy_visitors": (0, 200),
    "heavy_share": (0, 0.9),
}


@dataclass(frozen=True)
class Site:
    """The same settings give the same page views and clicks, as counts and as raw logs."""

    views: int = 7_020_767
    days: int = 70
    seed: int = 0
    null: bool = False
    """Leave out the site's own effects, so that only planted ones remain."""
    effects: tuple[Effect, ...] = ()
    """Planted effects."""
    rate: float = 0.005658
    """The chance of a click before any effect."""
    swing: float = 0.0
    """The standard deviation of a factor of mean 1 that each day puts on all its clicks."""
    heavy_visitors: int = 0
    """Visitors who make `heavy_share` of the page views between them, each with an urge to click of their own."""
    heavy_share: float = 0.2

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            if not least <= getattr(self, name) <= most:
                what = name.replace("_", " ")
                raise ClickstreamError(f"The {what} must be from {least:,} to {most:,}, not {getattr(self, name):,}.")
        for effect in self.effects:
            for attribute, value in effect.when:
                require_choice("simulated attribute", attribute, ATTRIBUTES)
                require_choice(attribute, value, ATTRIBUTES[attribute])
            if not 0 <= effect.from_day < self.days:
                raise ClickstreamError(f"An effect starts on day {effect.from_day}; days are 0 to {self.days - 1}.")

    @property
    def all_effects(self) -> tuple[Effect, ...]:
        return self.effects if self.null else (*self.effects, *newsroom.INTERACTIONS, *newsroom.MAIN_EFFECTS)
