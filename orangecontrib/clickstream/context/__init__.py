"""Client, page, calendar, weather and look-up attributes, added to events."""

from .derivations import derivations
from .joiner import add_context, available_context
from .rates import value_rates
from .settings import BUILT_IN, DEFAULT_CONTEXT, ContextSettings

__all__ = [
    "BUILT_IN",
    "DEFAULT_CONTEXT",
    "ContextSettings",
    "add_context",
    "available_context",
    "derivations",
    "value_rates",
]
