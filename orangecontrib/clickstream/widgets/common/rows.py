"""Events stay in their engine. Orange's own widgets need them as a table, which is made only when one asks."""

from typing import Any

from Orange.data import Table
from orangewidget.utils.signals import LazyValue

from ...base.progress import Progress
from ...bridge.frames import events_table
from .signals import Events

MOST_CELLS = 10_000_000
TOO_MANY_ROWS = "These rows are too many for one table, so the output Data is empty. The output Events has them all."


def size_of(events: Events, progress: Progress) -> int:
    """Count the rows, unless the audit has."""
    return int(events.audit["kept"]) if "kept" in events.audit and events.in_full is None else events.count(progress)


def all_rows(events: Events, rows: int) -> Any:
    """Promise a table of all these `rows`, or give None if they would not fit."""
    if rows * len(events.names) > MOST_CELLS:
        return None
    return LazyValue[Table](lambda: events_table(events.head(rows), events.fields.outcome), length=rows)
