"""A placement of banners as tables and in words."""

from ..analysis.placement import Placement
from ..base.text import percent, significant
from .charts import MOST_BARS, Bar, Bars
from .origin import Origin
from .sections import Answer, Section
from .tables import Column, Listing, whole_text

_BANNER = Column("banner", "Banner", stretch=True)
_SEGMENT = Column("segment", "Segment", stretch=True)
_RATE = Column("rate", "Rate", percent)
_IMPRESSIONS = Column("impressions", "Impressions", whole_text)
_READING = (
    "A segment is the traffic that meets the same rules; default is what meets none. The plan shares each segment out "
    "among the banners for the most revenue, within their contracts.",
    "Its gain is over the best plan that ignores the segments, and is measured on data that it was not made from.",
)


def placement_answer(placement: Placement, origin: Origin) -> Answer:
    """Lay out the whole answer: what placing by context gains, the plan, and what each banner earns."""
    segments, banners = placement.segments.head(MOST_BARS), placement.banners.head(MOST_BARS)
    rates = [Bar(row.segment, 0, row.rate, percent(row.rate), "low") for row in segments.itertuples()]
    earnings = [Bar(row.banner, 0, row.revenue, significant(row.revenue, 4), "low") for row in banners.itertuples()]
    doubt = [] if placement.gain_interval[0] > 0 else ["The data show no clear gain from placing by context."]
    sections = [
        Section("The plan", (), allocation_listing(placement), [Bars("The click rate of each segment", rates, True)]),
        Section("By banner", (), banner_listing(placement), [Bars("Expected revenue", earnings, False)]),
    ]
    return Answer(
        "Which banner to show where",
        [*doubt, placement.conclusion()],
        sections,
        origin,
        placement.notes,
        reading=_READING,
    )


def headline(placement: Placement) -> str:
    """Give the gain in a few words, if its whole interval lies above zero."""
    if placement.gain_interval[0] > 0 and placement.blind_revenue > 0:
        return f"+{percent(placement.gain / placement.blind_revenue, 2)} revenue"
    return "No clear gain"


def banner_listing(placement: Placement) -> Listing:
    """List what each banner gets and earns."""
    tip = "Expected from the rates by which the plan was made"
    clicks = Column("clicks", "Expected clicks", whole_text, tip)
    revenue = Column("revenue", "Expected revenue", lambda revenue: significant(revenue, 4), tip)
    return Listing(placement.banners, [_BANNER, _IMPRESSIONS, clicks, revenue])


def allocation_listing(placement: Placement) -> Listing:
    """List each segment once for each banner that gets some of it."""
    return Listing(placement.to_frame(), [_RATE, _IMPRESSIONS, Column("share", "Share", percent), _BANNER, _SEGMENT])


def share_listing(placement: Placement) -> Listing:
    """List the segments, with a column for each banner's share. The keys are numbers, since a name could be `rate`."""
    banners = [Column(at, name, _share_text) for at, name in enumerate(placement.shares)]
    frame = placement.segments.join(placement.shares.set_axis(range(len(banners)), axis=1).reset_index(drop=True))
    return Listing(frame, [_SEGMENT, _RATE, Column("views", "Page views", whole_text), *banners])


def _share_text(share: float) -> str:
    return percent(share) if share else ""
