"""`clickstream monitor`."""

from typing import Any

import click

from ..base.files import protect_input, write_text
from ..options import MonitorSettings
from .help import GroupedCommand
from .options import flags_of, input_flags, report_flags
from .output import json_option, note, print_answer, print_json, progress_bar

DRIFT = 3
"""The exit status on drift. Click has 1 and 2 for errors."""


@click.command("monitor", cls=GroupedCommand)
@click.argument("rules")
@input_flags
@flags_of(MonitorSettings)
@click.option("--out", metavar="FILE", help="Write each rule's figures by period here as CSV.")
@report_flags
@click.option(
    "--state", metavar="FILE", help="Remember the alarms here, so that the next run marks them as continuing."
)
@json_option
def command(
    rules: str,
    inputs: tuple[str, ...] | None,
    out: str | None,
    report: str | None,
    title: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Check RULES against the newer data in INPUT. Exits with 3 on drift, 0 without, and 1 or 2 on an error."""
    from ..api import monitor
    from ..api.rules import load_rules
    from ..base.spreadsheets import csv_text

    protect_input(rules)
    model = load_rules(rules)
    with progress_bar() as progress:
        result = monitor(model, inputs, progress=progress, **options)
    if out is not None:
        write_text(out, csv_text(result.rules))
    if report is not None:
        result.report(report, title)
    if as_json:
        note(*result.notes)
        frames = {"rules": result.summary(), "periods": result.periods, "new_subgroups": result.new_subgroups}
        flags = {name: getattr(result, name) for name in ("drift", "has_too_little_data", "is_training_data")}
        print_json({**flags, "alarms": result.to_frame(), **frames, "mix": result.mix})
    else:
        print_answer(result.answer())
    if result.drift:
        raise click.exceptions.Exit(DRIFT)
