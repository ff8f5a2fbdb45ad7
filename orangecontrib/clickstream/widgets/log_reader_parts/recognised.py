"""Log Reader says what it took its input for, and what to do next."""

import pandas as pd

from ...base.text import percent, plural
from ...events import Events
from ...events.event_tables import event_column

_FORMATS = {
    "alb": "AWS Application Load Balancer",
    "cloudfront": "Amazon CloudFront",
    "combined": "Apache combined",
    "common": "Apache common",
    "elb": "AWS Classic Load Balancer",
    "envoy": "Envoy",
    "forwarded-combined": "Apache combined, behind a proxy",
    "forwarded-common": "Apache common, behind a proxy",
    "haproxy": "HAProxy",
    "istio": "Istio",
    "parquet": "Parquet",
    "s3": "Amazon S3",
    "spaces": "Separated by spaces",
    "vhost-combined": "Apache combined, with hosts",
    "vhost-common": "Apache common, with hosts",
    "w3c": "W3C (IIS)",
    "xlsx": "Excel",
} | {name: name.upper() for name in ("csv", "json", "tsv")}


def format_title(events: Events) -> str:
    """Name the input's formats as people know them."""
    return ", ".join(_FORMATS.get(name, name) for name in events.audit.get("input", {}).get("formats", ()))


def recognised(events: Events) -> str:
    """Say in a sentence what kind of input these events came from."""
    rows = events.in_full or events
    table = f"a report or table with {plural(len(rows.names), 'column')}"
    if event_column(rows) or rows.fields.user_agent:
        table = "a table of events"
    formats = format_title(events)
    return f"This is {'an access log' if events.access_log else table}{f' ({formats})' if formats else ''}."


def row_noun(events: Events) -> str:
    """Say what one of these events is."""
    return (
        "visit" if events.in_full else "page view" if events.access_log else "event" if event_column(events) else "row"
    )


def next_step(events: Events, days: pd.DataFrame | None) -> str:
    """Say how often the outcome occurs, if there is one, and what to do with these events."""
    if events.fields.outcome:
        advice = "Subgroup Discovery finds where that rate is unusual, and Compare Periods why it changed."
        if days is None or "positives" not in days or days.empty:
            return advice
        rows, positives = days["events"].sum(), days["positives"].sum()
        verb = "reach the goal" if events.preparation.get("goal") else "were clicked"
        counted = f"{positives:,} of {plural(rows, row_noun(events))} {verb} ({percent(positives / rows)})."
        if (others := events.audit.get("other_visits")) and not events.preparation.get("goal_after"):
            counted += f" That leaves out {plural(others, 'visit')} that began at the goal."
        return f"{counted}\n\n{advice}"
    if events.access_log or event_column(events):
        return "Pick the goal that visits should reach, or paste its address. Funnel and Visits need no goal."
    return "Next, choose the outcome in Roles and Weights or, for an A/B test, open Experiment."
