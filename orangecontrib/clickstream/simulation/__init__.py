"""A simulated news site with known effects, as counts or as raw logs; and a simulated portal's visits."""

from .effects import Effect
from .portal import Portal, simulate_visits
from .site import ATTRIBUTES, Site
from .traffic import simulate_counts, true_effects
from .writing import write_portal, write_site

__all__ = [
    "ATTRIBUTES",
    "Effect",
    "Portal",
    "Site",
    "simulate_counts",
    "simulate_visits",
    "true_effects",
    "write_portal",
    "write_site",
]
