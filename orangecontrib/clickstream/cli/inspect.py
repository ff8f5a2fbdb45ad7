"""`clickstream inspect`."""

from typing import Any

import click

from ..options import InspectionSettings
from .help import GroupedCommand
from .options import flags_of, input_flags, report_flags
from .output import json_option, note, print_answer, print_json, progress_bar


@click.command("inspect", cls=GroupedCommand)
@input_flags
@click.option("--within", metavar="A=V,...", help="Inspect only the rows of this context.")
@flags_of(InspectionSettings)
@report_flags
@json_option
def command(
    inputs: tuple[str, ...] | None, report: str | None, title: str | None, as_json: bool, **options: Any
) -> None:
    """Say which attributes a rate depends on, by a χ² test of each.

    One is primary if the rate depends on it, contextual if it does so only within some context, and else irrelevant.
    """
    from ..api import inspect_attributes

    with progress_bar() as progress:
        frame = inspect_attributes(inputs, progress=progress, **options)
    if report is not None:
        frame.report(report, title)
    if as_json:
        note(*frame.attrs["notes"])
        print_json(frame)
    else:
        print_answer(frame.answer())
