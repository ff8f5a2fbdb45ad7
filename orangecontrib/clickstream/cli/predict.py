"""`clickstream predict`."""

from typing import Any

import click

from ..base.files import protect_input, replacing
from .help import GroupedCommand
from .options import input_flags
from .output import json_option, note, print_data, print_json, progress_bar


@click.command("predict", cls=GroupedCommand)
@click.argument("rules")
@input_flags
@click.option("--out", metavar="FILE", help="Write the rows here as CSV. By default they are printed.")
@json_option
def command(rules: str, inputs: tuple[str, ...] | None, out: str | None, as_json: bool, **options: Any) -> None:
    """Write every row of INPUT, in order, with the segment, rate and rule that RULES give it.

    Attributes that were derived when the rules were learned are derived again.
    """
    from ..api.rules import load_rules
    from ..base.spreadsheets import csv_text

    protect_input(rules)
    model = load_rules(rules)
    unseen = model.unseen_values()
    with progress_bar(while_printing=out is None) as progress:
        notes, scored = model.score_rows(inputs, unseen, progress=progress, **options)
        texts = (csv_text(frame, header=at == 0) for at, frame in enumerate(scored))
        if out is not None:
            with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(texts)
        elif as_json:
            with_nulls = (frame.astype(object).where(frame.notna(), None) for frame in scored)
            print_json([row for frame in with_nulls for row in frame.to_dict("records")])
        else:
            for text in texts:
                print_data(text)
    note(*notes, *unseen.notes())
