"""`clickstream count`."""

from collections.abc import Mapping
from typing import Any

import click

from ..base.files import write_text
from ..base.text import amount, percent
from .help import GroupedCommand
from .options import input_flags
from .output import json_option, note, print_data, print_json, print_lines, print_table, progress_bar

MOST_BOTS_SHOWN = 10


def _clear_cache(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted:
        from ..events.store import tidy_cache

        tidy_cache(everything=True)
        context.exit()


@click.command("count", cls=GroupedCommand)
@input_flags
@click.option("--out", metavar="FILE", help="Write the counts here as CSV, and print the audit.")
@click.option("--save", metavar="FILE.counts", help="Save the counts with their days and units, to read back as input.")
@click.option("--save-recipe", metavar="FILE", help="Also write these inputs and settings as a recipe.")
@click.option(
    "--clear-cache",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_clear_cache,
    help="Forget all parsed files, and exit.",
)
@json_option
def command(
    out: str | None, save: str | None, save_recipe: str | None, as_json: bool, recipe: str | None, **options: Any
) -> None:
    """Merge logs or tables into counts: a row for each combination of attributes, with its trials and positives.

    INPUT is files, folders or patterns, or a database with --table. The counts are printed as CSV unless there is
    --out, --save or --json, which prints the audit: what became of every line.
    """
    from ..base.spreadsheets import csv_text
    from ..counts.file import save_counts
    from ..pipeline import Recipe
    from ..pipeline.saved import count_saved, holds_saved_counts
    from ..present.counts import counts_sentence

    plan = Recipe.of(options.pop("inputs"), recipe, options)
    with progress_bar() as progress:
        if any(map(holds_saved_counts, plan.inputs)):
            counts = count_saved(plan.inputs, {**options, "recipe": recipe}, progress)
        else:
            counts = plan.count(progress, by_visitor=save is not None)
    if save is not None:
        save_counts(counts, save)
    if out is not None or not (as_json or save):
        text = csv_text(_with_whole_numbers(counts.to_frame()))
        if out is None:
            print_data(text)
        else:
            write_text(out, text)
    if save_recipe is not None:
        plan.save(save_recipe)
    note(*counts.notes)
    if as_json:
        print_json(counts.audit)
    elif out is not None or save is not None:
        _print_audit(counts.audit)
    note(counts_sentence(counts))


def _with_whole_numbers(frame: Any) -> Any:
    """Turn columns of whole numbers into integers, so that hour 7 is written `7` and not `7.0`."""
    numbers = frame.select_dtypes(float)
    whole = (numbers.isna() | ((numbers % 1 == 0) & (numbers.abs() < 2**53))).all()
    return frame.astype(dict.fromkeys(numbers.columns[whole], "Int64"))


def _print_audit(audit: Mapping[str, Any]) -> None:
    from ..events.audit import ledger

    print_table(["", "Lines", "Share"], [[what, amount(lines), percent(share)] for what, lines, share in ledger(audit)])
    if bots := audit.get("bot_agents"):
        print_lines("")
        rows = [[amount(bot["lines"]), bot["agent"]] for bot in bots[:MOST_BOTS_SHOWN]]
        print_table(["Lines", "Dropped as bots; --keep-agent TEXT lets one back in"], rows, left=(1,))
    for rejected in audit.get("first_rejected", ()):
        note("{file}, line {line} {reason}: {text}".format_map(rejected))
