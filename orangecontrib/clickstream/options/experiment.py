"""The options of an experiment."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..base.errors import ClickstreamError
from .declaration import OptionGroup, option
from .discovery import GREATEST_DEPTH, alpha_option, seed_option


@dataclass(frozen=True)
class ExperimentSettings(OptionGroup):
    """Experiments."""

    treatment: str | None = option(None, "This column says which variant was shown.", "COL")
    control: str | None = option(
        None,
        "The other variants are compared with this one. The default is one named as a control, or else the first.",
        "VARIANT",
    )
    split: Mapping[str, Any] = option(
        {},
        "The variants were meant to get these shares, such as A=90,B=10. The default is an even split.",
        "VARIANT=N,...",
    )
    value: float | None = option(
        None,
        "One click or sale is worth this much; give a negative number if fewer are better. The default is 1, but "
        "advice on a ratio needs it given.",
    )
    cost: Mapping[str, Any] = option({}, "Showing a variant once costs this much, as in B=0.15.", "VARIANT=N,...")
    propensity: str | None = option(
        None, "This column holds each row's chance of getting the variant that it got.", "COL"
    )
    adjust: tuple[str, ...] = option(
        (), "If something other than chance decided who got which variant, name its columns.", "COLS"
    )
    lift: float = option(
        0.05, "A difference is worth finding if it is at least this share of the control's rate.", "SHARE", least=1e-6
    )
    alpha: float = alpha_option()
    depth: int | None = option(
        None, "A subgroup has at most this many conditions. The default is up to 3.", least=1, most=GREATEST_DEPTH
    )
    seed: int = seed_option()

    def __post_init__(self) -> None:
        for name in ("split", "cost"):
            object.__setattr__(self, name, _numbers_by_arm(name, getattr(self, name)))
        super().__post_init__()

    def check(self) -> None:
        if self.propensity is not None and self.adjust:
            raise ClickstreamError("Give either the propensities or the columns to adjust for, not both.")
        if self.treatment is not None and self.treatment in (self.propensity, *self.adjust):
            raise ClickstreamError(
                f"Column {self.treatment!r} gives the variant, so it cannot also say what decided it."
            )
        if self.value == 0:
            raise ClickstreamError("The value of a positive cannot be 0, or no variant could be better than another.")
        if any(share <= 0 for share in self.split.values()):
            raise ClickstreamError("Each variant's share of the split must be more than 0.")

    @property
    def named_columns(self) -> list[str]:
        """List the columns that the counts must have as attributes."""
        return [name for name in (self.treatment, self.propensity, *self.adjust) if name is not None]


def _numbers_by_arm(name: str, given: Any) -> dict[str, float]:
    """Read a number for each arm from a mapping, or from a text such as `A=90,B=10`."""
    try:
        pairs = [part.rsplit("=", 1) for part in given.split(",") if part.strip()] if isinstance(given, str) else given
        numbers = {str(arm).strip(): float(number) for arm, number in dict(pairs or {}).items()}
        if all(map(math.isfinite, numbers.values())):
            return numbers
    except (TypeError, ValueError):
        pass
    raise ClickstreamError(f"The option {name!r} must give numbers by variant, as in A=1,B=2.5, not {given!r:.60}.")
