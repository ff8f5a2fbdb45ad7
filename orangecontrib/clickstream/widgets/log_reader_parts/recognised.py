"""Log Reader says what it took its input for, and what to do next."""

from ...base.text import plural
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
    table = "a table of events" if event_column(rows) else f"a report or table with {plural(len(rows.names), 'column')}"
    formats = format_title(events)
    return f"This is {'an access log' if events.access_log else table}{f' ({formats})' if formats else ''}."


def next_step(events: Events) -> str:
    """Say what to do with these events."""
    if events.fields.outcome:
        return "Next, link this widget to Subgroup Discovery for the rules, or to Compare Periods."
    if events.access_log or event_column(events):
        return "Pick the goal that visits should reach. A link to Funnel or to Visits needs no goal."
    return "Next, link this widget to Roles and Weights to choose the outcome, or to Experiment for an A/B test."
