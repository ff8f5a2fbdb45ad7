"""Days and periods as people write them."""

from datetime import date
from typing import Any

from ..context.calendar import MONTHS, WEEKDAYS


def day_text(day: Any, weekday: bool = False) -> str:
    """Write `4 March`, or `Monday 4 March`."""
    when = date.fromisoformat(str(day))
    return f"{WEEKDAYS[when.weekday()] + ' ' if weekday else ''}{when.day} {MONTHS[when.month - 1]}"


def period_text(period: tuple[Any, Any]) -> str:
    """Write `4–10 March 2024`, saying once what both ends share."""
    first, last = (date.fromisoformat(str(day)) for day in period)
    end = f"{day_text(last)} {last.year}"
    if first == last:
        return end
    if first.year != last.year:
        return f"{day_text(first)} {first.year} – {end}"
    return f"{first.day}–{end}" if first.month == last.month else f"{day_text(first)} – {end}"
