"""Predictors side by side, on visits that they have not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from ..base.errors import ClickstreamError, require_choice
from ..base.progress import SILENT, Progress
from ..base.text import printable
from ..options import PredictionSettings
from ..options.signatures import takes_options
from .paths import PLACES, RANGES, Paths
from .predictors import PREDICTORS
from .scores import Prediction, Scores, maxima, score, visit_points
from .table import CATEGORY_COLUMNS, RANGE_COLUMNS, START, VISITOR, Visits
from .task import MOST_CLASSES, set_task


@dataclass(frozen=True, eq=False)
class Comparison:
    """A comparison holds each predictor's predictions and scores on the same test visits."""

    train: Visits
    test: Visits
    scores: Mapping[str, Scores]
    notes: tuple[str, ...]
    _predictions: Mapping[str, Prediction]
    _answers: Paths
    _names: Sequence[str]

    def __repr__(self) -> str:
        return "\n".join([self._scores().to_string(index=False, na_rep=""), *map(printable, self.notes)])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{self._scores().to_html(index=False, na_rep="")}{notes}</div>'
        )

    def _scores(self) -> pd.DataFrame:
        return pd.concat([self.to_frame(), self.yardsticks()]).round(3)

    @property
    def maxima(self) -> tuple[float, float]:
        """Give the most that can be scored on tasks 2 and 3."""
        return maxima(self._answers)

    @property
    def majority(self) -> float:
        """Give the accuracy on task 1 of always giving the answer that was commoner in training."""
        return float((self._answers.long == (self.train.paths.long.mean() > 0.5)).mean())

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each predictor: `length` (accuracy), `auc`, `categories` and `ranges` (mean points)."""
        rows = [(name, s.length, s.auc, s.categories, s.ranges) for name, s in self.scores.items()]
        return pd.DataFrame(rows, columns=["predictor", "length", "auc", "categories", "ranges"])

    def yardsticks(self) -> pd.DataFrame:
        """Give `majority` and `maxima` as two more rows for `to_frame`."""
        majority = {"predictor": "(the majority)", "length": self.majority}
        maximum = {"predictor": "(the maximum)", "categories": self.maxima[0], "ranges": self.maxima[1]}
        return pd.DataFrame([majority, maximum])

    def predictions(self, predictor: str = "default") -> pd.DataFrame:
        """Give a row for each test visit: what was predicted, and the points that it earned."""
        require_choice("predictor", predictor, self._predictions)
        prediction = self._predictions[predictor]
        frame = pd.DataFrame({"chance of long": prediction.long})
        frame["predicted length"] = pd.Categorical.from_codes((prediction.long > 0.5).astype(int), ["short", "long"])
        for place in range(PLACES):
            category = pd.Categorical.from_codes(prediction.categories[:, place], self._names)
            ranges = pd.Series(pd.Categorical.from_codes(prediction.ranges[:, place], RANGES, ordered=True))
            frame[f"predicted {CATEGORY_COLUMNS[place]}"] = category
            frame[f"predicted {RANGE_COLUMNS[place]}"] = ranges.mask(category.isna())
        frame["category points"], frame["range points"] = visit_points(self._answers, prediction)
        return frame


@takes_options(PredictionSettings)
def compare_predictors(
    train: Visits, test: Visits | None = None, *, progress: Progress = SILENT, **options: Any
) -> Comparison:
    """Learn from `train` and score on `test`, or on the `later` share of `train`, which is then held out."""
    settings = PredictionSettings(**options)
    predictors = list(PREDICTORS) if "all" in settings.predictors else settings.predictors
    if not predictors:
        raise ClickstreamError("Choose at least one predictor.")
    if test is None:
        train, test = train.split(settings.later)
    task, answers, names = set_task(train, test, settings.after_first_page)
    predictions = {}
    for done, name in enumerate(predictors):
        progress.part(0, 1, f"Predicting with {name}")(done / len(predictors))
        predictions[name] = PREDICTORS[name](task)
    scores = {name: score(answers, prediction) for name, prediction in predictions.items()}

    notes = []
    if VISITOR not in task.factors:
        notes.append("The visits have no visitor ids, so nothing is learned about single visitors.")
    if task.starts is not None and task.starts[1].min() < task.starts[0].max():
        since = test.facts[START].min()
        notes.append(f"Training goes on past the first test visit ({since:%Y-%m-%d %H:%M}), which flatters the scores.")
    if (task.history.category >= MOST_CLASSES).any():
        notes.append(f"Only the {MOST_CLASSES} commonest categories are ever predicted.")
    return Comparison(train, test, scores, tuple(notes), predictions, answers, names)
