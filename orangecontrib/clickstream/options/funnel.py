"""The options of a funnel."""

from dataclasses import dataclass

from ..base.errors import ClickstreamError
from .declaration import OptionGroup, option

MOST_STEPS = 20
"""Each step is another level of one query, and engines limit how deep that may be."""


@dataclass(frozen=True)
class FunnelSettings(OptionGroup):
    """Funnels."""

    steps: tuple[str, ...] = option(
        (), "These are the steps in order, each an event's name or a pattern for a path.", "STEPS"
    )
    side_by_side: tuple[str, ...] = option(
        (),
        "Compare two periods (2024-03-01..2024-03-31) or segments (device=mobile). One alone is set against the rest.",
        "PERIOD|CONDITION",
        repeated=True,
    )
    no_rules: bool = option(False, "Only count the visits at each step, and look for no subgroups.")

    def check(self) -> None:
        if len(self.steps) > MOST_STEPS:
            raise ClickstreamError(f"A funnel has at most {MOST_STEPS} steps, not {len(self.steps)}.")
        if not all(map(str.strip, self.steps)):
            raise ClickstreamError("A step cannot be empty: give an event's name, or a pattern for a path.")
        if len(self.side_by_side) > 2 or len(set(self.side_by_side)) < len(self.side_by_side):
            raise ClickstreamError("Two different periods or segments can stand side by side, and no more.")
