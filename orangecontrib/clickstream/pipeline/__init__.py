"""From raw input to counts in one call, and the same preparation again on newer input."""

from .counting import count_events, default_attributes
from .recipe import OPTIONS, Recipe, count
from .replay import count_like, stream_rows

__all__ = ["OPTIONS", "Recipe", "count", "count_events", "count_like", "default_attributes", "stream_rows"]
