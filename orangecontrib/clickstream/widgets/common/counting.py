"""A widget that works on counts also takes events, and counts them as Roles and Weights would by default."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from Orange.data import Table
from Orange.widgets.widget import Input

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...bridge.counts import counts_table
from ...counts import Counts
from ...pipeline.merged import merge_chosen
from .signals import Events

Handler = Callable[[Any, Table | None], None]


class CountsInput(Input):
    """This input's handler only ever gets a table. Events reach it once they are counted, off the GUI thread."""

    def __init__(self, name: str, default: bool = False) -> None:
        super().__init__(name, (Table, Events), default=default)

    def __call__(self, method: Handler) -> Any:
        @wraps(method)
        def receive(widget: Any, data: Events | Table | None) -> None:
            def hand_over(table: Table) -> None:
                method(widget, table)
                widget.handleNewSignals()

            work = partial(usual_counts, data) if isinstance(data, Events) else None
            method(widget, None if work else data)
            widget.prepare_input(self.name, work, hand_over)

        return super().__call__(receive)


def counted_like(counts: Counts, events: Events, progress: Progress) -> Counts:
    """Count a second input's events by the first one's outcome and attributes, which need not be the usual ones."""
    from ...pipeline.replay import Replay

    return Replay(counts.preparation, counts.names).count(events, progress)


def usual_counts(events: Events, progress: Progress) -> Table:
    """Count events by their likeliest outcome and their usual attributes."""
    merged = merge_chosen(events, {}, progress)
    if merged.counts is None:
        raise ClickstreamError(merged.problem or merged.what_to_choose("in Roles and Weights, before this widget"))
    return counts_table(merged.counts)
