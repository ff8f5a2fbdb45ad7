"""`clickstream place`."""

from typing import Any

import click

from ..base.files import protect_input, write_text
from .exporting import export_choice, export_flags
from .help import GroupedCommand
from .options import input_flags, report_flags
from .output import json_option, note, print_answer, print_json, progress_bar


@click.command("place", cls=GroupedCommand)
@click.argument("rules")
@input_flags
@click.option(
    "--banners",
    required=True,
    metavar="FILE",
    help="This table lists the banners: name, pay (click or thousand), price, least and most.",
)
@click.option(
    "--views",
    type=float,
    metavar="N",
    help="The banners' bounds refer to this many page views. The default is INPUT's.",
)
@click.option(
    "--shown", metavar="COL", help="This column says which banner was shown. The default is one that holds their names."
)
@export_flags
@click.option("--out", metavar="FILE", help="Write the allocation here as CSV, or with --to the export.")
@report_flags
@json_option
def command(
    rules: str,
    inputs: tuple[str, ...] | None,
    banners: str,
    to: str | None,
    dialect: str | None,
    out: str | None,
    report: str | None,
    title: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Allocate the segments of RULES to banners for the most revenue, on the traffic in INPUT."""
    from ..api import place
    from ..api.rules import load_rules
    from ..base.spreadsheets import csv_text

    protect_input(rules)
    with progress_bar() as progress:
        placement = place(load_rules(rules), inputs, banners, progress=progress, **options)
    allocation = placement.to_frame()
    if report is not None:
        placement.report(report, title)
    if to or dialect:
        export_choice(placement, to or "csv", dialect, out)
    elif out is not None:
        write_text(out, csv_text(allocation))
    prints_export = bool(to or dialect) and out is None
    if not (as_json or prints_export):
        print_answer(placement.answer())
        return
    note(*placement.notes)
    if not prints_export:
        print_json(placement.summary() | {"banners": placement.banners, "allocation": allocation})
