"""The signal types of this add-on. Import them from here, so that Orange can summarise them in the status bar."""

from html import escape

from orangewidget.utils.signals import PartialSummary, summarize

from ...base.text import plural
from ...events import Events

__all__ = ["Events"]


@summarize.register(Events)
def _summarize_events(events: Events) -> PartialSummary:
    kept = events.audit.get("kept")
    size = "Events" if kept is None else plural(kept, "event")
    columns = escape(", ".join(events.names))
    return PartialSummary("events" if kept is None else int(kept), f"{size}, left in the query engine<br>{columns}")
