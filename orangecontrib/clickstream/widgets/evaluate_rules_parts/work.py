"""Evaluate Rules' work on Orange's tables and learners, which runs off the GUI thread."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from Orange.base import Learner
from Orange.data import Table
from Orange.data.util import get_unique_names_duplicates

from ...analysis.evaluation import Evaluation, Result, evaluate_learners
from ...analysis.schemes import Scheme
from ...base.progress import Progress
from ...bridge.counts import counts_from_table
from ...bridge.evaluation import on_counts
from ...bridge.frames import table_from_frame
from ...events import Events
from ..common.counting import counted_like


class Held(NamedTuple):
    """This is one learner's result on held-out data, with its curves ready to draw."""

    name: str
    result: Result
    gain: pd.DataFrame
    calibration: pd.DataFrame


class Evaluated(NamedTuple):
    evaluation: Evaluation
    learners: Sequence[Held]
    notes: Sequence[str]
    outputs: dict[str, Table]


def evaluate(
    data: Table,
    test: Events | Table | None,
    positive: str | None,
    learners: Sequence[Learner],
    scheme: Scheme,
    progress: Progress,
) -> Evaluated:
    """Count the tables, evaluate the learners, and make the widget's outputs."""
    counts, test_counts = counts_from_table(data, positive), None
    if isinstance(test, Events) and scheme.scheme == "test":
        test_counts = counted_like(counts, test, progress.part(0, 0))
    elif test is not None and scheme.scheme == "test":
        test_counts = counts_from_table(test, counts.target.positive, dict.fromkeys(counts.names, ()))
    names = get_unique_names_duplicates([learner.name for learner in learners])
    by_name = dict(zip(names, map(on_counts, learners), strict=True))
    evaluation = evaluate_learners(counts, by_name, scheme, test_counts, progress)
    held = [Held(name, result, result.gain, result.calibration) for name, result in evaluation.results.items()]
    outputs = {
        "scores": table_from_frame(evaluation.stacked("summary"), name="scores"),
        "folds": table_from_frame(evaluation.stacked("folds"), name="folds"),
        "rules": table_from_frame(evaluation.stacked("rules"), metas=("rule",), name="held-out rules"),
    }
    return Evaluated(evaluation, held, evaluation.notes, outputs)
