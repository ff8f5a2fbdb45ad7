"""What is said of counts besides their cells: the audit, the days that are missing, and how they were prepared."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..base.errors import NoTrials, listing
from ..base.text import plural
from ..counts import Counts
from ..events import DROPPED
from ..options import Roles
from .preparation import preparation_of

LEAST_SHARE_OF_DAYS = 2 / 3
"""Data with events on fewer of their days are not daily, so no day is missing from them."""


def require_rows(rows: int, audit: Mapping[str, Any], notes: Sequence[str] = ()) -> None:
    """Refuse an input that has no rows left, and say where they went. Of visits, the last two `notes` tell that."""
    if rows:
        return
    if audit.get("other_visits") or audit.get("no_visit"):
        raise NoTrials(" ".join(["No visit is left to count.", *notes[-2:]]))
    causes = [f"{audit[cause]:,} as {cause}" for cause in DROPPED if audit.get(cause)]
    if not causes:
        raise NoTrials("The input has no rows.")
    flags = [flag for cause, flag in {"bots": "--keep-bots", "assets": "--keep-assets"}.items() if audit.get(cause)]
    advice = f" See {' and '.join(flags)}." if flags else ""
    raise NoTrials(f"No row is left to count: cleaning dropped {', '.join(causes)}.{advice}")


def with_summary(counts: Counts, roles: Roles, audit: Mapping[str, Any], options: Mapping[str, Any]) -> Counts:
    """Give counts their audit and their preparation. `options` are those that read the rows and added to them."""
    # The days on which no visit got to a funnel's step are no gap in the data.
    if not options.get("goal_after") and (missing := _missing_days(counts)):
        audit = {**audit, "missing_days": missing}
        counts = counts.with_notes(f"There are no events on {plural(len(missing), 'day')}: {listing(missing, 4)}.")
    return replace(counts, audit=audit, preparation=preparation_of(counts, roles, options))


def _missing_days(counts: Counts) -> list[str]:
    if counts.days is None or len(days := counts.days.labels) < 2:
        return []
    span = (days[-1] - days[0]).astype(int)
    if (span - 1) * LEAST_SHARE_OF_DAYS >= len(days):
        return []
    return [str(day) for day in np.setdiff1d(np.arange(days[0], days[-1]), days)]
