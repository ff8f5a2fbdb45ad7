"""`clickstream visits`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ..base.files import write_text
from ..base.text import percent, plural, significant
from ..options import PredictionSettings, VisitSettings
from ..options.declaration import without
from .help import GroupedCommand
from .options import flags_of, input_flags
from .output import json_option, note, print_json, print_table, progress_bar

if TYPE_CHECKING:
    from ..visits import Comparison, Visits

_MOST_SHOWN_REJECTS = 10


@click.command("visits", cls=GroupedCommand)
@click.option("--test", metavar="FILE", help="Score on these later visits. The default is the last part of INPUT.")
@click.option("--users", metavar="FILE", help="Read the challenge's table of users, which goes with a table of paths.")
@flags_of(PredictionSettings, VisitSettings)
@click.option("--out", metavar="FILE", help="Write the test visits and the first predictor's answers as CSV.")
@json_option
@input_flags
def command(test: str | None, out: str | None, as_json: bool, **options: Any) -> None:
    """Predict whether visits are short or long, their first three categories, and the page views in each.

    INPUT is a table of paths, a file of category sequences, or any log or table of page views.
    """
    from ..base.spreadsheets import csv_text
    from ..visits import compare_predictors, read_visits

    settings, reading = PredictionSettings.from_options(options), without(options, PredictionSettings)
    with progress_bar() as progress:
        train = read_visits(progress=progress.part(0, 0.4), **reading)
        held_out = None if test is None else read_visits(progress=progress.part(0.4, 0.6), **reading | {"inputs": test})
        comparison = compare_predictors(train, held_out, progress=progress.part(0.6, 1), **settings.to_options())
    for visits in (train, held_out):
        if visits is not None:
            _note_problems(visits)
    note(*comparison.notes)
    if out is not None:
        first_predictor = next(iter(comparison.scores))
        write_text(out, csv_text(comparison.test.to_frame().join(comparison.predictions(first_predictor))))
    if as_json:
        print_json(comparison.to_frame().set_index("predictor")[["length", "categories", "ranges"]].to_dict("index"))
    else:
        _print_scores(comparison)


def _note_problems(visits: Visits) -> None:
    note(*visits.notes)
    note(*(f"{bad.file}, line {bad.line} {bad.reason}: {bad.text}" for bad in visits.rejects[:_MOST_SHOWN_REJECTS]))


def _print_scores(comparison: Comparison) -> None:
    note(f"Learned from {plural(len(comparison.train), 'visit')}, and scored on {len(comparison.test):,}.")
    rows = [
        [
            *(name, percent(scores.length, 4), significant(scores.auc)),
            *(f"{count:,}" for row in scores.confusion for count in row),
            *(f"{points:.3f}" for points in (scores.categories, scores.ranges)),
        ]
        for name, scores in comparison.scores.items()
    ]
    rows.append(["(the majority)", percent(comparison.majority, 4), *[""] * 7])
    rows.append(["(the maximum)", *[""] * 6, *(f"{points:.3f}" for points in comparison.maxima)])
    confusion = [f"{real}, called {called}" for real in ("Short", "Long") for called in ("short", "long")]
    print_table(["Predictor", "Length right", "AUC", *confusion, "Category points", "Range points"], rows)
