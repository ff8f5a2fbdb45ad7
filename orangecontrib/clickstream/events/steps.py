"""A step is a path or an event that a visit may reach: a goal, a funnel's step, or what `saw` looks for."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from urllib.parse import urlsplit

import pandas as pd

from ..base.addresses import without_addresses
from ..base.errors import ClickstreamError, listing
from ..base.progress import SILENT, Progress
from . import sql
from .columns import Column
from .patterns import checked_regex
from .query import Events
from .sql import Sql

PATTERN_STARTS = ("/", "^", "(?i)")
"""A step that begins so is a pattern, even where there is an event column."""
SAW = "saw "
"""The attribute that tells whether a visit saw a step is named by this and the step."""
MOST_COMPARED = 5000
"""The nearest paths are looked for among so many of the commonest."""
MOST_SUGGESTED = 5
MOST_OFFERED = 300
WAYS_TO_MATCH = ("is", "starts with", "contains", "matches")


def is_step(events: Events, step: str) -> Sql:
    """Make the condition that an event is this step."""
    if _names_an_event(events, step):
        return _subject(events, step).eq(step)
    return sql.matches(_subject(events, step), checked_regex(step))


def written_step(how: str, text: str) -> str:
    """Write the step for an event's name, a path or a whole URL, and one of the WAYS_TO_MATCH."""
    if how == "matches":
        return text if text.startswith(PATTERN_STARTS) else f"^.*(?:{text})"
    if "://" in text or re.match(r"www\.[^/]+/", text):
        text = urlsplit(text if "://" in text else f"//{text}").path or "/"
    if how == "is" and not text.startswith(PATTERN_STARTS):
        return text
    literal = re.sub(r"[][\\.*+?^$(){}|]", r"\\\g<0>", text)
    return {"is": f"^{literal}$", "starts with": f"^{literal}", "contains": f"^.*{literal}"}[how]


def common_steps(events: Events, progress: Progress = SILENT) -> list[str]:
    """List the commonest events, and then the commonest paths."""
    kinds = [paths for paths, column in ((False, events.fields.event), (True, events.fields.url)) if column]
    return [step for paths in kinds for step in _occurring(events, paths, MOST_OFFERED, progress.part(0, 0)).index]


def require_matches(events: Events, steps: Sequence[str], progress: Progress = SILENT) -> None:
    """Refuse a step that no event is, and name the nearest that occur."""
    flags = events.aggregate({step: Column(sql.flag(is_step(events, step)), "integer") for step in steps}, {}, progress)
    for step, is_matched in flags.max().items():
        if pd.notna(is_matched) and not is_matched:  # Without any rows, it is not the step that is at fault.
            raise ClickstreamError(_no_match(events, str(step), progress.part(1, 1)))


def _names_an_event(events: Events, step: str) -> bool:
    return events.fields.event is not None and not step.startswith(PATTERN_STARTS)


def _subject(events: Events, step: str) -> Sql:
    """Give what a step is compared with. Where there are no paths, a pattern is tried on the events' names."""
    url, event = events.fields.url, events.fields.event
    if url is not None and not _names_an_event(events, step):
        return sql.path(events[url])
    if event is None:
        raise ClickstreamError(
            f"{step!r} is matched against the requested path or the event's name, and no column is called url or "
            f"event; name the one that holds either, of {listing(events.names)}."
        )
    return events.text(event)


def _occurring(events: Events, paths: bool, most: int, progress: Progress = SILENT) -> pd.Series:
    """Count the rows of the commonest `paths`, or else events, commonest first."""
    by = {"step": Column(_subject(events, "/" if paths else ""), "text")}
    tally = events.aggregate(by, {"rows": Column(sql.rows(), "integer")}, progress).dropna().astype({"step": str})
    tally = tally.sort_values(["rows", "step"], ascending=[False, True]).head(most)
    return tally.set_index("step")["rows"]


def _no_match(events: Events, step: str, progress: Progress) -> str:
    is_address = "://" in step
    on_paths = events.fields.url is not None and (is_address or not _names_an_event(events, step))
    found = [without_addresses(each) for each in _occurring(events, on_paths, MOST_COMPARED, progress).index]
    plain = re.sub(r"^\w+://[^/]*|\(\?i\)|[$^\\]", "", step).lower()
    by_lower_case = {each.lower(): each for each in reversed(found)}
    nearest = [by_lower_case[each] for each in get_close_matches(plain, by_lower_case, MOST_SUGGESTED)]
    kind = "path" if on_paths else "event"
    advice = " A path is given without its host." if is_address else ""
    others = f"nearest {kind}s are {listing(nearest)}" if nearest else f"commonest are {listing(found)}"
    return f"No {kind} matches {without_addresses(step)!r}; the {others}.{advice}"
