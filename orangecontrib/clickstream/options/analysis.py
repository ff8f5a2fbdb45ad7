"""The options of the inspector, of evaluation and of the monitor."""

from dataclasses import dataclass

from ..base.errors import ClickstreamError
from .declaration import OptionGroup, option
from .discovery import GREATEST_DEPTH, alpha_option, bins_option, clustered_option, seed_option

SCHEMES = {
    "folds": "Cross-validation",
    "trials": "Trials dealt at random",
    "visitors": "Folds by visitor",
    "future": "Train on the past, test on the future",
    "months": "Month by month",
    "test": "A separate test set",
}
PERIODS = {"day": 1, "week": 7, "month": 30}
"""Each period's usual length in days."""


@dataclass(frozen=True)
class InspectionSettings(OptionGroup):
    """The attribute inspector."""

    alpha: float = alpha_option()
    depth: int | None = option(
        None,
        "A context that is searched has at most this many conditions. The default is up to 3.",
        least=0,
        most=GREATEST_DEPTH,
    )
    bins: int | None = bins_option()
    clustered: bool = clustered_option()


@dataclass(frozen=True)
class EvaluationSettings(OptionGroup):
    """Evaluation."""

    scheme: str = option("folds", "This says which part of the data is held out to test the rules on.", choices=SCHEMES)
    folds: int = option(10, "The data are dealt into this many parts, and each is held out in turn.", least=2)
    repeats: int = option(3, "The data are dealt this many times over.", least=1)
    train_share: float = option(0.7, "With the scheme future, rules are learned from this share of the days.", "SHARE")
    seed: int = seed_option()

    def check(self) -> None:
        if not 0 < self.train_share < 1:
            raise ClickstreamError(f"train_share must be between 0 and 1, not {self.train_share!r}.")


@dataclass(frozen=True)
class CompareSettings(OptionGroup):
    """The comparison of periods."""

    before: str | None = option(
        None,
        "This is the earlier period, or an earlier input. The default is the same weekdays before the later period.",
        "FROM..TO",
    )
    after: str | None = option(
        None,
        "This is the later period (a range, a day or a month), or a later input. The default is the last full week.",
        "FROM..TO",
    )
    alpha: float = alpha_option()
    depth: int | None = option(
        None, "A cause has at most this many conditions. The default is up to 3.", least=1, most=GREATEST_DEPTH
    )


@dataclass(frozen=True)
class MonitorSettings(OptionGroup):
    """The monitor."""

    period: str = option("day", "The newer data are checked in periods of this length.", choices=PERIODS)
    alpha: float = alpha_option()
