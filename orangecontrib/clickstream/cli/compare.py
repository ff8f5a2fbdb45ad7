"""`clickstream compare`."""

from typing import Any

import click

from ..options import CompareSettings
from .help import GroupedCommand
from .options import flags_of, input_flags, report_flags
from .output import json_option, note, print_answer, print_json, progress_bar


@click.command("compare", cls=GroupedCommand)
@input_flags
@flags_of(CompareSettings)
@report_flags
@json_option
def command(
    inputs: tuple[str, ...] | None, report: str | None, title: str | None, as_json: bool, **options: Any
) -> None:
    """Say why the rate changed between two periods of INPUT: by default the last full week and the one before.

    Without INPUT, --before and --after name two inputs.

    \b
      clickstream compare events.csv --goal purchase
      clickstream compare daily.csv --positives Orders --trials Visits --after 2024-03-11..2024-03-17
    """
    from ..api.changes import compare

    with progress_bar() as progress:
        change = compare(inputs, progress=progress, **options)
    if report is not None:
        change.report(report, title)
    if as_json:
        note(*change.notes)
        print_json(change.to_frame())
    else:
        print_answer(change.answer())
