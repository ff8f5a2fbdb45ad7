"""Log Reader says what it took its input for, and what to do next."""

import pandas as pd

from ...base.text import percent, plural
from ...events import Events
from ...events.event_tables import event_column
from ...present.landings import landing_sentence
from ...present.rules import BY_VIEW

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


def outcome_sentence(events: Events, days: pd.DataFrame | None) -> str:
    """Say how often the outcome occurs, or else what to do to get one."""
    if not events.fields.outcome:
        if events.access_log or event_column(events):
            return "Pick the goal that visits should reach, or paste its address. Funnel and Visits need no goal."
        return "Next, choose the outcome in Roles and Weights or, for an A/B test, open Experiment."
    if days is None or "positives" not in days or days.empty:
        return ""
    rows, positives = days["events"].sum(), days["positives"].sum()
    is_by_view = events.preparation.get("goal") and events.preparation.get("per") == "view"
    verb = "lead to the goal" if is_by_view else "reach the goal" if events.preparation.get("goal") else "were clicked"
    text = f"{positives:,} of {plural(rows, row_noun(events))} {verb} ({percent(positives / rows)})."
    if (began := events.audit.get("began_at_goal")) and not landing_warning(events, days):
        return f"{text} That leaves out {plural(began, 'visit')} that began at the goal."
    return f"{text} {BY_VIEW}" if is_by_view else text


def landing_warning(events: Events, days: pd.DataFrame | None) -> str:
    """Say that many of the visits that saw the goal are left out, if that is so."""
    if days is None or "positives" not in days:
        return ""
    return landing_sentence(events.audit.get("began_at_goal", 0), days["positives"].sum())


def next_widgets(events: Events) -> dict[str, str]:
    """Name the widgets that could come next, each with what it is for."""
    if events.fields.outcome:
        return {
            "Subgroup Discovery": "Where is the rate unusual?",
            "Attribute Inspector": "By hour, device and more",
            "Compare Periods": "Why did it change?",
        }
    if events.access_log or event_column(events):
        return {"Funnel": "Where do visits drop out?"}
    return {"Roles and Weights": "Choose the outcome", "Experiment": "Read an A/B test"}
