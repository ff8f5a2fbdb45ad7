"""From raw input to counts in one call, and the same preparation again on newer input."""

from typing import TYPE_CHECKING

from ..base.lazy import on_first_use
from .recipe import OPTIONS, Recipe, count

if TYPE_CHECKING:
    from .counting import count_events, default_attributes
    from .replay import count_like, stream_rows

__all__ = ["OPTIONS", "Recipe", "count", "count_events", "count_like", "default_attributes", "stream_rows"]
__getattr__ = on_first_use(
    __name__,
    {"count_events": "counting", "default_attributes": "counting", "count_like": "replay", "stream_rows": "replay"},
)
