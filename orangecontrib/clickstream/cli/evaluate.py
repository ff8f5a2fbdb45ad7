"""`clickstream evaluate`."""

from typing import Any

import click

from ..options import EvaluationSettings, Settings
from .help import GroupedCommand
from .options import flags_of, input_flags, report_flags
from .output import json_option, note, print_answer, print_json, progress_bar


@click.command("evaluate", cls=GroupedCommand)
@input_flags
@flags_of(Settings, EvaluationSettings)
@click.option("--test", metavar="INPUT", multiple=True, help="Test on these data, in place of folds.")
@report_flags
@json_option
def command(
    inputs: tuple[str, ...] | None,
    test: tuple[str, ...],
    report: str | None,
    title: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure how rules hold up on data that they were not learned from. --method may list several."""
    from ..api import evaluate

    with progress_bar() as progress:
        evaluation = evaluate(inputs, test=test or None, progress=progress, **options)
    if report is not None:
        evaluation.report(report, title)
    if not as_json:
        print_answer(evaluation.answer())
        return
    note(*evaluation.notes, *filter(None, [evaluation.held_out]))
    records = {name: _record(result, evaluation.unit) for name, result in evaluation.results.items()}
    print_json(records if len(records) > 1 else next(iter(records.values())))


def _record(result: Any, unit: str) -> dict[str, Any]:
    return {
        "unit": unit,
        "summary": result.summary.to_dict("index"),
        "confusion": result.confusion.to_dict("index"),
        "folds": result.folds,
        "rules": result.rules,
        "calibration": result.calibration,
    }
