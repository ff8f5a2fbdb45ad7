"""`clickstream discover`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from ..options import Settings
from .help import GroupedCommand
from .options import flags_of, input_flags, report_flags
from .output import flag_of, json_option, note, print_answer, print_json, progress_bar

if TYPE_CHECKING:
    from ..rules import RuleModel


@click.command("discover", cls=GroupedCommand)
@input_flags
@flags_of(Settings)
@click.option("--out", metavar="FILE", help="Save the rules here, to export, apply or monitor them later.")
@report_flags
@click.option("--near-misses", is_flag=True, help="Also list the subgroups that fell short, and why.")
@click.option("--details", is_flag=True, help="Also say how the search went.")
@json_option
def command(
    inputs: tuple[str, ...] | None,
    out: str | None,
    report: str | None,
    title: str | None,
    near_misses: bool,
    details: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Find where a rate is unusually high or low. INPUT is files, folders, patterns or a database.

    \b
      clickstream discover logs/ --goal ^/checkout
      clickstream discover ads.csv --positives Clicks --trials Impressions
      clickstream discover ads.csv --ratio Cost/Conversions --report budget.html
      clickstream discover visits.csv --target bought
    """
    from ..api import discover
    from ..present.rules import search_sentence

    with progress_bar() as progress:
        model = discover(inputs, progress=progress, **options)
    if out is not None:
        model.save(out)
    if report is not None:
        model.report(report, title)
    print_model(model, as_json, near_misses)
    if details:
        note(search_sentence(model))


def print_model(model: "RuleModel", as_json: bool, near_misses: bool = False) -> None:
    """Print the rules. Near misses follow if they are asked for, or if no rule holds."""
    if not as_json:
        from ..present.rule_answer import rule_answer

        print_answer(rule_answer(model, near_misses, _as_flags))
        return
    note(*model.notes)
    if near_misses:
        print_json({"rules": model.to_frame(), "near_misses": model.near_miss_frame(), "units": model.units})
        return
    print_json(model.to_frame())
    if not model.rules:
        from ..present.no_rules import no_rules

        note(*(f"A near miss: {sentence}" for sentence in no_rules(model).near_misses))


def _as_flags(options: Mapping[str, Any]) -> str:
    given = " ".join(f"{flag_of(name)} {value}" for name, value in options.items() if value is not None)
    return f"Add: {given}" if given else f"Leave out {' and '.join(map(flag_of, options))}."
