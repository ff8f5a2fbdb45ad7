"""Coded, weighted rows: what is left of the raw data once identical rows are merged."""

from ._cells import are_whole, occurrences
from .binning import MOST_EXACT_VALUES, fine_edges
from .frames import count_frame
from .merging import merged, taken
from .outcome import positive_value
from .roles import Roles
from .screening import looks_like_id, named_like_code
from .table import MISSING, VISITOR_BUCKETS, Attribute, Codes, Counts, Floats, Strata, Target, sums_by

__all__ = [
    "MISSING",
    "MOST_EXACT_VALUES",
    "VISITOR_BUCKETS",
    "Attribute",
    "Codes",
    "Counts",
    "Floats",
    "Roles",
    "Strata",
    "Target",
    "are_whole",
    "count_frame",
    "fine_edges",
    "looks_like_id",
    "merged",
    "named_like_code",
    "occurrences",
    "positive_value",
    "sums_by",
    "taken",
]
