"""`clickstream experiment`."""

from typing import Any

import click

from ..options import ExperimentSettings
from .exporting import export_choice, export_flags
from .help import GroupedCommand
from .options import flags_of, input_flags, report_flags
from .output import json_option, note, print_answer, print_json, progress_bar


@click.command("experiment", cls=GroupedCommand)
@flags_of(ExperimentSettings)
@click.option(
    "--show",
    "shown",
    type=click.Choice(["subgroups", "arms", "policy"]),
    default="subgroups",
    help="With --json, print this table. The default is subgroups.",
)
@export_flags
@click.option(
    "--out", metavar="FILE", help="Write whom to give which variant here: as CSV, unless --to says otherwise."
)
@report_flags
@json_option
@input_flags
def command(
    inputs: tuple[str, ...] | None,
    shown: str,
    to: str | None,
    dialect: str | None,
    out: str | None,
    report: str | None,
    title: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Read the A/B test in INPUT: which variant wins, for whom, and whom to give which.

    \b
      clickstream experiment test.csv --treatment variant --control A --target bought
    """
    from ..api.experiments import experiment

    with progress_bar() as progress:
        test = experiment(inputs, progress=progress, **options)
    if report is not None:
        test.report(report, title)
    is_exported = bool(to or dialect or out)
    if is_exported:
        export_choice(test, to or "csv", dialect, out)
    prints_export = is_exported and out is None
    if not (as_json or prints_export):
        print_answer(test.answer())
        return
    note(*test.notes, *(f"Warning: {warning}" for warning in test.warnings))
    if not prints_export:
        print_json({"subgroups": test.to_frame(), "arms": test.arms.reset_index(), "policy": test.policy}[shown])
