"""What a model remembers of its training data beyond the rules, so that newer data can be held against them."""

from collections.abc import Mapping
from typing import NamedTuple


class Day(NamedTuple):
    """This is one training day, with the positives that the model expected of it."""

    date: str
    trials: float
    positives: float
    expected: float
    """For a ratio whose events are its denominator, the trials that the model expected."""


class CommonValue(NamedTuple):
    """This is a value that held a good share of the training data."""

    label: str
    trials: float
    positives: float
    swing: float
    """The variance of its log rate against the rest from day to day, beyond what counting explains."""


class RatioEvents(NamedTuple):
    """This says which of a ratio's two sums is counted as events, and what they are worth. One night cannot tell."""

    are_denominator: bool
    dispersion: float
    """So many of them vary as one independent event does."""


class History(NamedTuple):
    """A history is small whatever the data: some days, and a few values of each attribute."""

    days: tuple[Day, ...]
    """The latest ones."""
    missing: Mapping[str, float]
    """The share of the traffic that lacks each attribute. Those that whole days lacked are absent."""
    values: Mapping[str, tuple[CommonValue, ...]]
    """For the attributes that have labels and vary within days."""
    ratio: RatioEvents | None = None
