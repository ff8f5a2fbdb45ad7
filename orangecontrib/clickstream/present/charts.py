"""What a picture shows, apart from how it is drawn. Every result's pictures are of these two kinds."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ..counts import Floats

MOST_BARS = 25


class Bar(NamedTuple):
    """A bar goes from `start` to `end`. Where the two are equal it is a dot."""

    label: str
    start: float
    end: float
    text: str
    """Its figure, which is written beside it."""
    side: str = "default"
    """`high`, `low` or `default`, which gives its colour."""
    interval: tuple[float, float] = (math.nan, math.nan)


class Bars(NamedTuple):
    """Bars lie one under another, each with its label on the left."""

    title: str
    bars: Sequence[Bar]
    is_share: bool
    """Whether the axis is in per cent."""
    caption: str = ""
    reference: tuple[float, str] | None = None
    """Where a dashed line stands, and its label."""


class Lines(NamedTuple):
    """Lines follow one or two figures through time."""

    title: str
    places: Floats
    """Where each point lies along the horizontal axis, in rising order. One period is 1 wide."""
    labels: Sequence[str]
    series: Mapping[str, Floats]
    """Each line's values, by its name. The first is drawn in colour."""
    is_share: bool
    caption: str = ""
    spans: Sequence[tuple[str, float, float]] = ()
    """Stretches to shade: a name, and the first and the last place."""


Chart: TypeAlias = Bars | Lines
