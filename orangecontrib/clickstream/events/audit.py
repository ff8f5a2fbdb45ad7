"""The audit says what became of every line. Headers, comments and empty lines are not counted as lines."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..base.addresses import without_addresses
from ..base.progress import SILENT, Progress
from ..base.text import plural
from . import sql
from .columns import Column
from .query import Events

_WORDING = {
    "rejected": "Rejected",
    "totals": "Rows of totals",
    "bots": "Bots",
    "filtered": "Filtered out",
    "assets": "Images, scripts and styles",
    "goals": "Requests for the goal",
    "duplicates": "Duplicates",
    "folded": "Folded into page views",
    "no_visit": "In no visit",
    "later_events": "Later events of a visit",
    "other_visits": "Visits that do not count",
}
DROPPED = tuple(_WORDING)
"""These and `kept` add up to `lines`."""
_CLICKS = {"clicks": "Clicks read", "unmatched_clicks": "Unmatched clicks", "repeated_clicks": "Repeated clicks"}
_SHOWN_IF_ZERO = ("kept", "unmatched_clicks")
_DROPPED_AS = {
    "rejected": "as rejected",
    "totals": "as totals",
    "bots": "as bots",
    "filtered": "by the filter",
    "assets": "as images, scripts and styles",
    "goals": "as requests for the goal",
    "duplicates": "as duplicates",
    "folded": "by folding",
}
NAMED_FILES = 3
"""The audit, and so a report, names this many of the files."""
MOST_LISTED_AGENTS = 50
_NAMED_AGENTS = 3
_LONGEST_AGENT = 300
_PRODUCT = re.compile(r"(?i)([a-z][\w-]*(?:bot|spider|crawler|headless\w*)[\w-]*)|compatible; (?!MSIE)([^/;)]+)")


def ledger(audit: Mapping[str, Any]) -> list[tuple[str, int, float]]:
    """List the audit's figures in words, each with its share of the lines or of the clicks. Most zeros are left out."""
    entries = []
    for whole, wording in (("lines", {"lines": "Lines read", **_WORDING, "kept": "Kept"}), ("clicks", _CLICKS)):
        for key, words in wording.items():
            if key in audit and (audit[key] or key in _SHOWN_IF_ZERO):
                entries.append((words, audit[key], audit[key] / max(audit[whole], 1)))
    return entries


def bot_agents(lines: Mapping[str, int]) -> dict[str, Any]:
    """Give the audit's entry for the agents that went as bots: those with the most lines."""
    most = sorted(lines, key=lambda agent: (-lines[agent], agent))[:MOST_LISTED_AGENTS]
    listed = [
        {"agent": without_addresses(agent[: 2 * _LONGEST_AGENT])[:_LONGEST_AGENT], "lines": lines[agent]}
        for agent in most
    ]
    return {"bot_agents": listed} if listed else {}


def totals_note(rows: int) -> str:
    """Say that so many rows of totals were dropped, from a file or from a frame."""
    return f"Dropped {plural(rows, 'row')} of totals."


def account(events: Events) -> list[str]:
    """Say in one line what cleaning has dropped and what reading has assumed, unless there is nothing to say."""
    audit, said = events.audit, []
    causes = {cause: f"{audit[cause]:,} {words}" for cause, words in _DROPPED_AS.items() if audit.get(cause)}
    if names := _short_names(audit.get("bot_agents", ())):
        causes["bots"] += f" ({names})"
    if causes.keys() - {"rejected", "totals"} or (causes and events.access_log):  # Reading has told of those two.
        said.append(
            f"Kept {audit['kept']:,} of {plural(audit['lines'], 'line')}; dropped {', '.join(causes.values())}."
        )
    if events.access_log:
        assumed = [f"the format {' and '.join(audit['input']['formats'])}"]
        if events.fields.visitor:
            assumed.append(f"a visitor for each {' and '.join(events.fields.visitor)}")
        if events.fields.user_agent is None:
            assumed.append("no bots, for lack of user agents")
        said.append(f"Assumed {', '.join(assumed)}, and hours in {events.time_zone}.")
    return [" ".join(said)] if said else []


def _short_names(agents: Sequence[Mapping[str, Any]]) -> str:
    """Name the chief bots, each by the word of its agent that tells the most."""
    lines = Counter[str]()
    for each in agents:
        product = _PRODUCT.search(each["agent"])
        name = product[1] or product[2] if product else re.sub(r"(?<!Mozilla)/.*", "", each["agent"])
        lines[name[:30].strip()] += each["lines"]
    names = [name for name, _ in lines.most_common(_NAMED_AGENTS)]
    return ", ".join(names) + (" and others" if len(lines) > _NAMED_AGENTS else "")


def daily(events: Events, progress: Progress = SILENT) -> pd.DataFrame:
    """Count the `events`, and the `positives` if there is an outcome, of each local `day` since 1970 that has any."""
    if events.fields.time is None:
        return pd.DataFrame({"day": [], "events": []})
    figures = {"events": Column(sql.rows(), "integer")}
    if events.fields.outcome:
        figures["positives"] = Column(sql.total(events[events.fields.outcome]), "integer")
    day = Column(events.local_day(progress.part(0, 0)), "integer")
    return (
        events.aggregate({"day": day}, figures, progress).dropna().astype("int64").sort_values("day", ignore_index=True)
    )
