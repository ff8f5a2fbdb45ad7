"""`clickstream funnel`."""

from typing import Any

import click

from ..options import FunnelSettings, Settings
from ..options.topics import CLICKS, OUTCOME
from .help import GroupedCommand
from .options import flags_of, input_flags, report_flags
from .output import json_option, note, print_answer, print_json, progress_bar


@click.command("funnel", cls=GroupedCommand, unlisted=[OUTCOME, CLICKS])
@flags_of(FunnelSettings)
@report_flags
@json_option
@input_flags
@flags_of(Settings)
def command(
    inputs: tuple[str, ...] | None, report: str | None, title: str | None, as_json: bool, **options: Any
) -> None:
    """Count the visits that reach each step, and find who passes each unusually often or seldom.

    INPUT is a log, or a table of events. A step that begins with / or ^ is a pattern for the path; in a table with
    an event column, any other is an event's name.

    \b
      clickstream funnel events.csv --steps add_to_cart,begin_checkout,purchase
      clickstream funnel logs/ --steps ^/cart,^/checkout,^/thanks
    """
    from ..api.funnels import funnel

    with progress_bar() as progress:
        found = funnel(inputs, progress=progress, **options)
    if report is not None:
        found.report(report, title)
    if as_json:
        note(*found.notes)
        print_json(found.to_frame() if found.is_searched else found.steps)
    else:
        print_answer(found.answer())
